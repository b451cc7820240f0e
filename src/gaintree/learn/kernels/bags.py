"""A forest's loops over the rows that a tree drew, and over those that it left out."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.kernels.tallies import add_up, row_of
from gaintree.engine import entry, kernel
from gaintree.engine.intrinsics import CACHE_LINE, prefetch, read_through
from gaintree.engine.types import Flags, Float64s, Int32s, Int64s, Matrix, UInt32s, Writable
from gaintree.model.kernels.counts import Held
from gaintree.model.kernels.routes import Routes, step
from gaintree.model.tree import LEAF

_AHEAD = 8  # rows
_FLOOR = 1e-3  # added to a probability, so that one row's loss is bounded


@entry
def keep_drawn(tallies: Int64s, drawn: Flags, kept: Writable[Int64s]) -> None:
    n_kept = 0
    for tally in tallies:
        kept[n_kept] = tally
        n_kept += int(drawn[row_of(tally)])


@entry
def count_classes(rows: Int64s, weights: Float64s, counts: Writable[Float64s]) -> None:
    add_up(rows, weights, counts)


class Answers(NamedTuple):
    """A tree's, for the classes that each node has. Any other gets a part of the parent's."""

    held: Held
    parent: Int64s
    inherited: Float64s  # (nodes,) that part


@entry
def shrink_held(
    n_children: Int32s,
    weight: Float64s,
    counts: Float64s,
    rows: float,
    above: Writable[Float64s],
    answers: Writable[Answers],
) -> None:
    """As `shrink_shares`, by so many `rows` at each node. `counts` lie as the answers do.

    `above` is room for each class. A child has none that its parent lacks.
    """
    (start, label, shares), first = answers.held, 1
    answers.parent[0], answers.inherited[0] = -1, 0.0
    for at in range(start[1]):
        shares[at] = counts[at] / weight[0]
    for parent in range(len(weight)):
        if n_children[parent] == 0:
            continue
        for at in range(start[parent], start[parent + 1]):
            above[label[at]] = shares[at]
        for node in range(first, first + n_children[parent]):
            answers.parent[node], answers.inherited[node] = parent, rows / (weight[node] + rows)
            for at in range(start[node], start[node + 1]):
                shares[at] = (counts[at] / rows + above[label[at]]) * answers.inherited[node]
        first += n_children[parent]


@kernel
def _answer(answers: Answers, node: int, label: int) -> float:
    held, part = answers.held, 1.0
    while node >= 0:
        for at in range(held.start[node], held.start[node + 1]):
            if held.label[at] >= label:
                if held.label[at] == label:
                    return float(part * held.amount[at])
                break
        node, part = answers.parent[node], part * answers.inherited[node]
    return 0.0


@kernel
def _fetch(answers: Answers, soon: int, later: int) -> None:
    """For `_answer`. A node lies far from its parent, and where each begins must be read first."""
    held = answers.held
    prefetch(held.start[later:][:1])
    prefetch(held.label[held.start[soon] :][:1])
    prefetch(held.amount[held.start[soon] :][:1])
    if len(answers.parent):
        prefetch(answers.parent[later:][:1])
        prefetch(answers.inherited[later:][:1])
        prefetch(held.start[max(answers.parent[soon], 0) :][:1])


class Shuffled(NamedTuple):
    """Rows that a tree left out, in random order, so that the next is a random donor of values."""

    cells: Matrix[Int64s]  # (columns, rows + 1), with the first row again as the last
    ends: Int64s
    labels: Int64s
    quantities: Float64s  # or empty
    weights: Float64s


# A row's walk, with its donor's value in one column.
WALK = np.dtype([("at", "u4"), ("row", "u4"), ("column", "u4")])


class WalkRoom(NamedTuple):
    own: Annotated[Array, WALK]  # (rows,) with no value borrowed
    borrowed: Annotated[Array, WALK]  # (2 * rows,)
    moving: UInt32s  # among those
    has_turned: Matrix[Flags]  # (columns, rows), at first False
    before: Float64s  # (rows,) the answer for each one's own class


@entry
def shuffle_columns(
    routes: Routes,
    answers: Answers,
    rows: Shuffled,
    room: Writable[WalkRoom],
    lost: Writable[Float64s],
) -> None:
    """Add to `lost` the rise in weighted loss when a column's value is another row's.

    A walk can only change from the first node at which the borrowed value turns another way.
    Rows step in turn, as in prediction.
    """
    own, n_moving, n_borrowed = room.own, len(room.own), 0
    for row in range(n_moving):
        own[row]["at"], own[row]["row"] = 0, row
        if row + 2 * _AHEAD < n_moving:
            _fetch(answers, rows.ends[row + _AHEAD], rows.ends[row + 2 * _AHEAD])
        room.before[row] = _answer(answers, rows.ends[row], rows.labels[row])
    while n_moving and routes.test[0] != LEAF:
        n_left = 0
        for i in range(n_moving):
            at, row, walk = own[i]["at"], own[i]["row"], room.borrowed[n_borrowed]
            column = routes.column[at]
            onward = np.uint32(step(routes, at, rows.cells[column, row]))
            other = np.uint32(step(routes, at, rows.cells[column, row + 1]))
            walk["at"], walk["row"], walk["column"] = other, row, column
            n_borrowed += (other != onward) > room.has_turned[column, row]
            room.has_turned[column, row] |= other != onward
            own[n_left]["at"], own[n_left]["row"] = onward, row
            n_left += routes.test[onward] != LEAF
        n_moving = n_left
        if n_borrowed >= len(own) or n_moving == 0:
            _finish(routes, rows.cells, room.borrowed[:n_borrowed], room.moving)
            _add_losses(answers, rows, room.before, room.borrowed[:n_borrowed], lost)
            n_borrowed = 0


@kernel
def _finish(routes: Routes, cells: Ints, walks: Array, moving: Array) -> None:
    n_moving = len(walks)
    for i in range(n_moving):
        moving[i] = i
    while n_moving:
        n_left = np.uint32(0)
        for i in moving[:n_moving]:
            walk = walks[i]
            tested = routes.column[walk["at"]]
            row = walk["row"] + np.uint32(tested == walk["column"])
            walk["at"] = onward = np.uint32(step(routes, walk["at"], cells[tested, row]))
            moving[n_left] = i
            n_left += np.uint32(routes.test[onward] != LEAF)
        n_moving = int(n_left)


@kernel
def _add_losses(answers: Answers, rows: Shuffled, own: Floats, walks: Array, lost: Floats) -> None:
    for i, walk in enumerate(walks):
        if i + 2 * _AHEAD < len(walks):
            _fetch(answers, walks[i + _AHEAD]["at"], walks[i + 2 * _AHEAD]["at"])
        row = walk["row"]
        before, after = own[row], _answer(answers, int(walk["at"]), rows.labels[row])
        if len(rows.quantities):
            rise = (after - rows.quantities[row]) ** 2 - (before - rows.quantities[row]) ** 2
        else:
            rise = math.log((before + _FLOOR) / (after + _FLOOR))
        lost[walk["column"]] += rows.weights[row] * rise


@entry
def add_votes(
    held: Held,
    scales: Float64s,
    rows: Int64s,
    ends: Int64s,
    votes: Writable[Matrix[Int64s]],
) -> None:
    """What each row's end holds, times that node's scale, as whole numbers."""
    if len(rows) * 8 > len(scales):
        read_through(held.start)
        read_through(held.label)
        read_through(held.amount)
        read_through(scales)
    if votes.strides[0] < CACHE_LINE:
        read_through(votes)
    for i, row in enumerate(rows):
        end = np.uint64(ends[i])
        for at in range(np.uint64(held.start[end]), np.uint64(held.start[ends[i] + 1])):
            votes[row, np.uint16(held.label[at])] += int(held.amount[at] * scales[end] + 0.5)
