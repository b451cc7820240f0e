"""A forest's accuracy and importances, from each tree's answers on the rows it did not see."""

import threading

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.jit import Entry
from gaintree.measures.ties import TIE
from gaintree.model.kernels import Routes, step
from gaintree.model.predict import Walker
from gaintree.model.tree import Tree, most_probable
from gaintree.table.table import Examples

# Votes are summed as whole numbers, so the order in which trees finish cannot change them.
_VOTE = 2**36
_MOST_CELLS = 1 << 18


class OutOfBag:
    def __init__(self, examples: Examples, n_trees: int) -> None:
        self.examples = examples
        self.weights = np.ones(examples.n_rows) if examples.weights is None else examples.weights
        self.votes = np.zeros((examples.n_rows, examples.n_classes), np.int64)
        # For each tree: the columns that it tests, and the accuracy lost when each is shuffled.
        self.losses: list[tuple[Ints, Floats] | None] = [None] * n_trees
        self.lock = threading.Lock()

    def add(self, index: int, tree: Tree, rows: Ints, random: np.random.Generator) -> None:
        if len(rows) == 0:
            return
        walker, labels = Walker([tree]), self.examples.labels
        lost, ends = np.zeros(len(walker.used)), np.empty(len(rows), np.int64)
        # The rows are in random order, so a row's neighbour is a random donor of values.
        rows = random.permutation(rows)
        n_parts = min(len(rows) * len(lost) // _MOST_CELLS, len(rows) // 256) + 1
        for part, reached in zip(
            np.array_split(rows, n_parts), np.array_split(ends, n_parts), strict=True
        ):
            _shuffle_columns.sized(len(part) * 20)(
                walker.routes,
                tree.prediction,
                walker.cells(self.examples.features, part),
                labels[part].astype(np.int64),
                self.weights[part],
                np.full(len(lost), -1),
                reached,
                lost,
            )
        self.losses[index] = walker.used, lost / self.weights[rows].sum()
        votes = np.rint(tree.probabilities * _VOTE).astype(np.int64)[ends]
        with self.lock:
            self.votes[rows] += votes

    def accuracy(self) -> float | None:
        n_votes = self.votes.sum(axis=1)
        voted = n_votes > 0
        if not voted.any():
            return None
        predicted = most_probable(self.votes[voted] / n_votes[voted, None], TIE)
        right = predicted == self.examples.labels[voted]
        return float(np.average(right, weights=self.weights[voted]))

    def importances(self) -> Floats | None:
        measured = [loss for loss in self.losses if loss]
        if not measured:
            return None
        total = np.zeros(len(self.examples.features.attributes))
        for columns, lost in measured:
            total[columns] += lost
        return total / len(measured)


@Entry
def _shuffle_columns(
    routes: Routes,
    prediction: Ints,
    cells: Floats,
    labels: Ints,
    weights: Floats,
    last_seen: Ints,
    ends: Array,
    lost: Floats,
) -> None:
    """Add to `lost` the weight that turns wrong when a column's value is another row's.

    A walk can only change from the first node at which the borrowed value turns another way.
    """
    nodes, n_rows = routes.nodes, len(labels)
    for row in range(n_rows):
        at = 0
        while nodes[at]["column"] >= 0:
            at = step(routes, at, cells[nodes[at]["column"], row])
        ends[row], right = at, int(prediction[at] == labels[row])

        at, donor = 0, (row + 1) % n_rows
        while nodes[at]["column"] >= 0:
            column = nodes[at]["column"]
            onward = step(routes, at, cells[column, row])
            if last_seen[column] != row:
                other = step(routes, at, cells[column, donor])
                if other != onward:
                    last_seen[column] = row
                    while nodes[other]["column"] >= 0:
                        tested = nodes[other]["column"]
                        other = step(
                            routes, other, cells[tested, donor if tested == column else row]
                        )
                    lost[column] += weights[row] * (right - int(prediction[other] == labels[row]))
            at = onward
