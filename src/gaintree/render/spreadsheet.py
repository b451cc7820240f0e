"""CSV that a spreadsheet can open without running any of it."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import chain

from gaintree.notices import Count, notice
from gaintree.read.numbers import is_number

# Spreadsheets skip leading space, and East Asian ones take full-width signs too.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_CHUNK_ROWS = 50_000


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


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and text.strip() not in ("+", "-") and not is_number(text)


class _Lines:
    """Ends each row that it is given with a bare line feed."""

    def __init__(self, file: io.StringIO) -> None:
        self._file = file

    def write(self, row: str) -> None:
        self._file.write(row[:-2] + "\n")
