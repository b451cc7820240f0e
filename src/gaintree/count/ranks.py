"""One number or date column, from values to ranks."""

import numpy as np

from gaintree.arrays import Array, Ints
from gaintree.count.kernels.ranks import (
    SLOT_BITS,
    code_few,
    mark,
    rank_marked,
    row_of_marked,
    settle,
)
from gaintree.count.kernels.tallies import pack
from gaintree.schema import BLANK_INT
from gaintree.table.kernels import order_doubles


def sort_keys(cells: Array) -> Ints:
    """int64 that order and tie as the values do, with blanks lowest."""
    keys = np.array(cells).view(np.int64)
    if cells.dtype.kind == "f":
        order_doubles(keys)
    return keys


def few_ranks(keys: Ints, most: int) -> tuple[int, Array] | None:
    """The number of values and each row's rank as a byte, unless there are more than `most`."""
    seen, codes = np.empty(most + 1, np.int64), np.empty(len(keys), np.uint8)
    slots = np.full(1 << SLOT_BITS, -1, np.int16)
    seen = seen[: code_few(keys, slots, seen, codes)]
    n_blank = int(BLANK_INT in seen)
    if not 0 < len(seen) <= most + n_blank:
        return None
    ranks = (seen.argsort().argsort() + 1 - n_blank).astype(np.uint8)
    return len(seen) - n_blank, ranks.take(codes)


def list_tallies(keys: Ints, rows: Ints, n_classes: int, tallies: Ints) -> int:
    """Fill `tallies` in order of rank, and return the number of values.

    A key's lowest bits make way for its row and class. A plain sort is then enough, which is
    thrice as fast as an argsort, and only neighbours that now look equal need their keys again.
    """
    if not len(keys):
        return 0
    class_bits = (n_classes - 1).bit_length()
    low_bits = len(keys).bit_length() + class_bits
    mark(keys, rows, low_bits, class_bits, tallies)
    tallies.sort()
    if not settle(keys, low_bits, class_bits, tallies):
        tallies[:] = tallies[
            np.argsort(keys[row_of_marked(tallies, low_bits, class_bits)], kind="stable")
        ]
    return rank_marked(keys, low_bits, class_bits, tallies)


def row_tallies(labels: Ints) -> Ints:
    """Each row as a tally without a rank."""
    return pack(np.zeros(1, np.int64), labels.astype(np.int64), np.arange(len(labels)))
