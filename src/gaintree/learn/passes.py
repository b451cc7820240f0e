"""What workers do in a pass: route rows to open nodes, then split those nodes or finish them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.bags import Bag
from gaintree.count.blocks import Block, Histogram, Layout, code_type
from gaintree.count.counts import ColumnCounts
from gaintree.count.kernels.blocks import descend
from gaintree.learn.draft import Draft, graft
from gaintree.learn.encode import encode
from gaintree.learn.grower import grow
from gaintree.learn.kernels.draws import draw
from gaintree.learn.kernels.quantities import SPREAD, WEIGHT, unit_of
from gaintree.learn.kernels.records import NODE
from gaintree.learn.scorer import Decision, Scorer
from gaintree.measures.impurity import ratio
from gaintree.model.family import Family
from gaintree.model.kernels.routes import Routes
from gaintree.model.tree import THRESHOLD
from gaintree.model.walker import Walker
from gaintree.table.examples import Examples

# An open node: its tree among those that grow together, its rows, its path's hash, and for a
# quantity about its mean, from which sums are taken so that an offset costs no precision.
SLOT = np.dtype(
    [*((name, "i8") for name in ("tree", "node", "n_rows", "depth", "key")), ("centre", "f8")]
)
_DUST = 1e-13


class Route(NamedTuple):
    """Takes rows to one tree's open nodes."""

    walker: Walker
    slot_of_node: Ints  # -1 at the nodes that this pass leaves alone
    bag: Bag | None
    # On one machine, a folder that keeps each row's node, so that no pass starts at the root.
    trail: Path | None

    def slots(self, block: Block) -> Ints:
        kept = self.trail and self.trail / str(block.first_row)
        nodes = np.zeros(len(block), np.int32)
        if kept and kept.exists():
            nodes = np.fromfile(kept, np.int32)
        _descend(self.walker.routes, self.walker.used, block.codes, nodes)
        if kept:
            nodes.tofile(kept)
        return self.slot_of_node.take(nodes)


class Stump(NamedTuple):
    draft: Draft  # the node, and its children as leaves
    n_rows: Ints  # of each child


@dataclass(frozen=True, eq=False)
class Plan:
    """The settings that every pass of one fit shares."""

    layout: Layout
    scorer: Scorer
    family: Family
    total_weight: float

    def leaves(self, counts: Floats) -> Draft:
        return Draft.of_leaves(counts, self.scorer.rules.of_quantity)

    def walker(self, draft: Draft) -> Walker:
        """For codes. `draft` is in breadth-first order, so its nodes keep their numbers."""
        return Walker([draft.tree(self.layout.schema, self.family, self.layout.values)])


