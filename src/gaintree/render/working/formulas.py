"""The symbols, names and numbers that one document's formulas are written with."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gaintree.explanation.steps import FALLS
from gaintree.explanation.working import Counts, Node, Split, Working
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import Block, Paragraph, Term, Text, joined, plain, say
from gaintree.render.document.maths import THIN, Maths
from gaintree.render.terminal import width
from gaintree.render.working.phrases import MEASURES, MOST_CLASSES, amount, count, mix, rounded

S, A, V, C = map(m.variable, "SAvc")
S_V = m.subscript(S, V)
LOG2 = m.subscript(m.name("log"), m.number("2"))
TIMES, MINUS = m.operator("×"), m.operator("−")
TWO_LN_2 = m.factor(m.row(m.number("2"), THIN, m.name("ln"), THIN, m.number("2")))

MOST_TERMS = 20
ROOM_FOR_CLASSES = 36  # characters of a table's line
_MOST_NAMED_CLASSES = 3  # in a cell
_LONGEST_NAME = 20
_MOST_EXTRA_DIGITS = 14
_LARGEST_DENOMINATOR = 10**6

Equation = tuple[Maths, list[Term]]


class Names(NamedTuple):
    """Of an impurity."""

    symbol: Maths
    plural: str
    fall: str  # in a formula
    heading: str  # of the fall, in a table


_NAMES = {
    "entropy": Names(m.variable("E"), "entropies", "Gain", "Gain"),
    "gini": Names(m.name("Gini"), "Gini impurities", "GiniGain", "Gini gain"),
    "error": Names(m.name("Error"), "errors", "Reduction", "Reduction"),
    "variance": Names(m.name("Var"), "variances", "Reduction", "Reduction"),
    "sd": Names(m.name("SD"), "standard deviations", "SDR", "SDR"),
}


def size(subset: Maths) -> Maths:
    return m.row(m.symbol("|"), subset, m.symbol("|"))


def bits_per_row(choices: Maths, rows: Maths) -> Maths:
    """What it takes to name one of so many choices, spread over the rows."""
    return m.quotient(m.factor(m.row(LOG2, THIN, choices)), rows)


def price(columns: Maths, lead: Maths | None, rows: Maths) -> Maths:
    """A quantity has no lead."""
    if lead is None:
        return bits_per_row(columns, m.factor(m.row(m.number("2"), TIMES, rows)))
    return m.quotient(m.row(m.brackets(LOG2, THIN, columns), TIMES, lead), m.square(rows))


def equals(*values: Maths) -> list[Term]:
    return [("=", value) for value in values]


def chain(sign: str, terms: Sequence[Maths]) -> list[Term]:
    """A sum or a difference, cut short if it is long."""
    shown = terms if len(terms) <= MOST_TERMS else [*terms[:MOST_TERMS], m.symbol("…")]
    return [(sign if i else "=", term) for i, term in enumerate(shown)]


def signed(number: Maths) -> Maths:
    """To follow an operator."""
    return m.brackets(number) if number.tag == "row" else number


def of_column(function: str, split: Split) -> Maths:
    short = 0 < width(split.name) <= _LONGEST_NAME
    return m.call(m.name(function), S, m.label(split.name, A) if short else A)


class Formulas:
    """Writes one document's numbers, and makes each remark only the first time it applies."""

    def __init__(self, working: Working, digits: int) -> None:
        self.working, self.digits, self.impurity = working, digits, working.impurity
        self.of_quantity, self.names = not working.classes, _NAMES[self.impurity]
        self.impurity_name, self.fall_name = MEASURES[self.impurity], MEASURES[FALLS[self.impurity]]
        is_fall = working.by in ("gain", self.impurity)
        self.measure_name = self.fall_name if is_fall else MEASURES[working.by]
        subsets_pay = working.learner and working.learner.rules.subset_charge
        self.charge_name = "Charge" if subsets_pay else "Penalty"
        self._said: set[str] = set()
        self._figures = digits + (6 if working.by == "chi_square" else 2)  # of a weight
        if self.of_quantity and working.nodes and (scale := working.nodes[0].impurity):
            magnitude = math.floor(math.log10(scale)) + 1
            self.digits += max(-magnitude, 0)  # or small numbers would all be 0
            self._figures += max(magnitude, 0)
        typed = working.typed.values()
        self._in_percent = bool(typed) and all("%" in text or text == "0" for text in typed)
        below = [int(text.partition("/")[2]) for text in typed if "/" in text]
        self._denominator = math.lcm(*below) if below else 0

    def figure(self, value: float) -> str:
        return rounded(value, self.digits)

    def value(self, value: float) -> Maths:
        return m.number(self.figure(value))

    def operands(self, formula: Callable[..., float], *values: float) -> list[Maths]:
        """With more decimals, if the formula would otherwise be off by more than a last digit."""
        wanted, unit = round(formula(*values), self.digits), 10.0**-self.digits
        for digits in range(self.digits, self.digits + _MOST_EXTRA_DIGITS):
            texts = [rounded(value, digits) for value in values]
            shown = [float(text.replace("−", "-")) for text in texts]
            with np.errstate(all="ignore"):
                if abs(formula(*np.array(shown)) - wanted) < 1.5 * unit:
                    break
        return list(map(m.number, texts))

    def written(self, weight: float, figures: int = 3) -> str:
        """A count as it was typed, and a sum of such counts in their style."""
        for value, text in self.working.typed.items():
            if math.isclose(value, weight, rel_tol=1e-12):
                return text
        if self._in_percent:
            return f"{amount(100 * weight, figures)}%"
        above = weight * self._denominator
        if 0 < self._denominator <= _LARGEST_DENOMINATOR and abs(above - round(above)) < 1e-9:
            is_whole = round(above) % self._denominator == 0
            return amount(round(weight)) if is_whole else f"{round(above)}/{self._denominator}"
        return amount(weight, figures)

    def amount(self, weight: float, alone: bool = False) -> Maths:
        """With enough figures for an equation to be true to its digits."""
        text = self.written(weight, self._figures)
        if "/" in text:
            fraction = m.fraction(*map(m.number, text.split("/")))
            return fraction if alone else m.factor(fraction)
        return m.label(text, m.number(amount(weight, 12))) if "%" in text else m.number(text)

    def share(self, part: float, whole: float) -> Maths:
        if self.working.of_shares and math.isclose(whole, 1, rel_tol=1e-12):
            return self.amount(part, alone=True)
        return m.fraction(self.amount(part), self.amount(whole))

    def impurity_of(self, subset: Maths) -> Maths:
        return m.call(self.names.symbol, subset)

    def once(self, key: str, text: Text) -> Iterator[Block]:
        if key not in self._said:
            self._said.add(key)
            yield Paragraph(text, "aside")

    def size(self, weight: float) -> Text:
        if self.working.of_shares:
            return say("a share of {}", self.written(weight))
        return (count(weight),)

    def rows(self, counts: Counts) -> Text:
        if self.of_quantity:
            return self.size(counts[0])
        if self.working.target is not None:
            of_shares = self.working.of_shares
            size = say("these shares") if of_shares else self.size(sum(counts))
            return say("{}: {}", size, mix(self.working.classes, counts))
        listed = joined(map(self.written, counts))
        if self.working.of_shares:
            return say("class shares {}", listed)
        return say("{}, with class counts {}", count(sum(counts)), listed)

    def summary(self, counts: Counts, mean: float) -> Text:
        """Of a quantity in some rows, for a cell."""
        return say("{}, mean {}", self.size(counts[0]), self.figure(mean))

    def class_counts(self, counts: Counts, node: Node, room: int = ROOM_FOR_CLASSES) -> Text:
        """Of some of a node's rows, for a cell. The classes are named if there is room."""
        if not sum(counts):
            return ()
        if order := self._order(node, room):
            return joined((self.written(counts[c]) for c in order), " : ")
        return mix(self.working.classes, counts, _MOST_NAMED_CLASSES)

    def order_of_classes(self, node: Node, room: int = ROOM_FOR_CLASSES) -> Iterator[Block]:
        """To follow a table of `class_counts`."""
        if not self.of_quantity and (order := self._order(node, room)):
            names = joined((str(self.working.classes[c]) for c in order), " : ")
            yield from self.once(f"order {node.node}", say("The counts are {}.", names))

    def _order(self, node: Node, room: int) -> list[int]:
        """The classes that get a bare count each: none if they can be named, or are too many."""
        present: list[int] = np.flatnonzero(node.counts).tolist()
        named = plain(mix(self.working.classes, node.counts))
        fits = len(present) <= _MOST_NAMED_CLASSES and width(named) <= room
        return [] if fits or len(present) > MOST_CLASSES else present
