"""What scikit-learn's users ask of a forest."""

import warnings
from collections.abc import Callable, Iterator, Sized
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import hstack
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score

from gaintree.api.model import Model
from gaintree.api.parameters import documented
from gaintree.arrays import Array, Floats, Ints
from gaintree.errors import DataError, UsageError
from gaintree.estimators.base import Estimator
from gaintree.estimators.trees import OneCART, paths_to
from gaintree.learn.fit import fit_forest
from gaintree.learn.forest import Bootstrap, tree_random
from gaintree.learn.options import Options
from gaintree.model.family import CART
from gaintree.model.tree import Forest, Tree
from gaintree.table.examples import Examples

Scoring = bool | Callable[[Array, Array], float]  # a function takes the truth and the predictions
_OF_COLUMNS = ("_columns", "_takes_all", "n_features_in_", "n_outputs_", "feature_names_in_")


class ManyTrees(Estimator):
    _member: ClassVar[type[OneCART]]

    @documented()
    def fit(self, X: Sized, y: Sized, sample_weight: Sized | float | None = None) -> Self:
        """Grow the model, which is then `model_`."""
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            setting = "oob_score" if self.oob_score else "max_samples"
            raise UsageError(f"{setting} needs bootstrap=True. Without it, a tree sees every row.")
        for name in ("oob_decision_function_", "oob_prediction_", "_oob_score", "_members"):
            self.__dict__.pop(name, None)
        super().fit(X, y, sample_weight)
        self._settings_at_fit = self.get_params()
        if self.oob_score:
            self._score_out_of_bag(X, *self.__dict__.pop("_out_of_bag"))
        return self

    def decision_path(self, X: Sized) -> tuple[Any, Ints]:
        """The trees' sparse (rows, nodes) matrices side by side, and where each starts."""
        trees = self._fitted_model().fitted.members
        paths = list(map(paths_to, trees, self.apply(X).T))
        return hstack(paths, "csr"), np.cumsum([0, *(tree.n_nodes for tree in trees)])

    @property
    def oob_score_(self) -> float:
        """Accuracy or R², when each row is predicted by trees that did not see it; NaN if none."""
        score: float | None = vars(self).get("_oob_score", self._fitted_model().oob_accuracy)
        return np.nan if score is None else score

    @property
    def estimators_(self) -> list[OneCART]:
        """The trees, fitted. As in scikit-learn, their classes are positions in `classes_`."""
        trees = self._fitted_model().fitted.members
        if "_members" not in vars(self):
            self._members = [self._as_member(tree, index) for index, tree in enumerate(trees)]
        return self._members

    @property
    def estimators_samples_(self) -> list[Array]:
        """For each tree, the positions of the rows that it drew, with repeats."""
        n_trees, bootstrap = len(self), self._bootstrap
        rows = np.arange(bootstrap.n_rows) if self._source_rows is None else self._source_rows
        times = (
            1 if bootstrap.takes_all else self._drawn(i)[0].astype(int) for i in range(n_trees)
        )
        return [rows.astype(np.int32).repeat(each) for each in times]

    def __len__(self) -> int:
        return len(self._fitted_model().fitted.members)

    def __bool__(self) -> bool:
        """True even before it has a length."""
        return True

    def __getitem__(self, index: int) -> OneCART:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[OneCART]:
        return iter(self.estimators_)

    def _class_weight(self) -> Any:
        return None if self._balances_bags() else super()._class_weight()

    def _balances_bags(self) -> bool:
        given = super()._class_weight()
        return isinstance(given, str) and given == "balanced_subsample"

    def _learn(self, examples: Examples) -> Forest:
        settings = self._settings(examples) | {"balanced_bags": self._balances_bags()}
        if self.max_features is None:  # every column, as in scikit-learn
            settings["max_features"] = 1.0
        options = Options.among(settings)
        kept: tuple[Tree, ...] = ()
        if self.warm_start and "model_" in vars(self):
            # With the first seed, it is known which rows the earlier trees drew.
            options = replace(options, random_state=self._seed)
            kept = self._earlier_trees(examples)
        forest, out_of_bag = fit_forest(examples, options, kept)
        self._seed: int | None = options.random_state
        self._bootstrap, self._source_rows = Bootstrap(examples, options), examples.source_rows
        if self.oob_score:
            self._out_of_bag = examples, out_of_bag.answers()
        return forest

    def _earlier_trees(self, examples: Examples) -> tuple[Tree, ...]:
        trees, schema = self.model_.fitted.members, self.model_.fitted.schema
        if isinstance(self.n_estimators, Integral) and int(self.n_estimators) < len(trees):
            raise UsageError(f"With warm_start, n_estimators cannot fall below {len(trees)}.")
        if (schema.attributes, schema.target) != (examples.schema.attributes, examples.target):
            raise DataError(
                "With warm_start, the rows must have the columns, categories and classes that "
                "the earlier trees learned from."
            )
        if self.n_estimators == len(trees):
            warnings.warn("With warm_start, raise n_estimators to grow more trees.", stacklevel=5)
        return tuple(replace(tree, schema=examples.schema) for tree in trees)

    def _score_out_of_bag(self, X: Sized, examples: Examples, answers: Floats) -> None:
        """As scikit-learn does, with every row counted once."""
        voted = ~np.isnan(answers[:, 0])
        if not voted.all():
            warnings.warn(
                f"{np.count_nonzero(~voted):,} rows were in every tree's sample. Their out-of-bag "
                "answers are NaN, and oob_score_ leaves them out. Grow more trees.",
                stacklevel=3,
            )
        truth, usual = examples.quantities, r2_score
        if truth is None:
            learned = self.classes_ if self._learned is None else self.classes_[self._learned]
            truth, usual = learned[examples.labels], accuracy_score
        if voted.any():
            score = self.oob_score if callable(self.oob_score) else usual
            self._oob_score = score(truth[voted], self._decided(answers[voted]))
        if examples.source_rows is not None:  # no tree saw a row with no weight or no label
            answers, of_used = self.model_.answers(self._rows(X)), answers
            answers[examples.source_rows] = of_used
        if is_classifier(self):
            self.oob_decision_function_ = self._of_all_classes(answers)
        else:
            self.oob_prediction_ = answers[:, 0]

    def _drawn(self, index: int) -> tuple[Floats, int]:
        return self._bootstrap.draw(tree_random(self._seed, index))

    def _as_member(self, tree: Tree, index: int) -> OneCART:
        member, settings = self._member(), self._settings_at_fit | {"class_weight": None}
        settings["random_state"] = self._drawn(index)[1]
        if settings["criterion"] in ("gain_ratio", None) and is_classifier(self):
            settings["criterion"] = "entropy"
        member.set_params(**{n: settings[n] for n in member.get_params() if n in settings})
        member.__dict__.update(
            {name: vars(self)[name] for name in _OF_COLUMNS if name in vars(self)}
        )
        member.model_ = Model(replace(tree, family=CART))
        member._arrays, member._measure = None, member.criterion
        if is_classifier(self):
            member.n_classes_, member._learned = self.n_classes_, self._learned
            member.classes_ = np.arange(self.n_classes_, dtype=np.float64)
        return member
