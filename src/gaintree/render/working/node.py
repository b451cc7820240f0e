"""The words for one node: its impurity, each column's split, and the winner."""

from collections.abc import Iterator
from operator import attrgetter

from gaintree.explanation.working import Counts, Node, Split
from gaintree.render.working import maths as m
from gaintree.render.working.choice import test_of, tie_of_columns, tie_of_thresholds, unlisted
from gaintree.render.working.document import (
    Block,
    Equations,
    Heading,
    Paragraph,
    Table,
    Text,
    joined,
    say,
)
from gaintree.render.working.formulas import (
    LOG2,
    S_V,
    THIN,
    A,
    Formulas,
    S,
    V,
    equals,
    short_counts,
    size,
)
from gaintree.render.working.phrases import MEASURES, amount, count, outcome, path

_WORKED_OF_MANY = 3
_TITLES = {
    "gain": "Information gain",
    "gain_ratio": "Gain ratio",
    "gini": "Gini gain",
    "adjusted_gain": "Adjusted gain",
}


def one_node(formulas: Formulas) -> Iterator[Block]:
    working = formulas.working
    (node,) = working.nodes
    title = say(_TITLES[working.by] if node.n_columns else formulas.impurity_name.capitalize())
    if working.target is not None:
        title = say("{} for {}", title, working.target)
    yield Heading(1, say("{}, where {}", title, path(node.path)) if node.path else title)
    yield Paragraph(say("The set {} has {}.", S, formulas.rows(node.counts)))
    if node.left_out:
        blank = "Left out: {} with a blank in the condition."
        yield Paragraph(say(blank, count(node.left_out)), "aside")
    yield from formulas.impurities([(S, node.counts, node.impurity)])
    yield from notation(formulas)
    if not node.n_columns:
        return
    if node.impurity == 0 and node.n_columns > 1:
        yield Paragraph(
            say("The rows are all of one class, so no column can gain anything."), "result"
        )
        return
    yield from definitions(formulas)
    splits = [split for split in node.splits if split.branches]
    whole = len(node.splits) == node.n_columns
    if not whole:
        best = "Here is the working for the best {} of {}. `--attribute` shows any other, and `--all` shows all."
        yield Paragraph(say(best, str(_WORKED_OF_MANY), count(node.n_columns, "column")), "aside")
    for split in sorted(splits, key=attrgetter("position")) if whole else splits[:_WORKED_OF_MANY]:
        yield from _column(formulas, node, split)
    if node.n_columns > 1:
        yield from _result(formulas, node, splits)
    elif not splits:
        yield Paragraph(
            say("{} is blank in every row, so it gains nothing.", node.splits[0].name), "result"
        )


def notation(formulas: Formulas) -> Iterator[Block]:
    rounding = say("Figures are rounded only when printed, so a last digit may seem off by one.")
    if formulas.by_gini:
        yield Paragraph(rounding, "aside")
        return
    x, ln = m.variable("x"), m.name("ln")
    by_hand = m.row(
        LOG2, THIN, x, m.operator("="), ln, THIN, x, m.operator("/"), ln, THIN, m.number("2")
    )
    text = "The entropy {} is in bits, and is also written {}. On a calculator, {}. {}"
    other = m.call(m.variable("H"), S)
    yield Paragraph(say(text, formulas.impurity_of(S), other, by_hand, rounding), "aside")


def definitions(formulas: Formulas) -> Iterator[Block]:
    text = "A column {} divides {} into subsets {}. The remainder is the {} that they keep, each weighted by its share of the rows."
    yield Paragraph(say(text, A, S, S_V, say(formulas.impurity_name)))
    weight, total = m.factor(m.fraction(size(S_V), size(S))), m.subscript(m.symbol("Σ"), V)
    remainder, minus = m.name("Remainder"), m.operator("−")
    gain, split_info = (m.call(m.name(name), S, A) for name in (formulas.gain_name, "SplitInfo"))
    equations = [
        (remainder, equals(m.row(total, THIN, weight, THIN, formulas.impurity_of(S_V)))),
        (gain, equals(m.row(formulas.impurity_of(S), minus, remainder))),
    ]
    if formulas.working.by == "gain_ratio":
        equations += [
            (split_info, equals(m.row(m.symbol("−"), total, THIN, weight, THIN, LOG2, weight))),
            (m.call(m.name("GainRatio"), S, A), equals(m.fraction(gain, split_info))),
        ]
    if formulas.working.by == "adjusted_gain":
        adjusted = m.call(m.name("Adjusted"), S, A)
        equations.append((adjusted, equals(m.row(gain, minus, m.name("Expected")))))
    yield Equations(equations)
    if formulas.working.by == "adjusted_gain":
        yield Paragraph(
            say(
                "The expected gain is the mean over every way to shuffle the classes among the "
                "rows: what a useless column with subsets of the same sizes would gain. A blank "
                "counts as a value, and numbers go into bins made without a look at the class."
            )
        )


