"""C4.5's pruning by estimated errors, which may raise a subtree and so needs the rows."""

from statistics import NormalDist
from typing import get_args

import numpy as np

from gaintree.learn.draft import Draft
from gaintree.learn.encode import row_tallies
from gaintree.learn.kernels.raising import (
    SLACK,
    VERDICT,
    VISIT,
    Pruner,
    prune_and_raise,
    prune_twigs,
)
from gaintree.learn.prune import Outcome, Pruning, Verdict


def prune_with_raising(pruning: Pruning) -> None:
    draft, table, log = pruning.draft, pruning.rows, pruning.log
    if not (pruning.options.prune and table):
        return
    examples, data, confidence = table.examples, table.data, pruning.options.confidence or 0.0
    # A shortcut, which would put the verdicts out of their order.
    if log is None and not draft.fixed_root:
        prune_twigs(draft.nodes, draft.counts, *_limit(confidence))
        draft = draft.ordered()
    n_rows, n_nodes = examples.n_rows, len(draft.nodes)
    room, n_logged = 10 * n_rows, 0 if log is None else 2 * n_nodes
    while True:
        pruner = Pruner(
            draft.nodes.copy(),
            draft.counts.copy(),
            table.ranks,
            table.row_start,
            np.zeros(n_nodes, VISIT),
            np.empty(n_nodes, np.int64),
            np.empty(room, np.int64),
            np.empty(room),
            np.empty(draft.counts.shape[1]),
            np.empty(n_logged, VERDICT),
            *_limit(confidence),
            draft.fixed_root,
        )
        pruner.rows[:n_rows] = row_tallies(examples)
        pruner.weights[:n_rows] = 1 if examples.weights is None else examples.weights
        n_verdicts = prune_and_raise(data, n_rows, pruner)
        if n_verdicts < 0:
            room *= 3
        elif log is not None and n_verdicts > n_logged:
            n_logged = n_verdicts
        else:
            break
    if log is not None:
        for node, largest, outcome, *numbers, as_branch in pruner.verdicts[:n_verdicts].tolist():
            weight, errors, as_leaf, as_subtree = numbers
            costs = as_leaf, as_subtree, SLACK, largest, as_branch
            log.append(
                Verdict(
                    node, "estimated errors", get_args(Outcome)[outcome], weight, errors, *costs
                )
            )
    pruning.draft = Draft(pruner.nodes, pruner.counts, draft.subsets, fixed_root=draft.fixed_root)


def _limit(confidence: float) -> tuple[float, float]:
    """The confidence as J48 holds it, in 32 bits, and its normal quantile."""
    held = max(float(np.float32(confidence)), 1e-30)
    return held, -NormalDist().inv_cdf(held)
