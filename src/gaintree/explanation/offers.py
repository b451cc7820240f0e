"""The scorer's decision at a node, as splits. Their gains, charges and ratios are its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from msgspec import structs

from gaintree.arrays import Ints, Record
from gaintree.count.counts import ColumnCounts
from gaintree.explanation.splits import Workbench
from gaintree.explanation.working import Detail, Offer, Split, Standing, Test
from gaintree.learn.kernels.records import Rules
from gaintree.learn.routing import branches_of
from gaintree.learn.scorer import Decision, ranks_of
from gaintree.model.clauses import Clause, among
from gaintree.model.family import SPREAD
from gaintree.model.tree import LEAF, MISSING, MULTIWAY, SUBSET

_STANDINGS = get_args(Standing)


def explain_decision(
    decision: Decision, benches: Sequence[Workbench], rules: Rules, detail: Detail
) -> tuple[tuple[Split, ...], int]:
    """The best few splits, and the number of columns that tie with the winner."""
    scores = decision.offers["ratio" if rules.by_ratio else "gain"].tolist()
    standings = [_standing(decision, i, b.column, scores, rules) for i, b in enumerate(benches)]

    def order(i: int) -> tuple[int, float]:
        score = scores[i] if standings[i] in ("lower", "below gate") else decision.offers[i]["gain"]
        return _STANDINGS.index(standings[i]), 0 if standings[i] == "tied" else -round(score, 9)

    splits = []
    for i in sorted(range(len(scores)), key=order)[: detail.columns]:
        bench, offer = benches[i], decision.offers[i]
        n_values = 0
        if offer["test"] == SUBSET and not bench.column.attribute.ordered:
            n_values = int(offer["n_listed"]) + bool(offer["saw_blanks"] or offer["n_rare"])
        figures = map(float, offer[["min_side", "bits", "charge", "gain", "plain_gain"]].item())
        terms = Offer(int(offer["n_cuts"]), n_values, int(offer["n_rare"]), *figures)
        if offer["test"] == LEAF or standings[i] == "one value":
            splits.append(Split(bench.name, bench.position, "none", standings[i], offer=terms))
            continue
        split = _branches(bench, offer, decision.subsets[i], rules)
        # With blanks on one side, other thresholds of the same gain are not looked for.
        if i == decision.winner and split.threshold and not _takes_blanks(offer):
            ties = bench.ties(int(offer["low"]) - 1, float(offer["min_side"]))
            split = replace(split, tied_thresholds=ties)
        gain = split.gain if rules.of_quantity else float(offer["plain_gain"])
        splits.append(
            replace(
                split,
                standing=standings[i],
                score=scores[i] if rules.by_ratio else gain,
                gain=gain,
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
    if counts.n_values + (rules.blanks != SPREAD and bool(counts.blank.any())) < 2:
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


def _takes_blanks(offer: Record) -> bool:
    return bool(offer["saw_blanks"] and 0 <= offer["blank_branch"] < 2)


def _branches(bench: Workbench, offer: Record, listed: Ints, rules: Rules) -> Split:
    column, is_spread = bench.column, rules.blanks == SPREAD
    if offer["test"] == MULTIWAY:
        return bench.by_value(not is_spread)
    blank_branch, missing = int(offer["blank_branch"]), Clause(bench.name, "is missing")
    branch = branches_of(ranks_of(column), offer["test"], offer["low"], blank_branch, listed)
    test: Test
    if offer["test"] == MISSING:
        test, clauses = "missing", [Clause(bench.name, "is not missing"), missing]
    elif offer["test"] == SUBSET:
        groups = [column.cells[branch == side].tolist() for side in (0, 1)]
        test, most = "subset", bench.detail.values
        clauses = [among(column.attribute, g, True, most) if g else missing for g in groups]
    else:
        test, clauses = "threshold", bench.sides(bench.threshold(int(offer["low"]) - 1))
    if is_spread or not column.blank.any():
        return bench.by_groups(test, clauses, branch)
    if blank_branch == len(clauses):
        clauses.append(missing)
    elif clauses[blank_branch] != missing:
        clauses[blank_branch] = structs.replace(clauses[blank_branch], or_missing=True)
    return bench.by_groups(test, clauses, branch, blank_branch)
