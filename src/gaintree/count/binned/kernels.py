"""The loops that bin numbers and score every pair of columns."""

import math
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array
from gaintree.engine import entry, kernel
from gaintree.engine.intrinsics import popcount
from gaintree.engine.types import Float64s, Int16s, Int64s, Matrix, UInt8s, UInt64s, Writable

WORDS_AT_ONCE = 4


class Tiles(NamedTuple):
    """Columns in runs of equal width, so that each loop can go across the columns of a run.

    Column `order[first_column[t] + i]` is the i-th of tile t. Its bin v is at the place
    `first_bin[t] + v * (columns of the tile) + i`.
    """

    order: Int64s  # (columns,)
    widths: Int64s  # (tiles,)
    first_column: Int64s  # (tiles + 1,)
    first_bin: Int64s  # (tiles + 1,)


class BitSets(NamedTuple):
    """The rows of each bin. They are sorted by class, and a class starts a run of WORDS_AT_ONCE."""

    bits: Matrix[UInt64s]  # (words, bins)
    first_word: Int64s  # (classes + 1,)
    tallies: Matrix[Int64s]  # (classes, bins)


class WeightedRows(NamedTuple):
    coarse: Matrix[UInt8s]  # (columns, rows)
    labels: Int64s
    weights: Float64s
    n_classes: int


class SizeTables(NamedTuple):
    """By a whole number of rows."""

    n_ln_n: Float64s  # empty if there are weights
    expected: Float64s  # a branch's part of the mean G by chance; larger branches have the last
    are_whole: bool  # whether both have every number of rows that there can be


@entry
def find_bins(cells: Float64s | Int64s, heap: Float64s | Int64s, codes: Writable[Int16s]) -> None:
    """The number of edges below each cell. Edge i of the heap has the children 2i and 2i + 1.

    The search has no branch to guess wrong, and four go on at once.
    """
    last, two = len(cells) - 1, np.uint64(2)
    for i0 in range(0, len(cells), 4):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        x0, x1, x2, x3 = cells[i0], cells[i1], cells[i2], cells[i3]
        at0 = at1 = at2 = at3 = np.uint64(1)
        left = len(heap) >> 1
        while left:
            at0 = two * at0 + np.uint64(heap[at0] < x0)
            at1 = two * at1 + np.uint64(heap[at1] < x1)
            at2 = two * at2 + np.uint64(heap[at2] < x2)
            at3 = two * at3 + np.uint64(heap[at3] < x3)
            left >>= 1
        size = np.uint64(len(heap))
        codes[i0], codes[i1], codes[i2], codes[i3] = at0 - size, at1 - size, at2 - size, at3 - size


@entry
def pack_bits(
    coarse: Matrix[UInt8s], places: Int64s, first_bin: Int64s, bits: Writable[Matrix[UInt64s]]
) -> None:
    """Set bit places[row] for each row's bin. `bits` is (bins, words), column after column."""
    for j in range(len(coarse)):
        column, own = coarse[j], bits[first_bin[j] :]
        for i in range(len(places)):
            place = np.uint64(places[i])
            own[column[i], place >> np.uint64(6)] |= np.uint64(1) << (place & np.uint64(63))


