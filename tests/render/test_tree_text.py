import re

import numpy as np
import pytest

import gaintree as gt
from tests.support import AWKWARD_LABELS, TEXTBOOK, corpus_file, each_corpus_set, expected


def test_the_textbook_tree():
    model = gt.train(TEXTBOOK / "play_tennis.csv", "PlayTennis", algorithm="id3")
    assert str(model).splitlines() == [
        "ID3 for PlayTennis: 5 leaves, depth 2, from 14 rows",
        "",
        "Outlook = Overcast: Yes (4 rows)",
        "Outlook = Rain",
        "|   Wind = Strong: No (2 rows)",
        "|   Wind = Weak: Yes (3 rows)",
        "Outlook = Sunny",
        "|   Humidity = High: No (3 rows)",
        "|   Humidity = Normal: Yes (2 rows)",
    ]
    assert model.export("text", depth=1).splitlines()[1] == "Outlook = Rain: ... (5 rows, 40% No)"


@each_corpus_set
def test_the_j48_format_is_wekas_text(name):
    if name == "glass":
        pytest.skip("J48 will not cut between values 1e-5 apart")
    table = gt.read_table(corpus_file(name))
    model = gt.train(table, table.names[-1], algorithm="c45", keep=table.names)
    ours, wekas = model.export("j48"), expected(name)["j48"]["tree"].strip("\n")
    leaf = re.compile(r"\(([\d.]+)(?:/([\d.]+))?\)$", re.MULTILINE)
    assert leaf.sub("", ours) == leaf.sub("", wekas)
    # The order of additions can tip the last digit of a weight.
    weights = [[[float(x or 0) for x in m] for m in leaf.findall(text)] for text in (ours, wekas)]
    np.testing.assert_allclose(*weights, atol=0.0101)


@pytest.mark.parametrize(
    ("value", "rounded"),
    [(0.0000125, "0.000013"), (75.0, "75"), (1e21, "1" + "0" * 21), (-1e-9, "-0")],
)
def test_only_j48_rounds_thresholds(value, rounded):
    model = gt.train({"x": [value, 1e30] * 10}, ["a", "b"] * 10, algorithm="c45")
    assert model.export("j48").splitlines()[0] == f"x <= {rounded}: a (10.0)"
    assert float(model.export("text").split()[2].rstrip(":")) == value


def test_a_tree_of_one_leaf():
    model = gt.train({"x": ["a"] * 3}, list("YYN"), algorithm="c45")
    assert model.export("j48") == ": Y (3.0/1.0)"
    assert model.export("text") == "Every row: Y (3 rows, 33.3% N)"


@pytest.mark.parametrize("format", ["text", "j48"])
def test_awkward_labels_stay_on_their_lines(format):
    labels = [*AWKWARD_LABELS, "\x1b[2J"]
    lines = gt.train({"x": labels}, labels, algorithm="id3").export(format).split("\n")
    shown = [label.replace("\n", "\\n").replace("\x1b", "\\x1b") for label in sorted(labels)]
    assert [line.rpartition(" (")[0] for line in lines] == [f"x = {x}: {x}" for x in shown]


def test_a_forest_prints_its_accuracy_and_importances():
    x = np.random.default_rng(0).random((100, 25))
    model = gt.train(x, x[:, 7] > 0.5, algorithm="forest", n_estimators=10)
    lines = str(model).splitlines()
    assert lines[2].startswith(f"Out-of-bag accuracy: {model.oob_accuracy:.1%}")
    assert lines[5].split()[0] == "x7"
    assert "and 5 more columns" in lines
    assert "Tree 10 of 10" in model.export("text")
