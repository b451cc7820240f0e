"""Writing a table's rows with a model's answers, whole or a batch at a time."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from gaintree.api.model import Model
from gaintree.count.batches import arrow_labels, each_batch
from gaintree.count.source import Batch, Source
from gaintree.errors import UsageError
from gaintree.files import expanded, replacing
from gaintree.model.tree import needs_classes
from gaintree.read.options import ReadOptions
from gaintree.read.raw import RawTable
from gaintree.render import predictions
from gaintree.render.csv import csv_parts
from gaintree.render.predictions import Sheet, own_cells
from gaintree.render.spreadsheet import workbook
from gaintree.table.conform import open_rows

RowFormat = Literal["csv", "tsv", "json", "jsonl", "parquet", "xlsx"]


@dataclass(frozen=True)
class PredictionWriter:
    """A `table` is a Source, or anything that `open_rows` takes."""

    model: Model
    format: RowFormat
    probabilities: bool = False
    why: bool = False
    leaf: bool = False
    contributions: bool = False

    def __post_init__(self) -> None:
        if self.probabilities:
            needs_classes(self.model.fitted, "Probabilities")

    def to_file(self, table: Any, origin: str, reading: ReadOptions, path: str) -> None:
        with replacing(path) as draft:
            if self.format == "parquet":
                self._parquet(table, origin, reading, draft)
            elif self.format == "xlsx":
                draft.write_bytes(self._workbook(table, reading))
            else:
                with draft.open("wb") as file:
                    self.as_text(table, reading, lambda text: file.write(text.encode()))

    def as_text(self, table: Any, reading: ReadOptions, write: Callable[[str], object]) -> None:
        """`write` is given whole lines."""
        array, has_begun = predictions.JsonArray(write), False

        def add(rows: RawTable, _: object = None) -> None:
            nonlocal has_begun
            sheet = own_cells(rows, as_arrow="json" not in self.format).beside(self._answers(rows))
            for lines in self._lines(sheet, with_heading=not has_begun):
                (array.add if self.format == "json" else write)(lines)
            has_begun = True

        if isinstance(table, Source):
            each_batch(table, "Predicting", add)
        else:
            add(open_rows(table, self.model.fitted.schema, reading))
        if self.format == "json":
            array.close()

    def _answers(self, given: RawTable) -> Sheet:
        fitted, rows = self.model.fitted, self.model.conformed(given)
        if self.probabilities:
            shares = self.model.answers(rows, n_jobs=-1)
            added = predictions.decisions(fitted, fitted.decide(shares))
            added = added.beside(predictions.probabilities(fitted, shares))
        else:
            added = predictions.decisions(fitted, self.model.decisions(rows, n_jobs=-1))
        if self.leaf:
            added = added.beside(predictions.leaves(self.model.apply(rows)))
        if self.contributions:
            amounts = self.model.contributions(rows, n_jobs=-1)
            added = added.beside(predictions.contributions(self.model.fitted, amounts))
        if self.why:
            added = added.beside(Sheet(["why"], [self.model.why(rows, n_jobs=-1)]))
        return predictions.renamed(added, given.names)

    def _lines(self, sheet: Sheet, with_heading: bool) -> Iterator[str]:
        if "json" in self.format:
            return predictions.json_lines(sheet)
        parts = csv_parts(sheet.names, sheet.columns, "," if self.format == "csv" else "\t")
        return parts if with_heading else islice(parts, 1, None)

    def _workbook(self, table: Any, reading: ReadOptions) -> bytes:
        if isinstance(table, Source):
            raise UsageError(
                "A workbook is written whole. Write CSV or Parquet, or raise --memory."
            )
        rows = open_rows(table, self.model.fitted.schema, reading)
        sheet = predictions.with_types(own_cells(rows), rows).beside(self._answers(rows))
        return workbook({"predictions": (sheet.names, sheet.columns)})

    def _parquet(self, table: Any, origin: str, reading: ReadOptions, path: Path) -> None:
        """The columns of a Parquet file or a streamed source keep their types."""
        import pyarrow as pa
        from pyarrow.parquet import ParquetFile, ParquetWriter

        kind, writer = arrow_labels(self.model.classes or [0.0]).type, None
        with ExitStack() as stack:

            def add(rows: RawTable, own: Any) -> None:
                nonlocal writer
                added = self._answers(rows)
                classes, *others = added.columns
                labels = pa.array(list(map(str, classes)) if kind == pa.string() else classes, kind)
                for name, cells in zip(added.names, [labels, *map(pa.array, others)], strict=True):
                    own = own.append_column(name, cells)
                writer = writer or stack.enter_context(ParquetWriter(path, own.schema))
                writer.write_table(own)

            def add_batch(rows: RawTable, batch: Batch) -> None:
                add(rows, pa.table(list(batch.columns), names=list(rows.names)))

            if isinstance(table, Source):
                each_batch(table, "Predicting", add_batch)
                return
            rows = open_rows(table, self.model.fitted.schema, reading)
            if source := _as_parquet(origin):
                add(rows, stack.enter_context(ParquetFile(source)).read())
            else:
                own = predictions.arrow_columns(own_cells(rows))
                add(rows, pa.table(own, names=list(rows.names)))


def _as_parquet(file: str) -> Path | None:
    """The input, if it is a Parquet file on disk."""
    if not (path := expanded(file)).is_file():
        return None
    with path.open("rb") as content:
        return path if content.read(5) == b"PAR1\x15" else None
