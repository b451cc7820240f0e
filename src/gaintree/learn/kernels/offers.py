"""Each column's offer, from its counts."""

import math

from gaintree.arrays import Floats, Ints, Record
from gaintree.count.kernels.tallies import (
    add_up,
    clear,
    end_of_rank,
    rank_of,
    total_of,
)
from gaintree.engine import kernel
from gaintree.learn.kernels.criterion import (
    ENTROPY,
    impurity,
    impurity_of_two,
    n_log_n,
    quickest,
    remainder,
)
from gaintree.learn.kernels.cuts import Cut, Goal, best_cut, count_cuts, mark_blocks
from gaintree.learn.kernels.records import Rules, Search
from gaintree.learn.kernels.subsets import MOST_TRIED_WHOLE, best_subset
from gaintree.learn.kernels.values import impurity_apart, tabulate
from gaintree.model.family import OWN_BRANCH, ROUTED, SPREAD
from gaintree.model.tree import LEAF, MISSING, MULTIWAY, SHARED, STOPS, SUBSET, THRESHOLD

# C4.5 (Quinlan, 1993) asks each side of a cut for a tenth of the mean class weight, up to 25.
SIDE_SHARE = 0.1
SIDE_CAP = 25.0

# Why a node is a leaf. One with only futile errors passes as PURE.
SPLITS, PURE, TOO_LIGHT, TOO_DEEP = range(4)


@kernel
def reason_to_stop(counts: Floats, depth: int, rules: Rules) -> int:
    weight = majority = 0.0
    for count in counts:
        weight += count
        majority = max(majority, count)
    if weight - majority < max(rules.tie, rules.futile_errors):
        return PURE
    if weight < 2 * rules.min_leaf - rules.tie:
        return TOO_LIGHT
    return TOO_DEEP if depth >= rules.max_depth else SPLITS


@kernel
def make_offer(
    tallies: Ints,
    weights: Floats,
    total: Floats,
    column: Record,
    rival: float,
    rules: Rules,
    search: Search,
    offer: Record,
) -> None:
    """Fill `offer` from a column's tallies. One that cannot gain `rival` may be left unfinished."""
    offer["test"], offer["valid"], offer["n_listed"], offer["n_cuts"] = LEAF, False, 0, 0
    offer["low"], offer["high"], offer["bits"], offer["charge"] = 0, 0, 0.0, 0.0
    offer["n_rare"] = 0
    if rank_of(tallies[0]) == rank_of(tallies[-1]) or 0 <= rules.root != offer["column"]:
        return
    n_blank = end_of_rank(tallies, 0, 0)
    offer["saw_blanks"] = n_blank > 0
    clear(search.blank)
    add_up(tallies[:n_blank], weights, search.blank)
    for c in range(len(total)):
        search.known[c] = total[c] - search.blank[c]

    if not column["nominal"] or (column["ordered"] and not rules.multiway):
        _offer_threshold(tallies[n_blank:], weights, total, rival, rules, search, offer)
        if column["nominal"] and offer["test"] == THRESHOLD:
            _list_runs(column, search, offer)
        return
    is_pooled = rules.rare_weight > 0 and column["n_values"] > MOST_TRIED_WHOLE
    lightest = rules.rare_weight - rules.tie if is_pooled else 0.0
    counted = tallies[n_blank if rules.blanks == SPREAD else 0 :]
    n_values, offer["n_rare"] = tabulate(counted, weights, lightest, search)
    if rules.multiway:
        _offer_multiway(n_values, total, column, rules, search, offer)
        return
    if n_values > 1:
        _offer_subset(n_values, total, column, rival, rules, search, offer)
    if offer["n_rare"] and n_blank:
        _offer_missing(total, rules, search, offer)


@kernel
def _list_runs(column: Record, search: Search, offer: Record) -> None:
    """Turn a cut on ordered categories into a subset test. A gap's values join the nearer side."""
    offer["test"], offer["n_listed"] = SUBSET, column["n_values"]
    for code in range(column["n_values"]):
        is_above = 2 * (code + 1) > offer["low"] + offer["high"]
        search.subsets[column["subset_start"] + code] = 2 * code + is_above


