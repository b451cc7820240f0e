"""All that a ranking needs to know of the rows. Whatever counts them, the ranking is the same."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.notices import notice
from gaintree.schema import Attribute
from gaintree.table.thresholds import midpoints


@dataclass(frozen=True, eq=False)
class ClassCounts:
    target: Attribute
    weights: Floats  # (classes,)
    # Only for fractional weights: each class's rows, and its sum of squared weights.
    rows: Floats | None = None
    squares: Floats | None = None


@dataclass(frozen=True, eq=False)
class ColumnCounts:
    """A column's value-by-class table as a list of its cells, as `GROUP BY value, class` gives it.

    Values are numbered from 0 with no gaps. A nominal column has each cell once, and its
    attribute need not list the values. Any other column's values ascend, and a cell may come in
    parts, so that its sorted rows will do.
    """

    attribute: Attribute
    value: Ints  # (cells,) ascending
    label: Ints  # (cells,)
    weight: Floats  # (cells,) above 0
    blank: Floats  # (classes,)
    # Not nominal: (values,) the numbers, typed as a Table's cells. Where a value stands for a
    # quantile bin, its lowest and its highest number; otherwise the same array twice.
    lowest: Array | None = None
    highest: Array | None = None
    # Nominal: (values,) how many values with these very counts each one stands for.
    repeats: Floats | None = None
    # Only for fractional weights: the same values, counted with every weight 1.
    unweighted: ColumnCounts | None = None

    @classmethod
    def of_table(
        cls,
        attribute: Attribute,
        counts: Array,
        blank: Array,
        lowest: Array | None = None,
        highest: Array | None = None,
    ) -> ColumnCounts:
        """From (values, classes). Values that no row has are dropped."""
        held = counts.any(axis=1)
        value, label = np.nonzero(counts := counts[held])
        if lowest is not None:
            lowest, highest = lowest[held], (lowest if highest is None else highest)[held]
        weight = counts[value, label].astype(np.float64)
        return cls(attribute, value, label, weight, blank.astype(np.float64), lowest, highest)

    @property
    def n_values(self) -> int:
        return int(self.value[-1]) + 1 if len(self.value) else 0

    @property
    def multiples(self) -> Floats:
        return np.ones(self.n_values) if self.repeats is None else self.repeats

    def sizes(self) -> Floats:
        """(values,) the weight of each."""
        return np.bincount(self.value, self.weight).astype(np.float64)

    def table(self, cuts: Ints | None = None) -> Floats:
        """(values, classes), or (bins, classes) where cut i parts value i from value i + 1."""
        row, n_rows, n_classes = self.value, self.n_values, len(self.blank)
        if cuts is not None and n_rows:
            ends, n_rows = np.searchsorted(self.value, cuts, side="right"), len(cuts) + 1
            row = np.arange(n_rows).repeat(np.diff(np.concatenate([[0], ends, [len(row)]])))
        counts = np.bincount(row * n_classes + self.label, self.weight, n_rows * n_classes)
        return counts.reshape(n_rows, n_classes).astype(np.float64)

    def binned(self, cuts: Ints) -> ColumnCounts:
        """With a value for each bin between these cuts."""
        bins = self.of_table(self.attribute, self.table(cuts), self.blank)
        return replace(bins, unweighted=self.unweighted.binned(cuts)) if self.unweighted else bins

    def thresholds(self, cuts: Ints) -> Array:
        assert self.lowest is not None
        assert self.highest is not None
        return midpoints(self.highest[cuts], self.lowest[cuts + 1])

    def with_blank_as_value(self) -> ColumnCounts:
        """Of a nominal or binned column. The blank comes last."""
        if not self.blank.any():
            return self
        labels = np.flatnonzero(self.blank)
        return ColumnCounts(
            self.attribute,
            np.append(self.value, np.full(len(labels), self.n_values)),
            np.append(self.label, labels),
            np.append(self.weight, self.blank[labels]),
            np.zeros_like(self.blank),
            repeats=np.append(self.multiples, 1),
            unweighted=self.unweighted and self.unweighted.with_blank_as_value(),
        )

    def with_blanks_spread(self) -> ColumnCounts:
        """Of a nominal or binned column: each value takes blanks in proportion to its size."""
        if not self.blank.any() or not self.n_values:
            return self
        sizes = self.sizes()
        counts = self.table() + np.outer(sizes / (sizes @ self.multiples), self.blank)
        spread = self.of_table(self.attribute, counts, np.zeros_like(self.blank))
        return replace(spread, repeats=self.repeats)


@dataclass(frozen=True, eq=False)
class PresenceCounts:
    """Some columns of a sparse matrix, each of which has two values: zero, and not zero."""

    attributes: Sequence[Attribute]
    present: Floats  # (columns, classes)
    blank: Floats  # (columns, classes)
    unweighted: PresenceCounts | None = None  # only for fractional weights


def notice_totals(table: Floats) -> None:
    """Books and cross-tables set the totals beside the branches. `table` is (branches, classes)."""
    for place, row in (("first", 0), ("last", -1)):
        if len(table) > 2 and (2 * table[row] == table.sum(axis=0)).all():
            notice(
                f"The {place} group of counts is the sum of the others, and is taken as a branch. "
                "If it is their total, leave it out."
            )
            return
