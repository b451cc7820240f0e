"""Chance, when some rows matter more than others.

Such rows are not copies, so no count is hypergeometric, and a few heavy rows raise the gain that
chance gives. A branch of n rows is taken as n independent draws of a class and a weight, with
each class's weights gamma-distributed about their true mean and variance. Its expected
weight · entropy is then one integral over Laplace transforms, since

    E[X ln X] = ∫ (E[X] e^-t - E[X e^-tX]) dt / t.
"""

import numpy as np

from gaintree.arrays import Floats
from gaintree.measures.impurity import entropy, ratio
from gaintree.measures.shuffling import Margins

# The integrand is smooth in ln t, and negligible this far either way from its middle.
_STEP = 0.35
_REACH = 28


def uneven_expected_gain(
    margins: Margins, rows: Floats, weights: Floats, squares: Floats
) -> Floats:
    """`margins` count rows. The others are by class: rows, weights, and squared weights."""
    held, n = rows > 0, rows.sum()
    share, mean = rows[held, None] / n, weights[held, None] / rows[held, None]
    scale = np.maximum(squares[held, None] / weights[held, None] - mean, mean * 1e-12)
    t = np.exp(np.arange(-_REACH - np.log(weights.sum()), _REACH - np.log(mean.min()), _STEP))
    log_laplace = -mean / scale * np.log1p(scale * t)  # (classes, t)
    slope = share * mean * np.exp(log_laplace) / (1 + scale * t)
    lost = -share * np.expm1(log_laplace)  # 1 - the transform of one row's weight in a class

    sizes, size = np.unique(np.append(margins.size, n), return_inverse=True)

    def of_the_other_rows(lost: Floats) -> Floats:
        kept: Floats = np.exp(np.outer(sizes - 1, np.log1p(-np.minimum(lost, 1 - 1e-16))))
        return kept

    of_any_class = of_the_other_rows(lost.sum(axis=0))
    mixing = sizes * sum(
        (of_the_other_rows(lost[j]) - of_any_class) @ slope[j] for j in range(len(slope))
    )
    kept = ratio(margins.total(mixing[size[:-1]]), mixing[size[-1]])
    return entropy(weights) * (1 - kept)


def design_effect(weights: Floats, squares: Floats) -> float:
    """How many times the chance gain of large branches grows, by each class's weights."""
    held = weights > 0
    others = 1 - weights[held] / weights.sum()
    return float(ratio(others @ (squares[held] / weights[held]), others.sum())) or 1.0


def as_if_even(gain: Floats, expected: Floats, evenly: Floats, effect: Floats) -> Floats:
    """The gain that would be as surprising if all rows weighed the same.

    `expected` and `evenly` are the mean gains by chance, with the weights and without. The variance
    grows as that mean does, times the design `effect`. For large branches this is the first-order
    correction of Rao and Scott (1981).
    """
    spread = np.sqrt(ratio(expected, evenly) * effect)
    return np.maximum(evenly + ratio(gain - expected, spread), 0)
