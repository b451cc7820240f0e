"""C4.5's pruning, which needs the rows: a node's largest branch may be raised into its place.

The rows of the node being visited are a slice of `Pruner.rows`. They are grouped by branch in
place, so a child's rows are a part of that slice or, with shared blanks, a copy further up.
"""

from typing import Annotated, NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.kernels.tallies import class_of, clear, pack, rank_of, row_of, total_of
from gaintree.engine import entry, kernel
from gaintree.engine.types import (
    Float64s,
    Int32s,
    Int64s,
    Writable,
)
from gaintree.learn.kernels.grow import make_leaf
from gaintree.learn.kernels.held import DraftCounts, amounts_of, hold, spread
from gaintree.learn.kernels.prune import estimated_errors, majority_weight
from gaintree.learn.kernels.records import Encoded, NodeRecords
from gaintree.learn.kernels.routing import branch_of
from gaintree.measures.ties import C45_TIE

SLACK = 0.1  # estimated errors that a simpler tree may add (Quinlan, 1993)
KEPT, PRUNED, RAISED = range(3)

VISIT = np.dtype(
    [
        *((name, "i8") for name in ("start", "stop", "blanks")),  # its rows; blanks come last
        *((name, "i8") for name in ("group_start", "group_stop")),  # its known rows in the parent's
        ("top", "i8"),  # free room starts here
        ("next_branch", "i8"),
        ("shares_blanks", "i8"),  # at this node or below
        ("share", "f8"),
        ("estimate", "f8"),
    ]
)

VERDICT = np.dtype(
    [
        *((name, "i8") for name in ("node", "largest", "outcome")),
        *((name, "f8") for name in ("weight", "errors", "as_leaf", "as_subtree", "as_branch")),
    ]
)


class Pruner(NamedTuple):
    nodes: NodeRecords
    held: DraftCounts  # a node that is counted again gets new places at the end
    n_held: Int64s  # (1,)
    ranks: Int32s  # listed column by row or, for a sparse table, each row's stored ranks
    row_start: Int64s  # (rows + 1,) in `ranks`, for a sparse table
    visits: Annotated[Array, VISIT]  # (nodes,)
    path: Int64s  # (nodes,) a stack
    rows: Int64s
    weights: Float64s  # beside `rows`
    arrived: Float64s  # (classes,)
    verdicts: Annotated[Array, VERDICT]  # filled as far as there is room
    confidence: float
    z: float
    fixed_root: bool


@entry
def prune_twigs(
    nodes: Writable[NodeRecords], held: DraftCounts, confidence: float, z: float
) -> None:
    """A node whose children are all leaves has nothing to raise, and is judged without rows."""
    for i in range(len(nodes) - 1, -1, -1):
        children = range(nodes[i]["first_child"], nodes[i]["first_child"] + nodes[i]["n_children"])
        as_subtree = 0.0
        for child in children:
            [counts], is_leaf = amounts_of(nodes[child], held), nodes[child]["n_children"] == 0
            as_subtree += estimated_errors(counts, confidence, z) if is_leaf else -np.inf
        [counts] = amounts_of(nodes[i], held)
        if len(children) and _is_no_worse(estimated_errors(counts, confidence, z), as_subtree):
            make_leaf(nodes[i])


@kernel
def _is_no_worse(simpler: float, other: float) -> bool:
    return simpler - (other + SLACK) < C45_TIE


@entry
def prune_and_raise(data: Encoded, n_rows: int, pruner: Writable[Pruner]) -> int:
    """Returns the number of verdicts, or -1 if the rows or the counts need more room."""
    nodes, visits, path = pruner.nodes, pruner.visits, pruner.path
    _arrive(visits[0], 0, n_rows, n_rows)
    path[0], height, n_verdicts, raised_at = 0, 1, 0, len(path)
    while height:
        i = path[height - 1]
        visit = visits[i]
        if visit["next_branch"] < 0:
            # Below a raised node, the rows are not those that it was grown on.
            if height > raised_at and not _count_again(i, pruner):
                return -1
            if nodes[i]["n_children"] == 0:
                [counts] = amounts_of(nodes[i], pruner.held)
                visit["estimate"] = estimated_errors(counts, pruner.confidence, pruner.z)
                visit["shares_blanks"] = False
                height -= 1
                continue
            if not _group(i, 0.0, data, pruner):
                return -1
        if visit["next_branch"] < nodes[i]["n_children"]:
            path[height] = _descend(i, pruner)
            height += 1
            continue

        if i == 0 and pruner.fixed_root:
            break
        outcome = _judge(i, height, n_verdicts, data, pruner)
        if outcome < 0:
            return -1
        n_verdicts += 1
        if outcome == RAISED:
            visit["next_branch"], raised_at = -1, min(raised_at, height)
        else:
            raised_at = len(path) if height == raised_at else raised_at
            height -= 1
    return n_verdicts


