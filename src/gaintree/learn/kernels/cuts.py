"""The best threshold on a numeric column.

The tallies are tallied in blocks. A block's cuts are scored one by one only if a bound says
that one of them could be the best, so the result is that of scoring them all.
"""

import math

from gaintree.arrays import Floats, Ints
from gaintree.engine import entry, kernel
from gaintree.engine.types import Float64s, Int64s, Writable
from gaintree.learn.kernels.criterion import (
    ERROR,
    change_of_terms,
    gains_less,
    impurity,
    least_remainder,
    remainder,
    remainder_of_terms,
    terms_of_sides,
)
from gaintree.learn.kernels.records import Search
from gaintree.learn.kernels.tallies import (
    DIVIDED,
    add_up,
    class_of,
    clear,
    copy,
    end_of_rank,
    rank_of,
    row_of,
    total_of,
    weight_of,
    whole_weight,
)
from gaintree.measures.ties import TIE

_SMALLEST_BLOCK = 8
# Cuts this many tolerances from the best are still scored, since a run of near ties decides
# which of them stands.
_NEAR = 16
# With more classes than this, a cut's remainder is worked out from the last one's.
_FEW_CLASSES = 12


@kernel
def count_cuts(tallies: Ints, weights: Floats, min_side: float) -> int:
    """The places between two values that leave at least `min_side` on each side."""
    first, weight = 1, whole_weight(tallies[0], weights)
    while weight < min_side and first < len(tallies):
        weight += whole_weight(tallies[first], weights)
        first += 1
    last, weight = len(tallies) - 1, whole_weight(tallies[-1], weights)
    while weight < min_side and last >= first:
        last -= 1
        weight += whole_weight(tallies[last], weights)
    n_cuts, span = 0, tallies[first - 1 : last + 1]
    for i in range(len(span) - 1):
        n_cuts += rank_of(span[i]) != rank_of(span[i + 1])
    return n_cuts


@kernel
def mark_blocks(tallies: Ints, weights: Floats, search: Search) -> int:
    """Cut the tallies into blocks of whole values, and return their number."""
    # A bound loosens as size**2 / tallies, so this size keeps it equally tight in every node.
    size = max(_SMALLEST_BLOCK, int(math.sqrt(len(tallies)) / 2) + 1)
    if len(search.left) > _FEW_CLASSES:  # a bound reads every class, and a cut only one
        size = max(size, 2 * len(search.left))
    starts, left = search.block_start, search.block_left
    block = start = starts[0] = 0
    clear(left[0])
    while start < len(tallies):
        stop = min(start + size, len(tallies))
        stop = end_of_rank(tallies, stop, rank_of(tallies[stop - 1]))
        copy(left[block], left[block + 1])
        add_up(tallies[start:stop], weights, left[block + 1])
        block += 1
        start = starts[block] = stop
    return block


@kernel
def best_cut(
    tallies: Ints,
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
    tally on the right (0 for no cut), the remainder and the weight on the left.
    """
    starts, lefts, bounds = search.block_start, search.block_left, search.block_bound
    whole, is_many = total_of(total), len(total) > _FEW_CLASSES and criterion != ERROR
    before, max_side = impurity(total, criterion), whole - min_side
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
        low, high = terms_of_sides(left, total, criterion) if is_many else (0.0, 0.0)
        for i in range(starts[block], min(starts[block + 1], len(tallies) - 1)):
            label, moved = class_of(tallies[i]), whole_weight(tallies[i], weights)
            if is_many:
                on_left, on_right = change_of_terms(left[label], total[label], moved, criterion)
                low, high = low + on_left, high + on_right
            if label == DIVIDED:
                left[0] += weights[2 * row_of(tallies[i])]
                left[1] += weights[2 * row_of(tallies[i]) + 1]
            else:
                left[label] += moved
            weight += moved
            if rank_of(tallies[i]) != rank_of(tallies[i + 1]) and min_side <= weight <= max_side:
                if is_many:
                    here = remainder_of_terms(weight, whole, low, high, criterion)
                else:
                    here = remainder(left, total, criterion)
                if here < to_beat - tolerance:
                    best, to_beat, best_weight = i + 1, here, weight
    return best, to_beat, best_weight


@entry
def find_cut(
    tallies: Int64s, weights: Float64s, total: Float64s, criterion: int, search: Writable[Search]
) -> int:
    """With no least side, the position of the first tally to the right of the best cut."""
    n_blocks, tolerance = mark_blocks(tallies, weights, search), TIE * total_of(total)
    return best_cut(
        tallies, weights, n_blocks, total, -1.0, math.inf, math.inf, tolerance, criterion, search
    )[0]


@entry
def list_remainders(
    tallies: Int64s,
    weights: Float64s,
    total: Float64s,
    criterion: int,
    left: Writable[Float64s],
    remainders: Writable[Float64s],
) -> None:
    """Of the cut above each rank but the last. Ranks start at 0, and `left` with no rows."""
    whole, weight = total_of(total), 0.0
    low, high = terms_of_sides(left, total, criterion)
    for i in range(len(tallies) - 1):
        label, moved = class_of(tallies[i]), weight_of(tallies[i], weights)
        on_left, on_right = change_of_terms(left[label], total[label], moved, criterion)
        low, high, weight = low + on_left, high + on_right, weight + moved
        left[label] += moved
        if rank_of(tallies[i]) != rank_of(tallies[i + 1]):
            remainders[rank_of(tallies[i])] = (
                remainder(left, total, criterion)
                if criterion == ERROR
                else remainder_of_terms(weight, whole, low, high, criterion)
            )
