"""`gaintree evaluate`."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args

from cyclopts import Parameter

from gaintree.api import evaluation as api
from gaintree.api.model import load
from gaintree.cli.options import (
    COLUMNS,
    LEARNING,
    READING,
    SCALE,
    ColumnGroup,
    File,
    Learning,
    NameList,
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

ScoresFormat = Literal["text", "json", "xlsx"]


def evaluate(
    file: File,
    /,
    *,
    algorithm: Annotated[NameList, Parameter(alias="-a")] = (),
    folds: int | None = None,
    group: Annotated[str | None, Parameter(metavar="NAME")] = None,
    time: Annotated[str | None, Parameter(metavar="NAME")] = None,
    model: Annotated[str | None, Parameter(metavar="MODEL")] = None,
    test: Annotated[str | None, Parameter(metavar="FILE")] = None,
    format: Annotated[ScoresFormat | None, Parameter(alias="-f")] = None,
    output: Output = None,
    columns: ColumnGroup = COLUMNS,
    learning: Learning = LEARNING,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Measure a model on rows that it did not see.

    Parameters
    ----------
    algorithm
        gaintree (the default), id3, c45, cart or forest.
        Several, as c45,cart, are compared on the same folds.
    folds
        The number of stratified folds. Without it, 10.
    group
        Keep rows with the same value of this column, such as one customer's, in one fold.
    time
        Test each fold after learning only from rows that are earlier in this column.
    model
        Score this saved model on FILE, with each leaf's old and new rate.
    test
        Train on all of FILE, and test on this table.
    format
        Without it, the one that the name given to -o asks for, or text.
    """
    path = destination(output, file, test, model, learning.prune_on)
    format = format or format_of(path, get_args(ScoresFormat), "text")
    if file == test == "-":
        raise UsageError("Standard input can give one table, not both.")
    if file == test:
        notice("The test rows are the training rows, so this overstates accuracy on new ones.")
    settings: dict[str, Any] = keywords(columns, learning, scale)
    settings |= {"folds": folds, "group": group, "time": time, "test": test}
    results: Sequence[api.Evaluation]
    if model is not None:
        results = [_of_saved_model(model, file, settings | {"algorithm": algorithm}, reading)]
    else:
        names: Any = tuple(map(algorithm_name, ",".join(algorithm or ["gaintree"]).split(",")))
        results = api.evaluate(file, algorithm=names, reading=reading.options(), **settings)
    if format == "text":
        show(results if len(results) > 1 else results[0], path)
    else:
        emit(render.json(results) if format == "json" else render.xlsx(results), path)


def _of_saved_model(
    path: str, file: str, settings: dict[str, Any], reading: Reading
) -> api.Evaluation:
    model = load(path)
    taken = {
        name: settings.pop(name) for name in ("weights", "copies", "n_jobs", "memory", "query")
    }
    for name, value in settings.items():
        if value not in (None, ()) and (name, value) != ("target", model.target):
            raise UsageError(
                f"--model scores a model as it is, and takes no --{name.replace('_', '-')}."
            )
    return model.evaluate(file, reading=reading.options(), **taken)