@kernel
def _count_again(i: int, pruner: Pruner) -> bool:
    """False asks for more room."""
    if pruner.n_held[0] + len(pruner.arrived) >= len(pruner.held.amount):
        return False
    clear(pruner.arrived)
    _add_up(pruner.visits[i]["start"], pruner.visits[i]["stop"], pruner.arrived, pruner)
    pruner.n_held[0] = hold(pruner.arrived, pruner.nodes[i], pruner.held, pruner.n_held[0])
    return True


@kernel
def _weight(i: int, pruner: Pruner) -> float:
    return total_of(amounts_of(pruner.nodes[i], pruner.held)[0])


@kernel
def _judge(i: int, height: int, n_verdicts: int, data: Encoded, pruner: Pruner) -> int:
    """Keep, prune or raise a node whose children are pruned. -1 asks for more room."""
    node, visit = pruner.nodes[i], pruner.visits[i]
    [counts] = amounts_of(node, pruner.held)
    as_subtree, largest, most = 0.0, 0, 0.0
    visit["shares_blanks"] = visit["blanks"] < visit["stop"]
    for child in range(node["first_child"], node["first_child"] + node["n_children"]):
        as_subtree += pruner.visits[child]["estimate"]
        visit["shares_blanks"] |= pruner.visits[child]["shares_blanks"]
        if most - _weight(child, pruner) < C45_TIE:
            largest, most = child, _weight(child, pruner)
    as_branch = as_leaf = estimated_errors(counts, pruner.confidence, pruner.z)
    if pruner.nodes[largest]["n_children"]:
        as_branch = _estimate_raised(i, largest, height, data, pruner)
    if as_branch < 0:
        return -1

    outcome, visit["estimate"] = KEPT, as_subtree
    if _is_no_worse(as_leaf, min(as_subtree, as_branch)):
        outcome, visit["estimate"], visit["shares_blanks"] = PRUNED, as_leaf, False
        make_leaf(node)
    elif _is_no_worse(as_branch, as_subtree):
        first_held = node["first_held"]
        outcome, pruner.nodes[i] = RAISED, pruner.nodes[largest]
        node["first_held"], node["n_held"] = first_held, len(counts)
    if n_verdicts < len(pruner.verdicts):
        verdict = pruner.verdicts[n_verdicts]
        verdict["node"], verdict["largest"], verdict["outcome"] = i, largest, outcome
        verdict["weight"] = total_of(counts)
        verdict["errors"] = verdict["weight"] - majority_weight(counts)
        verdict["as_leaf"], verdict["as_subtree"] = as_leaf, as_subtree
        verdict["as_branch"] = as_branch
    return outcome


@kernel
def _estimate_raised(i: int, largest: int, height: int, data: Encoded, pruner: Pruner) -> float:
    """The estimated errors if all of node i's rows went down `largest`. -1 asks for more room.

    Where that subtree shares no blanks, its own rows would stay where they are. Then its counts
    are kept, and only the other rows are sent. `kept` is the factor on those counts: 1, or else 0.
    """
    visits, path, visit, own = pruner.visits, pruner.path, pruner.visits[i], pruner.visits[largest]
    kept = 0.0 if own["shares_blanks"] else 1.0
    if kept:
        top = _copy(visit["start"], own["group_start"], 1.0, visit["top"], pruner)
        top = _copy(own["group_stop"], visit["blanks"], 1.0, top, pruner)
        top = _copy(visit["blanks"], visit["stop"], 1 - own["share"], top, pruner)
        _arrive(own, visit["top"], top, top)
    else:
        _arrive(own, visit["start"], visit["stop"], visit["top"])

    estimate, floor = kept * own["estimate"], height
    path[height], height = largest, height + 1
    while height > floor:
        at = path[height - 1]
        here, n_children = visits[at], pruner.nodes[at]["n_children"]
        if here["start"] == here["stop"] or here["next_branch"] == n_children:
            height -= 1
        elif n_children == 0:
            if kept:
                spread(pruner.nodes[at], pruner.held, pruner.arrived)
            else:
                clear(pruner.arrived)
            _add_up(here["start"], here["stop"], pruner.arrived, pruner)
            estimate += estimated_errors(pruner.arrived, pruner.confidence, pruner.z)
            estimate -= kept * here["estimate"]
            height -= 1
        elif here["next_branch"] >= 0:
            path[height] = _descend(at, pruner)
            height += 1
        elif not _group(at, kept, data, pruner):
            return -1.0
    return float(estimate)


