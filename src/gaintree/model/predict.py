"""Prediction, for trees and forests."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.model.kernels.counts import Held
from gaintree.model.kernels.walk import ROWS_IN_STEP, Walks, blend, sum_answers, sum_sparse_answers
from gaintree.model.tree import LEAF, SHARED, Forest, Tree, held_of, joined_held, node_values
from gaintree.model.walker import N_SPARE, Walker, cells_of_numbers
from gaintree.read.raw import stored_part
from gaintree.table.table import SparseColumns, Table
from gaintree.threads import thread_count, thread_map

# Rows are predicted in parts of about this many cells, which stay in the processor's cache.
_PART_CELLS = 1 << 16
# A forest's parts are larger, since each has to bring every tree into that cache.
_FOREST_PARTS = 6
_LEAST_PART = 256
_FEW_CLASSES = 8  # a line of the cache
_SPARSE_PART, _LEAST_SPREAD = 4_096, 32  # rows in a part, and those made dense at a time

# Conformed to the model's schema. If that is all numeric, (rows, columns) of float64 will do.
Rows = Table | Floats


class Predictor:
    def __init__(self, model: Tree | Forest, n_jobs: int | None = None) -> None:
        self.model, self.n_threads = model, thread_count(n_jobs)
        self._trees = model.members
        self.walker = Walker(self._trees)
        self._shares_blanks = model.shares_blanks
        self.used = self.walker.used
        self._walks = Walks(self.walker.routes, self.walker.roots, *_answers(model, self.walker))

    def probabilities(self, rows: Rows) -> Floats:
        return self._in_parts(rows, lambda means: means)

    def distinct_probabilities(self, rows: Table) -> tuple[Floats, Ints]:
        """(answers, classes), and each row's place there. Rows that end at one node share one."""
        if isinstance(tree := self.model, Forest):
            return self.probabilities(rows), np.arange(rows.n_rows)
        ends = self.ends(rows)
        is_end = (np.bincount(ends, minlength=tree.n_nodes) > 0) & (tree.blank_branch != SHARED)
        answers, places = tree.values_of(np.flatnonzero(is_end)), (is_end.cumsum() - 1)[ends]
        if len(shared := np.flatnonzero(~is_end[ends])):
            places[shared] = len(answers) + np.arange(len(shared))
            answers = np.concatenate([answers, self.probabilities(rows.take(shared))])
        return answers, places

    def classes(self, rows: Rows) -> Ints:
        """Decided part by part, so that many classes need no number for each row and class."""
        if isinstance(self.model, Forest) or self._shares_blanks:
            return self._in_parts(rows, self.model.decide)
        return self.model.prediction.take(self._in_parts(rows, None))

    def decisions(self, rows: Rows) -> Array:
        """Each row's class, as its code, or its number."""
        if self.model.schema.is_quantity:
            return self.probabilities(rows)[:, 0]
        return self.classes(rows)

    def ends(self, table: Table, rows: Ints | None = None) -> Ints:
        """In a single tree: each row's leaf, or the node where a blank stopped or was shared."""
        if rows is not None and self._as_stored(table) is not None:
            return self.ends(table)[rows]
        return self._in_parts(table, None, rows).astype(np.int64)

    def leaves(self, rows: Table) -> Ints:
        """As `ends`; for a forest, (rows, trees)."""
        if isinstance(self.model, Tree):
            return self.ends(rows)
        return np.column_stack(
            thread_map(
                lambda i: Predictor(self._trees[i]).ends(rows), len(self._trees), self.n_threads
            )
        )

    def _in_parts(
        self, rows: Rows, keep: Callable[[Floats], Array] | None, chosen: Ints | None = None
    ) -> Array:
        """What `keep` makes of the trees' mean answers or, without it, the rows' ends."""
        n_rows = rows.n_rows if isinstance(rows, Table) else len(rows)
        n_rows = n_rows if chosen is None else len(chosen)
        n_trees, n_answers = len(self._trees), self.model.n_answers if keep else 0
        matrix = self._as_stored(rows) if chosen is None else None
        in_cache = _PART_CELLS * min(n_trees, _FOREST_PARTS) // (len(self.used) + n_answers or 1)
        size = min(in_cache if matrix is None else _SPARSE_PART, -(-n_rows // self.n_threads))
        size = max(size, _LEAST_PART)

        def run_part(part: slice) -> Array:
            ends = np.empty(part.stop - part.start, np.uint32)
            room, sums = np.empty((2, ROWS_IN_STEP), np.int64), np.zeros((len(ends), n_answers))
            if matrix is None:
                cells = self._cells(rows, part if chosen is None else chosen[part])
                sum_answers(self._walks, cells, ends, room, sums)
                if keep and self._shares_blanks:
                    self._blend(cells, ends, sums)
            else:
                n_spread = min(max(in_cache, _LEAST_SPREAD), len(ends) or 1)
                zeros = np.zeros((len(self.used) + N_SPARE, n_spread), np.int64)
                stored, places = stored_part(matrix, part), self.walker.places
                is_positive = bool(stored.values.min(initial=1) > 0)
                sum_sparse_answers(
                    self._walks, *stored, is_positive, places, zeros, ends, room, sums
                )
            return keep(sums / n_trees if n_trees > 1 else sums) if keep else ends

        if n_rows <= size:
            return run_part(slice(0, n_rows))
        none = run_part(slice(0, 0))  # for its shape and type
        found = np.empty((n_rows, *none.shape[1:]), none.dtype)

        def fill(index: int) -> None:
            part = slice(index * size, min((index + 1) * size, n_rows))
            found[part] = run_part(part)

        thread_map(fill, -(-n_rows // size), self.n_threads)
        return found

    def _as_stored(self, rows: Rows) -> Any:
        """The matrix by row, if it is sparse and its cells can be walked as they are."""
        is_plain = not (self._shares_blanks or self.model.family.cuts_at_values)
        if is_plain and isinstance(rows, Table) and isinstance(rows.columns, SparseColumns):
            return rows.columns.by_row
        return None

    def _cells(self, rows: Rows, part: slice | Ints) -> Ints:
        if isinstance(rows, Table):
            return self.walker.cells(rows, part)
        return cells_of_numbers(rows[part].T.take(self.used, axis=0))

    def _blend(self, cells: Ints, ends: Array, sums: Floats) -> None:
        if (tree := self._trees[0]).n_children[ends].any():
            stack, shares = np.empty(tree.n_nodes, np.int64), np.empty(tree.n_nodes)
            n_children = tree.n_children.astype(np.int64)
            blend(self._walks, n_children, tree.share, cells, ends, stack, shares, sums)


def _answers(model: Tree | Forest, walker: Walker) -> tuple[Floats, Held]:
    """Of every node: in full or, where most of them are 0, only the shares that are not."""
    trees, none = model.members, Held(np.empty(0, np.int64), np.empty(0, np.int16), np.empty(0))
    is_thin = model.n_answers > _FEW_CLASSES and not any(tree.shrinkage.any() for tree in trees)
    if is_thin:
        return np.empty((0, model.n_answers)), joined_held([tree.held_values() for tree in trees])
    if isinstance(model, Tree):
        return model.value, held_of(model.value) if model.shares_blanks else none
    if model.n_answers > 2:
        return np.concatenate([node_values(tree) for tree in trees]), none
    # A leaf has no use for its route's factor and bound, and a walk has just read them.
    routes = walker.routes.nodes.view(np.float64).reshape(walker.roots[-1], -1)
    for root, tree in zip(walker.roots.tolist(), trees, strict=False):
        own = routes[root : root + tree.n_nodes, : model.n_answers]
        np.copyto(own, node_values(tree), where=tree.test[:, None] == LEAF)
    return routes, none
