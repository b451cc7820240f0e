"""The ways in which columns can bear on the log odds of the class."""

from collections.abc import Container
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.binned.table import BinnedTable, binned_column, column_of, joint_codes

_SMOOTH_BINS = 256  # so narrow that a line through them is a line through the rows
_QUANTILES = 4_096


class Form(IntEnum):
    """One degree of freedom finds a weak trend that many would drown, and many find any shape."""

    LINE = 0  # in the normal score of a number's rank
    BEND = 1  # its square
    COARSE = 2
    FINE = 3


class Effect(NamedTuple):
    """A form of one column, or the joint coarse bins of two or three."""

    columns: tuple[int, ...]  # ascending
    form: Form = Form.COARSE

    def within(self, columns: Container[int]) -> "Effect":
        """Of a group, the group of those members."""
        return self._replace(columns=tuple(j for j in self.columns if j in columns))


@dataclass(frozen=True, eq=False)
class Lookup:
    """An effect as the model holds it: a coefficient for each bin, or one that scales a curve."""

    codes: Ints  # (rows,) int16
    n_bins: int
    curve: Floats | None = None  # (bins,)

    @property
    def n_coefficients(self) -> int:
        return self.n_bins if self.curve is None else 1


def lookup_of(table: BinnedTable, effect: Effect) -> Lookup:
    if not effect.columns:
        return Lookup(np.zeros(table.examples.n_rows, np.int16), 1)
    j = effect.columns[0]
    if effect.form == Form.FINE:
        return Lookup(table.codes[j], len(table.columns[j].sizes))
    if effect.form == Form.COARSE:
        codes = joint_codes([table.coarse[column] for column in effect.columns])
        return Lookup(codes.astype(np.int16), int(codes.max()) + 1)
    examples = table.examples
    narrow = binned_column(*column_of(examples.features, j), examples.copies, _SMOOTH_BINS)
    ranks = np.full(len(narrow.sizes), np.nan)
    ranks[: narrow.n_ordered] = narrow.mid_ranks()
    curve = curves(ranks, narrow.sizes, np.zeros(len(ranks), np.intp))[effect.form]
    return Lookup(narrow.codes, len(ranks), curve)


def curves(ranks: Floats, sizes: Floats, column: Ints) -> tuple[Floats, Floats]:
    """The line and the bend over the bins of some columns. A bin with no rank has 0 in both.

    Over a column's rows they have mean 0 and variance 1, and are uncorrelated.
    """
    known = ~np.isnan(ranks)

    def total(of_bin: Floats) -> Floats:
        return np.bincount(column, of_bin * sizes).astype(np.float64)[column]

    def standard(curve: Floats) -> Floats:
        curve = known * (curve - total(curve * known) / np.maximum(total(1.0 * known), 1))
        spread = np.sqrt(total(curve**2) / n)
        scaled: Floats = curve / np.where(spread > 1e-6, spread, np.inf)
        return scaled

    n = total(np.ones(len(sizes)))
    line = standard(np.interp(np.where(known, ranks, 0.5), *_normal_quantiles()))
    return line, standard(line**2 - line * total(line**3) / n)


@cache
def _normal_quantiles() -> tuple[Floats, Floats]:
    shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    return shares, np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
