"""Weka's ARFF: dense and sparse rows, quoting, dates and row weights."""

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaintree.errors import DataError
from gaintree.notices import quoted
from gaintree.read.dates import read_dates
from gaintree.read.declared import (
    Fields,
    bad_cell,
    declared_nominal,
    declared_numeric,
    declared_text,
)
from gaintree.read.raw import Column, RawColumn, RawTable, spell, unique_names
from gaintree.read.text import check_area, check_cell, check_width, numbered_lines
from gaintree.schema import BLANK_INT, Attribute

# Commas and spaces both part tokens. The last choice is a quote that is never closed.
_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%'"][^\s,{}%]*|['"]"""
)
_NOT_BARE = re.compile(r"""[\s{}%'"]""")
_ESCAPE = re.compile(r"\\(u[0-9a-cA-Ce-fE-F][0-9a-fA-F]{3}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_START = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)

_DATE_ZERO = "1970-01-01T00:00:00"
_JAVA_FIELD = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
_DIRECTIVES = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "%": "%%", "''": "'"} | {
    letter: f"%{directive}"
    for letter, directive in zip("yMdHhmsSaEDZXz", "YmdHIMSfpajzzZ", strict=True)
}


@dataclass(frozen=True)
class _ArffAttribute:
    name: str
    kind: str  # numeric, nominal, string or date
    values: tuple[str, ...] = ()
    date_format: str = ""

    @property
    def zero(self) -> str | None:
        """What a sparse row means by leaving the attribute out."""
        if self.kind == "nominal" and self.values:
            return self.values[0]
        return {"numeric": "0", "date": _DATE_ZERO}.get(self.kind)


def is_arff(text: str) -> bool:
    return _START.match(text) is not None


def read_arff(text: str) -> RawTable:
    source = numbered_lines(text)
    declarations = _read_header(source)
    zeros = [declaration.zero for declaration in declarations]
    check_area(text.count("\n") - len(zeros), len(zeros))
    rows, weights, lines = [], [], []
    for number, line in source:
        check_cell(max(map(len, line.split(","))) if len(line) > 10_000 else 0, number)
        if tokens := _tokens(line, number):
            weights.append(_pop_weight(tokens, number))
            rows.append(
                _sparse_row(tokens, zeros, number)
                if tokens[0] == "{"
                else _row(tokens, len(zeros), number)
            )
            lines.append(number)

    names = unique_names(declaration.name for declaration in declarations)
    cells = list(zip(*rows, strict=True)) or [()] * len(names)
    columns = [_column(*parts, lines) for parts in zip(names, declarations, cells, strict=True)]
    return RawTable(
        names,
        columns.__getitem__,
        len(rows),
        lines=np.array(lines, np.int64),
        weights=np.array(weights) if any(weight != 1 for weight in weights) else None,
    )


def _tokens(line: str, number: int) -> list[str]:
    tokens: list[str] = _TOKEN.findall(line) if _NOT_BARE.search(line) else line.split(",")
    if "" in tokens:
        tokens = [token for token in tokens if token]
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise DataError(f"Line {number} opens a quote and does not close it.")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(
        lambda m: chr(int(m[1][1:], 16)) if len(m[1]) > 1 else _ESCAPED.get(m[1], m[1]), token[1:-1]
    )


def _read_header(source: Iterator[tuple[int, str]]) -> list[_ArffAttribute]:
    declarations: list[_ArffAttribute] = []
    for number, line in source:
        tokens = _tokens(line, number)
        keyword = tokens[0].lower() if tokens else "@relation"
        if keyword == "@attribute":
            # A list of values may run over several lines.
            while "{" in tokens[:3] and tokens[-1] != "}" and (more := next(source, None)):
                tokens += _tokens(more[1], more[0])
            declarations.append(_declaration(tokens[1:], number))
            check_width(len(declarations))
        elif keyword == "@data" and declarations and len(tokens) == 1:
            return declarations
        elif keyword != "@relation":
            raise DataError(f"Line {number} should declare an @attribute, but is {quoted(line)}.")
    raise DataError("The ARFF file has no @data line.")


