"""A fitted tree, as flat arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, reduce
from typing import Literal

import numpy as np

from gaintree.arrays import Bools, Floats, Ints, packed
from gaintree.errors import UsageError
from gaintree.model.family import OWN_BRANCH, Family
from gaintree.model.kernels.counts import Held, shrink_shares
from gaintree.schema import Attribute, Schema

# A node's test, and the branch that a known value takes.
LEAF = 0
THRESHOLD = 1  # 0 if value <= threshold, else 1
SUBSET = 2  # 0 or 1, as listed; a value that is not listed goes the blank's way
MULTIWAY = 3  # the value's code
MISSING = 4  # 0; only blanks take branch 1

# What a blank does where it has no branch of its own.
SHARED = -1  # it takes every branch, each in proportion to that child's weight (C4.5)
STOPS = -2  # it gets this node's probabilities (ID3)

_SHORT_ROW = 8
_PART = 1 << 18  # nodes times classes

ImportanceBy = Literal["log loss", "variance", "accuracy"]  # files of format 1 hold the last


@dataclass(frozen=True, eq=False)
class _Fitted:
    """What a tree and a forest have in common."""

    schema: Schema
    family: Family

    @property
    def algorithm(self) -> str:
        return self.family.name

    @property
    def tie(self) -> float:
        return self.family.tie

    @property
    def members(self) -> tuple[Tree, ...]:
        """A forest's trees, or the tree itself."""
        raise NotImplementedError

    @property
    def n_leaves(self) -> int:
        return sum(int(np.count_nonzero(tree.test == LEAF)) for tree in self.members)

    @property
    def tested_columns(self) -> list[int]:
        tested = np.unique(np.concatenate([tree.column for tree in self.members]))
        columns: list[int] = tested[tested >= 0].tolist()
        return columns

    @property
    def shares_blanks(self) -> bool:
        return bool((self.members[0].blank_branch == SHARED).any())

    @property
    def n_answers(self) -> int:
        """The classes; a quantity counts as one."""
        return len(self.schema.target.values) or 1

    @property
    def class_counts(self) -> Floats:
        """Of the training rows, or of a forest's first sample."""
        held = self.members[0].held
        root = slice(held.start[1])
        return np.bincount(held.label[root], held.amount[root], self.n_answers).astype(np.float64)

    @cached_property
    def positive(self) -> int | None:
        """The class whose rate is shown. Where a file names none, it is the rarer of two."""
        counts = self.class_counts
        if self.schema.positive is None and len(counts) == 2:
            return 0 if counts[0] < counts[1] else 1
        return self.schema.positive

    def decide(self, probabilities: Floats) -> Ints:
        """Each row's class: the one with the highest probability times the cost of missing it."""
        if self.schema.costs:
            probabilities = probabilities * np.array(self.schema.costs)
        return most_probable(probabilities, self.tie)


