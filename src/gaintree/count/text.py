"""Delimited text, given to the reader of table/ a chunk at a time. The head settles its style."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from gaintree.count.source import heading_of
from gaintree.errors import DataError
from gaintree.limits import MAX_CELL_CHARACTERS
from gaintree.notices import hushed
from gaintree.read.arff import is_arff
from gaintree.read.delimited import Dialect, find_dialect, find_layout, read_body
from gaintree.read.options import ReadOptions
from gaintree.read.pasted import is_ruled
from gaintree.read.raw import RawTable, Spelled
from gaintree.read.records import is_json
from gaintree.read.text import decode, encoding_of

CHUNK = 1 << 22  # characters

_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ\0": lzma}
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEAD = 1 << 20
_C45_SUFFIXES = (".names", ".data", ".test")


class _NotDelimited(Exception):
    """The file has another format."""


def is_delimited(path: Path, options: ReadOptions, expected: Collection[str]) -> bool:
    if path.suffix.lower() in _C45_SUFFIXES and path.with_suffix(".names").exists():
        return False
    try:
        with hushed(), _opened(path, options) as (text, _):
            _head(text, options, expected)
    except _NotDelimited:
        return False
    except DataError:  # reading will say so, with the file's name
        pass
    return True


def read_chunks(
    path: Path, options: ReadOptions, expected: Collection[str]
) -> Iterator[tuple[RawTable, list[Any], int]]:
    """For each chunk: the file's heading, the columns as Arrow arrays, and the bytes read."""
    with _opened(path, options) as (text, file):
        for heading, columns in _tables(text, options, expected):
            yield heading, columns, file.tell()


@contextmanager
def _opened(path: Path, options: ReadOptions) -> Iterator[tuple[io.TextIOBase, BinaryIO]]:
    """The text, and the file that it is unpacked and decoded from."""
    with path.open("rb") as file:
        module = next((m for magic, m in _UNPACKERS.items() if file.peek().startswith(magic)), None)
        try:
            unpacked = module.open(file) if module else file
            encoding = _encoding(unpacked.read(_HEAD), options)
            unpacked.seek(0)
            yield io.TextIOWrapper(unpacked, encoding), file
        except UnicodeError:
            raise DataError(
                f"The file is not {encoding} text. Name its encoding with --encoding."
            ) from None
        except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
            raise DataError(f"The file cannot be unpacked: {error}.") from None


def _encoding(head: bytes, options: ReadOptions) -> str:
    if head.startswith(_ARCHIVES):
        raise _NotDelimited
    if options.encoding:
        decode(b"    ", options.encoding)  # refuses an unknown name
        return options.encoding
    # A head of plain ASCII shows nothing of what comes later.
    return "utf-8" if head.isascii() and b"\0" not in head else encoding_of(head)


def _head(
    text: io.TextIOBase, options: ReadOptions, expected: Collection[str]
) -> tuple[str, Dialect]:
    head = (text.read(_HEAD) + text.readline(CHUNK)).removeprefix("\ufeff")
    if not head.strip():
        raise DataError("The file is empty.")
    other = is_arff(head) or is_json(head) or (is_ruled(head) and not options.delimiter)
    if other or (dialect := find_dialect(head, options, expected)) is None:
        raise _NotDelimited
    return head, dialect


def _tables(
    text: io.TextIOBase, options: ReadOptions, expected: Collection[str]
) -> Iterator[tuple[RawTable, list[Any]]]:
    head, dialect = _head(text, options, expected)
    header, line = find_layout(head, dialect, options, expected)
    body = head.split("\n", line)[line:]
    names: list[str] = []
    for chunk in _chunks("".join(body), text, dialect.quote):
        raw = read_body(chunk, 0, line + 1, dialect, header)
        names = names or list(raw.names)
        columns = [_arrow_column(raw, name) for name in names]
        style = {"hand_typed": True, "delimiter": raw.delimiter, "named": header.named}
        yield heading_of(names, options=options, **style), columns
        line += chunk.count("\n")


def _chunks(start: str, text: io.TextIOBase, quote: str) -> Iterator[str]:
    """Runs of whole rows. A footer is never cut off alone."""
    chunk = start
    while True:
        lines, n_quotes, added = [chunk], chunk.count(quote), 0
        # An odd number of quotes is a cell that goes on, unless it is an inch mark.
        while (n_quotes % 2 and added < MAX_CELL_CHARACTERS) or not lines[-1].endswith("\n"):
            if not (more := text.readline(CHUNK)):
                break
            lines.append(more)
            n_quotes, added = n_quotes + more.count(quote), added + len(more)
        chunk = text.read(CHUNK)
        if len(chunk) < CHUNK:
            yield "".join([*lines, chunk])
            return
        yield "".join(lines)


def _arrow_column(raw: RawTable, name: str) -> Any:
    if name not in raw.names:  # it has no name of its own, and is empty in this chunk
        return pa.repeat("", raw.n_rows)
    column = raw.column(raw.names.index(name))
    assert isinstance(column, Spelled)
    return pa.array(column.spellings, pa.string()).take(column.codes)
