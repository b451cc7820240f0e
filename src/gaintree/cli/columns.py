"""`gaintree columns`."""

from typing import Annotated, Literal, get_args

import msgspec
from cyclopts import Parameter

from gaintree.cli.options import (
    COLUMNS,
    READING,
    SCALE,
    ColumnGroup,
    File,
    Output,
    Reading,
    Scale,
    keywords,
)
from gaintree.cli.output import destination, emit, format_of, show
from gaintree.count.opening import in_memory
from gaintree.render.columns import description_text
from gaintree.table.description import describe
from gaintree.table.roles import Roles

DescriptionFormat = Literal["text", "json"]


def columns(
    file: File,
    /,
    *,
    output: Output = None,
    format: Annotated[DescriptionFormat | None, Parameter(alias="-f")] = None,
    columns: ColumnGroup = COLUMNS,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Show how each column was read: its kind, values and blanks, and whether it is set aside.

    Parameters
    ----------
    format
        Without it, the one that the name given to -o asks for, or text.
    """
    path = destination(output, file)
    format = format or format_of(path, get_args(DescriptionFormat), "text")
    how = reading.options()
    table = in_memory("Describing columns", file, scale.memory, scale.query, how, columns.target)
    description = describe(table, Roles(**keywords(columns)), how)
    if format == "json":
        emit(msgspec.json.format(msgspec.json.encode(description)).decode(), path)
    else:
        show(description_text(description), path)
