"""Adding up models' answers on labelled rows, a fold or a batch at a time."""

from dataclasses import replace

import numpy as np

from gaintree.arrays import Floats, Ints, dot
from gaintree.errors import DataError
from gaintree.evaluation.curves import Curve
from gaintree.evaluation.scores import LEAST_PROBABILITY, HeldOutScores, LeafScore
from gaintree.measures.ties import TIE
from gaintree.model.predict import Predictor
from gaintree.model.rules import rules_of
from gaintree.model.tree import Forest, Tree, most_probable
from gaintree.schema import Label
from gaintree.table.examples import Examples


class Scorecard:
    def __init__(self, by_leaf: bool = False) -> None:
        """`by_leaf` is for the batches of one model."""
        self._of_classes, self._of_quantity, self._by_leaf = _ClassSums(), _QuantitySums(), by_leaf
        self._weight = self._squared_weight = self._copies = 0.0
        self._at_nodes: Floats | float = 0.0  # (2, nodes) the weight, and the sum behind the rate

    def add(self, predictor: Predictor, rows: Examples) -> None:
        """The classes of `rows` start with the model's, and with those of earlier batches."""
        self._model = model = predictor.model
        sums = self._of_quantity if model.schema.is_quantity else self._of_classes
        sums.add(model, *predictor.distinct_probabilities(rows.features), rows)
        weights = rows.row_weights
        self._weight += float(weights.sum())
        self._squared_weight += dot(weights, weights / rows.row_copies)
        self._copies += float(rows.row_copies.sum())
        if self._by_leaf and isinstance(model, Tree):
            ends = predictor.ends(rows.features)
            hits = rows.labels == (
                model.prediction[ends] if model.positive is None else model.positive
            )
            summed = weights, weights * (hits if rows.quantities is None else rows.quantities)
            self._at_nodes += np.array([np.bincount(ends, each, model.n_nodes) for each in summed])

    def result(self, class_counts: Floats) -> HeldOutScores:
        """`class_counts` are those of the training rows."""
        if not self._weight:
            raise DataError("No row to test on has a target.")
        model, effective = self._model, self._weight**2 / self._squared_weight
        scores = HeldOutScores(
            model.algorithm,
            model.schema.target.name,
            self._copies,
            effective,
            model.n_leaves,
            leaves=self._leaves(),
        )
        if model.schema.is_quantity:
            return self._of_quantity.result(scores, self._weight)
        return self._of_classes.result(scores, self._weight, model, class_counts)

    def _leaves(self) -> tuple[LeafScore, ...]:
        tree, found = self._model, []
        if not (isinstance(tree, Tree) and isinstance(self._at_nodes, np.ndarray)):
            return ()
        for rule in rules_of(tree).rules:
            weight, summed = self._at_nodes[:, rule.node].tolist()
            old = rule.precision if rule.rate is None else rule.rate
            if tree.moments is not None:
                old = float(tree.moments[rule.node, 0])
            new = weight * self._copies / self._weight, summed / weight if weight else None
            found.append(
                LeafScore(rule.node, rule.premise or "every row", rule.label, rule.rows, old, *new)
            )
        return tuple(found)


class _ClassSums:
    def __init__(self) -> None:
        self._classes: tuple[Label, ...] = ()
        self._confusion, self._loss, self._squared_error = np.zeros((0, 0)), 0.0, 0.0
        self._curves: dict[int, Curve] = {}

    def add(
        self, model: Tree | Forest, probabilities: Floats, places: Ints, rows: Examples
    ) -> None:
        self._classes, labels, weights = rows.target.values, rows.labels, rows.row_weights
        self._confusion = np.pad(self._confusion, (0, rows.n_classes - len(self._confusion)))
        np.add.at(self._confusion, (labels, model.decide(probabilities)[places]), weights)
        known, given = np.flatnonzero(labels < probabilities.shape[1]), np.zeros(rows.n_rows)
        given[known] = probabilities[places[known], labels[known]]
        self._loss -= dot(weights, np.log(given.clip(LEAST_PROBABILITY, 1)))
        squares = np.einsum("rc,rc->r", probabilities, probabilities)[places]
        self._squared_error += dot(weights, squares - 2 * given + 1)
        for label in range(probabilities.shape[1]) if model.positive is None else [model.positive]:
            # Summed apart, since a light row would be lost in a total less the hits.
            sums = np.bincount(2 * places + (labels == label), weights, 2 * len(probabilities))
            others, hits = sums.astype(np.float64, copy=False).reshape(-1, 2).T
            curve = Curve.of(probabilities[:, label], hits, others)
            self._curves[label] = (
                curve.merged(self._curves[label]) if label in self._curves else curve
            )

    def result(
        self, scores: HeldOutScores, weight: float, model: Tree | Forest, class_counts: Floats
    ) -> HeldOutScores:
        curves = [curve for curve in self._curves.values() if curve.is_defined]
        means = np.mean(
            [(c.auc(), c.average_precision()) for c in curves] or [(np.nan,) * 2], axis=0
        )
        return replace(
            scores,
            classes=self._classes,
            confusion=self._confusion * (scores.rows / weight),  # so that weights average 1
            log_loss=self._loss / weight,
            brier=max(self._squared_error, 0) / weight / (2 if len(class_counts) == 2 else 1),
            auc=float(means[0]),
            average_precision=float(means[1]),
            positive=None if model.positive is None else self._classes[model.positive],
            tenths=curves[0].tenths() if curves and model.positive is not None else (),
            costs=model.schema.costs,
            majority=self._classes[most_probable(class_counts[None], TIE)[0]],
        )


class _QuantitySums:
    def __init__(self) -> None:
        # Of the errors of the model, of its training mean, and of one fixed centre: the sums of
        # the errors, of their sizes and of their squares.
        self._sums, self._centre = np.zeros((3, 3)), np.nan

    def add(self, model: Tree | Forest, answers: Floats, places: Ints, rows: Examples) -> None:
        assert rows.quantities is not None
        mean = np.mean([tree.value[0, 0] for tree in model.members])
        self._centre = rows.quantities[0] if np.isnan(self._centre) else self._centre
        for sums, answer in zip(self._sums, (answers[places, 0], mean, self._centre), strict=True):
            errors = rows.quantities - answer
            sums += [dot(each, rows.row_weights) for each in (errors, np.abs(errors), errors**2)]

    def result(self, scores: HeldOutScores, weight: float) -> HeldOutScores:
        (_, mae, mse), (_, plain_mae, plain_mse), (shift, _, moment) = (
            self._sums / weight
        ).tolist()
        variance = moment - shift**2
        return replace(
            scores,
            r2=1 - mse / variance if variance > 0 else np.nan,
            rmse=mse**0.5,
            mae=mae,
            baseline_rmse=plain_mse**0.5,
            baseline_mae=plain_mae,
        )
