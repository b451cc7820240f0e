"""The mean and variance of the gain when the classes are shuffled, from a table's margins alone.

N · gain, in nats, is the sum over cells of the deviance n · ln(n / μ) - n + μ, where
μ = (branch size) · (class size) / N. Under shuffling each n is hypergeometric, which gives the
mean. For the variance, each cell's deviance is expanded in the orthonormal polynomials of its
own distribution. Polynomials of different degrees are uncorrelated. Those of degree k in two
cells have the correlation r(branches) · r(classes), where r is 1 for a group with itself and
(-1)^k · s(a) · s(b) for two groups of sizes a and b, with s(a)² = C(a, k) / C(N - a, k).

A cell depends only on its two sizes, so each pair of sizes is worked out once for all tables.
"""

from dataclasses import dataclass
from math import comb, log

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.measures.impurity import ratio

# What is left of a deviance after three degrees is counted with the fourth. That is the one
# approximation in the variance, and it is within a few percent.
_DEGREES = 4
# From this expected count, a cell adds a plain chi-square term, and its mean comes from a series
# of up to this many moments. The mean gain is then still right to 1e-9 bits.
_LARGE = 36
_MOMENTS = 22
_NEGLIGIBLE = 1e-10
_CELLS_AT_ONCE = 512
_BINOMIALS = [np.array([comb(r, i) for i in range(r)], np.float64) for r in range(_MOMENTS)]


@dataclass(frozen=True, eq=False)
class Margins:
    """The branch sizes of several tables: `table` has `repeats` branches of `size` rows.

    The arrays have one length and ascend by table. Every table from 0 up has a branch.
    """

    table: Ints
    size: Floats  # whole numbers above 0
    repeats: Floats

    def total(self, of_branch: Array) -> Floats:
        """For each table, the sum over its branches."""
        return np.bincount(self.table, of_branch * self.repeats).astype(np.float64)


def shuffled_gain(margins: Margins, class_counts: Floats) -> tuple[Floats, Floats]:
    """Each table's mean gain in bits, and its variance. The tables share whole `class_counts`."""
    n = class_counts.sum()
    margins, twin = _without_twins(margins)
    sizes, size = np.unique(margins.size, return_inverse=True)
    classes, n_alike = np.unique(class_counts[class_counts > 0], return_counts=True)
    means, terms = _cells(sizes, classes, n)
    mean = margins.total((means @ n_alike)[size])

    # s is at most 1 but for a branch that holds over half of the rows, whose s can be huge.
    # Keeping that branch out of the sum that is squared keeps the rounding error small.
    major = margins.size > n / 2
    starts = np.flatnonzero(np.diff(margins.table, prepend=-1))
    variance = np.zeros(len(mean))
    for degree, term in enumerate(terms, 1):
        sign, s = (-1) ** degree, _s(sizes, n, degree)[size]
        paired = term @ _class_correlations(classes, n_alike, n, degree)
        own = (paired * term).sum(axis=1)[size]
        minors = np.add.reduceat((s * ~major * margins.repeats)[:, None] * paired[size], starts)
        with_minors = s * (minors[margins.table] * term[size]).sum(axis=1)
        with_others = np.where(major, 2 * with_minors, with_minors - s * s * own)
        variance += margins.total(own + sign * with_others)
    to_bits = 1 / (n * log(2))
    return mean[twin] * to_bits, np.maximum(variance[twin], 0) * to_bits**2


def _without_twins(margins: Margins) -> tuple[Margins, Ints]:
    """One of each set of two-branch tables with the same sizes, and where each table went."""
    n_branches = margins.total(np.ones(len(margins.size)))
    first_size = margins.size[np.flatnonzero(np.diff(margins.table, prepend=-1))]
    tables = np.arange(len(n_branches))
    key = np.where(n_branches == 2, -first_size, tables)
    _, first, twin = np.unique(key, return_index=True, return_inverse=True)
    stays = first[twin] == tables
    number, kept = np.cumsum(stays) - 1, stays[margins.table]
    fewer = Margins(number[margins.table[kept]], margins.size[kept], margins.repeats[kept])
    return fewer, number[first[twin]]


def _s(sizes: Floats, n: float, degree: int) -> Floats:
    """s of the formula above, or 0 where the group has no polynomial of this degree."""
    steps = np.arange(degree)[:, None]
    s: Floats = np.sqrt(ratio(np.maximum(sizes - steps, 0), n - sizes - steps).prod(axis=0))
    return s


