"""`gaintree evaluate`."""

from typing import Annotated, Any, Literal, get_args

from cyclopts import Parameter

from gaintree.api import evaluation as api
from gaintree.cli.options import (
    COLUMNS,
    LEARNING,
    READING,
    SCALE,
    Columns,
    File,
    Learning,
    Names,
    Output,
    Reading,
    Scale,
    algorithm_name,
    keywords,
)
from gaintree.cli.output import destination, emit, format_of, show
from gaintree.errors import UsageError
from gaintree.notices import notice
from gaintree.render import evaluation as render

Format = Literal["text", "json"]


def evaluate(
    file: File,
    /,
    *,
    algorithm: Annotated[Names, Parameter(alias="-a")] = ("gaintree",),
    folds: int | None = None,
    test: Annotated[str | None, Parameter(metavar="FILE")] = None,
    format: Annotated[Format | None, Parameter(alias="-f")] = None,
    output: Output = None,
    columns: Columns = COLUMNS,
    learning: Learning = LEARNING,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Measure accuracy on rows that the model did not see.

    Parameters
    ----------
    algorithm
        gaintree (the default), id3, c45, cart or forest.
        Several, as c45,cart, are compared on the same folds.
    folds
        The number of stratified folds. Without it, 10.
    test
        Train on all of FILE, and test on this table.
    format
        Without it, the one that the name given to -o asks for, or text.
    """
    path = destination(output, file, test)
    format = format or format_of(path, get_args(Format), "text")
    if file == test == "-":
        raise UsageError("Standard input can give one table, not both.")
    if file == test:
        notice("The test rows are the training rows, so this overstates accuracy on new ones.")
    settings: dict[str, Any] = keywords(columns, learning, scale)
    settings["algorithm"] = tuple(map(algorithm_name, ",".join(algorithm).split(",")))
    results: Any = api.evaluate(file, folds=folds, test=test, reading=reading.options(), **settings)
    if format == "json":
        emit(render.json(results), path)
    else:
        show(results if len(results) > 1 else results[0], path)
