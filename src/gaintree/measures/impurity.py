"""How mixed a set of rows is. `counts` is (..., classes), and may hold fractional weights."""

import numpy as np

from gaintree.arrays import Array, Floats

_SMALLEST = np.finfo(np.float64).smallest_subnormal


def n_log_n(n: Array) -> Floats:
    """n · log2(n), where 0 · log 0 is 0."""
    product: Floats = n * np.log2(np.maximum(n, _SMALLEST, dtype=np.float64))
    return product


def ratio(above: Array, below: Array) -> Floats:
    """above / below, or 0 where `below` is 0."""
    quotient: Floats = above / np.where(below > 0, below, np.inf)
    return quotient


def shares(counts: Array) -> Floats:
    """Each count's part of its total, or zeros where there are no rows."""
    return ratio(counts, counts.sum(axis=-1, keepdims=True))


def entropy(counts: Array) -> Floats:
    """Entropy in bits."""
    # Subtracting from zero, unlike negating, never gives -0.0.
    bits: Floats = 0.0 - n_log_n(shares(counts)).sum(axis=-1)
    return bits


def error(counts: Array) -> Floats:
    """Misclassification error: the share of rows outside the commonest class."""
    total = counts.sum(axis=-1)
    return ratio(total - counts.max(axis=-1), total)


def gini(counts: Array) -> Floats:
    """The chance that two rows drawn with replacement differ in class."""
    share = shares(counts)
    chance: Floats = (share * (1 - share)).sum(axis=-1)
    return chance
