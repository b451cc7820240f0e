"""A tree's growth: its rows are sent down the grown tree, and the learner's scorer is asked again.

Nothing is recorded while a tree grows, so the working costs nothing until it is wanted.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from gaintree.arrays import Ints
from gaintree.errors import DataError, UsageError
from gaintree.explanation.offers import explain_decision
from gaintree.explanation.rows import NodeRows, Sample, are_shares, check_size
from gaintree.explanation.splits import Workbench, as_counts, heaviest, named
from gaintree.explanation.where import Filter
from gaintree.explanation.working import (
    Child,
    Detail,
    Learner,
    Moments,
    Node,
    WorkedMeasure,
    Working,
    impurity_name,
)
from gaintree.learn.fit import Growth, fit_with_working
from gaintree.learn.kernels.criterion import ERROR, GINI
from gaintree.learn.kernels.records import Rules
from gaintree.learn.options import Options
from gaintree.learn.policy import policy_of
from gaintree.learn.prune import Verdict
from gaintree.learn.scorer import Decision, Scorer, Stop
from gaintree.model.clauses import Clause, branch_clause
from gaintree.model.tree import LEAF, MISSING, MULTIWAY, SHARED, THRESHOLD, Tree
from gaintree.model.walker import Walker
from gaintree.notices import progress
from gaintree.table.examples import Examples
from gaintree.table.table import is_blank

# Without a depth, the working goes as deep as it can with this many nodes.
MOST_NODES = 20
_LONGEST_PATH = 8

# For a page that holds counts and not rows.
COMPACT = Detail(columns=6, values=8, candidates=0, rows=0)


def explain_growth(
    examples: Examples,
    options: Options,
    detail: Detail,
    depth: int | None = None,
    where: Sequence[Filter] = (),
) -> Working:
    """Node by node, from the one that `where` leads to, down to `depth` levels below it."""
    if policy_of(options.algorithm).family.bagged:
        raise UsageError("A forest has no one growth to show. Choose gaintree, id3, c45 or cart.")
    check_size(examples)
    replay = _Replay(examples, fit_with_working(examples, options), detail)
    tree, top = replay.grown, replay.find(where)
    levels = [[top]]
    while below := [c for n in levels[-1] for c in tree.children(n) if not replay.stop(c)]:
        levels.append(below)
    sizes = np.cumsum([len(level) for level in levels])
    if depth is None:
        depth = int(np.searchsorted(sizes, MOST_NODES, side="right")) - 1
    working = replay.working(replay.explain([n for level in levels[: depth + 1] for n in level]))
    if depth + 1 >= len(levels):
        return working
    n_unexplained = int(sizes[-1] - sizes[depth])
    learner = replace(replay.learner, depth=depth, n_unexplained=n_unexplained)
    return replace(working, learner=learner)


def explain_final_nodes(
    examples: Examples, growth: Growth, nodes: Sequence[int], detail: Detail = COMPACT
) -> Working:
    """The working for these nodes of `growth.tree`: its `nodes` are in their order.

    Each is that of the grown node where the test was chosen, with the pruning decisions on its
    place. `final_counts` is set where C4.5's raising has since sent other rows there.
    """
    check_size(examples)
    replay, final = _Replay(examples, growth, detail), growth.tree
    # A place is a node of the grown tree. Raising puts another node's test in it.
    test_at = np.arange(growth.grown.n_nodes)
    for verdict in growth.verdicts:
        if verdict.outcome == "raised":
            test_at[verdict.node] = test_at[verdict.largest]
    place = np.zeros(final.n_nodes, np.int64)
    for level in final.levels[1:]:
        parent = final.parent[level]
        branch = np.arange(level.start, level.stop) - final.first_child[parent]
        place[level] = growth.grown.first_child[test_at[place[parent]]] + branch

    sources = test_at[place[list(nodes)]].tolist()
    explained = {node.node: node for node in replay.explain(sources)}
    results = []
    for node, source in zip(nodes, sources, strict=True):
        moved = not np.allclose(final.counts_of(node), explained[source].counts)
        results.append(
            replace(
                explained[source],
                prediction=_answer(final, node),
                verdicts=tuple(replay.verdicts.get(int(place[node]), ())),
                final_counts=as_counts(final.counts_of(node)) if moved else None,
            )
        )
    return replay.working(results)


def _answer(tree: Tree, node: int) -> str:
    value = tree.values_of([node])
    return tree.schema.target.format(
        value[0, 0] if tree.schema.is_quantity else tree.decide(value)[0]
    )


def _measure(rules: Rules) -> WorkedMeasure:
    if rules.by_ratio:
        return "gain_ratio"
    if rules.of_quantity:
        return "variance"
    return "gini" if rules.criterion == GINI else "error" if rules.criterion == ERROR else "gain"


class _Replay:
    def __init__(self, examples: Examples, growth: Growth, detail: Detail) -> None:
        self.examples, self.detail = examples, detail
        self.grown, self.detours = growth.grown, growth.detours
        self.scorer = Scorer(examples.schema, growth.options, float(examples.class_counts().sum()))
        self.learner = Learner(
            growth.options,
            self.scorer.rules,
            self.grown,
            growth.tree,
            growth.verdicts,
            looks_ahead=bool(growth.options.lookahead or growth.detours),
        )
        self.walker, self.by = Walker([self.grown]), _measure(self.scorer.rules)
        sizes = [level.stop - level.start for level in self.grown.levels]
        self.depth = np.repeat(np.arange(len(sizes)), sizes)
        self.verdicts: dict[int, list[Verdict]] = {}
        for verdict in growth.verdicts:
            self.verdicts.setdefault(verdict.node, []).append(verdict)

    def working(self, nodes: Sequence[Node]) -> Working:
        target = self.examples.target
        working = Working(target.name, target.values, self.by, tuple(nodes), self.detail)
        return replace(working, learner=self.learner, of_shares=are_shares(self.examples.copies))

    def stop(self, node: int) -> Stop | Literal["empty"] | None:
        if self.grown.weight[node] == 0:
            return "empty"
        (start, _, amount), moments = self.grown.held, self.grown.moments
        counts = amount[start[node] : start[node + 1]]
        counts = counts if moments is None else np.append(counts, moments[node])
        return self.scorer.reason_to_stop(counts, int(self.depth[node]))

    def explain(self, nodes: Collection[int]) -> list[Node]:
        """In the order that a printed tree shows them."""
        wanted, on_the_way = set(nodes), {-1}
        for node in wanted:
            while node not in on_the_way:
                on_the_way.add(node)
                node = int(self.grown.parent[node])
        explained, stack = [], [(0, NodeRows.all_of(self.examples))]
        while stack:
            node, rows = stack.pop()
            if node in wanted:
                explained.append(self._explain(node, rows))
                progress("Working it out", len(explained) / len(wanted))
            stack.extend(reversed(list(self._send(node, rows, on_the_way))))
        return explained

    def find(self, where: Sequence[Filter]) -> int:
        """The node whose branches pick the same rows as the filters, taken in any order."""
        node, rows, left = 0, NodeRows.all_of(self.examples), list(where)
        while left:
            if self.grown.test[node] == LEAF:
                raise DataError(f"The tree has a leaf before it tests {left[0].clause.column}.")
            column, branch = self.grown.attribute(node), self._branches(node, rows)
            blank = is_blank(column, self.examples.features.columns[self.grown.column[node]])
            children = self.grown.children(node)
            for candidate in (f for f in left if f.clause.column == column.name):
                # A blank takes the tree's way, unless the filter asks for blanks.
                judged = ~blank[rows.index] | (not candidate.clause.values)
                meets = candidate.meets[rows.index][judged]
                taken = int(branch[judged][meets].max(initial=-1))
                if taken >= 0 and np.array_equal(meets, branch[judged] == taken):
                    left.remove(candidate)
                    node, rows = next(self._send(node, rows, {children[taken]}))
                    break
            else:
                options = "; ".join(str(self._clause(child)) for child in children[:5])
                raise DataError(f"--where must follow the tree. The next branches are: {options}.")
        return node

    def _branches(self, node: int, rows: NodeRows) -> Ints:
        """Each row's branch, or SHARED."""
        onward = self.walker.onward(node, self.examples.features, rows.index)
        return np.where(onward == node, SHARED, onward - self.grown.first_child[node])

    def _send(
        self, node: int, rows: NodeRows, wanted: Collection[int]
    ) -> Iterator[tuple[int, NodeRows]]:
        children = self.grown.children(node)
        if not (chosen := [child for child in children if child in wanted]):
            return
        branch = self._branches(node, rows)
        order = np.argsort(branch, kind="stable")
        starts = np.searchsorted(branch[order], np.arange(len(children) + 1))
        shared, known = rows.take(branch == SHARED), rows.weights[branch >= 0].sum()
        for child in chosen:
            own = rows.take(
                order[starts[child - children.start] : starts[child - children.start + 1]]
            )
            share = own.weights.sum() / known
            if len(shared.index) and share > self.scorer.rules.tie:
                weights = np.append(own.weights, shared.weights * share)
                own = NodeRows(np.append(own.index, shared.index), weights)
            yield child, own

    def _explain(self, node: int, rows: NodeRows) -> Node:
        impurity = impurity_name(self.by, self.scorer.rules.of_quantity)
        sample = Sample(self.examples, impurity, self.detail, rows)
        explained = replace(
            sample.node(self._path(node)),
            node=node,
            depth=int(self.depth[node]),
            prediction=_answer(self.grown, node),
            stop=self.stop(node),
            verdicts=tuple(self.verdicts.get(node, ())),
        )
        return explained if explained.stop else self._with_choice(explained, sample)

    def _with_choice(self, explained: Node, sample: Sample) -> Node:
        rules = self.scorer.rules.at_depth(explained.depth)
        children = self.grown.children(explained.node)
        columns = range(len(self.scorer.columns)) if rules.root < 0 else [rules.root]
        benches = [sample.bench(j) for j in columns]
        decision = sample.decision(self.scorer, benches, explained.depth)
        splits, n_tied = explain_decision(decision, benches, rules, self.detail)
        valid = decision.offers["valid"] > 0
        many = self.scorer.columns["many_valued"][decision.offers["column"][valid]]
        return replace(
            explained,
            splits=splits,
            n_columns=len(benches),
            fixed=rules.root >= 0,
            n_tied=n_tied,
            best_gain=float(decision.offers["gain"][valid].max(initial=0)),
            gate=decision.gate,
            price=decision.price,
            average_gain=decision.average_gain,
            n_unaveraged=0 if many.all() else int(many.sum()),
            grown=self._clause(children[0]) if children else None,
            agrees=self._agrees(explained.node, decision, benches),
            detour=self.detours.get(explained.node),
            children=tuple(self._children(explained.node)),
            n_children=len(children),
        )

    def _agrees(self, node: int, decision: Decision, benches: Sequence[Workbench]) -> bool:
        tree = self.grown
        if decision.winner is None:
            return bool(tree.test[node] == LEAF)
        offer = decision.offers[decision.winner]
        if any(
            offer[name] != getattr(tree, name)[node] for name in ("column", "test", "blank_branch")
        ):
            return False
        if offer["test"] == THRESHOLD:
            values = benches[decision.winner].column.cells
            return bool(values[offer["low"] - 1] <= tree.cut(node) < values[offer["high"] - 1])
        if offer["test"] in (MULTIWAY, MISSING):
            return True
        listed = decision.subsets[decision.winner]
        return bool((listed[listed & 1 == 1] >> 1).tolist() == tree.subset(node, 1))

    def _children(self, node: int) -> Iterator[Child]:
        tree, children = self.grown, self.grown.children(node)
        eligible = np.ones(len(children), bool)
        if tree.test[node] == MULTIWAY:
            codes = np.arange(len(tree.attribute(node).values))
            eligible[codes] = named(tree.attribute(node), codes)
        sizes = tree.weight[children.start : children.stop]
        for child in (children.start + heaviest(sizes, eligible, self.detail.values)).tolist():
            counts, is_leaf = as_counts(tree.counts_of(child)), bool(tree.test[child] == LEAF)
            clause, answer, moments = self._clause(child), _answer(tree, child), None
            if tree.moments is not None:
                mean, spread = tree.moments[child].tolist()
                moments = Moments(mean, spread**2)
            yield Child(child, clause, counts, answer, self.stop(child), is_leaf, moments)

    def _clause(self, child: int) -> Clause:
        return branch_clause(self.grown, child, self.detail.values)

    def _path(self, node: int) -> tuple[Clause, ...]:
        path: list[Clause] = []
        while node and len(path) < _LONGEST_PATH:
            path.append(self._clause(node))
            node = int(self.grown.parent[node])
        return tuple(reversed(path))