@kernel
def _offer_missing(total: Floats, rules: Rules, search: Search, offer: Record) -> None:
    """Rare values tell nothing one by one, but having any may. It replaces a weaker offer."""
    weight, blank, criterion = total_of(total), total_of(search.blank), rules.criterion
    gained = impurity(total, criterion) - remainder(search.blank, total, criterion)
    gained *= search.unit[0]
    to_beat = offer["gain"] if offer["valid"] else 0.0
    is_large_enough = min(blank, weight - blank) >= rules.min_leaf - rules.tie
    if is_large_enough and gained / weight > to_beat + rules.tie:
        offer["n_children"], offer["blank_branch"], offer["n_listed"] = 2, 1, 0
        _charge(offer, 0.0, weight)
        split = impurity_of_two(blank, weight - blank, ENTROPY)
        _score(offer, MISSING, gained, split, weight, rules.tie)


@kernel
def _charge(offer: Record, bits: float, weight: float) -> None:
    offer["bits"], offer["charge"] = bits, bits / weight


@kernel
def _ceiling(before: float, offer: Record, rival: float, unit: float, rules: Rules) -> float:
    """A test with a higher remainder cannot win. `rival` is times weight."""
    return math.inf if rules.thorough else before - (offer["bits"] + rival) / unit


@kernel
def _score(
    offer: Record, test: int, gained: float, split: float, weight: float, tie: float
) -> None:
    """`gained` and `split` are impurity removed and split information, times weight."""
    offer["test"] = test
    offer["plain_gain"] = gained / weight if gained > tie else 0.0
    offer["gain"] = offer["plain_gain"] - offer["charge"]
    offer["split_information"] = split / weight
    offer["ratio"] = offer["gain"] * weight / split if split > tie else 0.0
    offer["valid"] = offer["gain"] >= tie or offer["charge"] == 0


@kernel
def _offer_threshold(
    tallies: Ints,
    weights: Floats,
    total: Floats,
    rival: float,
    rules: Rules,
    search: Search,
    offer: Record,
) -> None:
    """`tallies` are the known ones."""
    weight, blank = total_of(total), total_of(search.blank)
    criterion = quickest(rules.criterion, rules.whole, weight)
    routed = rules.blanks == ROUTED and blank > 0
    # `cut_counts` are those that the cut divides, and `aside` is the impurity of the others.
    cut_counts = total if routed else search.known
    aside = impurity(search.blank, criterion) if rules.blanks == OWN_BRANCH else 0.0
    before = impurity(search.known if rules.blanks == SPREAD else total, criterion) - aside

    offer["min_side"] = rules.min_leaf
    if rules.scaled_sides:
        scaled = min(SIDE_SHARE * total_of(cut_counts) / search.n_classes, SIDE_CAP)
        offer["min_side"] = max(rules.min_leaf, scaled)
    min_side, unit = offer["min_side"] - rules.tie, search.unit[0]
    if rules.cut_charge or rules.thorough:
        offer["n_cuts"] = count_cuts(tallies, weights, min_side)
        n_tests = 2 * offer["n_cuts"] + 1 if routed else max(offer["n_cuts"], 1)
        _charge(offer, rules.cut_charge * math.log2(n_tests), weight)
    ceiling = _ceiling(before, offer, rival * weight, unit, rules)
    uncut = impurity(cut_counts, criterion) if rules.blanks == OWN_BRANCH else before
    goal = Goal(min_side, uncut, ceiling, rules.tie * weight / unit, criterion)
    if ceiling < -goal.tolerance and rules.blanks == SPREAD:
        return
    to_beat = before if rules.needs_gain else math.inf
    cut, blank_branch = _cut_with_blanks(
        tallies, weights, cut_counts, to_beat, routed, goal, search
    )

    if rules.blanks != SPREAD and blank > 0 and min_side <= blank <= weight - min_side:
        apart = impurity(search.known, criterion) + impurity(search.blank, criterion) - aside
        # Beside a branch of their own, a cut must add something to setting the blanks apart.
        if apart < cut.remainder + (-goal.tolerance if routed else goal.tolerance):
            offer["n_children"], offer["blank_branch"] = 2, 1
            split = impurity_of_two(blank, weight - blank, ENTROPY)
            _score(offer, MISSING, (before - apart) * unit, split, weight, rules.tie)
            return
    if cut.at:
        offer["low"], offer["high"] = rank_of(tallies[cut.at - 1]), rank_of(tallies[cut.at])
        offer["n_children"], offer["blank_branch"] = 2, blank_branch
        third = 0.0 if routed else blank
        right = weight - cut.left - third
        if rules.blanks != ROUTED:
            _place_blanks(offer, rules)
        elif not routed:
            offer["blank_branch"] = heavier_branch(cut.left, weight, rules)
        split = n_log_n(weight) - n_log_n(cut.left) - n_log_n(right) - n_log_n(third)
        _score(offer, THRESHOLD, (before - cut.remainder) * unit, split, weight, rules.tie)
        offer["valid"] &= rules.blanks == SPREAD or third == 0 or third >= min_side


