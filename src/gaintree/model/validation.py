"""What must hold of a tree from outside before a kernel or an export may trust it."""

import numpy as np

from gaintree import limits
from gaintree.arrays import Ints
from gaintree.model.family import OWN_BRANCH, SPREAD
from gaintree.model.tree import LEAF, MISSING, MULTIWAY, SHARED, STOPS, SUBSET, THRESHOLD, Tree
from gaintree.schema import BLANK_INT, Schema

HEAVIEST = 1e100  # far above any real weight, and far below where sums overflow


class Damage(Exception):
    """Says what is wrong, in words that follow "damaged model file:"."""


def require(holds: object, otherwise: str) -> None:
    if not (holds.all() if isinstance(holds, np.ndarray) else holds):
        raise Damage(otherwise)


def check_schema(schema: Schema) -> None:
    target = schema.target
    require(
        target.values if target.is_nominal else target.kind == "numeric" and not target.values,
        "it has no classes",
    )
    require(len(target.values) <= limits.MAX_CLASSES, "it has too many classes")
    require(schema.positive in (None, *range(len(target.values))), "no class is the positive one")
    require(len(schema.costs) in (0, len(target.values)), "the costs do not fit the classes")
    require(all(0 <= cost <= HEAVIEST for cost in schema.costs), "a cost is out of range")
    names = {attribute.name for attribute in schema.attributes}
    require(len(names) == len(schema.attributes), "two columns have one name")
    for attribute in (*schema.attributes, target):
        distinct = {(type(value), value) for value in attribute.values}
        require(len(distinct) == len(attribute.values), f"{attribute.name!r} repeats a value")
        codes = (code for _, code in attribute.spellings)
        require(all(0 <= code < len(distinct) for code in codes), "a spelling names no value")


def check_tree(tree: Tree, n_values: Ints) -> None:
    """`n_values` has the number of values of each nominal column, and -1 for any other."""
    _check_tests(tree, n_values)
    _check_subsets(tree, n_values)
    splits = tree.test != LEAF
    below = np.bincount(tree.parent[1:], tree.weight[1:], tree.n_nodes)
    require(tree.weight[0] > 0, "the root has no rows")
    require((tree.weight[splits] > 0) & (below[splits] > 0), "a test has no rows")


def check_shape(test: Ints, n_children: Ints) -> None:
    children = n_children[test != LEAF]
    require((children >= 1) & (children < len(test)), "a test has a wrong number of branches")
    require(children.sum() == len(test) - 1, "the branches do not fit the nodes")
    first_child = np.cumsum(n_children) - n_children + 1
    # Each node's children follow it, so every path ends, and every node is on one.
    require(first_child > np.arange(len(test)), "a branch leads back up the tree")


def _check_tests(tree: Tree, n_values: Ints) -> None:
    splits = tree.test != LEAF
    test, children, blank = tree.test[splits], tree.n_children[splits], tree.blank_branch[splits]
    values = n_values[tree.column[splits]]
    nominal, blanks = values >= 0, tree.family.blanks
    by_value = MULTIWAY if tree.family.multiway else SUBSET
    fits = (test == np.where(nominal, by_value, THRESHOLD)) | (test == MISSING)
    require(fits, "a test does not suit its column")
    known = np.where(test == MULTIWAY, values, 2)  # the branches that known values take
    if blanks == SPREAD:
        routed = (children == known) & (blank == SHARED)
    elif blanks == OWN_BRANCH:
        routed = np.where(
            blank == STOPS, children == known, (children == known + 1) & (blank == known)
        )
    else:
        routed = (children == 2) & ((blank == 0) | (blank == 1))
    routed = np.where(test == MISSING, (children == 2) & (blank == 1) & (blanks != SPREAD), routed)
    require(routed, "a test's branches do not suit it")
    require(tree.whole_threshold != BLANK_INT, "a threshold is blank")


def _check_subsets(tree: Tree, n_values: Ints) -> None:
    codes, branches = tree.subset_code, tree.subset_branch
    require(tree.subset_start[-1] == len(codes) == len(branches), "a subset has a wrong size")
    node = np.repeat(np.arange(tree.n_nodes), np.diff(tree.subset_start))
    require((codes >= 0) & (codes < n_values[tree.column[node]]), "a subset names no value")
    require((np.diff(codes) > 0) | (np.diff(node) > 0), "a subset is out of order")
    require((branches == 0) | (branches == 1), "a subset names no branch")
