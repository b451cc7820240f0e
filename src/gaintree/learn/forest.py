"""The random forest (Breiman, 2001): bootstrap samples as row weights, on the one grower."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Protocol

import numpy as np

from gaintree.arrays import Bools, Floats, Ints
from gaintree.learn.draft import Draft, Values
from gaintree.learn.encode import Encoding, distinct_values, encode
from gaintree.learn.grower import grow
from gaintree.learn.kernels.bags import keep_drawn
from gaintree.learn.options import Options
from gaintree.learn.out_of_bag import OutOfBag
from gaintree.learn.policy import rules_for
from gaintree.model.family import FOREST
from gaintree.model.tree import Forest, Tree
from gaintree.notices import progress
from gaintree.schema import Schema
from gaintree.table.examples import Examples
from gaintree.threads import thread_count, thread_map

_MOST_DRAWS = 1 << 62  # NumPy counts them in an int64


# Takes a tree's index, its draft, and the places in `Bags.tested` of the rows that it did not draw.
Keep = Callable[[int, Draft, Ints], None]


class Bags(Protocol):
    """Rows that bootstrap samples can be drawn from, in memory or streamed."""

    schema: Schema
    values: Values
    tested: Examples  # the rows, or a sample of them, for the out-of-bag figures

    def grow(self, randoms: Sequence[np.random.Generator], keep: Keep) -> None:
        """Grow a tree for each generator, on a sample that it draws, in any order."""


def grow_forest(bags: Bags, options: Options) -> Forest:
    """`options` are settled."""
    schema, n_trees = bags.schema, options.n_estimators or 1
    randoms = [np.random.default_rng([options.random_state or 0, i]) for i in range(n_trees)]
    out_of_bag, lock = OutOfBag(bags.tested, n_trees), threading.Lock()
    trees: dict[int, Tree] = {}

    def keep(index: int, draft: Draft, left_out: Ints) -> None:
        tree = draft.tree(schema, FOREST, bags.values)
        out_of_bag.add(index, tree, left_out, randoms[index])
        with lock:
            trees[index] = tree
            progress("Growing the forest", len(trees) / n_trees)

    bags.grow(randoms, keep)
    in_order = tuple(trees[index] for index in range(n_trees))
    return Forest(
        schema,
        FOREST,
        in_order,
        out_of_bag.accuracy(),
        out_of_bag.importances(),
        importance_by="variance" if schema.is_quantity else "log loss",
    )


class BagsInMemory:
    """Draws as many rows as the table stands for, with replacement."""

    def __init__(self, examples: Examples, options: Options) -> None:
        self.schema, self.tested, self.options = examples.schema, examples, options
        self.values: Values = cache(partial(distinct_values, examples.features))

    def grow(self, randoms: Sequence[np.random.Generator], keep: Keep) -> None:
        examples, n_threads = self.tested, thread_count(self.options.n_jobs)
        weight = examples.class_counts().sum()
        rules = rules_for(self.options, len(examples.schema.attributes), weight)
        encoding = encode(examples, weight, n_threads)

        def grow_tree(index: int) -> None:
            weights = self._draw(randoms[index])
            counts = np.bincount(examples.labels, weights, examples.n_classes).astype(np.float64)
            key = int(randoms[index].integers(1 << 32))
            draft = grow(_in_bag(encoding, weights > 0), weights, counts, rules, key=key)
            keep(index, draft, np.flatnonzero(weights == 0))

        thread_map(grow_tree, len(randoms), n_threads)

    def _draw(self, random: np.random.Generator) -> Floats:
        n_rows, weights = self.tested.n_rows, self.tested.weights
        if weights is None:
            drawn = np.bincount(random.integers(n_rows, size=n_rows), None, n_rows)
        else:
            total = weights.sum()
            drawn = random.multinomial(min(max(round(total), 1), _MOST_DRAWS), weights / total)
        return drawn.astype(np.float64)


def _in_bag(encoding: Encoding, drawn: Bools) -> Encoding:
    rows, listed, data = encoding.rows[drawn], encoding.listed, encoding.data
    n_cells = (
        data.n_stored[drawn].sum() if len(data.n_stored) else len(listed) // len(drawn) * len(rows)
    )
    kept = np.empty(n_cells + 1, np.int64)
    keep_drawn(listed, drawn, kept)
    return replace(encoding, rows=rows, listed=kept[:-1])
