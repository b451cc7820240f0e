"""Sending a node's rows to its children. Every move keeps the tallies in order."""

from typing import Any, NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.kernels.tallies import AHEAD, class_of, clear, rank_of, row_of, total_of
from gaintree.engine import inner_loop, kernel
from gaintree.engine.intrinsics import prefetch
from gaintree.engine.types import (
    Float64s,
    Int32s,
    Int64s,
    UInt8s,
)
from gaintree.learn.kernels.histogram import codes_of
from gaintree.learn.kernels.offers import SPLITS, reason_to_stop
from gaintree.learn.kernels.records import Encoded, Rules, ranks_by_row
from gaintree.learn.kernels.routing import branch_of, list_branches
from gaintree.model.tree import SHARED

_SIDES_IN_CACHE = 400_000


class Router(NamedTuple):
    """Room to move one node's rows."""

    branch_of_rank: Int64s
    side: UInt8s  # (rows,) each row's branch in a two-way split
    branch: Int32s  # (rows,) in any other
    spill: Int64s  # tallies on their way
    n_rows: Int64s  # (branches + 1,) from here on; the last is for SHARED, which is -1
    n_listed: Int64s
    share: Float64s  # of a blank, for the children that get its rows
    order: Int64s  # the branches that get rows, largest first, as they will lie in memory
    cursor: Int64s
    sharers: Int64s  # the branches with a share


class Chosen(NamedTuple):
    """What routing needs to know of a test, beside its record."""

    subset: Ints
    tallies: Ints  # a listed column's or, for a cut on bins, those of the two bins
    low_bin: int  # the lower of those; else 0


def new_router(data: Encoded) -> Router:
    columns, n_rows = data.columns, len(data.codes)
    n_ranks = np.maximum(columns["n_values"] * columns["nominal"], columns["n_bins"])
    n_branches = int(n_ranks.max(initial=0)) + 4
    of_rank, sizes, n_listed, order, cursor, sharers = np.empty((6, n_branches), np.int64)
    side, branch = np.empty(n_rows, np.uint8), np.empty(n_rows, np.int32)
    room, share = np.empty(0, np.int64), np.empty(n_branches)
    return Router(of_rank, side, branch, room, sizes, n_listed, share, order, cursor, sharers)


@kernel
def shares_blanks(test: Any) -> bool:
    return bool(test["blank_branch"] == SHARED and test["saw_blanks"])


@kernel
def is_two_way(test: Any) -> bool:
    return test["n_children"] == 2 and not shares_blanks(test)


@kernel
def route(rows: Ints, test: Any, chosen: Chosen, data: Encoded, lookup: Ints, branch: Ints) -> int:
    """Fill `branch` by row, and return its sum."""
    column, kind = data.columns[test["column"]], test["test"]
    low, blank, first_rank = test["low"], test["blank_branch"], column["first_rank"]
    if test["n_rare"]:
        for rank in range(column["n_values"] + 1):
            lookup[rank] = blank
    list_branches(chosen.subset, lookup)
    total = others = 0  # the branch of the rows that have no tally
    if column["counted"] or chosen.low_bin:
        total = _route_codes(rows, test, chosen.low_bin or low, data, lookup, branch)
    elif len(data.ranks):
        [ranks] = ranks_by_row(column, data)
        for tally in rows:
            b = branch_of(int(ranks[row_of(tally)]), kind, low, blank, lookup)
            branch[row_of(tally)], total = b, total + b
    elif len(chosen.tallies) < len(rows):
        others = branch_of(column["zero_rank"], kind, low, blank, lookup)
        total = others * len(rows)
        for tally in rows:
            branch[row_of(tally)] = others
    for tally in chosen.tallies:
        b = branch_of(rank_of(tally) - first_rank, kind, low, blank, lookup)
        total += b - (int(branch[row_of(tally)]) if chosen.low_bin else others)
        branch[row_of(tally)] = b
    return int(total)


@kernel
def _route_codes(
    rows: Ints, test: Any, low: int, data: Encoded, lookup: Ints, branch: Array
) -> int:
    column = data.columns[test["column"]]
    for code in range(column["n_bins"]):
        lookup[code] = branch_of(code, test["test"], low, test["blank_branch"], lookup)
    [codes] = codes_of(column, len(rows), data)
    return _look_up(rows, codes, lookup, branch)


@inner_loop
def _look_up(rows: Ints, codes: Ints, lookup: Ints, branch: Array) -> int:
    total = 0
    for i in range(len(rows)):
        row = row_of(rows[i])
        branch[row] = b = lookup[codes[row]]
        total += b
    return total


