"""Which column is the class, and whether it can be one."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_CLASSES
from gaintree.notices import listing, notice
from gaintree.read.numbers import is_number
from gaintree.read.raw import Column, RawTable
from gaintree.table.identifiers import MIN_ROWS, is_identifier
from gaintree.table.kinds import Typist, as_spelled

_CLASS_NAMES = ("class", "classification", "label", "target")
_FEW_CLASSES = 20


def choose_target(typist: Typist, left_out: set[int]) -> int:
    raw = typist.raw
    names = [name for index, name in enumerate(raw.names) if index not in left_out]
    while len(names) > 2 and _is_margin(raw, names[-1]):
        names.pop()
    name = default_target(names, lambda name: is_identifier(*typist.column(raw.index(name))))
    return raw.index(name)


def _is_margin(raw: RawTable, name: str) -> bool:
    """Whether a column has no name and few cells, as where notes are written beside a table."""
    if not (raw.hand_typed and re.fullmatch(r"unnamed\d+", name)):
        return False
    column = as_spelled(raw.column(raw.index(name)))
    empty = np.array([spelling == "" for spelling in column.spellings], bool)
    return bool(2 * column.counts()[empty].sum() > raw.n_rows)


def default_target(names: Sequence[str], names_rows: Callable[[str], bool]) -> str:
    """The target where none is given, with a notice. `names_rows` tells an identifier."""
    if not names:
        raise DataError("The table has no column to take as the target.")
    named = [name for name in names if name.strip().lower() in _CLASS_NAMES]
    if not named or named[-1] == names[-1]:
        notice(f"The target is {names[-1]!r}, the last column.")
        return names[-1]
    if len(named) == 1 and all(map(names_rows, names[: names.index(named[0])])):
        notice(f"The target is {named[0]!r}, by its name.")
        return named[0]
    raise UsageError(
        f"The class may be {listing(named)} or the last column, {names[-1]!r}. "
        "Say which with --target."
    )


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
