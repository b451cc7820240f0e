"""Doubles as int64 keys, which order and tie as they do. A blank's key is the lowest."""

from gaintree.engine import entry, kernel
from gaintree.engine.types import Int64s, Writable
from gaintree.schema import BLANK_INT

_MAGNITUDE = (1 << 63) - 1
_INFINITY = 0x7FF << 52


@kernel
def key_of(bits: int) -> int:
    size = bits & _MAGNITUDE
    return BLANK_INT if size > _INFINITY else -size if bits < 0 else size


@entry
def order_doubles(bits: Writable[Int64s]) -> None:
    for i in range(len(bits)):
        bits[i] = key_of(bits[i])
