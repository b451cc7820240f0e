"""The loops that hash, route and count rows, on this machine and on Spark's executors."""

import numpy as np

from gaintree.engine import entry
from gaintree.engine.types import (
    Float64s,
    Int16s,
    Int32s,
    Int64s,
    Matrix,
    UInt8s,
    UInt32s,
    UInt64s,
    Writable,
)
from gaintree.model.kernels.routes import Routes, cell_of_code, step
from gaintree.model.tree import LEAF

Codes = Matrix[Int16s] | Matrix[Int32s]

_PRIME = 2**54 - 33


@entry
def descend(
    routes: Routes, used: Int64s, codes: Codes, nodes: Writable[Int32s], moving: Writable[UInt32s]
) -> None:
    """Move each row from its node down to a leaf. Rows step in turn, as in prediction."""
    n_moving = 0
    for row in range(len(nodes)):
        moving[n_moving] = row
        n_moving += int(routes.test[nodes[row]] != LEAF)
    while n_moving:
        n_left = 0
        for row in moving[:n_moving]:
            at = int(nodes[row])
            column = routes.column[at]
            cell = cell_of_code(codes[used[column], row], routes.in_bits[column])
            nodes[row] = onward = step(routes, at, cell)
            moving[n_left] = row
            n_left += int((onward != at) & (routes.test[onward] != LEAF))
        n_moving = n_left


@entry
def add_rows(
    codes: Codes,
    rows: Int64s,
    places: Int64s,
    weights: Float64s,
    starts: Int64s,
    width: int,
    sums: Writable[Float64s],
) -> None:
    """For each column j, add weights[i] at places[i] + width * (starts[j] + row i's code + 1)."""
    for j in range(len(codes)):
        column, first = codes[j], starts[j] + 1
        for i in range(len(rows)):
            code = np.int64(column[np.uint64(rows[i])])
            sums[np.uint64(places[i] + width * (first + code))] += weights[i]


@entry
def hash_texts(characters: UInt8s, bounds: Int64s, hashes: Writable[UInt64s]) -> None:
    """Text i is characters[bounds[i] : bounds[i + 1]]. No step overflows 63 bits."""
    for i in range(len(hashes)):
        mixed = 0
        for character in characters[bounds[i] : bounds[i + 1]]:
            mixed = (mixed * 257 + int(character) + 1) % _PRIME
        hashes[i] = mixed
