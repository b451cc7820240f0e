"""From rows of cells to a table: what text files, pasted tables and spreadsheets share.

A line that could be a row is a row. Any other ends up in a notice or an error.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gaintree.arrays import Ints
from gaintree.errors import DataError
from gaintree.limits import MAX_CELL_CHARACTERS
from gaintree.notices import Count, Example, notice, plural
from gaintree.read.arrow import TextColumn, arrow_rows, arrow_texts
from gaintree.read.header import HEAD_ROWS, Header, Row, extent, find_header, is_empty, row_text
from gaintree.read.numbers import is_number
from gaintree.read.options import ReadOptions
from gaintree.read.raw import SAMPLE, RawTable, spell, unique_names
from gaintree.read.sideways import turned
from gaintree.read.spelling import trimmed
from gaintree.read.text import check_cell
from gaintree.read.totals import LABEL, Totals

NOTE = re.compile(
    r"\s*([(\[]?\d+ (rows?|records?)\b|(sources?|notes?|quelle) ?:"
    r"|(table|fig\.|figure|exercise|question|problem) \d+[.:])",
    re.IGNORECASE,
)
SENTENCE = re.compile(r"(?:\S+ +){3,}\S*[\w)][.?!:]\s*")
_MEAN = re.compile(r"(average|avg|mean|median|mittelwert|moyenne):?", re.IGNORECASE)
_PADDING = r"\s\pZ\x00\x{200b}\x{2060}\x{feff}"  # what `trimmed` takes off, in Arrow's syntax


class TextRows(NamedTuple):
    """Some rows of a file."""

    columns: Sequence[Any]  # Arrow's chunked arrays of text
    lines: Ints
    misfits: list[Row]  # those with too few or too many cells
    last: bool = True  # the file ends with them


def joined(parts: Sequence[TextRows]) -> TextRows:
    if len(parts) == 1:
        return parts[0]
    pieces = zip(*(part.columns for part in parts), strict=True)
    return TextRows(
        [
            pa.chunked_array([c for cells in column for c in cells.chunks], pa.string())
            for column in pieces
        ],
        np.concatenate([part.lines for part in parts]),
        [row for part in parts for row in part.misfits],
        parts[-1].last,
    )


def fitted(rows: Iterable[Row], header: Header) -> tuple[list[Row], list[Row]]:
    """The rows that have the table's width but for delimiters at their end, and the others."""
    fitting, misfits, named = [], [], extent(header.names)
    for line, cells in rows:
        if len(cells) == header.width:
            fitting.append(Row(line, cells))
        elif extent(cells) <= named and (named <= len(cells) or _is_short_total(cells)):
            fitting.append(Row(line, (cells + [""] * header.width)[: header.width]))
        elif extent(cells):
            misfits.append(Row(line, cells))
    return fitting, misfits


def _is_short_total(cells: list[Any]) -> bool:
    """A total is typed without the empty cells after its last figure."""
    return LABEL.fullmatch(str(cells[0]).strip(" :")) is not None and is_number(cells[-1])


def text_columns(rows: Sequence[Row], width: int) -> list[Any]:
    columns = list(zip(*(row.cells for row in rows), strict=True)) or [()] * width
    return [pa.chunked_array([arrow_texts(cells)]) for cells in columns]


def read_rows(
    rows: list[Row], options: ReadOptions, expected: Collection[str], delimiter: str = " "
) -> RawTable:
    """A table whose rows are all at hand. A sheet has no delimiter, and its cells have types."""
    if options.transpose:
        upright = replace(options, transpose=False, skip_rows=0)
        table = read_rows(turned(rows), upright, expected, delimiter)
        return replace(table, options=options, lines=None)
    for line, cells in rows:
        if sum(map(len, map(str, cells))) > MAX_CELL_CHARACTERS:
            check_cell(max(len(str(cell)) for cell in cells), line)
    start = next((n for n, row in enumerate(rows) if extent(row.cells)), 0)
    header = find_header(rows[start : start + HEAD_ROWS], options, expected)
    fitting, misfits = fitted((row for row in rows if row.line >= header.first_line), header)
    lines = np.array([row.line for row in fitting], np.int64)
    body = Body(header, delimiter)
    table = body.table(TextRows(text_columns(fitting, header.width), lines, misfits))
    if delimiter:
        return table
    kept = [fitting[n].cells for n in np.searchsorted(lines, table.lines).tolist()]  # type: ignore[arg-type]
    return replace(table, column=lambda j: spell([cells[body.used[j]] for cells in kept]))


