import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import gaintree as gt
from benchmarks import trap
from tests.support import TEXTBOOK, corpus_file, each_corpus_set, expected

NUMBERS = ["gain", "split_information", "gain_ratio", "gini_gain", "adjusted_gain", "p_value"]


def numbers(ranking):
    return np.array([[getattr(ranking[n], m) for m in NUMBERS] for n in sorted(ranking.names)])


def messy(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, rows)
    frame = pd.DataFrame(
        {
            "number": y + rng.standard_normal(rows),
            "ties": (y + rng.integers(0, 4, rows)) * (rng.random(rows) < 0.3),
            "colour": rng.choice(list("rgb"), rows),
            "zip": [f"z{code}" for code in rng.integers(0, rows // 3, rows)],
            "day": np.datetime64("2020-01-01") + rng.integers(0, 900, rows),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1), y


def test_the_id_code_no_longer_wins():
    path = TEXTBOOK / "weather_id_code.csv"
    ranking = gt.rank(path)
    assert ranking.names == ["outlook", "humidity", "windy", "temperature", "id_code"]
    adjusted = [column.adjusted_gain for column in ranking[:3]]
    assert adjusted == pytest.approx([0.116883, 0.092170, -0.012019], abs=1e-6)
    last = ranking[-1]
    assert (last.adjusted_gain, last.p_value, last.note) == (0, 1, "identifier")
    assert last.gain_ratio == pytest.approx(0.246965669847)
    assert gt.rank(path, by="gain").names[-1] == "id_code"
    assert gt.rank(path, by="gain_ratio", keep=["id_code"]).names[0] == "id_code"
    assert gt.rank(path, keep=["id_code"]).names[0] == "outlook"


def test_blanks_are_scored_as_c45_does():
    outlook = gt.rank(TEXTBOOK / "golf_missing.csv")["outlook"]
    scores = [outlook.gain, outlook.split_information, outlook.gain_ratio]
    assert scores == pytest.approx([0.199040708346, 1.809200032698, 0.110015865990], abs=1e-9)


@pytest.mark.parametrize("by", ["adjusted_gain", "gain", "gain_ratio", "gini", "p_value"])
def test_a_tie_goes_to_the_first_column(by):
    table = {"b": list("xxyyz"), "a": list("zzyyx"), "c": list("yyxxz")}
    assert gt.rank(table, list("NNYYN"), by=by).names == ["b", "a", "c"]


def test_gain_picks_the_threshold():
    column = gt.rank({"x": range(1, 9)}, list("YYYYNYYN"))[0]
    assert (column.threshold, round(column.gain, 3)) == (4.5, 0.311)


@pytest.mark.parametrize(
    ("x", "threshold"),
    [
        ([1, 1 + 1e-9], 1.0000000005),
        ([2**53, 2**53 + 1], 2**53),
        ([2.0, np.inf], 2),
        (np.array(["2024-05-01T12:00:00", "2024-05-01T12:00:30"], "M8[s]"), "2024-05-01 12:00:15"),
    ],
)
def test_close_and_extreme_numbers_split_perfectly(x, threshold):
    column = gt.rank({"x": x}, ["N", "Y"])[0]
    assert (column.gain, column.threshold) == (1, threshold)


@pytest.mark.parametrize("x", [[1.0] * 6, [np.nan] * 6, ["a"] * 6, [None] * 6, [1.0] + [None] * 5])
@pytest.mark.parametrize("blanks", ["c45", "spread"])
def test_a_column_with_one_value_or_none_gains_nothing(x, blanks):
    column = gt.rank({"x": x}, list("000111"), blanks=blanks)[0]
    assert [repr(getattr(column, m)) for m in ("gain", "gain_ratio", "adjusted_gain")] == [
        "0.0"
    ] * 3
    assert (column.threshold, column.p_value) == (None, pytest.approx(1))


@pytest.mark.parametrize("copies", [1, 10])
def test_blanks_that_predict_are_seen(copies):
    column = gt.rank({"x": [1, 2, None, None] * copies}, list("NNYY") * copies)[0]
    assert column.gain == 0
    assert column.adjusted_gain > 0.3
    assert "blanks predict" in column.note


def test_columns_that_beat_chance_come_before_higher_scores_that_do_not():
    rng = np.random.default_rng(1)
    y = rng.integers(0, 2, 1_000)
    noise = {f"n{j}": rng.integers(0, 333, 1_000).astype(str) for j in range(20)}
    ranking = gt.rank(noise | {"real": y ^ (rng.random(1_000) < 0.42)}, y, nominal=list(noise))
    assert [column.name for column in ranking if not column.note] == ["real"] == ranking.names[:1]
    assert ranking[1].adjusted_gain > ranking[0].adjusted_gain
    assert {column.note for column in ranking[1:]} == {"may be chance"}


@pytest.mark.parametrize("rows", [120, 1_000])
def test_noise_seldom_raises_an_alarm(rows):
    alarms = trap.false_alarms(rows, runs=400)
    assert alarms.p_value.max() <= 0.07
    assert alarms.beats_chance <= 0.07
    assert alarms.g_test[-2:].min() > 0.2


def test_a_weak_real_column_leads_the_noise():
    wins = trap.signal_first(1_000, runs=100)
    assert wins["default"] >= 0.95
    assert max(wins["gain"], wins["gain_ratio"]) < 0.3


def test_no_word_of_thousands_beats_chance():
    rng = np.random.default_rng(0)
    words = sparse.csr_array(rng.random((1_000, 5_000)) < 0.3 / np.arange(1, 5_001) ** 0.55)
    shares = 1 / np.arange(1, 13) / (1 / np.arange(1, 13)).sum()
    rankings = (gt.rank(words, rng.choice(12, 1_000, p=shares)) for _ in range(40))
    assert sum(ranking[0].beats_chance for ranking in rankings) <= 4


@pytest.mark.parametrize("zeros", [0, 0.9])
def test_a_signal_in_a_thin_tail_is_found(zeros):
    rng = np.random.default_rng(0)
    x = rng.exponential(size=20_000) * (rng.random(20_000) >= zeros)
    column = gt.rank({"x": x}, (rng.random(20_000) < 0.02) | (x >= np.sort(x)[-20]))[0]
    assert column.p_value < 1e-6
    assert column.adjusted_gain > 0.7 * column.gain


def test_leaks_are_marked_in_large_tables_only():
    rng = np.random.default_rng(0)
    x = rng.random(1_000)
    y = np.digitize(x, [0.13, 0.35, 0.56, 0.84])
    table = pd.DataFrame({"source": x, "copy": np.where(x < 0.005, 1, y).astype(str)})
    table["good"] = np.where(rng.random(1_000) < 0.2, rng.integers(0, 5, 1_000), y)
    table["nearly_unique"] = [f"u{row}" for row in np.r_[0:990, 0:10]]
    assert {c.name for c in gt.rank(table, y) if "leak" in c.note} == {"source", "copy"}
    assert not any("leak" in column.note for column in gt.rank(table[:60], y[:60]))


def test_copies_count_as_rows():
    frame, y = messy()
    copies = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = gt.rank(frame, y, copies=copies)
    repeated = gt.rank(frame.loc[frame.index.repeat(copies)], y.repeat(copies))
    assert (weighted.rows, weighted.names) == (copies.sum(), repeated.names)
    assert numbers(weighted) == pytest.approx(numbers(repeated), abs=1e-12)


def test_row_order_and_equal_weights_change_nothing():
    frame, y = messy()
    ranking = gt.rank(frame, y)
    for other in (gt.rank(frame[::-1], y[::-1]), gt.rank(frame, y, weights=[812.5] * len(y))):
        assert other.records() == ranking.records()


def test_class_weights_do_not_reopen_the_trap():
    rng = np.random.default_rng(0)
    y = rng.random(3_000) < 0.03
    table = {f"n{size}": rng.integers(0, size, 3_000) for size in (50, 1_000, 10**9)}
    table["real"] = y ^ (rng.random(3_000) < 0.25)
    ranking = gt.rank(table, y, nominal=list(table), class_weight="balanced")
    assert ranking.entropy == pytest.approx(1)
    assert ranking["n1000"].gain > 0.7
    assert [column.name for column in ranking if column.beats_chance] == ["real"]
    assert max(abs(column.adjusted_gain) for column in ranking[1:]) < 0.05


@pytest.mark.parametrize("vectorizer", [CountVectorizer, TfidfVectorizer])
def test_sparse_columns_are_scored_by_presence(vectorizer):
    texts = ["the win", "the the win", "the the the lunch", "the the the the lunch"]
    ranking = gt.rank(vectorizer().fit_transform(texts), ["spam", "spam", "ham", "ham"])
    lunch, the, win = (ranking[f"x{j}"].gain for j in range(3))
    assert (lunch, the, win) == (1, 0, 1)


@pytest.mark.parametrize("blanks", ["c45", "spread", "separate"])
@pytest.mark.parametrize("weights", [None, np.arange(200) % 3, np.linspace(0.1, 2, 200)])
def test_sparse_scores_are_those_of_a_column_of_yes_and_no(blanks, weights):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 200)
    x = rng.standard_normal((200, 6)) * (rng.random((200, 6)) < [0, 0.02, 0.3, 0.3, 0.9, 1])
    x[:30, 2] = x[:, 3] = np.nan
    frame = pd.DataFrame(np.where(np.isnan(x), None, np.where(x == 0, "no", "yes"))).add_prefix("x")
    rankings = (gt.rank(t, y, blanks=blanks, weights=weights) for t in (sparse.csr_array(x), frame))
    np.testing.assert_allclose(*map(numbers, rankings), atol=1e-9)


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize("has_repeats", [False, True])
@pytest.mark.parametrize("is_in_parts", [False, True])
def test_a_sparse_matrix_is_scored_by_its_cells_however_it_stores_them(
    form, has_repeats, is_in_parts, monkeypatch
):
    rng = np.random.default_rng(0)
    y, order = rng.integers(0, 30, 60), rng.permuted(np.tile(np.arange(60), (60, 1)), axis=1)
    places = rng.integers(60, size=(60, 10)) if has_repeats else order[:, :10]
    entries = rng.integers(-1, 2, 600), places.ravel(), np.arange(0, 601, 10)  # unsorted, with 0s
    matrix = getattr(sparse, f"{form}_array")(entries, shape=(60, 60))
    expected = gt.rank(pd.DataFrame(np.where(matrix.toarray(), "yes", "no")).add_prefix("x"), y)
    if is_in_parts:
        for name in ("_COUNTS_A_PASS", "_PIECE", "_IN_CACHE"):
            monkeypatch.setattr(f"gaintree.count.memory.{name}", 100)
    np.testing.assert_allclose(numbers(gt.rank(matrix, y)), numbers(expected), atol=1e-9)
    assert matrix.nnz == 600


@pytest.mark.parametrize("table", [np.empty((4, 0)), sparse.csr_array((4, 0))])
def test_a_table_with_no_columns_is_refused(table):
    with pytest.raises(gt.DataError, match="no columns"):
        gt.rank(table, list("abab"))


@each_corpus_set
def test_weka_s_six_scores_and_their_cuts(name):
    table = gt.read_table(corpus_file(name))
    for blanks, suffix in (("spread", ""), ("separate", "_missing_separate")):
        ranking = gt.rank(table, table.names[-1], bins="mdl", blanks=blanks)
        for weka in expected(name)["attributes"]:
            ours = ranking[weka["name"]]
            theirs = [
                weka[m + suffix] for m in ("info_gain", "gain_ratio", "symmetrical_uncertainty")
            ]
            scores = [ours.gain, ours.gain_ratio, ours.symmetrical_uncertainty]
            assert scores == pytest.approx(theirs, abs=1e-9)
            assert list(ours.cuts) == pytest.approx(weka.get("ranking_cuts", []), abs=1e-9)
