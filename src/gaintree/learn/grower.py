"""Steers the grower's kernel: gives it room, and hands open nodes to idle threads.

A node's split depends only on its rows and its path, so the tree is the same for any threads.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints, Record
from gaintree.learn.draft import Draft, check_size, graft, spread_out
from gaintree.learn.encode import Encoding
from gaintree.learn.kernels.count import new_counter
from gaintree.learn.kernels.grow import (
    CHOOSE,
    HELD,
    NODES,
    ONLY_OFFER,
    SPILL,
    STACK,
    Subtree,
    grow_nodes,
    new_leaf,
)
from gaintree.learn.kernels.held import DraftCounts, hold_rows, new_held
from gaintree.learn.kernels.histogram import mark_copies
from gaintree.learn.kernels.offers import SPLITS, reason_to_stop
from gaintree.learn.kernels.partition import new_router
from gaintree.learn.kernels.prune import weigh_nodes
from gaintree.learn.kernels.quantities import N_MOMENTS, UNIT, Quantities, divide_root
from gaintree.learn.kernels.records import NODE, OPEN, Encoded, Rules, new_search
from gaintree.limits import MAX_TREE_NODES
from gaintree.model.family import SPREAD
from gaintree.threads import checkpoint, in_threads

# Tallies that the kernel handles before it reports back: a few milliseconds' worth.
_TURN = 3_000_000
# A node with fewer tallies is not worth another thread.
_WORTH_A_THREAD = 50_000
# No share of this rounds to 0. A blank of no weight would be missed by the count, and then have
# no branch to take.
_LIGHTEST = 1e-200
_HELD_A_NODE = 8  # classes, that there is room for at first


class GivenTest(NamedTuple):
    """A test that a node is given, where it would otherwise choose its own."""

    offer: Record  # OFFER
    subset: Ints  # 2 * code + branch


def grow(
    encoding: Encoding,
    weights: Floats | None,
    counts: Floats,
    rules: Rules,
    *,
    key: int = 0,
    depth: int = 0,
    n_threads: int = 1,
    report: Callable[[float], None] = lambda done: None,
) -> Draft:
    """Grow a tree on rows with these class counts. It uses up `encoding.rows` and `.listed`."""
    root, grower = plant(encoding, weights, counts, rules, key=key, depth=depth)
    if not root.used[STACK]:
        return draft_of(root)
    tallies_a_row = encoding.data.codes.shape[1] + 1
    growth = _Growth(grower, rules, root, tallies_a_row, report)
    if n_threads > 1 and len(root.listed) + len(root.rows) * tallies_a_row > 2 * _WORTH_A_THREAD:
        in_threads(growth.work, n_threads)
    else:
        growth.work()
    return graft([draft_of(subtree) for subtree in growth.subtrees], growth.places)


def plant(
    encoding: Encoding,
    weights: Floats | None,
    counts: Floats,
    rules: Rules,
    *,
    key: int = 0,
    depth: int = 0,
) -> tuple[Subtree, Callable[[], "Grower"]]:
    """The root, open if it may split, and a way to make a grower for each thread."""
    rows, shared = encoding.rows, np.empty(0)
    if rules.blanks == SPREAD and encoding.has_blanks:
        shared = np.ones(len(rows)) if weights is None else np.maximum(weights, _LIGHTEST)
    given = np.empty(0) if weights is None else np.require(weights, float, ["C", "W"])
    target, moments = Quantities(np.empty(0), np.empty(0)), np.empty(0)
    if encoding.quantities is not None:
        target = Quantities(np.ascontiguousarray(encoding.quantities), given)
        given, counts, moments = np.empty(2 * len(target.values)), np.empty(2), np.empty(N_MOMENTS)
        divide_root(rows, target, given, counts, moments)
    root = new_subtree(rows, shared, encoding.listed, counts, moments, depth, key)
    root.used[STACK] = reason_to_stop(counts, depth, rules) == SPLITS

    whole = not (len(shared) or len(moments)) and (weights is None or mark_copies(rows, given))

    def grower() -> Grower:
        own = np.empty(len(encoding.data.codes)) if len(shared) else given
        return Grower(encoding.data, target, own, len(counts), whole)

    return root, grower


class Grower:
    """One thread's room to split nodes. `weights` are as `grow_nodes` takes them."""

    def __init__(
        self, data: Encoded, target: Quantities, weights: Floats, n_classes: int, whole: bool
    ) -> None:
        self.data, self.target, self.weights, self.whole = data, target, weights, whole
        self.counter, self.router = new_counter(data, n_classes), new_router(data)
        self.search = new_search(data.columns, n_classes, 2 * len(data.codes) + n_classes)
        self._last_used: Ints | None = None

    def advance(
        self, subtree: Subtree, rules: Rules, budget: int = _TURN, test: GivenTest | None = None
    ) -> Subtree:
        """Take one turn, or with a `budget` of 1, one node. The top node takes any `test`."""
        checkpoint()
        given, node = CHOOSE, subtree.stack["node"][subtree.used[STACK] - 1]
        if test is not None:
            given, self.search.offers[0] = 0, test.offer
            start = self.data.columns["subset_start"][test.offer["column"]]
            self.search.subsets[start : start + len(test.subset)] = test.subset
        room = max(len(subtree.rows), len(subtree.listed)) // 2 + 1
        while True:
            if len(self.router.spill) < room:
                self.router = self.router._replace(spill=np.empty(room, np.int64))
            if self._run(subtree, rules, budget, given):
                return subtree
            subtree = _with_room(subtree, rules)
            if room < subtree.needed[SPILL]:
                room = 2 * int(subtree.needed[SPILL])
            if subtree.nodes["n_children"][node]:
                return subtree

    def offer_tests(self, subtree: Subtree, rules: Rules) -> int:
        """Fill `search.offers` for the top node, which stays open. Returns the winner, or -1."""
        self._run(subtree, rules, 1, ONLY_OFFER)
        return int(self.search.winner[0])

    def _run(self, subtree: Subtree, rules: Rules, budget: int, given: int) -> bool:
        if subtree.used is not self._last_used:  # another subtree numbers its nodes afresh
            self._last_used, self.counter.kept_for[:] = subtree.used, -1
        rules, rooms = rules._replace(whole=self.whole), (self.counter, self.search, self.router)
        return grow_nodes(
            self.data, self.target, self.weights, rules, subtree, *rooms, budget, given
        )


