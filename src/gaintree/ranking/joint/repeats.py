"""Which columns only repeat another. The class plays no part in that."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from gaintree.arrays import Bools, Floats, Ints
from gaintree.count.binned.table import BinnedColumn, binned_column, column_of, joint_codes
from gaintree.table.examples import Examples

# A column repeats another that settles this share of its variation, by Goodman and Kruskal's tau,
# or whose ranks have this correlation with its own.
_SETTLED, _CORRELATED = 0.9, 0.99
# A sample of rows finds the suspects, by looser bounds.
_SAMPLE = 600
_SUSPECT_SETTLED, _SUSPECT_CORRELATED = 0.6, 0.9
_MOST_SUSPECTS = 3


class RowSample:
    """A few rows of some columns, in which a repeat is quick to suspect."""

    def __init__(self, columns: Sequence[BinnedColumn], codes: Ints) -> None:
        """`codes` is (columns, rows), for the rows that `rows_of` gives."""
        self._codes = np.ascontiguousarray(codes.T)
        self._ranks = np.zeros(codes.shape, np.float32)
        ordered = np.array([column.n_ordered > 1 for column in columns])
        self._ranks[ordered] = codes[ordered] - codes[ordered].mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.einsum("ij,ij->i", self._ranks, self._ranks))
        self._ranks /= np.maximum(lengths, 1e-9)[:, None]
        half = len(self._codes) // 2
        self._by_chance = _share(self._codes[:half] == self._codes[half : 2 * half])

    @staticmethod
    def rows_of(examples: Examples) -> Ints:
        """In no order. A line that stands for several rows comes twice, to agree with itself."""
        random = np.random.default_rng(0)
        rows = random.choice(examples.n_rows, min(examples.n_rows, _SAMPLE), replace=False)
        if examples.copies is None:
            return rows
        return random.permutation(np.append(rows, rows[examples.copies[rows] > 1]))

    def suspects(self, original: int) -> Bools:
        """(columns,) those that may repeat this one."""
        order = np.argsort(self._codes[:, original], kind="stable")
        alike = np.flatnonzero(np.diff(self._codes[order, original]) == 0)
        agreement = _share(self._codes[order[alike]] == self._codes[order[alike + 1]])
        settled = agreement - self._by_chance >= _SUSPECT_SETTLED * (1 - self._by_chance)
        correlations = np.einsum("ij,j->i", self._ranks, self._ranks[original])
        suspects: Bools = np.abs(correlations) >= _SUSPECT_CORRELATED
        suspects |= settled & (self._by_chance < 1)
        return suspects


def repeats(examples: Examples, columns: Sequence[int]) -> dict[int, int]:
    """For each of `columns` that repeats an earlier one, that one."""
    if len(columns) < 2:
        return {}

    @cache
    def whole(j: int) -> BinnedColumn:
        return binned_column(*column_of(examples.features, j), examples.copies)

    rows, cells = RowSample.rows_of(examples), (column_of(examples.features, j) for j in columns)
    few = [binned_column(attribute, column[rows], None) for attribute, column in cells]
    sample = RowSample(few, np.stack([column.codes for column in few]))
    found: dict[int, int] = {}
    n_tries = np.zeros(len(columns), np.intp)
    for place, original in enumerate(columns):
        if original in found:
            continue
        suspects = sample.suspects(place) & (n_tries < _MOST_SUSPECTS)
        for later in (place + 1 + np.flatnonzero(suspects[place + 1 :])).tolist():
            n_tries[later] += 1
            if is_repeat(whole(columns[later]), whole(original), examples.row_copies):
                found[columns[later]], n_tries[later] = original, _MOST_SUSPECTS
    return found


def is_repeat(column: BinnedColumn, original: BinnedColumn, copies: Floats) -> bool:
    if len(column.sizes) < 2:
        return False
    joint = joint_codes([original.codes, column.codes])
    sizes, row = np.bincount(joint, copies), np.zeros(int(joint.max()) + 1, np.intp)
    row[joint] = np.arange(len(joint))
    given, own = original.codes[row], column.codes[row]
    # The chance that a row agrees with another row of its bin: in a bin of one row, none.
    agreeing = sizes * (sizes - 1) / np.maximum(original.sizes[given] - 1, 1)
    by_chance = _agreement(column)
    if agreeing.sum() / sizes.sum() - by_chance >= _SETTLED * (1 - by_chance):
        return True
    correlation = (sizes * _ranks(original)[given] * _ranks(column)[own]).sum() / sizes.sum()
    return bool(abs(correlation) >= _CORRELATED)


def _share(agrees: Bools) -> Floats:
    share: Floats = agrees.sum(axis=0, dtype=np.int16) / max(len(agrees), 1)
    return share


def _agreement(column: BinnedColumn) -> float:
    """The chance that two rows are in one bin."""
    sizes, n = column.sizes, float(column.sizes.sum())
    return float((sizes * (sizes - 1)).sum()) / max(n * (n - 1), 1)


def _ranks(column: BinnedColumn) -> Floats:
    """(bins,) with mean 0 and variance 1 over the rows. A blank, or a category, has 0."""
    ranks = np.zeros(len(column.sizes))
    if column.n_ordered > 1:
        ranks[: column.n_ordered] = column.mid_ranks() - 0.5
        ranks /= np.sqrt((column.sizes * ranks**2).sum() / column.sizes.sum())
    return ranks
