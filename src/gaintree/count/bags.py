"""A forest's bootstrap samples, drawn from each row's key and nothing else."""

from dataclasses import dataclass, replace

import numpy as np

from gaintree.arrays import Array, Floats
from gaintree.count.blocks import Block
from gaintree.count.survey import scrambled

_NORMAL_FROM = 100  # a Poisson distribution with a mean above this is as good as normal


@dataclass(frozen=True)
class Bag:
    """Draws each row a Poisson number of times, which is the bootstrap of a large table."""

    seed: int  # 64 bits

    @property
    def key(self) -> int:
        """Of the root, for the draws of columns."""
        return self.seed >> 32

    def drawn(self, block: Block) -> Block:
        """With the draws as its weights, of which some are 0."""
        assert block.keys is not None
        chance = ((scrambled(block.keys ^ np.uint64(self.seed)) >> 12) + 0.5) / 2.0**52
        means = np.ones(len(block)) if block.weights is None else block.weights
        return replace(block, weights=_poisson_quantiles(chance, means))


def _poisson_quantiles(chance: Floats, means: Floats) -> Floats:
    draws, rows = np.zeros(len(means)), np.flatnonzero(means <= _NORMAL_FROM)
    if len(rows) < len(means):
        from scipy.special import ndtri

        large = means > _NORMAL_FROM
        draws[large] = np.rint(means[large] + np.sqrt(means[large]) * ndtri(chance[large]))
    mass: Array = np.exp(-means[rows])
    left = chance[rows] - mass
    for count in range(1, 3 * _NORMAL_FROM):
        more = np.flatnonzero(left > 0)
        if not len(more):
            break
        rows = rows[more]
        draws[rows] = count
        mass = mass[more] * means[rows] / count
        left = left[more] - mass
    return draws
