"""The counter for rows in memory: from a node's rows to each column's tallies."""

import math
from typing import Any, NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.kernels.tallies import (
    DIVIDED,
    add_up,
    class_of,
    clear,
    copy,
    end_of_rank,
    pack,
    rank_of,
    row_of,
    weight_of,
)
from gaintree.engine import inner_loop, kernel
from gaintree.engine.types import (
    Float64s,
    Int64s,
    Matrix,
    UInt32s,
)
from gaintree.learn.kernels.records import SPENT_BITS, Encoded
from gaintree.learn.kernels.sorting import SortRoom, new_sorter

TALLIES_A_BIN = 4  # with fewer, counting a node is quicker than keeping its histogram


class CountRoom(NamedTuple):
    """Room to count one node."""

    live: Int64s  # (columns,) those that the node can test
    list_start: Int64s  # (columns,) each sparse column's part of the node's list
    list_stop: Int64s
    slots: UInt32s  # (counted columns,) those being counted, and their places in the histogram
    bins: UInt32s
    sizes: UInt32s
    histogram: Float64s  # column, then rank, then class
    tallies: Int64s  # one column's tallies, where they are not a slice of the list
    weights: Float64s
    by_class: Matrix[Float64s]  # (2, classes)
    kept: Matrix[Float64s]  # histograms of large open nodes, by their places on the stack
    kept_for: Int64s  # their nodes, or -1
    sorter: SortRoom
    in_order: Int64s  # (rows,) see bins.py
    held: Float64s  # (classes,) see `hold_classes`
    place_of_class: Int64s  # among those


