"""Steers the grower's kernel: gives it room, and hands open nodes to idle threads.

A node's split depends only on its rows and its path, so the tree is the same for any threads.
"""

import threading
from collections.abc import Callable

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.errors import DataError
from gaintree.learn.draft import Draft, graft
from gaintree.learn.encode import Encoding
from gaintree.learn.kernels.count import new_counter
from gaintree.learn.kernels.grow import NODES, SPILL, STACK, SUBSETS, Subtree, grow_nodes, make_leaf
from gaintree.learn.kernels.offers import SPLITS, reason_to_stop
from gaintree.learn.kernels.partition import new_router
from gaintree.learn.kernels.quantities import N_MOMENTS, UNIT, Quantities, divide_root
from gaintree.learn.kernels.records import NODE, OPEN, Rules, new_search
from gaintree.limits import MAX_TREE_COUNTS, MAX_TREE_NODES
from gaintree.model.family import SPREAD
from gaintree.threads import checkpoint, in_threads

# Tallies that the kernel handles before it reports back: a few milliseconds' worth.
_TURN = 1_500_000
# A node with fewer tallies is not worth another thread.
_WORTH_A_THREAD = 50_000
# No share of this rounds to 0. A blank of no weight would be missed by the count, and then have
# no branch to take.
_LIGHTEST = 1e-200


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
    rows, shared = encoding.rows, np.empty(0)
    if rules.blanks == SPREAD and encoding.has_blanks:
        shared = np.ones(len(rows)) if weights is None else np.maximum(weights, _LIGHTEST)
    given = np.empty(0) if weights is None else np.require(weights, float, ["C", "W"])
    target, moments = Quantities(np.empty(0), np.empty(0)), np.empty(0)
    if encoding.quantities is not None:
        target = Quantities(np.ascontiguousarray(encoding.quantities), given)
        given, counts, moments = np.empty(2 * len(target.values)), np.empty(2), np.empty(N_MOMENTS)
        divide_root(rows, target, given, counts, moments)
    root = _new_subtree(rows, shared, encoding.listed, counts, moments, depth, key)
    if reason_to_stop(counts, depth, rules) != SPLITS:
        return _draft(root)
    growth = _Growth(encoding, target, given, rules, root, report)
    if n_threads > 1 and growth.n_tallies > 2 * _WORTH_A_THREAD:
        in_threads(growth.work, n_threads)
    else:
        growth.work()
    return graft([_draft(subtree) for subtree in growth.subtrees], growth.places)


class _Growth:
    """The subtrees of one tree, and those of them that wait for a thread."""

    def __init__(
        self,
        encoding: Encoding,
        target: Quantities,
        weights: Floats,
        rules: Rules,
        root: Subtree,
        report: Callable[[float], None],
    ) -> None:
        self.data, self.weights, self.rules, self.report = encoding.data, weights, rules, report
        self.n_tallies = len(root.listed) + len(root.rows) * (self.data.codes.shape[1] + 1)
        self.target, self.subtrees = target, [root]
        self.places: list[tuple[int, int]] = []
        self.waiting = [0]
        self.open_weight: dict[int, float] = {0: float(root.counts[0].sum())}
        self.total_weight = self.open_weight[0]
        self.n_idle = 0
        self.changed = threading.Condition()

    def work(self) -> None:
        data, root = self.data, self.subtrees[0]
        n_rows, n_classes = len(data.codes), root.counts.shape[1]
        counter = new_counter(data, n_classes)
        search = new_search(data.columns, n_classes, 2 * n_rows + n_classes)
        router = new_router(data)
        weights = np.empty(n_rows) if len(root.shared_weights) else self.weights

        while (index := self._next_subtree()) is not None:
            subtree = self.subtrees[index]
            room = max(len(subtree.rows), len(subtree.listed)) // 2 + 1
            if len(router.spill) < room:
                router = router._replace(spill=np.empty(room, np.int64))
            while subtree.used[STACK]:
                checkpoint()
                rules = self.rules.at_depth(subtree.stack["depth"][0])
                turn = _TURN if rules.root < 0 else 1  # such rules are for the root alone
                if not grow_nodes(
                    data, self.target, weights, rules, subtree, counter, search, router, turn
                ):
                    subtree = self.subtrees[index] = _with_room(subtree)
                    if len(router.spill) < subtree.needed[SPILL]:
                        router = router._replace(
                            spill=np.empty(2 * subtree.needed[SPILL], np.int64)
                        )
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
            while self.n_idle > len(self.waiting) and self._hand_over(index, subtree):
                self.changed.notify()
            if subtree.used[STACK]:
                still_open = subtree.stack["node"][: subtree.used[STACK]]
                self.open_weight[index] = float(subtree.counts[still_open].sum())
                self.report(1 - sum(self.open_weight.values()) / self.total_weight)
            else:
                del self.open_weight[index]
                self.changed.notify_all()

    def _hand_over(self, index: int, subtree: Subtree) -> bool:
        """Make a subtree of the stack's bottom node: no other will ever write to its slices."""
        node, start, stop, lo, hi, depth, key, _ = subtree.stack[0].item()
        n_tallies = hi - lo + (stop - start) * (self.data.codes.shape[1] + 1)
        if subtree.used[STACK] < 2 or n_tallies < _WORTH_A_THREAD:
            return False
        subtree.used[STACK] -= 1
        subtree.stack[: subtree.used[STACK]] = subtree.stack[1 : subtree.used[STACK] + 1]
        rows, shared = subtree.rows[start:stop], subtree.shared_weights[start:stop]
        self.waiting.append(len(self.subtrees))
        self.open_weight[len(self.subtrees)] = float(subtree.counts[node].sum())
        self.places.append((index, node))
        self.subtrees.append(
            _new_subtree(
                rows,
                shared,
                subtree.listed[lo:hi],
                subtree.counts[node],
                subtree.moments[node],
                depth,
                key,
            )
        )
        return True


