"""`gaintree predict`."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from cyclopts import Parameter

from gaintree.api.model import load
from gaintree.cli.options import EVERY_CORE, READING, File, ModelFile, Output, Reading
from gaintree.cli.output import destination, emit, format_of, may_reach_terminal
from gaintree.errors import UsageError
from gaintree.files import replacing
from gaintree.notices import notice
from gaintree.render import predictions
from gaintree.render.predictions import Cells
from gaintree.render.spreadsheet import csv_text
from gaintree.render.terminal import printable
from gaintree.table.conform import open_rows

Format = Literal["csv", "tsv", "json", "jsonl", "parquet"]


def predict(
    model: ModelFile,
    file: File,
    /,
    *,
    output: Output = None,
    format: Annotated[Format | None, Parameter(alias="-f")] = None,
    probabilities: bool = False,
    reading: Reading = READING,
) -> None:
    """Write a table's rows with a prediction column.

    Columns are matched by name, and read as they were in training.

    Parameters
    ----------
    format
        Without it, the one that the name given to -o asks for, or csv.
    probabilities
        Add a column for each class's probability.
    """
    path = destination(output, model, file)
    format = format or format_of(path, get_args(Format), "csv")
    if format == "parquet" and not path:
        raise UsageError("Parquet is written to a file. Name one with -o.")
    if path and Path(path).suffix.lower() in (".xlsx", ".xls", ".ods", ".arff", ".gz"):
        raise UsageError(f"Predictions are written as {', '.join(get_args(Format))}. Use one.")
    loaded = load(model)
    rows = open_rows(file, loaded.fitted.schema, reading.options())
    shares = loaded.predict_proba(rows, n_jobs=EVERY_CORE)
    added = predictions.answers(loaded.fitted, shares, probabilities)
    added = predictions.renamed(added, rows.names)

    source = file if format == "parquet" and _is_parquet(file) else None
    own = range(0 if source else len(rows.names))
    cells = Cells([rows.names[j] for j in own], [rows.verbatim(j) for j in own]).beside(added)
    if format == "parquet" and path:
        with replacing(path) as draft:
            predictions.write_parquet(cells, draft, source)
    elif format in ("json", "jsonl"):
        emit(
            (predictions.json if format == "json" else predictions.json_lines)(cells).decode(), path
        )
    else:
        text = csv_text(cells.names, cells.columns, "," if format == "csv" else "\t")
        emit(_without_controls(text) if not path and may_reach_terminal() else text, path)


def _is_parquet(file: str) -> bool:
    if not Path(file).is_file():
        return False
    with Path(file).open("rb") as opened:
        return opened.read(4) == b"PAR1" and Path(file).suffix.lower() not in (".csv", ".tsv")


def _without_controls(text: str) -> str:
    shown = printable(text, keep="\n\t\r")
    if shown != text:
        notice("Control characters are spelled out here. A file given with -o keeps them.")
    return shown
