"""Parquet, through DuckDB."""

import glob
from pathlib import Path

from gaintree.errors import DataError
from gaintree.limits import MAX_CELLS, MAX_ROWS_IN_MEMORY
from gaintree.read.frames import raw_column
from gaintree.read.raw import RawTable, unique_names
from gaintree.read.text import check_width


def read_parquet(path: Path) -> RawTable:
    import duckdb

    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False
    }
    try:
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            rows = connection.read_parquet(
                glob.escape(str(path.resolve())), hive_partitioning=False
            )
            check_width(len(rows.columns))
            (n_rows,) = rows.aggregate("count(*)").fetchall()[0]
            if n_rows > MAX_ROWS_IN_MEMORY or n_rows * len(rows.columns) > MAX_CELLS:
                raise DataError(
                    f"The table has {n_rows:,} rows of {len(rows.columns):,} columns. The limits "
                    f"in memory are {MAX_ROWS_IN_MEMORY:,} rows and {MAX_CELLS:,} cells."
                )
            arrays = rows.fetchnumpy()
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"The Parquet file cannot be read. {reason}") from None
    # pandas saves a frame's row labels as a last column, where the class is looked for.
    names = [name for name in arrays if not name.startswith("__index_level_")]
    return RawTable(unique_names(names), lambda j: raw_column(arrays[names[j]]), n_rows)
