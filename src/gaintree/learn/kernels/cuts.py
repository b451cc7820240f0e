"""The best threshold on a numeric column.

The tallies are tallied in blocks. A block's cuts are scored one by one only if a bound says
that one of them could be the best, so the result is that of scoring them all.
"""

import math
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.kernels.tallies import (
    DIVIDED,
    add_up,
    class_of,
    clear,
    copy,
    end_of_rank,
    rank_of,
    total_of,
    two_weights,
    weight_of,
    whole_weight,
)
from gaintree.engine import entry, inner_loop, kernel
from gaintree.engine.types import Float64s, Int64s, Writable
from gaintree.learn.kernels.criterion import (
    ENTROPY,
    ERROR,
    GINI,
    TABLED,
    change_of_terms,
    gains_less,
    impurity,
    least_remainder,
    quickest,
    remainder,
    remainder_of_terms,
    remainder_of_two,
    terms_of_sides,
)
from gaintree.learn.kernels.records import Search
from gaintree.measures.ties import TIE

_SMALLEST_BLOCK = 8
# Where logarithms are looked up, a cut costs little beside a bound.
_SMALLEST_TABLED, _MOST_UNBOUNDED = 16, 96
# Cuts this many tolerances from the best are still scored, since a run of near ties decides
# which of them stands.
_NEAR = 16
_ROUNDING = 1e-12  # of a remainder, for each unit of weight. A quantity's tolerance can be less.
# With more classes than this, a cut's remainder is worked out from the last one's.
_FEW_CLASSES = 12

Span = tuple[int, int]


@inner_loop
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
def mark_blocks(tallies: Ints, weights: Floats, criterion: int, search: Search) -> int:
    """Cut the tallies into blocks of whole values, and return their number.

    The counts after the last block are left out if it is the only one, which needs no bound.
    """
    starts, left = search.block_start, search.block_left
    block = start = starts[0] = 0
    clear(left[0])
    least = _SMALLEST_TABLED if criterion == TABLED else _SMALLEST_BLOCK
    if len(search.left) > _FEW_CLASSES:  # a bound reads every class, and a cut only one
        least = 2 * len(search.left)
    is_cheap = criterion == TABLED and len(search.left) == 2
    if len(tallies) <= (_MOST_UNBOUNDED if is_cheap else least):
        starts[1] = len(tallies)
        return 1
    # A bound loosens as size**2 / tallies, so this size keeps it equally tight in every node.
    size = max(least, int(math.sqrt(len(tallies)) / 2) + 1)
    while start < len(tallies):
        stop = min(start + size, len(tallies))
        last = rank_of(tallies[stop - 1])
        stop = end_of_rank(tallies, stop, last)
        if stop - start > 2 * size and rank_of(tallies[start]) < last:
            stop = end_of_rank(tallies, start, last - 1)  # a common value gets a block of its own
        copy(left[block], left[block + 1])
        add_up(tallies[start:stop], weights, left[block + 1])
        block += 1
        start = starts[block] = stop
    return block


class Goal(NamedTuple):
    """What a cut must do."""

    min_side: float
    uncut: float  # the impurity of the rows that it divides
    ceiling: float  # a cut with a higher remainder may be passed over
    tolerance: float  # a cut takes over only if its remainder is lower by more than this
    criterion: int


class Cut(NamedTuple):
    at: int  # the position of the first tally on the right, or 0 for no cut
    remainder: float
    left: float  # the weight there


@kernel
def best_cut(
    tallies: Ints,
    weights: Floats,
    n_blocks: int,
    total: Floats,
    to_beat: float,
    goal: Goal,
    search: Search,
) -> Cut:
    """Scan upwards, for a remainder below `to_beat`."""
    starts, lefts, bounds = search.block_start, search.block_left, search.block_bound
    ceiling, bounds[0] = min(goal.ceiling, to_beat), -math.inf
    if n_blocks > 1:
        ceiling = _bound_blocks(n_blocks, total, ceiling, goal, search)
    ceiling += (_NEAR + 1) * goal.tolerance + _ROUNDING * total_of(total)
    cut = Cut(0, min(to_beat, ceiling), 0.0)
    for block in range(n_blocks):
        if bounds[block] > cut.remainder:
            continue
        start, stop, left = starts[block], starts[block + 1], lefts[block]
        span = start, min(stop, len(tallies) - 1)
        if rank_of(tallies[start]) == rank_of(tallies[stop - 1]):
            if stop < len(tallies):  # the only cut is at the block's end
                left = lefts[block + 1]
                here = Cut(stop, remainder(left, total, goal.criterion), total_of(left))
                cut = _better(cut, here, tallies, total_of(total), goal)
        elif len(total) != 2:
            cut = scan_cuts(tallies, weights, span, left, total, cut, goal, search.left)
        elif goal.criterion == TABLED:
            cut = _scan_tabled(tallies, weights, span, left, total, cut, goal)
        else:
            cut = _scan_two(tallies, weights, span, left, total, cut, goal)
    return cut if cut.at else Cut(0, to_beat, 0.0)


