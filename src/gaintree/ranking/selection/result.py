"""A selection, as plain data."""

from dataclasses import dataclass

import msgspec

from gaintree.ranking.result import Scored

MOST_SEARCHED = 100  # columns in the model


class ChosenColumn(msgspec.Struct, frozen=True):
    name: str
    bits_added: float  # to the columns before it, less what chance would add
    partners: tuple[str, ...]  # without which it would lose most of what it tells
    stands_for: tuple[str, ...]  # columns that were left out, since it tells what they do
    beats_chance: bool  # False where it only fills one of the k places


@dataclass(frozen=True, eq=False)
class SelectedColumns(Scored[ChosenColumn]):
    """Columns in the order chosen."""

    target: str
    rows: int
    entropy: float
    columns: tuple[ChosenColumn, ...]
    n_columns: int  # that there were to choose from
    is_complete: bool  # whether no other column was found to add anything
    n_leading: int | None  # as in ScannedPairs
    quarters: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def _items(self) -> tuple[ChosenColumn, ...]:
        return self.columns
