"""Stepwise search for the effects that beat chance given each other.

Tests on the residuals propose an effect, and the fall in the model's loss confirms it. Each stage
compares a p-value with its share of the 5% that noise is allowed. Since the stages look at the
class again and again, those p-values are a rule for stopping and not tests.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.binned.pairs import ScannedPairs
from gaintree.count.binned.table import BinnedTable
from gaintree.measures.chi_square import chi_square_deviate
from gaintree.notices import progress
from gaintree.ranking.selection.additive import AdditiveModel, Fit
from gaintree.ranking.selection.effects import Effect, Form
from gaintree.ranking.selection.residuals import Evidence, ResidualTests, Whitened
from gaintree.ranking.selection.rivals import rival_columns, trend

# The chance that noise gets in alone, in a pair, and in a group of three.
_LEVEL_ALONE, _LEVEL_OF_GROUP = 0.015, {2: 0.006, 3: 0.003}
_STAYING = 5  # a column stays while its p-value is within so many times what it needed to get in
_PLAUSIBLE = 0.02  # the p-value that is enough where no new column is at stake
_LEAST_SHARE = 2e-4  # of the entropy: in a huge table, less is more likely a flaw of the model
_SECURE, _KEPT = 2, 0.9  # times the bar for staying, and the share of its first coefficients
_MOST_TRIES = 4  # at one stage, before it is given up
_STRONG_PAIRS = 12  # of the scan's, which compete with single columns at each step
_MOST_GROUPS = 24  # among columns that are chosen already
_GROUP_WORK = 150_000_000  # groups times residuals, for one kind of group


def _bar(p_value: float) -> float:
    return -NormalDist().inv_cdf(p_value)


class Improvement(NamedTuple):
    """Of one fit on another."""

    deviate: float  # how surprising it is
    worth: float  # the fall in penalised loss, beyond what chance gives
    freedom: float


class Stepwise:
    """`bars` are the deviates that each column needs to get in, and `fit` is the model so far."""

    def __init__(self, table: BinnedTable, scanned: ScannedPairs, n_threads: int = 1) -> None:
        self.model, self.tests = AdditiveModel(table), ResidualTests(table, n_threads)
        self._table, self._scanned = table, scanned
        self.arrivals: dict[Effect, Improvement] = {}  # what each brought when it came in
        self._first_coefficients: dict[Effect, Floats] = {}
        # Of the models on the way here, with what chance would take off put back.
        self.losses: dict[frozenset[Effect], float] = {frozenset(): self.model.empty.loss}
        self._failed: set[Effect] = set()
        self._dropped: set[int] = set()
        self._move_to(self.model.empty)
        self.alone = self._forms  # the evidence for each column, with none chosen
        n_forms = np.maximum(self.tests.offered.sum(axis=0), 1)
        levels = _LEVEL_ALONE / len(n_forms) / np.arange(1, len(Form) + 1)
        self.bars = np.array(list(map(_bar, levels)))[n_forms - 1]
        self._staying = _bar(min(_STAYING * _LEVEL_ALONE / n_forms.sum(), _PLAUSIBLE))
        strong = scanned.surprises > _bar(_LEVEL_OF_GROUP[2] / max(scanned.n_pairs, 1)) ** 2 / 2
        self._strong_pairs = scanned.pairs[strong]

    def run(self, most: int) -> bool:
        """Choose up to about so many columns. Whether the search ended by itself."""
        has_rival, looked_back_at = True, None
        while True:
            progress("Selecting", min(len(self.fit.columns) / most, 0.99))
            is_full = len(self.fit.columns) >= most
            if self._refine() or (not is_full and self._add_next()):
                continue
            self._move_to(self.model.fit(self.fit.effects, self.fit, roughly=False))
            if (not is_full and self._add_hinted()) or self._add_groups(is_full, 2):
                continue
            # Looking back takes a fit for each column, so groups of the same columns come first.
            is_as_before = set(self.fit.columns) == looked_back_at
            if is_as_before and self._add_groups(is_full, 3):
                continue
            looked_back_at = set(self.fit.columns)
            if (pruned := self._pruned(self.fit)) is not self.fit:
                self._dropped |= set(self.fit.columns) - set(pruned.columns)
                self._move_to(pruned)
            elif has_rival and self._take_rival():
                has_rival = False
            elif is_as_before or not self._add_groups(is_full, 3):
                progress("Selecting", 1)
                return not is_full

    def _move_to(self, fit: Fit) -> None:
        self.fit, self._trials = fit, dict[Effect, tuple[Fit, Improvement]]()
        self._residuals: Whitened = self.tests.whitened(self.model.residuals(fit))
        self._forms: Evidence = self.tests.of_forms(self._residuals)

    def _refine(self) -> bool:
        """Give a chosen column another form, so that no copy of it gets in for what it lacks."""
        chosen = np.array(self.fit.columns, np.intp)
        bar = _bar(_PLAUSIBLE)
        return any(self._add(effect, bar) for effect in self._promising(chosen, bar)[:_MOST_TRIES])

    def _add_next(self) -> bool:
        """The best column, unless a pair that the scan found does much better."""
        free = self._free()
        deviates, bars = self._forms.deviate[:, free], self.bars[free]
        best = max(float(deviates.max(initial=0)), 0)
        pairs = self._open(self._strong_pairs)[:_STRONG_PAIRS]
        if len(pairs):
            of_pairs = self.tests.of_groups(self._residuals, pairs).deviate
            ahead = np.flatnonzero(of_pairs > math.sqrt(2) * max(best, bars.max(initial=0)))
            ahead = ahead[np.argsort(-of_pairs[ahead], kind="stable")]
            if any(self._add_group(pair, self._scanned.n_pairs) for pair in pairs[ahead]):
                return True
        hopeful = self._promising(free, bars)
        # For a strong first column, or among several classes, the residuals can give another order
        # than the bits do. Where fits are cheap, the loss decides.
        if self.model.is_small and (self.model.truth.shape[1] > 1 or not self.fit.effects):
            hopeful = sorted(hopeful, key=lambda e: -round(self._tried(e)[1].worth, 2))
        return any(self._add(effect, self._staying) for effect in hopeful[:_MOST_TRIES])

    def _add_hinted(self) -> bool:
        """The residuals understate a column that is like the chosen ones, so try any curve that
        they hint at. With one degree of freedom, a settled fit's loss can be trusted alone."""
        if self._table.examples.is_uneven:
            return False
        needed = np.where(np.arange(len(Form))[:, None] <= Form.BEND, _bar(_PLAUSIBLE), np.inf)
        hinted = self._promising(self._free(), needed)[:_MOST_TRIES]
        return any(self._add(effect, self.bars[effect.columns[0]]) for effect in hinted)

    def _free(self) -> Ints:
        return np.delete(np.arange(len(self.bars)), [*self.fit.columns, *self._dropped])

    def _promising(self, columns: Ints, needed: Floats | float) -> list[Effect]:
        """The best few untried forms whose deviates are as `needed`."""
        passes = (self._forms.deviate[:, columns] > needed).T
        places, merits = np.argwhere(passes), self._forms.merit[:, columns].T[passes]
        order = np.argsort(-merits.round(6), kind="stable")
        effects = (Effect((int(columns[j]),), Form(form)) for j, form in places[order])
        untried = (e for e in effects if e not in self._failed and e not in self.fit.coefficients)
        return list(islice(untried, 2 * _MOST_TRIES))

    def _tried(self, effect: Effect) -> tuple[Fit, Improvement]:
        if effect not in self._trials:
            larger = self.model.fit([*self.fit.effects, effect], self.fit)
            self._trials[effect] = larger, self._compared(self.fit, larger)
        return self._trials[effect]

    def _add(self, effect: Effect, bar: float) -> bool:
        larger, verdict = self._tried(effect)
        if verdict.deviate < bar:
            self._failed.add(effect)
            del self._trials[effect]
            return False
        self._failed = {other for other in self._failed if len(other.columns) > 1}
        self._admit(effect, larger, verdict)
        return True

    def _admit(self, effect: Effect, larger: Fit, improvement: Improvement) -> None:
        self.arrivals[effect] = improvement
        self._first_coefficients[effect] = larger.coefficients[effect]
        if (before := self.losses.get(frozenset(self.fit.effects))) is not None:
            fall = self.fit.loss - larger.loss - improvement.freedom / 2
            self.losses[frozenset(larger.effects)] = before - fall
        self._move_to(larger)

    def _add_groups(self, is_full: bool, size: int) -> bool:
        """Try the most promising groups of two or three columns, of each kind in turn."""
        for groups, n_rivals in self._groups(is_full, size):
            groups = self._open(groups)
            deviates = self.tests.of_groups(self._residuals, groups).deviate
            best = np.argsort(-deviates, kind="stable")[:_MOST_TRIES]
            # This test loses much of its power in small bins, so it only has to come near.
            bar = _bar(_LEVEL_OF_GROUP[size] / max(n_rivals, 1)) - 1
            if any(
                self._add_group(group, n_rivals) for group in groups[best[deviates[best] > bar]]
            ):
                return True
        return False

    def _groups(self, is_full: bool, size: int) -> Iterator[tuple[Ints, int]]:
        """Each kind of group that the work allows, and the number that noise could pick from."""
        n_columns, chosen = len(self.bars), self.fit.columns
        n_rows, width = self._residuals.sums.shape
        room = _GROUP_WORK // (max(n_rows + int(self._table.widths.max()) ** size, 1_000) * width)

        def listed(groups: Iterable[tuple[int, ...]]) -> Ints:
            return np.sort(np.array(list(groups), np.intp).reshape(-1, size), axis=1)

        if math.comb(len(chosen), size) <= room:
            yield listed(combinations(chosen, size)), math.comb(len(chosen), size)
        if is_full:
            return
        others = np.delete(np.arange(n_columns), chosen).tolist()
        if (n_groups := math.comb(len(chosen), size - 1) * len(others)) <= room:
            cores = combinations(chosen, size - 1)
            yield listed((*core, j) for core in cores for j in others), 2 * n_groups
        if size == 2:
            yield self._scanned.pairs, self._scanned.n_pairs
        elif math.comb(n_columns, size) <= room:
            yield listed(combinations(range(n_columns), size)), math.comb(n_columns, size)

    def _open(self, groups: Ints) -> Ints:
        """Those that are still to be tried."""
        n_columns, chosen = len(self.bars), np.zeros(len(self.bars), bool)
        chosen[self.fit.columns] = True
        is_open = ~np.isin(groups, list(self._dropped)).any(axis=1)
        if sum(len(effect.columns) > 1 for effect in self.fit.effects) >= _MOST_GROUPS:
            is_open &= ~chosen[groups].all(axis=1)
        places = n_columns ** np.arange(groups.shape[1])
        tried = (effect.columns for effect in (*self._failed, *self.fit.effects))
        keys = [places @ columns for columns in tried if len(columns) == len(places)]
        return groups[is_open & ~np.isin(groups @ places, keys)]

    def _add_group(self, group: Ints, n_rivals: int) -> bool:
        """It must beat chance as a whole, and so must each new member given the others."""
        effect, before = Effect(tuple(group.tolist())), self.fit
        self._failed.add(effect)
        larger, verdict = self._tried(effect)
        del self._trials[effect]
        if verdict.deviate < _bar(_LEVEL_OF_GROUP[len(group)] / max(n_rivals, 1)):
            return False
        for j in sorted(set(effect.columns) - set(before.columns)):
            if self._compared(self._without(larger, j), larger).deviate < self.bars[j]:
                return False
        self._admit(effect, larger, verdict)
        return True

    def _pruned(self, fit: Fit) -> Fit:
        """Without the columns that no longer add anything, the weakest going first."""

        def strength(fit: Fit, j: int) -> tuple[float, Fit]:
            smaller = self._without(fit, j)
            return self._compared(smaller, fit).deviate, smaller

        # Of two equals, the later one goes.
        doubtful = [j for j in reversed(fit.columns) if not self._is_secure(fit, j)]
        strengths = {j: round(strength(fit, j)[0], 3) for j in doubtful}
        for j in sorted(strengths, key=strengths.__getitem__):
            if strengths[j] < self._staying:
                deviate, smaller = strength(fit, j)
                fit = smaller if deviate < self._staying else fit
        return fit

    def _is_secure(self, fit: Fit, column: int) -> bool:
        """Whether it came in strongly, and no other has taken over any of its work since."""
        own = [effect for effect in fit.effects if column in effect.columns]
        if len(own[0].columns) > 1 or own[0] not in self.arrivals:
            return False
        first, now = self._first_coefficients[own[0]], fit.coefficients[own[0]]
        if len(first) > 1:
            first, now = first - first.mean(axis=0), now - now.mean(axis=0)
        kept = float((first * now).sum() / (first * first).sum())
        return kept > _KEPT and self.arrivals[own[0]].deviate > _SECURE * self._staying

    def _take_rival(self) -> bool:
        """Move to other columns that do better together, though none of them does alone."""
        alone = self.alone.deviate.max(axis=0)
        telling = np.argsort(-alone, kind="stable")[: np.count_nonzero(alone > self.bars.max())]
        found = rival_columns(self._table, self.model, self.fit, telling, self._staying)
        lines = [line for j in found if j not in self.fit.columns for line in trend(self._table, j)]
        if not lines or all(j in found for j in self.fit.columns if trend(self._table, j)):
            return False
        rival = self._pruned(self.model.fit([*self.fit.effects, *lines], self.fit, roughly=False))
        n_more = len(rival.columns) - len(self.fit.columns)
        fall = 2 * (self.fit.penalised - rival.penalised)
        if set(rival.columns) <= set(self.fit.columns) or fall <= n_more * self.bars.max() ** 2:
            return False
        self._dropped = (self._dropped | set(self.fit.columns)) - set(rival.columns)
        self._move_to(rival)
        return True

    def _without(self, fit: Fit, column: int) -> Fit:
        """A group that loses the column stays, as the group of its other members."""
        others = set(fit.columns) - {column}
        rest = (effect.within(others) for effect in fit.effects)
        return self.model.fit(dict.fromkeys(effect for effect in rest if effect.columns), fit)

    def _compared(self, smaller: Fit, larger: Fit) -> Improvement:
        freedom = self.model.freedom_between(smaller, larger)
        fall = 2 * (smaller.penalised - larger.penalised)
        worth = (fall - freedom) / 2
        if worth < _LEAST_SHARE * self.model.empty.loss:
            return Improvement(min(worth, 0), worth, freedom)
        deviate = chi_square_deviate(np.array([fall]), np.array([max(freedom, 1)])).item()
        return Improvement(deviate, worth, freedom)
