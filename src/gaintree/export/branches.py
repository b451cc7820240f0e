"""A tree's routes as sets of cells. Every export is written from these, so all route alike."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaintree.model.tree import LEAF, MULTIWAY, SHARED, STOPS, SUBSET, THRESHOLD, Forest, Tree


@dataclass(frozen=True)
class Cells:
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

    def __and__(self, other: Cells) -> Cells:
        if self.listed:
            codes = self.codes & other.codes if other.listed else self.codes - other.codes
        else:
            codes = other.codes - self.codes if other.listed else other.codes | self.codes
        return Cells(
            self.column,
            max((c.above for c in (self, other) if c.above is not None), default=None),
            min((c.up_to for c in (self, other) if c.up_to is not None), default=None),
            codes,
            self.listed or other.listed,
            self.blank and other.blank,
            self.share * other.share,
        )


class Exit(NamedTuple):
    cells: Cells
    to: int  # a child, SHARED or STOPS


# What a row must hold to get from one node down to another, by column.
Path = dict[int, Cells]


def trees_of(model: Tree | Forest) -> tuple[Tree, ...]:
    return model.trees if isinstance(model, Forest) else (model,)


def used_columns(model: Tree | Forest) -> list[int]:
    tested = np.concatenate([tree.column[tree.test != LEAF] for tree in trees_of(model)])
    columns: list[int] = np.unique(tested).tolist()
    return columns


def shares_blanks(model: Tree | Forest) -> bool:
    return any(bool((tree.blank_branch == SHARED).any()) for tree in trees_of(model))


def extended(path: Path, cells: Cells) -> Path:
    known = path.get(cells.column)
    return {**path, cells.column: cells if known is None else known & cells}


def exits(tree: Tree, node: int) -> list[Exit]:
    """The ways out of a node that is no leaf, children first. Each cell takes exactly one."""
    column, children = int(tree.column[node]), tree.children(node)
    branch = int(tree.blank_branch[node])
    blanks_to = children[branch] if branch >= 0 else branch
    if tree.attribute(node).is_nominal:
        ways = _categories(tree, node, STOPS if tree.unseen_stops else blanks_to)
    elif tree.test[node] == THRESHOLD:
        cut = tree.cut(node)
        ways = {children[0]: Cells(column, up_to=cut), children[1]: Cells(column, above=cut)}
    else:
        ways = {children[0]: Cells(column)}
    nothing = Cells(column, listed=True)
    ways = {child: ways.pop(child, nothing) for child in children} | ways
    ways[blanks_to] = replace(ways.get(blanks_to, nothing), blank=True)
    if blanks_to == SHARED:
        ways |= {child: replace(ways[child], share=float(tree.share[child])) for child in children}
    return [Exit(cells, to) for to, cells in ways.items()]


def _categories(tree: Tree, node: int, others_to: int) -> dict[int, Cells]:
    column, codes = int(tree.column[node]), range(len(tree.attribute(node).values))
    if tree.test[node] == SUBSET:
        groups = [frozenset(tree.subset(node, branch)) for branch in (0, 1)]
    elif tree.test[node] == MULTIWAY:
        groups = [frozenset((code,)) for code in codes]
    else:
        groups = [frozenset(codes)]
    ways = {
        child: Cells(column, codes=group, listed=True)
        for child, group in zip(tree.children(node), groups, strict=False)
        if child != others_to
    }
    taken = frozenset(code for cells in ways.values() for code in cells.codes)
    return ways | {others_to: Cells(column, codes=taken)}
