"""Each learner's rule, said once before its steps."""

from collections.abc import Iterator

from gaintree.explanation.working import Learner
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import Block, Equations, Paragraph, Text, say
from gaintree.render.working.formulas import (
    TWO_LN_2,
    Formulas,
    S,
    bits_per_row,
    equals,
    price,
    size,
)
from gaintree.render.working.lookahead import looking_ahead


def rule(formulas: Formulas, learner: Learner) -> Iterator[Block]:
    rules, name = learner.rules, say(learner.tree.family.title)
    tests = "{} splits each node in two, by a threshold or by two groups of categories."
    if rules.multiway:
        tests = "{} makes a branch for each category of a column, or cuts a number at a threshold."
    if rules.near_best:
        yield from _near_best(formulas, say(tests, name), f"{rules.near_best:g}")
        if learner.looks_ahead:
            yield looking_ahead(learner)
    elif rules.by_ratio:
        text = (
            " At a node with {} rows, a number column pays a penalty for its choice of threshold, "
            "which leaves its net gain. The tests with about average net gain or more pass the "
            "gate, and of those the highest gain ratio wins."
        )
        yield Paragraph(say(tests + text, name, size(S)))
        penalty = bits_per_row(m.name("thresholds"), size(S))
        yield Equations([(m.name("Penalty"), equals(penalty))])
    else:
        text = " At each node it takes the test with the highest {}."
        yield Paragraph(say(tests + text, name, say(formulas.measure_name)))


def _near_best(formulas: Formulas, opening: Text, share: str) -> Iterator[Block]:
    text = (
        "{} Each column offers its test with the highest gain, and is charged the bits that it "
        "takes to name that one among all its possible tests. That leaves its net gain, so a "
        "column wins nothing by having many values."
    )
    yield Paragraph(say(text, opening))
    if formulas.of_quantity:
        text = (
            "The gain is the share of the variance that a test removes, turned into bits for each "
            "row: it is what a normal distribution's entropy falls by, to first order."
        )
        yield Paragraph(say(text))
        share_removed = m.factor(m.quotient(m.name("Reduction"), formulas.impurity_of(S)))
        yield Equations([(m.name("Gain"), equals(m.quotient(share_removed, TWO_LN_2)))])
    lead = "The price grows with the lead, in rows, of the commonest class over the next. "
    text = (
        "A node with {} rows stays a leaf unless the best net gain pays the price of naming a "
        "column. {}If it is paid, the tests with {} of the best net gain or more pass the gate, "
        "and of those the highest gain ratio wins."
    )
    yield Paragraph(say(text, size(S), say("" if formulas.of_quantity else lead), share))
    charge = bits_per_row(m.name("tests"), size(S))
    cost = price(m.name("columns"), None if formulas.of_quantity else m.name("lead"), size(S))
    yield Equations([(m.name("Charge"), equals(charge)), (m.name("Price"), equals(cost))])
