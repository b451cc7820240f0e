"""Putting a node's rows in the order of one column. Rows of one rank keep their order."""

from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array, Ints
from gaintree.count.kernels.tallies import RANK_SHIFT, row_of, with_rank
from gaintree.engine import inner_loop, kernel
from gaintree.engine.intrinsics import LANES, count_below
from gaintree.engine.types import Int32s, Int64s, UInt32s

_FEW_BITS = 6  # with a rank's 26, a key's 32
FEW_ROWS = 1 << _FEW_BITS
_LEAST_DIGIT, _MOST_DIGIT = 8, 11  # bits


class SortRoom(NamedTuple):
    spare: Int64s  # (rows,)
    keys: Int32s
    starts: UInt32s  # for each value of a digit


def new_sorter(n_rows: int) -> SortRoom:
    keys, starts = np.empty(FEW_ROWS + LANES, np.int32), np.empty(1 << _MOST_DIGIT, np.uint32)
    return SortRoom(np.empty(n_rows, np.int64), keys, starts)


@kernel
def sort_rows(rows: Ints, ranks: Array, highest: int, room: SortRoom, tallies: Ints) -> None:
    """Fill `tallies` from the column's `ranks`, which are by row."""
    if len(rows) <= FEW_ROWS:
        sort_few(rows, ranks, room.keys, tallies)
    else:
        _sort_many(rows, ranks, highest, room, tallies)


@inner_loop
def sort_few(rows: Ints, ranks: Array, keys: Ints, tallies: Ints) -> None:
    """Up to FEW_ROWS. Each row's place is the number of keys below its own, found with no jumps."""
    for i in range(len(rows)):
        keys[i] = (int(ranks[row_of(rows[i])]) << _FEW_BITS | i) - 2**31
    for i in range(LANES):
        keys[len(rows) + i] = 2**31 - 1
    for i in range(len(rows)):
        place = count_below(keys, keys[i])
        if len(rows) > LANES:
            place += count_below(keys[LANES:], keys[i])
        tallies[place] = with_rank((int(keys[i]) + 2**31) >> _FEW_BITS, rows[i])


@inner_loop
def _sort_many(rows: Ints, ranks: Array, highest: int, room: SortRoom, tallies: Ints) -> None:
    """A radix sort, whose digits are as long as the rows can pay for."""
    n_bits, longest = 1, _LEAST_DIGIT
    while highest >> n_bits:
        n_bits += 1
    while longest < _MOST_DIGIT and len(rows) >> longest:
        longest += 1
    n_digits = (n_bits - 1) // longest + 1
    digit_bits = (n_bits - 1) // n_digits + 1
    starts, mask = room.starts[: 1 << digit_bits], (1 << digit_bits) - 1
    tallies, spare = tallies[: len(rows)], room.spare[: len(rows)]
    if n_digits % 2:  # so that the last move is to where they belong
        tallies, spare = spare, tallies
    for i in range(len(rows)):
        tallies[i] = with_rank(int(ranks[row_of(rows[i])]), rows[i])
    for digit in range(n_digits):
        shift, start = RANK_SHIFT + digit * digit_bits, 0
        for i in range(len(starts)):
            starts[i] = 0
        for i in range(len(tallies)):
            starts[np.uint32(tallies[i] >> shift & mask)] += 1
        for i in range(len(starts)):
            starts[i], start = start, start + starts[i]
        for i in range(len(tallies)):
            tally = tallies[i]
            value = np.uint32(tally >> shift & mask)
            place = starts[value]
            spare[place], starts[value] = tally, place + 1
        tallies, spare = spare, tallies
