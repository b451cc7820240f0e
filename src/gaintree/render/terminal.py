"""Plain text that is safe to show in a terminal, and lines up there."""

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
