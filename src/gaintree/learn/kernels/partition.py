"""Sending a node's rows to its children. Every move keeps the cells in order."""

from typing import Any, NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.jit import inlined, kernel
from gaintree.learn.kernels.cells import rank_of, row_of, weight_of
from gaintree.learn.kernels.records import Encoded
from gaintree.model.tree import MISSING, MULTIWAY, SHARED, SUBSET, THRESHOLD


class Router(NamedTuple):
    """Room to move one node's rows."""

    branch_of_rank: Ints
    branch: Ints  # (rows,)
    moves: Array  # (rows,) uint8; in a two-way split, 1 for the smaller child
    spill: Ints  # cells on their way
    n_rows: Ints  # (branches,) from here on
    n_listed: Ints
    share: Floats  # of a blank
    order: Ints  # the branches that get rows, largest first, as they will lie in memory
    cursor: Ints


def new_router(data: Encoded) -> Router:
    columns, n_rows = data.columns, len(data.codes)
    n_branches = int(columns["n_values"][columns["nominal"]].max(initial=0)) + 3
    branch_of_rank, sizes, n_listed, order, cursor = np.empty((5, n_branches), np.int64)
    branch, moves = np.empty(n_rows, np.int32), np.empty(n_rows, np.uint8)
    room, share = np.empty(0, np.int64), np.empty(n_branches)
    return Router(branch_of_rank, branch, moves, room, sizes, n_listed, share, order, cursor)


@inlined
def branch_for(rank: int, node: Any, branch_of_rank: Ints) -> int:
    if rank == 0:
        return int(node["blank_branch"])
    if node["test"] == THRESHOLD:
        return int(rank > node["low"])
    if node["test"] == MULTIWAY:
        return rank - 1
    return 0 if node["test"] == MISSING else int(branch_of_rank[rank])


@inlined
def route(
    rows: Ints, own_list: Ints, test: Any, subset: Ints, data: Encoded, router: Router
) -> None:
    """Fill `router.branch`. `own_list` holds the tested column's cells, if it is listed."""
    column, branch, lookup = data.columns[test["column"]], router.branch, router.branch_of_rank
    if test["test"] == SUBSET:
        for listed in subset:
            lookup[(listed >> 1) + 1] = listed & 1
    if column["counted"]:
        codes = data.codes_by_column[column["slot"]]
        for cell in rows:
            branch[row_of(cell)] = branch_for(int(codes[row_of(cell)]), test, lookup)
        return
    if len(own_list) < len(rows):
        of_zero = branch_for(column["zero_rank"], test, lookup)
        for cell in rows:
            branch[row_of(cell)] = of_zero
    first_rank = column["first_rank"]
    for cell in own_list:
        branch[row_of(cell)] = branch_for(rank_of(cell) - first_rank, test, lookup)


@inlined
def measure_children(
    rows: Ints, weights: Floats, test: Any, tie: float, data: Encoded, router: Router
) -> int:
    """Fill the router's sizes, shares and order. Returns the number of children with rows."""
    n_children, n_rows, n_listed = test["n_children"], router.n_rows, router.n_listed
    sparse, shares = len(data.n_stored) > 0, test["blank_branch"] == SHARED and test["saw_blanks"]
    for b in range(n_children):
        n_rows[b], n_listed[b], router.share[b] = 0, 0, 0.0
    n_blank, n_blank_listed, known = 0, 0, 0.0
    for cell in rows:
        b = router.branch[row_of(cell)]
        if b == SHARED:
            n_blank += 1
            n_blank_listed += data.n_stored[row_of(cell)] if sparse else 0
            continue
        n_rows[b] += 1
        if sparse:
            n_listed[b] += data.n_stored[row_of(cell)]
        if shares:
            router.share[b] += weight_of(cell, weights)
            known += weight_of(cell, weights)

    n_filled = 0
    for b in range(n_children):
        router.share[b] = router.share[b] / known if router.share[b] > tie * known else 0.0
        if router.share[b]:
            n_rows[b] += n_blank
            n_listed[b] += n_blank_listed
        if not sparse:
            n_listed[b] = n_rows[b] * (len(data.columns) - data.codes.shape[1])
        if n_rows[b]:
            router.order[n_filled] = b
            if n_rows[b] > n_rows[router.order[0]]:
                router.order[0], router.order[n_filled] = b, router.order[0]
            n_filled += 1
    return n_filled


@kernel
def split_in_two(cells: Ints, moves: Array, spill: Ints) -> None:
    """Put the cells of the rows that move behind the others, with no jump to mispredict."""
    n_kept = n_moved = np.uint64(0)
    for i in range(len(cells)):
        cell = cells[i]
        moved = np.uint64(moves[row_of(cell)])
        cells[n_kept] = spill[n_moved] = cell
        n_moved += moved
        n_kept += np.uint64(1) - moved
    behind = cells[n_kept:]
    for i in range(len(behind)):
        behind[i] = spill[i]


@inlined
def _put(cell: int, b: np.uint32, cursor: Ints, spill: Ints) -> None:
    at = cursor[b]
    spill[np.uint64(at)], cursor[b] = cell, at + 1


@inlined
def split_in_many(store: Ints, n_cells: int, sizes: Ints, n_filled: int, router: Router) -> None:
    """Group store[:n_cells] by branch. Shared blanks make the groups reach further than that."""
    order, cursor, spill, n_after = router.order[:n_filled], router.cursor, router.spill, 0
    for b in order:
        cursor[b] = n_after
        n_after += sizes[b]
    for i in range(n_cells):
        cell = store[i]
        if router.branch[row_of(cell)] != SHARED:
            _put(cell, np.uint32(router.branch[row_of(cell)]), cursor, spill)
            continue
        for b in order:
            if router.share[b]:
                _put(cell, np.uint32(b), cursor, spill)
    for i in range(n_after):
        store[i] = spill[i]
