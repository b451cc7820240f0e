"""From a table's values to ranks, sorted once for the whole fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.kernels.ranks import bin_rows, rank_rows
from gaintree.count.kernels.tallies import CLASS_SHIFT, DIVIDED, MAX_RANK, pack, rank_of, row_of
from gaintree.count.ranks import few_ranks, list_tallies, row_tallies, sort_keys
from gaintree.errors import DataError
from gaintree.learn.kernels.records import COLUMN, N_BINS, Encoded
from gaintree.limits import MAX_TREE_COUNTS
from gaintree.schema import BLANK_INT, Attribute
from gaintree.table.examples import Examples
from gaintree.table.table import SparseColumns, Table
from gaintree.threads import thread_map

# A column is counted if its codes fit a byte and its histogram is this small.
_MOST_BINS = 768
_ROWS_A_BIN = 4  # numbers are counted only if there are this many rows for each bin
_LISTS_A_SORT = 6  # sorting a node's rows takes as long as splitting this many of its lists
_LEAST_BINNED, _MOST_BINNED_CLASSES = 5_000, 16  # rows, and classes
_PIECE, _SPARSE_PIECE = 1 << 13, 1 << 17
# C4.5 calls a column many-valued from this many values a row.
_MANY_VALUED = 0.3


@dataclass(frozen=True)
class Encoding:
    data: Encoded
    rows: Ints  # (rows,) tallies without a rank
    listed: Ints  # the listed columns' sorted tallies, one column after the other
    has_blanks: bool
    quantities: Floats | None = None  # (rows,) a numeric target


def describe_columns(
    attributes: Sequence[Attribute], n_values: Sequence[int] | Ints, n_classes: int, weight: float
) -> Array:
    """What the scorer needs to know of each column, as COLUMN records."""
    columns = np.zeros(len(attributes), COLUMN)
    columns["n_values"] = n_values
    columns["nominal"] = nominal = np.array([a.kind == "nominal" for a in attributes], bool)
    if nominal.any():
        columns["ordered"] = [attribute.ordered for attribute in attributes]
        sizes = (columns["n_values"] + 1) * nominal
        columns["subset_start"] = np.cumsum(sizes) - sizes
        columns["many_valued"] = nominal & (columns["n_values"] > _MANY_VALUED * weight - 1e-6)
        if sizes.max() * n_classes > MAX_TREE_COUNTS:
            raise DataError(
                f"Column {attributes[sizes.argmax()].name!r} has too many values to count for "
                f"{n_classes:,} classes. Leave it out with --ignore."
            )
    return columns


def distinct_values(table: Table, column: int) -> Array:
    """A number or date column's values in order: rank r is at r - 1."""
    if isinstance(table.columns, SparseColumns):
        matrix = table.columns.matrix
        values = matrix.data[matrix.indptr[column] : matrix.indptr[column + 1]]
        values = np.append(values, 0.0) if len(values) < table.n_rows else values
    else:
        values = table.columns[column]
    values = np.sort(values)
    if values.dtype.kind == "f":
        # 0 and -0 are one value. Whatever the order of the rows, it is spelled -0 if any row is.
        zeros = values[np.searchsorted(values, 0) : np.searchsorted(values, 0, side="right")]
        zeros[:1] = -0.0 if np.signbit(zeros).any() else 0.0
        values = values[: np.searchsorted(values, np.nan)]
    else:
        values = values[np.searchsorted(values, BLANK_INT, side="right") :]
    is_new = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_new[1:])
    return values if is_new.all() else values[is_new]


def encode(
    examples: Examples, weight: float, n_threads: int, n_drawn: int = 0, bins: bool = False
) -> Encoding:
    """`n_drawn` is as in Rules. With `bins`, a large node need not try every cut."""
    rows = row_tallies(examples.labels)
    if isinstance(examples.features.columns, SparseColumns):
        encoding = _encode_sparse(examples, rows, weight)
    else:
        encoding = _encode_dense(examples, rows, weight, n_threads, n_drawn, bins)
    if examples.quantities is not None:
        for tallies in (encoding.rows, encoding.listed):
            tallies |= DIVIDED << CLASS_SHIFT
    return replace(encoding, quantities=examples.quantities)