def new_counter(data: Encoded, n_classes: int) -> CountRoom:
    columns = data.columns
    n_bins = int(columns["n_bins"].sum()) * n_classes
    n_rows = len(data.codes)
    n_tallies = (int(columns["n_bins"].max(initial=0)) + 3) * n_classes + 2 * n_rows
    live, list_start, list_stop = np.empty((3, len(columns)), np.int64)
    slots, bins, sizes = np.empty((3, data.codes.shape[1]), np.uint32)
    # A node's place is at most the number of times that its rows were halved.
    n_kept = (n_rows * len(slots) // (TALLIES_A_BIN * max(n_bins, 1))).bit_length() + 1
    return CountRoom(
        live,
        list_start,
        list_stop,
        slots,
        bins,
        sizes,
        histogram=np.empty(n_bins),
        tallies=np.empty(n_tallies, np.int64),
        weights=np.empty(n_tallies),
        by_class=np.empty((2, n_classes)),
        kept=np.empty((n_kept, n_bins)),
        kept_for=np.full(n_kept, -1),
        sorter=new_sorter(n_rows),
        in_order=np.empty(n_rows, np.int64),
        held=np.empty(n_classes),
        place_of_class=np.empty(n_classes, np.int64),
    )


@kernel
def find_columns(listed: Ints, spent: int, data: Encoded, counter: CountRoom) -> int:
    """Fill `counter.live`, and each sparse column's part of the list. Returns how many are live."""
    n_live = start = 0
    if len(data.column_of_rank) == 0:
        for j in range(len(data.columns)):
            counter.live[n_live] = j
            n_live += int(spent == 0 or j >= SPENT_BITS or not spent >> j & 1)
        return n_live
    while start < len(listed):
        j = data.column_of_rank[rank_of(listed[start])]
        last_rank = data.columns[j]["first_rank"] + data.columns[j]["n_values"]
        stop = end_of_rank(listed, start + 1, last_rank)
        counter.live[n_live], counter.list_start[j], counter.list_stop[j] = j, start, stop
        n_live, start = n_live + 1, stop
    return n_live


@kernel
def list_of(j: int, listed: Ints, n_rows: int, data: Encoded, counter: CountRoom) -> tuple[Ints]:
    """A column's part of the node's list, if it has one."""
    if len(data.column_of_rank):
        return (listed[counter.list_start[j] : counter.list_stop[j]],)
    start = data.columns[j]["slot"] * n_rows
    return (listed[start : start + n_rows * (not data.columns[j]["counted"])],)


@kernel
def add_zero_columns(n_live: int, counter: CountRoom, n_columns: int) -> int:
    """Make every column of a sparse table live. Those that were not get an empty list."""
    for j in range(n_columns - 1, -1, -1):
        if n_live and counter.live[n_live - 1] == j:
            n_live -= 1
        else:
            counter.list_start[j] = counter.list_stop[j] = 0
        counter.live[j] = j
    return n_columns


@kernel
def hold_classes(total: Floats, counter: CountRoom) -> int:
    """Fill `counter.held` from a node's counts, and return its length.

    If the node lacks most of the classes, those are left out, and cost nothing from there on.
    """
    n_held = 0
    for label in range(len(total)):
        counter.held[n_held], counter.place_of_class[label] = total[label], n_held
        n_held += total[label] > 0
    if 1 < n_held <= len(total) // 2:
        return n_held
    copy(total, counter.held)
    return len(total)


@kernel
def renumber_classes(tallies: Ints, counter: CountRoom) -> None:
    """Fill `counter.tallies` with these, but with each class's place in `counter.held`."""
    for i in range(len(tallies)):
        label = counter.place_of_class[class_of(tallies[i])]
        counter.tallies[i] = pack(rank_of(tallies[i]), label, row_of(tallies[i]))


@kernel
def most_gained(stored: Ints, weights: Floats, surprise: float) -> float:
    """No cut of a sparse column removes more impurity, since one side has only stored cells.

    Each of those saves at most the `surprise` of the rarest class, and log2(e) on the other side.
    """
    moved = float(len(stored))
    if len(weights):
        moved = 0.0
        for tally in stored:
            moved += weights[row_of(tally)]
    return moved * (surprise + math.log2(math.e))


@inner_loop
def tallies_with_zeros(
    stored: Ints, has_zeros: bool, weights: Floats, column: Any, total: Floats, counter: CountRoom
) -> int:
    """Fill `counter.tallies` and `.weights` with a sparse column's stored ones and its zeros."""
    first_rank, zeros = column["first_rank"], counter.by_class[0]
    n_below = end_of_rank(stored, 0, first_rank + column["zero_rank"])
    n_tallies = put_sorted(stored[:n_below], weights, first_rank, 0, counter)
    above = n_tallies + len(total)
    n_above = put_sorted(stored[n_below:], weights, first_rank, above, counter) - above
    copy(total, zeros)
    for i in range(n_tallies + n_above):
        at = i if i < n_tallies else i + len(total)
        zeros[class_of(counter.tallies[at])] -= counter.weights[at]
    for label in range(len(total)):
        # What subtraction leaves of a class that has no zeros is dust.
        if has_zeros and zeros[label] > 1e-11 * total[label]:
            n_tallies = put_tally(column["zero_rank"], label, zeros[label], n_tallies, counter)
    for at in range(above, above + n_above):
        tally = counter.tallies[at]
        n_tallies = put_tally(
            rank_of(tally), class_of(tally), counter.weights[at], n_tallies, counter
        )
    return n_tallies


@kernel
def put_sorted(
    stored: Ints, weights: Floats, first_rank: int, n_tallies: int, counter: CountRoom
) -> int:
    """A value with many rows, as a word's 1 has, becomes a tally for each class."""
    start, counts = 0, counter.by_class[1]
    while start < len(stored):
        rank = rank_of(stored[start])
        stop = end_of_rank(stored, start + 1, rank)
        if stop - start > len(counts) or class_of(stored[start]) == DIVIDED:
            clear(counts)
            add_up(stored[start:stop], weights, counts)
            for label in range(len(counts)):
                n_tallies = put_tally(rank - first_rank, label, counts[label], n_tallies, counter)
        else:
            for tally in stored[start:stop]:
                weight = weight_of(tally, weights)
                n_tallies = put_tally(
                    rank - first_rank, class_of(tally), weight, n_tallies, counter
                )
        start = stop
    return n_tallies


@kernel
def put_tally(rank: int, label: int, weight: float, n_tallies: int, counter: CountRoom) -> int:
    """Add a tally, if it weighs anything, and return their number."""
    counter.tallies[n_tallies], counter.weights[n_tallies] = pack(rank, label, n_tallies), weight
    return n_tallies + int(weight > 0)
