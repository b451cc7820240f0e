"""Whether a gain is more than shuffled classes would give."""

import math
from dataclasses import dataclass

import numpy as np

from gaintree.arrays import Array, Bools, Floats
from gaintree.measures.chi_square import chi_square_tail
from gaintree.measures.shuffling import Margins, shuffled_gain

LEVEL = 0.05  # the chance that any column of pure noise is said to beat chance

_DUST = 1e-12
# The least that G moves in a sparse table: two rows of one value cease to agree.
_STEP = 4 * math.log(2)
_STIRLING_REST = np.array([0.0, *(math.lgamma(n + 1) - n * math.log(n) + n for n in range(1, 256))])


@dataclass(frozen=True, eq=False)
class ShuffleTest:
    """The test of each of some tables. Every field is (tables,), and gains are in bits."""

    gain: Floats
    expected_gain: Floats
    deviation: Floats  # the standard deviation of the shuffled gain
    statistic: Floats  # G = 2 · ln 2 · N · gain, fitted to a chi-square as in `shuffle_tests`
    freedom: Floats
    p_value: Floats  # that chi-square's tail, but at least the chance of this very table


def adjusted(gain: Floats, expected_gain: Floats) -> Floats:
    """Gain less its expected value; exactly 0 where shuffling changes nothing."""
    return np.where(np.abs(gain - expected_gain) > _DUST, gain - expected_gain, 0.0)


def shuffle_tests(
    gain: Floats, tallies_rest: Floats, margins: Margins, class_counts: Floats
) -> ShuffleTest:
    """Test tables that share their class counts. `tallies_rest` sums `stirling_rest` of the cells.

    No p-value is below the chance of the table itself, which decides when one rare value meets
    one rare class.
    """
    expected, variance = shuffled_gain(margins, class_counts)
    to_g = 2 * math.log(2) * class_counts.sum()
    excess = adjusted(gain, expected) * to_g
    statistic, freedom = as_chi_square(excess, expected * to_g, variance * to_g**2)
    least = np.exp(log_chance(gain, tallies_rest, margins, class_counts))
    p_value = np.maximum(chi_square_tail(statistic, freedom), least)
    return ShuffleTest(gain, expected, np.sqrt(variance), statistic, freedom, p_value)


def as_chi_square(excess: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The statistic and degrees of freedom for a G that is `excess` above its mean.

    G is compared with a chi-square that is given G's own mean and variance. Where counts are
    large that is the plain G-test. Where G varies more than a chi-square of its mean, the
    chi-square is stretched. Where it varies less, as when most values are rare, the chi-square
    is shifted, since shrinking it would make the far tail much too thin; such a G moves in
    steps, so up to half a step is taken off.
    """
    mean, variance = np.maximum(mean, _DUST), np.maximum(variance, _DUST)
    stretch = variance / (2 * mean)
    scale = np.maximum(stretch, 1)
    freedom = variance / (2 * scale**2)
    excess = excess - _STEP / 2 * np.maximum(1 - stretch, 0)
    return np.maximum(freedom + excess / scale, 0), freedom


def log_chance(
    gain: Floats, tallies_rest: Floats, margins: Margins, class_counts: Floats
) -> Floats:
    """ln of the chance that a shuffle gives each very table."""
    n = class_counts.sum()
    rest = margins.total(stirling_rest(margins.size)) + stirling_rest(class_counts).sum()
    ln: Floats = rest - stirling_rest(np.array(n)) - tallies_rest - gain * math.log(2) * n
    return np.minimum(ln, 0)


def stirling_rest(n: Array) -> Floats:
    """ln n! - (n ln n - n) for whole numbers: the part of ln n! that G leaves out."""
    rest: Floats = np.asarray(_STIRLING_REST.take(n.astype(np.intp), mode="clip"))
    large = n >= len(_STIRLING_REST)
    rest[large] = np.log(2 * np.pi * n[large]) / 2 + 1 / (12 * n[large])
    return rest


def beats_chance(p_values: Floats) -> Bools:
    """Holm's rule: the smallest of m p-values must be under LEVEL / m, the next LEVEL / (m - 1)."""
    hopeful = np.flatnonzero(p_values < LEVEL)
    order = hopeful[np.argsort(p_values[hopeful])]
    limits = LEVEL / (len(p_values) - np.arange(len(order)))
    beats = np.zeros(len(p_values), bool)
    beats[order] = np.logical_and.accumulate(p_values[order] < limits)
    return beats
