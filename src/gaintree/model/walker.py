"""Trees in the form that the kernels walk, and a table's cells to match."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.model.family import ROUTED, SPREAD
from gaintree.model.kernels.routes import (
    MOST_BITS,
    ROUTE,
    Routes,
    cells_of_codes,
    fill_routes,
    step_all,
)
from gaintree.model.tree import THRESHOLD, Tree, joined_starts
from gaintree.schema import BLANK_CODE, UNSEEN_CODE, Attribute
from gaintree.table.kernels import order_doubles
from gaintree.table.table import SparseColumns, Table

# With only one, each addition to it would wait for the last.
N_SPARE = 16


class Walker:
    def __init__(self, trees: Sequence[Tree], every_column: bool = False) -> None:
        """With `every_column`, the cells are the same for all trees of the schema."""

        def joined(field: str, dtype: type) -> Array:
            return np.concatenate([getattr(t, field) for t in trees], dtype=dtype, casting="unsafe")

        self._trees, self.attributes = trees, trees[0].schema.attributes
        self.family, sizes = trees[0].family, [tree.n_nodes for tree in trees]
        self.roots = np.cumsum([0, *sizes])  # and then the number of nodes
        column = joined("column", np.intp)
        is_used = np.full(len(self.attributes) + 1, every_column)
        if not every_column:
            is_used[column] = True
        self.used: Ints = np.flatnonzero(is_used[:-1])
        # (columns + 1,) among the cells. Those that are not used share a few places after them.
        self.places = np.arange(len(is_used), dtype=np.uint32) % N_SPARE + len(self.used)
        self.places[self.used] = np.arange(len(self.used))

        threshold = cells_of_numbers(joined("threshold", np.float64))
        is_whole = np.zeros_like(is_used)
        is_whole[self.used] = [
            self.attributes[j].kind in ("integer", "date") for j in self.used.tolist()
        ]
        if is_whole.any():
            np.copyto(threshold, joined("whole_threshold", np.int64), where=is_whole.take(column))
        # Each node but a root is the next child of some node.
        n_children = joined("n_children", np.uint32)
        first_child = np.cumsum(n_children, dtype=np.uint32) - n_children
        for n_roots, (root, end) in enumerate(pairwise(self.roots.tolist()), start=1):
            first_child[root:end] += n_roots
        self.routes = Routes(
            _aligned_routes(len(column)),
            joined("test", np.int32),
            np.append(self.places[:-1], np.uint32(0)).take(column),
            first_child,
            np.empty_like(first_child),
            joined_starts([tree.subset_start for tree in trees]),
            joined("subset_code", np.int32) * 2 + joined("subset_branch", np.int32),
            np.array([self._is_in_bits(self.attributes[j]) for j in self.used.tolist()], bool),
            self.family.blanks == ROUTED,
        )
        fill_routes(joined("blank_branch", np.int32), threshold, self.routes)

    def _is_in_bits(self, attribute: Attribute) -> bool:
        has_subsets = attribute.is_nominal and not self.family.multiway
        return has_subsets and len(attribute.values) <= MOST_BITS

    def cells(self, table: Table, rows: slice | Ints) -> Ints:
        """(used columns, rows)"""
        if isinstance(table.columns, SparseColumns):
            by_column = table.columns.by_row[rows][:, self.used].T
            numbers = np.asarray(by_column.astype(np.float64).toarray(order="C"))
            for place, j in enumerate(self.used.tolist() if self._cuts_at_values else ()):
                self._restore(table, j, numbers[place])
            return cells_of_numbers(numbers)
        n_rows = len(range(table.n_rows)[rows] if isinstance(rows, slice) else rows)
        cells = np.empty((len(self.used), n_rows), np.int64)
        for place in range(len(cells)):
            self._convert(table, place, rows, cells[place])
        return cells

    def onward(self, node: int, table: Table, rows: Ints) -> Ints:
        """The child that each of a node's rows goes to, or the node itself if it has no branch."""
        cells, onward = np.empty((2, len(rows)), np.int64)
        self._convert(table, int(self.routes.column[node]), rows, cells)
        step_all(self.routes, node, cells, onward)
        return onward

    def _convert(self, table: Table, place: int, rows: slice | Ints, cells: Ints) -> None:
        column = int(self.used[place])
        attribute, values = self.attributes[column], table.columns[column]
        if isinstance(rows, slice) or not values.flags.c_contiguous:
            values = values[rows]
        else:  # quicker, but it would copy the whole of a strided column
            values = values.take(rows)
        if attribute.kind == "numeric":
            cells.view(np.float64)[:] = values
            self._restore(table, column, cells.view(np.float64))
            order_doubles(cells)
            return
        cells[:] = values
        if attribute.is_nominal:
            cells_of_codes(cells, self._unseen_code(attribute), bool(self.routes.in_bits[place]))

    def _unseen_code(self, attribute: Attribute) -> int:
        """A new category stops, is shared as a blank is, or is a code that no subset lists."""
        if self.family.blanks == ROUTED:
            return len(attribute.values)
        return BLANK_CODE if self.family.blanks == SPREAD else UNSEEN_CODE

    def _restore(self, table: Table, column: int, numbers: Floats) -> None:
        """A number that is a threshold as float32 rounds it becomes that threshold again."""
        if column in table.float32_columns and column in self._cuts_at_values:
            thresholds = self._cuts_at_values[column]
            rounded = as_float32(thresholds)
            nearest = np.minimum(np.searchsorted(rounded, numbers), len(thresholds) - 1)
            np.copyto(numbers, thresholds[nearest], where=rounded[nearest] == numbers)

    @cached_property
    def _cuts_at_values(self) -> dict[int, Floats]:
        """By column, where thresholds are values of the data."""
        if not self.family.cuts_at_values:
            return {}
        [tree] = self._trees
        is_cut = tree.test == THRESHOLD
        columns, cuts = tree.column[is_cut], tree.threshold[is_cut]
        return {j: np.unique(cuts[columns == j]) for j in np.unique(columns).tolist()}


def cells_of_numbers(numbers: Floats) -> Ints:
    """In the same memory, which is contiguous."""
    cells = numbers.view(np.int64)
    order_doubles(cells.ravel())
    return cells


def as_float32(numbers: Floats) -> Floats:
    """Rounded to float32, in float64. A number past its range stays as it is."""
    fits = np.abs(numbers) <= np.finfo(np.float32).max.item()
    return np.where(fits, np.where(fits, numbers, 0).astype(np.float32), numbers)


def _aligned_routes(n_nodes: int) -> Array:
    """So that none lies across two lines of the cache."""
    room = np.empty((n_nodes + 1) * ROUTE.itemsize, np.uint8)
    return room[-room.ctypes.data % ROUTE.itemsize :][: n_nodes * ROUTE.itemsize].view(ROUTE)
