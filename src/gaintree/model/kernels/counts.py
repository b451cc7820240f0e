"""A tree's class counts without their zeros, and the answers that follow from them."""

from typing import NamedTuple

import numpy as np

from gaintree.engine import entry
from gaintree.engine.types import Float64s, Int16s, Int32s, Int64s, Matrix, Writable


class Held(NamedTuple):
    """The classes that each node has rows of, in order. Most nodes are small, and have few."""

    start: Int64s  # (nodes + 1,) each node's slice of the other two arrays
    label: Int16s
    amount: Float64s


@entry
def shrink_shares(
    n_children: Int32s,
    weight: Float64s,
    held: Held,
    shrinkage: Float64s,
    value: Writable[Matrix[Float64s]],
) -> None:
    """Each node's class shares, with so many more rows of its parent's. An empty one has those.

    Nodes stand in breadth-first order, and `value` starts as zeros.
    """
    for node in range(len(value)):
        for at in range(np.uint64(held.start[node]), np.uint64(held.start[node + 1])):
            value[node, np.uint16(held.label[at])] = held.amount[at]
    for c in range(value.shape[1]):
        value[0, c] /= weight[0] or 1.0
    first = 1
    for parent in range(len(value)):
        for node in range(first, first + n_children[parent]):
            rows = shrinkage[node] if weight[node] else 1.0
            own, above, mixed = value[node], value[parent], weight[node] + rows
            for c in range(value.shape[1]):
                own[c] = (own[c] + rows * above[c]) / mixed
        first += n_children[parent]
