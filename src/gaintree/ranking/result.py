"""A ranking, as plain data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar, overload

import msgspec

from gaintree.errors import DataError, suggest
from gaintree.ranking.numbers import Threshold
from gaintree.ranking.options import RankOptions

IDENTIFIER = "identifier"
CHANCE = "may be chance"
LEAK = "possible leak"
BLANKS = "blanks predict"
REPEATS = "repeats"  # and the other column's name

Item = TypeVar("Item")


class ColumnScore(msgspec.Struct, frozen=True, gc=False):
    """One column's measures. Gains are in bits."""

    name: str
    kind: str  # nominal, numeric, date, or presence for a column of a sparse matrix
    threshold: Threshold | None  # where the plain measures cut a numeric column
    gain: float
    split_information: float
    gain_ratio: float
    gini_gain: float
    adjusted_gain: float
    p_value: float
    note: str  # any of the marks above, joined by "; "
    symmetrical_uncertainty: float
    cuts: tuple[Threshold, ...]  # the threshold, or the edges of MDL bins
    beats_chance: bool
    error_reduction: float = 0.0  # the fall in misclassification error
    repeats: str | None = None  # a better column that all but settles this one


class Scored(ABC, Generic[Item]):
    """What a ranking or a selection has. An index, a slice or a name picks from its items."""

    target: str
    rows: int  # with copies, their total
    entropy: float
    quarters: tuple[str, ...]  # the classes that a numeric target was cut into

    @property
    @abstractmethod
    def names(self) -> Sequence[object]: ...

    @abstractmethod
    def _items(self) -> tuple[Item, ...]: ...

    def __len__(self) -> int:
        return len(self._items())

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items())

    @overload
    def __getitem__(self, key: int | str) -> Item: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, key: int | str | slice) -> Item | tuple[Item, ...]:
        if not isinstance(key, str):
            return self._items()[key]
        names = self.names
        if key not in names:
            hint = suggest(key, [name for name in names if isinstance(name, str)])
            raise DataError(f"There is no column {key!r}.{hint}")
        return self._items()[names.index(key)]


@dataclass(frozen=True, eq=False)
class RankedColumns(Scored[ColumnScore]):
    """Columns, best first."""

    target: str
    rows: int
    entropy: float
    attributes: tuple[ColumnScore, ...]
    options: RankOptions
    quarters: tuple[str, ...] = ()
    given: tuple[str, ...] = ()  # the columns that each gain is conditional on
    entropy_left: float | None = None  # given those

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.attributes]

    def _items(self) -> tuple[ColumnScore, ...]:
        return self.attributes
