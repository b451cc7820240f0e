"""A document as plain text, for a terminal."""

import textwrap
from collections.abc import Iterable

from gaintree.render.terminal import printable, table, width
from gaintree.render.working.document import (
    WIDTH,
    Block,
    Equations,
    Heading,
    Listing,
    Paragraph,
    Table,
    plain,
)
from gaintree.render.working.maths import Maths, linear

_INDENT = "  "
_UNBROKEN = "\0"  # a space inside a formula; `printable` leaves no other in the text


def text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading():
            title = printable(plain(block.text))
            return f"{title}\n{'=-'[block.level - 1] * min(width(title), WIDTH)}"
        case Paragraph():
            words = "".join(
                linear(span).replace(" ", _UNBROKEN) if isinstance(span, Maths) else printable(span)
                for span in block.text
            )
            wrapped = textwrap.fill(words, WIDTH, break_long_words=False, break_on_hyphens=False)
            return wrapped.replace(_UNBROKEN, " ")
        case Equations():
            return _equations(block)
        case Table():
            cells = [[plain(cell) for cell in row] for row in (block.head, *block.rows)]
            return textwrap.indent(table(cells, block.align), _INDENT)
        case Listing():
            return textwrap.indent(block.text, _INDENT)


def _equations(block: Equations) -> str:
    lines = [(linear(left) if left else "", terms) for left, terms in block.lines()]
    room = max(width(left) for left, _ in lines)
    return "\n".join(
        _INDENT
        + left
        + " " * (room - width(left) + (0 if terms[0][0] == "=" else 2))
        + "".join(f" {sign} {linear(maths)}" for sign, maths in terms)
        for left, terms in lines
    )
