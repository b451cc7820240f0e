"""What the symbols and measures mean, said once at the head of a document."""

from collections.abc import Iterator

from gaintree.render.document import maths as m
from gaintree.render.document.blocks import Block, Equations, Paragraph, aside, say
from gaintree.render.document.maths import APPLIED, THIN
from gaintree.render.working import chi_square
from gaintree.render.working.formulas import LOG2, MINUS, S_V, A, C, Formulas, S, V, equals, size

_ROUNDING = "Figures are rounded only when printed, so a last digit may seem off by one."
_EXPECTED = (
    "The expected gain is the mean gain over every way to shuffle the classes among the rows: what "
    "a useless column with subsets of the same sizes would get. It follows from each subset's mean "
    "entropy when shuffled, which the hypergeometric distribution gives exactly. A blank counts as "
    "a value, and numbers go into bins that are made without a look at the class."
)


def notation(formulas: Formulas, *, shares: bool = True) -> Paragraph:
    p = say("Here {} is the share of class {}. ", m.subscript(m.variable("p"), C), C)
    opening = p if shares else ()
    if formulas.of_quantity:
        text = (
            "The variance is the sum of the squared distances from the mean, over the number of "
            "rows (not one less). "
        )
        return aside(
            text + "The standard deviation is its root. " * (formulas.impurity == "sd") + _ROUNDING
        )
    if formulas.impurity == "error":
        return aside(
            "{}The error is the share of rows outside the commonest class. " + _ROUNDING, opening
        )
    if formulas.impurity == "gini":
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


def other_words(formulas: Formulas) -> Iterator[Block]:
    """What books call the steps."""
    if formulas.impurity == "entropy":
        text = (
            "The remainder is the conditional entropy of the class, given the column. The gain is "
            "their mutual information."
        )
        if formulas.working.by == "gain_ratio":
            text += " Split information is also called intrinsic information."
        yield aside(text)


def definitions(formulas: Formulas) -> Iterator[Block]:
    if formulas.working.by == "chi_square":
        yield from chi_square.definition()
        return
    text = (
        "A column {} divides {} into subsets {}. The remainder is the weighted sum of their {}: "
        "each counts by its share of the rows."
    )
    yield Paragraph(say(text, A, S, S_V, say(formulas.names.plural)))
    weight, total = m.factor(m.fraction(size(S_V), size(S))), m.subscript(m.symbol("Σ"), V)
    remainder = m.name("Remainder")
    gain, split_info = (m.call(m.name(name), S, A) for name in (formulas.names.fall, "SplitInfo"))
    equations = [
        (remainder, equals(m.row(total, THIN, weight, THIN, formulas.impurity_of(S_V)))),
        (gain, equals(m.row(formulas.impurity_of(S), MINUS, remainder))),
    ]
    if formulas.working.by == "gain_ratio":
        bits = m.row(m.symbol("−"), total, THIN, weight, THIN, LOG2, APPLIED, weight)
        equations += [
            (split_info, equals(bits)),
            (m.call(m.name("GainRatio"), S, A), equals(m.quotient(gain, split_info))),
        ]
    if formulas.working.by == "adjusted_gain":
        adjusted = m.row(gain, MINUS, m.name("Expected"))
        equations.append((m.call(m.name("Adjusted"), S, A), equals(adjusted)))
    yield Equations(equations)
    yield from other_words(formulas)
    if formulas.working.by == "adjusted_gain":
        yield Paragraph(say(_EXPECTED))
