"""Tables as they are pasted."""

import io
import sys

import duckdb
import pandas as pd
import polars as pl
import pytest

from gaintree.errors import DataError
from gaintree.table.read import read_table
from tests.preparing import prepare
from tests.support import PASTED, TEXTBOOK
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
        "> | sky | heat | y |\n> |-|-|-|\n> | light rain | 1.5 | - |\n> | `sun` | | **+** |\n"
        "> | sun | 20 | - |\n",
        "sky        heat     y\n---------- -------- -\nlight rain      1.5 -\n"
        "sun            NULL +\nsun              20 -\n\n(3 rows affected)\n",
        "\\begin{tabular}{|l|r|c|}\n\\hline\n\\textbf{sky} & heat & y \\\\ \\hline\n"
        "light rain & 1.5 & $-$ \\\\\nsun & & $+$ \\\\ % check\nsun & 20 & $-$\n\\end{tabular}\n",
        "data = [['sky', 'heat', 'y'],\n  ['light rain', 1.5, '-'],\n  ['sun', None, '+'],\n"
        "  ['sun', 20, '-']]\n",
        "(sky, heat, y)\n(light rain, 1.5, -)\n(sun, ?, +)\n(sun, 20, -)\n",
        "sky:  light rain  sun  sun\nheat:  1.5  ?  20\ny:  -  +  -\n",
        "sky\t\theat\ty\nlight rain\t1.5\t-\nsun\t\t?\t+\nsun\t\t20\t-\n",
    ],
)
def test_ways_to_lay_out_a_table(text):
    assert read(text) == TABLE


def test_a_printed_frame():
    frame = pd.DataFrame(TABLE).rename(columns={"heat": "air heat"})
    table = cells(read_table(io.StringIO(frame.to_string())))
    assert table == {"unnamed1": [0, 1, 2], **cells(read_table(frame))}


def test_frames_as_other_libraries_print_them():
    frame = pl.DataFrame(TABLE, strict=False)
    assert read(str(frame)) == TABLE
    assert read(str(duckdb.from_arrow(frame.to_arrow()))) == TABLE


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_that_was_printed_in_part_is_refused(library):
    with pytest.raises(DataError, match="rows that were left out"):
        read(str(library.DataFrame({"x": list(range(100)), "y": ["a", "b"] * 50})))


@pytest.mark.parametrize("gap", [" ", "   ", "\t", " | "])
@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Table 3: Examples of tennis\n", ""),
        ("Look at these days, and answer the questions below.\n\n", "\n(a) Which split, if any?\n"),
        ("", "What is the entropy here?\n"),
        ("", "\nExplain.\n"),
        ("Some days of tennis\n\n", "\n1. Compute the entropy\n2. Draw it\n"),
    ],
)
def test_a_table_pasted_with_its_exercise(above, below, gap):
    clean = (TEXTBOOK / "weather_numeric.csv").read_text()
    assert read(above + clean.replace(",", gap) + below) == read(clean)


def test_names_of_several_words_between_single_spaces_are_refused_with_the_cause():
    with pytest.raises(DataError, match="several words needs quotes"):
        read("Sky Wind Play Tennis\nsun weak no\nsun strong yes\n")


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


def test_a_header_that_ends_like_a_question_is_no_prose():
    rows = "sun hot weak no\nsun hot strong no\nrain hot weak yes\nrain mild weak yes.\n"
    assert read(f"Sky Heat Wind Play?\n{rows}")["Play?"] == ["no", "no", "yes", "yes"]
