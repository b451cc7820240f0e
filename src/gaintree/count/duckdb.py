"""One machine: DuckDB reads Parquet files, and anything else is copied to one first."""

import glob
import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from gaintree.arrays import Ints
from gaintree.count.budget import NUMBER_BYTES, TEXT_BYTES, Budget
from gaintree.count.disk import DiskParts
from gaintree.count.source import Batch, Source, batch_rows, heading_of
from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_CELLS, MAX_ROWS_IN_MEMORY
from gaintree.notices import hushed, listing, progress, say_once
from gaintree.read.options import ReadOptions
from gaintree.read.raw import RawTable, unique_names
from gaintree.read.text import check_width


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
        self._connection = _quiet(duckdb.connect(config=self._settings))

    def close(self) -> None:
        self._connection.close()
        self._scratch.cleanup()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def open_parquet(self, paths: Sequence[Path]) -> None:
        names = [glob.escape(str(path.resolve())) for path in paths]
        by_folder = "=" in os.path.dirname(os.path.relpath(names[0], os.path.commonpath(names)))  # noqa: PTH120
        with _explained("The Parquet file cannot be read."):
            rows = self._connection.read_parquet(
                names, hive_partitioning=by_folder, union_by_name=True
            )
            check_width(len(rows.columns))
            (self.n_rows,) = rows.aggregate("count(*)").fetchall()[0]
        # pandas saves a frame's row labels as a last column, where the class is looked for.
        self._own = [j for j, name in enumerate(rows.columns) if "__index_level_" not in name]
        self._rows, self.heading = (
            rows,
            heading_of(unique_names(rows.columns[j] for j in self._own)),
        )

    def copy_relation(self, relation: Any) -> None:
        """It is run once, so it may be costly, or give other rows another time."""
        with _explained("The query failed."):
            relation.write_parquet(str(copy := self.folder / "table.parquet"))
        self.open_parquet([copy])
        self.categorical = {j for j, kind in enumerate(relation.types) if kind.id == "enum"}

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
        import pyarrow as pa
        import pyarrow.parquet as pq

        from gaintree.count.text import read_chunks

        copy, sizes = self.folder / "table.parquet", np.cumsum([p.stat().st_size for p in paths])
        first = writer = None
        with hushed() as said, ExitStack() as closing:
            for path, before in zip(paths, (0, *sizes), strict=False):
                try:
                    for heading, columns, position in read_chunks(path, options, expected):
                        first = first or heading
                        if odd := sorted(set(heading.names) ^ set(first.names)):
                            raise DataError(f"It differs from {paths[0].name!r} in {listing(odd)}.")
                        named = dict(zip(heading.names, columns, strict=True))
                        table = pa.table({str(j): named[n] for j, n in enumerate(first.names)})
                        if writer is None:
                            writer = closing.enter_context(pq.ParquetWriter(copy, table.schema))
                        writer.write_table(table)
                        progress("Reading the text", min((before + position) / sizes[-1], 0.99))
                except DataError as error:
                    raise DataError(f"{path}: {error}") if len(paths) > 1 else error from None
        progress("Reading the text", 1.0)
        say_once(said)
        assert first is not None
        self.open_parquet([copy])
        self.heading = first

    def bytes_in_memory(self) -> int:
        """An estimate, for reading the table whole and learning from it."""
        texts = sum(kind.id in ("varchar", "blob", "uuid") for kind in self._rows.types)
        size = self.n_rows * (texts * TEXT_BYTES + (len(self._rows.types) - texts) * NUMBER_BYTES)
        allowed = self.n_rows <= MAX_ROWS_IN_MEMORY and self.n_rows * len(self._own) <= MAX_CELLS
        return size if allowed else max(size, self.budget.memory + 1)

    def whole(self) -> RawTable:
        import pyarrow as pa

        parts = [batch.columns for batch in self.scan(range(len(self._own)))]
        if not parts:
            return self.heading
        columns = [pa.chunked_array(chunks) for chunks in zip(*parts, strict=True)]
        return Batch(columns, 0).raw(self.heading, self.heading.names)

    def scan(self, columns: Sequence[int], keyed: bool = False) -> Iterator[Batch]:
        """The rows in order."""
        first_row = 0
        with _explained("The Parquet file cannot be read."):
            chosen = self._rows.project(", ".join(f"#{self._own[j] + 1}" for j in columns))
            for batch in chosen.arrow(batch_rows(len(columns))):
                arrays = [
                    cells.dictionary_encode() if j in self.categorical else cells
                    for j, cells in zip(columns, batch.columns, strict=True)
                ]
                keys = np.arange(first_row, first_row + len(batch)) if keyed else None
                yield Batch(arrays, first_row, keys)
                first_row += len(batch)

    def batches(self, columns: Sequence[int], keyed: bool = False) -> DiskParts[Batch]:
        def start() -> Iterator[tuple[Callable[[], Batch], float]]:
            for batch in self.scan(columns, keyed):
                yield partial(replace, batch), (batch.first_row or 0) / self.n_rows

        return DiskParts(start, self.folder, self.budget.n_workers)

    def commonest(self, column: int, limit: int) -> tuple[Any, Ints]:
        with _explained(f"Column {self.heading.names[column]!r} cannot be counted."):
            cells = self._rows.project(f"#{self._own[column] + 1} AS cell")
            counted = cells.aggregate("cell, count(*) AS n", "cell").order(
                "n DESC, cell NULLS FIRST"
            )
            found = counted.limit(limit).arrow().read_all()
        return found["cell"].combine_chunks(), np.asarray(found["n"])


def _quiet(connection: Any) -> Any:
    return connection.execute("SET enable_progress_bar = false")


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError) as error:  # Arrow passes DuckDB's errors on as OSError
        raise DataError(f"{what} {str(error).splitlines()[0]}") from None
