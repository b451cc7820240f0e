"""A set's impurity, written out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gaintree.explanation.working import Counts, Moments, Node
from gaintree.measures.impurity import n_log_n, shares
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import Block, Equations, Term, say
from gaintree.render.document.maths import APPLIED, THIN, Maths
from gaintree.render.working.formulas import (
    LOG2,
    MINUS,
    MOST_TERMS,
    TIMES,
    C,
    Equation,
    Formulas,
    S,
    chain,
    equals,
    signed,
)

_ONE = m.number("1")
_ZERO_LOG_ZERO = m.row(
    m.number("0"), m.operator("·"), LOG2, THIN, m.number("0"), m.operator("="), m.number("0")
)


class Subset(NamedTuple):
    name: Maths
    counts: Counts
    impurity: float
    moments: Moments | None = None


def written(counts: Counts) -> list[float]:
    """The classes that get a term: among many, the absent ones would only hide the others."""
    return [weight for weight in counts if weight or len(counts) <= 3]


def entropy_terms(formulas: Formulas, parts: Sequence[float], whole: float) -> list[Term]:
    fractions = [m.factor(formulas.share(part, whole)) for part in parts[: MOST_TERMS + 1]]
    first, *others = (m.row(p, THIN, LOG2, APPLIED, p) for p in fractions)
    return chain("−", [m.row(m.symbol("−"), first), *others])


def impurities(formulas: Formulas, sets: Sequence[Subset]) -> Iterator[Block]:
    if formulas.of_quantity:
        yield Equations([line for one in sets for line in _spread(formulas, one)])
    else:
        yield Equations([_mixture(formulas, one) for one in sets])
        yield from _remark_on_zero(formulas, [one.counts for one in sets])


def whole_set(formulas: Formulas, node: Node) -> Iterator[Block]:
    """The node's impurity, from its definition, with the value of each term."""
    whole = Subset(S, node.counts, node.impurity, node.moments)
    if node.moments:
        yield Equations([*_mean(formulas, node.counts[0], node.moments), *_spread(formulas, whole)])
        return
    left, (*terms, result) = _mixture(formulas, whole)
    p, total = m.subscript(m.variable("p"), C), m.subscript(m.symbol("Σ"), C)
    parts = shares(np.array(written(node.counts)))

    def values(numbers: Sequence[float]) -> list[Maths]:
        return formulas.operands(lambda *each: sum(each), *numbers)

    if formulas.impurity == "error":
        rule, added = m.row(_ONE, MINUS, m.subscript(m.name("max"), C), THIN, p), []
    elif formulas.impurity == "gini":
        rule = m.row(_ONE, MINUS, total, THIN, m.square(p))
        added = chain("−", [_ONE, *values((parts**2).tolist())])
    else:
        rule = m.row(m.symbol("−"), total, THIN, p, THIN, LOG2, THIN, p)
        added = chain("+", values((-n_log_n(parts)).tolist()))
    last = [*added, result] if len(added) > 1 else [result]
    yield Equations([(left, equals(rule)), (None, terms), (None, last)])
    yield from _remark_on_zero(formulas, [node.counts])


def _remark_on_zero(formulas: Formulas, sets: Sequence[Counts]) -> Iterator[Block]:
    if formulas.impurity == "entropy" and any(0 in written(counts) for counts in sets):
        text = say("A class with no rows adds nothing: {} by convention.", _ZERO_LOG_ZERO)
        yield from formulas.once("zero", text)


def _mixture(formulas: Formulas, one: Subset) -> Equation:
    parts, whole = written(one.counts), sum(one.counts)
    if formulas.impurity == "error":
        terms = chain("−", [_ONE, formulas.share(max(parts), whole)])
    elif formulas.impurity == "gini":
        squares = (m.square(m.brackets(formulas.share(part, whole))) for part in parts)
        terms = chain("−", [_ONE, *squares])
    else:
        terms = entropy_terms(formulas, parts, whole)
    return formulas.impurity_of(one.name), [*terms, *equals(formulas.value(one.impurity))]


def number(value: float) -> str:
    """A row's own value, in full."""
    return np.format_float_positional(value + 0.0, trim="-").replace("-", "−")


def _times(formulas: Formulas, weight: float, term: Maths) -> Maths:
    return term if weight == 1 else m.row(formulas.amount(weight), TIMES, term)


def _mean(formulas: Formulas, size: float, moments: Moments) -> Iterator[Equation]:
    (total,) = formulas.operands(lambda total: total / size, moments.mean * size)
    if len(moments.values) > 1:
        terms = [_times(formulas, w, signed(m.number(number(y)))) for y, w in moments.values]
        yield m.call(m.name("Sum"), S), chain("+", terms) + equals(total)
    quotient = m.quotient(total, formulas.amount(size))
    yield m.call(m.name("Mean"), S), equals(quotient, formulas.value(moments.mean))


def _spread(formulas: Formulas, one: Subset) -> Iterator[Equation]:
    assert one.moments is not None
    (size,), variance, rows = one.counts, one.moments.variance, one.moments.values
    squares = formulas.operands(lambda squares: squares / size, variance * size)[0]
    if rows:
        (mean,) = formulas.operands(
            lambda mean: sum(w * (y - mean) ** 2 for y, w in rows), one.moments.mean
        )
        gaps = ((w, m.brackets(m.number(number(y)), MINUS, signed(mean))) for y, w in rows)
        terms = chain("+", [_times(formulas, w, m.square(gap)) for w, gap in gaps])
        yield m.call(m.name("Squares"), one.name), terms + equals(formulas.value(variance * size))
    if formulas.impurity == "sd":
        squares = formulas.operands(lambda squares: (squares / size) ** 0.5, variance * size)[0]
    quotient = m.quotient(squares, formulas.amount(size))
    quotient = m.root(quotient) if formulas.impurity == "sd" else quotient
    yield formulas.impurity_of(one.name), equals(quotient, formulas.value(one.impurity))
