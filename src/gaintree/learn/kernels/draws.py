"""Randomness keyed by a node's path, so that neither order nor threads can change it."""

from gaintree.arrays import Ints
from gaintree.engine import kernel

_MASK = 0xFFFFFFFF
_GOLDEN = 0x1E3779B9
_MIXER = 0x045D9F3B


@kernel
def mix(key: int, index: int) -> int:
    """A 32-bit hash: a child's key from its parent's, or a node's `index`-th random number."""
    x = (key + (index + 1) * _GOLDEN) & _MASK
    x = ((x ^ (x >> 16)) * _MIXER) & _MASK
    x = ((x ^ (x >> 16)) * _MIXER) & _MASK
    return x ^ (x >> 16)


@kernel
def draw(columns: Ints, start: int, stop: int, key: int) -> None:
    """Steps `start` to `stop` of a Fisher-Yates shuffle."""
    for i in range(start, stop):
        other = i + ((mix(key ^ _MASK, i) * (len(columns) - i)) >> 32)
        columns[i], columns[other] = columns[other], columns[i]
