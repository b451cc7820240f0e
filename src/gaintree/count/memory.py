"""Counting rows that are in memory."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.counts import ClassCounts, ColumnCounts, PresenceCounts
from gaintree.count.ordered import OrderedRows
from gaintree.count.ranks import list_tallies, row_tallies, sort_keys
from gaintree.notices import progress
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.table import SparseColumns, Table
from gaintree.table.weights import are_whole

_IN_CACHE = 1 << 16  # rows or cells whose temporary arrays stay in the processor's cache


class Counter:
    """Counts columns against the classes and weights of one set of examples."""

    def __init__(self, examples: Examples, *, for_chance: bool = True) -> None:
        """Uneven weights are counted thrice `for_chance`: see `ClassCounts`."""
        self._labels = examples.labels.astype(np.int16)  # narrow, so that NumPy sorts by radix
        self._weights, self._n_classes = examples.weights, examples.n_classes
        self._uneven: list[Counter] = []
        if for_chance and examples.is_uneven:
            moments = examples.copies, examples.row_weights**2 / examples.row_copies
            self._uneven = [
                Counter(replace(examples, weights=m), for_chance=False) for m in moments
            ]
        rows, squares = [counter.classes.weights for counter in self._uneven] or (None, None)
        whole = examples.copies is None or are_whole(examples.copies)
        self.classes: ClassCounts = ClassCounts(
            examples.target, examples.class_counts(), rows, squares, whole
        )

    def columns(self, table: Table | None) -> Iterator[ColumnCounts | OrderedRows | PresenceCounts]:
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
                count = self.column if attribute.is_nominal else self._ordered
                yield count(attribute, table.columns[j])
        progress("Ranking", 1)

    def column(self, attribute: Attribute, cells: Array) -> ColumnCounts:
        if attribute.is_nominal:
            counts, *uneven = (c._nominal(attribute, cells) for c in (self, *self._uneven))
        else:
            rows = self._ordered(attribute, cells)
            counts, *uneven = (each.counts(self._n_classes) for each in (rows, *rows.uneven))
        return replace(counts, uneven=tuple(uneven)) if uneven else counts

    def _nominal(self, attribute: Attribute, codes: Ints) -> ColumnCounts:
        # The blank's code is -1, so it comes first.
        n_classes, size = self._n_classes, (len(attribute.values) + 1) * self._n_classes
        if size <= min(_IN_CACHE // 2, 8 * len(codes) + 256):
            counts = self._histogram(codes, size).reshape(-1, n_classes)
            return ColumnCounts.of_table(attribute, counts[1:], counts[0])
        keys = codes.astype(np.int64) * n_classes + self._labels
        if self._weights is None:
            pairs, weight = np.unique(keys, return_counts=True)
        else:
            pairs, pair = np.unique(keys, return_inverse=True)
            weight = np.bincount(pair, self._weights)
        code, label = np.divmod(pairs, n_classes)
        known = code >= 0
        blank = np.bincount(label[~known], weight[~known], n_classes).astype(np.float64)
        held, value = np.unique(code[known], return_inverse=True)
        return ColumnCounts(
            attribute, value, label[known], weight[known].astype(np.float64), blank, held
        )

    def _histogram(self, codes: Ints, size: int) -> Floats:
        counts = np.zeros(size)
        for start in range(0, len(codes), _IN_CACHE):
            rows = slice(start, start + _IN_CACHE)
            keys = codes[rows].astype(np.int16)
            keys += 1
            keys *= self._n_classes
            keys += self._labels[rows]
            weights = None if self._weights is None else self._weights[rows]
            counts += np.bincount(keys, weights, size)
        return counts

    def _ordered(self, attribute: Attribute, cells: Array) -> OrderedRows:
        tallies = np.empty(len(cells), np.int64)
        n_values = list_tallies(sort_keys(cells), self._rows, self._n_classes, tallies)
        uneven = (OrderedRows(attribute, tallies, c._by_row, cells, n_values) for c in self._uneven)
        return OrderedRows(attribute, tallies, self._by_row, cells, n_values, tuple(uneven))

    @cached_property
    def _rows(self) -> Ints:
        return row_tallies(self._labels)

    @cached_property
    def _by_row(self) -> Floats:
        return np.empty(0) if self._weights is None else np.ascontiguousarray(self._weights, float)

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
        uneven = tuple(counter._presence(table, start, stop) for counter in self._uneven)
        return PresenceCounts(table.attributes[start:stop], present, blank, uneven)
