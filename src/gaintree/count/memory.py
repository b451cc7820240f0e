"""Counting rows that are in memory."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.counts import ClassCounts, ColumnCounts, PresenceCounts
from gaintree.count.kernels.presence import count_stored
from gaintree.count.ordered import OrderedRows
from gaintree.count.ranks import list_tallies, row_tallies, sort_keys
from gaintree.notices import progress
from gaintree.read.raw import stored_part
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.table import SparseColumns, Table
from gaintree.table.weights import are_whole
from gaintree.threads import checkpoint

_IN_CACHE = 1 << 16  # rows or cells whose temporary arrays stay in the processor's cache
_PIECE = 1 << 18  # entries of a sparse matrix
_COUNTS_A_PASS = 1 << 20  # over such a matrix, at least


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
            yield from self._sparse(table, table.columns)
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

    def _sparse(self, table: Table, columns: SparseColumns) -> Iterator[PresenceCounts]:
        # Every pass may read every entry, so a larger matrix gets more columns in each.
        in_a_pass = max(columns.given.nnz // 4, _COUNTS_A_PASS) // self._n_classes
        step = max(_IN_CACHE // self._n_classes, 1)
        for start in range(0, len(columns), in_a_pass):
            counts = self._presence(table, start, min(start + in_a_pass, len(columns)))
            for first in range(0, len(counts.attributes), step):
                progress("Ranking", (start + first) / len(columns))
                yield counts.part(slice(first, first + step))

    def _presence(self, table: Table, start: int, stop: int) -> PresenceCounts:
        assert isinstance(table.columns, SparseColumns)
        counts = self._stored(table.columns.given, start, stop)
        if counts is None:
            counts = self._stored(table.columns.matrix, start, stop)
            assert counts is not None
        uneven = tuple(counter._presence(table, start, stop) for counter in self._uneven)
        return PresenceCounts(table.attributes[start:stop], counts[0], counts[1], uneven)

    def _stored(self, matrix: Any, start: int, stop: int) -> Floats | None:
        """(2, columns, classes) present and blank, or None if some cell has several entries."""
        is_by_row, counts = matrix.format == "csr", np.zeros((2, stop - start, self._n_classes))
        last_line = np.full(matrix.shape[1 if is_by_row else 0], -1, np.int32)
        lines = range(matrix.shape[0]) if is_by_row else range(start, stop)
        pieces = np.diff(matrix.indptr[lines.start : lines.stop] // _PIECE, prepend=-1)
        for first, last in pairwise([*(np.flatnonzero(pieces) + lines.start).tolist(), lines.stop]):
            checkpoint()
            stored = stored_part(matrix, slice(first, last))
            if not count_stored(
                *stored,
                first,
                is_by_row,
                self._labels,
                self._by_row,
                start,
                last_line,
                counts[0],
                counts[1],
            ):
                return None
        return counts