class _Growth:
    """The subtrees of one tree, and those of them that wait for a thread."""

    def __init__(
        self,
        grower: Callable[[], Grower],
        rules: Rules,
        root: Subtree,
        tallies_a_row: int,
        report: Callable[[float], None],
    ) -> None:
        self.grower, self.rules, self.report = grower, rules, report
        self.subtrees, self.tallies_a_row = [root], tallies_a_row
        self.places: list[tuple[int, int]] = []
        self.waiting = [0]
        self.open_weight: dict[int, float] = {0: open_weight(root)}
        self.total_weight = self.open_weight[0]
        self.n_idle = 0
        self.changed = threading.Condition()

    def work(self) -> None:
        grower = self.grower()
        while (index := self._next_subtree()) is not None:
            subtree = self.subtrees[index]
            while subtree.used[STACK]:
                rules = self.rules.at_depth(subtree.stack["depth"][0])
                turn = _TURN if rules.root < 0 else 1  # such rules are for the root alone
                subtree = self.subtrees[index] = grower.advance(subtree, rules, turn)
                self._end_turn(index, subtree)

    def _next_subtree(self) -> int | None:
        with self.changed:
            self.n_idle += 1
            while self.open_weight and not self.waiting:
                self.changed.wait(0.1)
                checkpoint()
            self.n_idle -= 1
            return self.waiting.pop() if self.waiting else None

    def _end_turn(self, index: int, subtree: Subtree) -> None:
        with self.changed:
            _check_size(np.sum([part.used for part in self.subtrees], axis=0), subtree, self.rules)
            while self.n_idle > len(self.waiting) and self._hand_over(index, subtree):
                self.changed.notify()
            if subtree.used[STACK]:
                self.open_weight[index] = open_weight(subtree)
                self.report(1 - sum(self.open_weight.values()) / self.total_weight)
            else:
                del self.open_weight[index]
                self.changed.notify_all()

    def _hand_over(self, index: int, subtree: Subtree) -> bool:
        """Make a subtree of the stack's bottom node: no other will ever write to its slices."""
        node, start, stop, lo, hi, depth, key, _ = subtree.stack[0].item()
        n_tallies = hi - lo + (stop - start) * self.tallies_a_row
        if subtree.used[STACK] < 2 or n_tallies < _WORTH_A_THREAD:
            return False
        subtree.used[STACK] -= 1
        subtree.stack[: subtree.used[STACK]] = subtree.stack[1 : subtree.used[STACK] + 1]
        rows, shared = subtree.rows[start:stop], subtree.shared_weights[start:stop]
        counts = counts_of(subtree, node)
        self.waiting.append(len(self.subtrees))
        self.open_weight[len(self.subtrees)] = float(counts.sum())
        self.places.append((index, node))
        listed, moments = subtree.listed[lo:hi], subtree.moments[node]
        self.subtrees.append(new_subtree(rows, shared, listed, counts, moments, depth, key))
        return True


