"""Tables that lie on their side, with a line for each column."""

from gaintree.errors import DataError
from gaintree.notices import notice, plural
from gaintree.read.header import Row, extent, row_text
from gaintree.read.text import check_width


def turned(rows: list[Row]) -> list[Row]:
    """Each of the result's rows has, as its line, the place of its cells in the given ones."""
    rows = [row for row in rows if extent(row.cells)]
    width = max((extent(row.cells) for row in rows), default=0)
    while width > 1 and (alone := [n for n in (0, -1) if extent(rows[n].cells) == 1]):
        line, cells = rows.pop(alone[0])
        notice(f"Skipped line {line}, which has one cell: {row_text(cells)}.")
    check_width(len(rows))
    for line, cells in rows:
        if len(cells) < width:
            raise DataError(
                f"Line {line} has {plural(len(cells), 'cell')}, but another has {width:,}: "
                f"{row_text(cells)}. With --transpose, a line is a name and a cell for each row."
            )
    columns = [[_name(cells[0]), *cells[1:width]] for _, cells in rows]
    return [Row(n, list(cells)) for n, cells in enumerate(zip(*columns, strict=True), 1)]


def _name(cell: object) -> object:
    return cell.rstrip().removesuffix(":") if isinstance(cell, str) else cell
