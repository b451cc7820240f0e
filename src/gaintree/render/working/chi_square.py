"""Pearson's chi-square test of one column, written out."""

from collections.abc import Iterator

import numpy as np

from gaintree.arrays import Floats
from gaintree.explanation.working import ChiSquare, Split
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import Block, Equations, Grid, Paragraph, Text, aside, say
from gaintree.render.working.formulas import MINUS, MOST_TERMS, TIMES, Formulas, chain, equals
from gaintree.render.working.phrases import outcome

CHI_SQUARE = m.square(m.symbol("χ"))
_LEAST_EXPECTED = 5
_MOST_CLASSES = 5  # that a table has room for


def definition() -> Iterator[Block]:
    o, e = m.variable("O"), m.variable("E")
    text = (
        "If a column told nothing about the class, each cell of their table would be expected to "
        "hold {}, its row's total times its class's total over the grand total. It holds {}."
    )
    yield Paragraph(say(text, e, o))
    term = m.quotient(m.square(m.brackets(o, MINUS, e)), e)
    yield Equations([(CHI_SQUARE, equals(m.row(m.symbol("Σ"), m.THIN, term)))])


def p_value(formulas: Formulas, p: float) -> str:
    least = 10.0 ** -max(formulas.digits, 1)
    return formulas.figure(p) if p >= least else f"< {least:.{max(formulas.digits, 1)}f}"


def worked_test(formulas: Formulas, split: Split, test: ChiSquare) -> Iterator[Block]:
    if split.blanks:
        yield aside("Left out: {} with a blank.", formulas.size(sum(split.blanks)))
    counts = np.array([branch.counts for branch in split.branches])
    held, classes = (np.flatnonzero(counts.any(axis=axis)) for axis in (1, 0))
    observed = counts[held][:, classes]
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0) / observed.sum())
    if len(classes) <= _MOST_CLASSES:
        names = [outcome(split.branches[b].clause) for b in held]
        head = [(split.name,) if split.name else say("Branch")]
        head += [(str(formulas.working.classes[c]),) for c in classes]
        yield from _tables(formulas, head, names, observed, expected)
    own = [not split.branches[b].pooled for b in held]
    terms = _terms(formulas, observed[own].ravel(), expected[own].ravel())
    if not all(own) and len(terms) <= MOST_TERMS:
        terms.append(m.symbol("…"))
    n_values = sum(split.branches[b].clause.unnamed or 1 for b in held)
    less_one = [
        m.brackets(m.number(str(n)), MINUS, m.number("1")) for n in (n_values, len(classes))
    ]
    freedom = equals(m.row(less_one[0], TIMES, less_one[1]), m.number(str(test.freedom)))
    statistic = chain("+", terms) + equals(formulas.value(test.statistic))
    yield Equations([(CHI_SQUARE, statistic), (m.name("Freedom"), freedom)])
    if test.p_value is None:
        text = "Shares and weights do not count observations, so there is no p-value."
        yield from formulas.once("no p", say(text))
        return
    text = "With these degrees of freedom, chance gives so high a {} with probability {}."
    sign, _, figure = p_value(formulas, test.p_value).rpartition(" ")
    p = m.row(m.variable("p"), m.operator(sign or "="), m.number(figure))
    yield Paragraph(say(text, CHI_SQUARE, p))
    if expected.min() < _LEAST_EXPECTED:
        text = "Where a cell is expected to hold under 5 rows, the p-value is only rough."
        yield from formulas.once("small", say(text))
    if split.candidates:
        text = "A threshold that was picked for its gain makes the p-value too low."
        yield from formulas.once("picked", say(text))


def _tables(
    formulas: Formulas, head: list[Text], names: list[Text], observed: Floats, expected: Floats
) -> Iterator[Block]:
    sides = "<" + ">" * observed.shape[1]
    with_totals = np.vstack([observed, observed.sum(axis=0)])
    rows = [
        [name, *((formulas.written(n),) for n in (*row, sum(row)))]
        for name, row in zip([*names, say("Total")], with_totals.tolist(), strict=True)
    ]
    yield Grid([*head, say("Total")], rows, sides + ">")
    rows = [
        [name, *((formulas.figure(n),) for n in row)]
        for name, row in zip(names, expected.tolist(), strict=True)
    ]
    yield Grid([say("Expected"), *head[1:]], rows, sides)


def _terms(formulas: Formulas, observed: Floats, expected: Floats) -> list[m.Maths]:
    observed, expected = observed[: MOST_TERMS + 1], expected[: MOST_TERMS + 1]
    shown = formulas.operands(lambda *e: float(((observed - e) ** 2 / e).sum()), *expected.tolist())
    return [
        m.quotient(m.square(m.brackets(formulas.amount(o, alone=True), MINUS, e)), e)
        for o, e in zip(observed.tolist(), shown, strict=True)
    ]
