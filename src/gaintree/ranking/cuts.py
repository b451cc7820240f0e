"""Where to cut a column of numbers. Cut i parts the column's value i from its value i + 1."""

import math

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.measures.gain import information_gain
from gaintree.measures.impurity import entropy, n_log_n
from gaintree.measures.ties import TIE
from gaintree.ranking.counts import ColumnCounts

_MOST_EQUAL_BINS = 64
_LEAST_TAIL_ROWS = 10


def best_cut(column: ColumnCounts) -> Ints:
    """The lowest cut of highest gain, in an array that is empty if there is no cut."""
    if column.n_values < 2:
        return np.zeros(0, np.intp)
    return np.array([_best(column.value, column.label, column.weight)])


def blind_cuts(column: ColumnCounts, n_bins: int | None = None) -> Ints:
    """Cuts made without a look at the class, so that chance cannot pick them.

    n rows get about ∛n bins of equal size. The outermost are halved again and again, since a
    signal often sits in a thin tail. Equal numbers stay together: a cut moves to the nearest gap.
    """
    if column.n_values < 2:
        return np.zeros(0, np.intp)
    ends = np.cumsum((column.unweighted or column).sizes())
    n, below = float(ends[-1]), ends[:-1]
    n_bins = n_bins or min(max(round(math.cbrt(n)), 2), _MOST_EQUAL_BINS)
    n_halvings = int(math.log2(max(n / n_bins / _LEAST_TAIL_ROWS, 1)))
    tail = n / n_bins / 2.0 ** np.arange(1, n_halvings + 1)
    wanted = np.concatenate([tail, n * np.arange(1, n_bins) / n_bins, n - tail])
    if len(below) <= len(wanted):
        return np.arange(len(below))
    above = np.clip(np.searchsorted(below, wanted), 1, len(below) - 1)
    cuts: Ints = np.unique(above - (wanted - below[above - 1] <= below[above] - wanted))
    return cuts


def mdl_cuts(column: ColumnCounts, *, charge_values: bool = False) -> Ints:
    """Fayyad and Irani (1993): cut each part at its best for as long as the gain pays for it.

    Naming a cut costs log2 of the gaps between rows, or with `charge_values` between values.
    """
    cuts, parts, n_classes = [], [(0, len(column.value))], len(column.blank)
    while parts:
        start, stop = parts.pop()
        value, label = column.value[start:stop], column.label[start:stop]
        if start == stop or value[0] == value[-1]:
            continue
        weight = column.weight[start:stop]
        cut = int(value[0]) + _best(value, label, weight)
        counts = np.bincount((value > cut) * n_classes + label, weight, 2 * n_classes)
        choices = value[-1] - value[0] if charge_values else max(weight.sum() - 1, 1)
        if _pays(counts.reshape(2, n_classes).astype(np.float64), float(choices)):
            cuts.append(cut)
            middle = start + int(np.searchsorted(value, cut, side="right"))
            parts += [(start, middle), (middle, stop)]
    return np.array(sorted(cuts), np.intp)


def _pays(counts: Floats, choices: float) -> bool:
    sets = np.vstack([counts.sum(axis=0), counts])
    present = np.count_nonzero(sets, axis=1)
    whole, low, high = present * entropy(sets)
    cost = math.log2(choices) + math.log2(3 ** int(present[0]) - 2) - (whole - low - high)
    return bool(information_gain(counts) > max(cost / counts.sum(), 0))


def _best(value: Ints, label: Ints, weight: Floats) -> int:
    """Which gap between these cells' values leaves the least entropy.

    Weight · entropy is f(side) - Σ f(class on that side), where f(n) = n log n. A cell that
    crosses the cut changes only its own class's terms, so the work does not grow with the classes.
    """
    order = np.argsort(label.astype(np.int16, copy=False), kind="stable")
    n_cells = np.bincount(label)
    n_cells = n_cells[n_cells > 0]
    ends = np.cumsum(n_cells)
    passed = np.cumsum(weight[order])
    at_end = passed[ends - 1]
    at_start = np.append(0, at_end[:-1])
    terms = n_log_n(passed - at_start.repeat(n_cells)) + n_log_n(at_end.repeat(n_cells) - passed)
    before = np.roll(terms, 1)
    before[ends - n_cells] = terms[ends - 1]  # a class wholly on one side, as on the other
    change = np.empty(len(order))
    change[order] = terms - before

    gaps = slice(-1) if value[-1] - value[0] == len(value) - 1 else np.flatnonzero(np.diff(value))
    low = np.cumsum(weight)
    total, low = low[-1], low[gaps]
    left = n_log_n(low) + n_log_n(total - low) - np.cumsum(change)[gaps]
    return int(np.argmax(left <= left.min() + TIE * total))
