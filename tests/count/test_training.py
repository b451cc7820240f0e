"""A streamed table gives the model and the ranking that it would in memory."""

import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import gaintree as gt
from gaintree.count import budget, source
from gaintree.count.bags import Bag
from gaintree.count.blocks import Block
from gaintree.count.kernels.blocks import hash_texts
from gaintree.count.survey import scrambled
from gaintree.errors import DataError, UsageError
from tests.count.tables import (
    TINY,
    assert_same_forest,
    assert_same_model,
    assert_same_ranking,
    census,
)
from tests.learn.tables import random_examples


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(source, "_LARGEST_BATCH", 1024)


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="table.parquet"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        frame.to_csv(path, index=False) if name.endswith("csv") else frame.to_parquet(path)
        return path

    return save


def assert_as_in_memory(path, tolerance=0.0, memory=TINY, **options):
    streamed = gt.train(path, memory=memory, **options)
    assert_same_model(streamed, gt.train(path, **options), tolerance)
    roles = {key: options[key] for key in ("weights", "class_weight", "keep") if key in options}
    assert_same_ranking(gt.rank(path, memory=memory, **roles), gt.rank(path, **roles))
    return streamed


@pytest.mark.parametrize("name", ["table.parquet", "table.csv"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_leaf_nodes": 9, "n_jobs": 2},
        {"algorithm": "id3"},
        {"algorithm": "cart", "n_jobs": 2},
        {"algorithm": "cart", "criterion": "entropy", "max_depth": 5, "ccp_alpha": 0.002},
        {"algorithm": "cart", "min_samples_leaf": 0.01, "max_depth": 0},
    ],
    ids=str,
)
def test_exact_columns_give_the_same_tree_and_ranking(saved, name, options, caplog):
    assert_as_in_memory(saved(census(), name), **options)
    assert "Streaming 3,000 rows" in caplog.text


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.integers(0, 10**6), st.sampled_from(["gaintree", "id3", "cart"]), st.integers(1, 8))
def test_random_tables_with_ties_blanks_and_weights(tmp_path_factory, seed, algorithm, memory):
    examples = random_examples(seed)
    frame = pd.DataFrame(
        {
            a.name: [None if c < 0 else a.values[c] for c in cells] if a.is_nominal else cells
            for a, cells in zip(examples.schema.attributes, examples.features.columns, strict=True)
        }
    )
    frame["w"], frame["y"] = 1 if examples.weights is None else examples.weights, examples.labels
    frame.to_parquet(path := tmp_path_factory.mktemp("random") / "table.parquet")
    assert_as_in_memory(path, 1e-9, f"{memory / 2}kB", algorithm=algorithm, weights="w")


@pytest.mark.parametrize("class_weight", [None, "balanced", {"low": 0, "mid": 2, "top": 1}])
@pytest.mark.parametrize("weights", ["copies", "shares", "equal"])
def test_weights_and_rows_without_a_class(saved, weights, class_weight):
    frame, random = census(), np.random.default_rng(1)
    copies = random.integers(0, 4, len(frame))
    frame.insert(0, "w", {"copies": copies, "shares": copies / 7, "equal": 812.5}[weights])
    # A category and a class that only rows which do not count have.
    frame.loc[:20, ["job", "label"]] = ["unlabelled", None]
    if weights != "equal":
        frame.loc[21:30, ["w", "label"]] = [0, "weightless"]
    path, options = saved(frame), {"weights": "w", "class_weight": class_weight}
    streamed = gt.train(path, memory=TINY, algorithm="id3", **options)
    assert_same_model(streamed, gt.train(path, algorithm="id3", **options), 1e-9)
    assert streamed.classes == ["low", "mid", "top"]
    assert_same_ranking(gt.rank(path, memory=TINY, **options), gt.rank(path, **options))


@pytest.mark.parametrize(("weight", "fault"), [(-1, "negative"), (np.nan, "blank or NaN")])
def test_a_bad_weight_is_found_by_its_row(saved, weight, fault):
    frame = census().assign(w=1.0)
    frame.loc[2500, "w"] = weight
    with pytest.raises(DataError, match=f"row 2501 is {fault}"):
        gt.train(saved(frame), "label", weights="w", memory=TINY)


