"""A nominal column's table of counts at a node, value by class.

A value keeps only the classes that it has rows of, so the table is no larger than the tallies.
But with two classes it keeps both, which then need no labels.
"""

from gaintree.arrays import Floats, Ints
from gaintree.count.kernels.tallies import (
    add_up,
    class_of,
    clear,
    end_of_rank,
    rank_of,
    total_of,
    weight_of,
    whole_weight,
)
from gaintree.engine import kernel
from gaintree.learn.kernels.criterion import impurity, impurity_of_two
from gaintree.learn.kernels.records import Search


@kernel
def tabulate(tallies: Ints, weights: Floats, lightest: float, search: Search) -> tuple[int, int]:
    """Values under `lightest` are rare, and are pooled with the blanks as the first.

    Returns the number of values in the table, and of rare ones.
    """
    start = n_blank = end_of_rank(tallies, 0, 0)
    n_rare = search.held_start[0] = 0
    clear(search.left)
    n_held = _add(tallies[:n_blank], weights, 0, search)
    while lightest and start < len(tallies):
        stop = end_of_rank(tallies, start + 1, rank_of(tallies[start]))
        if _is_rare(tallies[start:stop], weights, lightest):
            n_rare, n_held = n_rare + 1, _add(tallies[start:stop], weights, n_held, search)
        start = stop
    _close(0, n_held, search)
    start, n_values = n_blank, int(n_blank + n_rare > 0)
    while start < len(tallies):
        stop = end_of_rank(tallies, start + 1, rank_of(tallies[start]))
        if not (n_rare and _is_rare(tallies[start:stop], weights, lightest)):
            n_held = _add(tallies[start:stop], weights, n_held, search)
            _close(n_values, n_held, search)
            search.value_rank[n_values], n_values = rank_of(tallies[start]), n_values + 1
        start = stop
    return n_values, n_rare


@kernel
def _is_rare(of_value: Ints, weights: Floats, lightest: float) -> bool:
    weight = 0.0
    for tally in of_value:
        weight += whole_weight(tally, weights)
        if weight >= lightest:
            return False
    return True


@kernel
def _add(tallies: Ints, weights: Floats, n_held: int, search: Search) -> int:
    """To the open value, whose counts are in `search.left`. Returns the labels listed so far."""
    counts = search.left
    if len(counts) == 2:
        add_up(tallies, weights, counts)
        return n_held
    for tally in tallies:
        search.held_label[n_held] = label = class_of(tally)
        n_held += int(counts[label] == 0)
        counts[label] += weight_of(tally, weights)
    return n_held


@kernel
def _close(value: int, n_held: int, search: Search) -> None:
    """Move the open value's counts into the table."""
    counts, held = search.left, search.held_count
    if len(counts) == 2:
        held[2 * value], held[2 * value + 1] = counts[0], counts[1]
        search.value_weight[value] = total_of(counts)
        clear(counts)
        return
    for at in range(search.held_start[value], n_held):
        held[at], counts[search.held_label[at]] = counts[search.held_label[at]], 0.0
    search.held_start[value + 1] = n_held
    search.value_weight[value] = total_of(held[search.held_start[value] : n_held])


@kernel
def held_by(value: int, search: Search) -> tuple[Ints, Floats]:
    """Of more than two classes, those that the value has, and their counts."""
    own = slice(search.held_start[value], search.held_start[value + 1])
    return search.held_label[own], search.held_count[own]


@kernel
def count_of(value: int, label: int, search: Search) -> float:
    if len(search.left) == 2:
        return float(search.held_count[2 * value + label])
    (labels, counts), count = held_by(value, search), 0.0
    for i in range(len(labels)):
        count += counts[i] * (labels[i] == label)
    return count


@kernel
def add_counts(value: int, sign: float, search: Search) -> None:
    """To `search.left`."""
    if len(search.left) == 2:
        search.left[0] += sign * search.held_count[2 * value]
        search.left[1] += sign * search.held_count[2 * value + 1]
        return
    labels, counts = held_by(value, search)
    for i in range(len(labels)):
        search.left[labels[i]] += sign * counts[i]


@kernel
def impurity_apart(n_values: int, criterion: int, search: Search) -> float:
    """With a branch for each value."""
    apart, held = 0.0, search.held_count
    for value in range(n_values):
        if len(search.left) == 2:
            apart += impurity_of_two(held[2 * value], held[2 * value + 1], criterion)
        else:
            apart += impurity(held_by(value, search)[1], criterion)
    return apart
