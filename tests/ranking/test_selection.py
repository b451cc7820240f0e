import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.utils.estimator_checks import parametrize_with_checks

import gaintree as gt
from benchmarks.planted import PROBLEMS, planted
from gaintree.count.binned.table import binned_table
from gaintree.measures.chi_square import chi_square_deviate
from gaintree.notices import watching
from gaintree.ranking.selection import additive
from gaintree.ranking.selection.design import Design, Stratifier
from gaintree.ranking.selection.effects import Effect, Form, lookup_of
from gaintree.ranking.selection.residuals import ResidualTests
from tests.preparing import prepare
from tests.ranking.tables import awkward, drawn, gain_of, letters, numbers


@pytest.mark.parametrize("name", PROBLEMS)
def test_it_takes_one_column_of_each_planted_group(name):
    frame, labels, groups = planted(name)
    names = gt.select(frame, labels, nominal=frame.select_dtypes(exclude="number").columns).names
    assert [len(set(group) & set(names)) for group in groups] == [1] * len(groups)
    assert len(names) == len(groups)


def test_each_column_says_what_it_needs_and_what_it_stands_for():
    rng = np.random.default_rng(0)
    frame = numbers(rng, 4000, 8)
    y = drawn(rng, 2 * np.sign(frame["x1"] * frame["x2"]) + frame["x0"])
    frame = frame.assign(blurred=frame["x0"] + rng.normal(0, 0.7, 4000), twin=np.exp(frame["x2"]))
    found = {c.name: (c.partners, c.stands_for) for c in gt.select(frame, y)}
    assert found == {"x0": ((), ("blurred",)), "x1": (("x2",), ()), "x2": (("x1",), ("twin",))}
    assert gt.select(frame, y, 2).names == ["x1", "x2"]


def test_the_bits_added_follow_the_chain_rule():
    rng = np.random.default_rng(0)
    table = {name: letters(rng, 20_000, 3) for name in "abc"}
    a, b, c = (table[name] == "a" for name in "abc")
    y = drawn(rng, 3 * a + 2.0 * (b ^ c) - 2)
    selection = gt.select(table, y)
    assert len(selection) == 3
    for k, told in enumerate(np.cumsum([column.bits_added for column in selection]), 1):
        exact = gain_of(y, *(table[name] for name in selection.names[:k]))
        assert told == pytest.approx(exact, abs=0.002)


def test_the_parts_of_a_sum_beat_its_noisy_copies():
    rng = np.random.default_rng(0)
    frame = numbers(rng, 4000, 10)
    total = frame["x0"] + frame["x1"] + frame["x2"]
    frame = frame.assign(**{f"s{i}": total + rng.normal(size=4000) for i in range(10)})
    assert sorted(gt.select(frame, drawn(rng, total)).names) == ["x0", "x1", "x2"]


def test_a_parity_of_three_is_found_in_a_narrow_table():
    bits = np.random.default_rng(0).integers(2, size=(500, 20))
    assert gt.select(bits, bits[:, 4:7].sum(axis=1) % 2).names == ["x4", "x5", "x6"]


def test_blanks_dates_and_a_numeric_target_work_as_they_are():
    rng = np.random.default_rng(0)
    frame, days, blank = numbers(rng, 2000, 5), rng.integers(900, size=2000), rng.random(2000) < 0.3
    frame = frame.assign(x3=frame["x3"].mask(blank), day=np.datetime64("2020-01-01") + days)
    selection = gt.select(frame, days / 300 + blank + rng.normal(size=2000))
    assert selection.names == ["day", "x3"]
    assert "which quarter" in selection.export()


@pytest.mark.parametrize("weighted", [False, True])
def test_noise_and_identifiers_seldom_get_in(weighted):
    def lets_one_in(seed):
        rng = np.random.default_rng(seed)
        frame = numbers(rng, 300, 6).assign(id=[f"r{i}" for i in range(300)])
        frame = frame.assign(**{f"z{k}": rng.integers(k, size=300) for k in (3, 30, 200)})
        weights = rng.lognormal(size=300) if weighted else None
        roles = {"keep": "id", "nominal": ["z30", "z200"], "weights": weights}
        return bool(set(gt.select(frame, drawn(rng, frame["x0"] - 1), **roles).names) - {"x0"})

    assert sum(map(lets_one_in, range(60))) <= 4


def test_weights_decide_which_rows_count():
    frame = numbers(np.random.default_rng(0), 1000, 4)
    first = np.arange(1000) < 500
    y = np.where(first, frame["x0"], frame["x1"]) > 0
    assert gt.select(frame, y, weights=np.where(first, 1, 1e-3)).names == ["x0"]
    assert gt.select(frame, y, weights=np.where(first, 1e-3, 1)).names == ["x1"]


def test_copies_sparse_matrices_and_threads_change_nothing():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(30_000, 6))
    y = drawn(rng, 2.0 * (X[:, 1] ^ X[:, 4]) + X[:, 2] - 1.5)
    counted = pd.DataFrame(X).add_prefix("x").assign(y=y).value_counts().reset_index()
    plain = gt.select(X, y)
    assert plain.columns == gt.select(X, y, n_jobs=2).columns
    for other in (gt.select(sparse.csr_array(X), y), gt.select(counted, "y", copies="count")):
        assert other.names == plain.names == ["x1", "x4", "x2"]
        bits = [column.bits_added for column in plain]
        assert [column.bits_added for column in other] == pytest.approx(bits, abs=0.001)


