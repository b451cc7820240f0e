"""What an engine must offer: a table's rows in batches, and a map and reduce over them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from gaintree.arrays import Ints
from gaintree.count.budget import Budget
from gaintree.read.frames import raw_column
from gaintree.read.raw import RawTable

Item = TypeVar("Item")
Value = TypeVar("Value")
Result = TypeVar("Result")

_BATCH_CELLS = 1 << 21
_LEAST_BATCH, _LARGEST_BATCH = 1 << 7, 1 << 17


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of a source."""

    columns: Sequence[Any]  # Arrow arrays, of which any may be dictionary-encoded
    first_row: int | None = None  # from 0, where the source's rows have an order
    keys: Ints | None = None  # a different number for each row, however the rows are partitioned

    def raw(self, heading: RawTable, names: Sequence[str]) -> RawTable:
        """For the readers of table/, in the style of the source."""
        fields = vars(replace(heading, names=names, n_rows=len(self.columns[0]), lines=None))
        fields = fields | {"column": lambda j: raw_column(self.columns[j])}
        return Excerpt(**fields, first_row=self.first_row)


@dataclass(frozen=True, eq=False)
class Excerpt(RawTable):
    first_row: int | None = None

    def place(self, row: int) -> str:
        return "one of its rows" if self.first_row is None else f"row {self.first_row + row + 1}"


class Parts(ABC, Generic[Item]):
    """Items that lie in partitions."""

    @abstractmethod
    def map_reduce(
        self,
        work: str,
        emit: Callable[[Iterator[Item]], Iterable[tuple[int, Value]]],
        reduce: Callable[[int, Iterator[Value]], Result],
        n_keys: int,
    ) -> dict[int, Result]:
        """Run `emit` on each partition, and `reduce` on the values that were given one key."""

    @abstractmethod
    def stored(self, work: str, convert: Callable[[Item], Value]) -> Parts[Value]:
        """The converted items, kept until the source is closed."""


class Source(ABC):
    """A table that is not read into memory."""

    heading: RawTable  # the names, and how the cells are written
    budget: Budget
    # The columns whose type says that they hold categories, with the order of any that have one.
    categories: Mapping[int, Sequence[Any] | None] = {}

    @abstractmethod
    def batches(self, columns: Sequence[int], keyed: bool = False) -> Parts[Batch]: ...

    @abstractmethod
    def commonest(self, column: int, limit: int) -> tuple[Any, Ints]:
        """The spellings with the most rows, as an Arrow array, and those numbers of rows."""

    @contextmanager
    def scratch(self) -> Iterator[Path | None]:
        """An empty folder that every worker can use, if there can be one."""
        yield None


def heading_of(names: Sequence[str], **style: Any) -> RawTable:
    """A table with no rows."""
    return RawTable(names, lambda _: np.empty(0), 0, **style)


def batch_rows(n_columns: int) -> int:
    return min(max(_BATCH_CELLS // max(n_columns, 1), _LEAST_BATCH), _LARGEST_BATCH)
