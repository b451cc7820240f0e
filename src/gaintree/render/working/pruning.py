"""The words for pruning decisions."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from gaintree.explanation.working import Learner
from gaintree.learn.bits import CLASS_BITS, CONFIDENCE, FINEST, saved_bits
from gaintree.learn.prune import Verdict
from gaintree.model.tree import Tree
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import Block, Grid, Heading, Paragraph, Text, joined, say
from gaintree.render.working.formulas import LOG2, TIMES, Formulas
from gaintree.render.working.phrases import amount, condition, count, rounded

_DECISIONS = {"kept": "keep", "pruned": "prune", "raised": "raise"}
_DONE = {"kept": "kept the split", "pruned": "made it a leaf", "raised": "raised a branch to here"}
_LEAF_COSTS = {
    False: "its entropy times its rows",
    True: "what the tests that were grown at it and below it would save",
}
_REASONS = {"size": "the tree must keep within its limit of leaves"}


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
            yield _table(formulas, learner, verdicts, steps)
    if others := Counter(v.outcome for v in learner.verdicts if v.node not in steps):
        tally = joined(f"{number:,} {outcome}" for outcome, number in sorted(others.items()))
        decisions = count(others.total(), "decision")
        yield Paragraph(
            say("At nodes that are not shown, {}: {}. `--all` shows them.", decisions, tally),
            "aside",
        )
    before, after = (count(t.n_leaves, "leaf", "leaves") for t in (learner.grown, learner.tree))
    result = say("Pruning takes the tree from {} to {}.", before, after)
    yield Paragraph(result if before != after else say("Pruning removes nothing."), "result")


def verdicts_in_words(verdicts: Sequence[Verdict]) -> Iterator[Block]:
    """Those on one node. A later one on the same basis makes one stale that changed nothing."""
    last = {verdict.basis: verdict for verdict in verdicts}
    for verdict in verdicts:
        if verdict.basis in _REASONS:
            yield Paragraph(say("Pruning made it a leaf: {}.", say(_REASONS[verdict.basis])))
        elif verdict.outcome == "raised" or verdict is last[verdict.basis]:
            yield Paragraph(_comparison(verdict))


def _comparison(verdict: Verdict) -> Text:
    digits = 4 if verdict.basis == "cost-complexity" else 2
    costs = [
        say("{} as a leaf", rounded(verdict.as_leaf, digits)),
        say("{} as a subtree", rounded(verdict.as_subtree, digits)),
    ]
    if _could_raise(verdict):
        raised = rounded(verdict.as_branch or 0, digits)
        costs.append(say("{} with its largest branch raised", raised))
    did = say(_DONE[verdict.outcome])
    return say("Pruning by {} {}: {}.", say(verdict.basis), did, joined(costs))


def pruning_rules(learner: Learner) -> Iterator[Block]:
    """How each pass that compares costs decides."""
    first = {verdict.basis: verdict for verdict in reversed(learner.verdicts)}
    for basis in dict.fromkeys(verdict.basis for verdict in learner.verdicts):
        if basis not in _REASONS:
            yield Paragraph(_rule(learner, first[basis]))


def _rule(learner: Learner, verdict: Verdict) -> Text:
    if verdict.basis == "training errors":
        return say("A subtree that makes no fewer training errors than a leaf is collapsed.")
    if verdict.basis == "cost-complexity":
        return say(
            "A leaf costs its impurity times its share of all rows, plus {}. From the bottom up, "
            "a node becomes a leaf if that costs no more than the leaves under it.",
            f"{learner.options.ccp_alpha:g}",
        )
    if verdict.basis == "validation errors":
        schema = learner.tree.schema
        errors = "errors, each times its cost," if schema.costs else "errors"
        return say(
            "Reduced-error pruning sends the validation rows down the tree, and adds up the {} on "
            "those that reach a node. From the bottom up, a node becomes a leaf if that errs no "
            "more than its subtree. The leaf's answer is still that of the training rows.",
            say("squared errors" if schema.is_quantity else errors),
        )
    if verdict.basis == "bits":
        return _by_bits(learner, verdict)
    rule = say(
        "Pruning by estimated errors takes a leaf's errors on new rows to be the upper limit of "
        "its training errors, at confidence {}. A subtree's are the sum of its leaves'. From the "
        "bottom up, a node becomes a leaf if that adds at most {} to the estimate.",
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


def _by_bits(learner: Learner, verdict: Verdict) -> Text:
    naming = verdict.rate * learner.rules.column_bits
    asked = math.log2(CONFIDENCE / (learner.options.confidence or CONFIDENCE))
    columns = m.number(amount(len(learner.tree.schema.attributes)))
    product = m.row(m.number(f"{verdict.rate:g}"), TIMES, LOG2, m.THIN, columns)
    parts = [say("{} for its column, which is {}", rounded(naming, 4), product)]
    if asked:
        parts.append(say("{} for the confidence", rounded(asked, 4)))
    if detail := round(verdict.common - naming - asked, 4):
        why = "because the whole tree saves so much" if verdict.rate < 1 else "to rule out chance"
        why = "for one more mean" if verdict.rate < 1 and learner.rules.of_quantity else why
        parts.append(say("{} {}", rounded(detail, 4), say(why)))
    rule = say(
        "Pruning counts bits. A leaf costs {}. A subtree costs what its leaves do and, for each "
        "test, {} times its charge times its rows, plus {}. From the bottom up, a node becomes a "
        "leaf if that costs no more.",
        say(_LEAF_COSTS[learner.rules.of_quantity]),
        f"{verdict.rate:g}",
        joined(parts, ", ", ", and "),
    )
    if learner.rules.of_quantity:
        return say("{} {}", rule, _saving())
    if len(learner.tree.schema.target.values) <= 2:
        return rule
    return say(
        "{} A test on over two classes also costs the bits that say which of them go left, right "
        "or both ways, and {} bits for each past two that goes both ways.",
        rule,
        f"{CLASS_BITS:.3f}",
    )


def _saving() -> Text:
    n, t = m.variable("n"), m.variable("t")
    inner = m.brackets(m.number("1"), m.operator("+"), m.fraction(m.square(t), n))
    return say(
        "A test on {} rows saves {} bits. Here {} is the difference of its two means over its "
        "standard error: the pooled one or Welch's, whichever is larger, after {} times the whole "
        "table's variance is added to each side's.",
        *(n, m.row(m.factor(m.fraction(n, m.number("2"))), m.THIN, LOG2, m.APPLIED, inner)),
        *(t, f"{FINEST:g}"),
    )


def _could_raise(verdict: Verdict) -> bool:
    """A largest branch that is a leaf costs what the node does as a leaf."""
    return verdict.as_branch not in (None, verdict.as_leaf)


def _saved(tree: Tree, node: int) -> float:
    """By the node's own test."""
    assert tree.moments is not None
    sides = (np.append(tree.weight[c], tree.moments[c])[None] for c in tree.children(node))
    return saved_bits(next(sides), next(sides), tree.moments[0, 1]).item()


