"""Lookahead finds small trees that a greedy choice misses, and its trees are sound."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import gaintree as gt
from gaintree.learn.fit import fit, fit_with_working
from gaintree.learn.lookahead import Lookahead
from gaintree.learn.options import Options
from gaintree.model.predict import Predictor
from tests.learn.tables import assert_same_tree, random_examples


def decoyed(seed, rows=2000):
    """An exclusive-or of two numbers, beside a column that agrees with the class a little."""
    random = np.random.default_rng(seed)
    a, b, noise = random.random((3, rows))
    y = (a > 0.5) != (b > 0.5)
    return {"decoy": y ^ (random.random(rows) < 0.3), "a": a, "b": b, "noise": noise}, y


@pytest.mark.parametrize("limit", [{"max_depth": 2}, {"max_leaf_nodes": 4}], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_it_passes_over_a_decoy(seed, limit):
    fresh, truth = decoyed(seed + 10)
    greedy, ahead = (gt.train(*decoyed(seed), lookahead=on, **limit) for on in (False, True))
    assert np.mean(greedy.predict(fresh) == truth) < 0.8
    assert np.mean(ahead.predict(fresh) == truth) > 0.985
    assert ahead.n_leaves == 4


def test_so_it_does_for_a_quantity_and_a_sparse_table():
    columns, y = decoyed(0)
    x = np.column_stack(list(columns.values()))
    x[:, 1:3] = x[:, 1:3] > 0.5
    quantity = y + np.random.default_rng(0).normal(size=len(y)) / 10
    assert (
        gt.GainTreeRegressor(lookahead=True, max_depth=2).fit(x, quantity).score(x, quantity) > 0.9
    )
    matrix = sparse.csr_array(x)
    assert gt.GainTreeClassifier(lookahead=True, max_depth=2).fit(matrix, y).score(matrix, y) == 1


@pytest.mark.parametrize("limit", [{}, {"max_depth": 3}, {"max_leaf_nodes": 5}], ids=str)
@pytest.mark.parametrize("seed", range(40))
def test_rows_reach_the_leaves_that_counted_them(seed, limit, monkeypatch):
    monkeypatch.setattr("gaintree.learn.lookahead.margin_rate", lambda _: 0)  # others often win
    examples = random_examples(seed, rows=300)
    growth = fit_with_working(examples, Options(lookahead=True, min_samples_leaf=3, **limit))
    for tree in (growth.grown, growth.tree):
        counts = np.zeros_like(tree.counts)
        ends = Predictor(tree).ends(examples.features)
        np.add.at(counts, (ends, examples.labels), examples.row_weights)
        leaves = tree.n_children == 0
        np.testing.assert_allclose(counts[leaves], tree.counts[leaves], atol=1e-9)
        assert tree.weight.min() >= 3 - 1e-9
    assert growth.tree.depth <= limit.get("max_depth", 300)
    assert growth.tree.n_leaves <= limit.get("max_leaf_nodes", 300)
    assert all(c.chosen > c.greedy for c in growth.detours.values())


def test_threads_and_the_order_of_rows_change_nothing(monkeypatch):
    monkeypatch.setattr("gaintree.learn.lookahead._WORTH_THREADS", 0)
    for seed in range(6):
        examples, options = random_examples(seed, rows=600), Options(lookahead=True, max_depth=4)
        shuffled = examples.take(np.random.default_rng(0).permutation(600))
        assert_same_tree(fit(examples, options), fit(shuffled, replace(options, n_jobs=2)), 1e-9)


def test_a_fixed_root_stays():
    model = gt.train(*decoyed(0), lookahead=True, max_leaf_nodes=8, root="decoy")
    assert model.fitted.attribute(0).name == "decoy"
    assert model.n_leaves == 8


def test_the_working_shows_the_test_that_was_passed_over():
    working = gt.explain(*decoyed(0), tree=True, lookahead=True, max_depth=2)
    text = " ".join(str(working).split())
    saved = re.search(r"[ab] ≤ [\d.]+ ([\d,.]+) best of \d+ decoy \S+ \S+ ([\d,.]+) greedy", text)
    chosen, greedy = (float(bits.replace(",", "")) for bits in saved.groups())
    assert chosen > 2000 > greedy > 200
    assert "wins by looking ahead" in text
    assert "differed" not in text
    assert json.loads(working.export("json"))["nodes"][0]["detour"]["n_tried"] > 5


@pytest.mark.parametrize("kind", ["bits", "numbers", "text", "quantity", "weights"])
@pytest.mark.parametrize("seed", range(4))
def test_the_default_learns_a_noisy_exclusive_or_among_100_columns(seed, kind):
    random = np.random.default_rng(seed)
    x = random.random((2000, 100))
    truth = (x[:, 17] > 0.5) != (x[:, 60] > 0.5)
    x = {"numbers": x, "text": np.where(x > 0.5, "p", "q")}.get(kind, x.round())
    y = truth ^ (random.random(2000) < 0.1)
    y = y + random.normal(size=2000) / 9 if kind == "quantity" else y
    weights = random.uniform(0.5, 2, 1000) if kind == "weights" else None
    model = gt.train(x[:1000], y[:1000], weights=weights)
    assert np.mean((model.predict(x[1000:]) > 0.5) == truth[1000:]) > 0.93


def test_a_root_that_found_the_pair_by_looking_ahead_is_not_grown_again(monkeypatch):
    calls, grow = [], Lookahead.grow
    monkeypatch.setattr(Lookahead, "grow", lambda *given: calls.append(1) or grow(*given))
    fresh, truth = decoyed(10)
    assert np.mean(gt.train(*decoyed(0), lookahead=True).predict(fresh) == truth) > 0.985
    assert len(calls) == 1


def test_pairs_of_noise_still_give_one_leaf():
    random = np.random.default_rng(0)
    models = [
        gt.train(random.integers(2, size=(1000, 100)), random.random(1000) < 0.5) for _ in range(40)
    ]
    assert sum(model.n_leaves == 1 for model in models) >= 37


@pytest.mark.parametrize("seed", range(12))
def test_a_sparse_table_gives_the_tree_of_the_dense_one(seed):
    random = np.random.default_rng(seed)
    x = random.integers(1, 6, (1_500, 8)) * (random.random((1_500, 8)) < 0.7 ** np.arange(1, 9))
    y = (x[:, 0] > 2) ^ (x[:, 3] > 1) ^ (x[:, 7] > 0) ^ (random.random(1_500) < 0.1)
    learner = gt.GainTreeClassifier(lookahead=True)
    trees = [learner.fit(rows, y).model_.fitted for rows in (sparse.csr_array(x * 1.0), x * 1.0)]
    assert_same_tree(*trees, 1e-9)
