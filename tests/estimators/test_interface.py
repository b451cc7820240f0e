"""The parameters and methods that come from scikit-learn mean what they mean there."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import gaintree as gt

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 5)).astype(np.float32)
NUMBERS = X[:, 0] + X[:, 1] * X[:, 2] + RANDOM.normal(size=400)
CLASSES = np.digitize(NUMBERS, [0, 2])
WEIGHTS = RANDOM.random(400) + 0.1  # uneven, so that no two splits tie

each_pair = pytest.mark.parametrize(
    ("ours", "theirs", "y"),
    [
        (gt.CARTClassifier, DecisionTreeClassifier, CLASSES),
        (gt.CARTRegressor, DecisionTreeRegressor, NUMBERS),
    ],
    ids=["classes", "quantity"],
)
each_forest = pytest.mark.parametrize(
    ("kind", "y"),
    [(gt.GainForestClassifier, CLASSES), (gt.GainForestRegressor, NUMBERS)],
    ids=["classes", "quantity"],
)


def rows_at_each_node(tree):
    return sorted(map(bytes, tree.decision_path(X).toarray().T.astype(np.uint8)))


@each_pair
@pytest.mark.parametrize(
    "settings",
    [
        {"min_samples_split": 40},
        {"min_samples_split": 0.2},
        {"min_impurity_decrease": 0.01},
        {"min_impurity_decrease": 0.008, "max_leaf_nodes": 9},
    ],
    ids=str,
)
def test_the_tree_is_scikit_learns(ours, theirs, y, settings):
    own, other = (kind(**settings).fit(X, y, WEIGHTS) for kind in (ours, theirs))
    assert own.get_n_leaves() == other.get_n_leaves() > 4
    assert rows_at_each_node(own) == rows_at_each_node(other)
    for field in ("impurity", "value"):
        at_leaves = (getattr(tree.tree_, field)[tree.apply(X)] for tree in (own, other))
        np.testing.assert_allclose(*at_leaves, atol=1e-9)


def test_log_loss_is_entropy_in_bits():
    settings = {"criterion": "log_loss", "min_impurity_decrease": 0.02}
    kinds = gt.CARTClassifier, DecisionTreeClassifier
    own, other = (kind(**settings).fit(X, CLASSES, WEIGHTS) for kind in kinds)
    assert rows_at_each_node(own) == rows_at_each_node(other)


@each_pair
def test_the_pruning_path_is_scikit_learns(ours, theirs, y):
    own, other = (
        kind(min_samples_split=30, ccp_alpha=1).cost_complexity_pruning_path(X, y, WEIGHTS)
        for kind in (ours, theirs)
    )
    np.testing.assert_allclose(own.ccp_alphas, other.ccp_alphas, atol=1e-12)
    np.testing.assert_allclose(own.impurities, other.impurities, atol=1e-12)
    pruned = [ours(min_samples_split=30, ccp_alpha=a).fit(X, y, WEIGHTS) for a in own.ccp_alphas]
    sizes = [tree.get_n_leaves() for tree in pruned]
    assert (np.diff(sizes) < 0).all()
    assert sizes[-1] == 1


@pytest.mark.parametrize("kind", [gt.CARTClassifier, gt.GainTreeClassifier])
def test_walking_the_arrays_leads_to_the_leaf_of_apply(kind):
    frame = pd.DataFrame({"id": [f"row {i}" for i in range(400)], "a": X[:, 0], "b": X[:, 1]})
    frame.loc[CLASSES == 2, "b"] = np.nan
    fitted = kind().fit(frame, CLASSES)
    tree, ends = fitted.tree_, []
    for row in frame.to_numpy():
        node = 0
        while tree.children_left[node] >= 0:
            cell = row[tree.feature[node]]
            left = tree.missing_go_to_left[node] if np.isnan(cell) else cell <= tree.threshold[node]
            node = (tree.children_left if left else tree.children_right)[node]
        ends.append(node)
    assert ends == fitted.apply(frame).tolist()


@pytest.mark.parametrize("kind", [gt.GainTreeClassifier, gt.ID3Classifier, gt.C45Classifier])
def test_every_tree_takes_the_limits_on_a_split(kind):
    fitted = kind(min_samples_split=150).fit(X, CLASSES)
    is_split = fitted.model_.fitted.n_children > 0
    assert fitted.decision_path(X).toarray().sum(axis=0)[is_split].min() >= 150
    assert kind(min_impurity_decrease=0.5).fit(X, CLASSES).get_n_leaves() == 1


def test_cart_draws_columns_by_its_seed():
    def root(**settings):
        return gt.CARTClassifier(max_depth=1, **settings).fit(X, CLASSES).tree_.feature[0]

    assert {root(max_features=1, random_state=seed) for seed in range(30)} == set(range(5))
    assert {root(random_state=seed) for seed in range(5)} == {0}
    assert gt.CARTClassifier(max_features="sqrt").fit(X, CLASSES).max_features_ == 2


@each_forest
def test_a_forest_is_the_mean_of_its_estimators(kind, y):
    forest = kind(4, max_leaf_nodes=6, max_samples=0.25).fit(X, y)
    method = "predict_proba" if y is CLASSES else "predict"
    answers = [getattr(tree, method)(X) for tree in forest.estimators_]
    np.testing.assert_allclose(np.mean(answers, axis=0), getattr(forest, method)(X))
    assert {(t.get_n_leaves(), t.tree_.n_node_samples[0]) for t in forest} == {(6, 100)}
    paths, starts = forest.decision_path(X)
    assert (paths[:, starts[2] : starts[3]] != forest[2].decision_path(X)).nnz == 0
    assert forest.apply(X)[:, 2].tolist() == forest[2].apply(X).tolist()


@each_pair
def test_a_seed_draws_the_same_columns_of_a_sparse_table(ours, theirs, y):
    dense = np.where(X > 1, X, 0)
    one, other = (ours(max_features=2).fit(x, y, WEIGHTS).tree_ for x in (dense, csr_array(dense)))
    assert one.feature.tolist() == other.feature.tolist()


@each_forest
def test_a_forests_tree_grows_again_from_its_sample(kind, y):
    forest = kind(3, max_samples=150, max_features=2, max_depth=4).fit(X, y, np.arange(400) >= 50)
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        assert (len(rows), rows.min() >= 50) == (150, True)
        np.testing.assert_allclose(clone(tree).fit(X[rows], y[rows]).tree_.value, tree.tree_.value)


def test_without_bootstrap_or_draws_each_tree_is_cart():
    settings = {"max_depth": 3, "criterion": "gini", "max_features": None}
    forest = gt.GainForestClassifier(2, bootstrap=False, **settings).fit(X, CLASSES, WEIGHTS)
    tree = gt.CARTClassifier(**settings).fit(X, CLASSES, WEIGHTS)
    np.testing.assert_allclose(forest.predict_proba(X), tree.predict_proba(X))
    np.testing.assert_allclose(forest.feature_importances_, tree.feature_importances_)


def test_balanced_subsample_balances_every_tree():
    forest = gt.GainForestClassifier(4, class_weight="balanced_subsample").fit(X, CLASSES)
    np.testing.assert_allclose([tree.tree_.value[0, 0] for tree in forest], 1 / 3)


def test_out_of_bag_answers_come_from_the_trees_that_left_a_row_out():
    # Each leaf holds one row, so a tree drew just the rows that it predicts exactly.
    weights = np.arange(400) > 0
    forest = gt.GainForestRegressor(30, min_samples_leaf=1, oob_score=True).fit(X, NUMBERS, weights)
    answers = np.array([tree.predict(X) for tree in forest])
    expected = answers.mean(axis=0, where=np.abs(answers - NUMBERS) > 1e-12)
    np.testing.assert_allclose(forest.oob_prediction_, expected, atol=1e-8)
    assert forest.oob_score_ == pytest.approx(r2_score(NUMBERS[1:], expected[1:]))


def test_out_of_bag_classes_are_scored_by_any_function():
    y = np.array(["low", "mid", "high"])[CLASSES]
    forest = gt.GainForestClassifier(30, oob_score=balanced_accuracy_score).fit(X, y)
    predicted = forest.classes_[forest.oob_decision_function_.argmax(axis=1)]
    assert forest.oob_score_ == balanced_accuracy_score(y, predicted) < forest.score(X, y)
    with pytest.warns(UserWarning, match="Grow more trees"):
        forest.set_params(n_estimators=1).fit(X, y)
    assert 200 < np.isnan(forest.oob_decision_function_[:, 0]).sum() < 300
    assert not hasattr(forest.set_params(oob_score=False).fit(X, y), "oob_decision_function_")


@each_forest
def test_a_warm_start_adds_to_the_trees(kind, y):
    warm, whole = kind(3, warm_start=True).fit(X, y), kind(6).fit(X, y)
    warm.set_params(n_estimators=6).fit(X, y)
    assert (warm.apply(X) == whole.apply(X)).all()
    assert warm.oob_score_ == whole.oob_score_
    warm.set_params(n_estimators=7, max_depth=1).fit(X, y)
    assert [tree.get_depth() > 1 for tree in warm] == [True] * 6 + [False]
    with pytest.raises(gt.DataError, match="warm_start"):
        warm.set_params(n_estimators=8).fit(X[:, :3], y)


@pytest.mark.parametrize(
    "settings",
    [
        {"min_samples_split": 1},
        {"min_samples_split": 2.5},
        {"min_samples_split": "3"},
        {"min_impurity_decrease": -1},
        {"max_samples": 0},
        {"max_samples": "all"},
        {"bootstrap": "no"},
        {"oob_score": True, "bootstrap": False},
        {"max_samples": 9, "bootstrap": False},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(gt.UsageError, match=next(iter(settings))):
        gt.GainForestClassifier(2, **settings).fit(X, CLASSES)
