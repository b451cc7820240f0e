"""How each engine spells a name, a value and a comparison so that it means what `predict` means.

sqlglot quotes names and text and names the types. It does not know what is added here: where
NaN sorts, which literals are read as doubles, and how to compare text whatever the collation.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from sqlglot import exp

from gaintree.errors import DataError, UsageError, suggest
from gaintree.export.categories import codes_by_meaning, codes_by_text, is_of_one_type
from gaintree.read.numbers import EXACT_WHOLE
from gaintree.schema import Attribute, Label

# Parsers limit the depth of an expression and the number of arguments, so long lists are grouped.
_GROUP = 16
_CONTROL = re.compile("([\x00-\x1f\x7f-\x9f])")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_TRUTHS = ({"true", "false"}, {"t", "f"}, {"yes", "no"}, {"y", "n"})


def grouped(parts: Sequence[str], separator: str, function: str = "") -> str:
    """The parts joined, with brackets round runs of them. The caller adds the outermost."""
    while len(parts) > _GROUP:
        runs = [parts[i : i + _GROUP] for i in range(0, len(parts), _GROUP)]
        parts = [f"{function}({separator.join(run)})" if run[1:] else run[0] for run in runs]
    return separator.join(parts)


@dataclass(frozen=True)
class Dialect:
    name: str
    # Templates for a column: whether it holds NaN, and its text under exact comparison.
    nan: str | None = None
    exact: str = "{}"
    # Template for a decimal that is to be read as a double. Most engines go by the exponent.
    double: str | None = None
    # The function from a code point to its character, which keeps line breaks out of literals.
    character: str | None = None
    # Stops the planner from copying a subquery's sums into every place that names them.
    fence: str = ""
    greatest: str = "GREATEST"
    # Names that differ only in case, or only after this many bytes, are one name.
    folds_names: bool = True
    name_bytes: int | None = None

    def identifier(self, name: str) -> str:
        if not name or "\0" in name:
            raise DataError(f"SQL cannot name the column {name!r}. Rename it and train again.")
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def identity(self, name: str) -> bytes:
        """Equal for names that the engine cannot tell apart."""
        whole = name.encode()[: self.name_bytes].decode(errors="ignore").encode()
        return whole.lower() if self.folds_names else whole

    def text(self, text: str) -> str:
        if "\0" in text:
            raise DataError(f"SQL cannot hold the NUL character in {text!r}. Export to Python.")
        if self.character and _CONTROL.search(text):
            parts = [
                f"{self.character}({ord(part)})" if _CONTROL.match(part) else self.text(part)
                for part in _CONTROL.split(text)
                if part
            ]
            return f"({grouped(parts, ' || ')})"
        literal = exp.National(this=text) if self.name == "tsql" else exp.Literal.string(text)
        return literal.sql(self.name)

    def label(self, label: Label) -> str:
        if isinstance(label, str):
            return self.text(label)
        if isinstance(label, bool):
            return str(int(label)) if self.name in ("tsql", "oracle") else str(label).upper()
        if isinstance(label, int):
            return str(label)
        return self.real(label) if self.double else self.number(label)

    def real(self, number: float) -> str:
        """A finite double. Its last bit may be off."""
        if self.double:
            return self.double.format(repr(number))
        return repr(number) if "e" in repr(number) else f"{repr(number).removesuffix('.0')}e0"

    def number(self, number: float) -> str:
        """A double, to the last bit."""
        if math.isinf(number):
            return exp.cast(exp.Literal.string(f"{number}inity"), "double").sql(self.name)
        return self.real(number)

    def threshold(self, attribute: Attribute, cut: float) -> str:
        if attribute.kind == "date":
            return self.instant(np.datetime64(int(cut), attribute.unit), attribute.clock)
        # Against a double, a column of large integers would be rounded.
        if attribute.kind == "integer" or EXACT_WHOLE <= abs(cut) < 2**63:
            return str(int(cut))
        return self.number(cut)

    def instant(self, instant: np.datetime64, clock: bool) -> str:
        text = exp.Literal.string(_iso(instant, clock, 6))
        return exp.cast(text, "time" if clock else "timestamp").sql(self.name)

    def value(self, attribute: Attribute) -> str:
        """A number or date column, ready to be compared with a threshold."""
        return self.identifier(attribute.name)

    def is_nan(self, attribute: Attribute) -> str | None:
        """True for the blanks that are not NULL. They are never at or below a threshold."""
        if self.nan is None or attribute.kind != "numeric":
            return None
        return self.nan.format(self.value(attribute))

    def category(self, attribute: Attribute) -> str:
        """A nominal column, ready to be compared with its values."""
        column = self.identifier(attribute.name)
        return column if _may_be_typed(attribute) else self.exact.format(column)

    def as_text(self, attribute: Attribute) -> str:
        text = "CHAR" if self.name == "mysql" else exp.DataType.build("text").sql(self.name)
        return f"CAST({self.identifier(attribute.name)} AS {text})"

    def spellings(self, attribute: Attribute) -> list[tuple[Label, int]]:
        """What a nominal column is compared with, each with the code of its value."""
        if is_of_one_type(attribute.values) and not isinstance(attribute.values[0], str):
            return [(value, code) for code, value in enumerate(attribute.values)]
        return list(codes_by_text(attribute).items())

    def first_highest(self, numbers: Sequence[str], tie: float, answers: Sequence[str]) -> str:
        """The answer for the first number within `tie` of the highest. Each is computed once."""
        names = [f"p{i}" for i in range(len(numbers))]
        highest = f"{self.greatest}({grouped(names, ', ', self.greatest)})"
        columns = ",\n".join(
            f"{number} AS {name}" for number, name in zip(numbers, names, strict=True)
        )
        choice = "".join(
            f"  WHEN {name} >= least_best THEN {answer}\n"
            for name, answer in zip(names, answers, strict=True)
        )
        dual = " FROM dual" if self.name == "oracle" else ""
        return (
            f"(SELECT CASE\n{choice}END FROM (\n"
            f"SELECT sums.*, {highest} - {self.real(tie)} AS least_best FROM (SELECT\n"
            f"{columns}{dual}{self.fence}) sums{self.fence}) best)"
        )


class DuckDB(Dialect):
    def instant(self, instant: np.datetime64, clock: bool) -> str:
        # Untyped, it takes the column's type. A TIMESTAMP would follow the session's time zone.
        return f"'{_iso(instant, clock, 9)}{'' if clock else '+00'}'"

    def first_highest(self, numbers: Sequence[str], tie: float, answers: Sequence[str]) -> str:
        # A subquery would become a join, which changes the order of the rows.
        sums = ",\n".join(numbers)
        return (
            f"[{', '.join(answers)}][list_transform([[\n{sums}\n]], lambda sums: list_position("
            f"list_transform(sums, lambda p: p >= list_max(sums) - {self.real(tie)}), TRUE))[1]]"
        )


class PostgreSQL(Dialect):
    def text(self, text: str) -> str:
        if "\0" in text or not ("\\" in text or _CONTROL.search(text)):
            return super().text(text)
        # This form does not depend on standard_conforming_strings.
        escaped = text.replace("\\", "\\\\").replace("'", "''")
        return "E'" + _CONTROL.sub(lambda m: f"\\u{ord(m[0]):04x}", escaped) + "'"

    def number(self, number: float) -> str:
        # A decimal is converted exactly when it meets a REAL or DOUBLE PRECISION column.
        return repr(number) if math.isfinite(number) else super().number(number)

    def instant(self, instant: np.datetime64, clock: bool) -> str:
        return f"'{_iso(instant, clock, 6)}{'' if clock else '+00'}'"


class SQLite(Dialect):
    """Any column can hold any value, and the shell's `.import` makes them all text."""

    def identifier(self, name: str) -> str:
        super().identifier(name)
        # In double quotes, the name of a column that does not exist would be read as a string.
        return "`" + name.replace("`", "``") + "`"

    def number(self, number: float) -> str:
        if math.isinf(number):
            return "9e999" if number > 0 else "-9e999"
        return repr(number) if _is_easy_to_read(number) else _in_binary(number)

    def threshold(self, attribute: Attribute, cut: float) -> str:
        literal = super().threshold(attribute, cut)
        if attribute.kind == "date":
            return literal
        # The cast makes SQLite compare a text column as numbers.
        return f"CAST({literal} AS {'INTEGER' if literal.lstrip('-').isdigit() else 'REAL'})"

    def is_nan(self, attribute: Attribute) -> str | None:
        # SQLite has no NaN, but text such as '' and 'NA' sorts above every number.
        if attribute.kind == "date":
            return None
        return f"{self.value(attribute)} > CAST(9e999 AS REAL)"

    def instant(self, instant: np.datetime64, clock: bool) -> str:
        # With every decimal written out, text order is time order however a value ends.
        seconds, _, decimals = _iso(instant, clock, 9).partition(".")
        return f"'{seconds}.{decimals:0<10}'"

    def value(self, attribute: Attribute) -> str:
        column = self.identifier(attribute.name)
        if attribute.kind != "date":
            return column
        if attribute.clock:
            return f"time(substr({column}, 1, 8)) || substr({column}, 9)"
        # datetime() moves to UTC but rounds the decimals, so they are taken off and put back.
        tail = f"substr({column}, 20)"
        seconds = f"datetime(substr({column}, 1, 19) || ltrim({tail}, '.0123456789'))"
        precise = f"{seconds} || rtrim({tail}, 'Z')"
        return f"iif(instr({column}, '.'), {precise}, datetime({column}))"

    def category(self, attribute: Attribute) -> str:
        return self.exact.format(self.identifier(attribute.name))

    def spellings(self, attribute: Attribute) -> list[tuple[Label, int]]:
        # A truth value may be stored as a number or as a word.
        truths = [(m, code) for m, code in codes_by_meaning(attribute).items() if type(m) is bool]
        if truths:
            return [*codes_by_text(attribute).items(), *truths]
        return super().spellings(attribute)


