"""Counting each column of a streamed table, in one pass."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs

from gaintree.arrays import Floats, Ints
from gaintree.count.blocks import Block
from gaintree.count.columns import StreamedColumn
from gaintree.count.counts import ClassCounts, ColumnCounts
from gaintree.count.examples import StreamedExamples
from gaintree.count.source import Batch
from gaintree.table.weights import product

# The slots of the pass: sums of the weights, of the observations and of their squared weights, and
# a slot that is empty unless some copies are not whole.
_WEIGHTS, _ROWS, _SQUARES, _FRACTIONS = range(4)


def count_columns(
    examples: StreamedExamples,
) -> tuple[ClassCounts, list[ColumnCounts], list[ColumnCounts]]:
    """Of the classes, of the columns to learn from, and of the identifiers."""
    unlisted = {j for j, column in examples.identifiers.items() if column.extent == "commonest"}
    columns = examples.columns | {
        j: _known_or_blank(column) if j in unlisted else column
        for j, column in examples.identifiers.items()
    }
    layout = replace(replace(examples, columns=columns).layout(), weighted=False)
    reader = replace(examples.reader, features=list(columns.values()))
    is_uneven = reader.factors is not None and (reader.keeps_weights or np.ptp(reader.factors) > 0)

    def placed(batches: Iterator[Batch]) -> Iterator[tuple[Block, Ints, Ints]]:
        for rows in map(reader.usable, batches):
            block, every = reader.coded(rows), np.arange(len(rows.labels))
            yield block, every, np.full(len(block), _WEIGHTS)
            if is_uneven:
                yield replace(block, weights=rows.copies), every, np.full(len(block), _ROWS)
                squares = product(block.weights, rows.weights)
                yield replace(block, weights=squares), every, np.full(len(block), _SQUARES)
            if rows.copies is not None:
                first = np.flatnonzero(rows.copies % 1)[:1]
                yield block, first, np.full(len(first), _FRACTIONS)

    n_slots = _FRACTIONS + 1 if reader.is_weighted else 1
    sums = examples.source.batches([*examples.leading, *columns]).map_reduce(
        "Ranking",
        lambda batches: layout.count(n_slots, placed(batches)),
        lambda _, parts: layout.histograms(parts),
        n_slots,
    )

    def counts(place: int, j: int, slot: int = _WEIGHTS) -> ColumnCounts:
        column, lines = columns[j], sums[slot][place]
        if j in unlisted:
            found = _all_different(column, lines, sums.get(_ROWS, sums[slot])[place][1])
        else:
            cells = None if column.attribute.is_nominal else column.values
            found = ColumnCounts.of_table(column.attribute, lines[1:], lines[0], cells)
        if is_uneven and slot == _WEIGHTS:
            return replace(found, uneven=(counts(place, j, _ROWS), counts(place, j, _SQUARES)))
        return found

    totals = {slot: lines[0].sum(axis=0) for slot, lines in sums.items()}
    moments = totals.get(_ROWS), totals.get(_SQUARES)
    classes = ClassCounts(
        examples.schema.target, totals[_WEIGHTS], *moments, _FRACTIONS not in sums
    )
    every, n_learned = [counts(*pair) for pair in enumerate(columns)], len(examples.columns)
    return classes, every[:n_learned], every[n_learned:]


def _known_or_blank(column: StreamedColumn) -> StreamedColumn:
    attribute = structs.replace(column.attribute, values=("known",), spellings=())
    return replace(column, attribute=attribute, cells=np.minimum(column.cells, 0), unlisted=0)


def _all_different(column: StreamedColumn, lines: Floats, class_rows: Floats) -> ColumnCounts:
    """An identifier's values, as one for each class that stands for all of that class's rows."""
    labels = np.flatnonzero(class_rows)
    weights, repeats = lines[1][labels] / class_rows[labels], class_rows[labels]
    value = np.arange(len(labels))
    return ColumnCounts(column.attribute, value, labels, weights, lines[0], value, repeats)
