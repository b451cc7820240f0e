"""From counts to scores.

Each column is split twice: once for the plain measures, and once without a look at the class,
with the blank as a value, for adjusted gain and the p-value. Columns of one kind are scored many
at a time.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.counts import ClassCounts, ColumnCounts, PresenceCounts
from gaintree.count.ordered import OrderedRows
from gaintree.measures.chance import adjusted, shuffle_tests
from gaintree.measures.gain import information_gain
from gaintree.measures.impurity import entropy, error, ratio
from gaintree.measures.shuffling import Margins
from gaintree.measures.splits import Splits
from gaintree.measures.uneven import as_if_even, design_effect, uneven_expected_gain
from gaintree.ranking.cuts import blind_cuts
from gaintree.ranking.numbers import Threshold, fine_gain, plain_cuts, tables, thresholds
from gaintree.ranking.options import DEFAULTS, RankOptions
from gaintree.schema import Attribute

Counted = ColumnCounts | OrderedRows | PresenceCounts

# A column is strong once its gain is this share of the class's entropy.
STRONG = 0.25
_BATCH_CELLS = 1 << 16
_BATCH_TALLIES = 1 << 20
_BINS = 64  # about as many as a number gets
# A class is rare under this part of an even share. A branch gives it away if it has this share of
# the branch, which has enough of it for that to be no accident.
_RARE, _RARE_ROWS = 1 / 3, 20
_TELLING, _TELLING_ROWS = 2 / 3, 5
_MOST_RARE = 10
_COARSE_BINS = 4
_NOWHERE = -1  # the place of a second view that its column has too few values for


@dataclass(frozen=True, eq=False)
class Plain:
    """What is known of columns before chance is considered. Each field is (columns,)."""

    name: list[str]
    kind: list[str]
    cuts: list[tuple[Threshold, ...]]
    gain: Floats
    split_information: Floats
    gini_gain: Floats
    error_reduction: Floats
    binned_gain: Floats  # over the class-blind bins
    blank_gain: Floats  # from blank against not blank
    fine_gain: Floats  # of a strong numeric column, over bins too narrow to blur it; otherwise 0
    given_away: Floats  # the greatest part of any rare class that a few branches single out
    tallies_rest: Floats  # of the table of observations
    even_gain: Floats  # `binned_gain`, if all observations weighed the same
    lopsidedness: Floats


@dataclass(frozen=True, eq=False)
class Scores:
    """Every measure, (columns,), in the columns' own order."""

    plain: Plain
    entropy: float
    expected_gain: Floats
    p_value: Floats

    @property
    def gain(self) -> Floats:
        return self.plain.gain

    @property
    def gini_gain(self) -> Floats:
        return self.plain.gini_gain

    @property
    def error_reduction(self) -> Floats:
        return self.plain.error_reduction

    @property
    def gain_ratio(self) -> Floats:
        return ratio(self.gain, self.plain.split_information)

    @property
    def symmetrical_uncertainty(self) -> Floats:
        return ratio(2 * self.gain, self.entropy + self.plain.split_information)

    @property
    def adjusted_gain(self) -> Floats:
        return adjusted(self.plain.binned_gain, self.expected_gain)


# The places of some columns among all, and what is known of them.
_Part = tuple[Sequence[int] | Ints, Plain, Margins]


def score(
    classes: ClassCounts,
    columns: Iterable[Counted],
    options: RankOptions = DEFAULTS,
    in_two_views: bool = False,
) -> Scores:
    """Score one column or more. They are taken a batch at a time, and not kept.

    Against a quantity's quarters, a weak trend drowns in fine bins. So `in_two_views` a number
    is also cut at its quartiles.
    """
    places, parts, batch_margins = zip(
        *_parts(classes, columns, options, in_two_views), strict=True
    )
    plain = Plain(*(_joined([getattr(p, field.name) for p in parts]) for field in fields(Plain)))
    firsts = np.cumsum([0, *map(len, places[:-1])])
    margins = Margins(
        _joined([m.table + first for m, first in zip(batch_margins, firsts, strict=True)]),
        _joined([m.size for m in batch_margins]),
        _joined([m.repeats for m in batch_margins]),
    )
    scores = Scores(plain, float(entropy(classes.weights)), *_chance(plain, margins, classes))
    return _in_order(scores, np.concatenate(places))