class Body:
    """Takes the rows under a header, all at once or in blocks."""

    def __init__(self, header: Header, delimiter: str) -> None:
        self.header, self.delimiter = header, delimiter
        self.names = (header.names + [""] * header.width)[: header.width]
        self.used: list[int] = []  # the columns that have a name, or cells in the first block
        self._totals = Totals(header.width, "," if delimiter == ";" else ".")

    def table(self, rows: TextRows) -> RawTable:
        columns, lines, last = list(map(TextColumn, rows.columns)), rows.lines, rows.last
        if len(columns) > 1:  # or else an empty line is a blank, and any text is a value
            empty = _rows_of(columns, [""] * len(columns))
            columns, lines = _without(columns, lines, empty, "empty row")
        self._check_misfits(rows.misfits, lines, last)
        if len(columns) > 1:
            columns, lines = _without(columns, lines, self._headers(columns), "repeated header")
            self._check_margin(columns, lines)
            columns, lines = _without(columns, lines, self._totals.find(columns, last), "total")
            if last and len(lines) > 1:
                _say_if_no_row(columns, lines)
        self._choose_columns(columns, lines)
        used = [columns[j] for j in self.used]
        return RawTable(
            unique_names(self.names[j] for j in self.used),
            used.__getitem__,
            len(lines),
            hand_typed=True,
            delimiter=self.delimiter,
            lines=lines,
            named=self.header.named,
        )

    def _choose_columns(self, columns: list[TextColumn], lines: Ints) -> None:
        if self.used:
            for j in set(range(len(columns))).difference(self.used):
                if len(rows := _filled(columns[j])):
                    where = Example(lines[rows[0]])
                    notice("Left out cells that stand under no name, from line ", where, ".")
        elif self.header.named:
            names = enumerate(self.names)
            self.used = [j for j, name in names if name or len(_filled(columns[j]))]
        else:
            self.used = list(range(len(columns)))
            while len(self.used) > 1 and not len(_filled(columns[self.used[-1]])):
                self.used.pop()

    def _check_misfits(self, misfits: list[Row], lines: Ints, last: bool) -> None:
        """Only comments, and notes under the last row, may have the wrong number of cells."""
        comments, notes, end = [], [], lines[-1] if len(lines) else self.header.first_line
        for row in misfits:
            first = str(row.cells[0]).lstrip()
            # With more cells after them, #12 and #ff0000 are values.
            is_value = len(row.cells) > 1 and first[1:2].isalnum()
            if first.startswith("#") and not is_value and len(self.names) > 1:
                comments.append(row)
                continue
            notes.append(row)
            text, apart = self.delimiter.join(map(str, row.cells)), notes[0].line > end + 1
            is_worded = bool(NOTE.match(text) or SENTENCE.fullmatch(text))
            if len(row.cells) == 1:
                is_note = is_worded or (apart and not is_number(text))
            else:
                is_note = is_worded and apart
            if not (is_note and last and len(lines) and row.line > end):
                raise self._ragged(row, misfits[-1].line if last and row.line > end else 0)
        if comments:
            count = Count(len(comments), "comment")
            notice("Skipped ", count, ", from line ", Example(comments[0].line), ".")
        if notes:
            notice(
                f"Skipped {plural(len(notes), 'line')} below the table, "
                f"from line {notes[0].line}: {row_text(notes[0].cells)}."
            )

    def _ragged(self, row: Row, last_line: int = 0) -> DataError:
        """`last_line` is the file's, if no good row follows this one."""
        width, hint = extent(self.header.names), ""
        other = "the header has" if self.header.named else "the other rows have"
        if self.delimiter == " " and len(row.cells) > 1:
            hint = " A name or cell of several words needs quotes, or wider gaps around it."
        elif len(row.cells) > width and self.delimiter.strip(" "):
            hint = f" A cell that holds {self.delimiter!r} needs quotes around it."
        if row.line <= self.header.first_line:
            hint += " --skip-rows leaves out lines at the top."
        elif last_line:
            hint += f" If the table ends above it, pass --skip-footer {last_line - row.line + 1}."
        return DataError(
            f"Line {row.line} has {plural(len(row.cells), 'cell')}, but {other} {width:,}: "
            f"{row_text(row.cells)}.{hint}"
        )

    def _check_margin(self, columns: list[TextColumn], lines: Ints) -> None:
        """Past the last name there may be notes, but not a cell that was pushed there."""
        named = extent(self.names)
        if not self.header.named:
            while named > 1 and 2 * len(_filled(columns[named - 1])) <= len(lines):
                named -= 1
        for j in range(named, len(columns)):
            rows = _filled(columns[j])
            if len(rows) and j >= len(self.header.names):
                raise self._ragged(Row(lines[rows[0]], _cells(columns, rows[0])))
            if not (len(rows) and self.delimiter) or 2 * len(rows) > len(lines):
                continue
            values = set(columns[named - 1].sample())
            are_numbers = 2 * sum(map(is_number, values)) > len(values)
            for row, cell in zip(rows, columns[j].at(rows), strict=True):
                is_alike = cell in values or (are_numbers and is_number(cell))
                if is_alike and any(map(is_empty, _cells(columns[:named], row))):
                    raise DataError(
                        f"Line {lines[row]} has an empty cell, and {cell!r} past the last column. "
                        f"Is a {self.delimiter!r} doubled?"
                    )

    def _headers(self, columns: list[TextColumn]) -> Ints:
        """Rows that spell the header, unless its names are also values in other rows."""
        if not self.header.named:
            return np.empty(0, np.intp)
        rows = _rows_of(columns, self.names)
        if len(rows):
            as_values = [np.isin(c.codes, c.codes[rows]).sum() > len(rows) for c in columns]
            if 2 * sum(as_values) >= len(columns) or 3 * len(rows) > len(columns[0].texts):
                return rows[:0]
        return rows


