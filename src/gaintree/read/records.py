"""JSON Lines, and JSON that holds a list of records, of rows or of columns."""

import json
import re
from typing import Any

import numpy as np

from gaintree.errors import DataError
from gaintree.limits import MAX_CELL_CHARACTERS
from gaintree.read.raw import RawTable, spell, unique_names
from gaintree.read.text import check_area, check_cell, check_width

_GAP = re.compile(r"(?:\s++|(?://|#)[^\n]*+)*+")  # with comments
_START = re.compile(_GAP.pattern + r'(?:(?:\[\s*)?\{|\[\s*\[)\s*"')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def is_json(text: str) -> bool:
    return _START.match(text) is not None


def read_records(text: str) -> RawTable:
    records, lines = _parse(text)
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_width(len(keys))
    check_area(len(records), len(keys))
    return RawTable(
        unique_names(key.strip() for key in keys),
        lambda j: spell([record.get(keys[j]) for record in records]),
        len(records),
        hand_typed=True,
        delimiter=",",
        lines=np.array(lines) if len(lines) == len(records) else None,
    )


def _parse(text: str) -> tuple[list[dict[str, Any]], list[int]]:
    """The records, and the line that each top-level value starts on."""
    decoder, records = json.JSONDecoder(), []
    lines: list[int] = []
    check_halves = _SURROGATE.search(text) is not None
    start, end, line = 0, 0, 1
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            if check_halves:
                json.dumps(value, ensure_ascii=False).encode()
            is_all = not lines and _GAP.fullmatch(text, end) is not None
            listed = _records_in(value) if is_all else value if type(value) is list else [value]
            found = [_flat(record, line) for record in listed]
        except json.JSONDecodeError as error:
            raise DataError(f"Line {error.lineno} is not valid JSON: {error.msg}.") from None
        except DataError:
            raise
        except (RecursionError, ValueError):
            raise DataError(f"Line {line} is not JSON that a table can hold.") from None
        if end - start > MAX_CELL_CHARACTERS:
            check_cell(
                max((len(str(v)) for record in found for v in record.values()), default=0), line
            )
        records += found
        lines.append(line)
    return records, lines


def _records_in(whole: Any) -> list[Any]:
    """The records of a file that is one JSON value, in the layouts that pandas and APIs write."""
    if isinstance(whole, list):
        is_rows = all(isinstance(row, list) for row in whole)
        return (
            [dict(zip(map(str, whole[0]), row, strict=True)) for row in whole[1:]]
            if is_rows
            else whole
        )
    parts = list(whole.values())
    tables = [p for p in parts if p and isinstance(p, list) and isinstance(p[0], dict | list)]
    if len(tables) == 1 and isinstance(tables[0][0], dict):
        return tables[0]
    if len(tables) == 1 and isinstance(whole.get("columns"), list):
        return _records_in([whole["columns"], *tables[0]])
    if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        if not all(map(str.isdecimal, parts[0])):  # the outer keys name rows
            return parts
        parts = [[part[row] for row in parts[0]] for part in parts]
    if all(isinstance(part, list) for part in parts):
        return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
    return [whole]


def _flat(record: Any, line: int) -> dict[str, Any]:
    """{"a": {"b": 1}} has the column a.b."""
    if not isinstance(record, dict):
        raise DataError(f'Line {line} has JSON that is not a record, like {{"name": 1}}.')
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": cell for inner, cell in _flat(value, line).items()}
        else:
            flat[key] = value
    return flat
