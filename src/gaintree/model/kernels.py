"""Walking rows down trees.

Cells are float64, column by row: a number, or a category's code. NaN is a blank, and -1 is
a category at which the row stops.
"""

import math
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.jit import Entry, inlined, kernel
from gaintree.model.tree import MULTIWAY, SUBSET

MASK_BITS = 63  # a subset of this many values or fewer is a bit mask
LONG_SUBSET = 5  # beside the tests of Tree

ROUTE = np.dtype(
    [
        ("threshold", "f8"),
        # The values that take the second branch or, in a long subset, the node's list.
        ("mask", "i8"),
        ("test", "i4"),
        ("column", "i4"),  # among the cells; -1 at a leaf
        ("child", "i4"),
        ("on_blank", "i4"),  # the node itself, where a blank has no branch
    ]
)


class Routes(NamedTuple):
    """The nodes of one or more trees, end to end."""

    nodes: Array  # ROUTE
    subset_start: Ints
    subsets: Ints  # 2 * code + branch


@inlined
def step(routes: Routes, at: int, cell: float) -> int:
    """The node that a value goes to from node `at`, which is `at` if it goes nowhere."""
    node = routes.nodes[at]
    if math.isnan(cell):
        return int(node["on_blank"])
    if node["test"] == SUBSET:
        return int(node["child"] + ((node["mask"] >> int(cell)) & 1))
    if node["test"] == MULTIWAY:
        return int(node["child"] + int(cell)) if cell >= 0 else at
    if node["test"] == LONG_SUBSET:
        low, high = routes.subset_start[at], routes.subset_start[at + 1]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if routes.subsets[middle] >> 1 <= cell else (low, middle)
        if routes.subsets[low] >> 1 == cell:
            return int(node["child"] + (routes.subsets[low] & 1))
        return int(node["on_blank"])
    return int(node["child"] + (cell > node["threshold"]))


@kernel
def _walk(routes: Routes, root: int, cells: Floats, first: int, ends: Ints, moving: Ints) -> None:
    """Rows step in turn, so that none waits for memory or for a mispredicted jump."""
    n_moving = len(ends) if routes.nodes[root]["column"] >= 0 else 0
    for row in range(len(ends)):
        ends[row], moving[row] = root, row
    while n_moving:
        n_left = 0
        for row in moving[:n_moving]:
            at = ends[row]
            ends[row] = onward = step(routes, at, cells[routes.nodes[at]["column"], first + row])
            moving[n_left] = row
            n_left += int((onward != at) & (routes.nodes[onward]["column"] >= 0))
        n_moving = n_left


@Entry
def sum_answers(
    routes: Routes,
    roots: Ints,
    answers: Floats,
    cells: Floats,
    ends: Ints,
    moving: Ints,
    sums: Floats,
) -> None:
    """Add each tree's answer to `sums`, if it has any columns. `ends` are the last tree's."""
    for root in roots:
        for first in range(0, len(ends), len(moving)):
            _walk(routes, root, cells, first, ends[first : first + len(moving)], moving)
        for row in range(len(ends)):
            for c in range(sums.shape[1]):
                sums[row, c] += answers[ends[row], c]


@Entry
def blend(
    routes: Routes,
    n_children: Ints,
    shares: Floats,
    answers: Floats,
    cells: Floats,
    ends: Ints,
    stack: Ints,
    stack_shares: Floats,
    sums: Floats,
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
            for child in range(node["child"], node["child"] + n_children[at]):
                stack[height], stack_shares[height] = child, share * shares[child]
                height += int(shares[child] > 0)
