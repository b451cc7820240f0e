"""What the estimators share: scikit-learn's conventions around a `Model`."""

import math
from collections.abc import Sized
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from msgspec import structs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from gaintree.api.model import Model, label_array
from gaintree.api.parameters import documented
from gaintree.arrays import Array, Floats, Ints
from gaintree.errors import DataError, UsageError
from gaintree.estimators.inputs import column_names, open_features, plain_labels
from gaintree.learn.fit import fit
from gaintree.learn.options import Algorithm, Options
from gaintree.model.tree import Forest, Tree
from gaintree.read.frames import raw_column
from gaintree.read.raw import RawTable
from gaintree.schema import Label
from gaintree.table.categories import exact_categories
from gaintree.table.examples import Examples
from gaintree.table.kinds import as_spelled
from gaintree.table.memory import examples_of
from gaintree.table.roles import Roles

# scikit-learn's other names for the same thing.
_CRITERIA = {"log_loss": "entropy", "friedman_mse": "squared_error"}


class Estimator(BaseEstimator):  # type: ignore[misc]
    _algorithm: ClassVar[Algorithm]
    _target_is: ClassVar[Literal["nominal", "numeric"]]

    def _store(self, parameters: dict[str, Any]) -> None:
        """Keep a constructor's arguments as they are, under their own names."""
        self.__dict__.update((name, value) for name, value in parameters.items() if name != "self")

    @documented()
    def fit(self, X: Sized, y: Sized, sample_weight: Sized | float | None = None) -> Self:
        """Grow the model, which is then `model_`."""
        if y is None:
            raise UsageError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        raw, labels = open_features(X), plain_labels(y, self._target_is == "nominal")
        if not raw.names:
            raise DataError(
                f"X has 0 feature(s) (shape=({raw.n_rows}, 0)) while a minimum of 1 is required."
            )
        if np.isscalar(sample_weight):
            sample_weight = np.full(raw.n_rows, sample_weight)
        roles = Roles(
            labels,
            keep=column_names(self.keep, raw),
            nominal=column_names(self.categorical_features, raw),
            weights=sample_weight,
            class_weight=self._class_weight(),
            cost=getattr(self, "cost", None),
            as_estimator=True,
            target_is=self._target_is,
        )
        examples = examples_of(raw, roles)
        if isinstance(name := getattr(y, "name", None), str) and name and name not in raw.names:
            examples = replace(examples, target=structs.replace(examples.target, name=name))
        self.model_ = Model(self._learn(examples))
        self._keep_columns(raw)
        self._keep_classes(labels, weighted=sample_weight is not None)
        return self

    def apply(self, X: Sized) -> Ints:
        """The number of the node where each row ends: (rows,), or (rows, trees) for a forest."""
        return self._fitted_model().apply(self._rows(X))

    @property
    def feature_importances_(self) -> Floats:
        """For each column of X; 0 for one that was set aside as an identifier."""
        importances = self._fitted_model().importances
        return np.array([importances.get(name, 0.0) for name in self._columns])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _fitted_model(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    def _class_weight(self) -> Any:
        return getattr(self, "class_weight", None)

    def _learn(self, examples: Examples) -> Tree | Forest:
        return fit(examples, Options.among(self._settings(examples)))

    def _settings(self, examples: Examples) -> dict[str, Any]:
        settings = vars(self) | {"algorithm": self._algorithm}
        if isinstance(self.random_state, np.random.RandomState):
            settings["random_state"] = int(self.random_state.randint(2**31))
        if isinstance(criterion := settings.get("criterion"), str):
            settings["criterion"] = _CRITERIA.get(criterion, criterion)
        settings["min_samples_split"] = _in_rows(self.min_samples_split, examples.n_rows)
        if share := getattr(self, "min_weight_fraction_leaf", 0):
            if not 0 < share <= 0.5:
                raise UsageError(f"min_weight_fraction_leaf must be from 0 to 0.5, not {share!r}.")
            least = self.min_samples_leaf or 1  # 1 sets no limit, and below 1 it is a share too
            if least == 1 or least < share * (1 if least < 1 else examples.class_counts().sum()):
                settings["min_samples_leaf"] = share
        return settings

    def _keep_columns(self, raw: RawTable) -> None:
        self._columns = list(raw.names)
        self.n_features_in_, self.n_outputs_ = len(raw.names), 1
        self._takes_all = len(self.model_.fitted.schema.attributes) == len(raw.names)
        self.__dict__.pop("feature_names_in_", None)
        if raw.named and self._columns != [str(j) for j in range(len(raw.names))]:
            self.feature_names_in_ = np.array(self._columns, object)

    def _keep_classes(self, labels: Array, weighted: bool) -> None:
        """A regressor has none."""

    def _of_all_classes(self, answers: Floats) -> Floats:
        return answers

    def _rows(self, X: Any) -> Any:
        """Frames are matched by name, if the training rows had names, and all else by position."""
        if type(X) is np.ndarray and X.shape[1:] == (self.n_features_in_,) and self._takes_all:
            return X
        raw = open_features(X)
        if raw.named and hasattr(self, "feature_names_in_"):
            return raw
        if len(raw.names) != self.n_features_in_:
            raise DataError(
                f"X has {len(raw.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return replace(raw, names=self._columns, named=True)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    _target_is = "nominal"

    def predict(self, X: Sized) -> Array:
        """The class of each row."""
        return self._of_codes(self._fitted_model().decisions(self._rows(X), n_jobs=self.n_jobs))

    def predict_proba(self, X: Sized) -> Floats:
        """(rows, classes): the probability of each of `classes_`."""
        model = self._fitted_model()
        return self._of_all_classes(model.predict_proba(self._rows(X), n_jobs=self.n_jobs))

    def _of_all_classes(self, answers: Floats) -> Floats:
        if self._learned is None:
            return answers
        of_all = np.zeros((len(answers), len(self.classes_)))
        of_all[:, self._learned] = answers
        return of_all

    def _decided(self, answers: Floats) -> Array:
        return self._of_codes(self.model_.fitted.decide(answers))

    def _of_codes(self, codes: Ints) -> Array:
        classes: Array = self.classes_[
            codes if self._learned is None else np.take(self._learned, codes)
        ]
        return classes

    def predict_log_proba(self, X: Sized) -> Floats:
        with np.errstate(divide="ignore"):
            logs: Floats = np.log(self.predict_proba(X))
        return logs

    def _keep_classes(self, labels: Array, weighted: bool) -> None:
        """`classes_` also has any class whose rows all have no weight, which the model lacks."""
        learned = self.model_.classes
        known = _known_classes(labels) if weighted else learned
        self._learned = None if len(known) == len(learned) else [known.index(c) for c in learned]
        self.classes_ = (
            label_array(known) if labels.dtype == object else np.array(known, labels.dtype)
        )
        self.n_classes_ = len(known)


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    _target_is = "numeric"

    def predict(self, X: Sized) -> Floats:
        """The number for each row."""
        return self._decided(self._fitted_model().answers(self._rows(X), n_jobs=self.n_jobs))

    def _decided(self, answers: Floats) -> Floats:
        return answers[:, 0]


def _in_rows(least: object, n_rows: int) -> object:
    """A float is a share of the rows."""
    if not isinstance(least, Real) or isinstance(least, Integral):
        return least
    if not 0 < float(least) <= 1:
        raise UsageError(f"min_samples_split is a whole number or a share up to 1, not {least!r}.")
    return max(math.ceil(float(least) * n_rows), 2)


def _known_classes(labels: Array) -> list[Label]:
    return list(exact_categories("", as_spelled(raw_column(labels))).attribute.values)