@kernel
def _cut_with_blanks(
    tallies: Ints,
    weights: Floats,
    total: Floats,
    to_beat: float,
    routed: bool,
    goal: Goal,
    search: Search,
) -> tuple[Cut, int]:
    """The best cut, and the branch of its blanks. If `routed`, they are tried on each side."""
    n_blocks = mark_blocks(tallies, weights, goal.criterion, search)
    best, blank_branch = Cut(0, to_beat, 0.0), 1
    for route in range(2 if routed else 1):
        if route:
            for block in range(n_blocks + (n_blocks > 1)):
                for c in range(len(total)):
                    search.block_left[block, c] += search.blank[c]
        cut = best_cut(tallies, weights, n_blocks, total, best.remainder, goal, search)
        if cut.at:
            best, blank_branch = cut, 1 - route
    return best, blank_branch


@kernel
def heavier_branch(left: float, weight: float, rules: Rules) -> int:
    """Of two, for the blanks that a node did not see. The first wins a tie."""
    return int(weight - left > left + rules.tie * weight)


@kernel
def _place_blanks(offer: Record, rules: Rules) -> None:
    offer["blank_branch"] = SHARED if rules.blanks == SPREAD else STOPS
    if rules.blanks == OWN_BRANCH and offer["saw_blanks"]:
        offer["blank_branch"] = offer["n_children"]
        offer["n_children"] += 1


@kernel
def _offer_multiway(
    n_values: int, total: Floats, column: Record, rules: Rules, search: Search, offer: Record
) -> None:
    weight, spread = total_of(total), rules.blanks == SPREAD
    criterion = quickest(rules.criterion, rules.whole, weight)
    before = impurity(search.known if spread else total, criterion)
    gained = before - impurity_apart(n_values, criterion, search)
    split = n_log_n(weight) - (n_log_n(total_of(search.blank)) if spread else 0.0)
    n_heavy = 0
    for branch in search.value_weight[:n_values]:
        split -= n_log_n(branch)
        n_heavy += branch >= rules.min_leaf - rules.tie
    offer["n_children"], offer["min_side"] = column["n_values"], rules.min_leaf
    _place_blanks(offer, rules)
    _score(offer, MULTIWAY, gained, split, weight, rules.tie)
    offer["valid"] = n_heavy >= (2 if spread else n_values)


@kernel
def _offer_subset(
    n_values: int,
    total: Floats,
    column: Record,
    rival: float,
    rules: Rules,
    search: Search,
    offer: Record,
) -> None:
    """Blanks, with any rare values, are one more value: the table's first."""
    weight, unit = total_of(total), search.unit[0]
    tolerance, min_side = rules.tie * weight / unit, rules.min_leaf - rules.tie
    offer["min_side"] = rules.min_leaf
    criterion = quickest(rules.criterion, rules.whole, weight)
    before, apart = impurity(total, criterion), impurity_apart(n_values, criterion, search)
    if rules.subset_charge and column["n_values"] > rules.free_values:
        # There are 2**(values - 1) - 1 ways to make two groups.
        bits = n_values - 1 + math.log2(1 - 0.5 ** min(n_values - 1, 60))
        if rules.criterion != ENTROPY and not rules.of_quantity:
            bits *= before / impurity(total, ENTROPY)
        _charge(offer, rules.subset_charge * bits, weight)
    # Two groups can do no better than a branch for each value.
    ceiling = _ceiling(before, offer, rival * weight, unit, rules) + 2 * tolerance
    if apart > ceiling:
        return
    best = best_subset(n_values, total, min_side, tolerance, criterion, search)
    if best >= ceiling:
        return
    # The first known value takes the first branch.
    first, sides, right = int(offer["saw_blanks"] or offer["n_rare"] > 0), search.value_side, 0.0
    listed = search.subsets[column["subset_start"] :]
    for value in range(n_values):
        branch = sides[value] ^ sides[first]
        right += branch * search.value_weight[value]
        if value >= first:
            listed[value - first] = (search.value_rank[value] - 1) * 2 + branch
    offer["n_listed"], offer["n_children"] = n_values - first, 2
    heavier = heavier_branch(weight - right, weight, rules)
    offer["blank_branch"] = sides[0] ^ sides[1] if first else heavier
    split = impurity_of_two(right, weight - right, ENTROPY)
    _score(offer, SUBSET, (before - best) * unit, split, weight, rules.tie)
