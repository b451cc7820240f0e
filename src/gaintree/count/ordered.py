"""A column of numbers or dates, as its tallies in order."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.counts import ColumnCounts
from gaintree.count.kernels.ranks import weigh_ranks
from gaintree.count.kernels.tallies import class_of, pack, rank_of, row_of
from gaintree.schema import Attribute


class OrderedRows(NamedTuple):
    """It holds what ColumnCounts does, and is quicker to make and to cut."""

    attribute: Attribute
    tallies: Ints
    weights: Floats  # by row, or empty if all are 1
    cells: Array  # by row
    n_values: int
    uneven: tuple[OrderedRows, ...] = ()  # as in ColumnCounts

    @classmethod
    def of_counts(cls, column: ColumnCounts) -> OrderedRows:
        """Each of its tallies is a row, with those of the blanks last."""
        blank, n_known = np.flatnonzero(column.blank), len(column.value)
        tallies = pack(
            np.append(np.zeros(len(blank), np.int64), column.value + 1),
            np.append(blank, column.label).astype(np.int64),
            np.roll(np.arange(n_known + len(blank)), len(blank)),
        )
        weights, cells = np.append(column.weight, column.blank[blank]), column.cells[column.value]
        uneven = tuple(map(cls.of_counts, column.uneven))
        return cls(column.attribute, tallies, weights, cells, column.n_values, uneven)

    def counts(self, n_classes: int) -> ColumnCounts:
        ranks, labels, rows = rank_of(self.tallies), class_of(self.tallies), row_of(self.tallies)
        weight = self.weights[rows] if len(self.weights) else np.ones(len(rows))
        first = int(np.searchsorted(ranks, 1))
        blank = np.bincount(labels[:first], weight[:first], n_classes).astype(np.float64)
        cells = self.cells[rows[np.flatnonzero(np.diff(ranks, prepend=0))]]
        known = ranks[first:] - 1, labels[first:], weight[first:]
        counts = ColumnCounts(self.attribute, *known, blank, cells)
        if 0 < len(cells) * n_classes < len(counts.value):
            return ColumnCounts.of_table(self.attribute, counts.table(), blank, cells)
        return counts

    def sizes(self) -> Floats:
        """(values,) the weight of each."""
        sizes = np.zeros(self.n_values + 1)
        weigh_ranks(self.tallies, self.weights, sizes)
        return sizes[1:]

    def beside(self, cut: int) -> tuple[float, float]:
        """The two values that a cut parts."""
        at = self.tallies.searchsorted(pack(cut + 2, 0, 0))
        return self.cells[row_of(self.tallies[at - 1])], self.cells[row_of(self.tallies[at])]
