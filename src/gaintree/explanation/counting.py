"""A node's rows, counted column by column in the form that the learner's scorer takes."""

from dataclasses import dataclass

import numpy as np

from gaintree.arrays import Array, Bools, Floats, Ints
from gaintree.errors import DataError
from gaintree.explanation.working import Clause, Detail
from gaintree.learn.encode import distinct_values
from gaintree.learn.scorer import ColumnCounts
from gaintree.limits import MAX_EXPLAINED_SPARSE_CELLS
from gaintree.model.conditions import Condition
from gaintree.table.identifiers import is_identifier
from gaintree.table.table import Examples, SparseColumns, is_blank
from gaintree.table.thresholds import midpoints


@dataclass(frozen=True)
class Rows:
    index: Ints
    weights: Floats

    def take(self, chosen: Bools | Ints) -> "Rows":
        return Rows(self.index[chosen], self.weights[chosen])


class RankedColumn:
    """A column's cells as the scorer's ranks, and its values as they may be shown."""

    def __init__(self, examples: Examples, position: int, detail: Detail) -> None:
        self.attribute = attribute = examples.features.attributes[position]
        self.position, self.detail, self.name = position, detail, attribute.name
        self._labels, self.n_classes = examples.labels, examples.n_classes
        cells = examples.features.columns[position]
        self.values: Array = np.empty(0)
        self.named = np.ones(len(attribute.values), bool)
        if attribute.is_nominal:
            self.ranks = cells.astype(np.int32) + 1
            if detail.rare:
                weight = np.bincount(self.ranks, examples.weights, len(self.named) + 1)[1:]
                self.named = weight >= detail.rare
            if not detail.identifiers and is_identifier(attribute, cells):
                self.named[:] = False
        else:
            self.values = distinct_values(examples.features, position)
            self.ranks = np.searchsorted(self.values, cells).astype(np.int32) + 1
            self.ranks[is_blank(attribute, cells)] = 0

    def count(self, rows: Rows) -> ColumnCounts:
        pairs = self.ranks[rows.index].astype(np.int64) * self.n_classes + self._labels[rows.index]
        if pairs.max() < 4 * len(pairs) + 1_000:
            weights = np.bincount(pairs, rows.weights)
            present = np.flatnonzero(weights)
            weights = weights[present]
        else:
            present, place = np.unique(pairs, return_inverse=True)
            weights = np.bincount(place, rows.weights)
        ranks, labels = np.divmod(present, self.n_classes)
        return ColumnCounts(self.position, ranks, labels, weights.astype(np.float64))

    def table(self, counts: ColumnCounts, branch: Ints, n_branches: int) -> Floats:
        """(branches, classes), from the branch of each of the counts' cells."""
        size = n_branches * self.n_classes
        flat = np.bincount(branch * self.n_classes + counts.labels, counts.weights, size)
        return flat.astype(np.float64).reshape(n_branches, self.n_classes)

    def threshold(self, low: int, high: int) -> str:
        """Between the values of two ranks."""
        return self.attribute.format(midpoints(self.values[[low - 1]], self.values[[high - 1]])[0])

    def clause(self, relation: str, codes: Ints, or_missing: bool = False) -> Clause:
        """On a set of categories."""
        if not len(codes):
            return Clause(self.name, "is missing" if relation == "in" else "is not missing")
        named = codes[self.named[codes]][: self.detail.values]
        if len(codes) == len(named) == 1:
            relation = "=" if relation == "in" else "!="
        values = tuple(self.attribute.format(code) for code in named)
        return Clause(self.name, relation, values, len(codes) - len(named), or_missing)

    def clause_of(self, condition: Condition) -> Clause:
        relation, operands = condition.relation, condition.operands
        if operands and self.attribute.is_nominal:
            relation = "in" if relation == "=" else relation
            return self.clause(relation, np.array(operands, np.int64), condition.or_missing)
        values = tuple(map(self.attribute.format, operands))
        return Clause(self.name, relation, values, 0, condition.or_missing)


def all_rows(examples: Examples) -> Rows:
    weights = np.ones(examples.n_rows) if examples.weights is None else examples.weights
    return Rows(np.arange(examples.n_rows), weights)


def class_counts(examples: Examples, rows: Rows) -> Floats:
    counts = np.bincount(examples.labels[rows.index], rows.weights, examples.n_classes)
    return counts.astype(np.float64)


def check_size(examples: Examples) -> None:
    """The working reads every column whole, zeros included."""
    columns = examples.features.columns
    if isinstance(columns, SparseColumns) and (
        len(columns) * examples.n_rows > MAX_EXPLAINED_SPARSE_CELLS
    ):
        raise DataError(
            f"The working of a sparse table can cover {MAX_EXPLAINED_SPARSE_CELLS:,} cells, "
            "zeros included. Rank its columns, and explain one with --attribute."
        )
