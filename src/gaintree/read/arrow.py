"""Columns of text in Arrow arrays.

Arrays cross to NumPy by their buffers, because pyarrow's own conversions import pandas.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gaintree.arrays import Array, Bools, Floats, Ints
from gaintree.read.numbers import EXACT_WHOLE
from gaintree.read.raw import SAMPLE, Spelled, code_type

_HEAD = 2_000  # cells that show whether a column repeats itself
_TO_FLOAT = pc.CastOptions(pa.float64())


class TextColumn(Spelled):
    """Text that is coded only when its spellings are asked for, which bare numbers never are."""

    def __init__(self, texts: Any) -> None:
        self.texts = texts if isinstance(texts, pa.ChunkedArray) else pa.chunked_array([texts])

    @cached_property
    def codes(self) -> Ints:
        return self._coded[0]

    @cached_property
    def spellings(self) -> Sequence[Any]:
        spellings: list[Any] = self._dictionary.to_pylist()
        return spellings

    def used(self) -> Bools:
        return np.ones(len(self._dictionary), bool)

    def sample(self) -> Sequence[Any]:
        if len(self.texts) > _HEAD and self._repeats:
            return super().sample()
        rows = np.arange(0, len(self.texts), max(1, len(self.texts) // SAMPLE))
        return list(dict.fromkeys(self.at(rows)))

    def bare_numbers(self) -> Floats | None:
        if not self._repeats:
            return _bare_numbers(self.texts)
        numbers = _bare_numbers(pa.chunked_array([self._dictionary]))
        return None if numbers is None else numbers[self.codes]

    def at(self, rows: Ints) -> list[str]:
        if len(rows) <= 2 * SAMPLE < len(self.texts):  # `take` would first join the chunks
            return [self.texts[row].as_py() for row in rows.tolist()]
        cells: list[str] = self.texts.take(arrow_rows(rows)).to_pylist()
        return cells

    def matching(self, pattern: str) -> Bools:
        """For each row, whether a regular expression is found in it, in any case."""
        texts = self._dictionary if self._repeats else self.texts
        found = _flags(pc.match_substring_regex(texts, pattern, ignore_case=True))
        if not self._repeats:
            return found
        return found[self.codes] if found.any() else np.zeros(len(self.texts), bool)

    @cached_property
    def _repeats(self) -> bool:
        return len(self.texts) > _HEAD and 2 * len(self.texts[:_HEAD].unique()) < _HEAD

    @cached_property
    def _coded(self) -> tuple[Ints, Any]:
        chunks = self.texts.dictionary_encode(null_encoding="encode").chunks
        if not chunks:
            return np.empty(0, np.int8), arrow_texts([])
        parts, dictionary = [as_numpy(c.indices, np.int32) for c in chunks], chunks[-1].dictionary
        return np.concatenate(parts, dtype=code_type(len(dictionary))), dictionary

    @property
    def _dictionary(self) -> Any:
        return self._coded[1]


def as_numpy(array: Any, dtype: Any) -> Array:
    """The values, and anything at the nulls."""
    values: Array = np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))
    return values[array.offset :]


def arrow_rows(rows: Ints) -> Any:
    positions = np.ascontiguousarray(rows, np.int64)
    return pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(positions)])


def arrow_bytes(cells: Sequence[bytes]) -> Any:
    offsets = np.cumsum([0, *map(len, cells)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(cells))]
    return pa.Array.from_buffers(pa.large_binary(), len(cells), buffers)


def arrow_texts(cells: Sequence[Any]) -> Any:
    return arrow_bytes([str(cell).encode() for cell in cells]).cast(pa.string())


def counted(numbers: Any) -> Ints:
    """A chunked array of whole numbers."""
    return as_numpy(numbers.cast(pa.int64()).combine_chunks(), np.int64)


def _flags(truths: Any) -> Bools:
    flags = truths.cast(pa.uint8())
    flags = flags.combine_chunks() if isinstance(flags, pa.ChunkedArray) else flags
    return as_numpy(flags, np.uint8).view(bool)


def _bare_numbers(texts: Any) -> Floats | None:
    """None unless each cell is empty or an exact number, and no number has two spellings."""
    if texts.type != pa.string() or not len(texts):
        return None
    try:
        if len(texts) > _HEAD:  # a cast is slow to fail
            _floats(texts.chunk(0)[:SAMPLE])
        parts = [_floats(chunk) for chunk in texts.chunks]
    except ValueError:
        return None
    numbers: Floats = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if not max(np.fmax.reduce(numbers), -np.fmin.reduce(numbers)) < EXACT_WHOLE:
        return None
    bits = np.sort(numbers.view(np.int64))  # in which -0.0 is not 0.0
    n_numbers = 1 + np.count_nonzero(bits[1:] != bits[:-1])
    n_blanks = int(np.count_nonzero(np.isnan(numbers)))
    if n_numbers < len(numbers) - max(n_blanks - 1, 0) and n_numbers < len(texts.unique()):
        return None
    return numbers


def _floats(chunk: Any) -> Floats:
    """Raises ValueError for text, and for digits that start with a 0 and so may be a code."""
    chunk = chunk.fill_null("") if chunk.null_count else chunk
    _, offsets, characters = chunk.buffers()
    if not characters or not len(chunk):
        return np.full(len(chunk), np.nan)
    edges = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
    starts, lengths = edges[:-1], edges[1:] - edges[:-1]
    letters = np.frombuffer(characters, np.uint8)
    if letters[min(starts[0], len(letters) - 1)] > ord("9"):
        raise ValueError
    zeros = starts[(letters.take(starts, mode="clip") == ord("0")) & (lengths > 1)]
    if np.count_nonzero(letters.take(zeros + 1) != ord(".")):
        raise ValueError
    if np.count_nonzero(lengths) == len(chunk):
        return as_numpy(pc.call_function("cast", [chunk], _TO_FLOAT), np.float64).copy()
    filled = pa.py_buffer(np.packbits(lengths > 0, bitorder="little"))
    chunk = pa.Array.from_buffers(chunk.type, len(chunk), [filled, pa.py_buffer(edges), characters])
    numbers = as_numpy(pc.call_function("cast", [chunk], _TO_FLOAT), np.float64)
    return np.where(lengths > 0, numbers, np.nan)