def _may_be_typed(attribute: Attribute) -> bool:
    """Whether an engine may hold the column as numbers or booleans. It then converts our
    literals to that type, which a cast or a collation would prevent."""
    texts = {str(value).lower() for value in attribute.values}
    if len(texts) < len(attribute.values):
        return False
    return any(texts <= truths for truths in _TRUTHS) or all(map(_NUMBER.fullmatch, texts))


def _iso(instant: np.datetime64, clock: bool, places: int) -> str:
    """The instant, rounded down to the decimal places of a second that the engine holds."""
    day, _, time = str(instant).partition("T")
    seconds, _, decimals = (time or "00:00:00").partition(".")
    time = f"{seconds}.{decimals[:places].rstrip('0')}".rstrip(".")
    return time if clock else f"{day} {time}"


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


_DIALECTS = {
    dialect.name: dialect
    for dialect in (
        DuckDB("duckdb", "isnan({})", "{}::TEXT COLLATE C", character="chr"),
        SQLite("sqlite", exact="{} COLLATE BINARY", character="char", greatest="max"),
        PostgreSQL(
            "postgres",
            "{} = 'NaN'::FLOAT8",
            '{}::TEXT COLLATE "C"',
            double="{}::FLOAT8",
            fence=" OFFSET 0",
            folds_names=False,
            name_bytes=63,
        ),
        Dialect("athena", "is_nan({})"),
        Dialect("bigquery", "IS_NAN({})"),
        Dialect("clickhouse", "isNaN({})"),
        Dialect("databricks", "isnan({})"),
        Dialect("mysql", exact="CAST(CONVERT({} USING utf8mb4) AS BINARY)"),
        Dialect("oracle", "{} IS NAN", folds_names=False),
        Dialect("presto", "is_nan({})"),
        Dialect("redshift", "{} = 'NaN'::FLOAT8", double="{}::FLOAT8"),
        Dialect("snowflake", "{} = 'NaN'::FLOAT", double="{}::FLOAT", folds_names=False),
        Dialect("spark", "isnan({})"),
        Dialect("trino", "is_nan({})"),
        Dialect("tsql", exact="{} COLLATE Latin1_General_100_BIN2"),
    )
}
_ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}
DIALECTS = tuple(_DIALECTS)
TESTED = ("duckdb", "sqlite", "postgres")  # run in their engines; the others are only parsed


def dialect_named(name: str) -> Dialect:
    known = _ALIASES.get(name.lower(), name.lower())
    if known not in _DIALECTS:
        raise UsageError(
            f"There is no dialect {name!r}.{suggest(name, DIALECTS)} "
            f"The dialects are {', '.join(DIALECTS)}."
        )
    return _DIALECTS[known]
