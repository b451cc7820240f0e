"""The measures of one column, from its cells or from counts.

A value or label that is None or NaN is blank. Rows with a blank label are left out.
"""

import math
from collections.abc import Sized
from datetime import date
from numbers import Real
from typing import Any

import numpy as np

from gaintree.api.parameters import documented
from gaintree.arrays import Floats
from gaintree.count.counts import ClassCounts, ColumnCounts, notice_totals
from gaintree.count.memory import Counter
from gaintree.errors import DataError, UsageError
from gaintree.explanation.counts import as_numbers
from gaintree.limits import MAX_CLASSES
from gaintree.measures import impurity
from gaintree.measures.splits import Splits
from gaintree.notices import notice, plural
from gaintree.ranking.scoring import score, splits_of
from gaintree.read.frames import from_memory
from gaintree.read.raw import Column
from gaintree.schema import BLANK_CODE, Attribute
from gaintree.table.examples import Examples
from gaintree.table.kinds import Typist
from gaintree.table.table import Table, is_blank
from gaintree.table.weights import are_whole, check_weights

_FEW = 10
_WEIGHTS = "How much each row matters."
_of_set = documented(
    counts="In place of the rows, each class's or branch's count or share: 9, 0.25 or '1/4'.",
    weights=_WEIGHTS,
)
_of_split = documented(
    counts="In place of the rows, the class counts of each branch: [[2, 3], [4, 0], [3, 2]].",
    weights=_WEIGHTS,
    copies="How many rows each one stands for.",
)


@_of_set
def entropy(
    labels: Sized | None = None,
    *,
    counts: Sized | None = None,
    weights: Sized | None = None,
    base: float = 2,
) -> float:
    """The entropy of the labels, or of `counts` such as [9, 5]. In bits, unless `base` is given.

    Examples
    --------
    >>> round(gt.entropy(counts=[9, 5]), 3)
    0.94
    """
    return _in_base(impurity.entropy(_class_counts(labels, counts, weights)), base)


@_of_set
def gini(
    labels: Sized | None = None, *, counts: Sized | None = None, weights: Sized | None = None
) -> float:
    """The Gini impurity of the labels, or of `counts` such as [9, 5].

    Examples
    --------
    >>> round(gt.gini(counts=[9, 5]), 3)
    0.459
    """
    return float(impurity.gini(_class_counts(labels, counts, weights)))


@_of_split
def information_gain(
    values: Sized | None = None,
    labels: Sized | None = None,
    *,
    counts: Sized | None = None,
    threshold: float | date | str | None = None,
    weights: Sized | None = None,
    base: float = 2,
) -> float:
    """How far the labels' entropy falls when the rows are split by their values.

    There is a branch for each distinct value. Blank values count as in C4.5: the gain among the
    other rows is scaled by their share.

    Examples
    --------
    >>> round(gt.information_gain(["a", "a", "b", "b"], ["no", "no", "no", "yes"]), 3)
    0.311
    """
    return _in_base(_split(values, labels, counts, threshold, weights).information_gain, base)


@_of_split
def gain_ratio(
    values: Sized | None = None,
    labels: Sized | None = None,
    *,
    counts: Sized | None = None,
    threshold: float | date | str | None = None,
    weights: Sized | None = None,
) -> float:
    """`information_gain` over `split_information`, or 0 where there is only one branch.

    Examples
    --------
    >>> round(gt.gain_ratio(counts=[[2, 3], [4, 0], [3, 2]]), 3)
    0.156
    """
    split = _split(values, labels, counts, threshold, weights)
    return impurity.ratio(split.information_gain, split.split_information).item()


@_of_split
def gini_gain(
    values: Sized | None = None,
    labels: Sized | None = None,
    *,
    counts: Sized | None = None,
    threshold: float | date | str | None = None,
    weights: Sized | None = None,
) -> float:
    """As `information_gain`, with Gini impurity for entropy.

    Examples
    --------
    >>> round(gt.gini_gain(counts=[[2, 3], [4, 0], [3, 2]]), 3)
    0.116
    """
    return _split(values, labels, counts, threshold, weights).gini_gain.item()


