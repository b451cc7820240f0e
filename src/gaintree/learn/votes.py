"""The sum of the trees' answers, for each row that they left out."""

import threading
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.learn.kernels.bags import add_votes
from gaintree.model.kernels.counts import Held

# Votes are summed as whole numbers, so the order in which trees finish cannot change them.
VOTE = 2.0**36


class Ballot(NamedTuple):
    """One tree's."""

    held: Held
    scales: Floats  # (nodes,) make each one's amounts add up to a VOTE
    rows: Ints  # ascending
    ends: Ints


class Votes:
    """With twice as many classes as trees, the ballots take less room than their sums."""

    def __init__(self, n_rows: int, n_classes: int, n_trees: int) -> None:
        self.n_classes, self.n_votes = n_classes, np.zeros(n_rows, np.int64)
        self._sums = np.zeros((n_rows, n_classes), np.int64) if n_classes < 2 * n_trees else None
        self._ballots, self._lock = list[Ballot](), threading.Lock()

    def add(self, ballot: Ballot) -> None:
        with self._lock:
            np.add.at(self.n_votes, ballot.rows, 1)
            if self._sums is None:
                self._ballots.append(ballot)
            else:
                add_votes(*ballot, self._sums)

    def means(self, start: int, stop: int) -> Floats:
        """(rows, classes), with NaN for a row that no tree left out."""
        n_votes = self.n_votes[start:stop]
        shape = len(n_votes), self.n_classes
        sums = np.zeros(shape, np.int64) if self._sums is None else self._sums[start:stop]
        for held, scales, rows, ends in self._ballots:
            own = slice(*rows.searchsorted((start, stop)))
            add_votes(held, scales, rows[own] - start, ends[own], sums)
        means: Floats = sums / np.where(n_votes, n_votes, np.nan)[:, None] / VOTE
        return means
