"""A streamed table, as `prepare` asks about it, and its labelled rows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.blocks import Block, Layout, code_type
from gaintree.count.budget import Budget, size_text
from gaintree.count.columns import MOST_EXACT, StreamedColumn, StreamTypist
from gaintree.count.source import Batch, Parts, Source
from gaintree.count.survey import scrambled, survey
from gaintree.errors import DataError, UsageError
from gaintree.notices import hushed, listing
from gaintree.read.raw import Column, RawTable
from gaintree.schema import Attribute, Schema
from gaintree.table.ordinal import in_order
from gaintree.table.prepare import Cast, prepare
from gaintree.table.roles import ClassWeight, Roles
from gaintree.table.target import as_quantities, check_classes, is_quantity, quarters
from gaintree.table.weights import Census, as_weights, class_factors, product


class Usable(NamedTuple):
    """The rows of a batch that count."""

    labels: Ints
    copies: Floats | None
    weights: Floats | None  # of one copy
    features: Batch
    quantities: Floats | None


@dataclass(frozen=True, eq=False)
class BatchReader:
    """Reads batches of the target, any copies, any weights, and then the features."""

    heading: RawTable
    target: StreamedColumn
    copies: StreamedColumn | None
    weights: StreamedColumn | None
    features: Sequence[StreamedColumn] = ()
    factors: Floats | None = None  # weights are multiplied by their class's
    keeps_weights: bool = True  # or else each that is above 0 counts as 1
    # The target as all rows have it, with those of no weight, and its codes in `target`.
    every_class: tuple[StreamedColumn, Ints] | None = None
    quarters: tuple[Attribute, Floats] | None = None  # what a quantity is cut into, if it is

    @property
    def attribute(self) -> Attribute:
        """The target's."""
        if self.quarters or self.target.attribute.is_nominal:
            return self.quarters[0] if self.quarters else self.target.attribute
        return Attribute(self.target.attribute.name, "numeric")

    @property
    def is_weighted(self) -> bool:
        return not (self.copies is None and self.weights is None and self.factors is None)

    def usable(self, batch: Batch) -> Usable:
        columns = iter(batch.columns)
        alone = (replace(batch, columns=[cells]) for cells in columns)
        labels, quantities = self._target(next(alone))
        copies, weights = (
            None if c is None else self._numbers(c, next(alone))
            for c in (self.copies, self.weights)
        )
        if weights is not None and not self.keeps_weights:
            weights = np.sign(weights)
        if self.factors is not None:
            weights = product(self.factors[labels], weights)
        total, batch = product(copies, weights), replace(batch, columns=list(columns))
        kept = labels >= 0 if total is None else (labels >= 0) & (total > 0)
        if kept.all():
            return Usable(labels, copies, weights, batch, quantities)
        keys = None if batch.keys is None else batch.keys[kept]
        batch = Batch([cells.filter(kept) for cells in batch.columns], None, keys)
        others = copies, weights, quantities
        copies, weights, quantities = (None if each is None else each[kept] for each in others)
        return Usable(labels[kept], copies, weights, batch, quantities)

    def _target(self, batch: Batch) -> tuple[Ints, Floats | None]:
        if self.every_class is not None:
            return self.every_class[1][self.every_class[0].codes(self.heading, batch)], None
        if self.target.attribute.is_nominal:
            return self.target.codes(self.heading, batch), None
        with hushed():
            quantities = as_quantities(
                Column(self.target.attribute, self.target.read(self.heading, batch))
            )
        labels = np.searchsorted(self.quarters[1] if self.quarters else [], quantities)
        return np.where(np.isnan(quantities), -1, labels), None if self.quarters else quantities

    def coded(self, rows: Usable) -> Block:
        labels, copies, weights, batch, quantities = rows
        kind = code_type(column.n_codes for column in self.features)
        codes = np.empty((len(self.features), len(labels)), kind)
        for j, column in enumerate(self.features if len(labels) else ()):
            codes[j] = column.codes(self.heading, replace(batch, columns=[batch.columns[j]]))
        keys = None if batch.keys is None else scrambled(batch.keys.astype(np.uint64))
        return Block(
            codes, labels.astype(np.int16), product(copies, weights), keys, None, quantities
        )

    def block(self, batch: Batch) -> Block:
        return replace(self.coded(self.usable(batch)), first_row=batch.first_row)

    def headcount(self, batches: Iterator[Batch]) -> Iterator[tuple[int, _Headcount]]:
        parts = map(self._headcount, batches)
        if first := next(parts, None):
            yield 0, reduce(_Headcount.merged, parts, first)

    def _headcount(self, batch: Batch) -> _Headcount:
        labels, copies, weights, batch, _ = self.usable(batch)
        rows = [
            np.bincount(column.positions(cells) + 1, minlength=len(column.cells) + 1)[1:]
            for column, cells in zip(self.features, batch.columns, strict=True)
        ]
        return _Headcount(
            len(labels), Census.of(labels, len(self.attribute.values) or 1, copies, weights), rows
        )

    def _numbers(self, column: StreamedColumn, batch: Batch) -> Floats:
        name = column.attribute.name
        typed = Column(column.attribute, column.read(self.heading, batch))
        return as_weights(typed, f"Column {name!r}", batch.raw(self.heading, [name]).place)


