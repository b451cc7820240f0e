"""A tree as if-then rules, one for each leaf."""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from gaintree.model.clauses import Clause, clause_of
from gaintree.model.conditions import Condition, Premise, exits, extended
from gaintree.model.tree import LEAF, STOPS, Tree
from gaintree.schema import Label


@dataclass(frozen=True)
class Rule:
    node: int
    conditions: tuple[Condition, ...]  # one for each column that it tests
    clauses: tuple[Clause, ...]  # the same in words, which leave out blanks that never occurred
    label: Label  # or for a quantity, its number
    rows: float  # the training weight that it covers
    coverage: float  # the same, as a share of all
    precision: float | None  # the share of those rows that has its class; None without either
    rate: float | None  # the share that has the positive class, if there is one

    @property
    def premise(self) -> str:
        """`age > 30 and (plan = Gold or missing)`, or nothing for a rule that all rows meet."""
        return " and ".join(f"({c})" if c.or_missing else str(c) for c in self.clauses)


@dataclass(frozen=True)
class RuleSet:
    tree: Tree
    rules: tuple[Rule, ...]
    # A row that matches no rule takes the first of these that it matches (ID3).
    fallbacks: tuple[Rule, ...]


def rules_of(tree: Tree) -> RuleSet:
    leaves, stops = [], []
    had_blanks = set(np.unique(tree.column[tree.saw_blanks]).tolist())
    stack: list[tuple[int, Premise]] = [(0, {})]
    while stack:
        node, premise = stack.pop()
        if tree.test[node] == LEAF:
            leaves.append(_rule(tree, node, premise, had_blanks))
            continue
        ways = exits(tree, node)
        if any(way.to == STOPS for way in ways):
            stops.append(_rule(tree, node, premise, had_blanks))
        stack.extend((to, extended(premise, held)) for held, to in reversed(ways) if to > 0)
    return RuleSet(tree, tuple(leaves), tuple(reversed(stops)))  # a node before those above it


def _rule(tree: Tree, node: int, premise: Premise, had_blanks: set[int]) -> Rule:
    code, rows, clauses = int(tree.prediction[node]), float(tree.weight[node]), []
    for column, condition in premise.items():
        attribute = tree.schema.attributes[column]
        worded = structs.replace(condition, blank=condition.blank and column in had_blanks)
        clauses.append(clause_of(attribute, worded.plainer(len(attribute.values))))
    is_quantity = tree.schema.is_quantity
    return Rule(
        node,
        tuple(premise.values()),
        tuple(clauses),
        float(tree.value[node, 0]) if is_quantity else tree.schema.target.values[code],
        rows,
        rows / float(tree.weight[0]),
        float(tree.counts_of(node)[code]) / rows if rows and not is_quantity else None,
        tree.rate(node),
    )
