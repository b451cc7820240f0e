import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_selection import SelectFwe, SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import gaintree as gt
from tests.support import corpus_file, each_corpus_set, expected


@parametrize_with_checks([gt.GainSelector(), gt.MDLDiscretizer()])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@pytest.fixture
def customers():
    """Each zip and date comes with both classes equally, so that chance cannot favour it."""
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    frame = pd.DataFrame(
        {
            "name": [f"c{row}" for row in range(400)],
            "zip": [f"z{code}" for code in rng.integers(0, 150, 200).repeat(2)],
            "plan": np.where(y ^ (rng.random(400) < 0.25), "basic", "plus"),
            "spend": np.where(rng.random(400) < 0.1, np.nan, 3 * y + rng.standard_normal(400)),
            "joined": np.datetime64("2020-01-01") + rng.integers(0, 900, 200).repeat(2),
        }
    )
    return frame, y


def test_the_selector_keeps_what_beats_chance(customers):
    frame, y = customers
    selector = pickle.loads(pickle.dumps(gt.GainSelector().fit(frame, y)))
    assert selector.get_feature_names_out().tolist() == ["plan", "spend"]
    assert selector.transform(frame).shape == (400, 2)
    assert selector.set_output(transform="pandas").transform(frame).equals(frame[["plan", "spend"]])
    assert selector.scores_[3] == selector.ranking_[0].adjusted_gain
    assert gt.GainSelector(1).fit(frame, y).get_support(indices=True).tolist() == [3]
    assert gt.GainSelector().fit(frame[["zip", "joined"]], y).get_support().sum() == 1


def test_both_work_in_a_searched_pipeline(customers):
    pipeline = make_pipeline(gt.GainSelector(), gt.MDLDiscretizer(), gt.C45Classifier())
    search = GridSearchCV(pipeline, {"gainselector__k": [1, 4]}, cv=2, error_score="raise")
    assert search.fit(*customers).best_score_ > 0.8


@pytest.mark.parametrize("library", [pd, pl])
def test_dates_beside_numbers_pass_through_a_pipeline(library):
    day = np.datetime64("2024-01-01", "us") + np.arange(80) % 2 * np.timedelta64(9, "D")
    frame = library.DataFrame(
        {"noise": np.arange(80) // 8 * 1.0, "day": day, "x": np.arange(80) % 4 // 2}
    )
    y = np.arange(80) % 4
    pipeline = make_pipeline(gt.GainSelector(), gt.CARTClassifier()).fit(frame, y)
    assert pipeline[0].transform(frame).shape == (80, 2)
    assert pipeline.score(frame, y) == 1


def test_a_sparse_matrix_is_never_made_dense():
    y = np.arange(200_000) % 2
    rows = np.flatnonzero(y)[:50]
    matrix = sparse.csr_array((np.ones(50), (rows, [7] * 50)), shape=(200_000, 100_000))
    for selector in (gt.GainSelector(), SelectKBest(gt.gain_classif, k=1)):
        assert sparse.issparse(selector.fit_transform(matrix, y))
        assert selector.get_support(indices=True).tolist() == [7]


def test_score_functions_give_the_ranking_s_numbers():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((300, 4))
    y = x[:, 2] + rng.standard_normal(300) > 0
    columns = sorted(gt.rank(x, y), key=lambda column: column.name)
    for measure in ("gain", "gain_ratio", "adjusted_gain"):
        scores, p_values = getattr(gt, f"{measure}_classif")(x, y)
        assert scores.tolist() == [getattr(column, measure) for column in columns]
        assert p_values.tolist() == [column.p_value for column in columns]
    assert SelectFwe(gt.adjusted_gain_classif).fit(x, y).get_support(indices=True).tolist() == [2]


def test_the_discretizer_bins_numbers_and_dates_and_passes_the_rest():
    days = pd.to_datetime(["2024-01-01", "2024-01-05"] * 10)
    frame = pd.DataFrame({"x": [1.0, 3.0] * 10, "text": ["a", "b"] * 10, "day": days, "flat": 1})
    discretizer = gt.MDLDiscretizer().fit(frame, [0, 1] * 10)
    x, text, day, flat = discretizer.cuts_
    assert (x.tolist(), text, str(day[0]), len(flat)) == ([2], None, "2024-01-03", 0)
    rows = frame[:3].assign(x=[2, 2.1, np.nan], text=["new", "a", "b"])
    binned = discretizer.transform(rows)
    assert binned[:2].tolist() == [[0, "new", 0, 0], [1, "a", 1, 0]]
    assert np.isnan(binned[2, 0])


def test_the_discretizer_gives_polars_its_blank_text_back():
    frame = pl.DataFrame({"x": [1.0, 3.0] * 10, "text": ["a", None] * 10})
    binned = gt.MDLDiscretizer().set_output(transform="polars").fit_transform(frame, [0, 1] * 10)
    assert binned.rows()[:2] == [(0, "a"), (1, None)]


@each_corpus_set
def test_the_discretizer_makes_weka_s_cuts(name):
    table = gt.read_table(corpus_file(name))
    features, labels = table.select(range(len(table.names) - 1)), table.columns[-1]
    for charge, field in (("rows", "cuts"), ("values", "ranking_cuts")):
        ours = gt.MDLDiscretizer(charge=charge).fit(features, labels).cuts_
        for cuts, weka in zip(ours, expected(name)["attributes"], strict=True):
            assert (
                cuts is None if field not in weka else cuts == pytest.approx(weka[field], abs=1e-9)
            )


def test_the_discretizer_gives_polars_for_pandas_text_with_blanks():
    frame = pd.DataFrame({"a": [1.0, 2, 3, 4] * 5, "t": ["u", None, "v", "u"] * 5})
    bins = gt.MDLDiscretizer().set_output(transform="polars").fit_transform(frame, [0, 0, 1, 1] * 5)
    assert bins.head(3).rows() == [(0, "u"), (0, None), (1, "v")]
    assert bins["a"].dtype.is_float()