class _Headcount(NamedTuple):
    n_rows: int
    census: Census
    rows: Sequence[Ints]  # for each feature, of each spelling

    def merged(self, other: _Headcount) -> _Headcount:
        rows = list(map(np.add, self.rows, other.rows))
        return _Headcount(self.n_rows + other.n_rows, self.census.merged(other.census), rows)


@dataclass(frozen=True, eq=False)
class StreamedExamples:
    """Labelled rows that stay in their source."""

    typist: StreamTypist
    columns: dict[int, StreamedColumn]  # to learn from, by their place in the source
    identifiers: dict[int, StreamedColumn]
    n_rows: int
    census: Census
    leading: Sequence[int]  # the places of the target, and of any copies and weights
    reader: BatchReader
    positive: int | None = None
    costs: tuple[float, ...] = ()
    file_columns: tuple[str, ...] = ()

    @property
    def source(self) -> Source:
        return self.typist.source

    @property
    def schema(self) -> Schema:
        attributes = tuple(column.attribute for column in self.columns.values())
        return Schema(
            attributes, self.reader.attribute, self.positive, self.costs, self.file_columns
        )

    @property
    def budget(self) -> Budget:
        return self.source.budget

    @property
    def notes(self) -> tuple[str, ...]:
        """How the result may differ from that of the same table in memory."""
        notes, columns = [], self.columns.values()
        if cut := [column.attribute.name for column in columns if column.is_cut]:
            notes.append(
                f"Cut at up to {MOST_EXACT:,} quantiles, as the table was streamed: {listing(cut)}."
            )
        notes += [
            f"Only the {column.n_codes:,} commonest values of {column.attribute.name!r} fit in "
            "memory. The others were read as blanks."
            for column in columns
            if column.extent == "commonest"
        ]
        return tuple(notes)

    def class_counts(self) -> Floats:
        census, reader = self.census, self.reader
        counts = census.class_weights if reader.keeps_weights else census.class_copies
        return counts if reader.factors is None else counts * reader.factors

    def weighted(self, factors: Floats, keeps_weights: bool = True) -> StreamedExamples:
        keeps, earlier = keeps_weights and self.reader.keeps_weights, self.reader.factors
        reader = replace(self.reader, factors=product(factors, earlier), keeps_weights=keeps)
        return replace(self, reader=reader)

    def with_class_weights(self, class_weight: ClassWeight) -> StreamedExamples:
        if class_weight is None:
            return self
        counts, target = self.class_counts(), self.schema.target
        return self.weighted(class_factors(Census(0, counts, counts), target, class_weight))

    def in_quarters(self) -> StreamedExamples:
        """With a quantity cut into four classes, for counting alone."""
        if not self.schema.is_quantity:
            return self
        cut = quarters(self.schema.target.name, *self.reader.target.distinct)
        factors = (
            None if self.reader.factors is None else self.reader.factors.repeat(len(cut[0].values))
        )
        return replace(self, reader=replace(self.reader, quarters=cut, factors=factors))

    def identifiers_among(self, kept: Collection[str]) -> list[int]:
        return [
            place
            for place, (j, column) in enumerate(self.columns.items())
            if column.attribute.name not in kept and self.typist.names_rows(j, column, self.n_rows)
        ]

    def setting_aside(self, identifiers: Sequence[int]) -> StreamedExamples:
        places, others = list(self.columns), dict(self.columns)
        found = {places[i]: others.pop(places[i]) for i in identifiers}
        return replace(self, columns=others, identifiers=found)

    def judged_by(self, positive: int | None, costs: tuple[float, ...]) -> StreamedExamples:
        return replace(self, positive=positive, costs=costs)

    def read_from(self, file_columns: tuple[str, ...]) -> StreamedExamples:
        return replace(self, file_columns=file_columns)

    def layout(self, bagged: bool = False) -> Layout:
        columns = self.columns.values()
        layout = Layout(
            tuple(column.attribute.is_nominal for column in columns),
            tuple(column.attribute.ordered for column in columns),
            tuple(column.n_codes for column in columns),
            len(self.reader.attribute.values),
            bagged or self.reader.is_weighted or self.schema.is_quantity,
        )
        if (needed := 2 * 8 * layout.node_size * self.budget.n_sharing) > self.budget.room:
            raise DataError(
                f"Counting these columns' values for {layout.n_classes or 1:,} classes takes "
                f"{size_text(needed)}. Raise --memory, or leave columns out with --ignore."
            )
        return layout

    def blocks(self, keyed: bool = False) -> Parts[Block]:
        reader = replace(self.reader, features=list(self.columns.values()))
        batches = self.source.batches([*self.leading, *self.columns], keyed)
        return batches.stored("Coding the table", reader.block)


