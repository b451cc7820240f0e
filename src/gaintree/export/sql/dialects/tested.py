"""The dialects whose engines the tests run."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from gaintree.errors import UsageError
from gaintree.export.categories import codes_by_meaning, codes_by_text, is_of_one_type
from gaintree.export.sql.dialects.base import CONTROL, Dialect
from gaintree.notices import listing, notice
from gaintree.read.numbers import EXACT_WHOLE
from gaintree.schema import Attribute, Label


class DuckDB(Dialect):
    character = "chr({})"
    text_of = "{}::TEXT"
    exact = "{} COLLATE C"
    is_text = "regexp_matches(typeof({}), 'VARCHAR|ENUM')"
    nan = "isnan({})"
    is_float32 = "typeof({}) = 'FLOAT'"
    places = 9
    choice = (
        "[{answers}][list_transform([[\n{numbers}\n]], lambda sums: list_position("
        "list_transform(sums, lambda p: p >= list_max(sums) - {tie}), TRUE))[1]]"
    )


class _WithSubqueries(Dialect):
    """Engines with no lambdas, in which a subquery at any depth can read the outer row."""

    # Stops the planner from copying a subquery's sums into every place that names them.
    fence = ""

    def first_highest(self, numbers: Sequence[str], tie: float, answers: Sequence[str]) -> str:
        if len(numbers) <= 3:  # writing two of them twice costs less than a subquery
            return super().first_highest(numbers, tie, answers)
        names = [f"p{i}" for i in range(len(numbers))]
        columns = ",\n".join(
            f"{number} AS {name}" for number, name in zip(numbers, names, strict=True)
        )
        whens = "".join(
            f"  WHEN {name} >= least_best THEN {answer}\n"
            for name, answer in zip(names, answers, strict=True)
        )
        return (
            f"(SELECT CASE\n{whens}END FROM (\n"
            f"SELECT sums.*, {self.highest(names)} - {self.real(tie)} AS least_best FROM (SELECT\n"
            f"{columns}{self.fence}) sums{self.fence}) best)"
        )


class PostgreSQL(_WithSubqueries):
    folds_names = False
    name_bytes = 63
    text_of = "{}::TEXT"
    exact = '{} COLLATE "C"'
    is_text = "pg_typeof({})::TEXT NOT IN ('boolean', 'smallint', 'integer', 'bigint')"
    nan = "{} = 'NaN'::FLOAT8"
    is_float32 = "pg_typeof({}) = 'real'::regtype"
    infinity = "'{}Infinity'::FLOAT8"
    double = "{}::FLOAT8"
    fence = " OFFSET 0"

    def _escaping(self, text: str) -> str:
        if not ("\\" in text or re.search(CONTROL, text)):
            return self.literal(text)
        # This form does not depend on standard_conforming_strings.
        escaped = text.replace("\\", "\\\\").replace("'", "''")
        return "E'" + re.sub(CONTROL, lambda m: f"\\u{ord(m[0]):04x}", escaped) + "'"

    def number(self, number: float) -> str:
        # A decimal is converted exactly when it meets a REAL or DOUBLE PRECISION column.
        return repr(number) if math.isfinite(number) else super().number(number)


class SQLite(_WithSubqueries):
    """Any column can hold any value, and the shell's `.import` makes them all text."""

    character = "char({})"
    text_of = "CAST({} AS TEXT)"
    exact = "{} COLLATE BINARY"
    infinity = "{}9e999"
    # datetime() moves to UTC but rounds the decimals, so they are taken off and put back.
    date_column = (
        "iif(instr({0}, '.'), datetime(substr({0}, 1, 19) || ltrim(substr({0}, 20), "
        "'.0123456789')) || rtrim(substr({0}, 20), 'Z'), datetime({0}))"
    )
    timestamp = "{}"
    clock_column = "time(substr({0}, 1, 8)) || substr({0}, 9)"
    time = "{}"
    places = 9
    greatest = "max"

    def quoted(self, name: str) -> str:
        # In double quotes, the name of a column that does not exist would be read as a string.
        return "`" + name.replace("`", "``") + "`"

    def number(self, number: float) -> str:
        if math.isinf(number):
            return super().number(number)
        return repr(number) if _is_easy_to_read(number) else _in_binary(number)

    def threshold(self, attribute: Attribute, cut: float) -> str:
        literal = super().threshold(attribute, cut)
        if attribute.kind == "date":
            # With every decimal written out, text order is time order however a value ends.
            seconds, _, decimals = literal.partition(".")
            return f"'{seconds}.{decimals:0<10}'"
        # The cast makes SQLite compare a text column as numbers.
        return f"CAST({literal} AS {'INTEGER' if literal.lstrip('-').isdigit() else 'REAL'})"

    def is_nan(self, attribute: Attribute) -> str | None:
        # SQLite has no NaN, but text such as '' and 'NA' sorts above every number.
        if attribute.kind == "date":
            return None
        return f"{self.value(attribute)} > CAST(9e999 AS REAL)"

    def category(self, attribute: Attribute) -> tuple[str, list[tuple[str, int]]]:
        values = attribute.values
        # A truth value may be stored as a number or as a word.
        truths = [(m, code) for m, code in codes_by_meaning(attribute).items() if type(m) is bool]
        labels: list[tuple[Label, int]] = [*codes_by_text(attribute).items(), *truths]
        if not truths and is_of_one_type(values) and not isinstance(values[0], str):
            labels = [(value, code) for code, value in enumerate(values)]
        column = self.exactly(self.identifier(attribute.name))
        return column, [(self.label(label), code) for label, code in labels]


