"""X, y and choices of columns, in the forms that scikit-learn allows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, column_or_1d

from gaintree.arrays import Array
from gaintree.errors import DataError, UsageError
from gaintree.read.frames import from_memory
from gaintree.read.raw import RawTable
from gaintree.table.read import open_table
from gaintree.table.table import Table

Seed = int | np.random.RandomState | None
_FEW_DECIMALS = 7
ColumnChoice = Iterable[str] | Iterable[int] | None  # names, positions or a mask


def open_features(X: Any) -> RawTable:
    flat = isinstance(X, list) and bool(X) and np.isscalar(X[0])
    if flat or getattr(X, "ndim", 2) != 2 or (isinstance(X, np.ndarray) and X.dtype.kind == "c"):
        check_array(X, dtype=None, accept_sparse=True)  # refuses it in the words that users know
    return open_table(X) if isinstance(X, Table) else from_memory(X)


def plain_labels(y: Any, are_classes: bool = True) -> Array:
    """A plain array, so that the classes are sorted whatever order y declares."""
    if issparse(y):
        raise DataError("y is sparse. Give one label for each row, in an array.")
    labels = np.asarray(y)
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        labels = np.asarray(y, object)  # or NaN would be the text "nan"
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise DataError("y holds infinity, which cannot be predicted.")
    if (
        are_classes
        and labels.dtype.kind == "f"
        and len(np.unique(labels[labels % 1 > 0])) > _FEW_DECIMALS
    ):
        raise DataError("y is continuous, and this estimator takes classes. Use a regressor.")
    return labels


def column_names(columns: Any, raw: RawTable) -> list[str]:
    """From names, positions or a mask."""
    if columns is None:
        return []
    columns = [columns] if isinstance(columns, str) else list(columns)
    if all(isinstance(column, str) for column in columns):
        return list(columns)
    try:
        names: list[str] = np.array(raw.names, object)[columns].tolist()
    except IndexError:
        raise UsageError(f"{columns} are not columns of X, which has {len(raw.names)}.") from None
    return names
