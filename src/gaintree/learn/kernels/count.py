"""The counter for rows in memory: from a node's rows to each column's cells."""

from typing import Any, NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.jit import inlined, kernel, prefetch
from gaintree.learn.kernels.cells import (
    AHEAD,
    class_of,
    clear,
    copy,
    end_of_rank,
    pack,
    rank_of,
    row_of,
    weight_of,
)
from gaintree.learn.kernels.records import Encoded


class Counter(NamedTuple):
    """Room to count one node."""

    live: Ints  # (columns,) those that the node can test
    list_start: Ints  # (columns,) each listed column's part of the node's list
    list_stop: Ints
    slots: Ints  # (counted columns,) those being counted, and their places in the histogram
    bins: Ints
    histogram: Floats  # column, then rank, then class
    cells: Ints  # one column's cells, where they are not a slice of the list
    weights: Floats


def new_counter(data: Encoded, n_classes: int) -> Counter:
    columns = data.columns
    n_bins = int((columns["n_values"][columns["counted"]] + 1).sum()) * n_classes
    n_cells = n_bins + (len(data.n_stored) + n_classes if len(data.column_of_rank) else 0)
    live, list_start, list_stop = np.empty((3, len(columns)), np.int64)
    slots, bins = np.empty((2, data.codes.shape[1]), np.uint32)
    cells, weights = np.empty(n_cells, np.int64), np.empty(n_cells)
    return Counter(live, list_start, list_stop, slots, bins, np.empty(n_bins), cells, weights)


@kernel
def find_columns(listed: Ints, n_rows: int, data: Encoded, counter: Counter) -> int:
    """Fill `counter.live` and each column's part of the list. Returns how many are live."""
    if len(data.column_of_rank) == 0:
        for j in range(len(data.columns)):
            counter.live[j] = j
            counter.list_start[j] = data.columns[j]["slot"] * n_rows
            counter.list_stop[j] = counter.list_start[j] + n_rows
        return len(data.columns)
    n_live = start = 0
    while start < len(listed):
        j = data.column_of_rank[rank_of(listed[start])]
        last_rank = data.columns[j]["first_rank"] + data.columns[j]["n_values"]
        stop = end_of_rank(listed, start + 1, last_rank)
        counter.live[n_live], counter.list_start[j], counter.list_stop[j] = j, start, stop
        n_live, start = n_live + 1, stop
    return n_live


@kernel
def fill_histogram(
    rows: Ints, weights: Floats, wanted: Ints, n_classes: int, data: Encoded, counter: Counter
) -> None:
    """Count the counted columns among `wanted`, in one pass over the rows."""
    slots, bins, histogram, n_counted = counter.slots, counter.bins, counter.histogram, 0
    for j in wanted:
        column = data.columns[j]
        if column["counted"]:
            first = column["first_rank"] * n_classes
            clear(histogram[first : first + (column["n_values"] + 1) * n_classes])
            slots[n_counted], bins[n_counted] = column["slot"], first
            n_counted += 1
    if n_counted:
        stride = np.uint32(n_classes)
        for at, cell in enumerate(rows):
            if at + AHEAD < len(rows):
                prefetch(data.codes[row_of(rows[at + AHEAD])])
                prefetch(weights[row_of(rows[at + AHEAD]) :][:1])
            codes, weight = data.codes[row_of(cell)], weight_of(cell, weights)
            of_class = histogram[class_of(cell) :]
            for i in range(n_counted):
                of_class[bins[i] + codes[slots[i]] * stride] += weight


@inlined
def cells_of_histogram(column: Any, n_classes: int, counter: Counter) -> int:
    """Fill `counter.cells` and `.weights`, and return how many there are."""
    at, n_cells = column["first_rank"] * n_classes, 0
    for rank in range(column["n_values"] + 1):
        for label in range(n_classes):
            counter.cells[n_cells] = pack(rank, label, n_cells)
            counter.weights[n_cells] = counter.histogram[at]
            n_cells += counter.histogram[at] > 0
            at += 1
    return n_cells


@kernel
def cells_with_zeros(
    stored: Ints, weights: Floats, column: Any, total: Floats, zeros: Floats, counter: Counter
) -> int:
    """Likewise for a sparse column: the stored ones and, in their place, the zeros by class."""
    copy(total, zeros)
    for cell in stored:
        zeros[class_of(cell)] -= weight_of(cell, weights)
    n_below = end_of_rank(stored, 0, column["first_rank"] + column["zero_rank"])
    n_cells = _append(stored[:n_below], weights, column["first_rank"], 0, counter)
    for label in range(len(total)):
        # What subtraction leaves of a class that has no zeros is dust.
        if zeros[label] > 1e-11 * total[label]:
            counter.cells[n_cells] = pack(column["zero_rank"], label, n_cells)
            counter.weights[n_cells] = zeros[label]
            n_cells += 1
    return _append(stored[n_below:], weights, column["first_rank"], n_cells, counter)


@kernel
def _append(stored: Ints, weights: Floats, first_rank: int, n_cells: int, counter: Counter) -> int:
    for cell in stored:
        counter.cells[n_cells] = pack(rank_of(cell) - first_rank, class_of(cell), n_cells)
        counter.weights[n_cells] = weight_of(cell, weights)
        n_cells += 1
    return n_cells
