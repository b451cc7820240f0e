"""Ranking a streamed table: one pass counts what the root of a tree would."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs

from gaintree.arrays import Floats, Ints
from gaintree.notices import notice
from gaintree.ranking.counts import ClassCounts, ColumnCounts
from gaintree.ranking.options import RankOptions
from gaintree.ranking.order import rank_counts
from gaintree.ranking.result import Ranking
from gaintree.scale.blocks import Block
from gaintree.scale.columns import StreamedColumn
from gaintree.scale.examples import StreamedExamples
from gaintree.scale.source import Batch

# The slots of the pass: sums of the weights, of 1, and of the squared weights.
_WEIGHTS, _ROWS, _SQUARES = range(3)


def rank_streamed(examples: StreamedExamples, options: RankOptions) -> Ranking:
    for note in examples.notes:
        notice(note)
    unlisted = {j for j, column in examples.identifiers.items() if column.extent == "commonest"}
    columns = examples.columns | {
        j: _known_or_blank(column) if j in unlisted else column
        for j, column in examples.identifiers.items()
    }
    layout = replace(replace(examples, columns=columns).layout(), weighted=False)
    rows = replace(examples.rows, features=list(columns.values()))
    n_slots = 1 if rows.weights is None else 3

    def placed(batches: Iterator[Batch]) -> Iterator[tuple[Block, Ints, Ints]]:
        for block in map(rows.block, batches):
            squares = None if block.weights is None else block.weights**2
            for slot, weights in enumerate((block.weights, None, squares)[:n_slots]):
                every = np.arange(len(block))
                yield replace(block, weights=weights), every, np.full(len(block), slot)

    sums = examples.source.batches([*examples.leading, *columns]).map_reduce(
        "Ranking",
        lambda batches: layout.count(n_slots, placed(batches)),
        lambda _, parts: layout.histograms(parts),
        n_slots,
    )
    fractional = rows.unit[1] != 1
    totals = [sums[slot][0].sum(axis=0) for slot in range(n_slots if fractional else 1)]

    def counts(place: int, j: int, slot: int = _WEIGHTS) -> ColumnCounts:
        column, lines = columns[j], sums[slot][place]
        if j in unlisted:
            found = _all_different(column, lines, sums.get(_ROWS, sums[slot])[place][1])
        else:
            values = None if column.attribute.is_nominal else column.values
            found = ColumnCounts.of_table(column.attribute, lines[1:], lines[0], values)
        if fractional and slot == _WEIGHTS:
            return replace(found, unweighted=counts(place, j, _ROWS))
        return found

    every, n_ranked = [counts(*pair) for pair in enumerate(columns)], len(examples.columns)
    classes = ClassCounts(examples.schema.target, *totals)
    return rank_counts(classes, every[:n_ranked], every[n_ranked:], options)


def _known_or_blank(column: StreamedColumn) -> StreamedColumn:
    attribute = structs.replace(column.attribute, values=("known",), spellings=())
    return replace(column, attribute=attribute, cells=np.minimum(column.cells, 0), unlisted=0)


def _all_different(column: StreamedColumn, lines: Floats, class_rows: Floats) -> ColumnCounts:
    """An identifier's values, as one for each class that stands for all of that class's rows."""
    labels = np.flatnonzero(class_rows)
    weights, repeats = lines[1][labels] / class_rows[labels], class_rows[labels]
    value = np.arange(len(labels))
    return ColumnCounts(column.attribute, value, labels, weights, lines[0], repeats=repeats)
