"""Reduced-error pruning (Quinlan, 1987), against rows that the tree was not grown on.

Most rows take one path, so their errors at each node are known beforehand. A row that C4.5 shares
among branches is judged by the answer of the whole tree, as `predict` gives it. So no step can
raise the error on these rows.
"""

from dataclasses import dataclass, field

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.learn.prune import Outcome, Pruning, Verdict
from gaintree.measures.ties import TIE
from gaintree.model.predict import Predictor
from gaintree.model.tree import SHARED, Tree
from gaintree.table.examples import Examples
from gaintree.threads import checkpoint


def prune_on_rows(pruning: Pruning, tree: Tree, validation: Examples) -> None:
    """From the bottom, make a leaf of each node where that errs no more. `tree` is the draft's."""
    draft, predictor = pruning.draft, Predictor(tree)
    in_draft, ends = draft.reachable(), predictor.ends(validation.features)
    is_shared = tree.blank_branch[ends] == SHARED
    weights, as_leaves, as_subtrees = _on_paths(tree, validation, ends, np.flatnonzero(~is_shared))
    shared = _SharedRows(tree, predictor, validation.take(np.flatnonzero(is_shared)))
    stack, pruned = [(0, False)], []
    while stack:
        node, is_open = stack.pop()
        children = tree.children(node)
        if children and not is_open:
            checkpoint()
            shared.send_on(node)
            stack += [(node, True), *((child, False) for child in reversed(children))]
            continue
        if node == 0 and draft.fixed_root:
            break
        is_leaf = True
        if children:
            as_subtrees[node] += sum(as_subtrees[children.start : children.stop])
            weight, as_leaf, as_subtree = shared.errors_at(node)
            as_leaf, as_subtree = as_leaf + as_leaves[node], as_subtree + as_subtrees[node]
            if is_leaf := as_leaf <= as_subtree * (1 + TIE):
                as_subtrees[node] = as_leaves[node]
                pruned.append(node)
            if pruning.log is not None:
                outcome: Outcome = "pruned" if is_leaf else "kept"
                figures = weight + weights[node], as_leaf, as_leaf, as_subtree
                pruning.log.append(
                    Verdict(int(in_draft[node]), "validation errors", outcome, *figures)
                )
        shared.leave(node, is_leaf)
    draft.make_leaves(in_draft[pruned])


def _on_paths(tree: Tree, validation: Examples, ends: Ints, rows: Ints) -> list[list[float]]:
    """By node: the weight of the rows that reach it, their errors, and those of any that stay."""
    decided = tree.value[:, 0] if tree.schema.is_quantity else tree.prediction
    weights, errors, of_ends = sums = np.zeros((3, tree.n_nodes))
    at, row_weights = ends[rows], validation.row_weights
    np.add.at(of_ends, at, _errors(tree, validation, rows, decided[at]))
    while len(at):
        checkpoint()
        np.add.at(weights, at, row_weights[rows])
        np.add.at(errors, at, _errors(tree, validation, rows, decided[at]))
        rows, at = rows[at > 0], tree.parent[at[at > 0]]
    return [own.tolist() for own in sums]


@dataclass
class _Visit:
    rows: Ints
    parts: Floats  # of each row, what reaches the node
    places: Ints  # of its rows among the parent's
    added: Floats = field(init=False)  # (rows, classes) what its children add to each answer


class _SharedRows:
    """Nodes are taken depth first. Only those that a row reaches have a visit."""

    def __init__(self, tree: Tree, predictor: Predictor, rows: Examples) -> None:
        self.tree, self.walker, self.rows = tree, predictor.walker, rows
        self.answers, self.weights = predictor.probabilities(rows.features), rows.row_weights
        every = np.arange(rows.n_rows)
        self.visits = {0: _Visit(every, np.ones(len(every)), every)} if len(every) else {}

    def send_on(self, node: int) -> None:
        if not (visit := self.visits.get(node)):
            return
        children, share = self.tree.children(node), self.tree.share
        onward = self.walker.onward(node, self.rows.features, visit.rows)
        order = np.argsort(onward, kind="stable")
        blanks, *groups = np.split(order, np.searchsorted(onward[order], children))
        visit.added = np.zeros((len(onward), self.tree.n_answers))
        for child, group in zip(children, groups, strict=True):
            if len(places := np.append(group, blanks) if share[child] else group):
                parts = visit.parts[places]
                parts[len(group) :] *= share[child]
                self.visits[child] = _Visit(visit.rows[places], parts, places)

    def errors_at(self, node: int) -> tuple[float, float, float]:
        """The rows' weight, and their errors with the node as a leaf and as it is."""
        if not (visit := self.visits.get(node)):
            return 0.0, 0.0, 0.0
        as_leaf, as_subtree = (
            float(_errors(self.tree, self.rows, visit.rows, self.tree.decide(answers)).sum())
            for answers in (self._simpler(node), self.answers[visit.rows])
        )
        return float(self.weights[visit.rows].sum()), as_leaf, as_subtree

    def leave(self, node: int, is_leaf: bool) -> None:
        if not (visit := self.visits.get(node)):
            return
        if is_leaf and self.tree.n_children[node]:
            self.answers[visit.rows] = self._simpler(node)
        if node:
            above = self.visits[self.tree.parent.item(node)]
            above.added[visit.places] += self._own(node) if is_leaf else visit.added
        del self.visits[node]

    def _own(self, node: int) -> Floats:
        own: Floats = self.visits[node].parts[:, None] * self.tree.values_of([node])
        return own

    def _simpler(self, node: int) -> Floats:
        visit = self.visits[node]
        simpler: Floats = self.answers[visit.rows] - visit.added + self._own(node)
        return simpler


def _errors(tree: Tree, validation: Examples, rows: Ints, decided: Array) -> Floats:
    """Each row's weight times the cost of a wrong class or, for a quantity, the squared error."""
    losses: Floats
    if validation.quantities is not None:
        losses = (decided - validation.quantities[rows]) ** 2
    else:
        labels = validation.labels[rows]
        losses = (decided != labels).astype(np.float64)
        if tree.schema.costs:  # a class that training never saw comes last, and costs 1
            losses *= np.append(tree.schema.costs, 1)[labels]
    return losses if validation.weights is None else losses * validation.weights[rows]