def _in_order(scores: Scores, places: Ints) -> Scores:
    """Of two views in one place, the one that gains more stays.

    It takes the lower p-value, doubled since there were two tries.
    """
    if np.array_equal(places, np.arange(len(places))):
        return scores
    order = np.lexsort((-scores.adjusted_gain, places))[np.count_nonzero(places == _NOWHERE) :]
    n_views = np.bincount(places[order])
    firsts = np.cumsum(n_views) - n_views
    view, least = order[firsts], np.minimum.reduceat(scores.p_value[order], firsts)
    taken: list[Any] = [
        [field[i] for i in view.tolist()] if isinstance(field, list) else field[view]
        for field in vars(scores.plain).values()
    ]
    p_value = np.minimum(n_views * least, 1)
    return Scores(Plain(*taken), scores.entropy, scores.expected_gain[view], p_value)


def _chance(plain: Plain, margins: Margins, classes: ClassCounts) -> tuple[Floats, Floats]:
    """The expected gains, and the p-values."""
    weights, rows, squares = classes.weights, classes.rows, classes.squares
    if not classes.whole:  # shares, which do not say how many rows there were
        return np.zeros(len(plain.name)), np.full(len(plain.name), np.nan)
    test = shuffle_tests(
        plain.even_gain, plain.tallies_rest, margins, weights if rows is None else rows
    )
    if rows is None or squares is None:
        return test.expected_gain, test.p_value
    expected = uneven_expected_gain(margins, rows, weights, squares)
    # Weights that go by class alone make no column more or less telling.
    if np.allclose(squares * rows, weights**2, rtol=1e-9, atol=0):
        return expected, test.p_value
    lopsided = np.maximum(plain.lopsidedness, 1)
    effect = design_effect(weights, squares) * rows.sum() / weights.sum() * lopsided
    gain = as_if_even(plain.binned_gain, expected * lopsided, test.expected_gain, effect)
    return expected * lopsided, shuffle_tests(gain, plain.tallies_rest, margins, rows).p_value


def _parts(
    classes: ClassCounts, columns: Iterable[Counted], options: RankOptions, in_two_views: bool
) -> Iterator[_Part]:
    nominal: dict[int, ColumnCounts] = {}  # by place
    numbers: dict[int, OrderedRows] = {}
    place = n_cells = n_tallies = 0
    for column in chain(columns, [None]):
        if isinstance(column, PresenceCounts):
            places = place + np.arange(len(column.attributes))
            place = place + len(column.attributes)
            yield places, *_score_presence(column, classes, options)
        elif isinstance(column, ColumnCounts) and column.attribute.is_nominal:
            nominal[place], place = column, place + 1
            n_cells += len(column.value) + len(column.blank)
        elif column is not None:
            rows = OrderedRows.of_counts(column) if isinstance(column, ColumnCounts) else column
            numbers[place], place = rows, place + 1
            n_tallies += len(rows.tallies) + _BINS * len(classes.weights)
        if nominal and (column is None or n_cells > _BATCH_CELLS):
            yield list(nominal), *_score_nominal(list(nominal.values()), classes, options)
            nominal, n_cells = {}, 0
        if numbers and (column is None or n_tallies > _BATCH_TALLIES):
            yield from _score_numbers(numbers, classes, options, in_two_views)
            numbers, n_tallies = {}, 0


def _score_nominal(
    columns: Sequence[ColumnCounts], classes: ClassCounts, options: RankOptions
) -> tuple[Plain, Margins]:
    split = apart = [column.with_blank_as_value() for column in columns]
    if options.blanks != "separate":
        split = [c.with_blanks_spread() if options.blanks == "spread" else c for c in columns]
    counted = zip(*([column, *column.uneven] for column in apart), strict=True)
    return _plain(
        [column.attribute for column in columns],
        ["nominal"] * len(columns),
        [()] * len(columns),
        classes,
        splits_of(split, classes.weights),
        [splits_of(each, classes.weights) for each in counted],
        np.array([column.blank for column in columns]),
    )


def _score_numbers(
    by_place: dict[int, OrderedRows], classes: ClassCounts, options: RankOptions, in_two_views: bool
) -> Iterator[_Part]:
    columns, n_classes = list(by_place.values()), len(classes.weights)
    attributes = [column.attribute for column in columns]
    cuts = plain_cuts(columns, n_classes, options)
    kinds = [attribute.kind.replace("integer", "numeric") for attribute in attributes]
    counts, shown = tables(columns, cuts, n_classes), thresholds(columns, cuts)
    split = _dense_splits(counts[:, 1:].T, counts[:, 0], classes.weights, options.blanks)

    def view(blind: list[Ints]) -> tuple[Plain, Margins]:
        counted = zip(*([column, *column.uneven] for column in columns), strict=True)
        no_blanks = np.zeros_like(counts[:, 0])
        binned = [
            Splits.of_array(tables(each, blind, n_classes).T, no_blanks, classes.weights)
            for each in counted
        ]
        return _plain(attributes, kinds, shown, classes, split, binned, counts[:, 0])

    plain, margins = view([blind_cuts(column) for column in columns])
    for j in np.flatnonzero(plain.binned_gain > STRONG * entropy(classes.weights)).tolist():
        plain.fine_gain[j] = fine_gain(columns[j], classes.weights)
    yield list(by_place), plain, margins
    if in_two_views:
        coarse, margins = view([blind_cuts(c, _COARSE_BINS, with_tails=False) for c in columns])
        places = [at if c.n_values > _COARSE_BINS else _NOWHERE for at, c in by_place.items()]
        yield places, replace(coarse, fine_gain=plain.fine_gain), margins


