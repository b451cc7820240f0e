"""How much a model leans on each column."""

from collections.abc import Callable

import numpy as np

from gaintree.arrays import Floats
from gaintree.measures.impurity import entropy
from gaintree.model.tree import Forest, Tree


def importances(model: Tree | Forest) -> Floats:
    """A tree's: each column's share of the entropy, or of the variance, that its splits remove.

    A forest's: what a tree loses out of bag, on average, when the column is shuffled. Where
    no row was left out, it is the mean of its trees'.
    """
    n_columns = len(model.schema.attributes)
    if isinstance(model, Forest):
        if model.importances is not None:
            return model.importances
        mean: Floats = np.mean([importances(tree) for tree in model.trees], axis=0)
        return mean
    if model.moments is None:
        impurity = class_impurities(model, entropy)
    else:
        impurity = (model.moments[:, 1] / (model.moments[0, 1] or 1)) ** 2
    spread = impurity * model.weight
    removed = spread - np.bincount(model.parent[1:], spread[1:], model.n_nodes)
    splits = model.column >= 0
    by_column = np.bincount(model.column[splits], np.maximum(removed[splits], 0), n_columns)
    shares: Floats = by_column / (by_column.sum() or 1.0)
    return shares


def class_impurities(tree: Tree, measure: Callable[[Floats], Floats]) -> Floats:
    """(nodes,) Those that hold equally many classes are measured together, with no zeros."""
    (start, _, amount), found = tree.held, np.zeros(tree.n_nodes)
    n_held = np.diff(start)
    for size in np.unique(n_held[n_held > 1]).tolist():
        nodes = np.flatnonzero(n_held == size)
        found[nodes] = measure(amount[start[nodes, None] + np.arange(size)])
    return found
