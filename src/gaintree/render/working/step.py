"""The words for one node of a tree: the offers, the choice among them, or why it is a leaf."""

from collections.abc import Iterator, Sequence

from gaintree.explanation.working import Counts, Learner, Node, Split
from gaintree.learn.kernels.records import SPREAD
from gaintree.render.working import maths as m
from gaintree.render.working.choice import test_of, tie_of_columns, tie_of_thresholds, unlisted
from gaintree.render.working.document import (
    Block,
    Equations,
    Paragraph,
    Table,
    Text,
    joined,
    result,
    say,
)
from gaintree.render.working.formulas import LOG2, Formulas, S, equals
from gaintree.render.working.learners import charge_name, why_charged
from gaintree.render.working.phrases import amount, condition, count, outcome

_NOTES = {
    "winner": "best",
    "tied": "tie",
    "lower": "",
    "below average": "below average",
    "charged out": "no gain left",
    "too small": "too few rows",
    "no cut": "no cut gains",
}


def step(formulas: Formulas, learner: Learner, node: Node) -> Iterator[Block]:
    if sum(node.counts):
        yield Paragraph(say("{} has {}.", S, formulas.rows(node.counts)))
    if node.stop:
        yield _leaf(node, why_stopped(node.stop, learner, node.counts))
        return
    yield from formulas.impurities([(S, node.counts, node.impurity)])
    if offered := [split for split in node.splits if split.standing != "one value"]:
        yield _offers(formulas, learner, offered)
    if len(offered) == len(node.splits):
        yield from unlisted(node)
    if any(split.offer and split.offer.charge for split in offered):
        yield from formulas.once("charge", why_charged(learner))
    if node.winner:
        yield from _choice(formulas, node, node.winner)
        yield from _winner(formulas, learner, node, node.winner)
    else:
        yield _leaf(node, _with_tie(say(_why_no_test(learner, offered)), node.counts))
    if not node.agrees:
        made = condition(node.grown) if node.grown else say("no test")
        yield result("The grower differed here, and made {}.", made)


def why_stopped(stop: str, learner: Learner, counts: Counts) -> Text:
    reasons = {
        "pure": say("all one class"),
        "empty": say("no rows, so the parent's class"),
        "too light": say("fewer than {}", count(2 * learner.rules.min_leaf)),
        "too deep": say("at the depth limit"),
    }
    return _with_tie(reasons[stop], counts)


def _with_tie(reason: Text, counts: Counts) -> Text:
    tied = max(counts) > 0 and counts.count(max(counts)) > 1
    return say("{}; the classes tie", reason) if tied else reason


def _why_no_test(learner: Learner, offered: Sequence[Split]) -> str:
    standings = {split.standing for split in offered}
    if not standings:
        return "no column has two values here"
    if standings == {"too small"}:
        return "every test would leave too few rows in a branch"
    if "charged out" in standings:
        return f"no test gains more than its {charge_name(learner)}"
    return "no test gains anything"


def _leaf(node: Node, reason: Text) -> Paragraph:
    return result("A leaf that predicts {}: {}.", node.prediction or "", reason)


def _offers(formulas: Formulas, learner: Learner, splits: Sequence[Split]) -> Table:
    charged = any(split.offer and split.offer.charge and split.branches for split in splits)

    def figures(split: Split) -> dict[str, float | None]:
        values: dict[str, float | None] = {formulas.gain_heading: split.gain}
        if charged and split.offer:
            values[charge_name(learner).capitalize()] = split.offer.charge
            values["Net gain"] = split.offer.net_gain
        if learner.rules.by_ratio:
            competes = split.standing not in ("charged out", "too small")
            values["Split info"] = split.split_information if competes else None
            values["Ratio"] = split.gain_ratio if competes else None
        return values if len(values) > 1 else {"Remainder": split.remainder, **values}

    rows = []
    for split in splits:
        values = [value if split.branches else None for value in figures(split).values()]
        cells = [() if value is None else (formulas.figure(value),) for value in values]
        rows.append([test_of(split), *cells, say(_NOTES[split.standing])])
    head, marked = figures(splits[0]), 0 if splits[0].standing == "winner" else None
    return Table([say("Test"), *map(say, head), ()], rows, f"<{'>' * len(head)}<", marked)


def _choice(formulas: Formulas, node: Node, winner: Split) -> Iterator[Block]:
    if node.average_gain is not None and node.gate is not None:
        net = "net " * any(split.offer and split.offer.charge for split in node.splits)
        but = say("")
        if node.n_unaveraged:
            but = say(", leaving out {} with very many values,", count(node.n_unaveraged, "column"))
        text = "The average {}gain of the usable tests{} is {}. A test needs {} to compete."
        average, gate = formulas.figure(node.average_gain), formulas.figure(max(node.gate, 0))
        yield Paragraph(say(text, say(net), but, average, gate))
    if node.n_tied:
        yield tie_of_columns(formulas, node, winner)
    else:
        gated = any(s.standing == "below average" and s.score > winner.score for s in node.splits)
        measure = say(formulas.measure_name + " of those that compete" * gated)
        score = formulas.figure(winner.score)
        yield result("{} wins with the highest {}, {}.", winner.name, measure, score)
    if winner.gain == 0:
        text = "It gains nothing, but the tree grows on: two columns may do what one cannot."
        yield Paragraph(say(text))
    yield from tie_of_thresholds(winner)


def _winner(formulas: Formulas, learner: Learner, node: Node, split: Split) -> Iterator[Block]:
    offer, weight = split.offer, sum(node.counts)
    if offer and offer.charge and learner.rules.blanks == SPREAD:
        cuts, least = count(offer.n_cuts, "threshold"), count(offer.min_side)
        yield Paragraph(say("{} leave at least {} on each side.", cuts, least))
        bits = m.factor(m.row(LOG2, m.THIN, m.number(amount(offer.n_cuts))))
        quotient = m.fraction(bits, m.number(amount(weight)))
        yield Equations([(m.name("Penalty"), equals(quotient, formulas.value(offer.charge)))])
    yield from formulas.split(node, split, brief=True)
    if any(branch.clause.or_missing for branch in split.branches):
        yield from formulas.once("routed", say("The blanks go to the side where they gain most."))
    if node.agrees and node.grown and split.threshold and node.grown.values != (split.threshold,):
        text = "The threshold {} moves down to {}, the nearest value that the table holds."
        yield Paragraph(say(text, split.threshold, node.grown.values[0]))
    if split.blanks:
        known = amount(weight - sum(split.blanks))
        shares = joined(f"{amount(sum(b.counts))}/{known}" for b in split.branches)
        places = joined((outcome(b.clause) for b in split.branches), ", ", " and ")
        text = "A row with no {} is shared among the branches {}, in the proportions {}."
        yield Paragraph(say(text, split.name, places, shares))
