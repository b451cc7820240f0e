"""The dialects, by name."""

from gaintree.errors import UsageError, suggest
from gaintree.export.sql.dialects import documented, tested
from gaintree.export.sql.dialects.base import Dialect

_TESTED = (
    tested.DuckDB("duckdb"),
    tested.SQLite("sqlite"),
    tested.PostgreSQL("postgres"),
    tested.MySQL("mysql"),
    tested.ClickHouse("clickhouse"),
    tested.Spark("spark"),
)
_DOCUMENTED = (
    documented.Athena("athena"),
    documented.BigQuery("bigquery"),
    tested.Spark("databricks"),
    documented.Oracle("oracle"),
    documented.Presto("presto"),
    documented.Redshift("redshift"),
    documented.Snowflake("snowflake"),
    documented.Trino("trino"),
    documented.TSQL("tsql"),
)
_DIALECTS = {dialect.name: dialect for dialect in (*_TESTED, *_DOCUMENTED)}
_ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}
DIALECTS = tuple(_DIALECTS)
TESTED = tuple(dialect.name for dialect in _TESTED)


def dialect_named(name: str) -> Dialect:
    known = _ALIASES.get(name.lower(), name.lower())
    if known not in _DIALECTS:
        raise UsageError(
            f"There is no dialect {name!r}.{suggest(name, DIALECTS)} "
            f"The dialects are {', '.join(DIALECTS)}."
        )
    return _DIALECTS[known]
