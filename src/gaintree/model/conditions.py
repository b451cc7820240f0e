"""What a row must hold to take a branch. Every export and every wording starts from these."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from msgspec import Struct, structs

from gaintree.model.tree import MISSING, MULTIWAY, SHARED, STOPS, SUBSET, THRESHOLD, Tree


class Condition(Struct, frozen=True):
    """Some of the cells that a column can hold.

    They are the values within the bounds that are not in `codes`, categories that training
    never saw included; or, if `listed`, just those in `codes`. Number columns have no codes.
    """

    column: int
    above: float | None = None
    up_to: float | None = None
    codes: frozenset[int] = frozenset()
    listed: bool = False
    blank: bool = False
    # The part of a SHARED blank or unseen category that comes this way.
    share: float = 0.0

    @property
    def no_values(self) -> bool:
        return self.listed and not self.codes

    def __and__(self, other: Condition) -> Condition:
        if self.listed:
            codes = self.codes & other.codes if other.listed else self.codes - other.codes
        else:
            codes = other.codes - self.codes if other.listed else other.codes | self.codes
        return Condition(
            self.column,
            max((c.above for c in (self, other) if c.above is not None), default=None),
            min((c.up_to for c in (self, other) if c.up_to is not None), default=None),
            codes,
            self.listed or other.listed,
            self.blank and other.blank,
            self.share * other.share,
        )

    def plainer(self, n_values: int) -> Condition:
        """For people: with the categories that it takes listed, unless that is much longer."""
        if self.listed or not self.codes or n_values > 3 * len(self.codes) + 2:
            return self
        return structs.replace(self, codes=frozenset(range(n_values)) - self.codes, listed=True)


class Exit(NamedTuple):
    condition: Condition
    to: int  # a child, SHARED or STOPS


# What a row must hold to get from one node down to another, by column.
Premise = dict[int, Condition]


def extended(premise: Premise, condition: Condition) -> Premise:
    known = premise.get(condition.column)
    return {**premise, condition.column: condition if known is None else known & condition}


def condition_of(tree: Tree, child: int) -> Condition:
    """On the branch that leads to `child`, which is not the root."""
    node = tree.parent.item(child)
    branch, test = child - tree.first_child.item(node), tree.test.item(node)
    blank_branch = tree.blank_branch.item(node)
    blank = blank_branch == branch
    share = tree.share.item(child) if blank_branch == SHARED else 0.0
    only = partial(Condition, tree.column.item(node), blank=blank, share=share)
    if test == THRESHOLD and branch < 2:
        return only(above=tree.cut(node)) if branch else only(up_to=tree.cut(node))
    if test == SUBSET and blank:  # it also takes the values that neither branch lists
        return only(codes=frozenset(tree.subset(node, 1 - branch)))
    if test == SUBSET:
        return only(codes=frozenset(tree.subset(node, branch)), listed=True)
    if blank:
        return only(listed=True)
    return only() if test == MISSING else only(codes=frozenset([branch]), listed=True)


def exits(tree: Tree, node: int) -> list[Exit]:
    """The ways out of a node that is no leaf, children first. Each cell takes exactly one."""
    ways = [Exit(condition_of(tree, child), child) for child in tree.children(node)]
    column, blank_branch = int(tree.column[node]), int(tree.blank_branch[node])
    if tree.test[node] == MULTIWAY:
        known = frozenset(range(len(tree.attribute(node).values)))
        others = Condition(column, codes=known, blank=blank_branch < 0)
        ways.append(Exit(others, SHARED if blank_branch == SHARED else STOPS))
    elif blank_branch < 0:
        ways.append(Exit(Condition(column, listed=True, blank=True), blank_branch))
    return ways
