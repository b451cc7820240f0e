"""The measures of gain.py for many splits at once, from a list of their cells.

A column with a million values and a thousand classes has too many cells for an array, but no
more occupied ones than it has rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.measures.chance import stirling_rest
from gaintree.measures.gain import Impurity, fall
from gaintree.measures.impurity import entropy, gini, n_log_n, ratio
from gaintree.measures.shuffling import Margins


@dataclass(frozen=True, eq=False)
class Splits:
    """Splits of the same rows. A cell is the rows of one class in one branch."""

    class_counts: Floats  # (classes,)
    blank: Floats  # (splits, classes) rows in no branch, which count as in C4.5
    split: Ints  # (branches,) the split of each
    repeats: Floats  # (branches,) how many branches with these very counts it stands for
    branch: Ints | None  # (cells,) the branch of each
    weight: Floats  # (cells,), or without `branch` (classes, branches)

    @classmethod
    def of_array(cls, counts: Floats, blank: Floats, class_counts: Floats) -> Splits:
        """From (classes, branches, splits), the layout in which NumPy sums fastest."""
        n_classes, n_branches, n_splits = counts.shape
        split = np.tile(np.arange(n_splits), n_branches)
        weight = counts.reshape(n_classes, -1)
        return cls(class_counts, blank, split, np.ones(len(split)), None, weight)

    @cached_property
    def information_gain(self) -> Floats:
        return self._gain(entropy, -self._by_branch(n_log_n(self._class_shares)))

    @cached_property
    def gini_gain(self) -> Floats:
        return self._gain(gini, 1 - self._by_branch(self._class_shares**2))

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

    def cells_rest(self) -> Floats:
        return self._total(self._by_branch(stirling_rest(self.weight)))

    def _gain(self, impurity: Impurity, of_branch: Floats) -> Floats:
        before = np.full(len(self.blank), impurity(self.class_counts))
        blank = self._blank_sizes
        before[blank > 0] = impurity(np.maximum(self.class_counts - self.blank[blank > 0], 0))
        known = self._total(self._sizes)
        after = ratio(self._total(self._sizes * of_branch), known)
        return fall(before, after) * known / (known + blank)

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

    def _by_branch(self, of_cell: Array) -> Floats:
        if self.branch is None:
            return np.asarray(of_cell.sum(axis=0))
        return np.bincount(self.branch, of_cell, len(self.split)).astype(np.float64)

    def _total(self, of_branch: Array) -> Floats:
        return np.bincount(self.split, of_branch * self.repeats, len(self.blank)).astype(np.float64)
