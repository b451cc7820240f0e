"""The target in each of several groups of rows: a class's rate, or a quantity's mean."""

from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.evaluation.scores import wilson_interval
from gaintree.table.examples import Examples


class GroupRate(NamedTuple):
    """A class is taken as a quantity that is 1 in its rows and 0 in the others."""

    rows: float  # with their copies
    weight: float
    rate: float
    sd: float
    effective_rows: float  # how many equally weighted rows would give a rate as precise

    def interval(self) -> tuple[float, float]:
        """At 95%, for the rate of a class."""
        return wilson_interval(self.rate, self.effective_rows)

    def mean_interval(self, least_sd: float) -> tuple[float, float] | None:
        """Student's, at 95%. A few rows often miss a long tail, so the spread has a floor."""
        from scipy.special import stdtrit

        if (freedom := self.effective_rows - 1) < 0.5:
            return None
        reach = float(stdtrit(freedom, 0.975)) * max(self.sd, least_sd) / freedom**0.5
        return self.rate - reach, self.rate + reach


def class_weights(examples: Examples, group: Ints, n_groups: int) -> Floats:
    """(groups, classes)"""
    n_classes = examples.n_classes
    cells = np.bincount(group * n_classes + examples.labels, examples.weights, n_groups * n_classes)
    return cells.reshape(n_groups, n_classes).astype(np.float64)


def classes_shown(examples: Examples, group: Ints, n_groups: int) -> Ints:
    """(groups,) the positive class or, without one, each group's commonest."""
    if examples.positive is not None:
        return np.full(n_groups, examples.positive)
    commonest: Ints = class_weights(examples, group, n_groups).argmax(axis=1)
    return commonest


def group_rates(examples: Examples, group: Ints, classes: Ints) -> list[GroupRate | None]:
    """`classes` has one for each group. A group with no rows has None."""
    values = examples.quantities
    if values is None:
        values = (examples.labels == classes[group]).astype(np.float64)
    weights, copies = examples.row_weights, examples.row_copies

    def total(of_rows: Floats) -> Floats:
        return np.bincount(group, of_rows, len(classes)).astype(np.float64)

    rows, weight, squared_weights = total(copies), total(weights), weights**2 / copies
    with np.errstate(invalid="ignore", divide="ignore"):
        rate = total(weights * values) / weight
        squares = (values - rate[group]) ** 2
        variance = total(weights * squares) / weight
        # Kish's count is too high where the heavy rows are the unusual ones. The other is the
        # count that the variance of a ratio implies, and is NaN where all values are alike.
        kish = weight**2 / total(squared_weights)
        effective = np.fmin(kish, variance * weight**2 / total(squared_weights * squares))
    figures = np.column_stack([rows, weight, rate, np.sqrt(variance), effective]).tolist()
    return [GroupRate(*own) if own[0] else None for own in figures]
