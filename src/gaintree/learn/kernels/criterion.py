"""What a split is judged by. Impurity is times weight, the form in which it adds up."""

import math

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.kernels.tallies import Counts, total_of
from gaintree.engine import kernel

# ERROR is the weight outside the commonest class. Its terms are not summed: the greatest stands.
# TABLED is ENTROPY, where every count is known to be in the table.
ENTROPY, GINI, ERROR, TABLED = range(4)

_LN_2 = math.log(2)
_TABLE_SIZE = 1 << 15
_N_LOG_N = np.arange(_TABLE_SIZE) * np.log2(np.maximum(np.arange(_TABLE_SIZE), 1))


@kernel
def n_log_n(n: float) -> float:
    whole = int(n)
    if whole == n and 0 <= whole < _TABLE_SIZE:
        return float(_N_LOG_N[whole])
    return n * math.log2(n) if n > 0 else 0.0


@kernel
def quickest(criterion: int, whole: bool, weight: float) -> int:
    """For a node of this weight, whose counts may all be `whole`."""
    return TABLED if criterion == ENTROPY and whole and weight < _TABLE_SIZE else criterion


@kernel
def _term(count: float, criterion: int) -> float:
    if criterion == TABLED:
        return float(_N_LOG_N[np.uint32(count)])
    return count * count if criterion == GINI else n_log_n(count)


@kernel
def _with_term(terms: float, count: float, criterion: int) -> float:
    return max(terms, count) if criterion == ERROR else terms + _term(count, criterion)


@kernel
def _from_terms(weight: float, terms: float, criterion: int) -> float:
    if criterion == GINI:
        # Counts left by subtraction hold dust of both signs, which can cancel in `weight` alone.
        return max(weight - terms / weight, 0.0) if weight > 0 else 0.0
    return weight - terms if criterion == ERROR else _term(weight, criterion) - terms


@kernel
def impurity(counts: Floats, criterion: int) -> float:
    weight = terms = 0.0
    for count in counts:
        weight += count
        terms = _with_term(terms, count, criterion)
    return _from_terms(weight, terms, criterion)


@kernel
def add_value(
    labels: Ints, added: Floats, counts: Floats, weight: float, terms: float, criterion: int
) -> tuple[float, float, float]:
    """Add to some of the `counts`. Returns their new weight, sum of terms and impurity."""
    for i, c in enumerate(labels):
        if criterion == ERROR:
            terms = max(terms, counts[c] + added[i])
        else:
            terms += _term(counts[c] + added[i], criterion) - _term(counts[c], criterion)
        counts[c] += added[i]
        weight += added[i]
    return weight, terms, _from_terms(weight, terms, criterion)


@kernel
def terms_of_sides(left: Floats, total: Floats, criterion: int) -> tuple[float, float]:
    """The sums of terms from which `remainder_of_terms` works. ERROR has none."""
    low = high = 0.0
    for c in range(len(left)):
        low += _term(left[c], criterion)
        high += _term(total[c] - left[c], criterion)
    return low, high


@kernel
def change_of_terms(left: float, total: float, moved: float, criterion: int) -> tuple[float, float]:
    """Of those two sums, when some weight of one class moves to the left."""
    low = _term(left + moved, criterion) - _term(left, criterion)
    return low, _term(total - left - moved, criterion) - _term(total - left, criterion)


@kernel
def remainder_of_terms(left: float, total: float, low: float, high: float, criterion: int) -> float:
    return _from_terms(left, low, criterion) + _from_terms(total - left, high, criterion)


@kernel
def impurity_of_two(first: float, second: float, criterion: int) -> float:
    if criterion == ERROR:
        return min(first, second)
    return _from_terms(
        first + second, _term(first, criterion) + _term(second, criterion), criterion
    )


@kernel
def _of_sides(left: Floats, not_right: Floats, total: Floats, criterion: int) -> float:
    """The impurity of `left`, and that of what `not_right` leaves of `total`."""
    # Compiled apart, since a loop that may call a logarithm cannot keep its sums in registers.
    if criterion == TABLED:
        return _sum_sides(left, not_right, total, TABLED)
    if criterion == GINI:
        return _sum_sides(left, not_right, total, GINI)
    return _sum_sides(left, not_right, total, criterion)


@kernel
def _sum_sides(left: Floats, not_right: Floats, total: Floats, criterion: int) -> float:
    on_left = on_right = low = high = 0.0
    for c in range(len(left)):
        right = total[c] - not_right[c]
        on_left, low = on_left + left[c], _with_term(low, left[c], criterion)
        on_right, high = on_right + right, _with_term(high, right, criterion)
    return _from_terms(on_left, low, criterion) + _from_terms(on_right, high, criterion)


@kernel
def remainder_of_two(first: float, second: float, total: Counts, criterion: int) -> float:
    rest = impurity_of_two(total[0] - first, total[1] - second, criterion)
    return impurity_of_two(first, second, criterion) + rest


@kernel
def remainder(left: Floats, total: Floats, criterion: int) -> float:
    """Of the split of `total` into `left` and the rest."""
    if len(left) == 2:
        return remainder_of_two(left[0], left[1], total, criterion)
    return _of_sides(left, left, total, criterion)


@kernel
def greatest_surprise(counts: Floats) -> float:
    """In bits, of the rarest class that is there."""
    weight, rarest = 0.0, math.inf
    for count in counts:
        weight += count
        rarest = min(rarest, count) if count > 0 else rarest
    return math.log2(weight / rarest)


@kernel
def gains_less(
    first: Counts, last: Counts, total: Counts, min_side: float, needed: float, criterion: int
) -> bool:
    """A test without logarithms, for left counts from `first` to `last`.

    A cut removes at most its chi-square of entropy, in nats, and Gini has the same form.
    """
    if criterion in (ERROR, TABLED):
        return False
    weight, lightest, heaviest = total_of(total), total_of(first), total_of(last)
    squares, per_weight = 0.0, 1 / weight
    for c in range(len(total)):
        share = total[c] * per_weight
        surplus = last[c] - share * (lightest - first[c] + last[c])
        deficit = share * (heaviest - last[c] + first[c]) - first[c]
        if share > 0:
            squares += max(surplus, deficit) ** 2 * (
                1.0 if criterion == GINI else 1 / (share * _LN_2)
            )
    light, heavy = max(lightest, min_side), min(heaviest, weight - min_side)
    sides = min(light * (weight - light), heavy * (weight - heavy))
    return bool(needed > 0 and squares * weight < needed * sides)


@kernel
def least_remainder(before: Floats, after: Floats, total: Floats, criterion: int) -> float:
    """With the block's two edges, a lower bound for left counts from `before` to `after`."""
    if len(total) == 2:
        # The remainder is concave in the left counts, so it is least at a corner of their box.
        corner = remainder_of_two(before[0], after[1], total, criterion)
        return min(corner, remainder_of_two(after[0], before[1], total, criterion))
    # Impurity never falls when a row is added.
    return _of_sides(before, after, total, criterion)
