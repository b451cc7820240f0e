"""Workbooks, as two other libraries read them back."""

import datetime
import io
import json
import math
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import gaintree as gt
from gaintree.render import spreadsheet
from gaintree.render.spreadsheet import workbook
from tests.command import gaintree
from tests.support import AWKWARD_LABELS

PENGUINS = "example:penguins"
TEXTS = [
    *AWKWARD_LABELS,
    *("=SUM(A1:A2)", "{=1+1}", "+1", "-1", "@x", "#N/A", "'quoted", "TRUE", "007", "1e5", "3/4"),
    *("https://example.org", "mailto:a@example.org", " padded ", "\ttab", "bell\x07", "_x0041_"),
    *("<r>x</r>", "<r><t>a</t></r>", "<r>&_x0041_\x07</r>", "&amp;", "😀", "a\rb"),
]


def sheets(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }


def records(path, sheet=0):
    head, *rows = openpyxl.load_workbook(path).worksheets[sheet].values
    return [dict(zip(head, row, strict=True)) for row in rows]


def test_text_stays_text_in_cells_and_headings():
    content = workbook({"s": (TEXTS, [[text] for text in TEXTS])})
    assert sheets(content)["s"] == [TEXTS, TEXTS]
    cells = openpyxl.load_workbook(io.BytesIO(content))["s"]
    assert {(cell.data_type, cell.hyperlink) for row in cells for cell in row} == {("s", None)}
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")


def test_random_text_comes_back():
    rng, pieces = np.random.default_rng(0), [*"=<>&_x0 \"'\n\x01é", "<r>", "</r>", "_x000D_"]
    texts = ["".join(rng.choice(pieces, rng.integers(1, 7))) for _ in range(3000)]
    assert [row[0] for row in sheets(workbook({"s": (["t"], [texts])}))["s"][1:]] == texts


def test_a_lone_surrogate_is_spelled_out():
    assert sheets(workbook({"s": (["t"], [["a\ud800"]])}))["s"][1] == [r"a\ud800"]


def test_numbers_are_numbers_unless_a_sheet_would_change_them():
    cells = [1, -2.5, np.int64(3), np.float32(0.5), True, None, math.nan, math.inf, 10**15 + 1, 0]
    read = [row[0] for row in sheets(workbook({"s": (["n"], [cells])}))["s"][1:]]
    assert read == [1, -2.5, 3, 0.5, True, "", "", "inf", "1000000000000001", 0]


@pytest.mark.parametrize(
    ("limit", "fits", "too_large"),
    [
        ("MAX_XLSX_ROWS", [[1, 2]], [[1, 2, 3]]),  # the names take a row
        ("MAX_XLSX_COLUMNS", [[1]] * 3, [[1]] * 4),
        ("MAX_XLSX_CHARACTERS", [["abc"]], [["abcd"]]),
        ("MAX_XLSX_CHARACTERS", [["a😀"]], [["😀😀"]]),  # Excel counts in UTF-16
    ],
)
def test_what_a_sheet_cannot_hold_is_refused(monkeypatch, limit, fits, too_large):
    monkeypatch.setattr(spreadsheet, limit, 3)
    assert workbook({"s": (["n"] * len(fits), fits)})
    with pytest.raises(gt.DataError, match="Write CSV"):
        workbook({"s": (["n"] * len(too_large), too_large)})


def test_the_same_table_gives_the_same_file():
    content = workbook({"s": (["n"], [[1]])})
    assert openpyxl.load_workbook(io.BytesIO(content)).properties.created.year == 2000


@pytest.mark.parametrize("target", ["species", "sex", "body_mass_g"])
@pytest.mark.parametrize(("command", "key"), [("rank", "attributes"), ("segments", "segments")])
def test_a_table_has_the_figures_of_its_json(tmp_path, command, key, target):
    gaintree(command, PENGUINS, "-t", target, "-o", tmp_path / "t.xlsx")
    expected = json.loads(gaintree(command, PENGUINS, "-t", target, "-f", "json").out)[key]
    for row, record in zip(records(tmp_path / "t.xlsx"), expected, strict=True):
        assert row == pytest.approx({k: None if v == "" else v for k, v in record.items()})


@pytest.mark.parametrize("target", ["sex", "body_mass_g"])
def test_an_evaluation_has_its_own_figures_and_no_empty_columns(tmp_path, target):
    gaintree("evaluate", PENGUINS, "-t", target, "-a", "gaintree,cart", "-o", tmp_path / "e.xlsx")
    results = gt.evaluate(PENGUINS, target, algorithm=["gaintree", "cart"])
    for row, result in zip(records(tmp_path / "e.xlsx"), results, strict=True):
        assert None not in row.values()
        name = "auc" if target == "sex" else "r2"
        assert row[name] == pytest.approx(getattr(result, name))
    if target == "sex":
        counts = [[*row.values()][-2:] for row in records(tmp_path / "e.xlsx", 1)[:2]]
        assert counts == results[0].confusion.tolist()


def predicted(tmp_path, file):
    model = gt.train({"x": [1, 2] * 20, "y": ["=1+1", "007"] * 20})
    model.save(tmp_path / "m.json")
    gaintree("predict", tmp_path / "m.json", file, "--probabilities", "-o", tmp_path / "p.xlsx")
    return pd.DataFrame(records(tmp_path / "p.xlsx"), dtype=object).to_dict("list")


def test_predictions_keep_the_cells_of_a_text_file(tmp_path):
    lines = [
        "x,zip,card,price,version,share,day,=head",
        "1,02134,4111111111111111,1.50,3.1,0.30000000000000004,2025-03-04,=A1",
        "2,90210,7,NA,3.10,1e-07,,-1+1",
    ]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    columns = predicted(tmp_path, tmp_path / "t.csv")
    assert columns.pop("probability_007")[1] == pytest.approx(columns.pop("probability_=1+1")[0])
    assert columns == {
        "x": [1, 2],
        "zip": ["02134", "90210"],
        "card": ["4111111111111111", "7"],
        "price": [1.5, "NA"],
        "version": ["3.1", "3.10"],
        "share": [pytest.approx(0.3), 1e-7],
        "day": [datetime.datetime(2025, 3, 4), None],
        "=head": ["=A1", "-1+1"],
        "prediction": ["=1+1", "007"],
    }


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_predictions_keep_the_types_of_a_typed_file(tmp_path, suffix):
    when = [datetime.datetime(2025, 3, 4), datetime.datetime(2025, 3, 5, 6, 7, 8)]
    given = {"x": [1, 2], "code": ["12", "3.10"], "when": when, "paid": [True, False]}
    given["amount"] = [1e-7, 1 / 3]
    getattr(pd.DataFrame(given), "to_excel" if suffix == "xlsx" else "to_parquet")(
        tmp_path / f"t.{suffix}", index=False
    )
    columns = predicted(tmp_path, tmp_path / f"t.{suffix}")
    assert {name: columns[name] for name in given} == given
