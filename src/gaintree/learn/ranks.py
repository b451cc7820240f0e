"""One number or date column, from values to ranks."""

import numpy as np

from gaintree.arrays import Array, Ints
from gaintree.jit import Entry, kernel
from gaintree.learn.kernels.cells import Packed, class_of, pack
from gaintree.schema import BLANK_INT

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


def list_cells(keys: Ints, rows: Ints, n_classes: int, cells: Ints) -> int:
    """Fill `cells` in order of rank, and return the number of values.

    A key's lowest bits make way for its row and class. A plain sort is then enough, which is
    thrice as fast as an argsort, and only neighbours that now look equal need their keys again.
    """
    class_bits = (n_classes - 1).bit_length()
    low_bits, work = len(keys).bit_length() + class_bits, len(keys)
    _mark.sized(work)(keys, rows, low_bits, class_bits, cells)
    cells.sort()
    if not _settle.sized(work)(keys, low_bits, class_bits, cells):
        cells[:] = cells[np.argsort(keys[_row(cells, low_bits, class_bits)], kind="stable")]
    return _rank.sized(work)(keys, low_bits, class_bits, cells)


@kernel
def _row(marked: Packed, low_bits: int, class_bits: int) -> Packed:
    return (marked & ((1 << low_bits) - 1)) >> class_bits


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
def _mark(keys: Ints, rows: Ints, low_bits: int, class_bits: int, marked: Ints) -> None:
    for row in range(len(keys)):
        marked[row] = keys[row] >> low_bits << low_bits | row << class_bits | class_of(rows[row])


@Entry
def _settle(keys: Ints, low_bits: int, class_bits: int, marked: Ints) -> bool:
    """Insertion sort where the lowest bits mattered. False if they matter too often for that."""
    moves_left = len(marked)
    for i in range(1, len(marked)):
        at, own = i, marked[i]
        while at and (marked[at - 1] ^ own) >> low_bits == 0:
            before = _row(marked[at - 1], low_bits, class_bits)
            if keys[before] <= keys[_row(own, low_bits, class_bits)]:
                break
            marked[at], marked[at - 1] = marked[at - 1], own
            at, moves_left = at - 1, moves_left - 1
        if moves_left < 0:
            return False
    return True


@Entry
def _rank(keys: Ints, low_bits: int, class_bits: int, marked: Ints) -> int:
    """Turn marked keys into cells, and return the highest rank."""
    previous = marked[0]
    rank = int(keys[_row(previous, low_bits, class_bits)] != BLANK_INT)
    for i in range(len(marked)):
        own = marked[i]
        row, before = _row(own, low_bits, class_bits), _row(previous, low_bits, class_bits)
        if (own ^ previous) >> low_bits or keys[row] != keys[before]:
            rank += 1
        marked[i], previous = pack(rank, own & ((1 << class_bits) - 1), row), own
    return rank
