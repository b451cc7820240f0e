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

ROUTE = np.dtype(
    [
        ("factor", "i8"),
        ("bound", "i8"),
        ("onward", "u4", (2,)),  # on failing and on passing; the node itself, unless it is PLAIN
        ("column", "u4"),  # among the cells
        ("test", "i4"),
    ]
)


class Routes(NamedTuple):
    """The nodes of one or more trees, end to end."""

    nodes: Annotated[Array, ROUTE]
    first_child: UInt32s
    on_blank: UInt32s  # the node itself, where a blank has no branch
    subset_start: Int64s
    subsets: Int32s  # 2 * code + branch
    in_bits: Flags  # (columns of the cells,)
    has_plain: bool  # its tests have two branches, one of which takes the blanks


class Tests(NamedTuple):
    """The same nodes, as Tree has them."""

    test: Int32s
    column: Int32s  # among the cells
    blank_branch: Int32s
    threshold: Int64s  # as a cell


@entry
def fill_routes(tests: Tests, routes: Writable[Routes]) -> None:
    """All but their `nodes` and `on_blank` are filled already."""
    for at in range(len(routes.nodes)):
        node, test, blank = routes.nodes[at], tests.test[at], int(tests.blank_branch[at])
        child, bound = routes.first_child[at], tests.threshold[at]
        bound = _HIGHEST if test == MISSING else int(bound)
        factor, failing = 1, 0
        is_plain = routes.has_plain and test in (THRESHOLD, MISSING)
        if test == SUBSET and routes.in_bits[tests.column[at]]:
            listed = routes.subsets[routes.subset_start[at] : routes.subset_start[at + 1]]
            is_plain, factor, bound, failing = True, _mask(listed, blank), -1, 1
        elif is_plain:
            factor, bound, failing = 1 - 2 * blank, bound ^ -blank, blank
        node["factor"], node["bound"], node["column"] = factor, bound, tests.column[at]
        node["test"] = PLAIN if is_plain else test
        node["onward"][0] = child + failing if is_plain else at
        node["onward"][1] = child + 1 - failing if is_plain else at
        routes.on_blank[at] = child + blank if blank >= 0 else at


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
def plain_step(node: Record, cell: int) -> np.uint32:
    """With no jump to mispredict. At any other node, it stays."""
    passes = wrapped_product(cell, node["factor"]) > node["bound"]
    return np.uint32(node["onward"][np.uint32(passes)])


@kernel
def step(routes: Routes, at: int, cell: int) -> int:
    """The node that a cell goes to from node `at`, which is `at` if it goes nowhere."""
    node = routes.nodes[at]
    if node["test"] <= LEAF:
        return int(plain_step(node, cell))
    if cell == BLANK_INT:
        return int(routes.on_blank[at])
    child = int(routes.first_child[at])
    if node["test"] == MULTIWAY:
        return child + int(cell) if cell >= 0 else int(at)
    if node["test"] != SUBSET:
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
