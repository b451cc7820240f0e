"""Where a table starts: under its titles, at a row of names or at its first row of data."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from gaintree.errors import DataError
from gaintree.notices import notice, plural, quoted
from gaintree.read.dates import is_date
from gaintree.read.numbers import UNIT, is_blank_word, is_number
from gaintree.read.options import ReadOptions
from gaintree.read.spelling import folded, trimmed
from gaintree.read.text import check_width, nothing_left

HEAD_ROWS = 200  # the rows that are looked at
_MOST_TITLES = 60
_EDGE_COLUMNS = 20  # in a wide table, this many at each side
# A rule, or what pandas, polars, DuckDB and R print under the names.
_TYPE = re.compile(
    r"-{3,}|<\w{3,5}>|[iuf](8|16|32|64)|(u?int|float)\d*|str|cat|bool(ean)?|varchar|double|object"
    r"|date(time.*)?|timestamp.*|decimal.*"
)
_UNIT = re.compile(rf"{UNIT}|[%$€£]|years|days|\(\D+\d?\)|\[\D+\d?\]")


class Row(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[Any]  # an empty cell is ""


class Header(NamedTuple):
    names: list[str]  # may be empty or repeat
    named: bool  # False if the table has no header, and the names are made up
    width: int  # the cells of most rows, where delimiters may follow the last name's
    first_line: int  # of the data


def is_empty(cell: Any) -> bool:
    return isinstance(cell, str) and not trimmed(cell)


def extent(cells: Sequence[Any]) -> int:
    """The number of cells without the empty ones at the end."""
    return next((n for n in range(len(cells), 0, -1) if not is_empty(cells[n - 1])), 0)


def row_text(cells: Sequence[Any]) -> str:
    return quoted(" ".join(str(cell).strip() for cell in cells if not is_empty(cell)))


def find_header(head: Sequence[Row], options: ReadOptions, expected: Collection[str]) -> Header:
    """From a table's first rows. `expected` are names that a header would hold."""
    rows = [row for row in head if extent(row.cells)]
    if not rows:
        raise DataError(nothing_left(options))
    check_width(max(len(row.cells) for row in rows))
    seen = _Head(rows, {folded(name) for name in expected})
    told = options.skip_rows is not None and options.skipped_lines.start == 1
    top = 0 if told else seen.n_titles()
    if top:
        notice(f"Skipped {plural(top, 'line')} above the table: {row_text(rows[0].cells)}.")
    if not (seen.has_names(top) if options.header is None else options.header):
        names = [f"column{j}" for j in range(1, seen.length + 1)]
        return Header(names, False, seen.length, rows[top].line)

    names, first = seen.names(top), top + 1
    while first + 1 < len(rows) and first < top + 3 and seen.is_units(first):
        notice(f"Skipped line {rows[first].line} as units or types: {row_text(rows[first].cells)}.")
        first += 1
    if first + 1 < len(rows) and seen.is_names(first) and seen.stands_out(first):
        line = rows[first].line
        notice(
            f"Line {line} is unlike the rows under it, and is read as a row. If it is none, pass "
            f"--skip-rows {line}-{line}, or --skip-rows {line - 1} if it holds the names."
        )
    if len(names) == 1 == seen.length:  # an empty line is a blank
        below = (row.line for row in head if row.line > rows[first - 1].line)
        line = next((n for n in below if n not in options.skipped_lines), head[-1].line + 1)
    else:
        line = rows[first].line if first < len(rows) else head[-1].line + 1
    return Header(names, True, max(seen.length, extent(names)), line)


class _Evidence(NamedTuple):
    """How a row's cells compare with the rest of their columns."""

    words: int  # text, in a column of numbers or dates
    numbers: int  # a number or date there
    lone: int  # found nowhere else in a column of few values
    recurring: int


