"""Each row's bin in each column, made without a look at the class. A blank has a bin of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.binned.cuts import bin_count, cuts_by_size
from gaintree.count.binned.kernels import find_bins
from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_JOINT_SPARSE_CELLS
from gaintree.notices import progress
from gaintree.schema import BLANK_CODE, Attribute
from gaintree.table.examples import Examples
from gaintree.table.table import SparseColumns, Table, is_blank
from gaintree.table.weights import are_whole
from gaintree.threads import thread_map

# A column with no more values than these keeps them all as its coarse bins.
_FEW_CATEGORIES, _FEW_NUMBERS = 12, 8
_COMMONEST, _QUARTILES = 7, 4
_MOST_BINS = int(np.iinfo(np.int16).max)
_THREADED_ROWS = 20_000  # below this, binning a column is mostly Python, which threads slow down


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    codes: Ints  # (rows,) int16
    sizes: Floats  # (bins,) observations, above 0
    n_ordered: int  # so many of the first bins are in an order; the blank's comes after them
    is_cut: bool = False  # whether those are ranges, and not single values

    @cached_property
    def coarse(self) -> Ints:
        """(bins,) the quartile of each, or its place among the commonest values and the rest."""
        n_bins = len(self.sizes)
        if self.is_cut:
            cuts = cuts_by_size(self.sizes[: self.n_ordered], _QUARTILES, with_tails=False)
            quartiles = cuts.searchsorted(np.arange(n_bins))
            quartiles[self.n_ordered :] += 1
            return quartiles
        if self.n_ordered or n_bins <= _FEW_CATEGORIES:
            return np.arange(n_bins)
        coarse = np.full(n_bins, _COMMONEST)
        coarse[np.sort(np.argsort(-self.sizes, kind="stable")[:_COMMONEST])] = range(_COMMONEST)
        return coarse

    def mid_ranks(self) -> Floats:
        """(ordered bins,) the share of the known rows that lie below the middle of each."""
        sizes = self.sizes[: self.n_ordered]
        ranks: Floats = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        return ranks


@dataclass(frozen=True, eq=False)
class BinnedTable:
    examples: Examples
    columns: Sequence[BinnedColumn]
    codes: Ints  # (columns, rows) int16
    coarse: Array  # (columns, rows) uint8
    widths: Ints  # (columns,) the number of coarse bins


def binned_table(examples: Examples, n_threads: int = 1, *, finely: bool = True) -> BinnedTable:
    """Unless `finely`, a number has only its coarse bins."""
    check_joint(examples)
    table = examples.features
    shape = len(table.attributes), table.n_rows
    codes, coarse = np.empty(shape, np.int16), np.empty(shape, np.uint8)

    def one(j: int) -> BinnedColumn:
        progress("Binning", j / len(codes))
        column = binned_column(
            *column_of(table, j), examples.copies, None if finely else _QUARTILES, finely
        )
        codes[j] = column.codes
        column = BinnedColumn(codes[j], column.sizes, column.n_ordered, column.is_cut)
        if column.coarse[-1] + 1 == len(column.sizes):
            coarse[j] = column.codes
        else:
            column.coarse.astype(np.uint8).take(column.codes, out=coarse[j], mode="clip")
        return column

    columns = thread_map(one, len(codes), n_threads if table.n_rows >= _THREADED_ROWS else 1)
    progress("Binning", 1)
    return BinnedTable(examples, columns, codes, coarse, coarse.max(axis=1).astype(np.int64) + 1)


def quarters_of(examples: Examples) -> tuple[tuple[str, ...], Examples]:
    """The names of a numeric target's quarters, if it is one, and the examples with classes."""
    classed = examples.in_quarters()
    return tuple(map(str, classed.target.values)) if examples.schema.is_quantity else (), classed


def check_joint(examples: Examples) -> None:
    """Refuse a table whose columns cannot be scored together."""
    table = examples.features
    if examples.copies is not None and not are_whole(examples.copies):
        raise UsageError(
            "Scoring columns together allows for chance, so --copies must be whole numbers. "
            "Give shares as --weights."
        )
    n_cells = table.n_rows * len(table.attributes)
    if isinstance(table.columns, SparseColumns) and n_cells > MAX_JOINT_SPARSE_CELLS:
        raise DataError(
            f"To score its columns together, a sparse table may have {MAX_JOINT_SPARSE_CELLS:,} "
            f"rows times columns, and this has {n_cells:,}. First keep the best "
            f"{MAX_JOINT_SPARSE_CELLS // table.n_rows:,} columns, by rank or GainSelector."
        )


