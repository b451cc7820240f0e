import csv
import io
import json

import pytest

import gaintree as gt
from tests.command import gaintree
from tests.ranking.tables import awkward
from tests.support import TEXTBOOK

TENNIS = TEXTBOOK / "play_tennis.csv"
XOR = "<b>a</b>,{}`b`,copy,y\n" + "p,p,P,no\np,q,P,yes\nq,p,Q,yes\nq,q,Q,no\n" * 50
NAMES = ["<b>a</b>", "{}`b`"]


def test_select_writes_the_same_columns_in_each_format():
    text = gaintree("select", "-", stdin=XOR).out
    assert "2 of 3 columns tell" in text
    columns = json.loads(gaintree("select", "-", "-f", "json", stdin=XOR).out)["columns"]
    assert [(c["name"], c["partners"], c["stands_for"]) for c in columns] == [
        (NAMES[0], NAMES[1:], ["copy"]),
        (NAMES[1], NAMES[:1], []),
    ]
    assert [c["bits_added"] for c in columns] == pytest.approx([0, 1], abs=0.03)
    rows = csv.DictReader(io.StringIO(gaintree("select", "-", "-f", "csv", stdin=XOR).out))
    assert [row["name"] for row in rows] == NAMES


def test_an_empty_result_says_why_and_keeps_its_header():
    assert "14 rows cannot rule out chance" in gaintree("select", TENNIS).out
    assert gaintree("select", TENNIS, "-f", "csv").out.startswith("name,bits_added,")
    assert "may be chance" in gaintree("select", TENNIS, "--top", 2).out
    copies = "a,b,y\n" + "p,p,no\nq,q,yes\n" * 9
    assert "No pair tells more" in gaintree("rank", "-", "--pairs", stdin=copies).out
    assert gaintree("rank", "-", "--pairs", "-f", "csv", stdin=copies).out.startswith("names,")


@pytest.mark.parametrize(
    "command",
    [
        ["select"],
        *([name, "--pairs"] for name in ("rank", "explain")),
        *([name, "--given", NAMES[0]] for name in ("rank", "explain")),
    ],
)
def test_names_stay_text(command):
    page = gaintree(command[0], "-", *command[1:], "-f", "html", stdin=XOR).out
    assert "&lt;b&gt;a&lt;/b&gt;" in page
    assert "<b>a" not in page
    assert "{}`b`" in page


def test_explain_works_out_mitchell_s_second_level():
    out = gaintree("explain", TENNIS, "--given", "outlook", "--attribute", "Humidity").out
    # Humidity gains 0.971 where it is sunny and 0.020 in the rain, and each has 5 rows of 14.
    assert "Conditional gain = 0.6007 − 0.2467 = 0.3539" in out
    assert (
        "Interaction = 0.6007 − 0.2467 − 0.0481 = 0.3058"
        in gaintree("explain", TENNIS, "--pairs").out
    )


@pytest.mark.parametrize("seed", range(24))
def test_the_worked_steps_come_to_the_figures_of_rank(seed):
    frame, y, weighted = awkward(seed)
    for options in ({"pairs": True}, {"given": [frame.columns[0]]}):
        explanation = gt.explain(frame, y, **options, **weighted)
        assert "Result" in explanation.export()
        for step in json.loads(explanation.export("json"))["steps"]:
            worked = step["joint"]["gain"] - sum(part["gain"] for part in step["apart"])
            assert worked == pytest.approx(step["beyond"], abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["select", "--top", "0"], 2, "from 1"),
        (["select", "--jobs", "0"], 2, "n_jobs"),
        (["rank", "--given", "Outlok"], 1, "Did you mean 'Outlook'?"),
        (["rank", "--given", "PlayTennis"], 1, "is the target"),
        (["rank", "--given", "Outlook,Temperature,Humidity,Wind"], 2, "none is left"),
        (["rank", "--given", "Wind", "--bins", "mdl"], 2, "--bins"),
        (["rank", "--pairs", "--given", "Wind"], 2, "--pairs does not go"),
        (["rank", "--pairs", "--ignore", "Outlook,Wind,Humidity"], 1, "no pairs"),
        (["explain", "--pairs", "--tree"], 2, "--tree"),
        (["explain", "--given", "Wind", "--check", "0"], 2, "--check"),
        (["explain", "--given", "Wind", "--attribute", "Wind"], 2, "is given"),
    ],
)
def test_bad_options_get_one_line(arguments, status, message):
    assert message in gaintree(arguments[0], TENNIS, *arguments[1:], status=status).error


@pytest.mark.parametrize("command", [["select"], ["rank", "--pairs"], ["rank", "--given", "a"]])
def test_a_table_that_would_be_streamed_is_refused_with_the_way_out(command, tmp_path):
    path = tmp_path / "large.csv"
    path.write_text("a,b,y\n" + "p,q,no\nq,p,yes\n" * 200_000)
    outcome = gaintree(command[0], path, *command[1:], "--memory", "1MB", status=2)
    assert "raise --memory" in outcome.error
