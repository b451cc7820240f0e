"""Conditions as people type them: `Outlook=Sunny`, `age <= 30`, `x is missing`."""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaintree.arrays import Array, Bools
from gaintree.errors import DataError, UsageError, suggest
from gaintree.model.clauses import Clause
from gaintree.notices import listing
from gaintree.read.dates import read_dates
from gaintree.read.numbers import read_numbers
from gaintree.read.raw import Column
from gaintree.read.spelling import folded
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.table import is_blank

Where = str | Sequence[str] | Mapping[str, Any]

_RELATION = re.compile(r"\s*(<=|>=|!=|==|[=<>≤≥≠]|(?<=\s)(?:not in|in|is not|is)\b)\s*")
_SPELLINGS = {"==": "=", "is": "=", "is not": "!=", "≤": "<=", "≥": ">=", "≠": "!="}
_COMPARE = {
    **{"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt},
    **{"=": operator.eq, "!=": operator.ne},
}
_BETWEEN = re.compile(r"\s*(?:,|&| and | AND )\s*")
_BLANK = ("", "?", "missing")
_FORMS = "Write it as Outlook=Sunny, age<=30, 'size in {S, M}' or 'x is missing'."


@dataclass(frozen=True)
class Filter:
    clause: Clause
    meets: Bools  # (rows,)
    blank: Bools


def read_where(examples: Examples, where: Where) -> list[Filter]:
    names = _names(examples)
    if isinstance(where, Mapping):
        return [
            _filter(_column(examples, str(name)), "=", "" if value is None else str(value))
            for name, value in where.items()
        ]
    texts = [where] if isinstance(where, str) else where
    return [_read(examples, names, part) for text in texts for part in _parts(text, names)]


def known_name(name: str, names: Sequence[str]) -> str:
    """The name as the table spells it."""
    alike = [name] if name in names else [n for n in names if folded(n) == folded(name.strip())]
    if len(alike) != 1:
        raise DataError(f"There is no column {name!r}.{suggest(name, names)}")
    return alike[0]


def read_cell(attribute: Attribute, text: str) -> Any:
    """A number or a date, as one that compares with the column's `comparable` cells."""
    if attribute.kind == "date":
        dates = read_dates([text], day_first=not attribute.date_order.startswith("m"))
        if dates.known[0]:
            return np.datetime64(int(dates.cells[0]), dates.unit)
        raise DataError(f"{attribute.name} holds dates, and {text!r} is not one.")
    commas = attribute.decimal == ","
    readings = [read_numbers([text], mark) for mark in (",." if commas else ".,")]
    numbers = [reading.cells[0].item() for reading in readings if reading.known[0]]
    if not numbers:
        raise DataError(f"{attribute.name} holds numbers, and {text!r} is not one.")
    # Such a file writes thousands as 1.234, and gaintree prints decimals so.
    if commas and "." in text and numbers[0] != numbers[-1]:
        raise DataError(
            f"{attribute.name} has decimal commas, so {text!r} can be read in two ways. "
            f"Write {text.replace('.', '')} or {text.replace('.', ',')}."
        )
    return numbers[0]


def comparable(attribute: Attribute, cells: Array) -> Array:
    if attribute.kind == "integer":
        return cells.astype(object)  # Python compares these with floats exactly
    return cells.view(f"M8[{attribute.unit}]") if attribute.kind == "date" else cells


def _names(examples: Examples) -> list[str]:
    aside = examples.identifiers.names if examples.identifiers else []
    return [*examples.features.names, *aside, examples.target.name]


def _column(examples: Examples, name: str) -> Column:
    name = known_name(name, _names(examples))
    for table in (examples.features, examples.identifiers):
        if table and name in table.names:
            return Column(table.attributes[table.index(name)], table.columns[table.index(name)])
    quantities = examples.quantities
    return Column(examples.target, examples.labels if quantities is None else quantities)


def _head(text: str, names: Sequence[str]) -> tuple[str, re.Match[str]] | None:
    """The column that the text starts with, and the relation after it."""
    starts = [name for name in names if text[: len(name)].casefold() == name.casefold()]
    for name in sorted(starts, key=lambda name: (-len(name), not text.startswith(name))):
        if relation := _RELATION.match(text, len(name)):
            return name, relation
    return None


def _parts(text: str, names: Sequence[str]) -> Iterator[str]:
    """A comma or `and` parts conditions only where a column and a relation follow it."""
    start = 0
    for between in _BETWEEN.finditer(text):
        if _head(text[start : between.start()].strip(), names) and _head(
            text[between.end() :], names
        ):
            yield text[start : between.start()].strip()
            start = between.end()
    yield text[start:].strip()


def _read(examples: Examples, names: Sequence[str], text: str) -> Filter:
    head = _head(text, names)
    if head is None:
        if relation := _RELATION.search(text):
            known_name(text[: relation.start()], names)
        raise UsageError(f"{text!r} is not a condition. {_FORMS}")
    name, relation = head
    column, rest = _column(examples, name), text[len(name) :].strip()
    # In age<=30, the whole of "<=30" may be a category.
    if rest in column.attribute.values:
        return _filter(column, "=", rest)
    if rest[1:] in column.attribute.values and rest[0] == "=":
        return _filter(column, "=", rest[1:])
    return _filter(column, _SPELLINGS.get(relation[1], relation[1]), text[relation.end() :])


def _filter(column: Column, relation: str, operand: str) -> Filter:
    attribute, cells = column
    blank, name = is_blank(attribute, cells), attribute.name
    if operand in _BLANK and operand not in attribute.values and relation in ("=", "!="):
        wanted = relation == "="
        clause = Clause(name, "is missing" if wanted else "is not missing")
        return Filter(clause, blank == wanted, np.zeros_like(blank))
    or_missing = operand.endswith(" or missing") and operand not in attribute.values
    operand = operand.removesuffix(" or missing") if or_missing else operand
    if attribute.is_nominal:
        if relation[0] in "<>":
            raise DataError(f"{name} holds categories, which have no {relation}. {_FORMS}")
        texts = operand.strip("{}").split(",") if relation.endswith("in") else [operand]
        codes = [_code(attribute, text) for text in texts]
        meets = np.isin(cells, codes) == (relation in ("=", "in"))
        values = tuple(map(attribute.format, codes))
    elif relation in _COMPARE:
        meets = _COMPARE[relation](comparable(attribute, cells), read_cell(attribute, operand))
        values = (operand,)
    else:
        raise DataError(f"{name} does not hold categories. Compare it with <=, > or =.")
    clause = Clause(name, relation, values, 0, or_missing)
    return Filter(clause, np.where(blank, or_missing, meets), blank & (not or_missing))


def _code(attribute: Attribute, text: str) -> int:
    values = [str(value) for value in attribute.values]
    for spelling in (text, text.strip(), text.strip().strip("'\"")):
        if spelling in values:
            return values.index(spelling)
    alike = [code for code, value in enumerate(values) if folded(value) == folded(spelling)]
    if len(alike) == 1:
        return alike[0]
    hint = suggest(text, values[:1_000]) or f" It has {listing(values)}."
    raise DataError(f"{attribute.name} has no value {text!r}.{hint}")
