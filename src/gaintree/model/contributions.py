"""What each column adds to a row's answer: its exact Shapley value, as TreeSHAP defines it.

A column that is not known sends the row down every branch, in proportion to the training weight.
One that is known sends it where prediction does, so a blank is a value like any other.
"""

from functools import cache

import numpy as np

from gaintree.arrays import Floats
from gaintree.errors import DataError
from gaintree.limits import MAX_CONTRIBUTIONS
from gaintree.model.kernels.shapley import Game, Path, add_shapley_values
from gaintree.model.predict import Predictor
from gaintree.model.tree import LEAF, Tree
from gaintree.table.table import Table
from gaintree.threads import checkpoint, thread_map

_BLOCK_ROWS = 128
_PATH_NUMBERS = 1 << 22  # a deep tree's blocks have fewer rows, to keep its path this small


class Contributions:
    """Takes rows that are conformed to the model's schema."""

    def __init__(self, predictor: Predictor) -> None:
        model, self.walker = predictor.model, predictor.walker
        trees = model.members
        means = [_mean_answer(tree) for tree in trees]
        self.base: Floats = np.mean(means, axis=0)
        answers = np.concatenate([tree.value for tree in trees])
        # Probabilities add up to 1, so the last class loses what the others gain.
        self._implies_last = not model.schema.is_quantity and len(self.base) > 1
        # A quantity's distance from 0 would only cost digits.
        answers = answers[:, :-1] if self._implies_last else answers - self.base
        self._game = Game(
            np.concatenate([tree.n_children for tree in trees]).astype(np.int64),
            np.concatenate([tree.share for tree in trees]),
            answers / len(trees),
            model.shares_blanks,
        )
        self._depths = max(tree.depth for tree in trees) + 1
        # n points are exact for a path that tests 2n columns.
        self._walks = [
            (root, _gauss_legendre((min(tree.depth, len(tree.tested_columns)) + 1) // 2))
            for root, tree in zip(self.walker.roots.tolist()[:-1], trees, strict=True)
            if tree.n_nodes > 1
        ]

    def of(self, rows: Table, n_threads: int = 1) -> Floats:
        """(rows, columns + 1, answers), with the base value last."""
        shape = (rows.n_rows, len(rows.attributes) + 1, len(self.base))
        if shape[0] * shape[1] * shape[2] > MAX_CONTRIBUTIONS:
            raise DataError(
                f"Rows times columns times classes may be up to {MAX_CONTRIBUTIONS:,} for "
                "contributions. Ask for fewer rows at a time."
            )
        found = np.zeros(shape)
        found[:, -1] = self.base
        parts = self.parts(rows.n_rows)

        def fill(index: int) -> None:
            found[parts[index], self.walker.used] = self.of_tested(rows, parts[index])

        thread_map(fill, len(parts), n_threads)
        return found

    def parts(self, n_rows: int) -> list[slice]:
        for_a_row = self._depths * self._n_points * (3 + len(self.base))
        size = min(max(_PATH_NUMBERS // for_a_row, 1), _BLOCK_ROWS)
        return [slice(first, first + size) for first in range(0, n_rows, size)]

    def of_tested(self, rows: Table, part: slice) -> Floats:
        """(rows, tested columns, answers), for one of `parts`."""
        cells, n_answers = self.walker.cells(rows, part), self._game.answers.shape[1]
        n_columns, n_rows = cells.shape
        sums, path = np.zeros((n_columns * n_answers, n_rows)), self._path(n_columns, n_rows)
        for root, (points, weights) in self._walks:
            checkpoint()
            add_shapley_values(
                self.walker.routes, self._game, root, points, weights, cells, path, sums
            )
        found = sums.reshape(n_columns, n_answers, n_rows).transpose(2, 0, 1)
        if not self._implies_last:
            return found
        return np.concatenate([found, 0.0 - found.sum(axis=2, keepdims=True)], axis=2)

    @property
    def _n_points(self) -> int:
        return max((len(points) for _, (points, _) in self._walks), default=1)

    def _path(self, n_columns: int, n_rows: int) -> Path:
        """At the root, where no test has been made."""
        depths, size = self._depths, self._n_points * n_rows
        node, next_branch, earlier = np.zeros((3, depths), np.int64)
        inverse, slope, product = np.empty((3, depths, size))
        inverse[0], slope[0], product[0] = 1.0, 0.0, 1.0
        return Path(
            node,
            next_branch,
            earlier,
            last=np.zeros(n_columns, np.int64),
            w=np.ones(depths),
            s=np.ones((depths, n_rows)),
            onward=np.empty((depths, n_rows), np.int64),
            inverse=inverse,
            slope=slope,
            product=product,
            below=np.empty((depths * self._game.answers.shape[1], size)),
        )


def _mean_answer(tree: Tree) -> Floats:
    """The answer when no column is known."""
    reached = tree.share.copy()
    for level in tree.levels[1:]:
        reached[level] *= reached[tree.parent[level]]
    mean: Floats = (reached * (tree.test == LEAF)) @ tree.value
    return mean


@cache
def _gauss_legendre(n: int) -> tuple[Floats, Floats]:
    """The points and weights for an integral from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(n)
    return (points + 1) / 2, weights / 2
