"""Delimited text as people save it. No row is lost without a notice."""

import csv
import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaintree.errors import DataError
from gaintree.read import delimited
from gaintree.table.read import open_table
from tests.support import AWKWARD_LABELS, TEXTBOOK
from tests.table.reading import file, read

TABLES = ["play_tennis", "weather_numeric", "mitchell_temperature", "car_type", "loan_default"]


def rows_of(name):
    return [line.split(",") for line in (TEXTBOOK / f"{name}.csv").read_text().splitlines()]


def text_of(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def padded(rows, width):
    return [row + [""] * (width - len(row)) for row in rows]


TITLES = [["Survey, second wave"], ["Exported", "2024-05-01"], ["By", "J. Doe"], []]
SAVED = {
    "semicolons": lambda rows: text_of(rows, ";"),
    "tabs": lambda rows: text_of(rows, "\t"),
    "bars": lambda rows: text_of(rows, "|"),
    "full-width commas": lambda rows: text_of(rows, "，"),
    "full-width spaces": lambda rows: text_of(rows, "\u3000"),
    "crlf": lambda rows: text_of(rows, end="\r\n"),
    "cr": lambda rows: text_of(rows, end="\r"),
    "crcrlf": lambda rows: text_of(rows, end="\r\r\n"),
    "double spaced": lambda rows: text_of(rows, end="\n\n"),
    "no last line end": lambda rows: text_of(rows).rstrip(),
    "dos end": lambda rows: text_of(rows) + "\x1a",
    "byte order mark": lambda rows: "\ufeff" + text_of(rows),
    "padded": lambda rows: text_of(rows, " ,\xa0"),
    "quoted": lambda rows: text_of([[f'"{cell}"' for cell in row] for row in rows]),
    "quoted and padded": lambda rows: text_of([[f'"{c}"' for c in row] for row in rows], " , "),
    "single quotes": lambda rows: text_of([[f"'{cell}'" for cell in row] for row in rows]),
    "sep line": lambda rows: "sep=;\n" + text_of(rows, ";"),
    "delimiter at each end": lambda rows: text_of(rows, end=",\n"),
    "delimiter after the header": lambda rows: text_of(rows[:1], end=",\n") + text_of(rows[1:]),
    "delimiter after the rows": lambda rows: text_of(rows[:1]) + text_of(rows[1:], end=",\n"),
    "empty columns": lambda rows: text_of([["", row[0], "", *row[1:]] for row in rows]),
    "empty rows": lambda rows: text_of(padded([[], *rows[:3], [], *rows[3:], []], len(rows[0]))),
    "title": lambda rows: "Training examples\n" + text_of(rows),
    "details": lambda rows: text_of([*TITLES, *rows], ";"),
    "details from a sheet": lambda rows: text_of(padded([*TITLES, *rows], len(rows[0])), ";"),
    "comments": lambda rows: "# one, two\n" + text_of([*rows[:3], ["# checked"], *rows[3:]]),
    "numpy header": lambda rows: "# " + text_of(rows),
    "groups": lambda rows: text_of([["Inputs"] * (len(rows[0]) - 1) + [""], *rows]),
    "rule": lambda rows: text_of([rows[0], ["-----"] * len(rows[0]), *rows[1:]]),
    "source": lambda rows: text_of(rows) + "\nSource: a textbook\n",
    "row count": lambda rows: text_of(rows) + "(14 rows)\n",
    "joined files": lambda rows: text_of([*rows[:4], rows[0], *rows[4:]]),
    "code fence": lambda rows: f"```csv\n{text_of(rows)}```\n",
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", TABLES)
def test_a_file_as_people_save_it_is_the_clean_file(name, way):
    assert read(SAVED[way](rows_of(name))) == read(text_of(rows_of(name)))


@pytest.mark.parametrize("way", ["title", "comments", "source", "joined files", "rule"])
def test_skipped_lines_are_mentioned(way, caplog):
    read(SAVED[way](rows_of("weather_numeric")))
    assert "Skipped" in caplog.text


@pytest.mark.parametrize("name", TABLES)
def test_a_table_with_no_header_keeps_its_first_row(name, caplog):
    whole, bare = read(text_of(rows_of(name))), read(text_of(rows_of(name)[1:]))
    assert list(bare.values()) == list(whole.values())
    assert "Line 1 looks like data" in caplog.text


def test_the_user_settles_the_header():
    assert read("a,b\nc,d\n", header=False) == {"column1": ["a", "c"], "column2": ["b", "d"]}
    assert read("5,7\n1,2\n", header=True) == {"5": [1], "7": [2]}


@pytest.mark.parametrize(
    "header", ["0,1,2,3", "2019,2020,2021,2022", "2019,2020,2021,total", "a,b,3,4"]
)
def test_numbers_may_be_names(header):
    assert list(read(f"{header}\n5,1,8,0\n7,3,2,1\n9,4,4,0\n")) == header.split(",")


def test_a_cross_table_has_a_header():
    assert list(read(",1940,1950\nfood,22,59\nrent,10,29\ncare,3,9\n")) == [
        "unnamed1",
        "1940",
        "1950",
    ]


def test_repeated_and_empty_names():
    assert list(read(",a,a,,y\n1,2,3,4,P\n5,6,7,8,Q\n")) == [
        "unnamed1",
        "a",
        "a_2",
        "unnamed4",
        "y",
    ]


def test_row_names_as_r_writes_them():
    assert read('"x","y"\n"1",5,"P"\n"2",6,"Q"\n') == {
        "unnamed1": [1, 2],
        "x": [5, 6],
        "y": ["P", "Q"],
    }


def test_units_under_the_names_are_skipped_but_a_slip_is_not():
    rows = [[str(n * 7), str(n * n), "PQ"[n % 2]] for n in range(12)]
    assert read(text_of([list("aby"), ["kg", "m2", ""], *rows])) == read(
        text_of([list("aby"), *rows])
    )
    with pytest.raises(DataError, match="'l2'"):
        read(text_of([list("aby"), ["l2", "4", "P"], *rows]))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data())
def test_a_clean_table_loses_no_row(data):
    pools = st.sampled_from(["ab", "abcdefgh", "012", ["a", "b", ""], ["1", "2.5", "", "?"]])
    columns = [
        *data.draw(st.lists(pools, min_size=1, max_size=4)),
        data.draw(st.sampled_from(["PQR", "01"])),
    ]
    rows = data.draw(st.lists(st.tuples(*map(st.sampled_from, columns)), min_size=1, max_size=12))
    names = [f"v{j}" for j in range(len(columns))]
    raw = open_table(file(text_of([names, *rows])))
    assert raw.names == names
    assert list(zip(*map(raw.verbatim, range(len(names))), strict=True)) == rows


@pytest.mark.parametrize(
    ("last", "is_data"),
    [
        ("Total,100,", False),
        ("Grand Total:,100,3", False),
        ("Total,100", False),
        (",100,", True),
        (",100,3", True),
        ("Average,20,0.6", True),
        ("Total,100,1", True),
        ("Total,7,1", True),
        ("Average,7,1", True),
        ("Shell,100,1", True),
    ],
)
def test_a_total_is_told_from_a_firm_of_that_name(last, is_data):
    table = read(f"firm,size,y\na,10,1\nb,20,0\nc,30,1\nd,15,0\ne,25,1\n{last}\n")
    assert len(table["size"]) == 5 + is_data


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,y\n1,2,P\n3,Q\n4,5,P\n", "Line 3 has 2 cells, but the header has 3"),
        ("a,b,y\n1,2,P\n3,4,5,Q\n4,5,P\n", "Line 3 has 4 cells.*needs quotes"),
        ("a,b,y\nu,v,P\nu,w,Q\nu", "Line 4 has 1 cell,"),
        ("a,b,y\nu\nu,v,P\nu,w,Q\n", "Line 2 has 1 cell,"),
        ("a,b,y\n1,2\n3,4,5,6\n", "Line 2 has 2 cells"),
        ("a,b,y\n1,2\n3,4\n5,6\n", "Line 2 has 2 cells"),
        ("a,y\n1,5,P\n2,5,Q\n7,5,P\n", "Line 2 has 3 cells"),
        ("a,b,y,\n1,2,P,\n3,4,5,Q,\n4,5,P,\n", "Line 3 has 5 cells"),
        ('a,y\n"1\n2",P\n3\n', "Line 4 has 1 cell"),
        ('a,y\n1,P\n2,"Q\n3,P\n4,Q\n', "Line 3 opens a quote"),
        ('a,y\n1,P\n2,"Q\n3,P\n4,"Q"\n', "Line 3 opens a quote"),
        ('a,y\n1,P\n2,"Q', "Line 3 opens a quote"),
        ("a\tb\ty\t\n1\t2\tP\t\n3\t4\t\tQ\n4\t5\tQ\t\n", "Line 3 has an empty cell, and 'Q'"),
        ("a\tb\ty\t\n1\t2\tP\t\n3\t\t4\tQ\t\n4\t5\tQ\t\n", "Line 3 has 5 cells"),
        ("a,y\n5,P,\n2,Q,x\n3,P,\n", "Line 3 has 3 cells"),
        ("a b y\n1 2 P\n3 Q\n4 5 P\n", "Line 3 has 2 cells"),
    ],
)
def test_ragged_rows_are_refused(text, message):
    with pytest.raises(DataError, match=message):
        read(text)


