"""What a tree answers at each of its nodes, which stand in breadth-first order."""

from gaintree.engine import entry
from gaintree.engine.types import Float64s, Int64s, Matrix, Writable


@entry
def shrink_shares(
    n_children: Int64s,
    weight: Float64s,
    counts: Matrix[Float64s],
    shrinkage: Float64s,
    value: Writable[Matrix[Float64s]],
) -> None:
    """Each node's class shares, with so many more rows of its parent's. An empty one has those."""
    for c in range(value.shape[1]):
        value[0, c] = counts[0, c] / weight[0] if weight[0] else 0.0
    first = 1
    for parent in range(len(value)):
        for node in range(first, first + n_children[parent]):
            rows = shrinkage[node] if weight[node] else 1.0
            own, above, mixed = counts[node], value[parent], weight[node] + rows
            for c in range(value.shape[1]):
                value[node, c] = (own[c] + rows * above[c]) / mixed
        first += n_children[parent]
