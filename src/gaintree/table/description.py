"""How each column of a table was read, and what learning would do with it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gaintree.errors import DataError, GainTreeError
from gaintree.notices import hushed, notice
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.raw import Column
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.memory import ColumnsInMemory
from gaintree.table.ordinal import in_order
from gaintree.table.prepare import cast_of, without_identifiers
from gaintree.table.roles import Roles
from gaintree.table.table import Table, is_blank

Role = Literal["attribute", "target", "weights", "copies", "identifier", "ignored", "unreadable"]

_SHOWN_VALUES = 20


@dataclass(frozen=True)
class ColumnDescription:
    name: str
    role: Role
    # These four are None or empty for a column that cannot be read.
    kind: Literal["nominal", "numeric", "date", "time"] | None = None
    distinct: int | None = None
    blanks: int | None = None
    values: tuple[str, ...] = ()  # the first categories, or the least and greatest value
    note: str = ""


@dataclass(frozen=True)
class Description:
    rows: int
    columns: tuple[ColumnDescription, ...]


def describe(data: Any, roles: Roles, reading: ReadOptions = AS_FOUND) -> Description:
    """A column that would stop `prepare` is described with the reason."""
    source = ColumnsInMemory(data, roles, reading)
    raw, roles = source.heading, source.roles
    try:
        cast = cast_of(source, source.roles)
    except GainTreeError as error:
        cast = cast_of(
            source, replace(source.roles, target=() if roles.target is None else roles.target)
        )
        notice(str(error))
    parts: dict[int | None, Role] = dict.fromkeys(range(len(raw.names)), "ignored")
    parts |= dict.fromkeys(cast.features, "attribute")
    parts |= {cast.weights: "weights", cast.copies: "copies", cast.target: "target"}

    columns: dict[int, Column] = {}
    notes: dict[int, str] = {}
    for j in range(len(raw.names)):
        try:
            if j == cast.target:
                columns[j] = source.typist.nominal(raw.names[j], source.typist.source(j))
                columns[j] = source.labels(j)
            else:
                columns[j] = in_order(source.typist.column(j), roles.ordinal)
        except DataError as error:
            if parts[j] != "ignored":
                notes[j], parts[j] = str(error), "unreadable" if j in cast.features else parts[j]

    free = [j for j in cast.features if j in columns]
    attributes = tuple(columns[j].attribute for j in free)
    features = Table(attributes, [columns[j].cells for j in free], raw.n_rows)
    unlabelled = Examples(features, Attribute("", "nominal"), np.zeros(raw.n_rows, np.int8))
    with hushed():
        aside = without_identifiers(unlabelled, roles).identifiers
    parts |= dict.fromkeys(raw.indices(aside.names if aside else ()), "identifier")
    described = (
        _described(name, parts[j], columns.get(j), notes.get(j, ""))
        for j, name in enumerate(raw.names)
    )
    return Description(raw.n_rows, tuple(described))


def _described(name: str, role: Role, column: Column | None, note: str) -> ColumnDescription:
    if column is None:
        return ColumnDescription(name, role, note=note)
    attribute, cells = column
    blank = is_blank(attribute, cells)
    distinct = np.unique(cells[~blank]).tolist()
    kind: Literal["nominal", "numeric", "date", "time"] = "nominal"
    if attribute.is_nominal:
        shown = distinct[:_SHOWN_VALUES]
    else:
        shown = sorted({*distinct[:1], *distinct[-1:]})
        kind = "numeric" if attribute.kind != "date" else "time" if attribute.clock else "date"
    values = tuple(map(attribute.format, shown))
    note = note or written_style(attribute)
    return ColumnDescription(name, role, kind, len(distinct), int(blank.sum()), values, note)


def written_style(attribute: Attribute) -> str:
    styles = {
        "decimal comma": attribute.decimal == ",",
        "thousands commas": attribute.decimal == ".",
        "40% is 0.4": attribute.percent,
        f"in {attribute.suffix}": attribute.suffix,
        "day first": attribute.date_order.startswith("d"),
        "month first": attribute.date_order.startswith("m"),
        "ordered": attribute.ordered,
        "declared order": attribute.declared and not attribute.ordered,
    }
    return ", ".join(style for style, holds in styles.items() if holds)
