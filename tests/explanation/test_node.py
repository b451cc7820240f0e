import csv
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import gaintree as gt
from tests.support import TEXTBOOK

TENNIS = TEXTBOOK / "play_tennis.csv"
VALUES = list(csv.DictReader((TEXTBOOK / "values.csv").read_text(encoding="utf-8").splitlines()))
FIELDS = {
    "known_entropy": "impurity",
    "split_info": "split_information",
    "gini_split": "remainder",
    "gini_gain": "gain",
}


def split_of(*arguments, **options):
    return gt.explain(*arguments, **options).nodes[0].splits[0]


@pytest.mark.parametrize("row", VALUES, ids=lambda row: "-".join(list(row.values())[:5]))
def test_textbook_values_are_worked_out_and_printed(row):
    measure, split = row["measure"], row["split"]
    explanation = gt.explain(
        TEXTBOOK / row["table"],
        by="gini" if measure.startswith("gini") else "gain_ratio",
        where=[row["subset"]] if row["subset"] else (),
        attribute=row["attribute"] or None,
        threshold=split[2:] if split.startswith("<=") else None,
        digits=6,
    )
    node = explanation.nodes[0]
    worked = node.splits[0]
    if split.startswith("in:"):
        group = set(split[3:].split("|"))
        rest = {branch.clause.values[0] for branch in worked.branches} - group
        (worked,) = (c for c in worked.candidates if set(c.clause.values) in (group, rest))
    value = getattr(worked, FIELDS.get(measure, measure)) if row["attribute"] else node.impurity
    assert value == pytest.approx(float(row["exact"]), abs=1e-9)
    assert f"{float(row['exact']):.6f}" in str(explanation)


def test_the_five_way_tie_under_full_is_named():
    explanation = gt.explain(TEXTBOOK / "restaurant.csv", where="Pat=Full")
    words = " ".join(str(explanation).split())
    assert explanation.winner == "Hun"
    assert "Hun, Price, Res, Type and Est tie with the highest gain, 0.2516." in words
    assert "Hun wins the five-way tie because it comes first" in words


def test_blanks_scale_the_gain_and_count_in_split_information():
    text = str(gt.explain(TEXTBOOK / "golf_missing.csv", by="gain_ratio", digits=3))
    assert "(13/14) × (0.961 − 0.747) = 0.199" in text
    assert "(1/14) log₂(1/14) = 1.809" in text


def test_remarks_are_made_once_and_only_where_they_apply():
    text = str(gt.explain(TEXTBOOK / "restaurant.csv"))
    assert text.count("0 · log₂ 0 = 0") == text.count("H(S)") == text.count("ln x / ln 2") == 1
    assert "log₂ 0 = 0" not in str(gt.explain(TENNIS, attribute="Wind"))


def test_candidate_thresholds_are_listed():
    split = split_of(TEXTBOOK / "mitchell_temperature.csv")
    assert [c.clause.values[0] for c in split.candidates] == ["44", "54", "66", "76", "85"]
    assert [c.best for c in split.candidates] == [False, True, False, False, False]


def test_gain_picks_the_cut_even_under_gain_ratio():
    split = split_of({"x": range(1, 9)}, list("YYYYNYYN"), by="gain_ratio")
    assert (split.threshold, round(split.gain, 3)) == ("4.5", 0.311)


def test_the_lower_of_two_equal_thresholds_wins_and_says_so():
    text = str(gt.explain({"x": [1, 2, 3, 4]}, list("YNNY")))
    assert "The threshold 1.5 ties with 3.5" in text


def test_no_gain_is_printed_as_zero_without_a_sign():
    explanation = gt.explain({"a": list("0011"), "b": list("0101")}, list("NYYN"), by="gain_ratio")
    assert "−0.0000" not in str(explanation)
    assert "two may still do so together" in str(explanation)
    assert explanation.winner == "a"


def test_halves_round_up_as_they_do_by_hand():
    assert "= 0.163" in str(gt.explain(TEXTBOOK / "car_type.csv", by="gini", digits=3))


def test_counts_are_kept_apart_from_classes_that_are_numbers():
    assert "3 rows: 2 of class 0, 1 of class 1." in str(gt.explain({"x": [1, 2, 3]}, [0, 0, 1]))


def test_counts_of_many_classes_keep_their_order():
    text = " ".join(str(gt.explain({"x": [1, 1, 1, 2, 2, 2]}, list("BDDACC"))).split())
    assert "1.5 0 : 1 : 0 : 2 1 : 0 : 2 : 0" in text
    assert "The counts are A : B : C : D." in text