def _class_correlations(classes: Floats, n_alike: Ints, n: float, degree: int) -> Floats:
    """r, summed over all pairs of classes of each two sizes."""
    s = _s(classes, n, degree)
    pairs = np.outer(n_alike, n_alike) - np.diag(n_alike)
    summed: Floats = (-1) ** degree * np.outer(s, s) * pairs + np.diag(n_alike)
    return summed


def _cells(sizes: Floats, classes: Floats, n: float) -> tuple[Floats, Floats]:
    """Mean deviances (sizes, classes), and their expansions (degrees, sizes, classes)."""
    a, b = np.repeat(sizes, len(classes)), np.tile(classes, len(sizes))
    expected = a * b / n
    means, terms = np.zeros(len(a)), np.zeros((_DEGREES, len(a)))
    # Cells of like size go together, since the largest sets how many counts are summed.
    order = np.argsort(expected)
    n_small = np.count_nonzero(expected < _LARGE)
    for start in range(0, n_small, _CELLS_AT_ONCE):
        at = order[start : min(start + _CELLS_AT_ONCE, n_small)]
        means[at], terms[:, at] = _small_cells(a[at], b[at], n)
    for start in range(n_small, len(a), 8 * _CELLS_AT_ONCE):
        at = order[start : start + 8 * _CELLS_AT_ONCE]
        means[at] = _large_means(a[at], b[at], n)
        terms[1, at] = np.sqrt(2) * means[at]
    return means.reshape(len(sizes), -1), terms.reshape(_DEGREES, len(sizes), -1)


def _small_cells(a: Floats, b: Floats, n: float) -> tuple[Floats, Floats]:
    """Sums over the counts that a cell can hold. Arrays are (counts, cells)."""
    expected, least, most = a * b / n, np.maximum(a + b - n, 0), np.minimum(a, b)
    reach = np.minimum(most, expected + 7 * np.sqrt(expected) + 7) - least
    count = least + np.arange(int(reach.max()) + 1)[:, None]
    chance, below = np.ones(count.shape), count[:-1]
    rise = (a - below) * (b - below) / ((below + 1) * (below + (n - a - b + 1)))
    for i in range(len(rise)):  # several times as fast as cumprod along this axis
        np.multiply(chance[i], rise[i], out=chance[i + 1])
    chance /= chance.sum(axis=0)
    excess = count - expected
    deviance = count * np.log(np.maximum(count, 1) / expected) - excess
    mean = _dot(chance, deviance)

    # Each polynomial is held times √chance, so that an expectation is a dot product.
    polynomial = np.sqrt(np.abs(chance))
    centred, previous, norm = (deviance - mean) * polynomial, np.zeros_like(count), np.zeros(len(a))
    terms = np.zeros((_DEGREES, len(a)))
    for degree in range(1, _DEGREES):
        raised = excess * polynomial - norm * previous
        raised -= _dot(raised, polynomial) * polynomial
        norm = np.sqrt(_dot(raised, raised))
        previous, polynomial = polynomial, raised * ratio(most - least >= degree, norm)
        terms[degree - 1] = _dot(centred, polynomial)
    left = np.maximum(_dot(centred, centred) - _dot(terms, terms), 0)
    terms[-1] = np.sqrt(left) * (most - least >= _DEGREES)
    return mean, terms


def _large_means(a: Floats, b: Floats, n: float) -> Floats:
    """The deviance's Taylor series in d = count - μ.

    The moments of d follow from E[count · (n - a - b + count) · g(count)] =
    E[(a - count) · (b - count) · g(count + 1)], with g = d^r.
    """
    expected = a * b / n
    linear, constant = 2 * expected - a - b, expected * (n - a) * (n - b) / n
    moment, mixed = np.zeros((2, _MOMENTS + 1, len(a)))
    moment[0] = 1
    mean, power = np.zeros(len(a)), np.ones(len(a))
    for r in range(1, _MOMENTS):
        mixed[r - 1] = linear * moment[r] + constant * moment[r - 1]
        moment[r + 1] = _BINOMIALS[r] @ mixed[:r] / (n - r)
        mixed[r - 1] += moment[r + 1]
        power /= -expected
        term = moment[r + 1] * power / (r * (r + 1))
        mean -= term
        # An odd moment can be 0 by symmetry, so only an even one shows that the series is done.
        if r % 2 and np.abs(term).max() < _NEGLIGIBLE:
            break
    return mean


def _dot(left: Floats, right: Floats) -> Floats:
    product: Floats = np.einsum("ij,ij->j", left, right)
    return product
