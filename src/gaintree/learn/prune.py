"""Pruning: C4.5's, GainTree's, cost-complexity, and to a number of leaves."""

import heapq
import math
from dataclasses import dataclass
from functools import reduce
from statistics import NormalDist
from typing import Literal

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.learn.draft import Draft
from gaintree.learn.encode import Encoding, row_cells
from gaintree.learn.kernels.cells import rank_of, row_of
from gaintree.learn.kernels.criterion import ENTROPY
from gaintree.learn.kernels.prune import estimate_errors, measure_impurity, prune_by_cost
from gaintree.learn.kernels.raising import (
    SLACK,
    VERDICT,
    VISIT,
    Pruner,
    prune_and_raise,
    prune_twigs,
)
from gaintree.learn.kernels.records import Encoded, Rules
from gaintree.learn.options import Options
from gaintree.measures.ties import TIE
from gaintree.model.family import GAINTREE
from gaintree.model.tree import Tree
from gaintree.schema import Schema
from gaintree.table.table import Examples

# C4.5 collapses a subtree that saves fewer training errors than this.
_COLLAPSE_SLACK = 1e-3

COLUMN_RATE = 0.75
CLASS_BITS = math.log2(3)

Basis = Literal["training errors", "estimated errors", "bits", "cost-complexity"]
Outcome = Literal["kept", "pruned", "raised"]
_OUTCOMES: tuple[Outcome, ...] = ("kept", "pruned", "raised")


@dataclass(frozen=True)
class Verdict:
    """One pruning decision. The simpler tree wins if it costs at most `slack` more."""

    node: int  # in the grown tree
    # What the costs are. "agreement" and "size" prune without comparing any.
    basis: Basis | Literal["agreement", "size"]
    outcome: Outcome
    weight: float
    errors: float
    as_leaf: float = 0.0
    as_subtree: float = 0.0
    slack: float = 0.0
    # C4.5: the child with the most weight, and the cost with its subtree in the node's place.
    largest: int | None = None
    as_branch: float | None = None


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
    rows: "RowRanks | None" = None  # only for a policy that needs them


def collapse(pruning: Pruning) -> None:
    """C4.5 drops a subtree that makes no fewer training errors than a leaf."""
    draft, log = pruning.draft, pruning.log
    errors = np.einsum("nc->n", draft.counts) - reduce(np.maximum, draft.counts.T)
    verdicts: Log = None if log is None else []
    _prune(draft, errors, _COLLAPSE_SLACK, "training errors", verdicts)
    if log is not None and verdicts:
        left = set(draft.reachable().tolist())
        log.extend(v for v in verdicts if v.outcome == "pruned" and v.node in left)


def prune_gaintree(pruning: Pruning) -> None:
    draft, options, log = pruning.draft, pruning.options, pruning.log
    confidence = options.confidence or 0.0
    if options.prune:
        prune_by_bits(draft, COLUMN_RATE * pruning.rules.column_bits, log)
        prune_by_estimates(draft, confidence, log)
    if options.max_leaf_nodes:
        keep_cheapest(draft, options.max_leaf_nodes, error_estimates(draft.counts, confidence), log)
    if options.prune:
        merge_agreeing_leaves(draft, draft.tree(pruning.schema, GAINTREE, None), log)


def prune_by_estimates(draft: Draft, confidence: float, log: Log) -> None:
    _prune(draft, error_estimates(draft.counts, confidence), SLACK, "estimated errors", log)


def prune_by_bits(draft: Draft, column_bits: float, log: Log) -> None:
    """A subtree must save more bits, in telling the classes, than it takes to name its splits."""
    per_split = draft.nodes["bits"] + column_bits + _class_bits(draft)
    _prune(draft, _impurities(draft, ENTROPY), TIE, "bits", log, per_split)


