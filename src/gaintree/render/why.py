"""Why each row gets its prediction: its path in words, and the counts where it ends."""

from functools import cache

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.model.clauses import branch_clause
from gaintree.model.contributions import Contributions
from gaintree.model.predict import Predictor
from gaintree.model.tree import LEAF, SHARED, Forest, Tree
from gaintree.render.document.blocks import plain
from gaintree.render.terminal import figure, rate_of
from gaintree.render.tree_text import answer_of, support
from gaintree.render.working.phrases import count, mix
from gaintree.schema import UNSEEN_CODE
from gaintree.table.table import Table, is_blank

_ENDS_OF_PATH = 10  # a longer path shows this many conditions at each end
_MOST_VALUES = 8
_MOST_COLUMNS = 3
_KNOWN, _BLANK, _UNSEEN, _NEITHER = range(4)
_STATES = {
    _BLANK: "is missing",
    _UNSEEN: "has a value that training never saw",
    _NEITHER: "is not 0 or 1",
}
_WORDS = {
    "<=": "is at most",
    ">": "is above",
    "=": "is",
    "in": "is",
    "not in": "is not",
    "!=": "is not",
}
_OF_DATES = {"<=": "is not after", ">": "is after"}


def reasons(predictor: Predictor, rows: Table, n_threads: int = 1) -> list[str]:
    """A sentence or two for each row. The rows are conformed to the model's schema."""
    if isinstance(predictor.model, Forest):
        answers = predictor.probabilities(rows)
        votes = _votes(predictor.model, answers, rows)
        columns = _weightiest_columns(predictor, answers, rows, n_threads)
        return [vote + named for vote, named in zip(votes, columns, strict=True)]
    tree, ends = predictor.model, predictor.ends(rows)
    # Each row's tested columns that are blank or new, which most rows do not have.
    gaps: dict[int, list[tuple[int, int]]] = {}
    for j in predictor.used.tolist():
        attribute, cells = rows.attributes[j], rows.columns[j]
        for row in np.flatnonzero(is_blank(attribute, cells)).tolist():
            unseen = attribute.is_nominal and cells[row] == UNSEEN_CODE
            gaps.setdefault(row, []).append((j, _UNSEEN if unseen else _BLANK))
        if attribute.zero_one:
            for row in np.flatnonzero(np.abs(cells * (cells - 1)) > 0).tolist():
                gaps.setdefault(row, []).append((j, _NEITHER))
    paths = _Paths(tree)
    texts = [paths.reason(end, tuple(gaps.get(row, ()))) for row, end in enumerate(ends.tolist())]
    shared = np.flatnonzero(tree.blank_branch[ends] == SHARED)
    if len(shared):
        blends = predictor.probabilities(rows.take(shared))
        labels = tree.decide(blends).tolist()
        for row, blend, label in zip(shared.tolist(), blends, labels, strict=True):
            name = tree.schema.target.format(label)
            texts[row] += f" Together they give {name}, with probability {blend[label]:.2f}."
    return texts


