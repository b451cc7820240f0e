"""Single instructions that Numba has no name for. The compiler supplies their bodies."""

from gaintree.arrays import Array


def prefetch(row: Array) -> None:
    """A hint that both ends of a short array will soon be read."""


def popcount(word: int) -> int:
    """The bits that are set in a 64-bit word."""
    return (int(word) % 2**64).bit_count()
