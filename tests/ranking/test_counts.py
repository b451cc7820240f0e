from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gaintree as gt
from gaintree.count.counts import ColumnCounts
from gaintree.count.memory import Counter
from gaintree.measures.gain import information_gain
from gaintree.ranking import scoring
from gaintree.ranking.cuts import blind_cuts
from gaintree.ranking.order import rank_counts, rank_examples
from gaintree.schema import Attribute
from tests.preparing import prepare


def assert_same(ours, theirs):
    for field in ours.__struct_fields__:
        assert getattr(ours, field) == pytest.approx(getattr(theirs, field), abs=1e-10), field


def counted(x, y):
    examples = prepare({"x": x}, y, keep=["x"])
    table, counter = examples.features, Counter(examples)
    return examples, counter, counter.column(table.attributes[0], table.columns[0])


rows = st.tuples(st.none() | st.integers(0, 12), st.integers(0, 3), st.sampled_from([0.3, 1, 2]))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(rows, min_size=1, max_size=30))
def test_the_threshold_is_the_first_best_by_brute_force(rows):
    x, y, weights = (np.array(cells, float) for cells in zip(*rows, strict=True))
    values = np.unique(x[~np.isnan(x)])
    cuts = (values[1:] + values[:-1]) / 2
    tables = [[np.bincount(y[s].astype(int), weights[s], 4) for s in (x <= t, x > t)] for t in cuts]
    column = gt.rank({"x": x}, y, weights=weights)[0]
    if not tables:
        assert (column.threshold, column.gain) == (None, 0)
        return
    gains = information_gain(np.array(tables), weights[np.isnan(x)].sum())
    assert column.threshold == cuts[np.argmax(gains > gains.max() - 1e-9)]
    assert column.gain == pytest.approx(gains.max(), abs=1e-12)


def test_counts_from_elsewhere_give_the_same_ranking():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 500)
    x = np.where(rng.random(500) < 0.1, np.nan, (y + rng.standard_normal(500)).round(2))
    examples, counter, _ = counted(x, y)
    known = ~np.isnan(x)
    values, value = np.unique(x[known], return_inverse=True)
    table = np.bincount(value * 3 + y[known], minlength=len(values) * 3).reshape(-1, 3)
    column = ColumnCounts.of_table(Attribute("x", "numeric"), table, np.bincount(y[~known]), values)
    assert_same(rank_counts(counter.classes, [column])[0], rank_examples(examples)[0])


def test_values_with_equal_counts_may_be_given_once():
    rng = np.random.default_rng(0)
    codes = [f"v{code}" if code else None for code in rng.integers(0, 400, 1_000)]
    examples, counter, column = counted(codes, rng.integers(0, 2, 1_000))
    patterns, repeats = np.unique(column.table(), axis=0, return_counts=True)
    short = ColumnCounts.of_table(Attribute("x", "nominal"), patterns, column.blank)
    short = replace(short, repeats=repeats * 1.0)
    assert_same(rank_counts(counter.classes, [short])[0], rank_examples(examples)[0])


def test_many_values_and_many_classes_need_no_array_of_both():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2_000, 100_000)
    ranking = gt.rank({"code": rng.integers(0, 10**6, len(y)), "x": y + 0.5}, y, nominal=["code"])
    assert ranking.names == ["x", "code"]
    assert ranking["code"].gain > 10
    assert abs(ranking["code"].adjusted_gain) < 1e-3


def test_bins_keep_equal_numbers_together_and_narrow_at_the_ends():
    x = np.r_[np.zeros(500), np.arange(1, 501)]
    _, _, column = counted(x, np.arange(1_000) % 2)
    sizes = column.table(blind_cuts(column)).sum(axis=1)
    assert sizes.tolist() == [500, 100, 100, 100, 100, 50, 25, 12, 13]


def test_the_working_holds_the_ranking_s_own_numbers():
    table = {"x": [1, 2, 3, 4, 5, 6, 7, 8, None]}, list("NNNYYYYYN")
    ranked, (split,) = gt.rank(*table)[0], gt.explain(*table, by="adjusted_gain").nodes[0].splits
    assert [branch.counts for branch in split.branches] == [(3, 1), (0, 4), (1, 0)]
    assert split.gain - split.chance.expected_gain == pytest.approx(ranked.adjusted_gain)
    assert split.chance.p_value == ranked.p_value


def test_with_many_classes_the_threshold_is_still_the_best():
    random = np.random.default_rng(0)
    y = random.integers(40, size=900)
    x = (y + random.normal(0, 30, 900)).round()
    cuts = (np.unique(x)[1:] + np.unique(x)[:-1]) / 2
    gains = [gt.information_gain(x, y, threshold=cut) for cut in cuts]
    assert gt.rank({"x": x}, y)[0].threshold == cuts[np.argmax(gains)]


@pytest.mark.parametrize("options", [{}, {"bins": "mdl"}, {"blanks": "spread"}, {"weights": "w"}])
@pytest.mark.parametrize("target", ["label", "amount"])
def test_a_column_scores_the_same_among_others_as_alone(options, target, monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH_TALLIES", 1_500)
    random = np.random.default_rng(0)
    amount, blank = random.standard_normal(400), random.random(400) < 0.1
    given = {"label": np.digitize(amount, [-1, 0.5]).astype(str), "amount": amount}[target]
    table = {
        "smooth": np.where(blank, np.nan, amount + random.standard_normal(400)),
        "kind": np.where(amount + random.standard_normal(400) > 0, "a", "b"),
        "few": (amount > 1) * 0.5,
        "day": np.datetime64("2020-01-01") + (amount * 9 + random.normal(0, 9, 400)).astype(int),
        "constant": np.full(400, 1.5),
        "huge": 2**60 + (amount * 3).astype(np.int64),
        "noise": random.standard_normal(400),
    }
    beside = {"y": given} | ({"w": random.uniform(0.5, 2, 400)} if "weights" in options else {})
    together = gt.rank(table | beside, "y", **options)
    for name, cells in table.items():
        [alone] = gt.rank({name: cells} | beside, "y", **options)
        assert (alone.cuts, alone.kind) == (together[name].cuts, together[name].kind)
        for field in ("gain", "gain_ratio", "adjusted_gain", "p_value"):
            assert getattr(alone, field) == pytest.approx(getattr(together[name], field), abs=1e-9)
