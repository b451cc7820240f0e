"""A table's own rows with a model's answers beside them, as CSV, JSON or Parquet."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import takewhile
from typing import Any

import msgspec
import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.errors import DataError
from gaintree.model.tree import Forest, Tree
from gaintree.notices import notice
from gaintree.read.raw import Column, RawColumn, RawTable, Spelled, verbatim

# Not 007, +1 or a card's number, which a sheet would change.
_PLAIN = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]{2})?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,6}0*)?)?")
_JSON_CELLS = 1 << 18  # that are written at a time


@dataclass(frozen=True)
class Sheet:
    """Named columns, each of Python's values, Arrow's text or NumPy's numbers. A blank is None."""

    names: list[str]
    columns: list[Any]

    def beside(self, added: "Sheet") -> "Sheet":
        return Sheet(self.names + added.names, self.columns + added.columns)


def own_cells(rows: RawTable, as_arrow: bool = False) -> Sheet:
    """If `as_arrow`, text that Arrow holds stays there."""
    columns: list[Sequence[Any]] = []
    for j, name in enumerate(rows.names):
        try:
            column = rows.column(j)
            texts = getattr(column, "texts", None) if as_arrow else None
            columns.append(verbatim(column) if texts is None else texts)
        except DataError as error:
            raise DataError(
                f"Column {name!r} cannot be copied. {error} Parquet to Parquet keeps any column."
            ) from None
    return Sheet(list(rows.names), columns)


def with_types(sheet: Sheet, rows: RawTable) -> Sheet:
    """Numbers and dates that are held as text become what they are, for a workbook."""
    is_text = rows.hand_typed and all(
        isinstance(cell, str | None) for cells in sheet.columns for cell in cells
    )
    columns = []
    for j, cells in enumerate(sheet.columns):
        if is_text or _holds_dates(rows.column(j)):
            cells = _typed(_typed(cells, _PLAIN, float), _ISO_DATE, _date)
        columns.append(cells)
    return Sheet(sheet.names, columns)


def _holds_dates(column: RawColumn) -> bool:
    if isinstance(column, Column):
        return column.attribute.kind == "date"
    return not isinstance(column, Spelled) and column.dtype.kind == "M"


def _typed(
    cells: Sequence[Any], form: re.Pattern[str], read: Callable[[str], object]
) -> Sequence[Any]:
    """If all cells with a digit have the form, and stay apart as 3.1 and 3.10 would not."""
    spellings = [c for c in set(cells) if isinstance(c, str) and any(map(str.isdigit, c))]
    with suppress(ValueError):
        values = {cell: read(cell) for cell in takewhile(form.fullmatch, spellings)}
        if len(set(values.values())) == len(spellings):
            return [values.get(cell, cell) for cell in cells]
    return cells


def _date(text: str) -> date:
    return datetime.fromisoformat(text) if " " in text else date.fromisoformat(text)


def decisions(model: Tree | Forest, decided: Array) -> Sheet:
    """From numbers, or the codes of classes."""
    if classes := model.schema.target.values:
        return Sheet(["prediction"], [[classes[code] for code in decided.tolist()]])
    return Sheet(["prediction"], [decided])


def probabilities(model: Tree | Forest, shares: Floats) -> Sheet:
    return Sheet([f"probability_{c}" for c in model.schema.target.values], list(shares.T))


def leaves(numbers: Ints) -> Sheet:
    if numbers.ndim == 1:
        return Sheet(["leaf"], [numbers])
    return Sheet([f"leaf_{tree + 1}" for tree in range(numbers.shape[1])], list(numbers.T))


def contributions(model: Tree | Forest, amounts: Floats) -> Sheet:
    """Class by class: a column for each of the model's, and the base value."""
    stems = [*(f"contribution_{attribute.name}" for attribute in model.schema.attributes), "base"]
    endings = [f"_{label}" for label in model.schema.target.values] or [""]
    names = [stem + ending for ending in endings for stem in stems]
    return Sheet(names, [column for of_class in amounts.T for column in of_class])


def renamed(added: Sheet, taken: Sequence[str]) -> Sheet:
    """The added columns under names that no other has, in any case."""
    used, names = {name.lower() for name in taken}, []
    for name in added.names:
        free, number = name, 1
        while free.lower() in used:
            number += 1
            free = f"{name}_{number}"
        if free != name:
            notice(f"There is a column {name!r} already, so the new one is {free!r}.")
        used.add(free.lower())
        names.append(free)
    return Sheet(names, added.columns)


def json_lines(cells: Sheet) -> Iterator[str]:
    """An object for each row, some rows at a time."""
    encoder, size = msgspec.json.Encoder(enc_hook=str), _JSON_CELLS // len(cells.names) + 1
    for start in range(0, len(cells.columns[0]), size):
        rows = zip(*(_for_json(own[start : start + size]) for own in cells.columns), strict=True)
        objects = (dict(zip(cells.names, row, strict=True)) for row in rows)
        yield encoder.encode_lines(objects).decode()


class JsonArray:
    """Writes JSON lines as one array. The latest wait until it is known if a comma follows."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write, self._waiting = write, ""

    def add(self, lines: str) -> None:
        self._write(f"{self._waiting},\n" if self._waiting else "[\n")
        self._waiting = lines[:-1].replace("\n", ",\n")

    def close(self) -> None:
        self._write(f"{self._waiting or '['}\n]\n")


def arrow_columns(cells: Sheet) -> list[Any]:
    """Each as truth values or numbers if one such type holds all its cells, or else as text."""
    import pyarrow as pa

    def typed(column: Sequence[Any]) -> Any:
        kind = _arrow_type(column)
        if kind == "string":
            column = [None if cell is None else str(cell) for cell in column]
        return pa.array(list(map(_as_float, column)) if kind == "double" else column, kind)

    return list(map(typed, cells.columns))


def _as_float(cell: float | None) -> float | None:
    return None if cell is None else float(cell)


def _for_json(column: Sequence[Any] | Array) -> Any:
    """JSON has no infinity, and null would say that the cell is blank."""
    if isinstance(column, np.ndarray):
        return column.tolist()
    if math.inf not in column and -math.inf not in column:
        return column
    return [str(cell) if cell in (math.inf, -math.inf) else cell for cell in column]


def _arrow_type(column: Sequence[Any]) -> str:
    types = set(map(type, column)) - {type(None)}
    if types == {bool}:
        return "bool"
    if types == {int} and all(abs(cell or 0) < 2**63 for cell in column):
        return "int64"
    exact = float in types and types <= {int, float}
    return "double" if exact and all(not c or float(c) == c for c in column) else "string"