def test_rows_with_short_names_are_listed_in_their_subsets():
    split = split_of(TEXTBOOK / "weather_id_code.csv", attribute="outlook")
    assert split.branches[0].members == ("c", "g", "l", "m")


cell = st.none() | st.integers(0, 5)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(cell, cell, st.sampled_from("PQR"), st.integers(1, 3)), min_size=4))
def test_the_figures_are_those_of_the_ranking(rows):
    numbers, codes, labels, weights = zip((0, 0, "P", 1), (1, 1, "Q", 1), *rows, strict=True)
    table = {"x": list(numbers), "c": [None if c is None else "abcdef"[c] for c in codes]}
    ranking = gt.rank(table, labels, weights=weights)
    for by in ("gain", "gain_ratio", "adjusted_gain"):
        explanation = gt.explain(table, labels, weights=weights, by=by)
        for split in explanation.nodes[0].splits:
            assert split.score == pytest.approx(getattr(ranking[split.name], by), abs=1e-9)
        assert explanation.winner == gt.rank(table, labels, weights=weights, by=by)[0].name


def test_shuffled_entropies_are_means_over_every_subset_of_their_size():
    labels = ["No"] * 5 + ["Yes"] * 9
    split = split_of(TENNIS, by="adjusted_gain", attribute="Outlook")
    for branch in split.branches:
        subsets = itertools.combinations(labels, int(sum(branch.counts)))
        kinds, repeats = np.unique([s.count("No") for s in subsets], return_counts=True)
        entropies = [gt.entropy(counts=[k, sum(branch.counts) - k]) for k in kinds]
        assert branch.shuffled == pytest.approx(np.average(entropies, weights=repeats))
    assert split.score == pytest.approx(0.116883, abs=1e-6)


def test_a_sparse_matrix_is_explained_by_presence():
    matrix = csr_array(np.array([[1, 1, 0], [2, 1, 0], [3, 0, 1], [4, 0, 1]]))
    splits = gt.explain(matrix, ["spam", "spam", "ham", "ham"]).nodes[0].splits
    assert [split.gain for split in splits] == [1, 1, 0]


def test_long_lists_are_cut_and_say_so():
    random = np.random.default_rng(0)
    table = {"x": random.random(600), "code": [f"v{v}" for v in random.integers(0, 90, 600)]}
    table |= {f"noise{j}": random.integers(0, 2, 600) for j in range(20)}
    labels = table["x"] + random.random(600) > 1
    text = " ".join(str(gt.explain(table, labels)).split())
    assert "the best 10 of 599" in text
    assert "78 other values" in text
    assert "Not listed: 10 other columns" in text

    short, whole = (split_of(table, labels, attribute="code", all=a) for a in (False, True))
    assert (len(short.branches), len(whole.branches)) == (13, 90)
    weighted = sum(sum(branch.counts) * branch.impurity for branch in short.branches) / 600
    assert weighted == pytest.approx(whole.remainder)
    assert len(split_of(table, labels, attribute="x", all=True).candidates) == 599


@pytest.mark.parametrize(
    "counts",
    [
        "2,3 4,0 3,2",
        "2, 3  4, 0  3, 2",
        "2,3, 4,0, 3,2",
        "2 3; 4 0; 3 2",
        "[[2, 3], [4, 0], [3, 2]]",
        "[2+,3-] [4+,0-] [3+,2−]",
        "2,3 0,0 4,0 3,2",
        [[2, 3], [4, 0], [3, 2]],
    ],
)
def test_counts_are_read_as_people_write_them(counts):
    assert split_of(counts=counts).gain == pytest.approx(0.246749819774)


@pytest.mark.parametrize("counts", ["9,5", "9 5", "9, 5", "[9+, 5-]", [9, 5]])
def test_one_group_of_counts_gives_its_entropy(counts):
    (node,) = gt.explain(counts=counts).nodes
    assert (node.impurity, node.splits) == (pytest.approx(0.940285958671), ())


@pytest.mark.parametrize("counts", ["", "7", "2,3 4", "a,b", "2,-3", "0,0", "nan,1", "inf,1"])
def test_counts_that_make_no_table_are_refused(counts):
    with pytest.raises(gt.UsageError, match=r"[Cc]ount"):
        gt.explain(counts=counts)
