"""Where a table starts: titles, the row of names, units under it, or no header at all."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from gaintree.errors import DataError
from gaintree.notices import notice, plural, quoted
from gaintree.read.dates import is_date
from gaintree.read.numbers import is_blank_word, is_number
from gaintree.table.categories import folded, trimmed

HEAD_ROWS = 200  # the rows that are looked at
_MOST_TITLES = 60
_EDGE_COLUMNS = 20  # in a wide table, this many at each side
_CAPTION = re.compile(
    r"(table|fig\.|figure|exercise|question|problem) \d.*|(\S+ ){3,}\S+[.:]", re.IGNORECASE
)
# What pandas, polars, DuckDB and R print under the names.
_TYPE = re.compile(
    r"<\w{3,5}>|[iuf](8|16|32|64)|(u?int|float)\d*|str|cat|bool(ean)?|varchar|double|object"
    r"|date(time.*)?|timestamp.*|decimal.*"
)


class Row(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[Any]  # an empty cell is ""


@dataclass(frozen=True)
class Header:
    names: list[str]  # one a cell of a data row; may be empty or repeat
    named: bool  # False if the table has no header, and the names are made up
    last_line: int  # the rows that start after this line are data


def is_empty(cell: Any) -> bool:
    return isinstance(cell, str) and not trimmed(cell)


def extent(cells: Sequence[Any]) -> int:
    """The number of cells without the empty ones at the end."""
    return next((n for n in range(len(cells), 0, -1) if not is_empty(cells[n - 1])), 0)


def row_text(cells: Sequence[Any]) -> str:
    return quoted(" ".join(str(cell).strip() for cell in cells if not is_empty(cell)))


def find_header(head: Sequence[Row], header: bool | None, expected: Collection[str] = ()) -> Header:
    """From a table's first rows. Every row that is passed over is mentioned in a notice.

    `header` is what the user said, and `expected` are names that a header would hold.
    """
    rows = [row for row in head if extent(row.cells)]
    if not rows:
        raise DataError("The file is empty.")
    body = _Body(rows, {folded(name) for name in expected})
    top = 0
    while top < min(_MOST_TITLES, len(rows) - 1) and body.is_title(top):
        top += 1
    if header is None:
        header = body.has_names(top)
        if not header and top and body.may_be_names(top - 1):
            top, header = top - 1, True
            _say_taken_as_names(rows[top].line)
        elif not header:
            notice(
                f"Line {rows[top].line} looks like data, so the columns are named column1, "
                "column2 and so on. --header takes it as the names."
            )
    if header and top and body.is_two_rows(top - 1):
        top -= 1
    if top:
        notice(f"Skipped {plural(top, 'line')} above the table: {row_text(rows[0].cells)}.")
    if not header:
        names = [f"column{j}" for j in range(1, body.length + 1)]
        return Header(names, False, rows[top].line - 1)

    names, first = body.names(top), top + 1
    if body.is_two_rows(top):
        names, first = _joined(names, body.names(first)), first + 1
        notice(f"Lines {rows[top].line} and {rows[top + 1].line} are read as one header.")
    last = first
    while last + 1 < len(rows) and last < first + 2 and body.is_units(last, last > first):
        notice(f"Skipped line {rows[last].line} as units or notes: {row_text(rows[last].cells)}.")
        last += 1
    return Header(names, True, rows[last - 1].line)


def _say_taken_as_names(line: int) -> None:
    notice(f"Line {line} is taken as the column names. If it is data, pass --no-header.")


class _Evidence(NamedTuple):
    """How a row's cells compare with the rest of their columns."""

    words: int  # text, in a column of numbers or dates
    numbers: int  # a number or date there
    lone: int  # found nowhere else in a column of few values
    recurring: int


