"""Which effects would explain what a model leaves: tests on its residuals, for many at once."""

from dataclasses import dataclass

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.binned.table import BinnedTable
from gaintree.measures.chance import as_chi_square
from gaintree.measures.chi_square import chi_square_deviate
from gaintree.ranking.selection import kernels
from gaintree.ranking.selection.effects import Form, curves
from gaintree.threads import thread_map

_PRIOR_ROWS = 5  # added to each bin, so that the smallest count for little
_PRIOR_VARIANCE = 1.0
_FLAT = 1e-9
_BLOCK = 2_048  # rows
_WORK_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Whitened:
    """Residuals that have mean 0 and unit covariance over the observations."""

    sums: Floats  # (rows, dimensions) of each row's observations
    squares: Floats  # (rows,) the sum of their squared lengths
    spread: float  # the variance of an observation's squared length


@dataclass(frozen=True, eq=False)
class Evidence:
    excess: Floats  # a chi-square less its mean, which grows as the bits to be gained do
    deviate: Floats  # as surprising as so many standard deviations of a normal
    spread: Floats  # the chi-square's standard deviation by chance

    @property
    def merit(self) -> Floats:
        """Of two that gain alike, the one with fewer degrees of freedom is the surer."""
        return self.excess - 2 * self.spread


class ResidualTests:
    def __init__(self, table: BinnedTable, n_threads: int = 1) -> None:
        self._table, self._n_threads = table, n_threads
        self._copies, columns = table.examples.row_copies, table.columns
        self._n = float(self._copies.sum())
        n_bins = np.array([len(column.sizes) for column in columns])
        n_ordered = np.array([column.n_ordered for column in columns])
        self._first_bin = np.append(0, np.cumsum(n_bins))
        self._first_coarse = np.cumsum(table.widths) - table.widths
        owner, firsts = np.arange(len(columns)).repeat(n_bins), self._first_bin[:-1]
        self._sizes = sizes = np.concatenate([column.sizes for column in columns])
        self._coarse = np.concatenate([c.coarse for c in columns]) + self._first_coarse[owner]
        self._coarse_sizes = np.bincount(self._coarse, sizes).astype(np.float64)
        ranks = np.full(len(sizes), np.nan)
        ranks[np.arange(len(sizes)) - firsts[owner] < n_ordered[owner]] = np.concatenate(
            [column.mid_ranks() if column.n_ordered else [] for column in columns]
        )
        self._curves = curves(ranks, sizes, owner)
        # (forms, columns) those that a column has, and that differ from its others
        self.offered = np.stack([n_ordered > 2, n_ordered > 3, table.widths < n_bins, n_bins > 1])
        self._moments = np.stack(
            [
                *(self._of_curve(curve) for curve in self._curves),
                self._of_bins(self._coarse_sizes, self._first_coarse),
                self._of_bins(sizes, firsts),
            ],
            axis=1,
        )

    def whitened(self, residuals: Floats) -> Whitened:
        """It uses up the `residuals`."""
        mean, copies = np.einsum("ij->j", residuals) / self._n, self._copies[:, None]
        each = np.divide(residuals, copies, out=residuals)
        each -= mean
        if each.shape[1] == 1:
            each /= np.sqrt((each**2 * copies).sum() / self._n) or 1
        else:
            each = _decorrelated(each, copies, self._n)
        lengths = np.einsum("ij,ij->i", each, each)
        squares = lengths * self._copies
        spread = float((lengths * squares).sum()) / self._n - each.shape[1] ** 2
        each *= copies
        return Whitened(each, squares, max(spread, 0))

    def of_forms(self, residuals: Whitened, columns: Ints | None = None) -> Evidence:
        """(forms, columns) against residuals shuffled among the rows. Or for some columns only."""
        codes, firsts = self._table.codes, self._first_bin[:-1]
        asked: Ints | slice = slice(None) if columns is None else columns
        sums = np.zeros((len(self._sizes), residuals.sums.shape[1]))
        codes, places = codes[asked], firsts[asked]
        step = 4 * max(_WORK_AT_ONCE // residuals.sums.size, 1)

        def add(i: int) -> None:
            some = slice(i * step, (i + 1) * step)
            kernels.sum_by_bin(codes[some], places[some], residuals.sums, sums)

        thread_map(add, -(-len(codes) // step), self._n_threads)
        coarse = np.stack([np.bincount(self._coarse, of_class) for of_class in sums.T], axis=1)
        scores = np.empty(self.offered.shape)
        for form, curve in enumerate(self._curves):
            scores[form] = _squares(np.add.reduceat(sums * curve[:, None], firsts)) / self._n
        by_coarse = _squares(coarse) / (self._coarse_sizes + _PRIOR_ROWS)
        scores[Form.COARSE] = np.add.reduceat(by_coarse, self._first_coarse)
        scores[Form.FINE] = np.add.reduceat(_squares(sums) / (self._sizes + _PRIOR_ROWS), firsts)
        (mean, between, within), dimensions = self._moments[:, :, asked], sums.shape[1]
        excess = scores[:, asked] - dimensions * mean
        variance = 2 * dimensions * between + residuals.spread * within
        offered, deviate = self.offered[:, asked] & (variance > _FLAT), np.full(mean.shape, -np.inf)
        fitted = as_chi_square(excess[offered], dimensions * mean[offered], variance[offered])
        deviate[offered] = chi_square_deviate(*fitted)
        return Evidence(np.where(offered, excess, 0), deviate, np.sqrt(variance))

    def of_groups(self, residuals: Whitened, groups: Ints) -> Evidence:
        """(groups,) from (groups, 2 or 3) columns. Each bin's residuals give their own variance."""
        table, dimensions = self._table, residuals.sums.shape[1]
        rows = np.column_stack([residuals.sums, residuals.squares / dimensions])
        scores, step = np.zeros((len(groups), 2)), max(4 * _WORK_AT_ONCE // rows.size, 1)
        groups = np.ascontiguousarray(groups, np.int64)

        def score(i: int) -> None:
            some = slice(i * step, (i + 1) * step)
            sums = np.empty((int(table.widths.max()) ** groups.shape[1], dimensions + 1))
            kernels.score_groups(
                table.coarse, table.widths, groups[some], rows, _PRIOR_VARIANCE, sums, scores[some]
            )

        thread_map(score, -(-len(groups) // step), self._n_threads)
        total, mean = scores[:, 0], np.maximum(scores[:, 1] - dimensions, 1)
        return Evidence(total - mean, chi_square_deviate(total, mean), np.sqrt(2 * mean))

    # A score is a quadratic form in the rows' residuals. Under shuffling, its mean comes from the
    # form's trace, and its variance from the spread of the form's entries off and on the diagonal.

    def _of_bins(self, sizes: Floats, firsts: Ints) -> Floats:
        n, entry = self._n, 1 / (sizes + _PRIOR_ROWS)
        trace, on = (np.add.reduceat(sizes * entry**power, firsts) for power in (1, 2))
        off, squares = (np.add.reduceat(sizes * (sizes - 1) * entry**p, firsts) for p in (1, 2))
        n_off = max(n * (n - 1), 1)
        by_row = np.add.reduceat(sizes * ((sizes - 1) * entry) ** 2, firsts) - off**2 / n
        between = squares - off**2 / n_off - 2 * by_row / max(n - 2, 1)
        return np.maximum([trace - off * n / n_off, between, on - trace**2 / n], 0)

    def _of_curve(self, curve: Floats) -> Floats:
        n = self._n
        on = np.add.reduceat(self._sizes * curve**4, self._first_bin[:-1]) / n**2
        return np.maximum([np.full(len(on), n / max(n - 1, 1)), 1 - on, on - 1 / n], 0)


def _decorrelated(rows: Floats, copies: Floats, n: float) -> Floats:
    """By blocks, which stay in the cache and, with few classes, start none of BLAS's threads."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK)]
    products = sum((rows[block] * copies[block]).T @ rows[block] for block in blocks)
    variances, axes = np.linalg.eigh(products / n)
    kept = variances >= _FLAT * variances[-1]
    axes = axes[:, kept] / np.sqrt(np.maximum(variances[kept], 1e-300))
    turned = np.empty((len(rows), axes.shape[1]))
    for block in blocks:
        np.matmul(rows[block], axes, out=turned[block])
    return turned


def _squares(sums: Array) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", sums, sums)
    return squares
