"""How an engine spells a name, a value and a comparison so that it means what `predict` means.

sqlglot quotes names and text. It does not know what is added here: where NaN sorts, which
literals are read as doubles, and how to compare text whatever the collation, and times whatever
the session's zone. A model does not know the table's column types, so the SQL must suit each.
"""

import math
import re
import sys
from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from gaintree.errors import DataError
from gaintree.export.categories import codes_by_text, is_of_one_type
from gaintree.limits import MAX_SQL_CHARACTERS
from gaintree.model.walker import as_float32
from gaintree.read.numbers import EXACT_WHOLE
from gaintree.schema import Attribute, Label

CONTROL = "[\x00-\x1f\x7f-\x9f]"
# Parsers limit the depth of an expression and the number of arguments, so long lists are grouped.
_GROUP = 16
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_TRUTHS = (("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n"))
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")


def grouped(parts: Sequence[str], separator: str, function: str = "") -> str:
    """The parts joined, with brackets round runs of them. The caller adds the outermost."""
    while len(parts) > _GROUP:
        runs = [parts[i : i + _GROUP] for i in range(0, len(parts), _GROUP)]
        parts = [f"{function}({separator.join(run)})" if run[1:] else run[0] for run in runs]
    return separator.join(parts)


def too_long() -> DataError:
    return DataError(
        f"This model's SQL would be over {MAX_SQL_CHARACTERS:,} characters long. Export it as "
        "python, leave out the probabilities, or train fewer or smaller trees (--trees, "
        "--max-depth)."
    )


