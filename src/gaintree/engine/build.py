"""Compiles the entries that are not at hand, into a folder.

python -m gaintree.engine.build FOLDER         for every processor, as in a wheel
python -m gaintree.engine.build FOLDER ENTRY   for this one; ENTRY may be outside the package
"""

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
    package = Path(__file__).parent.parent
    found: dict[str, Entry[Any, Any]] = {}
    for path in sorted([*package.rglob("kernels.py"), *package.rglob("kernels/[!_]*.py")]):
        module = import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
        found |= {value.name: value for value in vars(module).values() if isinstance(value, Entry)}
    return list(found.values())


def build(folder: Path, entries: list[Entry[Any, Any]], processors: list[str]) -> None:
    def is_at_hand(entry: Entry[Any, Any]) -> bool:
        files = (objects.file_name(entry.name, entry.fingerprint, one) for one in processors)
        return all(objects.read(objects.SHIPPED / f) or objects.read(folder / f) for f in files)

    largest_first = sorted(entries, key=lambda entry: -len(entry.kernels))
    names = dict.fromkeys(entry.name for entry in largest_first if not is_at_hand(entry))
    with ProcessPoolExecutor(min(thread_count(-1), _MOST_PROCESSES)) as pool:
        list(pool.map(partial(_compile, folder, processors), names))


def _compile(folder: Path, processors: list[str], name: str) -> None:
    # Numba reads its settings when it is imported. Nothing of this machine may shape the code.
    for variable in [variable for variable in os.environ if variable.startswith("NUMBA_")]:
        del os.environ[variable]
    os.environ.update(NUMBA_CPU_NAME="generic", NUMBA_DISABLE_INTEL_SVML="1")
    from gaintree.engine.compiler import linked_module, machine_code

    entry = resolve_name(name)
    linked = linked_module(entry)
    for processor in processors:
        file = objects.file_name(name, entry.fingerprint, processor)
        objects.write(folder / file, machine_code(linked, processor))


if __name__ == "__main__":
    named = list(map(resolve_name, sys.argv[2:]))
    wanted = [objects.best_processor()] if named else list(objects.PROCESSORS)
    build(Path(sys.argv[1]), [*named, *all_entries()], wanted)
