"""Shapley values of a tree's answer, for a block of rows at once.

On the way to a leaf, let s be the part of a row that passes the tests of one column, and w the
part of the training weight that does. With f(t) = t s + (1 - t) w, the leaf gives the column

    answer * integral from 0 to 1 of (s - w) / f(t) * (the product of every column's f(t)) dt.

That is a polynomial, so Gauss-Legendre points give it exactly. One walk serves all leaves: the
products go down, and their sums with the answers come up. Each branch credits its column with the
change in (s - w) / f, so that a column tested several times ends with the last value.
A class is carried only through the nodes that have it.
"""

from typing import NamedTuple

from gaintree.arrays import Floats, Ints
from gaintree.engine import entry, kernel
from gaintree.engine.types import Float64s, Int64s, Matrix, Writable
from gaintree.model.kernels.counts import Held
from gaintree.model.kernels.routes import Routes, step

_TINY = 1e-300  # where f is 0, so is all that its inverse multiplies


class Game(NamedTuple):
    """What the columns play for. The nodes are those of `Routes`."""

    n_children: Int64s
    shares: Float64s  # of the parent's weight
    answers: Held  # a node has every class that any below it has
    spreads: bool  # a row with no branch takes them all; or else it stops
    first_class: int  # the classes that are asked for are a run
    n_answers: int


class Path(NamedTuple):
    """The way from the root, a line for each depth. Lines hold (points, rows), flattened."""

    node: Int64s
    next_branch: Int64s
    earlier: Int64s  # the depth that the last test of the same column led to, or 0
    last: Int64s  # (columns,) likewise for each column; all 0 between trees
    w: Float64s
    s: Matrix[Float64s]  # (depths, rows)
    onward: Matrix[Int64s]  # (depths, rows) where the node sends each row
    inverse: Matrix[Float64s]  # 1 / f
    slope: Matrix[Float64s]  # (s - w) / f, times the point's weight
    product: Matrix[Float64s]
    below: Matrix[Float64s]  # (depths * answers, ...) over the leaves, product times answer


@kernel
def _asked(game: Game, node: int) -> range:
    """The node's places among the answers, of the classes that are asked for."""
    labels, stop = game.answers.label, game.answers.start[node + 1]
    start = _first_from(labels, game.answers.start[node], stop, game.first_class)
    return range(start, _first_from(labels, start, stop, game.first_class + game.n_answers))


@kernel
def _first_from(labels: Ints, start: int, stop: int, label: int) -> int:
    while start < stop:
        middle = (start + stop) // 2
        start, stop = (middle + 1, stop) if labels[middle] < label else (start, middle)
    return start


@kernel
def _take_branch(game: Game, path: Path, depth: int, child: int, n_rows: int) -> None:
    """Set s and w at `depth`. Stopping is a branch to the node itself, which has no weight."""
    at, earlier = path.node[depth - 1], path.earlier[depth]
    share = game.shares[child] if child != at else 0.0
    held = share if game.spreads else 0.0
    path.node[depth], path.w[depth] = child, path.w[earlier] * share
    onward, before, s = path.onward[depth - 1], path.s[earlier], path.s[depth]
    for row in range(n_rows):
        s[row] = before[row] * ((onward[row] == child) + (onward[row] == at) * held)


@kernel
def _multiply(path: Path, depth: int, points: Floats, weights: Floats, n_rows: int) -> None:
    s, w = path.s[depth], path.w[depth]
    for q in range(len(points)):
        t, weight, first = points[q], weights[q], q * n_rows
        rest = (1 - t) * w + _TINY
        above, undo = path.product[depth - 1, first:], path.inverse[path.earlier[depth], first:]
        product, inverse = path.product[depth, first:], path.inverse[depth, first:]
        slope = path.slope[depth, first:]
        for row in range(n_rows):
            f = t * s[row] + rest
            inverse[row] = 1 / f
            slope[row] = (s[row] - w) * weight * inverse[row]
        for row in range(n_rows):
            product[row] = above[row] * undo[row] * (t * s[row] + (1 - t) * w)


