"""Which column is the target, and whether it holds classes or a quantity."""

import re
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from gaintree.arrays import Array, Floats
from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_CLASSES, MAX_QUANTITY
from gaintree.notices import listing, notice
from gaintree.read.raw import Column, RawTable
from gaintree.schema import Attribute
from gaintree.table.identifiers import MIN_ROWS
from gaintree.table.table import is_blank
from gaintree.table.thresholds import roundest

_CLASS_NAMES = ("class", "classification", "label", "target")
_FEW, _SOME = 10, 20  # different numbers
_COMMON_ROWS, _COMMON_SHARE = (
    3,
    0.2,
)  # a code is common with so many rows, and this part of the mean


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
    if len(values) > MAX_CLASSES:
        raise DataError(
            f"The target {name!r} has {len(values):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Group them, or pick another column with --target."
        )
    if not insisted and len(values) == n_rows >= MIN_ROWS:
        notice(f"Each row has its own {name!r}, as with an identifier. Is it the right --target?")


def is_quantity(name: str, values: Array, rows: Array) -> bool:
    """From a target's different numbers in order, and the rows of each. A notice says which."""
    n_values, n_rows = len(values), rows.sum()
    if n_values <= 2:
        return False
    span = float(values[-1]) - float(values[0]) + 1
    mostly_alone = 2 * n_values > n_rows
    each_common = rows.min() >= max(_COMMON_ROWS, _COMMON_SHARE * n_rows / n_values)
    if (values != np.floor(values)).any():
        found = n_values > _FEW or mostly_alone
    elif n_values <= _FEW:
        found = mostly_alone and n_values > 3 and span > 2 * n_values
    else:
        are_codes = n_values <= _SOME or (values[0] in (0, 1) and span < 1.1 * n_values)
        found = not (are_codes and each_common)
    taken = "a quantity" if found else f"{n_values} classes"
    otherwise = "classes, name it in --nominal" if found else "a quantity, name it in --numeric"
    notice(f"The target {name!r} is taken as {taken}. If it is {otherwise}.")
    return bool(found)


def as_quantities(column: Column) -> Floats:
    """With NaN for a blank."""
    name, cells = column.attribute.name, np.where(is_blank(*column), np.nan, column.cells)
    if column.attribute.kind == "date":
        raise DataError(f"The target {name!r} holds dates. Give it as a number, such as days.")
    if (np.abs(cells) > MAX_QUANTITY).any():
        raise DataError(
            f"The target {name!r} has a value that is infinite, or past {MAX_QUANTITY:g}."
        )
    if column.attribute.kind == "integer":
        notice(f"The target {name!r} has whole numbers past 2^53, which are rounded to 16 digits.")
    return cells


def quarters(name: str, values: Array, rows: Array) -> tuple[Attribute, Floats]:
    """Four classes of about equal rows, and the upper edge of each but the last.

    Two would miss an effect on the spread, and eight would lose power.
    """
    below = np.cumsum(rows)[:-1]
    nearest = [np.abs(below - rows.sum() * q / 4).argmin() for q in (1, 2, 3) if len(below)]
    at, number = np.unique(np.array(nearest, np.intp)), Attribute(name, "numeric")
    low, high = (values[at + step].astype(np.float64) for step in (0, 1))
    # Any number in the gap parts the same rows, and the shorter one reads better.
    ends = zip(low, roundest(low, high), strict=True)
    edges = np.array([min(pair, key=lambda edge: len(number.format(edge))) for pair in ends])
    labels = [f"up to {number.format(edge)}" for edge in edges]
    labels.append(f"above {number.format(edges[-1])}" if len(edges) else number.format(values[0]))
    return Attribute(name, "nominal", tuple(labels), declared=True, ordered=True), edges
