"""A source's columns as it holds them, before their kinds are settled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from gaintree.arrays import Array, Bools, Floats, Ints, packed
from gaintree.errors import DataError, suggest
from gaintree.notices import listing
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.schema import BLANK_CODE, BLANK_INT, Attribute

SAMPLE = 200  # spellings that show what a column holds
_FIRST_ROWS = 10_000  # often have every spelling


class Column(NamedTuple):
    """A column whose kind is settled."""

    attribute: Attribute
    cells: Array


@dataclass(frozen=True, eq=False)
class Spelled:
    """Cells as codes into their spellings, so that each spelling is looked at once.

    A spelling is text or any Python value. It may be listed twice, or be in no row.
    """

    codes: Ints  # -1 for a null
    spellings: Sequence[Any]
    categorical: bool = False  # the source says that these are categories
    declared: bool = False  # and lists them
    ordered: bool = False  # from the least to the greatest

    def sample(self) -> Sequence[Any]:
        return self.spellings[:: max(1, len(self.spellings) // SAMPLE)]

    def bare_numbers(self) -> Floats | None:
        """The cells, where there is a quick way to see that they are numbers like -1.5."""
        return None

    def counts(self) -> Ints:
        """The rows of each spelling."""
        shifted = np.add(self.codes, 1, dtype=np.intp)
        return np.bincount(shifted, minlength=len(self.spellings) + 1)[1:]

    def used(self) -> Bools:
        """Whether each spelling is in a row."""
        if len(self.spellings) < _FIRST_ROWS < len(self.codes):
            in_first = Spelled(self.codes[:_FIRST_ROWS], self.spellings).used()
            if in_first.all():
                return in_first
        return self.counts() > 0

    def spread(self, of_spellings: Array, null: float) -> Array:
        """For each row, the item of its spelling."""
        spread: Array = np.append(of_spellings, np.array(null, of_spellings.dtype))[self.codes]
        return spread

    def first_row(self, spellings: Sequence[int] | Ints) -> int:
        return int(np.isin(self.codes, spellings).argmax())


@dataclass(frozen=True, eq=False)
class SparseColumns:
    """Numeric columns held as a SciPy matrix, which is converted only to the form that is used."""

    given: Any

    @cached_property
    def matrix(self) -> Any:
        """CSC of float64 in canonical form, with no stored zeros."""
        from scipy.sparse import csc_array

        matrix = csc_array(self.given, dtype=np.float64)
        if not (matrix.has_canonical_format and matrix.data.all()):
            matrix = matrix.copy()
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        return matrix

    @cached_property
    def by_row(self) -> Any:
        """CSR of any real type. Entries for one cell add up."""
        return self.given.tocsr()

    def __len__(self) -> int:
        return int(self.given.shape[1])

    def __getitem__(self, column: int) -> Floats:
        """One column, made dense."""
        stored = slice(*self.matrix.indptr[column : column + 2])
        cells = np.zeros(self.matrix.shape[0])
        cells[self.matrix.indices[stored]] = self.matrix.data[stored]
        return cells


class Stored(NamedTuple):
    """Some lines of a compressed matrix, as kernels take them: its rows in CSR, or else columns."""

    starts: Ints  # (lines + 1,) each line's slice of the other two arrays
    places: Ints  # along the line
    values: Array


def stored_part(matrix: Any, lines: slice) -> Stored:
    starts = matrix.indptr[lines.start : lines.stop + 1].astype(np.int64)
    own, kind = slice(starts[0], starts[-1]), np.float32 if matrix.dtype == np.float32 else float
    return Stored(
        starts - starts[0], packed(matrix.indices[own], np.int32), packed(matrix.data[own], kind)
    )


# An array holds numbers, booleans or dates. It is masked if it has nulls that its type lacks.
RawColumn = Column | Spelled | Array


@dataclass(frozen=True, eq=False)
class RawTable:
    names: Sequence[str]
    # Called only for the columns that are wanted, so a column that is left out cannot fail.
    column: Callable[[int], RawColumn]
    n_rows: int
    options: ReadOptions = AS_FOUND
    # People type into text files and spreadsheets, so spaces, case and `?` get their allowance.
    hand_typed: bool = False
    delimiter: str = ""
    lines: Ints | None = None  # (rows,) where each row starts in its file, from 1
    named: bool = True  # False where the names are made up: an array, a file with no header
    weights: Floats | None = None
    pandas_index: Any = None
    # All the columns at once, where they are all float64: (columns, rows).
    numbers: Array | SparseColumns | None = None
    widened: bool = False  # they came as float32

    def index(self, name: str) -> int:
        if name not in self.names:
            hint = suggest(name, self.names) or f" The columns are {listing(self.names, 8)}."
            if set(name.split(", ")) <= set(self.names):
                hint = " Write a list of names with no space after its commas."
            raise DataError(f"There is no column {name!r}.{hint}")
        return self.names.index(name)

    def indices(self, names: str | Iterable[str]) -> set[int]:
        wanted = [names] if isinstance(names, str) else list(map(str, names))
        places = dict(zip(self.names, count())) if wanted else {}
        return {places[name] if name in places else self.index(name) for name in wanted}

    def place(self, row: int) -> str:
        """Where a user finds a row."""
        return f"row {row + 1}" + ("" if self.lines is None else f" (line {self.lines[row]})")

    def way_out(self, row: int) -> str:
        """A sentence for a row at fault, if it stands where titles and notes do."""
        if not self.hand_typed or self.lines is None:
            return ""
        if row < 2:
            return " If the line is no data, --skip-rows leaves it out."
        is_low = row >= self.n_rows - 10
        return " If the table ends above it, --skip-footer leaves lines out." if is_low else ""

    def verbatim(self, index: int) -> list[Any]:
        return verbatim(self.column(index))


def verbatim(column: RawColumn) -> list[Any]:
    """A column's cells as the source has them: text for a text file. A null is None."""
    if isinstance(column, Column):
        attribute, cells = column
        if attribute.is_nominal:
            column = Spelled(np.maximum(cells, -1), attribute.values)
        else:
            known = np.ma.array(cells, mask=(cells != cells) | (cells == BLANK_INT)).tolist()
            return [None if cell is None else attribute.format(cell) for cell in known]
    if isinstance(column, Spelled):
        spellings = [*column.spellings, None]
        return [spellings[code] for code in column.codes.tolist()]
    if column.dtype.kind in "Mm":
        return [None if np.isnat(cell) else str(cell).replace("T", " ") for cell in column]
    return [None if cell != cell else cell for cell in column.tolist()]


