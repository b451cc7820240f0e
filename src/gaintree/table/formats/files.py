"""Opening a file, and telling its format."""

import csv
import io
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from gaintree.errors import DataError
from gaintree.table.formats.arff import is_arff, read_arff
from gaintree.table.formats.text import decode
from gaintree.table.options import ReadOptions
from gaintree.table.raw import RawTable, spell, unique_names


def read_file(source: Any, options: ReadOptions, expected: Collection[str]) -> RawTable:
    if str(source).startswith("example:"):
        source = Path(__file__).parent.parent / "data" / f"{source[8:]}.csv"
    try:
        data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {source}: {error.strerror}.") from None
    if not data.strip():
        raise DataError("The file is empty.")
    text = decode(data, options.encoding)
    if is_arff(text):
        return read_arff(text)
    names, *rows = filter(None, csv.reader(io.StringIO(text)))
    columns = [spell(cells) for cells in zip(*rows, strict=True)]
    return RawTable(
        unique_names(names), columns.__getitem__, len(rows), hand_typed=True, delimiter=","
    )
