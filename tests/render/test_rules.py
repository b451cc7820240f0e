"""Rules as people read them. tests/export checks that they predict as the tree does."""

import csv
import datetime as dt
import io
import json

import pytest

import gaintree as gt
from tests.support import AWKWARD_LABELS, TEXTBOOK


def lines_of(rows, labels, algorithm="cart", **options):
    return gt.train(rows, labels, algorithm=algorithm).export("rules", **options).splitlines()


def premises(rows, labels, algorithm="cart"):
    return [
        row["conditions"] for row in csv.DictReader(lines_of(rows, labels, algorithm, style="csv"))
    ]


def test_the_textbook_rules():
    lines = lines_of(TEXTBOOK / "play_tennis.csv", "PlayTennis", "id3")
    assert [line.partition("  [")[0] for line in lines[:6]] == [
        "1. if Outlook = Overcast then PlayTennis = Yes",
        "2. if Outlook = Rain and Wind = Strong then PlayTennis = No",
        "3. if Outlook = Rain and Wind = Weak then PlayTennis = Yes",
        "4. if Outlook = Sunny and Humidity = High then PlayTennis = No",
        "5. if Outlook = Sunny and Humidity = Normal then PlayTennis = Yes",
        "",
    ]
    assert lines[-3:] == ["   Outlook = Sunny: No", "   Outlook = Rain: Yes", "   any row: Yes"]


def test_conditions_on_one_column_are_merged():
    rows = {"age": [20] * 9 + [40] * 4 + [50] * 5}
    assert premises(rows, list("A" * 9 + "B" * 4 + "C" * 5), "c45") == [
        "age <= 20",
        "20 < age <= 40",
        "age > 40",
    ]
    assert "30 < age <= 45" in premises(rows, list("A" * 9 + "B" * 4 + "C" * 5))


def test_subsets_are_merged_and_say_where_blanks_go():
    found = premises({"x": list("a" * 9 + "bbcc" + "d" * 6)}, list("A" * 9 + "BBBB" + "C" * 6))
    assert sorted(found) == ["x = a", "x = d", "x in {b, c}"]
    lines = lines_of({"x": [1, 1, 1, 2, 2]}, list("AAABB"), "cart")
    assert "missing" not in lines[0] + lines[1]
    assert lines[3:] == [
        "Where no rule says otherwise, a blank takes the larger side of each test."
    ]


def test_a_blank_that_predicts_is_named():
    assert premises({"x": [1, 2, None, None] * 10}, list("NNYY" * 10)) == [
        "x is not missing",
        "x is missing",
    ]


def test_a_date_is_written_as_a_date():
    rows = {"day": [dt.date(2024, 1, 1)] * 2 + [dt.date(2024, 1, 3)] * 3}
    assert premises(rows, list("NNYYY"))[0] == "day <= 2024-01-02"


def test_coverage_and_precision():
    lines = lines_of({"x": list("aaaabbbbbb")}, list("YYYNNNNNNN"), "id3")
    assert lines[0].endswith("[4 rows, coverage 40%, 75% Y]")
    assert lines_of({"x": list("aaaab")}, list("YYYNM"), "id3")[0].endswith("precision 75%]")
    nearly = lines_of({"x": ["a"] * 5000 + ["b"]}, ["Y"] * 4999 + ["N"] * 2, "id3")
    assert nearly[0].endswith("coverage >99.9%, <0.1% N]")
    assert "[1 row, coverage <0.1%" in nearly[1]


def test_an_empty_leaf_has_no_precision():
    model = gt.train(TEXTBOOK / "restaurant.csv", algorithm="id3")
    assert "[no training rows]" in model.export("rules")
    rules = json.loads(model.export("rules", style="json"))["rules"]
    assert len(rules) == model.n_leaves
    assert {rule["precision"] for rule in rules if not rule["rows"]} == {None}
    assert sum(rule["coverage"] for rule in rules) == pytest.approx(1)


@pytest.fixture
def awkward():
    labels = [*AWKWARD_LABELS, "a|b", "\x1b[31m"]
    return gt.train({"=x|": labels * 2}, labels * 2, algorithm="id3")


def test_text_has_one_line_a_rule_and_no_control_characters(awkward):
    lines = awkward.export("rules").split("\n\n")[0].split("\n")
    assert len(lines) == awkward.n_leaves
    assert all(line.isprintable() for line in lines)


def test_markdown_shows_labels_as_text(awkward):
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().enable("table").parse(awkward.export("rules", style="markdown"))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    cells = {"".join(child.content for child in children) for children in inline}
    assert cells >= {*AWKWARD_LABELS[:-1], "a|b", "=x| = </svg>"}


def test_csv_and_json_keep_labels_but_for_the_guard_on_formulas(awkward):
    rows = list(csv.DictReader(io.StringIO(awkward.export("rules", style="csv"))))
    assert {row["class"] for row in rows} == set(awkward.classes) - {"=1+1"} | {"'=1+1"}
    assert all(row["conditions"].startswith("'=x|") for row in rows)
    rules = json.loads(awkward.export("rules", style="json"))["rules"]
    assert [rule["class"] for rule in rules] == awkward.classes
