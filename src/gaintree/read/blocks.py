"""The fast way through regular delimited text: cells are compared as bytes, in NumPy.

A Python string is made only for each column's different cells, not for every cell.
"""

import re

import numpy as np

from gaintree.arrays import Array, Ints
from gaintree.read.raw import Spelled

_QUOTE = ord('"')
_WORD = 8
_LONGEST_COMPARED = 8 * _WORD  # longer cells seldom repeat
_FIRST_BYTES = np.array([2 ** (8 * n) - 1 for n in range(_WORD + 1)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_WELL_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def split_block(block: str, delimiter: str, width: int, longest: int) -> list[Spelled] | None:
    """The columns of some lines. None unless each line is one row of `width` well-quoted cells."""
    data = block.encode(errors="surrogatepass") + b"\n" + bytes(_LONGEST_COMPARED + _WORD)
    text = np.frombuffer(data, np.uint8)
    line_ends = text == ord("\n")
    edges = line_ends | (text == ord(delimiter))
    ends, n_cells = np.flatnonzero(edges), width * np.count_nonzero(line_ends)
    n_quotes = np.count_nonzero(text == _QUOTE) if '"' in block else 0
    if n_quotes and len(ends) != n_cells:
        ends = np.flatnonzero(edges & ~np.logical_xor.accumulate(text == _QUOTE))
    if len(ends) != n_cells or not line_ends[ends[width - 1 :: width]].all():
        return None
    lengths = np.diff(ends, prepend=-1) - 1
    if lengths.max() > longest:
        return None
    if n_quotes:
        wrapped = (text[ends - lengths] == _QUOTE) & (text[ends - 1] == _QUOTE) & (lengths > 1)
        if 2 * np.count_nonzero(wrapped) == n_quotes:  # there is none inside a cell
            ends, lengths, n_quotes = ends - wrapped, lengths - wrapped - wrapped, 0

    # The eight bytes from each position on, as one number.
    words = np.ndarray(len(data) - _WORD, "<u8", data, strides=(1,))
    columns = []
    for j in range(width):
        size = lengths[j::width].copy()
        starts = ends[j::width] - size
        examples, codes = _group(words, starts, size)
        cells = _texts(text, starts[examples], size[examples])
        if n_quotes and '"' in "".join(cells):
            if not all(_WELL_QUOTED.fullmatch(cell) for cell in cells if '"' in cell):
                return None
            cells = [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells]
        columns.append(Spelled(codes, cells))
    return columns


def _texts(text: Array, starts: Ints, lengths: Ints) -> list[str]:
    """These cells, gathered with a line end after each and decoded in one call."""
    stops = np.cumsum(lengths + 1)
    gathered = text[np.arange(stops[-1]) + np.repeat(starts + lengths + 1 - stops, lengths + 1)]
    gathered[stops - 1] = ord("\n")
    return str(gathered[:-1].tobytes(), errors="surrogatepass").split("\n")


def _group(words: Array, starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Some rows whose cells cover all others, and each row's position among them.

    Each slot of a hash table keeps one row. A row whose cell differs from that one's stands for
    itself, so a collision costs time and never merges two cells.
    """
    rows = np.arange(len(starts))
    if lengths.max() > _LONGEST_COMPARED:
        return rows, rows
    parts, mixed = [], lengths.astype(np.uint64)
    for offset in range(0, lengths.max(), _WORD):
        parts.append(words[starts + offset] & _FIRST_BYTES.take(lengths - offset, mode="clip"))
        mixed = (mixed ^ parts[-1]) * _MIXER
    bits = len(rows).bit_length()
    slots = (mixed >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(2**bits, np.intp)
    table[slots] = rows
    twins = table[slots]
    same = lengths[twins] == lengths
    for part in parts:
        same &= part[twins] == part
    twins = np.where(same, twins, rows)
    examples = np.flatnonzero(twins == rows)
    table[examples] = np.arange(len(examples))
    return examples, table[twins]
