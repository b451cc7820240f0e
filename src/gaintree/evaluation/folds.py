"""Which rows each round of a validation learns from, and which it tests on."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.errors import DataError, UsageError
from gaintree.table.examples import Examples
from gaintree.table.weights import are_whole

DEFAULT_FOLDS = 10
DEFAULT_PERIODS = 5


class Folds(NamedTuple):
    n_folds: int
    fold_of_row: Ints | None = None  # or else copies are dealt one by one, by class
    seed: int = 0
    group: str | None = None  # the column whose values each stay in one fold
    time: str | None = None  # or the one by which fold -1 is the earliest, and no fold looks ahead

    def rounds(self, examples: Examples) -> Iterator[tuple[Floats, Floats]]:
        """For each fold, the copies of each row to learn from, and to test on."""
        copies, folds = examples.row_copies, self.fold_of_row
        if folds is None:
            yield from ((copies - held, held) for held in _dealt(examples, self.n_folds, self.seed))
            return
        for fold in range(self.n_folds):
            learned = folds < fold if self.time else folds != fold
            yield copies * learned, copies * (folds == fold)


def stratified(examples: Examples, asked: int | None, seed: int) -> Folds:
    return Folds(_number(asked, int(_cards(examples).sum()), "rows"), seed=seed)


def named(names: Array) -> Folds:
    """From the name of each row's fold."""
    distinct, fold_of_row = np.unique(names, return_inverse=True)
    if len(distinct) < 2:
        raise UsageError("Cross-validation needs rows in at least 2 folds.")
    return Folds(len(distinct), fold_of_row)


def by_group(examples: Examples, name: str, codes: Ints, asked: int | None, seed: int) -> Folds:
    """The largest groups first, each to the fold with the least of its rarest class so far."""
    alone = np.where(codes < 0, -1 - np.arange(len(codes)), codes)  # a blank is in no group
    distinct, group = np.unique(alone, return_inverse=True)
    n_folds, sizes = _number(asked, len(distinct), "groups"), np.bincount(group, examples.copies)
    rarity = examples.class_counts().argsort().argsort()
    stratum = np.full(len(sizes), examples.n_classes)
    np.minimum.at(stratum, group, rarity[examples.labels])
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    fold_of_group, totals, last = np.empty(len(sizes), np.int64), [0.0] * n_folds, None
    for one in shuffled[np.lexsort((-sizes[shuffled], stratum[shuffled]))].tolist():
        if stratum[one] != last:
            last, held = stratum[one], sorted((0.0, totals[f], f) for f in range(n_folds))
        so_far, _, fold = held[0]
        fold_of_group[one] = fold
        totals[fold] += sizes[one]
        heapq.heapreplace(held, (so_far + sizes[one], totals[fold], fold))
    return Folds(n_folds, fold_of_group[group], group=name)


def by_time(examples: Examples, name: str, times: Array, asked: int | None) -> Folds:
    """Periods of about equal size, which never part equal times. The first is only learned from."""
    distinct, moment = np.unique(times, return_inverse=True)
    if len(distinct) < 2:
        raise DataError(f"Every row has the same {name!r}, so there are no later rows to test on.")
    if asked is not None and asked < 1:
        raise UsageError("Testing on later rows needs at least 1 fold.")
    sizes, n_periods = np.bincount(moment, examples.copies), (asked or DEFAULT_PERIODS) + 1
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    periods, period = np.unique((middles * n_periods).astype(np.int64), return_inverse=True)
    return Folds(len(periods) - 1, period[moment] - 1, time=name)


def _dealt(examples: Examples, n_folds: int, seed: int) -> Iterator[Floats]:
    """Rows are shuffled, lined up by class and dealt like cards.

    Copies are dealt one by one: holding out a whole line would remove all of its evidence.
    """
    shuffled = np.random.default_rng(seed).permutation(examples.n_rows)
    line = shuffled[np.argsort(examples.labels[shuffled], kind="stable")]
    cards = _cards(examples)
    end = np.empty_like(cards)
    end[line] = np.cumsum(cards[line])
    for fold in range(n_folds):
        dealt = (end - fold - 1) // n_folds - (end - cards - fold - 1) // n_folds
        yield dealt * (examples.row_copies / cards)


def _cards(examples: Examples) -> Ints:
    copies = examples.row_copies
    if not are_whole(copies) or copies.sum() >= 2**62:
        raise DataError(
            "Rows can be held out only if the copies are whole numbers. "
            "For shares, use train, or evaluate with --test."
        )
    return copies.astype(np.int64)


def _number(asked: int | None, available: int, what: str) -> int:
    if asked is not None and asked < 2:
        raise UsageError("Cross-validation needs at least 2 folds.")
    if available < (asked or 2):
        raise DataError(f"{asked or 2} folds need as many {what}, and the table has {available}.")
    return asked or min(DEFAULT_FOLDS, available)