def streamed_examples(source: Source, roles: Roles) -> StreamedExamples:
    for name in ("target", "weights", "copies"):
        if not isinstance(getattr(roles, name), str | None):
            raise UsageError(f"For a streamed table, {name} is the name of one of its columns.")
    return prepare(_StreamedColumns(source, roles), roles)


class _StreamedColumns:
    def __init__(self, source: Source, roles: Roles) -> None:
        self.heading, self.ordinal = source.heading, roles.ordinal
        named = (name for name in (roles.target, roles.weights, roles.copies) if name is not None)
        unread = self.heading.indices(roles.ignore) - self.heading.indices(named)
        read = [j for j in range(len(self.heading.names)) if j not in unread]
        self.heading.indices([*roles.categories, *roles.numeric])  # before a long pass
        self.typist = StreamTypist(
            source, survey(source, read or [0]), roles.categories, roles.numeric
        )

    def names_rows(self, column: int) -> bool:
        with hushed():
            return self.typist.names_rows(column, self.typist.column(column), self.typist.n_rows)

    def is_mostly_blank(self, column: int) -> bool:
        with hushed():
            known = self.typist.column(column, wish="nominal").distinct.rows.sum()
        return bool(2 * known < self.typist.n_rows)

    def labelled(self, cast: Cast) -> tuple[StreamedExamples, Census]:
        typist = self.typist
        assert cast.target is not None
        target = self._target(cast.target)
        n_classes = len(target.attribute.values)
        weighing = cast.copies, cast.weights
        copies, weights = (
            None if j is None else typist.column(j, wish="numeric") for j in weighing
        )
        n_large = sum(map(typist.has_many_categories, cast.features))
        most = typist.source.budget.categories(n_classes or 3) // max(n_large, 1)
        rows = target.distinct.rows.astype(float)
        census = Census.of(target.distinct.cells, n_classes, rows, None) if n_classes else None
        n_blank = typist.n_rows - int(rows.sum())
        examples = StreamedExamples(
            typist,
            {j: self._in_order(typist.column(j, most)) for j in cast.features},
            {},
            typist.n_rows,
            census or Census(0, np.ones(1), np.ones(1)),
            [j for j in (cast.target, *weighing) if j is not None],
            BatchReader(self.heading, target, copies, weights),
        )
        if n_blank or examples.reader.is_weighted or not n_classes:
            examples = _usable_rows(examples)
        if target.extent == "sample":  # then rows of no weight are counted with the blank ones
            n_blank = typist.n_rows - examples.n_rows if not target.known.all() else 0
        return examples, examples.census._replace(n_blank=n_blank)

    def _target(self, column: int) -> StreamedColumn:
        typist, wish = self.typist, self.typist.typist.wishes.get(column)
        if wish is None:
            with hushed(), suppress(DataError):
                typed = typist.column(column)
                wish = "numeric" if typed.attribute.kind in ("numeric", "integer") else None
            wish = wish if wish and is_quantity(typed.attribute.name, *typed.distinct) else None
            if wish:
                return typist.column(column)
        if wish == "numeric":
            return typist.column(column, wish=wish)
        target = self._in_order(typist.column(column, wish="nominal"))
        check_classes(Column(target.attribute, target.cells), typist.n_rows, wish is not None)
        return target

    def _in_order(self, column: StreamedColumn) -> StreamedColumn:
        attribute, cells = in_order(Column(column.attribute, column.cells), self.ordinal)
        return replace(column, attribute=attribute, cells=cells)


def _usable_rows(examples: StreamedExamples) -> StreamedExamples:
    """As if the rows with no class or no weight had never been there."""
    listed = {j: column for j, column in examples.columns.items() if column.extent != "sample"}
    reader = replace(examples.reader, features=list(listed.values()))
    ((n_rows, census, rows),) = (
        examples.source.batches([*examples.leading, *listed])
        .map_reduce(
            "Weighing the rows", reader.headcount, lambda _, t: reduce(_Headcount.merged, t), 1
        )
        .values()
    )
    columns = examples.columns | {
        j: listed[j].among(own) for j, own in zip(listed, rows, strict=True)
    }
    examples = replace(examples, columns=columns, n_rows=n_rows, census=census)
    target = reader.target
    if not target.attribute.is_nominal:
        return examples
    present = (census.class_copies > 0) | target.attribute.declared
    recoded = np.append(np.where(present, np.cumsum(present) - 1, -1), -1)
    kept = target.among(target.spellings.rows * (recoded[target.cells] >= 0))
    copies, weights = census.class_copies[present], census.class_weights[present]
    return replace(
        examples,
        census=census._replace(class_copies=copies, class_weights=weights),
        reader=replace(examples.reader, target=kept, every_class=(target, recoded)),
    )
