"""All that a ranking, a learner or an explanation knows of the rows, whatever counted them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.notices import notice
from gaintree.schema import BLANK_CODE, Attribute
from gaintree.table.thresholds import midpoints


@dataclass(frozen=True, eq=False)
class ClassCounts:
    target: Attribute
    weights: Floats  # (classes,)
    # Only where some rows matter more than others: each class's observations, and the sum of
    # their squared weights.
    rows: Floats | None = None
    squares: Floats | None = None
    whole: bool = True  # whether there is a whole number of observations, which chance can shuffle


@dataclass(frozen=True, eq=False)
class ColumnCounts:
    """A column's value-by-class table as a list, as `GROUP BY value, class` gives it.

    Values are numbered from 0 with no gaps. A nominal column lists each value and class once, and
    its attribute need not list the values. In any other a pair may come in parts, so that its
    sorted rows will do.
    """

    attribute: Attribute
    value: Ints  # (tallies,) ascending
    label: Ints  # (tallies,)
    weight: Floats  # (tallies,) above 0
    blank: Floats  # (classes,)
    # (values,) each one's code, number or date, as a Table holds it. Bins have their own numbers.
    cells: Array
    # Nominal: (values,) how many values with these very counts each one stands for.
    repeats: Floats | None = None
    # Beside ClassCounts.rows and .squares: the same values, counted in those two ways.
    uneven: tuple[ColumnCounts, ...] = ()

    @classmethod
    def of_table(
        cls, attribute: Attribute, counts: Array, blank: Array, cells: Array | None = None
    ) -> ColumnCounts:
        """From (values, classes). Values that no row has are dropped."""
        held = np.flatnonzero(counts.any(axis=1))
        value, label = np.nonzero(counts := counts[held])
        weight = counts[value, label].astype(np.float64)
        cells = held if cells is None else cells[held]
        return cls(attribute, value, label, weight, blank.astype(np.float64), cells)

    @property
    def n_values(self) -> int:
        return len(self.cells)

    @property
    def multiples(self) -> Floats:
        return np.ones(self.n_values) if self.repeats is None else self.repeats

    def sizes(self) -> Floats:
        """(values,) the weight of each."""
        return np.bincount(self.value, self.weight).astype(np.float64)

    def known(self) -> Floats:
        """(classes,) the weight of the rows that are not blank."""
        return np.bincount(self.label, self.weight, len(self.blank)).astype(np.float64)

    def grouped(self, group: Ints, n_groups: int) -> Floats:
        """(groups, classes), from each value's group."""
        places, n_classes = group[self.value] * len(self.blank) + self.label, len(self.blank)
        counts = np.bincount(places, self.weight, n_groups * n_classes)
        return counts.reshape(n_groups, n_classes).astype(np.float64)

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
        return self.of_table(self.attribute, self.table(cuts), self.blank)

    def thresholds(self, cuts: Ints) -> Array:
        return midpoints(self.cells[cuts], self.cells[cuts + 1])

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
            np.append(self.cells, BLANK_CODE),
            np.append(self.multiples, 1),
            tuple(each.with_blank_as_value() for each in self.uneven),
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
    uneven: tuple[PresenceCounts, ...] = ()  # as in ColumnCounts

    def part(self, columns: slice) -> PresenceCounts:
        uneven = tuple(counts.part(columns) for counts in self.uneven)
        return PresenceCounts(
            self.attributes[columns], self.present[columns], self.blank[columns], uneven
        )


def notice_totals(table: Floats) -> None:
    """Books and cross-tables set the totals beside the branches. `table` is (branches, classes)."""
    for place, row in (("first", 0), ("last", -1)):
        if len(table) > 2 and (2 * table[row] == table.sum(axis=0)).all():
            notice(
                f"The {place} group of counts is the sum of the others, and is taken as a branch. "
                "If it is their total, leave it out."
            )
            return