def _declaration(tokens: list[str], number: int) -> _ArffAttribute:
    if len(tokens) < 2:
        raise DataError(f"Line {number}: an @attribute needs a name and a type.")
    name, kind = _unquoted(tokens[0]), tokens[1].lower()
    if kind == "{":
        values = tokens[2:-1]
        if tokens[-1] != "}" or "{" in values or "}" in values:
            raise DataError(
                f"Line {number}: the values of {name!r} must stand in one pair of braces."
            )
        return _ArffAttribute(name, "nominal", tuple(map(_unquoted, values)))
    if kind.partition("[")[0] in ("numeric", "real", "integer"):
        return _ArffAttribute(name, "numeric")
    if kind in ("string", "date"):
        return _ArffAttribute(name, kind, date_format=" ".join(map(_unquoted, tokens[2:])))
    if kind == "relational":
        raise DataError(
            f"Attribute {name!r} is relational: each cell is a table of its own, which a tree "
            "cannot test. Flatten it or remove it."
        )
    raise DataError(
        f"Line {number}: {quoted(tokens[1])} is not an ARFF type. A name with spaces needs quotes."
    )


def _pop_weight(tokens: list[str], number: int) -> float:
    if len(tokens) < 4 or tokens[-3] != "{" or tokens[-1] != "}":
        return 1.0
    try:
        weight = float(tokens[-2])
    except ValueError:
        raise DataError(
            f"Line {number} has the weight {quoted(tokens[-2])}, not a number."
        ) from None
    del tokens[-3:]
    return weight


def _row(tokens: list[str], width: int, number: int) -> Fields:
    if len(tokens) != width or "{" in tokens or "}" in tokens:
        raise DataError(
            f"Line {number} has {len(tokens)} values, but there are {width} attributes."
        )
    return [None if token == "?" else _unquoted(token) for token in tokens]


def _sparse_row(tokens: list[str], zeros: Fields, number: int) -> Fields:
    row, pairs = list(zeros), tokens[1:-1]
    if tokens[-1] != "}" or len(pairs) % 2:
        raise DataError(f"Line {number}: a sparse row is pairs of an index and a value, in braces.")
    for index, cell in zip(pairs[::2], _row(pairs[1::2], len(pairs) // 2, number), strict=True):
        if not (index.isdecimal() and len(index) < 10 and int(index) < len(row)):
            raise DataError(f"Line {number} has the index {quoted(index)}, which no attribute has.")
        row[int(index)] = cell
    return row


def _column(name: str, declaration: _ArffAttribute, cells: Fields, lines: list[int]) -> RawColumn:
    if declaration.kind == "nominal":
        return declared_nominal(name, declaration.values, cells, lines)
    if declaration.kind == "numeric":
        return declared_numeric(name, cells, lines)
    if declaration.kind == "string":
        return declared_text(cells)
    return _date_column(name, declaration.date_format, cells, lines)


def _date_column(name: str, java_format: str, cells: Fields, lines: list[int]) -> Column:
    column = spell(cells)
    pattern = _JAVA_FIELD.sub(
        lambda m: _DIRECTIVES.get(m[0]) or _DIRECTIVES.get(m[0][0]) or m[0].strip("'"), java_format
    )
    fault = f"not a date in the form {quoted(java_format or 'yyyy-MM-ddTHH:mm:ss')}."
    clock = bool(pattern) and not re.search("%[yYmbBdj]", pattern)
    moments = list(column.spellings)
    for position, spelling in enumerate(column.spellings):
        if pattern and spelling not in (None, _DATE_ZERO):
            try:
                moment = dt.datetime.strptime(spelling, pattern)
            except (ValueError, re.error):
                raise bad_cell(column, position, lines, fault) from None
            moments[position] = moment.time() if clock else moment
    dates = read_dates(moments)
    if dates.stray.any():
        raise bad_cell(column, int(dates.stray.argmax()), lines, fault)
    attribute = Attribute(name, "date", unit=dates.unit, clock=dates.clock)
    return Column(attribute, column.spread(dates.cells, BLANK_INT))
