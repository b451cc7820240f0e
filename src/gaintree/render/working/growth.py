"""The words for a tree's growth and pruning."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gaintree.explanation.working import Child, Learner, Node, Split
from gaintree.learn.kernels.records import SPREAD
from gaintree.learn.prune import Verdict
from gaintree.render import tree_text
from gaintree.render.working import maths as m
from gaintree.render.working.choice import test_of, tie_of_columns, tie_of_thresholds, unlisted
from gaintree.render.working.document import (
    Block,
    Equations,
    Heading,
    Listing,
    Paragraph,
    Table,
    Text,
    joined,
    say,
)
from gaintree.render.working.formulas import LOG2, THIN, Formulas, S, equals, short_counts
from gaintree.render.working.learners import CHARGE_NAMES, introduction, why_charged
from gaintree.render.working.phrases import MEASURES, amount, condition, count, mix, outcome, path
from gaintree.render.working.pruning import pruning, verdict_in_words

_LISTED_NODES = 60
_NOTES = {
    "winner": "best",
    "tied": "tie",
    "lower": "",
    "below average": "below average",
    "charged out": "no gain left",
    "too small": "too few rows",
    "no cut": "no cut gains",
}


def growth(formulas: Formulas, learner: Learner, notation: Sequence[Block]) -> Iterator[Block]:
    working = formulas.working
    name = tree_text.ALGORITHM_NAMES[learner.options.algorithm]
    yield Heading(1, say("How {} grows the tree for {}", name, working.target or ""))
    yield Paragraph(introduction(learner))
    yield from notation
    steps = {node.node: number for number, node in enumerate(working.nodes, 1)}
    for node in working.nodes:
        place = path(node.path, node.depth) or say("the root")
        yield Heading(2, say("Step {}: {}", str(steps[node.node]), place))
        yield from _step(formulas, learner, node)
        if node.children:
            yield from _children(formulas, learner, node, steps)
    if learner.depth is not None:
        cut = "The working is cut at depth {}, with {} below. `--depth` goes deeper, and `--where` starts from another node."
        depth = working.nodes[0].depth + learner.depth
        yield Paragraph(say(cut, str(depth), count(learner.n_unexplained, "more step")), "aside")
    yield from pruning(formulas, learner, steps)
    yield from _tree(learner)


def final_node(formulas: Formulas, learner: Learner, node: Node) -> Iterator[Block]:
    """One node of the pruned tree, for a page that shows the tree itself."""
    if node.final_counts is not None:
        moved = "Pruning raised a subtree, so that this node now has {}. The working is from before that."
        yield Paragraph(say(moved, formulas.rows(node.final_counts)), "aside")
    yield from _step(formulas, learner, node)
    yield from (Paragraph(verdict_in_words(verdict)) for verdict in _deciding(node.verdicts))


def _deciding(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Without those that a later one makes stale."""
    return [v for v in verdicts[:-1] if v.outcome == "raised"] + list(verdicts[-1:])


def _step(formulas: Formulas, learner: Learner, node: Node) -> Iterator[Block]:
    if sum(node.counts):
        yield Paragraph(say("{} has {}.", S, formulas.rows(node.counts)))
    if node.stop:
        yield _leaf(node, _why_stopped(node.stop, learner))
        return
    yield from formulas.impurities([(S, node.counts, node.impurity)])
    if offered := [split for split in node.splits if split.standing != "one value"]:
        yield _offers(formulas, learner, offered)
    if len(offered) == len(node.splits):
        yield from unlisted(node)
    if any(split.offer and split.offer.charge for split in offered):
        yield from formulas.once("charge", why_charged(learner))
    winner = node.winner
    if winner is None:
        reason = "no column has two values here" if not offered else "no test gains anything"
        if offered and all(split.standing == "too small" for split in offered):
            reason = "every test would leave too few rows in a branch"
        elif any(split.standing == "charged out" for split in offered):
            reason = f"no test gains more than its {CHARGE_NAMES[learner.options.algorithm]}"
        yield _leaf(node, say(reason))
    else:
        yield from _choice(formulas, learner, node, winner)
    if not node.agrees:
        made = condition(node.grown) if node.grown else say("no test")
        yield Paragraph(say("The grower differed here, and made {}.", made), "result")


def _leaf(node: Node, reason: Text) -> Paragraph:
    text = say("A leaf that predicts {}: {}.", node.prediction or "", reason)
    if sum(node.counts) and Counter(node.counts)[max(node.counts)] > 1:
        text = say("{} The largest classes tie.", text)
    return Paragraph(text, "result")


def _why_stopped(stop: str, learner: Learner) -> Text:
    if stop == "too light":
        return say("fewer than {}", count(2 * learner.rules.min_leaf))
    if stop == "too deep":
        return say("at the depth limit")
    return say("one class" if stop == "pure" else "no rows, so the parent's class")