def spell(cells: Sequence[Any]) -> Spelled:
    """Code cells by first appearance."""
    seen: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(seen.__getitem__, cells), np.int32, len(cells))
    except TypeError as error:
        raise DataError(f"A cell must hold one number, date or text ({error}).") from None
    return Spelled(codes, list(seen))


def code_type(n_values: int) -> type[np.signedinteger[Any]]:
    return np.int8 if n_values < 2**7 else np.int16 if n_values < 2**15 else np.int32


def distinct(array: Array) -> Spelled:
    """An array's values as categories."""
    if isinstance(array, np.ma.MaskedArray):
        known = distinct(array.compressed())
        codes = np.full(len(array), BLANK_CODE, np.int32)
        codes[~np.ma.getmaskarray(array)] = known.codes
        return Spelled(codes, known.spellings, True)
    if array.dtype.kind == "b":
        return Spelled(array.view(np.int8), [False, True], True)
    # Class numbers are their own codes, with no sort.
    if array.dtype.kind == "i" and len(array) and array.min() >= 0 and (top := array.max()) < 100:
        return Spelled(array, list(range(top + 1)), True)
    values, inverse = np.unique(array, return_inverse=True)
    return Spelled(inverse, values.tolist(), True)


def unique_names(names: Iterable[str]) -> list[str]:
    """An empty name becomes `unnamed3`, by its position, and a second `age` becomes `age_2`."""
    given = [name or f"unnamed{position}" for position, name in enumerate(names, 1)]
    taken = set(given)
    if len(taken) == len(given):
        return given
    last_suffix: dict[str, int] = {}
    for position, name in enumerate(given):
        suffix = 1
        if name in last_suffix:
            suffix = next(n for n in count(last_suffix[name] + 1) if f"{name}_{n}" not in taken)
            given[position] = f"{name}_{suffix}"
            taken.add(given[position])
        last_suffix[name] = suffix
    return given
