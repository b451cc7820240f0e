"""How well one class's probability ranks the rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats, dot
from gaintree.measures.impurity import ratio

# Past this many different probabilities, near ones are joined, so that a stream takes fixed memory.
_MOST_STEPS = 1 << 20


class Tenth(NamedTuple):
    """A tenth of the rows, by the probability of the positive class. Equal rows are shared out."""

    predicted: float  # their mean probability
    rate: float
    lift: float  # the rate over that of all rows
    cumulative_share: float  # of all positives, in this tenth and those above it


class Curve(NamedTuple):
    """The weight of a class's rows and of the others, at each probability from the highest."""

    probability: Floats
    hits: Floats
    others: Floats

    @classmethod
    def of(cls, probability: Floats, hits: Floats, others: Floats) -> Curve:
        """From probabilities in any order, which may repeat."""
        steps, step = np.unique(-probability, return_inverse=True)
        if len(steps) > _MOST_STEPS + 1:
            return cls.of(np.round(probability * _MOST_STEPS) / _MOST_STEPS, hits, others)
        return cls(-steps, *(np.bincount(step, each).astype(float) for each in (hits, others)))

    def merged(self, other: Curve) -> Curve:
        return self.of(*map(np.append, self, other))

    @property
    def is_defined(self) -> bool:
        return bool(self.hits.any() and self.others.any())

    def auc(self) -> float:
        """The chance that a row of the class is ranked above another row. A tie counts half."""
        above = np.cumsum(self.hits) - self.hits / 2
        return float(dot(above, self.others) / self.hits.sum() / self.others.sum())

    def average_precision(self) -> float:
        found = np.cumsum(self.hits)
        return float(dot(self.hits, found / (found + np.cumsum(self.others))) / found[-1])

    def tenths(self) -> tuple[Tenth, ...]:
        weights = self.hits + self.others
        reached, edges = np.append(0, np.cumsum(weights)), np.linspace(0, weights.sum(), 11)
        expected, found = (
            np.interp(edges, reached, np.append(0, np.cumsum(each)))
            for each in (self.probability * weights, self.hits)
        )
        rates, lifts = np.diff(found) / edges[1], ratio(10 * np.diff(found), found[-1:])
        figures = np.diff(expected) / edges[1], rates, lifts, ratio(found[1:], found[-1:])
        return tuple(map(Tenth, *(each.tolist() for each in figures)))
