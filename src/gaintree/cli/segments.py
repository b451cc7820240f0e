"""`gaintree segments`."""

from typing import Annotated, get_args

from cyclopts import Parameter

from gaintree.api import segments as api
from gaintree.api.tabular import TableFormat, check_layout
from gaintree.cli.options import (
    COLUMNS,
    EVERY_CORE,
    READING,
    SCALE,
    ColumnGroup,
    File,
    Output,
    Reading,
    Scale,
    keywords,
)
from gaintree.cli.output import deliver, destination, format_of
from gaintree.evaluation.segments import MAX_SEGMENTS
from gaintree.render.segments import DIGITS


def segments(
    file: File,
    /,
    *,
    max_segments: Annotated[int, Parameter(name=["--max", "--max-segments"])] = MAX_SEGMENTS,
    min_size: Annotated[float | None, Parameter(metavar="ROWS")] = None,
    positive: Annotated[str | None, Parameter(metavar="CLASS")] = None,
    digits: int = DIGITS,
    random_state: Annotated[int | None, Parameter(alias="--seed")] = None,
    n_jobs: Annotated[int, Parameter(alias="--jobs", show_default=False)] = EVERY_CORE,
    format: Annotated[TableFormat | None, Parameter(alias="-f")] = None,
    output: Output = None,
    columns: ColumnGroup = COLUMNS,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Find the few groups of rows with the highest and lowest rates.

    Together they hold every row. They are chosen on two thirds of the rows, and the other third
    shows what rate to expect of new ones. For a numeric target, each rate is a mean.

    Parameters
    ----------
    max_segments
        The most groups.
    min_size
        The fewest rows in a group or, below 1, the least share. Without it, 2% and at least 30.
    positive
        The class whose rate is shown. Without it, the rarer of two, or each group's commonest.
    digits
        Decimals of a percentage. CSV, JSON and xlsx always have all of them.
    random_state
        The seed that picks the held-out rows.
    n_jobs
        Threads. Without it, one for each core.
    format
        Without it, the one that the name given to -o asks for, or text.
    """
    path = destination(output, file)
    check_layout(None, digits)
    format = format or format_of(path, get_args(TableFormat), "text")
    found = api.segments(
        file,
        max_segments=max_segments,
        min_size=min_size,
        positive=positive,
        random_state=random_state,
        n_jobs=n_jobs,
        reading=reading.options(),
        **keywords(columns, scale),
    )
    deliver(found, format, path, None, digits)
