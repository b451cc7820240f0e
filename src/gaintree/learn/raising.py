"""C4.5's pruning by estimated errors, which may raise a subtree and so needs the rows."""

from dataclasses import replace
from statistics import NormalDist
from typing import get_args

import numpy as np

from gaintree.count.ranks import row_tallies
from gaintree.learn.kernels.held import new_held
from gaintree.learn.kernels.prune import estimated_errors
from gaintree.learn.kernels.raising import (
    SLACK,
    VERDICT,
    VISIT,
    Pruner,
    prune_and_raise,
    prune_twigs,
)
from gaintree.learn.kernels.records import Rules
from gaintree.learn.options import Options
from gaintree.learn.prune import Outcome, Pruning, Verdict, collapse

_HEAVY = 1e9
_UNDER_ONE = 0.99  # from one error on, the estimate is no longer a straight line
_LEAST_SURE = 0.01  # at a far lower confidence, an error can lower a leaf's estimate


def prune_with_raising(pruning: Pruning) -> None:
    draft, table, log = pruning.draft, pruning.rows, pruning.log
    if not (pruning.options.prune and table):
        return
    examples, data, confidence = table.examples, table.data, pruning.options.confidence or 0.0
    # A shortcut, which would put the verdicts out of their order.
    if log is None and not draft.fixed_root:
        prune_twigs(draft.nodes, draft.held, *_limit(confidence))
        draft = draft.ordered()
    n_rows, n_nodes, n_held = examples.n_rows, len(draft.nodes), len(draft.held.amount)
    room, n_logged = 10 * n_rows, 0 if log is None else 2 * n_nodes
    while True:
        pruner = Pruner(
            draft.nodes.copy(),
            new_held(n_held + (n_held // n_rows + 1) * room),
            np.array([n_held]),
            table.ranks,
            table.row_start,
            np.zeros(n_nodes, VISIT),
            np.empty(n_nodes, np.int64),
            np.empty(room, np.int64),
            np.empty(room),
            np.empty(draft.n_classes),
            np.empty(n_logged, VERDICT),
            *_limit(confidence),
            draft.fixed_root,
        )
        pruner.held.label[:n_held], pruner.held.amount[:n_held] = draft.held
        pruner.rows[:n_rows] = row_tallies(examples.labels)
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
    held = pruner.held.first(pruner.n_held[0])
    pruning.draft = replace(draft, nodes=pruner.nodes, held=held)


def futile_errors(options: Options, rules: Rules) -> float:
    """A node with fewer errors is sure to be pruned, however it is split.

    A leaf's estimate is at least that of a flawless one, which is concave in its weight. So a split
    adds at least what two flawless leaves of the least weight add to one of both. Below one error,
    the node's own estimate rises in a straight line, which is steepest for a heavy node. Its
    children have no more errors, so they are pruned first, and leave nothing to raise.
    """
    # A fixed root is never pruned, and dropping weak splits changes what collapses.
    confidence = options.confidence or 0.0
    if confidence < _LEAST_SURE or options.root is not None or options.min_impurity_decrease:
        return 0.0
    limit, least = _limit(confidence), rules.min_leaf
    one, both = (estimated_errors(np.array([n]), *limit) for n in (least, 2 * least))
    steepest = estimated_errors(np.array([_HEAVY, 1.0]), *limit) - both
    return min(float(2 * one - both) / float(steepest), _UNDER_ONE)


def collapse_is_sure(pruning: Pruning) -> bool:
    """A futile split would have saved errors, and so might have kept an ancestor from collapsing.

    That changes nothing if every node that collapses would be pruned as well, as nearly all are.
    One that does not collapse now would not with the futile splits either.
    """
    draft = pruning.draft
    collapsed, pruned = draft.taken(), draft.taken()
    collapse(replace(pruning, draft=collapsed))
    prune_twigs(pruned.nodes, draft.held, *_limit(pruning.options.confidence or 0.0))
    return not pruned.nodes["n_children"][collapsed.nodes["n_children"] == 0].any()


def _limit(confidence: float) -> tuple[float, float]:
    """The confidence as J48 holds it, in 32 bits, and its normal quantile."""
    held = max(float(np.float32(confidence)), 1e-30)
    return held, -NormalDist().inv_cdf(held)
