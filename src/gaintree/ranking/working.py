"""The numbers behind one column's adjusted gain and p-value, for explanations."""

from dataclasses import dataclass

import numpy as np

from gaintree.arrays import Array, Floats
from gaintree.measures.chance import ShuffleTest, shuffle_test
from gaintree.ranking.counting import Counter
from gaintree.ranking.cuts import blind_cuts
from gaintree.ranking.scoring import score
from gaintree.schema import Attribute
from gaintree.table.table import Examples


@dataclass(frozen=True, eq=False)
class AdjustedWorking:
    # (branches, classes): the values that rows have, or the bins; then the blanks, if any.
    counts: Floats
    codes: Array | None  # nominal: each value's code
    edges: Array | None  # otherwise: the thresholds between the bins, typed as the column's cells
    has_blank: bool
    gain: float  # of `counts`
    expected_gain: float
    adjusted_gain: float
    p_value: float
    test: ShuffleTest  # of one table: `counts`, or with fractional weights its rows counted once


def adjusted_working(examples: Examples, attribute: Attribute, cells: Array) -> AdjustedWorking:
    """What `rank` works out for a column of the examples' features or identifiers."""
    counter = Counter(examples)
    bins = column = counter.column(attribute, cells)
    codes = edges = None
    if attribute.is_nominal:
        codes = np.unique(cells[cells >= 0])
    else:
        cuts = blind_cuts(column)
        bins, edges = column.binned(cuts), column.thresholds(cuts)
    bins = bins.with_blank_as_value()
    scores = score(counter.classes, [column])
    return AdjustedWorking(
        bins.table(),
        codes,
        edges,
        has_blank=bool(column.blank.any()),
        gain=scores.plain.binned_gain.item(),
        expected_gain=scores.expected_gain.item(),
        adjusted_gain=scores.adjusted_gain.item(),
        p_value=scores.p_value.item(),
        test=shuffle_test((bins.unweighted or bins).table()),
    )
