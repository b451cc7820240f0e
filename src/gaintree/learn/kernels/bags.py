"""A forest's loops over the rows that a tree drew, and over those that it left out."""

import math

from gaintree.engine import entry
from gaintree.engine.types import Flags, Float64s, Int64s, Matrix, Writable
from gaintree.learn.kernels.tallies import row_of
from gaintree.model.kernels.walk import Routes, step
from gaintree.model.tree import LEAF

_FLOOR = 1e-3  # added to a probability, so that one row's loss is bounded


@entry
def keep_drawn(tallies: Int64s, drawn: Flags, kept: Writable[Int64s]) -> None:
    n_kept = 0
    for tally in tallies:
        kept[n_kept] = tally
        n_kept += int(drawn[row_of(tally)])


@entry
def shuffle_columns(
    routes: Routes,
    value: Matrix[Float64s],
    cells: Matrix[Float64s],
    labels: Int64s,
    quantities: Float64s,
    weights: Float64s,
    ends: Int64s,
    last_seen: Writable[Int64s],
    lost: Writable[Float64s],
) -> None:
    """Add to `lost` the rise in weighted loss when a column's value is another row's.

    A walk can only change from the first node at which the borrowed value turns another way.
    """
    nodes, n_rows = routes.nodes, len(labels)
    for row in range(n_rows):
        at, donor = 0, (row + 1) % n_rows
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
                    before, after = value[ends[row], labels[row]], value[other, labels[row]]
                    if len(quantities):
                        rise = (after - quantities[row]) ** 2 - (before - quantities[row]) ** 2
                    else:
                        rise = math.log((before + _FLOOR) / (after + _FLOOR))
                    lost[column] += weights[row] * rise
            at = onward
