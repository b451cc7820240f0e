"""Small tables that learners tend to get wrong."""

import numpy as np
import pytest

import gaintree as gt
from gaintree.learn.fit import fit
from gaintree.learn.kernels.criterion import GINI, least_remainder
from gaintree.learn.options import Options
from tests.learn.tables import examples_of
from tests.support import TEXTBOOK

ALGORITHMS = pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart", "forest"])
SINGLE = pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart"])


def train(algorithm, y, copies=10, **columns):
    table = {name: np.repeat(np.array(cells), copies) for name, cells in columns.items()}
    return gt.train(table, np.repeat(list(y), copies), algorithm=algorithm)


def test_id3_grows_the_textbook_tree():
    model = gt.train(TEXTBOOK / "play_tennis.csv", "PlayTennis", algorithm="id3")
    assert model.export("j48").splitlines()[:7] == [
        "Outlook = Overcast: Yes (4.0)",
        "Outlook = Rain",
        "|   Wind = Strong: No (2.0)",
        "|   Wind = Weak: Yes (3.0)",
        "Outlook = Sunny",
        "|   Humidity = High: No (3.0)",
        "|   Humidity = Normal: Yes (2.0)",
    ]
    assert model.n_leaves == 5


def test_id3_splits_three_ways_at_once():
    tree = train("id3", "PPQQRR", 1, x=list("aabbcc")).fitted
    assert (tree.depth, tree.n_leaves) == (1, 3)


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_exclusive_or_is_learned_through_zero_gain(algorithm):
    columns = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}
    assert train(algorithm, "0110", 1, **columns).predict(columns).tolist() == list("0110")


@SINGLE
def test_the_first_column_wins_a_tie(algorithm):
    assert train(algorithm, "NY", a=[0, 1], b=[0, 1]).fitted.attribute(0).name == "a"


@pytest.mark.parametrize("algorithm", ["gaintree", "cart"])
def test_blanks_that_predict_are_tested_as_blanks(algorithm):
    model = train(algorithm, "NNYY", x=[1, 2, np.nan, np.nan])
    assert "x is missing" in model.export("text")
    assert "inf" not in model.export("text")
    assert model.predict({"x": [np.nan, 1e300]}).tolist() == ["Y", "N"]


@pytest.mark.parametrize("copies", [1, 10, 1_000])
def test_c45_leaves_no_split_whose_leaves_agree(copies):
    assert train("c45", "NNNNNY", copies, x=[0, 0, 0, 1, 1, 1]).n_leaves == 1


def test_gain_picks_c45s_cut_and_not_gain_ratio():
    table = {"x": np.repeat(np.arange(1.0, 9), 10)}
    labels = np.repeat(list("YYYYNYYN"), 10)
    assert gt.train(table, labels, algorithm="c45", prune=False).fitted.cut(0) == 4


@ALGORITHMS
@pytest.mark.parametrize(
    "x",
    [
        np.array([1, 1 + 1e-9]),
        np.array([1, np.nextafter(1, 2)]),
        np.array([2**53, 2**53 + 1]),
        np.array([-(2**63) + 1, 2**63 - 1]),
        np.array([5e-324, 1e-323]),
        np.array([-np.inf, np.inf]),
        np.array([1.7e308, np.inf]),
        np.array(["2024-03-01T12:00:00", "2024-03-01T12:00:30"], "datetime64[s]"),
    ],
    ids=str,
)
def test_neighbours_are_told_apart_however_close_or_large(algorithm, x, tmp_path):
    train(algorithm, "NY", x=x).save(tmp_path / "model.json")
    assert gt.load(tmp_path / "model.json").predict({"x": x}).tolist() == ["N", "Y"]


def test_thresholds_print_as_people_write_them():
    days = np.array(["2024-03-01", "2024-03-05"], "datetime64[D]")
    assert "x <= 2024-03-03" in train("cart", "NY", x=days).export("text")
    assert "x <= 2.45" in train("cart", "NY", x=[1.9, 3.0]).export("text")


@SINGLE
@pytest.mark.parametrize("weight", [1 / 344, 812.5])
def test_equal_weights_are_no_weights(algorithm, weight):
    plain = gt.train("example:penguins", "species", algorithm=algorithm)
    weighted = gt.train("example:penguins", "species", algorithm=algorithm, weights=[weight] * 344)
    assert weighted.export("text") == plain.export("text")


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_a_chain_5000_deep_grows_and_predicts(algorithm):
    x, y = {"x": np.arange(5_001.0)}, np.arange(5_001) % 2
    model = gt.train(x, y, algorithm=algorithm)
    assert model.fitted.depth == 5_000
    np.testing.assert_array_equal(model.predict(x), y)


@pytest.mark.parametrize(
    "options",
    [{"algorithm": "gaintree"}, {"algorithm": "c45"}, {"algorithm": "cart", "ccp_alpha": 1e-9}],
    ids=str,
)
def test_a_deep_chain_is_pruned(options):
    """Runs of 30 rows, each of which pays for its split."""
    x, y = {"x": np.repeat(np.arange(1_201.0), 30)}, np.repeat(np.arange(1_201) % 2, 30)
    model = gt.train(x, y, **options)
    assert model.fitted.depth == 1_200
    np.testing.assert_array_equal(model.predict(x), y)


@pytest.mark.parametrize("options", [{"algorithm": "id3"}, {"criterion": "entropy"}], ids=str)
def test_very_light_rows_are_still_split_where_they_gain_most(options):
    """Boosting leaves most rows that light."""
    x, y = {"x": np.arange(21.0)}, list("C" + "A" * 10 + "B" * 10)
    weights = [0.5] + [1e-9] * 20
    model = gt.train(x, y, weights=weights, **{"algorithm": "cart", **options})
    assert model.n_leaves == 3


def test_dust_that_cancels_beside_a_light_class_is_no_gain_in_gini():
    left, total = np.array([0.1 + 0.2, 0.3, 0]), np.array([0.3, 0.1 + 0.2, 1e-40])
    # With no rows before it, this is the impurity of what `left` leaves.
    assert least_remainder(np.zeros(3), left, total, GINI) == 0


@ALGORITHMS
def test_whole_weights_may_add_up_to_more_than_an_int64_holds(algorithm):
    x, y = {"x": np.arange(2_000.0)}, np.arange(2_000) // 1_000
    model = gt.train(x, y, algorithm=algorithm, weights=np.full(2_000, 2.0**53))
    np.testing.assert_array_equal(model.predict(x), y)


def test_prune_is_not_switched_on_by_the_word_no():
    with pytest.raises(gt.UsageError, match="True or False"):
        gt.train("example:play_tennis", prune="no")


def test_a_shared_blank_too_light_to_divide_still_counts_as_a_blank():
    """Its weight would round to 0 in each branch, and a test there would have no place for it."""
    a, b = np.repeat([0, 1, 2, 0, 1, 2], 20), np.repeat([0, 1], 60)
    labels = np.append(a + 3 * b * (a == 0), 0)
    weights = np.append(np.ones(120), 5e-324)
    tree = fit(examples_of([np.append(a, -1), np.append(b, -1)], labels, weights), Options("c45"))
    assert tree.saw_blanks[tree.n_children > 0].tolist() == [True, True]
    np.testing.assert_allclose(tree.weight, [120, 40, 40, 40, 20, 20])
