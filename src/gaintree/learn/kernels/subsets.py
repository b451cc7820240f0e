"""The best way to put a nominal column's values in two groups."""

import math

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.kernels.tallies import clear, total_of
from gaintree.engine import inner_loop, kernel
from gaintree.learn.kernels.criterion import GINI, add_value, remainder
from gaintree.learn.kernels.records import KEYS_AT_ONCE, Search
from gaintree.learn.kernels.values import add_counts, count_of, held_by

MOST_TRIED_WHOLE = 10  # up to this many values, every subset is tried
_MOST_ORDERS = 32  # the values are ordered by each of so many classes, the heaviest
_FEW_VALUES, _VALUE_BITS = 24, 26
_LEAST_WEIGHT = math.ulp(0)
_THIN = 4  # a table is thin if under one in this many of its counts is above 0


@kernel
def best_subset(
    n_values: int, total: Floats, min_side: float, tolerance: float, criterion: int, search: Search
) -> float:
    """Write each value's side to `search.value_side`. Returns the remainder, or inf for none."""
    n_present = 0
    for count in total:
        n_present += count > 0
    if n_present > 2 and n_values <= MOST_TRIED_WHOLE:
        return _try_all(n_values, total, min_side, tolerance, criterion, search)

    best = unbounded = math.inf
    thin = len(total) > _THIN and _THIN * search.held_start[n_values] < n_values * len(total)
    last_weight, last_label = _last_to_order(total) if n_present > _MOST_ORDERS else (0.0, -1)
    for label in range(len(total)):
        if total[label] > last_weight or (total[label] == last_weight and label <= last_label):
            _order_by_share(n_values, label, search)
            if thin and criterion == GINI:  # compiled apart, as in `remainder`
                _score_thin_heads(n_values, GINI, search)
            elif thin:
                _score_thin_heads(n_values, criterion, search)
            else:
                _score_heads(n_values, total, criterion, search)
            best, unbounded = _try_order(n_values, total, min_side, best, tolerance, search)
            if n_present == 2:
                break
    # For two classes the best subset is a head of the order (Breiman et al., 1984),
    # unless that one is too small to be a branch.
    if unbounded < best - tolerance and n_values <= MOST_TRIED_WHOLE:
        return _try_all(n_values, total, min_side, tolerance, criterion, search)
    return best


@inner_loop
def _last_to_order(total: Floats) -> tuple[float, int]:
    """The weight and the code of the lightest such class. Ties go to the first."""
    last_weight, last_label = math.inf, -1
    for _ in range(_MOST_ORDERS):
        weight, label = 0.0, -1
        for c in range(len(total)):
            is_left = total[c] < last_weight or (total[c] == last_weight and c > last_label)
            if is_left and total[c] > weight:
                weight, label = total[c], c
        last_weight, last_label = weight, label
    return last_weight, last_label


@inner_loop
def _try_all(
    n_values: int, total: Floats, min_side: float, tolerance: float, criterion: int, search: Search
) -> float:
    """In Gray code order, where one value changes sides at each step."""
    left, max_side = search.left, total_of(total) - min_side
    clear(left)
    best, best_members, members = math.inf, 0, 0
    for step in range(1, 1 << (n_values - 1)):
        value = 0
        while not (step >> value) & 1:
            value += 1
        members ^= 1 << value
        add_counts(value, 1.0 if (members >> value) & 1 else -1.0, search)
        if min_side <= total_of(left) <= max_side:
            here = remainder(left, total, criterion)
            if here < best - tolerance:
                best, best_members = here, members
    for value in range(n_values):
        search.value_side[value] = (best_members >> value) & 1
    return best


@kernel
def _score_heads(n_values: int, total: Floats, criterion: int, search: Search) -> None:
    """Fill in the weight and the remainder of each head of the order."""
    order, left = search.value_order, search.left
    clear(left)
    for i in range(n_values - 1):
        add_counts(order[i], 1.0, search)
        search.head_weight[i] = total_of(left)
        search.head_remainder[i] = remainder(left, total, criterion)


@kernel
def _score_thin_heads(n_values: int, criterion: int, search: Search) -> None:
    """Likewise, from the classes that each value holds. There is an order for every class, so
    reading whole rows would take time in the square of the classes.
    """
    n_heads = n_values - 1
    clear(search.head_remainder[:n_heads])
    for is_head in range(2):
        clear(search.left)
        weight = terms = 0.0
        for step in range(n_heads):
            i = step if is_head else n_heads - 1 - step
            labels, counts = held_by(search.value_order[i + 1 - is_head], search)
            weight, terms, part = add_value(labels, counts, search.left, weight, terms, criterion)
            search.head_weight[i] = weight
            search.head_remainder[i] += part


@kernel
def _try_order(
    n_values: int, total: Floats, min_side: float, best: float, tolerance: float, search: Search
) -> tuple[float, float]:
    """Improve on `best` with a head of the order. Also returns the least remainder of any size."""
    n_left, unbounded, max_side = 0, math.inf, total_of(total) - min_side
    for i in range(n_values - 1):
        here = search.head_remainder[i]
        unbounded = min(unbounded, here)
        weight = search.head_weight[i]
        is_better = (here < best - tolerance) & (min_side <= weight) & (weight <= max_side)
        n_left = max(n_left, (i + 1) * is_better)  # with no jump to mispredict
        best = search.head_remainder[n_left - 1] if n_left else best
    if n_left:
        for i in range(n_values):
            search.value_side[search.value_order[i]] = i >= n_left
    return best, unbounded


@kernel
def _order_by_share(n_values: int, label: int, search: Search) -> None:
    """By the class's share of each value, and then by value."""
    keys, order = search.value_key[:n_values], search.value_order[:n_values]
    for value in range(n_values):
        # Rounded, so that the order in which weights were summed cannot part equal shares.
        share = count_of(value, label, search) / max(search.value_weight[value], _LEAST_WEIGHT)
        keys[value] = int(share * 2.0**36 + 0.5) << _VALUE_BITS | value
    if n_values <= _FEW_VALUES:  # with no jumps to mispredict
        padded = search.value_key
        for i in range(KEYS_AT_ONCE):
            padded[n_values + i] = 2**63 - 1
        for value in range(n_values):
            place = 0
            for first in range(0, n_values, KEYS_AT_ONCE):
                for i in range(KEYS_AT_ONCE):
                    place += padded[np.uint64(first + i)] < keys[value]
            order[place] = value
        return
    n_without, first_with = 0, n_values
    for key in keys:
        if key >> _VALUE_BITS:
            first_with -= 1
            order[first_with] = key
        else:
            order[n_without] = key
            n_without += 1
    _shell_sort(order[first_with:])
    for i in range(first_with, n_values):
        order[i] &= (1 << _VALUE_BITS) - 1


@inner_loop
def _shell_sort(keys: Ints) -> None:
    gap = len(keys)
    while gap > 1:
        gap = gap * 5 // 11 if gap > 12 else 1
        for i in range(gap, len(keys)):
            key, at = keys[i], i
            while at >= gap and keys[at - gap] > key:
                keys[at] = keys[at - gap]
                at -= gap
            keys[at] = key
