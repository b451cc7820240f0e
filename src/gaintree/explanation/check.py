"""Whether a hand-worked figure is right and, if it is not, which slip would give it."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

import numpy as np

from gaintree.arrays import Floats
from gaintree.errors import UsageError
from gaintree.explanation.working import Check, Node, Slip, Split, WorkedMeasure
from gaintree.measures.gain import gini_gain, information_gain
from gaintree.measures.impurity import entropy, gini, shares

_LEAST_DECIMALS = 2  # fewer cannot tell a right answer from most wrong ones
_MOST_DECIMALS = 10
# An entropy, the subsets' entropies and their sum may each be half a last digit off.
_LAST_DIGITS = 1.5
_DRIFT = _LAST_DIGITS * 0.001
_DUST = 1e-12
_OTHER_LOGS = {"natural_log": math.log(2), "log10": math.log10(2)}
_QUANTITIES = {"gini": "gini_gain"}


def check_answer(answer: str | float, node: Node, by: WorkedMeasure) -> Check:
    """Against the node's one split or, if it has none, its impurity."""
    text, given, decimals = _read(answer)
    places = max(decimals, _LEAST_DECIMALS)
    split = node.splits[0] if node.splits else None
    if split:
        quantity, exact = _QUANTITIES.get(by, by), split.score
        slips = list(_split_slips(split, by)) if split.branches else []
    else:
        quantity, exact = "gini" if by == "gini" else "entropy", node.impurity
        slips = list(_impurity_slips(np.array(node.counts), by == "gini"))
    slips += [Slip(s.name, -s.value, sign_too=True) for s in slips if s.name in _OTHER_LOGS]
    slips.insert(0, Slip("sign", -exact))
    unit = 10.0**-places

    def near(tolerance: float) -> tuple[Slip, ...]:
        """The slips that fit best. Only a match to the last digit blames another split."""
        misses = [abs(slip.value - given) for slip in slips]
        bar = min(tolerance, max(min(misses), unit / 2)) + _DUST
        return tuple(
            slip
            for slip, miss in zip(slips, misses, strict=True)
            if miss <= (min(bar, unit / 2) if slip.candidate else bar)
        )[:2]

    if _rounds_to(exact, given, unit):
        return Check(quantity, text, exact, "right", places)
    for steps in (*range(places, _LEAST_DECIMALS - 1, -1), places + 1):
        results = (_by_hand(node, split, by, steps, depth) for depth in range(4))
        if any(_rounds_to(result, given, unit) for result in results):
            return Check(quantity, text, exact, "rounded", places, steps, near(unit / 2))
    # People also cut digits off, and round some steps but not others.
    cut_off = exact * given > 0 and 0 <= abs(exact) - abs(given) < unit
    if cut_off or (places > _LEAST_DECIMALS and abs(given - exact) < _LAST_DIGITS * unit):
        return Check(quantity, text, exact, "rounded", places, None, near(unit / 2))
    if decimals == 1 and _rounds_to(exact, given, 0.1) and not near(unit / 2):
        return Check(quantity, text, exact, "rough", decimals)
    return Check(quantity, text, exact, "wrong", places, None, near(max(unit, _DRIFT)))


def _read(answer: str | float) -> tuple[str, float, int]:
    """The answer as it was typed, its value, and its number of decimals."""
    text = str(answer).strip()
    plain = text.replace("−", "-").replace(",", ".")
    try:
        if "/" in plain:
            return text, float(Fraction(plain)), _MOST_DECIMALS
        decimals = -int(Decimal(plain).as_tuple().exponent)
        if math.isfinite(value := float(plain)):
            return text, value, min(decimals, _MOST_DECIMALS)
    except (ValueError, ArithmeticError):
        pass
    raise UsageError(f"The answer to check is a number, such as 0.247 or 12/35, not {text!r}.")


def _rounds_to(value: float, given: float, unit: float) -> bool:
    return abs(value - given) <= unit / 2 + _DUST


