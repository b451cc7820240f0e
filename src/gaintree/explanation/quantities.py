"""One column's split, worked out for a numeric target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.counts import ColumnCounts
from gaintree.explanation.splits import Workbench, as_counts
from gaintree.explanation.working import Branch, Candidate, ImpurityName, Moments, Split, Test
from gaintree.learn.kernels.quantities import unit_of
from gaintree.measures import spread
from gaintree.measures.impurity import entropy
from gaintree.measures.ties import TIE
from gaintree.model.clauses import Clause

_DUST = 1e-13  # of an impurity


@dataclass(frozen=True, eq=False)
class QuantityRows:
    """A numeric target in some rows."""

    values: Floats
    weights: Floats

    @cached_property
    def whole(self) -> spread.Spreads:
        return spread.by_group(self.values, self.weights, np.zeros(len(self.values), np.intp), 1)

    def moments(self, most_rows: int) -> Moments:
        """With the rows' own values, if they are few."""
        is_few = len(self.values) <= most_rows
        rows = zip(self.values.tolist(), self.weights.tolist(), strict=True) if is_few else ()
        return Moments(self.whole.mean.item(), self.whole.variance.item(), tuple(rows))

    def take(self, rows: Ints) -> "QuantityRows":
        return QuantityRows(self.values[rows], self.weights[rows])

    @cached_property
    def divided(self) -> tuple[Floats, float]:
        """(rows, 2) as the learner's scorer takes them, and their unit; see its kernel."""
        span, weight = float(np.ptp(self.values)), self.whole.weight.item()
        high = self.weights * ((self.values - self.values.min()) / span)
        unit = unit_of(weight, weight * (np.sqrt(self.whole.variance.item()) / span) ** 2)
        return np.column_stack([self.weights - high, high]), unit


def impurity_of(variance: Floats | float, name: ImpurityName) -> Floats:
    return np.asarray(np.sqrt(variance) if name == "sd" else variance)


@dataclass(frozen=True, eq=False)
class QuantityBench(Workbench):
    """`column` counts the rows as one class."""

    target: QuantityRows
    value: Ints  # (rows,) the place of each one's value in `column`; the next one for a blank

    def divided(self) -> ColumnCounts:
        n_values, parts = self.column.n_values, self.target.divided[0].T
        table = np.column_stack([np.bincount(self.value, part, n_values + 1) for part in parts])
        return ColumnCounts.of_table(
            self.column.attribute, table[:-1], table[-1], self.column.cells
        )

    def by_groups(
        self, test: Test, clauses: Sequence[Clause], group: Ints, blank_branch: int | None = None
    ) -> Split:
        branch = np.append(group, -1 if blank_branch is None else blank_branch)[self.value]
        split, parts = self._grouped(test, branch, len(clauses))
        is_few = len(branch) <= self.detail.rows
        branches = []
        for b, (weight, mean, variance) in enumerate(np.transpose(parts).tolist()):
            moments = Moments(mean, variance) if weight else None
            if is_few and weight:
                moments = self.target.take(np.flatnonzero(branch == b)).moments(len(branch))
            impurity = float(impurity_of(variance, self.impurity))
            branches.append(Branch(clauses[b], (weight,), impurity, moments=moments))
        threshold = clauses[0].values[0] if test == "threshold" else None
        return replace(split, branches=tuple(branches), threshold=threshold)

    def groupings(self) -> tuple[Candidate, ...]:
        return ()

    def _of_values(self, blank_is_value: bool) -> Split:
        n_branches = self.column.n_values + blank_is_value
        branch = np.where(self.value < n_branches, self.value, -1)
        return self._grouped("values", branch, n_branches)[0]

    def _grouped(self, test: Test, branch: Ints, n_branches: int) -> tuple[Split, spread.Spreads]:
        """A row with no branch has -1."""
        known = self.target.take(np.flatnonzero(branch >= 0))
        parts = spread.by_group(known.values, known.weights, branch[branch >= 0], n_branches)
        blank = self.target.weights[branch < 0].sum(keepdims=True)
        before, after = float(self._impurity(known.whole)[0]), self._remainder(parts)
        split = Split(
            self.name,
            self.position,
            test,
            "lower",
            impurity=before,
            remainder=float(after),
            gain=float(self._fall(before, after, parts.weight.sum())),
            split_information=float(entropy(np.append(parts.weight, blank))),
            blanks=as_counts(blank) if blank.any() else (),
            moments=known.moments(self.detail.rows),
        )
        return split, parts

    def _impurity(self, parts: spread.Spreads) -> Floats:
        return impurity_of(parts.variance, self.impurity)

    def _remainder(self, parts: spread.Spreads) -> Floats:
        """Over the first axis."""
        return np.asarray(np.average(self._impurity(parts), 0, parts.weight))

    def _fall(self, before: float, after: Floats, known: float) -> Floats:
        fall = np.where(before - after > _DUST * before, before - after, 0.0)
        return fall * (known / self.target.whole.weight.item())

    @cached_property
    def _known(self) -> QuantityRows:
        return self.target.take(np.flatnonzero(self.value < self.column.n_values))

    @cached_property
    def _sides(self) -> spread.Spreads:
        """(2, cuts)"""
        known, n_values = self._known, self.column.n_values
        value = self.value[self.value < n_values]
        return spread.sides(spread.by_group(known.values, known.weights, value, n_values))

    @property
    def _tie(self) -> float:
        return TIE * float(self._impurity(self._known.whole)[0])

    @cached_property
    def _remainders(self) -> Floats:
        return self._remainder(self._sides)

    def _best_cut(self) -> int:
        return int(np.argmax(self._remainders <= self._remainders.min() + self._tie))

    def _cuts(self, clauses: Sequence[Clause], cuts: Ints, best: int) -> tuple[Candidate, ...]:
        whole, left_over = self._known.whole, self._remainders[cuts]
        gains = self._fall(float(self._impurity(whole)[0]), left_over, whole.weight.item())
        figures = [*self._sides.weight[:, cuts], left_over, gains, *self._sides.mean[:, cuts]]
        return tuple(
            Candidate(clauses[i], (left,), (right,), remainder, gain, i == best, means=tuple(means))
            for i, (left, right, remainder, gain, *means) in enumerate(
                np.transpose(figures).tolist()
            )
        )
