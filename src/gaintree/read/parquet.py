"""Parquet files as one table, with the types that Arrow gives them."""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from gaintree.errors import DataError
from gaintree.limits import MAX_CELLS, MAX_ROWS_IN_MEMORY
from gaintree.read.frames import as_categories, raw_column
from gaintree.read.options import ReadOptions
from gaintree.read.raw import RawColumn, RawTable, unique_names
from gaintree.read.text import check_width

_BATCH_ROWS = 1 << 17
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")


class ParquetFiles:
    """Columns are matched by name, and folders such as `year=2025` add one each.

    Those are the folders under `root`, and any other whose column is `expected`.
    """

    def __init__(
        self,
        files: Sequence[Any],
        options: ReadOptions,
        expected: Collection[str],
        root: Path | None = None,
    ) -> None:
        self.files, self.n_rows = files, 0
        schemas = []
        with _explained():
            for file in files:
                with pq.ParquetFile(file) as parquet:
                    schemas.append(parquet.schema_arrow)
                    self.n_rows += parquet.metadata.num_rows
            stored = [_stored(schema) for schema in schemas]
            own = pa.unify_schemas(stored, promote_options="permissive")
            saved = schemas[0].pandas_metadata or {}
        check_width(len(own))
        self._folders = _folder_columns(files, root, expected, set(own.names))
        # As in the frame that was saved, its row labels are no column.
        index = [name for name in saved.get("index_columns", ()) if name in own.names]
        named = [name for name in index if not name.startswith("__index_level_")]
        self.names = [name for name in named if options.keep_index or name in expected]
        self.names += [name for name in own.names if name not in index] + list(self._folders)
        kinds = {name: cells.type for name, cells in self._folders.items()}
        self.types = [kinds.get(name) or own.field(name).type for name in self.names]
        with _explained():
            orders = self._categories(schemas[0], saved)
        # For each column of categories, its values if they have an order.
        self.categories = {j: orders[name] for j, name in enumerate(self.names) if name in orders}

    def batches(self, columns: Sequence[int], size: int) -> Iterator[list[Any]]:
        """The rows in order, as an Arrow array for each of these columns."""
        with _explained():
            for number, file in enumerate(self.files):
                with pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False) as parquet:
                    if not parquet.metadata.num_rows:
                        continue
                    own = parquet.schema_arrow.names
                    place = dict(zip(unique_names(own), own, strict=True))
                    wanted = {place[self.names[j]] for j in columns if self.names[j] in place}
                    for batch in parquet.iter_batches(size, columns=sorted(wanted)):
                        found = dict(
                            zip(unique_names(batch.schema.names), batch.columns, strict=True)
                        )
                        yield [self._cells(j, found, number, len(batch)) for j in columns]

    def whole(self) -> RawTable:
        if self.n_rows > MAX_ROWS_IN_MEMORY or self.n_rows * len(self.names) > MAX_CELLS:
            raise DataError(
                f"The table has {self.n_rows:,} rows of {len(self.names):,} columns. The limits "
                f"in memory are {MAX_ROWS_IN_MEMORY:,} rows and {MAX_CELLS:,} cells."
            )
        parts = list(self.batches(range(len(self.names)), _BATCH_ROWS))

        def column(j: int) -> RawColumn:
            cells = raw_column(pa.chunked_array([part[j] for part in parts], self.types[j]))
            return as_categories(cells, self.categories[j]) if j in self.categories else cells

        return RawTable(self.names, column, self.n_rows)

    def _cells(self, j: int, found: dict[str, Any], file: int, n_rows: int) -> Any:
        name, kind = self.names[j], self.types[j]
        if name in self._folders:
            return pa.repeat(self._folders[name][file], n_rows)
        return found[name].cast(kind) if name in found else pa.nulls(n_rows, kind)

    def _categories(self, schema: Any, saved: dict[str, Any]) -> dict[str, list[Any] | None]:
        """Arrow restores only categories of text. pandas and polars note their own."""
        notes = {column.get("field_name"): column for column in saved.get("columns", ())}
        found: dict[str, list[Any] | None] = {}
        for name, field in zip(unique_names(schema.names), schema, strict=True):
            note, is_coded = notes.get(name, {}), pa.types.is_dictionary(field.type)
            if values := _polars_enum(field.metadata or {}):
                found[name] = values
            elif is_coded and field.type.ordered:
                found[name] = list(dict.fromkeys(self._dictionaries(field.name)))
            elif is_coded or note.get("pandas_type") == "categorical":
                found[name] = [] if (note.get("metadata") or {}).get("ordered") else None
        return found

    def _dictionaries(self, name: str) -> Iterator[Any]:
        for file in self.files:
            with pq.ParquetFile(file) as parquet:
                if name in parquet.schema_arrow.names and parquet.metadata.num_rows:
                    cells = next(parquet.iter_batches(1, columns=[name]))[0]
                    yield from cells.dictionary.to_pylist() if hasattr(cells, "dictionary") else ()


def _stored(schema: Any) -> Any:
    """With names that differ, and categories as their values, so that files can be matched."""
    kinds = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in schema.types]
    return pa.schema(zip(unique_names(schema.names), kinds, strict=True))


def _polars_enum(metadata: dict[bytes, bytes]) -> list[str]:
    """The values stand one after the other, each after its length: `3;low4;high`."""
    listed, values = metadata.get(b"_PL_ENUM_VALUES2") or metadata.get(b"_PL_ENUM_VALUES"), []
    while listed:
        length, _, listed = listed.partition(b";")
        values.append(listed[: int(length)].decode())
        listed = listed[int(length) :]
    return values


def _folder_columns(
    files: Sequence[Any], root: Path | None, expected: Collection[str], taken: set[str]
) -> dict[str, Any]:
    """For each column, an Arrow array with its cell in each file."""
    columns: dict[str, list[Any]] = {}
    for number, file in enumerate(files):
        folders = Path(os.path.abspath(file)).parent.parts if isinstance(file, Path) else ()  # noqa: PTH100 (links keep their names)
        n_above = len(Path(os.path.abspath(root)).parts) if root else len(folders)  # noqa: PTH100
        for depth, folder in enumerate(folders):
            name, equals, cell = map(unquote, folder.partition("="))
            if equals and name not in taken and (depth >= n_above or name in expected):
                cells = columns.setdefault(name, [None] * len(files))
                cells[number] = None if cell == "__HIVE_DEFAULT_PARTITION__" else cell
    arrays = {}
    for name, cells in columns.items():
        is_whole = all(cell is None or _WHOLE.fullmatch(cell) for cell in cells)
        arrays[name] = pa.array(cells, pa.string()).cast(pa.int64() if is_whole else pa.string())
    return arrays


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, json.JSONDecodeError) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"The Parquet file cannot be read. {reason}") from None
