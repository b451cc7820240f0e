"""Pruning that reads only a tree's counts: by any cost of a leaf, and to a number of leaves."""

import heapq
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.learn.draft import Draft
from gaintree.learn.encode import RowRanks
from gaintree.learn.kernels.prune import (
    add_to_ancestors,
    cost_by_size,
    measure_nodes,
    prune_by_cost,
)
from gaintree.learn.kernels.records import Rules
from gaintree.learn.options import Options
from gaintree.measures.ties import TIE
from gaintree.schema import Schema

# C4.5 collapses a subtree that saves fewer training errors than this.
_COLLAPSE_SLACK = 1e-3

Basis = Literal[
    "training errors", "estimated errors", "bits", "cost-complexity", "validation errors"
]
Outcome = Literal["kept", "pruned", "raised"]


@dataclass(frozen=True)
class Verdict:
    """One pruning decision. The simpler tree wins if it costs at most `slack` more."""

    node: int  # in the grown tree
    # What the costs are. "size" prunes without comparing any.
    basis: Basis | Literal["size"]
    outcome: Outcome
    weight: float
    errors: float  # of the node as a leaf; for a quantity, squared
    as_leaf: float = 0.0
    as_subtree: float = 0.0
    slack: float = 0.0
    # C4.5: the child with the most weight, and the cost with its subtree in the node's place.
    largest: int | None = None
    as_branch: float | None = None
    # GainTree: a split costs `rate` times the bits that name its test, and `common` bits more.
    rate: float = 0.0
    common: float = 0.0


# Where the verdicts go, if anybody asks for them.
Log = list[Verdict] | None


@dataclass
class Pruning:
    """What a policy's pruning steps work on. One that the options turn off does nothing."""

    draft: Draft
    schema: Schema
    options: Options
    rules: Rules
    log: Log = None
    rows: RowRanks | None = None  # only for a policy that needs them


def collapse(pruning: Pruning) -> None:
    """C4.5 drops a subtree that makes no fewer training errors than a leaf."""
    draft, log = pruning.draft, pruning.log
    _, errors = draft.weights_and_errors()
    verdicts: Log = None if log is None else []
    prune_by(draft, errors, _COLLAPSE_SLACK, "training errors", verdicts)
    if log is not None and verdicts:
        left = set(draft.reachable().tolist())
        log.extend(v for v in verdicts if v.outcome == "pruned" and v.node in left)


def drop_weak_splits(pruning: Pruning) -> None:
    """As if growth had stopped at each split that lowers the tree's impurity by too little."""
    if least := pruning.options.min_impurity_decrease:
        draft = pruning.draft
        order, impurities = draft.reachable(), impurities_of(pruning) / weights_of(pruning)[0]
        parents = np.repeat(order, draft.nodes["n_children"][order])
        left = np.bincount(parents, impurities[order[1:]], len(impurities))
        draft.make_leaves(order[(impurities - left)[order] < least * (1 - TIE)])


def prune_by_complexity(pruning: Pruning) -> None:
    """The subtree with the least impurity + alpha * leaves (Breiman et al., 1984)."""
    if alpha := float(pruning.options.ccp_alpha or 0):
        draft = pruning.draft
        costs = impurities_of(pruning) / weights_of(pruning)[0] + alpha
        prune_by(draft, costs, TIE * alpha, "cost-complexity", pruning.log)


def weights_of(pruning: Pruning) -> Floats:
    return pruning.draft.weights_and_errors()[0]


def impurities_of(pruning: Pruning) -> Floats:
    """Each node's, times its weight: for a quantity, its squared error."""
    draft = pruning.draft
    if pruning.rules.of_quantity:
        return draft.weights_and_errors()[1]
    impurities = np.empty(len(draft.nodes))
    measure_nodes(draft.nodes, draft.held, pruning.rules.criterion, impurities)
    return impurities


