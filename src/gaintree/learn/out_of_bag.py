"""A forest's accuracy and importances, from each tree's answers on the rows it did not see."""

import threading

import numpy as np

from gaintree.arrays import Floats, Ints, packed
from gaintree.learn.kernels.bags import (
    WALK,
    Answers,
    Shuffled,
    WalkRoom,
    shrink_held,
    shuffle_columns,
)
from gaintree.learn.votes import VOTE, Ballot, Votes
from gaintree.measures.ties import TIE
from gaintree.model.kernels.counts import Held
from gaintree.model.kernels.walk import ROWS_IN_STEP, find_ends
from gaintree.model.predict import Predictor
from gaintree.model.tree import Tree, most_probable, node_values
from gaintree.model.walker import Walker
from gaintree.table.examples import Examples

# Importances take up to this many rows over all trees: their sampling error is about 0.001.
_MOST_SHUFFLED = 200_000
# A leaf of a few rows is sure of its class, and would blame any column that moves a row out of it.
# So for importances each node is shrunk towards its parent, by so many rows.
_SHRINKAGE = 20.0
_LEAST_PART, _PIECE = 256, 4_096  # rows
_MOST_CELLS = 1 << 18
# Every tree tests most columns of a narrow table, so its cells are made once, if they are not many.
_KEPT_COLUMNS, _KEPT_CELLS = 128, 1 << 24


class OutOfBag:
    def __init__(self, examples: Examples, n_trees: int) -> None:
        self.examples = examples
        self.weights = examples.row_weights
        self.votes = Votes(examples.n_rows, examples.n_classes, n_trees)
        # For each tree: the columns that it tests, and the loss added when each is shuffled.
        self.losses: list[tuple[Ints, Floats] | None] = [None] * n_trees
        self.lock = threading.Lock()
        # A quantity is scaled to lie from 0 to 1, and votes as a probability does.
        self.quantities, self.least, self.span = np.empty(0), 0.0, 1.0
        if examples.quantities is not None:
            self.least, self.span = examples.quantities.min(), np.ptp(examples.quantities) or 1.0
            self.quantities = (examples.quantities - self.least) / self.span
        n_columns = len(examples.features.attributes)
        self._keeps_cells = (
            0 < n_columns <= _KEPT_COLUMNS and n_columns * examples.n_rows <= _KEPT_CELLS
        )
        self._cells_by_row = np.empty((0, 0), np.int64)

    def add(self, index: int, tree: Tree, rows: Ints, random: np.random.Generator) -> None:
        if len(rows) == 0:
            return
        walker, ends = self._walk(tree, rows)
        if tree.moments is None:
            held, answers = Held(*map(packed, tree.held)), _shrunk(tree)
            scales = VOTE / np.maximum(tree.weight, 1e-280)  # finite, however light
        else:  # every node holds its mean, so none looks to its parent
            means = (node_values(tree)[:, 0] - self.least) / self.span
            held = Held(np.arange(len(means) + 1), np.zeros(len(means), np.int16), means)
            answers = Answers(held, np.empty(0, np.int64), np.empty(0))
            scales = np.full(len(means), VOTE)
        self.votes.add(Ballot(held, scales, rows, ends))
        size = min(len(rows), max(_MOST_SHUFFLED // len(self.losses), _LEAST_PART))
        drawn = random.choice(len(rows), size, replace=False)
        lost = self._loss_added(walker, answers, rows[drawn], ends[drawn])
        self.losses[index] = walker.used, lost

    def _walk(self, tree: Tree, rows: Ints) -> tuple[Walker, Ints]:
        """And the rows' ends."""
        table = self.examples.features
        if not self._keeps_cells:
            predictor = Predictor(tree)
            return predictor.walker, predictor.ends(table, rows)
        walker = Walker([tree], every_column=True)
        with self.lock:
            if not len(self._cells_by_row):
                self._cells_by_row = np.empty((table.n_rows, len(walker.used)), np.int64)
                for start in range(0, table.n_rows, _PIECE):
                    piece = slice(start, start + _PIECE)
                    self._cells_by_row[piece] = walker.cells(table, piece).T
        ends, room = np.empty(table.n_rows, np.uint32), np.empty((2, ROWS_IN_STEP), np.int64)
        find_ends(walker.routes, self._cells_by_row, rows, ends, room)
        return walker, ends.take(rows).astype(np.int64)

    def _cells(self, walker: Walker, rows: Ints) -> Ints:
        if self._keeps_cells:
            return self._cells_by_row.take(rows, axis=0).T.copy()
        return walker.cells(self.examples.features, rows)

    def _loss_added(self, walker: Walker, answers: Answers, rows: Ints, ends: Ints) -> Floats:
        """The rows are in random order."""
        lost = np.zeros(len(walker.used))
        size = max(_MOST_CELLS // max(len(lost), 1), _LEAST_PART)
        for part in np.array_split(np.arange(len(rows)), max(len(rows) // size, 1)):
            own, n = rows[part], len(part)
            shuffled = Shuffled(
                self._cells(walker, np.append(own, own[0])),
                ends[part],
                self.examples.labels[own].astype(np.int64),
                self.quantities[own] if len(self.quantities) else self.quantities,
                self.weights[own],
            )
            walks = np.empty(n, WALK), np.empty(2 * n, WALK), np.empty(2 * n, np.uint32)
            room = WalkRoom(*walks, np.zeros((len(lost), n), bool), np.empty(n))
            shuffle_columns(walker.routes, answers, shuffled, room, lost)
        return lost / float(self.weights[rows].sum())

    def answers(self) -> Floats:
        """(rows, classes) the mean answer of the trees that did not see each row; else NaN."""
        answers: Floats = self.votes.means(0, self.examples.n_rows) * self.span + self.least
        return answers

    def accuracy(self) -> float | None:
        """Or for a quantity, R²."""
        voted, n_rows = np.flatnonzero(self.votes.n_votes), self.examples.n_rows
        if not len(voted):
            return None
        if len(self.quantities):
            squares = (self.votes.means(0, n_rows)[voted, 0] - self.quantities[voted]) ** 2
            return 1 - float(np.average(squares, weights=self.weights[voted])) / self._variance()
        step, costs = _MOST_CELLS // self.votes.n_classes, self.examples.costs or 1
        parts = (self.votes.means(start, start + step) for start in range(0, n_rows, step))
        predicted = np.concatenate([most_probable(part * costs, TIE) for part in parts])
        right = (predicted == self.examples.labels)[voted]
        return float(np.average(right, weights=self.weights[voted]))

    def importances(self) -> Floats | None:
        measured = [loss for loss in self.losses if loss]
        if not measured:
            return None
        total = np.zeros(len(self.examples.features.attributes))
        for columns, lost in measured:
            total[columns] += lost
        return total / len(measured) / (self._variance() if len(self.quantities) else 1)

    def _variance(self) -> float:
        mean = np.average(self.quantities, weights=self.weights)
        return float(np.average((self.quantities - mean) ** 2, weights=self.weights)) or 1.0


def _shrunk(tree: Tree) -> Answers:
    start, label, counts = tree.held
    shares = Held(start.copy(), label.copy(), np.empty(len(counts)))
    answers = Answers(shares, np.empty(tree.n_nodes, np.int64), np.empty(tree.n_nodes))
    n_children, room = tree.n_children.astype(np.int32), np.zeros(tree.n_answers)
    shrink_held(n_children, packed(tree.weight), packed(counts), _SHRINKAGE, room, answers)
    return answers
