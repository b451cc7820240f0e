"""Trees and forests as indented text: our own layout, and the one that Weka's J48 prints."""

import math
from collections.abc import Callable, Iterator
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from itertools import islice

import numpy as np
from msgspec import structs

from gaintree.measures.ties import C45_TIE
from gaintree.model.clauses import branch_clause
from gaintree.model.tree import LEAF, MULTIWAY, THRESHOLD, Forest, Tree
from gaintree.render.terminal import figure, percent, plural, printable, rate_of, table

IMPORTANCE = {
    "log loss": "Importance is the rise in out-of-bag log loss when the column is shuffled.",
    "variance": "Importance is the out-of-bag R² that a tree loses when the column is shuffled.",
    "accuracy": "Importance is the points of out-of-bag accuracy lost when the column is shuffled.",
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
    what = f"{model.family.title} for {printable(model.schema.target.name)}"
    leaves = plural(model.n_leaves, "leaf", "leaves")
    if isinstance(model, Forest):
        return f"{what}: {plural(len(model.trees), 'tree')}, {leaves}"
    return f"{what}: {leaves}, depth {model.depth}, from {plural(model.weight[0], 'row')}"


def summary(model: Tree | Forest, *, whole: bool = False) -> str:
    """What `train` prints. A large tree is cut short, unless it is wanted `whole`."""
    parts = [heading(model)]
    if isinstance(model, Forest):
        parts += _forest_summary(model)
    else:
        fitting = sum(level.stop <= _SUMMARY_LINES + 1 for level in model.levels) - 1
        depth = model.depth if whole else max(fitting, 1)
        parts.append("\n".join(islice(_lines(model, depth), None if whole else _SUMMARY_LINES)))
        if not whole and (n_more := model.n_children[0] - _SUMMARY_LINES) > 0:
            more = plural(n_more, "more branch", "more branches")
            parts.append(f"And {more}. The text export has the whole tree.")
        elif depth < model.depth:
            parts.append(f"Shown to depth {depth}. The text export has the whole tree.")
    if said := remarks(model):
        parts.append("\n".join(map(printable, said)))
    return "\n\n".join(parts)


def remarks(model: Tree | Forest) -> list[str]:
    """What a reader should know beside the tree."""
    if not model.schema.costs:
        return list(model.notes)
    costs = zip(model.schema.target.values, model.schema.costs, strict=True)
    listed = ", ".join(f"{label} costs {cost:g}" for label, cost in costs if cost != 1)
    return [*model.notes, f"The answers allow for costs: missing {listed or 'a class costs 1'}."]


def _forest_summary(forest: Forest) -> Iterator[str]:
    if forest.oob_accuracy is not None:
        yield f"{out_of_bag(forest)} (each row predicted by the trees that did not see it)"
    if forest.importances is not None and len(forest.importances):
        order = np.argsort(-forest.importances, kind="stable")
        rows = [
            (forest.schema.attributes[j].name, importance(forest, j))
            for j in order[:_SUMMARY_COLUMNS]
        ]
        more = len(order) - len(rows)
        yield table([("Column", "Importance"), *rows], "<>") + (
            f"\nand {plural(more, 'more column')}" if more else ""
        )
        yield IMPORTANCE[forest.importance_by]


def out_of_bag(forest: Forest) -> str:
    if forest.schema.is_quantity:
        return f"Out-of-bag R²: {forest.oob_accuracy:.3f}"
    return f"Out-of-bag accuracy: {forest.oob_accuracy:.1%}"


def importance(forest: Forest, column: int) -> str:
    assert forest.importances is not None
    lost = forest.importances[column]
    return f"{100 * lost:z.1f}" if forest.importance_by == "accuracy" else f"{lost:z.4f}"


def _lines(tree: Tree, deepest: int | None) -> Iterator[str]:
    if tree.n_nodes == 1 or deepest == 0:
        yield printable(f"Every row: {_answer(tree, 0)}")
        return
    stack, answer = [(child, 1) for child in reversed(tree.children(0))], _leaf_answers(tree)
    is_leaf, branch = tree.test == LEAF, _branches(tree)
    while stack:
        node, depth = stack.pop()
        indent = _INDENT * min(depth - 1, _DEEPEST_INDENT)
        line = f"{indent}[{depth}] " if depth - 1 > _DEEPEST_INDENT else indent
        line += branch(node)
        if is_leaf[node]:
            line += f": {answer(node)}"
        elif depth == deepest:
            line += f": ... ({support(tree, node)})"
        else:
            stack += [(child, depth + 1) for child in reversed(tree.children(node))]
        yield printable(line)


def _branches(tree: Tree) -> Callable[[int], str]:
    """Many nodes may have a branch for each of one column's values. Each is put in words once."""
    said: dict[tuple[int, ...], str] = {}

    def branch(child: int) -> str:
        node = tree.parent.item(child)
        if tree.test.item(node) != MULTIWAY:
            return str(branch_clause(tree, child))
        code = child - tree.first_child.item(node)
        key = tree.column.item(node), code, tree.blank_branch.item(node), tree.saw_blanks.item(node)
        return said.get(key) or said.setdefault(key, str(branch_clause(tree, child)))

    return branch


def _leaf_answers(tree: Tree) -> Callable[[int], str]:
    """A large tree's leaves are small, and many are alike. Those are put in words once."""
    if tree.moments is not None or tree.shrinkage.any():
        return partial(_answer, tree)
    said: dict[tuple[bytes, bytes, int], str] = {}
    start, label, amount = tree.held

    def answer(node: int) -> str:
        own = slice(start.item(node), start.item(node + 1))
        key = label[own].tobytes(), amount[own].tobytes(), tree.prediction.item(node)
        return said.get(key) or said.setdefault(key, _answer(tree, node))

    return answer


def _answer(tree: Tree, node: int) -> str:
    return f"{answer_of(tree, node)} ({support(tree, node)})"


def answer_of(tree: Tree, node: int) -> str:
    """A node's class, or its number."""
    if tree.moments is None:
        return tree.schema.target.format(tree.prediction[node])
    return figure(tree.value.item(node, 0), tree.moments.item(0, 1))


def support(tree: Tree, node: int) -> str:
    """A node's training rows: `200 rows, 40% bad`, or with no positive class `50 rows, 1 wrong`."""
    weight, errors = _weight_and_errors(tree, node)
    rows = plural(weight, "row") if weight else "no rows"
    if tree.moments is not None:
        mean, spread = (figure(x, tree.moments.item(0, 1)) for x in tree.moments[node].tolist())
        is_answer = tree.test[node] == LEAF and mean == answer_of(tree, node)
        return f"{rows}, sd {spread}" if is_answer else f"{rows}, mean {mean}, sd {spread}"
    if (
        tree.positive is not None
        and tree.shows_rate(node)
        and (rate := tree.rate(node)) is not None
    ):
        rows += f", {rate_of(tree.schema.target.values[tree.positive], rate)}"
        # Or else the answer would seem to be at odds with the rows.
        is_tipped = tree.decide(tree.counts_of(node)[None] / weight)[0] != tree.prediction[node]
        if tree.test[node] == LEAF and is_tipped:
            return f"{rows}, {percent(tree.values_of([node])[0, tree.positive])} expected"
        return rows
    if tree.test[node] == LEAF and errors >= 0.005:
        return f"{rows}, {plural(errors, 'wrong', 'wrong')}"
    return rows


def _weight_and_errors(tree: Tree, node: int) -> tuple[float, float]:
    weight = float(tree.weight[node])
    return weight, weight - tree.counts_of(node)[tree.prediction[node]]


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
    clause, parent = branch_clause(tree, node), int(tree.parent[node])
    is_cut = tree.test[parent] == THRESHOLD and clause.relation in ("<=", ">")
    if not (is_cut and tree.attribute(parent).kind == "numeric") or math.isinf(tree.cut(parent)):
        return str(clause)
    every_digit = Context(prec=320, rounding=ROUND_HALF_UP)
    rounded = every_digit.quantize(Decimal(repr(tree.cut(parent))), Decimal("1e-6"))
    return str(structs.replace(clause, values=(f"{rounded:f}".rstrip("0").rstrip("."),)))


def _j48_leaf(tree: Tree, node: int) -> str:
    label, (weight, errors) = answer_of(tree, node), _weight_and_errors(tree, node)
    numbers = (weight, errors) if errors > C45_TIE else (weight,)
    texts = (f"{math.floor(100 * x + 0.5) / 100:.2f}".removesuffix("0") for x in numbers)
    return f": {label} ({'/'.join(texts)})"
