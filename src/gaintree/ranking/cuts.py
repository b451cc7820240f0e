"""Where to cut a column of numbers. Cut i parts the column's value i from its value i + 1."""

import math

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.binned.cuts import cuts_by_size
from gaintree.count.counts import ColumnCounts
from gaintree.count.ordered import OrderedRows
from gaintree.learn.scorer import best_cut
from gaintree.measures.gain import information_gain
from gaintree.measures.impurity import entropy


def blind_cuts(
    column: ColumnCounts | OrderedRows, n_bins: int | None = None, with_tails: bool = True
) -> Ints:
    """Cuts made without a look at the class, so that chance cannot pick them."""
    if column.n_values < 2:
        return np.zeros(0, np.intp)
    return cuts_by_size((column.uneven[0] if column.uneven else column).sizes(), n_bins, with_tails)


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
        cut = best_cut(value, label, weight)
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
