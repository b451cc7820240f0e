"""The marks on kernels, and the call from Python into compiled code."""

import hashlib
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar

from gaintree.engine import objects
from gaintree.engine.types import TupleType, referents, signatures

P = ParamSpec("P")
R = TypeVar("R")

# Besides the kernels, these shape the machine code.
_ENGINE_SOURCE = ("compiler.py", "door.py", "intrinsics.py", "types.py")

_kernels: set[object] = set()
inner_loops: set[Any] = set()


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that entries call. From Python it is the plain function."""
    _kernels.add(function)
    return function


def inner_loop(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a kernel that is not inlined, so that its loop and its caller's share no registers.

    It pays for a loop over many rows, or one that seldom runs. The kernel cannot see which of its
    arguments are constant. An entry that reaches one has no loop of unknown length unrolled.
    """
    inner_loops.add(function)
    return kernel(function)


def entry(function: Callable[P, R]) -> "Entry[P, R]":
    """Mark a kernel that Python calls. Its annotations are its signature; see `types`."""
    return Entry(function)


class Entry(Generic[P, R]):
    def __init__(self, function: Callable[P, R]) -> None:
        self.plain = function
        self.name = f"{function.__module__}.{function.__name__}"

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        result: R = self._door(self.referents, arguments)
        if result is NotImplemented or keywords:
            expected = " or ".join(map(str, self.signatures))
            raise TypeError(f"{self.name} takes {expected}, not {_described(arguments)}.")
        return result

    @cached_property
    def signatures(self) -> list[TupleType]:
        return signatures(self.plain)

    @cached_property
    def referents(self) -> tuple[object, ...]:
        return referents(self.signatures)

    @cached_property
    def kernels(self) -> list[Any]:
        """The function, and all that it can call."""
        found: list[Any] = [self.plain]
        for function in found:
            callees = (value for value in _globals_read(function).values() if callable(value))
            found += [callee for callee in callees if callee in _kernels and callee not in found]
        return found

    @cached_property
    def fingerprint(self) -> str:
        """Changes with all that the machine code is made from, and not with Python's version."""
        engine = [str(Path(__file__).with_name(name)) for name in _ENGINE_SOURCE]
        files = {*engine, *(function.__globals__["__file__"] for function in self.kernels)}
        # A number may be imported from a file that holds no kernel.
        constants = {
            f"{name} = {value!r}"
            for function in self.kernels
            for name, value in _globals_read(function).items()
            if isinstance(value, int | float)
        }
        parts = [*map(_file_digest, files), *constants, *map(str, self.signatures)]
        return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()[:16]

    @cached_property
    def _door(self) -> objects.Door:
        return objects.load(self.name, self.fingerprint)


def _globals_read(function: Any) -> dict[str, object]:
    names, scope = function.__code__.co_names, function.__globals__
    return {name: scope[name] for name in names if name in scope}


@cache
def _file_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _described(argument: Any) -> str:
    if isinstance(argument, tuple):
        return f"{type(argument).__name__}({', '.join(map(_described, argument))})"
    if not getattr(argument, "ndim", 0):
        return type(argument).__name__
    access = "writable" if argument.flags.writeable else "read-only"
    layout = "contiguous" if argument.flags.c_contiguous else "strided"
    return f"{access} {layout} {argument.dtype} in {argument.ndim} dimensions"