@_of_split
def adjusted_gain(
    values: Sized | None = None,
    labels: Sized | None = None,
    *,
    counts: Sized | None = None,
    threshold: float | date | str | None = None,
    weights: Sized | None = None,
    copies: Sized | None = None,
    base: float = 2,
) -> float:
    """`information_gain` less its mean when the labels are shuffled. A blank counts as a value.

    Examples
    --------
    >>> round(gt.adjusted_gain(["r1", "r2", "r3", "r4"], ["no", "no", "no", "yes"]), 3)
    0.0
    """
    if weights is not None and copies is not None:
        raise UsageError("Give weights or copies, not both.")
    given = copies if weights is None else weights
    classes, column = _counted(values, labels, counts, threshold, given, copies is not None)
    if not classes.whole:
        raise DataError("Adjusted gain needs whole counts, since it depends on the number of rows.")
    return _in_base(score(classes, [column]).adjusted_gain, base)


@_of_set
def split_information(
    values: Sized | None = None,
    *,
    counts: Sized | None = None,
    threshold: float | date | str | None = None,
    weights: Sized | None = None,
    base: float = 2,
) -> float:
    """The entropy of the branches' sizes, with the blanks as one more branch.

    `counts` gives the sizes, as in [5, 4, 5], or a row of class counts for each branch.

    Examples
    --------
    >>> round(gt.split_information(counts=[5, 4, 5]), 3)
    1.577
    """
    if _uses_counts(counts, {"values": values}, threshold, weights):
        table = _given_counts(counts, (1, 2))
        sizes = table.reshape(len(table), -1).sum(axis=1)
    else:
        (branches,), weights = _columns({"values": values}, weights, threshold)
        sizes = np.bincount(branches.cells.astype(np.intp) + 1, weights).astype(np.float64)
    return _in_base(impurity.entropy(sizes), base)


def _class_counts(labels: Any, counts: Any, weights: Any) -> Floats:
    if _uses_counts(counts, {"labels": labels}, weights):
        return _given_counts(counts, (1,))
    (classes,), weights = _columns({"labels": labels}, weights)
    if weights is None and _look_like_counts(classes):
        notice("These numbers are taken as labels, one a row. For counts or shares, use counts=.")
    return np.bincount(classes.cells, weights).astype(np.float64)


def _look_like_counts(labels: Column) -> bool:
    """A few numbers that add up to 1, or are too large to be the codes of so few rows' classes."""
    values, n_rows = labels.attribute.values, len(labels.cells)
    if not 2 <= n_rows <= _FEW or not all(type(value) in (int, float) for value in values):
        return False
    numbers = np.array(values, float)[labels.cells]
    are_shares = numbers.max() < 1 and math.isclose(numbers.sum(), 1, abs_tol=0.02)
    return bool(numbers.min() >= 0 and (are_shares or numbers.max() > n_rows))


def _split(values: Any, labels: Any, counts: Any, threshold: Any, weights: Any) -> Splits:
    classes, column = _counted(values, labels, counts, threshold, weights)
    return splits_of([column], classes.weights)


def _counted(
    values: Any, labels: Any, counts: Any, threshold: Any, weights: Any, are_copies: bool = True
) -> tuple[ClassCounts, ColumnCounts]:
    given = {"values": values, "labels": labels}
    if _uses_counts(counts, given, threshold, weights):
        table, unnamed = _given_counts(counts, (2,)), Attribute("", "nominal")
        notice_totals(table)
        column = ColumnCounts.of_table(unnamed, table, np.zeros(table.shape[1]))
        return ClassCounts(unnamed, table.sum(axis=0), whole=are_whole(table)), column
    (branches, (target, codes)), weights = _columns(given, weights, threshold)
    if len(target.values) > MAX_CLASSES:
        raise DataError(f"There are {len(target.values):,} classes; the limit is {MAX_CLASSES:,}.")
    if weights is not None and not are_copies:
        weights = weights / weights.mean()
    copies = weights if are_copies else None
    counter = Counter(Examples(Table((), [], len(codes)), target, codes, weights, None, copies))
    return counter.classes, counter.column(*branches)


