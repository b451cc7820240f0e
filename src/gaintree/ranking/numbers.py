"""Columns of numbers or dates, cut into small tables many at a time."""

from collections.abc import Sequence

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.kernels.ranks import count_between
from gaintree.count.ordered import OrderedRows
from gaintree.learn.kernels.criterion import ENTROPY, ERROR
from gaintree.learn.kernels.cuts import find_cut
from gaintree.learn.kernels.records import COLUMN, new_search
from gaintree.measures.gain import information_gain
from gaintree.ranking.cuts import blind_cuts, mdl_cuts
from gaintree.ranking.options import RankOptions
from gaintree.schema import Attribute
from gaintree.table.thresholds import midpoints

Threshold = float | int | str  # a date is text

_FINE_BINS = 1_024
_FINE_ROWS_PER_CLASS = 5


def plain_cuts(columns: Sequence[OrderedRows], n_classes: int, options: RankOptions) -> list[Ints]:
    """For the plain measures: each column's lowest cut of highest gain, or its MDL cuts."""
    if options.bins == "mdl":
        return [mdl_cuts(column.counts(n_classes), charge_values=True) for column in columns]
    search = new_search(np.empty(0, COLUMN), n_classes, max(len(c.tallies) for c in columns))
    criterion = ERROR if options.by == "error_reduction" else ENTROPY
    return [
        np.array([find_cut(column.tallies, column.weights, criterion, search) - 1])
        if column.n_values > 1
        else np.empty(0, np.int64)
        for column in columns
    ]


def tables(columns: Sequence[OrderedRows], cuts: Sequence[Ints], n_classes: int) -> Floats:
    """(columns, 1 + bins, classes), with the blanks first. A column's last bins may be empty."""
    counts = np.zeros((len(columns), max(map(len, cuts)) + 2, n_classes))
    for column, own, table in zip(columns, cuts, counts, strict=True):
        count_between(column.tallies, column.weights, own, table)
    return counts


def fine_gain(column: OrderedRows, class_counts: Floats) -> float:
    """Over bins too narrow to blur a strong column."""
    n_bins = class_counts.sum() / (_FINE_ROWS_PER_CLASS * np.count_nonzero(class_counts))
    cuts = blind_cuts(column, int(np.clip(n_bins, 2, _FINE_BINS)))
    return float(information_gain(tables([column], [cuts], len(class_counts))[0]))


def thresholds(columns: Sequence[OrderedRows], cuts: Sequence[Ints]) -> list[tuple[Threshold, ...]]:
    """Each column's, as they are shown."""
    ends: dict[str, list[tuple[float, float]]] = {"f": [], "i": []}  # floats and integers apart
    for column, own in zip(columns, cuts, strict=True):
        ends[column.cells.dtype.kind] += map(column.beside, own.tolist())
    found = {
        kind: iter(midpoints(*np.array(e).T).tolist() if e else ()) for kind, e in ends.items()
    }
    return [
        tuple(
            as_threshold(column.attribute, next(found[column.cells.dtype.kind]))
            for _ in own.tolist()
        )
        for column, own in zip(columns, cuts, strict=True)
    ]


def as_threshold(attribute: Attribute, cell: float) -> Threshold:
    return attribute.format(cell) if attribute.kind == "date" else cell
