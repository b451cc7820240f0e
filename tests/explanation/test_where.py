import numpy as np
import pytest

import gaintree as gt

TABLE = {
    "age": ["<=30", "<=30", ">40", ">40", "a, b", "a, b"],
    "size": [1.0, 2.0, 3.0, 4.0, None, 4.0],
    "size class": ["S", "M", "M", "L", None, "S"],
    "when": np.array([1, 2, 3, 4, 5, 5], "M8[D]"),
    "big": [2**53, 2**53 + 1, 2**53 + 1, 0, 0, 0],
    "y": list("YNYNYN"),
}


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("age=<=30", 2),
        ("age<=30", 2),
        ("age = >40", 2),
        ("age=a, b", 2),
        ("age!=a, b", 4),
        ("size<=2", 2),
        ("size ≤ 2,5", 2),
        ("size<2", 1),
        ("size>=2", 4),
        ("size == 4", 2),
        ("size > 3 or missing", 3),
        ("size is missing", 1),
        ("size=?", 1),
        ("size is not missing", 5),
        ("SIZE CLASS=m", 2),
        ("size class in {S, M}", 4),
        ("size class not in {S}", 3),
        ("when<=1970-01-03", 2),
        ("when > 1970-01-03 12:00", 4),
        ("big>9007199254740992", 2),
        ("age=>40,size>3", 1),
        ("age = a, b and size class = S", 1),
        (["size>1", "size<4"], 2),
        ({"size class": "M", "size": 2}, 1),
        ({"size": None}, 1),
    ],
)
def test_conditions_pick_rows(where, rows):
    assert sum(gt.explain(TABLE, "y", where=where).nodes[0].counts) == rows


def test_rows_that_a_blank_keeps_out_are_counted():
    assert "Left out: 1 row with a blank" in str(gt.explain(TABLE, "y", where="size>1"))


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("sise=1", "no column 'sise'. Did you mean 'size'?"),
        ("size class=XL", "size class has no value 'XL'"),
        ("size class>M", "holds categories"),
        ("size=big", "holds numbers, and 'big' is not one"),
        ("when<soon", "holds dates"),
        ("size in {1}", "does not hold categories"),
        ("size", "is not a condition"),
        ("size>9", "No row meets that condition"),
    ],
)
def test_a_bad_condition_names_its_fault(where, message):
    with pytest.raises(gt.GainTreeError) as error:
        gt.explain(TABLE, "y", where=where)
    assert message in str(error.value)


def test_a_number_is_read_with_the_file_s_decimal_comma(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("x;y\n0,5;a\n2,25;b\n900;a\n1.500,5;b\n")
    for operand, rows in [("1,250", 3), ("2.5", 2), ("1.200,5", 1), ("1250", 1)]:
        assert f"has {rows} row" in str(gt.explain(path, where=f"x > {operand}"))
    with pytest.raises(gt.DataError, match="Write 1250 or 1,250"):
        gt.explain(path, where="x > 1.250")
