"""The Python and ONNX exports, fed as their users feed them."""

import csv
import datetime as dt
import json
import subprocess
import sys

import numpy as np
import onnx
import pandas as pd
import pytest

import gaintree as gt
from tests.export.engines import module_of, session_of
from tests.export.harness import each_algorithm, small
from tests.support import TEXTBOOK


@pytest.fixture
def frame():
    """Columns with each of pandas' blanks, and a class that depends on all of them."""
    random, n = np.random.default_rng(1), 200
    pools = {
        "size": pd.Series([1.5, 2.5, np.nan], dtype="float32"),
        "count": pd.Series([2**53, 2**53 + 1, None], dtype="Int64"),
        "member": pd.Series([True, False, None], dtype="boolean"),
        "colour": pd.Series(["red", "blue", None], dtype="category"),
        "floor": pd.Series([1, 2, None], dtype="category"),
        "seen": pd.Series(
            ["2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00.000000002", None],
            dtype="datetime64[ns, Asia/Tokyo]",
        ),
        "wait": pd.Series(["1s", "1h", None], dtype="timedelta64[s]"),
    }
    picks = random.integers(3, size=(len(pools), n))
    columns = {k: pools[k][p].reset_index(drop=True) for k, p in zip(pools, picks, strict=True)}
    return pd.DataFrame(columns).assign(y=picks.sum(axis=0) // 2 % 3)


@each_algorithm
def test_python_reads_the_rows_of_a_frame(frame, algorithm):
    model = gt.train(frame, "y", **small(algorithm))
    predict = module_of(model)["predict"]
    expected = model.predict(frame).tolist()
    assert [predict(row) for row in frame.to_dict("records")] == expected
    assert [predict(row) for _, row in frame.iterrows()] == expected


@each_algorithm
@pytest.mark.parametrize("name", ["golf_missing", "restaurant", "weather_numeric"])
def test_python_reads_the_rows_of_the_csv_module(name, algorithm):
    path = TEXTBOOK / f"{name}.csv"
    model = gt.train(path, **small(algorithm))
    rows = csv.DictReader(path.read_text().splitlines())
    assert list(map(module_of(model)["predict"], rows)) == model.predict(path).tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["2,5", "987", "1.234", "12.000,25"],
        ["2.5", "987", "1,234", "12,000.25"],
        ["1.1%", "1.2%", "40%", "-3%"],
        ["$5", "$1,200.50", "-$7", "$90"],
        ["5,50 €", "1.200,00 €", "7,25 €", "90,00 €"],
        ["31/12/2023", "1/2/2024", "02/01/2024", "13/02/2024"],
        ["12/31/2023 23:00", "1/2/2024 09:30", "02/01/2024 10:00", "02/01/2024 10:01"],
    ],
)
def test_python_reads_numbers_and_dates_as_the_training_file_wrote_them(cells, tmp_path):
    lines = [f"{cell};{label}" for cell, label in zip([*cells, ""], "ABCDE", strict=True)]
    (tmp_path / "written.csv").write_text("\n".join(["x;y", *lines * 5]), encoding="utf-8")
    model = gt.train(tmp_path / "written.csv", algorithm="cart")
    assert not model.fitted.schema.attributes[0].is_nominal
    predict = module_of(model)["predict"]
    assert [predict({"x": cell}) for cell in [*cells, ""]] == list("ABCDE")


@pytest.mark.parametrize(
    "cells",
    [
        ["39.1 mm", "40 mm", "41.5mm", "1,200 mm"],
        ["950", "125K", "1.2M", "3K"],
        ["$1.5M", "$2M", "$900K", "$12K"],
    ],
)
def test_python_reads_the_units_of_the_training_file(cells, tmp_path):
    lines = [f"{cell};{label}" for cell, label in zip(cells, "ABCD", strict=True)]
    (tmp_path / "units.csv").write_text("\n".join(["x;y", *lines * 5]))
    model = gt.train(tmp_path / "units.csv", algorithm="cart", numeric=["x"])
    predict = module_of(model)["predict"]
    assert [predict({"x": cell}) for cell in cells] == list("ABCD")


@pytest.mark.parametrize("cell", ["5 mm", "5 km", "5K", "5%"])
def test_python_refuses_a_unit_that_training_did_not_have(cell, tmp_path):
    (tmp_path / "lengths.csv").write_text("x,y\n" + "1 m,N\n9 m,Y\n" * 5)
    predict = module_of(gt.train(tmp_path / "lengths.csv", numeric=["x"]))["predict"]
    assert predict({"x": "8 m"}) == "Y"
    with pytest.raises(ValueError, match="'x' cannot hold"):
        predict({"x": cell})


def test_python_needs_no_package(tmp_path):
    rows = {"day": [dt.date(2024, 1, 1), dt.date(2024, 1, 3)] * 10, "x": [1, 1, 2, 2] * 5}
    gt.train(rows, list("ABCD" * 5), algorithm="cart").export(tmp_path / "exported.py")
    program = "import exported; print(exported.predict({'day': '2024-01-03', 'x': 2}))"
    command = [sys.executable, "-S", "-E", "-c", program]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "D\n"


def test_python_names_a_cell_or_column_that_it_cannot_use():
    predict = module_of(gt.train({"x": [1, 2] * 5}, list("NY" * 5), algorithm="cart"))["predict"]
    with pytest.raises(ValueError, match="Column 'x' cannot hold '12O'"):
        predict({"x": "12O"})
    with pytest.raises(KeyError, match="x"):
        predict({"X": 1})


@pytest.mark.parametrize("algorithm", ["gaintree", "id3", "cart", "forest"])
def test_onnx_takes_the_columns_of_a_frame(frame, algorithm):
    frame = frame.drop(columns="wait")
    model = gt.train(frame, "y", **small(algorithm))
    onnx.checker.check_model(model.export("onnx"), full_check=True)
    feed = {name: frame[name].to_numpy(object) for name in ("member", "colour", "floor")} | {
        "size": frame["size"].to_numpy(float),
        "count": frame["count"].to_numpy("int64", na_value=-(2**63)),
        "seen": frame["seen"].to_numpy("datetime64[ns]").view("int64"),
    }
    session = session_of(model)
    assert [given.name for given in session.get_inputs()] == model.columns
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == model.classes
    (labels,) = session.run(["label"], feed)
    assert labels.tolist() == model.predict(frame).tolist()
    _, probabilities = session.run(None, {name: cells[:0] for name, cells in feed.items()})
    assert probabilities.shape == (0, 3)


def test_onnx_takes_booleans_where_the_training_file_had_words():
    model = gt.train({"x": ["TRUE", "FALSE"] * 5}, list("YN" * 5), algorithm="id3")
    (labels,) = session_of(model).run(["label"], {"x": np.array([True, False], object)})
    assert labels.tolist() == model.predict({"x": [True, False]}).tolist() == ["Y", "N"]


def test_onnx_refuses_c45_and_names_the_other_learners():
    with pytest.raises(gt.UsageError, match="gaintree, cart, id3 or forest"):
        gt.train(TEXTBOOK / "play_tennis.csv", algorithm="c45").export("onnx")


def test_onnx_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(gt.UsageError, match=r"gaintree\[onnx\]"):
        gt.train(TEXTBOOK / "play_tennis.csv").export("onnx")
