"""Numeric targets, against scikit-learn's tree and a learner that tries every split."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import gaintree as gt
from gaintree.errors import DataError, UsageError

LEARNERS = pytest.mark.parametrize("algorithm", ["gaintree", "cart", "forest"])


def table(seed, rows=2_000):
    random = np.random.default_rng(seed)
    x = random.standard_normal((rows, 6)).astype(np.float32).astype(np.float64)
    x[:, 4:] = np.round(x[:, 4:] * 4) / 4
    y = x[:, 0] * x[:, 1] + x[:, 2] + np.sin(2 * x[:, 4]) + random.standard_normal(rows)
    return x, y, random.integers(1, 4, rows) if seed % 2 else None


@pytest.mark.parametrize(
    "settings", [{"max_depth": 3}, {"ccp_alpha": 0.02}, {"max_leaf_nodes": 9}], ids=str
)
@pytest.mark.parametrize("seed", range(6))
def test_cart_gives_scikit_learns_tree(seed, settings):
    x, y, weights = table(seed)
    ours = gt.CARTRegressor(**settings).fit(x, y, weights)
    theirs = DecisionTreeRegressor(random_state=0, **settings).fit(x, y, weights)
    assert ours.get_n_leaves() == theirs.get_n_leaves() > 3
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x), atol=1e-12)
    assert ours.model_.fitted.cut(0) == pytest.approx(theirs.tree_.threshold[0], rel=1e-12)


def squared_error(y, weights):
    return weights @ (y - np.average(y, weights=weights)) ** 2


def every_split(column):
    """As masks of the rows on one side."""
    blank, values = column.isna().to_numpy(), sorted(column.dropna().unique())
    if column.dtype.kind == "f":
        sides = [(column <= value).to_numpy() for value in values]
    else:
        subsets = (part for n in range(len(values)) for part in combinations(values, n + 1))
        sides = [column.isin(subset).to_numpy() for subset in subsets]
    masks = [*sides, *(side | blank for side in sides)]
    return [mask for mask in masks if mask.any() and not mask.all()]


@pytest.mark.parametrize("seed", range(25))
def test_each_split_is_the_best_of_all_with_ties_weights_and_blanks(seed):
    random, n = np.random.default_rng(seed), 60
    x = pd.DataFrame({f"x{j}": random.integers(size, size=n) / 4 for j, size in enumerate((3, 40))})
    x["kind"] = random.choice(list("abcde"), n)
    x = x.mask(random.random(x.shape) < 0.15 * (seed % 2))
    y, weights = random.integers(5, size=n) * 1.5, random.integers(1, 1 + seed % 3 + 1, n)
    model = gt.train(x.assign(y=y), "y", numeric=["y"], copies=weights, algorithm="cart")
    tree, ends = model.fitted, ends_of(model, x)
    below = {node: ends == node for node in range(tree.n_nodes)}
    for node in reversed(range(1, tree.n_nodes)):
        below[tree.parent[node]] |= below[node]
    for node, rows in below.items():
        assert tree.value[node, 0] == pytest.approx(np.average(y[rows], weights=weights[rows]))
        masks = [mask for name in x for mask in every_split(x[name][rows])]
        if not tree.n_children[node]:
            assert not masks or len(set(y[rows])) == 1
            continue
        own, w = y[rows], weights[rows]
        best = min(squared_error(own[m], w[m]) + squared_error(own[~m], w[~m]) for m in masks)
        sides = (below[child] for child in tree.children(node))
        assert sum(squared_error(y[s], weights[s]) for s in sides) == pytest.approx(best, abs=1e-8)


def ends_of(model, x):
    from gaintree.model.predict import Predictor
    from gaintree.table.conform import conform

    return Predictor(model.fitted).ends(conform(x, model.fitted.schema))


@LEARNERS
@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 2.0**-300), (-(2.0**300), 2.0**280)])
def test_an_offset_or_a_unit_changes_no_split(offset, scale, algorithm):
    x, y, _ = table(0, 500)
    y = np.round(y)
    plain, moved = (
        gt.train(x, values, algorithm=algorithm, numeric=["class"], max_depth=4)
        for values in (y, offset + scale * y)
    )
    assert plain.n_leaves == moved.n_leaves > 3
    np.testing.assert_allclose((moved.predict(x) - offset) / scale, plain.predict(x), atol=1e-5)


@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy"])
def test_noise_is_one_leaf_even_with_heavy_tails(draw):
    random = np.random.default_rng(0)
    leaves = [
        gt.train(random.random((600, 10)), getattr(random, draw)(size=600)).n_leaves
        for _ in range(40)
    ]
    assert leaves.count(1) >= 36


def test_a_leafs_mean_leans_on_its_parents():
    random = np.random.default_rng(0)
    x = np.arange(200) % 2
    y = 10 * x + random.normal(size=200)
    low, high = gt.train({"x": x}, y).predict({"x": [0, 1]})
    assert y[x == 0].mean() < low < 0.5
    assert 9.5 < high < y[x == 1].mean()


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_learners_of_classes_name_those_that_can(algorithm):
    with pytest.raises(UsageError, match="gaintree, cart, forest"):
        gt.train("example:concrete", algorithm=algorithm)


RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("values", "is_quantity"),
    [
        (RANDOM.integers(500, 3000, 900) * 100, True),
        (RANDOM.integers(-30, 200, 5000), True),
        (np.minimum(RANDOM.geometric(0.15, 4000) - 1, 89), True),
        ([25, 30, 35, 30, 46, 52, 44, 46, 38, 41], True),
        ([1.1, 2.3, 3.2, 4.8], True),
        ([0, 1] * 9, False),
        (np.arange(500) % 10, False),
        (np.arange(2000) % 26 + 1, False),
        (np.arange(1600) % 100, False),
        (RANDOM.binomial(6, 0.5, 900) + 3, False),
        ([0.5, 1.0] * 3, False),
    ],
)
def test_which_targets_are_quantities(values, is_quantity):
    columns = {"x": np.arange(len(values)) % 3, "y": values}
    assert gt.train(columns, "y").fitted.schema.is_quantity == is_quantity
    assert gt.train(columns, "y", numeric=["y"]).fitted.schema.is_quantity
    assert not gt.train(columns, "y", nominal=["y"]).fitted.schema.is_quantity


def test_an_infinite_target_is_refused():
    with pytest.raises(DataError, match="infinite"):
        gt.train({"x": [1, 2, 3, 4], "y": [0.5, 1.5, 2.5, np.inf]}, "y")


@LEARNERS
def test_a_saved_model_gives_the_same_numbers(algorithm, tmp_path):
    model = gt.train("example:concrete", algorithm=algorithm, max_depth=5)
    model.save(tmp_path / "model.json")
    again = gt.load(tmp_path / "model.json")
    assert str(again) == str(model)
    assert (again.predict("example:concrete") == model.predict("example:concrete")).all()


@pytest.mark.parametrize("heavy", [1e8, 1e10, 1e12])
@pytest.mark.parametrize("seed", range(5))
def test_one_very_heavy_row_does_not_hide_the_best_cut(seed, heavy):
    x, copies = np.arange(40.0), np.append(heavy, np.ones(39))
    y = np.where(x < 16, -1, 1) + np.random.default_rng(seed).normal(size=40) / 10
    y[0] = 0
    tree = gt.train(x[:, None], y, copies=copies, algorithm="cart", max_depth=1).fitted
    assert (tree.n_nodes, tree.cut(0)) == (3, 15.5)