def _new_subtree(
    rows: Ints,
    shared_weights: Floats,
    listed: Ints,
    counts: Floats,
    moments: Floats,
    depth: int,
    key: int,
) -> Subtree:
    size = min(2 * len(rows), 65_536 // len(counts)) + 8
    subtree = Subtree(
        np.zeros(size, NODE),
        np.empty((size, len(counts))),
        np.empty((size, len(moments))),
        np.empty(size, np.int32),
        np.empty(64, OPEN),
        rows,
        shared_weights,
        listed,
        used=np.array([1, 0, 1], np.int64),
        needed=np.zeros(SPILL + 1, np.int64),
    )
    make_leaf(subtree.nodes[0])
    subtree.counts[0], subtree.moments[0] = counts, moments
    subtree.stack[0] = (0, 0, len(rows), 0, len(listed), depth, key, 0)
    return subtree


def _with_room(subtree: Subtree) -> Subtree:
    n_nodes, n_subsets, n_open, n_rows, n_listed, _ = subtree.needed.tolist()
    most = min(MAX_TREE_NODES, MAX_TREE_COUNTS // subtree.counts.shape[1])
    if n_nodes > most:
        raise DataError(
            f"The tree would have more than {most:,} nodes. "
            "Limit its depth, or leave out columns with very many values."
        )
    # Nothing else points into these, so they can grow in place, with no second copy.
    own = subtree.nodes, subtree.counts, subtree.moments, subtree.subsets, subtree.stack
    for array, needed in zip(own, (n_nodes, n_nodes, n_nodes, n_subsets, n_open), strict=True):
        if needed > len(array):
            array.resize((needed * 5 // 4, *array.shape[1:]), refcheck=False)
    shared = subtree.shared_weights
    return subtree._replace(
        rows=_enlarged(subtree.rows, n_rows),
        shared_weights=_enlarged(shared, n_rows) if len(shared) else shared,
        listed=_enlarged(subtree.listed, n_listed),
    )


def _enlarged(array: Array, needed: int) -> Array:
    """Room that is never written takes no memory, so it can grow in long strides."""
    if needed <= len(array):
        return array
    larger = np.empty(2 * needed, array.dtype)
    larger[: len(array)] = array
    return larger


def _draft(subtree: Subtree) -> Draft:
    n_nodes, n_subsets = subtree.used[NODES], subtree.used[SUBSETS]
    counts, moments = subtree.counts[:n_nodes], subtree.moments[:n_nodes]
    return Draft(
        subtree.nodes[:n_nodes],
        moments[:, :UNIT] if moments.size else counts,
        subtree.subsets[:n_subsets],
    )
