"""A Spark cluster. Only the DataFrame API is used, with Python objects as rows of bytes."""

from __future__ import annotations

import gc
import pickle
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import Window
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructField, StructType

from gaintree.arrays import Ints
from gaintree.count.budget import Budget
from gaintree.count.source import Batch, Parts, Result, Source, Value, batch_rows, heading_of
from gaintree.count.survey import compact
from gaintree.errors import DataError, GainTreeError, UsageError
from gaintree.notices import progress
from gaintree.read.raw import unique_names

Item = TypeVar("Item")
Pairs = Iterator[tuple[int, Any]]

_PAIR = "key long, value binary"
_MESSAGE_BYTES = 1 << 22  # small values go to the JVM together
_TASKS_PER_CORE = 2


class SparkSource(Source):
    def __init__(self, frame: Any, memory: int) -> None:
        if frame.isStreaming:
            raise UsageError("A streaming DataFrame has no end to learn from. Pass a static one.")
        self.heading = heading_of(unique_names(frame.columns))
        # Names may repeat, or hold dots.
        self.frame = frame.toDF(*(f"c{j}" for j in range(len(frame.columns))))
        self.budget = Budget(memory, n_workers=self.n_cores())
        self.cached: list[Any] = []
        self._held: tuple[dict[int, int], SparkParts[Batch]] | None = None

    def n_cores(self) -> int:
        """For now: executors may come and go."""
        session = self.frame.sparkSession
        if context := getattr(session, "_sc", None):  # Spark Connect has none
            return int(context.defaultParallelism)
        return int(session.conf.get("spark.sql.shuffle.partitions"))

    def close(self) -> None:
        for frame in self.cached:
            frame.unpersist()

    def batches(self, columns: Sequence[int], keyed: bool = False) -> SparkParts[Batch]:
        """The first call names every column that a later one will."""
        if keyed:
            return self._read(columns, keyed)
        # Spark takes longer to hand cells to Python than we take to count them, so it does so once.
        if self._held is None:
            parts = self._read(columns, keyed).stored("Reading the table", _compact)
            self._held = {j: place for place, j in enumerate(columns)}, parts
            return parts
        place_of, parts = self._held
        places, items = [place_of[j] for j in columns], parts.items
        # Each partition sends its own counts, so few are better than many.
        return SparkParts(
            self,
            parts.frame.coalesce(_TASKS_PER_CORE * self.n_cores()),
            lambda held: (Batch([batch.columns[i] for i in places]) for batch in items(held)),
        )

    def _read(self, columns: Sequence[int], keyed: bool) -> SparkParts[Batch]:
        names = [f"c{j}" for j in columns]
        frame = self.frame.select(*names)
        if keyed:
            # Rows that are alike are numbered, and it cannot matter which gets which number.
            content = sql.xxhash64(*(sql.struct(name, sql.isnull(name)) for name in names))
            frame = frame.withColumn("key", content)
            copy = sql.row_number().over(Window.partitionBy("key").orderBy("key"))
            frame = frame.withColumn("key", sql.xxhash64("key", copy))
        return SparkParts(self, frame, partial(_batches, keyed))

    def commonest(self, column: int, limit: int) -> tuple[Any, Ints]:
        counted = self.frame.groupBy(f"c{column}").count()
        found = counted.orderBy(sql.desc("count"), f"c{column}").limit(limit).toArrow()
        return found.column(0).combine_chunks(), np.asarray(found.column(1))