@dataclass(frozen=True, eq=False)
class Tree(_Fitted):
    """Nodes stand in breadth-first order: the root is 0, and a node's children are adjacent.

    A category that training never saw goes the blank's way, but is not MISSING; in ID3 it stops.
    In ID3, blanks that reached a node in training have its last branch to themselves.
    Where a binary tree's node saw no blanks, they take the heavier branch.
    """

    test: Ints  # (nodes,) LEAF, THRESHOLD, ...
    column: Ints  # (nodes,) index into schema.attributes; -1 at a leaf
    n_children: Ints  # (nodes,)
    blank_branch: Ints  # (nodes,) a branch, SHARED or STOPS; STOPS at a leaf
    saw_blanks: Bools  # (nodes,) whether training rows here were blank in the tested column
    threshold: Floats  # (nodes,) for numeric columns, else 0
    whole_threshold: Ints  # (nodes,) int64, for integer and date columns, else 0
    subset_start: Ints  # (nodes + 1,) each node's slice of the next two arrays
    subset_code: Ints  # the values that reached a SUBSET node in training, ascending
    subset_branch: Ints  # the branch of each
    weight: Floats  # (nodes,) of the training rows; 0 in an empty leaf
    held: Held  # that weight by class
    # (nodes,) how many rows' worth of the parent's value is mixed into the node's own.
    shrinkage: Floats
    moments: Floats | None = None  # (nodes, 2) of a quantity: the rows' mean and standard deviation
    # What a reader of the model should know about how it was grown, as sentences.
    notes: tuple[str, ...] = ()

    def __getstate__(self) -> dict[str, object]:
        """Without the cached properties, which would double a pickle."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def n_nodes(self) -> int:
        return len(self.test)

    @property
    def members(self) -> tuple[Tree, ...]:
        return (self,)

    @property
    def unseen_stops(self) -> bool:
        return self.family.blanks == OWN_BRANCH

    @cached_property
    def counts(self) -> Floats:
        """(nodes, classes) with the zeros. A forest fits and predicts without this."""
        counts = np.zeros((self.n_nodes, self.n_answers))
        counts.ravel()[places_of(self.held, self.n_answers)] = self.held.amount
        return counts

    @cached_property
    def value(self) -> Floats:
        """(nodes, classes) the answer for rows that end there: probabilities, or a number."""
        return node_values(self)

    @property
    def _has_large_tables(self) -> bool:
        return self.n_answers > _SHORT_ROW and self.n_nodes * self.n_answers > 2 * _PART

    def counts_of(self, node: int) -> Floats:
        """A row of `counts`. With many classes, that whole table is far larger than the tree."""
        (start, label, amount), counts = self.held, np.zeros(self.n_answers)
        own = slice(start.item(node), start.item(node + 1))
        counts[label[own]] = amount[own]
        return counts

    def values_of(self, nodes: Sequence[int] | Ints) -> Floats:
        """Likewise, rows of `value`."""
        if not self._has_large_tables:
            return self.value[nodes]
        levels = [np.asarray(nodes)]  # and then the ancestors that they lean on
        while len(at := levels[-1]):
            leans = (at > 0) & ((self.shrinkage[at] > 0) | (self.weight[at] == 0))
            levels.append(np.unique(self.parent[at[leans]]))
        needed = np.unique(np.concatenate(levels))
        above = np.searchsorted(needed, self.parent[needed])
        above[needed[above] != self.parent[needed]] = -1
        values: Floats = _shares(self, needed, above)[np.searchsorted(needed, nodes)]
        return values

    @cached_property
    def first_child(self) -> Ints:
        return np.cumsum(self.n_children) - self.n_children + 1

    @cached_property
    def parent(self) -> Ints:
        """(nodes,) with -1 at the root."""
        return parents_of(self.n_children)

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes at each depth."""
        levels, start, stop, ends = [], 0, 1, np.cumsum(self.n_children) + 1
        while start < stop:
            levels.append(slice(start, stop))
            start, stop = stop, int(ends[stop - 1])
        return levels

    @property
    def depth(self) -> int:
        return len(self.levels) - 1

    @cached_property
    def prediction(self) -> Ints:
        """(nodes,) the class of a row that ends there."""
        return np.concatenate([self.decide(values) for values in self._values_in_parts()])

    def held_values(self) -> Held:
        """Of classes: `value` without its zeros."""
        if self.weight.all() and not self.shrinkage.any():
            start, label, amount = self.held
            return Held(start, label, amount / self.weight.repeat(np.diff(start)))
        return joined_held([held_of(values) for values in self._values_in_parts()])

    def _values_in_parts(self) -> Iterator[Floats]:
        if not self._has_large_tables:
            return iter([node_values(self)])
        n_parts = self.n_nodes * self.n_answers // _PART
        return map(self.values_of, np.array_split(np.arange(self.n_nodes), n_parts))

    @cached_property
    def share(self) -> Floats:
        """(nodes,) the part of a SHARED blank at the parent that goes to this node."""
        parent = self.parent[1:]
        siblings = np.bincount(parent, self.weight[1:])[parent]
        return np.concatenate(([1.0], self.weight[1:] / siblings))

    def shows_rate(self, node: int) -> bool:
        """Where every leaf has one class, as in a textbook's tree, a leaf's rate adds nothing."""
        return bool(self.n_children[node]) or self._has_mixed_leaves

    @cached_property
    def _has_mixed_leaves(self) -> bool:
        return bool((np.diff(self.held.start)[self.n_children == 0] > 1).any())

    def rate(self, node: int) -> float | None:
        """The positive class's share of a node's training rows, where there are both."""
        if self.positive is None or not self.weight[node]:
            return None
        return float(self.counts_of(node)[self.positive] / self.weight[node])

    def children(self, node: int) -> range:
        first = self.first_child.item(node)
        return range(first, first + self.n_children.item(node))

    def attribute(self, node: int) -> Attribute:
        return self.schema.attributes[self.column.item(node)]

    def cut(self, node: int) -> float:
        """A THRESHOLD node's threshold: a float, or an int for an integer or date column."""
        if self.attribute(node).kind == "numeric":
            return float(self.threshold[node])
        return int(self.whole_threshold[node])

    def subset(self, node: int, branch: int) -> list[int]:
        """The codes that a SUBSET node lists for one branch."""
        listed = slice(self.subset_start[node], self.subset_start[node + 1])
        codes: list[int] = self.subset_code[listed][self.subset_branch[listed] == branch].tolist()
        return codes

    def walk(self) -> Iterator[tuple[int, int]]:
        """Each node with its depth, in the order that a printed tree shows them."""
        stack = [(0, 0)]
        while stack:
            node, depth = stack.pop()
            yield node, depth
            stack.extend((child, depth + 1) for child in reversed(self.children(node)))


