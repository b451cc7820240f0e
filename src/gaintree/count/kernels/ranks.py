"""The loops that turn a column's values into ranks, and count by those."""

import numpy as np

from gaintree.count.kernels.tallies import (
    Packed,
    add_up,
    class_of,
    end_of_rank,
    pack,
    rank_of,
    row_of,
    weight_of,
)
from gaintree.engine import entry, kernel
from gaintree.engine.types import Float64s, Int16s, Int32s, Int64s, Matrix, UInt8s, Writable
from gaintree.schema import BLANK_INT

SLOT_BITS = 12


@kernel
def row_of_marked(marked: Packed, low_bits: int, class_bits: int) -> Packed:
    return (marked & ((1 << low_bits) - 1)) >> class_bits


@entry
def code_few(
    keys: Int64s, slots: Writable[Int16s], seen: Writable[Int64s], codes: Writable[UInt8s]
) -> int:
    """Number the keys as they come, by hashing. Returns how many, or 0 if `seen` is too short."""
    n_seen = 0
    for i in range(len(keys)):
        key = keys[i]
        folded = (key ^ (key >> 31) ^ (key >> 44)) & 0x7FFFFFFF
        slot = (folded * 0x9E3779B1 >> (32 - SLOT_BITS)) & ((1 << SLOT_BITS) - 1)
        while slots[slot] >= 0 and seen[slots[slot]] != key:
            slot = (slot + 1) & ((1 << SLOT_BITS) - 1)
        if slots[slot] < 0:
            if n_seen == len(seen):
                return 0
            slots[slot], seen[n_seen] = n_seen, key
            n_seen += 1
        codes[i] = slots[slot]
    return n_seen


@entry
def mark(
    keys: Int64s, rows: Int64s, low_bits: int, class_bits: int, marked: Writable[Int64s]
) -> None:
    for row in range(len(keys)):
        marked[row] = keys[row] >> low_bits << low_bits | row << class_bits | class_of(rows[row])


@entry
def settle(keys: Int64s, low_bits: int, class_bits: int, marked: Writable[Int64s]) -> bool:
    """Insertion sort where the lowest bits mattered. False if they matter too often for that."""
    moves_left = len(marked)
    for i in range(1, len(marked)):
        at, own = i, marked[i]
        while at and (marked[at - 1] ^ own) >> low_bits == 0:
            before = row_of_marked(marked[at - 1], low_bits, class_bits)
            if keys[before] <= keys[row_of_marked(own, low_bits, class_bits)]:
                break
            marked[at], marked[at - 1] = marked[at - 1], own
            at, moves_left = at - 1, moves_left - 1
        if moves_left < 0:
            return False
    return True


@entry
def rank_marked(keys: Int64s, low_bits: int, class_bits: int, marked: Writable[Int64s]) -> int:
    """Turn marked keys into tallies, and return the highest rank."""
    previous = marked[0]
    rank = int(keys[row_of_marked(previous, low_bits, class_bits)] != BLANK_INT)
    for i in range(len(marked)):
        own = marked[i]
        row = row_of_marked(own, low_bits, class_bits)
        before = row_of_marked(previous, low_bits, class_bits)
        if (own ^ previous) >> low_bits or keys[row] != keys[before]:
            rank += 1
        marked[i], previous = pack(rank, own & ((1 << class_bits) - 1), row), own
    return rank


@entry
def rank_rows(tallies: Int64s, ranks: Writable[Int32s]) -> None:
    for tally in tallies:
        ranks[row_of(tally)] = rank_of(tally)


@entry
def bin_rows(tallies: Int64s, codes: Writable[UInt8s], first_ranks: Writable[Int32s]) -> int:
    """In bins of about as many rows each, or of one common value. Returns their number."""
    code = start = room = first_ranks[0] = 0
    n_bins = len(first_ranks) - 1
    while start < len(tallies):
        rank = rank_of(tallies[start])
        stop = end_of_rank(tallies, start + 1, rank)
        if rank and stop - start > room and code < n_bins - 1:
            code += 1
            first_ranks[code], room = rank, (len(tallies) - start - 1) // (n_bins - code) + 1
        room -= stop - start
        for tally in tallies[start:stop]:
            codes[row_of(tally)] = code
        start = stop
    first_ranks[code + 1] = rank_of(tallies[-1]) + 1
    return code + 1


@entry
def weigh_ranks(tallies: Int64s, weights: Float64s, sizes: Writable[Float64s]) -> None:
    """Add each tally's weight to its rank's."""
    for tally in tallies:
        sizes[np.uint64(rank_of(tally))] += weight_of(tally, weights)


@entry
def count_between(
    tallies: Int64s, weights: Float64s, cuts: Int64s, counts: Writable[Matrix[Float64s]]
) -> None:
    """Add to the blanks' row of `counts`, and then each bin's. Cut i is above rank i + 1."""
    start = end_of_rank(tallies, 0, 0)
    add_up(tallies[:start], weights, counts[0])
    for i in range(len(cuts) + 1):
        stop = end_of_rank(tallies, start, cuts[i] + 1) if i < len(cuts) else len(tallies)
        add_up(tallies[start:stop], weights, counts[i + 1])
        start = stop
