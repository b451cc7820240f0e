"""Counting rows that are in memory."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.notices import progress
from gaintree.ranking.counts import ClassCounts, ColumnCounts, PresenceCounts
from gaintree.schema import Attribute
from gaintree.table.table import Examples, SparseColumns, Table, is_blank
from gaintree.table.weights import are_copies

_IN_CACHE = 1 << 16  # rows or cells whose temporary arrays stay in the processor's cache


class Counter:
    """Counts columns against the classes and weights of one set of examples."""

    def __init__(self, examples: Examples) -> None:
        self._labels = examples.labels.astype(np.int16)  # narrow, so that NumPy sorts by radix
        self._weights = weights = examples.weights
        self._n_classes = examples.n_classes
        self.classes = ClassCounts(examples.target, examples.class_counts())
        self._unweighted = None
        if weights is not None and not are_copies(weights):
            self._unweighted = Counter(replace(examples, weights=None))
            squares = replace(examples, weights=weights**2).class_counts()
            rows = self._unweighted.classes.weights
            self.classes = replace(self.classes, rows=rows, squares=squares)

    def columns(self, table: Table | None) -> Iterator[ColumnCounts | PresenceCounts]:
        """The counts of each column in turn, so that only one column's are held at a time."""
        if table is None:
            return
        n_columns = len(table.attributes)
        if isinstance(table.columns, SparseColumns):
            # A block of columns has few entries and few counts.
            work = table.columns.matrix.indptr / 8 + np.arange(n_columns + 1) * self._n_classes
            starts = np.flatnonzero(np.diff(work[:-1] // _IN_CACHE, prepend=-1)).tolist()
            for start, stop in pairwise([*starts, n_columns]):
                progress("Ranking", work[start] / work[-1])
                yield self._presence(table, start, stop)
        else:
            for j, attribute in enumerate(table.attributes):
                progress("Ranking", j / n_columns)
                yield self.column(attribute, table.columns[j])
        progress("Ranking", 1)

    def column(self, attribute: Attribute, cells: Array) -> ColumnCounts:
        counts = (self._nominal if attribute.is_nominal else self._ordered)(attribute, cells)
        if self._unweighted:
            return replace(counts, unweighted=self._unweighted.column(attribute, cells))
        return counts

    def _nominal(self, attribute: Attribute, codes: Ints) -> ColumnCounts:
        # The blank's code is -1, so its cells come first.
        n_classes, n_cells = self._n_classes, (len(attribute.values) + 1) * self._n_classes
        if n_cells <= _IN_CACHE // 2:
            counts = self._few_cells(codes, n_cells).reshape(-1, n_classes)
            return ColumnCounts.of_table(attribute, counts[1:], counts[0])
        keys = codes.astype(np.int64) * n_classes + self._labels
        if self._weights is None:
            cells, weight = np.unique(keys, return_counts=True)
        else:
            cells, cell = np.unique(keys, return_inverse=True)
            weight = np.bincount(cell, self._weights)
        code, label = np.divmod(cells, n_classes)
        known = code >= 0
        blank = np.bincount(label[~known], weight[~known], n_classes).astype(np.float64)
        value = np.cumsum(np.diff(code[known], prepend=-1) > 0) - 1
        return ColumnCounts(attribute, value, label[known], weight[known].astype(np.float64), blank)

    def _few_cells(self, codes: Ints, n_cells: int) -> Floats:
        counts = np.zeros(n_cells)
        for start in range(0, len(codes), _IN_CACHE):
            rows = slice(start, start + _IN_CACHE)
            keys = codes[rows].astype(np.int16)
            keys += 1
            keys *= self._n_classes
            keys += self._labels[rows]
            weights = None if self._weights is None else self._weights[rows]
            counts += np.bincount(keys, weights, n_cells)
        return counts

    def _ordered(self, attribute: Attribute, cells: Array) -> ColumnCounts:
        cells, labels, weights = np.ascontiguousarray(cells), self._labels, self._weights
        blank, gaps = np.zeros(self._n_classes), is_blank(attribute, cells)
        if gaps.any():
            blank += np.bincount(
                labels[gaps], None if weights is None else weights[gaps], len(blank)
            )
            cells, labels = cells[~gaps], labels[~gaps]
            weights = None if weights is None else weights[~gaps]
        order = np.argsort(cells)
        cells = cells[order]
        new = np.ones(len(cells), bool)
        np.not_equal(cells[1:], cells[:-1], out=new[1:])
        if new.all():
            value, numbers = np.arange(len(cells)), cells
        else:
            value, numbers = np.cumsum(new) - 1, cells[new]
        weight = np.ones(len(cells)) if weights is None else weights[order]
        counts = ColumnCounts(attribute, value, labels[order], weight, blank, numbers, numbers)
        if 0 < len(numbers) * self._n_classes < len(cells):
            return ColumnCounts.of_table(attribute, counts.table(), blank, numbers)
        return counts

    def _presence(self, table: Table, start: int, stop: int) -> PresenceCounts:
        from scipy.sparse import csr_array

        assert isinstance(table.columns, SparseColumns)
        matrix = table.columns.matrix
        ends = matrix.indptr[start : stop + 1]
        rows, gaps = matrix.indices[ends[0] : ends[-1]], np.isnan(matrix.data[ends[0] : ends[-1]])
        labels = self._labels.take(rows, mode="clip").astype(rows.dtype)
        weights = np.ones(len(rows)) if self._weights is None else self._weights[rows]
        shape = (len(ends) - 1, self._n_classes)

        def by_class(weights: Floats) -> Floats:
            # Making a matrix dense adds up the entries that it has for one place.
            counts: Floats = csr_array((weights, labels, ends - ends[0]), shape=shape).toarray()
            return counts

        if gaps.any():
            present, blank = by_class(weights * ~gaps), by_class(weights * gaps)
        else:
            present, blank = by_class(weights), np.zeros(shape)
        unweighted = self._unweighted._presence(table, start, stop) if self._unweighted else None
        return PresenceCounts(table.attributes[start:stop], present, blank, unweighted)
