"""`gaintree select`."""

from typing import Annotated, get_args

from cyclopts import Parameter

from gaintree.api import selection as api
from gaintree.api.tabular import TableFormat, check_layout
from gaintree.cli.options import (
    COLUMNS,
    EVERY_CORE,
    READING,
    SCALE,
    ColumnGroup,
    File,
    Jobs,
    Output,
    Reading,
    Scale,
    keywords,
)
from gaintree.cli.output import deliver, destination, format_of
from gaintree.render.ranking import DIGITS


def select(
    file: File,
    /,
    *,
    top: Annotated[int | None, Parameter(metavar="K")] = None,
    digits: int = DIGITS,
    n_jobs: Jobs = EVERY_CORE,
    format: Annotated[TableFormat | None, Parameter(alias="-f")] = None,
    output: Output = None,
    columns: ColumnGroup = COLUMNS,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Choose the columns that each add information to those before them.

    A copy of a chosen column is skipped, and columns that predict only together are found.

    Parameters
    ----------
    top
        Choose this many columns. Without it, stop when no other adds more than chance would.
    digits
        Decimals to show. CSV and JSON always have all of them.
    format
        Without it, the one that the name given to -o asks for, or text.
    """
    path = destination(output, file)
    check_layout(top, digits)
    format = format or format_of(path, get_args(TableFormat), "text")
    settings = {"k": top, "n_jobs": n_jobs, **keywords(columns, scale)}
    deliver(api.select(file, reading=reading.options(), **settings), format, path, None, digits)
