"""The tail of the chi-square distribution. Importing SciPy's would add half a second to `rank`."""

import math

import numpy as np

from gaintree.arrays import Floats, Ints

_NEARLY_NORMAL = 4_000  # degrees of freedom from which the cube root is taken as normal
_CONVERGED = 1e-13
_LEAST_FREEDOM = 0.1  # below this the saddlepoint is far off
_NEAR_MEAN = 1e-4


def pearson(value: Ints, label: Ints, weight: Floats) -> tuple[float, int]:
    """The statistic and its degrees of freedom, from the cells of a table that hold rows."""
    sizes, classes = np.bincount(value, weight), np.bincount(label, weight)
    expected = sizes[value] / weight.sum() * classes[label]
    # An empty cell adds what it was expected to hold.
    empty = max(weight.sum() - expected.sum(), 0.0)
    freedom = int(np.count_nonzero(sizes) - 1) * int(np.count_nonzero(classes) - 1)
    return float(((weight - expected) ** 2 / expected).sum() + empty), freedom


def chi_square_tail(statistic: Floats, freedom: Floats) -> Floats:
    """P(χ² >= statistic), for degrees of freedom above 0 that need not be whole."""
    shape, x = freedom / 2, statistic / 2
    tail = np.ones(len(x))
    wide = (x > 0) & (freedom >= _NEARLY_NORMAL)
    low = (x > 0) & ~wide & (x < shape + 1)
    high = (x > 0) & ~wide & ~low
    tail[wide] = _wilson_hilferty(shape[wide], x[wide])
    tail[low] = 1 - _density(shape[low], x[low]) * _series(shape[low], x[low])
    tail[high] = _density(shape[high], x[high]) * _continued_fraction(shape[high], x[high])
    return np.clip(tail, 0, 1)


def chi_square_deviate(statistic: Floats, freedom: Floats) -> Floats:
    """The normal deviate with about the same tail, by the saddlepoint method.

    It is quicker than the tail, and still orders statistics whose tails are too thin for a float.
    """
    freedom = np.maximum(freedom, _LEAST_FREEDOM)
    excess = np.maximum(statistic / freedom - 1, _NEAR_MEAN - 1)
    excess = np.where(np.abs(excess) < _NEAR_MEAN, _NEAR_MEAN, excess)
    root = np.sign(excess) * np.sqrt(freedom * (excess - np.log1p(excess)))
    deviate: Floats = root + np.log(excess * np.sqrt(freedom / 2) / root) / root
    return deviate


def _density(shape: Floats, x: Floats) -> Floats:
    log_gamma = np.fromiter(map(math.lgamma, shape.tolist()), np.float64)
    density: Floats = np.exp(shape * np.log(x) - x - log_gamma)
    return density


def _series(shape: Floats, x: Floats) -> Floats:
    """The lower incomplete gamma function, over x^shape · e^-x."""
    term = 1 / shape
    total = term.copy()
    while (term > total * _CONVERGED).any():
        shape = shape + 1
        term *= x / shape
        total += term
    return total


def _continued_fraction(shape: Floats, x: Floats) -> Floats:
    """The upper incomplete gamma function, over x^shape · e^-x, by Lentz's method."""
    b = x + 1 - shape
    c, d = np.full(len(x), np.inf), 1 / b
    total, step, i = d.copy(), np.zeros(len(x)), 0
    while (np.abs(step - 1) > _CONVERGED).any():
        i += 1
        a, b = i * (shape - i), b + 2
        c, d = b + a / c, 1 / (b + a * d)
        step = c * d
        total *= step
    return total


def _wilson_hilferty(shape: Floats, x: Floats) -> Floats:
    variance = 1 / (9 * shape)
    z = (np.cbrt(x / shape) - 1 + variance) / np.sqrt(2 * variance)
    return np.fromiter(map(math.erfc, z.tolist()), np.float64) / 2
