"""A ranking, as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import overload

import msgspec

from gaintree.errors import DataError, suggest
from gaintree.ranking.options import RankOptions
from gaintree.ranking.scoring import Threshold

IDENTIFIER = "identifier"
CHANCE = "may be chance"
LEAK = "possible leak"
BLANKS = "blanks predict"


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


@dataclass(frozen=True, eq=False)
class RankedColumns:
    """Columns, best first. An index, a slice or a column's name picks from them."""

    target: str
    rows: int  # with copies, their total
    entropy: float
    attributes: tuple[ColumnScore, ...]
    options: RankOptions
    quarters: tuple[str, ...] = ()  # the classes that a numeric target was cut into

    def __len__(self) -> int:
        return len(self.attributes)

    def __iter__(self) -> Iterator[ColumnScore]:
        return iter(self.attributes)

    @overload
    def __getitem__(self, key: int | str) -> ColumnScore: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[ColumnScore, ...]: ...
    def __getitem__(self, key: int | str | slice) -> ColumnScore | tuple[ColumnScore, ...]:
        if not isinstance(key, str):
            return self.attributes[key]
        for column in self.attributes:
            if column.name == key:
                return column
        raise DataError(f"There is no column {key!r}.{suggest(key, self.names)}")

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.attributes]
