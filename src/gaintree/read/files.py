"""Opening a file, unpacking it, and telling its format by what it holds."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from gaintree import limits
from gaintree.errors import DataError, UsageError, suggest
from gaintree.files import expanded
from gaintree.notices import listing, notice
from gaintree.read import c45
from gaintree.read.arff import is_arff, read_arff
from gaintree.read.code import coded_rows
from gaintree.read.delimited import find_dialect, read_delimited, unwrapped
from gaintree.read.grid import read_rows
from gaintree.read.options import ReadOptions
from gaintree.read.parquet import read_parquet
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
from gaintree.read.text import decode

EXAMPLES = Path(__file__).with_name("data")

_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ\0": lzma}
_ZIP, _XLS, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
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
            return _read_text(source.read().removeprefix("\ufeff"), options, expected)
        return _read_bytes(_read_all(source, limits.MAX_UNPACKED_BYTES), options, expected)
    if isinstance(source, str) and "\n" in source:
        raise UsageError("A text is taken as a path. Wrap a pasted table in io.StringIO.")
    if isinstance(source, str) and re.match(r"\w{2,}://", source):
        raise DataError(f"{source!r} is an address, not a file. Download it first.")

    path = locate(source)
    if path.suffix.lower() in (".names", ".data", ".test") and (table := _read_c45(path, options)):
        return table
    data = _load(path, unless=_PARQUET)
    return read_parquet(path) if data == _PARQUET else _read_bytes(data, options, expected)


def _load(path: Path, unless: bytes = b"") -> bytes:
    """A file's bytes, or just `unless` if it is on disk and starts so."""
    try:
        with path.open("rb") as file:
            if unless and path.is_file() and file.peek(len(unless)).startswith(unless):
                return unless
            _check_size(os.fstat(file.fileno()).st_size, limits.MAX_UNPACKED_BYTES)
            if not path.is_file():
                return _read_all(file, limits.MAX_UNPACKED_BYTES)
        return path.read_bytes()  # after a peek, `file` would copy it all once more
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*")]
        raise DataError(f"There is no file {str(path)!r}.{suggest(path.name, beside)}") from None
    except OSError as error:
        raise DataError(f"Cannot read {str(path)!r}: {error.strerror}.") from None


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
    try:
        data = _unpacked(data)
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise DataError(f"The file cannot be unpacked: {error}.") from None
    if data.startswith((_ZIP, _XLS)):
        rows = sheet_rows(data, options.sheet)
        if text := as_delimited(rows):
            return _read_text(text, replace(options, sheet=None), expected)
        return read_rows(rows, options, expected)
    if data.startswith(_PARQUET):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "table.parquet")).write_bytes(data)
            return read_parquet(path)
    return _read_text(decode(data, options.encoding), options, expected)


def _unpacked(data: bytes) -> bytes:
    """A workbook is a zip file too. It is checked here, and stays packed."""
    most = max(limits.SMALL_UNPACKED_BYTES, limits.MAX_PACKING_RATIO * len(data))
    most = min(most, limits.MAX_UNPACKED_BYTES)
    for magic, module in _UNPACKERS.items():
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


def _read_text(text: str, options: ReadOptions, expected: Collection[str]) -> RawTable:
    if options.sheet is not None:
        raise UsageError("--sheet is for spreadsheets, and this file is text.")
    if "\r" in text:
        # Python's csv module writes \r\r\n on Windows, unless it is told not to.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = without_fences(text)
    if not text or text.isspace():
        raise DataError("The file is empty.")
    if is_arff(text):
        return read_arff(text)
    if is_json(text):
        return read_records(text)
    if _MARKUP.match(text):
        raise DataError("The file is HTML or XML, not a table. Save it as CSV or xlsx.")
    if not options.delimiter and is_ruled(text):
        return read_rows(ruled_rows(text), options, expected)
    if not options.delimiter and (rows := coded_rows(text)):
        return read_rows(rows, options, expected)
    if len(expected) != 1:  # a model of one column may have commas in its name and values
        text = unwrapped(text)
    dialect = find_dialect(text, options, expected)
    if dialect is None or (
        not options.delimiter and dialect.delimiter == "\t" and is_tab_aligned(text)
    ):
        return read_rows(spaced_rows(text), options, expected)
    return read_delimited(text, dialect, options, expected)


def _read_c45(path: Path, options: ReadOptions) -> RawTable | None:
    """None if no .names file declares this file's columns."""
    upper = path.suffix.isupper()
    names_path = path.with_suffix(".NAMES" if upper else ".names")
    asked_for_names = path == names_path
    if not (asked_for_names or names_path.is_file()):
        return None
    names_text = decode(_load(names_path), options.encoding)
    try:
        declarations = c45.read_names(names_text)
    except DataError:
        if asked_for_names or c45.means_to_declare(names_text):
            raise
        return None
    cases_path = path.with_suffix(".DATA" if upper else ".data") if asked_for_names else path
    return c45.read_cases(decode(_load(cases_path), options.encoding), declarations)
