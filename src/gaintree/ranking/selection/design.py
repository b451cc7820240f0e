"""The linear map from an additive model's coefficients to its log odds, and back."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.binned.table import joint_codes
from gaintree.ranking.selection import kernels
from gaintree.ranking.selection.effects import Effect, Form, Lookup

_LEAST_SHARED = 4  # effects, with the base, for strata to be worth finding
_ROWS_A_STRATUM = 4  # at least, on average


class Strata(NamedTuple):
    """Rows that some effects cannot tell apart. Those are then added up once for each stratum."""

    effects: list[int]  # their places in the model
    codes: Ints  # (rows,) int16
    rows: Ints  # (strata,) one of each


class Stratifier:
    """Groups of columns overlap, so the many that a large table supports make few strata."""

    def __init__(self, coarse: Array) -> None:
        self._coarse, self._columns = coarse, list[int]()
        self._most = min(coarse.shape[1] // _ROWS_A_STRATUM, int(np.iinfo(np.int16).max))
        self._taken, self._codes, self._rows = set[int](), np.empty(0, np.int16), np.empty(0, int)

    def of(self, effects: Sequence[Effect]) -> Strata | None:
        coarse = {i: e.columns for i, e in enumerate(effects) if e.form == Form.COARSE}
        if len(coarse) < _LEAST_SHARED:
            return None
        self._divide(sorted({j for columns in coarse.values() for j in columns}))
        shared = [i for i, columns in coarse.items() if self._taken.issuperset(columns)]
        return Strata(shared, self._codes, self._rows) if len(shared) >= _LEAST_SHARED else None

    def _divide(self, columns: list[int]) -> None:
        """By as many of the columns as leave few strata. Most fits have those of the last."""
        if columns == self._columns:
            return
        self._columns, self._taken, codes = columns, set(), np.zeros(self._coarse.shape[1], np.intp)
        for j in columns:
            if (finer := joint_codes([codes, self._coarse[j]])).max() >= self._most:
                break
            self._taken.add(j)
            codes = finer
        self._codes, self._rows = codes.astype(np.int16), np.empty(codes.max() + 1, int)
        self._rows[codes] = np.arange(len(codes))


class Design:
    """It works on a block of rows at a time. Any strata's bins come after those of the lookups."""

    def __init__(
        self, lookups: list[Lookup], blocks: list[slice], strata: Strata | None = None
    ) -> None:
        first_bin = np.cumsum([0, *(lookup.n_bins for lookup in lookups)])
        self.first_coefficient = np.cumsum([0, *(lookup.n_coefficients for lookup in lookups)])
        is_curve = np.repeat([one.curve is not None for one in lookups], np.diff(first_bin))
        self._scale = np.ones((len(is_curve), 1))
        self._scale[is_curve, 0] = np.concatenate(
            [[], *(lookup.curve for lookup in lookups if lookup.curve is not None)]
        )
        is_new = ~is_curve
        is_new[first_bin[:-1]] = True
        self._owner, self._starts = np.cumsum(is_new) - 1, np.flatnonzero(is_new)

        by_row, shared = dict(enumerate(lookup.codes for lookup in lookups)), list[int]()
        self._stratum_codes = np.empty((0, 0), np.int16)  # (shared effects, strata)
        if strata:
            shared, by_row[len(lookups)] = strata.effects, strata.codes
            self._stratum_codes = np.stack([by_row.pop(i)[strata.rows] for i in shared])
        self._first_bin, self._first_shared = first_bin[list(by_row)], first_bin[shared]
        self._codes = [np.stack([codes[rows] for codes in by_row.values()]) for rows in blocks]

    def log_odds(self, coefficients: Floats) -> Iterator[Floats]:
        tables, n_bins = self.no_sums(coefficients.shape[1]), len(self._scale)
        np.multiply(coefficients[self._owner], self._scale, out=tables[:n_bins])
        kernels.look_up(self._stratum_codes, self._first_shared, tables, tables[n_bins:])
        for codes in self._codes:
            log_odds = np.zeros((codes.shape[1], tables.shape[1]))
            kernels.look_up(codes, self._first_bin, tables, log_odds)
            yield log_odds

    def no_sums(self, width: int) -> Floats:
        return np.zeros((len(self._scale) + self._stratum_codes.shape[1], width))

    def add(self, block: int, of_row: Floats, by_bin: Floats) -> None:
        kernels.sum_by_bin(self._codes[block], self._first_bin, of_row, by_bin)

    def by_coefficient(self, by_bin: Floats, power: int = 1) -> Floats:
        """It uses up `by_bin`."""
        by_bin, by_stratum = by_bin[: len(self._scale)], by_bin[len(self._scale) :]
        kernels.sum_by_bin(self._stratum_codes, self._first_shared, by_stratum, by_bin)
        return np.add.reduceat(by_bin * self._scale**power, self._starts)
