"""What each column adds to a row's answer: its exact Shapley value, as TreeSHAP defines it.

A column that is not known sends the row down every branch, in proportion to the training weight.
One that is known sends it where prediction does, so a blank is a value like any other.
"""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.errors import DataError
from gaintree.limits import MAX_CONTRIBUTIONS
from gaintree.model.kernels.counts import Held
from gaintree.model.kernels.shapley import Game, Path, add_shapley_values
from gaintree.model.predict import Predictor
from gaintree.model.tree import LEAF, Tree, joined_held
from gaintree.table.table import Table
from gaintree.threads import checkpoint, thread_map

T = TypeVar("T")

_BLOCK_ROWS = 128
_PATH_NUMBERS = 1 << 22  # a deep tree's blocks have fewer rows, to keep its path this small


class Contributions:
    """Takes rows that are conformed to the model's schema."""

    def __init__(self, predictor: Predictor) -> None:
        model, self.walker = predictor.model, predictor.walker
        trees = model.members
        held = [_answers(tree) for tree in trees]
        self.base: Floats = np.mean(list(map(_mean_answer, trees, held)), axis=0)
        answers = joined_held(held)
        if model.schema.is_quantity:  # its distance from 0 would only cost digits
            answers.amount[:] -= self.base
        answers.amount[:] /= len(trees)
        # Probabilities add up to 1, so the last class loses what the others gain.
        self._implies_last = len(self.base) > 1
        self._game = Game(
            np.concatenate([tree.n_children for tree in trees]).astype(np.int64),
            np.concatenate([tree.share for tree in trees]),
            answers,
            model.shares_blanks,
            first_class=0,
            n_answers=len(self.base) - self._implies_last,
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
        size = self._block_rows(self._game)

        def fill(index: int) -> None:
            part = slice(index * size, (index + 1) * size)
            own = self._of_block(self._game, rows, part)
            if self._implies_last:
                own = np.concatenate([own, 0.0 - own.sum(axis=2, keepdims=True)], axis=2)
            found[part, self.walker.used] = own

        thread_map(fill, -(-rows.n_rows // size), n_threads)
        return found

    def to_labels(
        self, rows: Table, labels: Ints, keep: Callable[[Floats], T], n_threads: int = 1
    ) -> list[T]:
        """What `keep` makes of each row's contributions to one answer, by tested column."""
        game, order = self._game._replace(n_answers=1), np.argsort(labels, kind="stable")
        size, found = self._block_rows(game), dict[int, T]()
        groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
        parts = [own[start : start + size] for own in groups for start in range(0, len(own), size)]

        def fill(index: int) -> None:
            part = parts[index]
            own = self._of_block(game._replace(first_class=int(labels[part[0]])), rows, part)
            found.update(zip(part.tolist(), map(keep, own[:, :, 0]), strict=True))

        thread_map(fill, len(parts), n_threads)
        return [found[row] for row in range(len(labels))]

    def _block_rows(self, game: Game) -> int:
        for_a_row = self._depths * self._n_points * (4 + game.n_answers)
        return min(max(_PATH_NUMBERS // for_a_row, 1), _BLOCK_ROWS)

    def _of_block(self, game: Game, rows: Table, part: slice | Ints) -> Floats:
        """(rows, tested columns, answers)"""
        cells = self.walker.cells(rows, part)
        n_columns, n_rows = cells.shape
        sums = np.zeros((n_columns * game.n_answers, n_rows))
        path = self._path(n_columns, n_rows, game.n_answers)
        for root, (points, weights) in self._walks:
            checkpoint()
            add_shapley_values(self.walker.routes, game, root, points, weights, cells, path, sums)
        return sums.reshape(n_columns, game.n_answers, n_rows).transpose(2, 0, 1)

    @property
    def _n_points(self) -> int:
        return max((len(points) for _, (points, _) in self._walks), default=1)

    def _path(self, n_columns: int, n_rows: int, n_answers: int) -> Path:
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
            below=np.empty((depths * n_answers, size)),
        )


def _answers(tree: Tree) -> Held:
    if tree.moments is None:
        return tree.held_values()
    return Held(np.arange(tree.n_nodes + 1), np.zeros(tree.n_nodes, np.int16), tree.value[:, 0])


def _mean_answer(tree: Tree, answers: Held) -> Floats:
    """The answer when no column is known."""
    reached = tree.share.copy()
    for level in tree.levels[1:]:
        reached[level] *= reached[tree.parent[level]]
    parts = (reached * (tree.test == LEAF)).repeat(np.diff(answers.start)) * answers.amount
    return np.bincount(answers.label, parts, tree.n_answers).astype(np.float64)


@cache
def _gauss_legendre(n: int) -> tuple[Floats, Floats]:
    """The points and weights for an integral from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(n)
    return (points + 1) / 2, weights / 2