class MySQL(Dialect):
    """And MariaDB. A BOOLEAN is a number, and text that meets a number is quietly read as 0."""

    name_bytes = 255  # of a result's name
    not_in_names = "[\0\U00010000-\U0010ffff]"
    escaped = CONTROL + r"|\\"  # what a backslash means depends on sql_mode
    text_of = "CONVERT({} USING utf8mb4)"
    exact = "CAST({} AS BINARY)"
    is_text = "CHARSET({}) <> 'binary'"
    truth_texts = ("'1', X'01'", "'0', X'00'")  # the second is of a BIT
    is_float32 = "CONCAT({0}) + 0 <> {0}"  # only a FLOAT loses digits as text
    infinity = None
    timestamp = "TIMESTAMP '{0}'"
    time = "TIME '{0}'"

    def character_of(self, character: str) -> str:
        # ASCII mixes with text of any collation.
        encoding = "ascii" if character.isascii() else "utf8mb4"
        return f"CHAR(0x{character.encode().hex()} USING {encoding})"

    def joined(self, texts: Sequence[str]) -> str:
        return f"CONCAT({', '.join(texts)})"

    def convertible(self, text: str) -> str:
        return self.exact.format(self.text(text))

    def category(self, attribute: Attribute) -> tuple[str, list[tuple[str, int]]]:
        if {type(value) for value in attribute.values} != {bool}:
            return super().category(attribute)
        literals = [(self.text(text), code) for text, code in codes_by_text(attribute).items()]
        for code, value in enumerate(attribute.values):
            literals += [(text, code) for text in self.truth_texts[not value].split(", ")]
        return self.exactly(self.as_text(attribute)), literals

    def select(self, columns: str, table: str, tested: Sequence[Attribute]) -> str:
        if not any(a.kind == "date" and not a.clock for a in tested):
            return super().select(columns, table, tested)
        # A TIMESTAMP is read in the session's zone, and no expression can tell one from a
        # DATETIME. MariaDB obeys the first comment, and MySQL the second.
        return (
            "/*M! SET STATEMENT time_zone = '+00:00' FOR */\n"
            f"SELECT /*+ SET_VAR(time_zone = '+00:00') */ *,\n{columns}\nFROM {table}"
        )

    def expressions(self, columns: str, tested: Sequence[Attribute]) -> str:
        if timed := [a.name for a in tested if a.kind == "date" and not a.clock and a.unit != "D"]:
            raise UsageError(
                f"In mysql, only a whole SELECT can read the times in {listing(timed)} "
                "whatever the session's time zone. Name the table (--table)."
            )
        return columns


