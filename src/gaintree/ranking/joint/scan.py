"""A quick score for every pair of columns, which finds the few that are worth a real test."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.measures.impurity import entropy, n_log_n
from gaintree.measures.shuffling import Margins, shuffled_gain
from gaintree.measures.uneven import design_effect
from gaintree.notices import plural, progress
from gaintree.ranking.joint import kernels
from gaintree.ranking.joint.bins import BinnedTable
from gaintree.ranking.joint.kernels import TILE, WORDS_AT_ONCE, PairChance, PairRows, PairScratch
from gaintree.table.examples import Examples
from gaintree.threads import thread_map

# Pairs times rows. A pair's tallies cost as much as so many rows for each class, and a row with
# a weight as much as so many without.
MOST_WORK = 200_000_000_000
_ROWS_PER_CLASS, _ROWS_PER_WEIGHTED = 1_000, 10
_WORK_AT_ONCE = 500_000_000
_TABULATED = 1 << 17
_SIZES_WORKED_OUT = 40  # the mean gain of other branches lies between theirs


@dataclass(frozen=True, eq=False)
class ScannedPairs:
    pairs: Ints  # (kept, 2) columns, the most surprising pair first
    surprises: Floats  # (kept,) about -2 ln p
    n_pairs: int  # that were scored
    n_leading: int | None  # if not all were: every pair had one of so many best columns


def screen_remark(n_leading: int) -> str:
    return (
        "The table is too large for all of its pairs. Only those were tried that have one of the "
        f"{plural(n_leading, 'column')} that tell most alone."
    )


def weight_effect(examples: Examples) -> float:
    """How many times uneven weights raise the G that chance gives."""
    if not examples.is_uneven:
        return 1.0
    squares = examples.row_weights**2 / examples.row_copies
    by_class = np.bincount(examples.labels, squares, examples.n_classes).astype(np.float64)
    return design_effect(examples.class_counts(), by_class)


class PairScanner:
    def __init__(self, table: BinnedTable, n_threads: int = 1) -> None:
        self._table, self._n_threads = table, n_threads
        examples = table.examples
        rows = examples.n_rows * (1 if examples.weights is None else _ROWS_PER_WEIGHTED)
        self._work_per_pair = rows + _ROWS_PER_CLASS * examples.n_classes

    def best(self, n_kept: int) -> ScannedPairs:
        n_columns = len(self._table.widths)
        most_pairs = MOST_WORK // self._work_per_pair
        leading, n_leading = np.arange(n_columns - 1), None
        if math.comb(n_columns, 2) > most_pairs:
            n_leading = max(most_pairs // n_columns, 1)
            alone = self._chance.gain - self._chance.expected
            leading = np.sort(np.argsort(-alone, kind="stable")[:n_leading])
        step = max(_WORK_AT_ONCE // (self._work_per_pair * n_columns), 1)
        self._rows, self._chance  # noqa: B018  # made once, before any thread starts

        def block(i: int) -> tuple[Ints, Floats]:
            share = i * step / len(leading)
            progress("Scanning pairs", share if n_leading else share * (2 - share))
            firsts = leading[i * step : (i + 1) * step]
            surprises = np.full((len(firsts), n_columns), -np.inf)
            scratch, gains = self._scratch(), np.empty(n_columns)
            for line, a in zip(surprises, firsts.tolist(), strict=True):
                start = 0 if n_leading else a + 1
                kernels.score_pairs(self._rows, self._chance, a, start, scratch, gains, line)
                if n_leading:
                    line[leading[leading <= a]] = -np.inf
            first, second = np.divmod(_highest(surprises.ravel(), n_kept), n_columns)
            return np.stack([firsts[first], second], axis=1), surprises[first, second]

        found = thread_map(block, -(-len(leading) // step), self._n_threads)
        progress("Scanning pairs", 1)
        pairs = np.concatenate([np.zeros((0, 2), np.intp), *(pairs for pairs, _ in found)])
        surprises = np.concatenate([np.zeros(0), *(surprises for _, surprises in found)])
        kept = _highest(surprises, n_kept)
        n_pairs = math.comb(n_columns, 2) - math.comb(n_columns - len(leading), 2)
        return ScannedPairs(np.sort(pairs[kept], axis=1), surprises[kept], n_pairs, n_leading)

    def gains_with(self, column: int) -> Floats:
        """(columns,) the G of each together with this one, less its mean by chance."""
        gains, surprises = np.empty((2, len(self._table.widths)))
        kernels.score_pairs(self._rows, self._chance, column, 0, self._scratch(), gains, surprises)
        return gains

    def _scratch(self) -> PairScratch:
        size = self._table.examples.n_classes * int(self._table.widths.max()) ** 2
        return PairScratch(np.empty(size * TILE, np.int64), np.empty(size))

    @cached_property
    def _rows(self) -> PairRows:
        table, examples = self._table, self._table.examples
        labels, n_classes = examples.labels.astype(np.int64), examples.n_classes
        first_bin = np.append(0, np.cumsum(table.widths))
        if examples.weights is not None:
            weights = examples.weights / weight_effect(examples)
            by_column = [
                np.bincount(labels * width + codes, weights, n_classes * width).reshape(-1, width)
                for codes, width in zip(table.coarse, table.widths.tolist(), strict=True)
            ]
            tallies, no_bits = np.hstack(by_column, dtype=np.float64), np.zeros((0, 0), np.uint64)
            return PairRows(table.coarse, labels, weights, first_bin, tallies, no_bits, first_bin)
        sizes = np.bincount(labels, minlength=n_classes)
        n_words = np.maximum(-(-sizes // (64 * WORDS_AT_ONCE)), 1) * WORDS_AT_ONCE
        first_word = np.append(0, np.cumsum(n_words))
        padding = (64 * first_word[:-1] - np.cumsum(sizes) + sizes).repeat(sizes)
        places = np.empty(len(labels), np.int64)
        places[np.argsort(labels.astype(np.int16), kind="stable")] = padding + np.arange(
            len(labels)
        )
        bits = np.zeros((first_bin[-1], first_word[-1]), np.uint64)
        kernels.pack_bits(table.coarse, places, first_bin, bits)
        counts = np.add.reduceat(np.bitwise_count(bits), first_word[:-1], axis=1, dtype=np.float64)
        sets = np.ascontiguousarray(np.delete(bits, first_bin[1:] - 1, axis=0).T)
        tallies = np.ascontiguousarray(counts.T)
        return PairRows(table.coarse, labels, np.zeros(0), first_bin, tallies, sets, first_word)

    @cached_property
    def _chance(self) -> PairChance:
        rows, to_nats = self._rows, math.log(2)
        classes = rows.tallies[:, : rows.first_bin[1]].sum(axis=1)
        total, sizes = float(classes.sum()), rows.tallies.sum(axis=0)
        by_size = _chance_by_size(np.ceil(classes))
        unsplit = 2 * to_nats * total * float(entropy(classes))
        mixed = to_nats * (n_log_n(sizes) - n_log_n(rows.tallies).sum(axis=0))
        expected = by_size.take((sizes + 0.5).astype(np.intp), mode="clip") * (1 - sizes / total)
        n_tabulated = 0 if len(rows.weights) else min(int(total) + 1, _TABULATED)
        return PairChance(
            to_nats * n_log_n(np.arange(n_tabulated)),
            by_size,
            total,
            unsplit,
            unsplit - 2 * np.add.reduceat(mixed, rows.first_bin[:-1]),
            np.add.reduceat(expected, rows.first_bin[:-1]),
        )


def _chance_by_size(classes: Floats) -> Floats:
    """`PairChance.by_size`, from 0 rows to half of them."""
    n = float(classes.sum())
    if n < 2:
        return np.zeros(1)
    largest = min(n // 2, _TABULATED)
    sizes = np.unique(np.geomspace(1, largest, _SIZES_WORKED_OUT).round())
    means = shuffled_gain(Margins(np.arange(len(sizes)), sizes, np.ones(len(sizes))), classes)[0]
    parts = 2 * math.log(2) * n * means / (1 - sizes / n)
    by_size: Floats = np.interp(np.arange(largest + 1), np.append(0, sizes), np.append(0, parts))
    return by_size


def _highest(scores: Array, count: int) -> Ints:
    """The places of the highest that are finite, highest first. Ties go to the first."""
    least = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    places = np.flatnonzero((scores >= least) & (scores > -np.inf))
    return places[np.argsort(-scores[places], kind="stable")[:count]]
