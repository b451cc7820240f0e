"""The best threshold on a numeric column.

The cells are tallied in blocks. A block's cuts are scored one by one only if a bound says
that one of them could be the best, so the result is that of scoring them all.
"""

import math

from gaintree.arrays import Floats, Ints
from gaintree.engine import kernel
from gaintree.learn.kernels.cells import (
    class_of,
    clear,
    copy,
    end_of_rank,
    rank_of,
    tally,
    total_of,
    weight_of,
)
from gaintree.learn.kernels.criterion import (
    gains_less,
    impurity,
    least_remainder,
    remainder,
)
from gaintree.learn.kernels.records import Search

_SMALLEST_BLOCK = 8
# Cuts this many tolerances from the best are still scored, since a run of near ties decides
# which of them stands.
_NEAR = 16


@kernel
def count_cuts(cells: Ints, weights: Floats, min_side: float) -> int:
    """The places between two values that leave at least `min_side` on each side."""
    first, weight = 1, weight_of(cells[0], weights)
    while weight < min_side and first < len(cells):
        weight += weight_of(cells[first], weights)
        first += 1
    last, weight = len(cells) - 1, weight_of(cells[-1], weights)
    while weight < min_side and last >= first:
        last -= 1
        weight += weight_of(cells[last], weights)
    n_cuts, span = 0, cells[first - 1 : last + 1]
    for i in range(len(span) - 1):
        n_cuts += rank_of(span[i]) != rank_of(span[i + 1])
    return n_cuts


@kernel
def mark_blocks(cells: Ints, weights: Floats, search: Search) -> int:
    """Cut the cells into blocks of whole values, and return their number."""
    # A bound loosens as size**2 / cells, so this size keeps it equally tight in every node.
    size = max(_SMALLEST_BLOCK, int(math.sqrt(len(cells)) / 2) + 1)
    starts, left = search.block_start, search.block_left
    block = start = starts[0] = 0
    clear(left[0])
    while start < len(cells):
        stop = min(start + size, len(cells))
        stop = end_of_rank(cells, stop, rank_of(cells[stop - 1]))
        copy(left[block], left[block + 1])
        tally(cells[start:stop], weights, left[block + 1])
        block += 1
        start = starts[block] = stop
    return block


@kernel
def best_cut(
    cells: Ints,
    weights: Floats,
    n_blocks: int,
    total: Floats,
    min_side: float,
    to_beat: float,
    ceiling: float,
    tolerance: float,
    criterion: int,
    search: Search,
) -> tuple[int, float, float]:
    """Scan upwards; a cut takes over if its remainder is more than `tolerance` lower.

    Cuts with a remainder above `ceiling` may be passed over. Returns the position of the first
    cell on the right (0 for no cut), the remainder and the weight on the left.
    """
    starts, lefts, bounds = search.block_start, search.block_left, search.block_bound
    before, max_side = impurity(total, criterion), total_of(total) - min_side
    ceiling, edge = min(ceiling, to_beat), -1.0
    for block in range(n_blocks):
        first, last = lefts[block], lefts[block + 1]
        if gains_less(
            first, last, total, min_side, before - ceiling - _NEAR * tolerance, criterion
        ):
            bounds[block], edge = math.inf, -1.0
            continue
        bound = remainder(first, total, criterion) if edge < 0 else edge
        edge = remainder(last, total, criterion)
        bounds[block] = min(bound, edge, least_remainder(first, last, total, criterion))
        if block + 1 < n_blocks and min_side <= total_of(last) <= max_side:
            ceiling = min(ceiling, edge)

    best, best_weight, left = 0, 0.0, search.left
    for block in range(n_blocks):
        if bounds[block] > min(to_beat, ceiling + _NEAR * tolerance):
            continue
        copy(lefts[block], left)
        weight = total_of(left)
        for i in range(starts[block], min(starts[block + 1], len(cells) - 1)):
            cell = cells[i]
            left[class_of(cell)] += weight_of(cell, weights)
            weight += weight_of(cell, weights)
            if rank_of(cell) != rank_of(cells[i + 1]) and min_side <= weight <= max_side:
                here = remainder(left, total, criterion)
                if here < to_beat - tolerance:
                    best, to_beat, best_weight = i + 1, here, weight
    return best, to_beat, best_weight
