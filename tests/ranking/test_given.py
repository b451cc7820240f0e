from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import gaintree as gt
from tests.ranking.tables import awkward, drawn, entropy_of, gain_of, letters, numbers


@pytest.mark.parametrize("seed", range(6))
def test_the_measures_are_those_of_the_definition(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({f"c{k}": letters(rng, 90, k) for k in (2, 3, 5, 20)})
    y, weights = letters(rng, 90, 3), rng.lognormal(size=90) if seed % 2 else None
    given = [frame["c2"], frame["c3"]]
    ranking = gt.rank(frame.mask(frame == "a"), y, given=["c2", "c3"], weights=weights)
    assert sorted(ranking.names) == ["c20", "c5"]
    before = gain_of(y, *given, weights=weights)
    assert ranking.entropy_left == pytest.approx(entropy_of(y, weights=weights) - before)
    for column in ranking:
        both = [*given, frame[column.name]]
        assert column.gain == pytest.approx(gain_of(y, *both, weights=weights) - before)
        split = entropy_of(*both, weights=weights) - entropy_of(*given, weights=weights)
        assert column.split_information == pytest.approx(split)


def test_the_adjustment_is_the_mean_over_every_shuffle_within_the_strata():
    table, y = {"g": list("aaaabbbbb"), "x": list("ppqrppqqq")}, "uuvvuvvww"
    shuffles = product(set(permutations(y[:4])), set(permutations(y[4:])))
    mean = np.mean([gain_of(a + b, *table.values()) for a, b in shuffles])
    adjusted = gt.rank(table, list(y), given="g")["x"].adjusted_gain
    assert adjusted == pytest.approx(gain_of(y, *table.values()) - mean)


def test_large_strata_give_the_g_test():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": letters(rng, 9000, 3), "x": letters(rng, 9000, 3)})
    y = drawn(rng, (frame["g"] == "a") + 0.15 * (frame["x"] == "a"))
    tables = [pd.crosstab(rows["x"], y[rows.index]) for _, rows in frame.groupby("g")]
    g = sum(stats.chi2_contingency(table, lambda_="log-likelihood")[0] for table in tables)
    assert gt.rank(frame, y, given="g")[0].p_value == pytest.approx(stats.chi2.sf(g, 6), rel=0.03)


@pytest.mark.parametrize("weighted", [False, True])
def test_columns_that_only_follow_the_given_one_have_honest_p_values(weighted):
    rng = np.random.default_rng(1)
    g = rng.integers(12, size=600)
    frame = pd.DataFrame({f"x{j}": g // 3 + rng.integers(2 + j % 5, size=600) for j in range(400)})
    y, weights = drawn(rng, g / 2 - 3), rng.lognormal(g / 12, 0.7) if weighted else None
    ranking = gt.rank(frame.assign(g=g), y, given="g", nominal="g", weights=weights)
    assert 0.015 < np.mean([column.p_value < 0.05 for column in ranking]) < 0.085
    assert abs(np.mean([column.adjusted_gain for column in ranking])) < 0.003
    assert not any(column.beats_chance for column in ranking)


def test_a_copy_adds_nothing_and_a_partner_adds_all():
    frame = numbers(np.random.default_rng(0), 2000, 4).assign(copy=lambda f: 3 * f["x0"] + 1)
    ranking = gt.rank(frame, frame["x0"] * frame["x1"] > 0, given="x0")
    assert [column.name for column in ranking if column.beats_chance] == ["x1"]
    assert ranking["x1"].gain > 0.85
    assert ranking["copy"].gain == ranking["copy"].adjusted_gain == 0


def test_copies_and_sparse_matrices_score_as_their_rows_do():
    rng = np.random.default_rng(0)
    X, y, copies = rng.integers(2, size=(60, 4)), letters(rng, 60, 2), rng.integers(1, 5, 60)
    whole = gt.rank(X.repeat(copies, axis=0), y.repeat(copies), given="x0")
    for table in (X, sparse.csr_array(X)):
        for ours, theirs in zip(gt.rank(table, y, given="x0", copies=copies), whole, strict=True):
            assert (ours.gain, ours.p_value) == pytest.approx((theirs.gain, theirs.p_value))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(45))
def test_any_table_has_gains_within_what_is_left(seed):
    frame, y, weighted = awkward(seed)
    ranking = gt.rank(frame, y, given=frame.columns[0], **weighted)
    assert sorted(ranking.names) == sorted(frame.columns[1:])
    assert all(0 <= c.gain <= ranking.entropy_left + 1e-9 and 0 <= c.p_value <= 1 for c in ranking)


def test_too_many_strata_are_refused():
    table = {"g": np.arange(50_000) // 2, "x": np.arange(50_000) % 3}
    with pytest.raises(gt.DataError, match="25,000 groups"):
        gt.rank(table, np.arange(50_000) % 2, given="g", nominal="g")
