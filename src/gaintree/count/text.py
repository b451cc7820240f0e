"""Files of delimited text as one table, a block of rows at a time."""

import re
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gaintree.errors import DataError
from gaintree.notices import hushed, listing, progress, quoted
from gaintree.read.arrow import TextColumn, arrow_rows, arrow_texts
from gaintree.read.dates import is_date, read_dates
from gaintree.read.delimited import first_block, read_delimited
from gaintree.read.files import UNPACKERS, WORKBOOKS, has_declarations, plain_delimiter, unpacking
from gaintree.read.grid import joined
from gaintree.read.numbers import doubtful_numbers, is_blank_word, is_number, take_apart
from gaintree.read.options import ReadOptions
from gaintree.read.raw import RawTable
from gaintree.read.text import decoding
from gaintree.table.styles import Convention, Styles

_BLOCKS_AT_ONCE = 16


class _NotDelimited(Exception):
    """The file has another format."""


def is_delimited(path: Path, options: ReadOptions, expected: Collection[str]) -> bool:
    try:
        with hushed(), _opened(path, options, expected):
            return not has_declarations(path)
    except _NotDelimited:
        return False
    except DataError:  # reading will say so, with the file's name
        return True


def read_blocks(
    paths: Sequence[Path], options: ReadOptions, expected: Collection[str]
) -> Generator[tuple[RawTable, list[Any]]]:
    """For each block: the first file's first table, and Arrow arrays in its order of columns."""
    first, done, size = None, 0, sum(path.stat().st_size for path in paths)
    rewritten = _differing_styles(paths, options, expected) if len(paths) > 1 else {}
    for path in paths:
        with _naming(path, paths), _opened(path, options, expected) as (tables, file):
            for table in tables:
                first = first or replace(table, options=options)
                if odd := sorted(set(table.names) ^ set(first.names)):
                    raise DataError(f"It differs from {paths[0].name!r} in {listing(odd)}.")
                columns = {name: _column(table, j) for j, name in enumerate(table.names)}
                yield (
                    first,
                    [_in_one_style(columns[n], rewritten.get((path, n))) for n in first.names],
                )
                progress("Reading the text", min((done + file.tell()) / size, 0.99))
        done += path.stat().st_size
    progress("Reading the text", 1.0)


@contextmanager
def _naming(path: Path, paths: Sequence[Path]) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{path}: {error}" if len(paths) > 1 else str(error)) from None


@contextmanager
def _opened(
    path: Path, options: ReadOptions, expected: Collection[str]
) -> Iterator[tuple[Iterator[RawTable], BinaryIO]]:
    """A table for each block, and the file that they are unpacked and decoded from."""
    with path.open("rb") as file, unpacking():
        module = next((m for magic, m in UNPACKERS.items() if file.peek().startswith(magic)), None)
        unpacked = module.open(file) if module else file
        if unpacked.peek(4).startswith(WORKBOOKS):
            raise _NotDelimited
        with decoding(unpacked, options.encoding) as text:
            head = first_block(text, options)
            if not (delimiter := plain_delimiter(head, options, expected)):
                raise _NotDelimited
            body, blocks = read_delimited(head, text, delimiter, options, expected)
            runs = iter(lambda: list(islice(blocks, _BLOCKS_AT_ONCE)), [])
            yield (body.table(joined(run)) for run in runs), file


def _column(table: RawTable, j: int) -> TextColumn:
    column = table.column(j)
    assert isinstance(column, TextColumn)
    return column


def _differing_styles(
    paths: Sequence[Path], options: ReadOptions, expected: Collection[str]
) -> dict[tuple[Path, str], str]:
    """Each file's own style, for the columns of numbers or dates in which the files differ."""
    styles: dict[str, dict[Path, Convention]] = {}
    delimiters = set()
    for path in paths:
        with hushed(), _naming(path, paths), _opened(path, options, expected) as (tables, _):
            table = replace(next(tables), options=options)
        delimiters.add(table.delimiter)
        own = Styles(table)
        for j, name in enumerate(table.names):
            sample = [cell for cell in _column(table, j).sample() if not is_blank_word(cell)]
            if all(map(is_number, sample)):
                styles.setdefault(name, {})[path] = own.decimal(sample)
            elif all(map(is_date, sample)):
                styles.setdefault(name, {})[path] = own.order(sample)
    found = {}
    for name, by_file in styles.items():
        choices = {style.choice for style in by_file.values()} - {""}
        in_doubt = any(style.doubtful for style in by_file.values())
        if len(choices) > 1 or (in_doubt and len(delimiters) > 1):
            for path, (choice, doubtful) in by_file.items():
                if doubtful and not choice:
                    option = "--decimal" if is_number(doubtful) else "--day-first or --month-first"
                    raise DataError(
                        f"{path}: Column {name!r} has {quoted(doubtful)}, which can be read in two "
                        f"ways, and the files are not written alike. Rewrite it, or pass {option}."
                    )
                found[path, name] = choice
    return found


def _in_one_style(column: TextColumn, style: str | None) -> Any:
    """In spellings that leave no doubt: with decimal points, or the year first."""
    if not style:
        return column.texts
    if style in ".,":
        spellings = [_with_point(spelling, style) for spelling in column.spellings]
    else:
        dates = read_dates(column.spellings, style == "d")
        written = dates.cells.view(f"M8[{dates.unit}]").astype(str)
        spellings = np.where(dates.known, written, column.spellings).tolist()
    return arrow_texts(spellings).take(arrow_rows(column.codes))


def _with_point(text: str, decimal: str) -> str:
    written = take_apart(text)
    if not (written and written.fits(decimal)):
        return text
    digits = re.sub(f"[^0-9{decimal}]", "", written.digits).replace(",", ".")
    if doubtful_numbers([digits]):
        digits = digits[:-1] if digits.endswith("0") else digits + "0"
    return f"{written.sign}{digits}{written.exponent}{written.unit}"
