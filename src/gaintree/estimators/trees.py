"""What scikit-learn's users ask of one tree."""

from collections.abc import Sized
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.utils import Bunch

from gaintree.api.parameters import documented
from gaintree.arrays import Floats, Ints
from gaintree.errors import UsageError
from gaintree.estimators.base import Estimator
from gaintree.learn.complexity import pruning_path
from gaintree.learn.policy import n_drawn
from gaintree.measures.impurity import entropy, error, gini
from gaintree.model.importance import class_impurities
from gaintree.model.tree import LEAF, MISSING, SUBSET, Tree
from gaintree.read.raw import RawTable
from gaintree.table.examples import Examples

_NO_CHILD, _NO_TEST = -1, -2  # as scikit-learn marks a leaf


class OneTree(Estimator):
    def get_depth(self) -> int:
        return self._tree.depth

    def get_n_leaves(self) -> int:
        return self._tree.n_leaves

    def decision_path(self, X: Sized) -> Any:
        """A sparse (rows, nodes) matrix, with 1 at each node from the root to `apply`'s."""
        return paths_to(self._tree, self.apply(X))

    @property
    def tree_(self) -> "NodeArrays":
        """A binary tree as scikit-learn lays one out. Changing it does not change the model."""
        if self._tree.family.multiway:
            raise AttributeError(f"A {type(self).__name__} is not binary. Read model_ instead.")
        if self._arrays is None:
            self._arrays: NodeArrays | None = NodeArrays(self)
        return self._arrays

    @property
    def _tree(self) -> Tree:
        return self._fitted_model().fitted.members[0]

    def _keep_columns(self, raw: RawTable) -> None:
        super()._keep_columns(raw)
        self._arrays, self._measure = None, getattr(self, "criterion", "entropy")

    def _impurities(self) -> Floats:
        """(nodes,) by the criterion that it was grown with."""
        if (moments := self._tree.moments) is not None:
            return moments[:, 1] ** 2
        measures = {None: gini, "gini": gini, "error": error}
        return class_impurities(self._tree, measures.get(self._measure, entropy))


class OneCART(OneTree):
    def _settings(self, examples: Examples) -> dict[str, Any]:
        if self.splitter != "best":
            raise UsageError(f"splitter must be 'best', not {self.splitter!r}.")
        return super()._settings(examples)

    @property
    def max_features_(self) -> int:
        n_columns = len(self._fitted_model().columns)
        return min(n_drawn(self.max_features, n_columns) or n_columns, n_columns)

    @documented()
    def cost_complexity_pruning_path(
        self, X: Sized, y: Sized, sample_weight: Sized | float | None = None
    ) -> Any:
        """`ccp_alphas`, at which pruning changes the tree, and the leaves' `impurities` at each."""
        grown = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        tree = grown._tree
        alphas, impurities = pruning_path(tree, grown._impurities() * tree.weight / tree.weight[0])
        return Bunch(ccp_alphas=alphas, impurities=impurities)


class NodeArrays:
    """An array for each field of the nodes, which are numbered as `apply` numbers them."""

    def __init__(self, estimator: OneTree) -> None:
        tree = estimator._tree
        leaf, attributes = tree.test == LEAF, tree.schema.attributes
        self.node_count, self.n_leaves, self.max_depth = tree.n_nodes, tree.n_leaves, tree.depth
        self.n_features, self.n_outputs = estimator.n_features_in_, 1
        self.children_left = np.where(leaf, _NO_CHILD, tree.first_child)
        self.children_right = np.where(leaf, _NO_CHILD, tree.first_child + 1)
        places = {name: j for j, name in enumerate(estimator._columns)}
        self.feature = np.array([*(places[a.name] for a in attributes), _NO_TEST])[tree.column]
        is_whole = np.array([*(a.kind != "numeric" for a in attributes), False])[tree.column]
        self.threshold = np.select(
            [leaf, tree.test == MISSING, tree.test == SUBSET, is_whole],
            [_NO_TEST, np.inf, np.nan, tree.whole_threshold],
            tree.threshold,
        )
        self.missing_go_to_left = (tree.blank_branch == 0).astype(np.uint8)
        self.impurity = estimator._impurities()
        self.weighted_n_node_samples = tree.weight.copy()
        self.n_node_samples = np.rint(tree.weight).astype(np.int64)
        self.value = estimator._of_all_classes(tree.value.copy())[:, None]
        self.n_classes = np.array([self.value.shape[2]])
        self._estimator = estimator

    def apply(self, X: Sized) -> Ints:
        return self._estimator.apply(X)

    def decision_path(self, X: Sized) -> Any:
        return self._estimator.decision_path(X)


def paths_to(tree: Tree, ends: Ints) -> Any:
    """(rows, nodes), sparse"""
    depths = np.searchsorted([level.stop for level in tree.levels], ends, side="right")
    starts = np.append(0, np.cumsum(depths + 1))
    nodes, at, places = np.empty(starts[-1], np.int64), ends, starts[1:] - 1
    while len(at):
        nodes[places] = at
        at, places = tree.parent[at[at > 0]], places[at > 0] - 1
    return csr_matrix((np.ones(len(nodes), np.int64), nodes, starts), (len(ends), tree.n_nodes))
