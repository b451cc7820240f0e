"""Spreadsheets: xlsx, xlsb, xls and ods."""

import io
import re
import zipfile
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from gaintree.errors import DataError, suggest
from gaintree.limits import MAX_SHEET_CELLS
from gaintree.notices import hushed, listing, notice
from gaintree.read.header import HEAD_ROWS, Row, extent, find_header
from gaintree.read.numbers import EXACT_WHOLE
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.spelling import folded

_NO_RESULT = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><f>[^<]*+</f>(?:<v ?/>|<v></v>)?</c>')
# The place of a cell that is not empty.
_FILLED = re.compile(rb""" r=["']([A-Z]{1,3})([0-9]{1,10})["'][^>]*+(?<!/)>(?!</)""")
_SMALL_SHEET, _MOST_EMPTY = 1_000_000, 100  # cells; and empty ones for each that is filled


def sheet_rows(data: bytes, options: ReadOptions, expected: Collection[str]) -> list[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        merges = not _is_ods(data)  # the library does not give an ods file's merged cells
        load = partial(workbook.get_sheet_by_name, load_merged_cells=merges)
        sheet = _choose_sheet(workbook, load, options.sheet, expected)
        cells = [[_plain(cell) for cell in row] for row in sheet.to_python()]
    except CalamineError as error:
        raise DataError(f"The workbook cannot be read: {error}.") from None
    if not cells:
        raise DataError(f"The sheet {sheet.name!r} is empty.")
    top, left = sheet.start
    # A cell that is merged downwards holds its value for each of those rows.
    for (first, column), (last, _) in sheet.merged_cell_ranges if merges else ():
        if first >= top and 0 <= column - left < len(cells[0]):
            for row in cells[first - top + 1 : last - top + 1]:
                row[column - left] = cells[first - top][column - left]
    skipped, kept = options.skipped_lines, cells[: max(len(cells) - options.skip_footer, 0)]
    return [Row(line, row) for line, row in enumerate(kept, top + 1) if line not in skipped]


def as_delimited(rows: list[Row]) -> str | None:
    """The text of a CSV file that a spreadsheet opened into one column."""
    if len(rows) < 2 or len(rows[0].cells) > 1:
        return None
    lines = [str(row.cells[0]) for row in rows]
    if not any(all(mark in line for line in lines if line) for mark in ",;\t|"):
        return None
    return "\n" * (rows[0].line - 1) + "\n".join(lines)


def check_sheets(archive: zipfile.ZipFile) -> None:
    """Look for what the library would not tell of, before it reads an xlsx file."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            xml = archive.read(name)
            if b"</f>" in xml and (formula := _NO_RESULT.search(xml)):
                notice(
                    f"Formulas such as the one in {formula[1].decode()} were saved with no result, "
                    "and are read as blanks. Open the workbook in a spreadsheet and save it again."
                )
            _check_corner(_FILLED.findall(xml))


def _check_corner(places: list[tuple[bytes, bytes]]) -> None:
    """A sheet is held as a full rectangle, so one cell in a far corner could take all memory."""
    letters = max({column for column, _ in places}, key=lambda x: (len(x), x), default=b"")
    width = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(letters)))
    height = max(map(int, {row for _, row in places}), default=0)
    most = min(max(_SMALL_SHEET, _MOST_EMPTY * len(places)), MAX_SHEET_CELLS)
    if width * height > most:
        raise DataError(
            f"A sheet of {len(places):,} cells reaches to {letters.decode()}{height}, and its "
            f"limit is {most:,} with the empty ones. Clear any stray cells, or save it as CSV."
        )


def _is_ods(data: bytes) -> bool:
    return data.startswith(b"PK") and "content.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def _choose_sheet(
    workbook: Any, load: Callable[[str], Any], wanted: str | int | None, expected: Collection[str]
) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = workbook.sheet_names
    if wanted is not None:
        by_position = {str(position): name for position, name in enumerate(names, 1)}
        name = str(wanted) if wanted in names else by_position.get(str(wanted))
        if name is None:
            hint = suggest(str(wanted), names) or f" The sheets are {listing(names, 8)}."
            raise DataError(f"There is no sheet {wanted!r}.{hint}")
        return load(name)
    shown = [
        about.name
        for about in workbook.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
    ]
    sheets = [sheet for sheet in map(load, shown) if sheet.start]
    if not sheets:
        raise DataError("The workbook is empty.")
    # A cover sheet has a few lines in one column.
    chosen = max(sheets, key=lambda s: (_n_named(s, expected), min(s.height, s.width) > 1))
    if others := [sheet.name for sheet in sheets if sheet is not chosen]:
        notice(f"Read the sheet {chosen.name!r}. --sheet picks another: {listing(others)}.")
    return chosen


def _n_named(sheet: Any, expected: Collection[str]) -> int:
    """How many of the expected names a sheet's header has."""
    rows = [Row(*row) for row in enumerate(sheet.to_python(nrows=HEAD_ROWS), 1)] if expected else []
    if sum(extent(row.cells) > 0 for row in rows) < 2 or sheet.width < min(2, len(expected)):
        return 0
    with hushed():
        names = find_header(rows, AS_FOUND, ()).names
    return len(set(map(folded, names)) & set(map(folded, expected)))


def _plain(cell: Any) -> Any:
    """Spreadsheets hold every number as a float."""
    if type(cell) is float and cell.is_integer() and abs(cell) <= EXACT_WHOLE:
        return int(cell)
    return cell
