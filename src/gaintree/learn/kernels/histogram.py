"""Counting a node's rows by their codes, which are ranks or bins."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.kernels.tallies import (
    AHEAD,
    DIVIDED,
    MAX_RANK,
    class_of,
    clear,
    copies_of,
    copy,
    pack,
    row_of,
    weight_of,
    with_rank,
)
from gaintree.engine import entry, inner_loop, kernel
from gaintree.engine.intrinsics import CACHE_LINE, prefetch
from gaintree.engine.types import (
    Float64s,
    Int64s,
    Writable,
)
from gaintree.learn.kernels.count import TALLIES_A_BIN, CountRoom
from gaintree.learn.kernels.records import Encoded
from gaintree.learn.kernels.sorting import FEW_ROWS

_BINS_A_ROW = 2  # with more, sorting the rows is quicker than a histogram
_SCATTERED = 16
_FEW_COLUMNS = 4  # are counted in one pass over their own codes

Weigh = Callable[[int, Floats], float]


@entry
def mark_copies(rows: Writable[Int64s], weights: Float64s) -> bool:
    """Whether the weights are whole and fit in the rows' tallies. If not, no mark is ever read."""
    for i in range(len(rows)):
        weight = weights[row_of(rows[i])]
        if not (1 <= weight <= MAX_RANK and weight == int(weight)):
            return False
        rows[i] = with_rank(int(weight) - 1, rows[i])
    return True


@kernel
def needs_histogram(column: Any, n_rows: int, n_classes: int) -> bool:
    """A few rows are sorted sooner than many bins are cleared and read."""
    if not column["counted"]:
        return bool(0 < column["n_bins"] * n_classes <= _BINS_A_ROW * n_rows)
    return bool(n_rows > FEW_ROWS or _BINS_A_ROW * n_rows >= column["n_bins"] * n_classes)


@kernel
def is_scattered(n_rows: int, data: Encoded) -> bool:
    """Whether a node's codes take fewer lines of the cache by row than by column."""
    return bool(data.codes.shape[1] <= CACHE_LINE and n_rows * _SCATTERED < len(data.codes))


@kernel
def codes_of(column: Any, n_rows: int, data: Encoded) -> tuple[Ints]:
    """By row, from where they are quickest to read in a node of `n_rows`."""
    slot = column["code_slot"]
    return (data.codes[:, slot] if is_scattered(n_rows, data) else data.codes_by_column[slot],)


@kernel
def fill_histogram(
    rows: Ints,
    weights: Floats,
    wanted: Ints,
    n_rows: int,
    n_classes: int,
    is_whole: bool,
    data: Encoded,
    counter: CountRoom,
) -> None:
    """Count those of the `wanted` columns that need it in a node of `n_rows`."""
    histogram, n_counted = counter.histogram, 0
    for j in wanted:
        column = data.columns[j]
        if needs_histogram(column, n_rows, n_classes):
            first = column["first_bin"] * n_classes
            clear(histogram[first : first + column["n_bins"] * n_classes])
            counter.slots[n_counted], counter.bins[n_counted] = column["code_slot"], first
            counter.sizes[n_counted] = column["n_bins"] * n_classes
            n_counted += 1
    if n_counted == 0:
        return
    slots, bins, stride = counter.slots[:n_counted], counter.bins[:n_counted], np.uint32(n_classes)
    if class_of(rows[0]) == DIVIDED:
        for tally in rows:
            row = row_of(tally)
            codes, low, high = data.codes[row], weights[2 * row], weights[2 * row + 1]
            for i in range(n_counted):
                at = bins[i] + codes[slots[i]] * stride
                histogram[at] += low
                histogram[at + np.uint32(1)] += high
    elif is_whole:  # in a common bin each addition waits for the last, and integers are quicker
        wholes = histogram.view(np.int64)
        _count(rows, weights[:0], copies_of, (slots, bins), stride, data, wholes)
        for i in range(n_counted):
            for at in range(bins[i], bins[i] + counter.sizes[i]):
                histogram[at] = wholes[at]
    else:
        _count(rows, weights, weight_of, (slots, bins), stride, data, histogram)