@kernel
def _credit_leaf(game: Game, path: Path, depth: int, n_points: int, sums: Floats) -> None:
    """`sums` is the column's (answers, rows)."""
    n_answers, n_rows = sums.shape
    product, total = path.product[depth], path.below[depth * n_answers]
    for row in range(n_rows):
        total[row] = 0.0
    for first in range(0, n_points * n_rows, n_rows):
        slope, old = path.slope[depth, first:], path.slope[path.earlier[depth], first:]
        part = product[first:]
        for row in range(n_rows):
            total[row] += (slope[row] - old[row]) * part[row]
    for place in _asked(game, path.node[depth]):
        answer, c = game.answers.amount[place], game.answers.label[place] - game.first_class
        credit, above = sums[c], path.below[(depth - 1) * n_answers + c]
        for row in range(n_rows):
            credit[row] += answer * total[row]
        for i in range(n_points * n_rows):
            above[i] += answer * product[i]


@kernel
def _credit_subtree(game: Game, path: Path, depth: int, n_points: int, sums: Floats) -> None:
    n_answers, n_rows = sums.shape
    for place in _asked(game, path.node[depth]):
        c = game.answers.label[place] - game.first_class
        below, above = path.below[depth * n_answers + c], path.below[(depth - 1) * n_answers + c]
        credit = sums[c]
        for first in range(0, n_points * n_rows, n_rows):
            slope, old = path.slope[depth, first:], path.slope[path.earlier[depth], first:]
            part = below[first:]
            for row in range(n_rows):
                credit[row] += (slope[row] - old[row]) * part[row]
        for i in range(n_points * n_rows):
            above[i] += below[i]


@kernel
def _enter(routes: Routes, game: Game, path: Path, depth: int, cells: Ints, size: int) -> None:
    at = path.node[depth]
    tested, onward, stops = cells[routes.column[at]], path.onward[depth], False
    for row in range(len(tested)):
        onward[row] = step(routes, at, tested[row])
        stops |= onward[row] == at
    path.next_branch[depth] = -1 if stops and not game.spreads else 0
    for place in _asked(game, at):
        below = path.below[depth * game.n_answers + game.answers.label[place] - game.first_class]
        for i in range(size):
            below[i] = 0.0


@entry
def add_shapley_values(
    routes: Routes,
    game: Game,
    root: int,
    points: Float64s,
    weights: Float64s,
    cells: Matrix[Int64s],
    path: Writable[Path],
    sums: Writable[Matrix[Float64s]],
) -> None:
    """For a tree that is no leaf. `sums` is (columns * answers, rows)."""
    n_points, n_rows, n_answers = len(points), cells.shape[1], game.n_answers
    path.node[0], depth = root, 0
    _enter(routes, game, path, 0, cells, n_points * n_rows)
    while True:
        at, branch = path.node[depth], path.next_branch[depth]
        if branch == game.n_children[at]:
            if depth == 0:
                return
            column = int(routes.column[path.node[depth - 1]])
            credits = sums[column * n_answers : (column + 1) * n_answers]
            _credit_subtree(game, path, depth, n_points, credits)
            path.last[column] = path.earlier[depth]
            depth -= 1
            continue
        column = int(routes.column[at])
        child = at if branch < 0 else int(routes.first_child[at]) + branch
        path.next_branch[depth] += 1
        if len(_asked(game, child)) == 0:
            continue
        path.earlier[depth + 1] = path.last[column]
        _take_branch(game, path, depth + 1, child, n_rows)
        _multiply(path, depth + 1, points, weights, n_rows)
        if child == at or game.n_children[child] == 0:
            credits = sums[column * n_answers : (column + 1) * n_answers]
            _credit_leaf(game, path, depth + 1, n_points, credits)
        else:
            depth += 1
            path.last[column] = depth
            _enter(routes, game, path, depth, cells, n_points * n_rows)