class _Paths:
    def __init__(self, tree: Tree) -> None:
        self.tree, self.parent = tree, tree.parent.tolist()
        self.reason, self.words = cache(self._reason), cache(self._words)

    def _reason(self, end: int, gaps: tuple[tuple[int, int], ...]) -> str:
        tree, states, nodes, node = self.tree, dict(gaps), [], end
        while node:
            nodes.append(node)
            node = self.parent[node]
        nodes.reverse()
        n_between = len(nodes) - 2 * _ENDS_OF_PATH
        if n_between > 1:
            del nodes[_ENDS_OF_PATH:-_ENDS_OF_PATH]
        steps = [self.words(n, states.get(int(tree.column[self.parent[n]]), _KNOWN)) for n in nodes]
        if n_between > 1:
            steps.insert(_ENDS_OF_PATH, f"{n_between:,} more conditions hold")
        if tree.test[end] == LEAF:
            return f"{_listed(steps, 'and') or 'The tree has no tests'}, so {self._answer(end)}"
        steps.append(f"{tree.attribute(end).name} {_STATES[states[int(tree.column[end])]]}")
        if tree.blank_branch[end] == SHARED:
            return f"{_listed(steps, 'and')}, so it goes down every branch: {self._shares(end)}."
        return f"{_listed(steps, 'and')}, which has no branch, so {self._answer(end)}"

    def _words(self, node: int, state: int) -> str:
        name, outcome = self.tree.attribute(self.parent[node]).name, _outcome(self.tree, node)
        if state == _KNOWN or outcome in (_STATES[state], "is not missing"):
            return f"{name} {outcome}"
        return f"{name} {_STATES[state]} (taken as {outcome.removeprefix('is ')})"

    def _answer(self, node: int) -> str:
        tree = self.tree
        if tree.schema.is_quantity:
            behind = support(tree, node).replace(" row", " training row", 1)
            return f"{answer_of(tree, node)} ({behind})."
        label, source = tree.prediction[node], node if tree.weight[node] else self.parent[node]
        counts, classes = tree.counts_of(source), tree.schema.target.values
        rows = f"{count(counts.sum(), 'training row')}: {plain(mix(classes, counts))}"
        if tree.positive is not None and tree.shows_rate(source):
            rows += f"; {rate_of(classes[tree.positive], tree.rate(source) or 0)}"
        if source != node:
            rows = f"no training rows here; one test earlier, {rows}"
        elif tree.schema.costs and tree.values_of([node]).argmax() != label:
            rows += f"; missing {classes[label]} costs more"
        elif (
            tree.shrinkage[node]
            and node
            and counts[label] <= np.delete(counts, label).max(initial=0)
        ):
            rows += "; the rows one test earlier tip the balance"
        return f"{classes[label]} ({rows})."

    def _shares(self, node: int) -> str:
        tree = self.tree
        children = [child for child in tree.children(node) if tree.weight[child]]
        parts = [
            f"{100 * tree.share[child]:.3g}% as {_outcome(tree, child)[3:]}"
            for child in children[:_MOST_VALUES]
        ]
        more = len(children) - len(parts)
        return _listed(parts + [f"the rest down {more:,} more"] * bool(more), "and")


def _outcome(tree: Tree, child: int) -> str:
    branch = branch_clause(tree, child, _MOST_VALUES)
    if not branch.values:
        return branch.relation
    values = [*branch.values, f"one of {branch.others}"] if branch.unnamed else list(branch.values)
    words = _WORDS | _OF_DATES if tree.attribute(tree.parent[child]).kind == "date" else _WORDS
    return f"{words[branch.relation]} {_listed(values, 'or')}"


def _listed(parts: list[str], last: str) -> str:
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def _votes(forest: Forest, probabilities: Floats, rows: Table) -> list[str]:
    if (moments := forest.trees[0].moments) is not None:
        squares = sum(
            (Predictor(tree).probabilities(rows) - probabilities) ** 2 for tree in forest.trees
        )
        return [
            f"A forest has no one path. It predicts {figure(mean, moments[0, 1])}, the mean of its "
            f"trees' answers, whose sd is {figure(spread, moments[0, 1])}."
            for mean, spread in np.hstack(
                [probabilities, np.sqrt(squares / len(forest.trees))]
            ).tolist()
        ]
    labels = forest.decide(probabilities)
    votes: Ints = np.zeros(len(labels), np.int64)
    for tree in forest.trees:
        leaves, own = np.unique(Predictor(tree).ends(rows), return_inverse=True)
        votes += tree.decide(tree.values_of(leaves))[own] == labels
    classes, n_trees = forest.schema.target.values, count(len(forest.trees), "tree")
    return [
        f"A forest has no one path. It predicts {classes[label]}, with a mean probability of "
        f"{probabilities[row, label]:.2f}; that is the answer of {vote:,} of its {n_trees}."
        for row, (label, vote) in enumerate(zip(labels.tolist(), votes.tolist(), strict=True))
    ]


def _weightiest_columns(
    predictor: Predictor, answers: Floats, rows: Table, n_threads: int
) -> list[str]:
    """For each row, a sentence on the largest contributions to its class or its number."""
    model, contributions = predictor.model, Contributions(predictor)
    names = [model.schema.attributes[j].name for j in predictor.used.tolist()]
    moments, labels = model.members[0].moments, model.decide(answers)

    def size(amount: float) -> str:
        return f"{abs(amount):.2f}" if moments is None else figure(abs(amount), moments[0, 1])

    def sentence(amounts: Floats) -> str:
        largest = np.argsort(-np.abs(amounts), kind="stable")[:_MOST_COLUMNS].tolist()
        named = [
            f"{names[j]} ({'+' if amounts[j] > 0 else '-'}{size(amounts[j])})"
            for j in largest
            if size(amounts[j]).strip("0.")
        ]
        return f" What counts most is {_listed(named, 'and')}." if named else ""

    return contributions.to_labels(rows, labels, sentence, n_threads)
