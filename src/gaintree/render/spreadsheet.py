"""Workbooks that a spreadsheet can open without running any of it."""

import io
import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np

from gaintree.errors import DataError
from gaintree.limits import MAX_XLSX_CHARACTERS, MAX_XLSX_COLUMNS, MAX_XLSX_ROWS
from gaintree.render.terminal import width

_WIDEST_COLUMN = 80
_EXACT = 10**15  # a spreadsheet keeps 15 digits
_DATES = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
_CREATED = datetime(2000, 1, 1)  # so that the same table gives the same file


def workbook(sheets: Mapping[str, tuple[Sequence[str], Sequence[Sequence[object]]]]) -> bytes:
    """An xlsx file, from each sheet's names and columns. Text always stays text."""
    from xlsxwriter import Workbook

    for names, columns in sheets.values():
        if len(columns[0]) >= MAX_XLSX_ROWS or len(names) > MAX_XLSX_COLUMNS:
            raise DataError(
                f"A sheet holds up to {MAX_XLSX_ROWS:,} rows and {MAX_XLSX_COLUMNS:,} columns. "
                "Write CSV or Parquet."
            )
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        bold = book.add_format({"bold": True})
        dates = {kind: book.add_format({"num_format": shown}) for kind, shown in _DATES.items()}
        for title, (names, columns) in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for j, (name, cells) in enumerate(zip(names, columns, strict=True)):
                sheet.write_string(0, j, _as_stored(name), bold)
                for i, cell in enumerate(cells, 1):
                    _write_cell(sheet, i, j, cell, dates)
                longest = max(map(_width, [name, *cells[:99]]))
                sheet.set_column(j, j, min(longest + 2, _WIDEST_COLUMN))
    return file.getvalue()


def _write_cell(sheet: Any, row: int, column: int, cell: Any, dates: Mapping[Any, Any]) -> None:
    cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < _EXACT
    ):
        sheet.write_number(row, column, cell)
    elif type(cell) in dates and _is_sheet_date(cell):
        sheet.write_datetime(row, column, cell, dates[type(cell)])
    elif cell is not None and cell == cell and cell != "":
        sheet.write_string(row, column, _as_stored(str(cell)))


def _is_sheet_date(cell: date) -> bool:
    """A sheet has no time zones, nothing finer than milliseconds, and miscounts the year 1900."""
    is_plain = not isinstance(cell, datetime) or not (cell.tzinfo or cell.microsecond % 1000)
    return is_plain and cell.year > 1900


def _as_stored(text: str) -> str:
    text = text.encode(errors="backslashreplace").decode()
    if len(text.encode("utf-16-le")) > 2 * MAX_XLSX_CHARACTERS:
        raise DataError(
            f"A sheet's cell holds up to {MAX_XLSX_CHARACTERS:,} characters. Write CSV."
        )
    return text


def _width(cell: object) -> int:
    return width(str(cell)[:_WIDEST_COLUMN]) if isinstance(cell, str | date) else 10