def _by_hand(
    node: Node, split: Split | None, by: WorkedMeasure, decimals: int, depth: int
) -> float:
    """The result if these are rounded: at depth 0 each impurity, at 1 the remainder too, at 2
    each term, and at 3 each share and log.
    """

    def kept(values: Floats | float, at: int = 0) -> Floats:
        exact = np.asarray(values, np.float64)
        return np.round(exact * (1 + _DUST), decimals) if at <= depth else exact

    def impurity(counts: Floats) -> Floats:
        p = kept(shares(counts), 3)
        if by == "gini":
            return kept(1 - kept(p * p, 2).sum(axis=-1))
        return kept(-kept(p * kept(np.log2(np.where(p > 0, p, 1)), 3), 2).sum(axis=-1))

    if split is None or not split.branches:
        return float(impurity(np.array(node.counts))) if split is None else 0.0
    table = np.array([branch.counts for branch in split.branches])
    sizes, pooled = table.sum(axis=1), [branch.pooled for branch in split.branches]
    parts = np.where(pooled, [branch.impurity for branch in split.branches], impurity(table))
    remainder = kept(kept(kept(shares(sizes), 3) * parts, 2).sum(), 1)
    gain = float(
        (impurity(table.sum(axis=0)) - remainder) * kept(sizes.sum() / sum(node.counts), 3)
    )
    if by == "gain_ratio":
        sizes = np.append(sizes, sum(split.blanks))
        below = float(kept(split.split_information) if any(pooled) else impurity(sizes))
        return float(kept(gain)) / below if below else 0.0
    return gain - float(kept(split.chance.expected_gain)) if split.chance else gain


def _impurity_slips(counts: Floats, by_gini: bool) -> Iterator[Slip]:
    bits, p = float(entropy(counts)), shares(counts[counts > 0])
    if by_gini:
        yield from (Slip("purity", 1 - float(gini(counts))), Slip("entropy", bits))
        return
    yield from (Slip(name, bits * scale) for name, scale in _OTHER_LOGS.items())
    yield from (Slip("no_shares", float(-np.log2(p).sum())), Slip("gini", float(gini(counts))))
    if len(p) > 2:
        yield Slip("log_classes", bits / math.log2(len(p)))


def _split_slips(split: Split, by: WorkedMeasure) -> Iterator[Slip]:
    table, blank = np.array([branch.counts for branch in split.branches]), sum(split.blanks)
    whole = not any(branch.pooled for branch in split.branches)
    if by in ("gain_ratio", "adjusted_gain"):
        yield Slip("gain", split.gain)
    if split.chance:
        yield Slip("expected_gain", split.chance.expected_gain)
    if by == "gain_ratio" and split.gain_ratio:
        yield Slip("inverted", 1 / split.gain_ratio)
    if by in ("gain", "adjusted_gain"):
        yield from (Slip(name, split.score * scale) for name, scale in _OTHER_LOGS.items())
        yield Slip("gain_ratio", split.gain_ratio)
    yield Slip("remainder", split.remainder)

    # What a slip in the fall of impurity makes of the final figure.
    known = float(table.sum() / (table.sum() + blank))
    scale = known / (split.split_information or 1) if by == "gain_ratio" else known
    shift = split.chance.expected_gain if split.chance else 0.0
    falls = {"added": split.impurity + split.remainder}
    if blank:
        falls["unscaled"] = (split.impurity - split.remainder) / known
    if whole:
        total = sum(branch.impurity for branch in split.branches)
        falls["no_weights"] = split.impurity - total
        falls["equal_weights"] = split.impurity - total / len(table)
    yield from (Slip(name, fall * scale - shift) for name, fall in falls.items())

    yield Slip("gini" if by == "gini" else "entropy", split.impurity)
    if by != "gini":
        yield Slip("split_information", split.split_information)
    if whole and by in ("gain", "gini"):
        name, measure = ("gain", information_gain) if by == "gini" else ("gini_gain", gini_gain)
        yield Slip(name, float(measure(table, blank)))
    for other in split.candidates if by in ("gain", "gini") else ():
        if abs(other.gain - split.gain) > _DUST:
            yield Slip("other_gain", other.gain, candidate=other.clause)
        if abs(other.gain - split.gain) > _DUST and by == "gini":
            yield Slip("other_remainder", other.remainder, candidate=other.clause)
