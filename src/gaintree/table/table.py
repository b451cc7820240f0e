"""Typed columns in memory."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaintree.arrays import Array, Bools, Floats, Ints
from gaintree.errors import DataError, suggest
from gaintree.notices import plural
from gaintree.read.raw import SparseColumns as SparseColumns
from gaintree.schema import BLANK_INT, Attribute

_COLUMNS_SHOWN = 20


def is_blank(attribute: Attribute, cells: Array) -> Bools:
    blank: Bools
    if attribute.kind == "nominal":
        blank = cells < 0
    elif attribute.kind == "numeric":
        blank = np.isnan(cells)
    else:
        blank = cells == BLANK_INT
    return blank


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, held as `Attribute` describes. They may be views of the input."""

    attributes: tuple[Attribute, ...]
    columns: Sequence[Array] | SparseColumns
    n_rows: int
    # Row weights that the file itself carries, as ARFF can.
    weights: Floats | None = None
    # In rows to predict, the columns that came as float32.
    float32_columns: Container[int] = ()

    def __repr__(self) -> str:
        size = f"{plural(self.n_rows, 'row')}, {plural(len(self.attributes), 'column')}"
        shown = [f"{a.name!r} {a.kind}" for a in self.attributes[:_COLUMNS_SHOWN]]
        return f"Table({size}: {', '.join(shown)}{', ...' * (len(self.attributes) > len(shown))})"

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    def index(self, name: str) -> int:
        names = self.names
        if name not in names:
            raise DataError(f"There is no column {name!r}.{suggest(name, names)}")
        return names.index(name)

    def select(self, columns: Sequence[int]) -> Table:
        attributes = tuple(self.attributes[column] for column in columns)
        if isinstance(self.columns, SparseColumns):
            sparse = SparseColumns(self.columns.matrix[:, list(columns)])
            return Table(attributes, sparse, self.n_rows, self.weights)
        return Table(attributes, [self.columns[j] for j in columns], self.n_rows, self.weights)

    def take(self, rows: Ints) -> Table:
        """The rows at these positions, under the same attributes."""
        weights = None if self.weights is None else self.weights[rows]
        columns: Sequence[Array] | SparseColumns
        if isinstance(self.columns, SparseColumns):
            columns = SparseColumns(self.columns.matrix[rows].sorted_indices())
        else:
            columns = [cells[rows] for cells in self.columns]
        return replace(self, columns=columns, n_rows=len(rows), weights=weights)
