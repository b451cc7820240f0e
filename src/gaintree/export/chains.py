"""A tree as chains of "if ... else if ...", which nest far less than the tree does.

Parsers give up on deep nesting: SQLite near 15 CASEs, Python at 100 blocks. A chain goes on
into the branch that holds most of the leaves, so each nested chain has at most half of them.
Nesting then grows with the logarithm of the tree's size, whatever its depth, and it is safe
to recurse over chains.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from msgspec import structs

from gaintree.arrays import Array, Bools, Ints
from gaintree.model.conditions import Condition, Exit, exits
from gaintree.model.tree import LEAF, SHARED, STOPS, Tree

# A multiway split with no more leaves than this reads best with every branch named.
_SMALL = 8


class End(NamedTuple):
    """The row gets this node's answer or, if `shared`, a blend of its children's."""

    node: int
    shared: bool = False


class Arm(NamedTuple):
    """If the row meets `condition`, go on with `then`. A chain's last step has no test."""

    condition: Condition | None
    then: End | Chain


@dataclass(frozen=True)
class Chain:
    exits: Callable[[int], list[Exit]]
    ends: Bools  # (nodes,) where chains stop
    size: Ints  # (nodes,) how many ends lie below
    answers: Array  # (nodes,) equal for ends that need not be told apart
    start: int

    def __iter__(self) -> Iterator[Arm]:
        node = self.start
        while not self.ends[node]:
            ways = self.exits(node)
            last = self._last(node, ways)
            for condition, to in self._merged([way for way in ways if way is not last]):
                yield Arm(condition, self._after(node, to))
            if last.to < 0:
                yield Arm(None, self._after(node, last.to))
                return
            node = last.to
        yield Arm(None, End(node))

    def _merged(self, ways: list[Exit]) -> Iterator[Exit]:
        """Categories that end in the same answer share one test."""
        groups = defaultdict(list)
        for way in ways:
            mergeable = way.to > 0 and self.ends[way.to] and way.condition.listed
            groups[(self.answers[way.to],) if mergeable else way.to].append(way)
        for group in groups.values():
            (condition, to), blank = group[0], any(way.condition.blank for way in group)
            codes = frozenset(code for way in group for code in way.condition.codes)
            yield Exit(structs.replace(condition, codes=codes, blank=blank, share=0.0), to)

    def _last(self, node: int, ways: list[Exit]) -> Exit:
        """The exit that needs no test. Best is the one for blanks, whose test is the longest."""
        heaviest = max(
            ways, key=lambda way: (way.to > 0 and self.size[way.to], way.condition.blank)
        )
        if len(ways) == 2 or 2 * self.size[heaviest.to] > self.size[node] > _SMALL:
            return heaviest
        return ways[-1]

    def _after(self, node: int, to: int) -> End | Chain:
        if to in (SHARED, STOPS):
            return End(node, shared=to == SHARED)
        return End(to) if self.ends[to] else replace(self, start=to)


class Chains:
    """Makes the chains of one tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.exits = cache(partial(exits, tree))

    def whole(self) -> Chain:
        """The root's chain, with an end for each leaf."""
        return self._until(self.tree.test == LEAF, np.arange(self.tree.n_nodes))

    def _until(self, ends: Bools, answers: Array) -> Chain:
        size = np.ones(self.tree.n_nodes, dtype=np.int64)
        for level in reversed(self.tree.levels[1:]):
            size[level][ends[level]] = 1
            parents = self.tree.parent[level]
            size[parents] = 0
            np.add.at(size, parents, size[level])
        return Chain(self.exits, ends, size, answers, 0)

    def giving(self, answers: Array) -> Chain:
        """The root's chain, without the tests that cannot change a row's answer.

        `answers` has one number for each node.
        """
        tree = self.tree
        ends = tree.test == LEAF
        stops = (tree.blank_branch == STOPS) | tree.unseen_stops
        lowest, highest = (np.where(ends | stops, answers, none) for none in (np.inf, -np.inf))
        for level in reversed(tree.levels[1:]):
            np.minimum.at(lowest, tree.parent[level], lowest[level])
            np.maximum.at(highest, tree.parent[level], highest[level])
        settled = lowest == highest
        return self._until(settled, np.where(settled, lowest, answers).astype(answers.dtype))
