"""Whether a hand-worked figure is right and, if it is not, which slip would give it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import numpy as np

from gaintree.arrays import Floats
from gaintree.errors import UsageError
from gaintree.explanation.counts import read_number
from gaintree.explanation.steps import FALLS, Step, by_hand, find_step, split_of, steps_of
from gaintree.explanation.working import Check, Counts, Moments, Slip, Split, Working
from gaintree.measures.gain import gini_gain, information_gain
from gaintree.measures.impurity import entropy, gini, shares

_LEAST_DECIMALS = 2  # fewer cannot tell a right answer from most wrong ones
_MOST_DECIMALS = 10
_LEAST_FIGURES = 3  # which will do in place of decimals
# An entropy, the subsets' entropies and their sum may each be half a last digit off.
_LAST_DIGITS = 1.5
_DRIFT = _LAST_DIGITS * 0.001
_DUST = 1e-12
_OTHER_LOGS = {"natural_log": math.log(2), "log10": math.log10(2)}


def step_named(answer: str | float) -> str:
    """In `remainder=0.694`, what stands before the figure."""
    return str(answer).rpartition("=")[0].strip()


def checked(working: Working, answer: str | float) -> Working:
    """Of several measures, the one that the answer fits comes first."""
    workings, refusal = [], None
    for one in (replace(working, beside=()), *working.beside):
        try:
            workings.append(replace(one, check=_check(answer, one)))
        except UsageError as error:
            workings.append(one)
            refusal = refusal or error
    tried = [one for one in workings if one.check]
    if refusal and not tried:
        raise refusal
    first = next((one for one in tried if one.check and one.check.correct), tried[0])
    compared_only = workings[-1].compared_only
    others = (one for one in workings if one is not first)
    beside = tuple(replace(one, check=None, compared_only=compared_only) for one in others)
    return replace(first, beside=beside, compared_only=False)


def _check(answer: str | float, working: Working) -> Check:
    text, given, decimals = _read(str(answer).rpartition("=")[2])
    step, split = find_step(working, step_named(answer)), split_of(working)
    has_figures = abs(given) >= 10.0 ** (_LEAST_FIGURES - 1 - decimals) and abs(given) >= 10
    places = max(decimals, 0 if has_figures else _LEAST_DECIMALS)
    exact, slips = step.value, list(_slips(working, step))
    slips += [Slip(s.name, -s.value, sign_too=True) for s in slips if s.name in _OTHER_LOGS]
    slips.insert(0, Slip("sign", -exact))
    subset = split.branches[step.branch].clause if split and step.branch is not None else None
    check = Check(step.name, text, exact, "right", places, subset=subset)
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
        return check
    for steps in (*range(places, _LEAST_DECIMALS - 1, -1), places + 1):
        results = (by_hand(working, step, steps, depth) for depth in range(4))
        if any(_rounds_to(result, given, unit) for result in results):
            return replace(check, verdict="rounded", steps_rounded_to=steps, slips=near(unit / 2))
    # People also cut digits off, and round some steps but not others.
    cut_off = exact * given > 0 and 0 <= abs(exact) - abs(given) < unit
    if cut_off or (places > _LEAST_DECIMALS and abs(given - exact) < _LAST_DIGITS * unit):
        return replace(check, verdict="rounded", slips=near(unit / 2))
    is_short = decimals == 1 or (decimals == 0 and abs(given) > 1)
    if is_short and _rounds_to(exact, given, 10.0**-decimals) and not near(unit / 2):
        return replace(check, verdict="rough", decimals=decimals)
    return replace(check, verdict="wrong", slips=near(max(unit, _DRIFT)))


def _read(answer: str) -> tuple[str, float, int]:
    """The answer as it was typed, its value, and its number of decimals."""
    text = answer.strip()
    plain = text.replace("−", "-").replace(",", "" if "." in text else ".")
    with suppress(ValueError, ArithmeticError):
        if math.isfinite(value := read_number(plain)):
            if "/" in plain:
                return text, value, _MOST_DECIMALS
            decimals = 2 * ("%" in plain) - int(Decimal(plain.rstrip("% ")).as_tuple().exponent)
            return text, value, min(max(decimals, 0), _MOST_DECIMALS)
    raise UsageError(f"The answer to check is a number, such as 0.247 or 12/35, not {text!r}.")


def _rounds_to(value: float, given: float, unit: float) -> bool:
    return abs(value - given) <= unit / 2 + _DUST * max(abs(value) / 100, 1)


def _slips(working: Working, step: Step) -> Iterator[Slip]:
    """The mistakes that this step invites, and then the other steps."""
    node, split, impurity = working.nodes[0], split_of(working), working.impurity
    if step.name == impurity:
        part = node if split is None or step.branch is None else split.branches[step.branch]
        yield from _impurity_slips(part.counts, part.moments, impurity)
    elif step.name in ("remainder", "split_information") and split and split.branches:
        if impurity == "entropy":
            yield from _in_other_logs(step.value)
        if step.name == "remainder":
            yield from (Slip(name, value) for name, value in _unweighted(split).items())
    elif split and split.branches and step.name in (*FALLS.values(), "gain_ratio", "adjusted_gain"):
        yield from _split_slips(split, step, impurity)
    for other in steps_of(working):
        if other != step and abs(other.value - step.value) > _DUST:
            subset = split.branches[other.branch] if split and other.branch is not None else None
            yield Slip("subset", other.value, False, subset.clause) if subset else Slip(*other[:2])


def _in_other_logs(bits: float) -> Iterator[Slip]:
    return (Slip(name, bits * scale) for name, scale in _OTHER_LOGS.items())


def _impurity_slips(given: Counts, moments: Moments | None, impurity: str) -> Iterator[Slip]:
    counts = np.array(given)
    bits, p = float(entropy(counts)), shares(counts[counts > 0])
    if moments:
        if impurity == "sd":
            yield Slip("variance", moments.variance)
        else:
            yield Slip("sd", math.sqrt(moments.variance))
        if counts[0] > 1:
            yield Slip("sample", float(_of_sample(counts[0], moments.variance, impurity)))
    elif impurity == "error":
        yield Slip("accuracy", float(p.max(initial=0)))
    elif impurity == "gini":
        yield from (Slip("purity", 1 - float(gini(counts))), Slip("entropy", bits))
    else:
        yield from _in_other_logs(bits)
        yield from (Slip("no_shares", float(-np.log2(p).sum())), Slip("gini", float(gini(counts))))
        if len(p) > 2:
            yield Slip("log_classes", bits / math.log2(len(p)))


def _of_sample(size: Floats, variance: Floats | float, impurity: str) -> Floats:
    """With n - 1 as the divisor."""
    variance = variance * size / np.where(size > 1, size - 1, 1)
    return np.asarray(np.sqrt(variance) if impurity == "sd" else variance)


def _unweighted(split: Split) -> dict[str, float]:
    """Remainders that forget the subsets' sizes."""
    if any(branch.pooled for branch in split.branches):
        return {}
    total = sum(branch.impurity for branch in split.branches)
    return {"no_weights": total, "equal_weights": total / len(split.branches)}


