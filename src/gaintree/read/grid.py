"""From rows of cells to a table: what text files, pasted tables and spreadsheets share."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

import numpy as np

from gaintree.arrays import Bools, Ints
from gaintree.errors import DataError
from gaintree.limits import MAX_CELL_CHARACTERS, MAX_ROWS_IN_MEMORY
from gaintree.notices import Count, Example, notice, plural
from gaintree.read.footer import MOST_FOOTERS, find_footer
from gaintree.read.header import (
    HEAD_ROWS,
    Header,
    Row,
    extent,
    find_header,
    is_empty,
    row_text,
)
from gaintree.read.options import ReadOptions
from gaintree.read.raw import RawTable, Spelled, unique_names
from gaintree.read.text import check_cell, check_width
from gaintree.read.totals import subtotals
from gaintree.table.categories import code_type

# A column is no longer searched for repeats once it has this many spellings, and few repeats.
_MANY_SPELLINGS = 20_000


class _ColumnBuilder:
    def __init__(self) -> None:
        self.seen: defaultdict[Any, int] = defaultdict(count().__next__)
        self.listed: list[Any] = []  # takes over from `seen`
        self.codes: list[Ints] = []
        self.n_rows = 0

    def add(self, part: Spelled) -> None:
        cells = part.spellings
        self.n_rows += len(part.codes)
        if self.listed:
            codes = np.arange(len(self.listed), len(self.listed) + len(cells), dtype=np.int32)
            self.listed += cells
        else:
            codes = np.fromiter(map(self.seen.__getitem__, cells), np.int32, len(cells))
            if len(self.seen) > max(_MANY_SPELLINGS, self.n_rows // 2):
                self.listed, self.seen = list(self.seen), defaultdict()
        self.codes.append(codes.astype(code_type(len(self.listed or self.seen)))[part.codes])

    def column(self) -> Spelled:
        codes = np.concatenate(self.codes) if self.codes else np.empty(0, np.int32)
        return Spelled(codes, self.listed or list(self.seen))


class Grid:
    """Takes the rows under a header. Each ends up in the table, a notice or an error."""

    def __init__(self, header: Header, delimiter: str = "") -> None:
        check_width(len(header.names))
        self.header, self.delimiter = header, delimiter
        self.width = len(header.names)
        self._builders = [_ColumnBuilder() for _ in header.names]
        self._lines: list[Ints] = []
        self._misfits: list[Row] = []  # forgiven only if no data follows them
        self._comments: list[Row] = []
        self._n_rows = 0

    def add_columns(self, columns: Iterable[Spelled], lines: Ints) -> None:
        """Rows that all have the header's width, column by column."""
        if not len(lines):
            return
        if self._misfits and self._misfits[0].line + 2 * MOST_FOOTERS < lines[-1]:
            raise self._ragged(self._misfits[0])
        for builder, column in zip(self._builders, columns, strict=True):
            builder.add(column)
        self._lines.append(lines)
        self._n_rows += len(lines)
        if self._n_rows > MAX_ROWS_IN_MEMORY:
            raise DataError(
                f"The table has more than {MAX_ROWS_IN_MEMORY:,} rows, the limit in memory."
            )

    def add_rows(self, rows: Iterable[Row]) -> None:
        fitting = [row for row in map(self._fitted, rows) if row]
        each = np.arange(len(fitting))
        columns = (Spelled(each, cells) for cells in zip(*(r.cells for r in fitting), strict=True))
        self.add_columns(columns, np.array([row.line for row in fitting], np.int64))

    def _fitted(self, row: Row) -> Row | None:
        line, cells = row
        if len(cells) == self.width:
            return row
        filled, named = extent(cells), extent(self.header.names)
        if not filled:
            return None
        if str(cells[0]).lstrip().startswith("#") and not self._is_like_data(cells):
            self._comments.append(row)
        elif filled <= named <= len(cells):  # only delimiters at the line's end differ
            return Row(line, (cells + [""] * self.width)[: self.width])
        else:
            self._misfits.append(row)
            if len(self._misfits) > MOST_FOOTERS:
                raise self._ragged(self._misfits[0])
        return None

    def _is_like_data(self, cells: list[Any]) -> bool:
        """#12 and #ff0000 are values, and a comment has a space or nothing after its mark."""
        return len(cells) > 1 and cells[0].strip()[1:2].isalnum()

    def _ragged(self, row: Row) -> DataError:
        width = extent(self.header.names)
        other = "the header has" if self.header.named else "the other rows have"
        hint = ""
        if len(row.cells) > width and self.delimiter:
            hint = f" A cell that holds {self.delimiter!r} needs quotes around it."
        elif not self.delimiter:
            hint = " A name or cell of several words needs quotes, or wider gaps around it."
        return DataError(
            f"Line {row.line} has {plural(len(row.cells), 'cell')}, but {other} {width:,}: "
            f"{row_text(row.cells)}.{hint}"
        )

    def table(self) -> RawTable:
        columns = [builder.column() for builder in self._builders]
        lines = np.concatenate(self._lines) if self._lines else np.empty(0, np.int64)
        if self._comments:
            first = self._comments[0]
            notice(
                "Skipped ",
                Count(len(self._comments), "comment"),
                ", from line ",
                Example(first.line),
                ".",
            )
        kept = self._data_rows(columns, lines)
        if not kept.all():
            columns, lines = [_take(column, kept) for column in columns], lines[kept]

        names = self.header.names
        empty = [all(map(is_empty, column.spellings)) for column in columns]
        if self.header.named:
            used = [j for j in range(self.width) if names[j] or not empty[j]]
        else:
            used = list(range(extent(["" if nothing else "x" for nothing in empty])))
        columns = [columns[j] for j in used]
        return RawTable(
            unique_names(names[j] for j in used),
            columns.__getitem__,
            len(lines),
            hand_typed=True,
            delimiter=self.delimiter,
            lines=lines,
            named=self.header.named,
        )

    def _data_rows(self, columns: list[Spelled], lines: Ints) -> Bools:
        kept = np.ones(len(lines), bool)
        if self.width == 1:  # an empty line is a blank, and any text is a value
            if self._misfits:
                raise self._ragged(self._misfits[0])
            return kept
        kept[empty := _rows_of(columns, [""] * self.width)] = False
        kept[again := _repeated_headers(columns, self.header)] = False
        footer = find_footer(columns, lines, np.flatnonzero(kept), self._misfits)
        if self._misfits and not (footer and footer[0].line <= self._misfits[0].line):
            raise self._ragged(self._misfits[0])
        if footer:
            kept &= lines < footer[0].line
            empty = empty[lines[empty] < lines[kept][-1]]
        kept[totals := subtotals(columns, kept)] = False

        for rows, what in ((empty, "empty row"), (again, "repeated header"), (totals, "total")):
            if len(rows):
                notice(
                    "Skipped ", Count(len(rows), what), ", from line ", Example(lines[rows[0]]), "."
                )
        if footer:
            notice(
                f"Skipped {plural(len(footer), 'line')} below the table, "
                f"from line {footer[0].line}: {row_text(footer[0].cells)}."
            )
        return kept


