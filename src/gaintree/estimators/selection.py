"""Choosing columns in a scikit-learn pipeline."""

from collections.abc import Sequence, Sized
from numbers import Integral
from typing import Any, Literal, Self

import narwhals
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from gaintree.api.parameters import documented
from gaintree.api.ranking import Ranking
from gaintree.api.selection import Selection
from gaintree.arrays import Bools, Floats
from gaintree.count.memory import Counter
from gaintree.errors import DataError, UsageError
from gaintree.estimators.inputs import ColumnChoice, column_names, open_features, plain_labels
from gaintree.ranking.options import Measure, RankOptions
from gaintree.ranking.order import rank_examples
from gaintree.ranking.scoring import score
from gaintree.ranking.selection.choose import select_examples
from gaintree.read.raw import RawTable
from gaintree.table.examples import Examples
from gaintree.table.memory import examples_of
from gaintree.table.roles import Roles


@documented(
    k='How many to keep, or "all". None keeps those that beat chance, or else the best one.',
    by='The order, as for `rank`, or "joint" for that of `select`, which skips copies.',
    keep="Columns to rank with the rest although they look like identifiers.",
)
class GainSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns that `rank` puts first. X may hold text, dates and blanks, or be sparse.

    Attributes
    ----------
    scores_, pvalues_ : the measure `by`, and the p-value, of each column of X.
    ranking_ : the whole result of `rank`.
    selection_ : by "joint", the result of `select`. Then `scores_` are the bits added, with 0 for
        a column that was left out, while `pvalues_` and `ranking_` are of each column alone.

    Examples
    --------
    >>> X, y = [[0, 5], [1, 5], [0, 7], [1, 7]] * 10, [0, 0, 1, 1] * 10
    >>> gt.GainSelector().fit(X, y).get_support().tolist()
    [False, True]
    """

    def __init__(
        self,
        k: int | str | None = None,
        *,
        by: Measure | Literal["joint"] = "adjusted_gain",
        categorical_features: ColumnChoice = None,
        keep: ColumnChoice = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.by = by
        self.categorical_features = categorical_features
        self.keep = keep
        self.n_jobs = n_jobs

    def fit(self, X: Sized, y: Sized, sample_weight: Sized | None = None) -> Self:
        options = RankOptions() if self.by == "joint" else RankOptions(self.by)
        if not (self.k in (None, "all") or (isinstance(self.k, Integral) and self.k >= 0)):
            raise UsageError(f"k is a number of columns, 'all' or None, not {self.k!r}.")
        raw = open_for_fit(self, X, y)
        keep = column_names(self.keep, raw)
        examples = labelled(
            raw, plain_labels(y, False), sample_weight, self.categorical_features, keep
        )
        self.ranking_ = ranking = Ranking(**vars(rank_examples(examples, options)))
        by_name = {column.name: column for column in ranking}
        self.scores_ = np.array([getattr(by_name[name], options.by) for name in raw.names])
        self.pvalues_ = np.array([by_name[name].p_value for name in raw.names])
        if self.k is None:
            chosen = tuple(column for column in ranking if column.beats_chance) or ranking[:1]
        else:
            chosen = ranking[: None if self.k == "all" else int(self.k)]
        names = [column.name for column in chosen]
        kept = set(self._jointly(examples, raw.names, len(names)) if self.by == "joint" else names)
        self._support = np.array([name in kept for name in raw.names])
        return self

    def _jointly(self, examples: Examples, names: Sequence[str], n_kept: int) -> list[str]:
        """The ranking fills any place that the selection cannot, as with an identifier."""
        k = None if self.k in (None, 0, "all") else n_kept
        self.selection_ = Selection(**vars(select_examples(examples, k, self.n_jobs)))
        bits = {column.name: column.bits_added for column in self.selection_}
        self.scores_ = np.nan_to_num([bits.get(name, 0.0) for name in names])
        in_order = list(dict.fromkeys([*bits, *self.ranking_.names]))
        return in_order[: max(len(bits), 1) if self.k is None else n_kept]

    def transform(self, X: Any) -> Any:
        try:
            return super().transform(X)
        except np.exceptions.DTypePromotionError:  # a frame with dates beside numbers
            kept = narwhals.from_native(X, eager_only=True)[:, self.get_support(True).tolist()]
            return np.array(kept.rows(), object).reshape(kept.shape)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self._support

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@documented()
def adjusted_gain_classif(
    X: Sized, y: Sized, *, categorical_features: ColumnChoice = None
) -> tuple[Floats, Floats]:
    """Each column's adjusted gain and p-value, for SelectKBest, SelectFwe and the like.

    Examples
    --------
    >>> X, y = [[0, 5], [1, 5], [0, 7], [1, 7]] * 10, [0, 0, 1, 1] * 10
    >>> scores, p = gt.adjusted_gain_classif(X, y)
    >>> int(scores.argmax())
    1
    """
    return _scores("adjusted_gain", X, y, categorical_features)


@documented()
def gain_classif(
    X: Sized, y: Sized, *, categorical_features: ColumnChoice = None
) -> tuple[Floats, Floats]:
    """Each column's information gain and p-value, for SelectKBest and the like.

    Examples
    --------
    >>> X, y = [[0, 5], [1, 5], [0, 7], [1, 7]] * 10, [0, 0, 1, 1] * 10
    >>> scores, p = gt.gain_classif(X, y)
    >>> int(scores.argmax())
    1
    """
    return _scores("gain", X, y, categorical_features)


@documented()
def gain_ratio_classif(
    X: Sized, y: Sized, *, categorical_features: ColumnChoice = None
) -> tuple[Floats, Floats]:
    """Each column's gain ratio and p-value, for SelectKBest and the like.

    Examples
    --------
    >>> X, y = [[0, 5], [1, 5], [0, 7], [1, 7]] * 10, [0, 0, 1, 1] * 10
    >>> scores, p = gt.gain_ratio_classif(X, y)
    >>> int(scores.argmax())
    1
    """
    return _scores("gain_ratio", X, y, categorical_features)


def open_for_fit(estimator: Any, X: Any, y: Any) -> RawTable:
    """X as a table, with its width and names noted on the estimator as scikit-learn does."""
    raw = open_features(X)
    if not raw.names:
        raise DataError(
            f"X has 0 feature(s) (shape=({raw.n_rows}, 0)) while a minimum of 1 is required."
        )
    validate_data(estimator, X, y, skip_check_array=True)
    return raw


def labelled(
    raw: RawTable,
    y: Any,
    weights: Any,
    categorical: Any,
    keep: list[str],
    target_is: Literal["nominal"] | None = None,
) -> Examples:
    nominal = column_names(categorical, raw)
    roles = Roles(
        y, keep=keep, nominal=nominal, weights=weights, as_estimator=True, target_is=target_is
    )
    return examples_of(raw, roles)


def _scores(measure: Measure, X: Any, y: Any, categorical: Any) -> tuple[Floats, Floats]:
    raw = open_features(X)
    examples = labelled(raw, plain_labels(y), None, categorical, list(raw.names), "nominal")
    counter = Counter(examples)
    scores = score(counter.classes, counter.columns(examples.features))
    return getattr(scores, measure), scores.p_value