@dataclass(frozen=True, eq=False)
class Forest(_Fitted):
    """Trees over one schema. Its probabilities are the mean of theirs."""

    trees: tuple[Tree, ...]
    # Both are None where no row was left out of any tree, or they were not measured.
    oob_accuracy: float | None = None  # or for a quantity, R²
    importances: Floats | None = None  # (columns,) what is lost when one is shuffled, out of bag
    notes: tuple[str, ...] = ()
    importance_by: ImportanceBy = "log loss"

    @property
    def members(self) -> tuple[Tree, ...]:
        return self.trees


def needs_classes(model: Tree | Forest, what: str) -> None:
    if model.schema.is_quantity:
        raise UsageError(f"{what} are for classes, and {model.schema.target.name!r} is a quantity.")


def held_of(table: Floats) -> Held:
    """From (nodes, classes)."""
    node, label = table.nonzero()
    start = np.append(0, np.bincount(node, None, len(table)).cumsum())
    return Held(start, label.astype(np.int16), table[node, label])


def joined_held(parts: Sequence[Held]) -> Held:
    starts, labels, amounts = zip(*parts, strict=True)
    return Held(joined_starts(starts), np.concatenate(labels), np.concatenate(amounts))


def joined_starts(parts: Sequence[Ints]) -> Ints:
    firsts = np.cumsum([0, *(part[-1] for part in parts)])
    shifted = [part[:-1] + first for part, first in zip(parts, firsts, strict=False)]
    return np.concatenate([*shifted, firsts[-1:]], dtype=np.int64)


def places_of(held: Held, n_classes: int) -> Ints:
    """Of each count, in the flat table of nodes by classes."""
    places: Ints = (np.arange(len(held.start) - 1) * n_classes).repeat(np.diff(held.start))
    return places + held.label


def node_values(tree: Tree) -> Floats:
    """Each node's class shares or mean, shrunk towards its parent's, which an empty leaf has."""
    shrinkage = tree.shrinkage
    if tree.moments is not None:
        means = tree.moments[:, :1].copy()
        if shrinkage.any():
            pull = (shrinkage / np.where(shrinkage > 0, tree.weight + shrinkage, 1))[:, None]
            for level in tree.levels[1:]:
                means[level] += pull[level] * (means[tree.parent[level]] - means[level])
        return means
    return _shares(tree, np.arange(tree.n_nodes), parents_of(tree.n_children))


def _shares(tree: Tree, nodes: Ints, above: Ints) -> Floats:
    value = np.zeros((len(nodes), tree.n_answers))
    weight, shrinkage, *held = map(packed, (tree.weight, tree.shrinkage, *tree.held))
    shrink_shares(nodes, above, weight, Held(*held), shrinkage, value)
    return value


def parents_of(n_children: Ints) -> Ints:
    return np.concatenate(([-1], np.repeat(np.arange(len(n_children)), n_children)))


def most_probable(probabilities: Floats, tie: float) -> Ints:
    """For each row, the first class within `tie` of the highest probability."""
    least = row_maxima(probabilities) - tie
    if not _has_short_rows(probabilities):
        first: Ints = (probabilities >= least[:, None]).argmax(axis=1)
        return first
    first, passed = np.zeros(len(least), np.int64), np.ones(len(least), bool)
    for column in probabilities.T[:-1]:
        passed &= column < least
        first += passed
    return first


def row_maxima(table: Floats) -> Floats:
    highest: Floats = reduce(np.maximum, table.T) if _has_short_rows(table) else table.max(axis=1)
    return highest


def _has_short_rows(table: Floats) -> bool:
    """NumPy is slow along short rows, so many of them go class by class."""
    return bool(table.shape[1] <= _SHORT_ROW and len(table) >= 100 * table.shape[1])
