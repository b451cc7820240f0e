"""One number or date column, from values to ranks."""

import numpy as np

from gaintree.arrays import Array, Ints
from gaintree.jit import Entry
from gaintree.learn.kernels.cells import ROW_MASK, pack
from gaintree.table.schema import BLANK_INT

_MAGNITUDE = (1 << 63) - 1
_INFINITY = 0x7FF << 52
_SLOT_BITS = 12


def sort_keys(cells: Array) -> Ints:
    """int64 that order and tie as the values do, with blanks lowest."""
    keys = np.array(cells).view(np.int64)
    if cells.dtype.kind == "f":
        _order_doubles.sized(len(keys))(keys)
    return keys


def few_ranks(keys: Ints, most: int) -> tuple[int, Array] | None:
    """The number of values and each row's rank as a byte, unless there are more than `most`."""
    seen, codes = np.empty(most + 1, np.int64), np.empty(len(keys), np.uint8)
    slots = np.full(1 << _SLOT_BITS, -1, np.int16)
    seen = seen[: _code_few.sized(len(keys))(keys, slots, seen, codes)]
    n_blank = int(BLANK_INT in seen)
    if not 0 < len(seen) <= most + n_blank:
        return None
    ranks = (seen.argsort().argsort() + 1 - n_blank).astype(np.uint8)
    return len(seen) - n_blank, ranks.take(codes)


def list_cells(keys: Ints, rows: Ints, cells: Ints) -> int:
    """Fill `cells` in order of rank, and return the number of values.

    A key's lowest bits make way for its row, since a sort is thrice as fast as an argsort.
    """
    row_bits, rank_cells = len(keys).bit_length(), _rank_cells.sized(len(keys))
    _mark_rows.sized(len(keys))(keys, row_bits, cells)
    cells.sort()
    cells &= (1 << row_bits) - 1
    if (n_values := rank_cells(keys, rows, cells)) < 0:
        cells &= ROW_MASK
        # Those bits mattered. This sort is quick on what is nearly in order.
        cells[:] = cells[np.argsort(keys[cells], kind="stable")]
        n_values = rank_cells(keys, rows, cells)
    return int(n_values)


@Entry
def _order_doubles(bits: Ints) -> None:
    for i in range(len(bits)):
        size = bits[i] & _MAGNITUDE
        bits[i] = BLANK_INT if size > _INFINITY else -size if bits[i] < 0 else size


@Entry
def _code_few(keys: Ints, slots: Ints, seen: Ints, codes: Array) -> int:
    """Number the keys as they come, by hashing. Returns how many, or 0 if `seen` is too short."""
    n_seen = 0
    for i in range(len(keys)):
        key = keys[i]
        folded = (key ^ (key >> 31) ^ (key >> 44)) & 0x7FFFFFFF
        slot = (folded * 0x9E3779B1 >> (32 - _SLOT_BITS)) & ((1 << _SLOT_BITS) - 1)
        while slots[slot] >= 0 and seen[slots[slot]] != key:
            slot = (slot + 1) & ((1 << _SLOT_BITS) - 1)
        if slots[slot] < 0:
            if n_seen == len(seen):
                return 0
            slots[slot], seen[n_seen] = n_seen, key
            n_seen += 1
        codes[i] = slots[slot]
    return n_seen


@Entry
def _mark_rows(keys: Ints, row_bits: int, marked: Ints) -> None:
    for row in range(len(keys)):
        marked[row] = keys[row] >> row_bits << row_bits | row


@Entry
def _rank_cells(keys: Ints, rows: Ints, order: Ints) -> int:
    """Turn rows into cells. Returns the highest rank, or -1 if they are not in order of key."""
    rank, previous, in_order = 0, BLANK_INT, True
    for i in range(len(order)):
        row = order[i] & ROW_MASK
        key = int(keys[row])
        rank += key != previous
        in_order &= key >= previous
        order[i], previous = pack(rank, 0, rows[row]), key
    return rank if in_order else -1
