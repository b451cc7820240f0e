"""The first pass: each column's spellings with their counts, and a sample of the rows.

The sample is the rows with the lowest hashes of their cells, so it is the same for any order
and any partitioning.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gaintree.arrays import Array, Ints
from gaintree.count.kernels.blocks import hash_texts
from gaintree.count.source import Batch, Source
from gaintree.errors import DataError
from gaintree.read.frames import plain_arrow

# Room for 1,024 numbers that are each written in several ways.
MOST_SPELLINGS = 4096
_SAMPLE_CELLS = 1 << 22
_LEAST_SAMPLE, _LARGEST_SAMPLE = 1 << 10, 1 << 15


class Spellings(NamedTuple):
    """A column's different cells, null included, and the rows that have each."""

    cells: Any  # an Arrow array
    rows: Ints

    @classmethod
    def of(cls, cells: Any, rows: Ints | None = None) -> Spellings:
        different, places = spelled(cells)
        return cls(different, np.bincount(places, rows).astype(np.int64))

    def sorted(self) -> Spellings:
        order = np.asarray(pc.sort_indices(self.cells))
        return Spellings(self.cells.take(order), self.rows[order])


@dataclass(frozen=True, eq=False)
class Survey:
    n_rows: int
    spellings: Sequence[Spellings | None]  # for each column; None past MOST_SPELLINGS
    sample: Sequence[Any]  # for each column, an Arrow array
    hashes: Array  # of the sample's rows, ascending

    def column(self, j: int) -> Survey:
        one = slice(j, j + 1)
        return Survey(self.n_rows, self.spellings[one], self.sample[one], self.hashes)


class Findings(NamedTuple):
    """Of one column."""

    n_rows: int
    spellings: Spellings  # in order
    complete: bool  # or else they are the sample's


def survey(source: Source, columns: Sequence[int]) -> dict[int, Findings]:
    size = min(max(_SAMPLE_CELLS // len(columns), _LEAST_SAMPLE), _LARGEST_SAMPLE)
    emit = partial(_survey_partition, [source.heading.names[j] for j in columns], size)
    found = source.batches(columns).map_reduce(
        "Reading the table", emit, partial(_findings, size), len(columns)
    )
    if not found:
        raise DataError("The table has no rows.")
    return {j: found[place] for place, j in enumerate(columns)}


def plain(cells: Any) -> Any:
    """An Arrow array, not as a dictionary and of a type that every kernel takes."""
    if pa.types.is_dictionary(cells.type):
        return cells.dictionary_decode()
    cells = plain_arrow(cells)
    if isinstance(cells, pa.ExtensionArray):
        return cells.storage
    return cells.cast(pa.float64()) if pa.types.is_null(cells.type) else cells


def spelled(cells: Any) -> tuple[Any, Ints]:
    """Different cells, null included, and each row's place among them."""
    if not pa.types.is_dictionary(cells.type) or cells.null_count:
        cells = pc.dictionary_encode(plain(cells), null_encoding="encode")
    return cells.dictionary, np.asarray(cells.indices)


def compact(cells: Any) -> Any:
    """As a dictionary with narrow indices, if cells repeat enough for that to be smaller."""
    if pa.types.is_nested(cells.type):
        return cells
    head = plain(cells[:MOST_SPELLINGS])
    if 2 * len(pc.unique(head)) > len(head):
        return cells
    different, places = spelled(cells)
    places = places.astype(np.min_scalar_type(-len(different)))
    return pa.DictionaryArray.from_arrays(places, different)


def scrambled(keys: Array) -> Array:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), on uint64."""
    keys = (keys ^ (keys >> 30)) * 0xBF58476D1CE4E5B9
    keys = (keys ^ (keys >> 27)) * 0x94D049BB133111EB
    mixed: Array = keys ^ (keys >> 31)
    return mixed


def _survey_partition(
    names: Sequence[str], size: int, batches: Iterator[Batch]
) -> Iterator[tuple[int, Survey]]:
    so_far = None
    for batch in batches:
        found = _survey_batch(names, size, batch, so_far)
        so_far = found if so_far is None else _merged(size, so_far, found)
    if so_far is not None:
        yield from ((j, so_far.column(j)) for j in range(len(names)))


def _findings(size: int, _: int, parts: Iterator[Survey]) -> Findings:
    whole = reduce(partial(_merged, size), parts)
    spellings = whole.spellings[0] or Spellings.of(whole.sample[0])
    return Findings(whole.n_rows, spellings.sorted(), whole.spellings[0] is not None)


def _survey_batch(names: Sequence[str], size: int, batch: Batch, so_far: Survey | None) -> Survey:
    hashes, spellings = np.zeros(len(batch.columns[0]), np.uint64), []
    for j, cells in enumerate(batch.columns):
        if pa.types.is_nested(cells.type):
            raise DataError(
                f"Column {names[j]!r} holds lists or records. Leave it out with --ignore."
            )
        tallied, own = so_far is None or so_far.spellings[j] is not None, None
        if tallied or not _is_number(cells):
            different, places = spelled(cells)
            if tallied and len(different) <= MOST_SPELLINGS:
                own = Spellings(different, np.bincount(places))
            hashes ^= _hashes(different).take(places)
        else:
            hashes ^= _hashes(cells)
        spellings.append(own)
        hashes *= 0x9E3779B97F4A7C15
        hashes ^= hashes >> 32
    hashes = scrambled(hashes)
    rows = np.arange(len(hashes))
    if so_far is not None and len(so_far.hashes) == size:
        rows = np.flatnonzero(hashes < so_far.hashes[-1])
    rows = rows[_lowest(hashes[rows], size)]
    sample = [plain(cells.take(rows)) for cells in batch.columns]
    return Survey(len(hashes), spellings, sample, hashes[rows])


def _is_number(cells: Any) -> bool:
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def _hashes(cells: Any) -> Array:
    if _is_number(cells):
        return np.asarray(cells.cast(pa.float64(), safe=False)).view(np.uint64)
    if pa.types.is_timestamp(cells.type):  # engines differ in unit and zone, but not in instant
        return _hashes(cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64()))
    if pa.types.is_duration(cells.type):
        return _hashes(cells.cast(pa.duration("us"), safe=False).cast(pa.int64()))
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        cells = pa.array(map(str, cells.to_pylist()), pa.string())
    texts = cells.cast(pa.large_binary()).fill_null(b"")
    _, ends, characters = texts.buffers()
    bounds = np.frombuffer(ends, np.int64)[texts.offset :][: len(texts) + 1].copy()
    hashes = np.empty(len(texts), np.uint64)
    hash_texts(np.frombuffer(characters, np.uint8).copy(), bounds, hashes)
    return hashes


def _lowest(hashes: Array, size: int) -> Ints:
    return np.unique(hashes, return_index=True)[1][:size]


def _merged(size: int, first: Survey, second: Survey) -> Survey:
    hashes = np.concatenate((first.hashes, second.hashes))
    rows = _lowest(hashes, size)
    pairs = zip(first.sample, second.sample, strict=True)
    return Survey(
        first.n_rows + second.n_rows,
        list(map(_joined, first.spellings, second.spellings)),
        [pa.concat_arrays(pair).take(rows) for pair in pairs],
        hashes[rows],
    )


def _joined(first: Spellings | None, second: Spellings | None) -> Spellings | None:
    if first is None or second is None:
        return None
    cells = pa.concat_arrays([first.cells, second.cells])
    joined = Spellings.of(cells, np.concatenate((first.rows, second.rows)))
    return joined if len(joined.rows) <= MOST_SPELLINGS else None