def prune_by(
    draft: Draft,
    as_leaf: Floats,
    slack: float,
    basis: Basis,
    log: Log,
    per_split: Floats | float = 0.0,
) -> Floats:
    """From the bottom, make a leaf of each node that costs no more so. Returns subtrees' costs."""
    splits = [] if log is None else _children_first(draft)
    as_subtree = np.zeros(len(as_leaf)) + per_split
    root = draft.nodes[0].copy()
    prune_by_cost(draft.nodes, as_leaf, slack, as_subtree)
    if draft.fixed_root:
        draft.nodes[0], splits = root, splits[:-1]
    if log is not None:
        weights, errors = (figures.tolist() for figures in draft.weights_and_errors())
        for node in splits:
            outcome: Outcome = "kept" if draft.nodes["n_children"][node] else "pruned"
            costs = float(as_leaf[node]), float(as_subtree[node]), slack
            log.append(Verdict(node, basis, outcome, weights[node], errors[node], *costs))
    return as_subtree


def _children_first(draft: Draft) -> list[int]:
    splits, stack = [], [0]
    while stack:
        node = stack.pop()
        if children := _children(draft, node):
            splits.append(node)
            stack.extend(children)
    return splits[::-1]


def _children(draft: Draft, node: int) -> range:
    first = int(draft.nodes["first_child"][node])
    return range(first, first + int(draft.nodes["n_children"][node]))


def _cut_to_size(draft: Draft, nodes: Ints, log: Log) -> None:
    nodes = nodes[draft.nodes["n_children"][nodes] > 0]
    if log is not None:
        weights, errors = (figures.tolist() for figures in draft.weights_and_errors())
        log.extend(Verdict(n, "size", "pruned", weights[n], errors[n]) for n in nodes.tolist())
    draft.make_leaves(nodes)


def keep_best_first(pruning: Pruning) -> None:
    """Keep the splits that a binary tree would make if it always made the best one next."""
    draft, n_leaves, log = pruning.draft, pruning.options.max_leaf_nodes, pruning.log
    if not n_leaves:
        return
    impurities = impurities_of(pruning)
    if pruning.rules.of_quantity:  # so that ties do not depend on its unit
        impurities *= weights_of(pruning)[0] / (impurities[0] or 1)
    frontier = [0]
    open_nodes: list[tuple[float, int, int]] = []
    for step in range(n_leaves - 1):
        for node in frontier:
            if children := _children(draft, node):
                gained = impurities[node] - impurities[children.start : children.stop].sum()
                # Ties go to the older node. Its number would not do: that depends on threads.
                heapq.heappush(open_nodes, (-round(gained, 9), step, node))
        frontier = list(_children(draft, heapq.heappop(open_nodes)[2])) if open_nodes else []
        if not frontier:
            break
    _cut_to_size(draft, np.array([*frontier, *(node for *_, node in open_nodes)], np.int64), log)


class Sizes:
    """The cheapest parts of a binary tree, with each number of leaves up to `most`."""

    def __init__(self, draft: Draft, most: int, as_leaf: Floats, per_split: Floats) -> None:
        n_leaves = (draft.nodes["n_children"] == 0).astype(np.float64)
        add_to_ancestors(draft.nodes, n_leaves)
        self._starts = np.zeros(len(n_leaves) + 1, np.int64)
        np.cumsum(np.minimum(n_leaves, most).astype(np.int64), out=self._starts[1:])
        costs = np.full(self._starts[-1], np.inf)
        self._on_left = np.empty(len(costs), np.int64)
        cost_by_size(draft.nodes, as_leaf, per_split, self._starts, costs, self._on_left)
        self.cost = float(costs[: self._starts[1]].min())
        self.n_leaves = int((costs <= self.cost + TIE).argmax()) + 1

    def shared(self, node: int, n_leaves: int) -> tuple[int, int]:
        """Between the node's two children."""
        on_left = int(self._on_left[self._starts[node] + n_leaves - 1])
        return on_left, n_leaves - on_left


def keep_cheapest(draft: Draft, most: int, as_leaf: Floats, log: Log) -> None:
    """Cut a binary tree to its cheapest part with at most so many leaves."""
    if draft.fixed_root and draft.nodes["n_children"][0] and most > 1:
        as_leaf = np.append(np.inf, as_leaf[1:])
    sizes = Sizes(draft, most, as_leaf, np.zeros(len(as_leaf)))
    leaves, stack = [], [(0, sizes.n_leaves)]
    while stack:
        node, n_leaves = stack.pop()
        if n_leaves == 1:
            leaves.append(node)
        else:
            stack.extend(zip(_children(draft, node), sizes.shared(node, n_leaves), strict=True))
    _cut_to_size(draft, np.array(leaves), log)
