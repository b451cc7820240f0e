"""How each column of a table was read, and what learning would do with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gaintree.errors import DataError, GainTreeError
from gaintree.notices import notice
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.raw import Column
from gaintree.schema import Attribute
from gaintree.table.identifiers import find_identifiers
from gaintree.table.kinds import Typist
from gaintree.table.read import open_table
from gaintree.table.table import Table, is_blank
from gaintree.table.target import check_classes, choose_target

Role = Literal["attribute", "target", "weights", "identifier", "ignored", "unreadable"]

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


def describe(
    data: Any,
    target: str | None = None,
    *,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    nominal: Iterable[str] = (),
    numeric: Iterable[str] = (),
    weights: str | None = None,
    reading: ReadOptions = AS_FOUND,
) -> Description:
    """Takes what `prepare` takes. A column that would stop it is described with the reason."""
    raw = open_table(data, reading, [target] if target else ())
    typist = Typist(raw, nominal, numeric)
    roles: dict[int, Role] = dict.fromkeys(raw.indices(ignore), "ignored")
    if weights is not None:
        roles[raw.index(weights)] = "weights"
    if target is not None:
        roles[raw.index(target)] = "target"
    else:
        try:
            roles[choose_target(typist, set(roles))] = "target"
        except GainTreeError as error:
            notice(str(error))

    columns: dict[int, Column] = {}
    notes: dict[int, str] = {}
    for index, name in enumerate(raw.names):
        try:
            if roles.get(index) == "target":
                columns[index] = typist.nominal(name, typist.source(index))
                check_classes(columns[index], raw.n_rows, typist.wishes.get(index) == "nominal")
            else:
                columns[index] = typist.column(index)
        except DataError as error:
            if roles.setdefault(index, "unreadable") != "ignored":
                notes[index] = str(error)

    free = [index for index in columns if index not in roles]
    attributes = tuple(columns[index].attribute for index in free)
    features = Table(attributes, [columns[index].cells for index in free], raw.n_rows)
    for position in find_identifiers(features, {raw.names[j] for j in raw.indices(keep)}):
        roles[free[position]] = "identifier"
    described = (
        _described(name, roles.get(j, "attribute"), columns.get(j), notes.get(j, ""))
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
        "declared order": attribute.declared,
    }
    return ", ".join(style for style, holds in styles.items() if holds)
