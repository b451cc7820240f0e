"""CSV and workbooks that a spreadsheet can open without running any of it."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from gaintree.errors import DataError
from gaintree.limits import MAX_XLSX_CHARACTERS, MAX_XLSX_COLUMNS, MAX_XLSX_ROWS
from gaintree.notices import Count, notice
from gaintree.read.numbers import is_number

# Spreadsheets skip leading space, and East Asian ones take full-width signs too.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_CHUNK_ROWS = 50_000
_WIDEST_COLUMN = 80
_EXACT = 10**15  # a spreadsheet keeps 15 digits


def csv_text(
    names: Sequence[str], columns: Sequence[Sequence[object]], delimiter: str = ","
) -> str:
    """Columns under their names, with None as an empty cell. Says so if it guards any cell."""
    file, n_guarded = io.StringIO(), 0
    # With \r in the line end, a cell that holds one is quoted.
    writer = csv.writer(_Lines(file), delimiter=delimiter, lineterminator="\r\n")
    starts = range(0, len(columns[0]), _CHUNK_ROWS)
    chunks = ([cells[start : start + _CHUNK_ROWS] for cells in columns] for start in starts)
    heading: list[Sequence[object]] = [[name] for name in names]
    for chunk in chain([heading], chunks):
        for j, cells in enumerate(chunk):
            if risky := set(filter(is_formula, {cell for cell in cells if isinstance(cell, str)})):
                marks = [isinstance(cell, str) and cell in risky for cell in cells]
                chunk[j] = [f"'{c}" if mark else c for c, mark in zip(cells, marks, strict=True)]
                n_guarded += sum(marks)
        writer.writerows(zip(*chunk, strict=True))
    if n_guarded:
        notice(
            "Put ' before ",
            Count(n_guarded, "cell"),
            " that a spreadsheet would run as a formula. JSON output is verbatim.",
        )
    return file.getvalue()


def workbook(sheets: Mapping[str, tuple[Sequence[str], Sequence[Sequence[object]]]]) -> bytes:
    """An xlsx file, from each sheet's names and columns. Text always stays text."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for title, (names, columns) in sheets.items():
            if len(columns[0]) >= MAX_XLSX_ROWS or len(names) > MAX_XLSX_COLUMNS:
                raise DataError(
                    f"A sheet holds up to {MAX_XLSX_ROWS:,} rows and {MAX_XLSX_COLUMNS:,} columns. "
                    "Write CSV or Parquet."
                )
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for j, (name, cells) in enumerate(zip(names, columns, strict=True)):
                _write_cell(sheet, 0, j, name, bold)
                for i, cell in enumerate(cells, 1):
                    _write_cell(sheet, i, j, cell)
                longest = max(
                    len(cell) if isinstance(cell, str) else 10 for cell in [name, *cells[:99]]
                )
                sheet.set_column(j, j, min(longest + 2, _WIDEST_COLUMN))
    return file.getvalue()


def _write_cell(sheet: Any, row: int, column: int, cell: object, style: object = None) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (isinstance(cell, float) and math.isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < _EXACT
    ):
        sheet.write_number(row, column, cell)
    elif cell is not None and cell == cell and cell != "":
        text = str(cell)
        # The library takes text of this shape for markup of its own. In two runs, it is escaped.
        is_markup = text.startswith("<r>") and text.endswith("</r>")
        if len(text) > MAX_XLSX_CHARACTERS:
            raise DataError(
                f"A sheet's cell holds up to {MAX_XLSX_CHARACTERS:,} characters. Write CSV."
            )
        if is_markup:
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text, style)


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and text.strip() not in ("+", "-") and not is_number(text)


class _Lines:
    """Ends each row that it is given with a bare line feed."""

    def __init__(self, file: io.StringIO) -> None:
        self._file = file

    def write(self, row: str) -> None:
        self._file.write(row[:-2] + "\n")
