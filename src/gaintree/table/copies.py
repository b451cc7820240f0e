"""Columns of counts or shares, and tables that have one for each class."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.errors import DataError, UsageError
from gaintree.notices import hushed, notice
from gaintree.read.raw import Column, RawColumn, RawTable, Spelled, unique_names
from gaintree.table.kinds import Typist
from gaintree.table.roles import Roles
from gaintree.table.weights import as_weights

_FRACTION = re.compile(r"\s*(\d{1,18})\s*[/⁄]\s*0*([1-9]\d{0,17})\s*")
_TOTAL = re.compile(r"(row |grand )?(totals?|sum|all|n|margin(al)?)|Σ|unnamed\d+", re.IGNORECASE)


def amounts(typist: Typist, name: str, source: RawColumn, what: str) -> Floats:
    """A column of weights or copies, which may be fractions. All may be 0."""
    if isinstance(source, Spelled) and _FRACTION.search("\n".join(map(str, source.sample()))):
        source = Spelled(source.codes, list(map(_as_number, source.spellings)))
    with hushed():  # 1/2 and 2/4 are rightly one number
        typed = typist.typed(name, source)
    if typed.attribute.is_nominal:
        typed = typist.typed(name, source, "numeric")
    return as_weights(typed, what, typist.raw.place)


def _as_number(cell: object) -> object:
    found = _FRACTION.fullmatch(cell) if isinstance(cell, str) else None
    return int(found[1]) / int(found[2]) if found else cell


def column_amounts(typist: Typist, column: int) -> Floats:
    name = typist.raw.names[column]
    return amounts(typist, name, typist.source(column), f"Column {name!r}")


def stacked(raw: RawTable, roles: Roles) -> tuple[RawTable, Roles]:
    """With a line for each line and class, and last the columns of the class and the copies."""
    classes, typist = roles.class_columns, Typist(raw)
    places = [raw.index(name) for name in classes]
    if len(set(places)) < len(places):
        raise UsageError("--copies names a column twice.")
    if not isinstance(roles.target, str | None) or roles.target in raw.names:
        raise UsageError(
            "The columns given to --copies are the classes, so no other can be the target."
        )
    counts = np.column_stack([column_amounts(typist, j) for j in places])
    kept = [j for j in range(len(raw.names)) if j not in places]
    kept = [j for j in kept if not _is_total(typist, j, counts, roles)]
    names = unique_names([*(raw.names[j] for j in kept), roles.target or "class", "copies"])
    line, label = np.divmod(np.arange(counts.size), len(classes))
    added: list[RawColumn] = [Spelled(label, classes), counts.ravel()]

    def column(j: int) -> RawColumn:
        return _taken(raw.column(kept[j]), line) if j < len(kept) else added[j - len(kept)]

    lines = None if raw.lines is None else raw.lines[line]
    table = RawTable(names, column, len(line), raw.options, raw.hand_typed, raw.delimiter, lines)
    weights = roles.weights
    if not isinstance(weights, str | None) and len(weights) == raw.n_rows:
        weights = np.array(list(weights))[line]
    target, copies = names[-2:]
    nominal = (*roles.nominal, target)
    return table, replace(roles, target=target, copies=copies, nominal=nominal, weights=weights)


def _is_total(typist: Typist, column: int, counts: Floats, roles: Roles) -> bool:
    name = typist.raw.names[column]
    if not _TOTAL.fullmatch(name) or name in (*roles.keep, *roles.ignore):
        return False
    adds_up = False
    with suppress(DataError), hushed():
        adds_up = np.allclose(column_amounts(typist, column), counts.sum(axis=1))
    if adds_up:
        notice(f"Left out {name!r}, which is the sum of the counts.")
    return adds_up


def _taken(column: RawColumn, rows: Ints) -> RawColumn:
    if isinstance(column, Column):
        return Column(column.attribute, column.cells[rows])
    if not isinstance(column, Spelled):
        return column[rows]
    traits = column.categorical, column.declared, column.ordered
    return Spelled(column.codes[rows], column.spellings, *traits)
