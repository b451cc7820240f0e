"""The random forest (Breiman, 2001): bootstrap samples as row weights, on the one grower."""

import threading
from dataclasses import replace
from functools import cache, partial

import numpy as np

from gaintree.arrays import Bools, Floats
from gaintree.learn.encode import Encoding, distinct_values, encode
from gaintree.learn.grower import grow
from gaintree.learn.kernels.bags import keep_drawn
from gaintree.learn.options import Options
from gaintree.learn.out_of_bag import OutOfBag
from gaintree.learn.policy import rules_for
from gaintree.model.tree import Forest, Tree
from gaintree.notices import progress
from gaintree.table.table import Examples
from gaintree.threads import thread_count, thread_map

_MOST_DRAWS = 1 << 62  # NumPy counts them in an int64


def grow_forest(examples: Examples, options: Options) -> Forest:
    """`options` are settled."""
    schema, n_trees = examples.schema, options.n_estimators or 1
    n_threads = thread_count(options.n_jobs)
    weight = examples.class_counts().sum()
    rules = rules_for(options, len(schema.attributes), weight)
    encoding = encode(examples, weight, n_threads)
    values = cache(partial(distinct_values, examples.features))
    bootstrap, out_of_bag = _Bootstrap(examples), OutOfBag(examples, n_trees)
    n_grown, lock = 0, threading.Lock()

    def grow_tree(index: int) -> Tree:
        nonlocal n_grown
        random = np.random.default_rng([options.random_state or 0, index])
        weights = bootstrap.draw(random)
        counts = np.bincount(examples.labels, weights, examples.n_classes).astype(np.float64)
        key = int(random.integers(1 << 32))
        draft = grow(_in_bag(encoding, weights > 0), weights, counts, rules, key=key)
        tree = draft.tree(schema, "forest", values)
        out_of_bag.add(index, tree, np.flatnonzero(weights == 0), random)
        with lock:
            n_grown += 1
            progress("Growing the forest", n_grown / n_trees)
        return tree

    trees = tuple(thread_map(grow_tree, n_trees, n_threads))
    return Forest(trees, out_of_bag.accuracy(), out_of_bag.importances())


class _Bootstrap:
    """Draws as many rows as the table stands for, with replacement."""

    def __init__(self, examples: Examples) -> None:
        self.n_rows, self.weights = examples.n_rows, examples.weights

    def draw(self, random: np.random.Generator) -> Floats:
        if self.weights is None:
            drawn = np.bincount(random.integers(self.n_rows, size=self.n_rows), None, self.n_rows)
        else:
            total = self.weights.sum()
            drawn = random.multinomial(min(max(round(total), 1), _MOST_DRAWS), self.weights / total)
        return drawn.astype(np.float64)


def _in_bag(encoding: Encoding, drawn: Bools) -> Encoding:
    rows, listed, data = encoding.rows[drawn], encoding.listed, encoding.data
    n_cells = (
        data.n_stored[drawn].sum() if len(data.n_stored) else len(listed) // len(drawn) * len(rows)
    )
    kept = np.empty(n_cells + 1, np.int64)
    keep_drawn(listed, drawn, kept)
    return replace(encoding, rows=rows, listed=kept[:-1])
