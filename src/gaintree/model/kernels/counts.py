"""A tree's class counts without their zeros, and the answers that follow from them."""

from typing import NamedTuple

import numpy as np

from gaintree.engine import entry
from gaintree.engine.types import Float64s, Int16s, Int64s, Matrix, Writable


class Held(NamedTuple):
    """The classes that each node has rows of, in order. Most nodes are small, and have few."""

    start: Int64s  # (nodes + 1,) each node's slice of the other two arrays
    label: Int16s
    amount: Float64s


@entry
def shrink_shares(
    nodes: Int64s,
    above: Int64s,
    weight: Float64s,
    held: Held,
    shrinkage: Float64s,
    value: Writable[Matrix[Float64s]],
) -> None:
    """Each node's class shares, with so many more rows of its parent's. An empty one has those.

    `above` is the parent's earlier place among the `nodes`, or -1. `value` starts as zeros.
    """
    for i in range(len(nodes)):
        node, own = np.uint64(nodes[i]), value[i]
        for at in range(np.uint64(held.start[node]), np.uint64(held.start[nodes[i] + 1])):
            own[np.uint16(held.label[at])] = held.amount[at]
        rows = 0.0 if above[i] < 0 else shrinkage[node] if weight[node] else 1.0
        parent, mixed = value[np.uint64(max(above[i], 0))], weight[node] + rows or 1.0
        for c in range(len(own)):
            own[c] = (own[c] + rows * parent[c]) / mixed
