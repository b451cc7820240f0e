"""GainTree with lookahead: each candidate test is judged by a greedy trial under it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from queue import SimpleQueue

import numpy as np

from gaintree.arrays import Floats
from gaintree.learn.bits import bits_of, bits_to_name, error_price, with_errors
from gaintree.learn.candidates import Candidates
from gaintree.learn.draft import Detour, Draft
from gaintree.learn.encode import Encoding
from gaintree.learn.grower import (
    GivenTest,
    Grower,
    counts_of,
    draft_of,
    new_subtree,
    open_weight,
    plant,
)
from gaintree.learn.kernels.grow import STACK, Subtree
from gaintree.learn.kernels.records import Rules
from gaintree.learn.options import Options
from gaintree.learn.prune import Pruning, Sizes
from gaintree.schema import Schema
from gaintree.threads import thread_count, thread_map

# With these two, the work is a fixed multiple of the greedy tree's.
HORIZON = 7  # levels in a trial
LEAST_SHARE = 1 / 256  # of the rows; a lighter node takes the greedy test
NUDGES = (1 / 8, 1 / 16, 1 / 32, 1 / 64, 1 / 256)  # of the rows, for the best threshold so far
_WORTH_THREADS = 100_000  # tallies


@dataclass(frozen=True)
class _Trial:
    test: GivenTest | None
    draft: Draft
    saved: float  # bits, beside a leaf
    leaves: tuple[int, int] | None  # the share of each side, where their number is limited


def margin_rate(options: Options) -> int:
    """The best of many trials is lucky, so it must win by this many times the bits that name it.

    A tree with no limit has more nodes to be lucky at.
    """
    return 1 if options.limits_size else 2


class Lookahead:
    """It uses up the encoding, as `grow` does."""

    def __init__(
        self,
        encoding: Encoding,
        weights: Floats | None,
        counts: Floats,
        schema: Schema,
        options: Options,
        rules: Rules,
    ) -> None:
        self.subtree, grower = plant(encoding, weights, counts, rules)
        self.schema, self.options, self.rules, self.grower = schema, options, rules, grower()
        self.error_price = error_price(options, counts)
        self.n_threads = thread_count(options.n_jobs)
        self.idle: SimpleQueue[Grower] = SimpleQueue()
        for _ in range(self.n_threads):
            self.idle.put(spare := grower())
            if rules.of_quantity:  # a trial divides its rows' weights afresh
                spare.weights = np.empty_like(spare.weights)

    def grow(self, report: Callable[[float], None], favoured: Sequence[int] = ()) -> Draft:
        """Without the option, only the root looks ahead, for the sake of the `favoured` columns."""
        least_share = LEAST_SHARE if self.options.lookahead else 1.0
        detours, total = {}, float(counts_of(self.subtree, 0).sum())
        allowed = {0: self.options.max_leaf_nodes}
        while n_open := self.subtree.used[STACK]:
            node, *_, depth, _, _ = self.subtree.stack[n_open - 1].item()
            most, trial = allowed.pop(node, None), None
            if most == 1:
                self.subtree.used[STACK] -= 1
                continue
            if most or counts_of(self.subtree, node).sum() >= least_share * total:
                report(1 - open_weight(self.subtree) / total)
                trial, detour = self._best_trial(most, favoured)
                if detour:
                    detours[node] = detour
            test = trial.test if trial else None
            self.subtree = self.grower.advance(self.subtree, self.rules.at_depth(depth), 1, test)
            if trial and trial.leaves and self.subtree.nodes["n_children"][node]:
                allowed.update(enumerate(trial.leaves, self.subtree.nodes["first_child"][node]))
        return replace(draft_of(self.subtree), detours=detours)

    def _best_trial(
        self, most: int | None, favoured: Sequence[int]
    ) -> tuple[_Trial, Detour | None]:
        _, start, stop, _, _, depth, *_ = self.subtree.stack[self.subtree.used[STACK] - 1].item()
        rules = self.rules.at_depth(depth)
        candidates = Candidates(self.grower, self.subtree, rules)
        greedy = self._try(candidates.greedy, most)
        tests = candidates.among(greedy.draft, favoured) if rules.root < 0 else []
        is_large = (stop - start) * len(self.schema.attributes) > _WORTH_THREADS

        def tried(tests: list[GivenTest]) -> list[_Trial]:
            n_threads = self.n_threads if is_large else 1
            return thread_map(lambda i: self._try(tests[i], most), len(tests), n_threads)

        def best_of(trials: list[_Trial]) -> _Trial:
            return max(trials, key=lambda trial: round(trial.saved, 6))

        trials = [greedy, *tried(tests)]
        for share in NUDGES if tests else ():
            trials += tried(candidates.beside(best_of(trials).test, share))
        best, margin = best_of(trials), margin_rate(self.options) * math.log2(len(trials))
        if best.saved <= greedy.saved + margin:
            return greedy, None
        return best, Detour(greedy.saved, best.saved, len(trials), margin)

    def _try(self, test: GivenTest | None, most: int | None) -> _Trial:
        """Grow a copy of the top node, and price the best tree that is left by pruning it."""
        subtree, depth = _copy_of_top(self.subtree)
        deepest = min(self.rules.max_depth, depth + HORIZON, depth + (most or HORIZON + 1) - 1)
        rules = self.rules._replace(max_depth=deepest, root=-1)
        grower, given = self.idle.get(), test
        try:
            while test and subtree.used[STACK]:
                subtree, given = grower.advance(subtree, rules, test=given), None
        finally:
            self.idle.put(grower)
        pruning = Pruning(draft := draft_of(subtree), self.schema, self.options, rules)
        as_leaf = with_errors(bits_of(pruning), draft, self.error_price)
        sizes = Sizes(draft, most or 1 << HORIZON, as_leaf, bits_to_name(pruning))
        saved = float(as_leaf[0]) - sizes.cost
        if not most:
            return _Trial(test, draft, saved, None)
        left, right = sizes.shared(0, sizes.n_leaves) if sizes.n_leaves > 1 else (1, 1)
        # Either side may use the leaves that the trial had no use for. Pruning holds the limit.
        return _Trial(test, draft, saved, (most - right, most - left))


def _copy_of_top(subtree: Subtree) -> tuple[Subtree, int]:
    """As a subtree of its own, and its depth."""
    node, start, stop, lo, hi, depth, key, _ = subtree.stack[subtree.used[STACK] - 1].item()
    rows, listed = subtree.rows[start:stop].copy(), subtree.listed[lo:hi].copy()
    counts, moments, n_nodes = counts_of(subtree, node), subtree.moments[node], (2 << HORIZON) + 8
    copy = new_subtree(rows, np.empty(0), listed, counts, moments, depth, key, n_nodes)
    return copy, depth
