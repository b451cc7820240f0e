"""The loops that bin numbers and score every pair of columns."""

import math
from typing import NamedTuple

import numpy as np

from gaintree.engine import entry, kernel
from gaintree.engine.intrinsics import popcount
from gaintree.engine.types import Float64s, Int16s, Int64s, Matrix, UInt8s, UInt64s, Writable

TILE = 128  # columns whose counts against one column stay in the processor's cache
WORDS_AT_ONCE = 4


class PairRows(NamedTuple):
    """Rows in coarse bins. Without weights they are also held as sets of bits, which count faster.

    A column has a set for each bin but its last, whose counts follow from the others'. The rows
    are sorted by class, and each class fills a multiple of WORDS_AT_ONCE words.
    """

    coarse: Matrix[UInt8s]  # (columns, rows)
    labels: Int64s
    weights: Float64s  # (rows,) or empty
    first_bin: Int64s  # (columns + 1,) so column j's first set is first_bin[j] - j
    tallies: Matrix[Float64s]  # (classes, bins)
    bits: Matrix[UInt64s]  # (words, sets)
    first_word: Int64s  # (classes + 1,)


class PairChance(NamedTuple):
    """What turns a pair's tallies into a score. Gains are G, which is 2 · ln 2 · rows · bits."""

    n_ln_n: Float64s  # for small whole numbers, if there are no weights
    by_size: Float64s  # a branch's part of the mean G by chance, over the share of rows outside it
    total: float  # the weight of all rows
    unsplit: float  # G of a split into pure branches
    gain: Float64s  # (columns,) of each alone
    expected: Float64s  # (columns,)


class PairScratch(NamedTuple):
    shared: Int64s  # (classes · most bins · TILE · most bins,) the rows that two sets share
    joint: Float64s  # (classes · most bins²,)


@entry
def find_bins(cells: Float64s | Int64s, edges: Float64s | Int64s, codes: Writable[Int16s]) -> None:
    """The number of edges below each cell. They are a power of 2 in number, and the last is top."""
    for start in range(0, len(cells), 512):
        some, found = cells[start : start + 512], codes[start : start + 512]
        step = len(edges) >> 1
        while step:
            for i in range(len(some)):
                found[i] += step * (edges[np.uint64(found[i] + step - 1)] < some[i])
            step >>= 1


@entry
def pack_bits(
    coarse: Matrix[UInt8s], places: Int64s, first_bin: Int64s, bits: Writable[Matrix[UInt64s]]
) -> None:
    """Set bit places[row] of the set for each row's bin. `bits` is (bins, words)."""
    for j in range(len(coarse)):
        column, own = coarse[j], bits[first_bin[j] :]
        for i in range(len(places)):
            place = np.uint64(places[i])
            own[column[i], place >> np.uint64(6)] |= np.uint64(1) << (place & np.uint64(63))


@entry
def score_pairs(
    rows: PairRows,
    chance: PairChance,
    a: int,
    start: int,
    scratch: Writable[PairScratch],
    gains: Writable[Float64s],
    surprises: Writable[Float64s],
) -> None:
    """For column a with each from `start` on: the pair's G less its mean by chance, and about
    -2 ln p for what the pair has beyond its members."""
    first_bin, n_columns = rows.first_bin, len(rows.coarse)
    for low in range(start, n_columns, TILE):
        high = min(low + TILE, n_columns)
        first_set, n_sets = first_bin[low] - low, first_bin[high] - high - first_bin[low] + low
        if not len(rows.weights):
            _count_shared(rows, a, first_set, n_sets, scratch.shared)
        for b in range(low, high):
            if len(rows.weights):
                _joint_of_rows(rows, a, b, scratch.joint)
            else:
                shared = scratch.shared[first_bin[b] - b - first_set :]
                _joint_of_sets(rows, a, b, shared, n_sets, scratch.joint)
            n_branches = (first_bin[a + 1] - first_bin[a]) * (first_bin[b + 1] - first_bin[b])
            gain, expected = _gain(chance, scratch, n_branches, len(rows.tallies))
            freedom = expected - chance.expected[a] - chance.expected[b]
            excess = gain - chance.gain[a] - chance.gain[b] - freedom
            gains[b] = gain - expected
            # Padé's form of the chi-square's exponent, excess - freedom · ln(1 + excess / freedom).
            surprises[b] = excess * abs(excess) / (2 * max(freedom, 1.0) + 4 / 3 * abs(excess))


