"""The words for one node of a tree: the columns' offers, and the choice among them."""

from collections.abc import Iterator, Sequence

from gaintree.explanation.working import Learner, Node, Offer, Split
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import (
    Block,
    Equations,
    Grid,
    Paragraph,
    Text,
    joined,
    result,
    say,
)
from gaintree.render.working.choice import choice, test_of, tie_of_thresholds, unlisted
from gaintree.render.working.formulas import TIMES, Formulas, S, equals, price
from gaintree.render.working.impurity import Subset, impurities
from gaintree.render.working.leaves import leaf
from gaintree.render.working.lookahead import passed_over
from gaintree.render.working.phrases import amount, condition, count, outcome
from gaintree.render.working.split import worked_split

_NOTES = {
    "winner": "best",
    "tied": "tie",
    "lower": "",
    "below gate": "below gate",
    "below price": "below price",
    "charged out": "no gain left",
    "too small": "too few rows",
    "no cut": "no cut gains",
}
_MOVED = {
    True: "The threshold {} moves down to {}, the nearest value that the table holds.",
    False: "The threshold {} is stored as {}, the roundest number near the middle of the gap.",
}


def step(formulas: Formulas, learner: Learner, node: Node) -> Iterator[Block]:
    if sum(node.counts):
        held = formulas.summary(node.counts, node.moments.mean) if node.moments else None
        yield Paragraph(say("{} has {}.", S, held or formulas.rows(node.counts)))
    if node.stop:
        yield leaf(formulas, learner, node)
        return
    yield from impurities(formulas, [Subset(S, node.counts, node.impurity, node.moments)])
    if node.fixed and node.winner:
        yield result(
            "The first test is on {}, as `--root` asks, whatever it gains.", node.winner.name
        )
        yield from _winner(formulas, learner, node, node.winner)
        return
    if offered := [split for split in node.splits if split.standing != "one value"]:
        yield _offers(formulas, learner, offered)
    if len(offered) == len(node.splits):
        yield from unlisted(node)
    if node.best_gain:
        yield from _gate(formulas, learner, node)
    if node.detour and node.grown:
        yield from passed_over(node, node.detour, condition(node.grown))
        return
    if node.winner:
        yield from _choice(formulas, node, node.winner)
        yield from _winner(formulas, learner, node, node.winner)
    else:
        yield leaf(formulas, learner, node)
    if not node.agrees:
        made = condition(node.grown) if node.grown else say("no test")
        yield result("The grower differed here, and made {}.", made)


def _offers(formulas: Formulas, learner: Learner, splits: Sequence[Split]) -> Grid:
    charged = any(split.offer and split.offer.charge and split.branches for split in splits)
    by_ratio = learner.rules.by_ratio and splits[0].standing == "winner"

    def figures(split: Split) -> dict[str, float | None]:
        values: dict[str, float | None] = {formulas.names.heading: split.gain}
        if learner.rules.by_ratio and split.offer:
            values = {"Gain": split.offer.plain_gain}
        if charged and split.offer:
            values[formulas.charge_name] = split.offer.charge
            values["Net gain"] = split.offer.net_gain
        if by_ratio:
            usable = split.standing not in ("charged out", "too small")
            values["Split info"] = split.split_information if usable else None
            values["Gain ratio"] = split.gain_ratio if usable else None
        in_bits = formulas.of_quantity and learner.rules.by_ratio
        return values if len(values) > 1 or in_bits else {"Remainder": split.remainder, **values}

    rows = []
    for split in splits:
        values = [value if split.branches else None for value in figures(split).values()]
        cells = [() if value is None else (formulas.figure(value),) for value in values]
        rows.append([test_of(split), *cells, say(_NOTES[split.standing])])
    head, marked = figures(splits[0]), 0 if splits[0].standing == "winner" else None
    return Grid([say("Test"), *map(say, head), ()], rows, f"<{'>' * len(head)}<", marked)


