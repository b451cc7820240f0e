"""In a forest's large nodes, a column of many numbers competes with a cut between two of its bins.

Only the winner's rows are sorted, and only those of the two bins, to find the best cut in them.
"""

import math
from typing import Any

import numpy as np

from gaintree.arrays import Array, Floats, Ints, Record
from gaintree.count.kernels.tallies import rank_of, row_of, total_of
from gaintree.engine import inner_loop, kernel
from gaintree.engine.intrinsics import prefetch
from gaintree.learn.kernels.count import (
    CountRoom,
    put_sorted,
    put_tally,
)
from gaintree.learn.kernels.criterion import quickest
from gaintree.learn.kernels.cuts import Cut, Goal, scan_cuts
from gaintree.learn.kernels.histogram import codes_of, needs_histogram
from gaintree.learn.kernels.offers import heavier_branch
from gaintree.learn.kernels.records import Encoded, Rules, Search, ranks_by_row
from gaintree.learn.kernels.sorting import sort_rows

SOON_SORTED = 160  # rows
_LARGEST_SHARE = 1 / 8  # of a node's weight, in a bin of several values


@kernel
def is_cut_on_bins(
    column: Any, n_rows: int, total: Floats, data: Encoded, counter: CountRoom
) -> bool:
    """Not if earlier cuts have left so few bins that they could hide the best."""
    if column["counted"] or not needs_histogram(column, n_rows, len(total)):
        return False
    counts = counter.histogram[column["first_bin"] * len(total) :]
    first_ranks, heavy = data.first_ranks[column["slot"]], _LARGEST_SHARE * total_of(total)
    for code in range(1, column["n_bins"]):
        weight = 0.0
        for label in range(len(total)):
            weight += counts[code * len(total) + label]
        if weight > heavy and _is_mixed(first_ranks, code):
            return False
    return True


@kernel
def _is_mixed(first_ranks: Ints, code: int) -> bool:
    return bool(first_ranks[code + 1] - first_ranks[code] > 1)


@inner_loop
def make_exact(
    offer: Record,
    rows: Ints,
    weights: Floats,
    total: Floats,
    data: Encoded,
    rules: Rules,
    counter: CountRoom,
    search: Search,
) -> int:
    """Move a cut between two bins to the best place in or between them, and give it ranks.

    Returns the number of rows that it sorted, which are in `counter.in_order`.
    """
    column, low, high = data.columns[offer["column"]], offer["low"], offer["high"]
    first_ranks, n_classes = data.first_ranks[column["slot"]], len(total)
    first, stop = low + 1 - _is_mixed(first_ranks, low), high + _is_mixed(first_ranks, high)
    n_sorted = _sort_bins(rows, column, first, stop, data, counter)

    # All the rows below those bins pass as one value, and so do those above.
    counts = counter.histogram[column["first_bin"] * n_classes :][: column["n_bins"] * n_classes]
    below, above = counts[n_classes : first * n_classes], counts[stop * n_classes :]
    n_tallies = _put_as_one(below, first_ranks[first] - 1, n_classes, 0, counter)
    n_tallies = put_sorted(counter.in_order[:n_sorted], weights, 0, n_tallies, counter)
    n_tallies = _put_as_one(above, first_ranks[stop], n_classes, n_tallies, counter)
    tallies, weight, blank_on_left = counter.tallies[:n_tallies], total_of(total), search.blank
    for label in range(n_classes):
        blank_on_left[label] = counts[label] * (offer["blank_branch"] == 0)

    # The cut on bins is among these, so one is found even if rounding makes its sides look light.
    min_side = rules.min_leaf - 2 * rules.tie * weight
    tolerance = rules.tie * weight / search.unit[0]
    goal = Goal(min_side, 0.0, math.inf, tolerance, quickest(rules.criterion, rules.whole, weight))
    span, none = (0, n_tallies - 1), Cut(0, math.inf, 0.0)
    cut = scan_cuts(tallies, counter.weights, span, blank_on_left, total, none, goal, search.left)
    offer["low"], offer["high"] = rank_of(tallies[cut.at - 1]), rank_of(tallies[cut.at])
    if not offer["saw_blanks"]:
        offer["blank_branch"] = heavier_branch(cut.left, weight, rules)
    return n_sorted


@kernel
def _sort_bins(
    rows: Ints, column: Any, first: int, stop: int, data: Encoded, counter: CountRoom
) -> int:
    """Fill `counter.in_order` with the rows of these bins, and return their number."""
    [codes], n_near, near = codes_of(column, len(rows), data), np.uint64(0), counter.tallies
    for i in range(len(rows)):
        near[n_near], code = rows[i], codes[row_of(rows[i])]
        n_near += np.uint64((first <= code) & (code < stop))
    [ranks] = ranks_by_row(column, data)
    sort_rows(near[:n_near], ranks, column["n_values"], counter.sorter, counter.in_order)
    return int(n_near)


@kernel
def _put_as_one(
    counts: Floats, rank: int, n_classes: int, n_tallies: int, counter: CountRoom
) -> int:
    for label in range(n_classes):
        weight = 0.0
        for at in range(label, len(counts), n_classes):
            weight += counts[at]
        n_tallies = put_tally(int(rank), label, weight, n_tallies, counter)
    return n_tallies


@inner_loop
def fetch_small(children: Array, rows: Ints, weights: Floats, data: Encoded) -> None:
    """Large nodes read only bins, so ask early for what a small child will sort by and add up."""
    for child in children:
        if child["stop"] - child["start"] <= SOON_SORTED:
            for tally in rows[child["start"] : child["stop"]]:
                prefetch(data.ranks[row_of(tally)])
                prefetch(weights[row_of(tally) :][:1])
