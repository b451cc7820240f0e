"""A forest's loops over the rows that a tree drew, and over those that it left out."""

from gaintree.engine import entry
from gaintree.engine.types import Flags, Float64s, Int64s, Matrix, Writable
from gaintree.learn.kernels.cells import row_of
from gaintree.model.kernels import Routes, step
from gaintree.model.tree import LEAF


@entry
def keep_drawn(cells: Int64s, drawn: Flags, kept: Writable[Int64s]) -> None:
    n_kept = 0
    for cell in cells:
        kept[n_kept] = cell
        n_kept += int(drawn[row_of(cell)])


@entry
def shuffle_columns(
    routes: Routes,
    prediction: Int64s,
    cells: Matrix[Float64s],
    labels: Int64s,
    weights: Float64s,
    ends: Int64s,
    last_seen: Writable[Int64s],
    lost: Writable[Float64s],
) -> None:
    """Add to `lost` the weight that turns wrong when a column's value is another row's.

    A walk can only change from the first node at which the borrowed value turns another way.
    """
    nodes, n_rows = routes.nodes, len(labels)
    for row in range(n_rows):
        at, donor, right = 0, (row + 1) % n_rows, int(prediction[ends[row]] == labels[row])
        while nodes[at]["test"] != LEAF:
            column = nodes[at]["column"]
            onward = step(routes, at, cells[column, row])
            if last_seen[column] != row:
                other = step(routes, at, cells[column, donor])
                if other != onward:
                    last_seen[column] = row
                    while nodes[other]["test"] != LEAF:
                        tested = nodes[other]["column"]
                        other = step(
                            routes, other, cells[tested, donor if tested == column else row]
                        )
                    lost[column] += weights[row] * (right - int(prediction[other] == labels[row]))
            at = onward
