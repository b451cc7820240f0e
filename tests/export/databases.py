"""MySQL or MariaDB, ClickHouse and Spark, each in a session whose zone is not UTC.

They are slower to start than the other engines, so one session serves a module of tests.
"""

import json
import os
import re
from contextlib import closing, contextmanager
from importlib import import_module

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from tests.export.engines import definitions, query, tuples_of
from tests.spark import spark_session


class Database:
    """Holds one table, `cases`."""

    def execute(self, sql):
        self.found = self.rows_of(sql)
        return self

    def fetchall(self):
        return self.found

    def run(self, model, rows, zoned=False, **options):
        """An engine. `zoned` holds timestamps in the type that has a zone."""
        self.load(rows, zoned)
        return query(self, model, self.name, **options)

    def holdable(self, rows):
        """The rows, without the cells that the engine has no way to hold."""
        return rows


class MySQL(Database):
    name = "mysql"

    def __init__(self, connection):
        self.cursor = connection.cursor()
        self.execute("SET time_zone = '+09:00'")

    def rows_of(self, sql):
        self.cursor.execute(sql)
        return list(self.cursor.fetchall())

    def holdable(self, rows):
        return _without(rows, pa.types.is_floating, lambda column: pc.invert(pc.is_finite(column)))

    @contextmanager
    def _filling(self, columns):
        self.execute("DROP TEMPORARY TABLE IF EXISTS cases")
        self.execute(f"CREATE TEMPORARY TABLE cases ({columns}) CHARACTER SET utf8mb4")
        self.execute("SET time_zone = '+00:00'")
        yield
        self.execute("SET time_zone = '+09:00'")

    def load(self, rows, zoned):
        timestamp = "TIMESTAMP(6) NULL" if zoned else "DATETIME(6)"
        types = ["TEXT", "DOUBLE", "BIGINT", "BOOLEAN", timestamp, "DATE", "TIME(6)"]
        with self._filling(definitions(rows, types, _in_backticks)):
            marks = ", ".join(["%s"] * rows.num_columns)
            self.cursor.executemany(f"INSERT INTO cases VALUES ({marks})", tuples_of(rows))

    def fill(self, column_type, literals):
        with self._filling(f"x {column_type}"):
            self.execute(f"INSERT INTO cases VALUES {', '.join(f'({x})' for x in literals)}")


class ClickHouse(Database):
    name = "clickhouse"

    def __init__(self, session, folder):
        self.session, self.file = session, folder / "cases.parquet"
        self.execute("SET session_timezone = 'Asia/Tokyo', max_threads = 1")
        self.execute("SET use_structure_from_insertion_table_in_table_functions = 0")
        self.execute("SET output_format_json_quote_64bit_integers = 0")

    def rows_of(self, sql):
        if advice := re.match(r"/\* First run: (.*?) \*/", sql):
            self.session.query(advice[1])
        lines = self.session.query(sql, "JSONCompactEachRow").bytes().splitlines()
        return [json.loads(line) for line in lines]

    def load(self, rows, zoned):
        zone = ", 'America/Lima'" if zoned else ""
        for i, field in enumerate(rows.schema):
            if pa.types.is_time(field.type):
                rows = rows.set_column(i, field.name, rows[i].cast(pa.string()))
        nanoseconds = any(field.type == pa.timestamp("ns") for field in rows.schema)
        timestamp = f"DateTime64({9 if nanoseconds else 6}{zone})"
        types = ["String", "Float64", "Int64", "Bool", timestamp, "Date32", "String"]
        types = [f"Nullable({name})" for name in types]
        columns = definitions(rows, types, lambda name: _in_backticks(name.replace("\\", "\\\\")))
        pq.write_table(rows.rename_columns([f"c{i}" for i in range(rows.num_columns)]), self.file)
        self.execute(f"CREATE OR REPLACE TABLE cases ({columns}) ENGINE = Memory")
        self.execute(f"INSERT INTO cases SELECT * FROM file('{self.file}')")

    def fill(self, column_type, literals):
        self.execute(f"CREATE OR REPLACE TABLE cases (x {column_type}) ENGINE = Memory")
        self.execute(f"INSERT INTO cases VALUES {', '.join(f'({x})' for x in literals)}")


class Spark(Database):
    name = "spark"

    def __init__(self, session):
        self.session = session

    def rows_of(self, sql):
        found = self.session.sql(sql)
        return tuples_of(found.toDF(*map(str, range(len(found.columns)))).toArrow())

    def load(self, rows, zoned):
        from pyspark.sql.pandas.types import from_arrow_schema

        for i, field in enumerate(rows.schema):
            if pa.types.is_time(field.type):
                rows = rows.set_column(i, field.name, rows[i].cast(pa.string()))
            elif pa.types.is_timestamp(field.type) and zoned:
                rows = rows.set_column(i, field.name, rows[i].cast(pa.timestamp("us", "UTC")))
        schema = from_arrow_schema(rows.schema, prefer_timestamp_ntz=True)
        self.session.createDataFrame(rows, schema).createOrReplaceTempView("cases")

    def fill(self, column_type, literals):
        values = ", ".join(f"(CAST({x} AS {column_type}))" for x in literals)
        self.session.sql(f"FROM VALUES {values} t(x) SELECT x").createOrReplaceTempView("cases")


def _in_backticks(name):
    return "`" + name.replace("`", "``") + "`"


def _without(rows, has_type, unwanted):
    for i, field in enumerate(rows.schema):
        if has_type(field.type):
            rows = rows.set_column(i, field.name, pc.if_else(unwanted(rows[i]), None, rows[i]))
    return rows


@contextmanager
def mysql(folder):
    if not os.environ.get("GAINTREE_MYSQL"):
        pytest.skip("GAINTREE_MYSQL is not set")
    settings = dict(setting.split("=") for setting in os.environ["GAINTREE_MYSQL"].split())
    settings["port"] = int(settings["port"])
    with import_module("pymysql").connect(**settings, charset="utf8mb4") as connection:
        yield MySQL(connection)


@contextmanager
def clickhouse(folder):
    load = import_module if os.environ.get("GAINTREE_TEST_CLICKHOUSE") else pytest.importorskip
    with closing(load("chdb.session").Session(str(folder / "data"))) as session:
        yield ClickHouse(session, folder)


@contextmanager
def spark(folder):
    with spark_session("local[1]", folder, {"spark.sql.session.timeZone": "Asia/Tokyo"}) as session:
        yield Spark(session)


DATABASES = {"mysql": mysql, "clickhouse": clickhouse, "spark": spark}
