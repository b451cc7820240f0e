"""A numeric target, as the criterion sees it.

At each node, a row's weight is divided between two classes, low and high, by where its value lies
between the node's least and greatest. The fall in the Gini impurity of those two is then twice the
fall in squared error, so cuts, subsets and their bounds are found as for classes. Scaling each node
afresh keeps a large offset, or an outlier elsewhere, from costing any precision.
"""

import math
from typing import NamedTuple

from gaintree.arrays import Floats, Ints
from gaintree.count.kernels.tallies import row_of, weight_of
from gaintree.engine import entry, inner_loop, kernel
from gaintree.engine.types import Float64s, Int64s, Writable

# A node's moments. SPREAD is the standard deviation, and UNIT turns Gini impurity into bits.
WEIGHT, MEAN, SPREAD, UNIT = range(4)
N_MOMENTS = 4


class Quantities(NamedTuple):
    """By row. Both are empty where the target is classes."""

    values: Float64s
    weights: Float64s  # or empty, if all are 1


@kernel
def unit_of(weight: float, squares: float) -> float:
    """A split that removes a small share s of the squared error saves weight · s / 2 nats."""
    return weight / (4 * math.log(2) * squares) if squares > 0 else 1.0


@inner_loop
def divide(
    rows: Ints, target: Quantities, divided: Floats, counts: Floats, moments: Floats
) -> None:
    """Fill a node's `counts` and `moments`, and its rows' two weights in `divided`."""
    least, greatest, weight, excess = math.inf, -math.inf, 0.0, 0.0
    first = target.values[row_of(rows[0])]
    for tally in rows:
        value, own = target.values[row_of(tally)], weight_of(tally, target.weights)
        least, greatest = min(least, value), max(greatest, value)
        weight += own
        excess += own * (value - first)
    span, mean = greatest - least, min(max(first + excess / weight, least), greatest)
    scale = 1 / span if span > 0 else 0.0
    high = squares = 0.0
    for tally in rows:
        row, own = row_of(tally), weight_of(tally, target.weights)
        part = own * min((target.values[row] - least) * scale, 1.0)
        divided[2 * row], divided[2 * row + 1] = own - part, part
        high += part
        squares += own * ((target.values[row] - mean) * scale) ** 2
    counts[0], counts[1] = weight - high, high
    moments[WEIGHT], moments[MEAN] = weight, mean
    moments[SPREAD], moments[UNIT] = span * math.sqrt(squares / weight), unit_of(weight, squares)


@entry
def divide_root(
    rows: Int64s,
    target: Quantities,
    divided: Writable[Float64s],
    counts: Writable[Float64s],
    moments: Writable[Float64s],
) -> None:
    divide(rows, target, divided, counts, moments)