@kernel
def _count_shared(rows: PairRows, a: int, first_set: int, n_sets: int, shared: Int64s) -> None:
    """`shared` becomes (classes, a's sets, n_sets)."""
    own, n_own = rows.first_bin[a] - a, rows.first_bin[a + 1] - rows.first_bin[a] - 1
    bits = rows.bits
    for i in range(len(rows.tallies) * n_own * n_sets):
        shared[i] = 0
    for label in range(len(rows.tallies)):
        for w in range(rows.first_word[label], rows.first_word[label + 1], WORDS_AT_ONCE):
            b0, b1 = bits[w][first_set:], bits[w + 1][first_set:]
            b2, b3 = bits[w + 2][first_set:], bits[w + 3][first_set:]
            for u in range(n_own):
                a0, a1 = bits[w, own + u], bits[w + 1, own + u]
                a2, a3 = bits[w + 2, own + u], bits[w + 3, own + u]
                counts = shared[(label * n_own + u) * n_sets :]
                for s in range(n_sets):
                    first = popcount(a0 & b0[s]) + popcount(a1 & b1[s])
                    counts[s] += first + popcount(a2 & b2[s]) + popcount(a3 & b3[s])


@kernel
def _joint_of_sets(
    rows: PairRows, a: int, b: int, shared: Int64s, n_sets: int, joint: Float64s
) -> None:
    """`joint` becomes (classes, a's bins, b's bins)."""
    of_a, of_b = rows.first_bin[a], rows.first_bin[b]
    last_a, last_b = rows.first_bin[a + 1] - of_a - 1, rows.first_bin[b + 1] - of_b - 1
    at = 0
    for label in range(len(rows.tallies)):
        tallies, last_line = rows.tallies[label], at + last_a * (last_b + 1)
        for v in range(last_b + 1):
            joint[np.uint64(last_line + v)] = tallies[np.uint64(of_b + v)]
        for u in range(last_a):
            left, line = tallies[np.uint64(of_a + u)], (label * last_a + u) * n_sets
            for v in range(last_b + 1):
                count = float(shared[np.uint64(line + v)]) if v < last_b else left
                left -= count
                joint[np.uint64(at + v)] = count
                joint[np.uint64(last_line + v)] -= count
            at += last_b + 1
        at += last_b + 1


@kernel
def _joint_of_rows(rows: PairRows, a: int, b: int, joint: Float64s) -> None:
    width = rows.first_bin[b + 1] - rows.first_bin[b]
    n_branches = (rows.first_bin[a + 1] - rows.first_bin[a]) * width
    for i in range(len(rows.tallies) * n_branches):
        joint[i] = 0
    of_a, of_b = rows.coarse[a], rows.coarse[b]
    for i in range(len(of_a)):
        branch = np.int64(of_a[i]) * width + np.int64(of_b[i])
        joint[np.uint64(rows.labels[i] * n_branches + branch)] += rows.weights[i]


@kernel
def _gain(
    chance: PairChance, scratch: PairScratch, n_branches: int, n_classes: int
) -> tuple[float, float]:
    """G, and its mean by chance."""
    mixed, expected, largest = 0.0, 0.0, len(chance.by_size) - 1
    for branch in range(n_branches):
        size, pure = 0.0, 0.0
        for label in range(n_classes):
            tally = scratch.joint[np.uint64(label * n_branches + branch)]
            size += tally
            pure += _n_ln_n(chance, tally)
        mixed += _n_ln_n(chance, size) - pure
        expected += chance.by_size[np.uint64(min(int(size + 0.5), largest))] * (chance.total - size)
    return chance.unsplit - 2 * mixed, expected / chance.total


@kernel
def _n_ln_n(chance: PairChance, n: float) -> float:
    if n < len(chance.n_ln_n):
        return float(chance.n_ln_n[np.uint64(int(n))])
    return n * math.log(n) if n > 0 else 0.0
