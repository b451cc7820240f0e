"""A model's scores on rows that it did not see."""

from dataclasses import dataclass, field
from math import nan
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Bools, Floats
from gaintree.evaluation.curves import Tenth
from gaintree.schema import Label

LEAST_PROBABILITY = 1e-6  # or one confident miss would make the log loss infinite
_Z = NormalDist().inv_cdf(0.975)


class LeafScore(NamedTuple):
    """A rate is the positive class's share or, where there is none, that of the leaf's class.

    For a quantity it is the mean.
    """

    leaf: int
    rule: str
    label: Label
    old_rows: float
    old_rate: float | None
    new_rows: float
    new_rate: float | None


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """A figure that is for the other kind of target is NaN."""

    algorithm: str
    target: str
    rows: float
    # How many equally weighted rows would give an estimate as precise (Kish, 1965).
    effective_rows: float
    n_leaves: float  # the mean over the folds

    classes: tuple[Label, ...] = ()  # the model's, then any that only the test rows have
    confusion: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # (actual, predicted)
    log_loss: float = nan  # in nats, as scikit-learn's
    brier: float = nan  # the mean squared error of the probabilities; with two classes, of one's
    # Of the positive class or, without one, the mean of each against the rest.
    auc: float = nan
    average_precision: float = nan
    positive: Label | None = None
    tenths: tuple[Tenth, ...] = ()  # the most probably positive first
    costs: tuple[float, ...] = ()  # of missing each class, if the model has such
    majority: Label | None = None  # the commonest class in training

    r2: float = nan
    rmse: float = nan
    mae: float = nan
    baseline_rmse: float = nan  # of always answering the training mean
    baseline_mae: float = nan

    folds: int | None = None  # None for a test table
    group: str | None = None
    time: str | None = None
    date_leaned_on: str | None = None  # a column that folds of mixed dates flatter
    leaves: tuple[LeafScore, ...] = ()  # of a saved tree

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace()) / self.rows if self.classes else nan

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval for the accuracy."""
        return wilson_interval(self.accuracy, self.effective_rows)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering `majority`."""
        return float(self.confusion[self._is_majority].sum()) / self.rows if self.classes else nan

    @property
    def cost(self) -> float:
        """The mean cost of a row's answer. Without costs, every error costs 1."""
        return self._mean_cost(self.confusion.sum(axis=1) - self.confusion.diagonal())

    @property
    def baseline_cost(self) -> float:
        """The same, of always answering `majority`."""
        return self._mean_cost(self.confusion.sum(axis=1) * ~self._is_majority)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows."""
        return float(np.nanmean(self.recall)) if self.classes else nan

    @property
    def precision(self) -> Floats:
        """For each class; NaN where it was never predicted."""
        return self._hits_over(self.confusion.sum(axis=0))

    @property
    def recall(self) -> Floats:
        """For each class; NaN where no row has it."""
        return self._hits_over(self.confusion.sum(axis=1))

    @property
    def _is_majority(self) -> Bools:
        return np.array([label == self.majority for label in self.classes], bool)

    def _hits_over(self, totals: Floats) -> Floats:
        return self.confusion.diagonal() / np.where(totals > 0, totals, np.nan)

    def _mean_cost(self, missed: Floats) -> float:
        costs = np.append(self.costs, np.ones(len(missed) - len(self.costs)))
        return float(missed @ costs) / self.rows if self.classes else nan


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """The 95% score interval (Wilson, 1927)."""
    centre, scale = share + _Z**2 / (2 * rows), 1 + _Z**2 / rows
    reach = _Z * (max(share * (1 - share), 0) / rows + _Z**2 / (4 * rows**2)) ** 0.5
    return max((centre - reach) / scale, 0.0), min((centre + reach) / scale, 1.0)