class Dialect:
    """Standard SQL. In a template, {} or {0} is a column or a value."""

    # Names that differ only in case, or only after this many bytes, are one name.
    folds_names = True
    name_bytes: int | None = None
    capitalises_names = False  # those that a table was made with, unless they were quoted
    not_in_names = "\0"  # a pattern

    # What is kept out of literals, as a pattern, and how it is written from its code point.
    escaped = CONTROL
    character = "CHR({})"
    concatenation = " || "
    text_of = "CAST({} AS VARCHAR)"
    exact = "{}"  # text, under comparison byte for byte
    # Follows both sides of a comparison, in an engine that would ignore trailing spaces.
    stop = ""
    # Whether a column holds text, and what `text_of` makes of true and false where it does not.
    is_text: str | None = None
    truth_texts = ("'true', '1'", "'false', '0'")
    has_booleans = True
    longest_list = sys.maxsize

    nan: str | None = None  # whether a column holds NaN
    is_float32: str | None = None  # in an engine that has the type
    infinity: str | None = "CAST('{}Infinity' AS DOUBLE)"  # of a sign
    double: str | None = None  # a decimal, read as a double; most engines go by the exponent

    # A date column, and the literals that it meets. Untyped, a literal takes the column's type,
    # and its zone counts only if the column has one. {1} is the column.
    date_column = "{}"
    timestamp = "'{0}+00'"
    clock_column = "{}"
    time: str | None = "'{0}'"
    places = 6  # of a second
    years = range(1, 10_000)

    greatest = "GREATEST"
    # `first_highest`, in an engine that can name the numbers and so compute each once.
    choice: str | None = None
    most_bytes = sys.maxsize  # of a query

    def __init__(self, name: str) -> None:
        self.name = name

    def refusal(self, what: str) -> DataError:
        return DataError(f"SQL for {self.name} cannot {what}. Export the model as python.")

    def identifier(self, name: str) -> str:
        if not name or re.search(self.not_in_names, name):
            raise DataError(
                f"SQL for {self.name} cannot name the column {name!r}. Rename it and train again."
            )
        return self.quoted(self._as_stored(name))

    def quoted(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def _as_stored(self, name: str) -> str:
        return name.upper() if self.capitalises_names and _PLAIN_NAME.fullmatch(name) else name

    def identity(self, name: str) -> bytes:
        """Equal for names that the engine cannot tell apart."""
        whole = self.shortened(self._as_stored(name)).encode()
        return whole.lower() if self.folds_names else whole

    def shortened(self, name: str, spare: int = 0) -> str:
        return name.encode()[: self.name_bytes and self.name_bytes - spare].decode(errors="ignore")

    def text(self, text: str) -> str:
        if "\0" in text:
            raise self.refusal(f"hold the NUL character in {text!r}")
        return self._escaping(text)

    def _escaping(self, text: str) -> str:
        pieces = re.split(f"({self.escaped})", text)
        if len(pieces) == 1:
            return self.literal(text)
        parts = [
            self.character_of(piece) if i % 2 else self.literal(piece)
            for i, piece in enumerate(pieces)
            if piece
        ]
        return self.joined(parts)

    def literal(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.name)

    def character_of(self, character: str) -> str:
        return self.character.format(ord(character))

    def joined(self, texts: Sequence[str]) -> str:
        return f"({grouped(texts, self.concatenation)})"

    def label(self, label: Label) -> str:
        if isinstance(label, str):
            return self.text(label)
        if isinstance(label, bool):
            return str(label).upper() if self.has_booleans else str(int(label))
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
        if math.isinf(number) and self.infinity:
            return self.infinity.format("-" if number < 0 else "")
        return self.real(number)

    def comparison(self, attribute: Attribute, relation: str, cut: float) -> str:
        """`relation` is > or <=."""
        if math.isinf(cut) and not self.infinity:  # every number that the engine holds is inside
            relation = relation if cut > 0 else {">": ">=", "<=": "<"}[relation]
            cut = math.copysign(sys.float_info.max, cut)
        return f"{self.value(attribute)} {relation} {self.threshold(attribute, cut)}"

    def comparison_with_value(self, attribute: Attribute, relation: str, cut: float) -> str:
        """With a value of the training rows, which a column of float32 would hold rounded."""
        rounded = as_float32(np.array(cut)).item() if attribute.kind == "numeric" else cut
        if rounded <= cut or not self.is_float32:
            return self.comparison(attribute, relation, cut)
        is_float32 = self.is_float32.format(self.value(attribute))
        narrow, wide = (self.comparison(attribute, relation, c) for c in (rounded, cut))
        if relation == ">":
            return f"({narrow} OR {wide} AND NOT ({is_float32}))"
        return f"({wide} OR {narrow} AND {is_float32})"

    def threshold(self, attribute: Attribute, cut: float) -> str:
        if attribute.kind == "date":
            return self.instant(attribute, np.datetime64(int(cut), attribute.unit))
        # Against a double, a column of large integers would be rounded.
        if attribute.kind == "integer" or EXACT_WHOLE <= abs(cut) < 2**63:
            return str(int(cut))
        return self.number(cut)

    def instant(self, attribute: Attribute, instant: np.datetime64) -> str:
        """Rounded down to the places that the engine holds."""
        day, _, time = str(instant).partition("T")
        seconds, _, decimals = (time or "00:00:00").partition(".")
        if attribute.clock:
            if self.time is None:
                raise self.refusal(f"compare the times of day in {attribute.name!r}")
            # With every decimal written out, text order is time order, so text columns serve.
            return self.time.format(f"{seconds}.{decimals[: self.places]:0<{self.places}}")
        if int(day[:-6]) not in self.years:
            raise self.refusal(f"compare {attribute.name!r} with a date as far off as {day}")
        time = f"{seconds}.{decimals[: self.places].rstrip('0')}".rstrip(".")
        return self.timestamp.format(f"{day} {time}", self.identifier(attribute.name))

    def value(self, attribute: Attribute) -> str:
        """A number or date column, ready to be compared with a threshold."""
        column = self.identifier(attribute.name)
        if attribute.kind != "date":
            return column
        return (self.clock_column if attribute.clock else self.date_column).format(column)

    def is_nan(self, attribute: Attribute) -> str | None:
        """True for the blanks that are not NULL. They are never at or below a threshold."""
        if self.nan is None or attribute.kind != "numeric":
            return None
        return self.nan.format(self.value(attribute))

    def as_text(self, attribute: Attribute) -> str:
        return self.text_of.format(self.identifier(attribute.name))

    def exactly(self, text: str) -> str:
        """An expression of text, ready to be compared with `exact_text`."""
        exact = self.exact.format(text)
        return self.joined([exact, self.text(self.stop)]) if self.stop else exact

    def exact_text(self, text: str) -> str:
        return self.text(text + self.stop)

    def trimmed(self, attribute: Attribute) -> str:
        """A nominal column, ready to be compared with the texts that are blanks."""
        return self.exactly(f"LOWER(TRIM({self.as_text(attribute)}))")

    def blank_literals(self, blanks: Sequence[str]) -> list[str]:
        return [self.exact_text(blank) for blank in blanks]

    def category(self, attribute: Attribute) -> tuple[str, list[tuple[str, int]]]:
        """A nominal column ready to be compared, and the literals that it may equal, with codes."""
        column, values = self.identifier(attribute.name), attribute.values
        if is_of_one_type(values) and not isinstance(values[0], str):
            return column, [(self.label(value), code) for code, value in enumerate(values)]
        texts, truths = codes_by_text(attribute).items(), _truths(attribute)
        if all(map(_NUMBER.fullmatch, map(str, values))) or (truths and not self.is_text):
            # The engine converts the literals to the column's type, which a cast would prevent.
            return column, [(self.convertible(text), code) for text, code in texts]
        text = self.as_text(attribute)
        if truths and self.is_text:
            words = "".join(
                f" WHEN {self.exact.format(text)} IN ({self.truth_texts[side]})"
                f" THEN {self.text(word)}"
                for side, word in truths
            )
            text = f"CASE WHEN {self.is_text.format(column)} THEN {text}{words} ELSE {text} END"
        return self.exactly(text), [(self.exact_text(text), code) for text, code in texts]

    def convertible(self, text: str) -> str:
        return self.text(text)

    def first_highest(self, numbers: Sequence[str], tie: float, answers: Sequence[str]) -> str:
        """The answer for the first number within `tie` of the highest."""
        if self.choice:
            return self.choice.format(
                numbers=",\n".join(numbers), tie=self.real(tie), answers=", ".join(answers)
            )
        if sum(len(number) * (i + 1) for i, number in enumerate(numbers)) > MAX_SQL_CHARACTERS:
            raise too_long()
        # Once the earlier numbers have lost, the highest is this one or a later one.
        whens = "".join(
            f"WHEN {number}\n>= {self.highest(numbers[i + 1 :])} - {self.real(tie)}\n"
            f"THEN {answers[i]}\n"
            for i, number in enumerate(numbers[:-1])
        )
        return f"CASE {whens}ELSE {answers[-1]} END"

    def highest(self, numbers: Sequence[str]) -> str:
        function = self.greatest if numbers[1:] else ""
        return f"{function}({grouped(numbers, ', ', function)})"

    def select(self, columns: str, table: str, tested: Sequence[Attribute]) -> str:
        return f"SELECT *,\n{columns}\nFROM {table}"

    def expressions(self, columns: str, tested: Sequence[Attribute]) -> str:
        """What goes into a query of the user's own."""
        return columns

    def finished(self, sql: str) -> str:
        if len(sql.encode()) > self.most_bytes:
            raise self.refusal(f"be over {self.most_bytes:,} bytes long")
        return sql


def _truths(attribute: Attribute) -> list[tuple[int, str]]:
    """Where the values are words that a table may hold as booleans: 0 for true, with its word."""
    words = {str(value).lower(): str(value) for value in attribute.values}
    for pair in _TRUTHS:
        if len(words) == len(attribute.values) and words.keys() <= set(pair):
            return [(side, words[word]) for side, word in enumerate(pair) if word in words]
    return []
