"""Passes over a grown tree that need only its counts. A child always stands after its parent."""

import math

from gaintree.arrays import Floats
from gaintree.engine import entry, kernel
from gaintree.engine.types import (
    Float64s,
    Int64s,
    Writable,
)
from gaintree.learn.kernels.criterion import impurity
from gaintree.learn.kernels.grow import make_leaf
from gaintree.learn.kernels.held import DraftCounts, amounts_of
from gaintree.learn.kernels.records import NodeRecords
from gaintree.measures.ties import C45_TIE, TIE


@kernel
def majority_weight(counts: Floats) -> float:
    best = 0.0
    for count in counts:
        if count - best > C45_TIE:
            best = count
    return best


@kernel
def _margin_from_one_error(n: float, errors: float, z: float) -> float:
    if errors + 0.5 >= n:
        return max(n - errors, 0.0)
    p = (errors + 0.5) / n
    spread = z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    return n * (p + z * z / (2 * n) + spread) / (1 + z * z / n) - errors


@kernel
def estimated_errors(counts: Floats, confidence: float, z: float) -> float:
    """C4.5's pessimistic estimate: the upper confidence limit of a leaf's errors."""
    n = 0.0
    for count in counts:
        n += count
    if n < C45_TIE:
        return 0.0
    errors = n - majority_weight(counts)
    if errors >= 1:
        return errors + _margin_from_one_error(n, errors, z)
    flawless = n * (1 - math.pow(confidence, 1 / n))
    return errors + flawless + errors * (_margin_from_one_error(n, 1.0, z) - flawless)


@entry
def weigh_nodes(
    nodes: NodeRecords, held: DraftCounts, weights: Writable[Float64s], errors: Writable[Float64s]
) -> None:
    """`errors` are the weight outside each one's largest class."""
    for i in range(len(nodes)):
        [counts], weight, majority = amounts_of(nodes[i], held), 0.0, 0.0
        for count in counts:
            weight, majority = weight + count, max(majority, count)
        weights[i], errors[i] = weight, weight - majority


@entry
def measure_nodes(
    nodes: NodeRecords, held: DraftCounts, criterion: int, impurities: Writable[Float64s]
) -> None:
    for i in range(len(nodes)):
        [counts] = amounts_of(nodes[i], held)
        impurities[i] = impurity(counts, criterion)


@entry
def prune_by_cost(
    nodes: Writable[NodeRecords], as_leaf: Float64s, slack: float, as_subtree: Writable[Float64s]
) -> None:
    """From the bottom, make a leaf of each node that costs no more so than with its subtree.

    `as_subtree` starts as the cost of each node's own split.
    """
    for i in range(len(nodes) - 1, -1, -1):
        node = nodes[i]
        for child in range(node["first_child"], node["first_child"] + node["n_children"]):
            as_subtree[i] += as_subtree[child] if nodes[child]["n_children"] else as_leaf[child]
        if node["n_children"] and as_leaf[i] <= as_subtree[i] + slack:
            make_leaf(node)


@entry
def cost_by_size(
    nodes: NodeRecords,
    as_leaf: Float64s,
    per_split: Float64s,
    starts: Int64s,
    costs: Writable[Float64s],
    on_left: Writable[Int64s],
) -> None:
    """In a binary tree, costs[starts[node] + k] is the node's least with k + 1 leaves.

    `on_left` of them are its first child's. `costs` start as infinite.
    """
    for i in range(len(nodes) - 1, -1, -1):
        own, child = costs[starts[i] : starts[i + 1]], nodes[i]["first_child"]
        own[0] = as_leaf[i]
        if nodes[i]["n_children"]:
            left = costs[starts[child] : starts[child + 1]]
            right = costs[starts[child + 1] : starts[child + 2]]
            for a in range(len(left)):
                for b in range(min(len(right), len(own) - a - 1)):
                    if left[a] + right[b] + per_split[i] < own[a + b + 1] - TIE:
                        own[a + b + 1] = left[a] + right[b] + per_split[i]
                        on_left[starts[i] + a + b + 1] = a + 1


@entry
def add_to_ancestors(nodes: NodeRecords, amounts: Writable[Float64s]) -> None:
    for i in range(len(nodes) - 1, -1, -1):
        for branch in range(nodes[i]["n_children"]):
            amounts[i] += amounts[nodes[i]["first_child"] + branch]
