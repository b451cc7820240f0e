import csv
import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaintree.render.csv import csv_text, is_formula


def read_back(cell):
    return list(csv.reader(io.StringIO(csv_text([cell], [[cell]]), newline="")))


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\tx", "\rx", "＝1"])
def test_a_formula_is_guarded_in_cells_and_headings(cell, caplog):
    assert read_back(cell) == [[f"'{cell}"], [f"'{cell}"]]
    assert "2 cells" in caplog.text


@pytest.mark.parametrize(
    "cell", ["-1", "+2.5e-3", "-1,5", "-40%", "-inf", "+", "-", "a=b", 'a"b', "a\rb", "a\r\nb"]
)
def test_numbers_lone_signs_and_other_text_stay(cell, caplog):
    assert read_back(cell) == [[cell], [cell]]
    assert not caplog.text


CELLS = st.none() | st.text(' ,\t"\r\n=-+1.aé＝', max_size=4)


@settings(derandomize=True, deadline=None)
@given(st.data(), st.integers(1, 3), st.sampled_from(",\t"), st.booleans())
def test_it_is_what_the_csv_module_writes(data, width, delimiter, from_arrow):
    rows = data.draw(st.lists(st.tuples(*[CELLS] * width), min_size=1, max_size=5))
    expected = ""
    for row in rows:
        line, guarded = io.StringIO(), [f"'{c}" if c and is_formula(c) else c for c in row]
        csv.writer(line, delimiter=delimiter).writerow([cell or "" for cell in guarded])
        expected += line.getvalue()[:-2] + "\n"
    columns = [[row[j] for row in rows[1:]] for j in range(width)]
    if from_arrow:
        columns = [pa.chunked_array([cells[:1], cells[1:]], pa.string()) for cells in columns]
    assert csv_text(rows[0], columns, delimiter) == expected


def test_a_long_table_is_whole():
    lines = csv_text(["a", "b"], [range(600_000), [0.5] * 600_000]).splitlines()
    assert lines[1:] == [f"{i},0.5" for i in range(600_000)]
