"""The figures along a calculation, by the names that books give them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaintree.arrays import Floats
from gaintree.errors import UsageError
from gaintree.explanation.working import Branch, Split, WorkedMeasure, Working
from gaintree.measures.impurity import ratio, shares

_DUST = 1e-12
# What the fall in each impurity is called.
FALLS = {
    **{"entropy": "gain", "gini": "gini_gain", "error": "error_reduction"},
    **{"variance": "variance_reduction", "sd": "sd_reduction"},
}
_NAMES = {
    "impurity": "parent before s es hs",
    "entropy": "e h",
    "gini": "giniimpurity",
    "error": "misclassificationerror",
    "variance": "var",
    "sd": "std standarddeviation",
    "remainder": "conditionalentropy weightedentropy expectedentropy averageentropy after",
    "fall": "gain informationgain ig mutualinformation reduction",
    "sd_reduction": "sdr",
    "split_information": "splitinfo intrinsicinformation intrinsicinfo intrinsicvalue",
    "gain_ratio": "ratio",
    "chi_square": "chi2 statistic",
    "p_value": "p",
    "freedom": "df degreesoffreedom",
}
_KNOWN_AS = {other: name for name, others in _NAMES.items() for other in others.split()}
# The measure whose working has a step, for when none is named.
_SHOWN_BY: dict[str, WorkedMeasure] = {
    **dict.fromkeys(("splitinformation", "gainratio"), "gain_ratio"),
    **dict.fromkeys(("gini", "ginigain"), "gini"),
    **dict.fromkeys(("error", "errorreduction"), "error"),
    **dict.fromkeys(("chisquare", "pvalue", "freedom"), "chi_square"),
    **dict.fromkeys(("sd", "sdreduction"), "sd"),
}
_OF_SUBSET = re.compile(
    r"(?:entropy|gini|error|var|variance|sd|[eh])\s*(?:\((.*)\)| (?:of )?(.*))", re.I
)


class Step(NamedTuple):
    name: str
    value: float
    branch: int | None = None  # whose impurity it is


def split_of(working: Working) -> Split | None:
    return next(iter(working.nodes[0].splits), None)


def steps_of(working: Working) -> Iterator[Step]:
    """Of a working with at most one column. The last is its result."""
    node, split, impurity = working.nodes[0], split_of(working), working.impurity
    if node.moments:
        yield Step("mean", node.moments.mean)
    if split and (test := split.chi_square):
        yield Step("freedom", test.freedom)
        yield from [] if test.p_value is None else [Step("p_value", test.p_value)]
        yield Step("chi_square", test.statistic)
        return
    yield Step(impurity, node.impurity)
    if split is None:
        return
    yield from (Step(impurity, b.impurity, i) for i, b in enumerate(split.branches) if not b.pooled)
    yield Step("remainder", split.remainder)
    of_ratio = [
        Step("split_information", split.split_information),
        Step("gain_ratio", split.gain_ratio),
    ]
    yield from of_ratio if working.by == "gain" else ()
    yield Step(FALLS[impurity], split.gain)
    yield from of_ratio if working.by == "gain_ratio" else ()
    if split.chance:
        yield Step("expected_gain", split.chance.expected_gain)
        yield Step("adjusted_gain", split.chance.adjusted_gain)


def measure_showing(name: str) -> WorkedMeasure | None:
    return _SHOWN_BY.get(_key(_KNOWN_AS.get(_key(name), name)))


def find_step(working: Working, name: str) -> Step:
    """With no name, the result."""
    steps, split = list(steps_of(working)), split_of(working)
    if not name:
        return steps[-1]
    wanted = _KNOWN_AS.get(_key(name), name)
    wanted = {"impurity": working.impurity, "fall": FALLS[working.impurity]}.get(wanted, wanted)
    inside = found[1] or found[2] if (found := _OF_SUBSET.fullmatch(name)) else name
    subsets = [(s, split.branches[s.branch]) for s in steps if split and s.branch is not None]
    matches = [
        *(
            step
            for step, branch in subsets
            if name in branch.clause.values and branch.clause.relation == "="
        ),
        *(step for step in steps if step.branch is None and _key(step.name) == _key(wanted)),
        *(step for step, branch in subsets if {_bare(name), _bare(inside)} & _names_of(branch)),
        *(step for i, (step, _) in enumerate(subsets, 1) if _key(inside) in (f"s{i}", str(i))),
    ]
    if matches:
        return matches[0]
    known = ", ".join(step.name for step in steps if step.branch is None)
    more = ", and a subset by its value or as S1" if subsets else ""
    hint = "--by chooses the measure." if split else "A column's steps need --attribute."
    raise UsageError(f"There is no step {name!r} to check. There are: {known}{more}. {hint}")


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _bare(text: str) -> str:
    return "".join(text.casefold().replace("≤", "<=").split())


def _names_of(branch: Branch) -> set[str]:
    outcome = branch.clause.outcome.removeprefix("= ")
    return set(map(_bare, (outcome, f"S_{outcome}", str(branch.clause))))


def by_hand(working: Working, step: Step, decimals: int, depth: int) -> float:
    """A step if these are rounded: at depth 0 each impurity, at 1 the remainder too, at 2 each
    term, and at 3 each share and log.
    """

    def kept(values: Floats | float, at: int = 0) -> Floats:
        exact = np.asarray(values, np.float64)
        return np.round(exact * (1 + _DUST), decimals) if at <= depth else exact

    def impurity(counts: Floats, exact: Floats | float, name: str = working.impurity) -> Floats:
        p = kept(shares(counts), 3)
        if name == "gini":
            return kept(1 - kept(p * p, 2).sum(axis=-1))
        if name == "entropy":
            return kept(-kept(p * kept(np.log2(np.where(p > 0, p, 1)), 3), 2).sum(axis=-1))
        return kept(exact)

    node, split = working.nodes[0], split_of(working)
    if step.name == working.impurity and step.branch is None:
        return float(impurity(np.array(node.counts), node.impurity))
    if split is None or not split.branches:
        return step.value
    table = np.array([branch.counts for branch in split.branches])
    sizes, pooled = table.sum(axis=1), [branch.pooled for branch in split.branches]
    if step.name == "chi_square" and not any(pooled):
        expected = kept(np.outer(sizes, shares(table.sum(axis=0))), 1)
        return float(kept(ratio((table - expected) ** 2, expected), 0).sum())
    exact = np.array([branch.impurity for branch in split.branches])
    parts = np.where(pooled, exact, impurity(table, exact))
    remainder = kept(kept(kept(shares(sizes), 3) * parts, 2).sum(), 1)
    known = kept(sizes.sum() / sum(node.counts), 3)
    gain = float((impurity(table.sum(axis=0), split.impurity) - remainder) * known)
    with_blanks = np.append(sizes, sum(split.blanks))
    below = float(impurity(with_blanks, split.split_information, "" if any(pooled) else "entropy"))
    results = {
        working.impurity: float(parts[step.branch or 0]),
        "remainder": float(remainder),
        FALLS[working.impurity]: gain,
        "split_information": below,
        "gain_ratio": float(kept(gain)) / below if below else 0.0,
        "adjusted_gain": gain - float(kept(split.chance.expected_gain if split.chance else 0)),
    }
    return results.get(step.name, step.value)
