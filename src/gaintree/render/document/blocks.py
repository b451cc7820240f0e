"""What every format is written from: headings, paragraphs, equations and tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from gaintree.render.document.maths import Maths, linear
from gaintree.render.terminal import width

# Plain text wraps here. Equations break at the same places in every format, and then fit a slide.
WIDTH = 80
_NARROWEST_COLUMN = 12
_BAR_CELLS = 8


class Prose(str):
    """Our own words. Any other string is taken to be users' text."""


class Code(str):
    """An option of the command."""


class Bar(str):
    """A bar of a chart, as the blocks that a terminal shows."""

    length: float  # from 0 to 1

    def __new__(cls, length: float) -> "Bar":
        full, part = divmod(round(length * _BAR_CELLS * 8), 8)
        bar = super().__new__(cls, ("█" * full + " ▏▎▍▌▋▊▉"[part]).rstrip())
        bar.length = length
        return bar


Span = str | Maths
Text = tuple[Span, ...]


@dataclass(frozen=True)
class Heading:
    level: int  # 1 or 2
    text: Text


@dataclass(frozen=True)
class Paragraph:
    text: Text
    tone: Literal["plain", "result", "aside"] = "plain"


# An operator (=, + or −) and what follows it. A line may break before it.
Term = tuple[str, Maths]


@dataclass(frozen=True)
class Equations:
    """Each is a left side, or None to carry on, and its terms. Their equals signs line up."""

    equations: Sequence[tuple[Maths | None, Sequence[Term]]]

    def lines(self) -> Iterator[tuple[Maths | None, list[Term]]]:
        room = WIDTH - 2 - max(width(linear(left)) for left, _ in self.equations if left)
        for left, terms in self.equations:
            for number, line in enumerate(_broken(terms, room)):
                yield (None if number else left), line


@dataclass(frozen=True)
class Grid:
    head: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    align: str  # < or > for each column
    marked: int | None = None  # the row that stands out
    # A result in its own right. In plain text it stands flush left, and no row is wrapped.
    listing: bool = False

    @classmethod
    def of_columns(cls, columns: Iterable[tuple[str, str, Sequence[Span]]]) -> "Grid":
        """A listing, from each column's heading, side and cells."""
        head, sides, cells = zip(*columns, strict=True)
        rows = [[(cell,) for cell in row] for row in zip(*cells, strict=True)]
        return cls([(name,) for name in head], rows, "".join(sides), listing=True)

    def without_bars(self) -> "Grid":
        """For a format that cannot draw them."""
        first = self.rows[0] if self.rows else [()] * len(self.head)
        kept = [j for j, cell in enumerate(first) if not (cell and isinstance(cell[0], Bar))]
        head, *rows = ([row[j] for j in kept] for row in (self.head, *self.rows))
        return replace(self, head=head, rows=rows, align="".join(self.align[j] for j in kept))


@dataclass(frozen=True)
class Listing:
    """Lines whose spaces matter."""

    text: str


Block = Heading | Paragraph | Equations | Grid | Listing


def say(template: str, *values: Span | Text) -> Text:
    """Fill each `{}` of a template. Backticks in the template mark code."""
    spans: list[Span] = []
    left = iter(values)
    for piece in filter(None, re.split(r"(\{\}|`[^`]+`)", template)):
        if piece == "{}":
            value = next(left)
            spans.extend(value if isinstance(value, tuple) else [value])
        else:
            spans.append(Code(piece.strip("`")) if piece[0] == "`" else Prose(piece))
    return tuple(spans)


def result(template: str, *values: Span | Text) -> Paragraph:
    return Paragraph(say(template, *values), "result")


def aside(template: str, *values: Span | Text) -> Paragraph:
    return Paragraph(say(template, *values), "aside")


def joined(texts: Iterable[Span | Text], between: str = ", ", last: str | None = None) -> Text:
    items = list(texts)
    if last and len(items) > 1:
        return say(between.join(["{}"] * (len(items) - 1)) + last + "{}", *items)
    return say(between.join(["{}"] * len(items)), *items)


def plain(text: Text) -> str:
    return "".join(linear(span) if isinstance(span, Maths) else span for span in text)


def narrowed(sizes: Sequence[int], align: str, room: int) -> list[int]:
    """Widths for a table's columns. To fit the room, the widest columns of words give way."""
    cap = max(room, _NARROWEST_COLUMN)
    while True:
        fitted = [min(n, cap) if side == "<" else n for n, side in zip(sizes, align, strict=True)]
        if sum(fitted) <= room or cap == _NARROWEST_COLUMN:
            return fitted
        cap -= 1


def _broken(terms: Sequence[Term], room: int) -> Iterator[list[Term]]:
    """Break before an equals sign where that is enough, and otherwise inside a sum."""
    sizes = [3 + width(linear(maths)) for _, maths in terms]
    starts = [i for i, (sign, _) in enumerate(terms) if sign == "="]
    line: list[Term] = []
    used = 0
    for start, stop in zip(starts, [*starts[1:], len(terms)], strict=True):
        if line and used + sum(sizes[start:stop]) > room:
            yield line
            line, used = [], 0
        for term, size in zip(terms[start:stop], sizes[start:stop], strict=True):
            if line and used + size > room:
                yield line
                line, used = [], 2
            line.append(term)
            used += size
    yield line
