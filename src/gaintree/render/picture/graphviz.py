"""A tree in Graphviz's DOT language, for those who want to lay it out or restyle it themselves."""

from html import escape

from gaintree.render.picture.boxes import Box, View
from gaintree.render.picture.colours import Palette
from gaintree.render.picture.drawing import LINE, folding_note
from gaintree.render.picture.lettering import FAINT_INK, Style, wrap

_BAR_WIDTH = 90
_TABLE = '<table border="0" cellspacing="0" cellpadding="{}">{}</table>'


def graph(view: View, boxes: list[Box]) -> str:
    palette = Palette(view.tree)
    lines = [
        "digraph tree {",
        f"  graph [ordering=out, fontname=Helvetica, label=<{_key(view, boxes, palette)}>];",
        '  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];',
        f'  edge [color="{LINE}", arrowsize=0.7, fontname=Helvetica];',
    ]
    for box in boxes:
        lines.append(f"  n{box.node} [label=<{_label(box, palette)}>{_frame(box, palette)}];")
        if box.node:
            edge = f"n{boxes[box.parent].node} -> n{box.node}"
            padded = _TABLE.format(5, f"<tr><td>{_text(box.branch, box.is_set)}</td></tr>")
            lines.append(f"  {edge} [label=<{padded}>];")
    return "\n".join([*lines, "}\n"])


def _frame(box: Box, palette: Palette) -> str:
    if box.kind != "leaf":
        return ", peripheries=2" if box.hidden else ""
    paint = palette.paint(box.prediction)
    return f', color="{paint.colour}", fillcolor="{paint.tint}", penwidth=2'


def _label(box: Box, palette: Palette) -> str:
    rows = [f"<b>{_text(box.title)}</b>", _small(_text(box.rows))]
    if box.hidden:
        rows.append(_small(box.hidden))
    total = box.counts.sum()
    bar = "".join(
        f'<td bgcolor="{paint.colour}" width="{round(_BAR_WIDTH * weight / total) or 1}" '
        'height="10"></td>'
        for weight, paint in palette.mix(box.node, box.counts)
    )
    if bar:
        rows.append(_TABLE.format(0, f"<tr>{bar}</tr>"))
    return _TABLE.format(1, "".join(f"<tr><td>{row}</td></tr>" for row in rows))


def _key(view: View, boxes: list[Box], palette: Palette) -> str:
    entries = [
        f'<td bgcolor="{paint.colour}" width="18"></td><td align="left">{_text(name)}</td>'
        for name, paint in palette.legend()
    ]
    across = 4
    whole = f'<td colspan="{2 * min(across, len(entries))}">{{}}</td>'
    rows = [whole.format(f"<b>{_text(palette.target.name)}</b>")]
    rows += ["".join(entries[i : i + across]) for i in range(0, len(entries), across)]
    if note := folding_note(view.tree, boxes):
        rows.append(whole.format(_small(note.replace("Stacked", "Doubled"))))
    return _TABLE.format(3, "".join(f"<tr>{row}</tr>" for row in rows))


def _small(text: str) -> str:
    return f'<font point-size="11" color="{FAINT_INK}">{text}</font>'


def _text(text: str, whole: bool = False) -> str:
    r"""Graphviz expands \N and the like even in HTML labels, and trips on brackets."""
    lines = wrap(text, Style(14), 200, whole=whole).lines
    written = "<br/>".join(escape(line) or " " for line in lines) or " "
    return written.replace("\\", "\\\\").replace("]", "&#93;").replace("&#x27;", "'")