@inner_loop
def _bound_blocks(
    n_blocks: int, total: Floats, ceiling: float, goal: Goal, search: Search
) -> float:
    """Fill in the bounds. Returns the ceiling, lowered by the cuts between the blocks."""
    lefts, bounds, criterion = search.block_left, search.block_bound, goal.criterion
    max_side, edge = total_of(total) - goal.min_side, -1.0
    for block in range(n_blocks):
        first, last = lefts[block], lefts[block + 1]
        needed = goal.uncut - ceiling - _NEAR * goal.tolerance
        if gains_less(first, last, total, goal.min_side, needed, criterion):
            bounds[block], edge = math.inf, -1.0
            continue
        bound = remainder(first, total, criterion) if edge < 0 else edge
        edge = remainder(last, total, criterion)
        bounds[block] = min(bound, edge, least_remainder(first, last, total, criterion))
        if block + 1 < n_blocks and goal.min_side <= total_of(last) <= max_side:
            ceiling = min(ceiling, edge)
    return ceiling


@kernel
def _better(cut: Cut, other: Cut, tallies: Ints, whole: float, goal: Goal) -> Cut:
    # Few cuts pass the first test, so its jump is rarely mispredicted.
    if other.remainder >= cut.remainder - goal.tolerance:
        return cut
    is_a_gap = rank_of(tallies[other.at - 1]) != rank_of(tallies[other.at])
    return other if is_a_gap and goal.min_side <= other.left <= whole - goal.min_side else cut


@inner_loop
def _scan_tabled(
    tallies: Ints, weights: Floats, span: Span, before: Floats, total: Floats, cut: Cut, goal: Goal
) -> Cut:
    """The cuts after the tallies in a `span`, for two classes with counts that are integers."""
    first, second, both = int(before[0]), int(before[1]), (int(total[0]), int(total[1]))
    is_divided = class_of(tallies[0]) == DIVIDED
    for i in range(np.uint32(span[0]), np.uint32(span[1])):
        if is_divided:
            on_first, on_second = two_weights(tallies[i], weights)
            first, second = first + int(on_first), second + int(on_second)
        else:
            moved = int(weight_of(tallies[i], weights))
            first += moved & (class_of(tallies[i]) - 1)
            second += moved & -class_of(tallies[i])
        here = Cut(i + 1, remainder_of_two(first, second, both, TABLED), float(first + second))
        cut = _better(cut, here, tallies, float(both[0] + both[1]), goal)
    return cut


@inner_loop
def _scan_two(
    tallies: Ints, weights: Floats, span: Span, before: Floats, total: Floats, cut: Cut, goal: Goal
) -> Cut:
    """Likewise, with any counts."""
    first, second, both = before[0], before[1], (total[0], total[1])
    for i in range(np.uint32(span[0]), np.uint32(span[1])):
        moved = two_weights(tallies[i], weights)
        first, second = first + moved[0], second + moved[1]
        if rank_of(tallies[i]) == rank_of(tallies[i + 1]):
            continue
        left, needed = (first, second), goal.uncut - cut.remainder
        if goal.criterion == ENTROPY and gains_less(left, left, both, 0.0, needed, ENTROPY):
            continue
        here = Cut(i + 1, remainder_of_two(first, second, both, goal.criterion), first + second)
        cut = _better(cut, here, tallies, both[0] + both[1], goal)
    return cut


@inner_loop
def scan_cuts(
    tallies: Ints,
    weights: Floats,
    span: Span,
    before: Floats,
    total: Floats,
    cut: Cut,
    goal: Goal,
    left: Floats,
) -> Cut:
    """Likewise, for any classes. `left` is room."""
    copy(before, left)
    if goal.criterion == TABLED:  # compiled apart, as in `remainder`
        return _scan_many(tallies, weights, span, left, total, cut, goal, TABLED)
    if goal.criterion == GINI:
        return _scan_many(tallies, weights, span, left, total, cut, goal, GINI)
    return _scan_many(tallies, weights, span, left, total, cut, goal, goal.criterion)


@kernel
def _scan_many(
    tallies: Ints,
    weights: Floats,
    span: Span,
    left: Floats,
    total: Floats,
    cut: Cut,
    goal: Goal,
    criterion: int,
) -> Cut:
    weight, whole = total_of(left), total_of(total)
    is_many = len(total) > _FEW_CLASSES and criterion != ERROR
    low, high = terms_of_sides(left, total, criterion) if is_many else (0.0, 0.0)
    for i in range(np.uint32(span[0]), np.uint32(span[1])):
        label, moved = class_of(tallies[i]), weight_of(tallies[i], weights)
        if is_many:
            on_left, on_right = change_of_terms(left[label], total[label], moved, criterion)
            low, high = low + on_left, high + on_right
        left[label] += moved
        weight += moved
        if rank_of(tallies[i]) != rank_of(tallies[i + 1]):
            if is_many:
                here = remainder_of_terms(weight, whole, low, high, criterion)
            else:
                here = remainder(left, total, criterion)
            cut = _better(cut, Cut(i + 1, here, weight), tallies, whole, goal)
    return cut


@entry
def find_cut(tallies: Int64s, weights: Float64s, criterion: int, search: Writable[Search]) -> int:
    """Among two known values or more, with no least side: the rank just below the best cut."""
    known, total = tallies[end_of_rank(tallies, 0, 0) :], search.known
    clear(total)
    add_up(known, weights, total)
    criterion = quickest(criterion, len(weights) == 0, total_of(total))
    n_blocks = mark_blocks(known, weights, criterion, search)
    goal = Goal(-1.0, impurity(total, criterion), math.inf, TIE * total_of(total), criterion)
    cut = best_cut(known, weights, n_blocks, total, math.inf, goal, search)
    return int(rank_of(known[cut.at - 1]))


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
