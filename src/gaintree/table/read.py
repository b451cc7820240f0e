"""From any source to a table."""

import os
from collections.abc import Collection, Iterable, Sequence, Sized
from dataclasses import replace
from typing import IO, Any, Literal

from gaintree.errors import DataError
from gaintree.limits import MAX_ROWS_IN_MEMORY
from gaintree.read.frames import from_memory
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.raw import Column, RawTable
from gaintree.schema import Attribute
from gaintree.table.kinds import Typist
from gaintree.table.table import SparseColumns, Table


def read_table(
    source: str | os.PathLike[str] | Table | Sized | IO[Any],
    *,
    nominal: Iterable[str] = (),
    numeric: Iterable[str] = (),
    sheet: str | int | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    day_first: bool | None = None,
    keep_case: bool = False,
    skip_rows: int | str | None = None,
    skip_footer: int = 0,
    transpose: bool = False,
) -> Table:
    """Read a file, frame, dict of lists, list of rows or array, and settle each column's kind.

    Most options say how a file is written, and are needed only where that does not show.

    Parameters
    ----------
    source
        A path, an open file, or a table in memory.
    nominal
        Columns to read as categories.
    numeric
        Columns to read as numbers. Any other cell in them is a blank.
    sheet
        The sheet of a workbook, by name or number.
    header
        Whether the first row names the columns.
    encoding
        The text encoding, such as "cp1252".
    delimiter
        What parts the cells.
    decimal
        The decimal mark.
    day_first
        Whether 03/04/2025 is the third of April.
    keep_case
        Keep apart spellings that differ only by case.
    skip_rows
        The lines above the table.
    skip_footer
        The lines below it.
    transpose
        The table lies on its side: each line is a column, and starts with its name.

    Examples
    --------
    >>> gt.read_table("example:play_tennis").names[:2]
    ['Outlook', 'Temperature']
    """
    options = ReadOptions(
        sheet, header, encoding, delimiter, decimal, day_first, keep_case, skip_rows, skip_footer
    )
    raw = open_table(source, replace(options, transpose=transpose))
    return typed_table(Typist(raw, nominal, numeric), range(len(raw.names)))


def open_table(
    source: Any, options: ReadOptions = AS_FOUND, expected: Collection[str] = ()
) -> RawTable:
    """A source's untyped columns. The result is a source too, so a pipe need be read only once.

    `expected` are names that the header is likely to hold.
    """
    if isinstance(source, RawTable):
        return source
    if isinstance(source, str | os.PathLike) or hasattr(type(source), "read"):
        from gaintree.read.files import read_file

        raw = read_file(source, options, expected)
    elif isinstance(source, Table):
        raw = RawTable(
            source.names,
            lambda j: Column(source.attributes[j], source.columns[j]),
            source.n_rows,
            weights=source.weights,
            numbers=source.columns if isinstance(source.columns, SparseColumns) else None,
        )
    else:
        raw = from_memory(source)
    if options.transpose and not raw.options.transpose:
        raw = _turned(raw, options, expected)
    if raw.n_rows > MAX_ROWS_IN_MEMORY:
        raise DataError(
            f"The table has more than {MAX_ROWS_IN_MEMORY:,} rows, the limit in memory."
        )
    return raw if options is AS_FOUND else replace(raw, options=options)


def _turned(raw: RawTable, options: ReadOptions, expected: Collection[str]) -> RawTable:
    """For a source that does not come as lines of cells."""
    from gaintree.read.grid import read_rows
    from gaintree.read.header import Row

    columns = [raw.verbatim(j) for j in range(len(raw.names))]
    if not (columns and all(isinstance(cell, str) for cell in columns[0])):
        raise DataError("To be transposed, each row must start with a name. A frame has .T.")
    lines = [*[raw.names] * raw.named, *zip(*columns, strict=True)]
    rows = [["" if cell is None else cell for cell in line] for line in lines]
    return read_rows([Row(*row) for row in enumerate(rows, 1)], options, expected, "")


def typed_table(typist: Typist, indices: Sequence[int]) -> Table:
    """These columns of the typist's table."""
    raw = typist.raw
    if raw.numbers is None or any(
        typist.wishes.get(j) == "nominal" for j in indices if typist.wishes
    ):
        columns = [typist.column(index) for index in indices]
        attributes = tuple(column.attribute for column in columns)
        return Table(attributes, [column.cells for column in columns], raw.n_rows, raw.weights)
    attributes = tuple([Attribute(name, "numeric") for name in raw.names])
    cells = raw.numbers if isinstance(raw.numbers, SparseColumns) else list(raw.numbers)
    table = Table(attributes, cells, raw.n_rows, raw.weights)
    return table if len(indices) == len(attributes) else table.select(indices)
