"""A whole tree as a flat list of indented lines, which the page's script folds."""

from collections.abc import Iterator
from dataclasses import dataclass

from gaintree.limits import MAX_PICTURE_NODES
from gaintree.model.tree import Tree
from gaintree.render.picture.boxes import Box, View, folded
from gaintree.render.picture.colours import Palette
from gaintree.render.picture.lettering import shortened

_OPEN_LINES = 60  # deeper levels start folded
BAR = (150, 16)


@dataclass(frozen=True)
class Line:
    box: Box
    column: str  # that the parent tests
    mix: str
    bar: str  # SVG
    starts_open: bool

    @property
    def anchor(self) -> str:
        return anchor(self.box)


def anchor(box: Box) -> str:
    """Only the picture pools light branches, so a pool leads to its first branch."""
    return f"node-{box.node}"


def outline(tree: Tree) -> list[Line]:
    """In reading order. Only a tree too large for a browser loses its deepest levels."""
    view, palette = View(tree), Palette(tree)
    levels: list[list[Box]] = []
    n_boxes = n_open_levels = 0
    for level in view.levels():
        n_boxes += len(level)
        if n_boxes > MAX_PICTURE_NODES:
            break
        n_open_levels += n_boxes <= _OPEN_LINES or len(levels) < 2
        levels.append(level)
    boxes = folded(levels)
    return [
        Line(
            box,
            column=shortened(boxes[box.parent].title) if box.depth else "",
            mix=shortened(view.mix(box)),
            bar=palette.bar(box.node, box.counts, 0, 0, *BAR),
            starts_open=box.depth + 1 < n_open_levels,
        )
        for box in _in_reading_order(boxes)
    ]


def _in_reading_order(boxes: list[Box]) -> Iterator[Box]:
    children: list[list[int]] = [[] for _ in boxes]
    for place, box in enumerate(boxes[1:], 1):
        children[box.parent].append(place)
    stack = [0]
    while stack:
        place = stack.pop()
        yield boxes[place]
        stack += reversed(children[place])
