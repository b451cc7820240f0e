"""Entropy and Gini times weight, the form in which they add up over branches."""

import math

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.jit import kernel

_TABLED = 1 << 15
_N_LOG_N = np.arange(_TABLED) * np.log2(np.maximum(np.arange(_TABLED), 1))


@kernel
def n_log_n(n: float) -> float:
    whole = int(n)
    if whole == n and 0 <= whole < _TABLED:
        return float(_N_LOG_N[whole])
    return n * math.log2(n) if n > 0 else 0.0


@kernel
def _term(count: float, gini: bool) -> float:
    return count * count if gini else n_log_n(count)


@kernel
def _from_terms(weight: float, terms: float, gini: bool) -> float:
    if gini:
        # Counts left by subtraction hold dust of both signs, which can cancel in `weight` alone.
        return max(weight - terms / weight, 0.0) if weight > 0 else 0.0
    return n_log_n(weight) - terms


@kernel
def impurity(counts: Floats, gini: bool) -> float:
    weight = terms = 0.0
    for count in counts:
        weight += count
        terms += _term(count, gini)
    return _from_terms(weight, terms, gini)


@kernel
def add_row(
    row: Floats, classes: Ints, counts: Floats, weight: float, terms: float, gini: bool
) -> tuple[float, float, float]:
    """Add a row's `classes` to `counts`. Returns their new weight, sum of terms and impurity."""
    for c in classes:
        terms += _term(counts[c] + row[c], gini) - _term(counts[c], gini)
        counts[c] += row[c]
        weight += row[c]
    return weight, terms, _from_terms(weight, terms, gini)


@kernel
def impurity_of_two(first: float, second: float, gini: bool) -> float:
    return _from_terms(first + second, _term(first, gini) + _term(second, gini), gini)


@kernel
def impurity_of_rest(counts: Floats, total: Floats, gini: bool) -> float:
    """The impurity of what `counts` leaves of `total`."""
    weight = terms = 0.0
    for c in range(len(counts)):
        weight += total[c] - counts[c]
        terms += _term(total[c] - counts[c], gini)
    return _from_terms(weight, terms, gini)


@kernel
def remainder_of_two(first: float, second: float, total: Floats, gini: bool) -> float:
    rest = impurity_of_two(total[0] - first, total[1] - second, gini)
    return impurity_of_two(first, second, gini) + rest


@kernel
def remainder(left: Floats, total: Floats, gini: bool) -> float:
    """Of the split of `total` into `left` and the rest."""
    if len(left) == 2:
        return remainder_of_two(left[0], left[1], total, gini)
    return impurity(left, gini) + impurity_of_rest(left, total, gini)


@kernel
def greatest_surprise(counts: Floats) -> float:
    """In bits, of the rarest class that is there."""
    weight, rarest = 0.0, math.inf
    for count in counts:
        weight += count
        rarest = min(rarest, count) if count > 0 else rarest
    return math.log2(weight / rarest)
