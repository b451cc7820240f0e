"""What a row must satisfy to take a branch: the one wording that every output shares."""

from dataclasses import dataclass
from typing import Literal

from gaintree.model.tree import MISSING, MULTIWAY, SUBSET, Tree
from gaintree.schema import Attribute

Relation = Literal["<=", ">", "=", "in", "not in", "is missing", "is not missing"]


@dataclass(frozen=True)
class Condition:
    attribute: Attribute
    relation: Relation
    # The threshold, or the codes of the categories.
    operands: tuple[float, ...] = ()
    # Training sent blanks this way too. A "not in" branch always takes them, and does not say so.
    or_missing: bool = False

    @property
    def outcome(self) -> str:
        """The condition without the column's name: `<= 2.45`, `in {a, b} or missing`."""
        operands = ", ".join(self.attribute.format(operand) for operand in self.operands)
        if self.relation == "not in" and len(self.operands) == 1:
            return f"!= {operands}"
        if self.relation in ("in", "not in"):
            operands = f"{{{operands}}}"
        text = f"{self.relation} {operands}" if self.operands else self.relation
        return f"{text} or missing" if self.or_missing else text

    def __str__(self) -> str:
        return f"{self.attribute.name} {self.outcome}"


def condition(tree: Tree, child: int) -> Condition:
    """The condition on the branch that leads to `child`, which is not the root."""
    node = int(tree.parent[child])
    branch = child - int(tree.first_child[node])
    attribute, test = tree.attribute(node), tree.test[node]
    takes_blanks = bool(tree.blank_branch[node] == branch)
    if test == MISSING:
        return Condition(attribute, "is missing" if takes_blanks else "is not missing")
    if test == SUBSET:
        return _subset_condition(tree, node, branch)
    if takes_blanks and (test == MULTIWAY or branch == 2):
        return Condition(attribute, "is missing")
    if test == MULTIWAY:
        return Condition(attribute, "=", (branch,))
    or_missing = takes_blanks and bool(tree.saw_blanks[node])
    return Condition(attribute, ">" if branch else "<=", (tree.cut(node),), or_missing)


def _subset_condition(tree: Tree, node: int, branch: int) -> Condition:
    attribute, blank_branch = tree.attribute(node), int(tree.blank_branch[node])
    codes, or_missing = tree.subset(node, branch), False
    if branch == blank_branch:
        # This branch also takes the values that did not reach the node in training.
        others = tree.subset(node, 1 - branch)
        if len(codes) + len(others) < len(attribute.values) or len(codes) > 2 * len(others) + 2:
            return Condition(attribute, "not in", tuple(others))
        if not codes:
            return Condition(attribute, "is missing")
        or_missing = bool(tree.saw_blanks[node])
    return Condition(attribute, "=" if len(codes) == 1 else "in", tuple(codes), or_missing)
