"""The scorer's decision at a node, as splits. Their gains, charges and ratios are its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from gaintree.arrays import Ints
from gaintree.explanation.counting import RankedColumn
from gaintree.explanation.splits import Cuts, by_clauses, by_value, sides, without_blanks
from gaintree.explanation.working import Clause, Detail, Offer, Split, Standing, Test
from gaintree.learn.kernels.records import Rules
from gaintree.learn.scorer import ColumnCounts, Decision
from gaintree.model.family import SPREAD
from gaintree.model.tree import LEAF, MISSING, MULTIWAY, SUBSET

Record = Any
_STANDINGS = get_args(Standing)


def explain_decision(
    decision: Decision,
    columns: Sequence[RankedColumn],
    counted: Sequence[ColumnCounts],
    rules: Rules,
    detail: Detail,
) -> tuple[tuple[Split, ...], int]:
    """The best few splits, and the number of columns that tie with the winner."""
    scores = decision.offers["ratio" if rules.by_ratio else "gain"].tolist()
    standings = [_standing(decision, i, counted[i], scores, rules) for i in range(len(scores))]

    def order(i: int) -> tuple[int, float]:
        score = scores[i] if standings[i] in ("lower", "below gate") else decision.offers[i]["gain"]
        return _STANDINGS.index(standings[i]), 0 if standings[i] == "tied" else -round(score, 9)

    splits = []
    for i in sorted(range(len(scores)), key=order)[: detail.columns]:
        column, offer = columns[i], decision.offers[i]
        n_values = int(offer["n_listed"] + offer["saw_blanks"]) if offer["test"] == SUBSET else 0
        figures = (float(offer[name]) for name in ("min_side", "bits", "charge", "gain"))
        terms = Offer(int(offer["n_cuts"]), n_values, *figures)
        if offer["test"] == LEAF or standings[i] == "one value":
            splits.append(Split(column.name, i, "none", standings[i], offer=terms))
            continue
        split = _branches(column, counted[i], offer, decision.subsets[i], rules)
        if i == decision.winner and split.threshold:
            split = replace(split, tied_thresholds=_ties(column, counted[i], offer, rules))
        splits.append(
            replace(
                split,
                standing=standings[i],
                score=scores[i],
                gain=float(offer["plain_gain"]),
                split_information=float(offer["split_information"]),
                gain_ratio=float(offer["ratio"]),
                offer=terms,
            )
        )
    return tuple(splits), standings.count("tied")


def _standing(
    decision: Decision, i: int, counts: ColumnCounts, scores: Sequence[float], rules: Rules
) -> Standing:
    offer = decision.offers[i]
    if i == decision.winner:
        return "winner"
    ranks = counts.ranks[counts.ranks > 0] if rules.blanks == SPREAD else counts.ranks
    if not len(ranks) or ranks[0] == ranks[-1]:
        return "one value"
    if offer["test"] == LEAF:
        return "no cut" if offer["n_cuts"] else "too small"
    if not offer["valid"]:
        return "charged out" if offer["charge"] and offer["gain"] < rules.tie else "too small"
    if decision.winner is None:
        return "below price" if decision.price and offer["gain"] > 0 else "lower"
    if decision.gate is not None and offer["gain"] < decision.gate:
        return "below gate"
    return "tied" if scores[i] >= scores[decision.winner] - rules.tie else "lower"


def _branches(
    column: RankedColumn, counts: ColumnCounts, offer: Record, listed: Ints, rules: Rules
) -> Split:
    blanks = np.zeros(column.n_classes)
    if rules.blanks == SPREAD:
        counts, blanks = without_blanks(column, counts)
    if offer["test"] == MULTIWAY:
        return by_value(column, counts, blanks, rules.gini)

    blank, blank_branch = counts.ranks == 0, int(offer["blank_branch"])
    missing = Clause(column.name, "is missing")
    test: Test
    if offer["test"] == MISSING:
        test, branch = "missing", blank
        clauses = [Clause(column.name, "is not missing"), missing]
    elif offer["test"] == SUBSET:
        groups = [listed[listed & 1 == side] >> 1 for side in (0, 1)]
        test, branch = "subset", np.isin(counts.ranks - 1, groups[1])
        clauses = [column.clause("in", group) for group in groups]
    else:
        test, branch = "threshold", counts.ranks > offer["low"]
        clauses = sides(column, column.threshold(offer["low"], offer["high"]))
    if blank.any() and blank_branch == len(clauses):
        clauses.append(missing)
    elif blank.any() and clauses[blank_branch] != missing:
        clauses[blank_branch] = replace(clauses[blank_branch], or_missing=True)
    table = column.table(counts, np.where(blank, blank_branch, branch), len(clauses))
    return by_clauses(column, test, clauses, table, blanks, rules.gini)


def _ties(
    column: RankedColumn, counts: ColumnCounts, offer: Record, rules: Rules
) -> tuple[str, ...]:
    """Other thresholds with the winner's gain. With blanks on one side, they are not looked for."""
    known, blanks = without_blanks(column, counts)
    if blanks.any() and 0 <= offer["blank_branch"] < 2:
        return ()
    cuts = Cuts(column, known, rules.gini)
    return cuts.ties(int(np.searchsorted(cuts.ranks, offer["low"])), float(offer["min_side"]))
