"""Prediction, for trees and forests."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.model.family import ROUTED, SPREAD
from gaintree.model.kernels.walk import (
    LONG_SUBSET,
    MASK_BITS,
    ROUTE,
    Routes,
    SparseRows,
    blend,
    step_all,
    sum_answers,
    sum_sparse_answers,
)
from gaintree.model.tree import (
    LEAF,
    MISSING,
    MULTIWAY,
    SUBSET,
    THRESHOLD,
    Forest,
    Tree,
)
from gaintree.schema import BLANK_CODE, BLANK_INT, UNSEEN_CODE, Attribute
from gaintree.table.table import SparseColumns, Table
from gaintree.threads import thread_count, thread_map

# Rows are predicted in parts of about this many cells, which stay in the processor's cache.
_PART_CELLS = 1 << 16
# A forest's parts are larger, since each has to bring every tree into that cache.
_FOREST_PARTS = 8
_LEAST_PART = 256
_ROWS_IN_STEP = 256
_SPARSE_PART, _LEAST_SPREAD = 4_096, 32  # rows in a part, and those made dense at a time


class Walker:
    """Trees in the form that the kernels walk, and a table's cells to match."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        def joined(field: str) -> Array:
            return np.concatenate([getattr(tree, field) for tree in trees])

        self.attributes, self.family = trees[0].schema.attributes, trees[0].family
        sizes = [tree.n_nodes for tree in trees]
        self.roots = np.cumsum([0, *sizes[:-1]])
        test, column, blank_branch = joined("test"), joined("column"), joined("blank_branch")
        is_used = np.bincount(column + 1, minlength=len(self.attributes) + 1)[1:] > 0
        self.used: Ints = np.flatnonzero(is_used)

        nodes = np.zeros(len(test), ROUTE)
        nodes["test"] = np.where(test == MISSING, THRESHOLD, test)
        nodes["column"] = np.append(np.cumsum(is_used) - 1, 0)[column]
        own, child = np.arange(len(test)), joined("first_child") + np.repeat(self.roots, sizes)
        nodes["child"] = np.where(test == LEAF, own, child)
        nodes["on_blank"] = np.where(blank_branch >= 0, child + blank_branch, own)
        nodes["threshold"] = np.where(test == THRESHOLD, joined("threshold"), np.inf)

        # float64 cannot hold these columns, so a value becomes its place among the thresholds.
        self.whole_thresholds: dict[int, Ints] = {}
        for j in self.used.tolist():
            if self.attributes[j].kind in ("integer", "date"):
                at = (column == j) & (test == THRESHOLD)
                self.whole_thresholds[j], nodes["threshold"][at] = np.unique(
                    joined("whole_threshold")[at], return_inverse=True
                )

        n_listed = np.concatenate([np.diff(tree.subset_start) for tree in trees])
        subsets = joined("subset_code").astype(np.int64) * 2 + joined("subset_branch")
        self.routes = Routes(nodes, np.append(0, np.cumsum(n_listed)), subsets, False)
        if len(subsets):
            self._fill_masks(np.flatnonzero(test == SUBSET), blank_branch)
        is_plain = nodes["test"].max() < MULTIWAY and ((blank_branch >= 0) | (test == LEAF)).all()
        self.routes = self.routes._replace(is_plain=bool(is_plain))

    def _fill_masks(self, at: Ints, blank_branch: Ints) -> None:
        nodes, starts, subsets, _ = self.routes
        is_long = np.array([len(self.attributes[j].values) > MASK_BITS for j in self.used])
        nodes["test"][at[is_long[nodes["column"][at]]]] = LONG_SUBSET
        bits = 1 << np.minimum(subsets >> 1, MASK_BITS - 1)
        listed = np.bitwise_or.reduceat(bits, starts[at])
        second = np.bitwise_or.reduceat(bits * (subsets & 1), starts[at])
        nodes["mask"][at] = second | (~listed * blank_branch[at])

    def cells(self, table: Table, rows: slice | Ints) -> Floats:
        """(used columns, rows)"""
        if isinstance(table.columns, SparseColumns):
            by_column = table.columns.by_row[rows][:, self.used].T
            cells = np.asarray(by_column.astype(np.float64).toarray(order="C"))
        else:
            n_rows = len(range(table.n_rows)[rows] if isinstance(rows, slice) else rows)
            cells = np.empty((len(self.used), n_rows))
            for place, j in enumerate(self.used.tolist()):
                self._convert(j, table.columns[j][rows], cells[place])
        for place, j, thresholds in self._met_by_float32:
            if j in table.float32_columns:
                _restore(cells[place], thresholds)
        return cells

    def sparse_rows(self, columns: SparseColumns, rows: slice) -> SparseRows:
        matrix = columns.by_row
        starts = matrix.indptr[rows.start : rows.stop + 1].astype(np.int64)
        stored = slice(starts[0], starts[-1])
        values = np.ascontiguousarray(matrix.data[stored], np.float64)
        return SparseRows(starts - starts[0], self._places.take(matrix.indices[stored]), values)

    @cached_property
    def _places(self) -> Ints:
        places = np.full(len(self.attributes), len(self.used), np.int32)
        places[self.used] = np.arange(len(self.used))
        return places

    @cached_property
    def _met_by_float32(self) -> list[tuple[int, int, Floats]]:
        """Where thresholds are values of the data: each such column's place, number and cuts."""
        if not self.family.cuts_at_values:
            return []
        cuts = self.routes.nodes[self.routes.nodes["test"] == THRESHOLD]
        return [
            (place, j, np.unique(cuts["threshold"][cuts["column"] == place]))
            for place, j in enumerate(self.used.tolist())
            if self.attributes[j].kind == "numeric"
        ]

    def onward(self, node: int, table: Table, rows: Ints) -> Ints:
        """The child that each of a node's rows goes to, or the node itself if it has no branch."""
        column = int(self.used[self.routes.nodes["column"][node]])
        cells, onward = np.empty(len(rows)), np.empty(len(rows), np.int64)
        self._convert(column, table.columns[column][rows], cells)
        step_all(self.routes, node, cells, onward)
        return onward

    def _convert(self, column: int, values: Array, cells: Floats) -> None:
        cells[:] = values
        if column in self.whole_thresholds:
            cells[:] = np.searchsorted(self.whole_thresholds[column], values)
            cells[values == BLANK_INT] = np.nan
        elif self.attributes[column].is_nominal and values.min(initial=0) < 0:
            cells[values == BLANK_CODE] = np.nan
            cells[values == UNSEEN_CODE] = self._unseen_cell(self.attributes[column])

    def _unseen_cell(self, attribute: Attribute) -> float:
        """A new category stops, is shared as a blank is, or is a code that no subset lists."""
        if self.family.blanks == ROUTED:
            return len(attribute.values)
        return np.nan if self.family.blanks == SPREAD else UNSEEN_CODE


