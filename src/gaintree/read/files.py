"""Opening a file, unpacking it, and telling its format by what it holds."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, TextIO

from gaintree import limits
from gaintree.errors import DataError, UsageError, suggest
from gaintree.files import expanded
from gaintree.notices import listing, notice
from gaintree.read import c45
from gaintree.read.arff import is_arff, read_arff
from gaintree.read.code import coded_rows
from gaintree.read.delimited import (
    delimited_rows,
    find_delimiter,
    first_block,
    read_delimited,
    unwrapped,
)
from gaintree.read.grid import joined, read_rows
from gaintree.read.options import ReadOptions
from gaintree.read.pasted import (
    is_ruled,
    is_tab_aligned,
    ruled_rows,
    spaced_rows,
    without_fences,
)
from gaintree.read.raw import RawTable
from gaintree.read.records import is_json, read_records
from gaintree.read.sheets import as_delimited, check_sheets, sheet_rows
from gaintree.read.text import decoding, nothing_left, read_lines, without_skipped

EXAMPLES = Path(__file__).with_name("data")

UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ\0": lzma}
_ZIP, _XLS, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
WORKBOOKS = (_ZIP, _XLS)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
_C45_SUFFIXES = (".names", ".data", ".test")
_CHUNK = 2**24


def locate(source: str | os.PathLike[str]) -> Path:
    """The file that a path or `example:NAME` stands for."""
    if not (isinstance(source, str) and source.startswith("example:")):
        return expanded(source)
    known = {f"example:{path.stem}": path for path in sorted(EXAMPLES.glob("*.csv"))}
    if source not in known:
        raise DataError(f"There is no {source}. The examples are {listing(list(known))}.")
    return known[source]


def read_file(source: Any, options: ReadOptions, expected: Collection[str]) -> RawTable:
    """`source` is a path, `-` for standard input, `example:NAME` or an open file."""
    if source == "-":
        if sys.stdin is None:
            raise DataError("Standard input is closed.")
        if sys.stdin.isatty():
            end = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"
            notice(f"Paste the table, then press {end} on a new line.")
        source = getattr(sys.stdin, "buffer", sys.stdin)
    if not isinstance(source, str | os.PathLike):
        if isinstance(source, io.TextIOBase):
            return _read_text(io.StringIO(source.read(), newline=""), options, expected)
        return _read_bytes(_read_all(source, limits.MAX_UNPACKED_BYTES), options, expected)
    if isinstance(source, str) and "\n" in source:
        raise UsageError("A text is taken as a path. Wrap a pasted table in io.StringIO.")
    if isinstance(source, str) and re.match(r"\w{2,}://", source):
        raise DataError(f"{source!r} is an address, not a file. Download it first.")

    path = locate(source)
    if has_declarations(path) and (table := _read_c45(path, options)):
        return table
    with _opened(path) as file:
        start = file.peek(8) if path.is_file() else None
        if start and start.startswith(_PARQUET):
            return _read_parquet(path, options, expected)
        _check_size(os.fstat(file.fileno()).st_size, limits.MAX_UNPACKED_BYTES)
        if start is None or start.startswith((*UNPACKERS, *WORKBOOKS)):
            return _read_bytes(_read_all(file, limits.MAX_UNPACKED_BYTES), options, expected)
        with decoding(file, options.encoding) as text:
            return _read_text(text, options, expected)


@contextmanager
def unpacking() -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise DataError(f"The file cannot be unpacked: {error}.") from None


def plain_delimiter(head: str, options: ReadOptions, expected: Collection[str]) -> str | None:
    """None unless a file is delimited text that can be read a block at a time."""
    return _delimiter(head, options, expected) if _tidied(head, expected) == head else None


def _delimiter(text: str, options: ReadOptions, expected: Collection[str]) -> str | None:
    if options.sheet is not None:
        raise UsageError("--sheet is for spreadsheets, and this file is text.")
    if not text or text.isspace():
        raise DataError(nothing_left(options))
    if _MARKUP.match(text) or text.startswith("{\\rtf"):
        what = "Rich Text" if text[0] == "{" else "HTML or XML"
        raise DataError(f"The file is {what}, not a table. Save it as plain text, CSV or xlsx.")
    if is_arff(text) or is_json(text):
        return None
    if options.delimiter:
        return options.delimiter
    if is_ruled(text) or coded_rows(text):
        return None
    delimiter = find_delimiter(text, options, expected)
    return None if delimiter == "\t" and is_tab_aligned(text) else delimiter


def has_declarations(path: Path) -> bool:
    """Whether a file may be one of C4.5's."""
    return path.suffix.lower() in _C45_SUFFIXES and _names_file(path).is_file()


def _names_file(path: Path) -> Path:
    return path.with_suffix(".NAMES" if path.suffix.isupper() else ".names")


