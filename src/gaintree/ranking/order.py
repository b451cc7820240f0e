"""From scores to a ranking: which columns beat chance, their marks, and their order."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress, product
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import structs

from gaintree.arrays import Array, Bools, Floats, Ints
from gaintree.count.counts import ClassCounts, PresenceCounts
from gaintree.count.memory import Counter
from gaintree.measures.chance import beats_chance
from gaintree.measures.ties import TIE
from gaintree.notices import notice
from gaintree.ranking.joint.repeats import repeats
from gaintree.ranking.options import DEFAULTS, Measure, RankOptions
from gaintree.ranking.result import (
    BLANKS,
    CHANCE,
    IDENTIFIER,
    LEAK,
    REPEATS,
    ColumnScore,
    RankedColumns,
)
from gaintree.ranking.scoring import STRONG, Counted, Scores, score
from gaintree.table.examples import Examples
from gaintree.table.table import SparseColumns

if TYPE_CHECKING:
    from gaintree.count.examples import StreamedExamples

# A leak removes this share of the entropy (of two even classes: it is right for 99 rows in 100),
# in a table too large for that to be a textbook's.
LEAK_SHARE = 0.9
LEAK_ROWS = 200
LEAK_RECALL = 0.9  # or it singles out this part of a rare class
MOST_COMPARED = 200  # columns of a table in which repeats are looked for


def rank_examples(
    examples: "Examples | StreamedExamples", options: RankOptions = DEFAULTS
) -> RankedColumns:
    """A quantity is ranked by the quarter that it falls in."""
    of_quantity, examples = examples.schema.is_quantity, examples.in_quarters()
    if not isinstance(examples, Examples):
        from gaintree.count.streamed import count_columns

        for note in examples.notes:
            notice(note)
        return rank_counts(*count_columns(examples), options, of_quantity)
    counter = Counter(examples)
    columns, identifiers = map(counter.columns, (examples.features, examples.identifiers))
    ranking = rank_counts(counter.classes, columns, identifiers, options, of_quantity)
    return with_repeats(ranking, examples)


def with_repeats(ranking: RankedColumns, examples: Examples) -> RankedColumns:
    """Note each column that beats chance but only repeats a better one."""
    table = examples.features
    if len(table.attributes) > MOST_COMPARED or isinstance(table.columns, SparseColumns):
        return ranking
    names = table.names
    found = repeats(examples, [names.index(c.name) for c in ranking if c.beats_chance])
    originals = {names[j]: names[original] for j, original in found.items()}

    def noted(column: ColumnScore) -> ColumnScore:
        if (original := originals.get(column.name)) is None:
            return column
        note = "; ".join(filter(None, [column.note, f"{REPEATS} {original}"]))
        return structs.replace(column, note=note, repeats=original)

    return replace(ranking, attributes=tuple(map(noted, ranking)))


def rank_counts(
    classes: ClassCounts,
    columns: Iterable[Counted],
    identifiers: Iterable[Counted] = (),
    options: RankOptions = DEFAULTS,
    of_quantity: bool = False,
) -> RankedColumns:
    """Rank columns, given in the table's order, and list the identifiers after them."""
    n_identifiers = 0

    def counted() -> Iterator[Counted]:
        nonlocal n_identifiers
        for counts in identifiers:
            n_identifiers += len(counts.attributes) if isinstance(counts, PresenceCounts) else 1
            yield counts

    scores = score(classes, chain(columns, counted()), options, in_two_views=of_quantity)
    rows = round(float(classes.weights.sum()))
    aside = np.arange(len(scores.p_value))[::-1] < n_identifiers
    attributes = ranked(scores, rows, aside, options, of_quantity)
    quarters = tuple(map(str, classes.target.values)) if of_quantity else ()
    return RankedColumns(classes.target.name, rows, scores.entropy, attributes, options, quarters)


def ranked(
    scores: Scores, rows: int, aside: Bools, options: RankOptions, of_quantity: bool = False
) -> tuple[ColumnScore, ...]:
    """Best first, and then the columns that were set `aside`."""
    plain = scores.plain
    beats = np.zeros(len(aside), bool)
    beats[~aside] = beats_chance(scores.p_value[~aside])
    order = best_first(scores, beats, options.by)
    if of_quantity and options.by == "adjusted_gain":
        # Noise in many bins gains more by luck than a weak trend does in few.
        order = order[np.argsort(np.where(beats, -1, scores.p_value)[order], kind="stable")]
    order = order[np.argsort(aside[order], kind="stable")]

    def in_order(field: Array | list[Any]) -> list[Any]:
        cells = np.fromiter(field, object, len(field)) if isinstance(field, list) else field
        ordered: list[Any] = cells[order].tolist()
        return ordered

    thresholds = [cuts[0] if cuts and options.bins == "threshold" else None for cuts in plain.cuts]
    fields: tuple[Array | list[Any], ...] = (
        *(plain.name, plain.kind, thresholds),
        *(scores.gain, plain.split_information, scores.gain_ratio, scores.gini_gain),
        *(scores.adjusted_gain, scores.p_value, _notes(scores, rows, beats, aside)),
        *(scores.symmetrical_uncertainty, plain.cuts, beats, scores.error_reduction),
    )
    return tuple(map(ColumnScore, *map(in_order, fields)))


def best_first(scores: Scores, beats: Bools, by: Measure) -> Ints:
    """The columns' positions. Ties go to the first."""
    if by == "p_value":
        surprise = -np.log(np.maximum(scores.p_value, np.finfo(np.float64).tiny))
        return np.lexsort((_places(scores.adjusted_gain), _places(surprise)))
    places = _places(getattr(scores, by))
    return np.lexsort((places, ~beats) if by == "adjusted_gain" else (places,))


def _places(measure: Floats) -> Ints:
    """0 for the highest, and one more after each drop that is not a tie."""
    order = np.argsort(-measure)
    places = np.zeros(len(order), np.intp)
    places[order[1:]] = np.cumsum(np.diff(measure[order]) < -TIE)
    return places


def _notes(scores: Scores, rows: int, beats: Bools, aside: Bools) -> Array:
    plain, entropy, adjusted = scores.plain, scores.entropy, scores.adjusted_gain
    near_perfect = (adjusted >= LEAK_SHARE * (entropy - scores.expected_gain)) | (
        np.maximum(plain.fine_gain, np.where(plain.fine_gain > 0, plain.gain, 0))
        >= LEAK_SHARE * entropy
    )
    # An identifier that beats chance shows the order of the rows, and is set aside already.
    gives_away = (near_perfect & (adjusted >= STRONG * entropy)) | (plain.given_away >= LEAK_RECALL)
    leak = beats & (rows >= LEAK_ROWS) & gives_away
    # Most of the column's gain is in its blanks, and that gain is real or plain to see.
    blanks = 2 * plain.blank_gain > np.where(beats, plain.binned_gain, entropy + TIE)
    marks = {
        IDENTIFIER: aside,
        LEAK: leak,
        BLANKS: blanks,
        CHANCE: ~beats & ~aside & (scores.p_value >= 0),
    }
    texts = ["; ".join(compress(marks, on)) for on in product((False, True), repeat=len(marks))]
    codes = np.ravel_multi_index(tuple(marks.values()), (2,) * len(marks))
    return np.array(texts, object)[np.ravel(codes)]
