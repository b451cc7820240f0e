"""One column's split, worked out from its counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaintree.arrays import Bools, Floats, Ints
from gaintree.errors import DataError
from gaintree.explanation.counting import RankedColumn
from gaintree.explanation.working import Branch, Candidate, Clause, Counts, Split, Test
from gaintree.learn.scorer import ColumnCounts
from gaintree.limits import MAX_TREE_COUNTS
from gaintree.measures import gain as measures
from gaintree.measures.gain import Impurity
from gaintree.measures.impurity import entropy, gini
from gaintree.measures.ties import TIE

_CELLS_AT_ONCE = 1 << 20
_MOST_GROUPED = 5  # values, whose 15 groupings still make a short table
_MOST_TIES = 5


def impurity_for(by_gini: bool) -> Impurity:
    return gini if by_gini else entropy


def as_counts(counts: Floats) -> Counts:
    return tuple(counts.tolist())


def worked(
    name: str, position: int, test: Test, table: Floats, blanks: Floats, by_gini: bool
) -> Split:
    """The figures of a (branches, classes) table, without the branches."""
    impurity, blank = impurity_for(by_gini), float(blanks.sum())
    gain = (measures.gini_gain if by_gini else measures.information_gain)(table, blank)
    return Split(
        name,
        position,
        test,
        "lower",
        impurity=float(impurity(table.sum(axis=0))),
        remainder=float(measures.remainder(table, impurity)),
        gain=float(gain),
        split_information=float(measures.split_information(table, blank)),
        gain_ratio=float(measures.gain_ratio(table, blank)),
        blanks=as_counts(blanks) if blank else (),
    )


def branches(clauses: Sequence[Clause], table: Floats, by_gini: bool) -> tuple[Branch, ...]:
    impurities = impurity_for(by_gini)(table).tolist()
    return tuple(map(Branch, clauses, map(as_counts, table), impurities))


def without_blanks(column: RankedColumn, counts: ColumnCounts) -> tuple[ColumnCounts, Floats]:
    """The known cells, and the class counts of the others."""
    n = int(np.searchsorted(counts.ranks, 1))
    blanks = np.bincount(counts.labels[:n], counts.weights[:n], column.n_classes)
    known = ColumnCounts(counts.column, counts.ranks[n:], counts.labels[n:], counts.weights[n:])
    return known, blanks.astype(np.float64)


def by_value(column: RankedColumn, counts: ColumnCounts, blanks: Floats, by_gini: bool) -> Split:
    """A branch for each category in `counts`, and then one for any blanks that it holds."""
    ranks, branch = np.unique(counts.ranks, return_inverse=True)
    if len(ranks) * column.n_classes > MAX_TREE_COUNTS:
        raise DataError(f"Column {column.name!r} has too many values to count. Use --ignore.")
    table = column.table(counts, branch, len(ranks))
    known = np.flatnonzero(ranks)
    listed = known[heaviest(table[known], column.named[ranks[known] - 1], column.detail.values)]
    clauses = [column.clause("in", ranks[i : i + 1] - 1) for i in listed]
    shown = branches(clauses, table[listed], by_gini)
    if n_pooled := len(known) - len(listed):
        rest = table[np.setdiff1d(known, listed)]
        mean = float(measures.remainder(rest, impurity_for(by_gini)))
        clause = Clause(column.name, "in", (), n_pooled)
        shown += (Branch(clause, as_counts(rest.sum(axis=0)), mean, pooled=n_pooled > 1),)
    if len(known) < len(ranks):
        shown += branches([Clause(column.name, "is missing")], table[:1], by_gini)
    split = worked(column.name, column.position, "values", table, blanks, by_gini)
    return replace(split, branches=shown)


def heaviest(table: Floats, eligible: Bools, most: int) -> Ints:
    """The places of the heaviest eligible rows of the table, in their order."""
    places = np.flatnonzero(eligible)
    if len(places) <= most + 1:  # pooling one would save nothing
        return places
    return np.sort(places[np.argsort(-table[places].sum(axis=1), kind="stable")[:most]])


def by_clauses(
    column: RankedColumn,
    test: Test,
    clauses: Sequence[Clause],
    table: Floats,
    blanks: Floats,
    by_gini: bool,
) -> Split:
    return replace(
        worked(column.name, column.position, test, table, blanks, by_gini),
        branches=branches(clauses, table, by_gini),
        threshold=clauses[0].values[0] if test == "threshold" else None,
    )


def sides(column: RankedColumn, threshold: str) -> list[Clause]:
    return [Clause(column.name, relation, (threshold,)) for relation in ("<=", ">")]


class Cuts:
    """Every threshold between two of a node's known values."""

    def __init__(self, column: RankedColumn, known: ColumnCounts, by_gini: bool) -> None:
        self._column, self._known, self._by_gini = column, known, by_gini
        self.ranks, self._place = np.unique(known.ranks, return_inverse=True)
        n_cuts, step = len(self.ranks) - 1, _CELLS_AT_ONCE // column.n_classes
        total = self.table(n_cuts)[0]
        self.remainders, self.least_side = np.empty((2, n_cuts))
        before = np.zeros(column.n_classes)
        for start in range(0, n_cuts, step):
            stop = min(start + step, n_cuts)
            cells = slice(*np.searchsorted(self._place, [start, stop]))
            part = ColumnCounts(0, known.ranks[cells], known.labels[cells], known.weights[cells])
            left = before + column.table(part, self._place[cells] - start, stop - start).cumsum(0)
            tables = np.stack([left, np.maximum(total - left, 0)], axis=1)
            self.remainders[start:stop] = measures.remainder(tables, impurity_for(by_gini))
            self.least_side[start:stop], before = tables.sum(axis=2).min(axis=1), left[-1]

    def best(self) -> int:
        return int(np.argmax(self.remainders <= self.remainders.min() + TIE))

    def threshold(self, cut: int) -> str:
        return self._column.threshold(self.ranks[cut], self.ranks[cut + 1])

    def table(self, cut: int) -> Floats:
        return self._column.table(self._known, (self._place > cut).astype(np.int64), 2)

    def ties(self, cut: int, min_side: float = 0.0) -> tuple[str, ...]:
        """The first few other thresholds that are as good."""
        equal = np.abs(self.remainders - self.remainders[cut]) <= TIE
        others = np.flatnonzero(equal & (self.least_side >= min_side - TIE))
        return tuple(map(self.threshold, others[others != cut][:_MOST_TIES]))

    def candidates(self, blanks: Floats) -> tuple[Candidate, ...]:
        """All of them or, if they are too many, the best."""
        most, best = self._column.detail.candidates, self.best()
        listed = np.arange(len(self.remainders))
        if len(listed) > most:
            listed = np.union1d(np.argsort(self.remainders, kind="stable")[: most // 2], [best])
        total = self.table(best).sum(axis=0)
        # The cells up to each listed cut, and after the one before it.
        between = np.searchsorted(listed, self._place)
        lefts = self._column.table(self._known, between, len(listed) + 1)[:-1].cumsum(axis=0)
        clauses = [sides(self._column, self.threshold(cut))[0] for cut in listed.tolist()]
        return _candidates(clauses, lefts, total, blanks, self._by_gini)


def groupings(column: RankedColumn, split: Split, blanks: Floats) -> tuple[Candidate, ...]:
    """Each way to put a few categories in two groups, scored by Gini as CART would."""
    values = [value for branch in split.branches for value in branch.clause.values]
    if not 3 <= len(values) == len(split.branches) <= _MOST_GROUPED:
        return ()
    table = np.array([branch.counts for branch in split.branches])
    member = (np.arange(1, 1 << (len(values) - 1))[:, None] >> np.arange(len(values))) & 1
    member = np.where(2 * member.sum(axis=1, keepdims=True) > len(values), 1 - member, member)
    groups = [tuple(values[i] for i in np.flatnonzero(row)) for row in member]
    clauses = [Clause(column.name, "in", group) for group in groups]
    return _candidates(clauses, member @ table, table.sum(axis=0), blanks, True)


def _candidates(
    clauses: Sequence[Clause], lefts: Floats, total: Floats, blanks: Floats, by_gini: bool
) -> tuple[Candidate, ...]:
    tables = np.stack([lefts, np.maximum(total - lefts, 0)], axis=1)
    remainders = measures.remainder(tables, impurity_for(by_gini))
    gains = (measures.gini_gain if by_gini else measures.information_gain)(tables, blanks.sum())
    best = int(np.argmax(remainders <= remainders.min() + TIE))
    return tuple(
        Candidate(clause, as_counts(left), as_counts(right), remainder, gain, i == best)
        for i, (clause, (left, right), remainder, gain) in enumerate(
            zip(clauses, tables, remainders.tolist(), gains.tolist(), strict=True)
        )
    )
