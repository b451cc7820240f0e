"""Tables that are already in memory: frames, dicts, lists of rows, arrays and sparse matrices."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from gaintree.arrays import Array
from gaintree.errors import DataError, UsageError
from gaintree.read.numbers import EXACT_WHOLE, is_null
from gaintree.read.raw import (
    Column,
    RawColumn,
    RawTable,
    SparseColumns,
    Spelled,
    distinct,
    spell,
    unique_names,
)

# Past this width, taking a pandas frame apart column by column costs more than a copy of it.
_WIDE = 200
_ONE_ROW = "Give one row as [row], and one column as {'name': column}."


def from_memory(source: Any) -> RawTable:
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if _is(source, "pandas", "DataFrame"):
        return _from_pandas(source)
    if isinstance(source, Mapping) and not hasattr(source, "tocsc"):  # DOK matrices are dicts
        return _from_dict(source)
    if isinstance(source, list | tuple):
        return _from_rows(source)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source):
        return _from_sparse(source)
    return _from_other_frame(source)


def raw_column(cells: Any) -> RawColumn:
    """One column from an array, a series of any library or a list."""
    if isinstance(cells, np.ndarray):
        return _array_column(cells)
    if _is(cells, "pandas", "Series", "Index", "Categorical"):
        return _pandas_column(sys.modules["pandas"].Series(cells, copy=False))
    if _is(cells, "polars", "Series"):
        return _polars_column(cells)
    if _is(cells, "pyarrow", "Array", "ChunkedArray"):
        return _arrow_column(cells)
    if hasattr(cells, "__array__"):
        return _array_column(np.asarray(cells))
    if isinstance(cells, str | bytes | Mapping | set) or not hasattr(cells, "__iter__"):
        raise UsageError(f"A column is a list, an array or a series, not {type(cells).__name__}.")
    return _object_column(list(cells))


def as_categories(column: RawColumn, order: Sequence[Any] | None) -> Spelled:
    """Where `order` is given, its values come first, and any others follow them sorted."""
    assert not isinstance(column, Column)
    spelled = column if isinstance(column, Spelled) else distinct(column)
    if order is None:
        return Spelled(spelled.codes, spelled.spellings, categorical=True)
    others = {cell for cell in spelled.spellings if not is_null(cell)}.difference(order)
    code_of = {value: code for code, value in enumerate([*order, *sorted(others)])}
    codes = np.array([code_of.get(cell, -1) for cell in spelled.spellings], np.int32)
    return Spelled(spelled.spread(codes, -1), list(code_of), True, bool(order), True)


def plain_arrow(cells: Any) -> Any:
    """An Arrow array with decimals and intervals as the numbers and durations that they are."""
    arrow, kind = sys.modules["pyarrow"], cells.type
    if arrow.types.is_decimal(kind) and kind.scale > 0:  # through text, for the nearest float
        numbers = cells.cast(arrow.string()).cast(arrow.float64())
        if (np.abs(np.asarray(numbers)) >= EXACT_WHOLE).any():
            raise DataError("Decimals past 2**53 would be rounded. Cast them to integers.")
        return numbers
    if arrow.types.is_decimal(kind) and kind.precision - kind.scale <= 18:
        return cells.cast(arrow.int64())
    if arrow.types.is_interval(kind):
        # A month is 30 days, as DuckDB counts it.
        spans = [
            span and (30 * span.months + span.days) * 86_400 * 10**6 + span.nanoseconds // 1000
            for span in cells.to_pylist()
        ]
        return arrow.array(spans, arrow.duration("us"))
    return cells


def is_reordered(cells: Any, raw: RawTable) -> bool:
    """Whether a pandas series has the index of the table's frame, but in another order."""
    index = raw.pandas_index
    if index is None or not _is(cells, "pandas", "Series") or index.equals(cells.index):
        return False
    return set(index) == set(cells.index)


