"""One machine: Parquet files are scanned, and text or a DuckDB query is copied to one first."""

import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gaintree.arrays import Ints
from gaintree.count.budget import NUMBER_BYTES, TEXT_BYTES, Budget
from gaintree.count.disk import DiskParts
from gaintree.count.source import Batch, Source, batch_rows, heading_of
from gaintree.count.text import read_blocks
from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_CELLS, MAX_ROWS_IN_MEMORY
from gaintree.notices import hushed, listing, say_once
from gaintree.read.frames import plain_arrow
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.parquet import ParquetFiles
from gaintree.read.raw import RawTable, unique_names

# Arrow has no type for these, or reads them wrongly.
_CASTS = dict.fromkeys(["uhugeint", "bignum", "bit"], "VARCHAR")


class LocalSource(Source):
    def __init__(self, budget: Budget) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="gaintree-", ignore_cleanup_errors=True)
        self.folder, self.budget, self.n_rows = Path(self._scratch.name), budget, 0
        self._settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "memory_limit": f"{budget.for_duckdb}B",
            "temp_directory": str(self.folder / "spill"),
            "threads": budget.n_workers,
        }

    def close(self) -> None:
        self._scratch.cleanup()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def open_parquet(self, files: ParquetFiles) -> None:
        self._files, self.n_rows, self.categories = files, files.n_rows, files.categories
        self.heading = heading_of(files.names)

    def copy_relation(self, relation: Any) -> None:
        """It is run once, so it may be costly, or give other rows another time."""
        names, kinds = unique_names(relation.columns), [kind.id for kind in relation.types]
        casts = (f"#{j}::{_CASTS[k]}" if k in _CASTS else f"#{j}" for j, k in enumerate(kinds, 1))
        with _explained("The query failed."):
            chosen = relation.project(", ".join(f"{cast} AS c{j}" for j, cast in enumerate(casts)))
            rows = chosen.arrow(batch_rows(len(names)))
            batches = chain([rows.schema.empty_table()], rows)
            self._copy(
                pa.table(
                    [
                        plain_arrow(c) if k == "interval" else c
                        for k, c in zip(kinds, batch.columns, strict=True)
                    ],
                    names,
                )
                for batch in batches
            )

    def _copy(self, tables: Iterable[Any]) -> None:
        copy, writer = self.folder / "table.parquet", None
        with ExitStack() as stack:
            for table in tables:
                writer = writer or stack.enter_context(pq.ParquetWriter(copy, table.schema))
                if table.num_rows:
                    writer.write_table(table)
        self.open_parquet(ParquetFiles([copy], AS_FOUND, ()))

    def copy_query(self, database: Path, query: str | None) -> None:
        with _explained("The query failed."), duckdb.connect(config=self._settings) as connection:
            # Attached, it may also be open elsewhere in this process, with other settings.
            literal = str(database.resolve()).replace("'", "''")
            _quiet(connection).execute(f"ATTACH '{literal}' AS source (READ_ONLY); USE source")
            if query is None:
                tables = [name for (name,) in connection.sql("SHOW TABLES").fetchall()]
                if len(tables) != 1:
                    raise UsageError(
                        'Say which rows to read, as in --query "SELECT * FROM sales". '
                        f"The database has {listing(tables) or 'no tables'}."
                    )
                query = 'FROM "{}"'.format(tables[0].replace('"', '""'))
            kinds = [statement.type for statement in connection.extract_statements(query)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise UsageError("--query takes one SELECT statement.")
            self.copy_relation(connection.sql(query))

    def copy_text(
        self, paths: Sequence[Path], options: ReadOptions, expected: Collection[str]
    ) -> None:
        with hushed() as said, closing(read_blocks(paths, options, expected)) as blocks:
            first, columns = next(blocks)
            later = (cells for _, cells in blocks)
            self._copy(pa.table(cells, first.names) for cells in chain([columns], later))
        say_once(said)
        self.heading = heading_of(
            first.names,
            options=options,
            hand_typed=True,
            delimiter=first.delimiter,
            named=first.named,
        )

    def bytes_in_memory(self) -> int:
        """An estimate, for reading the table whole and learning from it."""
        kinds = self._files.types
        texts = sum(
            not pa.types.is_primitive(kind) and not pa.types.is_decimal(kind) for kind in kinds
        )
        size = self.n_rows * (texts * TEXT_BYTES + (len(kinds) - texts) * NUMBER_BYTES)
        allowed = self.n_rows <= MAX_ROWS_IN_MEMORY and self.n_rows * len(kinds) <= MAX_CELLS
        return size if allowed else max(size, self.budget.memory + 1)

    def whole(self) -> RawTable:
        return replace(self.heading, column=self._files.whole().column, n_rows=self.n_rows)

    def scan(self, columns: Sequence[int], keyed: bool = False) -> Iterator[Batch]:
        """The rows in order."""
        first_row = 0
        for arrays in self._files.batches(columns, batch_rows(len(columns))):
            keys = np.arange(first_row, first_row + len(arrays[0])) if keyed else None
            yield Batch(arrays, first_row, keys)
            first_row += len(arrays[0])

    def batches(self, columns: Sequence[int], keyed: bool = False) -> DiskParts[Batch]:
        def start() -> Iterator[tuple[Callable[[], Batch], float]]:
            for batch in self.scan(columns, keyed):
                yield partial(replace, batch), (batch.first_row or 0) / self.n_rows

        return DiskParts(start, self.folder, self.budget.n_workers)

    def commonest(self, column: int, limit: int) -> tuple[Any, Ints]:
        """DuckDB counts them, as it can spill to disk."""
        kind = plain_arrow(pa.nulls(0, self._files.types[column])).type
        held = pa.int64() if pa.types.is_duration(kind) else kind  # or they would be intervals
        schema = pa.schema([("cell", held)])
        batches = (
            pa.record_batch([plain_arrow(batch.columns[0]).cast(held)], schema=schema)
            for batch in self.scan([column])
        )
        what = f"Column {self.heading.names[column]!r} cannot be counted."
        with _explained(what), duckdb.connect(config=self._settings) as connection:
            cells = _quiet(connection).from_arrow(
                pa.RecordBatchReader.from_batches(schema, batches)
            )
            counted = cells.aggregate("cell, count(*) AS n", "cell")
            found = counted.order("n DESC, cell NULLS FIRST").limit(limit).arrow().read_all()
        return found["cell"].combine_chunks().cast(kind), np.asarray(found["n"])


def _quiet(connection: Any) -> Any:
    return connection.execute("SET enable_progress_bar = false")


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError) as error:  # Arrow passes DuckDB's errors on as OSError
        raise DataError(f"{what} {str(error).splitlines()[0]}") from None