@inner_loop
def _count(
    rows: Ints,
    weights: Floats,
    weigh: Weigh,
    columns: tuple[Ints, Ints],
    stride: np.uint32,
    data: Encoded,
    histogram: Array,
) -> None:
    """The `columns` are their slots and their first bins."""
    slots, bins = columns
    if len(slots) > max(_FEW_COLUMNS, data.codes.shape[1] // 4):
        for at, tally in enumerate(rows):
            _fetch_ahead(rows, at, data.codes, weights)
            codes, weight = data.codes[row_of(tally)], weigh(tally, weights)
            of_class = histogram[class_of(tally) :]
            for i in range(len(slots)):
                of_class[bins[i] + codes[slots[i]] * stride] += weight
        return
    for first in range(0, len(slots), _FEW_COLUMNS):
        some = slots[first:], bins[first:]
        if is_scattered(len(rows), data):
            _count_few(rows, weights, weigh, some, stride, data.codes, True, histogram)
        else:
            _count_few(rows, weights, weigh, some, stride, data.codes_by_column.T, False, histogram)


@inner_loop
def _count_few(
    rows: Ints,
    weights: Floats,
    weigh: Weigh,
    columns: tuple[Ints, Ints],
    stride: np.uint32,
    codes: Ints,
    is_ahead_needed: bool,
    histogram: Array,
) -> None:
    """The first _FEW_COLUMNS. Tuples stay in registers."""
    (slots, bins), n = columns, len(columns[0])
    at = 0, min(1, n - 1), min(2, n - 1), min(3, n - 1)
    own = slots[at[0]], slots[at[1]], slots[at[2]], slots[at[3]]
    sums = (
        histogram[bins[at[0]] :],
        histogram[bins[at[1]] :],
        histogram[bins[at[2]] :],
        histogram[bins[at[3]] :],
    )
    for i, tally in enumerate(rows):
        if is_ahead_needed:
            _fetch_ahead(rows, i, codes, weights)
        row, label, weight = row_of(tally), np.uint32(class_of(tally)), weigh(tally, weights)
        for k in range(_FEW_COLUMNS):
            if k < n:
                sums[k][codes[row, own[k]] * stride + label] += weight


@kernel
def _fetch_ahead(rows: Ints, at: int, codes: Ints, weights: Floats) -> None:
    if at + AHEAD < len(rows):
        prefetch(codes[row_of(rows[at + AHEAD])])
        if len(weights):
            prefetch(weights[row_of(rows[at + AHEAD]) :][:1])


@kernel
def keep_histograms(
    n_larger: int,
    smaller: Ints,
    wanted: Ints,
    place: int,
    n_classes: int,
    data: Encoded,
    counter: CountRoom,
) -> bool:
    """From a node's histogram, keep those of its two children, by counting only the smaller.

    The weights must be whole, so that the difference is exact.
    """
    is_worth_it = n_larger * len(counter.slots) > TALLIES_A_BIN * len(counter.histogram)
    if not is_worth_it or place + 1 >= len(counter.kept_for):
        return False
    of_larger, of_smaller = counter.kept[place], counter.kept[place + 1]
    histogram = counter.histogram
    copy(histogram, of_larger)
    fill_histogram(smaller, counter.weights[:0], wanted, n_larger, n_classes, True, data, counter)
    for i in range(len(histogram)):
        of_larger[i], of_smaller[i] = of_larger[i] - histogram[i], histogram[i]
    return True


@kernel
def tallies_of_histogram(column: Any, n_classes: int, counter: CountRoom) -> tuple[Ints, Floats]:
    """Those that weigh anything, and the weights that they point to."""
    counts, n_tallies = counter.histogram[column["first_bin"] * n_classes :], np.uint64(0)
    for rank in range(column["n_bins"]):
        if n_classes == 2:
            counter.tallies[n_tallies] = pack(rank, DIVIDED, rank)
            n_tallies += np.uint64(counts[2 * rank] + counts[2 * rank + 1] > 0)
            continue
        for label in range(n_classes):
            counter.tallies[n_tallies] = pack(rank, label, rank * n_classes + label)
            n_tallies += np.uint64(counts[rank * n_classes + label] > 0)
    return counter.tallies[:n_tallies], counts