def test_k_is_filled_with_copies_and_constants_last():
    rng = np.random.default_rng(0)
    frame = numbers(rng, 500, 3)
    frame = frame.assign(constant=1, copy=-frame["x1"])
    selection = gt.select(frame, drawn(rng, 2 * frame["x1"]), 9)
    assert (selection.names[0], selection.names[3:]) == ("x1", ["copy", "constant"])
    assert [column.beats_chance for column in selection] == [True] + [False] * 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_any_table_gives_distinct_columns_whose_bits_fit_the_entropy(seed):
    frame, y, weighted = awkward(seed)
    k = 2 if seed % 2 else None
    selection = gt.select(frame, y, k, **weighted)
    assert len(set(selection.names)) == (k or len(selection))
    assert 0 <= sum(column.bits_added for column in selection) <= selection.entropy + 1e-9
    assert "entropy" in selection.export()


def test_the_tests_on_residuals_have_the_moments_of_a_shuffle():
    rng = np.random.default_rng(0)
    table = {
        "x": rng.normal(size=200),
        "z": np.char.add("z", rng.integers(60, size=200).astype(str)),
    }
    tests = ResidualTests(binned_table(prepare(table, letters(rng, 200, 2))))
    residuals = rng.exponential(size=(200, 2))
    runs = [tests.of_forms(tests.whitened(rng.permutation(residuals))) for _ in range(1500)]
    scaled = np.array([run.excess[tests.offered] / run.spread[tests.offered] for run in runs])
    assert np.abs(scaled.mean(axis=0)).max() < 0.1
    assert scaled.std(axis=0) == pytest.approx(np.ones(6), abs=0.12)


@pytest.mark.parametrize("freedom", [1, 2.5, 30, 5000])
def test_the_deviate_has_the_chi_square_s_tail(freedom):
    deviates = np.array([0.5, 2, 4, 9])
    statistics = stats.chi2.isf(stats.norm.sf(deviates), freedom)
    assert chi_square_deviate(statistics, np.full(4, freedom)) == pytest.approx(deviates, abs=0.03)


def test_progress_is_reported_and_ended():
    heard = {}
    with watching(heard.__setitem__):
        gt.select("example:penguins", "species")
    assert [heard[work] for work in ("Binning", "Scanning pairs", "Selecting")] == [1, 1, 1]


def test_what_cannot_be_selected_from_is_refused_with_the_way_out():
    y = np.arange(100_000) % 2
    with pytest.raises(gt.DataError, match="keep the best 2,000 columns"):
        gt.select(sparse.eye_array(100_000, 3_000, format="csr"), y)
    with pytest.raises(gt.UsageError, match="--weights"):
        gt.select({"x": [1, 2]}, ["a", "b"], copies=[0.5, 0.5])
    with pytest.raises(gt.DataError, match="only one class"):
        gt.select({"x": [1, 2]}, ["a", "a"])
    for k in (0, 1.5, "all", True):
        with pytest.raises(gt.UsageError, match="whole number"):
            gt.select("example:play_tennis", k=k)


@parametrize_with_checks([gt.GainSelector(by="joint")])
def test_the_joint_selector_passes_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_the_joint_selector_skips_the_copy_that_the_default_keeps():
    rng = np.random.default_rng(0)
    frame = numbers(rng, 1500, 4).assign(copy=lambda f: f["x0"] * 2, id=np.arange(1500))
    y = drawn(rng, 2 * frame["x0"] + frame["x3"])

    def kept(k, by="joint"):
        return gt.GainSelector(k, by=by).fit(frame, y).get_feature_names_out().tolist()

    assert kept(2, "adjusted_gain") == ["x0", "copy"]
    assert kept(2) == kept(None) == ["x0", "x3"]
    assert kept("all") == kept(6) == list(frame)
    assert np.flatnonzero(gt.GainSelector(by="joint").fit(frame, y).scores_).tolist() == [0, 3]


@pytest.mark.parametrize("width", [1, 3, 5])
def test_strata_change_no_log_odds_and_no_sums(width):
    rng = np.random.default_rng(width)
    frame = numbers(rng, 3000, 8)
    table = binned_table(prepare(frame, drawn(rng, frame["x0"])))
    groups = [(), (0, 1), (1, 2), (0, 2, 3), (3,), (6, 7), (4, 5)]
    effects = [Effect((5,), Form.LINE), *map(Effect, groups), Effect((1,), Form.FINE)]
    lookups, blocks = [lookup_of(table, e) for e in effects], [slice(0, 1000), slice(1000, 3000)]
    strata = Stratifier(table.coarse).of(effects)
    assert strata.effects == [1, 2, 3, 4, 5]  # eight columns would leave a row in each stratum

    def both_ways(design):
        coefficients = np.random.default_rng(0).normal(size=(design.first_coefficient[-1], width))
        log_odds, sums = list(design.log_odds(coefficients)), design.no_sums(width)
        for block, of_row in enumerate(log_odds):
            design.add(block, of_row, sums)
        return np.vstack([*log_odds, design.by_coefficient(sums)])

    plain = both_ways(Design(lookups, blocks))
    np.testing.assert_allclose(both_ways(Design(lookups, blocks, strata)), plain, atol=1e-9)


def test_probabilities_that_are_not_kept_give_the_same_selection(monkeypatch):
    rng = np.random.default_rng(0)
    frame = numbers(rng, 9000, 6)
    score = frame["x0"] * frame["x1"] + frame["x2"] + rng.normal(size=9000)
    y = pd.qcut(score, 9, labels=list("abcdefghi")).astype(str)
    kept = gt.select(frame, y).records()
    monkeypatch.setattr(additive, "_MOST_KEPT", 0)
    assert len(kept) == 3
    assert gt.select(frame, y).records() == kept
