"""Text with commas, semicolons, tabs or bars between its cells. Arrow splits the rows.

Arrow takes rows of one width only, so the csv module looks at the first lines and at misfits.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gaintree.errors import DataError
from gaintree.limits import MAX_CELL_CHARACTERS
from gaintree.read.arrow import arrow_rows, counted
from gaintree.read.grid import Body, TextRows, fitted, text_columns
from gaintree.read.header import HEAD_ROWS, Header, Row, find_header
from gaintree.read.options import ReadOptions
from gaintree.read.spelling import folded
from gaintree.read.text import check_cell, read_lines, without_skipped

# Of two that fit equally well, the first is less likely to be part of the text.
_DELIMITERS = "\t;|,，"
_UNIT_SEPARATOR = "\x1f"  # the delimiter of one column, and Arrow's for one that is not ASCII
_HEAD_CHARACTERS = 200_000
BLOCK = 1 << 19  # characters that are split at a time, which stay in the processor's cache
_LARGEST_BLOCK = 1 << 26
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


def first_block(source: TextIO, options: ReadOptions) -> str:
    head = read_lines(source, BLOCK).removeprefix("\ufeff")
    return without_skipped(head, options, last=False)


def read_delimited(
    head: str, rest: TextIO, delimiter: str, options: ReadOptions, expected: Collection[str]
) -> tuple[Body, Iterator[TextRows]]:
    """The rows, block by block, of the text that `first_block` began to read."""
    blocks = _blocks(head, rest, delimiter, options)
    first = next(blocks)
    head = _head(first[0])
    header = find_header(_rows(head, delimiter)[bool(_SEP_LINE.match(head)) :], options, expected)
    above = "\n".join(head.split("\n")[: header.first_line - 1])
    _check_quotes(_requoted(above, delimiter), delimiter, 1)

    def split() -> Iterator[TextRows]:
        line, n_above = 1, header.first_line - 1
        for text, last in chain([first], blocks):
            rows, line = _split(text, line, n_above, last, delimiter, header)
            n_above = 0
            yield rows

    return Body(header, "," if delimiter == _UNIT_SEPARATOR else delimiter), split()


def delimited_rows(head: str, rest: TextIO, delimiter: str, options: ReadOptions) -> list[Row]:
    """All of them at once, with no header looked for."""
    text = without_skipped(head + read_lines(rest), options, first=False)
    _check_quotes(_requoted(text, delimiter), delimiter, 1)
    return _rows(text, delimiter)[bool(_SEP_LINE.match(text)) :]


def _blocks(
    block: str, rest: TextIO, delimiter: str, options: ReadOptions
) -> Iterator[tuple[str, bool]]:
    """Runs of whole rows, each with whether it is the last. That one has all of any footer."""
    size = max(BLOCK, min(_BLOCK_ROWS * block.find("\n"), _LARGEST_BLOCK))
    while more := read_lines(rest, size):
        if len(more) < size // 2 or 2 * len(block) < size or _ends_in_quotes(block, delimiter):
            block += more
        else:
            yield block, False
            block = more
    yield without_skipped(block, options, first=False), True


def _ends_in_quotes(text: str, delimiter: str) -> bool:
    if '"' not in text or (text.count('"') % 2 == 0 and "\\" not in text):
        return False
    start = _open_quote(text := _requoted(text, delimiter), delimiter)
    return start is not None and len(text) - start < MAX_CELL_CHARACTERS


def _open_quote(text: str, delimiter: str) -> int | None:
    """Where a quote opens a cell that is not closed in the usual way, if the cell spans lines."""
    edge = re.escape(delimiter) + "\n"
    # A quote inside a cell is an inch mark, and one that closes early spoils only its own line.
    quote = rf'(?<=[^{edge}])"|{_QUOTED}(?![^{edge}])|"(?:[^"\n]++|"")*+"'
    closed = re.match(rf'(?:[^"]++|{quote})*+', text)
    return closed.end() if closed and closed.end() < len(text) else None


def unwrapped(text: str) -> str:
    """A spreadsheet that missed the delimiter saves each line again as one quoted cell."""
    if not _WRAPPED.match(text):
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
    # A search for one character is many times quicker than one for two.
    signs = [f"{delimiter}'", "\n'", " '", ' "', '" ', '\\"'] + ["  ", "\n "] * (delimiter == " ")
    if not (text[:1] == "'" or any(s[0] in text and s[1] in text and s in text for s in signs)):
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
    if (start := _open_quote(text, delimiter)) is not None:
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
) -> tuple[TextRows, int]:
    """A block's rows under its first `n_above` lines, and the line that follows it."""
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
    top = first + n_above
    if start >= stop or (last and data[start : start + 2] == b"\n"):
        return TextRows(text_columns([], header.width), np.empty(0, np.int64), [], last), top
    odd: dict[int, str] = {}
    columns = _arrow_columns(data, start, stop, mark, header.width, odd)
    n_rows = len(columns[0]) + len(odd)
    lines, after = np.arange(top, top + n_rows), top + n_rows
    even = np.delete(np.arange(n_rows), list(odd)) if odd else slice(None)
    if b'"' in data and data.count(b"\n", start, stop - 1) >= n_rows:  # a cell spans lines
        _check_quotes(text, delimiter, first)
        breaks = np.zeros(n_rows, np.int64)
        breaks[even] = sum(counted(pc.count_substring(cells, "\n")) for cells in columns)
        breaks[list(odd)] = [row.count("\n") for row in odd.values()]
        lines, after = lines + np.cumsum(breaks) - breaks, after + breaks.sum()
    elif b'"' in data:
        _check_quotes(text[text.rstrip().rfind("\n") + 1 :], delimiter, lines[-1])
    _check_lengths(columns, lines[even])
    rows = (_rows(row, mark, int(lines[n])) for n, row in odd.items())
    fitting, misfits = fitted(chain.from_iterable(rows), header)
    if not fitting:
        return TextRows(columns, lines[even], misfits, last), after
    lines = np.append(lines[even], [row.line for row in fitting])
    both = zip(columns, text_columns(fitting, header.width), strict=True)
    order = arrow_rows(np.argsort(lines))
    columns = [pa.chunked_array(own.chunks + more.chunks).take(order) for own, more in both]
    return TextRows(columns, np.sort(lines), misfits, last), after


def _arrow_columns(
    data: bytes, start: int, stop: int, delimiter: str, width: int, odd: dict[int, str]
) -> list[Any]:
    """Rows of another width go into `odd`, under their positions."""

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)[start:stop]),
        # Only one thread can tell a row's position.
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=min(stop, 2**31 - 1)
        ),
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
