"""Annotations for an entry's arguments, and the signature that they spell.

An argument is an int, a float, a bool, an array, or a NamedTuple of those. An array is contiguous,
and has one dimension unless it is a `Matrix`. The compiler refuses a write to one that is not
`Writable`. An array of records is `Annotated[Array, dtype]`. A union is compiled for each member.
"""

from collections.abc import Callable, Iterator
from enum import Enum
from itertools import product
from types import UnionType
from typing import Annotated, Any, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from gaintree.arrays import Array, Bools, Floats, Ints

T = TypeVar("T")


class _Mark(Enum):
    MATRIX = 1
    WRITABLE = 2


Matrix = Annotated[T, _Mark.MATRIX]
Writable = Annotated[T, _Mark.WRITABLE]  # of a NamedTuple, every array in it

Flags = Annotated[Bools, np.dtype(np.bool_)]
Float32s = Annotated[Array, np.dtype(np.float32)]
Float64s = Annotated[Floats, np.dtype(np.float64)]
Int8s = Annotated[Ints, np.dtype(np.int8)]
Int16s = Annotated[Ints, np.dtype(np.int16)]
Int32s = Annotated[Ints, np.dtype(np.int32)]
Int64s = Annotated[Ints, np.dtype(np.int64)]
UInt8s = Annotated[Array, np.dtype(np.uint8)]
UInt32s = Annotated[Array, np.dtype(np.uint32)]
UInt64s = Annotated[Array, np.dtype(np.uint64)]


class ArrayType(NamedTuple):
    dtype: np.dtype[Any]
    ndim: int
    writable: bool

    def __str__(self) -> str:
        access = "writable " if self.writable else ""
        return f"{access}contiguous {self.dtype} in {self.ndim} dimensions"


class TupleType(NamedTuple):
    python_class: type
    fields: dict[str, "ArgumentType"]

    def __str__(self) -> str:
        fields = ", ".join(f"{name}: {field}" for name, field in self.fields.items())
        return f"{self.python_class.__name__}({fields})"


ArgumentType = ArrayType | TupleType | type


def signatures(function: Callable[..., object]) -> list[TupleType]:
    """Each tuple of arguments that the function takes."""
    hints = get_type_hints(function, include_extras=True)
    hints.pop("return", None)
    choices = [[_parsed(member) for member in _members(hint)] for hint in hints.values()]
    return [TupleType(tuple, dict(zip(hints, each, strict=True))) for each in product(*choices)]


def referents(signatures: list[TupleType]) -> tuple[object, ...]:
    """The Python objects that compiled code compares arguments with, or returns."""

    def within(argument: ArgumentType) -> Iterator[object]:
        if isinstance(argument, ArrayType):
            yield argument.dtype
        elif isinstance(argument, TupleType):
            yield argument.python_class
            for field in argument.fields.values():
                yield from within(field)

    found = [None, NotImplemented, np.ndarray, *(o for s in signatures for o in within(s))]
    return tuple({id(referent): referent for referent in found}.values())


def _members(hint: object) -> tuple[object, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _parsed(hint: Any, writable: bool = False) -> ArgumentType:
    base, *marks = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    writable = writable or any(mark is _Mark.WRITABLE for mark in marks)
    if base in (int, float, bool):
        scalar: type = base
        return scalar
    if hasattr(base, "_fields"):
        hints = get_type_hints(base, include_extras=True)
        return TupleType(base, {name: _parsed(field, writable) for name, field in hints.items()})
    if not (marks and isinstance(marks[0], np.dtype)):
        raise TypeError(f"An entry cannot take {hint}. Use the types of gaintree.engine.types.")
    return ArrayType(marks[0], 2 if any(mark is _Mark.MATRIX for mark in marks) else 1, writable)
