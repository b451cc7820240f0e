"""Which of the columns that were left out each chosen one stands for."""

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.binned.table import BinnedTable
from gaintree.ranking.joint.repeats import RowSample, is_repeat
from gaintree.ranking.selection import kernels
from gaintree.ranking.selection.search import Stepwise

_EXPLAINED = 0.75  # of what a column tells alone


class Originals:
    """Finds the columns that repeat one."""

    def __init__(self, table: BinnedTable) -> None:
        self._table, self._found = table, dict[int, list[int]]()
        rows = RowSample.rows_of(table.examples)
        self._sample = RowSample(table.columns, table.codes[:, rows])

    def repeats_of(self, column: int) -> list[int]:
        if column not in self._found:
            columns, copies = self._table.columns, self._table.examples.row_copies
            self._found[column] = [
                j
                for j in np.flatnonzero(self._sample.suspects(column)).tolist()
                if j != column and is_repeat(columns[j], columns[column], copies)
            ]
        return self._found[column]


def stood_for(
    table: BinnedTable, search: Stepwise, originals: Originals, chosen: list[int]
) -> dict[int, list[int]]:
    """A column is stood for by one that it repeats, or that explains most of what it tells."""
    owners: dict[int, int] = {}
    found = [j for j in chosen if j in search.fit.columns]
    telling = (search.alone.deviate > search.bars).any(axis=0)
    telling[[*chosen, *search.fit.columns]] = False
    if found and len(others := np.flatnonzero(telling)):
        residuals = search.model.residuals(search.model.empty)
        left = np.stack([_share_left(table, search, residuals, j, others) for j in found])
        for other, shares in zip(others.tolist(), left.T, strict=True):
            if shares.min() <= 1 - _EXPLAINED:
                owners[other] = found[int(shares.argmin())]
    for j in reversed(found):
        owners |= {other: j for other in originals.repeats_of(j) if other not in chosen}
    left_out: dict[int, list[int]] = {j: [] for j in chosen}
    strength = search.alone.excess.max(axis=0).round(6)
    for other in sorted(owners, key=lambda other: (-strength[other], other)):
        left_out[owners[other]].append(other)
    return left_out


def _share_left(
    table: BinnedTable, search: Stepwise, residuals: Floats, column: int, others: Ints
) -> Floats:
    """(others,) how much of its evidence each keeps within the bins of this column."""
    codes, weights = table.codes[column], search.model.weights
    sums = np.zeros((len(table.columns[column].sizes), residuals.shape[1]))
    kernels.sum_by_bin(codes[None], np.zeros(1, np.int64), residuals, sums)
    means = sums / np.bincount(codes, weights)[:, None]
    within = search.tests.whitened(residuals - means[codes] * weights[:, None])
    left = search.tests.of_forms(within, others).excess.max(axis=0)
    shares: Floats = left / search.alone.excess[:, others].max(axis=0)
    return shares