@kernel
def _arrive(visit: Array, start: int, stop: int, top: int) -> None:
    visit["start"], visit["stop"], visit["top"], visit["next_branch"] = start, stop, top, -1


@kernel
def _group(i: int, kept: float, data: Encoded, pruner: Pruner) -> bool:
    """Sort a node's rows by branch and work out the shares. False asks for more room."""
    node, visit, rows, weights = pruner.nodes[i], pruner.visits[i], pruner.rows, pruner.weights
    start, stop, top, n_children = visit["start"], visit["stop"], visit["top"], node["n_children"]
    if top + stop - start > len(rows):
        return False
    children = pruner.visits[node["first_child"] : node["first_child"] + n_children]
    for b in range(n_children):
        children[b]["group_stop"] = 0
        children[b]["share"] = kept * _weight(node["first_child"] + b, pruner)

    # The copies carry their branch in place of a rank; blanks come after the last.
    own, own_weights = rows[start:stop], weights[start:stop]
    copies, copied_weights = rows[top:][: len(own)], weights[top:]
    _look_up(own, data.columns[node["column"]], data, pruner, copies)
    test, low, no_subset = node["test"], node["low"], pruner.path[:0]
    for at in range(len(own)):
        b = branch_of(copies[at], test, low, int(n_children), no_subset)
        if b < n_children:
            child = children[np.uint32(b)]
            child["group_stop"] += 1
            child["share"] += own_weights[at]
        copies[at] = pack(b, class_of(own[at]), row_of(own[at]))
        copied_weights[at] = own_weights[at]

    known, blanks = 0.0, start
    for child in children:
        known += child["share"]
        size = child["group_stop"]
        child["group_start"] = child["group_stop"] = blanks
        blanks += size
    for child in children:
        share = child["share"] / known if known >= C45_TIE else 1 / n_children
        child["share"] = share if share > C45_TIE else 0.0
    visit["blanks"], visit["next_branch"] = blanks, 0

    for at in range(len(copies)):
        if rank_of(copies[at]) < n_children:
            child = children[np.uint32(rank_of(copies[at]))]
            place = child["group_stop"]
            child["group_stop"] += 1
        else:
            place, blanks = blanks, blanks + 1
        rows[np.uint64(place)], weights[np.uint64(place)] = copies[at], copied_weights[at]
    return True


@kernel
def _descend(i: int, pruner: Pruner) -> int:
    """Give the next child its rows, and return it. `_group` has checked the room."""
    visit = pruner.visits[i]
    child = int(pruner.nodes[i]["first_child"] + visit["next_branch"])
    visit["next_branch"] += 1
    own = pruner.visits[child]
    if visit["blanks"] == visit["stop"] or own["share"] == 0:
        _arrive(own, own["group_start"], own["group_stop"], visit["top"])
    else:
        top = _copy(own["group_start"], own["group_stop"], 1.0, visit["top"], pruner)
        top = _copy(visit["blanks"], visit["stop"], own["share"], top, pruner)
        _arrive(own, visit["top"], top, top)
    return child


@kernel
def _copy(start: int, stop: int, share: float, top: int, pruner: Pruner) -> int:
    rows, weights = pruner.rows[start:stop], pruner.weights[start:stop]
    copies, copied_weights = pruner.rows[top:], pruner.weights[top:]
    for at in range(len(rows)):
        copies[at], copied_weights[at] = rows[at], weights[at] * share
    return top + len(rows)


@kernel
def _add_up(start: int, stop: int, counts: Floats, pruner: Pruner) -> None:
    rows, weights = pruner.rows[start:stop], pruner.weights[start:stop]
    for at in range(len(rows)):
        counts[class_of(rows[at])] += weights[at]


@kernel
def _look_up(rows: Ints, column: Array, data: Encoded, pruner: Pruner, ranks: Ints) -> None:
    """Fill `ranks`, in a loop of its own so that many rows are fetched at once."""
    if column["counted"]:
        codes = data.codes_by_column[column["code_slot"]]
        for at in range(len(rows)):
            ranks[at] = codes[row_of(rows[at])]
    elif len(pruner.row_start) == 0:
        listed = pruner.ranks[column["slot"] * len(data.codes) :]
        for at in range(len(rows)):
            ranks[at] = listed[row_of(rows[at])]
    else:
        for at in range(len(rows)):
            row, ranks[at] = row_of(rows[at]), column["zero_rank"]
            for stored in pruner.ranks[pruner.row_start[row] : pruner.row_start[row + 1]]:
                if 0 <= stored - column["first_rank"] <= column["n_values"]:
                    ranks[at] = stored - column["first_rank"]
