"""CSV that a spreadsheet can open without running any of it.

Cells are quoted and joined many at a time, by Arrow, whose own writer quotes every text.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gaintree.arrays import Array
from gaintree.notices import Count, notice
from gaintree.read.arrow import arrow_bytes
from gaintree.read.numbers import is_number

# Spreadsheets skip leading space, and East Asian ones take full-width signs too.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_HARMLESS = r"^([0-9A-Za-z]|(-[0-9]+(\.[0-9]+)?)?$)"  # most cells, which need no closer look
_CHUNK_CELLS, _LEAST_ROWS = 1 << 16, 500  # a chunk's text is copied several times


def csv_text(names: Sequence[str], columns: Sequence[Any], delimiter: str = ",") -> str:
    """Columns under their names, with None as an empty cell. Says so if it guards any cell.

    A column is a sequence, an Arrow array of text, or a NumPy array of finite numbers.
    """
    return "".join(csv_parts(names, columns, delimiter))


def csv_parts(names: Sequence[str], columns: Sequence[Any], delimiter: str) -> Iterator[str]:
    """The heading's line, and then some rows at a time.

    All text is guarded first, so that the notice is true however little is read.
    """
    heading, n_guarded = _fields(_binary(names), delimiter, len(names))
    runs = [(kind, list(run)) for kind, run in groupby(columns, _number_kind)]
    size, [between] = max(_CHUNK_CELLS // len(names), _LEAST_ROWS), _binary([delimiter])
    chunks = [slice(start, start + size) for start in range(0, len(columns[0]), size)]
    texts = {}  # the lines of each chunk and run of text
    for (i, rows), (j, (kind, run)) in product(enumerate(chunks), enumerate(runs)):
        if kind is None:
            parts = [_binary(cells[rows]) for cells in run]
            fields, guarded = _fields(pa.concat_arrays(parts), delimiter, len(names))
            n_rows, n_guarded = len(parts[0]), n_guarded + guarded
            parts = [fields.slice(first, n_rows) for first in range(0, len(fields), n_rows)]
            texts[i, j] = pc.binary_join_element_wise(*parts, between)
    if n_guarded:
        notice(
            "Put ' before ",
            Count(n_guarded, "cell"),
            " that a spreadsheet would run as a formula. JSON output is verbatim.",
        )
    yield _decoded([delimiter.encode().join(heading.to_pylist())])
    for i, rows in enumerate(chunks):
        parts = [
            _numbers([cells[rows] for cells in run], delimiter) if kind else texts.pop((i, j))
            for j, (kind, run) in enumerate(runs)
        ]
        yield _decoded(pc.binary_join_element_wise(*parts, between).to_pylist())


def _number_kind(cells: Any) -> str | None:
    """Whole numbers are kept apart from floats, or they would be written as floats."""
    return cells.dtype.kind if isinstance(cells, np.ndarray) else None


def _numbers(columns: Sequence[Array], delimiter: str) -> Any:
    """Each row's line. msgspec spells a float exactly, and ten times as fast as `str`."""
    rows = msgspec.json.encode(np.column_stack(columns).tolist())
    between = delimiter.encode()
    return arrow_bytes(rows[2:-2].replace(b",", between).split(b"]" + between + b"["))


def _decoded(lines: list[bytes]) -> str:
    return b"\n".join([*lines, b""]).decode(errors="surrogatepass")


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and text.strip() not in ("+", "-") and not is_number(text)


def _fields(cells: Any, delimiter: str, n_columns: int) -> tuple[Any, int]:
    """As they are written, and how many were guarded."""
    nothing, mark, quote = _binary(["", "'", '"'])
    fields = pc.coalesce(cells, nothing)
    doubtful = fields.filter(pc.invert(pc.match_substring_regex(fields, _HARMLESS))).unique()
    texts, n_guarded = (text.decode(errors="surrogatepass") for text in doubtful.to_pylist()), 0
    if formulas := list(filter(is_formula, texts)):
        is_risky = pc.is_in(fields, _binary(formulas))
        marked, n_guarded = pc.binary_join_element_wise(mark, fields, nothing), is_risky.true_count
        fields = pc.if_else(is_risky, marked, fields)
    # A lone empty cell would be an empty line, which readers skip.
    special, content = f'{delimiter}"\r\n', bytes(fields.buffers()[2] or b"")
    if n_columns == 1 or any(letter in content for letter in special.encode()):
        needs_quotes = pc.match_substring_regex(fields, f"[{special}]" + "|^$" * (n_columns == 1))
        doubled = pc.replace_substring(fields, '"', '""')
        fields = pc.if_else(
            needs_quotes, pc.binary_join_element_wise(quote, doubled, quote, nothing), fields
        )
    return fields, n_guarded


def _binary(cells: Any) -> Any:
    if isinstance(cells, pa.ChunkedArray):
        return cells.cast(pa.large_binary()).combine_chunks()
    texts = ("" if cell is None else str(cell) for cell in cells)
    return arrow_bytes([text.encode(errors="surrogatepass") for text in texts])
