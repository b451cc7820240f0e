"""An additive model of the log odds of the class, whose fall in log loss is the bits added.

The joint bins of many columns run out of rows, and a sum of look-up tables does not.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from gaintree.arrays import Floats, dot
from gaintree.count.binned.pairs import weight_effect
from gaintree.count.binned.table import BinnedTable
from gaintree.measures.impurity import ratio
from gaintree.ranking.selection import kernels
from gaintree.ranking.selection.design import Design, Stratifier
from gaintree.ranking.selection.effects import Effect, Lookup, lookup_of
from gaintree.threads import checkpoint

_BASE = Effect(())  # the same for every row
# A coefficient's penalty is a ridge near 0, and past this it grows as a line. Under a ridge alone
# the copy of a strong column would seem to help, by sharing its coefficients.
_KNEE = 0.5
_STIFFNESS = 0.5  # of the ridge that shrinks noise as much as that penalty does
_MOST_STEPS, _STEPS_REMEMBERED, _STEPS_PER_CURVATURE = 60, 8, 6
_LONGEST_STEP = 3.0
_BLOCK = 1 << 15  # residuals, which stay in the processor's cache from one step to the next
# Several fits are alive at once. With many classes, more probabilities than this are not kept.
_MOST_KEPT, _FEW_CLASSES = 1 << 21, 8
_SMALL, _FEW_EFFECTS = 20_000, 6  # a fit of so many residuals and effects takes next to no time
# A fit ends when a step would gain less than this many nats, or this share of the difference from
# the fit that it is to be compared with.
_SETTLED, _SETTLED_PER_ROW, _SETTLED_SHARE = 0.02, 2e-6, 0.005


@dataclass(frozen=True, eq=False)
class Fit:
    """Losses are in nats, summed over the rows. `width` is 1 for two classes, or their number."""

    coefficients: Mapping[Effect, Floats]  # each (coefficients, width)
    loss: float
    penalised: float
    probabilities: list[Floats]  # (rows, width) for each block of rows, if they are kept

    @property
    def effects(self) -> list[Effect]:
        return [effect for effect in self.coefficients if effect.columns]

    @property
    def columns(self) -> list[int]:
        """In the order of their first effects."""
        return list(dict.fromkeys(j for effect in self.coefficients for j in effect.columns))


class AdditiveModel:
    def __init__(self, table: BinnedTable) -> None:
        self._table, examples = table, table.examples
        # So scaled, the weights give differences in loss that chance moves as it would counts.
        self.weights = examples.row_weights / weight_effect(examples)
        held, labels = np.unique(examples.labels, return_inverse=True)
        classes = np.arange(len(held)) if len(held) > 2 else np.array([1])
        self.truth = labels[:, None] == classes
        self.is_small = self.truth.size <= _SMALL
        self._labels = labels.astype(np.int64)
        size = max(_BLOCK // len(classes), 1)
        self._blocks = [slice(start, start + size) for start in range(0, len(labels), size)]
        self._lookups: dict[Effect, Lookup] = {}
        self._strata = Stratifier(table.coarse)
        shares = np.bincount(labels, self.weights)
        self._settled = _SETTLED * math.sqrt(len(classes)) + _SETTLED_PER_ROW * float(shares.sum())
        base = np.log(shares / shares[0])[classes][None]
        self.empty = self._fitted({_BASE: base}, None)

    def fit(self, effects: Iterable[Effect], near: Fit, *, roughly: bool = True) -> Fit:
        """Starting from `near`, and `roughly` only well enough to be compared with it."""
        start = {effect: near.coefficients.get(effect) for effect in (_BASE, *effects)}
        is_rough = roughly and (len(start) > _FEW_EFFECTS or not self.is_small)
        fit = self._fitted(start, near.penalised if is_rough else None)
        for effect in self._lookups.keys() - start.keys() - near.coefficients.keys():
            del self._lookups[effect]
        return fit

    def residuals(self, fit: Fit) -> Floats:
        """(rows, width) each row's weight times its class less its probability."""
        residuals = np.empty(self.truth.shape)
        for rows, probabilities in zip(self._blocks, self._probabilities(fit), strict=True):
            residuals[rows] = self.weights[rows, None] * (self.truth[rows] - probabilities)
        return residuals

    def freedom_between(self, smaller: Fit, larger: Fit) -> float:
        """Twice the fall in loss that chance would give, from one fit to the other."""
        gained = (effect for effect in larger.effects if effect not in smaller.coefficients)
        lost = (effect for effect in smaller.effects if effect not in larger.coefficients)
        return max(self._freedom(gained, smaller) - self._freedom(lost, smaller), 0)

    def _freedom(self, effects: Iterable[Effect], fit: Fit) -> float:
        lookups = [self.lookup(effect) for effect in effects]
        if not lookups:
            return 0.0
        design = Design(lookups, self._blocks)
        curvature = self._curvature(design, fit)
        tables = [i for i, lookup in enumerate(lookups) if lookup.curve is None]
        # A table's mean is the base's affair.
        means = np.add.reduceat(curvature, design.first_coefficient[:-1])[tables]
        return max(_freedom(curvature) - _freedom(means), 0)

    def lookup(self, effect: Effect) -> Lookup:
        if effect not in self._lookups:
            self._lookups[effect] = lookup_of(self._table, effect)
        return self._lookups[effect]

    def _fitted(self, start: Mapping[Effect, Floats | None], rival: float | None) -> Fit:
        lookups, width = [self.lookup(effect) for effect in start], self.truth.shape[1]
        design = self._design(list(start))
        ends = design.first_coefficient.tolist()

        def at(point: Floats) -> _Point:
            checkpoint()
            loss, kept, sums = self._loss(design, point)
            root = np.sqrt(1 + (point / _KNEE) ** 2)
            slope = point / root
            slope[0], root[0] = 0, 1  # the base is free
            penalised = loss + _KNEE**2 * float((root - 1).sum())
            parts = {effect: point[ends[i] : ends[i + 1]] for i, effect in enumerate(start)}
            return _Point(point, slope - sums, Fit(parts, loss, penalised, kept))

        def curvature(point: _Point) -> Floats:
            of_loss = self._curvature(design, point.fit)
            return of_loss + 1 / np.sqrt(1 + (point.place / _KNEE) ** 2)

        first = [
            np.zeros((lookup.n_coefficients, width)) if given is None else given
            for lookup, given in zip(lookups, start.values(), strict=True)
        ]
        return _minimum(at, curvature, np.concatenate(first), self._settled, rival).fit

    def _design(self, effects: list[Effect]) -> Design:
        return Design(list(map(self.lookup, effects)), self._blocks, self._strata.of(effects))

    def _probabilities(self, fit: Fit) -> Iterable[Floats]:
        if fit.probabilities:
            return fit.probabilities
        point = np.concatenate(list(fit.coefficients.values()))
        return (found for found, *_ in self._by_block(self._design(list(fit.coefficients)), point))

    def _loss(self, design: Design, point: Floats) -> tuple[float, list[Floats], Floats]:
        """And the probabilities if they are to be kept, and the residuals' sums."""
        loss, kept, sums = 0.0, [], design.no_sums(point.shape[1])
        with np.errstate(all="ignore"):  # a step that overflows is not taken
            for block, (probabilities, own, residuals) in enumerate(self._by_block(design, point)):
                design.add(block, residuals, sums)
                loss -= dot(self.weights[self._blocks[block]], np.log(own, out=own))
                if self.truth.size <= _MOST_KEPT or point.shape[1] <= _FEW_CLASSES:
                    kept.append(probabilities)
        return loss, kept, design.by_coefficient(sums)

    def _by_block(self, design: Design, point: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """The probabilities, each row's own class's, and residuals. NumPy's `exp` is quicker."""
        for rows, log_odds in zip(self._blocks, design.log_odds(point), strict=True):
            odds, own = np.exp(log_odds), np.empty(len(log_odds))
            residuals = log_odds  # in the same memory
            kernels.normalise(odds, self._labels[rows], self.weights[rows], own, residuals)
            yield odds, own, residuals

    def _curvature(self, design: Design, fit: Fit) -> Floats:
        sums = design.no_sums(self.truth.shape[1])
        for block, probabilities in enumerate(self._probabilities(fit)):
            variances = 1 - probabilities
            variances *= probabilities
            variances *= self.weights[self._blocks[block], None]
            design.add(block, variances, sums)
        return design.by_coefficient(sums, power=2)


@dataclass(frozen=True, eq=False)
class _Point:
    place: Floats
    slope: Floats
    fit: Fit


def _minimum(
    at: Callable[[Floats], _Point],
    curvature_at: Callable[[_Point], Floats],
    start: Floats,
    settled: float,
    rival: float | None,
) -> _Point:
    """L-BFGS, scaled by each coefficient's own curvature."""
    point = at(start)
    memory: list[tuple[Floats, Floats, float]] = []
    for n_steps in range(_MOST_STEPS):
        if n_steps % _STEPS_PER_CURVATURE == 0:
            curvature = curvature_at(point)
        step = -_direction(point.slope, curvature, memory[-_STEPS_REMEMBERED:])
        fall = -dot(step, point.slope)
        gap = 0.0 if rival is None else abs(point.fit.penalised - rival)
        if fall / 2 < max(settled, _SETTLED_SHARE * gap):
            break
        length = min(1.0, _LONGEST_STEP / float(np.abs(step).max()))
        onward = at(point.place + length * step)
        while not onward.fit.penalised < point.fit.penalised - 1e-4 * length * fall:
            length /= 3
            if length * fall < _SETTLED / 100:
                return point
            onward = at(point.place + length * step)
        moved, turned = onward.place - point.place, onward.slope - point.slope
        if (product := dot(moved, turned)) > 0:
            memory.append((moved, turned, product))
        point = onward
    return point


def _direction(
    slope: Floats, curvature: Floats, memory: list[tuple[Floats, Floats, float]]
) -> Floats:
    """Nocedal's two loops."""
    shares = []
    for moved, turned, product in reversed(memory):
        shares.append(dot(moved, slope) / product)
        slope = slope - shares[-1] * turned
    direction = slope / curvature
    if memory:
        _, turned, product = memory[-1]
        direction *= product / dot(turned, turned / curvature)
    for (moved, turned, product), share in zip(memory, reversed(shares), strict=True):
        direction += (share - dot(turned, direction) / product) * moved
    return direction


def _freedom(curvature: Floats) -> float:
    """A coefficient counts as far as its rows outweigh its penalty."""
    free = np.ones(1)
    if curvature.shape[1] > 1:  # adding the same to every class changes nothing
        free = 1 - ratio(curvature, curvature.sum(axis=1, keepdims=True))
    return float((free * curvature / (curvature + _STIFFNESS * free + 1e-300)).sum())