def _table(
    formulas: Formulas, learner: Learner, verdicts: Sequence[Verdict], steps: dict[int, int]
) -> Grid:
    basis, raising = verdicts[0].basis, any(map(_could_raise, verdicts))
    are_counted = basis in ("training errors", "validation errors") and not formulas.of_quantity
    figure = amount if are_counted else formulas.figure

    def figures(verdict: Verdict) -> dict[str, str]:
        cells = {
            "Validation rows" if basis == "validation errors" else "Rows": amount(verdict.weight)
        }
        if basis == "estimated errors":
            cells["Errors"] = amount(verdict.errors)
        if basis == "bits" and formulas.of_quantity:
            cells["Saves"] = figure(_saved(learner.grown, verdict.node))
        cells |= {"As leaf": figure(verdict.as_leaf), "As subtree": figure(verdict.as_subtree)}
        if raising:
            cells["Raised"] = figure(verdict.as_branch or 0) if _could_raise(verdict) else ""
        return cells

    rows = []
    for verdict in verdicts:
        number = steps[verdict.node]
        path = formulas.working.nodes[number - 1].path
        place = condition(path[-1]) if path else say("the root")
        cells = ((cell,) if cell else () for cell in figures(verdict).values())
        rows.append([(str(number),), place, *cells, say(_DECISIONS[verdict.outcome])])
    head = figures(verdicts[0])
    return Grid([*map(say, ("Step", "Node", *head, "Decision"))], rows, f"><{'>' * len(head)}<")
