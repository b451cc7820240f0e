import csv
import io

import pytest

from gaintree.render.spreadsheet import csv_text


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
