"""The grower's loop: take an open node, count, offer, choose, split, open its children.

Open nodes wait on a stack, and their rows lie in the same order in `Branch.rows` and
`Branch.listed`. The top node is the last in memory, so its children may take more room than
it did, as they do when C4.5 shares blanks.
"""

from typing import Annotated, Any, NamedTuple

from gaintree.arrays import Array, Floats, Ints
from gaintree.engine import entry, kernel
from gaintree.engine.types import (
    Float64s,
    Int32s,
    Int64s,
    Matrix,
    Writable,
)
from gaintree.learn.kernels.cells import clear, row_of, tally, total_of
from gaintree.learn.kernels.count import (
    Counter,
    cells_of_histogram,
    cells_with_zeros,
    fill_histogram,
    find_columns,
    most_gained,
)
from gaintree.learn.kernels.criterion import greatest_surprise
from gaintree.learn.kernels.draws import draw, mix
from gaintree.learn.kernels.offers import SPLITS, choose, make_offer, price, reason_to_stop
from gaintree.learn.kernels.partition import (
    Router,
    is_two_way,
    measure_many,
    measure_two,
    order_children,
    route,
    share_blanks,
    shares_blanks,
    split_in_many,
    split_in_two,
)
from gaintree.learn.kernels.records import OPEN, SPENT_BITS, Encoded, NodeRecords, Rules, Search
from gaintree.model.tree import LEAF, MULTIWAY, SHARED, STOPS

# Places in Branch.used and Branch.needed.
NODES, SUBSETS, STACK, ROWS, LISTED, SPILL = range(6)


class Branch(NamedTuple):
    """A subtree that one thread grows, with its rows."""

    nodes: NodeRecords  # the root is 0
    counts: Matrix[Float64s]  # (nodes, classes)
    subsets: Int32s
    stack: Annotated[Array, OPEN]
    rows: Int64s  # cells without a rank
    shared_weights: Float64s  # beside `rows`, if blanks can be shared; else empty
    listed: Int64s  # for each node, the listed columns one after the other
    used: Int64s  # of nodes, subsets and stack
    needed: Int64s  # the room that the last split asked for


@entry
def grow_nodes(
    data: Encoded,
    weights: Writable[Float64s],
    rules: Rules,
    branch: Writable[Branch],
    counter: Writable[Counter],
    search: Writable[Search],
    router: Writable[Router],
    budget: int,
) -> bool:
    """Split open nodes until about `budget` cells are handled. False asks for more room.

    `weights` are by row. Where blanks are shared, they are this thread's, and change by the node.
    """
    used = branch.used
    while used[STACK] and budget > 0:
        top = branch.stack[used[STACK] - 1]
        rows, listed = branch.rows[top["start"] : top["stop"]], branch.listed[top["lo"] : top["hi"]]
        budget -= len(rows) * (data.codes.shape[1] + 4) + len(listed) + 64 * len(data.columns)
        shared = branch.shared_weights[top["start"] : top["stop"]]
        for i in range(len(shared)):
            weights[row_of(rows[i])] = shared[i]

        total = branch.counts[top["node"]]
        winner = _find_split(rows, listed, weights, total, top, data, rules, counter, search)
        if winner < 0:
            used[STACK] -= 1
            continue
        test = search.offers[winner]
        j = test["column"]
        branch.needed[NODES] = used[NODES] + test["n_children"] + 1
        if branch.needed[NODES] > len(branch.nodes):
            return False
        subset = search.subsets[data.columns[j]["subset_start"] :][: test["n_listed"]]
        own_list = listed[counter.list_start[j] : counter.list_stop[j]]
        if is_two_way(test):
            route(rows, own_list, test, subset, data, router.branch_of_rank, router.side)
            measure_two(rows, data, router)
        else:
            route(rows, own_list, test, subset, data, router.branch_of_rank, router.branch)
            measure_many(rows, test["n_children"], data, router)
        if shares_blanks(test):
            counts = branch.counts[used[NODES] : branch.needed[NODES]]
            share_blanks(rows, shared, counts, top["depth"] + 1, rules, router)
        n_filled = order_children(test["n_children"], data, router)
        if not _has_room(top, test, n_filled, branch, router):
            return False
        _record(test, subset, branch.nodes[top["node"]], branch)
        _open_children(top, test, n_filled, weights, rules, branch, router)
    return True


@kernel
def _find_split(
    rows: Ints,
    listed: Ints,
    weights: Floats,
    total: Floats,
    top: Any,
    data: Encoded,
    rules: Rules,
    counter: Counter,
    search: Search,
) -> int:
    """The winner among `search.offers`, or -1. A forest draws again if a draw has none."""
    live = counter.live[: find_columns(listed, len(rows), top["spent"], data, counter)]
    start, winner, weight = 0, -1, total_of(total)
    surprise = greatest_surprise(total) if len(data.n_stored) else 0.0
    while winner < 0 and start < len(live):
        stop = min(start + rules.n_drawn, len(live)) if rules.n_drawn else len(live)
        if rules.n_drawn:
            draw(live, start, stop, top["key"])
        fill_histogram(rows, weights, live[start:stop], len(total), data, counter)
        rival = rules.near_best * price(total, rules)
        for i in range(stop - start):
            j, offer = live[start + i], search.offers[i]
            column, offer["column"] = data.columns[j], j
            cells, cell_weights = listed[counter.list_start[j] : counter.list_stop[j]], weights
            if column["counted"]:
                n_cells = cells_of_histogram(column, len(total), counter)
                cells, cell_weights = counter.cells[:n_cells], counter.weights
            elif len(data.n_stored):
                offer["valid"] = False
                if most_gained(cells, weights, surprise) < (rival - rules.tie) * weight:
                    continue
                has_zeros = len(cells) < len(rows)
                n_cells = cells_with_zeros(cells, has_zeros, weights, column, total, counter)
                cells, cell_weights = counter.cells[:n_cells], counter.weights
            make_offer(cells, cell_weights, total, column, rival, rules, search, offer)
            if offer["valid"]:
                rival = max(rival, offer["gain"] * (rules.near_best if rules.by_ratio else 1.0))
        winner = choose(search.offers[: stop - start], data.columns, total, rules)
        start = stop
    return winner


