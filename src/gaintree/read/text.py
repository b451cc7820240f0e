"""Bytes to text, and the limits that every text format shares."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TextIO

from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_SHEET_CELLS
from gaintree.notices import notice
from gaintree.read.options import ReadOptions

_SAMPLE_BYTES, _ASCII_BYTES = 1 << 20, 1 << 14
_MOST_SAMPLES = 256
# In cp1252, the sign of a currency beside a number.
_PRICE = re.compile(rb"(?<![\w\x80-\xff])[\x80\xa3\xa5] ?\d|\d ?[\x80\xa3\xa5](?![\w\x80-\xff])")


@contextmanager
def decoding(file: Any, encoding: str | None) -> Iterator[TextIO]:
    """A binary file that can seek, as text."""
    encoding = encoding or _guess(_sample(file))
    try:
        text = io.TextIOWrapper(file, encoding, newline="\n")
    except LookupError:
        raise UsageError(f"There is no encoding {encoding!r}.") from None
    try:
        yield text
    except UnicodeError:
        raise DataError(
            f"The file is not {encoding} text. Name its encoding with --encoding."
        ) from None


def _sample(file: Any) -> bytes:
    """The first stretch that has an accent, which may come late, or else the very first."""
    parts = islice(iter(lambda: file.read(_SAMPLE_BYTES), b""), _MOST_SAMPLES)
    first = next(parts, b"")
    sample: bytes = next((part for part in chain([first], parts) if not part.isascii()), b"")
    sample = sample + file.readline(_SAMPLE_BYTES) if sample else first[:_ASCII_BYTES]
    file.seek(0)
    return sample


def _guess(sample: bytes) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(
        sample, max_bytes=len(sample) or 1, encoding_era=era, prefer_superset=True
    )["encoding"]
    # chardet calls a file binary if 1% of it is control characters, which labels may hold.
    if found is None and b"\0" in sample:
        raise DataError("The file is not text, nor a format that gaintree reads.")
    if found and found.lower().startswith("utf"):
        return found
    if not found or sample.isascii():
        return "utf-8"
    for price in dict.fromkeys(_PRICE.findall(sample)):
        if (western := price.decode("cp1252")) != (guessed := price.decode(found, "replace")):
            raise DataError(
                f"The file has {western!r} if it is cp1252 text, and {guessed!r} if it is {found}. "
                "Name its encoding with --encoding."
            )
    notice(f"Read the text as {found}. If letters look wrong, pass --encoding.")
    return found


def read_lines(source: TextIO, size: int = -1) -> str:
    """About `size` characters, or all, in whole lines that end in line feeds."""
    text = source.read(size) + source.readline()
    # Python's csv module writes \r\r\n on Windows, and DOS ends a file with Ctrl-Z.
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text[:-1] if text.endswith("\n\x1a") else text


def without_skipped(text: str, options: ReadOptions, first: bool = True, last: bool = True) -> str:
    """A file's first or last text without the lines to skip. The others keep their numbers."""
    if first and (skipped := options.skipped_lines):
        lines = text.split("\n", skipped.stop - 1)
        text = "\n".join("" if n in skipped else line for n, line in enumerate(lines, 1))
    if last and options.skip_footer:
        lines = text.rstrip().rsplit("\n", options.skip_footer)
        text = lines[0] + "\n" if len(lines) > options.skip_footer else ""
    return text


def nothing_left(options: ReadOptions) -> str:
    return "No line is left." if options.skip_rows or options.skip_footer else "The file is empty."


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines that end in any way, without their ends. Unlike `splitlines`, a form feed is text."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        yield number, line.removesuffix("\n")


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise DataError(f"The table has more than {MAX_COLUMNS:,} columns, which is the limit.")


def check_area(n_rows: int, n_columns: int) -> None:
    """Sparse rows and records leave cells out, so a small file can stand for a huge table."""
    if n_rows * n_columns > MAX_SHEET_CELLS:
        raise DataError(f"The table has more than {MAX_SHEET_CELLS:,} cells, which is the limit.")


def check_cell(n_characters: int, line: int) -> None:
    if n_characters > MAX_CELL_CHARACTERS:
        raise DataError(
            f"Line {line} has a cell of more than {MAX_CELL_CHARACTERS:,} characters, "
            "which is the limit. Is a quote left open?"
        )
