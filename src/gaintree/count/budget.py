"""How `--memory` is shared out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gaintree.errors import UsageError
from gaintree.schema import Attribute

# Fixed, so that a model does not depend on what else the machine is doing.
DEFAULT_MEMORY = 4 * 10**9
DEFAULT_TASK_MEMORY = 5 * 10**8  # for each Spark task

# What reading a table whole and learning from it take: for each byte of a text file, and for a
# cell of a Parquet file that is a number or is text.
TEXT_GROWTH = 8
NUMBER_BYTES, TEXT_BYTES = 40, 80

# Reading and counting take this much, however small the budget is.
_LEAST_ROOM = 256 * 10**6
_CATEGORY_BYTES = 4096  # a category's text, in all the dictionaries that typing makes
# What the in-memory grower takes for a cell that it sorts, one that it counts, and a row.
_SORTED_BYTES, _COUNTED_BYTES, _ROW_BYTES = 24, 8, 128
_FEW_CATEGORIES = 64
_WORTH_A_WORKER = 200_000  # rows

_SIZE = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+) *(?:([kmgt])(i?)b?|b)", re.IGNORECASE)

Memory = int | str | None


def parse_memory(memory: Memory, default: int = DEFAULT_MEMORY) -> int:
    """Bytes, from a number of them or from text such as 500MB or 2GiB."""
    size = default if memory is None else memory if type(memory) is int else 0
    if isinstance(memory, str) and (found := _SIZE.fullmatch(memory.strip())):
        power = " kmgt".index((found[2] or " ").lower())
        size = int(float(found[1]) * (1024 if found[3] else 1000) ** power)
    if size <= 0:
        raise UsageError(f"memory is a size such as 500MB or 2GB, not {memory!r}.")
    return size


def size_text(n_bytes: float) -> str:
    power = sum(n_bytes >= 999.5 * 1000**p for p in range(4))
    return f"{n_bytes / 1000**power:.3g} {('bytes', 'kB', 'MB', 'GB', 'TB')[power]}"


@dataclass(frozen=True)
class Budget:
    memory: int  # bytes, for one machine or one Spark task
    n_sharing: int = 1  # the threads that share it
    n_workers: int = 1  # the threads or tasks that run at once

    @classmethod
    def of_machine(cls, memory: int, n_threads: int) -> "Budget":
        n_threads = min(n_threads, max(memory // _LEAST_ROOM, 2))
        return cls(memory, n_threads, n_threads)

    @property
    def room(self) -> int:
        return max(self.memory, _LEAST_ROOM)

    @property
    def for_duckdb(self) -> int:
        return max(self.memory // 2, _LEAST_ROOM)

    def categories(self, n_classes: int) -> int:
        """How many the columns with very many may keep between them."""
        return self.room // max(_CATEGORY_BYTES, 64 * n_classes)

    def nodes_per_pass(self, node_bytes: int) -> int:
        return max(self.room // 4 // self.n_sharing // node_bytes, 1)

    def rows_in_memory(self, attributes: Sequence[Attribute], n_rows: int) -> int:
        """The largest node that a worker finishes alone, in a table of `n_rows`."""
        row_bytes = _ROW_BYTES + sum(
            _COUNTED_BYTES if a.is_nominal and len(a.values) <= _FEW_CATEGORIES else _SORTED_BYTES
            for a in attributes
        )
        fitting = self.memory * 3 // 4 // self.n_sharing // row_bytes
        return max(min(fitting, max(n_rows // self.n_workers, _WORTH_A_WORKER)), 1)
