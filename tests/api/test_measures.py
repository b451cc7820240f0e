import csv
import datetime as dt
import math
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree as gt
from tests.support import TEXTBOOK

with (TEXTBOOK / "values.csv").open(encoding="utf-8") as file:
    FIGURES = list(csv.DictReader(file))

OUTLOOK = [[2, 3], [4, 0], [3, 2]]
GAINS = [gt.information_gain, gt.gain_ratio, gt.gini_gain, gt.adjusted_gain]


def figure_name(figure):
    return " ".join(filter(None, list(figure.values())[:5]))


@pytest.mark.parametrize("figure", FIGURES, ids=figure_name)
def test_every_textbook_value(figure):
    rows = pd.read_csv(TEXTBOOK / figure["table"], keep_default_na=False, na_values=["", "?"])
    if "<=" in figure["subset"]:
        rows = rows.query(figure["subset"])
    elif figure["subset"]:
        name, value = figure["subset"].split("=")
        rows = rows[rows[name] == value]
    y, x, split, cut = rows.iloc[:, -1], rows.get(figure["attribute"]), figure["split"], {}
    if split.startswith("in:"):
        x = x.isin(split[3:].split("|"))
    elif split:
        cut = {"threshold": float(split[2:])}

    def remainder():
        known = x.notna()
        return gt.entropy(y[known]) - gt.information_gain(x[known], y[known], **cut)

    measure = {
        "entropy": lambda: gt.entropy(y),
        "known_entropy": lambda: gt.entropy(y[x.notna()]),
        "gini": lambda: gt.gini(y),
        "gain": lambda: gt.information_gain(x, y, **cut),
        "remainder": remainder,
        "split_info": lambda: gt.split_information(x, **cut),
        "gain_ratio": lambda: gt.gain_ratio(x, y, **cut),
        "gini_gain": lambda: gt.gini_gain(x, y, **cut),
        "gini_split": lambda: gt.gini(y) - gt.gini_gain(x, y, **cut),
    }[figure["measure"]]
    assert measure() == pytest.approx(float(figure["exact"]), abs=1e-9)


def test_from_counts():
    assert gt.entropy(counts=[9, 5]) == pytest.approx(0.940285958671)
    assert gt.entropy(counts=Counter("aab")) == gt.entropy(list("aab"))
    assert gt.entropy(counts=[0.5, 0.5, 0], base=math.e) == pytest.approx(math.log(2))
    assert gt.gini(counts=[9, 5]) == pytest.approx(45 / 98)
    expected = [0.246749819774, 0.156427562421, 45 / 98 - 12 / 35, 0.116883]
    assert [gain(counts=OUTLOOK) for gain in GAINS] == pytest.approx(expected, abs=1e-6)
    for counts in ([5, 4, 5], OUTLOOK):
        assert gt.split_information(counts=counts) == pytest.approx(1.577406282852)


@pytest.mark.parametrize("gain", GAINS)
@pytest.mark.parametrize(("x", "y"), [("111111", "000111"), ("aabbab", "YYYYYY")])
def test_no_gain_is_a_plain_zero(gain, x, y):
    assert repr(gain(list(x), list(y))) == "0.0"


def test_a_pure_set_has_a_plain_zero_entropy():
    assert repr(gt.entropy(["a"] * 3)) == repr(gt.gini(counts=[4, 0])) == "0.0"


@pytest.mark.parametrize("gain", GAINS)
def test_copies_count_as_rows_and_weights_have_no_unit(gain):
    x, y, copies = list("aabbc"), list("YNYNN"), [3, 1, 0, 2, 4]
    given = {"copies" if gain is gt.adjusted_gain else "weights": copies}
    assert gain(x, y, **given) == pytest.approx(gain(*np.repeat([x, y], copies, axis=1)))
    assert gain(x, y, weights=[812.5] * 5) == gain(x, y)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pl.Series, iter])
def test_any_kind_of_column(kind):
    assert gt.information_gain(kind(list("aabbcc")), kind([1, 1, 2, 2, 3, 3])) == math.log2(3)


def test_rows_without_a_label_are_left_out():
    assert gt.entropy(["a", None, "b", math.nan]) == 1
    assert gt.information_gain(list("abc"), ["Y", "N", None]) == 1


def test_thresholds_compare_exactly():
    assert gt.information_gain([2**53, 2**53 + 1], ["N", "Y"], threshold=2**53) == 1
    days = [dt.date(2024, 1, 1), dt.date(2024, 1, 2)]
    assert gt.information_gain(days, ["N", "Y"], threshold="2024-01-01") == 1
    assert gt.split_information([1, 2, math.nan, None], threshold=1.5) == 1.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gt.entropy(), "Give labels, or counts="),
        (lambda: gt.entropy("Play"), "list, an array or a series"),
        (lambda: gt.entropy([]), "nothing to measure"),
        (lambda: gt.entropy([1], counts=[1]), "stands alone"),
        (lambda: gt.entropy(counts=[3, -1]), "negative"),
        (lambda: gt.entropy(counts=[0, 0]), "above 0"),
        (lambda: gt.entropy(counts=[1, 1], base=1), "base"),
        (lambda: gt.entropy([1, 2], weights=[1, -1]), "row 2 is negative"),
        (lambda: gt.entropy([1, 2], weights=[0, 0]), "all weights are zero"),
        (lambda: gt.information_gain([1, 2], [1]), "'labels' has 1"),
        (lambda: gt.information_gain(counts=[[1, 2], [3]]), "a row for each branch"),
        (lambda: gt.information_gain([1, 2], [1, 2], threshold="x"), "must be a number"),
        (lambda: gt.information_gain(["a", "b"], [1, 2], threshold=1), "'a'"),
        (lambda: gt.adjusted_gain(counts=[[0.5, 0.1], [0.1, 0.3]]), "whole counts"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(gt.GainTreeError, match=message):
        call()


@pytest.mark.parametrize(
    ("labels", "doubtful"),
    [([9, 5], True), ([0.5, 0.25, 0.25], True), ([0, 1, 1], False), ([1, 2, 3], False)],
)
def test_counts_given_as_labels_are_pointed_out(labels, doubtful, caplog):
    gt.entropy(labels)
    assert ("counts=" in caplog.text) == doubtful


def test_a_row_of_totals_is_pointed_out(caplog):
    gt.information_gain(counts=OUTLOOK)
    assert not caplog.text
    gt.information_gain(counts=[*OUTLOOK, [9, 5]])
    assert "last group" in caplog.text
