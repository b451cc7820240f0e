"""The random forest (Breiman, 2001): bootstrap samples as row weights, on the one grower."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from numbers import Integral
from typing import Protocol

import numpy as np

from gaintree.arrays import Bools, Floats, Ints
from gaintree.learn.draft import Draft, Values
from gaintree.learn.encode import Encoding, distinct_values, encode
from gaintree.learn.grower import grow
from gaintree.learn.kernels.bags import keep_drawn
from gaintree.learn.kernels.records import Rules
from gaintree.learn.options import Options
from gaintree.learn.out_of_bag import OutOfBag
from gaintree.learn.policy import policy_of, rules_for
from gaintree.learn.prune import Pruning
from gaintree.model.family import FOREST
from gaintree.model.tree import Forest, Tree
from gaintree.notices import progress
from gaintree.schema import Schema
from gaintree.table.examples import Examples
from gaintree.table.weights import Census, class_factors
from gaintree.threads import thread_count, thread_map

_MOST_DRAWS = 1 << 62  # NumPy counts them in an int64


# Takes a tree's index, the tree, and the places in `Bags.tested` of the rows that it did not draw.
Keep = Callable[[int, Draft | Tree, Ints], None]


class Bags(Protocol):
    """Rows that bootstrap samples can be drawn from, in memory or streamed."""

    schema: Schema
    values: Values
    rules: Rules
    tested: Examples  # the rows, or a sample of them, for the out-of-bag figures

    def grow(self, randoms: Sequence[np.random.Generator], keep: Keep) -> None:
        """Grow a tree for each generator, on a sample that it draws, in any order."""


def grow_forest(bags: Bags, options: Options) -> tuple[Forest, OutOfBag]:
    """`options` are settled."""
    schema, n_trees = bags.schema, options.n_estimators or 1
    randoms = [np.random.default_rng([options.random_state or 0, i]) for i in range(n_trees)]
    out_of_bag, lock = OutOfBag(bags.tested, n_trees), threading.Lock()
    trees: dict[int, Tree] = {}

    def finished(draft: Draft) -> Tree:
        for step in policy_of(options.algorithm).pruning:
            step(Pruning(draft, schema, options, bags.rules))
        return draft.tree(schema, FOREST, bags.values)

    def keep(index: int, grown: Draft | Tree, left_out: Ints) -> None:
        tree = finished(grown) if isinstance(grown, Draft) else grown
        out_of_bag.add(index, tree, left_out, randoms[index])
        with lock:
            trees[index] = tree
            progress("Growing the forest", len(trees) / n_trees)

    bags.grow(randoms, keep)
    in_order = tuple(trees[index] for index in range(n_trees))
    forest = Forest(
        schema,
        FOREST,
        in_order,
        out_of_bag.accuracy(),
        out_of_bag.importances(),
        importance_by="variance" if schema.is_quantity else "log loss",
    )
    return forest, out_of_bag


class BagsInMemory:
    """Draws with replacement, by default as many rows as the table stands for."""

    def __init__(self, examples: Examples, options: Options, earlier: Sequence[Tree] = ()) -> None:
        self.schema, self.tested, self.options = examples.schema, examples, options
        self.values: Values = cache(partial(distinct_values, examples.features))
        self.earlier = earlier  # the first trees, which are not grown again
        self.weight = float(examples.class_counts().sum())
        size = options.max_samples
        if size is None:
            size = round(self.weight)
        elif not isinstance(size, Integral):
            size = round(size * self.weight, 6)  # weights that average 1 add up a little off
        self.n_draws = max(int(min(size, _MOST_DRAWS)), 1)
        in_a_bag = self.weight if options.max_samples is None else self.n_draws
        self.rules = rules_for(options, len(self.schema.attributes), in_a_bag)

    def grow(self, randoms: Sequence[np.random.Generator], keep: Keep) -> None:
        examples, n_threads = self.tested, thread_count(self.options.n_jobs)
        encoding = encode(examples, self.weight, n_threads)

        def grow_tree(index: int) -> None:
            weights = self._draw(randoms[index])
            counts = np.bincount(examples.labels, weights, examples.n_classes).astype(np.float64)
            if self.options.balanced_bags:
                factors = class_factors(Census(0, counts, counts), examples.target, "balanced")
                weights, counts = weights * factors[examples.labels], counts * factors
            key = int(randoms[index].integers(1 << 32))
            left_out = np.flatnonzero(weights == 0)
            if index < len(self.earlier):
                keep(index, self.earlier[index], left_out)
            else:
                in_bag = _in_bag(encoding, weights > 0)
                keep(index, grow(in_bag, weights, counts, self.rules, key=key), left_out)

        thread_map(grow_tree, len(randoms), n_threads)

    def _draw(self, random: np.random.Generator) -> Floats:
        n_rows, weights = self.tested.n_rows, self.tested.weights
        if self.options.bootstrap is not None and not self.options.bootstrap:
            return self.tested.row_weights
        if weights is None and self.n_draws <= n_rows:
            drawn = np.bincount(random.integers(n_rows, size=self.n_draws), None, n_rows)
        else:
            weights = self.tested.row_weights
            drawn = random.multinomial(self.n_draws, weights / weights.sum())
        return drawn.astype(np.float64)


def _in_bag(encoding: Encoding, drawn: Bools) -> Encoding:
    rows, listed, data = encoding.rows[drawn], encoding.listed, encoding.data
    n_cells = (
        data.n_stored[drawn].sum() if len(data.n_stored) else len(listed) // len(drawn) * len(rows)
    )
    kept = np.empty(n_cells + 1, np.int64)
    keep_drawn(listed, drawn, kept)
    return replace(encoding, rows=rows, listed=kept[:-1])