def _class_bits(draft: Draft) -> Floats:
    """For each split of over two classes, what it takes to say how it sorts them.

    With many classes, chance alone gives a small branch few of them, which would look like gain.
    """
    present, bits = draft.counts > 0, np.zeros(len(draft.nodes))
    at = np.flatnonzero((draft.nodes["n_children"] > 0) & (present.sum(axis=1) > 2))
    left, right = (present[draft.nodes["first_child"][at] + side] for side in (0, 1))
    sizes = [way.sum(axis=1) for way in (left & right, left & ~right, right & ~left)]
    log_factorial = np.append(0, np.log2(np.arange(1, present.shape[1] + 1)).cumsum())
    ways = log_factorial[sum(sizes)] - log_factorial[sizes].sum(axis=0)
    bits[at] = ways + CLASS_BITS * np.maximum(sizes[0] - 2, 0)
    return bits


def prune_by_complexity(pruning: Pruning) -> None:
    """The subtree with the least impurity + alpha * leaves (Breiman et al., 1984)."""
    if alpha := float(pruning.options.ccp_alpha or 0):
        draft = pruning.draft
        costs = _impurities(draft, pruning.rules.criterion) / draft.counts[0].sum() + alpha
        _prune(draft, costs, TIE * alpha, "cost-complexity", pruning.log)


def error_estimates(counts: Floats, confidence: float) -> Floats:
    estimates = np.empty(len(counts))
    estimate_errors(counts, *_limit(confidence), estimates)
    return estimates


def _limit(confidence: float) -> tuple[float, float]:
    """The confidence as J48 holds it, in 32 bits, and its normal quantile."""
    held = max(float(np.float32(confidence)), 1e-30)
    return held, -NormalDist().inv_cdf(held)


def _impurities(draft: Draft, criterion: int) -> Floats:
    impurities = np.empty(len(draft.nodes))
    measure_impurity(draft.counts, criterion, impurities)
    return impurities


def _prune(
    draft: Draft,
    as_leaf: Floats,
    slack: float,
    basis: Basis,
    log: Log,
    per_split: Floats | float = 0.0,
) -> None:
    splits = [] if log is None else _children_first(draft)
    as_subtree = np.zeros(len(as_leaf)) + per_split
    prune_by_cost(draft.nodes, as_leaf, slack, as_subtree)
    if log is not None:
        for node in splits:
            outcome: Outcome = "kept" if draft.nodes["n_children"][node] else "pruned"
            costs = float(as_leaf[node]), float(as_subtree[node]), slack
            log.append(Verdict(node, basis, outcome, *_weight_and_errors(draft, node), *costs))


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


def _weight_and_errors(draft: Draft, node: int) -> tuple[float, float]:
    counts = draft.counts[node]
    return float(counts.sum()), float(counts.sum() - counts.max())


def _cut(draft: Draft, nodes: Ints, basis: Literal["agreement", "size"], log: Log) -> None:
    nodes = nodes[draft.nodes["n_children"][nodes] > 0]
    if log is not None:
        log.extend(
            Verdict(n, basis, "pruned", *_weight_and_errors(draft, n)) for n in nodes.tolist()
        )
    draft.make_leaves(nodes)


def merge_agreeing_leaves(draft: Draft, tree: Tree, log: Log) -> None:
    """In a binary tree, remove the splits between two leaves of one class."""
    answer = np.where(tree.n_children == 0, tree.prediction, -1 - np.arange(tree.n_nodes))
    merged = []
    while len(agreeing := tree.parent[1::2][answer[1::2] == answer[2::2]]):
        merged.append(agreeing)
        answer[agreeing] = tree.prediction[agreeing]
        answer[tree.first_child[agreeing]] = -1 - tree.first_child[agreeing]
    if merged:
        _cut(draft, draft.reachable()[np.concatenate(merged)], "agreement", log)


def keep_best_first(pruning: Pruning) -> None:
    """Keep the splits that a binary tree would make if it always made the best one next."""
    draft, n_leaves, log = pruning.draft, pruning.options.max_leaf_nodes, pruning.log
    if not n_leaves:
        return
    impurities = _impurities(draft, pruning.rules.criterion)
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
    _cut(draft, np.array([*frontier, *(node for *_, node in open_nodes)], np.int64), "size", log)