def _column(formulas: Formulas, node: Node, split: Split) -> Iterator[Block]:
    if split.name:
        yield Heading(2, (split.name,))
    if split.test == "threshold" and split.candidates:
        yield from _thresholds(formulas, split)
    yield from formulas.split(node, split)
    if split.blanks and formulas.working.by == "gain_ratio":
        yield from formulas.once(
            "blanks", say("In split information, the blanks are one more subset.")
        )
    if split.chance:
        chance = "With the classes shuffled, it gains {} on average, and {} or more with probability about {}."
        figures = formulas.figure(split.chance.expected_gain), formulas.figure(split.gain)
        yield Paragraph(say(chance, *figures, _p(split.chance.p_value)))
    if split.test == "values" and split.candidates:
        yield Paragraph(say("Split in two, as CART would do it:"))
        yield _candidates(formulas, split, "Group", ("In it", "Not in it"))


def _thresholds(formulas: Formulas, split: Split) -> Iterator[Block]:
    text = "The candidate thresholds lie midway between neighbouring values."
    if len(split.candidates) < split.n_candidates:
        best = f"{len(split.candidates)} of {split.n_candidates:,}"
        yield Paragraph(say(text + " These are the best {}, and `--all` lists the rest.", best))
    else:
        yield Paragraph(say(text))
    yield _candidates(formulas, split, "Threshold", ("Up to it", "Above it"))
    yield from tie_of_thresholds(split)
    by = "Gini gain" if formulas.by_gini else "gain"
    yield Paragraph(say("The best threshold by {} is {}.", by, split.threshold or ""))


def _candidates(formulas: Formulas, split: Split, name: str, sides: tuple[str, str]) -> Table:
    few = len(formulas.working.classes) <= 3

    def counts(side: Counts) -> Text:
        if not few:
            return short_counts(side)
        return joined(
            say("{} {}", amount(n), str(c))
            for n, c in zip(side, formulas.working.classes, strict=True)
        )

    rows = [
        [
            joined(c.clause.values) if split.test == "threshold" else outcome(c.clause),
            *map(counts, (c.left, c.right)),
            *((formulas.figure(value),) for value in (c.remainder, c.gain)),
            say("best" if c.best else ""),
        ]
        for c in split.candidates
    ]
    head = [name, *sides, "Remainder", "Gini gain" if formulas.by_gini else "Gain", ""]
    best = next(i for i, candidate in enumerate(split.candidates) if candidate.best)
    return Table([say(cell) for cell in head], rows, "<<<>><", best)


def _result(formulas: Formulas, node: Node, splits: list[Split]) -> Iterator[Block]:
    yield Heading(2, say("Result"))
    winner = node.winner
    if winner is None:
        yield Paragraph(
            say("No column has two values here, so none can divide the rows."), "result"
        )
        return
    columns = [_figures(formulas, split) for split in splits]
    notes = {"winner": "best", "tied": "tie"}
    rows = [
        [
            test_of(split),
            *((cell,) for cell in figures.values()),
            say(notes.get(split.standing, "")),
        ]
        for split, figures in zip(splits, columns, strict=True)
    ]
    yield Table([say("Column"), *map(say, columns[0]), ()], rows, f"<{'>' * len(columns[0])}<", 0)
    if constant := [split.name for split in node.splits if not split.branches]:
        yield Paragraph(say("With only one value here: {}.", joined(constant)), "aside")
    yield from unlisted(node)
    measure = MEASURES["gini_gain" if formulas.by_gini else formulas.working.by]
    if node.n_tied:
        yield Paragraph(tie_of_columns(formulas, node, winner), "result")
    else:
        text = "{} wins with the highest {}, {}."
        if winner.chance and winner.score < max(split.score for split in splits):
            text = "{} wins with the highest {} of the columns that beat chance, {}."
        yield Paragraph(say(text, winner.name, measure, formulas.figure(winner.score)), "result")
    if winner.chance and not winner.chance.beats_chance:
        yield Paragraph(say("No column clearly beats chance on these {}.", count(sum(node.counts))))
    if max(split.gain for split in splits) == 0:
        yield Paragraph(say("No column gains anything alone, but two may still do so together."))


def _figures(formulas: Formulas, split: Split) -> dict[str, str]:
    gain = {"Gini gain" if formulas.by_gini else "Gain": split.gain}
    if split.chance:
        values = gain | {
            "Expected": split.chance.expected_gain,
            "Adjusted": split.chance.adjusted_gain,
        }
    elif formulas.working.by == "gain_ratio":
        values = gain | {"Split info": split.split_information, "Gain ratio": split.gain_ratio}
    else:
        values = {"Remainder": split.remainder} | gain
    figures = {name: formulas.figure(value) for name, value in values.items()}
    return figures | {"p-value": _p(split.chance.p_value)} if split.chance else figures


def _p(probability: float) -> str:
    return (
        f"{probability:.3f}"
        if probability >= 0.001
        else f"{probability:.0e}"
        if probability
        else "0"
    )
