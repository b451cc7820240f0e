"""Which column is the class, and whether it can be one."""

import re
from collections.abc import Sequence
from typing import Protocol

from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_CLASSES
from gaintree.notices import listing, notice
from gaintree.read.numbers import is_number
from gaintree.read.raw import Column, RawTable
from gaintree.table.identifiers import MIN_ROWS

_CLASS_NAMES = ("class", "classification", "label", "target")
_FEW_CLASSES = 20


class Summaries(Protocol):
    """What is known of a table's columns, by their places, whether in memory or streamed."""

    @property
    def heading(self) -> RawTable: ...

    def names_rows(self, column: int) -> bool:
        """Whether it is an identifier."""

    def is_mostly_blank(self, column: int) -> bool: ...


def default_target(columns: Summaries, free: Sequence[int]) -> int:
    """The target where none is given, with a notice."""
    names, free = columns.heading.names, list(free)
    while len(free) > 2 and _is_margin(columns, free[-1]):
        free.pop()
    if not free:
        raise DataError("The table has no column to take as the target.")
    named = [j for j in free if names[j].strip().lower() in _CLASS_NAMES]
    if not named or named[-1] == free[-1]:
        notice(f"The target is {names[free[-1]]!r}, the last column.")
        return free[-1]
    if len(named) == 1 and all(map(columns.names_rows, free[: free.index(named[0])])):
        notice(f"The target is {names[named[0]]!r}, by its name.")
        return named[0]
    raise UsageError(
        f"The class may be {listing([names[j] for j in named])} or the last column, "
        f"{names[free[-1]]!r}. Say which with --target."
    )


def _is_margin(columns: Summaries, column: int) -> bool:
    """Whether a column has no name and few cells, as where notes are written beside a table."""
    heading = columns.heading
    unnamed = heading.hand_typed and re.fullmatch(r"unnamed\d+", heading.names[column])
    return bool(unnamed) and columns.is_mostly_blank(column)


def check_classes(labels: Column, n_rows: int, insisted: bool) -> None:
    """`insisted`: the user has said that these are classes, however they look."""
    name, values = labels.attribute.name, labels.attribute.values
    if not values or labels.cells.max() < 0:
        raise DataError(f"The target {name!r} is blank in every row.")
    if not insisted and not labels.attribute.declared and looks_continuous(values, n_rows):
        raise DataError(
            f"The target {name!r} looks continuous: it has {len(values):,} different numbers. "
            "Bin it, or pick another column with --target. If they are classes, name it in "
            "--nominal."
        )
    if len(values) > MAX_CLASSES:
        raise DataError(
            f"The target {name!r} has {len(values):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Group them, or pick another column with --target."
        )
    if not insisted and len(values) == n_rows >= MIN_ROWS:
        notice(f"Each row has its own {name!r}, as with an identifier. Is it the right --target?")


def looks_continuous(values: Sequence[object], n_rows: int) -> bool:
    """Many decimals, or numbers that mostly stand in one row each."""
    if len(values) < 8 or not all(map(is_number, values[:1000])):
        return False
    many, sparse = len(values) > _FEW_CLASSES, 2 * len(values) > n_rows
    decimals = any(not str(value).removesuffix(".0").lstrip("-").isdigit() for value in values)
    return (many or sparse) if decimals else (many and sparse)
