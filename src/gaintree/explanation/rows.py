"""The rows at a node."""

from dataclasses import dataclass, replace

import numpy as np

from gaintree.arrays import Bools, Floats, Ints
from gaintree.count.counts import ColumnCounts
from gaintree.count.memory import Counter
from gaintree.errors import DataError
from gaintree.limits import MAX_EXPLAINED_SPARSE_CELLS
from gaintree.table.examples import Examples
from gaintree.table.table import SparseColumns


@dataclass(frozen=True)
class NodeRows:
    index: Ints
    weights: Floats  # of which C4.5 may have sent only a part here

    @classmethod
    def all_of(cls, examples: Examples) -> "NodeRows":
        return cls(np.arange(examples.n_rows), examples.row_weights)

    def take(self, chosen: Bools | Ints) -> "NodeRows":
        return NodeRows(self.index[chosen], self.weights[chosen])

    def counted(self, examples: Examples) -> dict[int, ColumnCounts]:
        own = replace(examples, labels=examples.labels[self.index], weights=self.weights)
        counter, table = Counter(own, for_chance=False), examples.features
        return {
            j: counter.column(attribute, table.columns[j][self.index])
            for j, attribute in enumerate(table.attributes)
        }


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
