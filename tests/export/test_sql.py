"""SQL on tables as people really have them, and what it refuses."""

import csv
import datetime as dt
import math
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gaintree as gt
from gaintree.export.sql.dialects import DIALECTS, dialect_named
from tests.export.cases import split_between
from tests.export.engines import postgres, query
from tests.export.harness import check, each_algorithm, each_sql_engine, small
from tests.support import AWKWARD_LABELS


@pytest.fixture
def connection(engine):
    if engine == "postgres":
        opened = postgres()
    else:
        opened = closing(duckdb.connect() if engine == "duckdb" else sqlite3.connect(":memory:"))
    with opened as connection:
        if engine == "duckdb":
            connection.execute("SET TimeZone = 'Asia/Tokyo'")
        yield connection


def classes_in(connection, engine, model, column_type, literals):
    connection.execute(f"CREATE TEMP TABLE cases (x {column_type})")
    connection.execute(f"INSERT INTO cases VALUES {', '.join(f'({x})' for x in literals)}")
    return "".join(query(connection, model, engine)[0])


@pytest.fixture
def messy_file(tmp_path):
    random = np.random.default_rng(0)
    choices = {
        "size": ["9", "10", "100", "2.5", ""],
        "member": ["yes", "no", ""],
        "windy": ["TRUE", "FALSE"],
        "floor": ["1", "2", "10", ""],
        "since": ["2024-01-02", "2024-11-30", "2023-05-05", ""],
        "region": ["EU", "NA", "?", "", "APAC"],
    }
    picks = {name: random.integers(len(cells), size=300) for name, cells in choices.items()}
    columns = [np.take(choices[name], picked) for name, picked in picks.items()]
    labels = np.take(["low", "mid", "high"], sum(picks.values()) // 4 % 3)
    with (tmp_path / "messy.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*choices, "y"], *zip(*columns, labels, strict=True)])
    return tmp_path / "messy.csv"


@each_algorithm
def test_on_a_file_as_duckdb_types_it(messy_file, algorithm):
    model = gt.train(messy_file, "y", nominal=["floor"], **small(algorithm))
    with duckdb.connect() as connection:
        cases = connection.read_csv(str(messy_file))
        assert list(map(str, cases.types[:5])) == ["DOUBLE", "BOOLEAN", "BOOLEAN", "BIGINT", "DATE"]
        cases.create("cases")
        assert query(connection, model, "duckdb")[0] == model.predict(messy_file).tolist()


@each_algorithm
def test_on_a_file_as_the_sqlite_shell_imports_it(messy_file, algorithm):
    model = gt.train(messy_file, "y", nominal=["floor"], **small(algorithm))
    names, *rows = csv.reader(messy_file.read_text().splitlines())
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE cases ({' TEXT, '.join(names)} TEXT)")
        connection.executemany(f"INSERT INTO cases VALUES ({', '.join('?' * len(names))})", rows)
        assert query(connection, model, "sqlite")[0] == model.predict(messy_file).tolist()


@each_sql_engine
@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_case_counts_whatever_the_collation(connection, engine, algorithm):
    values = list("abcdefghABCDEFGH")
    model = gt.train({"x": values * 3}, list("L" * 8 + "H" * 8) * 3, algorithm=algorithm)
    collation = "NOCASE"
    if engine == "postgres":
        settings = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        connection.execute(f"CREATE COLLATION pg_temp.nocase ({settings})")
        collation = "pg_temp.nocase"
    literals = [f"'{value}'" for value in values]
    found = classes_in(connection, engine, model, f"TEXT COLLATE {collation}", literals)
    assert found == "L" * 8 + "H" * 8


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_an_enum_that_lacks_some_of_the_values(connection, engine):
    model = gt.train({"x": list("abc") * 5}, list("LHM") * 5, algorithm="id3")
    connection.execute("CREATE TYPE letter AS ENUM ('b', 'a')")
    assert classes_in(connection, engine, model, "letter", ["'a'", "'b'"]) == "LH"


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_a_float32_column_is_not_compared_in_float32(connection, engine):
    assert float(np.float32(2.45)) > 2.45
    assert classes_in(connection, engine, split_between(1.9, 3.0), "REAL", ["2.45", "2.4"]) == "HL"


@each_sql_engine
def test_a_decimal_column_on_the_threshold(connection, engine):
    model = split_between(1.9, 3.0)
    assert classes_in(connection, engine, model, "DECIMAL(9, 3)", ["2.45", "2.451"]) == "LH"


@each_sql_engine
def test_large_integers_against_a_model_of_doubles(connection, engine):
    model = split_between(2.0**60 - 1024, 2.0**60 + 1024)
    assert classes_in(connection, engine, model, "BIGINT", [2**60, 2**60 + 1]) == "LH"


@each_sql_engine
def test_times_with_a_zone_are_compared_in_utc(connection, engine):
    model = split_between(dt.datetime(2024, 5, 1, 11), dt.datetime(2024, 5, 1, 13))
    times = ["T12:00:00Z", " 14:00:00+02:00", "T14:00:00.000+02:00", "T11:59:59.9999Z"]
    times += ["T12:00:00.000001Z", " 07:00:01-05:00", " 07:00:00.5-05:00"]
    literals = [f"'2024-05-01{time}'" for time in times]
    assert classes_in(connection, engine, model, "TIMESTAMPTZ", literals) == "LLLLHHH"


@each_sql_engine
def test_a_date_column_against_a_threshold_at_noon(connection, engine):
    model = split_between(dt.datetime(2024, 5, 1, 11), dt.datetime(2024, 5, 1, 13))
    assert classes_in(connection, engine, model, "DATE", ["'2024-05-01'", "'2024-05-02'"]) == "LH"


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.floats(allow_nan=False) | st.decimals(-999, 999, places=6).map(float))
@example(5e-324)
@example(-math.inf)
def test_sqlite_reads_each_threshold_to_the_last_bit(number):
    with closing(sqlite3.connect(":memory:")) as connection:
        literal = dialect_named("sqlite").number(number)
        assert connection.execute(f"SELECT {literal}").fetchone() == (number,)


def test_sqlite_reads_short_decimals_that_round_twice():
    numbers = (np.random.default_rng(0).integers(1, 10**7, 20_000) / 10**6).tolist()
    with closing(sqlite3.connect(":memory:")) as connection:
        literals = map(dialect_named("sqlite").number, numbers)
        assert [connection.execute(f"SELECT {x}").fetchone()[0] for x in literals] == numbers


@each_sql_engine
@each_algorithm
def test_the_expression_fits_into_a_query(connection, engine, algorithm):
    model = gt.train({"x": [1.0, 2.0, 3.0] * 20}, list("ABC") * 20, **small(algorithm))
    expression = model.export("sql", dialect=engine)
    connection.execute("CREATE TEMP TABLE cases (x DOUBLE PRECISION)")
    connection.execute("INSERT INTO cases VALUES (1), (2), (3), (3)")
    counted = f"SELECT {expression}, count(*) FROM cases WHERE {expression} <> 'A' GROUP BY 1"
    assert sorted(connection.execute(counted).fetchall()) == [("B", 1), ("C", 2)]


@each_sql_engine
def test_an_absent_column_is_an_error(connection, engine):
    connection.execute("CREATE TEMP TABLE cases (other TEXT)")
    with pytest.raises(Exception, match="column"):
        query(connection, split_between("a", "b"), engine)


@each_sql_engine
def test_table_and_result_names_are_quoted_and_distinct(connection, engine):
    labels = ["a", "A", "x" * 70 + "1", "x" * 70 + "2"]
    model = gt.train({"prediction": [1.0, 2, 3, 4] * 5}, labels * 5, algorithm="cart")
    connection.execute('CREATE TEMP TABLE "my ""order" (prediction REAL)')
    table = {"postgres": "pg_temp"}.get(engine, "temp") + '.my "order'
    select = model.export("sql", dialect=engine, table=table, probabilities=True)
    names = [column[0] for column in connection.execute(select).description]
    assert names[:3] == ["prediction", "prediction_2", "probability_A"]
    assert len(set(names if engine == "postgres" else map(str.lower, names))) == 6


def test_names_that_an_engine_cannot_tell_apart_are_refused():
    rows = {"size": [1.0] * 10, "SIZE": [1.0, 2.0] * 5}
    model = gt.train(rows, list("NY" * 5), algorithm="cart")
    for dialect in ("duckdb", "sqlite"):
        with pytest.raises(gt.DataError, match=r"'size' and 'SIZE' have one name.*Rename"):
            model.export("sql", dialect=dialect)
    long = gt.train({"é" * 32 + name: rows[name] for name in rows}, list("NY" * 5))
    with pytest.raises(gt.DataError, match="one name in postgres"):
        long.export("sql", dialect="postgres")
    for engine in ("python", "onnx", "postgres"):
        check(engine, model, pa.table(rows))


def test_text_with_nul_is_refused():
    with pytest.raises(gt.DataError, match="NUL"):
        split_between("a\0b", "a\0c").export("sql")


def test_an_unknown_dialect_names_the_nearest():
    with pytest.raises(gt.UsageError, match="Did you mean 'postgres'"):
        split_between(1, 2).export("sql", dialect="postgre")


def test_numbers_that_sql_cannot_read_as_written_get_a_notice(tmp_path, caplog):
    (tmp_path / "shares.csv").write_text("share,y\n" + "10%,N\n40%,Y\n" * 10)
    gt.train(tmp_path / "shares.csv").export("sql")
    assert "0.4, not 40%" in caplog.text


@pytest.mark.parametrize(("dialect", "warned"), [("Trino", True), ("MariaDB", False)])
def test_a_dialect_that_is_not_run_here_says_so(dialect, warned, caplog):
    split_between(1, 2).export("sql", dialect=dialect)
    assert ("not tested" in caplog.text) == warned


@each_algorithm
@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses_and_keeps_text_as_text(dialect, algorithm):
    texts = [*AWKWARD_LABELS[:-1], "back\\"]
    name = {"bigquery": "a' b", "oracle": "a']` b"}.get(dialect, "a'\"]` b")
    rows = {name: texts * 8, "DAY": [dt.date(2024, 1, 1 + i // 36) for i in range(72)]}
    labels = [f"{text}{day.day}" for text, day in zip(*rows.values(), strict=True)]
    model = gt.train(rows, labels, **small(algorithm))
    select = sqlglot.parse_one(model.export("sql", dialect=dialect, table="t"), dialect)
    assert {column.name for column in select.find_all(sqlglot.exp.Column)} >= set(rows)
    assert {node.this for node in select.walk() if isinstance(node.this, str)} >= set(labels[:8])
    assert not select.find(sqlglot.exp.Subquery) or dialect in ("sqlite", "postgres")


@each_sql_engine
@pytest.mark.parametrize("values", [("yes", "no"), ("true", "false")])
def test_words_of_truth_are_exact_in_a_text_column(connection, engine, values):
    model = gt.train({"x": [values[0]] * 20 + [values[1]] * 10}, list("L" * 20 + "H" * 10))
    column_type = "TEXT" if engine == "postgres" else "TEXT COLLATE NOCASE"
    literals = [f"'{cell}'" for cell in (*values, values[1].upper(), "FALSE")]
    assert classes_in(connection, engine, model, column_type, literals) == "LHLL"


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
@pytest.mark.parametrize("column_type", ["BOOLEAN", "INTEGER"])
def test_words_of_truth_in_a_typed_column(connection, engine, column_type):
    model = split_between("no", "yes")
    assert classes_in(connection, engine, model, column_type, ["'0'", "'1'"]) == "LH"


@pytest.mark.parametrize(
    ("dialect", "cells", "reason"),
    [
        ("clickhouse", (dt.date(1800, 1, 1), dt.date(1801, 1, 1)), "as far off as 1800"),
        ("oracle", (dt.time(1), dt.time(2)), "times of day"),
        ("mysql", (dt.datetime(2024, 5, 1, 11), dt.datetime(2024, 5, 1, 13)), "zone.*--table"),
    ],
)
def test_what_an_engine_cannot_do_exactly_is_refused(dialect, cells, reason):
    with pytest.raises((gt.DataError, gt.UsageError), match=reason):
        split_between(*cells).export("sql", dialect=dialect)


@pytest.mark.parametrize(("dialect", "name"), [("spark", "${x}"), ("bigquery", "a`b")])
def test_a_name_that_the_engine_would_misread_is_refused(dialect, name):
    with pytest.raises(gt.DataError, match="cannot name the column"):
        gt.train({name: [1, 2] * 10}, list("LH" * 10)).export("sql", dialect=dialect)


def test_sql_keeps_to_what_the_vendors_document():
    values = [f"v{i}" for i in range(4100)]
    model = gt.train({"size": values * 2}, [i % 2 for i in range(4100)] * 2, algorithm="id3")
    oracle = sqlglot.parse_one(model.export("sql", dialect="oracle", table="birds"), "oracle")
    assert max(len(test.expressions) for test in oracle.find_all(sqlglot.exp.In)) == 1000
    assert oracle.sql("oracle").startswith("SELECT t.*,")
    assert '"SIZE"' in model.export("sql", dialect="snowflake")
    assert "N'v1|'" in model.export("sql", dialect="tsql")


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
@pytest.mark.parametrize(("column_type", "expected"), [("REAL", "LLH"), ("FLOAT8", "LHH")])
def test_c45_meets_its_threshold_in_a_column_of_float32(connection, engine, column_type, expected):
    model, cells = split_between(0.6, 1.0, algorithm="c45"), [0.6, float(np.float32(0.6)), 0.61]
    assert classes_in(connection, engine, model, column_type, [f"'{x}'" for x in cells]) == expected
