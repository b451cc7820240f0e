"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from gaintree.errors import DataError
from gaintree.limits import MAX_CELL_CHARACTERS
from gaintree.notices import progress
from gaintree.read.blocks import split_block
from gaintree.read.grid import Grid
from gaintree.read.header import HEAD_ROWS, Header, Row, find_header
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.raw import RawTable
from gaintree.read.text import check_cell, check_width
from gaintree.table.categories import folded

# Of two that fit equally well, the first is less likely to be part of the text.
_DELIMITERS = "\t;|,，"
_NO_DELIMITER = "\x1f"
_HEAD_CHARACTERS = 2_000_000
_BLOCK_CHARACTERS = 500_000  # its arrays stay in the processor's cache
_BLOCK_ROWS = 400  # in a wide table, enough to repay the work for each column
_SMALL_BLOCK = 20_000
_SCRATCH_BYTES = 16_000_000
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_WRAPPED = re.compile(r'"(?=.*[,;\t|])(?:[^"\n]|"")*+"$', re.MULTILINE)


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str | None = None  # None where a quote inside quotes is doubled
    padded: bool = False  # spaces may come before an opening quote

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.padded,
            strict=strict,
        )


def find_dialect(
    text: str, options: ReadOptions = AS_FOUND, expected: Collection[str] = ()
) -> Dialect | None:
    """None if only spaces part the cells. `text` may be a file's head, with lines ending in \\n."""
    lines = _head_lines(text)
    head = "".join(lines)
    if delimiter := options.delimiter or ((said := _SEP_LINE.match(head)) and said[1]):
        return _dialect(head, delimiter)
    if not any(mark in head for mark in _DELIMITERS + " \u3000"):
        return Dialect(_NO_DELIMITER)
    if len(expected) == 1 and folded(lines[0]) in map(folded, expected):
        return Dialect(_NO_DELIMITER)
    best, best_fit = None, 0.0
    for delimiter in _DELIMITERS:
        if delimiter in head:
            dialect = _dialect(head, delimiter)
            if (fit := _fit(lines, dialect)) > best_fit:
                best, best_fit = dialect, fit
    if (
        best
        and best.delimiter == ","
        and (_are_decimal_commas(lines) or _is_prose(lines, best_fit))
    ):
        return None
    return best


def find_layout(
    text: str, dialect: Dialect, options: ReadOptions = AS_FOUND, expected: Collection[str] = ()
) -> tuple[Header, int]:
    """The header, and how many lines come before the data. `text` may be a file's head."""
    lines = _head_lines(text)
    if _SEP_LINE.match(lines[0]):
        lines[0] = "\n"
    rows, ends = _head_rows(lines, dialect)
    check_width(max(len(row.cells) for row in rows))
    header = find_header(rows, options.header, expected)
    above = [end for row, end in zip(rows, ends, strict=True) if row.line <= header.last_line]
    for row, end in zip(rows, above, strict=False):
        if end > row.line:
            _check_quotes(lines[row.line - 1 : end], dialect, row.line)
    return header, above[-1] if above else 0


def read_delimited(
    text: str, dialect: Dialect, options: ReadOptions, expected: Collection[str]
) -> RawTable:
    header, n_above = find_layout(text, dialect, options, expected)
    start = 0
    for _ in range(n_above):
        start = text.find("\n", start) + 1 or len(text)
    return read_body(text, start, n_above + 1, dialect, header)


def read_body(text: str, start: int, line: int, dialect: Dialect, header: Header) -> RawTable:
    """The rows from text[start], which begins that line of its file."""
    grid = Grid(header, dialect.delimiter.strip(_NO_DELIMITER))
    row_size = 100_000 // (text.count("\n", start, start + 100_000) + 1)
    blocks = _blocks(text, start, max(_BLOCK_CHARACTERS, _BLOCK_ROWS * row_size))
    is_usual = dialect == Dialect(dialect.delimiter) and dialect.delimiter.isascii()
    # Having freed one large array, glibc keeps each block's scratch memory for the next.
    # Otherwise it hands it back every time, and a quarter of the reading goes to page faults.
    np.empty(min(len(text), _SCRATCH_BYTES), np.uint8)
    for block in blocks:
        columns = None
        if is_usual and len(block) >= _SMALL_BLOCK:
            columns = split_block(block, dialect.delimiter, grid.width, MAX_CELL_CHARACTERS)
        if columns:
            n_lines = len(columns[0].codes)
            grid.add_columns(columns, np.arange(line, line + n_lines))
        else:
            rows, n_lines = _parse(block, blocks, line, dialect)
            grid.add_rows(rows)
        line += n_lines
    return grid.table()


def _head_lines(text: str) -> list[str]:
    end = 0
    for number in range(HEAD_ROWS):
        end = text.find("\n", end) + 1 or len(text)
        if end == len(text) or (end > _HEAD_CHARACTERS and number >= 10):
            break
    return [line + "\n" for line in text[:end].removesuffix("\n").split("\n")]


