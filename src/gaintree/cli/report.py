"""`gaintree report`."""

import sys
from pathlib import Path

from gaintree.api import report as api
from gaintree.cli.options import (
    COLUMNS,
    LEARNING,
    READING,
    SCALE,
    AlgorithmOption,
    ColumnGroup,
    File,
    Learning,
    NameList,
    Output,
    Reading,
    Scale,
    keywords,
)
from gaintree.cli.output import destination, emit, format_of
from gaintree.errors import UsageError
from gaintree.notices import notice


def report(
    file: File,
    /,
    *,
    output: Output = None,
    algorithm: AlgorithmOption = "gaintree",
    folds: int | None = None,
    show: NameList = (),
    withhold: NameList = (),
    columns: ColumnGroup = COLUMNS,
    learning: Learning = LEARNING,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Put the segments, the drivers, the scores and the tree on one HTML page.

    The page works offline. It holds counts, not the table's rows, and withholds values that may
    point to people. Check the columns that it lists before you pass the page on.

    Parameters
    ----------
    folds
        The number of folds for cross-validation. Without it, 10.
    show
        Columns to name in full, although they look personal or have rare values.
    withhold
        Columns to learn from without naming any of their values.
    """
    path = destination(output, file, learning.prune_on)
    if output is None and sys.stdout.isatty():
        raise UsageError("Name the page to write, as in -o report.html.")
    if path and Path(path).suffix.lower() == ".pdf":
        raise UsageError("A report is HTML. Write report.html, and print it to PDF from a browser.")
    format_of(path, ["html"], "html")
    options = keywords(columns, learning, scale)
    options |= {"folds": folds, "show": show, "withhold": withhold}
    page = api.report(file, algorithm=algorithm, reading=reading.options(), **options)
    emit(page.html, path)
    if path:
        notice(f"Wrote {path}. Open it in a browser.")