@entry
def pair_with_sets(
    sets: BitSets,
    tiles: Tiles,
    tables: SizeTables,
    own: Int64s,
    first_tile: int,
    joint: Writable[Matrix[Int64s]],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """Pair the column whose bins are `own` with those of each tile from the first.

    `joint` has room for (classes · own bins · a tile's bins + 1, the columns of a tile). `sums`
    is (2, columns) in the tiles' order: each pair's rows times its remainder in nats, and its
    mean G by chance.
    """
    n_classes, last = len(sets.tallies), len(own) - 1
    for t in range(first_tile, len(tiles.widths)):
        width, n = tiles.widths[t], tiles.first_column[t + 1] - tiles.first_column[t]
        for label in range(n_classes):
            lines, tallies = joint[label * len(own) * width :], sets.tallies[label]
            for line in range(len(own) * width):
                _fill(lines[line], n, 0)
            for w in range(sets.first_word[label], sets.first_word[label + 1], WORDS_AT_ONCE):
                for u in range(last):
                    for v in range(width - 1):
                        theirs = tiles.first_bin[t] + v * n
                        _count_shared(sets.bits[w:], own[u], theirs, lines[u * width + v], n)
            # The last bin of each column has the rows that its others lack.
            for u in range(last):
                _fill(lines[u * width + width - 1], n, tallies[own[u]])
                for v in range(width - 1):
                    _add(lines[u * width + width - 1], n, lines[u * width + v], -1)
            for v in range(width):
                _add(lines[last * width + v], n, tallies[tiles.first_bin[t] + v * n :], 1)
                for u in range(last):
                    _add(lines[last * width + v], n, lines[u * width + v], -1)
        _score(tables, joint, n_classes, len(own) * width, tiles.first_column[t], n, sums)


@entry
def pair_with_rows(
    rows: WeightedRows,
    tiles: Tiles,
    tables: SizeTables,
    column: int,
    own_width: int,
    first_tile: int,
    joint: Writable[Matrix[Float64s]],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """As `pair_with_sets`."""
    own = rows.coarse[column]
    for t in range(first_tile, len(tiles.widths)):
        width, n = tiles.widths[t], tiles.first_column[t + 1] - tiles.first_column[t]
        for line in range(rows.n_classes * own_width * width):
            _fill(joint[line], n, 0)
        for j in range(n):
            theirs = rows.coarse[tiles.order[tiles.first_column[t] + j]]
            for i in range(len(own)):
                line = (rows.labels[i] * own_width + np.int64(own[i])) * width + np.int64(theirs[i])
                joint[np.uint64(line), j] += rows.weights[i]
        _score(tables, joint, rows.n_classes, own_width * width, tiles.first_column[t], n, sums)


@kernel
def _count_shared(bits: UInt64s, own: int, theirs: int, counts: Array, n: int) -> None:
    a0, a1, a2, a3 = bits[0, own], bits[1, own], bits[2, own], bits[3, own]
    b0, b1, b2, b3 = bits[0][theirs:], bits[1][theirs:], bits[2][theirs:], bits[3][theirs:]
    for i in range(n):
        first = popcount(a0 & b0[i]) + popcount(a1 & b1[i])
        counts[i] += first + popcount(a2 & b2[i]) + popcount(a3 & b3[i])


@kernel
def _score(
    tables: SizeTables,
    joint: Array,
    n_classes: int,
    n_branches: int,
    first: int,
    n: int,
    sums: Float64s,
) -> None:
    mixed, expected = sums[0][first:], sums[1][first:]
    sizes, largest = joint[n_classes * n_branches], len(tables.expected) - 1
    _fill(mixed, n, 0)
    _fill(expected, n, 0)
    n_ln_n, by_size = tables.n_ln_n, tables.expected
    for branch in range(n_branches):
        if n_classes == 2 and tables.are_whole:  # the common case, with nothing to check
            firsts, seconds = joint[branch], joint[n_branches + branch]
            for i in range(n):
                a, b = np.uint64(firsts[i]), np.uint64(seconds[i])
                mixed[i] += n_ln_n[a + b] - n_ln_n[a] - n_ln_n[b]
                expected[i] += by_size[a + b]
            continue
        _fill(sizes, n, 0)
        for label in range(n_classes):
            tallies = joint[label * n_branches + branch]
            _add(sizes, n, tallies, 1)
            for i in range(n):
                mixed[i] -= _n_ln_n(tables, tallies[i])
        for i in range(n):
            mixed[i] += _n_ln_n(tables, sizes[i])
            expected[i] += by_size[np.uint64(min(int(sizes[i]), largest))]


@kernel
def _n_ln_n(tables: SizeTables, n: float) -> float:
    if n < len(tables.n_ln_n):
        return float(tables.n_ln_n[np.uint64(n)])
    return n * math.log(n) if n > 0 else 0.0


@kernel
def _fill(line: Array, n: int, value: int) -> None:
    for i in range(n):
        line[i] = value


@kernel
def _add(line: Array, n: int, other: Array, times: int) -> None:
    for i in range(n):
        line[i] += times * other[i]


@entry
def surprises_of(
    together: Matrix[Float64s],
    alone: Matrix[Float64s],
    own: int,
    unsplit: float,
    surprises: Writable[Float64s],
) -> None:
    """About -2 ln p for what each pair has beyond its members, from the sums of the pairs, of the
    columns alone, and the first sum of no split at all."""
    for i in range(len(surprises)):
        freedom = together[1, i] - alone[1, i] - alone[1, own]
        excess = 2 * (alone[0, i] + alone[0, own] - unsplit - together[0, i]) - freedom
        # Padé's form of the chi-square's exponent, excess - freedom · ln(1 + excess / freedom).
        surprises[i] = excess * abs(excess) / (2 * max(freedom, 1.0) + 4 / 3 * abs(excess))


@entry
def nearest_gaps(sizes: Float64s, wanted: Float64s, cuts: Writable[Int64s]) -> int:
    """For each number of rows, ascending, the cut with most nearly so many below it.

    There are three sizes or more. No cut is listed twice, and their number is returned.
    """
    n_cuts, at, before, below = 0, 1, sizes[0], sizes[0] + sizes[1]
    for rows in wanted:
        while below < rows and at < len(sizes) - 2:
            at += 1
            before, below = below, below + sizes[at]
        cut = at - int(rows - before <= below - rows)
        if not n_cuts or cuts[n_cuts - 1] != cut:
            cuts[n_cuts] = cut
            n_cuts += 1
    return n_cuts
