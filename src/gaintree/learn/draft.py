"""A tree while it is grown and pruned: tests are still in ranks, and nodes in any order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec import structs

from gaintree.arrays import Array, Floats, Ints, Record, packed
from gaintree.errors import DataError
from gaintree.learn.kernels.draft import Tests, breadth_first, list_held, list_tests
from gaintree.learn.kernels.held import DraftCounts, hold_rows, new_held
from gaintree.learn.kernels.prune import weigh_nodes
from gaintree.learn.kernels.quantities import MEAN, SPREAD, WEIGHT
from gaintree.learn.kernels.records import NODE, Rules
from gaintree.limits import MAX_TREE_COUNTS, MAX_TREE_NODES
from gaintree.model.family import Family
from gaintree.model.kernels.counts import Held
from gaintree.model.tree import LEAF, STOPS, THRESHOLD, Tree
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


@dataclass
class Draft:
    nodes: Array  # NODE; the root is 0, and a child stands after its parent
    subsets: Ints  # 2 * code + branch
    held: DraftCounts  # unused for a quantity
    n_classes: int  # or 0, for a quantity
    moments: Floats  # (nodes, 3) a quantity's WEIGHT, MEAN and SPREAD; else (nodes, 0)
    shrinkage: Floats | None = None  # (nodes,) as in Tree
    notes: tuple[str, ...] = ()
    fixed_root: bool = False  # no pruning may take the first test away
    detours: dict[int, Detour] = field(default_factory=dict)  # by node, with lookahead

    @classmethod
    def of_leaves(cls, counts: Floats, of_quantity: bool) -> Draft:
        """`counts` are as `counts_of` gives them."""
        nodes, subsets = np.zeros(len(counts), NODE), np.empty(0, np.int32)
        if of_quantity:
            draft = cls(nodes, subsets, new_held(0), 0, counts)
        else:
            held = new_held(int(np.count_nonzero(counts)) + 1)
            hold_rows(packed(counts), nodes, held)
            draft = cls(nodes, subsets, held, counts.shape[1], np.empty((len(counts), 0)))
        draft.make_leaves(np.arange(len(counts)))
        return draft

    def counts_of(self, node: int) -> Floats:
        """One for every class or, for a quantity, the node's moments."""
        if not self.n_classes:
            moments: Floats = self.moments[node]
            return moments
        return spread_out(self.nodes[node], self.held, self.n_classes)

    def weights_and_errors(self) -> tuple[Floats, Floats]:
        """(nodes,) as leaves. A quantity's errors are squared."""
        if not self.n_classes:
            return (weights := self.moments[:, WEIGHT]), weights * self.moments[:, SPREAD] ** 2
        weights, errors = np.empty((2, len(self.nodes)))
        weigh_nodes(self.nodes, self.held, weights, errors)
        return weights, errors

    def taken(self, at: Ints | None = None) -> Draft:
        """These nodes, or all, with their tests and counts alone."""
        if at is None:
            return Draft(self.nodes.copy(), self.subsets, self.held, self.n_classes, self.moments)
        moments = self.moments.take(at, axis=0)
        return Draft(self.nodes.take(at), self.subsets, self.held, self.n_classes, moments)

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
        n_children = (draft := self.taken(order)).nodes["n_children"]
        draft.nodes["first_child"] = np.cumsum(n_children) - n_children + 1
        moved = np.flatnonzero(np.isin(order, list(self.detours))).tolist()
        draft.detours = {at: self.detours[order[at]] for at in moved}
        return draft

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
        held, weight = self._held(order)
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
            moments=self.moments[order, MEAN:] if schema.is_quantity else None,
            notes=self.notes,
        )

    def _held(self, order: Ints) -> tuple[Held, Floats]:
        """And the weights."""
        if not self.n_classes:
            weight = self.moments[order, WEIGHT]
            return Held(np.arange(len(order) + 1), np.zeros(len(order), np.int16), weight), weight
        start, weight = np.empty(len(order) + 1, np.int64), np.empty(len(order))
        listed = new_held(len(self.held.amount))
        list_held(self.nodes, self.held, order, Held(start, *listed), weight)
        if start[-1] < len(listed.amount):
            listed = listed.first(start[-1]).copy()
        return Held(start, *listed), weight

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


def spread_out(node: Record, held: DraftCounts, n_classes: int) -> Floats:
    own = slice(node["first_held"], node["first_held"] + node["n_held"])
    counts = np.zeros(n_classes)
    counts[held.label[own]] = held.amount[own]
    return counts


def check_size(n_nodes: int, n_counts: int) -> None:
    if n_nodes > MAX_TREE_NODES or n_counts > MAX_TREE_COUNTS:
        most = min(MAX_TREE_NODES, MAX_TREE_COUNTS * n_nodes // max(n_counts, 1))
        raise DataError(
            f"The tree would have more than {most:,} nodes. "
            "Limit its depth, or leave out columns with very many values."
        )


def within_limits(tree: Tree) -> Tree:
    """For one that will predict, and so may need its full tables."""
    check_size(tree.n_nodes, tree.n_nodes * tree.n_answers)
    return tree


def as_classes(counts: Floats, rules: Rules) -> Floats:
    """A node's `Draft.counts_of`, as `reason_to_stop` takes it."""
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
    """Join subtrees. The root of parts[i + 1] replaces node places[i] = (earlier part, node)."""
    if len(parts) == 1:
        return parts[0]
    nodes, sizes = np.concatenate([part.nodes for part in parts]), [len(p.nodes) for p in parts]
    labels, amounts = zip(*(part.held for part in parts), strict=True)
    subsets, node_start = [part.subsets for part in parts], np.cumsum([0, *sizes])
    nodes["first_child"] += node_start[:-1].repeat(sizes)
    for first, arrays in (("first_listed", subsets), ("first_held", labels)):
        nodes[first] += np.cumsum([0, *map(len, arrays[:-1])]).repeat(sizes)
    for i, (part, node) in reversed(list(enumerate(places, start=1))):
        nodes[node_start[part] + node] = nodes[node_start[i]]
    held = DraftCounts(np.concatenate(labels), np.concatenate(amounts))
    moments = np.concatenate([part.moments for part in parts])
    return Draft(nodes, np.concatenate(subsets), held, parts[0].n_classes, moments)
