"""In a forest's large nodes, a column of many numbers competes with a cut between two of its bins.

Only the winner's rows are sorted, and only those of the two bins, to find the best cut in them.
"""

from typing import Any

import numpy as np

from gaintree.arrays import Floats, Ints, Record
from gaintree.count.kernels.tallies import row_of, total_of
from gaintree.engine import kernel
from gaintree.learn.kernels.count import (
    CountRoom,
    is_scattered,
    needs_histogram,
    put_sorted,
    put_tally,
)
from gaintree.learn.kernels.records import Encoded
from gaintree.learn.kernels.sorting import sort_rows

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


@kernel
def tallies_near_cut(
    offer: Record, rows: Ints, weights: Floats, n_classes: int, data: Encoded, counter: CountRoom
) -> tuple[int, int]:
    """Fill `counter.tallies` and `.weights`, and `.in_order` with the rows that were sorted.

    The offer's `low` and `high` are bins. All the rows on each side of those pass as one value.
    Returns the number of tallies, and of sorted rows.
    """
    column, low, high = data.columns[offer["column"]], offer["low"], offer["high"]
    first_ranks, slot = data.first_ranks[column["slot"]], column["code_slot"]
    codes = data.codes[:, slot] if is_scattered(len(rows), data) else data.codes_by_column[slot]
    first, stop = low + 1 - _is_mixed(first_ranks, low), high + _is_mixed(first_ranks, high)
    n_near, near = np.uint64(0), counter.tallies
    for i in range(len(rows)):
        near[n_near], code = rows[i], codes[row_of(rows[i])]
        n_near += np.uint64((first <= code) & (code < stop))
    ranks, in_order = data.ranks[column["slot"]], counter.in_order[:n_near]
    sort_rows(near[:n_near], ranks, column["n_values"], counter.sorter, in_order)

    counts = counter.histogram[column["first_bin"] * n_classes :][: column["n_bins"] * n_classes]
    n_tallies = _put_as_one(counts[:n_classes], 0, n_classes, 0, counter)
    below = counts[n_classes : first * n_classes]
    n_tallies = _put_as_one(below, first_ranks[first] - 1, n_classes, n_tallies, counter)
    n_tallies = put_sorted(in_order, weights, 0, n_tallies, counter)
    above = counts[stop * n_classes :]
    return _put_as_one(above, first_ranks[stop], n_classes, n_tallies, counter), len(in_order)


@kernel
def _put_as_one(
    counts: Floats, rank: int, n_classes: int, n_tallies: int, counter: CountRoom
) -> int:
    for label in range(n_classes):
        weight = 0.0
        for at in range(label, len(counts), n_classes):
            weight += counts[at]
        n_tallies = put_tally(rank, label, weight, n_tallies, counter)
    return n_tallies
