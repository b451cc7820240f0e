"""Reduced-error pruning (Quinlan, 1987), against rows that the tree was not grown on.

A row that C4.5 shares among branches is judged by the answer of the whole tree, as `predict`
gives it. So no step can raise the error on these rows.
"""

from dataclasses import dataclass

import numpy as np

from gaintree.arrays import Floats, Ints, dot
from gaintree.learn.prune import Outcome, Pruning, Verdict
from gaintree.measures.ties import TIE
from gaintree.model.predict import Predictor
from gaintree.model.tree import SHARED, Tree
from gaintree.table.examples import Examples
from gaintree.threads import checkpoint


@dataclass
class _Visit:
    node: int
    rows: Ints
    parts: Floats  # of each row, what reaches the node
    above: "_Visit | None" = None
    places: Ints | None = None  # of its rows among those above
    # (rows, classes) what the subtree adds to each row's answer. None until its children are open.
    added: Floats | None = None


def prune_on_rows(pruning: Pruning, tree: Tree, validation: Examples) -> None:
    """From the bottom, make a leaf of each node where that errs no more. `tree` is the draft's."""
    draft, predictor = pruning.draft, Predictor(tree)
    in_draft, answers = draft.reachable(), predictor.probabilities(validation.features)
    stack, pruned = [_Visit(0, np.arange(validation.n_rows), np.ones(validation.n_rows))], []
    while stack:
        checkpoint()
        visit = stack[-1]
        node, rows = visit.node, visit.rows
        if visit.added is None and tree.n_children[node]:
            stack += reversed(_children(visit, tree, predictor, validation))
            continue
        stack.pop()
        added = own = visit.parts[:, None] * tree.value[node]
        if visit.added is not None and not (node == 0 and draft.fixed_root):
            simpler = answers[rows] - visit.added + own
            as_leaf, as_subtree = (
                _errors(tree, validation, rows, each) for each in (simpler, answers[rows])
            )
            outcome: Outcome = "pruned" if as_leaf <= as_subtree * (1 + TIE) else "kept"
            if outcome == "pruned":
                answers[rows] = simpler
                pruned.append(node)
            else:
                added = visit.added
            if pruning.log is not None:
                weight = float(validation.row_weights[rows].sum())
                figures = weight, as_leaf, as_leaf, as_subtree
                pruning.log.append(
                    Verdict(int(in_draft[node]), "validation errors", outcome, *figures)
                )
        if visit.above and visit.above.added is not None:
            visit.above.added[visit.places] += added
    draft.make_leaves(in_draft[pruned])


def _children(visit: _Visit, tree: Tree, predictor: Predictor, rows: Examples) -> list[_Visit]:
    """Sends the visit's rows on, and starts its `added` with those that stop at it."""
    node, children = visit.node, tree.children(visit.node)
    onward = predictor.walker.onward(node, rows.features, visit.rows)
    order = np.argsort(onward, kind="stable")
    unplaced, *groups = np.split(order, np.searchsorted(onward[order], children))
    visit.added, visits = np.zeros((len(onward), tree.value.shape[1])), []
    if tree.blank_branch[node] != SHARED:
        visit.added[unplaced], unplaced = tree.value[node], unplaced[:0]
    for child, group in zip(children, groups, strict=True):
        places = np.append(group, unplaced) if tree.share[child] else group
        parts = visit.parts[places]
        parts[len(group) :] *= tree.share[child]
        visits.append(_Visit(child, visit.rows[places], parts, visit, places))
    return visits


def _errors(tree: Tree, validation: Examples, rows: Ints, answers: Floats) -> float:
    """The weight of the wrong answers, times any costs. For a quantity, the squared error."""
    if validation.quantities is not None:
        losses = (answers[:, 0] - validation.quantities[rows]) ** 2
    else:
        labels = validation.labels[rows]
        losses = (tree.decide(answers) != labels).astype(np.float64)
        if tree.schema.costs:  # a class that training never saw comes last, and costs 1
            losses *= np.append(tree.schema.costs, 1)[labels]
    weights = validation.weights
    return float(losses.sum()) if weights is None else dot(losses, weights[rows])
