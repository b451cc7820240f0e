"""Small steps that Numba has no name for. The compiler supplies their bodies."""

from gaintree.arrays import Array, Ints

LANES = 32
CACHE_LINE = 64  # bytes


def prefetch(row: Array) -> None:
    """A hint that both ends of a short array will soon be read."""


def read_through(array: Array) -> None:
    """Bring a contiguous array into the cache in order, which is many times as quick as by chance.

    A processor would drop most of so many prefetches.
    """


def popcount(word: int) -> int:
    """The bits that are set in a 64-bit word."""
    return (int(word) % 2**64).bit_count()


def wrapped_product(a: int, b: int) -> int:
    """The lowest 64 bits, as an int64."""
    return (int(a) * int(b) + 2**63) % 2**64 - 2**63


def count_below(keys: Ints, key: int) -> int:
    """Of the first LANES `keys`, which are int32, all compared at once."""
    return int((keys[:LANES] < key).sum())


def narrowed(room: Array, width: int) -> Array:
    """The start of the same memory, as an array whose last axis has only this length."""
    return room.ravel()[: room.size // room.shape[-1] * width].reshape(*room.shape[:-1], width)