@kernel
def measure_two(rows: Ints, n_second: int, data: Encoded, router: Router) -> None:
    """Fill the router's sizes."""
    router.n_rows[0], router.n_rows[1] = len(rows) - n_second, n_second
    router.share[0] = router.share[1] = 0.0
    if len(data.n_stored):
        router.n_listed[0] = router.n_listed[1] = 0
        for tally in rows:
            router.n_listed[router.side[row_of(tally)]] += data.n_stored[row_of(tally)]


@inner_loop
def measure_many(rows: Ints, n_children: int, data: Encoded, router: Router) -> None:
    """Likewise."""
    for b in range(SHARED, n_children):
        router.n_rows[b], router.n_listed[b], router.share[b] = 0, 0, 0.0
    for tally in rows:
        router.n_rows[router.branch[row_of(tally)]] += 1
    if len(data.n_stored):
        for tally in rows:
            router.n_listed[router.branch[row_of(tally)]] += data.n_stored[row_of(tally)]


@inner_loop
def share_blanks(
    rows: Ints,
    weights: Floats,
    by_row: Floats,
    counts: Floats,
    depth: int,
    rules: Rules,
    router: Router,
) -> None:
    """Fill the children's `counts`, which end with a spare row, and the router's shares.

    Most children of a many-way split are leaves, which need no copies of the blank rows. Those
    rows are marked by the sign of their weights `by_row`, which the children set afresh.
    """
    for b in range(len(counts)):
        clear(counts[b])
    for i in range(len(rows)):
        b = router.branch[row_of(rows[i])]
        counts[b, class_of(rows[i])] += weights[i]
        if b == SHARED:
            by_row[row_of(rows[i])] = -weights[i]
    known = 0.0
    for b in range(len(counts) - 1):
        known += total_of(counts[b])
    for b in range(len(counts) - 1):
        share = total_of(counts[b]) / known
        if share > rules.tie:
            for c in range(counts.shape[1]):
                counts[b, c] += share * counts[SHARED, c]
            if reason_to_stop(counts[b], depth, rules) == SPLITS:
                router.share[b] = share
                router.n_rows[b] += router.n_rows[SHARED]
                router.n_listed[b] += router.n_listed[SHARED]


@kernel
def order_children(n_children: int, data: Encoded, router: Router) -> int:
    """Fill the router's order, and return the number of children with rows."""
    n_rows, order, n_filled = router.n_rows, router.order, 0
    n_lists = 0 if len(data.ranks) else len(data.columns) - len(data.codes_by_column)
    for b in range(n_children):
        if len(data.n_stored) == 0:
            router.n_listed[b] = n_rows[b] * n_lists
        if n_rows[b]:
            order[n_filled] = b
            if n_rows[b] > n_rows[order[0]]:
                order[0], order[n_filled] = b, order[0]
            n_filled += 1
    return n_filled


@inner_loop
def split_in_two(tallies: Ints, side: Array, first: int, spill: Ints) -> None:
    """Put the tallies of side `first` before the others, with no jump to mispredict."""
    n_moved = np.uint64(0)
    for i in range(len(tallies)):
        if len(side) > _SIDES_IN_CACHE and i + AHEAD < len(tallies):
            prefetch(side[row_of(tallies[i + AHEAD]) :][:1])
        tally = tallies[i]
        moved = np.uint64(side[row_of(tally)] ^ first)
        tallies[np.uint64(i) - n_moved] = spill[n_moved] = tally
        n_moved += moved
    behind = tallies[len(tallies) - int(n_moved) :]
    for i in range(len(behind)):
        behind[i] = spill[i]


@inner_loop
def split_in_many(store: Ints, n_tallies: int, sizes: Ints, n_filled: int, router: Router) -> None:
    """Group store[:n_tallies] by branch. Shared blanks make the groups reach further than that."""
    cursor, spill, sharers = router.cursor, router.spill, router.sharers
    n_after = n_sharers = 0
    for b in router.order[:n_filled]:
        cursor[b], sharers[n_sharers] = n_after, b
        n_after += sizes[b]
        n_sharers += router.share[b] > 0
    for i in range(n_tallies):
        tally = store[i]
        if i + AHEAD < n_tallies:
            prefetch(router.branch[row_of(store[i + AHEAD]) :][:1])
        if router.branch[row_of(tally)] != SHARED:
            _put(tally, np.uint32(router.branch[row_of(tally)]), cursor, spill)
        else:
            for k in range(n_sharers):
                _put(tally, np.uint32(sharers[k]), cursor, spill)
    for i in range(n_after):
        store[i] = spill[i]


@kernel
def _put(tally: int, b: np.uint32, cursor: Ints, spill: Ints) -> None:
    at = cursor[b]
    spill[np.uint64(at)], cursor[b] = tally, at + 1
