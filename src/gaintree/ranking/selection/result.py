"""A selection, as plain data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import overload

import msgspec

from gaintree.errors import DataError, suggest


class ChosenColumn(msgspec.Struct, frozen=True):
    name: str
    bits_added: float  # to the columns before it, less what chance would add
    partners: tuple[str, ...]  # without which it would lose most of what it tells
    stands_for: tuple[str, ...]  # columns that were left out, since it tells what they do
    beats_chance: bool  # False where it only fills one of the k places


@dataclass(frozen=True, eq=False)
class SelectedColumns:
    """Columns in the order chosen. An index, a slice or a column's name picks from them."""

    target: str
    rows: int  # with copies, their total
    entropy: float
    columns: tuple[ChosenColumn, ...]
    n_columns: int  # that there were to choose from
    is_complete: bool  # whether no other column was found to add anything
    n_leading: int | None  # as in ScannedPairs
    quarters: tuple[str, ...] = ()  # the classes that a numeric target was cut into

    def __len__(self) -> int:
        return len(self.columns)

    def __iter__(self) -> Iterator[ChosenColumn]:
        return iter(self.columns)

    @overload
    def __getitem__(self, key: int | str) -> ChosenColumn: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[ChosenColumn, ...]: ...
    def __getitem__(self, key: int | str | slice) -> ChosenColumn | tuple[ChosenColumn, ...]:
        if not isinstance(key, str):
            return self.columns[key]
        if key not in self.names:
            raise DataError(f"No column {key!r} was chosen.{suggest(key, self.names)}")
        return self.columns[self.names.index(key)]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]