class ClickHouse(Dialect):
    folds_names = False
    text_of = "toString({})"
    is_text = "match(toTypeName({}), 'String|Enum')"
    nan = "isNaN(toFloat64({}))"
    is_float32 = "toTypeName({}) LIKE '%Float32%'"
    infinity = "{}inf"
    # A Date has no zone, and a DateTime is an instant whichever zone it is shown in.
    date_column = "toDateTime64({}, 6, 'UTC')"
    timestamp = "toDateTime64('{0}', 6, 'UTC')"
    clock_column = "toString({})"
    places = 9
    years = range(1900, 2300)
    choice = (
        "[{answers}][arrayMap(sums -> arrayFirstIndex(p -> p >= arrayMax(sums) - {tie}, sums), "
        "[[\n{numbers}\n]])[1]]"
    )
    # Shorter queries are within the default limits on bytes and on parsed elements.
    _SURELY_TAKEN = 100_000

    def quoted(self, name: str) -> str:
        return _with_backslashes(name, '"')

    def _escaping(self, text: str) -> str:
        return _with_backslashes(text, "'")

    def value(self, attribute: Attribute) -> str:
        if attribute.kind == "date" and attribute.unit == "ns" and not attribute.clock:
            return f"toDateTime64({self.identifier(attribute.name)}, 9, 'UTC')"
        return super().value(attribute)

    def instant(self, attribute: Attribute, instant: np.datetime64) -> str:
        literal = super().instant(attribute, instant)
        # Nine places end in 2262, so other columns do without them.
        return literal.replace(", 6, ", ", 9, ") if attribute.unit == "ns" else literal

    def finished(self, sql: str) -> str:
        if (size := len(sql.encode())) <= self._SURELY_TAKEN:
            return sql
        limits = ("max_query_size", "max_ast_elements", "max_expanded_ast_elements")
        # A query cannot raise these for itself, since they apply while it is being parsed.
        statement = f"SET {', '.join(f'{limit} = {10 * size}' for limit in limits)}"
        notice(f"This SQL is longer than ClickHouse takes by default. First run: {statement}")
        return f"/* First run: {statement} */\n{sql}"


class Spark(Dialect):
    # Spark replaces ${name} with a setting's value before it parses, even between quotes.
    not_in_names = r"\0|\$(?=\{)"
    escaped = CONTROL + r"|\$(?=\{)"
    text_of = "CAST({} AS STRING)"
    is_text = "typeof({}) LIKE 'string%'"
    nan = "isnan({})"
    is_float32 = "typeof({}) = 'float'"
    timestamp = "'{0}Z'"
    choice = (
        "array({answers})[transform(array(array(\n{numbers}\n)), sums -> array_position("
        "transform(sums, p -> p >= array_max(sums) - {tie}), TRUE))[0] - 1]"
    )


def _with_backslashes(text: str, quote: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return "".join(f"\\x{byte:02x}" for byte in match[0].encode())

    plain = text.replace("\\", "\\\\").replace(quote, 2 * quote)
    return quote + re.sub(CONTROL, escape, plain) + quote


def _is_easy_to_read(number: float) -> bool:
    """Whether a parser that scales the digits by a power of ten, in any precision, is exact."""
    decimal = Fraction(repr(number))
    places = len(repr(number).partition(".")[2])
    if "e" in repr(number) or abs(decimal) * 10**places >= EXACT_WHOLE:
        return False
    # Near the middle of two doubles, rounding twice can end on the wrong one.
    return abs(decimal - Fraction(number)) < 0.49 * math.ulp(math.nextafter(number, 0))


def _in_binary(number: float) -> str:
    """An integer scaled by powers of two, which involves no rounding."""
    mantissa, exponent = math.frexp(number)
    operator, shift = ("*", exponent - 53) if exponent > 53 else ("/", 53 - exponent)
    steps = [62] * (shift // 62) + [shift % 62]
    scale = "".join(f" {operator} {2**step}" for step in steps)
    return f"(1.0 * {int(mantissa * 2**53)}{scale} /* {number!r} */)"
