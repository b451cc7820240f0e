"""A quick score for every pair of columns, which finds the few that are worth a real test."""

import math
from dataclasses import dataclass

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.binned import kernels
from gaintree.count.binned.kernels import WORDS_AT_ONCE, BitSets, SizeTables, Tiles, WeightedRows
from gaintree.count.binned.table import BinnedTable
from gaintree.measures.impurity import entropy, n_log_n
from gaintree.measures.shuffling import Margins, shuffled_gain
from gaintree.measures.uneven import design_effect
from gaintree.notices import progress
from gaintree.table.examples import Examples
from gaintree.threads import thread_map

# Pairs times rows. A pair's tallies cost as much as so many rows for each class, and a row with
# a weight as much as so many without.
MOST_WORK = 200_000_000_000
_ROWS_PER_CLASS, _ROWS_PER_WEIGHTED = 1_000, 10
_WORK_AT_ONCE = 500_000_000
_TILE, _NARROW_TILE = 144, 8  # columns whose counts against one stay in the processor's cache
_TABULATED = 1 << 17
_SIZES_WORKED_OUT = 40  # the mean gain of other branches lies between theirs


@dataclass(frozen=True, eq=False)
class ScannedPairs:
    pairs: Ints  # (kept, 2) columns, the most surprising pair first
    surprises: Floats  # (kept,) about -2 ln p
    n_pairs: int  # that were scored
    n_leading: int | None  # if not all were: every pair had one of so many best columns


def weight_effect(examples: Examples) -> float:
    """How many times uneven weights raise the G that chance gives."""
    if not examples.is_uneven:
        return 1.0
    squares = examples.row_weights**2 / examples.row_copies
    by_class = np.bincount(examples.labels, squares, examples.n_classes).astype(np.float64)
    return design_effect(examples.class_counts(), by_class)


