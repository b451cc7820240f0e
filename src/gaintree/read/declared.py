"""Columns whose kinds a file declares, as ARFF and C4.5 files do."""

from collections.abc import Sequence

import numpy as np

from gaintree.errors import DataError, suggest
from gaintree.notices import quoted
from gaintree.read.numbers import read_numbers
from gaintree.read.raw import Column, Spelled, code_type, spell
from gaintree.schema import BLANK_CODE, Attribute

Fields = Sequence[str | None]  # None is a blank


def declared_nominal(
    name: str, values: Sequence[str], cells: Fields, lines: Sequence[int]
) -> Column:
    code_of: dict[str | None, int] = {value: code for code, value in enumerate(values)}
    if len(code_of) < len(values):
        twice = next(value for code, value in enumerate(values) if code_of[value] != code)
        raise DataError(f"The values of {name!r} list {quoted(twice)} twice.")
    code_of[None] = BLANK_CODE
    column = spell(cells)
    for position, spelling in enumerate(column.spellings):
        if spelling not in code_of:
            fault = f"not a declared value of {name!r}.{suggest(spelling[:100], values[:1000])}"
            raise bad_cell(column, position, lines, fault)
    codes = np.array([code_of[spelling] for spelling in column.spellings], code_type(len(values)))
    attribute = Attribute(name, "nominal", tuple(values), declared=True)
    return Column(attribute, column.spread(codes, BLANK_CODE))


def declared_numeric(name: str, cells: Fields, lines: Sequence[int]) -> Column:
    column = spell(cells)
    numbers = read_numbers(column.spellings)
    if numbers.stray.any():
        fault = f"not a number, and {name!r} is declared as one."
        raise bad_cell(column, int(numbers.stray.argmax()), lines, fault)
    return numbers.column(name, column)


def declared_text(cells: Fields) -> Spelled:
    column = spell(cells)
    return Spelled(column.codes, column.spellings, categorical=True)


def bad_cell(column: Spelled, position: int, lines: Sequence[int], fault: str) -> DataError:
    line = lines[column.first_row([position])]
    return DataError(f"Line {line} has {quoted(column.spellings[position])}, which is {fault}")