def test_quotes_and_marks_inside_cells():
    text = io.StringIO()
    csv.writer(text).writerows([["x", "y"], *([label, "a;b|c"] for label in AWKWARD_LABELS)])
    assert read(text.getvalue()) == {"x": AWKWARD_LABELS, "y": ["a;b|c"] * len(AWKWARD_LABELS)}
    assert read("x,y\n'90s,5\" nail\nO'Hare,#1\n") == {
        "x": ["'90s", "O'Hare"],
        "y": ['5" nail', "#1"],
    }
    assert read('x,y\n"a \\"b\\", c",P\n')["x"] == ['a "b", c']
    mixed = read("""\"town","size",buy\n'New Port',big,yes\nAlton,big,no\n""")
    assert mixed["town"] == ["New Port", "Alton"]
    assert read('x,y\n"C:\\a\\",P\nC:\\b,Q\n')["x"] == ["C:\\a\\", "C:\\b"]
    assert read("x,y\n#f00,P\n#0f0,Q\n")["x"] == ["#f00", "#0f0"]


def test_a_large_file_is_read_cell_for_cell(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 5_000)
    draw = random.Random(0)
    rows = [
        [
            repr(draw.random()),
            str(draw.randrange(3000)),
            draw.choice(["a", "b, c", "東京" * 40, ""]),
        ]
        for _ in range(25_000)
    ]
    rows[700][2] = "many\n" * 20_000
    text = io.StringIO()
    csv.writer(text).writerows([["a", "b", "y"], *rows])
    raw = open_table(file(text.getvalue()))
    assert [list(row) for row in zip(*map(raw.verbatim, range(3)), strict=True)] == rows
    assert raw.lines[-1] == 45_001
