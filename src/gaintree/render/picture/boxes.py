"""What a drawing of a tree shows and says, whatever its format."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Literal

import numpy as np
from msgspec import structs

from gaintree.arrays import Floats, Ints
from gaintree.model.clauses import branch_clause
from gaintree.model.tree import LEAF, MULTIWAY, Tree
from gaintree.render.picture.colours import amount
from gaintree.render.picture.lettering import shortened
from gaintree.render.terminal import plural
from gaintree.render.tree_text import answer_of, support
from gaintree.schema import WITHHELD

_SIGNS = {"<= ": "≤ ", "!= ": "≠ "}
_CLASSES_IN_WORDS = 12


@dataclass(frozen=True, eq=False)
class Box:
    """A node, or several siblings pooled."""

    kind: Literal["split", "leaf", "folded", "pooled"]
    node: int  # the first, if pooled
    parent: int  # its place among the boxes; -1 at the root
    depth: int
    outcome: str  # of the parent's test: `= Sunny`, `≤ 2.45`
    title: str  # the column tested, or the class predicted
    counts: Floats
    prediction: int
    n_leaves: int
    rows: str  # `200 rows, 40% bad`

    @property
    def branch(self) -> str:
        """The outcome as it is written on a line, where a category needs no sign."""
        return self.outcome.removeprefix("= ")

    @property
    def is_set(self) -> bool:
        return self.outcome.startswith(("in {", "not in {"))

    @property
    def hidden(self) -> str:
        """What lies under a box that stands for more than itself."""
        shown = self.kind in ("split", "leaf")
        return "" if shown else f"+ {plural(self.n_leaves, 'leaf', 'leaves')}"


@dataclass(frozen=True, eq=False)
class View:
    """Which of a tree's branches and values are named."""

    tree: Tree
    most_branches: int | None = None  # at one node; the lightest are pooled
    most_values: int | None = None  # in one set

    def levels(self) -> Iterator[list[Box]]:
        """The boxes at each depth. Their `parent` counts through all levels in turn."""
        level, start = [self._box(0, -1, 0)], 0
        while level:
            yield level
            parents, start = enumerate(level, start), start + len(level)
            level = [
                child
                for place, box in parents
                if box.kind == "split"
                for child in self._children(box, place)
            ]

    def mix(self, box: Box) -> str:
        """The class counts in words."""
        if self.tree.schema.is_quantity:
            return box.rows
        classes = np.flatnonzero(box.counts)
        more = len(classes) - _CLASSES_IN_WORDS
        if more > 0:
            classes = classes[np.argsort(-box.counts[classes], kind="stable")[:-more]]
        target = self.tree.schema.target
        words = [f"{target.format(code)}: {amount(box.counts[code])}" for code in classes.tolist()]
        return ", ".join(words + [f"{more:,} more"] * (more > 0)) or "no rows"

    def _outcome(self, node: int) -> str:
        """Of the branch that leads there, without its column's name."""
        clause = branch_clause(self.tree, node, self.most_values)
        text = structs.replace(clause, values=tuple(map(shortened, clause.values))).outcome
        sign = next((sign for sign in _SIGNS if text.startswith(sign)), "")
        return _SIGNS.get(sign, "") + text.removeprefix(sign)

    def _children(self, box: Box, place: int) -> list[Box]:
        tree, depth = self.tree, box.depth + 1
        children = np.array(tree.children(box.node))
        named = np.ones(len(children), bool)
        if tree.test[box.node] == MULTIWAY:
            values = tree.attribute(box.node).values
            named[: len(values)] = [value is not WITHHELD for value in values]
        n_withheld = np.count_nonzero(~named)
        if self.most_branches and named.sum() + bool(n_withheld) > self.most_branches:
            order = np.argsort(np.where(named, -tree.weight[children], 1), kind="stable")
            named[order[self.most_branches - 1 :]] = False
        pool = children[~named]
        alone = children[named] if len(pool) > 1 else children
        boxes = [self._box(child, place, depth) for child in alone.tolist()]
        if len(pool) > 1:
            outcome = f"= {len(pool):,} {'withheld' if len(pool) == n_withheld else 'other'} values"
            counts = reduce(np.add, map(tree.counts_of, pool.tolist()))
            n_leaves = int(self._n_leaves[pool].sum())
            title, rows = f"{len(pool):,} branches", plural(counts.sum(), "row")
            boxes.append(
                Box("pooled", pool[0], place, depth, outcome, title, counts, 0, n_leaves, rows)
            )
        return boxes

    def _box(self, node: int, parent: int, depth: int) -> Box:
        tree = self.tree
        leaf, prediction = tree.test[node] == LEAF, int(tree.prediction[node])
        return Box(
            kind="leaf" if leaf else "split",
            node=node,
            parent=parent,
            depth=depth,
            outcome=self._outcome(node) if node else "",
            title=answer_of(tree, node) if leaf else tree.attribute(node).name,
            counts=tree.counts_of(node),
            prediction=prediction,
            n_leaves=int(self._n_leaves[node]),
            rows=support(tree, node),
        )

    @cached_property
    def _n_leaves(self) -> Ints:
        """(nodes,) at or under each."""
        n_leaves: Ints = (self.tree.test == LEAF).astype(np.int64)
        for level in reversed(self.tree.levels[1:]):
            np.add.at(n_leaves, self.tree.parent[level], n_leaves[level])
        return n_leaves


def folded(levels: list[list[Box]]) -> list[Box]:
    """The boxes of these levels, with the last one's splits marked as folded."""
    last = [replace(box, kind="folded") if box.kind == "split" else box for box in levels[-1]]
    return [box for level in levels[:-1] for box in level] + last
