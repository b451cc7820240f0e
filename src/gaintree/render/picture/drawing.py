"""A tree drawn in SVG.

Each depth has three bands: the connectors, the branches' labels, the boxes. A label stands over
its own box and counts towards that box's width, so no text can meet a line or other text.

There are no style sheets or ids, which would act on the rest of a notebook, and the drawing has
its own white ground, so that it reads on a dark page.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from itertools import islice

from gaintree.errors import UsageError
from gaintree.limits import MAX_PICTURE_NODES
from gaintree.model.tree import Tree
from gaintree.render.picture.boxes import Box, View, folded
from gaintree.render.picture.colours import Paint, Palette, rectangle
from gaintree.render.picture.layout import centres
from gaintree.render.picture.lettering import (
    FAINT_INK,
    FAMILIES,
    INK,
    Caption,
    Style,
    number,
    shortened,
    visible,
    wrap,
)
from gaintree.render.terminal import plural
from gaintree.render.tree_text import heading

# Text is still readable when a picture of this size fills a slide.
SLIDE = (1900, 1150)
LINE = "#7d8590"
LEAST_SCALE = 0.85  # in a page: a picture that would have to shrink more scrolls

_MOST_BRANCHES = 16
_MOST_VALUES = 60
_TITLE, _BRANCH, _KEY = Style(15, bold=True), Style(14), Style(14)
_DETAIL = Style(12, colour=FAINT_INK)
_TEXT_WIDTH, _LEAST_WIDTH = 140, 96
_MARGIN, _GAP, _PADDING = 20, 16, 8
_CONNECTOR, _ARROW, _BAR, _SWATCH = 26, 12, 16, 16
_STACK = 4  # how far the sheet behind a folded box sticks out
_LONGEST_TOOLTIP, _LONGEST_RATE = 2_000, 44

Link = Callable[[Box], str]


@dataclass(frozen=True)
class Card:
    """A box with its text set."""

    box: Box
    branch: Caption
    title: Caption
    detail: Caption

    @classmethod
    def of(cls, box: Box) -> "Card":
        rows, _, rate = (
            (box.rows, "", "") if box.rows.endswith(" wrong") else box.rows.partition(", ")
        )
        lines = (
            rows,
            *wrap(shortened(" ".join(rate.split()), _LONGEST_RATE), _DETAIL, _TEXT_WIDTH).lines,
            box.hidden,
        )
        detail = Caption(tuple(filter(None, lines)), _DETAIL)
        branch = wrap(box.branch, _BRANCH, _TEXT_WIDTH, whole=box.is_set)
        return cls(box, branch, wrap(box.title, _TITLE, _TEXT_WIDTH), detail)

    @property
    def width(self) -> int:
        text = max(self.title.width, self.detail.width)
        return max(_LEAST_WIDTH, 2 * math.ceil(text / 2 + _PADDING))

    @property
    def height(self) -> int:
        return self.title.height + self.detail.height + _BAR + 2 * _PADDING


class Drawing:
    def __init__(self, view: View, boxes: list[Box]) -> None:
        self._view, self._palette = view, Palette(view.tree)
        self._cards = cards = list(map(Card.of, boxes))
        widths = [max(card.width, card.branch.width + _PADDING) for card in cards]
        x = centres([box.parent for box in boxes], widths, _GAP)
        span = float(max(centre + width / 2 for centre, width in zip(x, widths, strict=True)))
        bottom = self._stack_levels()
        self._key, key_width, key_height = self._set_key(max(span, 520), bottom + _MARGIN)
        self.width = math.ceil(max(span, key_width)) + 2 * _MARGIN
        self.height = bottom + key_height + 2 * _MARGIN - 4
        self._key_left = (self.width - key_width) / 2
        self._x = (x + (self.width - span) / 2).round()

    def svg(self, link: Link | None = None) -> str:
        """With `link`, each box leads to the address that it gives."""
        size = f'width="{self.width}" height="{self.height}"'
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
            f'viewBox="0 0 {self.width} {self.height}" role="{"group" if link else "img"}" '
            f'font-family="{FAMILIES}" fill="{INK}">',
            _tooltip(heading(self._view.tree)),
            f'<rect {size} rx="8" fill="#ffffff"/>',
        ]
        for place, card in enumerate(self._cards):
            node = self._node(place)
            parts.append(f'<a href="{escape(link(card.box))}">{node}</a>' if link else node)
        parts.append(f'<g transform="translate({number(self._key_left)})">{self._key}</g>')
        return "\n".join([*parts, "</svg>\n"])

    def _stack_levels(self) -> int:
        """Find where each depth's bands start, and give the bottom of the last."""
        n_levels = self._cards[-1].box.depth + 1
        labels, heights = [0] * n_levels, [0] * n_levels
        for card in self._cards:
            depth = card.box.depth
            labels[depth] = max(labels[depth], card.branch.height)
            heights[depth] = max(heights[depth], card.height)
        self._bus, self._top, y = [], [], _MARGIN
        for depth in range(n_levels):
            self._bus.append(y + _CONNECTOR // 2)
            y += _CONNECTOR + labels[depth] + _ARROW if depth else 0
            self._top.append(y)
            y += heights[depth]
        return y

    def _node(self, place: int) -> str:
        card = self._cards[place]
        box, x, top = card.box, self._x[place], self._top[card.box.depth]
        left, y = x - card.width / 2, top + _PADDING - 2
        paint = self._palette.paint(box.prediction)
        frame = f'rx="6" fill="#ffffff" stroke="{FAINT_INK}" stroke-width="1.2"'
        if box.kind == "leaf":
            frame = f'rx="6" fill="{paint.tint}" stroke="{paint.colour}" stroke-width="2"'
        test = f"{self._cards[box.parent].box.title}: {box.branch}\n" if place else ""
        parts = [_tooltip(f"{test}{box.title}\n{self._view.mix(box)}")]
        if place:
            parts.append(self._connector(place))
        if box.hidden:
            parts.append(rectangle(left + _STACK, top + _STACK, card.width, card.height, frame))
        bar_top = top + card.height - _PADDING - _BAR
        parts += [
            rectangle(left, top, card.width, card.height, frame),
            card.title.svg(x, y),
            card.detail.svg(x, y + card.title.height),
            self._palette.bar(
                box.node, box.counts, left + _PADDING, bar_top, card.width - 2 * _PADDING, _BAR
            ),
        ]
        return f"<g>{''.join(parts)}</g>"

    def _connector(self, place: int) -> str:
        card = self._cards[place]
        depth, parent = card.box.depth, card.box.parent
        x, start = self._x[place], self._x[parent]
        label_top = self._top[depth] - _ARROW - card.branch.height
        turn = min(8, abs(x - start))
        side = math.copysign(turn, x - start)
        line = (
            f"M{number(start)} {self._top[depth - 1] + self._cards[parent].height}"
            f"V{self._bus[depth]}H{number(x - side)}"
            f"q{number(side)} 0 {number(side)} {number(turn)}V{label_top - 1}"
        )
        tip = f"M{number(x)} {self._top[depth] - 2}l-4.5-8h9z"
        return (
            f'<path d="{line}" fill="none" stroke="{LINE}" stroke-width="1.5"/>'
            f'{card.branch.svg(x, label_top)}<path d="{tip}" fill="{LINE}"/>'
        )

    def _set_key(self, room: float, top: int) -> tuple[str, float, int]:
        """The legend and any note on folding, as SVG with its width and height."""
        name = wrap(self._palette.target.name, Style(_KEY.size, bold=True), 2 * _TEXT_WIDTH)
        entries: list[tuple[Caption, Paint | None]] = [(name, None)]
        entries += [(wrap(text, _KEY, 2 * _TEXT_WIDTH), p) for text, p in self._palette.legend()]
        parts, x, y, width, bottom = [], 0.0, top, 0.0, top
        for text, paint in entries:
            indent = _SWATCH + 6 if paint else 0
            if x and x + indent + text.width > room:
                x, y = 0.0, bottom + 4
            if paint:
                parts.append(paint.svg(x, y + (_KEY.leading - _SWATCH) / 2, _SWATCH, _SWATCH))
            parts.append(text.svg(x + indent, y, centred=False))
            width, bottom = max(width, x + indent + text.width), max(bottom, y + text.height)
            x += indent + text.width + _GAP
        if note := folding_note(self._view.tree, [card.box for card in self._cards]):
            text = wrap(note, _DETAIL, room)
            shift, width = max(text.width - width, 0) / 2, max(width, text.width)
            parts = [f'<g transform="translate({number(shift)})">', *parts, "</g>"]
            parts.append(text.svg(width / 2, bottom + 6))
            bottom += 6 + text.height
        return "".join(parts), width, bottom - top


def draw(tree: Tree, depth: int | None = None, *, room: tuple[int, int] = SLIDE) -> Drawing:
    """Every branch down to `depth`, or else as many levels as fit the room."""
    if depth is not None:
        view = View(tree)
        return Drawing(view, down_to(view, depth))
    view = View(tree, _MOST_BRANCHES, _MOST_VALUES)
    deeper = view.levels()
    levels = list(islice(deeper, 2))
    best = Drawing(view, folded(levels))
    for level in deeper:
        levels.append(level)
        drawing = Drawing(view, folded(levels))
        if drawing.width > max(room[0], best.width) or drawing.height > room[1]:
            break
        best = drawing
    return best


def down_to(view: View, depth: int) -> list[Box]:
    levels = view.tree.levels[: depth + 1]
    if levels[-1].stop > MAX_PICTURE_NODES:
        fitting = sum(level.stop <= MAX_PICTURE_NODES for level in levels) - 1
        raise UsageError(
            f"A picture can have up to {MAX_PICTURE_NODES:,} nodes, and this one would have "
            f"{levels[-1].stop:,}. Give a depth of {fitting} or less."
        )
    return folded(list(islice(view.levels(), len(levels))))


def folding_note(tree: Tree, boxes: list[Box]) -> str:
    if not any(box.hidden for box in boxes):
        return ""
    leaves = plural(tree.n_leaves, "leaf", "leaves")
    return f"Stacked boxes are folded. The whole tree has {leaves} and depth {tree.depth:,}."


def _tooltip(text: str) -> str:
    return f"<title>{escape(visible(shortened(text, _LONGEST_TOOLTIP)), quote=False)}</title>"