class _Body:
    """What the first rows' columns are like. Its methods take a position in `rows`."""

    def __init__(self, rows: list[Row], known: set[str]) -> None:
        self.rows, self.known = rows, known
        lower = [row.cells for row in rows[len(rows) // 2 :]]
        lengths = Counter(len(cells) for cells in lower)
        self.length = max(lengths, key=lambda n: (n > 1, lengths[n], n))
        lower = [cells for cells in lower if len(cells) == self.length]
        self.width = sum(not all(map(is_empty, column)) for column in zip(*lower, strict=True))

        edges = list(range(self.length))
        del edges[_EDGE_COLUMNS:-_EDGE_COLUMNS]
        self.measured: list[int] = []
        self.values: dict[int, Counter[str]] = {}
        for j in edges:
            cells = [cells[j] for cells in lower[-20:] if not is_blank_word(cells[j])]
            if 2 * sum(map(is_measure, cells)) > len(cells):
                self.measured.append(j)
            else:
                texts = (_text(row.cells[j]) for row in rows if j < len(row.cells))
                self.values[j] = Counter(filter(None, texts))

    def evidence(self, position: int) -> _Evidence:
        row = self.rows[position].cells
        cells = row + [""] * (self.length - len(row))
        measures = [is_measure(cells[j]) for j in self.measured if not is_blank_word(cells[j])]
        # A header may come again, where files were joined.
        copies = sum(other.cells == row for other in self.rows)
        if len(set(row)) < len(row) or 5 * copies > len(self.rows):
            copies = 1
        lone = recurring = 0
        for j, values in self.values.items():
            if text := _text(cells[j]):
                recurring += values[text] > copies
                is_few = 1 < values.total() > 2 * (len(values) - 1 - position)
                lone += values[text] <= copies and is_few
        return _Evidence(measures.count(False), measures.count(True), lone, recurring)

    def is_title(self, position: int) -> bool:
        """Whether the row stands above the header: a title, a detail, a row of group names."""
        row, below = self.rows[position : position + 2]
        filled = self._filled(position)
        if len(row.cells) == self.length and self.known >= {folded(str(c)) for c in row.cells}:
            return False
        is_cut = _is_sentence(row.cells, below.cells)
        if is_cut and self._names_follow(position, weakly=len(row.cells) != self.length):
            return True
        if filled == 1 and len(row.cells) < self.length - 1 and self.width > 1:
            return not self.evidence(position).recurring
        seen = self.evidence(position)
        if seen.recurring + seen.numbers > max(1, self.width // 2):
            return False
        comment = str(row.cells[0]).lstrip().startswith(("# ", "//", "%"))
        if filled == 1 < self.width and (self.width > 2 or not is_empty(row.cells[0])):
            return not (seen.recurring or seen.numbers)
        # Anything fuller is a title only if names follow it.
        apart = below.line > row.line + 1 + sum(str(cell).count("\n") for cell in row.cells)
        if filled >= self.width and not (comment or apart or len(row.cells) != self.length):
            return self._starts_details(position)
        if filled == self.width - 1 and is_empty(row.cells[0]) and self.width > 3:
            return False  # the names of all but an index column
        slight = comment or 2 * filled <= self.width or len(row.cells) < self.length - 1
        return self._names_follow(position, weakly=slight)

    def _names_follow(self, position: int, weakly: bool) -> bool:
        for later in range(position + 1, min(position + _MOST_TITLES, len(self.rows) - 1)):
            if len(self.rows[later].cells) > self.length + 1:
                continue
            if self._filled(later) >= max(self.width - 1, min(self.width, self._filled(position))):
                if self._is_like_names(later, weakly):
                    return True
                if self._filled(later) >= self.width:
                    return False
            elif self.evidence(later).recurring:
                return False
        return False

    def _starts_details(self, position: int) -> bool:
        """Details like `Exported,2024-05-01` fill a table of two columns. A gap ends them."""
        if self.width != 2:
            return False
        for later in range(position + 1, min(position + 10, len(self.rows) // 2)):
            if self.evidence(later - 1).recurring:
                break
            if self.rows[later].line > self.rows[later - 1].line + 1:
                return self._is_like_names(later, weakly=False)
        return False

    def _is_like_names(self, position: int, weakly: bool) -> bool:
        seen = self.evidence(position)
        if seen.numbers or seen.recurring > seen.lone + seen.words - 1:
            return False
        return weakly or seen.words > 0 or (seen.lone > 1 and len(self.rows) > 8)

    def _filled(self, position: int) -> int:
        """Names differ, so a group's name that is repeated counts once."""
        return len({cell for cell in self.rows[position].cells if not is_empty(cell)})

    def has_names(self, position: int) -> bool:
        """Whether the table's first row is a header. If that is a guess, a notice says so."""
        (line, cells), known = self.rows[position], self.known
        seen = self.evidence(position)
        matches = len(known.intersection(folded(str(cell)) for cell in cells))
        as_data = seen.numbers + seen.recurring
        if (
            not as_data
            or 2 * matches > min(len(known), self.width)
            or 2 * seen.words > seen.numbers
        ):
            return True
        numbers = [cells[j] for j in self.measured if j < len(cells) and is_measure(cells[j])]
        counted = not seen.recurring and _are_headings(numbers, bool(seen.lone or seen.words))
        alone = not seen.numbers and 2 * seen.recurring <= min(self.width, 2 * _EDGE_COLUMNS)
        # A cross table has an empty corner, above its rows' labels.
        labels = [_text(row.cells[0]) for row in self.rows[position:]]
        corner = not labels[0] and len(set(labels)) == len(labels) > 3
        if as_data > 2 * (seen.lone + seen.words) and not (counted or alone or corner):
            return False
        _say_taken_as_names(line)
        return True

    def may_be_names(self, position: int) -> bool:
        """Whether a row that passed for a title has few names, or has spaces between them."""
        (line, cells), below = self.rows[position : position + 2]
        if len(cells) == 1:
            words = str(cells[0]).split()
            return (
                len(words) == self.length > 2 and words[0][0].isalpha() and below.line == line + 1
            )
        return len(cells) == self.length and extent(cells) > 1 and below.line == line + 1

    def is_two_rows(self, position: int) -> bool:
        """Whether this row names groups of columns, and the next one needs it to name them all."""
        if position + 2 >= len(self.rows):
            return False
        upper, lower, data = (row.cells for row in self.rows[position : position + 3])
        if not len(upper) == len(lower) == len(data) or self._filled(position) < 2:
            return False
        pairs = [
            (_name(a), _name(b)) for a, b, c in zip(upper, lower, data, strict=True) if c != ""
        ]
        in_groups = any(not a and b for a, b in pairs[1:])
        below = [b for _, b in pairs]
        needs_upper = any(a and b in ("", a) for a, b in pairs) or len(set(below)) < len(below)
        if not (in_groups and needs_upper and all(a or b for a, b in pairs[1:])):
            return False
        seen = self.evidence(position + 1)
        is_names = seen.words > 0 or seen.lone > 1
        return is_names and seen.recurring <= sum(a == b != "" for a, b in pairs)

    def is_units(self, position: int, under_units: bool) -> bool:
        """Whether a row under the names has their units, types or descriptions, or is a rule."""
        cells, seen = self.rows[position].cells, self.evidence(position)
        if seen.numbers or seen.recurring or len(cells) != self.length:
            return False
        if all(_TYPE.fullmatch(_text(cell)) for cell in cells if not is_empty(cell)):
            return True
        if not any(_text(cell).strip("-–") for cell in cells):  # no units, or a rule
            return "---" in str(cells[0]) or (bool(self.measured) and not all(cells))
        if not seen.words:
            return under_units and bool(self.measured) and seen.lone == self._filled(position)
        # A slip in the first row, like 12O or "about 12", is not a unit. Nor is its class.
        if any(re.search(r"(?<![A-Za-z^])\d", str(cells[j])) for j in self.measured):
            return False
        others = [_text(cells[j]) for j in self.values]
        is_bracketed = all(is_blank_word(text) or text[0] in "([" for text in others)
        return seen.words > 1 or is_bracketed or (seen.lone > 1 and len(self.rows) > 10)

    def names(self, position: int) -> list[str]:
        names = [_name(cell) for cell in self.rows[position].cells]
        if len(names) == 1 and len(names[0].split()) == self.length:
            return names[0].split()
        if len(names) > 1 and names[0].startswith("# ") and not names[0].startswith("# of"):
            names[0] = names[0][2:]  # as NumPy writes a header
        data = [row.cells for row in self.rows[position + 1 :] if len(row.cells) == self.length]
        if len(names) == self.length - 1 and _has_row_names(data):
            return ["", *names]
        return names


def _is_sentence(cells: list[Any], below: list[Any]) -> bool:
    """Whether a caption was cut at its spaces or commas. It may have the table's width."""
    texts = list(map(str, cells))
    if len(texts) > 1 and all(text.startswith(" ") for text in texts[1:]):
        return not any(str(cell).startswith(" ") for cell in below)
    words = " ".join(texts)
    return len(texts) == len(words.split()) and _CAPTION.fullmatch(words) is not None


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """A column keeps its own name, and takes its group's too where that one is not enough."""
    names, group, times = [], "", Counter(lower)
    for above, name in zip(upper, lower, strict=True):
        group = above or group
        names.append(f"{group} {name}".strip() if name and times[name] > 1 else name or above)
    return names


def _text(cell: Any) -> str:
    return trimmed(str(cell))


def _name(cell: Any) -> str:
    name = _text(cell).replace("\n", " ")
    return name[2:-2] if len(name) > 4 and name[:2] == "**" == name[-2:] else name


def is_measure(cell: Any) -> bool:
    return is_number(cell) or is_date(cell)


def _are_headings(cells: list[Any], beside_names: bool) -> bool:
    """Numbers that head columns: 0, 1, 2 or years, or any rising ones beside a name."""
    try:
        numbers = [float(cell) for cell in cells]
    except (TypeError, ValueError):
        return beside_names and all(map(is_date, cells))
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if beside_names:
        return len(steps) <= 1 or (min(steps) > 0 and len(numbers) > 5)
    return steps == {1} and len(numbers) > 2 and (numbers[0] in (0, 1) or numbers[0] > 1900)


def _has_row_names(data: list[list[Any]]) -> bool:
    """R and pandas print a label before each row, and no name above the labels."""
    labels = [_text(cells[0]) for cells in data]
    if len(set(labels)) < max(2, len(labels)) or all(is_empty(cells[-1]) for cells in data):
        return False
    if all(label.isdecimal() and len(label) < 10 for label in labels):
        return {int(b) - int(a) for a, b in pairwise(labels)} == {1} and int(labels[0]) <= 1
    return len(labels) >= 5 and not any(map(is_number, labels))