def _gate(formulas: Formulas, learner: Learner, node: Node) -> Iterator[Block]:
    """What a test must gain to compete, where some test gains anything."""
    if node.gate is None:
        return
    gate = max(node.gate, 0)
    if node.price is not None:
        lead = None
        if not formulas.of_quantity:
            second, first = (formulas.amount(weight) for weight in sorted(node.counts)[-2:])
            lead = m.brackets(first, m.operator("−"), second)
        columns, rows = m.number(amount(node.n_columns)), formulas.amount(sum(node.counts))
        cost = price(columns, lead, rows)
        equations = [(m.name("Price"), equals(cost, formulas.value(node.price)))]
        if node.winner:
            share = m.number(f"{learner.rules.near_best:g}")
            near = m.row(share, TIMES, formulas.value(node.best_gain))
            equations.append((m.name("Gate"), equals(near, formulas.value(gate))))
        yield Equations(equations)
    elif node.average_gain is not None:
        net = "net " * any(split.offer and split.offer.charge for split in node.splits)
        but = say("")
        if node.n_unaveraged:
            but = say(", leaving out {} with very many values,", count(node.n_unaveraged, "column"))
        text = "The average {}gain of the usable tests{} is {}. The gate is just under it, at {}."
        figures = map(formulas.figure, (node.average_gain, gate))
        yield Paragraph(say(text, say(net), but, *figures))


def _choice(formulas: Formulas, node: Node, winner: Split) -> Iterator[Block]:
    gated = any(s.standing == "below gate" and s.score >= winner.score for s in node.splits)
    yield choice(formulas, node, winner, " of those that pass the gate" * gated)
    if winner.gain == 0:
        text = "It gains nothing, but the tree grows on: two columns may do what one cannot."
        yield Paragraph(say(text))
    yield from tie_of_thresholds(winner)


def _winner(formulas: Formulas, learner: Learner, node: Node, split: Split) -> Iterator[Block]:
    if split.offer and split.offer.charge:
        yield Paragraph(_possible_tests(split, split.offer))
    yield from worked_split(formulas, node, split, brief=True)
    if any(branch.clause.or_missing for branch in split.branches):
        yield from formulas.once("routed", say("The blanks go to the side where they gain most."))
    stored = node.grown.values[0] if node.grown and node.grown.relation == "<=" else None
    if node.agrees and stored and split.threshold not in (None, stored):
        yield Paragraph(say(_MOVED[learner.rules.multiway], split.threshold or "", stored))
    if split.blanks:
        known = amount(sum(node.counts) - sum(split.blanks))
        shares = joined(f"{amount(sum(b.counts))}/{known}" for b in split.branches)
        places = joined((outcome(b.clause) for b in split.branches), ", ", " and ")
        text = "A row with no {} is shared among the branches {}, in the proportions {}."
        yield Paragraph(say(text, split.name, places, shares))


def _possible_tests(split: Split, offer: Offer) -> Text:
    """Where the number behind the charge comes from."""
    if offer.n_values:
        clauses = [branch.clause for branch in split.branches]
        blank = any(clause.or_missing or clause.relation == "is missing" for clause in clauses)
        values = say("{}, blank among them" if blank else "{}", count(offer.n_values, "value"))
        if offer.n_rare:
            pool = "{}, counting its {} and any blanks as one"
            values = say(pool, count(offer.n_values, "value"), count(offer.n_rare, "rare value"))
        if offer.n_tests is None:
            text = "{} has {}, and it takes {} to name one way to put them in two groups."
            return say(text, split.name, values, count(offer.bits, "bit"))
        text = "{} has {}, which can be put in two groups in {}."
        return say(text, split.name, values, count(offer.n_tests, "way"))
    text = "{} has {} with at least {} on each side."
    cuts = say(text, split.name, count(offer.n_cuts, "threshold"), count(offer.min_side))
    if offer.n_tests is None or offer.n_tests == offer.n_cuts:
        return cuts
    text = "{} The blanks can join either side or stand apart, which makes {}."
    return say(text, cuts, count(offer.n_tests, "test"))
