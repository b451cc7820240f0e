import csv

import pytest

import gaintree as gt
from tests.support import TEXTBOOK

TENNIS = TEXTBOOK / "play_tennis.csv"
VALUES = csv.DictReader((TEXTBOOK / "values.csv").read_text(encoding="utf-8").splitlines())
PUBLISHED = [
    row
    for row in VALUES
    if row["published"] and row["measure"] in ("entropy", "gain", "gain_ratio", "gini")
]


@pytest.mark.parametrize("row", PUBLISHED, ids=lambda row: f"{row['table']}-{row['published']}")
def test_what_the_books_print_is_accepted(row):
    check = gt.explain(
        TEXTBOOK / row["table"],
        by=row["measure"],
        where=[row["subset"]] if row["subset"] else (),
        attribute=row["attribute"] or None,
        check=row["published"],
    ).check
    assert check.verdict == ("right" if row["rounds_to_published"] == "yes" else "rounded")


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (0.25, "right"),
        ("0,247", "right"),
        (0.24674981977443933, "right"),
        ("0.2468", "rounded"),  # 0.9403 − 0.6935
        ("0.2471", "rounded"),  # 0.94 − (10/14) × 0.97
        ("0.2", "rough"),
        ("0.26", "wrong"),
        ("0.244", "wrong"),
        ("0.2461", "wrong"),
        ("0", "wrong"),
    ],
)
def test_rounding_is_allowed_for_and_no_more(answer, verdict):
    assert gt.explain(TENNIS, attribute="Outlook", check=answer).check.verdict == verdict


@pytest.mark.parametrize(
    ("options", "answer", "slip", "words"),
    [
        ({"attribute": "Outlook"}, "-1.002", "no_weights", "weights were left out"),
        ({"attribute": "Outlook"}, "0.293", "equal_weights", "weights were left out"),
        ({"attribute": "Outlook"}, "0.171", "natural_log", "natural logs"),
        ({"attribute": "Outlook"}, "0.074", "log10", "base-10 logs"),
        ({"attribute": "Outlook"}, "0.693", "remainder", "the remainder"),
        ({"attribute": "Outlook"}, "0.157", "gain_ratio", "the gain ratio"),
        ({"attribute": "Outlook"}, "−0.246", "sign", "the sign"),
        ({"attribute": "Outlook"}, "-0.171", "natural_log", "the sign is wrong, and natural"),
        ({"attribute": "Outlook", "by": "gain_ratio"}, "0.247", "gain", "the plain gain"),
        ({"attribute": "Outlook", "by": "gain_ratio"}, "6.39", "inverted", "upside down"),
        ({"attribute": "Outlook", "by": "gini"}, "12/35", "remainder", "Gini index"),
        ({"attribute": "Outlook", "by": "gini"}, "0.357", "other_remainder", "{Overcast}"),
        ({"attribute": "Outlook", "by": "adjusted_gain"}, "0.13", "expected_gain", "expected"),
        ({}, "0.652", "natural_log", "natural logs"),
        ({}, "0.283", "log10", "base-10 logs"),
        ({}, "-0.94", "sign", "the sign"),
        ({}, "2.123", "no_shares", "weights were left out"),
        ({"by": "gini"}, "0.541", "purity", "subtracted from 1"),
    ],
)
def test_a_wrong_answer_names_its_slip(options, answer, slip, words):
    explanation = gt.explain(TENNIS, check=answer, **options)
    assert not explanation.check.correct
    assert explanation.check.slips[0].name == slip
    assert words in " ".join(str(explanation).partition("====")[0].split())


def test_forgetting_the_share_of_known_rows_is_named():
    check = gt.explain(TEXTBOOK / "golf_missing.csv", attribute="outlook", check=0.214).check
    assert [slip.name for slip in check.slips] == ["unscaled"]


def test_a_number_that_fits_no_slip_is_not_given_one():
    explanation = gt.explain(counts="2,3 4,0 3,2", check="0.55")
    assert explanation.check.slips == ()
    assert "fits no common slip" in str(explanation)


@pytest.mark.parametrize("answer", ["", "abc", "nan", "inf", "1/0", "1e999"])
def test_an_answer_that_is_no_number_is_refused(answer):
    with pytest.raises(gt.UsageError, match="is a number"):
        gt.explain(counts="9,5", check=answer)
