"""The choice among a node's offers."""

import math

from gaintree.arrays import Array, Floats
from gaintree.count.kernels.tallies import total_of
from gaintree.engine import entry, kernel
from gaintree.engine.types import Float64s, Int64s, Writable
from gaintree.learn.kernels.offers import make_offer
from gaintree.learn.kernels.records import ColumnRecords, Rules, Search

AVERAGE_SLACK = 1e-3  # C4.5 lets a test compete from a little under the average gain


@kernel
def average_gain(offers: Array, columns: Array) -> float:
    """Of the valid offers, without those on many-valued columns if any other is left."""
    sum_all = sum_few = 0.0
    n_all = n_few = 0
    for offer in offers:
        if offer["valid"]:
            sum_all += offer["gain"]
            n_all += 1
            if not columns[offer["column"]]["many_valued"]:
                sum_few += offer["gain"]
                n_few += 1
    return sum_few / n_few if n_few else sum_all / max(n_all, 1)


@kernel
def price(total: Floats, rules: Rules) -> float:
    """The gain that a node's best offer needs: the column's name, times the majority's lead.

    Where the classes are close, a weak split may open the way to a strong one. Where one class
    is far ahead, weak splits only follow the noise.
    """
    if rules.of_quantity:
        return rules.column_bits / 2 / total_of(total)
    first = second = 0.0
    for count in total:
        first, second = max(first, count), max(second, min(first, count))
    return rules.column_bits * (first - second) / total_of(total) ** 2


@kernel
def gate(offers: Array, columns: Array, total: Floats, rules: Rules) -> float:
    """The gain that an offer needs, to compete on gain ratio."""
    if not rules.near_best:
        return average_gain(offers, columns) - AVERAGE_SLACK
    best = 0.0
    for offer in offers:
        if offer["valid"]:
            best = max(best, offer["gain"])
    needed = price(total, rules) - rules.tie
    return needed if best < needed else rules.near_best * best - rules.tie


@kernel
def choose(offers: Array, columns: Array, total: Floats, rules: Rules) -> int:
    """The position of the winning offer, or -1. The first wins ties."""
    least = gate(offers, columns, total, rules) if rules.by_ratio else -math.inf
    winner, best = -1, 0.0 if rules.needs_gain else -math.inf
    for i in range(len(offers)):
        if offers[i]["valid"] and offers[i]["gain"] >= least:
            score = offers[i]["ratio"] if rules.by_ratio else offers[i]["gain"]
            if score > best + rules.tie:
                winner, best = i, score
    return winner


@entry
def score_counts(
    tallies: Int64s,
    weights: Float64s,
    bounds: Int64s,
    scored: Int64s,
    total: Float64s,
    columns: ColumnRecords,
    rules: Rules,
    search: Writable[Search],
) -> int:
    """Offer and choose from counts made elsewhere. Column scored[i] lies at bounds[i:i + 2]."""
    for i in range(len(scored)):
        offer, own = search.offers[i], tallies[bounds[i] : bounds[i + 1]]
        offer["column"] = scored[i]
        make_offer(own, weights, total, columns[scored[i]], 0.0, rules, search, offer)
    return choose(search.offers[: len(scored)], columns, total, rules)
