"""The measures of gain.py for many splits at once, from a list of their tallies.

A column with a million values and a thousand classes is too large for an array, but has no
more tallies than rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.measures.chance import stirling_rest
from gaintree.measures.gain import Impurity, fall
from gaintree.measures.impurity import entropy, error, gini, n_log_n, ratio
from gaintree.measures.shuffling import Margins


@dataclass(frozen=True, eq=False)
class Splits:
    """Splits of the same rows. A tally is the weight of one class in one branch."""

    class_counts: Floats  # (classes,)
    blank: Floats  # (splits, classes) rows in no branch, which count as in C4.5
    split: Ints  # (branches,) the split of each
    repeats: Floats  # (branches,) how many branches with these very counts it stands for
    branch: Ints | None  # (tallies,) the branch of each
    weight: Floats  # (tallies,), or without `branch` (classes, branches)
    label: Ints  # the class of each weight, by broadcasting

    @classmethod
    def of_array(cls, counts: Floats, blank: Floats, class_counts: Floats) -> Splits:
        """From (classes, branches, splits), the layout in which NumPy sums fastest."""
        n_classes, n_branches, n_splits = counts.shape
        split = np.tile(np.arange(n_splits), n_branches)
        weight = counts.reshape(n_classes, -1)
        return cls(
            class_counts,
            blank,
            split,
            np.ones(len(split)),
            None,
            weight,
            np.arange(n_classes)[:, None],
        )

    @cached_property
    def information_gain(self) -> Floats:
        return self.gain(entropy)

    @cached_property
    def gini_gain(self) -> Floats:
        return self.gain(gini)

    @cached_property
    def split_information(self) -> Floats:
        blank = self._blank_sizes
        rows = self._total(self._sizes) + blank
        return 0.0 - self._total(n_log_n(self._sizes / rows[self.split])) - n_log_n(blank / rows)

    def margins(self) -> Margins:
        """The sizes of the branches that hold rows, with equal sizes counted together."""
        held = self._sizes > 0
        sizes, size = np.unique(self._sizes[held], return_inverse=True)
        pairs, pair = np.unique(self.split[held] * len(sizes) + size, return_inverse=True)
        repeats = np.bincount(pair, self.repeats[held]).astype(np.float64)
        return Margins(pairs // len(sizes), sizes[pairs % len(sizes)], repeats)

    def tallies_rest(self) -> Floats:
        return self._total(self._by_branch(stirling_rest(self.weight)))

    def remainder(self, impurity: Impurity) -> Floats:
        """The branches' impurities, weighted by their sizes."""
        shares = self._class_shares
        if impurity is error:
            of_branch = 1 - self._greatest(shares)
        elif impurity is gini:
            of_branch = 1 - self._by_branch(shares**2)
        else:
            of_branch = -self._by_branch(n_log_n(shares))
        return ratio(self._total(self._sizes * of_branch), self._total(self._sizes))

    def lopsidedness(self, squares: Splits) -> Floats:
        """How far the heavy rows are in the small branches, where they sway a gain the most.

        It is 1 if weights have nothing to do with branches. `squares` sums the squared weights.
        """
        total = self._total(self._sizes)
        others = (1 - self._sizes / total[self.split]) * (self._sizes > 0)
        own = ratio(self._total(others * ratio(squares._sizes, self._sizes)), self._total(others))
        return own * total / self._total(squares._sizes)

    def given_away(self, label: int, precision: float, least: float) -> Floats:
        """The weight of a class in the branches where it has this share, and at least so much."""
        tells = (self.label == label) & (self._class_shares >= precision) & (self.weight >= least)
        return self._total(self._by_branch(self.weight * tells))

    def gain(self, impurity: Impurity) -> Floats:
        """The fall in entropy, Gini impurity or error."""
        before = np.full(len(self.blank), impurity(self.class_counts))
        blank = self._blank_sizes
        before[blank > 0] = impurity(np.maximum(self.class_counts - self.blank[blank > 0], 0))
        known = self._total(self._sizes)
        return fall(before, self.remainder(impurity)) * known / (known + blank)

    @cached_property
    def _sizes(self) -> Floats:
        return self._by_branch(self.weight)

    @cached_property
    def _blank_sizes(self) -> Floats:
        return self.blank @ np.ones(len(self.class_counts))

    @cached_property
    def _class_shares(self) -> Floats:
        sizes = np.where(self._sizes > 0, self._sizes, 1)
        return self.weight / (sizes if self.branch is None else sizes[self.branch])

    def _by_branch(self, of_tally: Array) -> Floats:
        if self.branch is None:
            return np.asarray(of_tally.sum(axis=0))
        return np.bincount(self.branch, of_tally, len(self.split)).astype(np.float64)

    def _greatest(self, of_tally: Floats) -> Floats:
        if self.branch is None:
            return np.asarray(of_tally.max(axis=0))
        greatest = np.zeros(len(self.split))
        np.maximum.at(greatest, self.branch, of_tally)
        return greatest

    def _total(self, of_branch: Array) -> Floats:
        return np.bincount(self.split, of_branch * self.repeats, len(self.blank)).astype(np.float64)
