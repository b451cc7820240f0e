import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import gaintree as gt

TREES = [gt.GainTreeClassifier, gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier]
each_classifier = pytest.mark.parametrize("kind", [*TREES, gt.GainForestClassifier])
each_tree = pytest.mark.parametrize("kind", TREES)


def expected_failures(estimator):
    if not isinstance(estimator, gt.GainForestClassifier):
        return {}
    reason = "a bootstrap of copies is alike in distribution only, as in scikit-learn's forest"
    return {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse")}


@parametrize_with_checks(
    [*(kind() for kind in TREES), gt.GainForestClassifier(5)],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def loans():
    """Text, blanks, an identifier and noise. The class follows from two columns."""
    random, n = np.random.default_rng(0), 300
    X = pd.DataFrame(
        {
            "name": [f"person {i}" for i in range(n)],
            "job": random.choice(np.array(["clerk", "nurse", "O'Brien", None], object), n),
            "income": np.where(random.random(n) < 0.1, np.nan, random.integers(10, size=n)),
            "noise": random.random(n),
        }
    )
    y = np.where((X.job == "nurse") | (X.income > 6), "repaid", "lost")
    return X, pd.Series(y, name="outcome")


@each_classifier
def test_a_frame_with_text_and_blanks_needs_no_encoding(kind, loans):
    X, y = loans
    fitted = kind().fit(X[:200], y[:200])
    assert fitted.score(X[200:], y[200:]) > 0.85
    assert list(fitted.feature_names_in_) == list(X)
    assert (fitted.model_.target, fitted.model_.columns) == ("outcome", ["job", "income", "noise"])
    name, job, income, noise = fitted.feature_importances_
    assert name == 0
    assert min(job, income) > 3 * noise


@each_classifier
def test_columns_match_by_name_and_arrays_by_position(kind, loans):
    X, y = loans
    fitted = kind().fit(X, y)
    right = fitted.predict_proba(X)
    for same in (X[X.columns[::-1]].assign(extra=1), pl.from_pandas(X), X.to_numpy()):
        np.testing.assert_array_equal(fitted.predict_proba(same), right)
    np.testing.assert_array_equal(kind().fit(X.to_numpy(), y).predict_proba(X), right)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X), right)
    with pytest.raises(ValueError, match="'job'"):
        fitted.predict(X.drop(columns="job"))


@each_tree
def test_grid_search_over_a_pipeline(kind, loans):
    pipeline = make_pipeline(FunctionTransformer(), kind())
    depth = f"{pipeline.steps[-1][0]}__max_depth"
    search = GridSearchCV(pipeline, {depth: [1, 3]}, cv=3, error_score="raise").fit(*loans)
    assert search.best_params_ == {depth: 3}


@pytest.mark.parametrize("ensemble", [AdaBoostClassifier, BaggingClassifier])
def test_a_tree_serves_as_the_base_of_an_ensemble(ensemble):
    X, y = load_iris(return_X_y=True)
    boosted = ensemble(gt.CARTClassifier(max_depth=2), n_estimators=10, random_state=0)
    assert boosted.fit(X, y).score(X, y) > 0.95


@each_tree
def test_sparse_input_gives_the_dense_answer(kind):
    random = np.random.default_rng(1)
    X = random.integers(-2, 3, (80, 6)) * (random.random((80, 6)) < 0.5)
    y = X[:, 0] + X[:, 1] > 0
    fitted = kind().fit(sparse.csr_array(X), y)
    right = kind().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(fitted.predict_proba(sparse.coo_array(X)), right)
    np.testing.assert_allclose(fitted.predict_proba(X), right)


def test_a_forest_learns_from_sparse_input():
    X = sparse.csr_array(np.random.default_rng(0).random((400, 20)).round() * 2.5)
    y = X[:, [3]].toarray().ravel() > 0
    forest = gt.GainForestClassifier(20).fit(X[:300], y[:300])
    assert forest.score(X[300:], y[300:]) > 0.95
    np.testing.assert_array_equal(forest.predict_proba(X), forest.predict_proba(X.toarray()))


