"""Text with commas, semicolons, tabs or bars between its cells. Arrow splits the rows.

Arrow takes rows of one width only, so the csv module looks at the first lines and at misfits.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gaintree.errors import DataError
from gaintree.limits import MAX_CELL_CHARACTERS
from gaintree.read.arrow import arrow_rows, counted
from gaintree.read.grid import Grid, TextRows, fitted, text_columns
from gaintree.read.header import HEAD_ROWS, Header, Row, find_header
from gaintree.read.options import ReadOptions
from gaintree.read.raw import RawTable
from gaintree.read.spelling import folded
from gaintree.read.text import check_cell

# Of two that fit equally well, the first is less likely to be part of the text.
_DELIMITERS = "\t;|,，"
_UNIT_SEPARATOR = "\x1f"  # the delimiter of one column, and Arrow's for one that is not ASCII
_HEAD_CHARACTERS = 200_000
_ARROW_BLOCK = 1 << 22  # bytes, which must hold the longest row
_BLOCK_ROWS = 400  # in a wide table, enough to repay the work for each column
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_WRAPPED = re.compile(r'"(?=.*[,;\t|])(?:[^"\n]|"")*+"$', re.MULTILINE)
_QUOTED = r'"(?:[^"]++|"")*+"'


def find_delimiter(text: str, options: ReadOptions, expected: Collection[str]) -> str | None:
    """None if only spaces part the cells. `text` may be a file's head."""
    head = _head(text)
    if delimiter := options.delimiter or ((said := _SEP_LINE.match(head)) and said[1]):
        return delimiter
    if not any(mark in head for mark in _DELIMITERS + " \u3000"):
        return _UNIT_SEPARATOR
    fits = {mark: _fit(_rows(head, mark)) for mark in _DELIMITERS if mark in head}
    best = max(fits, key=fits.__getitem__) if any(fits.values()) else None
    lines, known = head.strip("\n").split("\n"), set(map(folded, expected))
    if folded(lines[0]).strip('"') in known:  # the name of the only column, or else a title
        below = (cell for row in _rows(head, best)[1:] for cell in row.cells) if best else ()
        if known.isdisjoint(map(folded, below)):
            return _UNIT_SEPARATOR
    if best == "," and (_are_decimal_commas(lines) or _is_prose(lines, fits[best])):
        return None
    return best


def read_delimited(
    blocks: Iterable[tuple[str, bool]],
    delimiter: str,
    options: ReadOptions,
    expected: Collection[str],
) -> Iterator[RawTable]:
    """A table for each block of whole rows. Each comes with whether it is the last."""
    grid, line = None, 1
    for text, last in blocks:
        n_above = 0
        if grid is None:
            head = _head(text)
            rows = _rows(head, delimiter)[bool(_SEP_LINE.match(head)) :]
            header = find_header(rows, options, expected)
            grid = Grid(header, "," if delimiter == _UNIT_SEPARATOR else delimiter)
            n_above = header.first_line - 1
            above = "\n".join(head.split("\n", n_above)[:n_above])
            _check_quotes(_requoted(above, delimiter), delimiter, 1)
        yield grid.table(_split(text, line, n_above, last, delimiter, grid.header), last)
        line += 0 if last else text.count("\n")


def open_quote(text: str, delimiter: str) -> int | None:
    """Where a quote opens a cell that is not closed in the usual way, if the cell spans lines."""
    edge = re.escape(delimiter) + "\n"
    # A quote inside a cell is an inch mark, and one that closes early spoils only its own line.
    quote = rf'(?<=[^{edge}])"|{_QUOTED}(?![^{edge}])|"(?:[^"\n]++|"")*+"'
    closed = re.match(rf'(?:[^"]++|{quote})*+', text)
    return closed.end() if closed and closed.end() < len(text) else None


