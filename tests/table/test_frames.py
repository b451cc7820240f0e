"""Tables in memory."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import gaintree as gt
from gaintree.errors import DataError, UsageError
from gaintree.table.conform import open_rows
from gaintree.table.read import open_table, read_table
from gaintree.table.table import SparseColumns
from tests.preparing import prepare
from tests.table.reading import cells

COLUMNS = {
    "text": ["b", None, "a"],
    "real": [1.5, None, 2.0],
    "whole": [1, None, 3],
    "large": [2**53 + 1, None, 2**53],
    "truth": [True, None, False],
    "day": [dt.date(2024, 1, 2), None, dt.date(1960, 1, 1)],
    "moment": [dt.datetime(2024, 1, 2, 3, 4, 5, tzinfo=dt.UTC), None, None],
    "clock": [dt.time(8, 30), None, dt.time(9)],
    "span": [dt.timedelta(seconds=90), None, dt.timedelta(0)],
    "money": [Decimal("1.10"), None, Decimal("2.00")],
}
READ = COLUMNS | {
    "day": ["2024-01-02", None, "1960-01-01"],
    "moment": ["2024-01-02 03:04:05", None, None],
    "clock": ["08:30:00", None, "09:00:00"],
    "span": [90, None, 0],
    "money": [1.1, None, 2],
}
SOURCES = {
    "dict": lambda: COLUMNS,
    "records": lambda: pa.table(COLUMNS).to_pylist(),
    "arrow": lambda: pa.table(COLUMNS),
    "arrow batch": lambda: pa.record_batch(COLUMNS),
    "arrow chunks": lambda: pa.concat_tables([pa.table(COLUMNS)[:1], pa.table(COLUMNS)[1:]]),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars lazy": lambda: pl.LazyFrame(COLUMNS),
    "pandas objects": lambda: pd.DataFrame(COLUMNS, dtype=object),
    "pandas nullable": lambda: pd.DataFrame({name: pd.array(c) for name, c in COLUMNS.items()}),
    "pandas on arrow": lambda: pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_library_gives_the_same_table(source):
    table = read_table(SOURCES[source]())
    assert cells(table) == READ
    assert table.attributes == read_table(COLUMNS).attributes


def test_parquet_gives_the_same_table(tmp_path):
    path = tmp_path / "a [1]*.parquet"
    frame = pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype).set_axis([7, 3, 5])
    frame.to_parquet(path)
    assert cells(read_table(path)) == READ
    with path.open("rb") as opened:
        assert cells(read_table(opened)) == READ


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.Table.from_pandas])
def test_only_ordered_categories_keep_their_order(convert):
    def attribute(ordered):
        column = pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=ordered)
        return read_table(convert(pd.DataFrame({"x": column}))).attributes[0]

    assert (attribute(True).values, attribute(True).declared) == (("low", "mid", "high"), True)
    assert attribute(False) == read_table({"x": ["low", "high", None]}).attributes[0]


def test_polars_enums_are_declared_and_categories_are_never_numbers():
    frame = pl.DataFrame(
        {"a": ["2", "1"], "b": ["2", "1"]},
        schema={"a": pl.Enum(["3", "2", "1"]), "b": pl.Categorical},
    )
    assert [a.values for a in read_table(frame).attributes] == [("3", "2", "1"), ("1", "2")]


@pytest.mark.parametrize("width", [3, 300])
def test_floats_are_not_copied(width):
    array = np.random.default_rng(0).random((6, width))
    for source in (array, pd.DataFrame(array, copy=False)):
        assert np.shares_memory(prepare(source, [0, 1] * 3).features.columns[1], array)


def test_category_codes_are_not_copied():
    frame = pd.DataFrame({"x": pd.Categorical(list("abab"))})
    assert np.shares_memory(read_table(frame).columns[0], frame["x"].array.codes)


def test_a_sparse_matrix_stays_sparse_and_is_left_as_it_was():
    matrix = sparse.csc_matrix(([0.0, 1.0, 2.0], [0, 1, 1], [0, 1, 3]), shape=(2, 2))
    table = prepare(matrix, ["a", "b"]).features
    assert isinstance(table.columns, SparseColumns)
    assert cells(table) == {"x0": [0, 0], "x1": [0, 3]}
    assert (table.columns.matrix.nnz, matrix.nnz) == (1, 3)


def test_rows_and_arrays():
    assert cells(read_table([["a", 1], ["b", 2]])) == {"x0": ["a", "b"], "x1": [1, 2]}
    assert cells(read_table({"a": "x", "b": 1})) == {"a": ["x"], "b": [1]}
    assert cells(read_table(np.array([(1, "u")], "i4,U1"))) == {"f0": [1], "f1": ["u"]}
    assert cells(read_table(np.ma.masked_equal([[1.0], [2.0]], 2))) == {"x0": [1, None]}


def test_repeated_names_are_numbered():
    assert read_table(pd.DataFrame([[1, 2, 3]], columns=["a", "a", "a_2"])).names == [
        "a",
        "a_3",
        "a_2",
    ]


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ({"a": [1, 2], "b": [1]}, DataError, "'b' has 1 value"),
        ([[1, 2], [1]], DataError, "Row 2 has 1 cell"),
        (np.zeros(3), DataError, "shape"),
        (np.zeros((2, 2), complex), DataError, "Complex"),
        (pd.DataFrame({"a": [[1], [2]]}), DataError, "'a' cannot be read"),
        (3, UsageError, "not int"),
    ],
)
def test_what_is_no_table_is_refused(source, error, message):
    with pytest.raises(error, match=message):
        read_table(source)


def test_verbatim_cells():
    raw = open_table(pl.DataFrame(COLUMNS))
    assert [raw.verbatim(j) for j in range(5)] == list(COLUMNS.values())[:5]


ORDER = ("low", "mid", "high")


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"x": pd.Categorical(["high", "low"], ORDER, ordered=True)}),
        pl.DataFrame({"x": pl.Series(["high", "low"], dtype=pl.Enum(ORDER))}),
    ],
)
def test_ordered_categories_are_so_in_parquet_too(frame, tmp_path):
    save = frame.to_parquet if isinstance(frame, pd.DataFrame) else frame.write_parquet
    save(tmp_path / "t.parquet")
    for source in (frame, tmp_path / "t.parquet"):
        (attribute,) = read_table(source).attributes
        assert (attribute.values, attribute.ordered) == (ORDER, True)


def test_a_named_index_in_parquet_is_only_carried_to_the_predictions(tmp_path):
    frame = pd.DataFrame({"x": [1, 2], "y": ["a", "b"]}, pd.Index(["r1", "r2"], name="id"))
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert read_table(path).names == ["x", "y"]
    assert open_rows(path, prepare(path).schema).names == ["id", "x", "y"]


@pytest.mark.parametrize("cell", [dt.date(2020, 1, 1), pd.Timestamp("2020-01-01"), pd.NA, pd.NaT])
def test_a_dict_of_single_cells_is_one_row(cell):
    assert read_table({"day": cell}).n_rows == 1


@pytest.mark.parametrize("memory", [None, 200])
@pytest.mark.parametrize(
    "cell",
    [
        f"{2**63}::UBIGINT + i::UBIGINT",
        f"{2**60}::HUGEINT + i",
        f"{2**100}::HUGEINT + i",
        f"'{2**127}'::UHUGEINT + i::UHUGEINT",
        f"({2**60} + i)::DECIMAL(38, 0)",
    ],
)
def test_large_whole_numbers_stay_apart(cell, memory):
    rows = duckdb.sql(f"SELECT {cell} x, ['a', 'b'][i + 1] y FROM range(2) t(i), range(20)")
    model = gt.train(rows, "y", memory=memory)
    assert model.predict(rows).tolist() == [y for (y,) in rows.project("y").fetchall()]


def test_numbers_that_would_be_rounded_are_refused():
    with pytest.raises(DataError, match="round"):
        read_table(sparse.csr_array(np.array([[2**53 + 1]])))
    with pytest.raises(DataError, match="round"):
        read_table(pa.table({"x": [Decimal(f"{2**55}.50")]}))


def test_an_interval_in_duckdb_is_a_duration():
    frame = pd.DataFrame({"x": pd.to_timedelta(range(40), "h"), "y": ["a"] * 20 + ["b"] * 20})
    rows = duckdb.from_df(frame)
    assert str(gt.train(rows, "y")) == str(gt.train(frame, "y"))
    assert gt.train(frame, "y").predict(rows).tolist() == frame.y.tolist()