class _Head:
    """What the first rows' columns are like. Its methods take a position in `rows`."""

    def __init__(self, rows: list[Row], known: set[str]) -> None:
        self.rows, self.known = rows, known
        lower = [row.cells for row in rows[len(rows) // 2 :]]
        lengths = Counter(len(cells) for cells in lower)
        overall = Counter(len(row.cells) for row in rows)
        self.length = max(lengths, key=lambda n: (n > 1, lengths[n], overall[n], n))
        self.lower = [cells for cells in lower if len(cells) == self.length]
        edges = list(range(self.length))
        del edges[_EDGE_COLUMNS:-_EDGE_COLUMNS]
        self.edges = edges
        self.measured: dict[int, Callable[[Any], bool]] = {}
        self.values: dict[int, Counter[str]] = {}
        for j in edges:
            cells = [cells[j] for cells in self.lower[-10:] if not is_blank_word(cells[j])]
            for fits in (is_number, is_date):
                if j not in self.measured and 2 * sum(map(fits, cells)) > len(cells):
                    self.measured[j] = fits
            if j not in self.measured:
                texts = (_text(row.cells[j]) for row in rows if j < len(row.cells))
                self.values[j] = Counter(filter(None, texts))

    def evidence(self, position: int) -> _Evidence:
        row = self.rows[position].cells
        cells = row + [""] * (self.length - len(row))
        fitting = [fits(cells[j]) for j, fits in self.measured.items() if not _is_gap(cells[j])]
        # A header may come again, where files were joined.
        copies = sum(other.cells == row for other in self.rows)
        if 5 * copies > len(self.rows) or len(set(row)) < len(row):
            copies = 1
        lone = recurring = 0
        for j, values in self.values.items():
            if text := _text(cells[j]):
                recurring += values[text] > copies
                is_few = 1 < values.total() > 2 * (len(values) - 1 - position)
                lone += values[text] <= copies and is_few
        return _Evidence(fitting.count(False), fitting.count(True), lone, recurring)

    def n_titles(self) -> int:
        """The rows above a row of names, or else the first lines that have no delimiter."""
        bare = found = 0
        for position in range(1, min(_MOST_TITLES + 1, len(self.rows) - 1)):
            cells, above = self.rows[position - 1].cells, self.evidence(position - 1)
            if above.recurring > 1 or self._is_expected(position - 1):
                break
            is_remark = len(cells) == 1 < self.length and not (above.recurring or above.numbers)
            bare += is_remark and bare == position - 1
            if self.is_names(position) and all(
                self._is_title(n, position) for n in range(position)
            ):
                found = position
            elif above.numbers > 1:
                break
        return max(bare, found)

    def _is_title(self, position: int, names_at: int) -> bool:
        """Whether a row can be neither data nor the header, above a row like names."""
        cells, seen = self.rows[position].cells, self.evidence(position)
        filled, n_names = self._filled(position), self._filled(names_at)
        first, last, below = (self.rows[n].line for n in (names_at - 1, names_at, names_at + 1))
        apart = last - first > below - last
        sure = self.stands_out(names_at) or self._is_expected(names_at)
        if str(cells[0]).lstrip().startswith(("#", "//", "%")) and filled < n_names:
            return True
        if (seen.recurring or seen.numbers) and not (apart and sure):
            return False
        if filled == 1 and (n_names > 2 or (n_names > 1 and not is_empty(cells[0]))):
            return True
        if filled < n_names and not is_empty(cells[0]):
            return apart or (sure and (2 * filled <= n_names or len(cells) < self.length - 1))
        is_detail = str(cells[0]).endswith(":") or any(map(is_date, cells)) or position > 0
        is_sentence = len(cells) > 1 and all(str(cell)[:1] == " " for cell in cells[1:])
        if is_sentence and str(self.rows[names_at].cells[-1])[:1] != " ":
            return True
        return sure and (2 * filled <= n_names > 2 or (apart and is_detail))

    def _filled(self, position: int) -> int:
        """Names differ, so a group's name that is repeated counts once."""
        return len({cell for cell in self.rows[position].cells if not is_empty(cell)})

    def _is_expected(self, position: int) -> bool:
        cells = self.rows[position].cells
        matches = len(self.known.intersection(map(folded, map(str, cells)))) if self.known else 0
        is_whole = len(cells) > 1 or self.length == 1
        return is_whole and 2 * matches > min(len(self.known), self.length)

    def is_names(self, position: int) -> bool:
        """Whether a row spans the table, and has nothing that its columns have."""
        cells, seen = self.rows[position].cells, self.evidence(position)
        used = sum(not all(is_empty(row[j]) for row in self.lower) for j in self.edges)
        if extent(cells) > self.length or self._filled(position) < used - 1 or len(cells) < 2:
            return False
        return not seen.recurring and (not seen.numbers or self._are_headings(position))

    def stands_out(self, position: int) -> bool:
        seen = self.evidence(position)
        return seen.words > 0 or (seen.lone > 1 and len(self.rows) > 8)

    def has_names(self, position: int) -> bool:
        """Whether the table's first row is a header. If that is a guess, a notice says so."""
        line, seen = self.rows[position].line, self.evidence(position)
        if not (seen.numbers or seen.recurring) or self._is_expected(position):
            return True
        if seen.numbers:
            is_header = not seen.recurring and (
                2 * seen.words > seen.numbers or self._are_headings(position)
            )
        else:
            is_header = seen.recurring <= max(seen.lone + 2 * seen.words, len(self.edges) / 2)
        if is_header:
            notice(f"Line {line} is taken as the column names. If it is data, pass --no-header.")
        else:
            notice(
                f"Line {line} looks like data, so the columns are named column1, "
                "column2 and so on. --header takes it as the names."
            )
        return is_header

    def _are_headings(self, position: int) -> bool:
        """Whether numbers count the columns, as 0, 1, 2 or years do, and lie outside them."""
        cells, seen = self.rows[position].cells, self.evidence(position)
        places = [j for j in self.measured if j < len(cells) and _float(cells[j]) is not None]
        numbers = [float(cells[j]) for j in places]
        steps = [later - earlier for earlier, later in pairwise(numbers[:_EDGE_COLUMNS])]
        if not steps or min(steps) <= 0 or (len(set(steps)) > 1 and len(steps) < 5):
            return False
        has_corner = bool(seen.words or seen.lone) or is_empty(cells[0])
        is_count = numbers[0] == 0 and len(steps) > 1 and set(steps) == {1}
        if not (has_corner or is_count or 1900 < numbers[0] < numbers[-1] < 2100):
            return False
        for j, number in zip(places, numbers, strict=True):
            below = (
                _float(row.cells[j]) for row in self.rows[position + 1 :] if len(row.cells) > j
            )
            known = [figure for figure in below if figure is not None]
            if not known or not min(known) <= number <= max(known) or any(n % 1 for n in known):
                return True
        return False

    def is_units(self, position: int) -> bool:
        """Whether a row holds nothing but types, or nothing but units above numbers."""
        seen, cells = self.evidence(position), self.rows[position].cells
        texts = [_text(cell) for cell in cells if not is_empty(cell)]
        if seen.numbers or seen.recurring or len(cells) < 2:
            return False
        if all(map(_TYPE.fullmatch, texts)) and len(texts) > 1:
            is_ruled = self.rows[position + 1].line - self.rows[position - 1].line > 2
            return seen.words > 0 or is_ruled or texts[0][0] in "-<"
        return seen.words > 0 and all(_UNIT.fullmatch(text) or text == "-" for text in texts)

    def names(self, position: int) -> list[str]:
        names = [_name(cell) for cell in self.rows[position].cells]
        if len(names) > 1 and names[0].startswith("# ") and not names[0].startswith("# of"):
            names[0] = names[0][2:]  # as NumPy writes a header
        data = [row.cells for row in self.rows[position + 1 :] if len(row.cells) == self.length]
        if len(names) == self.length - 1 and _has_row_names(data):
            return ["", *names]
        return names


def _text(cell: Any) -> str:
    return trimmed(str(cell))


def _name(cell: Any) -> str:
    name = _text(cell).replace("\n", " ")
    return name[2:-2] if len(name) > 4 and name[:2] == "**" == name[-2:] else name


def _is_gap(cell: Any) -> bool:
    return is_empty(cell) or is_blank_word(cell)


def _float(cell: Any) -> float | None:
    try:
        return float(cell) if is_number(cell) else None
    except ValueError:
        return None


def _has_row_names(data: list[list[Any]]) -> bool:
    """R and pandas print a label before each row, and no name above the labels."""
    labels = [_text(cells[0]) for cells in data]
    if len(set(labels)) < max(2, len(labels)) or all(is_empty(cells[-1]) for cells in data):
        return False
    if all(label.isdecimal() and len(label) < 10 for label in labels):
        return {int(b) - int(a) for a, b in pairwise(labels)} == {1} and int(labels[0]) <= 1
    return len(labels) >= 5 and not any(map(is_number, labels))
