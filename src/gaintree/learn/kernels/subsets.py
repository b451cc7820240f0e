"""The best way to put a nominal column's values in two groups."""

import math

from gaintree.arrays import Floats, Ints
from gaintree.jit import inlined, kernel
from gaintree.learn.kernels.cells import clear, total_of
from gaintree.learn.kernels.impurity import remainder
from gaintree.learn.kernels.records import Search

MOST_TRIED_WHOLE = 10  # up to this many values, every subset is tried


@inlined
def best_subset(
    table: Floats, total: Floats, min_side: float, tolerance: float, gini: bool, search: Search
) -> float:
    """Write each value's side to `search.value_side`. Returns the remainder, or inf for none."""
    n_present = 0
    for count in total:
        n_present += count > 0
    if n_present > 2 and len(table) <= MOST_TRIED_WHOLE:
        return _try_all(table, total, min_side, tolerance, gini, search)

    best = unbounded = math.inf
    for label in range(len(total)):
        if total[label] > 0:
            _order_by_share(table, label, search.value_share, search.value_order)
            best, unbounded = _try_order(table, total, min_side, best, tolerance, gini, search)
            if n_present == 2:
                break
    # For two classes the best subset is a head of the order (Breiman et al., 1984),
    # unless that one is too small to be a branch.
    if unbounded < best - tolerance and len(table) <= MOST_TRIED_WHOLE:
        return _try_all(table, total, min_side, tolerance, gini, search)
    return best


@kernel
def _try_all(
    table: Floats, total: Floats, min_side: float, tolerance: float, gini: bool, search: Search
) -> float:
    """In Gray code order, where one value changes sides at each step."""
    left, max_side = search.left, total_of(total) - min_side
    clear(left)
    best, best_members, members = math.inf, 0, 0
    for step in range(1, 1 << (len(table) - 1)):
        value = 0
        while not (step >> value) & 1:
            value += 1
        members ^= 1 << value
        sign = 1.0 if (members >> value) & 1 else -1.0
        for c in range(len(left)):
            left[c] += sign * table[value, c]
        if min_side <= total_of(left) <= max_side:
            here = remainder(left, total, gini)
            if here < best - tolerance:
                best, best_members = here, members
    for value in range(len(table)):
        search.value_side[value] = (best_members >> value) & 1
    return best


@inlined
def _try_order(
    table: Floats,
    total: Floats,
    min_side: float,
    best: float,
    tolerance: float,
    gini: bool,
    search: Search,
) -> tuple[float, float]:
    """Improve on `best` with a head of the order. Also returns the least remainder of any size."""
    order, left, max_side = search.value_order, search.left, total_of(total) - min_side
    clear(left)
    n_left, unbounded = 0, math.inf
    for i in range(len(table) - 1):
        for c in range(len(left)):
            left[c] += table[order[i], c]
        here = remainder(left, total, gini)
        unbounded = min(unbounded, here)
        if here < best - tolerance and min_side <= total_of(left) <= max_side:
            best, n_left = here, i + 1
    if n_left:
        for i in range(len(table)):
            search.value_side[order[i]] = i >= n_left
    return best, unbounded


@inlined
def _order_by_share(table: Floats, label: int, share: Floats, order: Ints) -> None:
    """Shell sort by the class's share of each value, and then by value."""
    for value in range(len(table)):
        # Rounded, so that the order in which weights were summed cannot part equal shares.
        share[value] = math.floor(table[value, label] / total_of(table[value]) * 2.0**36 + 0.5)
        order[value] = value
    gap = len(table)
    while gap > 1:
        gap = gap * 5 // 11 if gap > 12 else 1
        for i in range(gap, len(table)):
            value, at = order[i], i
            while at >= gap and (share[order[at - gap]], order[at - gap]) > (share[value], value):
                order[at] = order[at - gap]
                at -= gap
            order[at] = value
