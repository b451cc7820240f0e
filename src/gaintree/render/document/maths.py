"""Formulas as small trees, which each format writes in its own way."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gaintree.render.terminal import printable

Tag = Literal[
    "row",
    "number",
    "variable",
    "name",  # of a function
    "label",  # users' text; its one part stands in where that could not stay text
    "operator",  # between two things
    "symbol",
    "fraction",
    "subscript",
    "square",
    "root",
    "brackets",
    "factor",  # needs brackets only where a fraction is written with a slash
]


@dataclass(frozen=True)
class Maths:
    tag: Tag
    text: str = ""
    parts: tuple[Maths, ...] = ()


THIN = Maths("symbol", "\u2009")  # a thin space
APPLIED = Maths("symbol", "\u2061")  # between a function and a factor


def row(*parts: Maths) -> Maths:
    return Maths("row", parts=parts)


def number(text: str) -> Maths:
    if text.startswith("−"):
        return row(symbol("−"), Maths("number", text[1:]))
    return Maths("number", text)


def variable(letter: str) -> Maths:
    return Maths("variable", letter)


def name(text: str) -> Maths:
    return Maths("name", text)


def label(text: str, stand_in: Maths) -> Maths:
    return Maths("label", text, (stand_in,))


def operator(text: str) -> Maths:
    return Maths("operator", text)


def symbol(text: str) -> Maths:
    return Maths("symbol", text)


def fraction(above: Maths, below: Maths) -> Maths:
    return Maths("fraction", "/", (above, below))


def quotient(above: Maths, below: Maths) -> Maths:
    """A fraction whose slash, on one line, stands between spaces."""
    return Maths("fraction", " / ", (above, below))


def subscript(base: Maths, index: Maths) -> Maths:
    return Maths("subscript", parts=(base, index))


def square(base: Maths) -> Maths:
    return Maths("square", parts=(base,))


def root(inner: Maths) -> Maths:
    return Maths("root", parts=(inner,))


def brackets(*parts: Maths) -> Maths:
    return Maths("brackets", parts=(row(*parts),))


def factor(inner: Maths) -> Maths:
    return Maths("factor", parts=(inner,))


def call(function: Maths, first: Maths, *others: Maths) -> Maths:
    return row(function, brackets(first, *(part for o in others for part in (symbol(","), o))))


def is_tall(maths: Maths) -> bool:
    return maths.tag == "fraction" or any(map(is_tall, maths.parts))


_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ON_A_LINE = {",": ", ", THIN.text: " ", APPLIED.text: ""}


def linear(maths: Maths) -> str:
    """As plain text on one line."""
    parts = [linear(part) for part in maths.parts]
    match maths.tag:
        case "row":
            return "".join(parts)
        case "fraction":
            return maths.text.join(parts)
        case "subscript" if maths.parts[1].tag == "number":
            return parts[0] + parts[1].translate(_LOWERED)
        case "subscript":
            return "_".join(parts)
        case "square":
            return f"{parts[0]}²"
        case "root":
            return f"√({parts[0]})"
        case "brackets" | "factor":
            return f"({parts[0]})"
        case "operator":
            return f" {maths.text} "
        case "symbol":
            return _ON_A_LINE.get(maths.text, maths.text)
    return printable(maths.text)
