"""A tree as if-then rules, one for each leaf."""

from dataclasses import dataclass

from gaintree.errors import UsageError
from gaintree.export.branches import Cells, Path, exits, extended, shares_blanks, used_columns
from gaintree.model.tree import LEAF, STOPS, Forest, Tree
from gaintree.schema import Attribute, Label, Schema


@dataclass(frozen=True)
class Clause:
    """All that a rule asks of one column."""

    attribute: Attribute
    cells: Cells

    def __str__(self) -> str:
        name = self.attribute.name
        if self.cells.no_values:
            return f"{name} is missing" if self.cells.blank else f"{name} in {{}}"
        text = self._categories() if self.attribute.is_nominal else self._bounds()
        if text is None:
            return f"{name} is missing" if self.cells.blank else f"{name} is not missing"
        return f"({text} or missing)" if self.cells.blank else text

    def _bounds(self) -> str | None:
        name, above, up_to = self.attribute.name, self.cells.above, self.cells.up_to
        if up_to is None:
            return None if above is None else f"{name} > {self.attribute.format(above)}"
        start = "" if above is None else f"{self.attribute.format(above)} < "
        return f"{start}{name} <= {self.attribute.format(up_to)}"

    def _categories(self) -> str | None:
        codes, listed, n_values = self.cells.codes, self.cells.listed, len(self.attribute.values)
        if not listed and n_values <= 2 * len(codes):
            codes, listed = frozenset(range(n_values)) - codes, True
        if not codes:
            return None
        values = ", ".join(self.attribute.format(code) for code in sorted(codes))
        if len(codes) == 1:
            return f"{self.attribute.name} {'=' if listed else '!='} {values}"
        return f"{self.attribute.name} {'in' if listed else 'not in'} {{{values}}}"


@dataclass(frozen=True)
class Rule:
    clauses: tuple[Clause, ...]
    label: Label
    probabilities: tuple[float, ...]
    rows: float  # the training weight that it covers
    coverage: float  # the same, as a share of all
    precision: float | None  # the share of those rows that has its class; None without rows


@dataclass(frozen=True)
class RuleSet:
    schema: Schema
    rules: tuple[Rule, ...]
    # A row that matches no rule takes the first of these that it matches (ID3).
    fallbacks: tuple[Rule, ...]
    # A blank is shared among the rules that the rest of its row matches (C4.5).
    shared: bool
    # Whether categories are tested, and one that training never saw counts as missing.
    unseen_is_missing: bool


def rules(model: Tree | Forest) -> RuleSet:
    if isinstance(model, Forest):
        raise UsageError(
            "A forest averages its trees, so it has no list of rules. "
            "Export it as python, onnx or sql, or train a single tree."
        )
    tree, leaves, stops = model, [], []
    stack: list[tuple[int, Path]] = [(0, {})]
    while stack:
        node, path = stack.pop()
        if tree.test[node] == LEAF:
            leaves.append(_rule(tree, node, path))
            continue
        ways = exits(tree, node)
        if any(way.to == STOPS for way in ways):
            stops.append(_rule(tree, node, path))
        stack.extend((to, extended(path, cells)) for cells, to in reversed(ways) if to > 0)
    nominal = any(tree.schema.attributes[column].is_nominal for column in used_columns(tree))
    return RuleSet(
        tree.schema,
        tuple(leaves),
        tuple(reversed(stops)),  # so that a node stands before those above it
        shares_blanks(tree),
        unseen_is_missing=nominal and not tree.unseen_stops,
    )


def _rule(tree: Tree, node: int, path: Path) -> Rule:
    code, rows = int(tree.prediction[node]), float(tree.weight[node])
    return Rule(
        tuple(Clause(tree.schema.attributes[column], cells) for column, cells in path.items()),
        tree.schema.target.values[code],
        tuple(tree.value[node].tolist()),
        rows,
        rows / float(tree.weight[0]),
        float(tree.counts[node, code]) / rows if rows else None,
    )
