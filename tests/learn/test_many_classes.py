import tracemalloc

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.errors import DataError
from gaintree.learn import draft

FULL = 12_000 * 1_500 * 8  # bytes, of rows by classes


def peak_of(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def clusters(n_rows, n_classes):
    rng = np.random.default_rng(0)
    labels = rng.integers(n_classes, size=n_rows)
    x = rng.normal(size=(n_classes, 3))[labels] + rng.normal(size=(n_rows, 3)) / 2
    frame = pd.DataFrame(x).add_prefix("x").assign(kind=rng.choice(list("abcdefgh"), n_rows))
    return frame, np.char.add("c", labels.astype(str))


@pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart", "forest"])
def test_no_table_of_nodes_or_rows_by_classes_is_made(algorithm):
    frame, labels = clusters(12_000, 1_500)
    options = {"algorithm": algorithm} | ({"n_estimators": 2} if algorithm == "forest" else {})
    str(model := gt.train(frame, labels, **options))
    assert peak_of(lambda: str(gt.train(frame, labels, **options))) < FULL / 3
    assert peak_of(lambda: model.importances) < FULL / 30


def test_the_limit_on_nodes_times_classes_is_for_the_pruned_tree(monkeypatch):
    frame, labels = clusters(3_000, 100)
    pruned = gt.train(frame, labels).fitted
    monkeypatch.setattr(draft, "MAX_TREE_COUNTS", 100 * pruned.n_nodes)
    assert gt.train(frame, labels).fitted.n_nodes == pruned.n_nodes
    assert "leaves" in str(gt.explain(frame, labels, tree=True))
    for options in ({"prune": False}, {"algorithm": "cart"}, {"algorithm": "c45"}):
        with pytest.raises(DataError, match=f"more than {pruned.n_nodes:,} nodes"):
            gt.train(frame, labels, **options)


@pytest.mark.parametrize("options", [{"prune": False}, {"algorithm": "id3"}])
def test_some_nodes_answer_as_the_full_tables_do(options):
    frame, labels = clusters(6_000, 400)
    frame = frame.assign(a=np.arange(6_000) % 77, b=np.arange(6_000) % 100 % 51)
    tree = gt.train(frame, labels, nominal=["a", "b"], **options).fitted
    nodes = np.random.default_rng(0).integers(tree.n_nodes, size=300)
    assert tree.n_nodes * tree.n_answers > 1 << 19
    assert tree.shrinkage[nodes].any() or not tree.weight[nodes].all()
    np.testing.assert_array_equal(tree.values_of(nodes), tree.value[nodes])
    np.testing.assert_array_equal([tree.counts_of(node) for node in nodes], tree.counts[nodes])
    np.testing.assert_array_equal(tree.prediction, tree.decide(tree.value))


@pytest.mark.parametrize("n_trees", [4, 40])
def test_out_of_bag_accuracy_is_that_of_the_answers(n_trees):
    frame, labels = clusters(9_000, 40)
    forest = gt.GainForestClassifier(n_estimators=n_trees, max_depth=8, oob_score=True)
    answers = forest.fit(frame, labels).oob_decision_function_
    voted = answers.sum(axis=1) > 0
    np.testing.assert_allclose(answers[voted].sum(axis=1), 1)
    right = forest.classes_[answers[voted].round(8).argmax(axis=1)] == labels[voted]
    assert forest.oob_score_ == pytest.approx(right.mean(), abs=1e-3)


def test_a_forests_reasons_are_the_contributions_to_each_rows_own_class():
    frame, labels = clusters(2_000, 60)
    model, rows = gt.train(frame, labels, algorithm="forest", n_estimators=5), frame[:200]
    amounts, probabilities = model.contributions(rows), model.predict_proba(rows)
    np.testing.assert_allclose(amounts.sum(axis=1), probabilities, atol=1e-12)
    for own, label, reason in zip(amounts, model.predict(rows), model.why(rows), strict=True):
        to_label = own[:-1, model.classes.index(label)]
        j = np.abs(to_label).argmax()
        assert f"What counts most is {model.columns[j]} ({to_label[j]:+.2f})" in reason


def test_pruning_on_rows_makes_no_table_of_them_by_classes():
    frame, labels = clusters(12_000, 1_500)
    options = {"algorithm": "cart", "max_depth": 6}
    gt.train(frame[:50], labels[:50], prune_on=(frame[:50], labels[:50]), **options)
    assert peak_of(lambda: gt.train(frame, labels, prune_on=(frame, labels), **options)) < FULL / 3


def test_scoring_a_tree_makes_no_table_of_rows_by_classes():
    frame, labels = clusters(12_000, 1_500)
    (model := gt.train(frame, labels, algorithm="cart", max_depth=6)).evaluate(frame, labels)
    assert peak_of(lambda: model.evaluate(frame, labels)) < FULL / 2


def test_blanks_and_rules_in_c45_make_no_table_of_nodes_by_classes():
    frame, labels = clusters(12_000, 1_500)
    model = gt.train(frame, labels, algorithm="c45")
    rows, room = frame[:100].assign(x0=np.nan), model.fitted.n_nodes * 1_500 * 8 / 2
    assert peak_of(lambda: (model.predict(rows), model.export("rules"))) < room
    np.testing.assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
