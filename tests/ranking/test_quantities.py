"""Ranking against a numeric target."""

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

import gaintree as gt


def test_the_gain_is_that_of_the_targets_quarters():
    random = np.random.default_rng(0)
    kind = random.choice(list("abc"), 400)
    y = random.normal(size=400) + (kind == "a")
    ranking = gt.rank({"kind": kind}, y)
    expected = mutual_info_score(kind, y.argsort().argsort() // 100) / np.log(2)
    assert ranking["kind"].gain == pytest.approx(expected)
    assert ranking.entropy == 2
    assert "which quarter" in str(ranking)


@pytest.mark.parametrize("rows", [60, 1000])
def test_noise_seldom_has_a_low_p_value(rows):
    random = np.random.default_rng(rows)
    ranking = gt.rank(random.normal(size=(rows, 1000)), random.lognormal(size=rows))
    assert np.mean([column.p_value < 0.05 for column in ranking]) <= 0.06


@pytest.mark.parametrize(
    "effect",
    [lambda x, e: e + x / 5, lambda x, e: e + x**2 / 4, lambda x, e: e * np.exp(x / 4)],
    ids=["linear", "U-shaped", "spread alone"],
)
def test_a_weak_column_comes_above_noise(effect):
    random, firsts = np.random.default_rng(0), []
    for _ in range(20):
        x = random.normal(size=(1000, 21))
        ranking = gt.rank(
            {f"x{j}": x[:, j] for j in range(21)}, effect(x[:, 7], random.normal(size=1000))
        )
        firsts.append(ranking[0].name)
    assert firsts.count("x7") >= 17


def test_a_column_made_from_the_target_is_a_possible_leak():
    random = np.random.default_rng(0)
    wage = random.lognormal(size=2000)
    columns = {"log_wage": np.log(wage), "age": random.random(2000)}
    assert "possible leak" in gt.rank(columns, wage)["log_wage"].note
    assert "log_wage all but gives the target away" in str(gt.select(columns, wage))