def column_of(table: Table, j: int) -> tuple[Attribute, Array]:
    """A sparse table's columns have two values, as they do in a ranking."""
    attribute, cells = table.attributes[j], table.columns[j]
    if not isinstance(table.columns, SparseColumns):
        return attribute, cells
    codes = np.where(np.isnan(cells), BLANK_CODE, cells != 0).astype(np.int8)
    return Attribute(attribute.name, "nominal", ("absent", "present")), codes


def binned_column(
    attribute: Attribute,
    cells: Array,
    copies: Floats | None,
    n_bins: int | None = None,
    with_tails: bool = True,
) -> BinnedColumn:
    """Unless `n_bins` is given, the quartiles are among a number's cuts."""
    if attribute.is_nominal and not attribute.ordered:
        return _by_category(cells, copies)
    blank = is_blank(attribute, cells)
    cells = np.ascontiguousarray(cells, np.float64 if attribute.kind == "numeric" else np.int64)
    known = ~blank if blank.any() else slice(None)
    values, sizes = _values_and_sizes(cells[known], None if copies is None else copies[known])
    codes = np.zeros(len(cells), np.int16)
    few = len(values) <= (_FEW_CATEGORIES if attribute.is_nominal else _FEW_NUMBERS)
    if len(values) > 1:
        n_bins = n_bins or 4 * max((bin_count(sizes.sum()) + 2) // 4, 1)
        cuts = np.arange(len(values) - 1) if few else cuts_by_size(sizes, n_bins, with_tails)
        ends = np.full(1 << len(cuts).bit_length(), len(values) - 1)
        ends[: len(cuts)] = cuts
        find_bins(cells, values[ends[_heap_order(len(ends))]], codes)
        sizes = np.add.reduceat(sizes, np.concatenate([[0], cuts + 1]))
    n_ordered = len(sizes)
    if not isinstance(known, slice):
        codes[blank] = n_ordered
        sizes = np.append(sizes, blank.sum() if copies is None else copies[blank].sum())
    return BinnedColumn(codes, sizes, n_ordered, not few)


def joint_codes(columns: Sequence[Array]) -> Ints:
    """(rows,) a number from 0, with no gaps, for each mix of codes that some row has."""
    joint = np.zeros(len(columns[0]), np.intp)
    for codes in columns:
        joint = joint * (int(codes.max()) + 1) + codes
        if joint.max() < 4 * len(joint):
            joint = (np.cumsum(np.bincount(joint) > 0) - 1)[joint]
        else:
            joint = np.unique(joint, return_inverse=True)[1]
    return joint


@cache
def _heap_order(size: int) -> Ints:
    """For each place in a heap from 1, the edge that it holds. `size` is a power of 2."""
    steps = (size >> level for level in range(size.bit_length() - 1))
    return np.concatenate([[0], *(np.arange(step // 2 - 1, size, step) for step in steps)])


def _values_and_sizes(cells: Array, copies: Floats | None) -> tuple[Array, Floats]:
    if copies is not None:
        values, value = np.unique(cells, return_inverse=True)
        return values, np.bincount(value, copies).astype(np.float64)
    cells = np.sort(cells)
    is_last = np.ones(len(cells), bool)
    np.not_equal(cells[1:], cells[:-1], out=is_last[:-1])
    if is_last.all():
        return cells, np.ones(len(cells))
    return cells[is_last], np.diff(np.flatnonzero(is_last), prepend=-1).astype(np.float64)


def _by_category(cells: Ints, copies: Floats | None) -> BinnedColumn:
    """Among many values, those that only one row has tell nothing apart, and share a bin."""
    shifted = np.add(cells, 1, dtype=np.intp)
    sizes = np.bincount(shifted, copies).astype(np.float64)
    if not sizes[0] and len(sizes) < _MOST_BINS and sizes[1:].min() > 1:
        return BinnedColumn(cells.astype(np.int16), sizes[1:], 0)
    own = np.flatnonzero(sizes > (np.count_nonzero(sizes) > _FEW_CATEGORIES))
    own = np.sort(own[np.argsort(-sizes[own], kind="stable")[: _MOST_BINS - 1]])
    own = np.roll(own, -int(0 in own[:1]))  # the blank goes last
    bins = np.full(len(sizes), len(own), np.int16)
    bins[own] = np.arange(len(own))
    pooled = np.bincount(bins, sizes).astype(np.float64)
    return BinnedColumn(bins[shifted], pooled[pooled > 0], 0)
