"""The mean and variance of a quantity. No squares are subtracted, so an offset costs nothing."""

from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.measures.impurity import ratio


class Spreads(NamedTuple):
    """Of some sets of rows. The variance divides by the weight."""

    weight: Floats
    mean: Floats
    variance: Floats


def by_group(values: Floats, weights: Floats, group: Ints, n_groups: int) -> Spreads:
    weight, one = np.bincount(group, weights, n_groups).astype(np.float64), np.zeros(n_groups)
    one[group] = values  # measured from one of them, equal values have no spread at all
    excess = values - one[group]
    mean = ratio(np.bincount(group, weights * excess, n_groups), weight)
    squares = np.bincount(group, weights * (excess - mean[group]) ** 2, n_groups)
    return Spreads(weight, one + mean, ratio(squares, weight))


def sides(groups: Spreads) -> Spreads:
    """(2, groups - 1) below and above each cut between neighbours. No group may be empty."""
    below, above = _running(groups), _running(Spreads(*(each[::-1] for each in groups)))
    return Spreads(*(np.stack([a[:-1], b[-2::-1]]) for a, b in zip(below, above, strict=True)))


def _running(groups: Spreads) -> Spreads:
    """Of the first one, two, three groups and so on (Chan, Golub and LeVeque, 1979)."""
    weight, excess = np.cumsum(groups.weight), groups.mean - groups.mean[0]
    mean = np.cumsum(groups.weight * excess) / weight
    added = groups.weight * groups.variance
    added[1:] += (excess[1:] - mean[:-1]) ** 2 * groups.weight[1:] * (weight[:-1] / weight[1:])
    return Spreads(weight, groups.mean[0] + mean, np.cumsum(added) / weight)
