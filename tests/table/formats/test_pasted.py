"""Tables as they are pasted."""

import io
import sys

import pandas as pd
import pytest

from gaintree.table.examples import prepare
from gaintree.table.read import read_table
from tests.support import PASTED
from tests.table.reading import cells, read


def test_the_slide_and_the_aligned_table_hold_the_same_examples():
    slide, aligned = prepare(PASTED / "slide.txt"), prepare(PASTED / "aligned.txt")
    assert slide.target == aligned.target
    assert (slide.target.name, slide.class_counts().tolist()) == ("Play", [5, 9])
    assert aligned.identifiers.names == ["Day"]
    expected = cells(slide.features)
    expected["Outlook"] = [value.replace("rain", "light rain") for value in expected["Outlook"]]
    assert cells(aligned.features) == expected


def test_the_exercise_from_standard_input(monkeypatch):
    pasted = io.BytesIO((PASTED / "exercise.md").read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pasted))
    examples = prepare("-")
    assert (examples.target.name, examples.target.values) == ("Classification", ("+", "-"))
    assert examples.identifiers.names == ["Instance"]
    assert cells(examples.features) == {"a1": list("TTTFFF"), "a2": list("TTFFTT")}


TABLE = {"sky": ["light rain", "sun", "sun"], "heat": [1.5, None, 20], "y": ["-", "+", "-"]}


@pytest.mark.parametrize(
    "text",
    [
        "Data, as given:\n\n| **sky** | heat | y |\n|-|-|-|\n| light rain | 1.5 | - |\n"
        "| sun | | + |\n| sun | 20 | - |\n\nFind the best split, and say why.\n",
        "sky | heat | y\n:-- | --: | ---\nlight rain | 1.5 | -\nsun | | +\nsun | 20 | -\n",
        "| sky | heat | y |\n| light rain | 1.5 | - |\n| sun | ? | + |\n| sun | 20 | - |\n",
        "+---+---+---+\n| sky | heat | y |\n+===+===+===+\n| light rain | 1.5 | - |\n"
        "+---+---+---+\n| sun | | + |\n| sun | 20 | - |\n+---+---+---+\n",
        " sky | heat | y\n-----+------+---\n light rain | 1.5 | -\n sun | | +\n"
        " sun | 20 | -\n(3 rows)\n",
        "┌─────┬──┬──┐\n│ sky │ heat │ y │\n├─────┼──┼──┤\n│ light rain │ 1.5 │ - │\n"
        "│ sun │ │ + │\n│ sun │ 20 │ - │\n└─────┴──┴──┘\n",
        "sky         heat  y\n----------  ----  -\nlight rain   1.5  -\nsun               +\n"
        "sun           20  -\n",
        "       sky heat y\nlight rain  1.5 -\n       sun   NA +\n       sun   20 -\n",
        'sky heat y\n"light rain" 1,5 -\nsun ? +\nsun 20,0 -\n',
        "sky\t\theat\ty\nlight rain\t1.5\t-\nsun\t\t?\t+\nsun\t\t20\t-\n",
    ],
)
def test_ways_to_lay_out_a_table(text):
    assert read(text) == TABLE


def test_a_printed_frame():
    frame = pd.DataFrame(TABLE).rename(columns={"heat": "air heat"})
    table = cells(read_table(io.StringIO(frame.to_string())))
    assert table == {"unnamed1": [0, 1, 2], **cells(read_table(frame))}


def test_dashes_and_escaped_bars_are_cells():
    assert read("| a | y |\n|---|---|\n| - | - |\n| b\\|c | + |\n") == {
        "a": ["-", "b|c"],
        "y": ["-", "+"],
    }


def test_spaced_numbers_with_no_header():
    assert read(" 1.5  22 1\n10.5 3 2\n") == {
        "column1": [1.5, 10.5],
        "column2": [22, 3],
        "column3": [1, 2],
    }
