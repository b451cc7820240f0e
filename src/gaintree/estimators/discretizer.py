"""Binning numbers by what they tell about the class."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from narwhals.dependencies import is_polars_dataframe
from sklearn import get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from gaintree.api.parameters import documented
from gaintree.arrays import Array
from gaintree.count.memory import Counter
from gaintree.errors import DataError, UsageError
from gaintree.estimators.inputs import ColumnChoice, open_features
from gaintree.estimators.selection import labelled, open_for_fit
from gaintree.ranking.cuts import mdl_cuts
from gaintree.read.raw import RawTable
from gaintree.schema import Schema
from gaintree.table.conform import conform
from gaintree.table.table import SparseColumns, is_blank


@documented(
    charge='A cut is named among the gaps between "rows", as in the paper and Weka\'s Discretize, '
    'or between distinct "values", as in Discretize -E and `rank(bins="mdl")`.'
)
class MDLDiscretizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fayyad and Irani's bins: a column is cut for as long as the gain pays for naming the cut.

    `transform` replaces each number or date by its bin, from 0. A value equal to a cut goes below
    it, a blank becomes NaN, and columns of categories pass through.

    Attributes
    ----------
    cuts_ : for each column of X, an array of its cuts, or None if it holds categories.

    Examples
    --------
    >>> gt.MDLDiscretizer().fit([[1], [2], [3], [4]] * 10, [0, 0, 1, 1] * 10).cuts_
    [array([2.5])]
    """

    def __init__(
        self,
        *,
        charge: Literal["rows", "values"] = "rows",
        categorical_features: ColumnChoice = None,
    ) -> None:
        self.charge = charge
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.charge not in ("rows", "values"):
            raise UsageError(f"charge is 'rows' or 'values', not {self.charge!r}.")
        raw = _dense(open_for_fit(self, X, y))
        examples = labelled(raw, y, sample_weight, self.categorical_features, list(raw.names))
        counter, table = Counter(examples), examples.features
        self.cuts_: list[Array | None] = [None] * len(raw.names)
        binned = [j for j, attribute in enumerate(table.attributes) if not attribute.is_nominal]
        for j in binned:
            attribute = table.attributes[j]
            column = counter.column(attribute, table.columns[j])
            cuts = column.thresholds(mdl_cuts(column, charge_values=self.charge == "values"))
            self.cuts_[j] = cuts.view(f"M8[{attribute.unit}]") if attribute.kind == "date" else cuts
        self._columns = list(raw.names)
        self._schema = Schema(table.select(binned).attributes, examples.target)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        raw = _dense(open_features(X))
        validate_data(self, X, reset=False, skip_check_array=True)
        raw = replace(raw, names=self._columns, named=True)
        numbers = conform(raw, self._schema)
        columns = zip(numbers.attributes, numbers.columns, strict=True)  # type: ignore[arg-type]
        all_binned = len(numbers.attributes) == len(self.cuts_)
        result = np.empty((raw.n_rows, len(self.cuts_)), np.float64 if all_binned else object)
        chosen = getattr(self, "_sklearn_output_config", {})
        to_polars = chosen.get("transform", get_config()["transform_output"]) == "polars"
        blank = None if to_polars or is_polars_dataframe(X) else np.nan  # it has no NaN among text
        for j, cuts in enumerate(self.cuts_):
            if cuts is None:
                result[:, j] = [blank if cell is None else cell for cell in raw.verbatim(j)]
            else:
                attribute, cells = next(columns)
                bins = np.searchsorted(cuts.view(cells.dtype), cells)
                bins[is_blank(attribute, cells)] = -1
                # Among objects, a bin's cells then share one float.
                shared = np.append(np.arange(len(cuts) + 1), np.nan).astype(result.dtype)
                result[:, j] = shared[bins]
        if to_polars and not all_binned:  # or the bins would be a column of objects
            import polars

            return polars.DataFrame(result.T.tolist(), list(raw.names), orient="col", strict=False)
        return result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags


def _dense(raw: RawTable) -> RawTable:
    if isinstance(raw.numbers, SparseColumns):
        raise DataError("MDLDiscretizer does not take a sparse matrix: its bins would be dense.")
    return raw
