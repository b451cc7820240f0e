"""A streamed column: its kind, by the rules of table/, and the codes that stand for its cells."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gaintree.arrays import Array, Bools, Ints
from gaintree.count.source import Batch, Excerpt, Source
from gaintree.count.survey import MOST_SPELLINGS, Findings, Spellings, plain, spelled
from gaintree.errors import DataError
from gaintree.notices import hushed, notice, say_once
from gaintree.read.frames import as_categories, raw_column
from gaintree.read.raw import Column, RawColumn, RawTable, Spelled
from gaintree.schema import BLANK_CODE, Attribute, Schema
from gaintree.table.categories import without_unused
from gaintree.table.conform import conform
from gaintree.table.identifiers import is_identifier, may_be_identifier, named_as_identifier
from gaintree.table.kinds import Typist, Wish
from gaintree.table.table import is_blank
from gaintree.table.thresholds import midpoints

MOST_EXACT = 1024  # a column with more numbers than this is cut at this many quantiles

Extent = Literal["all", "commonest", "sample"]


@dataclass(frozen=True, eq=False)
class StreamedColumn:
    attribute: Attribute
    extent: Extent  # which of the column's spellings are listed here
    spellings: Spellings
    cells: Array  # what each spelling is, as a Table would hold it
    forced: bool = False  # cells that are not numbers are blanks
    unlisted: int = BLANK_CODE  # the code of a category that is not among the commonest

    @cached_property
    def known(self) -> Bools:
        return ~is_blank(self.attribute, self.cells)

    @cached_property
    def distinct(self) -> Spellings:
        """The known values in order, with their rows."""
        values, inverse = np.unique(self.cells[self.known], return_inverse=True)
        return Spellings(values, np.bincount(inverse, self.spellings.rows[self.known]))

    @cached_property
    def values(self) -> Array:
        """The numbers or dates that codes stand for. Each cell takes the code of the nearest."""
        return _quantiles(*self.distinct)

    @property
    def n_codes(self) -> int:
        return len(self.attribute.values if self.attribute.is_nominal else self.values)

    @property
    def is_cut(self) -> bool:
        inexact = self.extent == "sample" or len(self.distinct.rows) > MOST_EXACT
        return inexact and not self.attribute.is_nominal

    def positions(self, cells: Any) -> Ints:
        """Each cell's place among the spellings, or -1."""
        cells, places = spelled(cells) if pa.types.is_dictionary(cells.type) else (cells, None)
        found = np.asarray(pc.index_in(plain(cells), value_set=self.spellings.cells).fill_null(-1))
        if places is not None:
            found = found.take(places)
        if self.extent == "all" and found.min(initial=0) < 0:
            raise DataError(f"Column {self.attribute.name!r} changed while it was being read.")
        return found

    def read(self, heading: RawTable, batch: Batch) -> Array:
        """A batch of this column alone, as a Table would hold it."""
        if self.extent != "sample":
            return np.append(self.cells, BLANK_CODE)[self.positions(batch.columns[0])]
        raw = replace(batch, columns=[plain(batch.columns[0])]).raw(heading, [self.attribute.name])
        return _measurements(self.attribute, self.forced, raw)

    def codes(self, heading: RawTable, batch: Batch) -> Ints:
        """Likewise as codes, with -1 for a blank."""
        if self.extent == "sample":
            return self._coded(self.read(heading, batch))
        return self._code_of_spelling.take(self.positions(batch.columns[0]))

    def among(self, rows: Ints) -> StreamedColumn:
        """As if only some rows were there: this many for each spelling."""
        kept = np.flatnonzero(rows)
        attribute, cells = without_unused(Column(self.attribute, self.cells[kept]))
        spellings = Spellings(self.spellings.cells.take(kept), rows[kept])
        return replace(self, attribute=attribute, spellings=spellings, cells=cells)

    @cached_property
    def _code_of_spelling(self) -> Ints:
        codes = self.cells if self.attribute.is_nominal else self._coded(self.cells)
        return np.append(codes, self.unlisted).astype(np.int32)

    def _coded(self, cells: Array) -> Ints:
        edges = midpoints(self.values[:-1], self.values[1:])
        blank = is_blank(self.attribute, cells) | (len(self.values) == 0)
        return np.where(blank, BLANK_CODE, np.searchsorted(edges, cells))