def unwrapped(text: str) -> str:
    """A spreadsheet that missed the delimiter saves each line again as one quoted cell."""
    if not text.startswith('"') or not _WRAPPED.match(text):
        return text
    lines = [line for line in text.split("\n") if line]
    if len(lines) < 2 or not all(map(_WRAPPED.fullmatch, lines)):
        return text
    return "\n".join(line[1:-1].replace('""', '"') for line in text.split("\n"))


def _head(text: str) -> str:
    end = len(text) - len(text.lstrip("\n")) if text[:1] == "\n" else 0
    for number in range(HEAD_ROWS):
        end = text.find("\n", end) + 1 or len(text)
        if end == len(text) or (end > _HEAD_CHARACTERS and number >= 10):
            break
    return text[:end]


def _rows(text: str, delimiter: str, first: int = 1) -> list[Row]:
    lines = [line + "\n" for line in _requoted(text, delimiter).removesuffix("\n").split("\n")]
    reader = csv.reader(lines, delimiter=delimiter)
    rows, line, theirs = [], first, csv.field_size_limit(MAX_CELL_CHARACTERS)
    try:
        for cells in reader:
            rows.append(Row(line, cells or [""]))
            line = first + reader.line_num
    except csv.Error:
        check_cell(MAX_CELL_CHARACTERS + 1, line)
    finally:
        csv.field_size_limit(theirs)
    return rows


def _requoted(text: str, delimiter: str) -> str:
    """With the usual quoting, where quotes are single, padded, or escaped with a backslash."""
    signs = ["\n'", f"{delimiter}'", " '"] if "'" in text else []
    signs += [' "', '" ', '\\"'] if '"' in text else []
    if delimiter == " ":
        signs += ["  ", "\n "]
    if not (text[:1] == "'" or any(sign in text for sign in signs)):
        return text
    edge, padding = re.escape(delimiter) + "\n", "" if delimiter == " " else " *+"
    escaped = r'"((?:[^"\\]|\\.)*+)"' + r"|'((?:[^'\\\n]|\\.|'')*+)'"
    cell = rf"(?<![^{edge}]){padding}(?:({_QUOTED})|{escaped}){padding}(?![^{edge}])"

    def usual(found: re.Match[str]) -> str:
        if found[1] or not found[0].strip():
            return found[1] or ""
        inside = found[2] if found[3] is None else found[3].replace("''", "'")
        return '"{}"'.format(re.sub(r"""\\(["'\\])""", r"\1", inside).replace('"', '""'))

    return re.sub(cell + "|(?<![^ \n]) +" if delimiter == " " else cell, usual, text)


def _check_quotes(text: str, delimiter: str, first: int) -> None:
    """A stray quote would swallow the rows under it."""
    if (start := open_quote(text, delimiter)) is not None:
        line = first + text.count("\n", 0, start)
        raise DataError(f"Line {line} opens a quote and does not close it.")


