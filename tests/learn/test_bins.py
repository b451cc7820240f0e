"""A large forest's cuts on bins, and nodes that sort their own rows."""

from dataclasses import replace

import numpy as np
import pytest

import gaintree as gt
from gaintree.engine.entries import Entry
from gaintree.learn import encode
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.model.predict import Predictor
from gaintree.model.tree import LEAF, THRESHOLD
from gaintree.schema import Attribute
from tests.learn.tables import assert_same_tree, examples_of, random_examples

ONE_TREE = {"n_estimators": 1, "bootstrap": False, "max_features": 1.0}


def awkward(seed, rows=6_000):
    """Numbers that are smooth, mostly 0, heavy-tailed and tied, with blanks in half the tables."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((4, rows))
    x[1] *= random.random(rows) < 0.2
    x[2], x[3] = np.exp(4 * x[2]), (x[3] * 150).round()
    score = x[0] + x[1] + np.log(x[2]) / 4 + x[3] / 150 + random.standard_normal(rows) / 2
    x[random.random(x.shape) < 0.1 * (seed % 2)] = np.nan
    labels = score.argsort().argsort() * (2 + seed % 3) // rows
    weights = random.uniform(0.5, 2, rows) if seed % 4 > 1 else None
    return examples_of([*x, random.integers(0, 500, rows)], labels, weights)


@pytest.mark.parametrize("criterion", ["entropy", "gini", "gain_ratio"])
@pytest.mark.parametrize("seed", range(6))
def test_rows_reach_the_leaves_that_counted_them(seed, criterion):
    examples = awkward(seed)
    options = Options(
        "forest", criterion=criterion, min_samples_leaf=1 + 9 * (seed % 2), **ONE_TREE
    )
    [tree] = fit(examples, options).trees
    counts, is_leaf = np.zeros_like(tree.counts), tree.test == LEAF
    ends = Predictor(tree).ends(examples.features)
    np.add.at(counts, (ends, examples.labels), examples.row_weights)
    np.testing.assert_allclose(counts[is_leaf], tree.counts[is_leaf], atol=1e-9)
    assert tree.weight.min() >= (10 - 1e-6 if seed % 2 else 0.5)
    unseen = np.flatnonzero((tree.test == THRESHOLD) & ~tree.saw_blanks)
    taken, other = (
        tree.weight[tree.first_child[unseen] + (tree.blank_branch[unseen] ^ flip)]
        for flip in (0, 1)
    )
    assert (taken >= other - 1e-6).all()


@pytest.mark.parametrize("threshold", [0.0007, 0.3337, 0.5, 0.9981])
@pytest.mark.parametrize("learner", [gt.GainForestClassifier, gt.GainForestRegressor])
def test_one_split_finds_a_sharp_threshold_inside_a_bin(learner, threshold):
    x = np.random.default_rng(0).random((20_000, 3))
    y = (x[:, 1] > threshold) * 1
    np.testing.assert_array_equal(learner(max_depth=1, **ONE_TREE).fit(x, y).predict(x), y)


def test_stripes_narrower_than_a_bin_are_learned():
    x = np.random.default_rng(0).random((2, 12_000, 1))
    y = (x[..., 0] * 300).astype(int) % 2
    forest = gt.GainForestClassifier(n_estimators=5).fit(x[0], y[0])
    assert forest.score(x[1], y[1]) > 0.97


def test_a_forest_on_bins_is_as_accurate_as_one_that_tries_every_cut(monkeypatch):
    examples, accuracies = awkward(0, 12_000), []
    for least in (5_000, 20_000):
        monkeypatch.setattr(encode, "_LEAST_BINNED", least)
        accuracies.append(fit(examples, Options("forest", n_estimators=40)).oob_accuracy)
    assert accuracies[0] != accuracies[1]
    assert accuracies[0] == pytest.approx(accuracies[1], abs=0.005)


@pytest.mark.parametrize("seed", range(2))
def test_bins_give_the_same_compiled_or_not(seed, monkeypatch):
    monkeypatch.setattr(encode, "_LEAST_BINNED", 0)
    examples, forests = awkward(seed, 700), []
    for call in (lambda entry, *arguments: entry.plain(*arguments), Entry.__call__):
        monkeypatch.setattr(Entry, "__call__", call)
        forests.append(fit(examples, Options("forest", n_estimators=1, max_depth=4)))
    assert_same_tree(forests[0].trees[0], forests[1].trees[0], 1e-9)
    np.testing.assert_allclose(forests[0].importances, forests[1].importances, atol=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_sorting_each_node_gives_the_tree_of_lists(seed, monkeypatch):
    examples, trees = random_examples(seed, rows=3_000), []
    if seed % 3 == 0:  # ranks of several digits
        numbers = np.random.default_rng(seed).standard_normal(3_000) + examples.labels
        examples = examples_of([numbers, *examples.features.columns], examples.labels)
    if seed % 5 == 0:
        quantities = examples.labels + np.arange(3_000) % 7 / 8
        target = replace(examples, labels=0 * examples.labels, quantities=quantities)
        examples = replace(target, target=Attribute("y", "numeric"))
    for lists_a_sort in (1, 100):
        monkeypatch.setattr(encode, "_LISTS_A_SORT", lists_a_sort)
        trees.append(fit(examples, Options("cart", max_features=1, random_state=seed)))
    assert_same_tree(*trees, 1e-9)
