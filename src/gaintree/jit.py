"""Kernels: plain functions that Numba compiles once a job is big enough to repay it.

A kernel allocates nothing and returns no arrays. That lets it be compiled without reference
counting, which costs an atomic update for each array in each call, shared among threads.
"""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np
from platformdirs import user_cache_path

from gaintree.arrays import Array
from gaintree.notices import notice

P = ParamSpec("P")
R = TypeVar("R")

# Work is counted in steps of an inner loop, each a few microseconds when not compiled.
# A kernel runs uncompiled until it has spent about what the switch would cost.
_WORK_TO_LOAD = 4_000
_WORK_TO_COMPILE = 100_000

# These shape the compiled code, although they hold no kernel.
_ALSO_COMPILED = ("jit.py", "compiler.py", "records.py", "ties.py", "tree.py")

_unregistered: list[Callable[..., Any]] = []
_lock = threading.RLock()


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that other kernels call. From Python it is the plain function."""
    _unregistered.append(function)
    return function


@kernel
def prefetch(row: Array) -> None:
    """A hint that both ends of a short array will soon be read."""


class Entry(Generic[P, R]):
    """A kernel that Python calls, as `entry.sized(work)(arguments)`.

    Each set of argument types is compiled anew, so callers keep to one.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        self.plain = function
        self._compiled: Callable[P, R] | None = None
        self._work_done = 0.0
        self.is_large = False

    def sized(self, work: float) -> Callable[P, R]:
        """The function to call for a job of about this many inner steps."""
        if self._compiled is None:
            self._work_done += work
            if self._work_done <= _WORK_TO_LOAD:
                return self.plain
            is_cheap = not self.is_large and "numba" in sys.modules
            if self._work_done <= _WORK_TO_COMPILE and not (is_cheap or self._is_cached()):
                return self.plain
        return self.compiled

    @property
    def compiled(self) -> Callable[P, R]:
        with _lock:
            if self._compiled is None:
                if self.is_large and not self._is_cached():
                    _announce()
                self._compiled = _dispatcher(self.plain)
            return self._compiled

    def _is_cached(self) -> bool:
        folder = _cache_folder()
        return folder is not None and any(folder.glob(f"*/*.{self.plain.__name__}-*.nbi"))


def large_entry(function: Callable[P, R]) -> Entry[P, R]:
    """An entry that takes many seconds to compile, which users are told."""
    entry = Entry(function)
    entry.is_large = True
    return entry


@cache
def _announce() -> None:
    kept = "This happens once" if _cache_folder() else "There is no writable folder to keep it in"
    notice(f"Compiling the engine, which can take 20 seconds. {kept}.")


def _dispatcher(function: Callable[P, R]) -> Callable[P, R]:
    import gaintree.compiler as compiler

    while _unregistered:
        callee = _unregistered.pop()
        (compiler.register_prefetch if callee is prefetch else compiler.register)(callee)
    compiled: Callable[P, R] = compiler.dispatcher(function, _cache_folder())
    return compiled


@cache
def _cache_folder() -> Path | None:
    """A writable folder for this very source: Numba notices edits to the entry's file only."""
    from importlib.metadata import version

    package = Path(__file__).parent
    digest = hashlib.sha256(f"{package} {sys.version} {version('numba')} {np.__version__}".encode())
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if b"gaintree.jit" in source or path.name in _ALSO_COMPILED:
            digest.update(source)
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("gaintree", appauthor=False)
    folder = Path(root, digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
