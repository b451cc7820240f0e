"""A model's scores on rows that it did not see."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats
from gaintree.errors import DataError
from gaintree.evaluation.curves import Curve, Tenth
from gaintree.measures.ties import TIE
from gaintree.model.predict import Predictor
from gaintree.model.rules import rules_of
from gaintree.model.tree import Tree, most_probable
from gaintree.schema import Label
from gaintree.table.examples import Examples

LEAST_PROBABILITY = 1e-6  # or one confident miss would make the log loss infinite
_Z = NormalDist().inv_cdf(0.975)


class LeafScore(NamedTuple):
    """A rate is the positive class's share or, where there is none, that of the leaf's class."""

    leaf: int
    rule: str
    label: Label
    old_rows: float
    old_rate: float | None
    new_rows: float
    new_rate: float | None


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    algorithm: str
    target: str
    classes: tuple[Label, ...]  # the model's, then any that only the test rows have
    confusion: Floats  # (actual, predicted) weight of rows
    log_loss: float  # in nats, as scikit-learn's
    brier: float  # the mean squared error of the probabilities; with two classes, of one's
    # Of the positive class or, without one, the mean of each against the rest. NaN for one class.
    auc: float
    average_precision: float
    positive: Label | None
    tenths: tuple[Tenth, ...]  # the most probably positive first
    costs: tuple[float, ...]  # of missing each class, if the model has such
    majority: Label  # the commonest class in training
    # How many equally weighted rows would give an estimate as precise (Kish, 1965).
    effective_rows: float
    n_leaves: float  # the mean over the folds
    folds: int | None = None  # None for a test table
    group: str | None = None
    time: str | None = None
    date_leaned_on: str | None = None  # a column that folds of mixed dates flatter
    leaves: tuple[LeafScore, ...] = ()  # of a saved tree

    @property
    def rows(self) -> float:
        return float(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace()) / self.rows

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval for the accuracy."""
        return wilson_interval(self.accuracy, self.effective_rows)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering `majority`."""
        return float(self.confusion[self.classes.index(self.majority)].sum()) / self.rows

    @property
    def cost(self) -> float:
        """The mean cost of a row's answer. Without costs, every error costs 1."""
        return self._mean_cost(self.confusion.sum(axis=1) - self.confusion.diagonal())

    @property
    def baseline_cost(self) -> float:
        """The same, of always answering `majority`."""
        missed = self.confusion.sum(axis=1)
        missed[self.classes.index(self.majority)] = 0
        return self._mean_cost(missed)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows."""
        return float(np.nanmean(self.recall))

    @property
    def precision(self) -> Floats:
        """For each class; NaN where it was never predicted."""
        return self._hits_over(self.confusion.sum(axis=0))

    @property
    def recall(self) -> Floats:
        """For each class; NaN where no row has it."""
        return self._hits_over(self.confusion.sum(axis=1))

    def _hits_over(self, totals: Floats) -> Floats:
        return self.confusion.diagonal() / np.where(totals > 0, totals, np.nan)

    def _mean_cost(self, missed: Floats) -> float:
        costs = np.append(self.costs, np.ones(len(missed) - len(self.costs)))
        return float(missed @ costs) / self.rows


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """The 95% score interval (Wilson, 1927)."""
    centre, scale = share + _Z**2 / (2 * rows), 1 + _Z**2 / rows
    reach = _Z * (max(share * (1 - share), 0) / rows + _Z**2 / (4 * rows**2)) ** 0.5
    return max((centre - reach) / scale, 0.0), min((centre + reach) / scale, 1.0)


class Scorecard:
    """Adds up models' answers on labelled rows, a fold or a batch at a time."""

    def __init__(self, by_leaf: bool = False) -> None:
        """`by_leaf` is for the batches of one model."""
        self._classes: tuple[Label, ...] = ()
        self._confusion, self._by_leaf = np.zeros((0, 0)), by_leaf
        self._loss = self._squared_error = self._squared_weight = self._copies = 0.0
        self._curves: dict[int, Curve] = {}
        self._at_nodes: Floats | float = (
            0.0  # (2, nodes) the weight, and that which counts as a hit
        )

    def add(self, predictor: Predictor, rows: Examples) -> None:
        """The classes of `rows` start with the model's, and with those of earlier batches."""
        self._model = model = predictor.model
        self._classes, labels, weights = rows.target.values, rows.labels, rows.row_weights
        self._confusion = np.pad(self._confusion, (0, rows.n_classes - len(self._confusion)))
        probabilities = predictor.probabilities(rows.features)
        np.add.at(self._confusion, (labels, model.decide(probabilities)), weights)
        known, given = np.flatnonzero(labels < probabilities.shape[1]), np.zeros(rows.n_rows)
        given[known] = probabilities[known, labels[known]]
        self._loss -= float(weights @ np.log(given.clip(LEAST_PROBABILITY, 1)))
        squares = np.einsum("rc,rc->r", probabilities, probabilities)
        self._squared_error += float(weights @ (squares - 2 * given + 1))
        self._squared_weight += float(weights @ (weights / rows.row_copies))
        self._copies += float(rows.row_copies.sum())
        for label in range(probabilities.shape[1]) if model.positive is None else [model.positive]:
            curve = Curve.of(probabilities[:, label], labels == label, weights)
            self._curves[label] = (
                curve.merged(self._curves[label]) if label in self._curves else curve
            )
        if self._by_leaf and isinstance(model, Tree):
            ends = predictor.ends(rows.features)
            hits = labels == (model.prediction[ends] if model.positive is None else model.positive)
            self._at_nodes += np.array(
                [np.bincount(ends, w, model.n_nodes) for w in (weights, weights * hits)]
            )

    def result(self, class_counts: Floats) -> HeldOutScores:
        """`class_counts` are those of the training rows."""
        total = float(self._confusion.sum())
        if not total:
            raise DataError("No row to test on has a class.")
        model, positive = self._model, self._model.positive
        curves = [curve for curve in self._curves.values() if curve.is_defined]
        means = np.mean(
            [(c.auc(), c.average_precision()) for c in curves] or [(np.nan,) * 2], axis=0
        )
        return HeldOutScores(
            algorithm=model.algorithm,
            target=model.schema.target.name,
            classes=self._classes,
            confusion=self._confusion * self._scale,
            log_loss=self._loss / total,
            brier=max(self._squared_error, 0) / total / (2 if len(class_counts) == 2 else 1),
            auc=float(means[0]),
            average_precision=float(means[1]),
            positive=None if positive is None else self._classes[positive],
            tenths=curves[0].tenths() if curves and positive is not None else (),
            costs=model.schema.costs,
            majority=self._classes[most_probable(class_counts[None], TIE)[0]],
            effective_rows=total**2 / self._squared_weight,
            n_leaves=model.n_leaves,
            leaves=self._leaves(),
        )

    @property
    def _scale(self) -> float:
        """Weights average 1, which only the last batch can settle."""
        return self._copies / float(self._confusion.sum())

    def _leaves(self) -> tuple[LeafScore, ...]:
        if not (isinstance(self._model, Tree) and isinstance(self._at_nodes, np.ndarray)):
            return ()
        found = []
        for rule in rules_of(self._model).rules:
            weight, hits = self._at_nodes[:, rule.node].tolist()
            old = rule.rows, rule.precision if rule.rate is None else rule.rate
            new = weight * self._scale, hits / weight if weight else None
            found.append(LeafScore(rule.node, rule.premise or "every row", rule.label, *old, *new))
        return tuple(found)