@each_tree
@pytest.mark.parametrize("labels", [[0, 1], [False, True], [0.0, 1.0], ["a", "b"]])
def test_labels_keep_their_type(kind, labels):
    y = np.repeat(labels, 20)
    predicted = kind().fit(np.repeat([["a"], ["b"]], 20, axis=0), y).predict([["a"], ["b"]])
    assert predicted.dtype == y.dtype
    assert predicted.tolist() == labels


def test_classes_are_sorted_whatever_order_is_declared():
    y = pd.Series(pd.Categorical(["low", "high"] * 5, ["low", "mid", "high"], ordered=True))
    fitted = gt.ID3Classifier().fit([[0], [1]] * 5, y)
    assert fitted.classes_.tolist() == ["high", "low"]
    assert fitted.predict_proba([[0]]).tolist() == [[0, 1]]


def test_a_class_with_no_weight_keeps_its_column():
    fitted = gt.CARTClassifier().fit([[0], [1], [2]], ["a", "b", "c"], sample_weight=[1, 0, 1])
    assert fitted.classes_.tolist() == ["a", "b", "c"]
    assert fitted.predict_proba([[2]]).tolist() == [[0, 0, 1]]
    assert fitted.predict([[2]]).tolist() == ["c"]


@each_classifier
def test_class_weights_move_the_answer(kind):
    X, y = np.zeros((100, 1)), np.repeat([0, 1], [80, 20])
    assert kind().fit(X, y).predict(X[:1]) == 0
    assert kind(class_weight={1: 10}).fit(X, y).predict(X[:1]) == 1
    balanced = kind(class_weight="balanced").fit(X, y).predict_proba(X[:1])
    np.testing.assert_allclose(balanced, 0.5, atol=0.03)


@pytest.mark.parametrize("chosen", [["x0"], [0], [True, False]])
def test_numbers_can_be_named_as_categories(chosen):
    X = np.array([[1, 0], [2, 0], [3, 0]] * 5, float)
    fitted = gt.ID3Classifier(categorical_features=chosen).fit(X, [0, 1, 0] * 5)
    assert (fitted.get_depth(), fitted.get_n_leaves()) == (1, 3)
    assert fitted.predict(X[:3]).tolist() == [0, 1, 0]


def test_the_larger_of_two_least_leaves_holds():
    X, y = np.arange(100)[:, None], np.arange(100) % 2
    for settings, least in (({}, 20), ({"min_samples_leaf": 30}, 30)):
        tree = gt.CARTClassifier(min_weight_fraction_leaf=0.2, **settings).fit(X, y).model_.fitted
        assert least <= tree.weight.min() < least + 2


def test_a_forest_repeats_for_a_seed_and_scores_itself_out_of_bag():
    X, y = load_iris(return_X_y=True)
    one, two, other = (
        gt.GainForestClassifier(20, random_state=seed, n_jobs=jobs).fit(X, y)
        for seed, jobs in ((1, None), (1, 2), (np.random.RandomState(5), None))
    )
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))
    assert not np.array_equal(one.predict_proba(X), other.predict_proba(X))
    assert 0.9 < one.oob_score_ < one.score(X, y)


def test_no_limit_on_features_is_every_column_as_in_scikit_learn():
    X, y = load_iris(return_X_y=True)
    unlimited, every, some = (
        gt.GainForestClassifier(5, max_features=limit).fit(X, y).predict_proba(X)
        for limit in (None, 4, "sqrt")
    )
    np.testing.assert_array_equal(unlimited, every)
    assert not np.array_equal(unlimited, some)


@each_classifier
def test_predicting_adds_nothing_to_a_pickle(kind, loans):
    fitted = kind().fit(*loans)
    size = len(pickle.dumps(fitted))
    fitted.predict(loans[0])
    assert len(pickle.dumps(fitted)) == size