class StreamTypist:
    """Shows a Typist each column's spellings in place of its rows."""

    def __init__(
        self,
        source: Source,
        surveys: dict[int, Findings],
        nominal: Iterable[str],
        numeric: Iterable[str],
    ) -> None:
        self.source, self.surveys = source, surveys
        self.n_rows = next(iter(surveys.values())).n_rows
        self._seen = {j: found.spellings for j, found in surveys.items()}

        def column(j: int) -> RawColumn:
            return self._raw(j, self._seen[j]) if j in surveys else np.empty(0)

        stand_in = Excerpt(**vars(replace(source.heading, column=column, lines=None)))
        self.typist = Typist(stand_in, nominal, numeric)

    def has_many_categories(self, j: int) -> bool:
        if self.surveys[j].complete:
            return False
        with hushed():
            return self._typed(j, "sample", self._seen[j], None).attribute.is_nominal

    def column(
        self, j: int, most_categories: int = MOST_SPELLINGS, wish: Wish = None
    ) -> StreamedColumn:
        if self.surveys[j].complete:
            return self._typed(j, "all", self._seen[j], wish)
        if wish == "numeric" or not (wish == "nominal" or self.has_many_categories(j)):
            with hushed() as said:  # its counts would be the sample's
                column = self._typed(j, "sample", self._seen[j], wish)
            if said and column.forced:
                name = column.attribute.name
                notice(f"In column {name!r}, cells that are not numbers are read as blanks.")
            else:
                say_once(said)
            return column
        most = max(most_categories, MOST_SPELLINGS)
        cells, rows = self.source.commonest(j, most)
        spellings = Spellings(plain(cells), rows)
        whole = spellings.rows.sum() == self.n_rows
        return self._typed(j, "all" if whole else "commonest", spellings.sorted(), "nominal")

    def names_rows(self, j: int, column: StreamedColumn, n_rows: int) -> bool:
        """Whether a column is an identifier, in a table of `n_rows`."""
        attribute, rows = column.attribute, column.spellings.rows
        if not may_be_identifier(attribute) or column.distinct.rows.max(initial=0) != 1:
            return False
        known, blanks = column.distinct.cells, column.cells[~column.known]
        # The blanks in proportion to the values that are listed.
        n_blank = int(rows[~column.known].sum())
        n_known = n_rows - n_blank if column.extent == "commonest" else len(known)
        n_blank = min(n_blank * len(known) // n_known, len(known))
        if column.extent != "sample":
            return is_identifier(attribute, np.append(known, blanks[:1].repeat(n_blank)))
        in_range = known[0] >= 1 and known[-1] <= n_rows
        if 9 * n_blank > len(known) or (known != np.floor(known)).any():
            return False
        if not named_as_identifier(attribute.name, n_rows, lambda: bool(in_range)):
            return False
        cells, rows = self.source.commonest(j, MOST_SPELLINGS)
        read = column.read(self.source.heading, Batch([cells]))
        return bool(rows[~is_blank(attribute, read)].max(initial=0) == 1)

    def _typed(self, j: int, extent: Extent, spellings: Spellings, wish: Wish) -> StreamedColumn:
        wish = wish or self.typist.wishes.get(j)
        name = self.source.heading.names[j]
        attribute, cells = self.typist.typed(name, self._raw(j, spellings), wish)
        return StreamedColumn(attribute, extent, spellings, cells, wish == "numeric")

    def _raw(self, j: int, spellings: Spellings) -> RawColumn:
        column = raw_column(spellings.cells)
        if j in self.source.categories:
            column = as_categories(column, self.source.categories[j])
        if not isinstance(column, Spelled):
            return column
        kind = (column.categorical, column.declared, column.ordered)
        return _Counted(column.codes, column.spellings, *kind, rows=spellings.rows)


@dataclass(frozen=True, eq=False)
class _Counted(Spelled):
    """Each cell stands for a number of rows."""

    rows: Ints | None = None

    def counts(self) -> Ints:
        return np.bincount(
            np.add(self.codes, 1, dtype=np.intp), self.rows, len(self.spellings) + 1
        )[1:].astype(np.int64)

    def used(self) -> Bools:
        return self.counts() > 0


def _measurements(attribute: Attribute, forced: bool, raw: RawTable) -> Array:
    """A batch's numbers or dates, read in the way that the sample showed."""
    day_first = attribute.date_order[0] == "d" if attribute.date_order else raw.options.day_first
    options = replace(raw.options, decimal=attribute.decimal or ".", day_first=day_first)
    column = raw.column(0)
    raw = replace(raw, options=options, named=True, column=lambda _: column)
    schema = Schema((attribute,), attribute)
    try:
        return conform(raw, schema).columns[0]
    except DataError:
        if not isinstance(column, Spelled):
            raise
    # Some cell is stray. The typist reads it as a blank, or says what is wrong.
    try:
        with hushed():
            typed = Typist(raw).typed(attribute.name, column, "numeric" if forced else None)
    except DataError:
        if not forced:
            raise
        return conform(replace(raw, names=[""]), schema, needed=()).columns[0]
    if typed.attribute.is_nominal:
        raise DataError(
            f"Column {attribute.name!r} is mostly numbers or dates, but has text from "
            f"{raw.place(0)} on. Name it in --numeric, --nominal or --ignore."
        )
    return conform(replace(raw, column=lambda _: typed), schema).columns[0]


def _quantiles(values: Array, rows: Array) -> Array:
    """At most MOST_EXACT of the values, with about equal rows between them."""
    if len(values) <= MOST_EXACT:
        return values
    # A value with a great share of the rows, often 0, takes one quantile and not most of them.
    heavy = np.sort(rows)[::-1][:MOST_EXACT]
    shares = (rows.sum() - np.cumsum(heavy) + heavy) / np.arange(MOST_EXACT, 0, -1)
    reached = np.cumsum(np.minimum(rows, shares[np.argmax(heavy <= shares)]))
    steps = (np.arange(MOST_EXACT) + 0.5) * reached[-1] / MOST_EXACT
    chosen: Array = values[np.unique(np.searchsorted(reached, steps))]
    return chosen
