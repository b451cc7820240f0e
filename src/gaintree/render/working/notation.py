"""What the symbols and measures mean, said once at the head of a document."""

from collections.abc import Iterator

from gaintree.render.document import maths as m
from gaintree.render.document.blocks import Block, Equations, Paragraph, aside, say
from gaintree.render.document.maths import APPLIED, THIN
from gaintree.render.working.formulas import LOG2, S_V, A, C, Formulas, S, V, equals, size

_ROUNDING = "Figures are rounded only when printed, so a last digit may seem off by one."


def notation(formulas: Formulas, *, shares: bool = True) -> Paragraph:
    p = say("Here {} is the share of class {}. ", m.subscript(m.variable("p"), C), C)
    opening = p if shares else ()
    if formulas.by_gini:
        return aside("{}" + _ROUNDING, opening)
    x, ln = m.variable("x"), m.name("ln")
    quotient = m.row(ln, THIN, x, m.operator("/"), ln, THIN, m.number("2"))
    return aside(
        "{}The entropy {} is in bits, and is also written {}. On a calculator, {}. " + _ROUNDING,
        opening,
        formulas.impurity_of(S),
        m.call(m.variable("H"), S),
        m.row(LOG2, THIN, x, m.operator("="), quotient),
    )


def definitions(formulas: Formulas) -> Iterator[Block]:
    text = (
        "A column {} divides {} into subsets {}. The remainder is the weighted sum of their {}: "
        "each counts by its share of the rows."
    )
    impurities = "Gini impurities" if formulas.by_gini else "entropies"
    yield Paragraph(say(text, A, S, S_V, say(impurities)))
    weight, total = m.factor(m.fraction(size(S_V), size(S))), m.subscript(m.symbol("Σ"), V)
    remainder, minus = m.name("Remainder"), m.operator("−")
    gain, split_info = (m.call(m.name(name), S, A) for name in (formulas.gain_name, "SplitInfo"))
    equations = [
        (remainder, equals(m.row(total, THIN, weight, THIN, formulas.impurity_of(S_V)))),
        (gain, equals(m.row(formulas.impurity_of(S), minus, remainder))),
    ]
    if formulas.working.by == "gain_ratio":
        equations += [
            (
                split_info,
                equals(m.row(m.symbol("−"), total, THIN, weight, THIN, LOG2, APPLIED, weight)),
            ),
            (m.call(m.name("GainRatio"), S, A), equals(m.quotient(gain, split_info))),
        ]
    if formulas.working.by != "adjusted_gain":
        yield Equations(equations)
        return
    adjusted = m.call(m.name("Adjusted"), S, A), equals(m.row(gain, minus, m.name("Expected")))
    yield Equations([*equations, adjusted])
    yield Paragraph(
        say(
            "The expected gain is the mean gain over every way to shuffle the classes among the "
            "rows: what a useless column with subsets of the same sizes would get. It follows from "
            "each subset's mean entropy when shuffled, which the hypergeometric distribution gives "
            "exactly. A blank counts as a value, and numbers go into bins that are made without a "
            "look at the class."
        )
    )
