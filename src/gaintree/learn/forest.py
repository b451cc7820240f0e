"""The random forest (Breiman, 2001): bootstrap samples as row weights, on the one grower."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from numbers import Integral
from typing import Protocol

import numpy as np

from gaintree.arrays import Array, Bools, Floats, Ints
from gaintree.learn.draft import Draft, Values, within_limits
from gaintree.learn.encode import Encoding, distinct_values, encode
from gaintree.learn.grower import grow
from gaintree.learn.kernels.bags import count_classes, keep_drawn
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
    randoms = [tree_random(options.random_state, i) for i in range(n_trees)]
    out_of_bag, lock = OutOfBag(bags.tested, n_trees), threading.Lock()
    trees: dict[int, Tree] = {}

    def finished(draft: Draft) -> Tree:
        for step in policy_of(options.algorithm).pruning:
            step(Pruning(draft, schema, options, bags.rules))
        return within_limits(draft.tree(schema, FOREST, bags.values))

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


def tree_random(seed: int | None, index: int) -> np.random.Generator:
    return np.random.default_rng([seed or 0, index])


class Bootstrap:
    """Draws with replacement, by default as many rows as the table stands for."""

    def __init__(self, examples: Examples, options: Options) -> None:
        self.n_rows, self.weights = examples.n_rows, examples.weights
        self.takes_all = options.bootstrap is not None and not options.bootstrap
        weight, size = float(examples.class_counts().sum()), options.max_samples
        if size is None:
            size = round(weight)
        elif not isinstance(size, Integral):
            size = round(size * weight, 6)  # weights that average 1 add up a little off
        self.n_draws = max(int(min(size, _MOST_DRAWS)), 1)

    def draw(self, random: np.random.Generator) -> tuple[Floats, int]:
        """Each row's weight in a tree's sample, and the key to the tree's draws of columns."""
        drawn: Array
        if self.weights is None and self.n_draws <= self.n_rows and not self.takes_all:
            drawn = np.bincount(random.integers(self.n_rows, size=self.n_draws), None, self.n_rows)
        else:
            drawn = np.ones(self.n_rows) if self.weights is None else self.weights
            if not self.takes_all:
                drawn = random.multinomial(self.n_draws, drawn / drawn.sum())
        return drawn.astype(np.float64), int(random.integers(1 << 32))


class BagsInMemory:
    def __init__(self, examples: Examples, options: Options, earlier: Sequence[Tree] = ()) -> None:
        self.schema, self.tested, self.options = examples.schema, examples, options
        self.values: Values = cache(partial(distinct_values, examples.features))
        self.earlier = earlier  # the first trees, which are not grown again
        self.bootstrap, self.weight = Bootstrap(examples, options), examples.class_counts().sum()
        in_a_bag = self.weight if options.max_samples is None else self.bootstrap.n_draws
        self.rules = rules_for(options, len(self.schema.attributes), in_a_bag)

    def grow(self, randoms: Sequence[np.random.Generator], keep: Keep) -> None:
        examples, n_threads = self.tested, thread_count(self.options.n_jobs)
        encoding = encode(examples, self.weight, n_threads, self.rules.n_drawn, bins=True)

        def grown(weights: Floats, key: int) -> Draft:
            bag, counts = _in_bag(encoding, weights > 0), np.zeros(examples.n_classes)
            if examples.quantities is None:
                count_classes(bag.rows, weights, counts)
            if self.options.balanced_bags:
                factors = class_factors(Census(0, counts, counts), examples.target, "balanced")
                weights, counts = weights * factors[examples.labels], counts * factors
            return grow(bag, weights, counts, self.rules, key=key)

        def grow_tree(index: int) -> None:
            weights, key = self.bootstrap.draw(randoms[index])
            tree = self.earlier[index] if index < len(self.earlier) else grown(weights, key)
            keep(index, tree, np.flatnonzero(weights == 0))

        thread_map(grow_tree, len(randoms), n_threads)


def _in_bag(encoding: Encoding, drawn: Bools) -> Encoding:
    def kept(tallies: Ints, n_kept: int) -> Ints:
        room = np.empty(n_kept + 1, np.int64)
        keep_drawn(tallies, drawn, room)
        return room[:-1]

    n_stored, n_rows = encoding.data.n_stored, int(np.count_nonzero(drawn))
    n_cells = (
        n_stored[drawn].sum() if len(n_stored) else len(encoding.listed) // len(drawn) * n_rows
    )
    return replace(
        encoding, rows=kept(encoding.rows, n_rows), listed=kept(encoding.listed, n_cells)
    )
