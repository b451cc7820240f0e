"""Pictures of a tree."""

from gaintree.errors import UsageError
from gaintree.limits import MAX_PNG_PIXELS, MAX_PNG_SIDE
from gaintree.model.tree import Tree
from gaintree.render.picture.boxes import View
from gaintree.render.picture.drawing import LEAST_SCALE, down_to, draw
from gaintree.render.picture.graphviz import graph
from gaintree.render.picture.lettering import FONT_FOLDER, with_named_fonts

_SLIDE_PIXELS = 1600  # a small tree is enlarged towards this, so that it stays sharp on a slide


def svg(tree: Tree, *, depth: int | None = None) -> str:
    """Without a depth, a large tree is folded to fit a slide."""
    return draw(tree, depth).svg()


def for_notebook(tree: Tree) -> str:
    drawing = draw(tree)
    style = f"min-width:{drawing.width * LEAST_SCALE:.0f}px;max-width:100%;height:auto"
    picture = drawing.svg().replace("<svg ", f'<svg style="{style}" ', 1)
    return f'<div style="overflow-x:auto">{picture}</div>'


def png(tree: Tree, *, depth: int | None = None) -> bytes:
    from resvg_py import svg_to_bytes

    drawing = draw(tree, depth)
    side, area = max(drawing.width, drawing.height), drawing.width * drawing.height
    if side > MAX_PNG_SIDE or area > MAX_PNG_PIXELS:
        raise UsageError(
            f"At {drawing.width:,} by {drawing.height:,} pixels, this picture is too large for "
            "PNG. Give a smaller depth, or export it as SVG."
        )
    wanted = min(max(_SLIDE_PIXELS // side, 2), 4)
    zoom = min(wanted, MAX_PNG_SIDE // side, int((MAX_PNG_PIXELS / area) ** 0.5))
    # The fonts are named because a server may have none, and resvg would then leave the text out.
    fonts = [str(path) for path in sorted(FONT_FOLDER.glob("*.ttf"))]
    source = with_named_fonts(drawing.svg())
    return bytes(svg_to_bytes(source, zoom=zoom, font_files=fonts, background="#ffffff"))


def dot(tree: Tree, *, depth: int | None = None) -> str:
    """Without a depth, the whole tree."""
    view = View(tree)
    return graph(view, down_to(view, tree.depth if depth is None else depth))
