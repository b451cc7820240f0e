"""`python -m gaintree.engine.build FOLDER [ENTRY...]` compiles the entries that are not at hand."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gaintree.engine import objects
from gaintree.engine.entries import Entry
from gaintree.threads import thread_count

_MOST_PROCESSES = 4  # the largest entry takes a quarter of the time


def all_entries() -> list[Entry[Any, Any]]:
    package, found = Path(__file__).parent.parent, {}
    for path in sorted([*package.rglob("kernels.py"), *package.rglob("kernels/[!_]*.py")]):
        module = import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
        found |= {value.name: value for value in vars(module).values() if isinstance(value, Entry)}
    return list(found.values())


def build(folder: Path, entries: list[Entry[Any, Any]]) -> None:
    def is_at_hand(entry: Entry[Any, Any]) -> bool:
        file = objects.file_name(entry.name, entry.fingerprint)
        return bool(objects.read(objects.SHIPPED / file) or objects.read(folder / file))

    largest_first = sorted(entries, key=lambda entry: -len(entry.kernels))
    names = dict.fromkeys(entry.name for entry in largest_first if not is_at_hand(entry))
    with ProcessPoolExecutor(min(thread_count(-1), _MOST_PROCESSES)) as pool:
        list(pool.map(partial(_compile, folder), names))


def _compile(folder: Path, name: str) -> None:
    # Numba reads its settings when it is imported. Nothing of this machine may shape the code.
    for variable in [variable for variable in os.environ if variable.startswith("NUMBA_")]:
        del os.environ[variable]
    os.environ.update(NUMBA_CPU_NAME="generic", NUMBA_DISABLE_INTEL_SVML="1")
    from gaintree.engine.compiler import machine_code

    entry = resolve_name(name)
    objects.write(folder / objects.file_name(name, entry.fingerprint), machine_code(entry))


if __name__ == "__main__":
    build(Path(sys.argv[1]), [*map(resolve_name, sys.argv[2:]), *all_entries()])
