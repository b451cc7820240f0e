"""The loop that places cuts."""

from gaintree.engine import entry
from gaintree.engine.types import Float64s, Int64s, Writable


@entry
def nearest_gaps(sizes: Float64s, wanted: Float64s, cuts: Writable[Int64s]) -> int:
    """For each number of rows, ascending, the cut with most nearly so many below it.

    There are three sizes or more. No cut is listed twice, and their number is returned.
    """
    n_cuts, at, before, below = 0, 1, sizes[0], sizes[0] + sizes[1]
    for rows in wanted:
        while below < rows and at < len(sizes) - 2:
            at += 1
            before, below = below, below + sizes[at]
        cut = at - int(rows - before <= below - rows)
        if not n_cuts or cuts[n_cuts - 1] != cut:
            cuts[n_cuts] = cut
            n_cuts += 1
    return n_cuts