def new_subtree(
    rows: Ints,
    shared_weights: Floats,
    listed: Ints,
    counts: Floats,
    moments: Floats,
    depth: int,
    key: int,
    n_nodes: int = MAX_TREE_NODES,
) -> Subtree:
    """With room for any binary tree of up to `n_nodes`. It takes no memory until it is written."""
    size = min(2 * len(rows) + 8, n_nodes)
    subtree = Subtree(
        np.empty(size, NODE),
        new_held(min(len(counts), _HELD_A_NODE) * size + len(counts)),
        np.empty((4, len(counts))),
        np.empty((size, len(moments))),
        np.empty(size, np.int32),
        np.empty(64, OPEN),
        rows,
        shared_weights,
        listed,
        used=np.array([1, 0, 1, 0], np.int64),
        needed=np.zeros(SPILL + 1, np.int64),
    )
    new_leaf(subtree.nodes[0])
    subtree.counts[0], subtree.moments[0] = counts, moments
    subtree.used[HELD] = hold_rows(subtree.counts[:1], subtree.nodes, subtree.held)
    subtree.stack[0] = (0, 0, len(rows), 0, len(listed), depth, key, 0)
    return subtree


def counts_of(subtree: Subtree, node: int) -> Floats:
    return spread_out(subtree.nodes[node], subtree.held, subtree.counts.shape[1])


def open_weight(subtree: Subtree) -> float:
    still_open = subtree.nodes.take(subtree.stack["node"][: subtree.used[STACK]])
    weights, errors = np.empty((2, len(still_open)))
    weigh_nodes(still_open, subtree.held, weights, errors)
    return float(weights.sum())


def _check_size(sizes: Ints, subtree: Subtree, rules: Rules) -> None:
    """`sizes` are as in `Subtree.used`."""
    n_nodes, n_classes = int(sizes[NODES]), subtree.counts.shape[1]
    check_size(n_nodes, int(sizes[HELD]) if rules.is_for_pruning else n_nodes * n_classes)


def _with_room(subtree: Subtree, rules: Rules) -> Subtree:
    n_nodes, n_subsets, n_open, n_held, n_counts, n_rows, n_listed, _ = subtree.needed.tolist()
    _check_size(subtree.needed, subtree, rules)
    shared = subtree.shared_weights
    return subtree._replace(
        nodes=_enlarged(subtree.nodes, n_nodes),
        held=DraftCounts(*(_enlarged(array, n_held) for array in subtree.held)),
        counts=_enlarged(subtree.counts, n_counts),
        moments=_enlarged(subtree.moments, n_nodes),
        subsets=_enlarged(subtree.subsets, n_subsets),
        stack=_enlarged(subtree.stack, n_open),
        rows=_enlarged(subtree.rows, n_rows),
        shared_weights=_enlarged(shared, n_rows) if len(shared) else shared,
        listed=_enlarged(subtree.listed, n_listed),
    )


def _enlarged(array: Array, needed: int) -> Array:
    """Room that is never written takes no memory, so it can grow in long strides."""
    if needed <= len(array):
        return array
    larger = np.empty((2 * needed, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def draft_of(subtree: Subtree) -> Draft:
    n_nodes, n_subsets, _, n_held = subtree.used.tolist()
    moments = subtree.moments[:n_nodes, :UNIT]
    n_classes, n_held = (0, 0) if moments.size else (subtree.counts.shape[1], n_held)
    held = subtree.held.first(n_held)
    return Draft(subtree.nodes[:n_nodes], subtree.subsets[:n_subsets], held, n_classes, moments)