@pytest.mark.parametrize("n_rows", [3000, 6000])
def test_identifiers_are_set_aside_and_ranked_last(saved, n_rows):
    frame, rows = census(n_rows), np.arange(n_rows)
    frame.insert(0, "name", [f"person {i}" for i in rows])
    frame.insert(0, "patient_id", rows)
    frame.insert(0, "ward_no", np.minimum(rows, n_rows - 2))  # one number comes twice
    path = saved(frame)
    assert gt.train(path, memory=TINY, max_depth=1).columns == ["ward_no", *frame.columns[3:-1]]
    assert "name" in gt.train(path, memory=TINY, max_depth=1, keep=["name"]).columns
    ranking = gt.rank(path, memory=TINY)
    assert set(ranking.names[-2:]) == {"name", "patient_id"}
    assert ranking["name"].gain == pytest.approx(ranking.entropy)


def test_an_identifier_too_long_to_list_has_its_exact_scores(saved, monkeypatch):
    monkeypatch.setattr(budget.Budget, "categories", lambda *_: 1)
    frame = census(6000)
    frame.insert(0, "name", [f"person {i}" if i % 50 else None for i in range(6000)])
    assert_same_ranking(gt.rank(saved(frame), memory=TINY), gt.rank(saved(frame)))


def test_1024_values_stay_exact_and_more_are_cut(saved):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": np.arange(4100) % 1024 / 8, "b": np.arange(4100) % 1025 / 8})
    frame["y"] = random.integers(0, 2, 4100)
    assert assert_as_in_memory(saved(frame[["a", "y"]]), algorithm="cart").fitted.notes == ()
    assert "quantiles, as the table was streamed: 'b'." in str(gt.train(saved(frame), memory=TINY))


def test_quantile_cuts_predict_as_they_counted_and_as_well(saved, tmp_path):
    frame, test = census(20_000, exact=False), census(100_000, 1, exact=False)
    path = saved(frame)
    model = gt.train(path, memory="1MB", algorithm="cart", max_depth=9)
    tree = model.fitted
    assert len(set(tree.threshold[tree.column == 1])) > 20
    truth = frame.label.to_numpy()
    assert (model.predict(frame) == truth).sum() == tree.counts[tree.n_children == 0].max(1).sum()
    exact = gt.train(path, algorithm="cart", max_depth=9)
    gap = np.mean(model.predict(test) == test.label) - np.mean(exact.predict(test) == test.label)
    assert abs(gap) < 0.003
    model.save(tmp_path / "model.json")
    assert_same_model(gt.load(tmp_path / "model.json"), model)


def test_a_common_value_leaves_the_quantiles_to_the_others(saved):
    amount = np.concatenate([np.zeros(30_000), np.arange(1.0, 3001)])
    model = gt.train(saved(pd.DataFrame({"amount": amount, "y": amount > 1234})), memory=TINY)
    assert model.fitted.threshold[0] == pytest.approx(1234.5, abs=3)