@dataclass(frozen=True, eq=False)
class Pass:
    plan: Plan
    routes: Sequence[Route]
    slots: Array  # SLOT

    def count(self, blocks: Iterator[Block]) -> Iterator[tuple[int, Histogram]]:
        return self.plan.layout.count(len(self.slots), self._placed(blocks), self.slots["centre"])

    def split(self, slot: int, parts: Iterator[Histogram]) -> Stump:
        layout, scorer = self.plan.layout, self.plan.scorer
        histograms = layout.histograms(parts)
        total, decision = self._summary(slot, histograms[0].sum(axis=0)[None]), None
        if scorer.reason_to_stop(total[0], self.slots["depth"][slot]) is None:
            decision = self._decide(histograms, total[0], slot)
        if decision is None or decision.winner is None:
            return Stump(self.plan.leaves(total), np.empty(0, np.int64))

        test = decision.offers[decision.winner]
        stump = self.plan.leaves(np.pad(total, ((0, test["n_children"]), (0, 0))))
        for field in set(NODE.names or ()).intersection(test.dtype.names):
            stump.nodes[field][0] = test[field]
        stump.nodes["first_child"][0], stump.subsets = 1, decision.subsets[decision.winner].copy()
        # Each of the column's values goes to a child as a row would, and takes its counts there.
        lines = histograms[test["column"]]
        if test["test"] == THRESHOLD:
            _rank_in_table(stump.nodes, np.zeros(1, np.int64), lines[1:].any(axis=1))
        codes = np.arange(-1, len(lines) - 1, dtype=code_type(layout.n_codes))[None]
        ends = np.zeros(len(lines), np.int32)
        _descend(self.plan.walker(stump).routes, np.zeros(1, np.int64), codes, ends)
        sums = np.zeros((len(stump.nodes), layout.width))
        np.add.at(sums, ends, lines)
        counted = self.plan.leaves(np.vstack([total, self._summary(slot, sums[1:])]))
        stump.held, stump.moments, places = counted.held, counted.moments, ["first_held", "n_held"]
        stump.nodes[places] = counted.nodes[places]
        n_rows = sums[1:, -1] if layout.weighted else sums[1:].sum(axis=1)
        return Stump(stump, n_rows.astype(np.int64))

    def gather(
        self, group_of_slot: Ints, blocks: Iterator[Block]
    ) -> Iterator[tuple[int, tuple[Block, Ints]]]:
        """Each group's rows, with their slots."""
        for block, rows, slots in self._placed(blocks):
            for group, at in _grouped(group_of_slot[slots]):
                piece = replace(block, keys=None).take(rows[at])
                yield group, (piece, slots[at].astype(np.int32))

    def finish(self, group: int, pieces: Iterator[tuple[Block, Ints]]) -> list[tuple[Ints, Draft]]:
        """For each tree: some slots, and their subtrees as one draft that starts with the roots."""
        blocks, slots_of_rows = zip(*pieces, strict=True)
        block, slot_of_row = Block.joined(blocks), np.concatenate(slots_of_rows)
        del blocks, slots_of_rows
        grown = {slot: self._grown(slot, block.take(rows)) for slot, rows in _grouped(slot_of_row)}
        slots, bundles = np.array(list(grown)), []
        for _, at in _grouped(self.slots["tree"][slots]):
            drafts = [grown.pop(slot) for slot in slots[at].tolist()]
            roots = self.plan.leaves(np.array([draft.counts_of(0) for draft in drafts]))
            bundles.append((slots[at], graft([roots, *drafts], [(0, i) for i in range(len(at))])))
        return bundles

    def _placed(self, blocks: Iterator[Block]) -> Iterator[tuple[Block, Ints, Ints]]:
        """For each block and tree, the rows that reach a slot, and their slots."""
        for block in filter(len, blocks):
            for route in self.routes:
                slots, own = route.slots(block), block
                if route.bag is not None:
                    own = route.bag.drawn(block)
                    slots[own.weights == 0] = -1
                rows = np.flatnonzero(slots >= 0)
                yield own, rows, slots[rows]

    def _summary(self, slot: int, sums: Floats) -> Floats:
        """Nodes' `Draft.counts_of`, from the rows of a histogram."""
        if n_classes := self.plan.layout.n_classes:
            return sums[:, :n_classes]
        weight = sums[:, 0]
        excess = sums[:, 1] / weight
        variance = sums[:, 2] / weight - excess**2
        variance[variance <= _DUST * excess**2] = 0
        return np.column_stack([weight, self.slots["centre"][slot] + excess, np.sqrt(variance)])

    def _decide(self, histograms: Sequence[Floats], total: Floats, slot: int) -> Decision:
        """A forest draws more columns for as long as those that it drew offer nothing."""
        scorer, columns, unit = self.plan.scorer, np.arange(len(histograms)), 1.0
        if scorer.rules.of_quantity:
            histograms, unit = _divided(histograms, total)
            total = histograms[0].sum(axis=0)
        step = scorer.rules.n_drawn or len(columns)
        attributes = self.plan.layout.schema.attributes
        for start in range(0, len(columns), step):
            stop = min(start + step, len(columns))
            if scorer.rules.n_drawn:
                draw(columns, start, stop, int(self.slots["key"][slot]))
            counts = {}
            for j in columns[start:stop].tolist():
                lines = histograms[j][:, : len(total)]
                counts[j] = ColumnCounts.of_table(attributes[j], lines[1:], lines[0])
            decision = scorer.decide(counts, total, unit, self.slots["depth"][slot])
            if decision.winner is not None:
                break
        return decision

    def _grown(self, slot: int, block: Block) -> Draft:
        layout, (*_, depth, key, _) = self.plan.layout, self.slots[slot].item()
        examples = Examples(
            layout.table(block.codes),
            layout.schema.target,
            block.labels,
            block.weights,
            quantities=block.quantities,
        )
        counts, encoding = examples.class_counts(), encode(examples, self.plan.total_weight, 1)
        del examples
        rules = self.plan.scorer.rules
        draft = grow(encoding, block.weights, counts, rules, key=key, depth=depth)
        nodes, cuts = draft.nodes.copy(), np.flatnonzero(draft.nodes["test"] == THRESHOLD)
        for j, at in _grouped(nodes["column"][cuts]):
            _rank_in_table(nodes, cuts[at], np.bincount(block.codes[j] + 1)[1:])
        # Copies, so that the grower's room is freed.
        held = draft.held.copy()
        return Draft(nodes, draft.subsets.copy(), held, draft.n_classes, draft.moments.copy())


def _divided(histograms: Sequence[Floats], moments: Floats) -> tuple[list[Floats], float]:
    """A quantity's sums as weights of low and high, with their unit; see kernels/quantities.py."""
    means = [ratio(lines[:, 1], lines[:, 0]) for lines in histograms]
    held = np.concatenate(
        [mean[lines[:, 0] > 0] for mean, lines in zip(means, histograms, strict=True)]
    )
    span = max(float(np.ptp(held)), moments[SPREAD])
    shares = (np.clip((mean - held.min()) / span, 0, 1) for mean in means)
    divided = [
        lines[:, :1] * np.column_stack([1 - s, s])
        for lines, s in zip(histograms, shares, strict=True)
    ]
    return divided, unit_of(moments[WEIGHT], moments[WEIGHT] * (moments[SPREAD] / span) ** 2)


def _rank_in_table(nodes: Array, cuts: Ints, is_held: Array) -> None:
    """These thresholds' ranks count only the codes that one node holds. Make them count all."""
    held = np.flatnonzero(is_held)
    for side in ("low", "high"):
        nodes[side][cuts] = held[nodes[side][cuts] - 1] + 1


def _descend(routes: Routes, used: Ints, codes: Array, nodes: Ints) -> None:
    moving = np.empty(len(nodes), np.uint32)
    descend(routes, used, codes, nodes, moving)


def _grouped(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Each key in order, with the places that hold it."""
    if len(keys):
        # NumPy sorts 16 bits by radix.
        order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")
        for at in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            yield int(keys[at[0]]), at