def _read_parquet(
    file: Path | io.BytesIO, options: ReadOptions, expected: Collection[str]
) -> RawTable:
    from gaintree.read.parquet import ParquetFiles

    return ParquetFiles([file], options, expected).whole()


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*")]
        raise DataError(f"There is no file {str(path)!r}.{suggest(path.name, beside)}") from None
    except OSError as error:
        raise DataError(f"Cannot read {str(path)!r}: {error.strerror}.") from None


def _whole_text(path: Path, options: ReadOptions) -> str:
    with _opened(path) as file:
        data = _read_all(file, limits.MAX_UNPACKED_BYTES)
    with decoding(io.BytesIO(data), options.encoding) as text:
        return read_lines(text).removeprefix("\ufeff")


def _read_all(file: Any, most: int) -> bytes:
    whole = io.BytesIO()
    while chunk := file.read(_CHUNK):
        whole.write(chunk)
        _check_size(whole.tell(), most)
    return whole.getvalue()


def _check_size(size: int, most: int) -> None:
    if size > most:
        packing = " for a file of its packed size" * (most < limits.MAX_UNPACKED_BYTES)
        raise DataError(
            f"The file holds more than {most / 1e6:,.0f} MB, which is the limit{packing}."
        )


def _read_bytes(data: bytes, options: ReadOptions, expected: Collection[str]) -> RawTable:
    with unpacking():
        data = _unpacked(data)
    if data.startswith(WORKBOOKS):
        rows = sheet_rows(data, options, expected)
        if text := as_delimited(rows):
            return _read_text(
                io.StringIO(text), replace(options, sheet=None, skip_footer=0), expected
            )
        return read_rows(rows, options, expected, delimiter="")
    if data.startswith(_PARQUET):
        return _read_parquet(io.BytesIO(data), options, expected)
    with decoding(io.BytesIO(data), options.encoding) as source:
        return _read_text(source, options, expected)


def _unpacked(data: bytes) -> bytes:
    """A workbook is a zip file too. It is checked here, and stays packed."""
    most = max(limits.SMALL_UNPACKED_BYTES, limits.MAX_PACKING_RATIO * len(data))
    most = min(most, limits.MAX_UNPACKED_BYTES)
    for magic, module in UNPACKERS.items():
        if data.startswith(magic):
            data = _read_all(module.open(io.BytesIO(data)), most)
    if not data.startswith(_ZIP):
        return data
    archive = zipfile.ZipFile(io.BytesIO(data))
    _check_size(sum(member.file_size for member in archive.infolist()), most)
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        check_sheets(archive)
        return data
    files = [n for n in archive.namelist() if n[-1:] != "/" and PurePosixPath(n).name[:1] != "."]
    if len(files) != 1:
        raise DataError(f"A zip file must hold one table, but this has {listing(files) or 'none'}.")
    if (inner := archive.read(files[0])).startswith(_ZIP):
        raise DataError(f"Unpack {files[0]!r} from the zip file first.")
    return inner


def _read_text(source: TextIO, options: ReadOptions, expected: Collection[str]) -> RawTable:
    text = first_block(source, options)
    if not (delimiter := plain_delimiter(text, options, expected)):
        text = _tidied(without_skipped(text + read_lines(source), options, first=False), expected)
        delimiter = _delimiter(text, options, expected)
        options = replace(options, skip_footer=0)
    try:
        if delimiter and options.transpose:
            rows = delimited_rows(text, source, delimiter, options)
            return read_rows(rows, options, expected, delimiter)
        if delimiter:
            body, blocks = read_delimited(text, source, delimiter, options, expected)
            return body.table(joined(list(blocks)))
        if is_arff(text):
            return read_arff(text)
        if is_json(text):
            return read_records(text)
        if is_ruled(text):
            return read_rows(ruled_rows(text), options, expected)
        rows = coded_rows(text) or spaced_rows(text, may_turn=not options.transpose)
        return read_rows(rows, options, expected)
    except UnicodeEncodeError:
        raise DataError("The text holds half a character. Read it with its own encoding.") from None


def _tidied(text: str, expected: Collection[str]) -> str:
    """Without what a chat or a spreadsheet put around the lines."""
    text = without_fences(text)
    is_one_name = text[: text.find("\n")].strip('"') in expected  # it may hold commas
    return text if is_one_name else unwrapped(text)


def _read_c45(path: Path, options: ReadOptions) -> RawTable | None:
    """None if no .names file declares this file's columns."""
    names_path = _names_file(path)
    asked_for_names = path == names_path
    names_text = _whole_text(names_path, options)
    try:
        declarations = c45.read_names(names_text)
    except DataError:
        if asked_for_names or c45.means_to_declare(names_text):
            raise
        return None
    cases_path = (
        path.with_suffix(".DATA" if path.suffix.isupper() else ".data") if asked_for_names else path
    )
    return c45.read_cases(_whole_text(cases_path, options), declarations)
