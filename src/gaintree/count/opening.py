"""Whether a table is streamed, and by which engine. A small file loads none of them."""

import glob
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from gaintree.count.budget import (
    DEFAULT_TASK_MEMORY,
    TEXT_GROWTH,
    Budget,
    Memory,
    parse_memory,
    size_text,
)
from gaintree.errors import UsageError
from gaintree.files import expanded
from gaintree.notices import notice
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.threads import thread_count

_PACKED = (b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ\0")
_PACKING = 5  # how much a packed file is taken to grow


class Unstreamable(NamedTuple):
    """Work that needs the table in memory."""

    work: str
    way_out: str = "Use a sample of the rows"

    def too_large(self, needed: int, memory: int) -> UsageError:
        return UsageError(
            f"{self.work} needs the table in memory, where it would take about "
            f"{size_text(needed)}. {self.way_out}, or raise --memory from {size_text(memory)}."
        )

    def on_spark(self) -> UsageError:
        return UsageError(
            f"{self.work} needs the table in memory, and a Spark DataFrame is never collected. "
            f"{self.way_out}, or pass its .toArrow() if that fits."
        )


CROSS_VALIDATION = Unstreamable("Cross-validation", "Give --test")


def is_spark(data: Any) -> bool:
    spark = sys.modules.get("pyspark.sql")
    return spark is not None and isinstance(data, spark.DataFrame)


def may_be_streamed(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or _is_relation(data) or is_spark(data)


def in_memory(
    work: str,
    data: Any,
    memory: Memory = None,
    query: str | None = None,
    reading: ReadOptions = AS_FOUND,
    target: Any = None,
) -> Any:
    """Something that `open_table` takes, for `work` that cannot be streamed."""
    expected = [target] if isinstance(target, str) else []
    with opened(data, memory, query, reading, expected, -1, Unstreamable(work)) as table:
        return table


@contextmanager
def opened(
    data: Any,
    memory: Memory = None,
    query: str | None = None,
    reading: ReadOptions = AS_FOUND,
    expected: Collection[str] = (),
    n_jobs: int | None = None,
    unstreamable: Unstreamable | None = None,
) -> Iterator[Any]:
    """A Source if the table is streamed, and otherwise something that `open_table` takes."""
    size, paths = parse_memory(memory), _files(data)
    formats = {_format(path) for path in paths}
    if query is not None and (len(paths), formats) != (1, {"duckdb"}):
        raise UsageError("--query is for a DuckDB database file, and this table is not one.")
    if reading.transpose:
        if is_spark(data) or _is_relation(data) or "duckdb" in formats or len(paths) > 1:
            raise UsageError("--transpose is for one file, or a table in memory.")
        yield data
        return
    if is_spark(data):
        if unstreamable:
            raise unstreamable.on_spark()
        from gaintree.count.spark import SparkSource

        with closing(SparkSource(data, parse_memory(memory, DEFAULT_TASK_MEMORY))) as cluster:
            yield cluster
        return
    is_text, is_one_file = formats == {"text"}, len(paths) == 1 and _is_file(data)
    needed = _text_bytes(paths) if is_text else 0
    if not (paths or _is_relation(data)) or (is_text and is_one_file and needed <= size):
        yield data
        return

    from gaintree.count.duckdb import LocalSource
    from gaintree.count.text import is_delimited
    from gaintree.read.parquet import ParquetFiles

    mixed = len(paths) > 1 and formats not in ({"text"}, {"parquet"})
    if mixed or (is_text and not all(is_delimited(path, reading, expected) for path in paths)):
        if not is_one_file:
            raise UsageError(f"The files of {os.fspath(data)!r} must be all CSV or all Parquet.")
        notice("The file may not fit under --memory, but only CSV and Parquet are streamed.")
        yield data
        return
    if unstreamable and needed > size:  # before the text is copied, which takes long
        raise unstreamable.too_large(needed, size)
    with closing(LocalSource(Budget.of_machine(size, thread_count(n_jobs)))) as source:
        if is_text:
            source.copy_text(paths, reading, expected)
        elif formats == {"parquet"}:
            source.open_parquet(ParquetFiles(paths, reading, expected, _root(data, paths)))
        elif paths:
            source.copy_query(paths[0], query)
        else:
            source.copy_relation(data)
        needed = needed or source.bytes_in_memory()
        if needed <= size or not source.n_rows:
            yield data if is_one_file and formats == {"parquet"} else source.whole()
            return
        if unstreamable:
            raise unstreamable.too_large(needed, size)
        notice(
            f"Streaming {source.n_rows:,} rows: in memory they would take about "
            f"{size_text(needed)}, and --memory is {size_text(size)}."
        )
        yield source


def _is_relation(data: Any) -> bool:
    duckdb = sys.modules.get("duckdb")
    return duckdb is not None and isinstance(data, duckdb.DuckDBPyRelation)


def _is_file(data: Any) -> bool:
    return os.path.isfile(os.path.expanduser(data))  # noqa: PTH111, PTH113 (Path's own can raise)


def _files(data: Any) -> list[Path]:
    """The files that a path, a glob or a folder of Parquet files stands for."""
    if not isinstance(data, str | os.PathLike) or data == "-" or "\0" in str(data):
        return []
    name = os.path.expanduser(data)  # noqa: PTH111
    if _is_file(name):
        return [Path(name)]
    is_folder = os.path.isdir(name)  # noqa: PTH112
    given = Path(name).parts
    n_given = len(given if is_folder else list(takewhile(lambda p: glob.escape(p) == p, given)))
    found = glob.glob(f"{glob.escape(name)}/**" if is_folder else name, recursive=True)  # noqa: PTH207 (it may be absolute)
    paths = []
    for path in map(Path, sorted(filter(_is_file, found))):
        # As Arrow does, leave out the likes of Spark's _temporary and _SUCCESS.
        is_private = any(part.startswith("_") for part in path.parts[n_given:])
        if path.suffix == ".parquet" or _format(path) == "parquet":
            paths += [] if is_private else [path]
        elif not is_folder and (path.stat().st_size or not is_private):
            paths.append(path)
    return paths


def _root(data: Any, paths: list[Path]) -> Path:
    """The folder that was given, or else the one that holds all the files."""
    folder = expanded(data)
    return folder if os.path.isdir(folder) else Path(os.path.commonpath([p.parent for p in paths]))  # noqa: PTH112


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(16)
    except OSError:  # the reader will say why
        return b""


def _format(path: Path) -> str:
    start = _start(path)
    if start.startswith(b"PAR1\x15"):
        return "parquet"
    return "duckdb" if start[8:12] == b"DUCK" and start.endswith(b"\0") else "text"


def _text_bytes(paths: list[Path]) -> int:
    sizes = (p.stat().st_size * (_PACKING if _start(p).startswith(_PACKED) else 1) for p in paths)
    return TEXT_GROWTH * sum(sizes)