def _split_slips(split: Split, step: Step, impurity: str) -> Iterator[Slip]:
    table, blank = np.array([branch.counts for branch in split.branches]), sum(split.blanks)
    whole, by_ratio = not any(b.pooled for b in split.branches), step.name == "gain_ratio"
    if by_ratio and split.gain_ratio:
        yield Slip("inverted", 1 / split.gain_ratio)
    if impurity == "entropy" and not by_ratio:
        yield from _in_other_logs(step.value)

    # What a slip in the fall of impurity makes of the final figure.
    known = float(table.sum() / (table.sum() + blank))
    scale = known / (split.split_information or 1) if by_ratio else known
    shift = split.gain - step.value if step.name == "adjusted_gain" else 0.0
    falls = {"added": split.impurity + split.remainder}
    if blank:
        falls["unscaled"] = (split.impurity - split.remainder) / known
    falls |= {name: split.impurity - after for name, after in _unweighted(split).items()}
    if whole and split.moments:
        variances = np.array([b.moments.variance if b.moments else 0 for b in split.branches])
        after = shares(table[:, 0]) @ _of_sample(table[:, 0], variances, impurity)
        falls["sample"] = float(_of_sample(table.sum(), split.moments.variance, impurity) - after)
    yield from (Slip(name, fall * scale - shift) for name, fall in falls.items())

    if whole and step.name == "gini_gain":
        yield Slip("gain", float(information_gain(table, blank)))
    if whole and step.name == "gain":
        yield Slip("gini_gain", float(gini_gain(table, blank)))
    for other in () if step.name == "adjusted_gain" else split.candidates:
        name, figure = ("other_ratio", other.gain_ratio) if by_ratio else ("other_gain", other.gain)
        if abs(figure - step.value) > _DUST:
            yield Slip(name, figure, candidate=other.clause)
            if impurity == "gini":
                yield Slip("other_remainder", other.remainder, candidate=other.clause)