def keep_cheapest(draft: Draft, n_leaves: int, as_leaf: Floats, log: Log) -> float:
    """Cut a binary tree to its cheapest part with at most `n_leaves`, and return that cost."""
    # cheapest[node][k] is the least cost with k + 1 leaves; on_left[node][k] of them go left.
    cheapest: dict[int, Floats] = {}
    on_left: dict[int, Ints] = {}
    for node in _children_first(draft):
        left, right = (cheapest.pop(c, as_leaf[c : c + 1]) for c in _children(draft, node))
        size = min(len(left) + len(right), n_leaves)
        costs, on_left[node] = np.full(size, np.inf), np.zeros(size, np.int64)
        costs[0] = as_leaf[node]
        short, long = sorted((left, right), key=len)
        for taken, cost in enumerate(short[: size - 1], start=1):
            joined = cost + long[: size - taken]
            better = taken + np.flatnonzero(joined < costs[taken : taken + len(joined)] - TIE)
            costs[better] = joined[better - taken]
            on_left[node][better] = taken if short is left else better + 1 - taken
        cheapest[node] = costs

    costs = cheapest.get(0, as_leaf[:1])
    leaves, stack = [], [(0, int(np.argmax(costs <= costs.min() + TIE)) + 1)]
    while stack:
        node, allowed = stack.pop()
        if allowed == 1:
            leaves.append(node)
        else:
            taken = int(on_left[node][allowed - 1])
            stack.extend(zip(_children(draft, node), (taken, allowed - taken), strict=True))
    _cut(draft, np.array(leaves), "size", log)
    return float(costs.min())


@dataclass(frozen=True)
class RowRanks:
    """What raising needs of an encoding, which the grower uses up."""

    examples: Examples
    data: Encoded
    ranks: Array
    row_start: Ints


def row_ranks(examples: Examples, encoding: Encoding) -> RowRanks:
    rows, listed, data = encoding.rows, encoding.listed, encoding.data
    if len(data.n_stored):
        ranks = rank_of(listed)[np.argsort(row_of(listed), kind="stable")].astype(np.int32)
        return RowRanks(examples, data, ranks, np.append(0, np.cumsum(data.n_stored)))
    ranks = np.empty(len(listed), np.int32)
    for start in range(0, len(listed), len(rows)):
        cells = listed[start : start + len(rows)]
        ranks[start:][row_of(cells)] = rank_of(cells)
    return RowRanks(examples, data, ranks, np.empty(0, np.int64))


def prune_with_raising(pruning: Pruning) -> None:
    """C4.5's pruning by estimated errors."""
    draft, table, log = pruning.draft, pruning.rows, pruning.log
    if not (pruning.options.prune and table):
        return
    examples, data, confidence = table.examples, table.data, pruning.options.confidence or 0.0
    if log is None:  # a shortcut, which would put the verdicts out of their order
        prune_twigs(draft.nodes, draft.counts, *_limit(confidence))
        draft = draft.ordered()
    n_rows, n_nodes = examples.n_rows, len(draft.nodes)
    room, n_logged = 10 * n_rows, 0 if log is None else 2 * n_nodes
    while True:
        pruner = Pruner(
            draft.nodes.copy(),
            draft.counts.copy(),
            table.ranks,
            table.row_start,
            np.zeros(n_nodes, VISIT),
            np.empty(n_nodes, np.int64),
            np.empty(room, np.int64),
            np.empty(room),
            np.empty(draft.counts.shape[1]),
            np.empty(n_logged, VERDICT),
            *_limit(confidence),
        )
        pruner.rows[:n_rows] = row_cells(examples)
        pruner.weights[:n_rows] = 1 if examples.weights is None else examples.weights
        n_verdicts = prune_and_raise(data, n_rows, pruner)
        if n_verdicts < 0:
            room *= 3
        elif log is not None and n_verdicts > n_logged:
            n_logged = n_verdicts
        else:
            break
    if log is not None:
        for node, largest, outcome, *numbers, as_branch in pruner.verdicts[:n_verdicts].tolist():
            weight, errors, as_leaf, as_subtree = numbers
            costs = as_leaf, as_subtree, SLACK, largest, as_branch
            log.append(
                Verdict(node, "estimated errors", _OUTCOMES[outcome], weight, errors, *costs)
            )
    pruning.draft = Draft(pruner.nodes, pruner.counts, draft.subsets)