def _dialect(head: str, delimiter: str) -> Dialect:
    edge = re.escape(delimiter) + "\n"
    quote = '"'
    if "'" in head and '"' not in head:
        # Weka quotes like this. An apostrophe that opens a cell, as in '90s, is text.
        opened = len(re.findall(f"(?:^|[{edge}]) *+'", head))
        closed = len(
            re.findall(f"(?:^|[{edge}]) *+'(?:[^'\\\\\n]|\\\\.|'')*+' *+(?=[{edge}])", head)
        )
        quote = "'" if 0 < opened == closed else quote
    backslashes = re.search(f"(?:^|[{edge}]){quote}[^{quote}\n]*\\\\{quote}[^{edge}{quote}]", head)
    padded = delimiter == " " or re.search(f"(?:^|[{edge}]) +{quote}", head) is not None
    return Dialect(delimiter, quote, "\\" if backslashes else None, padded)


def _head_rows(lines: list[str], dialect: Dialect) -> tuple[list[Row], list[int]]:
    """The rows, and the last line of each."""
    reader, rows, ends = dialect.reader(lines), [], [0]
    with _cell_limit(reader, 1):
        for cells in reader:
            rows.append(Row(ends[-1] + 1, cells))
            ends.append(reader.line_num)
    return rows, ends[1:]


def _fit(lines: list[str], dialect: Dialect) -> float:
    """The share of rows that have the commonest number of cells; 0 if most are not split."""
    rows = [row.cells for row in _head_rows(lines, dialect)[0] if "".join(row.cells).strip()]
    if not rows:
        return 1.0
    lengths = Counter(len(cells) for cells in rows if len(cells) > 1)
    lower = rows[len(rows) // 2 :]
    if not lengths or (
        len(rows[0]) == 1 and 2 * sum(len(cells) > 1 for cells in lower) < len(lower)
    ):
        return 0.0
    if 3 * lengths.total() < len(rows) and len(rows[-1]) == 1:
        return 0.0
    # Quotes that are left in the cells were not where this delimiter would have them.
    loose = any(cell.endswith(dialect.quote) for cells in rows for cell in cells)
    return (max(lengths.values()) - 0.5 * loose) / len(rows)


def _are_decimal_commas(lines: list[str]) -> bool:
    """Whether a table of spaces has commas only because its numbers do."""
    if "," in lines[0] or re.search(r"(?<!\d),|,(?!\d)", "".join(lines)):
        return False
    return all(len(line.split()) != 1 for line in lines[-3:])


def _is_prose(lines: list[str], fit: float) -> bool:
    """Whether the commas are in sentences around a table of spaces."""
    filled = [line for line in lines if line.strip()]
    widths = Counter(len(line.split()) for line in filled if "," not in line)
    del widths[1]
    return max(widths.values(), default=0) > max(2, 2 * fit * len(filled))


def unwrapped(text: str) -> str:
    """A spreadsheet that missed the delimiter saves each line again as one quoted cell."""
    if not text.startswith('"') or not _WRAPPED.match(text):
        return text
    lines = [line for line in text.split("\n") if line]
    if len(lines) < 2 or not all(map(_WRAPPED.fullmatch, lines)):
        return text
    return "\n".join(line[1:-1].replace('""', '"') for line in text.split("\n"))


def _blocks(text: str, start: int, size: int) -> Iterator[str]:
    """Runs of whole lines, without the last one's end."""
    stop = len(text)
    while stop > start and text[stop - 1] == "\n":
        stop -= 1
    while start < stop:
        end = text.find("\n", start + size, stop)
        end = stop if end < 0 else end
        yield text[start:end]
        start = end + 1
        if stop > 20 * size:
            progress("Reading", min(1.0, start / stop))


def _parse(block: str, later: Iterator[str], first: int, dialect: Dialect) -> tuple[list[Row], int]:
    """A block's rows and the lines that they fill. A quoted cell may draw in later blocks."""
    lines: list[str] = []

    def lines_of(block: str) -> list[str]:
        added = [text + "\n" for text in block.split("\n")]
        lines.extend(added)
        return added

    reader = dialect.reader(chain.from_iterable(map(lines_of, chain([block], later))))
    rows, done = [], 0
    with _cell_limit(reader, first):
        for cells in reader:
            # A quote that is still open at the end of the file leaves a line end in its cell.
            if reader.line_num > done + 1 or (cells and "\n" in cells[-1]):
                _check_quotes(lines[done : reader.line_num], dialect, first + done)
            rows.append(Row(first + done, cells or [""]))
            done = reader.line_num
            if done == len(lines):
                break
    return rows, done


def _check_quotes(lines: list[str], dialect: Dialect, first: int) -> None:
    """A row of several lines must be quoted properly, or a stray quote has swallowed others."""
    padding = re.compile(f"(?<={dialect.quote}) +(?=[{re.escape(dialect.delimiter)}\n])")
    try:
        list(dialect.reader((padding.sub("", line) for line in lines), strict=True))
    except csv.Error:
        raise DataError(f"Line {first} opens a quote and does not close it.") from None


@contextmanager
def _cell_limit(reader: Any, first: int) -> Iterator[None]:
    theirs = csv.field_size_limit(MAX_CELL_CHARACTERS)
    try:
        yield
    except csv.Error:
        check_cell(MAX_CELL_CHARACTERS + 1, first + reader.line_num - 1)
    finally:
        csv.field_size_limit(theirs)
