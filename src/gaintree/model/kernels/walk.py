"""Walking rows down trees.

Cells are float64, column by row: a number, or a category's code. NaN is a blank, and a
negative code is a category at which the row stops.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints, Record
from gaintree.engine import entry, kernel
from gaintree.engine.types import (
    Float64s,
    Int32s,
    Int64s,
    Matrix,
    UInt32s,
    Writable,
)
from gaintree.model.tree import LEAF, MULTIWAY

MASK_BITS = 63  # a subset of this many values or fewer is a bit mask
LONG_SUBSET = 5  # beside the tests of Tree
_STRIDE = 4  # steps between two looks at which rows have arrived

ROUTE = np.dtype(
    [
        # A value takes the second branch if it is above the threshold or in the mask.
        ("threshold", "f8"),
        ("mask", "i8"),
        ("test", "i4"),
        ("column", "u4"),  # among the cells
        ("child", "u4"),  # a leaf is its own
        ("on_blank", "u4"),  # the node itself, where a blank has no branch
    ]
)


class Routes(NamedTuple):
    """The nodes of one or more trees, end to end."""

    nodes: Annotated[Array, ROUTE]
    subset_start: Int64s
    subsets: Int64s  # 2 * code + branch
    is_plain: bool  # each test is a threshold or a mask, with a branch for blanks


class SparseRows(NamedTuple):
    starts: Int64s  # (rows + 1,)
    places: Int32s  # each stored value's column among the cells, which end with a spare one
    values: Float64s


@kernel
def _step_two_ways(node: Record, cell: float) -> np.uint32:
    """Thresholds, masks and blanks in one, with no jump to mispredict.

    Adding 2**52 leaves a code in a double's lowest bits, and is safe for any number.
    """
    code = np.float64(cell + 2.0**52).view(np.int64) & MASK_BITS
    child = np.uint32(node["child"] + ((cell > node["threshold"]) | (node["mask"] >> code) & 1))
    return np.uint32(child ^ ((child ^ node["on_blank"]) & -np.int64(math.isnan(cell))))


@kernel
def step(routes: Routes, at: int, cell: float) -> int:
    """The node that a value goes to from node `at`, which is `at` if it goes nowhere."""
    node = routes.nodes[at]
    if node["test"] < MULTIWAY:
        return int(_step_two_ways(node, cell))
    if math.isnan(cell):
        return int(node["on_blank"])
    if node["test"] == MULTIWAY:
        return int(node["child"] + int(cell)) if cell >= 0 else at
    low, high = routes.subset_start[at], routes.subset_start[at + 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if routes.subsets[middle] >> 1 <= cell else (low, middle)
    if routes.subsets[low] >> 1 == cell:
        return int(node["child"] + (routes.subsets[low] & 1))
    return int(node["on_blank"])


@entry
def step_all(routes: Routes, at: int, cells: Float64s, onward: Writable[Int64s]) -> None:
    for row in range(len(cells)):
        onward[row] = step(routes, at, cells[row])


@kernel
def _walk(routes: Routes, root: int, cells: Floats, rows: range, ends: Array, room: Array) -> None:
    """Rows step in turn, so that none waits for memory. Unsigned indices need no sign test."""
    nodes, moving, moved = routes.nodes, room[0], room[1]
    for i, row in enumerate(rows):
        ends[row], moving[i], moved[i] = root, row, True
    n_moving = len(rows) if nodes[root]["test"] != LEAF else 0
    while n_moving:
        for _ in range(_STRIDE):
            if routes.is_plain:
                for row in moving[:n_moving]:
                    node = nodes[ends[row]]
                    ends[row] = _step_two_ways(node, cells[node["column"], row])
                continue
            for i in range(n_moving):
                row = moving[i]
                at = ends[row]
                ends[row] = onward = step(routes, at, cells[nodes[at]["column"], row])
                moved[i] = onward != at
        n_left = 0
        for i in range(n_moving):
            moving[n_left] = row = moving[i]
            n_left += int(moved[i] & (nodes[ends[row]]["test"] != LEAF))
        n_moving = n_left


@entry
def sum_answers(
    routes: Routes,
    roots: Int64s,
    answers: Matrix[Float64s],
    cells: Matrix[Float64s],
    ends: Writable[UInt32s],
    room: Writable[Matrix[UInt32s]],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """Add each tree's answer to `sums`, if it has any columns. `ends` are the last tree's."""
    _sum_answers(routes, roots, answers, cells, ends, room, sums)


@entry
def sum_sparse_answers(
    routes: Routes,
    roots: Int64s,
    answers: Matrix[Float64s],
    rows: SparseRows,
    cells: Writable[Matrix[Float64s]],
    ends: Writable[UInt32s],
    room: Writable[Matrix[UInt32s]],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """Likewise. A few rows at a time are spread over `cells`, which are zeros before and after."""
    for first in range(0, len(ends), cells.shape[1]):
        last = min(first + cells.shape[1], len(ends))
        for row in range(first, last):
            for i in range(rows.starts[row], rows.starts[row + 1]):
                cells[np.uint32(rows.places[i]), np.uint32(row - first)] += rows.values[i]
        _sum_answers(routes, roots, answers, cells, ends[first:last], room, sums[first:last])
        for row in range(first, last):
            for i in range(rows.starts[row], rows.starts[row + 1]):
                cells[np.uint32(rows.places[i]), np.uint32(row - first)] = 0.0


@kernel
def _sum_answers(
    routes: Routes,
    roots: Ints,
    answers: Floats,
    cells: Floats,
    ends: Array,
    room: Array,
    sums: Floats,
) -> None:
    for root in roots:
        for first in range(0, len(ends), room.shape[1]):
            rows = range(first, min(first + room.shape[1], len(ends)))
            _walk(routes, root, cells, rows, ends, room)
        for row in range(len(ends)):
            for c in range(sums.shape[1]):
                sums[row, c] += answers[ends[row], c]


@entry
def blend(
    routes: Routes,
    n_children: Int64s,
    shares: Float64s,
    answers: Matrix[Float64s],
    cells: Matrix[Float64s],
    ends: UInt32s,
    stack: Writable[Int64s],
    stack_shares: Writable[Float64s],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """C4.5: answer again for the rows that a blank held up, from every branch below."""
    for row in range(len(ends)):
        if n_children[ends[row]] == 0:
            continue
        for c in range(sums.shape[1]):
            sums[row, c] = 0.0
        stack[0], stack_shares[0], height = ends[row], 1.0, 1
        while height:
            height -= 1
            at, share = stack[height], stack_shares[height]
            node = routes.nodes[at]
            if n_children[at] == 0:
                for c in range(sums.shape[1]):
                    sums[row, c] += share * answers[at, c]
                continue
            onward = step(routes, at, cells[node["column"], row])
            if onward != at:
                stack[height] = onward
                height += 1
                continue
            for child in range(int(node["child"]), node["child"] + n_children[at]):
                stack[height], stack_shares[height] = child, share * shares[child]
                height += int(shares[child] > 0)