def _cells(columns: Sequence[TextColumn], row: int) -> list[str]:
    return [column.texts[int(row)].as_py() for column in columns]


def _filled(column: TextColumn) -> Ints:
    return np.flatnonzero(column.matching(f"[^{_PADDING}]"))


def _rows_of(columns: list[TextColumn], texts: list[str]) -> Ints:
    """The rows whose cells are these texts, but for padding."""
    alike = np.ones(len(columns[0].texts), bool)
    for column, text in zip(columns, texts, strict=True):
        if np.count_nonzero(alike) <= SAMPLE:
            break
        letters = "".join(f"\\x{{{ord(letter):x}}}" for letter in text[:100])
        alike &= column.matching(letters or f"^[{_PADDING}]*$")
    rows = np.flatnonzero(alike)
    for column, text in zip(columns, texts, strict=True):
        if len(rows):
            rows = rows[[trimmed(cell) == text for cell in column.at(rows)]]
    return rows


def _without(
    columns: list[TextColumn], lines: Ints, rows: Ints, what: str
) -> tuple[list[TextColumn], Ints]:
    if not len(rows):
        return columns, lines
    notice("Skipped ", Count(len(rows), what), ", from line ", Example(lines[rows[0]]), ".")
    kept = arrow_rows(np.delete(np.arange(len(lines)), rows))
    return [TextColumn(column.texts.take(kept)) for column in columns], np.delete(lines, rows)


def _say_if_no_row(columns: list[TextColumn], lines: Ints) -> None:
    """A last row may be a note that a spreadsheet padded, or a total that does not add up."""
    cells, above = _cells(columns[:20], len(lines) - 1), _cells(columns[:20], len(lines) - 2)
    filled = [cell.strip() for cell in cells if not is_empty(cell)]
    if not filled or is_number(filled[0]) or cells[0] == above[0] != "":
        return
    is_note = len(filled) == 1 and (" " in filled[0] or len(cells) > 2)
    if is_note or LABEL.search(filled[0]) or _MEAN.fullmatch(filled[0]):
        notice(
            f"Line {lines[-1]} is read as a row: {row_text(cells)}. "
            "If it is a note or a total, --skip-footer leaves out the last lines."
        )
