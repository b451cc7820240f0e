"""Runs each export where users run it. An engine takes a model and an Arrow table, and returns
the classes and the (rows, classes) probabilities."""

import json
import os
import sqlite3
from contextlib import closing
from functools import cache

import duckdb
import numpy as np
import onnxruntime
import pyarrow as pa
import pytest


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def cells_of(column):
    """Python values, with dates as ISO text, since datetime stops at microseconds."""
    if pa.types.is_temporal(column.type):
        return column.cast(pa.string()).to_pylist()
    return column.to_pylist()


def tuples_of(rows):
    return list(zip(*map(cells_of, rows.columns), strict=True))


def definitions(rows, types, quoted=quoted):
    kinds = ["string", "double", "int64", "bool", "timestamp", "date", "time"]
    named = dict(zip(kinds, types, strict=True))
    return ", ".join(
        f"{quoted(field.name)} {next(named[k] for k in kinds if str(field.type).startswith(k))}"
        for field in rows.schema
    )


def query(connection, model, dialect, probabilities=True, table="cases"):
    select = model.export("sql", dialect=dialect, table=table, probabilities=probabilities)
    found = connection.execute(select).fetchall()
    n = len(model.classes) * probabilities
    shares = np.array([row[len(row) - n :] for row in found], float) if n else None
    return [row[-n - 1] for row in found], shares


def in_duckdb(model, rows, **options):
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'; SET threads = 1")
        connection.from_arrow(rows).create("cases")
        return query(connection, model, "duckdb", **options)


def in_sqlite(model, rows, **options):
    types = ["TEXT COLLATE NOCASE", "REAL", "INTEGER", "INTEGER", "TEXT", "TEXT", "TEXT"]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE cases ({definitions(rows, types)})")
        marks = ", ".join("?" * rows.num_columns)
        connection.executemany(f"INSERT INTO cases VALUES ({marks})", tuples_of(rows))
        return query(connection, model, "sqlite", **options)


def postgres():
    """A connection whose changes are all undone when it is closed."""
    if not os.environ.get("GAINTREE_POSTGRES"):
        pytest.skip("GAINTREE_POSTGRES is not set")
    psycopg = pytest.importorskip("psycopg")
    connection = psycopg.connect(os.environ["GAINTREE_POSTGRES"], client_encoding="UTF8")
    connection.execute("SET TimeZone = 'Asia/Tokyo'; SET jit = off")
    return closing(connection)


def in_postgres(model, rows, **options):
    types = ["TEXT", "FLOAT8", "BIGINT", "BOOLEAN", "TIMESTAMP", "DATE", "TIME"]
    with postgres() as connection:
        connection.execute(f"CREATE TEMP TABLE cases ({definitions(rows, types)})")
        with connection.cursor().copy("COPY cases FROM STDIN") as copy:
            for row in tuples_of(rows):
                copy.write_row(row)
        return query(connection, model, "postgres", **options)


def module_of(model):
    namespace = {}
    exec(compile(model.export("python").encode(), "exported.py", "exec"), namespace)
    return namespace


def in_python(model, rows):
    module = module_of(model)
    records = [dict(zip(rows.column_names, row, strict=True)) for row in tuples_of(rows)]
    if not len(model.classes):
        return [module["predict"](record) for record in records], None
    shares = [list(module["predict_proba"](record).values()) for record in records]
    return [module["predict"](record) for record in records], np.array(shares)


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.export("onnx"), options)


def in_onnx(model, rows):
    feed = {}
    for attribute in model.fitted.schema.attributes:
        column = rows[attribute.name]
        if attribute.is_nominal:
            blank = "<NA>" if "" in attribute.values else ""
            texts = [blank if cell is None else str(cell) for cell in column.to_pylist()]
            feed[attribute.name] = np.array(texts, object)
        elif attribute.kind == "numeric":
            feed[attribute.name] = np.array(column.to_pylist(), float)
        else:
            if attribute.kind == "date" and not attribute.clock:
                column = column.cast(pa.timestamp("ns" if attribute.unit == "ns" else "us"))
            feed[attribute.name] = column.cast(pa.int64()).fill_null(-(2**63)).to_numpy()
    answers, *shares = session_of(model).run(None, feed)
    return answers.tolist(), next(iter(shares), None)


def by_rules(model, rows):
    """Follows the JSON rules as the manual describes them."""
    document = json.loads(model.export("rules", style="json"))
    attributes = {attribute.name: attribute for attribute in model.fitted.schema.attributes}
    columns = {name: _read(attribute, rows[name]) for name, attribute in attributes.items()}

    @cache
    def part(text):
        condition = json.loads(text)
        attribute, cells = attributes[condition["column"]], columns[condition["column"]]
        return np.array([_part(condition, attribute, cell) for cell in cells], float)

    def matched(rule):
        parts = [part(json.dumps(condition)) for condition in rule["conditions"]]
        return np.prod([np.ones(len(rows)), *parts], axis=0)

    if not document["classes"]:
        return sum(matched(rule) * rule["prediction"] for rule in document["rules"]), None
    shares, left = np.zeros((len(rows), len(document["classes"]))), np.ones(len(rows))
    for rule in document["rules"]:
        shares += np.outer(weight := matched(rule), rule["probabilities"])
        left -= weight
    for rule in document["fallbacks"]:
        shares += np.outer(weight := left * matched(rule), rule["probabilities"])
        left -= weight
    assert np.abs(left).max() < 1e-9
    stakes = shares * (document["costs"] or 1)
    first = (stakes >= stakes.max(axis=1, keepdims=True) - model.fitted.tie).argmax(axis=1)
    return [document["classes"][code] for code in first], shares


UNSEEN = object()


def _read(attribute, column):
    """Cells that can be compared with a condition, or None, or UNSEEN."""
    cells = cells_of(column)
    if not attribute.is_nominal:
        return [None if cell is None or cell != cell else _value(attribute, cell) for cell in cells]
    values = dict.fromkeys([None, "", "?"]) | {value: value for value in attribute.values}
    values |= {text: attribute.values[code] for text, code in attribute.spellings}
    return [values.get(cell, UNSEEN) for cell in cells]


def _value(attribute, written):
    if attribute.kind == "date":
        return np.datetime64("1970-01-01 " * attribute.clock + written)
    return float(written) if isinstance(written, str) else written


def _part(condition, attribute, cell):
    """The part of a row that meets a condition."""
    if cell is None or (cell is UNSEEN and "share" in condition):
        return condition.get("share", condition["missing"])
    if "in" in condition or "not_in" in condition:
        return cell in condition["in"] if "in" in condition else cell not in condition["not_in"]
    above = "above" not in condition or cell > _value(attribute, condition["above"])
    return above and ("up_to" not in condition or cell <= _value(attribute, condition["up_to"]))


SQL_ENGINES = {"duckdb": in_duckdb, "sqlite": in_sqlite, "postgres": in_postgres}
ENGINES = {**SQL_ENGINES, "python": in_python, "onnx": in_onnx, "rules": by_rules}
