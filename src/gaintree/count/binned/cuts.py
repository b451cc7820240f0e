"""Where a number is cut into bins."""

import math
from functools import lru_cache

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.binned.kernels import nearest_gaps

_MOST_EQUAL_BINS = 64
_LEAST_TAIL_ROWS = 10


def bin_count(n_rows: float) -> int:
    return min(max(round(math.cbrt(n_rows)), 2), _MOST_EQUAL_BINS)


def cuts_by_size(sizes: Floats, n_bins: int | None = None, with_tails: bool = True) -> Ints:
    """From the rows that each value has.

    n rows get about ∛n bins of equal size. The outermost are halved again and again, since a
    signal often sits in a thin tail. Equal numbers stay together: a cut moves to the nearest gap.
    """
    wanted = _rows_below(float(sizes.sum()), n_bins, with_tails)
    if len(sizes) - 1 <= len(wanted):
        return np.arange(len(sizes) - 1)
    cuts = np.empty(len(wanted), np.int64)
    return cuts[: nearest_gaps(sizes, wanted, cuts)]


@lru_cache(64)
def _rows_below(n: float, n_bins: int | None, with_tails: bool) -> Floats:
    n_bins = n_bins or bin_count(n)
    n_halvings = int(math.log2(max(n / n_bins / _LEAST_TAIL_ROWS, 1))) if with_tails else 0
    tail = n / n_bins / 2.0 ** np.arange(1, n_halvings + 1)
    return np.concatenate([tail[::-1], n * np.arange(1, n_bins) / n_bins, n - tail])
