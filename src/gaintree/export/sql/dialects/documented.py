"""The dialects that follow their vendors' documentation, and that the tests only parse."""

from collections.abc import Sequence

from sqlglot import exp

from gaintree.export.sql.dialects.base import Dialect
from gaintree.schema import Attribute


class Trino(Dialect):
    is_text = "typeof({}) LIKE '%char%'"
    nan = "is_nan({})"
    is_float32 = "typeof({}) = 'real'"
    # A time with no zone, the column's or the literal's, is put into the session's.
    timestamp = (
        "CASE WHEN typeof({1}) LIKE '%with time zone' "
        "THEN TIMESTAMP '{0} UTC' ELSE TIMESTAMP '{0}' END"
    )
    time = "TIME '{0}'"
    places = 9


class Athena(Trino):
    most_bytes = 262_144


class Presto(Trino):
    places = 3


class BigQuery(Dialect):
    not_in_names = r'[\0-\x1f!"$()*,./;?@\[\\\]^`{}~]'
    text_of = "CAST({} AS STRING)"
    exact = "COLLATE({}, '')"
    is_text = "TYPEOF({}) = 'STRING'"
    nan = "IS_NAN({})"
    infinity = "CAST('{}inf' AS FLOAT64)"
    date_column = (
        "IF(TYPEOF({0}) = 'TIMESTAMP', DATETIME(CAST({0} AS TIMESTAMP), 'UTC'), "
        "CAST({0} AS DATETIME))"
    )
    timestamp = "DATETIME '{0}'"
    time = "TIME '{0}'"
    most_bytes = 1_024_000


class Oracle(Dialect):
    """Empty text is NULL."""

    folds_names = False
    name_bytes = 128
    capitalises_names = True
    not_in_names = '[\0"]'
    character = "NCHR({})"
    text_of = "TO_CHAR({})"  # a CLOB cannot be compared as it is
    has_booleans = False
    longest_list = 1_000
    nan = "{} IS NAN"
    is_float32 = "DUMP({}) LIKE 'Typ=100 %'"
    infinity = "{}BINARY_DOUBLE_INFINITY"
    double = "CAST({} AS BINARY_DOUBLE)"
    # DUMP begins with the type's code, and these are the types with a zone.
    timestamp = (
        "CASE WHEN REGEXP_LIKE(DUMP({1}), '^Typ=(181|188|231|232) ') THEN TIMESTAMP '{0} +00:00' "
        "ELSE FROM_TZ(TIMESTAMP '{0}', SESSIONTIMEZONE) END"
    )
    time = None
    places = 9

    def text(self, text: str) -> str:
        if not text:
            raise self.refusal("tell empty text, which is a value of this model, from NULL")
        return super().text(text)

    def real(self, number: float) -> str:
        # Without the d, a literal is a NUMBER, whose range is smaller.
        return super().real(number) if not number or 1e-99 < abs(number) < 1e99 else f"{number!r}d"

    def character_of(self, character: str) -> str:
        # The branches of a CASE must have one character set.
        return f"TO_CHAR({super().character_of(character)})"

    def trimmed(self, attribute: Attribute) -> str:
        return f"NVL({super().trimmed(attribute)}, '?')"

    def blank_literals(self, blanks: Sequence[str]) -> list[str]:
        return super().blank_literals([blank for blank in blanks if blank])

    def select(self, columns: str, table: str, tested: Sequence[Attribute]) -> str:
        return f"SELECT t.*,\n{columns}\nFROM {table} t"


class Redshift(Dialect):
    name_bytes = 127
    text_of = "CAST({} AS VARCHAR(MAX))"
    exact = "COLLATE({}, 'case_sensitive')"
    stop = "|"
    nan = "{} = 'NaN'::FLOAT8"
    infinity = "'{}Infinity'::FLOAT8"
    double = "'{}'::FLOAT8"


class Snowflake(Dialect):
    folds_names = False
    name_bytes = 255
    capitalises_names = True
    exact = "COLLATE({}, 'utf8')"
    is_text = "IS_VARCHAR(TO_VARIANT({}))"
    nan = "{} = 'NaN'::FLOAT"
    infinity = "'{}inf'::FLOAT"
    double = "'{}'::FLOAT"
    timestamp = "'{0} +00:00'"
    places = 9


class TSQL(Dialect):
    name_bytes = 128
    character = "NCHAR({})"
    concatenation = " + "
    text_of = "CAST({} AS NVARCHAR(MAX))"
    exact = "{} COLLATE Latin1_General_100_BIN2"
    stop = "|"
    is_text = "CAST({} AS VARBINARY(1)) > 0x01"  # the byte of a BIT or a small number is 0 or 1
    has_booleans = False
    is_float32 = "SQL_VARIANT_PROPERTY({}, 'BaseType') = 'real'"
    infinity = None
    # A column with no zone is taken as UTC when it meets one.
    timestamp = "CAST('{0} +00:00' AS DATETIMEOFFSET)"
    time = "CAST('{0}' AS TIME)"
    places = 7

    def literal(self, text: str) -> str:
        return exp.National(this=text).sql(self.name)
