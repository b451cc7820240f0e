"""`gaintree predict`."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, BinaryIO, Literal, get_args

from cyclopts import Parameter

from gaintree.api.batches import arrow_labels, each_batch
from gaintree.api.model import Model, load
from gaintree.cli.options import EVERY_CORE, READING, SCALE, File, ModelFile, Output, Reading, Scale
from gaintree.cli.output import destination, emit, format_of, may_reach_terminal
from gaintree.count.opening import opened
from gaintree.count.source import Batch, Source
from gaintree.errors import UsageError
from gaintree.files import expanded, replacing
from gaintree.notices import hushed, notice
from gaintree.read.raw import RawTable
from gaintree.render import predictions
from gaintree.render.predictions import Cells, own_cells
from gaintree.render.spreadsheet import csv_text
from gaintree.render.terminal import printable
from gaintree.table.conform import open_rows

Format = Literal["csv", "tsv", "json", "jsonl", "parquet"]
Answer = Callable[[RawTable], Cells]


def predict(
    model: ModelFile,
    file: File,
    /,
    *,
    output: Output = None,
    format: Annotated[Format | None, Parameter(alias="-f")] = None,
    probabilities: Annotated[bool, Parameter(show_default=False)] = False,
    why: Annotated[bool, Parameter(show_default=False)] = False,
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
        Add a column with each row's path in words, and the counts at its leaf.
    """
    path = destination(output, model, file)
    format = format or format_of(path, get_args(Format), "csv")
    if format == "parquet" and not path:
        raise UsageError("Parquet is written to a file. Name one with -o.")
    loaded = load(model)
    how = replace(reading.options(), keep_index=True)
    answer = partial(_answers, loaded, probabilities, why)
    with opened(file, scale.memory, scale.query, how, loaded.columns, EVERY_CORE) as table:
        if isinstance(table, Source):
            with ExitStack() as stack:
                draft = stack.enter_context(replacing(path)) if path else None
                if format == "parquet" and draft:
                    _stream_parquet(table, loaded, answer, draft)
                else:
                    sink = stack.enter_context(draft.open("wb")) if draft else None
                    _stream_text(table, answer, format, sink)
            return
        rows = open_rows(table, loaded.fitted.schema, how)
    added = answer(rows)
    if format == "parquet" and path:
        source = _as_parquet(file)
        with replacing(path) as draft:
            predictions.write_parquet(
                added if source else own_cells(rows).beside(added), draft, source
            )
    else:
        emit(_text(own_cells(rows).beside(added), format, to_file=bool(path)), path)


def _answers(model: Model, probabilities: bool, why: bool, rows: RawTable) -> Cells:
    shares = model.predict_proba(rows, n_jobs=EVERY_CORE)
    added = predictions.answers(model.fitted, shares, probabilities)
    if why:
        added = added.beside(Cells(["why"], [model.why(rows)]))
    return predictions.renamed(added, rows.names)


def _text(cells: Cells, format: Format, to_file: bool) -> str:
    if format in ("json", "jsonl"):
        return (predictions.json if format == "json" else predictions.json_lines)(cells).decode()
    text = csv_text(cells.names, cells.columns, "," if format == "csv" else "\t")
    return _without_controls(text) if not to_file and may_reach_terminal() else text


def _stream_text(source: Source, answer: Answer, format: Format, sink: BinaryIO | None) -> None:
    """The same text as from memory. A batch is held until it is known whether it is the last."""
    held = ""

    def write(text: str) -> None:
        if sink:
            sink.write(text.encode())
        else:
            emit(text)

    def add(rows: RawTable, _: Batch) -> None:
        nonlocal held
        cells = own_cells(rows).beside(answer(rows))
        text = _text(cells, format, to_file=bool(sink))
        if held and format == "json":
            held, text = held.removesuffix("\n]\n") + ",\n", text.removeprefix("[\n")
        elif held:
            with hushed():
                header = _text(Cells(cells.names, [[]] * len(cells.names)), format, bool(sink))
            text = text.removeprefix(header)
        if held:
            write(held)
        held = text

    each_batch(source, "Predicting", add)
    write(held)


def _stream_parquet(source: Source, model: Model, answer: Answer, path: Path) -> None:
    """The source's columns keep their types."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    kind, writer = arrow_labels(model.classes).type, None
    with ExitStack() as stack:

        def add(rows: RawTable, batch: Batch) -> None:
            nonlocal writer
            added = answer(rows)
            classes, *shares = added.columns
            labels = pa.array(list(map(str, classes)) if kind == pa.string() else classes, kind)
            table = pa.table([*batch.columns, labels, *shares], names=[*rows.names, *added.names])
            writer = writer or stack.enter_context(ParquetWriter(path, table.schema))
            writer.write_table(table)

        each_batch(source, "Predicting", add)


def _as_parquet(file: str) -> Path | None:
    """The input, if it is a Parquet file on disk."""
    if not (path := expanded(file)).is_file():
        return None
    with path.open("rb") as content:
        return path if content.read(5) == b"PAR1\x15" else None


def _without_controls(text: str) -> str:
    shown = printable(text, keep="\n\t\r")
    if shown != text:
        notice("Control characters are spelled out here. A file given with -o keeps them.")
    return shown
