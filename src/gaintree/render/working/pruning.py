"""The words for pruning decisions."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gaintree.explanation.working import Learner
from gaintree.learn.prune import Verdict
from gaintree.render.working.document import Block, Heading, Paragraph, Table, Text, joined, say
from gaintree.render.working.formulas import Formulas
from gaintree.render.working.phrases import amount, condition, count, rounded

_DECISIONS = {"kept": "keep", "pruned": "make a leaf", "raised": "raise the branch"}
_REASONS = {
    "agreement": "its leaves all predict one class",
    "size": "the tree must keep within its limit of leaves",
}


def pruning(formulas: Formulas, learner: Learner, steps: dict[int, int]) -> Iterator[Block]:
    if not learner.verdicts:
        return
    yield Heading(2, say("Pruning"))
    shown = [verdict for verdict in learner.verdicts if verdict.node in steps]
    for basis in dict.fromkeys(verdict.basis for verdict in shown):
        verdicts = [verdict for verdict in shown if verdict.basis == basis]
        if basis in _REASONS:
            nodes = joined((str(steps[verdict.node]) for verdict in verdicts), ", ", " and ")
            each = "Step {} becomes" if len(verdicts) == 1 else "Each of steps {} becomes"
            yield Paragraph(say(each + " a leaf: {}.", nodes, say(_REASONS[basis])))
        else:
            yield Paragraph(_rule(learner, verdicts[0]))
            yield _table(formulas, verdicts, steps)
    if others := Counter(v.outcome for v in learner.verdicts if v.node not in steps):
        tally = joined(f"{number:,} {outcome}" for outcome, number in sorted(others.items()))
        decisions = count(others.total(), "decision")
        yield Paragraph(say("At nodes that are not shown, {}: {}.", decisions, tally), "aside")
    before, after = (count(t.n_leaves, "leaf", "leaves") for t in (learner.grown, learner.tree))
    result = say("Pruning takes the tree from {} to {}.", before, after)
    yield Paragraph(result if before != after else say("Pruning keeps all {}.", after), "result")


def verdict_in_words(verdict: Verdict) -> Text:
    if verdict.basis in _REASONS:
        return say("Pruning made it a leaf: {}.", say(_REASONS[verdict.basis]))
    digits = 4 if verdict.basis == "cost-complexity" else 2
    costs = [
        say("{} as a leaf", rounded(verdict.as_leaf, digits)),
        say("{} as a subtree", rounded(verdict.as_subtree, digits)),
    ]
    if _could_raise(verdict):
        costs.append(
            say("{} with its largest branch raised", rounded(verdict.as_branch or 0, digits))
        )
    did = {
        "kept": "kept the split",
        "pruned": "made it a leaf",
        "raised": "raised a branch to here",
    }
    basis = verdict.basis.capitalize()
    return say("Pruning {}. {}: {}.", did[verdict.outcome], basis, joined(costs))


def _rule(learner: Learner, verdict: Verdict) -> Text:
    if verdict.basis == "training errors":
        return say("A subtree that makes no fewer training errors than a leaf is collapsed.")
    if verdict.basis == "cost-complexity":
        return say(
            "A leaf costs its impurity times its share of all rows, plus {}. From the bottom up, "
            "a node becomes a leaf if that costs no more than the leaves under it.",
            f"{learner.options.ccp_alpha:g}",
        )
    if verdict.basis != "estimated errors":
        return say(
            "From the bottom up, a node becomes a leaf if that costs no more, in {}.", verdict.basis
        )
    rule = say(
        "A leaf's errors on new rows are estimated by the upper limit of its training errors, at "
        "confidence {}. A subtree's estimate is the sum of its leaves'. From the bottom up, a node "
        "becomes a leaf if that adds at most {} to the estimate.",
        f"{learner.options.confidence:g}",
        f"{verdict.slack:g}",
    )
    if verdict.as_branch is None:
        return rule
    return say(
        "{} On the same terms its largest branch may be raised into its place: that takes all its "
        "rows, and is pruned again.",
        rule,
    )


def _could_raise(verdict: Verdict) -> bool:
    """A largest branch that is a leaf costs what the node does as a leaf."""
    return verdict.as_branch not in (None, verdict.as_leaf)


def _table(formulas: Formulas, verdicts: Sequence[Verdict], steps: dict[int, int]) -> Table:
    raising = any(map(_could_raise, verdicts))
    figure = amount if verdicts[0].basis == "training errors" else formulas.figure
    rows = []
    for verdict in verdicts:
        path = formulas.working.nodes[steps[verdict.node] - 1].path
        costs = [figure(verdict.as_leaf), figure(verdict.as_subtree)]
        costs += [figure(verdict.as_branch or 0) if _could_raise(verdict) else ""] * raising
        figures = (
            (cell,) if cell else ()
            for cell in (amount(verdict.weight), amount(verdict.errors), *costs)
        )
        place = condition(path[-1]) if path else say("the root")
        rows.append(
            [(str(steps[verdict.node]),), place, *figures, say(_DECISIONS[verdict.outcome])]
        )
    head = [
        "Step",
        "Node",
        "Rows",
        "Errors",
        "As leaf",
        "As subtree",
        *["Raised"] * raising,
        "Decision",
    ]
    return Table([say(name) for name in head], rows, "><" + ">" * (4 + raising) + "<")
