"""Counting the cells that a sparse matrix stores, in the order in which it holds them."""

import numpy as np

from gaintree.engine import entry
from gaintree.engine.types import Float32s, Float64s, Int16s, Int32s, Int64s, Matrix, Writable


@entry
def count_stored(
    starts: Int64s,
    places: Int32s,
    values: Float32s | Float64s,
    first_line: int,
    is_by_row: bool,
    labels: Int16s,
    weights: Float64s,
    first_column: int,
    last_line: Writable[Int32s],
    present: Writable[Matrix[Float64s]],
    blank: Writable[Matrix[Float64s]],
) -> bool:
    """Add to the counts, (columns, classes) from `first_column` on.

    `last_line` is the last that had each place. If a line has one twice, this gives up and returns
    False. A place outside the matrix, which SciPy allows, is skipped.
    """
    for i in range(len(starts) - 1):
        line, own = first_line + i, slice(starts[i], starts[i + 1])
        for place, value in zip(places[own], values[own]):  # noqa: B905
            row, column = (line, np.int64(place)) if is_by_row else (np.int64(place), line)
            at = np.uint64(column - first_column)
            if at >= len(present) or np.uint64(place) >= len(last_line):
                continue
            if last_line[np.uint64(place)] == line:
                return False
            last_line[np.uint64(place)], label = line, np.uint16(labels[np.uint64(row)])
            weight = weights[np.uint64(row)] if len(weights) else 1.0
            if value != value:
                blank[at, label] += weight
            elif value:
                present[at, label] += weight
    return True
