"""From a source to coded blocks: what `prepare` does for a table in memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.count.blocks import Block, Layout, code_type
from gaintree.count.budget import Budget, size_text
from gaintree.count.columns import MOST_EXACT, StreamedColumn, StreamTypist
from gaintree.count.source import Batch, Parts, Source
from gaintree.count.survey import scrambled, survey
from gaintree.errors import DataError, UsageError
from gaintree.notices import hushed, listing, notice, plural
from gaintree.read.raw import Column, RawTable
from gaintree.schema import Schema
from gaintree.table.identifiers import MIN_ROWS
from gaintree.table.table import is_blank
from gaintree.table.target import check_classes, default_target
from gaintree.table.weights import ClassWeight, are_copies, check_weights, with_class_weights


@dataclass(frozen=True, eq=False)
class _Rows:
    """Reads batches of the target, the weights if there are any, and then the features."""

    heading: RawTable
    target: StreamedColumn
    weights: StreamedColumn | None
    features: Sequence[StreamedColumn] = ()
    unit: tuple[float, float] = (1.0, 1.0)  # weights are divided by each
    factors: Floats | None = None  # and multiplied by their class's
    # The target as all rows have it, with those of no weight, and its codes in `target`.
    every_class: tuple[StreamedColumn, Ints] | None = None

    def usable(self, batch: Batch) -> tuple[Ints, Floats | None, Batch]:
        """The labels, weights and features of the rows that count."""
        alone = [replace(batch, columns=[cells]) for cells in batch.columns[:2]]
        weights = None if self.weights is None else self._given_weights(self.weights, alone[1])
        if self.every_class is None:
            labels = self.target.codes(self.heading, alone[0])
        else:
            labels = self.every_class[1][self.every_class[0].codes(self.heading, alone[0])]
        if self.factors is not None:
            weights = self.factors[labels] * (1.0 if weights is None else weights)
        batch = replace(batch, columns=batch.columns[1 + (self.weights is not None) :])
        usable = labels >= 0 if weights is None else (labels >= 0) & (weights > 0)
        if usable.all():
            return labels, weights, batch
        keys = None if batch.keys is None else batch.keys[usable]
        batch = Batch([cells.filter(usable) for cells in batch.columns], None, keys)
        return labels[usable], None if weights is None else weights[usable], batch

    def block(self, batch: Batch) -> Block:
        first_row, (labels, weights, batch) = batch.first_row, self.usable(batch)
        kind = code_type(column.n_codes for column in self.features)
        codes = np.empty((len(self.features), len(labels)), kind)
        for j, column in enumerate(self.features if len(labels) else ()):
            codes[j] = column.codes(self.heading, replace(batch, columns=[batch.columns[j]]))
        keys = None if batch.keys is None else scrambled(batch.keys.astype(np.uint64))
        return Block(codes, labels.astype(np.int16), weights, keys, first_row)

    def census(self, batches: Iterator[Batch]) -> Iterator[tuple[int, _Census]]:
        parts = map(self._census, batches)
        if first := next(parts, None):
            yield 0, reduce(_Census.merged, parts, first)

    def _census(self, batch: Batch) -> _Census:
        labels, weights, batch = self.usable(batch)
        given, n_classes = np.ones(1) if weights is None else weights, self.target.n_codes
        rows = [
            np.bincount(column.positions(cells) + 1, minlength=len(column.cells) + 1)[1:]
            for column, cells in zip(self.features, batch.columns, strict=True)
        ]
        return _Census(
            np.bincount(labels, minlength=n_classes),
            np.bincount(labels, weights, n_classes).astype(np.float64),
            (given.min(initial=np.inf), given.max(initial=0)),
            are_copies(np.append(given, 0)),
            rows,
        )

    def _given_weights(self, column: StreamedColumn, batch: Batch) -> Floats:
        cells, name = column.read(self.heading, batch), column.attribute.name
        weights: Floats = np.where(is_blank(column.attribute, cells), np.nan, cells)
        if weights.any():
            check_weights(weights, f"Column {name!r}", batch.raw(self.heading, [name]).place)
        return weights / self.unit[0] / self.unit[1]


@dataclass(frozen=True, eq=False)
class _Census:
    """Of the rows that have a class and a weight."""

    class_rows: Ints
    class_weights: Floats
    extremes: tuple[float, float]  # the least and the greatest weight
    copies: bool
    rows: Sequence[Ints]  # for each feature, of each spelling

    def merged(self, other: _Census) -> _Census:
        least, greatest = zip(self.extremes, other.extremes, strict=True)
        return _Census(
            self.class_rows + other.class_rows,
            self.class_weights + other.class_weights,
            (min(least), max(greatest)),
            self.copies and other.copies,
            list(map(np.add, self.rows, other.rows)),
        )


@dataclass(frozen=True, eq=False)
class StreamedExamples:
    """Labelled rows that stay in their source."""

    source: Source
    columns: dict[int, StreamedColumn]  # to learn from, by their place in the source
    identifiers: dict[int, StreamedColumn]
    n_rows: int
    class_counts: Floats
    leading: Sequence[int]  # the places of the target and of any weights
    rows: _Rows

    @property
    def schema(self) -> Schema:
        attributes = tuple(column.attribute for column in self.columns.values())
        return Schema(attributes, self.rows.target.attribute)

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

    def with_class_weights(self, class_weight: ClassWeight) -> StreamedExamples:
        if class_weight is None:
            return self
        counts, target = self.class_counts, self.rows.target.attribute
        shifted = with_class_weights(counts, np.arange(len(counts)), target, class_weight)
        assert shifted is not None
        rows = replace(self.rows, factors=shifted / counts)
        return replace(self, class_counts=shifted, rows=rows)

    def layout(self, bagged: bool = False) -> Layout:
        columns, rows = self.columns.values(), self.rows
        layout = Layout(
            tuple(column.attribute.is_nominal for column in columns),
            tuple(column.n_codes for column in columns),
            len(self.class_counts),
            bagged or rows.weights is not None or rows.factors is not None,
        )
        if (needed := 2 * 8 * layout.node_size * self.budget.n_sharing) > self.budget.room:
            raise DataError(
                f"Counting these columns' values for {layout.n_classes:,} classes takes "
                f"{size_text(needed)}. Raise --memory, or leave columns out with --ignore."
            )
        return layout

    def blocks(self, keyed: bool = False) -> Parts[Block]:
        rows = replace(self.rows, features=list(self.columns.values()))
        batches = self.source.batches([*self.leading, *self.columns], keyed)
        return batches.stored("Coding the table", rows.block)


def prepare_streamed(
    source: Source,
    target: str | None = None,
    *,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    nominal: Iterable[str] = (),
    numeric: Iterable[str] = (),
    weights: str | None = None,
    class_weight: ClassWeight = None,
) -> StreamedExamples:
    heading = source.heading
    for what, given in (("target", target), ("weights", weights)):
        if not isinstance(given, str | None):
            raise UsageError(f"For a streamed table, {what} is the name of one of its columns.")
    ignored, kept = heading.indices(ignore), heading.indices(keep)
    named = [heading.index(name) for name in (target, weights) if name is not None]
    nominal, numeric = ([heading.names[j] for j in heading.indices(n)] for n in (nominal, numeric))
    read = [j for j in range(len(heading.names)) if j in named or j not in ignored]
    if len(read) < 2 + (weights is not None):
        raise DataError("No column is left: there must be a class and a column to learn it from.")
    typist = StreamTypist(source, survey(source, read), nominal, numeric)

    weighing = [] if weights is None else [heading.index(weights)]
    index, labels = _target(typist, target, [j for j in read if j not in weighing])
    weigher = typist.column(weighing[0], wish="numeric") if weighing else None
    if weigher is not None and weigher.attribute.kind == "date":
        raise DataError(f"Column {weights!r}: weights are numbers, not dates.")
    features = [j for j in read if j != index and j not in weighing]
    n_large = sum(map(typist.has_many_categories, features))
    most = source.budget.categories(labels.n_codes) // max(n_large, 1)
    examples = StreamedExamples(
        source,
        {j: typist.column(j, most) for j in features},
        {},
        typist.n_rows,
        np.bincount(labels.distinct.cells, labels.distinct.rows, labels.n_codes).astype(np.float64),
        [index, *weighing],
        _Rows(heading, labels, weigher),
    )
    if n_blank := typist.n_rows - int(examples.class_counts.sum()):
        notice(f"Left out {plural(n_blank, 'row')} with no value for {labels.attribute.name!r}.")
    if n_blank or weighing:
        examples = _usable_rows(examples)
    return _without_identifiers(examples.with_class_weights(class_weight), typist, kept)


def _target(
    typist: StreamTypist, name: str | None, among: Sequence[int]
) -> tuple[int, StreamedColumn]:
    heading = typist.source.heading

    def names_rows(name: str) -> bool:
        with hushed():
            j = heading.index(name)
            return typist.names_rows(j, typist.column(j), typist.n_rows)

    if name is None:
        name = default_target([heading.names[j] for j in among], names_rows)
    index = heading.index(name)
    target = typist.column(index, wish="nominal")
    insisted = typist.typist.wishes.get(index) == "nominal"
    check_classes(Column(target.attribute, target.cells), typist.n_rows, insisted)
    return index, target


def _usable_rows(examples: StreamedExamples) -> StreamedExamples:
    """Without the rows that have no class or no weight, and with the weights scaled."""
    listed = {j: column for j, column in examples.columns.items() if column.extent != "sample"}
    rows = replace(examples.rows, features=list(listed.values()))
    (census,) = (
        examples.source.batches([*examples.leading, *listed])
        .map_reduce("Weighing the rows", rows.census, lambda _, c: reduce(_Census.merged, c), 1)
        .values()
    )
    n_rows, total = int(census.class_rows.sum()), float(census.class_weights.sum())
    if not n_rows:
        raise DataError("Every row that has a class has a weight of zero.")
    greatest, unit = census.extremes[1], (1.0, 1.0)
    if census.copies and greatest > 1:
        notice(f"Whole-number weights are copies: {plural(n_rows, 'row')} count as {total:,.0f}.")
    elif not census.copies:  # as `scaled` does it, so that equal weights become exactly 1
        unit = greatest, 1.0 if census.extremes[0] == greatest else total / greatest / n_rows

    target, present = rows.target, census.class_rows > 0
    recoded = np.append(np.where(present, np.cumsum(present) - 1, -1), -1)
    kept = target.among(target.spellings.rows * (recoded[target.cells] >= 0))
    return replace(
        examples,
        columns=examples.columns
        | {j: listed[j].among(own) for j, own in zip(listed, census.rows, strict=True)},
        n_rows=n_rows,
        class_counts=census.class_weights[present] / unit[0] / unit[1],
        rows=replace(examples.rows, target=kept, unit=unit, every_class=(target, recoded)),
    )


def _without_identifiers(
    examples: StreamedExamples, typist: StreamTypist, kept: set[int]
) -> StreamedExamples:
    names_rows = partial(typist.names_rows, n_rows=examples.n_rows)
    found = {j: c for j, c in examples.columns.items() if j not in kept and names_rows(j, c)}
    if examples.n_rows < MIN_ROWS or len(found) in (0, len(examples.columns)):
        return examples
    what = "an identifier" if len(found) == 1 else "identifiers"
    notice(
        f"Set aside {listing([column.attribute.name for column in found.values()])} as {what}: "
        "every value is different. --keep brings a column back."
    )
    others = {j: column for j, column in examples.columns.items() if j not in found}
    return replace(examples, columns=others, identifiers=found)
