"""CSV that a spreadsheet can open without running any of it.

Cells are quoted and joined many at a time, by Arrow, whose own writer quotes every text.
"""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gaintree.notices import Count, notice
from gaintree.read.arrow import arrow_bytes
from gaintree.read.numbers import is_number

# Spreadsheets skip leading space, and East Asian ones take full-width signs too.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_HARMLESS = r"^([0-9A-Za-z]|(-[0-9]+(\.[0-9]+)?)?$)"  # most cells, which need no closer look
_CHUNK_CELLS, _LEAST_ROWS = 1 << 16, 500  # a chunk's text is copied several times


def csv_text(names: Sequence[str], columns: Sequence[Any], delimiter: str = ",") -> str:
    """Columns under their names, with None as an empty cell. Says so if it guards any cell.

    A column is a sequence, or an Arrow array of text.
    """
    heading, n_guarded = _fields(_binary(names), delimiter, len(names))
    lines = [delimiter.encode().join(heading.to_pylist())]
    size = max(_CHUNK_CELLS // len(names), _LEAST_ROWS)
    [between] = _binary([delimiter])
    for start in range(0, len(columns[0]), size):
        parts = [_binary(cells[start : start + size]) for cells in columns]
        fields, guarded = _fields(pa.concat_arrays(parts), delimiter, len(names))
        n_rows, n_guarded = len(parts[0]), n_guarded + guarded
        parts = [fields.slice(first, n_rows) for first in range(0, len(fields), n_rows)]
        lines.append(b"\n".join(pc.binary_join_element_wise(*parts, between).to_pylist()))
    if n_guarded:
        notice(
            "Put ' before ",
            Count(n_guarded, "cell"),
            " that a spreadsheet would run as a formula. JSON output is verbatim.",
        )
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