def _fit(rows: list[Row]) -> float:
    """The share of rows that have the commonest number of cells; 0 if most are not split."""
    filled = [row.cells for row in rows if "".join(row.cells).strip()]
    if not filled:
        return 1.0
    lengths = Counter(len(cells) for cells in filled if len(cells) > 1)
    lower = filled[len(filled) // 2 :]
    if not lengths or (
        len(filled[0]) == 1 and 2 * sum(len(cells) > 1 for cells in lower) < len(lower)
    ):
        return 0.0
    if 3 * lengths.total() < len(filled) and len(filled[-1]) == 1:
        return 0.0
    # Quotes that are left in the cells were not where this delimiter would have them.
    loose = any('"\0' in "\0".join([*cells, ""]) for cells in filled)
    return (max(lengths.values()) - 0.5 * loose) / len(filled)


def _are_decimal_commas(lines: list[str]) -> bool:
    """Whether a table of spaces has commas only because its numbers do."""
    if "," in lines[0] or re.search(r"(?<!\d),|,(?!\d)", "\n".join(lines)):
        return False
    return all(len(line.split()) != 1 for line in lines[-3:])


def _is_prose(lines: list[str], fit: float) -> bool:
    """Whether the commas are in sentences around a table of spaces."""
    filled = [line for line in lines if line.strip()]
    widths = Counter(len(line.split()) for line in filled if "," not in line)
    del widths[1]
    return max(widths.values(), default=0) > max(2, 2 * fit * len(filled))


def _split(
    text: str, first: int, n_above: int, last: bool, delimiter: str, header: Header
) -> TextRows:
    """The rows of a block that starts at line `first`, without its first `n_above` lines."""
    text = _requoted(text, delimiter)
    data, mark = text.encode(), delimiter
    if not delimiter.isascii():
        outside = f"((?<![^{delimiter}\n]){_QUOTED})|{delimiter}"
        data = re.sub(outside, lambda m: m[1] or _UNIT_SEPARATOR, text).encode()
        mark = _UNIT_SEPARATOR
    start, stop = 0, len(data)
    for _ in range(n_above):
        start = data.find(b"\n", start) + 1 or stop
    while last and stop > start and data[stop - 2 : stop] == b"\n\n":
        stop -= 1
    if start >= stop or (last and stop == start + 1 and data[start:stop] == b"\n"):
        return TextRows(text_columns([], header.width), np.empty(0, np.int64), [])
    odd: dict[int, str] = {}
    try:
        columns = _arrow_columns(data, start, stop, mark, header.width, odd)
    except pa.ArrowInvalid as error:
        _check_quotes(text, delimiter, first)
        _rows(text, delimiter, first)  # names the line of a cell that is too long
        raise DataError(f"The text cannot be split into rows: {error}.") from None

    n_rows = len(columns[0]) + len(odd)
    lines = np.arange(first + n_above, first + n_above + n_rows)
    even = np.delete(np.arange(n_rows), list(odd)) if odd else slice(None)
    if b'"' in data:
        spans = data.count(b"\n", start, stop - 1) >= n_rows
        _check_quotes(text if spans else "", delimiter, first)
        _check_quotes("" if spans else text[text.rstrip().rfind("\n") + 1 :], delimiter, lines[-1])
        if spans:
            breaks = np.zeros(n_rows, np.int64)
            breaks[even] = sum(counted(pc.count_substring(cells, "\n")) for cells in columns)
            breaks[list(odd)] = [row.count("\n") for row in odd.values()]
            lines += np.cumsum(breaks) - breaks
    _check_lengths(columns, lines[even])
    rows = (_rows(row, mark, int(lines[n])) for n, row in odd.items())
    fitting, misfits = fitted(chain.from_iterable(rows), header)
    if not fitting:
        return TextRows(columns, lines[even], misfits)
    lines = np.append(lines[even], [row.line for row in fitting])
    both = zip(columns, text_columns(fitting, header.width), strict=True)
    order = arrow_rows(np.argsort(lines))
    columns = [pa.chunked_array(own.chunks + more.chunks).take(order) for own, more in both]
    return TextRows(columns, np.sort(lines), misfits)


def _arrow_columns(
    data: bytes, start: int, stop: int, delimiter: str, width: int, odd: dict[int, str]
) -> list[Any]:
    """Rows of another width go into `odd`, under their positions."""

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    row_size = (data.find(b"\n", start) + 1 or stop) - start
    block = min(max(_ARROW_BLOCK, _BLOCK_ROWS * row_size), 1 << 30)
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)[start:stop]),
        # Only one thread can tell a row's position.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False, null_values=[]
        ),
    )
    return list(table.columns)


def _check_lengths(columns: list[Any], lines: Any) -> None:
    for cells in columns:
        is_large = cells.get_total_buffer_size() > MAX_CELL_CHARACTERS and len(cells)
        if is_large and pc.max(pc.binary_length(cells)).as_py() > MAX_CELL_CHARACTERS:
            lengths = counted(pc.utf8_length(cells))
            check_cell(lengths.max(), lines[lengths.argmax()])