class PairScanner:
    """Inside, columns go by their places in the tiles, and a split by its two sums: the rows times
    its remainder in nats, and its mean G by chance."""

    def __init__(self, table: BinnedTable, n_threads: int = 1) -> None:
        self._table, self._n_threads, examples = table, n_threads, table.examples
        n_rows, n_classes = examples.n_rows, examples.n_classes
        # Each class takes some words of its own, which a very small one leaves empty.
        by_bits = examples.weights is None and (n_classes <= 64 or n_rows > 32 * n_classes)
        self._work_per_pair = n_rows * (1 if by_bits else _ROWS_PER_WEIGHTED)
        self._work_per_pair += _ROWS_PER_CLASS * n_classes
        self._tile_size = _TILE if by_bits and n_classes <= 64 else _NARROW_TILE
        self._tiles = tiles = _tiled(table.widths, self._tile_size)
        self._place, self._first_bin = np.argsort(tiles.order), np.append(0, table.widths.cumsum())
        self._tile = np.searchsorted(tiles.first_column, np.arange(len(tiles.order)), "right") - 1
        # (bins,) where the tiles have each bin, column after column
        owner = np.arange(len(tiles.order)).repeat(table.widths)
        place, tile = self._place[owner], self._tile[self._place[owner]]
        steps = (np.arange(len(owner)) - self._first_bin[owner]) * np.diff(tiles.first_column)[tile]
        self._bins = tiles.first_bin[tile] + steps + place - tiles.first_column[tile]
        self._rows, tallies = self._bit_sets() if by_bits else self._weighted()

        classes, sizes = tallies[: table.widths[0]].sum(axis=0), tallies.sum(axis=1)
        n_tabulated = min(examples.n_rows + 1, _TABULATED) if by_bits else 0
        n_ln_n = math.log(2) * n_log_n(np.arange(n_tabulated))
        self._tables = SizeTables(
            n_ln_n, _expected_by_size(np.ceil(classes)), n_tabulated > examples.n_rows
        )
        self._unsplit = math.log(2) * float(classes.sum() * entropy(classes))
        mixed = math.log(2) * (n_log_n(sizes) - n_log_n(tallies).sum(axis=1))
        expected = self._tables.expected.take(sizes.astype(np.intp), mode="clip")
        alone = np.add.reduceat([mixed, expected], self._first_bin[:-1], axis=1)
        self._alone = np.ascontiguousarray(alone[:, tiles.order])

    def best(self, n_kept: int) -> ScannedPairs:
        n_columns = len(self._place)
        most_pairs = MOST_WORK // self._work_per_pair
        leading, n_leading = np.arange(n_columns - 1), None
        if math.comb(n_columns, 2) > most_pairs:
            n_leading = max(most_pairs // n_columns, 1)
            leading = np.sort(np.argsort(-self._gains(self._alone), kind="stable")[:n_leading])
        step = max(_WORK_AT_ONCE // (self._work_per_pair * n_columns), 1)

        def block(i: int) -> tuple[Ints, Floats]:
            share = i * step / len(leading)
            progress("Scanning pairs", share if n_leading else share * (2 - share))
            firsts = leading[i * step : (i + 1) * step]
            start = 0 if n_leading else int(firsts[0]) + 1
            surprises = np.empty((len(firsts), n_columns))
            for line, a in zip(surprises, firsts.tolist(), strict=True):
                sums = self._sums(a, 0 if n_leading else a + 1)
                kernels.surprises_of(sums, self._alone, a, self._unsplit, line)
                line[leading[leading <= a] if n_leading else slice(a + 1)] = -np.inf
            first, second = np.divmod(
                _highest(surprises[:, start:].ravel(), n_kept), n_columns - start
            )
            return np.stack([firsts[first], second + start], axis=1), surprises[
                first, second + start
            ]

        found = thread_map(block, -(-len(leading) // step), self._n_threads)
        progress("Scanning pairs", 1)
        pairs = np.concatenate([np.zeros((0, 2), np.intp), *(pairs for pairs, _ in found)])
        surprises = np.concatenate([np.zeros(0), *(surprises for _, surprises in found)])
        kept = _highest(surprises, n_kept)
        n_pairs = math.comb(n_columns, 2) - math.comb(n_columns - len(leading), 2)
        pairs = np.sort(self._tiles.order[pairs[kept]], axis=1)
        return ScannedPairs(pairs, surprises[kept], n_pairs, n_leading)

    def gains_with(self, column: int) -> Floats:
        """(columns,) the G of each together with this one, less its mean by chance."""
        return self._gains(self._sums(int(self._place[column]), 0))[self._place]

    def _gains(self, sums: Floats) -> Floats:
        gains: Floats = 2 * (self._unsplit - sums[0]) - sums[1]
        return gains

    def _sums(self, place: int, start: int) -> Floats:
        """(2, columns) of this column's pairs, at least from `start` on."""
        tiles, rows, column = self._tiles, self._rows, int(self._tiles.order[place])
        own = self._bins[self._first_bin[column] : self._first_bin[column + 1]]
        n_lines = self._table.examples.n_classes * len(own) * int(tiles.widths[-1]) + 1
        sums, tile = np.zeros((2, len(tiles.order))), int(self._tile[start])
        if isinstance(rows, BitSets):
            joint = np.empty((n_lines, self._tile_size), np.int64)
            kernels.pair_with_sets(rows, tiles, self._tables, own, tile, joint, sums)
        else:
            room = np.empty((n_lines, self._tile_size))
            kernels.pair_with_rows(rows, tiles, self._tables, column, len(own), tile, room, sums)
        return sums

    def _weighted(self) -> tuple[WeightedRows | BitSets, Floats]:
        """And the tallies, (bins, classes)."""
        table, examples = self._table, self._table.examples
        labels, n_classes = examples.labels.astype(np.int64), examples.n_classes
        weights = examples.row_weights / weight_effect(examples)
        by_column = [
            np.bincount(codes.astype(np.intp) * n_classes + labels, weights, width * n_classes)
            for codes, width in zip(table.coarse, table.widths.tolist(), strict=True)
        ]
        tallies = np.concatenate(by_column, dtype=np.float64).reshape(-1, n_classes)
        return WeightedRows(table.coarse, labels, weights, n_classes), tallies

    def _bit_sets(self) -> tuple[WeightedRows | BitSets, Floats]:
        labels = self._table.examples.labels.astype(np.int16)  # narrow, to be sorted by radix
        sizes = np.bincount(labels, minlength=self._table.examples.n_classes)
        n_words = np.maximum(-(-sizes // (64 * WORDS_AT_ONCE)), 1) * WORDS_AT_ONCE
        first_word = np.append(0, np.cumsum(n_words))
        padding = (64 * first_word[:-1] - np.cumsum(sizes) + sizes).repeat(sizes)
        places = np.empty(len(labels), np.int64)
        places[np.argsort(labels, kind="stable")] = padding + np.arange(len(labels))
        bits = np.zeros((len(self._bins), first_word[-1]), np.uint64)
        kernels.pack_bits(self._table.coarse, places, self._first_bin, bits)
        tallies = np.add.reduceat(np.bitwise_count(bits), first_word[:-1], axis=1, dtype=np.int64)
        tiled = np.argsort(self._bins)
        sets = BitSets(bits[tiled].T.copy(), first_word, tallies[tiled].T.copy())
        return sets, tallies.astype(np.float64)


def _tiled(widths: Ints, most: int) -> Tiles:
    order = np.argsort(widths, kind="stable")
    in_run = np.arange(len(order)) - np.searchsorted(widths[order], widths[order])
    first_column = np.append(np.flatnonzero(in_run % most == 0), len(order))
    first_bin = np.append(0, np.cumsum(widths[order]))[first_column]
    return Tiles(order, widths[order[first_column[:-1]]], first_column, first_bin)


def _expected_by_size(classes: Floats) -> Floats:
    n = float(classes.sum())
    if n < 2:
        return np.zeros(1)
    sizes = np.unique(np.geomspace(1, min(n // 2, _TABULATED), _SIZES_WORKED_OUT).round())
    means = shuffled_gain(Margins(np.arange(len(sizes)), sizes, np.ones(len(sizes))), classes)[0]
    # Over the share of the rows outside it, a branch's part levels off as it grows.
    levels, every = 2 * math.log(2) * n * means / (1 - sizes / n), np.arange(min(n, _TABULATED) + 1)
    parts: Floats = np.interp(every, np.append(0, sizes), np.append(0, levels)) * (1 - every / n)
    return parts


def _highest(scores: Array, count: int) -> Ints:
    """The places of the highest that are finite, highest first. Ties go to the first."""
    some = scores[:: max(len(scores) // (100 * count), 1)]  # whose best bound the best of all
    least = np.partition(some, -count)[-count] if len(some) > count else -np.inf
    places = np.flatnonzero((scores >= least) & (scores > -np.inf))
    if len(places) > count:
        places = places[scores[places] >= np.partition(scores[places], -count)[-count]]
    return places[np.argsort(-scores[places], kind="stable")[:count]]
