"""Walking rows down trees. Cells are column by row."""

from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.engine import entry, kernel
from gaintree.engine.intrinsics import narrowed, prefetch, read_through
from gaintree.engine.types import Float32s, Float64s, Int32s, Int64s, Matrix, UInt32s, Writable
from gaintree.model.kernels.counts import Held
from gaintree.model.kernels.routes import (
    AT_LEAF,
    AT_OTHER,
    COLUMN_MASK,
    NODE_SHIFT,
    Routes,
    plain_step,
    step,
    stop_at,
)
from gaintree.table.kernels import key_of

_NODES_A_ROW = 16  # a tree with more is read only where rows go
_ROWS_READ = 8  # a span of rows is read through if one in so many is walked
_AHEAD = 8  # rows
ROWS_IN_STEP = 256
_STRIDE = 4  # plain steps between two looks at which rows have arrived
_STILL_MOVING = 2 / 3  # of the rows, at the first look


class Walks(NamedTuple):
    """Where rows are to go, and what they find there."""

    routes: Routes
    roots: Int64s  # (trees + 1,) which end with the number of nodes
    answers: Matrix[Float64s]  # (nodes, classes or more), or no rows if they are `held`
    held: Held  # the answers without their zeros; `blend` needs these


@kernel
def _cell(cells: Array, column: int, row: np.uint64, are_doubles: bool) -> int:
    return key_of(cells[column, row]) if are_doubles else int(cells[column, row])


@kernel
def _walk(
    routes: Routes,
    root: int,
    cells: Array,
    are_doubles: bool,
    rows: range | Ints,
    ends: Array,
    room: Array,
    lead: int,
) -> int:
    """Rows step in turn, so that none waits for memory. Unsigned indices need no sign test.

    Few arrive early, so the first look comes after `lead` steps. Returns the next rows' lead.
    """
    moving, stops, n_moving, at_root = room[0], room[1], len(rows), stop_at(routes, root)
    for i, row in enumerate(rows):
        moving[i], stops[i], ends[np.uint64(row)] = row, at_root, root
    n_steps, next_lead = lead, 0
    while n_moving and not at_root & AT_LEAF:
        for _ in range(n_steps if routes.has_plain else 0):
            for i in range(n_moving):
                cell = _cell(cells, stops[i] & COLUMN_MASK, np.uint64(moving[i]), are_doubles)
                stops[i] = plain_step(routes.nodes[np.uint64(stops[i] >> NODE_SHIFT)], cell)
        n_left, n_held_up = np.uint64(0), 0
        for i in range(n_moving):
            own, stop = np.uint64(moving[i]), stops[i]
            if stop & AT_OTHER:
                at, n_held_up = int(stop >> NODE_SHIFT), n_held_up + 1
                onward = step(routes, at, _cell(cells, stop & COLUMN_MASK, own, are_doubles))
                stop = stop_at(routes, onward) | AT_LEAF * int(onward == at)
            moving[n_left], stops[n_left], ends[own] = own, stop, stop >> NODE_SHIFT
            n_left += np.uint64(not stop & AT_LEAF)
        n_moving, n_steps = int(n_left), _STRIDE
        if not next_lead:
            is_early = n_moving - n_held_up > _STILL_MOVING * len(rows)
            next_lead = lead + 1 if is_early else max(lead - 1, _STRIDE)
    return next_lead or lead


@kernel
def _sum_answers(
    walks: Walks, cells: Array, are_doubles: bool, ends: Array, room: Array, sums: Floats, lead: int
) -> int:
    for tree in range(len(walks.roots) - 1):
        root, end = walks.roots[tree], walks.roots[tree + 1]
        if len(ends) * _NODES_A_ROW > end - root:
            read_through(walks.routes.nodes[root:end])
            read_through(walks.answers[root:end])
        for first in range(0, len(ends), room.shape[1]):
            rows = range(first, min(first + room.shape[1], len(ends)))
            lead = _walk(walks.routes, root, cells, are_doubles, rows, ends, room, lead)
        if sums.shape[1] == 2:  # compiled apart, with no inner loop
            _add(walks.answers, ends, narrowed(sums, 2))
        elif sums.shape[1] and len(walks.answers):
            _add(walks.answers, ends, sums)
        elif sums.shape[1]:
            _add_held(walks.held, ends, sums)
    return lead


@kernel
def _add(answers: Floats, ends: Ints, sums: Floats) -> None:
    for row in range(len(ends)):
        for c in range(sums.shape[1]):
            sums[row, c] += answers[ends[row], c]


