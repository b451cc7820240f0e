"""Bytes to text, and the limits that every text format shares."""

import io
from collections.abc import Iterator

from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS, MAX_SHEET_CELLS
from gaintree.notices import notice

_SAMPLE_BYTES = 200_000


def encoding_of(data: bytes) -> str:
    import chardet

    # The first accent may come late, so all of a file counts, unless it has none.
    sample = data[:_SAMPLE_BYTES] if data.isascii() else data
    found = chardet.detect(
        sample,
        max_bytes=max(len(sample), 1),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
    )["encoding"]
    # chardet calls a file binary if 1% of it is control characters, which labels may hold.
    if found is None and b"\0" in sample:
        raise DataError("The file is not text, nor a format that gaintree reads.")
    return found or "utf-8"


def decode(data: bytes, encoding: str | None) -> str:
    if data.endswith(b"\n\x1a"):  # how DOS ends a file
        data = data[:-1]
    if not encoding:
        encoding = encoding_of(data)
        if not (encoding.lower().startswith("utf") or data.isascii()):
            notice(f"Read the text as {encoding}. If letters look wrong, pass --encoding.")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise UsageError(f"There is no encoding {encoding!r}.") from None
    except UnicodeError:
        raise DataError(
            f"The file is not {encoding} text. Name its encoding with --encoding."
        ) from None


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