@kernel
def _has_room(top: Any, test: Any, n_filled: int, branch: Branch, router: Router) -> bool:
    used, needed, n_rows, n_listed = branch.used, branch.needed, 0, 0
    for b in router.order[:n_filled]:
        n_rows += router.n_rows[b]
        n_listed += router.n_listed[b]
    needed[SUBSETS] = used[SUBSETS] + test["n_listed"]
    needed[STACK] = used[STACK] + n_filled
    needed[ROWS] = top["start"] + n_rows
    needed[LISTED] = top["lo"] + n_listed
    if is_two_way(test):
        n_rows, n_listed = router.n_rows[router.order[1]], router.n_listed[router.order[1]]
    needed[SPILL] = max(n_rows, n_listed) + 1
    return bool(
        needed[SUBSETS] <= len(branch.subsets)
        and needed[STACK] <= len(branch.stack)
        and needed[ROWS] <= len(branch.rows)
        and needed[LISTED] <= len(branch.listed)
        and needed[SPILL] <= len(router.spill)
    )


@kernel
def _record(test: Any, subset: Ints, node: Any, branch: Branch) -> None:
    """Give the node its test, and children that are empty leaves."""
    used = branch.used
    node["column"], node["test"] = test["column"], test["test"]
    node["low"], node["high"], node["bits"] = test["low"], test["high"], test["bits"]
    node["blank_branch"], node["saw_blanks"] = test["blank_branch"], test["saw_blanks"]
    node["first_child"], node["n_children"] = used[NODES], test["n_children"]
    node["first_listed"], node["n_listed"] = used[SUBSETS], len(subset)
    for i in range(len(subset)):
        branch.subsets[used[SUBSETS] + i] = subset[i]
    for child in range(used[NODES], used[NODES] + test["n_children"]):
        make_leaf(branch.nodes[child])
        if not shares_blanks(test):
            clear(branch.counts[child])
    used[SUBSETS] += len(subset)
    used[NODES] += test["n_children"]


@kernel
def make_leaf(node: Any) -> None:
    node["test"], node["column"], node["blank_branch"] = LEAF, -1, STOPS
    node["n_children"], node["n_listed"], node["saw_blanks"] = 0, 0, 0


@kernel
def _open_children(
    top: Any,
    test: Any,
    n_filled: int,
    weights: Floats,
    rules: Rules,
    branch: Branch,
    router: Router,
) -> None:
    """Divide the top node's rows, and put those children that may split in its place."""
    start, stop, lo, hi = top["start"], top["stop"], top["lo"], top["hi"]
    first_child, depth, key = branch.nodes[top["node"]]["first_child"], top["depth"], top["key"]
    spent, larger = top["spent"], router.order[0]
    if test["test"] == MULTIWAY and test["column"] < SPENT_BITS:
        spent |= 1 << int(test["column"])
    if is_two_way(test):
        split_in_two(branch.rows[start:stop], router.side, larger, router.spill)
    else:
        split_in_many(branch.rows[start:], stop - start, router.n_rows, n_filled, router)

    height = n_open = branch.used[STACK] - 1
    child_lo = lo
    for b in router.order[:n_filled]:
        stop, counts = start + router.n_rows[b], branch.counts[first_child + b]
        rows = branch.rows[start:stop]
        if not shares_blanks(test):
            tally(rows, weights, counts)
        if reason_to_stop(counts, depth + 1, rules) == SPLITS:
            child = branch.stack[n_open]
            child["node"], child["depth"], child["key"] = first_child + b, depth + 1, mix(key, b)
            child["start"], child["stop"], child["spent"] = start, stop, spent
            child["lo"], child["hi"] = child_lo, child_lo + router.n_listed[b]
            n_open += 1
            share = router.share[b] if shares_blanks(test) else 1.0
            _weigh(rows, weights, router.branch, share, branch.shared_weights[start:stop])
        start, child_lo = stop, child_lo + router.n_listed[b]
    branch.used[STACK] = n_open

    if n_open > height and is_two_way(test):
        split_in_two(branch.listed[lo:hi], router.side, larger, router.spill)
    elif n_open > height:
        split_in_many(branch.listed[lo:], hi - lo, router.n_listed, n_filled, router)


@kernel
def _weigh(rows: Ints, weights: Floats, branch: Ints, share: float, own: Floats) -> None:
    """Fill a child's `own` weights, if rows have such."""
    for i in range(len(own)):
        row = row_of(rows[i])
        own[i] = weights[row] * (share if branch[row] == SHARED else 1.0)