def _restore(cells: Floats, thresholds: Floats) -> None:
    """A cell that is a threshold as float32 rounds it becomes that threshold again."""
    rounded = as_float32(thresholds)
    nearest = np.minimum(np.searchsorted(rounded, cells), len(thresholds) - 1)
    np.copyto(cells, thresholds[nearest], where=rounded[nearest] == cells)


def as_float32(numbers: Floats) -> Floats:
    """Rounded to float32, in float64. A number past its range stays as it is."""
    fits = np.abs(numbers) <= np.finfo(np.float32).max.item()
    return np.where(fits, np.where(fits, numbers, 0).astype(np.float32), numbers)


class Predictor:
    """Every method takes rows that are conformed to the model's schema."""

    def __init__(self, model: Tree | Forest, n_jobs: int | None = None) -> None:
        self.model, self.n_threads = model, thread_count(n_jobs)
        self._trees = model.members
        self.walker = Walker(self._trees)
        self._shares_blanks = model.shares_blanks
        self.used = self.walker.used

    @cached_property
    def _answers(self) -> Floats:
        return np.concatenate([tree.value for tree in self._trees])

    def probabilities(self, rows: Table) -> Floats:
        return self._run_table(rows, True)[1]

    def probabilities_of_numbers(self, x: Floats) -> Floats:
        """For (rows, columns) of float64, where every column of the schema is numeric."""
        return self._run(lambda part: x[part].T.take(self.used, axis=0), len(x), True)[1]

    def classes(self, rows: Table) -> Ints:
        if isinstance(self.model, Forest) or self._shares_blanks:
            return self.model.decide(self.probabilities(rows))
        return self.model.prediction[self.ends(rows)]

    def ends(self, table: Table, rows: Ints | None = None) -> Ints:
        """In a single tree: each row's leaf, or the node where a blank stopped or was shared."""
        if rows is None:
            ends, _ = self._run_table(table, False)
        else:
            ends, _ = self._run(lambda part: self.walker.cells(table, rows[part]), len(rows), False)
        return ends.astype(np.int64)

    def leaves(self, rows: Table) -> Ints:
        """As `ends`; for a forest, (rows, trees)."""
        if isinstance(self.model, Tree):
            return self.ends(rows)
        return np.column_stack(
            thread_map(
                lambda i: Predictor(self._trees[i]).ends(rows), len(self._trees), self.n_threads
            )
        )

    def _run_table(self, table: Table, answer: bool) -> tuple[Array, Floats]:
        columns, family = table.columns, self.walker.family
        if isinstance(columns, SparseColumns) and not (
            self._shares_blanks or family.cuts_at_values
        ):
            rows_of = partial(self.walker.sparse_rows, columns)
            return self._run(rows_of, table.n_rows, answer, _SPARSE_PART)
        return self._run(partial(self.walker.cells, table), table.n_rows, answer)

    def _run(
        self,
        cells_of: Callable[[slice], Floats | SparseRows],
        n_rows: int,
        answer: bool,
        most_rows: int | None = None,
    ) -> tuple[Array, Floats]:
        routes, roots, answers = self.walker.routes, self.walker.roots, self._answers
        ends, sums = np.empty(n_rows, np.uint32), np.zeros((n_rows, answers.shape[1] * answer))
        n_cells = _PART_CELLS * min(len(roots), _FOREST_PARTS)
        in_cache = n_cells // max(len(self.used), 1)
        size = max(min(most_rows or in_cache, -(-n_rows // self.n_threads)), _LEAST_PART)

        def run_part(index: int) -> None:
            part = slice(index * size, (index + 1) * size)
            cells, room = cells_of(part), np.empty((2, _ROWS_IN_STEP), np.uint32)
            if isinstance(cells, SparseRows):
                zeros = np.zeros(
                    (len(self.used) + 1, min(max(in_cache, _LEAST_SPREAD), n_rows or 1))
                )
                sum_sparse_answers(
                    routes, roots, answers, cells, zeros, ends[part], room, sums[part]
                )
                return
            sum_answers(routes, roots, answers, cells, ends[part], room, sums[part])
            if answer and self._shares_blanks:
                self._blend(cells, ends[part], sums[part])

        if n_rows <= size:
            run_part(0)
        else:
            thread_map(run_part, -(-n_rows // size), self.n_threads)
        return ends, sums / len(roots) if len(roots) > 1 else sums

    def _blend(self, cells: Floats, ends: Array, sums: Floats) -> None:
        tree, routes = self._trees[0], self.walker.routes
        if tree.n_children[ends].any():
            stack, shares = np.empty(tree.n_nodes, np.int64), np.empty(tree.n_nodes)
            n_children = tree.n_children.astype(np.int64)
            blend(routes, n_children, tree.share, self._answers, cells, ends, stack, shares, sums)
