from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import gaintree as gt
from gaintree.evaluation.folds import stratified
from gaintree.notices import watching
from tests.preparing import prepare
from tests.support import TEXTBOOK, corpus_file, each_corpus_set, expected


def noisy(n=240, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 3))
    return X, np.digitize(X[:, 0] + random.normal(0, 0.6, n), [0, 1])


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_every_score_agrees_with_scikit_learn(class_weight):
    X, y = noisy()
    folds, settings = np.arange(len(y)) % 4, {"max_depth": 3, "class_weight": class_weight}
    result = gt.evaluate(X, y, algorithm="cart", folds=folds, **settings)
    learner, split = gt.CARTClassifier(**settings), PredefinedSplit(folds)
    predicted = cross_val_predict(learner, X, y, cv=split)
    shares = cross_val_predict(learner, X, y, cv=split, method="predict_proba")
    np.testing.assert_array_equal(result.confusion, metrics.confusion_matrix(y, predicted))
    np.testing.assert_allclose(
        result.precision, metrics.precision_score(y, predicted, average=None)
    )
    np.testing.assert_allclose(result.recall, metrics.recall_score(y, predicted, average=None))
    assert result.accuracy == pytest.approx(metrics.accuracy_score(y, predicted))
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, predicted))
    assert result.log_loss == pytest.approx(-np.log(shares[range(len(y)), y].clip(1e-6)).mean())
    wilson = binomtest(int((y == predicted).sum()), len(y)).proportion_ci(method="wilson")
    assert result.interval == pytest.approx(wilson)
    assert result.auc == pytest.approx(metrics.roc_auc_score(y, shares, multi_class="ovr"))
    assert result.average_precision == pytest.approx(metrics.average_precision_score(y, shares))
    assert result.brier == pytest.approx(((shares - np.eye(3)[y]) ** 2).sum(axis=1).mean())
    assert result.baseline == np.bincount(y).max() / len(y)


def without_tiny_steps(cells):
    values, places = np.unique(cells, return_inverse=True)
    starts = np.append(True, values[:-1] + 1e-5 < values[1:])
    return values[starts][np.cumsum(starts) - 1][places]


@each_corpus_set
def test_c45_on_wekas_folds_gets_wekas_count(name):
    if name == "glass":
        pytest.skip("J48 will not cut between values 1e-5 apart")
    table, cv = gt.read_table(corpus_file(name)), expected(name)["cv"]
    if name == "segment":  # here that changes some folds' trees, so hide such steps from ours
        table = replace(table, columns=[*map(without_tiny_steps, table.columns)])
    folds = list(cv["folds"])
    result = gt.evaluate(table, table.names[-1], algorithm="c45", folds=folds, keep=table.names)
    assert result.confusion.trace() == cv["j48"]["correct"]


def test_noise_scores_at_chance_although_the_tree_fits_it():
    X, _ = noisy(400)
    y = np.random.default_rng(1).integers(2, size=400)
    result = gt.evaluate(X, y, algorithm="cart")
    assert result.interval[0] < 0.5 < result.interval[1]
    assert "does not show" in str(result)


@pytest.mark.parametrize("role", ["weights", "copies"])
def test_folds_hold_each_row_once_and_share_each_class_evenly(role):
    examples = prepare(*noisy(), **{role: np.arange(240) % 7 + 1})
    rows = np.array([tested for _, tested in stratified(examples, 7, seed=3).rounds(examples)])
    np.testing.assert_array_equal(rows.sum(axis=0), examples.row_copies)
    by_class = np.array([np.bincount(examples.labels, fold) for fold in rows])
    assert np.ptp(by_class, axis=0).max() <= 1
    assert np.ptp(by_class.sum(axis=1)) <= 1


def test_a_table_of_frequencies_scores_as_its_rows_do():
    table = {"sex": list("ffmm"), "n": [90, 10, 20, 80], "saved": list("YNYN")}
    result = gt.evaluate(table, "saved", copies="n")
    assert (result.rows, result.accuracy) == (200, 0.85)


def test_uneven_weights_widen_the_interval():
    X, y = noisy()
    weights = np.where(np.arange(len(y)) < 10, 100.5, 1)
    assert np.ptp(gt.evaluate(X, y, weights=weights).interval) > 2 * np.ptp(
        gt.evaluate(X, y).interval
    )


def test_learners_are_compared_on_the_folds_that_each_gets_alone(caplog):
    X, y = noisy()
    both = gt.evaluate(X, y, algorithm=["c45", "forest"], n_estimators=5, random_state=4)
    assert [result.algorithm for result in both] == ["c45", "forest"]
    assert "applies to forest only" in caplog.text
    alone, reseeded = (gt.evaluate(X, y, algorithm="c45", random_state=seed) for seed in (4, 5))
    assert both[0].log_loss == alone.log_loss != reseeded.log_loss


def test_own_folds_follow_rows_that_are_left_out():
    X, y = noisy()
    folds, kept = np.arange(len(y)) // 80, np.arange(len(y)) % 5 > 1
    frame = pd.DataFrame(X, columns=list("abc"))
    frame["w"], frame["y"] = (
        np.arange(len(y)) % 5 != 0,
        np.where(np.arange(len(y)) % 5 == 1, np.nan, y),
    )
    result = gt.evaluate(frame, "y", weights="w", folds=folds)
    assert result.log_loss == gt.evaluate(X[kept], y[kept], folds=folds[kept]).log_loss


def test_a_test_table_may_have_new_classes_and_blank_ones(caplog):
    test = {"y": ["A", "B", "C", None], "x": ["a", "a", "b", "b"]}
    result = gt.evaluate({"x": list("aab"), "y": list("AAB")}, "y", algorithm="id3", test=test)
    assert result.confusion.tolist() == [[1, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert (result.folds, result.n_leaves, result.baseline) == (None, 2, 1 / 3)
    assert "Left out 1 test row" in caplog.text
    assert "'C'" in caplog.text


def test_test_rows_may_come_with_their_labels():
    (X, y), test = noisy(), noisy(seed=1)
    assert (
        gt.evaluate(X, y, test=test).accuracy == (gt.train(X, y).predict(test[0]) == test[1]).mean()
    )


def test_a_small_table_gets_a_fold_for_each_row():
    assert gt.evaluate(TEXTBOOK / "mitchell_ex3_2.csv").folds == 6


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"folds": 1}, "at least 2"),
        ({"folds": 500}, "as many rows"),
        ({"folds": [0, 1]}, "each of the 240 rows"),
        ({"folds": [0] * 240}, "at least 2"),
        ({"folds": 3, "test": noisy()}, "not both"),
        ({"algorithm": ["c45", "j48"]}, "no algorithm"),
        ({"algorithm": ["c45", "id3"], "ccp_alpha": 0.1}, "setting of cart"),
        ({"max_dept": 2}, "Did you mean 'max_depth'"),
    ],
)
def test_what_makes_no_sense_is_refused(options, reason):
    with pytest.raises(gt.GainTreeError, match=reason):
        gt.evaluate(*noisy(), **options)


def test_progress_runs_once_from_start_to_end():
    heard = []
    with watching(lambda work, done: heard.append((work, done))):
        gt.evaluate(*noisy())
    work, done = zip(*heard, strict=True)
    assert set(work) == {"Cross-validating"}
    assert list(done) == sorted(done)
    assert done[-1] == 1