def _uses_counts(counts: Any, cells: dict[str, Any], *options: Any) -> bool:
    given = [column is not None for column in cells.values()]
    if counts is None and not all(given):
        raise UsageError(f"Give {' and '.join(cells)}, or counts=.")
    if counts is not None and (any(given) or any(option is not None for option in options)):
        raise UsageError(f"counts= stands alone, without {', '.join(cells)}, weights or threshold.")
    return counts is not None


def _given_counts(counts: Any, dimensions: tuple[int, ...]) -> Floats:
    like = "[9, 5]" if 1 in dimensions else "[[2, 3], [4, 0]], with a row for each branch"
    try:
        table = as_numbers(counts)[0]
    except (TypeError, ValueError, ArithmeticError):
        table = np.array(np.nan)
    if table.ndim not in dimensions:
        raise DataError(f"counts must be numbers like {like}.")
    if not (np.isfinite(table) & (table >= 0)).all():
        raise DataError("counts must be finite, and none may be negative.")
    if not table.any():
        raise DataError("counts must have a number above 0.")
    return table


def _columns(
    given: dict[str, Any], weights: Any, threshold: Any = None
) -> tuple[list[Column], Floats | None]:
    """The values, the labels or both as codes, and their weights, in the rows that count."""
    for name, cells in given.items():
        if cells is None or np.isscalar(cells):
            raise UsageError(f"The {name} are a list, an array or a series, not {cells!r}.")
    typist = Typist(from_memory(given if weights is None else given | {"weights": weights}))
    columns = [
        typist.nominal(name, typist.source(j))
        if name == "labels" or threshold is None
        else _sides(typist.typed(name, typist.source(j), "numeric"), threshold)
        for j, name in enumerate(given)
    ]
    usable = columns[-1].cells >= (0 if "labels" in given else BLANK_CODE)
    if weights is not None and len(usable):
        weights = typist.typed("weights", typist.source(len(given)), "numeric").cells.astype(float)
        check_weights(weights, "The weights", typist.raw.place)
        usable &= weights > 0
    if not usable.any():
        raise DataError(f"There is nothing to measure in {plural(len(usable), 'row')}.")
    kept = [Column(attribute, cells[usable]) for attribute, cells in columns]
    if weights is not None and not are_whole(weights):
        weights = weights / weights.max()  # so that no sum overflows
    return kept, None if weights is None else weights[usable]


def _sides(column: Column, threshold: Any) -> Column:
    attribute, cells = column
    try:
        if attribute.kind == "date":
            above = cells.view(f"M8[{attribute.unit}]") > np.datetime64(threshold)
        elif math.isnan(threshold):
            raise ValueError
        else:
            whole = attribute.kind == "integer" and math.isfinite(threshold)
            above = cells > (math.floor(threshold) if whole else threshold)
    except (TypeError, ValueError):
        wanted = "a date" if attribute.kind == "date" else "a number"
        raise UsageError(f"The threshold must be {wanted}, not {threshold!r}.") from None
    sides = np.where(is_blank(attribute, cells), BLANK_CODE, above)
    return Column(Attribute(attribute.name, "nominal", (False, True)), sides)


def _in_base(bits: Floats, base: float) -> float:
    if not (isinstance(base, Real) and 1 < base < math.inf):
        raise UsageError(f"The base of the logarithm must be a number above 1, not {base!r}.")
    return bits.item() / math.log2(base)
