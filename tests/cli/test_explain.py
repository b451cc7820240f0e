import csv
import json

import pytest

from tests.command import gaintree

TENNIS = "example:play_tennis"


def test_one_node_and_one_column():
    out = gaintree("explain", TENNIS, "--where", "Outlook=Sunny", "--attribute", "Wind").out
    assert "Gain(S, Wind) = 0.9710 − 0.9510 = 0.0200" in out
    assert "Humidity" not in out


def test_counts_need_no_file_and_a_negative_answer_is_no_option():
    out = gaintree("explain", "--counts", "2,3 4,0 3,2", "--check", "-0.247").out
    assert out.startswith("-0.247 is not right")


def test_a_console_without_our_symbols_gets_ascii():
    out = gaintree("explain", TENNIS, "--by", "gain_ratio", encoding="ascii").out
    assert "-(5/14) log2(5/14) - (9/14) log2(9/14)" in out
    assert "\\" not in out


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.md", "## "), ("a.tex", "\\documentclass"), ("a.html", "<!doctype"), ("a.json", "{")],
)
def test_the_name_of_the_output_sets_the_format(name, start, tmp_path):
    gaintree("explain", TENNIS, "--tree", "-a", "id3", "-o", tmp_path / name)
    assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)


def test_json_holds_the_check():
    out = gaintree(
        "explain", TENNIS, "--attribute", "Outlook", "--check", "0.246", "-f", "json"
    ).out
    assert json.loads(out)["check"]["correct"] is True


def test_the_default_tree_points_to_id3_on_a_textbook_table():
    assert "--algorithm id3" in gaintree("explain", TENNIS, "--tree").err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "either a table or counts"),
        ([TENNIS, "--counts", "1,2"], 2, "either a table or counts"),
        (["--counts", "1,2", "--tree"], 2, "need a table"),
        ([TENNIS, "--by", "ratio"], 2, "Did you mean 'gain_ratio'?"),
        ([TENNIS, "--tree", "--by", "gain"], 2, "--algorithm id3"),
        ([TENNIS, "--tree", "--check", "1"], 2, "--check is for one node"),
        ([TENNIS, "--max-depth", "1"], 2, "--max-depth needs --tree"),
        ([TENNIS, "--tree", "--depth", "-1"], 2, "depth is a whole number"),
        ([TENNIS, "-a", "forest"], 2, "no one growth"),
        ([TENNIS, "--digits", "99"], 2, "digits is a whole number"),
        ([TENNIS, "--threshold", "1"], 2, "needs --attribute"),
        ([TENNIS, "--attribute", "Wind", "--threshold", "1"], 2, "holds categories"),
        ([TENNIS, "--attribute", "Outlok"], 1, "Did you mean 'Outlook'?"),
        ([TENNIS, "--attribute", "PlayTennis"], 1, "is the target"),
        ([TENNIS, "--where", "Outlook=Suny"], 1, "Did you mean 'Sunny'?"),
    ],
)
def test_mistakes_get_one_line(arguments, status, message):
    assert message in gaintree("explain", *arguments, status=status).error


def test_predict_why_adds_a_column_that_is_no_formula(tmp_path):
    table = "=x,y\n" + "a,N\nb,Y\n" * 3
    gaintree("train", "-", "-a", "id3", "-o", tmp_path / "m.json", stdin=table)
    out = gaintree("predict", tmp_path / "m.json", "-", "--why", stdin=table).out
    first = next(csv.DictReader(out.splitlines()))
    assert first["why"] == "'=x is a, so N (3 training rows: 3 N, 0 Y)."


@pytest.mark.parametrize("command", ["train", "explain", "evaluate"])
@pytest.mark.parametrize("name", ["C4.5", "ID3"])
def test_an_algorithm_may_be_spelled_as_books_do(command, name):
    assert name in gaintree(command, TENNIS, "-a", name).out


def test_a_list_with_spaces_works_for_algorithms_and_is_explained_for_columns():
    assert "C4.5" in gaintree("evaluate", TENNIS, "-a", "ID3, C4.5").out
    assert "no space" in gaintree("explain", TENNIS, "--ignore", "Wind, Outlook", status=1).error


def test_help_is_wrapped_once(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "cannot win by having many values" in gaintree("rank", "--help").out


def test_totals_among_the_counts_are_pointed_out():
    assert "first group" in gaintree("explain", "--counts", "9,5 6,2 3,3").err
    assert not gaintree("explain", "--counts", "6,2 3,3").err


def test_a_pure_set_has_its_entropy_written_once():
    table = "a,y\n1,k\n2,k\n"
    assert "= 0.0000 = 0.0000" not in gaintree("explain", "-", stdin=table).out.split("Here")[0]
