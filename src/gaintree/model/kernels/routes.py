"""A tree's tests in the form in which they are quickest to take, and one step through them.

A cell is an int64: a number's key (see `table.kernels`), a date, or a category's code. Where a
column has few categories and subsets of them are tested, it is that one *bit*. BLANK_INT is a
blank, and any other negative code is a category at which the row stops.

A *plain* test is `cell * factor > bound`, where the product wraps round:

- For a threshold, the factor is 1 or -1. BLANK_INT is its own negative, so it fails either way, and
  the sign is chosen so that failing leads to the blank's branch.
- For a subset, the cell's bit shifts one bit of the factor into the sign.
"""

from typing import Annotated, NamedTuple

import numpy as np

from gaintree.arrays import Array, Ints, Record
from gaintree.engine import entry, kernel
from gaintree.engine.intrinsics import wrapped_product
from gaintree.engine.types import Flags, Int32s, Int64s, UInt32s, Writable
from gaintree.model.tree import LEAF, MISSING, MULTIWAY, SUBSET, THRESHOLD
from gaintree.schema import BLANK_CODE, BLANK_INT, UNSEEN_CODE

MOST_BITS = 62  # one more is for a new category, and the last is BLANK_INT's
PLAIN = -1  # beside the tests of Tree
_HIGHEST = (1 << 63) - 1

# A *stop* is a node with all that the next step needs to begin, so that its route and its cell are
# fetched at once: its number, whether it is a leaf or a test that is not plain, and its column.
NODE_SHIFT, AT_LEAF, AT_OTHER = 32, 1 << 31, 1 << 30
COLUMN_MASK = AT_OTHER - 1

# `onward` has the stops on failing and on passing. Both are the node's own, unless it is PLAIN.
ROUTE = np.dtype([("factor", "i8"), ("bound", "i8"), ("onward", "i8", (2,))])


class Routes(NamedTuple):
    """The nodes of one or more trees, end to end."""

    nodes: Annotated[Array, ROUTE]
    test: Int32s
    column: UInt32s  # among the cells
    first_child: UInt32s
    on_blank: UInt32s  # the node itself, where a blank has no branch
    subset_start: Int64s
    subsets: Int32s  # 2 * code + branch
    in_bits: Flags  # (columns of the cells,)
    has_plain: bool  # its tests have two branches, one of which takes the blanks


@entry
def fill_routes(blank_branch: Int32s, threshold: Int64s, routes: Writable[Routes]) -> None:
    """Mark the PLAIN tests, and fill `nodes` and `on_blank`. Each `threshold` is a cell."""
    # A node's children come after it.
    for at in range(len(routes.nodes) - 1, -1, -1):
        node, test, blank = routes.nodes[at], routes.test[at], int(blank_branch[at])
        child, factor, failing = routes.first_child[at], 1, 0
        bound = _HIGHEST if test == MISSING else int(threshold[at])
        is_plain = routes.has_plain and test in (THRESHOLD, MISSING)
        if test == SUBSET and routes.in_bits[routes.column[at]]:
            listed = routes.subsets[routes.subset_start[at] : routes.subset_start[at + 1]]
            is_plain, factor, bound, failing = True, _mask(listed, blank), -1, 1
        elif is_plain:
            factor, bound, failing = 1 - 2 * blank, bound ^ -blank, blank
        node["factor"], node["bound"], routes.test[at] = factor, bound, PLAIN if is_plain else test
        node["onward"][0] = stop_at(routes, child + failing if is_plain else at)
        node["onward"][1] = stop_at(routes, child + 1 - failing if is_plain else at)
        routes.on_blank[at] = child + blank if blank >= 0 else at


@kernel
def stop_at(routes: Routes, at: int) -> int:
    kind = AT_LEAF * int(routes.test[at] == LEAF) | AT_OTHER * int(routes.test[at] > LEAF)
    return int(at) << NODE_SHIFT | kind | int(routes.column[at])


@kernel
def _mask(listed: Ints, blank_branch: int) -> int:
    """Bit 63 - code is the category's branch. One that is not listed goes the blank's way."""
    mask = -np.int64(blank_branch)
    for each in listed:
        mask ^= np.int64((each & 1) ^ blank_branch) << (63 - (each >> 1))
    return int(mask)


@kernel
def cell_of_code(code: int, in_bits: bool) -> int:
    return BLANK_INT if code == BLANK_CODE else 1 << int(code) if in_bits else int(code)


@entry
def cells_of_codes(codes: Writable[Int64s], unseen: int, in_bits: bool) -> None:
    """A new category takes the code `unseen`."""
    for i in range(len(codes)):
        codes[i] = cell_of_code(unseen if codes[i] == UNSEEN_CODE else codes[i], in_bits)


@kernel
def plain_step(node: Record, cell: int) -> int:
    """The next stop, with no jump to mispredict. At any other node, it stays."""
    passes = wrapped_product(cell, node["factor"]) > node["bound"]
    return int(node["onward"][np.uint32(passes)])


@kernel
def step(routes: Routes, at: int, cell: int) -> int:
    """The node that a cell goes to from node `at`, which is `at` if it goes nowhere."""
    node, test = routes.nodes[at], routes.test[at]
    if test <= LEAF:
        return plain_step(node, cell) >> NODE_SHIFT
    if cell == BLANK_INT:
        return int(routes.on_blank[at])
    child = int(routes.first_child[at])
    if test == MULTIWAY:
        return child + int(cell) if cell >= 0 else int(at)
    if test != SUBSET:
        return child + int(cell > node["bound"])
    low, size = routes.subset_start[at], routes.subset_start[at + 1] - routes.subset_start[at]
    while size > 1:
        low += size // 2 * int(routes.subsets[low + size // 2] >> 1 <= cell)
        size -= size // 2
    is_listed = routes.subsets[low] >> 1 == cell
    return child + int(routes.subsets[low] & 1) if is_listed else int(routes.on_blank[at])


@entry
def step_all(routes: Routes, at: int, cells: Int64s, onward: Writable[Int64s]) -> None:
    for row in range(len(cells)):
        onward[row] = step(routes, at, cells[row])
