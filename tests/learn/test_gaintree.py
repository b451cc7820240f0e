"""What the default learner promises."""

import itertools

import numpy as np
import pytest

import gaintree as gt
from benchmarks import accuracy
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.learn.prune import error_estimates
from gaintree.model.predict import Predictor
from tests.learn.tables import examples_of, random_examples
from tests.support import CORPUS, needs_corpus


@pytest.fixture(scope="module")
def sets():
    return list(accuracy.data_sets(CORPUS))


@pytest.fixture(scope="module")
def scores(sets):
    return accuracy.means(sets, Options())


@needs_corpus
def test_it_beats_j48_with_fewer_leaves_and_better_probabilities(sets, scores):
    assert scores[0] >= accuracy.wekas_accuracy(sets, "j48") + 0.005
    assert accuracy.leaves_beside_j48(sets, Options()) <= 0.75
    assert scores[1] <= 0.6 * accuracy.means(sets, Options("c45"))[1]


@needs_corpus
def test_an_id_a_code_and_a_date_of_noise_cost_it_little(sets, scores):
    noisy = [accuracy.with_noise(data) for data in sets]
    assert accuracy.means(noisy, Options())[0] > scores[0] - 0.005


def rare_positives(seed, rows):
    random = np.random.default_rng(seed)
    x = random.random((6, rows))
    signal = (x[0] > 0.85) & (x[1] < 0.15)
    return examples_of(x, (random.random(rows) < np.where(signal, 0.8, 0.002)) * 1), signal


@pytest.mark.parametrize("rows", [1_000, 20_000])
@pytest.mark.parametrize("seed", range(5))
def test_it_finds_a_clear_signal_for_one_row_in_fifty(seed, rows):
    tree = fit(rare_positives(seed, rows)[0], Options())
    fresh, signal = rare_positives(100 + seed, 20_000)
    predicted = Predictor(tree).classes(fresh.features) == 1
    assert predicted[signal].mean() > 0.6
    assert signal[predicted].mean() > 0.6


@pytest.mark.parametrize("n_classes", [2, 3, 5, 10, 40])
def test_it_grows_next_to_nothing_on_noise(n_classes):
    random = np.random.default_rng(n_classes)
    columns = [*random.random((5, 2_000)), *random.integers(0, [[2], [10], [700]], (3, 2_000))]
    labels = random.integers(0, n_classes, 2_000)
    assert fit(examples_of(columns, labels), Options()).n_leaves <= 4


def test_many_classes_are_peeled_off_one_by_one():
    labels = np.repeat(np.arange(100), 10)
    assert fit(examples_of(np.eye(100)[:, labels], labels), Options()).n_leaves == 100


def test_a_small_leaf_leans_towards_its_parent():
    model = gt.train({"x": list("aaaaaabbbbbb"), "y": list("NNNNNNYYYYYY")}, "y")
    np.testing.assert_allclose(model.predict_proba({"x": ["a"]}), [[7 / 8, 1 / 8]])


def prunings(tree, node):
    """Every way to cut a subtree, as lists of leaves."""
    yield [node]
    if tree.n_children[node]:
        for left, right in itertools.product(*(prunings(tree, c) for c in tree.children(node))):
            yield left + right


@pytest.mark.parametrize("seed", range(20))
def test_a_limit_on_leaves_gives_the_best_part_of_the_tree(seed):
    examples, limit = random_examples(seed, rows=600), 2 + seed % 4
    whole = fit(examples, Options(max_depth=4, prune=False))
    small = fit(examples, Options(max_depth=4, prune=False, max_leaf_nodes=limit))
    best = min(
        error_estimates(whole.counts, 0.1)[cut].sum()
        for cut in prunings(whole, 0)
        if len(cut) <= limit
    )
    assert small.n_leaves <= limit
    assert error_estimates(small.counts, 0.1)[small.n_children == 0].sum() == pytest.approx(best)