def _offers(formulas: Formulas, learner: Learner, splits: Sequence[Split]) -> Table:
    charged = any(split.offer and split.offer.charge and split.branches for split in splits)
    head = ["Gini gain" if formulas.by_gini else "Gain"]
    if charged:
        head += [CHARGE_NAMES[learner.options.algorithm].capitalize(), "Net gain"]
    if learner.rules.by_ratio:
        head += ["Split info", "Ratio"]
    if len(head) == 1:
        head.insert(0, "Remainder")
    rows = []
    for split in splits:
        assert split.offer is not None
        values = {
            "Remainder": split.remainder,
            **dict.fromkeys(("Gain", "Gini gain"), split.gain),
            "Net gain": split.offer.net_gain,
            "Split info": split.split_information,
            "Ratio": split.gain_ratio,
        }
        figures = [formulas.figure(values.get(name, split.offer.charge)) for name in head]
        if split.standing in ("charged out", "too small") and learner.rules.by_ratio:
            figures[-2:] = "", ""
        cells = [(figure,) if split.branches and figure else () for figure in figures]
        rows.append([test_of(split), *cells, say(_NOTES[split.standing])])
    marked = 0 if splits[0].standing == "winner" else None
    return Table([say("Test"), *map(say, head), ()], rows, "<" + ">" * len(head) + "<", marked)


def _choice(formulas: Formulas, learner: Learner, node: Node, winner: Split) -> Iterator[Block]:
    measure = MEASURES["gini_gain" if formulas.by_gini else formulas.working.by]
    if node.average_gain is not None and node.gate is not None:
        gate = (
            "The average gain of the tests on offer is {}, so a test needs {} to compete on ratio."
        )
        yield Paragraph(
            say(gate, formulas.figure(node.average_gain), formulas.figure(max(node.gate, 0)))
        )
    gated = any(s.standing == "below average" and s.score > winner.score for s in node.splits)
    measure += " of those that compete" if gated else ""
    if node.n_tied:
        yield Paragraph(tie_of_columns(formulas, node, winner), "result")
    else:
        chosen = say(
            "{} has the highest {}, {}.", winner.name, measure, formulas.figure(winner.score)
        )
        yield Paragraph(chosen, "result")
    if winner.gain == 0:
        zero = "It gains nothing, but the tree grows on: two columns may tell together what neither tells alone."
        yield Paragraph(say(zero))
    yield from tie_of_thresholds(winner)
    yield from _penalty(formulas, learner, node, winner)
    yield from formulas.split(node, winner, brief=True)
    if node.agrees and node.grown and winner.threshold and node.grown.values != (winner.threshold,):
        lowered = "The threshold {} moves down to {}, the nearest value that the table holds."
        yield Paragraph(say(lowered, winner.threshold, node.grown.values[0]))
    if winner.blanks:
        known = amount(sum(node.counts) - sum(winner.blanks))
        shares = joined(f"{amount(sum(b.counts))}/{known}" for b in winner.branches)
        places = joined((outcome(b.clause) for b in winner.branches), ", ", " and ")
        shared = "A row with no {} goes down every branch, with {} of its weight to {}."
        yield Paragraph(say(shared, winner.name, shares, places))


def _penalty(formulas: Formulas, learner: Learner, node: Node, split: Split) -> Iterator[Block]:
    """C4.5's, which is a matter of record."""
    offer = split.offer
    if offer and offer.charge and learner.rules.blanks == SPREAD:
        cuts = "{} leave at least {} on each side."
        yield Paragraph(say(cuts, count(offer.n_cuts, "threshold"), count(offer.min_side)))
        bits = m.row(LOG2, THIN, m.number(amount(offer.n_cuts)))
        quotient = m.fraction(m.factor(bits), m.number(amount(sum(node.counts))))
        yield Equations([(m.name("Penalty"), equals(quotient, formulas.value(offer.charge)))])


def _children(
    formulas: Formulas, learner: Learner, node: Node, steps: dict[int, int]
) -> Iterator[Block]:
    def fate(child: Child) -> Text:
        if child.stop:
            return say("leaf {}: {}", child.prediction, _why_stopped(child.stop, learner))
        if child.node in steps:
            return say("step {}", str(steps[child.node]))
        return say("leaf {}: no test", child.prediction) if child.is_leaf else say("splits again")

    def classes(child: Child) -> Text:
        if not sum(child.counts):
            return ()
        few = sum(map(bool, child.counts)) <= 3
        return mix(formulas.working.classes, child.counts) if few else short_counts(child.counts)

    rows = [[condition(child.clause), classes(child), fate(child)] for child in node.children]
    yield Table([say("Branch"), say("Class counts"), say("Next")], rows, "<<<")
    if more := node.n_children - len(rows):
        left_out = count(more, "lighter branch is", "lighter branches are")
        yield Paragraph(say("{} not listed. `--all` lists them.", left_out), "aside")


def _tree(learner: Learner) -> Iterator[Block]:
    tree = learner.tree
    yield Heading(2, say("The tree: {}", count(tree.n_leaves, "leaf", "leaves")))
    depth = sum(level.stop <= _LISTED_NODES for level in tree.levels) - 1
    if depth or tree.n_nodes == 1:
        yield Listing(tree_text.text(tree, depth=depth))
    if depth < tree.depth:
        cut = (
            say("Shown to depth {} of {}.", str(depth), str(tree.depth))
            if depth
            else say("It is too wide to list.")
        )
        yield Paragraph(say("{} `gaintree train` prints more.", cut), "aside")
