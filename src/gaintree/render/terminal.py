"""Plain text that is safe to show in a terminal, and lines up there."""

import math
import re
import unicodedata
from collections.abc import Sequence

from gaintree.notices import plural as plural

# C0 and C1 controls, line separators, the marks that reorder a line, and lone surrogates.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object, *, keep: str = "") -> str:
    r"""The text with each control character, but for those in `keep`, spelled out: `\n`, `\x1b`."""
    return _CONTROL.sub(lambda m: m[0] if m[0] in keep else ascii(m[0])[1:-1], str(text))


def width(text: str) -> int:
    """The terminal cells that printable text fills: two for 東, none for a combining accent."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def table(rows: Sequence[Sequence[object]], align: str = "") -> str:
    """Rows of cells, made printable, in columns two spaces apart. A heading is just a row.

    `align` has `<` or `>` for each column; its last one also serves any further columns.
    """
    cells = [[printable(cell) for cell in row] for row in rows]
    n_columns = max(map(len, cells), default=0)
    widths = [max(width(row[j]) for row in cells if j < len(row)) for j in range(n_columns)]
    sides = align.ljust(n_columns, align[-1:] or "<")
    lines = ("  ".join(map(_pad, row, widths, sides)).rstrip() for row in cells)
    return "\n".join(lines)


def _pad(text: str, cells: int, side: str) -> str:
    gap = " " * (cells - width(text))
    return gap + text if side == ">" else text + gap


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    text = f"{100 * share:.1f}".removesuffix(".0")
    if text in ("0", "100") and 1e-12 < share < 1 - 1e-12:
        return "<0.1%" if text == "0" else ">99.9%"
    return f"{text}%"


def rate_of(label: object, share: float) -> str:
    """`32% Yes`. Before a label such as 1, that could not be read."""
    return f"{percent(share)} {'' if str(label)[:1].isalpha() else 'of class '}{label}"


def figure(value: float, spread: float) -> str:
    """A quantity, to a thousandth of its `spread` or of its own size, whichever is finer."""
    scale = min(filter(None, (abs(value), spread)), default=1.0)
    if not (math.isfinite(value) and 1e-9 < max(abs(value), spread) < 1e18):
        return f"{value:.6g}"
    places = min(max(3 - math.floor(math.log10(max(scale, spread / 1000))), 0), 12)
    text = f"{value:z,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text
