"""Conditional gain: what a column tells within each stratum, a group of rows that others make.

Chance shuffles the classes within each stratum, so the strata's means and variances add up.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.binned.pairs import weight_effect
from gaintree.errors import DataError
from gaintree.limits import MAX_STRATA
from gaintree.measures.chance import adjusted, as_chi_square, log_chance
from gaintree.measures.chi_square import chi_square_tail
from gaintree.measures.impurity import entropy, error, n_log_n, ratio
from gaintree.measures.shuffling import shuffled_gain
from gaintree.measures.splits import Splits
from gaintree.measures.uneven import design_effect, uneven_expected_gain
from gaintree.table.examples import Examples
from gaintree.threads import checkpoint


@dataclass(frozen=True, eq=False)
class ConditionalScores:
    """Each field is (columns,), and is a mean over the strata."""

    gain: Floats
    gini_gain: Floats
    error_reduction: Floats
    split_information: Floats
    expected_gain: Floats
    p_value: Floats


class _Tallies(NamedTuple):
    """Each field is (tallies,), but for the weights, which are counted as `ClassCounts` says."""

    column: Ints
    stratum: Ints
    branch: Ints  # a stratum's rows with one value
    label: Ints
    weights: Floats  # (tallies, 1 or 3)


class Strata:
    def __init__(self, examples: Examples, stratum: Ints) -> None:
        """`stratum` is (rows,), numbered from 0 with no gaps."""
        self._stratum, self._labels = stratum, examples.labels
        self._n_classes, self._effect = examples.n_classes, weight_effect(examples)
        self._moments = [examples.weights]
        if examples.is_uneven:
            self._moments += [examples.copies, examples.row_weights**2 / examples.row_copies]
        self.n_strata, self._total = int(stratum.max()) + 1, float(examples.row_weights.sum())
        whole = self._tallies(0, np.zeros(len(stratum), np.intp))
        self._sizes = np.bincount(whole.stratum, whole.weights[:, 0])
        is_mixed = np.bincount(whole.stratum) > 1
        if (n_mixed := int(is_mixed.sum())) > MAX_STRATA:
            raise DataError(
                f"The given columns make {n_mixed:,} groups of rows with two classes or more, and "
                f"the most is {MAX_STRATA:,}. Give fewer columns, or use select."
            )
        counts = np.zeros((n_mixed, len(self._moments), self._n_classes))
        kept = is_mixed[whole.stratum]
        counts[(np.cumsum(is_mixed) - 1)[whole.stratum[kept]], :, whole.label[kept]] = (
            whole.weights[kept]
        )
        self.entropy = float((entropy(counts[:, 0]) * self._sizes[is_mixed]).sum()) / self._total
        # Strata with the same class counts are of one kind, and are worked out together.
        self._kinds, kind = np.unique(counts, axis=0, return_inverse=True)
        self._kind = np.full(self.n_strata, -1)
        self._kind[is_mixed] = kind.ravel()

    def scores(self, columns: Sequence[Array]) -> ConditionalScores:
        """Each column is its rows' codes, from 0."""
        each = [self._tallies(j, codes) for j, codes in enumerate(columns)]
        branch_sizes = (np.bincount(one.branch, one.weights[:, 0]) for one in each)
        divided = np.array([n_log_n(sizes).sum() for sizes in branch_sizes])
        sums = np.zeros((6, len(columns)))
        for counts, tallies in self._by_kind(
            _Tallies(*map(np.concatenate, zip(*each, strict=True)))
        ):
            checkpoint()
            owner, figures = _within(counts, tallies)
            sums += [np.bincount(owner, figure, len(columns)) for figure in figures]
        gain, gini_gain, error_reduction, expected = sums[:4] / self._total
        variance, least = sums[4:]
        to_g = 2 * math.log(2) / self._effect
        excess = adjusted(gain, expected) * self._total * to_g
        tail = chi_square_tail(*as_chi_square(excess, sums[3] * to_g, variance * to_g**2))
        split = (n_log_n(self._sizes).sum() - divided) / self._total
        return ConditionalScores(
            gain,
            gini_gain,
            error_reduction,
            np.where(split > 1e-12, split, 0),
            expected,
            np.maximum(tail, np.exp(least)),
        )

    def _tallies(self, column: int, codes: Array) -> _Tallies:
        n_values, n_classes = int(codes.max()) + 1, self._n_classes
        keys = (self._stratum * n_values + codes) * n_classes + self._labels
        if self.n_strata * n_values * n_classes < 4 * len(keys):
            sums = np.stack([np.bincount(keys, moment) for moment in self._moments], axis=1)
            held = np.flatnonzero(sums[:, 0])
            sums = sums[held]
        else:
            held, tally = np.unique(keys, return_inverse=True)
            sums = np.stack([np.bincount(tally, moment) for moment in self._moments], axis=1)
        branch, label = np.divmod(held, n_classes)
        numbered = np.cumsum(np.diff(branch, prepend=-1) > 0) - 1
        owner = np.full(len(held), column)
        return _Tallies(owner, branch // n_values, numbered, label, sums.astype(np.float64))

    def _by_kind(self, tallies: _Tallies) -> Iterator[tuple[Floats, _Tallies]]:
        kind = self._kind[tallies.stratum]
        order = np.argsort(kind, kind="stable")
        ends = np.searchsorted(kind[order], np.arange(len(self._kinds) + 1))
        for counts, (start, stop) in zip(self._kinds, pairwise(ends), strict=True):
            yield counts, _Tallies._make(field[order[start:stop]] for field in tallies)


def _within(counts: Floats, tallies: _Tallies) -> tuple[Ints, list[Floats]]:
    """For each column in each stratum that has these counts, (1 or 3, classes): the column; then
    its three gains, its mean gain by chance and that gain's variance, all for the stratum's whole
    weight; and ln of the chance of its very table."""
    new_split = np.diff(tallies.column, prepend=-1).astype(bool)
    new_split[1:] |= tallies.stratum[1:] != tallies.stratum[:-1]
    new_branch = new_split | (np.diff(tallies.branch, prepend=-1) != 0)
    split, weight = (np.cumsum(new_split) - 1)[new_branch], float(counts[0].sum())
    by_weight = Splits(
        counts[0],
        np.zeros((split[-1] + 1, counts.shape[1])),
        split,
        np.ones(len(split)),
        np.cumsum(new_branch) - 1,
        tallies.weights[:, 0],
        tallies.label,
    )
    observed = by_weight
    if len(counts) > 1:
        observed = replace(by_weight, class_counts=counts[1], weight=tallies.weights[:, 1])
    margins, rows = observed.margins(), observed.class_counts
    expected, variance = shuffled_gain(margins, rows)
    least = log_chance(observed.information_gain, observed.tallies_rest(), margins, rows)
    if len(counts) > 1:  # as in `as_if_even`
        squares = replace(by_weight, weight=tallies.weights[:, 2])
        lopsided, evenly = np.maximum(by_weight.lopsidedness(squares), 1), expected
        expected = uneven_expected_gain(margins, rows, counts[0], counts[2]) * lopsided
        effect = design_effect(counts[0], counts[2]) * rows.sum() / weight * lopsided
        variance = variance * ratio(expected, evenly) * effect
    gains = by_weight.information_gain, by_weight.gini_gain, by_weight.gain(error), expected
    return tallies.column[new_split], [*(g * weight for g in gains), variance * weight**2, least]
