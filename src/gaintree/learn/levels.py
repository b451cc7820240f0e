"""Growing level by level: passes count the nodes too large for memory; one finishes the rest."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np

from gaintree.arrays import Array, Ints
from gaintree.count.bags import Bag
from gaintree.count.blocks import Block
from gaintree.count.examples import StreamedExamples
from gaintree.count.source import Parts
from gaintree.learn.draft import Draft, check_size, graft
from gaintree.learn.kernels.draws import mix
from gaintree.learn.kernels.quantities import MEAN
from gaintree.learn.options import Options
from gaintree.learn.passes import SLOT, Pass, Plan, Route, Stump
from gaintree.learn.policy import policy_of, rooted
from gaintree.learn.scorer import Scorer

# What a node costs beside its rows when it is finished in memory, in rows.
_NODE_ROWS = 16
_FEW_NODES = 64


class LevelGrower:
    def __init__(self, examples: StreamedExamples, blocks: Parts[Block], options: Options) -> None:
        """`options` are settled."""
        self.examples, self.blocks = examples, blocks
        weight = float(examples.class_counts().sum())
        family = policy_of(options.algorithm).family
        layout = examples.layout(bagged=family.bagged)
        scorer = Scorer(layout.schema, replace(options, root=None), weight, thorough=False)
        scorer.rules = rooted(scorer.rules, options, examples.schema)  # a layout has no names
        self.plan = Plan(layout, scorer, family, weight)
        self.most_rows = examples.budget.rows_in_memory(examples.schema.attributes, examples.n_rows)
        self.most_slots = examples.budget.nodes_per_pass(8 * layout.node_size)

    def grow(self, bags: Sequence[Bag | None], name: str) -> list[Draft]:
        """A tree for each bag, or on all rows for None. They share their passes."""
        with ExitStack() as stack:
            self._trails = [stack.enter_context(self.examples.source.scratch()) for _ in bags]
            return self._grow(bags, name)

    def _grow(self, bags: Sequence[Bag | None], name: str) -> list[Draft]:
        # Until the last pass, each draft is in breadth-first order.
        counts, centre = self.examples.class_counts(), 0.0
        if self.plan.scorer.rules.of_quantity:
            centre = float(np.median(self.examples.reader.target.values))
            counts = np.array([counts[0], centre, 0])
        drafts = [self.plan.leaves(counts[None].copy()) for _ in bags]
        roots = [
            (t, 0, self.examples.n_rows, 0, b.key if b else 0, centre) for t, b in enumerate(bags)
        ]
        level = np.array(roots, SLOT)
        waiting: list[Array] = []
        while len(level):
            small = level["n_rows"] <= self.most_rows
            if self._ends_soon(level) and not any(map(len, waiting)):
                small[:] = False
            waiting.append(level[small])
            level, splits = level[~small], []
            for start in range(0, len(level), self.most_slots):
                slots = level[start : start + self.most_slots]
                task, work = self._pass(drafts, bags, slots), f"level {level['depth'][0] + 1}"
                found = self.blocks.map_reduce(
                    f"{name}: {work}", task.count, task.split, len(slots)
                )
                splits += [found.get(slot) for slot in range(len(slots))]
            level = self._extend(drafts, level, splits)
        slots = np.sort(np.concatenate(waiting), order=["tree", "node"])
        return self._finished(drafts, bags, slots, name) if len(slots) else drafts

    def _ends_soon(self, level: Array) -> bool:
        """Whether counting down to the depth limit costs less than moving the rows."""
        n_levels = self.plan.scorer.rules.max_depth - int(level["depth"][0])
        last_level = len(level) * 2.0 ** (min(n_levels, _FEW_NODES) - 1)
        return last_level <= _FEW_NODES and self.examples.n_rows > self.most_rows

    def _pass(self, drafts: Sequence[Draft], bags: Sequence[Bag | None], slots: Array) -> Pass:
        routes = []
        for tree in np.unique(slots["tree"]).tolist():
            own = np.flatnonzero(slots["tree"] == tree)
            slot_of_node = np.full(len(drafts[tree].nodes), -1)
            slot_of_node[slots["node"][own]] = own
            walker, trail = self.plan.walker(drafts[tree]), self._trails[tree]
            routes.append(Route(walker, slot_of_node, bags[tree], trail))
        return Pass(self.plan, routes, slots)

    def _extend(self, drafts: list[Draft], level: Array, splits: Sequence[Stump | None]) -> Array:
        """Add a level's children to the drafts, and return those that may split."""
        stumps: list[list[tuple[Ints, Draft]]] = [[] for _ in drafts]
        sizes, children = [len(draft.nodes) for draft in drafts], []
        for (tree, node, _, depth, key, _), split in zip(level.tolist(), splits, strict=True):
            if split is None:  # a bag with no rows
                continue
            stumps[tree].append((np.array([node]), split.draft))
            for b in np.flatnonzero(split.n_rows > 1).tolist():
                counts, scorer = split.draft.counts_of(1 + b), self.plan.scorer
                if not scorer.reason_to_stop(counts, depth + 1):
                    place = tree, sizes[tree] + b, split.n_rows[b], depth + 1, mix(key, b)
                    children.append((*place, counts[MEAN] if scorer.rules.of_quantity else 0))
            sizes[tree] += len(split.n_rows)
        drafts[:] = [_attached(*pair).ordered() for pair in zip(drafts, stumps, strict=True)]
        return np.array(children, SLOT)

    def _finished(
        self, drafts: Sequence[Draft], bags: Sequence[Bag | None], slots: Array, name: str
    ) -> list[Draft]:
        task, groups = self._pass(drafts, bags, slots), _packed(slots["n_rows"], self.most_rows)
        found = self.blocks.map_reduce(
            f"{name}: the last levels", partial(task.gather, groups), task.finish, groups.max() + 1
        )
        bundles: list[list[tuple[Ints, Draft]]] = [[] for _ in drafts]
        for group in sorted(found):
            for own, bundle in found.pop(group):
                bundles[slots["tree"][own[0]]].append((slots["node"][own], bundle))
        return list(map(_attached, drafts, bundles))


def _packed(n_rows: Ints, most_rows: int) -> Ints:
    """Each node's group. Neighbours share one for as long as they fit in memory together."""
    groups, group, held = np.empty(len(n_rows), np.int64), 0, 0
    for slot, size in enumerate((n_rows + _NODE_ROWS).tolist()):
        if held and held + size > most_rows:
            group, held = group + 1, 0
        groups[slot], held = group, held + size
    return groups


def _attached(top: Draft, bundles: Sequence[tuple[Ints, Draft]]) -> Draft:
    """Each bundle starts with some roots, which replace these leaves of `top`."""
    parts = [top, *(bundle for _, bundle in bundles)]
    starts = np.cumsum([len(part.nodes) for part in parts])
    check_size(int(starts[-1]), sum(len(part.held.amount) for part in parts))
    whole = graft(parts, [(0, int(places[0])) for places, _ in bundles])
    for (places, _), start in zip(bundles, starts, strict=False):
        roots = slice(start, start + len(places))
        whole.nodes[places], whole.moments[places] = whole.nodes[roots], whole.moments[roots]
    return whole
