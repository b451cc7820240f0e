"""Conditions in words: the one wording that every output shares."""

from collections.abc import Iterable

from msgspec import Struct, structs

from gaintree.model.conditions import Condition, condition_of
from gaintree.model.tree import SUBSET, Tree
from gaintree.notices import plural
from gaintree.schema import WITHHELD, Attribute


class Clause(Struct, frozen=True):
    column: str
    relation: str  # <=, >, <, >=, =, !=, in, not in, between, is missing, is not missing
    values: tuple[str, ...] = ()
    unnamed: int = 0  # further values
    or_missing: bool = False
    withheld: bool = False  # the further values must not be named

    @property
    def others(self) -> str:
        return plural(self.unnamed, "withheld value" if self.withheld else "other value")

    @property
    def outcome(self) -> str:
        """Without the column's name: `<= 2.45`, `in {a, b} or missing`."""
        operand = ", ".join(self.values)
        if self.unnamed:
            operand = f"{operand} and {self.others}" if self.values else self.others
        if self.relation == "between":
            text = "> {}, <= {}".format(*self.values)
        elif self.relation in ("in", "not in"):
            text = f"{self.relation} {{{operand}}}"
        else:
            text = f"{self.relation} {operand}" if self.values else self.relation
        return f"{text} or missing" if self.or_missing else text

    def __str__(self) -> str:
        if self.relation != "between":
            return f"{self.column} {self.outcome}"
        low, high = self.values
        return f"{low} < {self.column} <= {high}" + (" or missing" if self.or_missing else "")


def clause_of(attribute: Attribute, condition: Condition, most: int | None = None) -> Clause:
    """It names at `most` so many categories."""
    name, low, high = attribute.name, condition.above, condition.up_to
    if condition.no_values and condition.blank:
        return Clause(name, "is missing")
    if condition.listed or condition.codes:
        clause = among(attribute, sorted(condition.codes), condition.listed, most)
    elif low is None and high is None:
        clause = Clause(name, "is not missing")
    elif attribute.zero_one:
        clause = Clause(name, "=", ("0" if low is None else "1",))
    else:
        relation = "<=" if low is None else ">" if high is None else "between"
        clause = Clause(
            name, relation, tuple(attribute.format(c) for c in (low, high) if c is not None)
        )
    return structs.replace(clause, or_missing=True) if condition.blank else clause


def among(attribute: Attribute, codes: Iterable[int], inside: bool, most: int | None) -> Clause:
    """That a cell is one of some categories, or is none of them."""
    values = [attribute.values[code] for code in codes]
    named = [str(value) for value in values if value is not WITHHELD]
    shown = named if most is None or len(named) <= most + 1 else named[:most]
    relation = "in" if inside else "not in"
    if len(values) == len(shown) == 1:
        relation = "=" if inside else "!="
    n_unnamed = len(values) - len(shown)
    return Clause(
        attribute.name, relation, tuple(shown), n_unnamed, withheld=shown is named and n_unnamed > 0
    )


def branch_clause(tree: Tree, child: int, most: int | None = None) -> Clause:
    """On the branch that leads to `child`. It speaks of blanks only if training sent some there."""
    node, condition = tree.parent.item(child), condition_of(tree, child)
    attribute = tree.schema.attributes[condition.column]
    if tree.test.item(node) == SUBSET:
        n_listed = tree.subset_start[node + 1] - tree.subset_start[node]
        condition = condition.plainer(n_listed) if n_listed == len(attribute.values) else condition
    if condition.blank and not (tree.saw_blanks[node] or condition.no_values):
        condition = structs.replace(condition, blank=False)
    return clause_of(attribute, condition, most)