def _encode_dense(
    examples: Examples, rows: Ints, weight: float, n_threads: int, n_drawn: int, bins: bool
) -> Encoding:
    table, n_rows, n_classes = examples.features, examples.n_rows, max(examples.n_classes, 2)
    n_values = [len(attribute.values) for attribute in table.attributes]
    most_counted = min(_MOST_BINS // n_classes, 256) - 1
    most_numbers = min(most_counted, n_rows // (_ROWS_A_BIN * n_classes) - 1)

    def count_column(j: int) -> Array | None:
        """Each row's rank, if the column has few enough values."""
        cells = table.columns[j]
        if table.attributes[j].is_nominal:
            return cells.astype(np.uint8) + np.uint8(1) if n_values[j] <= most_counted else None
        if most_numbers < 1 or not (found := few_ranks(sort_keys(cells), most_numbers)):
            return None
        n_values[j], own = found
        return own

    def sort_column(slot: int) -> None:
        j, tallies = others[slot], lists[slot] if is_listed else np.empty(n_rows, np.int64)
        if table.attributes[j].is_nominal:
            tallies[:] = pack(table.columns[j].astype(np.int64) + 1, np.zeros(1, np.int64), rows)
            tallies.sort()
        else:
            keys = sort_keys(table.columns[j])
            n_values[j] = list_tallies(keys, rows, examples.n_classes, tallies)
        if not is_listed:
            rank_rows(tallies, ranks[slot])
        if is_binned and not table.attributes[j].is_nominal:
            codes[j] = bins_by_row = np.empty(n_rows, np.uint8)
            n_bins[j] = bin_rows(tallies, bins_by_row, first_ranks[slot])

    codes = thread_map(count_column, len(n_values), n_threads)
    counted = np.array([own is not None for own in codes], bool)
    others = np.flatnonzero(~counted).tolist()
    is_binned = bins and n_classes <= _MOST_BINNED_CLASSES and n_rows >= _LEAST_BINNED
    is_listed = not (is_binned or 0 < _LISTS_A_SORT * n_drawn <= len(n_values))
    n_bins = np.where(counted, np.add(n_values, 1), 0)
    lists = np.empty((len(others) if is_listed else 0, n_rows), np.int64)
    ranks = np.empty((len(others) - len(lists), n_rows), np.int32)
    first_ranks = np.empty((len(others) if is_binned else 0, N_BINS + 1), np.int32)
    thread_map(sort_column, len(others), n_threads)

    columns = describe_columns(table.attributes, n_values, examples.n_classes, weight)
    columns["counted"], columns["slot"][others] = counted, range(len(others))
    columns["n_bins"], columns["first_bin"] = n_bins, np.cumsum(n_bins) - n_bins
    columns["code_slot"] = np.cumsum(n_bins > 0) - 1
    by_column = np.array([own for own in codes if own is not None], np.uint8).reshape(-1, n_rows)
    codes.clear()
    ranks = _by_row(ranks) if len(first_ranks) else ranks
    not_sparse = np.empty(0, np.int32), np.empty(0, np.int64)
    data = Encoded(columns, _by_row(by_column), by_column, ranks, first_ranks, *not_sparse)
    has_blanks = not (by_column.all() and ranks.all() and rank_of(lists[:, 0]).all())
    return Encoding(data, rows, lists.reshape(-1), has_blanks)


def _by_row(codes: Array) -> Array:
    """Transposed, in pieces that stay in the processor's cache."""
    by_row = np.empty(codes.shape[::-1], codes.dtype)
    for start in range(0, len(by_row), _PIECE):
        for slot, column in enumerate(codes[:, start : start + _PIECE]):
            by_row[start : start + _PIECE, slot] = column
    return by_row


def _encode_sparse(examples: Examples, rows: Ints, weight: float) -> Encoding:
    table = examples.features
    assert isinstance(table.columns, SparseColumns)
    matrix, n_columns = table.columns.matrix, len(table.attributes)
    listed, n_ranks = np.empty(matrix.nnz, np.int64), 0
    sizes, zero_rank = np.empty((2, n_columns), np.int64)
    # A few columns at a time, so that the sort's arrays stay small.
    starts = np.flatnonzero(np.diff(matrix.indptr[:-1] // _SPARSE_PIECE, prepend=-1)).tolist()
    for start, stop in pairwise([*starts, n_columns]):
        ends = matrix.indptr[start : stop + 1]
        stored = slice(ends[0], ends[-1])
        ranks, row, sizes[start:stop], zero_rank[start:stop] = _sparse_ranks(
            matrix.data[stored], matrix.indices[stored], ends - ends[0], len(rows)
        )
        listed[stored] = pack(ranks + n_ranks, np.zeros(1, np.int64), rows[row])
        n_ranks += int(sizes[start:stop].sum())
        if n_ranks > MAX_RANK + 1:
            raise DataError(f"A sparse table can hold up to {MAX_RANK:,} different values in all.")

    columns = describe_columns(table.attributes, sizes - 1, examples.n_classes, weight)
    columns["first_rank"], columns["zero_rank"] = np.cumsum(sizes) - sizes, zero_rank
    data = Encoded(
        columns,
        np.empty((len(rows), 0), np.uint8),
        np.empty((0, len(rows)), np.uint8),
        np.empty((0, len(rows)), np.int32),
        np.empty((0, 0), np.int32),
        np.repeat(np.arange(n_columns, dtype=np.int32), sizes),
        np.bincount(matrix.indices, minlength=len(rows)),
    )
    return Encoding(data, rows, listed, bool(np.isnan(matrix.data).any()))


def _sparse_ranks(values: Floats, row: Ints, ends: Ints, n_rows: int) -> tuple[Ints, ...]:
    """In one run through some columns: each stored cell's rank, in order, and its row.

    Then, for each column, its number of ranks and the one that its zeros have among them.
    """
    n_columns = len(ends) - 1
    # One zero a column stands for those that are not stored. A full column may have no zero, so
    # there a value of its own stands in.
    stand_ins, is_full = np.zeros(n_columns), np.diff(ends) == n_rows
    stand_ins[is_full] = values[ends[:-1][is_full]]
    column = np.repeat(np.arange(n_columns, dtype=np.int32), np.diff(ends) + 1)
    values, row = np.insert(values, ends[:-1], stand_ins), np.insert(row, ends[:-1], -1)
    order = np.lexsort((values, ~np.isnan(values), column))
    values, row = values[order], row[order]

    # Each column's ranks start with one for blanks, whether it has any or not.
    starts, known = ends[:-1] + np.arange(n_columns), ~np.isnan(values)
    rises = np.append(False, values[1:] != values[:-1]).astype(np.int64) * known
    rises[starts] = 1 + known[starts]
    ranks = np.cumsum(rises) - 1
    first_rank = ranks[starts] - known[starts]
    sizes = np.diff(first_rank, append=ranks[-1] + 1)
    return ranks[row >= 0], row[row >= 0], sizes, ranks[row < 0] - first_rank


@dataclass(frozen=True)
class RowRanks:
    """What C4.5's raising needs of an encoding, which the grower uses up."""

    examples: Examples
    data: Encoded
    ranks: Array
    row_start: Ints


def row_ranks(examples: Examples, encoding: Encoding) -> RowRanks:
    rows, listed, data = encoding.rows, encoding.listed, encoding.data
    if len(data.n_stored):
        ranks = rank_of(listed)[np.argsort(row_of(listed), kind="stable")].astype(np.int32)
        return RowRanks(examples, data, ranks, np.append(0, np.cumsum(data.n_stored)))
    ranks = np.empty(len(listed), np.int32)
    for start in range(0, len(listed), len(rows)):
        rank_rows(listed[start : start + len(rows)], ranks[start:])
    return RowRanks(examples, data, ranks, np.empty(0, np.int64))
