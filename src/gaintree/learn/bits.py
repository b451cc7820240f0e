"""GainTree's pruning and shrinkage, which both weigh the bits that a split saves and costs.

docs/algorithms.md says how the constants were chosen.
"""

import math
from dataclasses import replace

import numpy as np

from gaintree.arrays import Floats, Ints, Record
from gaintree.learn.draft import Draft, as_classes
from gaintree.learn.kernels.offers import PURE, TOO_DEEP, TOO_LIGHT, reason_to_stop
from gaintree.learn.kernels.prune import add_to_ancestors
from gaintree.learn.kernels.quantities import MEAN, SPREAD, WEIGHT
from gaintree.learn.options import Options
from gaintree.learn.prune import Pruning, impurities_of, keep_cheapest, prune_by, weights_of
from gaintree.measures.ties import TIE

RATE = 0.8  # of the bits that name a test and its column: tests overlap, so they need not pay all
CLASS_BITS = math.log2(3)
CONFIDENCE = 0.1  # the default. Each halving adds a bit to the cost of a split.
# Beside its full name, what a split must save to show that there is anything to find. Chance saves
# so much on one test in twenty-five.
PROOF_BITS = 3.0
DETAIL_BITS = 200
MOST_DETAIL = 4.0  # any more, and a large table's tree loses accuracy
MEAN_BITS = 1.0  # a split of a quantity adds one more mean to tell
ERROR_BITS = 6.0  # times the share of rows outside the largest class, up to a half
FINEST = 0.01  # of a quantity's variance: a difference far below this is not worth a leaf
_LEAST_ROWS = 2.0
_BY_CHANCE = 0.55  # the part of a split's cost that noise would save
_MOST_DOUBT = 0.8


def prune_by_bits(pruning: Pruning) -> None:
    """A subtree must save more bits, in telling the classes, than it takes to name its splits."""
    draft, options = pruning.draft, pruning.options
    bits, root, as_subtree = bits_of(pruning), draft.nodes[0].copy(), None
    if options.prune:
        test, classes, column = draft.nodes["bits"], _class_bits(pruning), pruning.rules.column_bits
        asked = math.log2(CONFIDENCE / (options.confidence or CONFIDENCE))
        rate, common = 1.0, column + asked + PROOF_BITS
        if len(_leaves(draft, bits, test + classes + common)) > 1:
            rate, common = RATE, RATE * column + asked
            if pruning.rules.of_quantity:
                common += MEAN_BITS
            else:
                # Where a tree explains much and leaves much to chance, a small split adds a leaf
                # to read and next to nothing to the answers.
                left = bits[_leaves(draft, bits, rate * test + classes + common)].sum()
                detail = math.log2(1 + max(bits[0] - left, 0) * left / bits[0] / DETAIL_BITS)
                common += min(detail, MOST_DETAIL)
        as_subtree = prune_by(
            draft, bits, TIE, "bits", pruning.log, rate * test + classes + common
        )[0]
        if pruning.log:
            pruning.log[:] = [replace(verdict, rate=rate, common=common) for verdict in pruning.log]
    if options.max_leaf_nodes:
        price = error_price(options, draft.counts_of(0))
        losses = with_errors(impurities_of(pruning), draft, price)
        scale = weights_of(pruning)[0] / (losses[0] or 1) if pruning.rules.of_quantity else 1
        keep_cheapest(draft, options.max_leaf_nodes, losses * scale, pruning.log)
    if not draft.nodes["n_children"][0]:
        draft.notes = (
            f"The tree is one leaf: {_why_one_leaf(pruning, root, bits[0], as_subtree)}",
        )


def root_pays(pruning: Pruning) -> bool:
    """Whether the first test alone shows that there is something to find."""
    draft = pruning.draft
    if not draft.nodes["n_children"][0]:
        return False
    first = int(draft.nodes["first_child"][0])
    stump = draft.taken(np.array([0, first, first + 1]))
    stump.nodes["first_child"][0] = 1
    stump.make_leaves(np.array([1, 2]))
    bits = bits_of(pruning := replace(pruning, draft=stump))
    return bool(bits[0] - bits[1:].sum() > bits_to_name(pruning)[0] + PROOF_BITS)


def error_price(options: Options, counts: Floats) -> float:
    """In bits. A small tree that looks ahead also pays for errors, so that its answers are right.

    Where one class is rare, errors say little and their price is low. `counts` are the root's.
    """
    if options.of_quantity or not (options.lookahead and options.limits_size):
        return 0.0
    return ERROR_BITS * min(1 - float(counts.max() / counts.sum()), 0.5)


def with_errors(bits: Floats, draft: Draft, price: float) -> Floats:
    return bits + price * draft.weights_and_errors()[1] if price else bits


def bits_to_name(pruning: Pruning) -> Floats:
    """(nodes,) each split's column, its test, and how it sorts the classes."""
    bits: Floats = pruning.draft.nodes["bits"] + pruning.rules.column_bits + _class_bits(pruning)
    return bits


