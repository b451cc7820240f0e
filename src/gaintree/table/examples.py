"""Labelled rows in memory."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.schema import Attribute, Schema
from gaintree.table.identifiers import is_identifier, may_be_identifier
from gaintree.table.roles import ClassWeight
from gaintree.table.table import SparseColumns, Table
from gaintree.table.target import quarters
from gaintree.table.weights import Census, class_factors


@dataclass(frozen=True, eq=False)
class Examples:
    """Ready to learn from: each row has a class and a weight above 0."""

    features: Table
    target: Attribute
    labels: Ints  # (rows,) codes into target.values; a quantity counts as one class
    weights: Floats | None = None  # (rows,) copies times how much each matters; None if all are 1
    identifiers: Table | None = None  # the same rows' columns that were set aside
    copies: Floats | None = None  # (rows,) the observations that each stands for; None if 1
    positive: int | None = None  # as in Schema
    costs: tuple[float, ...] = ()
    source_rows: Ints | None = None  # (rows,) their places in the table; None if none is left out
    file_columns: tuple[str, ...] = ()
    quantities: Floats | None = None  # (rows,) a numeric target

    @property
    def schema(self) -> Schema:
        return Schema(
            self.features.attributes, self.target, self.positive, self.costs, self.file_columns
        )

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.target.values) or 1

    @property
    def row_weights(self) -> Floats:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    @property
    def row_copies(self) -> Floats:
        return np.ones(self.n_rows) if self.copies is None else self.copies

    @property
    def is_uneven(self) -> bool:
        """Whether some observations matter more than others."""
        return self.weights is not None and not np.array_equal(self.weights, self.row_copies)

    def class_counts(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)

    def take(self, rows: Ints) -> Examples:
        """The rows at these positions, under the same schema."""

        def taken(cells: Array | None) -> Array | None:
            return None if cells is None else cells[rows]

        return replace(
            self,
            features=self.features.take(rows),
            labels=self.labels[rows],
            weights=taken(self.weights),
            identifiers=self.identifiers and self.identifiers.take(rows),
            copies=taken(self.copies),
            quantities=taken(self.quantities),
            source_rows=rows if self.source_rows is None else self.source_rows[rows],
        )

    def weighted(self, factors: Floats, keeps_weights: bool = True) -> Examples:
        weights = (self.row_weights if keeps_weights else self.row_copies) * factors[self.labels]
        examples = replace(self, weights=None if (weights == 1).all() else weights)
        return examples if weights.all() else examples.take(np.flatnonzero(weights))

    def with_class_weights(self, class_weight: ClassWeight) -> Examples:
        if class_weight is None:
            return self
        counts = self.class_counts()
        return self.weighted(class_factors(Census(0, counts, counts), self.target, class_weight))

    def in_quarters(self) -> Examples:
        """With a quantity cut into four classes, for what works on classes."""
        if self.quantities is None:
            return self
        values, value = np.unique(self.quantities, return_inverse=True)
        target, edges = quarters(self.target.name, values, np.bincount(value, self.copies))
        return replace(
            self, target=target, labels=np.searchsorted(edges, self.quantities), quantities=None
        )

    def identifiers_among(self, kept: Collection[str]) -> list[int]:
        table = self.features
        if isinstance(table.columns, SparseColumns):
            return []
        return [
            j
            for j, attribute in enumerate(table.attributes)
            if may_be_identifier(attribute)
            and attribute.name not in kept
            and is_identifier(attribute, table.columns[j])
        ]

    def setting_aside(self, identifiers: Sequence[int]) -> Examples:
        table = self.features
        others = sorted(set(range(len(table.attributes))).difference(identifiers))
        return replace(self, features=table.select(others), identifiers=table.select(identifiers))

    def judged_by(self, positive: int | None, costs: tuple[float, ...]) -> Examples:
        return replace(self, positive=positive, costs=costs)

    def read_from(self, file_columns: tuple[str, ...]) -> Examples:
        return replace(self, file_columns=file_columns)