@dataclass(frozen=True)
class SparkParts(Parts[Item]):
    source: SparkSource
    frame: Any
    items: Callable[[Iterator[Any]], Iterator[Item]]  # from a partition's record batches

    def map_reduce(
        self,
        work: str,
        emit: Callable[[Iterator[Item]], Iterable[tuple[int, Value]]],
        reduce: Callable[[int, Iterator[Value]], Result],
        n_keys: int,
    ) -> dict[int, Result]:
        items, n_reducers = self.items, min(int(n_keys), self.source.n_cores())

        def reduced(batches: Iterator[Any]) -> Pairs:
            for key, pairs in groupby(_unpacked(batches), itemgetter(0)):
                yield key, reduce(key, (value for _, value in pairs))

        mapped = _stage(self.frame, lambda batches: emit(items(batches)))
        if hasattr(mapped, "repartitionById"):  # from Spark 4.1; hashes deal few keys unevenly
            shuffled = mapped.repartitionById(n_reducers, sql.col("key").cast("int"))
        else:
            shuffled = mapped.repartition(n_reducers, "key")
        shuffled = shuffled.sortWithinPartitions("key")
        with _explained():
            results = dict(_unpacked(_stage(shuffled, reduced).toArrow().to_batches()))
        progress(work, 1.0)
        return results

    def stored(self, work: str, convert: Callable[[Item], Value]) -> SparkParts[Value]:
        items = self.items
        frame = _stage(self.frame, lambda batches: ((0, convert(i)) for i in items(batches)))
        self.source.cached.append(frame.persist(StorageLevel.MEMORY_AND_DISK))
        return SparkParts(self.source, frame, lambda batches: (v for _, v in _unpacked(batches)))


def with_columns(frame: Any, added: Any, make: Callable[[Batch], Sequence[Any]]) -> Any:
    """The frame with the fields of the Arrow schema `added`, which `make` fills for each batch."""
    own = frame.toDF(*(f"c{j}" for j in range(len(frame.columns))))
    fields = [StructField(f"a{j}", from_arrow_type(kind)) for j, kind in enumerate(added.types)]
    schema = StructType([*own.schema.fields, *fields])

    def extended(batches: Iterator[Any]) -> Iterator[Any]:
        for batch in _rebatched(batches):
            yield pa.record_batch([*batch.columns, *make(Batch(batch.columns))], schema.names)

    return own.mapInArrow(extended, schema).toDF(*frame.columns, *added.names)


def _stage(frame: Any, function: Callable[[Iterator[Any]], Iterable[tuple[int, Any]]]) -> Any:
    """Bad data is a result and not a failure, which Spark would retry and wrap in a stack trace."""

    def packed(batches: Iterator[Any]) -> Iterator[Any]:
        # Spark collects garbage after every task, and would spend longer on Numba's objects
        # than a pass takes. It has just done so, which leaves no garbage to freeze.
        if "numba" in sys.modules and not gc.get_freeze_count():
            gc.freeze()
        keys: list[int] = []
        values: list[bytes] = []
        size = 0
        try:
            for key, value in function(batches):
                keys.append(key)
                values.append(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
                if (size := size + len(values[-1])) > _MESSAGE_BYTES:
                    yield _message(keys, values)
                    keys, values, size = [], [], 0
        except GainTreeError as error:
            keys, values = [-1], [pickle.dumps(error)]
        yield _message(keys, values)

    return frame.mapInArrow(packed, _PAIR)


def _message(keys: list[int], values: list[bytes]) -> Any:
    columns = [pa.array(keys, pa.int64()), pa.array(values, pa.binary())]
    return pa.record_batch(columns, ["key", "value"])


def _unpacked(batches: Iterable[Any]) -> Pairs:
    for batch in batches:
        for key, packed in zip(batch.column(0).to_pylist(), batch.column(1), strict=True):
            value = pickle.loads(packed.as_buffer())
            if isinstance(value, GainTreeError):
                raise value
            yield key, value


def _batches(keyed: bool, batches: Iterator[Any]) -> Iterator[Batch]:
    for batch in _rebatched(batches):
        columns = batch.columns
        yield Batch(columns[:-1], None, np.asarray(columns[-1])) if keyed else Batch(columns)


def _compact(batch: Batch) -> Batch:
    return Batch(list(map(compact, batch.columns)))


def _rebatched(batches: Iterable[Any]) -> Iterator[Any]:
    """Spark's small record batches, joined until they are worth a call to NumPy."""
    held, n_rows = [], 0
    for batch in batches:
        held.append(batch)
        n_rows += batch.num_rows
        if n_rows >= batch_rows(batch.num_columns):
            yield pa.concat_batches(held)
            held, n_rows = [], 0
    if n_rows:
        yield pa.concat_batches(held)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PySparkException as error:
        if missing := re.search(
            r"No module named '(gaintree|numba|numpy|pyarrow|pandas)", str(error)
        ):
            raise DataError(
                f"Spark's executors cannot import {missing[1]}. Install gaintree[spark] there, "
                "and set PYSPARK_PYTHON to that Python before the session starts."
            ) from error
        raise