def _blank_gain(blank: Floats, class_counts: Floats) -> Floats:
    if not blank.any():
        return np.zeros(len(blank))
    return information_gain(np.stack([np.maximum(class_counts - blank, 0), blank], axis=-2))


def _plain(
    attributes: Sequence[Attribute],
    kinds: list[str],
    cuts: list[tuple[Threshold, ...]],
    classes: ClassCounts,
    split: Splits,
    binned: Sequence[Splits],
    blank: Floats,
) -> tuple[Plain, Margins]:
    """`binned` has the class-blind splits by weight and, if that is uneven, as `uneven` does."""
    bins = observed = binned[0]
    if classes.rows is not None:
        observed = replace(binned[1], class_counts=classes.rows)
    rows, given_away = observed.class_counts, np.zeros(len(attributes))
    rare = np.flatnonzero(
        (rows >= _RARE_ROWS) & (rows < _RARE * rows.sum() / np.count_nonzero(rows))
    )
    for label in rare[np.argsort(rows[rare], kind="stable")][:_MOST_RARE].tolist():
        for each in (observed, split) if observed is bins else (observed,):
            singled_out = each.given_away(label, _TELLING, _TELLING_ROWS)
            given_away = np.maximum(given_away, singled_out / rows[label])
    plain = Plain(
        [attribute.name for attribute in attributes],
        kinds,
        cuts,
        split.information_gain,
        split.split_information,
        split.gini_gain,
        split.gain(error),
        bins.information_gain,
        _blank_gain(blank, classes.weights),
        np.zeros(len(attributes)),
        given_away,
        observed.tallies_rest(),
        observed.information_gain,
        np.ones(len(attributes)) if observed is bins else bins.lopsidedness(binned[2]),
    )
    return plain, observed.margins()


def splits_of(columns: Sequence[ColumnCounts], class_counts: Floats) -> Splits:
    """Nominal or binned columns, each split by its values."""
    n_values = np.array([column.n_values for column in columns])
    firsts = np.cumsum(n_values) - n_values
    return Splits(
        class_counts,
        np.array([column.blank for column in columns]),
        np.arange(len(columns)).repeat(n_values),
        _joined([column.multiples for column in columns]),
        _joined([column.value + first for column, first in zip(columns, firsts, strict=True)]),
        _joined([column.weight for column in columns]),
        _joined([column.label for column in columns]),
    )


def _score_presence(
    columns: PresenceCounts, classes: ClassCounts, options: RankOptions
) -> tuple[Plain, Margins]:
    n_columns, has_blanks = len(columns.attributes), columns.blank.any()
    counted = zip(
        (columns, *columns.uneven), (classes.weights, classes.rows, classes.squares), strict=False
    )
    binned = [
        _presence_splits(each, total, "separate") for each, total in counted if total is not None
    ]
    return _plain(
        columns.attributes,
        ["presence"] * n_columns,
        [()] * n_columns,
        classes,
        _presence_splits(columns, classes.weights, options.blanks) if has_blanks else binned[0],
        binned,
        columns.blank,
    )


def _presence_splits(columns: PresenceCounts, class_counts: Floats, blanks: str) -> Splits:
    blank = columns.blank
    counts = np.empty((len(class_counts), 2, len(blank)))
    counts[:, 1] = columns.present.T
    counts[:, 0] = np.maximum(class_counts - columns.present - blank, 0).T
    return _dense_splits(counts, blank, class_counts, blanks)


def _dense_splits(counts: Floats, blank: Floats, class_counts: Floats, blanks: str) -> Splits:
    """From (classes, branches, splits), and the (splits, classes) that are blank."""
    if blanks == "separate" and blank.any():
        counts, blank = np.concatenate([counts, blank.T[:, None]], axis=1), np.zeros_like(blank)
    elif blanks == "spread":
        sizes = counts.sum(axis=0)
        counts = counts + ratio(sizes, sizes.sum(axis=0)) * blank.T[:, None]
        blank = blank * ~sizes.any(axis=0)[:, None]
    return Splits.of_array(counts, blank, class_counts)


def _joined(parts: Sequence[Any]) -> Any:
    return list(chain(*parts)) if isinstance(parts[0], list) else np.concatenate(parts)
