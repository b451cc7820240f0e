"""Measuring, wrapping and writing text in SVG, with no font engine at hand."""

import json
import math
import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path

from gaintree.render.terminal import printable

FONT_FOLDER = Path(__file__).parent / "font"
# These all have the same widths. The first comes with gaintree, for PNG.
FAMILIES = "'Gaintree Sans', Arial, Helvetica, 'Liberation Sans', Arimo, sans-serif"
INK = "#1b1f24"
FAINT_INK = "#565e68"

_LONGEST = 400  # characters
_MOST_LINES = 16
# In ems: more than common fonts need for a character of unknown width.
_LETTER, _SYMBOL, _WIDE_SYMBOL = 0.95, 1.1, 1.35
_OTHER_FONT = 1.15  # a line with such a character may be set wholly in a wider font
# For each of Linux, macOS and Windows.
_CJK_FAMILIES = "'Noto Sans CJK JP', 'PingFang SC', 'Microsoft YaHei'"
_BROAD_FAMILIES = "'DejaVu Sans', 'Arial Unicode MS', 'Segoe UI'"
# Lines break between a set's values; in a piece that is still too long, between words; then after a
# joiner; and else anywhere.
_BREAKS = (
    re.compile(r".+?(?:, |$)"),
    re.compile(r"[^ ]+ *| +"),
    re.compile(r"[^_/-]+[_/-]* *|[_/-]+ *"),
    re.compile("."),
)


@dataclass(frozen=True)
class Style:
    size: float
    bold: bool = False
    colour: str = INK

    @property
    def leading(self) -> int:
        """CJK fonts need this much."""
        return math.ceil(1.42 * self.size)

    def width(self, line: str) -> float:
        known = _widths(self.bold)
        return self.size * sum(known.get(c) or _estimate(c) for c in line)


@dataclass(frozen=True)
class Caption:
    lines: tuple[str, ...]
    style: Style

    @property
    def width(self) -> float:
        widths = (
            self.style.width(line) * (1 if _covered(line) else _OTHER_FONT) for line in self.lines
        )
        return max(widths, default=0.0)

    @property
    def height(self) -> int:
        return len(self.lines) * self.style.leading

    def svg(self, x: float, top: float, *, centred: bool = True) -> str:
        style = self.style
        baseline = top + style.leading / 2 + 0.35 * style.size
        return "".join(
            _line(line, style, x, baseline + i * style.leading, centred)
            for i, line in enumerate(self.lines)
        )


def wrap(text: str, style: Style, width: float, *, whole: bool = False) -> Caption:
    """Lines of about `width`; a long text gets wider ones, so as not to become a tower."""
    text = visible(text if whole else shortened(text))
    width = max(width, math.sqrt(2.5 * style.width(text) * style.leading))
    lines = [line for part in text.splitlines() for line in _fill(part, style, width)]
    if len(lines) > _MOST_LINES and not whole:
        lines[_MOST_LINES - 1 :] = ["…"]
    return Caption(tuple(lines), style)


def shortened(text: str, longest: int = _LONGEST) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def visible(text: str) -> str:
    """Line breaks stay. Other controls, and what XML cannot hold, are spelled out."""
    text = printable(text.replace("\r\n", "\n"), keep="\n")
    return text.replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def with_named_fonts(svg: str) -> str:
    """For resvg, which would set a line in the first font that has its characters, of any style."""

    def named(match: re.Match[str]) -> str:
        if _covered(line := match[2]):
            return match[0]
        wide = any(unicodedata.east_asian_width(character) in "WF" for character in line)
        families = _CJK_FAMILIES if wide else _BROAD_FAMILIES
        return f'<text font-family="{families}, {FAMILIES}"{match[1]}>{line}'

    return re.sub(r"<text( [^>]*)>([^<]*)", named, svg)


def number(value: float) -> str:
    """A coordinate."""
    return f"{value:z.1f}".removesuffix(".0")


def _fill(text: str, style: Style, width: float) -> list[str]:
    first, *finer_breaks = _BREAKS if "in {" in text else _BREAKS[1:]
    pieces, longest = first.findall(text), 1.4 * width
    for finer in finer_breaks:
        pieces = [
            part
            for piece in pieces
            for part in (finer.findall(piece) if style.width(piece) > longest else [piece])
        ]
    lines = [""]
    for piece in pieces:
        too_wide = style.width((lines[-1] + piece).rstrip()) > width
        # A sign such as ≤ stays with its number, and an accent with its letter.
        if too_wide and len(lines[-1]) > 2 and style.width(piece.strip()[:1]):
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines[:-1]] + lines[-1:]


def _line(line: str, style: Style, x: float, baseline: float, centred: bool) -> str:
    attributes = f'x="{number(x)}" y="{number(baseline)}" font-size="{style.size}"'
    if centred:
        attributes += ' text-anchor="middle"'
    if style.bold:
        attributes += ' font-weight="bold"'
    if style.colour != INK:
        attributes += f' fill="{style.colour}"'
    if "  " in f" {line} ":
        attributes += ' xml:space="preserve"'
    if len(line) > 3 and _covered(line):
        # A viewer that has only a wider font squeezes the line into the room that it was given.
        attributes += f' textLength="{number(style.width(line))}" lengthAdjust="spacingAndGlyphs"'
    return f"<text {attributes}>{escape(line, quote=False)}</text>"


def _covered(line: str) -> bool:
    return set(line) <= _widths(False).keys()


@cache
def _widths(bold: bool) -> dict[str, float]:
    """In ems. The file lists, for each width in thousandths, the characters that have it."""
    styles = json.loads((FONT_FOLDER / "widths.json").read_bytes())
    by_width = styles["bold" if bold else "regular"]
    return {c: int(width) / 1000 for width, characters in by_width.items() for c in characters}


def _estimate(character: str) -> float:
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf", "Cc"):
        return 0.0
    wide = unicodedata.east_asian_width(character) in "WF"
    if category.startswith("S"):
        return _WIDE_SYMBOL if wide else _SYMBOL
    return 1.02 if wide else _LETTER
