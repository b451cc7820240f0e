"""What a drawing of a tree shows and says, whatever its format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from gaintree.arrays import Bools, Floats, Ints
from gaintree.model.conditions import Condition, condition
from gaintree.model.tree import LEAF, MULTIWAY, Tree
from gaintree.render.picture.colours import amount
from gaintree.render.terminal import plural
from gaintree.table.schema import Attribute

_SIGNS = {"<= ": "≤ ", "!= ": "≠ ", "= ": ""}
_CLASSES_IN_WORDS = 12


@dataclass(frozen=True)
class Withheld:
    """What a page for other people must not spell out, by the name of its column."""

    values: Mapping[str, Bools] = field(default_factory=dict)  # (values,) True for a rare one
    thresholds: frozenset[str] = frozenset()


NOTHING = Withheld()


@dataclass(frozen=True, eq=False)
class Box:
    """A node, or several siblings pooled."""

    kind: Literal["split", "leaf", "folded", "pooled"]
    node: int  # the first, if pooled
    parent: int  # its place among the boxes; -1 at the root
    depth: int
    branch: str  # the outcome of the parent's test that leads here
    title: str  # the column tested, or the class predicted
    counts: Floats
    prediction: int
    n_leaves: int

    @property
    def rows(self) -> str:
        weight = float(self.counts.sum())
        wrong = weight - self.counts[self.prediction]
        text = plural(weight, "row") if weight else "no rows"
        return f"{text}, {amount(wrong)} wrong" if self.kind == "leaf" and wrong >= 0.005 else text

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
    withheld: Withheld = NOTHING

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
        classes = np.flatnonzero(box.counts)
        more = len(classes) - _CLASSES_IN_WORDS
        if more > 0:
            classes = classes[np.argsort(-box.counts[classes], kind="stable")[:-more]]
        target = self.tree.schema.target
        words = [f"{target.format(code)}: {amount(box.counts[code])}" for code in classes]
        return ", ".join(words + [f"{more:,} more"] * (more > 0)) or "no rows"

    def outcome(self, branch: Condition) -> str:
        """A condition without its column's name."""
        attribute = branch.attribute
        if not branch.operands:
            return branch.outcome
        if attribute.is_nominal:
            branch = self._abridged(branch)
        elif attribute.name in self.withheld.thresholds:
            branch = _worded(branch, ["a threshold"])
        text = branch.outcome
        sign = next((sign for sign in _SIGNS if text.startswith(sign)), "")
        return _SIGNS.get(sign, "") + text.removeprefix(sign)

    def _abridged(self, branch: Condition) -> Condition:
        rare = self.withheld.values.get(branch.attribute.name)
        codes = [code for code in branch.operands if rare is None or not rare[int(code)]]
        n_rare = len(branch.operands) - len(codes)
        if self.most_values and len(codes) > self.most_values:
            codes = codes[: self.most_values - 2]
        words = [branch.attribute.format(code) for code in codes]
        if n_more := len(branch.operands) - len(codes):
            rare_ones = "a rare value" if n_rare == 1 else f"{n_rare:,} rare values"
            words.append(rare_ones if n_more == n_rare else f"… {n_more:,} more")
        if branch.relation == "not in" and n_more > 1 and not codes:
            words = [f"each of {rare_ones}"]
        return _worded(branch, words)

    def _children(self, box: Box, place: int) -> list[Box]:
        tree, depth = self.tree, box.depth + 1
        children = np.array(tree.children(box.node))
        named = np.ones(len(children), bool)
        rare = self.withheld.values.get(tree.attribute(box.node).name)
        if rare is not None and tree.test[box.node] == MULTIWAY:
            named[: len(rare)] = ~rare
        if self.most_branches and named.sum() + (not named.all()) > self.most_branches:
            order = np.argsort(np.where(named, -tree.weight[children], 1), kind="stable")
            named[order[self.most_branches - 1 :]] = False
        if np.count_nonzero(~named) < 2:
            named[:] = True
        boxes = [self._box(child, place, depth) for child in children[named].tolist()]
        if not named.all():
            pool = children[~named]
            all_rare = rare is not None and len(pool) == rare.sum()
            values = f"{len(pool):,} {'rare' if all_rare else 'other'} values"
            counts, n_leaves = tree.counts[pool].sum(axis=0), int(self._n_leaves[pool].sum())
            title = f"{len(pool):,} branches"
            boxes.append(Box("pooled", pool[0], place, depth, values, title, counts, 0, n_leaves))
        return boxes

    def _box(self, node: int, parent: int, depth: int) -> Box:
        tree = self.tree
        leaf, prediction = tree.test[node] == LEAF, int(tree.prediction[node])
        return Box(
            kind="leaf" if leaf else "split",
            node=node,
            parent=parent,
            depth=depth,
            branch=self.outcome(condition(tree, node)) if node else "",
            title=tree.schema.target.format(prediction) if leaf else tree.attribute(node).name,
            counts=tree.counts[node],
            prediction=prediction,
            n_leaves=int(self._n_leaves[node]),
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


def _worded(branch: Condition, words: list[str]) -> Condition:
    """The condition with these words for its operands."""
    stand_in = Attribute(branch.attribute.name, "nominal", tuple(words))
    return replace(branch, attribute=stand_in, operands=tuple(range(len(words))))