@kernel
def _add_held(shares: Held, ends: Ints, sums: Floats) -> None:
    for row in range(len(ends)):
        if row + 2 * _AHEAD < len(ends):
            prefetch(shares.start[ends[row + 2 * _AHEAD] :][:1])
            soon = np.uint64(shares.start[ends[row + _AHEAD]])
            prefetch(shares.label[soon:][:1])
            prefetch(shares.amount[soon:][:1])
        for at in range(np.uint64(shares.start[ends[row]]), np.uint64(shares.start[ends[row] + 1])):
            sums[row, np.uint16(shares.label[at])] += shares.amount[at]


@entry
def find_ends(
    routes: Routes,
    cells_by_row: Matrix[Int64s],
    rows: Int64s,
    ends: Writable[UInt32s],
    room: Writable[Matrix[Int64s]],
) -> None:
    """Fill `ends`, which are by row, for some ascending rows in one tree."""
    lead = _STRIDE
    for first in range(0, len(rows), room.shape[1]):
        some = rows[first:][: room.shape[1]]
        if some[-1] - some[0] < _ROWS_READ * len(some):
            read_through(cells_by_row[some[0] : some[-1] + 1])
        lead = _walk(routes, 0, cells_by_row.T, False, some, ends, room, lead)


@entry
def sum_answers(
    walks: Walks,
    cells: Matrix[Int64s],
    ends: Writable[UInt32s],
    room: Writable[Matrix[Int64s]],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """Add each tree's answer to `sums`, if it has any columns. `ends` are the last tree's."""
    _sum_answers(walks, cells, False, ends, room, sums, _STRIDE)


@entry
def sum_sparse_answers(
    walks: Walks,
    starts: Int64s,
    columns: Int32s,
    values: Float32s | Float64s,
    are_positive: bool,
    places: UInt32s,
    cells: Writable[Matrix[Int64s]],
    ends: Writable[UInt32s],
    room: Writable[Matrix[Int64s]],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """Likewise, from compressed rows. `places` has each column's among the `cells`, or a spare one.

    A few rows at a time are spread over `cells`, which are zeros before and after. They hold
    the bits of doubles, which are their keys if all the values `are_positive`.
    """
    lead = _STRIDE
    for first in range(0, len(ends), cells.shape[1]):
        last = min(first + cells.shape[1], len(ends))
        for row in range(first, last):
            stored, lane = slice(starts[row], starts[row + 1]), np.uint32(row - first)
            own, numbers = columns[stored], values[stored]
            for i in range(len(own)):
                place = _place(places, own[i])
                number = np.int64(cells[place, lane]).view(np.float64) + numbers[i]
                cells[place, lane] = np.float64(number).view(np.int64)
        some_ends, some_sums = ends[first:last], sums[first:last]
        lead = _sum_answers(walks, cells, not are_positive, some_ends, room, some_sums, lead)
        for row in range(first, last):
            own, lane = columns[starts[row] : starts[row + 1]], np.uint32(row - first)
            for i in range(len(own)):
                cells[_place(places, own[i]), lane] = 0


@kernel
def _place(places: Ints, column: int) -> np.uint32:
    """SciPy does not check that a column exists, so the last place is for any that does not."""
    return np.uint32(places[min(np.uint32(column), np.uint32(len(places) - 1))])


@entry
def blend(
    walks: Walks,
    n_children: Int64s,
    shares: Float64s,
    cells: Matrix[Int64s],
    ends: UInt32s,
    stack: Writable[Int64s],
    stack_shares: Writable[Float64s],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """C4.5: answer again for the rows that a blank held up, from every branch below."""
    routes, held = walks.routes, walks.held
    for row in range(len(ends)):
        if n_children[ends[row]] == 0:
            continue
        for c in range(sums.shape[1]):
            sums[row, c] = 0.0
        stack[0], stack_shares[0], height = ends[row], 1.0, 1
        while height:
            height -= 1
            at, share = stack[height], stack_shares[height]
            if n_children[at] == 0:
                for i in range(held.start[at], held.start[at + 1]):
                    sums[row, held.label[i]] += share * held.amount[i]
                continue
            onward = step(routes, at, cells[routes.column[at], row])
            if onward != at:
                stack[height] = onward
                height += 1
                continue
            first = int(routes.first_child[at])
            for child in range(first, first + n_children[at]):
                stack[height], stack_shares[height] = child, share * shares[child]
                height += int(shares[child] > 0)
