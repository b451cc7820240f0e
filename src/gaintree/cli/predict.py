"""`gaintree predict`."""

from dataclasses import replace
from typing import Annotated, get_args

from cyclopts import Parameter

from gaintree.api.model import load
from gaintree.api.predictions import PredictionWriter, RowFormat
from gaintree.cli.options import EVERY_CORE, READING, SCALE, File, ModelFile, Output, Reading, Scale
from gaintree.cli.output import destination, emit, format_of, may_reach_terminal
from gaintree.count.opening import opened
from gaintree.errors import UsageError
from gaintree.notices import notice
from gaintree.render.terminal import printable


def predict(
    model: ModelFile,
    file: File,
    /,
    *,
    output: Output = None,
    format: Annotated[RowFormat | None, Parameter(alias="-f")] = None,
    probabilities: Annotated[bool, Parameter(show_default=False)] = False,
    why: Annotated[bool, Parameter(show_default=False)] = False,
    leaf: Annotated[bool, Parameter(show_default=False)] = False,
    contributions: Annotated[bool, Parameter(show_default=False)] = False,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Write a table's rows with a prediction column.

    Columns are matched by name, and read as they were in training.

    Parameters
    ----------
    format
        Without it, the one that the name given to -o asks for, or csv.
    probabilities
        Add a column for each class's probability.
    why
        Add a column with each row's path in words, and the counts at its leaf. For a forest, it
        names the columns that count most.
    leaf
        Add the number of the node where each row ends; for a forest, a column for each tree.
    contributions
        Add what each column contributes to each class's probability (exact TreeSHAP).
    """
    path = destination(output, model, file)
    format = format or format_of(path, get_args(RowFormat), "csv")
    if format in ("parquet", "xlsx") and not path:
        raise UsageError(f"{format.capitalize()} is written to a file. Name one with -o.")
    writer = PredictionWriter(load(model), format, probabilities, why, leaf, contributions)
    how, columns = replace(reading.options(), keep_index=True), writer.model.columns
    with opened(file, scale.memory, scale.query, how, columns, EVERY_CORE) as table:
        if path:
            writer.to_file(table, file, how, path)
        else:
            writer.as_text(table, how, emit if "json" in format else _print)


def _print(text: str) -> None:
    shown = printable(text, keep="\n\t\r") if may_reach_terminal() else text
    if shown != text:  # a terminal would act on them
        notice("Control characters are spelled out here. A file given with -o keeps them.")
    emit(shown)
