"""A document as Markdown, with maths between dollar signs as GitHub and Jupyter read it."""

import re
from collections.abc import Iterable

from gaintree.render import escape
from gaintree.render.document import latex
from gaintree.render.document.blocks import (
    Block,
    Code,
    Equations,
    Grid,
    Heading,
    Listing,
    Paragraph,
    Prose,
    Span,
    Text,
)
from gaintree.render.document.maths import Maths

# Renderers disagree on escapes inside maths, so only labels that need none go there.
_NEEDS_NO_ESCAPE = re.compile(r"[A-Za-z0-9]+([ .-][A-Za-z0-9]+)*")


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _formula(maths: Maths) -> str:
    return latex.formula(maths, lambda text: bool(_NEEDS_NO_ESCAPE.fullmatch(text))).strip()


def _span(span: Span) -> str:
    if isinstance(span, Maths):
        return f"${_formula(span)}$"
    if isinstance(span, Code):
        return f"`{span}`"
    return span if isinstance(span, Prose) else escape.markdown(span)


def _text(text: Text, bold: bool = False) -> str:
    written = "".join(map(_span, text))
    return f"**{written}**" if bold and written else written


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"{'#' * (block.level + 1)} {_text(block.text)}"
        case Paragraph():
            return _text(block.text, block.tone == "result")
        case Equations():
            return f"$$\n\\begin{{aligned}}\n{latex.aligned(block, _formula)}\n\\end{{aligned}}\n$$"
        case Grid():
            block = block.without_bars()
            rule = [":--" if side == "<" else "--:" for side in block.align]
            rows = [[_text(c, i == block.marked) for c in row] for i, row in enumerate(block.rows)]
            lines = [list(map(_text, block.head)), rule, *rows]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        case Listing():
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", block.text)), default=0))
            return f"{fence}text\n{block.text}\n{fence}"
