"""A document as plain text, for a terminal."""

import textwrap
from collections.abc import Iterable
from itertools import zip_longest

from gaintree.render.document.blocks import (
    WIDTH,
    Block,
    Equations,
    Grid,
    Heading,
    Listing,
    Paragraph,
    Text,
    narrowed,
    plain,
)
from gaintree.render.document.maths import Maths, linear
from gaintree.render.terminal import printable, table, width

_INDENT = "  "
_UNBROKEN = "\0"  # a space inside a formula; `printable` leaves no other in the text


def text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading():
            lines = _wrapped(block.text, WIDTH)
            return "\n".join([*lines, "=-"[block.level - 1] * max(map(width, lines))])
        case Paragraph():
            return "\n".join(_wrapped(block.text, WIDTH))
        case Equations():
            return _equations(block)
        case Grid():
            return _table(block) if block.listing else textwrap.indent(_table(block), _INDENT)
        case Listing():
            return textwrap.indent(block.text, _INDENT)


def _wrapped(text: Text, room: int, indent: str = "") -> list[str]:
    words = "".join(
        linear(span).replace(" ", _UNBROKEN) if isinstance(span, Maths) else printable(span)
        for span in text
    )
    lines = [words]
    if width(words) > room:
        wrapper = textwrap.TextWrapper(
            max(room, 1), "", indent, break_long_words=False, break_on_hyphens=False
        )
        lines = wrapper.wrap(words) or [""]
    return [line.replace(_UNBROKEN, " ") for line in lines]


def _table(block: Grid) -> str:
    """In one that is too wide, the headings of figures fold first, and then the words."""
    room = WIDTH - len(_INDENT) - 2 * (len(block.head) - 1)
    columns = zip(*block.rows, strict=True) if block.rows else [()] * len(block.head)
    body = [max((width(printable(plain(c))) for c in column), default=0) for column in columns]
    sizes = [max(n, width(printable(plain(c)))) for n, c in zip(body, block.head, strict=True)]
    if sum(sizes) > room or block.listing:
        sizes = [
            max(n, *map(width, _wrapped(cell, n))) if side == ">" else size
            for n, size, cell, side in zip(body, sizes, block.head, block.align, strict=True)
        ]
    if not block.listing:
        sizes = narrowed(sizes, block.align, room)
    head = [_wrapped(cell, size)[::-1] for cell, size in zip(block.head, sizes, strict=True)]
    lines = list(zip_longest(*head, fillvalue=""))[::-1]
    for row in block.rows:
        cells = (_wrapped(cell, size, _INDENT) for cell, size in zip(row, sizes, strict=True))
        lines += zip_longest(*cells, fillvalue="")
    return table([line for line in lines if any(line)], block.align)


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