def read_rows(rows: list[Row], options: ReadOptions, expected: Collection[str]) -> RawTable:
    """A table whose rows are all at hand."""
    for line, cells in rows:
        if sum(map(len, map(str, cells))) > MAX_CELL_CHARACTERS:
            check_cell(max(len(str(cell)) for cell in cells), line)
    start = next((n for n, row in enumerate(rows) if extent(row.cells)), 0)
    header = find_header(rows[start : start + HEAD_ROWS], options.header, expected)
    grid = Grid(header)
    grid.add_rows(row for row in rows if row.line > header.last_line)
    return grid.table()


def _rows_of(columns: list[Spelled], texts: list[str]) -> Ints:
    """The rows whose cells are these texts, but for padding."""
    rows = np.arange(len(columns[0].codes))
    for j in sorted(range(len(columns)), key=lambda j: len(columns[j].spellings)):
        codes, spellings = columns[j].codes, columns[j].spellings
        present = range(len(spellings)) if len(spellings) < len(rows) else set(codes[rows].tolist())
        matching = [
            code for code in present if str(spellings[code]).strip("\ufeff \t\xa0") == texts[j]
        ]
        rows = rows[np.isin(codes[rows], matching)] if matching else rows[:0]
        if not len(rows):
            break
    return rows


def _repeated_headers(columns: list[Spelled], header: Header) -> Ints:
    """Rows that spell the header, unless a name is also a value in other rows."""
    rows = _rows_of(columns, header.names) if header.named else np.empty(0, np.intp)
    if len(rows):
        as_values = [np.isin(c.codes, c.codes[rows]).sum() > len(rows) for c in columns]
        if 2 * sum(as_values) >= len(columns) or 3 * len(rows) > len(columns[0].codes):
            return rows[:0]
    return rows


def _take(column: Spelled, rows: Bools) -> Spelled:
    """Typing looks at every spelling, so those of the dropped rows must go too."""
    codes = column.codes[rows]
    used = np.bincount(codes, minlength=len(column.spellings)) > 0
    if used.all():
        return Spelled(codes, column.spellings)
    spellings = [cell for cell, kept in zip(column.spellings, used.tolist(), strict=True) if kept]
    return Spelled((np.cumsum(used, dtype=np.int32) - 1)[codes], spellings)
