"""Accuracy on rows that a model did not see."""

from collections.abc import Iterator
from contextvars import copy_context
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.errors import DataError, UsageError
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.measures.ties import TIE
from gaintree.model.predict import Predictor
from gaintree.model.tree import Forest, Tree, most_probable
from gaintree.notices import Listener, progress, watching
from gaintree.schema import Label
from gaintree.table.table import Examples
from gaintree.table.weights import ClassWeight, are_copies, with_class_weights

DEFAULT_FOLDS = 10
LEAST_PROBABILITY = 1e-6  # or one confident miss would make the log loss infinite
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, eq=False)
class Evaluation:
    algorithm: str
    target: str
    classes: tuple[Label, ...]  # the model's, then any that only the test rows have
    confusion: Floats  # (actual, predicted) weight of rows
    log_loss: float  # in nats, as scikit-learn's
    n_leaves: float  # the mean over the folds
    majority: Label  # the commonest class in training
    folds: int | None  # None for a test table
    # How many equally weighted rows would give an estimate as precise (Kish, 1965).
    effective_rows: float

    @property
    def rows(self) -> float:
        return float(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace()) / self.rows

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% score interval for the accuracy."""
        p, n = self.accuracy, self.effective_rows
        centre = p + _Z**2 / (2 * n)
        reach = _Z * (max(p * (1 - p), 0) / n + _Z**2 / (4 * n**2)) ** 0.5
        scale = 1 + _Z**2 / n
        return max((centre - reach) / scale, 0.0), min((centre + reach) / scale, 1.0)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering `majority`."""
        return float(self.confusion[self.classes.index(self.majority)].sum()) / self.rows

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


class Tally:
    """Adds up models' answers on labelled rows, a fold or a batch at a time."""

    def __init__(self) -> None:
        self._classes: tuple[Label, ...] = ()
        self._confusion = np.zeros((0, 0))
        self._loss = self._squared_weight = 0.0
        self._copies = True

    def add(self, model: Tree | Forest, probabilities: Floats, rows: Examples) -> None:
        """The classes of `rows` start with the model's, and with those of earlier batches."""
        self._classes = rows.target.values
        self._confusion = np.pad(self._confusion, (0, rows.n_classes - len(self._confusion)))
        weights = _weights(rows)
        np.add.at(self._confusion, (rows.labels, most_probable(probabilities, model.tie)), weights)
        known = np.flatnonzero(rows.labels < probabilities.shape[1])
        given = np.zeros(rows.n_rows)
        given[known] = probabilities[known, rows.labels[known]]
        self._loss -= float(weights @ np.log(given.clip(LEAST_PROBABILITY, 1)))
        self._squared_weight += float(weights @ weights)
        self._copies &= are_copies(weights)

    def result(
        self, model: Tree | Forest, class_counts: Floats, n_leaves: float, folds: int | None = None
    ) -> Evaluation:
        """`class_counts` are those of the training rows."""
        total = float(self._confusion.sum())
        if not total:
            raise DataError("No row to test on has a class.")
        return Evaluation(
            algorithm=model.algorithm,
            target=model.schema.target.name,
            classes=self._classes,
            confusion=self._confusion,
            log_loss=self._loss / total,
            n_leaves=n_leaves,
            majority=self._classes[most_probable(class_counts[None], TIE)[0]],
            folds=folds,
            effective_rows=total if self._copies else total**2 / self._squared_weight,
        )


def hold_out(test: Examples, predictor: Predictor, class_counts: Floats) -> Evaluation:
    """Score a model on rows that are conformed to its schema. `class_counts` are training's."""
    tally, model = Tally(), predictor.model
    tally.add(model, predictor.probabilities(test.features), test)
    return tally.result(model, class_counts, model.n_leaves)


def cross_validate(
    examples: Examples,
    options: Options,
    folds: int | Array | None = None,
    class_weight: ClassWeight = None,
) -> Evaluation:
    """`folds` is their number, or the name of each row's fold."""
    held_out: Iterator[Floats]
    if isinstance(folds, np.ndarray):
        names, fold_of_row = np.unique(folds, return_inverse=True)
        n_folds = len(names)
        if n_folds < 2:
            raise UsageError("Cross-validation needs rows in at least 2 folds.")
        held_out = (_weights(examples) * (fold_of_row == fold) for fold in range(n_folds))
    else:
        n_folds = _number_of_folds(examples, folds)
        held_out = stratified_folds(examples, n_folds, options.random_state or 0)
    tally, n_leaves = Tally(), 0
    for fold, weights in enumerate(held_out):
        with watching(_as_part(fold, n_folds)):
            model = fit_weighted(
                _weighted(examples, _weights(examples) - weights), options, class_weight
            )
        test = _weighted(examples, weights)
        tally.add(model, Predictor(model, options.n_jobs).probabilities(test.features), test)
        n_leaves += model.n_leaves
        progress("Cross-validating", (fold + 1) / n_folds)
    return tally.result(model, examples.class_counts(), n_leaves / n_folds, n_folds)


def stratified_folds(examples: Examples, n_folds: int, seed: int) -> Iterator[Floats]:
    """For each fold, the weight of each row that it holds out.

    Rows are shuffled, lined up by class and dealt like cards. Copies of a row are dealt one by
    one: in a table of frequencies, holding out a whole line would remove all of its evidence.
    """
    shuffled = np.random.default_rng(seed).permutation(examples.n_rows)
    line = shuffled[np.argsort(examples.labels[shuffled], kind="stable")]
    cards = _cards(examples)
    end = np.empty_like(cards)
    end[line] = np.cumsum(cards[line])
    for fold in range(n_folds):
        dealt = (end - fold - 1) // n_folds - (end - cards - fold - 1) // n_folds
        yield dealt * (_weights(examples) / cards)


def fit_weighted(examples: Examples, options: Options, class_weight: ClassWeight) -> Tree | Forest:
    """Class weights steer the learner, and play no part in the scores."""
    if class_weight is not None:
        shifted = with_class_weights(
            examples.weights, examples.labels, examples.target, class_weight
        )
        examples = (
            examples if shifted is None else _weighted(replace(examples, weights=shifted), shifted)
        )
    return fit(examples, options)


def _number_of_folds(examples: Examples, asked: int | None) -> int:
    n_rows = int(_cards(examples).sum())
    if asked is not None and asked < 2:
        raise UsageError("Cross-validation needs at least 2 folds.")
    if n_rows < (asked or 2):
        raise DataError(f"{asked or 2} folds need as many rows, and the table has {n_rows}.")
    return asked or min(DEFAULT_FOLDS, n_rows)


def _cards(examples: Examples) -> Ints:
    """How many rows each row stands for."""
    weights = _weights(examples)
    return (
        weights if are_copies(weights) and weights.sum() < 2**62 else np.ones_like(weights)
    ).astype(np.int64)


def _weights(examples: Examples) -> Floats:
    return np.ones(examples.n_rows) if examples.weights is None else examples.weights


def _weighted(examples: Examples, weights: Floats) -> Examples:
    rows = np.flatnonzero(weights)
    kept = None if examples.weights is None else weights[rows]
    return replace(replace(examples, identifiers=None).take(rows), weights=kept)


def _as_part(fold: int, n_folds: int) -> Listener:
    """Passes the progress of one fold on as progress of the whole."""
    outer = copy_context()
    return lambda _, done: outer.run(progress, "Cross-validating", (fold + done) / n_folds)
