"""CART against scikit-learn's tree, on values that float32 holds exactly."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import gaintree as gt

CRITERIA = pytest.mark.parametrize("criterion", ["gini", "entropy"])


def table(seed, rows=3_000):
    random = np.random.default_rng(seed)
    x = random.standard_normal((rows, 6)).astype(np.float32).astype(np.float64)
    x[:, 4:] = np.round(x[:, 4:] * 4) / 4
    score = x[:, 0] * x[:, 1] + x[:, 2] + np.sin(2 * x[:, 4]) + random.standard_normal(rows)
    y = np.digitize(score, np.quantile(score, np.linspace(0, 1, 3 + seed % 3)[1:-1]))
    return x, y, random.integers(1, 4, rows) if seed % 2 else None


def both(seed, **settings):
    x, y, weights = table(seed)
    theirs = DecisionTreeClassifier(random_state=0, **settings).fit(x, y, weights)
    return gt.CARTClassifier(**settings).fit(x, y, weights), theirs, x


@CRITERIA
@pytest.mark.parametrize("seed", range(12))
def test_to_depth_3_the_trees_are_the_same(seed, criterion):
    ours, theirs, x = both(seed, criterion=criterion, max_depth=3)
    tree, other, pairs = ours.model_.fitted, theirs.tree_, [(0, 0)]
    for node, twin in pairs:
        assert tree.column[node] == max(other.feature[twin], -1)
        assert tree.weight[node] == other.weighted_n_node_samples[twin]
        if tree.n_children[node]:
            assert tree.cut(node) == pytest.approx(other.threshold[twin], rel=1e-12)
            twins = other.children_left[twin], other.children_right[twin]
            pairs += zip(tree.children(node), twins, strict=True)
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x))


@CRITERIA
@pytest.mark.parametrize("settings", [{"ccp_alpha": 0.004}, {"max_leaf_nodes": 9}], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_pruning_and_a_limit_on_leaves_are_the_same(seed, settings, criterion):
    ours, theirs, x = both(seed, criterion=criterion, **settings)
    assert ours.get_n_leaves() == theirs.get_n_leaves() > 3
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x))


@CRITERIA
@pytest.mark.parametrize("seed", range(3))
def test_deeper_each_split_is_as_good_as_their_best(seed, criterion):
    x, y, _ = table(seed, 1_500)
    tree = gt.CARTClassifier(criterion=criterion, min_samples_leaf=3).fit(x, y).model_.fitted
    impurity, stack = getattr(gt, criterion), [(0, np.arange(len(y)))]
    for node, rows in stack:
        if not tree.n_children[node]:
            continue
        stump = DecisionTreeClassifier(criterion=criterion, max_depth=1, min_samples_leaf=3)
        other = stump.fit(x[rows], y[rows]).tree_
        left = x[rows, tree.column[node]] <= tree.cut(node)
        parts = rows[left], rows[~left]
        remainder = sum(len(part) * impurity(y[part]) for part in parts)
        assert remainder == pytest.approx(other.impurity[1:] @ other.n_node_samples[1:], abs=1e-7)
        stack += zip(tree.children(node), parts, strict=True)