def bits_of(pruning: Pruning) -> Floats:
    """(nodes,) what it takes to tell the target in each node's rows, if that is a leaf.

    For a quantity only differences count: it is what the splits below a node would save.
    """
    if not pruning.rules.of_quantity:
        return impurities_of(pruning)
    draft = pruning.draft
    at, left, right = _splits(draft)
    bits = np.zeros(len(draft.nodes))
    bits[at] = saved_bits(draft.moments[left], draft.moments[right], draft.moments[0, SPREAD])
    add_to_ancestors(draft.nodes, bits)
    return bits


def saved_bits(left: Floats, right: Floats, spread: float) -> Floats:
    """By splits with these moments on each side: n/2 · log₂(1 + t²/n).

    With the pooled t that is n/2 · log₂(squared error before / after). Welch's t stands in if it is
    lower, so that one wild value does not pass for a group. `spread` is the whole table's.
    """
    (a, b), scale = (left[:, WEIGHT], right[:, WEIGHT]), spread or 1.0
    low, high = ((side[:, SPREAD] / scale) ** 2 + FINEST for side in (left, right))
    error = np.maximum(low / b + high / a, low / a + high / b)
    t_squared = ((left[:, MEAN] - right[:, MEAN]) / scale) ** 2 / error
    bits: Floats = (a + b) / 2 * np.log2(1 + t_squared / (a + b))
    return bits


def _leaves(draft: Draft, bits: Floats, per_split: Floats) -> Ints:
    """Those that pruning at these costs would leave."""
    trial = draft.taken()
    prune_by(trial, bits, TIE, "bits", None, per_split)
    kept = trial.reachable()
    leaves: Ints = kept[trial.nodes["n_children"][kept] == 0]
    return leaves


def _why_one_leaf(pruning: Pruning, root: Record, as_leaf: float, as_subtree: float | None) -> str:
    reasons = {
        PURE: "every row has the same target.",
        TOO_LIGHT: "there are too few rows for two branches.",
        TOO_DEEP: "the limit on its size allows no more.",
    }
    counts = as_classes(pruning.draft.counts_of(0), pruning.rules)
    if reason := reasons.get(reason_to_stop(counts, 0, pruning.rules)):
        return reason
    if not root["n_children"] or as_subtree is None:
        return "no test tells more about the target than chance would, with so many to choose from."
    return (
        f"the best test, on {pruning.schema.attributes[root['column']].name}, saves "
        f"{as_subtree - as_leaf:.1f} bits too few to rule out chance. --no-prune shows it."
    )


def shrink(pruning: Pruning) -> None:
    """Two children lean on their parent as far as chance could account for their difference.

    If it could account for a share d of the bits saved, the difference shrinks by about d, as in
    the estimator of James and Stein (1961).
    """
    draft = pruning.draft
    at, left, right = _splits(draft)
    bits, weight = bits_of(pruning), weights_of(pruning)
    saved = np.maximum(bits[at] - bits[left] - bits[right], TIE)
    freedom = 1 if pruning.rules.of_quantity else draft.nodes["n_held"][at] - 1
    by_chance = _BY_CHANCE * (draft.nodes["bits"][at] + pruning.rules.column_bits + freedom)
    doubt = np.minimum(by_chance / saved, _MOST_DOUBT)
    rows = _LEAST_ROWS + weight[left] * weight[right] / weight[at] * doubt / (1 - doubt)
    draft.shrinkage = np.zeros(len(bits))
    draft.shrinkage[left] = draft.shrinkage[right] = np.round(rows, 2)  # as the working shows it


def _splits(draft: Draft) -> tuple[Ints, Ints, Ints]:
    """The nodes that are split, and their two children."""
    at = draft.reachable()
    at = at[draft.nodes["n_children"][at] > 0]
    return at, draft.nodes["first_child"][at], draft.nodes["first_child"][at] + 1


def _class_bits(pruning: Pruning) -> Floats:
    """For each split of over two classes, what it takes to say how it sorts them.

    With many classes, chance alone gives a small branch few of them, which would look like gain.
    """
    draft = pruning.draft
    bits, n_classes = np.zeros(len(draft.nodes)), draft.n_classes
    if n_classes <= 2:
        return bits
    held = draft.nodes["n_held"]
    at = np.flatnonzero((draft.nodes["n_children"] > 0) & (held > 2))
    left, right = (held[draft.nodes["first_child"][at] + side] for side in (0, 1))
    # The classes on both sides, only on the left, and only on the right.
    sizes = [left + right - held[at], held[at] - right, held[at] - left]
    log_factorial = np.append(0, np.log2(np.arange(1, n_classes + 1)).cumsum())
    ways = log_factorial[held[at]] - log_factorial[sizes].sum(axis=0)
    bits[at] = ways + CLASS_BITS * np.maximum(sizes[0] - 2, 0)
    return bits
