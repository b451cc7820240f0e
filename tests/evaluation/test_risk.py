"""Scores that can be trusted where a class is rare, and rows have weights, groups or dates."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import gaintree as gt
from tests.command import gaintree


def loans(n=4_000, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n, 3)), columns=["debt", "age", "noise"])
    risk = random.logistic(size=n) < frame.debt + frame.age / 2 - 3.3
    return frame.assign(y=np.where(risk, "bad", "good"))


def test_two_classes_score_as_in_scikit_learn_with_weights_too():
    model, test = gt.train(loans(), "y"), loans(seed=1)
    test["w"] = np.random.default_rng(0).uniform(0.2, 5, len(test))
    result, p = model.evaluate(test, weights="w"), model.predict_proba(test)[:, 0]
    given = {"y_true": test.y == "bad", "sample_weight": test.w}
    assert result.auc == pytest.approx(metrics.roc_auc_score(y_score=p, **given))
    assert result.average_precision == pytest.approx(
        metrics.average_precision_score(y_score=p, **given)
    )
    assert result.brier == pytest.approx(
        metrics.brier_score_loss(test.y == "bad", p, sample_weight=test.w)
    )
    assert result.rows == pytest.approx(len(test))


def test_tenths_share_out_equal_rows():
    table = {"x": ["a"] * 150 + ["b"] * 850, "y": [1] * 75 + [0] * 75 + [1] * 85 + [0] * 765}
    tenths = gt.train(table, "y", algorithm="cart").evaluate(table).tenths
    assert [t.rate for t in tenths] == pytest.approx([0.5, 0.3] + [0.1] * 8)
    assert [t.predicted for t in tenths] == pytest.approx([t.rate for t in tenths])
    assert (tenths[0].lift, tenths[1].cumulative_share) == pytest.approx((0.5 / 0.16, 0.5))


def test_the_default_tree_is_calibrated():
    result = gt.train(loans(20_000), "y").evaluate(loans(100_000, seed=1))
    assert [t.predicted for t in result.tenths] == pytest.approx(
        [t.rate for t in result.tenths], abs=0.015
    )


def test_a_cost_moves_the_answers_and_not_the_tree(tmp_path):
    plain, costly = gt.train(loans(), "y"), gt.train(loans(), "y", cost={"bad": 10})
    costly.save(tmp_path / "model.json")
    test, loaded = loans(seed=1), gt.load(tmp_path / "model.json")
    p = plain.predict_proba(test)
    np.testing.assert_array_equal(loaded.predict_proba(test), p)
    flagged = loaded.predict(test) == "bad"
    np.testing.assert_array_equal(flagged, 10 * p[:, 0] > p[:, 1])
    result, bad = loaded.evaluate(test), test.y == "bad"
    assert result.cost == pytest.approx((10 * (bad & ~flagged) + (flagged & ~bad)).mean())
    assert result.cost < result.baseline_cost == pytest.approx(10 * bad.mean())
    estimator = gt.GainTreeClassifier(cost={"bad": 10}).fit(loans().drop(columns="y"), loans().y)
    np.testing.assert_array_equal(estimator.predict(test.drop(columns="y")) == "bad", flagged)


def test_survey_weights_do_not_make_noise_predict():
    random = np.random.default_rng(0)
    x, y, weights = (
        random.normal(size=(500, 5)),
        random.integers(2, size=500),
        random.integers(500, 3_000, 500),
    )
    assert gt.evaluate(x, y, weights=weights, algorithm="cart").accuracy < 0.58
    assert not any(column.beats_chance for column in gt.rank(x, y, weights=weights))


def test_whole_weights_on_a_rare_class_do_not_put_a_row_in_two_folds():
    frame = loans().assign(w=lambda d: np.where(d.y == "bad", 5, 1))
    assert gt.evaluate(frame, "y", weights="w", algorithm="cart").recall[0] < 0.3


@pytest.mark.parametrize("spread", ["even", "lognormal", "strata"])
@pytest.mark.parametrize("share", [0.5, 0.1])
def test_noise_keeps_its_level_under_survey_weights(spread, share):
    found = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        stratum = random.random(600) < 0.05
        table = {f"n{j}": random.normal(size=600) for j in range(20)}
        table |= {
            f"c{j}": random.integers(k, size=600).astype(str)
            for j, k in enumerate([2, 5, 40, 300] * 8)
        }
        table |= {f"s{j}": stratum ^ (random.random(600) < 0.01) for j in range(2)}
        weights = {
            "even": random.integers(500, 3_000, 600),
            "lognormal": random.lognormal(0, 1, 600),
            "strata": np.where(stratum, 8.0, 1.0),
        }[spread]
        found += [c.p_value for c in gt.rank(table, random.random(600) < share, weights=weights)]
    assert np.mean(np.array(found) < 0.05) <= 0.07


@pytest.mark.parametrize(
    ("rows", "weights", "gain", "low", "high"),
    [
        ([500] * 4, [1.5, 0.5, 0.5, 1.5], 0.189, 0, 1e-50),
        ([600, 400, 400, 600], [0.5, 0.75, 0.75, 0.5], 0, 0.9, 1),
    ],
)
def test_the_p_value_is_that_of_the_weighted_gain(rows, weights, gain, low, high):
    x, y, weights = (np.repeat(each, rows) for each in (list("aabb"), list("NYNY"), weights))
    (column,) = gt.rank({"x": x}, y, weights=weights)
    assert column.gain == pytest.approx(gain, abs=1e-3)
    assert low <= column.p_value <= high


def test_a_flag_that_nearly_gives_a_rare_class_away_is_a_possible_leak():
    y, flag, some = np.arange(2_000) < 100, np.arange(2_000) < 125, np.arange(2_000) < 600
    ranking = gt.rank({"flag": flag, "days": flag * np.linspace(1, 9, 2_000), "some": some}, y)
    assert {c.name for c in ranking if "possible leak" in c.note} == {"flag", "days"}


def test_a_group_stays_in_one_fold():
    random = np.random.default_rng(0)
    people = pd.DataFrame(
        {"who": range(100), "height": random.random(100), "y": random.random(100) < 0.4}
    )
    visits = people.loc[people.index.repeat(10)]
    assert gt.evaluate(visits, "y", ignore="who", algorithm="cart").accuracy > 0.99
    result = gt.evaluate(visits, "y", group="who", algorithm="cart")
    assert result.accuracy < 0.7
    assert "each who in one fold" in str(result)


def test_random_folds_flatter_a_date_and_later_rows_do_not():
    random = np.random.default_rng(0)
    day = random.integers(200, size=6_000)
    late = random.random(6_000) < np.where(random.random(200) < 0.15, 0.9, 0.05)[day]
    table = {"when": day.astype("M8[D]"), "x": random.random(6_000), "y": late}
    mixed, later = gt.evaluate(table, "y"), gt.evaluate(table, "y", time="when")
    assert mixed.auc > 0.8 > 0.6 > later.auc
    assert "leans on 'when'" in str(mixed)
    assert (later.date_leaned_on, later.folds, later.rows) == (
        None,
        5,
        pytest.approx(5_000, rel=0.02),
    )


def test_a_saved_tree_shows_each_leafs_old_and_new_rate(tmp_path):
    def table(name, high):
        y = ["bad"] * 8 + ["ok"] * 792 + ["bad"] * high + ["ok"] * (200 - high)
        pd.DataFrame({"segment": ["A"] * 800 + ["B"] * 200, "y": y}).to_csv(
            tmp_path / name, index=False
        )
        return tmp_path / name

    gaintree("train", table("old.csv", 80), "--cost", "bad=5", "-o", tmp_path / "m.json")
    asked = "evaluate", table("new.csv", 20), "--model", tmp_path / "m.json"
    leaves = json.loads(gaintree(*asked, "-f", "json").out)["results"][0]["leaves"]
    found = [(leaf["rule"], leaf["label"], leaf["old_rate"], leaf["new_rate"]) for leaf in leaves]
    assert found == [("segment = A", "ok", 0.01, 0.01), ("segment = B", "bad", 0.4, 0.1)]
    assert "segment = B: bad" in gaintree(*asked).out
    assert "--max-depth" in gaintree(*asked, "--max-depth", "2", status=2).err


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"cost": {"Bda": 5}}, "not a class"),
        ({"cost": {"bad": -1}}, "0 or more"),
        ({"positive": "fine"}, "not a class"),
        ({"group": "age", "time": "age"}, "not both"),
        ({"time": "y"}, "holds categories"),
        ({"ordinal": {"y": ["bad"]}}, "leaves out 'good'"),
    ],
)
def test_what_makes_no_sense_is_refused(options, reason):
    with pytest.raises(gt.GainTreeError, match=reason):
        gt.evaluate(loans(300), "y", **options)


@pytest.mark.parametrize("heavy", [1, 1e17])
def test_light_rows_count_towards_auc_beside_heavy_ones(heavy):
    grown_on = {"x": list("aaaabbbb"), "y": list("pppnpnnn")}
    model = gt.train(grown_on, "y", algorithm="id3", positive="p")
    rows = {"x": list("aabb"), "y": list("pnpn"), "w": [3 * heavy, 1.3, heavy, 2.9]}
    expected = (3 * (1.3 / 2 + 2.9) + 2.9 / 2) / (4 * 4.2)
    assert model.evaluate(rows, weights="w").auc == pytest.approx(expected)