def length(column: RawColumn) -> int:
    if isinstance(column, Spelled):
        return len(column.codes)
    return len(column.cells if isinstance(column, Column) else column)


def _is(value: object, module: str, *types: str) -> bool:
    """isinstance, without importing a library that the caller has not."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, t) for t in types))


@lru_cache(4)
def _positional_names(width: int) -> list[str]:
    """Spelling them takes longer than predicting a few rows of a wide matrix."""
    return [f"x{j}" for j in range(width)]


def _from_array(array: Array) -> RawTable:
    if array.dtype.names and array.ndim == 1:
        return _from_dict({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise DataError(
            f"A table has rows and columns, but this array has shape {array.shape}. {_ONE_ROW}"
        )
    masked = isinstance(array, np.ma.MaskedArray)
    columns = array.T if masked else np.asarray(array).T
    return RawTable(
        _positional_names(len(columns)),
        lambda j: _array_column(columns[j]),
        len(array),
        named=False,
        numbers=columns if array.dtype == np.float64 and not masked else None,
    )


def _from_sparse(source: Any) -> RawTable:
    if source.ndim != 2 or source.dtype.kind == "c":
        raise DataError("A sparse table must be a matrix of real numbers.")
    columns = SparseColumns(matrix := source if source.format == "csc" else source.tocsr())
    if source.dtype.kind in "iu" and np.abs(matrix.data, dtype=float).max(initial=0) >= EXACT_WHOLE:
        raise DataError("A sparse matrix would round numbers past 2**53. Pass an array.")
    names = _positional_names(len(columns))
    raw = RawTable(names, columns.__getitem__, matrix.shape[0], named=False, numbers=columns)
    return replace(raw, widened=source.dtype == np.float32)


def _from_dict(source: Mapping[Any, Any]) -> RawTable:
    if source and all(
        isinstance(cell, str | bytes) or not hasattr(cell, "__iter__") for cell in source.values()
    ):
        return _from_rows([source])
    names = unique_names(map(str, source))
    columns = [raw_column(cells) for cells in source.values()]
    lengths = [length(column) for column in columns]
    for name, n_rows in zip(names, lengths, strict=True):
        if n_rows != lengths[0]:
            raise DataError(
                f"Column {name!r} has {n_rows:,} values, but {names[0]!r} has {lengths[0]:,}."
            )
    return RawTable(names, columns.__getitem__, lengths[0] if lengths else 0)


def _from_rows(rows: Sequence[Any]) -> RawTable:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        names = unique_names(map(str, keys))
        return RawTable(names, lambda j: _object_column([r.get(keys[j]) for r in rows]), len(rows))
    for number, row in enumerate(rows, 1):
        if isinstance(row, str | bytes | Mapping) or not hasattr(row, "__len__"):
            raise DataError(f"A list must hold rows that are all lists or all dicts. {_ONE_ROW}")
        if len(row) != len(rows[0]):
            raise DataError(f"Row {number} has {len(row)} cells, but the first has {len(rows[0])}.")
    columns = list(zip(*rows, strict=True))
    fields = getattr(rows[0], "_fields", None) if rows else None
    names = list(fields or _positional_names(len(columns)))
    return RawTable(names, lambda j: _object_column(columns[j]), len(rows), named=bool(fields))


def _from_pandas(frame: Any) -> RawTable:
    names, index = unique_names(map(str, frame.columns.tolist())), frame.index
    if len(names) > _WIDE and set(frame.dtypes) == {np.dtype(np.float64)}:
        return replace(_from_array(frame.to_numpy()), names=names, named=True, pandas_index=index)
    series = [column for _, column in frame.items()]
    return RawTable(names, lambda j: _pandas_column(series[j]), len(frame), pandas_index=index)


def _from_other_frame(source: Any) -> RawTable:
    import narwhals

    frame = narwhals.from_native(source, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, narwhals.DataFrame):
        keys = frame.columns
        return RawTable(
            unique_names(map(str, keys)),
            lambda j: raw_column(frame.get_column(keys[j]).to_native()),
            len(frame),
        )
    if _is(source, "pyarrow", "RecordBatch"):
        return _from_dict(dict(zip(source.schema.names, source.columns, strict=True)))
    if hasattr(source, "__array__"):
        return _from_array(np.asarray(source))
    raise UsageError(
        "A table is a path, a frame, a dict of lists, a list of rows or an array, "
        f"not {type(source).__name__}."
    )


def _array_column(cells: Array) -> RawColumn:
    if cells.ndim != 1:
        if cells.ndim != 2 or cells.shape[1] != 1:
            raise DataError(f"A column has one value a row, but this has shape {cells.shape}.")
        cells = cells[:, 0]
    if cells.dtype.kind == "c":
        raise DataError("Complex numbers have no order, so a tree cannot split them.")
    if cells.dtype.kind not in "biufMm":
        return _object_column(cells.tolist())
    if isinstance(cells, np.ma.MaskedArray) and cells.dtype.kind in "fMm":
        blank = np.array("nan" if cells.dtype.kind == "f" else "NaT", cells.dtype)
        return np.where(cells.mask, blank, cells.data)
    return cells


def _object_column(cells: Sequence[Any]) -> RawColumn:
    if len(cells) and type(cells[0]) is float and set(map(type, cells)) == {float}:
        return np.array(cells)
    return spell(cells)


def _pandas_column(series: Any) -> RawColumn:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _array_column(series.values)
    if dtype.name == "category":
        categories = dtype.categories.tolist()
        ordered = bool(dtype.ordered)
        return Spelled(series.array.codes, categories, True, ordered, ordered)
    if hasattr(dtype, "numpy_dtype") or dtype.kind == "M":  # with nulls or a zone, or on Arrow
        import pyarrow

        return _arrow_column(pyarrow.array(series))
    if dtype.kind in "biuf":
        return _array_column(np.asarray(series))
    codes, spellings = series.factorize()
    return Spelled(codes, spellings.tolist())


def _polars_column(series: Any) -> RawColumn:
    polars, dtype = sys.modules["polars"], series.dtype
    if dtype in (polars.String, polars.Categorical, polars.Enum):
        declared = dtype == polars.Enum
        if not declared:
            series = series.cast(polars.Enum(series.drop_nulls().unique().cast(polars.String)))
        codes = series.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
        values = series.dtype.categories.to_list()
        return Spelled(codes, values, dtype != polars.String, declared, declared)
    is_plain = dtype.is_numeric() or dtype.is_temporal() or dtype == polars.Boolean
    if is_plain and not str(dtype).endswith("Int128"):  # which Arrow lacks
        return _arrow_column(series.to_arrow())
    return spell(series.to_list())


def _arrow_column(array: Any) -> RawColumn:
    from gaintree.read.arrow import TextColumn

    arrow, array = sys.modules["pyarrow"], plain_arrow(array)
    types, kind = arrow.types, array.type
    if types.is_integer(kind) or types.is_boolean(kind):
        if not array.null_count:
            return np.asarray(array)
        filled = array.fill_null(False if types.is_boolean(kind) else 0)
        return np.ma.array(np.asarray(filled), mask=np.asarray(array.is_null()))
    if types.is_floating(kind) or (types.is_temporal(kind) and not types.is_time(kind)):
        return _array_column(np.asarray(array))
    if types.is_string(kind) or types.is_large_string(kind):
        return TextColumn(array)
    if not types.is_dictionary(kind):
        return spell(array.to_pylist())
    if isinstance(array, arrow.ChunkedArray):
        array = array.unify_dictionaries().combine_chunks()
    codes = np.asarray(array.indices.cast(arrow.int32()).fill_null(-1))
    return Spelled(codes, array.dictionary.to_pylist(), True, kind.ordered, kind.ordered)
