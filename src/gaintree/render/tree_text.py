"""Trees and forests as indented text: our own layout, and the one that Weka's J48 prints."""

import math
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np

from gaintree.measures.ties import C45_TIE
from gaintree.model.conditions import condition
from gaintree.model.tree import LEAF, Forest, Tree
from gaintree.render.terminal import plural, printable, table

ALGORITHM_NAMES = {
    "gaintree": "GainTree",
    "id3": "ID3",
    "c45": "C4.5",
    "cart": "CART",
    "forest": "Random forest",
}

_INDENT = "|   "
# Deeper lines give their depth as a number, or a chain's text would grow with its square.
_DEEPEST_INDENT = 40
_SUMMARY_LINES = 250
_SUMMARY_COLUMNS = 20


def text(model: Tree | Forest, *, depth: int | None = None) -> str:
    """A line for each branch, down to `depth`; for a forest, of each tree."""
    if isinstance(model, Tree):
        return "\n".join(_lines(model, depth))
    return "\n\n".join(
        f"Tree {number} of {len(model.trees)}\n{text(tree, depth=depth)}"
        for number, tree in enumerate(model.trees, 1)
    )


def heading(model: Tree | Forest) -> str:
    """One line on what a model is: `ID3 for PlayTennis: 5 leaves, depth 2, from 14 rows`."""
    what = f"{ALGORITHM_NAMES[model.algorithm]} for {printable(model.schema.target.name)}"
    leaves = plural(model.n_leaves, "leaf", "leaves")
    if isinstance(model, Forest):
        return f"{what}: {plural(len(model.trees), 'tree')}, {leaves}"
    return f"{what}: {leaves}, depth {model.depth}, from {plural(model.weight[0], 'row')}"


def summary(model: Tree | Forest, *, whole: bool = False) -> str:
    """What `train` prints. A large tree is cut by depth, unless it is wanted `whole`."""
    parts = [heading(model)]
    if isinstance(model, Forest):
        parts += _forest_summary(model)
    else:
        fitting = sum(level.stop <= _SUMMARY_LINES + 1 for level in model.levels) - 1
        depth = model.depth if whole else max(fitting, 1)
        parts.append(text(model, depth=depth))
        if depth < model.depth:
            parts.append(f"Shown to depth {depth}. The text export has the whole tree.")
    if model.notes:
        parts.append("\n".join(map(printable, model.notes)))
    return "\n\n".join(parts)


def _forest_summary(forest: Forest) -> Iterator[str]:
    if forest.oob_accuracy is not None:
        yield (
            f"Out-of-bag accuracy: {forest.oob_accuracy:.1%} "
            "(each row predicted by the trees that did not see it)"
        )
    if forest.importances is not None and len(forest.importances):
        order = np.argsort(-forest.importances, kind="stable")
        rows = [
            (forest.schema.attributes[j].name, f"{100 * forest.importances[j]:z.1f}")
            for j in order[:_SUMMARY_COLUMNS]
        ]
        more = len(order) - len(rows)
        yield table([("Column", "Importance"), *rows], "<>") + (
            f"\nand {plural(more, 'more column')}" if more else ""
        )
        yield "Importance is the points of out-of-bag accuracy lost when the column is shuffled."


def _lines(tree: Tree, deepest: int | None) -> Iterator[str]:
    if tree.n_nodes == 1 or deepest == 0:
        yield printable(f"Every row: {_answer(tree, 0)}")
        return
    stack = [(child, 1) for child in reversed(tree.children(0))]
    while stack:
        node, depth = stack.pop()
        indent = _INDENT * min(depth - 1, _DEEPEST_INDENT)
        line = f"{indent}[{depth}] " if depth - 1 > _DEEPEST_INDENT else indent
        line += str(condition(tree, node))
        if tree.test[node] == LEAF:
            line += f": {_answer(tree, node)}"
        elif depth == deepest:
            line += f": ... ({plural(tree.weight[node], 'row')})"
        else:
            stack.extend((child, depth + 1) for child in reversed(tree.children(node)))
        yield printable(line)


def _answer(tree: Tree, node: int) -> str:
    label, weight, errors = _leaf(tree, node)
    wrong = f", {plural(errors, 'wrong', 'wrong')}" if errors >= 0.005 else ""
    return f"{label} ({plural(weight, 'row') if weight else 'no rows'}{wrong})"


def _leaf(tree: Tree, node: int) -> tuple[str, float, float]:
    """A node's class, its weight, and the weight of its other classes."""
    predicted, weight = tree.prediction[node], float(tree.weight[node])
    return tree.schema.target.format(predicted), weight, weight - tree.counts[node, predicted]


def j48(tree: Tree) -> str:
    """The tree as J48 prints it, to compare with Weka. Thresholds are rounded to 6 decimals."""
    if tree.n_nodes == 1:
        return printable(_j48_leaf(tree, 0))
    lines = (
        _INDENT * (depth - 1)
        + printable(_j48_branch(tree, node))
        + (printable(_j48_leaf(tree, node)) if tree.test[node] == LEAF else "")
        for node, depth in tree.walk()
        if node
    )
    return "\n".join(lines)


def _j48_branch(tree: Tree, node: int) -> str:
    branch = condition(tree, node)
    if branch.attribute.kind != "numeric" or not branch.operands or math.isinf(branch.operands[0]):
        return str(branch)
    every_digit = Context(prec=320, rounding=ROUND_HALF_UP)
    rounded = every_digit.quantize(Decimal(repr(branch.operands[0])), Decimal("1e-6"))
    threshold = f"{rounded:f}".rstrip("0").rstrip(".")
    blanks = " or missing" if branch.or_missing else ""
    return f"{branch.attribute.name} {branch.relation} {threshold}{blanks}"


def _j48_leaf(tree: Tree, node: int) -> str:
    label, weight, errors = _leaf(tree, node)
    numbers = (weight, errors) if errors > C45_TIE else (weight,)
    texts = (f"{math.floor(100 * x + 0.5) / 100:.2f}".removesuffix("0") for x in numbers)
    return f": {label} ({'/'.join(texts)})"
