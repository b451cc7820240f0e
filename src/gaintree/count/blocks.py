"""Coded rows, and their counts by node, column, value and class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from gaintree.arrays import Array, Bools, Floats, Ints
from gaintree.count.kernels.blocks import add_rows
from gaintree.schema import BLANK_INT, Attribute, Schema
from gaintree.table.table import Table


@dataclass(frozen=True, eq=False)
class Block:
    """Rows that each have a class and a weight above 0."""

    codes: Array  # (columns, rows) a category's code or a number's place in order; -1 is blank
    labels: Ints
    weights: Floats | None = None  # already scaled
    keys: Array | None = None  # uint64, for a forest's draws
    first_row: int | None = None  # of its batch, where the source's rows have an order
    quantities: Floats | None = None  # a numeric target

    def __len__(self) -> int:
        return len(self.labels)

    def __reduce__(self) -> tuple[Any, ...]:
        """Blocks are stored and sent as pickles, in which a column of small codes takes a byte."""
        wide = self.codes.max(axis=1, initial=0) > np.iinfo(np.int8).max
        others = self.labels, self.weights, self.keys, self.first_row, self.quantities
        return _unpickled, (wide, self.codes[wide], self.codes[~wide].astype(np.int8), *others)

    def take(self, rows: Ints) -> Block:
        others = self.weights, self.keys, self.quantities
        weights, keys, quantities = (None if a is None else a[rows] for a in others)
        return Block(
            self.codes.take(rows, axis=1), self.labels[rows], weights, keys, None, quantities
        )

    @staticmethod
    def joined(blocks: Sequence[Block]) -> Block:
        fields = zip(
            *((b.codes, b.labels, b.weights, b.keys, None, b.quantities) for b in blocks),
            strict=True,
        )
        arrays: list[Any] = [None if f[0] is None else np.concatenate(f, axis=-1) for f in fields]
        return Block(*arrays)


def _unpickled(wide: Bools, large: Array, small: Array, *others: Any) -> Block:
    codes = np.empty((len(wide), large.shape[1]), large.dtype)
    codes[wide], codes[~wide] = large, small
    return Block(codes, *others)


def code_type(n_codes: Iterable[int]) -> type[np.signedinteger[Any]]:
    """For a table whose columns have these numbers of codes."""
    return np.int16 if max(n_codes) < 2**15 else np.int32


class Histogram(NamedTuple):
    """The places of one node's histogram that are not 0."""

    places: Ints
    sums: Array


@dataclass(frozen=True, eq=False)
class Layout:
    """What workers know of a table: the shape of its codes, and none of its text."""

    nominal: tuple[bool, ...]
    ordered: tuple[bool, ...]
    n_codes: tuple[int, ...]
    n_classes: int  # 0 for a quantity, whose sums are of w, w·d and w·d² for d = value - centre
    # Rows are counted beside the classes, where their weights do not tell their number.
    weighted: bool

    @property
    def width(self) -> int:
        return (self.n_classes or 3) + self.weighted

    @cached_property
    def starts(self) -> Ints:
        """Each column's first line in a histogram, which is its blanks', and then the end."""
        return np.cumsum([0, *(n + 1 for n in self.n_codes)])

    @property
    def node_size(self) -> int:
        return int(self.starts[-1]) * self.width

    @cached_property
    def schema(self) -> Schema:
        """Of the codes as a table of their own, whose numbers are the places in order."""

        def categories(n: int, ordered: bool = False) -> Attribute:
            return Attribute("", "nominal", cast(tuple[int, ...], range(n)), ordered=ordered)

        attributes = (
            categories(n, ordered) if nominal else Attribute("", "integer")
            for nominal, ordered, n in zip(self.nominal, self.ordered, self.n_codes, strict=True)
        )
        return Schema(
            tuple(attributes),
            categories(self.n_classes) if self.n_classes else Attribute("", "numeric"),
        )

    def values(self, column: int) -> Ints:
        return np.arange(self.n_codes[column], dtype=np.int64)

    def table(self, codes: Array) -> Table:
        """Codes under `schema`."""
        columns = [
            own if self.nominal[j] else np.append(self.values(j), BLANK_INT)[own]
            for j, own in enumerate(codes)
        ]
        return Table(self.schema.attributes, columns, codes.shape[1])

    def count(
        self,
        n_slots: int,
        placed: Iterable[tuple[Block, Ints, Ints]],
        centres: Floats | None = None,
    ) -> Iterator[tuple[int, Histogram]]:
        """Each slot's counts, from blocks with some of their rows and those rows' slots."""
        sums = np.zeros(n_slots * self.node_size)
        for block, rows, slots in placed:
            places, ones = slots * self.node_size, np.ones(len(rows))
            weights = ones if block.weights is None else block.weights[rows]
            shape = self.starts, self.width, sums
            add_rows(block.codes, rows, places + block.labels[rows], weights, *shape)
            if block.quantities is not None and centres is not None:
                excess = block.quantities[rows] - centres[slots]
                add_rows(block.codes, rows, places + 1, weights * excess, *shape)
                add_rows(block.codes, rows, places + 2, weights * excess**2, *shape)
            if self.weighted:
                add_rows(block.codes, rows, places + self.width - 1, ones, *shape)
        for slot, own in enumerate(sums.reshape(n_slots, -1)):
            if len(places := np.flatnonzero(own)):
                yield slot, Histogram(_narrow(places), _narrow(own[places]))

    def histograms(self, parts: Iterable[Histogram]) -> list[Floats]:
        """For each column, (blank and codes, width): the sum of the partitions' counts."""
        sums = np.zeros(self.node_size)
        for part in parts:
            sums[part.places] += part.sums
        return np.split(sums.reshape(-1, self.width), self.starts[1:-1])


def _narrow(numbers: Array) -> Array:
    """In as few bytes as hold them exactly, since counts are what travels."""
    if (most := numbers.max()) >= 2**32 or numbers.min() < 0:
        return numbers
    whole = numbers.astype(np.min_scalar_type(int(most)))
    return whole if (whole == numbers).all() else numbers
