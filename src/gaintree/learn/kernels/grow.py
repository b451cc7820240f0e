"""The grower's loop: take an open node, count, offer, choose, split, open its children.

Open nodes wait on a stack, and their rows lie in the same order in `Subtree.rows` and
`Subtree.listed`. The top node is the last in memory, so its children may take more room than
it did, as they do when C4.5 shares blanks.
"""

from typing import Annotated, Any, NamedTuple

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.kernels.tallies import (
    add_copies,
    add_up,
    clear,
    copy,
    rank_of,
    row_of,
    whole_weight,
)
from gaintree.engine import entry, inner_loop, kernel
from gaintree.engine.types import (
    Float64s,
    Int32s,
    Int64s,
    Matrix,
    Writable,
)
from gaintree.learn.kernels.bins import SOON_SORTED, fetch_small, is_cut_on_bins, make_exact
from gaintree.learn.kernels.choice import choose
from gaintree.learn.kernels.columns import make_offers, tallies_of
from gaintree.learn.kernels.count import (
    CountRoom,
    add_zero_columns,
    find_columns,
    list_of,
)
from gaintree.learn.kernels.draws import draw, mix
from gaintree.learn.kernels.held import DraftCounts, amounts_of, hold, spread
from gaintree.learn.kernels.histogram import fill_histogram, keep_histograms
from gaintree.learn.kernels.offers import SPLITS, reason_to_stop
from gaintree.learn.kernels.partition import (
    Chosen,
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
from gaintree.learn.kernels.quantities import UNIT, Quantities, divide
from gaintree.learn.kernels.records import (
    OPEN,
    SPENT_BITS,
    Encoded,
    NodeRecords,
    Rules,
    Search,
)
from gaintree.model.tree import LEAF, MULTIWAY, STOPS, THRESHOLD

# Places in Subtree.used and Subtree.needed.
NODES, SUBSETS, STACK, HELD, COUNTS, ROWS, LISTED, SPILL = range(8)
CHOOSE, ONLY_OFFER = -1, -2  # in the place of a given offer


class Subtree(NamedTuple):
    """A subtree that one thread grows, with its rows."""

    nodes: NodeRecords  # the root is 0
    held: DraftCounts
    # (2 or more, classes) room for the top node's until it is split, and then for a child's or,
    # where blanks are shared, for every child's
    counts: Matrix[Float64s]
    moments: Matrix[Float64s]  # (nodes, N_MOMENTS) of a quantity; else (nodes, 0)
    subsets: Int32s
    stack: Annotated[Array, OPEN]
    rows: Int64s  # tallies without a rank
    shared_weights: Float64s  # beside `rows`, if blanks can be shared; else empty
    listed: Int64s  # for each node, the listed columns one after the other
    used: Int64s  # of nodes, subsets, stack and held counts
    needed: Int64s  # the room that the last split asked for


@entry
def grow_nodes(
    data: Encoded,
    target: Quantities,
    weights: Writable[Float64s],
    rules: Rules,
    subtree: Writable[Subtree],
    counter: Writable[CountRoom],
    search: Writable[Search],
    router: Writable[Router],
    budget: int,
    given: int,
) -> bool:
    """Split open nodes until about `budget` tallies are handled. False asks for more room.

    The top node takes the `given` one of `search.offers` as its test, or is to CHOOSE one. With
    ONLY_OFFER it stays open, and `search` has its offers and their winner.
    `weights` are by row. They change by the node where blanks are shared, and for a quantity.
    """
    used, n_columns = subtree.used, len(data.columns)
    while used[STACK] and budget > 0:
        top = subtree.stack[used[STACK] - 1]
        rows, listed = _slices(subtree)
        n_read = 4 + (2 * rules.n_drawn if len(data.ranks) else data.codes.shape[1])
        budget -= len(rows) * n_read + len(listed) + n_columns + 64 * (rules.n_drawn or n_columns)
        spread(subtree.nodes[top["node"]], subtree.held, subtree.counts[0])
        shared = subtree.shared_weights[top["start"] : top["stop"]]
        for i in range(len(shared)):
            weights[row_of(rows[i])] = shared[i]

        is_counted = given < 0 and rules.whole and not (rules.n_drawn or len(data.n_stored))
        if given >= 0:
            winner, given = given, CHOOSE
            find_columns(listed, top["spent"], data, counter)
        else:
            winner = search.winner[0] = _find_split(weights, data, rules, subtree, counter, search)
        if given == ONLY_OFFER:
            break
        if winner < 0:
            used[STACK] -= 1
            continue

        test, place, total = search.offers[winner], used[STACK] - 1, subtree.counts[0]
        j = test["column"]
        subset = search.subsets[data.columns[j]["subset_start"] :][: test["n_listed"]]
        [tallies], low_bin = list_of(j, listed, len(rows), data, counter), 0
        is_cut = test["test"] == THRESHOLD
        if is_cut and is_cut_on_bins(data.columns[j], len(rows), total, data, counter):
            low_bin = test["low"]
            n_sorted = make_exact(test, rows, weights, total, data, rules, counter, search)
            tallies = counter.in_order[:n_sorted]
        chosen = Chosen(subset, tallies, low_bin)
        if not _split(test, chosen, data, target, weights, rules, subtree, router):
            return False
        if len(data.first_ranks) and len(rows) > SOON_SORTED:
            fetch_small(subtree.stack[place : used[STACK]], subtree.rows, weights, data)
        has_two = is_two_way(test) and router.n_rows[0] > 0 and router.n_rows[1] > 0
        if is_counted and has_two and used[STACK] > place:
            _keep_counts(rows, listed, place, data, subtree, counter, router)
    return True


@kernel
def _split(
    test: Any,
    chosen: Chosen,
    data: Encoded,
    target: Quantities,
    weights: Floats,
    rules: Rules,
    subtree: Subtree,
    router: Router,
) -> bool:
    """Give the top node its test and its children, unless that needs more room."""
    used, (rows, _) = subtree.used, _slices(subtree)
    top, n_children = subtree.stack[used[STACK] - 1], test["n_children"]
    subtree.needed[NODES] = used[NODES] + n_children
    subtree.needed[COUNTS] = n_children + 2 if shares_blanks(test) else 0
    if subtree.needed[NODES] > len(subtree.nodes) or subtree.needed[COUNTS] > len(subtree.counts):
        return False
    if is_two_way(test):
        n_second = route(rows, test, chosen, data, router.branch_of_rank, router.side)
        measure_two(rows, n_second, data, router)
    else:
        route(rows, test, chosen, data, router.branch_of_rank, router.branch)
        measure_many(rows, n_children, data, router)
    if shares_blanks(test):
        shared = subtree.shared_weights[top["start"] : top["stop"]]
        counts = subtree.counts[1 : subtree.needed[COUNTS]]
        share_blanks(rows, shared, weights, counts, top["depth"] + 1, rules, router)
    n_filled = order_children(n_children, data, router)
    if not _has_room(top, test, n_filled, subtree, router):
        return False
    _record(test, chosen.subset, subtree.nodes[top["node"]], subtree)
    _open_children(top, test, n_filled, target, weights, rules, subtree, router)
    return True


@entry
def list_values(
    data: Encoded,
    weights: Float64s,
    subtree: Subtree,
    j: int,
    counter: Writable[CountRoom],
    ranks: Writable[Int64s],
    sizes: Writable[Float64s],
) -> int:
    """After ONLY_OFFER: the ranks that the top node has in a column, and their weights."""
    rows, listed = _slices(subtree)
    tallies, own_weights = tallies_of(j, rows, listed, weights, subtree.counts[0], data, counter)
    n_values = 0
    for tally in tallies:
        if n_values == 0 or rank_of(tally) != ranks[n_values - 1]:
            ranks[n_values], sizes[n_values] = rank_of(tally), 0.0
            n_values += 1
        sizes[n_values - 1] += whole_weight(tally, own_weights)
    return n_values


@inner_loop
def _keep_counts(
    rows: Ints,
    listed: Ints,
    place: int,
    data: Encoded,
    subtree: Subtree,
    counter: CountRoom,
    router: Router,
) -> None:
    """For the two children of the node that was just split, which stood at `place`."""
    larger = router.order[0]
    first_child = subtree.used[NODES] - 2
    spent = subtree.stack[place]["spent"]
    n_larger, live = router.n_rows[larger], find_columns(listed, spent, data, counter)
    smaller, n_classes = rows[n_larger:], subtree.counts.shape[1]
    if keep_histograms(n_larger, smaller, counter.live[:live], place, n_classes, data, counter):
        counter.kept_for[place] = first_child + larger
        counter.kept_for[place + 1] = first_child + 1 - larger


@kernel
def _slices(subtree: Subtree) -> tuple[Ints, Ints]:
    """The top node's rows, and its lists."""
    top = subtree.stack[subtree.used[STACK] - 1]
    return subtree.rows[top["start"] : top["stop"]], subtree.listed[top["lo"] : top["hi"]]


@kernel
def _find_split(
    weights: Floats,
    data: Encoded,
    rules: Rules,
    subtree: Subtree,
    counter: CountRoom,
    search: Search,
) -> int:
    """The top node's winner among `search.offers`, or -1. A forest draws again if it has none."""
    place = subtree.used[STACK] - 1
    top, (rows, listed) = subtree.stack[place], _slices(subtree)
    total = subtree.counts[0]
    search.unit[0] = subtree.moments[top["node"], UNIT] if rules.of_quantity else 1.0
    if len(rows) < rules.min_split:
        return -1
    n_live = find_columns(listed, top["spent"], data, counter)
    if rules.draws_zeros and len(data.n_stored):
        n_live = add_zero_columns(n_live, counter, len(data.columns))
    live = counter.live[:n_live]
    start, winner = 0, -1
    while winner < 0 and start < len(live):
        stop = min(start + rules.n_drawn, len(live)) if rules.n_drawn else len(live)
        if rules.n_drawn:
            draw(live, start, stop, top["key"])
        if place < len(counter.kept_for) and counter.kept_for[place] == top["node"]:
            copy(counter.kept[place], counter.histogram)
        else:
            drawn, n_classes = live[start:stop], len(total)
            fill_histogram(rows, weights, drawn, len(rows), n_classes, rules.whole, data, counter)
        n_offers = make_offers(
            live[start:stop], rows, listed, weights, total, data, rules, counter, search
        )
        winner, start = choose(search.offers[:n_offers], data.columns, total, rules), stop
    return winner


@kernel
def _has_room(top: Any, test: Any, n_filled: int, subtree: Subtree, router: Router) -> bool:
    used, needed, n_rows, n_listed = subtree.used, subtree.needed, 0, 0
    for b in router.order[:n_filled]:
        n_rows += router.n_rows[b]
        n_listed += router.n_listed[b]
    # A child holds no more classes than it has rows, but for shared blanks and a quantity's two.
    n_held = n_filled * subtree.counts.shape[1]
    needed[HELD] = used[HELD] + (n_held if shares_blanks(test) else min(n_held, 2 * n_rows)) + 1
    needed[SUBSETS] = used[SUBSETS] + test["n_listed"]
    needed[STACK] = used[STACK] + n_filled
    needed[ROWS] = top["start"] + n_rows
    needed[LISTED] = top["lo"] + n_listed
    if is_two_way(test):
        n_rows, n_listed = router.n_rows[router.order[1]], router.n_listed[router.order[1]]
    needed[SPILL] = max(n_rows, n_listed) + 1
    return bool(
        needed[SUBSETS] <= len(subtree.subsets)
        and needed[HELD] <= len(subtree.held.amount)
        and needed[STACK] <= len(subtree.stack)
        and needed[ROWS] <= len(subtree.rows)
        and needed[LISTED] <= len(subtree.listed)
        and needed[SPILL] <= len(router.spill)
    )


@kernel
def _record(test: Any, subset: Ints, node: Any, subtree: Subtree) -> None:
    """Give the node its test, and children that are empty leaves."""
    used = subtree.used
    node["column"], node["test"] = test["column"], test["test"]
    node["low"], node["high"], node["bits"] = test["low"], test["high"], test["bits"]
    node["blank_branch"], node["saw_blanks"] = test["blank_branch"], test["saw_blanks"]
    node["first_child"], node["n_children"] = used[NODES], test["n_children"]
    node["first_listed"], node["n_listed"] = used[SUBSETS], len(subset)
    for i in range(len(subset)):
        subtree.subsets[used[SUBSETS] + i] = subset[i]
    for child in range(used[NODES], used[NODES] + test["n_children"]):
        new_leaf(subtree.nodes[child])
    used[SUBSETS] += len(subset)
    used[NODES] += test["n_children"]


@kernel
def new_leaf(node: Any) -> None:
    make_leaf(node)
    node["low"], node["high"], node["bits"] = 0, 0, 0.0
    node["first_child"], node["first_listed"], node["first_held"], node["n_held"] = 0, 0, 0, 0


@kernel
def make_leaf(node: Any) -> None:
    node["test"], node["column"], node["blank_branch"] = LEAF, -1, STOPS
    node["n_children"], node["n_listed"], node["saw_blanks"] = 0, 0, 0


@kernel
def _open_children(
    top: Any,
    test: Any,
    n_filled: int,
    target: Quantities,
    weights: Floats,
    rules: Rules,
    subtree: Subtree,
    router: Router,
) -> None:
    """Divide the top node's rows, and put those children that may split in its place."""
    start, stop, lo, hi = top["start"], top["stop"], top["lo"], top["hi"]
    first_child, depth, key = subtree.nodes[top["node"]]["first_child"], top["depth"], top["key"]
    spent, larger = top["spent"], router.order[0]
    if test["test"] == MULTIWAY and test["column"] < SPENT_BITS:
        spent |= 1 << int(test["column"])
    if is_two_way(test):
        split_in_two(subtree.rows[start:stop], router.side, larger, router.spill)
    else:
        split_in_many(subtree.rows[start:], stop - start, router.n_rows, n_filled, router)

    _count_children(top, test, n_filled, target, weights, rules, subtree, router)

    height = n_open = subtree.used[STACK] - 1
    child_lo = lo
    for b in router.order[:n_filled]:
        stop = start + router.n_rows[b]
        [counts] = amounts_of(subtree.nodes[first_child + b], subtree.held)
        if reason_to_stop(counts, depth + 1, rules) == SPLITS:
            child = subtree.stack[n_open]
            child["node"], child["depth"], child["key"] = first_child + b, depth + 1, mix(key, b)
            child["start"], child["stop"], child["spent"] = start, stop, spent
            child["lo"], child["hi"] = child_lo, child_lo + router.n_listed[b]
            n_open += 1
            rows, own = subtree.rows[start:stop], subtree.shared_weights[start:stop]
            _weigh(rows, weights, router.share[b], own)
        start, child_lo = stop, child_lo + router.n_listed[b]
    subtree.used[STACK] = n_open

    if n_open > height and is_two_way(test):
        split_in_two(subtree.listed[lo:hi], router.side, larger, router.spill)
    elif n_open > height:
        split_in_many(subtree.listed[lo:], hi - lo, router.n_listed, n_filled, router)


@kernel
def _count_children(
    top: Any,
    test: Any,
    n_filled: int,
    target: Quantities,
    weights: Floats,
    rules: Rules,
    subtree: Subtree,
    router: Router,
) -> None:
    """Where counts are whole, the largest child's are what the others leave of their parent's."""
    first_child = subtree.nodes[top["node"]]["first_child"]
    stop = subtree.needed[ROWS]  # where the last child's rows end
    for k in range(n_filled - 1, -1, -1):
        b, place = router.order[k], 1
        rows, counts = subtree.rows[stop - router.n_rows[b] : stop], subtree.counts[1]
        if shares_blanks(test):
            place += b
        elif rules.of_quantity:
            divide(rows, target, weights, counts, subtree.moments[first_child + b])
        elif not rules.whole:
            clear(counts)
            add_up(rows, weights, counts)
        elif k:
            clear(counts)
            add_copies(rows, counts)
            for c in range(len(counts)):
                subtree.counts[0, c] -= counts[c]
        else:
            place = 0
        child, stop = subtree.nodes[first_child + b], stop - len(rows)
        subtree.used[HELD] = hold(subtree.counts[place], child, subtree.held, subtree.used[HELD])


@kernel
def _weigh(rows: Ints, weights: Floats, share: float, own: Floats) -> None:
    """Fill a child's `own` weights, if rows have such. Those of shared blanks are negative."""
    for i in range(len(own)):
        weight = weights[row_of(rows[i])]
        own[i] = max(weight, -share * weight)
