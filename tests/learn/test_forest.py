import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import accuracy
from gaintree.learn import out_of_bag
from gaintree.learn.fit import fit, fit_forest
from gaintree.learn.forest import Bootstrap, tree_random
from gaintree.learn.options import Options
from gaintree.model.file import decode, encode
from gaintree.model.predict import Predictor
from tests.learn.tables import assert_same_tree, examples_of, random_examples
from tests.support import CORPUS, needs_corpus


def loans(seed, rows=3_000):
    """A number and a category that matter, a number and a 900-value code that do not."""
    random = np.random.default_rng(seed)
    income, noise = random.standard_normal((2, rows))
    job, zip_code = random.integers(0, [[4], [900]], (2, rows))
    labels = income + (job % 2) + random.standard_normal(rows) / 2 > 0.5
    return examples_of([income, job, noise, zip_code], labels * 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_seed_gives_the_same_forest_on_any_number_of_threads(seed):
    examples = random_examples(seed, rows=1_500)
    one, many, other = (
        fit(examples, Options("forest", n_estimators=12, n_jobs=n_jobs, random_state=state))
        for n_jobs, state in ((1, 7), (4, 7), (1, 8))
    )
    for tree, twin in zip(one.trees, many.trees, strict=True):
        assert_same_tree(tree, twin)
    assert one.oob_accuracy == many.oob_accuracy
    np.testing.assert_array_equal(one.importances, many.importances)
    assert not np.array_equal(one.trees[0].counts, other.trees[0].counts)


@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio", "gini"])
def test_noise_has_no_importance_however_many_values_it_has(criterion):
    income, job, noise, zip_code = fit(loans(0), Options("forest", criterion=criterion)).importances
    assert income > job > 0.01
    assert max(abs(noise), abs(zip_code)) < 0.005


@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio", "gini"])
def test_a_code_of_noise_costs_no_accuracy_and_a_code_that_matters_is_used(criterion):
    def accuracy_of(columns, labels):
        return fit(
            examples_of(columns, labels), Options("forest", criterion=criterion)
        ).oob_accuracy

    examples = loans(0)
    *others, zip_code = examples.features.columns
    labels, without = examples.labels, accuracy_of(others, examples.labels)
    assert accuracy_of([*others, zip_code], labels) > without - 0.01
    assert accuracy_of([*others, zip_code % 40], zip_code % 40 % 3 % 2) > 0.99


def test_few_valued_categories_are_split_through_zero_gain():
    a, b = np.indices((3, 3)).reshape(2, -1).repeat(10, axis=1)
    assert fit(examples_of([a, b], (a + b) % 3), Options("forest")).oob_accuracy == 1


def test_importance_is_what_a_real_shuffle_costs_a_tree():
    forest, fresh = fit(loans(0), Options("forest", n_estimators=40)), loans(1, 10_000)
    columns, lost = list(fresh.features.columns), []
    columns[0] = np.random.default_rng(0).permutation(columns[0])
    shuffled = examples_of(columns, fresh.labels)
    for tree in forest.trees:
        value = replace(tree, shrinkage=np.full(tree.n_nodes, 20.0)).value
        before, after = (
            value[Predictor(tree).ends(t.features), t.labels] for t in (fresh, shuffled)
        )
        lost.append(np.log((before + 1e-3) / (after + 1e-3)).mean())
    assert forest.importances[0] == pytest.approx(np.mean(lost), rel=0.1)


def test_out_of_bag_accuracy_is_that_on_fresh_rows():
    forest, fresh = fit(loans(0), Options("forest")), loans(1, 10_000)
    right = Predictor(forest).classes(fresh.features) == fresh.labels
    assert forest.oob_accuracy == pytest.approx(right.mean(), abs=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_out_of_bag_answers_are_those_of_the_trees_that_left_a_row_out(seed, monkeypatch):
    examples, options = random_examples(seed, rows=900), Options("forest", n_estimators=20)
    forest, found = fit_forest(examples, options)
    bootstrap = Bootstrap(examples, options)
    left_out = np.array([bootstrap.draw(tree_random(0, i))[0] == 0 for i in range(20)])[..., None]
    answers = np.array([Predictor(tree).probabilities(examples.features) for tree in forest.trees])
    with np.errstate(invalid="ignore"):
        expected = (answers * left_out).sum(axis=0) / left_out.sum(axis=0)
    np.testing.assert_allclose(found.answers(), expected, atol=1e-9)

    monkeypatch.setattr(out_of_bag, "_KEPT_CELLS", 0)  # as in a table too large for that
    twin, found_by_tree = fit_forest(examples, options)
    np.testing.assert_array_equal(found_by_tree.answers(), found.answers())
    np.testing.assert_array_equal(twin.importances, forest.importances)


def test_many_classes_take_no_memory_where_a_node_has_none_of_them():
    random = np.random.default_rng(0)
    x = random.random((2, 2_000))
    examples = examples_of(x, (x[0] * 290 + random.random(2_000) * 10).astype(int))
    tracemalloc.start()
    forest = decode(encode(fit(examples, Options("forest", n_estimators=60, n_jobs=1))))
    Predictor(forest).classes(examples.features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(tree.counts.nbytes for tree in forest.trees) / 3


def test_a_bootstrap_sample_weighs_as_much_as_the_table():
    forest = fit(loans(0), Options("forest", n_estimators=5))
    assert [tree.weight[0] for tree in forest.trees] == [3_000] * 5
    assert len({tuple(tree.counts[0]) for tree in forest.trees}) > 1


def test_columns_are_drawn_at_each_node():
    examples = loans(0)
    examples = examples_of(examples.features.columns[:3], examples.labels)
    forest = fit(examples, Options("forest", n_estimators=30, max_features=1))
    assert {int(tree.column[0]) for tree in forest.trees} == {0, 1, 2}
    assert any(len(set(tree.column[tree.column >= 0])) > 1 for tree in forest.trees)


@needs_corpus
def test_it_is_as_accurate_as_wekas_forest_on_the_smaller_sets():
    sets = [data for data in accuracy.data_sets(CORPUS) if data.examples.n_rows < 320]
    ours, _ = accuracy.means(sets, Options("forest"))
    assert ours > accuracy.wekas_accuracy(sets, "random_forest") - 0.005


@pytest.mark.parametrize("seed", range(5))
def test_noise_is_not_the_most_important_column_when_a_class_is_rare(seed):
    random = np.random.default_rng(seed)
    real, noise = random.integers(2, size=3_000), random.normal(size=3_000)
    labels = (random.random(3_000) < np.where(real, 0.15, 0.02)) * 1
    columns = [real, noise, noise + random.normal(0, 0.3, 3_000)]
    importances = fit(examples_of(columns, labels), Options("forest", n_estimators=30)).importances
    assert importances[0] > 2 * importances[1:].max()
