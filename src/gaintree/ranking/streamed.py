"""Ranking a streamed table: one pass counts what the root of a tree would."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs

from gaintree.arrays import Floats, Ints
from gaintree.count.blocks import Block
from gaintree.count.columns import StreamedColumn
from gaintree.count.examples import StreamedExamples
from gaintree.count.source import Batch
from gaintree.notices import notice
from gaintree.ranking.counts import ClassCounts, ColumnCounts
from gaintree.ranking.options import RankOptions
from gaintree.ranking.order import rank_counts
from gaintree.ranking.result import Ranking

# The slots of the pass: sums of the weights, of 1 and of the squared weights, and a slot that is
# empty unless some weight is not a whole number.
_WEIGHTS, _ROWS, _SQUARES, _FRACTIONS = range(4)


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
    n_slots = 1 if rows.weights is None and rows.factors is None else 4

    def placed(batches: Iterator[Batch]) -> Iterator[tuple[Block, Ints, Ints]]:
        for block in map(rows.block, batches):
            every = np.arange(len(block))
            yield block, every, np.full(len(block), _WEIGHTS)
            if block.weights is not None:
                yield replace(block, weights=None), every, np.full(len(block), _ROWS)
                yield replace(block, weights=block.weights**2), every, np.full(len(block), _SQUARES)
                first = np.flatnonzero(block.weights % 1)[:1]
                yield block, first, np.full(len(first), _FRACTIONS)

    sums = examples.source.batches([*examples.leading, *columns]).map_reduce(
        "Ranking",
        lambda batches: layout.count(n_slots, placed(batches)),
        lambda _, parts: layout.histograms(parts),
        n_slots,
    )
    fractional = _FRACTIONS in sums
    totals = [sums[slot][0].sum(axis=0) for slot in range(_FRACTIONS if fractional else 1)]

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
