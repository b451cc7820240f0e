"""One column's split, worked out from its counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from gaintree.arrays import Bools, Floats, Ints
from gaintree.count.counts import ColumnCounts
from gaintree.explanation.working import (
    Branch,
    Candidate,
    Counts,
    Detail,
    ImpurityName,
    Split,
    Test,
)
from gaintree.learn.kernels.criterion import ENTROPY, ERROR, GINI
from gaintree.learn.scorer import best_cut, remainders
from gaintree.measures import gain as measures
from gaintree.measures.gain import Impurity
from gaintree.measures.impurity import entropy, error, gini, ratio
from gaintree.measures.ties import TIE
from gaintree.model.clauses import Clause, among
from gaintree.ranking.scoring import splits_of
from gaintree.schema import WITHHELD, Attribute
from gaintree.table.thresholds import midpoints

_MOST_GROUPED = 5  # values, whose 15 groupings still make a short table
_MOST_TIES = 5
IMPURITIES: dict[str, Impurity] = {"entropy": entropy, "gini": gini, "error": error}
CRITERIA = {"entropy": ENTROPY, "gini": GINI, "error": ERROR}


def as_counts(counts: Floats) -> Counts:
    return tuple(counts.tolist())


def named(attribute: Attribute, codes: Ints) -> Bools:
    return np.array([attribute.values[code] is not WITHHELD for code in codes.tolist()], bool)


def heaviest(sizes: Floats, eligible: Bools, most: int) -> Ints:
    """The places of the heaviest that are eligible, in their order."""
    places = np.flatnonzero(eligible)
    if len(places) <= most + 1:  # pooling one would save nothing
        return places
    return np.sort(places[np.argsort(-sizes[places], kind="stable")[:most]])


@dataclass(frozen=True, eq=False)
class Workbench:
    """Works out the splits of one column. Cut i parts its value i from its value i + 1."""

    column: ColumnCounts
    position: int
    impurity: ImpurityName
    detail: Detail

    @property
    def name(self) -> str:
        return self.column.attribute.name

    def by_value(self, blank_is_value: bool) -> Split:
        """A branch for each category. Blanks have the last one, or count as in C4.5."""
        column, attribute = self.column, self.column.attribute
        split = self._of_values(blank_is_value)
        listed = heaviest(column.sizes(), named(attribute, column.cells), self.detail.values)
        group = np.full(column.n_values, len(listed))
        group[listed] = np.arange(len(listed))
        clauses = [among(attribute, [code], True, None) for code in column.cells[listed].tolist()]
        if n_pooled := column.n_values - len(listed):
            clauses.append(Clause(self.name, "in", (), n_pooled))
        blank_branch = len(clauses) if blank_is_value and column.blank.any() else None
        clauses += [] if blank_branch is None else [Clause(self.name, "is missing")]
        shown = list(self.by_groups("values", clauses, group, blank_branch).branches)
        if n_pooled > 1:
            rest, size = shown.pop(len(listed)), column.weight.sum()
            size += 0 if blank_branch is None else column.blank.sum()
            left = size * split.remainder - sum(sum(b.counts) * b.impurity for b in shown)
            mean = max(float(left / sum(rest.counts)), 0.0)
            shown.insert(len(listed), replace(rest, impurity=mean, pooled=True))
        return replace(split, branches=tuple(shown))

    def by_groups(
        self, test: Test, clauses: Sequence[Clause], group: Ints, blank_branch: int | None = None
    ) -> Split:
        """From each value's branch. Blanks that have none count as in C4.5."""
        table, blank = self.column.grouped(group, len(clauses)), self.column.blank
        if blank_branch is not None:
            table[blank_branch] += blank
            blank = np.zeros_like(blank)
        return self.by_clauses(test, clauses, table, blank)

    def by_clauses(
        self, test: Test, clauses: Sequence[Clause], table: Floats, blank: Floats
    ) -> Split:
        """`table` has a row for each clause, and `blank` counts as in C4.5."""
        impurities = IMPURITIES[self.impurity](table).tolist()
        return replace(
            self._figures(test, ColumnCounts.of_table(self.column.attribute, table, blank)),
            branches=tuple(map(Branch, clauses, map(as_counts, table), impurities)),
            threshold=clauses[0].values[0] if test == "threshold" else None,
        )

    def at_best_cut(self) -> Split:
        best, values = self._best_cut(), np.arange(self.column.n_values)
        listed, most = values[:-1], self.detail.candidates
        if len(listed) > most:
            listed = np.union1d(np.argsort(self._remainders, kind="stable")[: most // 2], [best])
        clauses = [self.sides(self.threshold(cut))[0] for cut in listed.tolist()]
        above = (values > best).astype(np.int64)
        return replace(
            self.by_groups("threshold", self.sides(self.threshold(best)), above),
            candidates=self._cuts(clauses, listed, int(np.searchsorted(listed, best))),
            n_candidates=len(values) - 1,
            tied_thresholds=self.ties(best),
        )

    def sides(self, threshold: str) -> list[Clause]:
        return [Clause(self.name, relation, (threshold,)) for relation in ("<=", ">")]

    def threshold(self, cut: int) -> str:
        cells = self.column.cells
        return self.column.attribute.format(midpoints(cells[[cut]], cells[[cut + 1]])[0])

    def ties(self, cut: int, min_side: float = 0.0) -> tuple[str, ...]:
        """The first few other thresholds that are as good."""
        below = np.cumsum(self.column.sizes())
        roomy = np.minimum(below, below[-1] - below)[:-1] >= min_side - TIE
        others = np.flatnonzero(
            roomy & (np.abs(self._remainders - self._remainders[cut]) <= self._tie)
        )
        return tuple(map(self.threshold, others[others != cut][:_MOST_TIES].tolist()))

    def groupings(self) -> tuple[Candidate, ...]:
        """Each way to put a few categories in two groups, as CART would."""
        column, n_values = self.column, self.column.n_values
        if not 3 <= n_values <= _MOST_GROUPED:
            return ()
        member = (np.arange(1, 1 << (n_values - 1))[:, None] >> np.arange(n_values)) & 1
        member = np.where(2 * member.sum(axis=1, keepdims=True) > n_values, 1 - member, member)
        groups = (among(column.attribute, column.cells[row > 0], True, None) for row in member)
        return self._candidates(
            [structs.replace(g, relation="in") for g in groups], member @ column.table()
        )

    @property
    def _tie(self) -> float:
        return TIE

    @cached_property
    def _remainders(self) -> Floats:
        return remainders(self.column, CRITERIA[self.impurity])

    def _best_cut(self) -> int:
        column = self.column
        return best_cut(column.value, column.label, column.weight, CRITERIA[self.impurity])

    def _of_values(self, blank_is_value: bool) -> Split:
        column = self.column
        return self._figures("values", column.with_blank_as_value() if blank_is_value else column)

    def _figures(self, test: Test, column: ColumnCounts) -> Split:
        """Of a branch for each of its values."""
        known, impurity = column.known(), IMPURITIES[self.impurity]
        split = splits_of([column], known + column.blank)
        return Split(
            self.name,
            self.position,
            test,
            "lower",
            impurity=float(impurity(known)),
            remainder=split.remainder(impurity).item() + 0.0,
            gain=split.gain(impurity).item(),
            split_information=split.split_information.item(),
            gain_ratio=ratio(split.information_gain, split.split_information).item(),
            blanks=as_counts(column.blank) if column.blank.any() else (),
        )

    def _cuts(self, clauses: Sequence[Clause], cuts: Ints, best: int) -> tuple[Candidate, ...]:
        return self._candidates(clauses, self.column.table(cuts)[:-1].cumsum(axis=0), best)

    def _candidates(
        self, clauses: Sequence[Clause], lefts: Floats, best: int | None = None
    ) -> tuple[Candidate, ...]:
        tables = np.stack([lefts, np.maximum(self.column.known() - lefts, 0)], axis=1)
        impurity, blank = IMPURITIES[self.impurity], self.column.blank.sum()
        left_over = measures.remainder(tables, impurity)
        if best is None:
            best = int(np.argmax(left_over <= left_over.min() + TIE))
        figures = (
            left_over,
            measures.gain(impurity, tables, blank),
            measures.gain_ratio(tables, blank),
        )
        return tuple(
            Candidate(clause, as_counts(left), as_counts(right), remainder, gain, i == best, ratio)
            for i, (clause, (left, right), (remainder, gain, ratio)) in enumerate(
                zip(clauses, tables, np.transpose(figures).tolist(), strict=True)
            )
        )
