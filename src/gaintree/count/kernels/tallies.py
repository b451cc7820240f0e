"""Packed tallies, and sums over them."""

from typing import TypeVar

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.engine import kernel

CLASS_SHIFT = 26
RANK_SHIFT = 37
ROW_MASK = (1 << CLASS_SHIFT) - 1
CLASS_MASK = (1 << (RANK_SHIFT - CLASS_SHIFT)) - 1
MAX_RANK = (1 << (63 - RANK_SHIFT)) - 1
# In a class's place, marks a tally with two weights: a quantity's row, or a bin of two classes.
DIVIDED = CLASS_MASK
AHEAD = 24  # how many rows early a loop asks for a row of the table

Packed = TypeVar("Packed", int, Ints)
Counts = Floats | tuple[float, float]  # by class; two may be held in registers


@kernel
def pack(rank: Packed, label: Packed, row: Packed) -> Packed:
    return (rank << RANK_SHIFT) | (label << CLASS_SHIFT) | row


@kernel
def rank_of(tally: Packed) -> Packed:
    return tally >> RANK_SHIFT


@kernel
def class_of(tally: Packed) -> Packed:
    return (tally >> CLASS_SHIFT) & CLASS_MASK


@kernel
def row_of(tally: Packed) -> Packed:
    return tally & ROW_MASK


@kernel
def weight_of(tally: int, weights: Floats) -> float:
    """With no weights at all, every tally weighs 1."""
    return weights[row_of(tally)] if len(weights) else 1.0


@kernel
def whole_weight(tally: int, weights: Floats) -> float:
    """Likewise, of a tally that may be DIVIDED."""
    if class_of(tally) == DIVIDED:
        return float(weights[2 * row_of(tally)] + weights[2 * row_of(tally) + 1])
    return weight_of(tally, weights)


@kernel
def two_weights(tally: int, weights: Floats) -> tuple[float, float]:
    """What a tally adds to each of two classes."""
    if class_of(tally) == DIVIDED:
        return weights[2 * row_of(tally)], weights[2 * row_of(tally) + 1]
    second = weight_of(tally, weights) * class_of(tally)
    return weight_of(tally, weights) - second, second


@kernel
def add_up(tallies: Ints, weights: Floats, counts: Floats) -> None:
    """Add the tallies' weights to `counts`, by class."""
    # Two classes are summed in registers, where additions need not wait for memory.
    if len(counts) == 2 and len(weights) == 0:
        ones = 0
        for i in range(len(tallies)):
            ones += class_of(tallies[i])
        counts[0] += len(tallies) - ones
        counts[1] += ones
    elif len(tallies) and class_of(tallies[0]) == DIVIDED:
        low = high = 0.0
        for tally in tallies:
            low += weights[np.uint64(2 * row_of(tally))]
            high += weights[np.uint64(2 * row_of(tally) + 1)]
        counts[0] += low
        counts[1] += high
    elif len(counts) == 2:
        first = second = 0.0
        for tally in tallies:
            weight = weights[row_of(tally)]
            part = weight * class_of(tally)
            first += weight - part
            second += part
        counts[0] += first
        counts[1] += second
    else:
        for tally in tallies:
            counts[class_of(tally)] += weight_of(tally, weights)


@kernel
def copies_of(row: int, _: Floats) -> int:
    """As `weight_of`, for a row whose tally has its further copies in the place of a rank."""
    return rank_of(row) + 1


@kernel
def with_rank(rank: int, row: int) -> int:
    return rank << RANK_SHIFT | row & ((1 << RANK_SHIFT) - 1)


@kernel
def add_copies(rows: Ints, counts: Floats) -> None:
    """As `add_up`, for such rows."""
    if len(counts) == 2:
        both = second = 0
        for i in range(len(rows)):
            both += copies_of(rows[i], counts)
            second += copies_of(rows[i], counts) & -class_of(rows[i])
        counts[0] += both - second
        counts[1] += second
    else:
        for row in rows:
            counts[class_of(row)] += copies_of(row, counts)


@kernel
def end_of_rank(tallies: Ints, start: int, rank: int) -> int:
    """The first position from `start` whose rank is above `rank`, by galloping."""
    step = 1
    while start + step <= len(tallies) and rank_of(tallies[start + step - 1]) <= rank:
        start += step
        step *= 2
    while step > 1:
        step //= 2
        if start + step <= len(tallies) and rank_of(tallies[start + step - 1]) <= rank:
            start += step
    return start


@kernel
def clear(counts: Floats) -> None:
    for i in range(len(counts)):
        counts[i] = 0.0


@kernel
def copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def total_of(counts: Counts) -> float:
    total = 0.0
    for count in counts:
        total += count
    return total
