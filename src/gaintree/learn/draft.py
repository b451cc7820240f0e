"""A tree while it is grown and pruned: tests are still in ranks, and nodes in any order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import structs

from gaintree.arrays import Array, Floats, Ints
from gaintree.learn.kernels.draft import Tests, breadth_first, list_tests
from gaintree.learn.kernels.prune import measure_nodes
from gaintree.learn.kernels.quantities import MEAN, SPREAD, WEIGHT
from gaintree.learn.kernels.records import Rules
from gaintree.model.family import Family
from gaintree.model.tree import LEAF, STOPS, THRESHOLD, Tree, held_of
from gaintree.schema import Schema
from gaintree.table.thresholds import midpoints, roundest

# A number or date column's distinct values in order: rank r is at r - 1.
Values = Callable[[int], Array]


class Detour(NamedTuple):
    """Where lookahead passed over the greedy test: the bits that the trial under each saves."""

    greedy: float
    chosen: float
    n_tried: int
    margin: float  # by which the chosen one had to win


class Measures(NamedTuple):
    """(nodes,)"""

    n_classes: Ints  # that it has rows of
    impurity: Floats  # times weight


@dataclass
class Draft:
    nodes: Array  # NODE; the root is 0, and a child stands after its parent
    counts: Floats  # (nodes, classes) or, for a quantity, each node's WEIGHT, MEAN and SPREAD
    subsets: Ints  # 2 * code + branch
    shrinkage: Floats | None = None  # (nodes,) as in Tree
    notes: tuple[str, ...] = ()
    fixed_root: bool = False  # no pruning may take the first test away
    detours: dict[int, Detour] = field(default_factory=dict)  # by node, with lookahead
    _measures: dict[int, Measures] = field(default_factory=dict, init=False)  # by criterion

    def measures(self, criterion: int) -> Measures:
        """Taken once, since with many classes a pass over the counts is most of a pruning step."""
        if criterion not in self._measures:
            n_nodes, room = len(self.counts), np.empty(self.counts.shape[1] + 1)
            found = Measures(np.empty(n_nodes, np.int64), np.empty(n_nodes))
            measure_nodes(self.counts, criterion, room, *found)
            self._measures[criterion] = found
        return self._measures[criterion]

    def make_leaves(self, nodes: Array) -> None:
        for name, value in (("test", LEAF), ("column", -1), ("blank_branch", STOPS)):
            self.nodes[name][nodes] = value
        for name in ("n_children", "n_listed", "saw_blanks"):
            self.nodes[name][nodes] = 0

    def reachable(self) -> Ints:
        """The nodes that pruning has left, breadth first."""
        order = np.empty(len(self.nodes) + 2, np.int64)
        return order[: breadth_first(self.nodes, order)]

    def ordered(self) -> Draft:
        """With nodes numbered as in the Tree."""
        order = self.reachable()
        nodes = self.nodes.take(order)
        nodes["first_child"] = np.cumsum(nodes["n_children"]) - nodes["n_children"] + 1
        moved = np.flatnonzero(np.isin(order, list(self.detours))).tolist()
        detours = {at: self.detours[order[at]] for at in moved}
        return Draft(nodes, self.counts.take(order, axis=0), self.subsets, detours=detours)

    def lower_thresholds(self, values: Values) -> None:
        """C4.5 moves each cut down to the nearest value that the whole table holds."""
        low, high = self.nodes["low"], self.nodes["high"]
        for column, at in _thresholds_by_column(self.nodes["test"], self.nodes["column"]):
            distinct = values(column)
            below, above = distinct[low[at] - 1], distinct[high[at] - 1]
            if distinct.dtype.kind == "f":
                with np.errstate(all="ignore"):
                    middle = below / 2 + above / 2
                middle = np.where(middle < above, middle, below)
            else:
                middle = midpoints(below, above)
            low[at] = np.searchsorted(distinct, middle, side="right")
            # With both ends on that value, it is its own midpoint.
            high[at] = low[at]

    def tree(self, schema: Schema, family: Family, values: Values, plain: bool = False) -> Tree:
        """If `plain`, thresholds are round numbers, and a column of 0 and 1 is marked as one."""
        order = self.reachable()
        tests = self._tests(order)
        threshold, whole_threshold, schema = _thresholds(tests, values, schema, plain)
        subsets = tests.subsets[: tests.subset_start[-1]]
        shrinkage = (
            _zeros(len(order), np.float64) if self.shrinkage is None else self.shrinkage[order]
        )
        held, weight = held_of(self.counts[:, :MEAN] if schema.is_quantity else self.counts, order)
        return Tree(
            schema,
            family,
            test=tests.test,
            column=tests.column,
            n_children=tests.n_children,
            blank_branch=tests.blank_branch,
            saw_blanks=tests.saw_blanks,
            threshold=threshold,
            whole_threshold=whole_threshold,
            subset_start=tests.subset_start,
            subset_code=subsets >> 1,
            subset_branch=(subsets & 1).astype(np.int8),
            weight=weight,
            held=held,
            shrinkage=shrinkage,
            moments=self.counts[order, MEAN:] if schema.is_quantity else None,
            notes=self.notes,
        )

    def _tests(self, order: Ints) -> Tests:
        n_nodes = len(order)
        tests = Tests(
            test=np.empty(n_nodes, np.int8),
            column=np.empty(n_nodes, np.int32),
            n_children=np.empty(n_nodes, np.int32),
            blank_branch=np.empty(n_nodes, np.int32),
            saw_blanks=np.empty(n_nodes, bool),
            low=np.empty(n_nodes, np.int32),
            high=np.empty(n_nodes, np.int32),
            subset_start=np.empty(n_nodes + 1, np.int64),
            subsets=np.empty_like(self.subsets),
        )
        list_tests(self.nodes, self.subsets, order, tests)
        return tests


def as_classes(counts: Floats, rules: Rules) -> Floats:
    """A node's row of `Draft.counts`, as `reason_to_stop` takes it."""
    if not rules.of_quantity:
        return counts
    divided: Floats = counts[WEIGHT] * np.array([0.5, 0.5] if counts[SPREAD] else [1.0, 0.0])
    return divided


