"""From counts to scores.

Each column is split twice: once for the plain measures, and once without a look at the class,
with the blank as a value, for adjusted gain and the p-value. A column first shrinks to these two
small tables, and those are then scored many at a time.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any

import numpy as np

from gaintree.arrays import Bools, Floats
from gaintree.count.counts import ClassCounts, ColumnCounts, PresenceCounts
from gaintree.learn.kernels.criterion import ENTROPY, ERROR
from gaintree.measures.chance import adjusted, shuffle_tests
from gaintree.measures.gain import information_gain
from gaintree.measures.impurity import entropy, error, ratio
from gaintree.measures.shuffling import Margins
from gaintree.measures.splits import Splits
from gaintree.measures.uneven import as_if_even, design_effect, uneven_expected_gain
from gaintree.ranking.cuts import blind_cuts, mdl_cuts, one_cut
from gaintree.ranking.options import DEFAULTS, RankOptions
from gaintree.schema import Attribute

Counted = ColumnCounts | PresenceCounts
Threshold = float | int | str  # a date is text

# A column is strong once its gain is this share of the class's entropy.
STRONG = 0.25
_BATCH_CELLS = 1 << 16
_FINE_BINS = 1_024
_FINE_ROWS_PER_CLASS = 5
# A class is rare under this part of an even share. A branch gives it away if it has this share of
# the branch, which has enough of it for that to be no accident.
_RARE, _RARE_ROWS = 1 / 3, 20
_TELLING, _TELLING_ROWS = 2 / 3, 5
_MOST_RARE = 10
_COARSE_BINS = 4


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
    is_coarse: Bools  # a second view of the column before it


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


@dataclass(frozen=True, eq=False)
class _Shrunk:
    split: ColumnCounts
    bins: ColumnCounts
    cuts: tuple[Threshold, ...]
    blank_gain: float
    fine_gain: float
    is_coarse: bool = False


def score(
    classes: ClassCounts,
    columns: Iterable[Counted],
    options: RankOptions = DEFAULTS,
    in_two_views: bool = False,
) -> Scores:
    """Score one column or more. They are taken one at a time, and not kept.

    Against a quantity's quarters, a weak trend drowns in fine bins. So `in_two_views` a number
    is also cut at its quartiles.
    """
    parts, batch_margins = zip(*_batches(classes, columns, options, in_two_views), strict=True)
    plain = Plain(*(_joined([getattr(p, field.name) for p in parts]) for field in fields(Plain)))
    firsts = np.cumsum([0, *(len(part.name) for part in parts[:-1])])
    margins = Margins(
        _joined([m.table + first for m, first in zip(batch_margins, firsts, strict=True)]),
        _joined([m.size for m in batch_margins]),
        _joined([m.repeats for m in batch_margins]),
    )
    scores = Scores(plain, float(entropy(classes.weights)), *_chance(plain, margins, classes))
    return _better_views(scores) if plain.is_coarse.any() else scores


def _better_views(scores: Scores) -> Scores:
    """The view that gains more, with the lower p-value, doubled since there were two tries."""
    coarse, gain = np.flatnonzero(scores.plain.is_coarse), scores.adjusted_gain
    p_value, view = scores.p_value.copy(), np.arange(len(gain))
    p_value[coarse - 1] = np.minimum(2 * np.minimum(p_value[coarse - 1], p_value[coarse]), 1)
    view[coarse - 1] += gain[coarse] > gain[coarse - 1]
    view = np.delete(view, coarse)
    taken: list[Any] = [
        [field[i] for i in view] if isinstance(field, list) else field[view]
        for field in vars(scores.plain).values()
    ]
    expected = scores.expected_gain[view]
    return Scores(Plain(*taken), scores.entropy, expected, np.delete(p_value, coarse))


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


def as_threshold(attribute: Attribute, cell: float) -> Threshold:
    return attribute.format(cell) if attribute.kind == "date" else cell


def _batches(
    classes: ClassCounts, columns: Iterable[Counted], options: RankOptions, in_two_views: bool
) -> Iterator[tuple[Plain, Margins]]:
    batch: list[_Shrunk] = []
    n_cells, strong = 0, STRONG * float(entropy(classes.weights))
    for column in columns:
        if batch and (n_cells > _BATCH_CELLS or isinstance(column, PresenceCounts)):
            yield _score_batch(batch, classes)
            batch, n_cells = [], 0
        if isinstance(column, PresenceCounts):
            yield _score_presence(column, classes, options)
        else:
            batch.append(_shrink(column, classes, options, strong))
            n_cells += len(batch[-1].bins.value) + len(column.blank)
            if in_two_views and not column.attribute.is_nominal and column.n_values > _COARSE_BINS:
                bins = column.binned(blind_cuts(column, _COARSE_BINS, with_tails=False))
                batch.append(replace(batch[-1], bins=bins.with_blank_as_value(), is_coarse=True))
    if batch:
        yield _score_batch(batch, classes)


def _shrink(
    column: ColumnCounts, classes: ClassCounts, options: RankOptions, strong: float
) -> _Shrunk:
    split = bins = column
    thresholds, blank_gain, fine_gain = [], 0.0, 0.0
    if not column.attribute.is_nominal:
        if options.bins == "mdl":
            cuts = mdl_cuts(column, charge_values=True)
        else:
            cuts = one_cut(column, ERROR if options.by == "error_reduction" else ENTROPY)
        thresholds = column.thresholds(cuts).tolist()
        split, bins = column.binned(cuts), column.binned(blind_cuts(column))
        if information_gain(np.vstack([bins.table(), bins.blank])) > strong:
            fine_gain = _fine_gain(column, classes)
    if column.blank.any():
        blank_gain = float(_blank_gain(column.blank, classes.weights))
    if options.blanks != "c45":
        spread = options.blanks == "spread"
        split = split.with_blanks_spread() if spread else split.with_blank_as_value()
    shown = tuple(as_threshold(column.attribute, cell) for cell in thresholds)
    return _Shrunk(split, bins.with_blank_as_value(), shown, blank_gain, fine_gain)


def _fine_gain(column: ColumnCounts, classes: ClassCounts) -> float:
    n_bins = classes.weights.sum() / (_FINE_ROWS_PER_CLASS * np.count_nonzero(classes.weights))
    counts = column.table(blind_cuts(column, int(np.clip(n_bins, 2, _FINE_BINS))))
    return float(information_gain(np.vstack([counts, column.blank])))


def _blank_gain(blank: Floats, class_counts: Floats) -> Floats:
    return information_gain(np.stack([np.maximum(class_counts - blank, 0), blank], axis=-2))


def _score_batch(batch: Sequence[_Shrunk], classes: ClassCounts) -> tuple[Plain, Margins]:
    attributes = [column.split.attribute for column in batch]
    split = splits_of([column.split for column in batch], classes.weights)
    counted = zip(*([column.bins, *column.bins.uneven] for column in batch), strict=True)
    plain, margins = _plain(
        attributes,
        [attribute.kind.replace("integer", "numeric") for attribute in attributes],
        [column.cuts for column in batch],
        classes,
        split,
        [splits_of(columns, classes.weights) for columns in counted],
        np.array([column.blank_gain for column in batch]),
        np.array([column.fine_gain for column in batch]),
    )
    return replace(plain, is_coarse=np.array([column.is_coarse for column in batch])), margins


def _plain(
    attributes: Sequence[Attribute],
    kinds: list[str],
    cuts: list[tuple[Threshold, ...]],
    classes: ClassCounts,
    split: Splits,
    binned: Sequence[Splits],
    blank_gain: Floats,
    fine_gain: Floats,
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
        blank_gain,
        fine_gain,
        given_away,
        observed.tallies_rest(),
        observed.information_gain,
        np.ones(len(attributes)) if observed is bins else bins.lopsidedness(binned[2]),
        np.zeros(len(attributes), bool),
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
        _blank_gain(columns.blank, classes.weights) if has_blanks else np.zeros(n_columns),
        np.zeros(n_columns),
    )


def _presence_splits(columns: PresenceCounts, class_counts: Floats, blanks: str) -> Splits:
    blank = columns.blank
    counts = np.empty((len(class_counts), 2, len(blank)))
    counts[:, 1] = columns.present.T
    counts[:, 0] = np.maximum(class_counts - columns.present - blank, 0).T
    if blanks == "separate" and blank.any():
        counts, blank = np.concatenate([counts, blank.T[:, None]], axis=1), np.zeros_like(blank)
    elif blanks == "spread":
        sizes = counts.sum(axis=0)
        counts += ratio(sizes, sizes.sum(axis=0)) * blank.T[:, None]
        blank = blank * ~sizes.any(axis=0)[:, None]
    return Splits.of_array(counts, blank, class_counts)


def _joined(parts: Sequence[Any]) -> Any:
    return list(chain(*parts)) if isinstance(parts[0], list) else np.concatenate(parts)
