"""The one loop that counts, on this machine and on Spark's executors."""

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.jit import Entry


@Entry
def add_rows(
    codes: Array, rows: Ints, places: Ints, weights: Floats, starts: Ints, width: int, sums: Floats
) -> None:
    """For each column j, add weights[i] at places[i] + width * (starts[j] + row i's code + 1)."""
    for j in range(len(codes)):
        column, first = codes[j], starts[j] + 1
        for i in range(len(rows)):
            code = np.int64(column[np.uint64(rows[i])])
            sums[np.uint64(places[i] + width * (first + code))] += weights[i]