def _zeros(n_nodes: int, dtype: type) -> Array:
    """They take no memory, which counts in a forest."""
    return np.broadcast_to(np.zeros(1, dtype), n_nodes)


def _thresholds_by_column(test: Ints, column: Ints) -> list[tuple[int, Ints]]:
    at = np.flatnonzero(test == THRESHOLD)
    columns = column[at]
    sizes = np.bincount(columns)
    # NumPy sorts narrow integers by radix.
    at = at[np.argsort(columns.astype(np.min_scalar_type(len(sizes))), kind="stable")]
    ends = np.cumsum(sizes)
    return [(j, at[ends[j] - sizes[j] : ends[j]]) for j in np.flatnonzero(sizes).tolist()]


def _thresholds(
    tests: Tests, values: Values, schema: Schema, plain: bool
) -> tuple[Floats, Ints, Schema]:
    n_nodes = len(tests.test)
    below, above, whole = np.zeros(n_nodes), np.zeros(n_nodes), np.zeros(n_nodes, np.int64)
    low, high, zero_one = tests.low - 1, tests.high - 1, set()
    for column, at in _thresholds_by_column(tests.test, tests.column):
        distinct, attribute = values(column), schema.attributes[column]
        ends = distinct[low[at]], distinct[high[at]]
        if distinct.dtype.kind != "f":
            unit = attribute.unit if attribute.kind == "date" else None
            whole[at] = roundest(*ends, unit) if plain else midpoints(*ends)
            continue
        below[at], above[at] = ends
        if plain and distinct[:3].tolist() == [0, 1]:
            zero_one.add(column)
    apart = np.flatnonzero(below != above)
    below[apart] = (roundest if plain else midpoints)(below[apart], above[apart])
    if zero_one:
        marked = [
            structs.replace(a, zero_one=True) if j in zero_one else a
            for j, a in enumerate(schema.attributes)
        ]
        schema = structs.replace(schema, attributes=tuple(marked))
    return below, whole if whole.any() else _zeros(len(whole), np.int64), schema


def graft(parts: list[Draft], places: Sequence[tuple[int, int]]) -> Draft:
    """Join subtrees. The root of parts[i + 1] replaces node places[i] = (earlier part, node).

    It empties `parts`, so that each one's counts are freed as soon as they are copied.
    """
    if len(parts) == 1:
        return parts.pop()
    node_start = np.cumsum([0, *(len(part.nodes) for part in parts)])
    subset_start = np.cumsum([0, *(len(part.subsets) for part in parts)])
    nodes = np.concatenate([part.nodes for part in parts])
    nodes["first_child"] += np.repeat(node_start[:-1], np.diff(node_start))
    nodes["first_listed"] += np.repeat(subset_start[:-1], np.diff(node_start))
    for i, (part, node) in reversed(list(enumerate(places, start=1))):
        nodes[node_start[part] + node] = nodes[node_start[i]]
    subsets = np.concatenate([part.subsets for part in parts])
    counts = np.empty((len(nodes), parts[0].counts.shape[1]))
    for start, stop in reversed(list(pairwise(node_start))):
        counts[start:stop] = parts.pop().counts
    return Draft(nodes, counts, subsets)