def test_cuts_do_not_depend_on_order_or_files(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("gaintree.count.survey._LARGEST_SAMPLE", 2000)
    frame = census(9000, exact=False)
    shuffled = frame.sample(frac=1, random_state=0)
    for i, rows in enumerate((slice(7), slice(7, 7), slice(7, 5000), slice(5000, None))):
        saved(shuffled[rows], f"parts/{i}.parquet")
    parts = gt.train(f"{tmp_path}/parts/*.parquet", memory="300kB", n_jobs=2)
    assert_same_model(parts, gt.train(saved(frame), memory=TINY))


def test_texts_hash_alike_compiled_or_not():
    characters = np.random.default_rng(0).integers(0, 256, 5000, np.uint8)
    bounds, (plain, compiled) = np.cumsum(np.arange(100)), np.empty((2, 99), np.uint64)
    hash_texts.plain(characters, bounds, plain)
    hash_texts(characters, bounds, compiled)
    assert list(plain) == list(compiled)
    assert len(set(plain)) == 99


def test_many_categories_stay_exact_while_they_fit(saved):
    random = np.random.default_rng(0)
    codes = random.integers(0, 40_000, 90_000)
    frame = pd.DataFrame({"shop": [f"s{c}" for c in codes], "x": random.integers(0, 3, 90_000)})
    frame["y"] = (codes % 3 == 0) ^ (frame.x == 1)
    assert_as_in_memory(saved(frame), memory="5MB", algorithm="cart", max_depth=3)


def test_categories_past_the_budget_are_blanks_and_the_model_says_so(saved, monkeypatch):
    monkeypatch.setattr(budget.Budget, "categories", lambda *_: 5000)
    shops = [f"rare {i}" for i in range(9000)] + ["big", "bigger"] * 3000
    frame = pd.DataFrame({"shop": shops, "y": [shop == "big" for shop in shops]})
    model = gt.train(saved(frame), memory=TINY, algorithm="cart")
    assert "Only the 5,000 commonest values of 'shop'" in str(model)
    assert (model.predict(frame) == frame.y).all()


def test_a_shallow_tree_moves_no_rows(saved, monkeypatch):
    monkeypatch.delattr("gaintree.learn.passes.Pass.gather")
    assert_as_in_memory(saved(census()), algorithm="cart", max_depth=7)


def test_a_level_may_take_several_passes(saved, monkeypatch):
    monkeypatch.setattr(budget.Budget, "nodes_per_pass", lambda *_: 2)
    assert_as_in_memory(saved(census()), algorithm="cart")


def test_a_forest_is_the_same_counted_or_finished_in_memory(saved):
    path, test = saved(census()), census(seed=1)
    options = {"algorithm": "forest", "n_estimators": 10}
    forest = gt.train(path, memory=TINY, n_jobs=2, **options)
    assert_same_forest(forest, gt.train(path, memory="1.1MB", **options))
    other = gt.train(path, memory="1.1MB", random_state=1, **options)
    assert other.n_leaves != forest.n_leaves
    usual = gt.train(path, **options)
    assert forest.oob_accuracy == pytest.approx(usual.oob_accuracy, abs=0.03)
    right = [np.mean(model.predict(test) == test.label) for model in (forest, usual)]
    assert right[0] == pytest.approx(right[1], abs=0.03)
    assert max(forest.importances, key=forest.importances.get) in ("age", "rate")


@pytest.mark.parametrize("mean", [0.2, 1, 7, 5000])
def test_a_bag_draws_each_row_a_poisson_number_of_times(mean):
    n_rows, keys = 100_000, scrambled(np.arange(100_000, dtype=np.uint64))
    block = Block(np.empty((0, n_rows)), np.zeros(n_rows), np.full(n_rows, float(mean)), keys)
    draws, others = Bag(1).drawn(block).weights, Bag(2).drawn(block).weights
    values = np.unique(draws)
    observed = np.searchsorted(np.sort(draws), values, "right") / n_rows
    assert np.abs(observed - stats.poisson.cdf(values, mean)).max() < 0.006
    assert abs(np.corrcoef(draws, others)[0, 1]) < 0.02


def test_the_target_is_settled_as_in_memory(saved, caplog):
    frame = census().rename(columns={"label": "Class"})
    frame = frame[["Class", *frame.columns[:-1]]]
    frame.insert(0, "id", range(len(frame)))
    with caplog.at_level(logging.WARNING):
        assert gt.rank(saved(frame), memory=TINY).target == "Class"
    assert "by its name" in caplog.text
    model = gt.train(saved(census(6000, exact=False)), "rate", memory=TINY, max_depth=1)
    assert model.fitted.schema.is_quantity


def test_what_cannot_be_streamed_is_refused(saved):
    frame = census()
    path = saved(frame)
    with pytest.raises(UsageError, match=r"C4\.5 needs the table in memory"):
        gt.train(path, algorithm="c45", memory=TINY)
    with pytest.raises(UsageError, match="name of one of its columns"):
        gt.train(path, frame.label, memory=TINY)
    with pytest.raises(DataError, match="Did you mean 'label'"):
        gt.train(path, "lable", memory=TINY)
    lists = saved(frame.assign(job=[[1]] * len(frame)))
    with pytest.raises(DataError, match="'job' holds lists"):
        gt.train(lists, memory=TINY)
    assert "job" not in gt.train(lists, memory=TINY, ignore=["job"], max_depth=1).columns
