"""Numbers, counts and conditions, in words."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np

from gaintree.arrays import Floats
from gaintree.explanation.working import Counts
from gaintree.model.clauses import Clause
from gaintree.render.document.blocks import Prose, Text, joined, say

_RELATIONS = {"<=": "≤", ">=": "≥", "!=": "≠"}
MOST_CLASSES = 8
_SHORT, _DUST = 6, 1e-12
_EVERY_DIGIT = Context(prec=400, rounding=ROUND_HALF_UP)

MEASURES = {
    "entropy": "entropy",
    "gini": "Gini impurity",
    "gain": "gain",
    "gini_gain": "Gini gain",
    "gain_ratio": "gain ratio",
    "adjusted_gain": "adjusted gain",
    "expected_gain": "expected gain",
    "error": "misclassification error",
    "error_reduction": "error reduction",
    "variance": "variance",
    "variance_reduction": "variance reduction",
    "sd": "standard deviation",
    "sd_reduction": "standard-deviation reduction",
    "mean": "mean",
    "remainder": "remainder",
    "split_information": "split information",
    "chi_square": "chi-square",
    "freedom": "number of degrees of freedom",
    "p_value": "p-value",
}


def rounded(value: float, digits: int) -> str:
    """Halves round up, as they do by hand: 13/80 is 0.163."""
    exact = _EVERY_DIGIT.quantize(
        Decimal(f"{value:.{max(14, digits + 2)}f}"), Decimal(1).scaleb(-digits)
    )
    return f"{exact:zf}".replace("-", "−")


def amount(weight: float, figures: int = 3) -> str:
    """A count, or a weight: in full if that is short, and else to so many `figures` or more."""
    exact = Decimal(
        f"{weight:.{min(max(figures, 12), 15)}g}" if weight % 1 else int(weight)
    ).normalize(_EVERY_DIGIT)
    if weight % 1 and len(exact.as_tuple().digits) > max(figures, _SHORT):
        places = max(figures - 1 - exact.adjusted(), 2)
        exact = _EVERY_DIGIT.quantize(exact, Decimal(1).scaleb(-places)).normalize(_EVERY_DIGIT)
    return "0" if weight < _DUST else f"{exact:,f}"


def count(weight: float, noun: str = "row", nouns: str | None = None) -> Prose:
    written = amount(weight)
    return Prose(f"{written} {noun if written == '1' else nouns or noun + 's'}")


def mix(classes: Sequence[object], counts: Counts | Floats, most: int = MOST_CLASSES) -> Text:
    """`5 No, 9 Yes`. Of many classes, only the heaviest that are there."""
    shown = np.flatnonzero(counts).tolist() if len(counts) > 3 else list(range(len(counts)))
    others = []
    if len(shown) > most:
        shown.sort(key=lambda c: -counts[c])
        shown, rest = shown[: most - 1], shown[most - 1 :]
        weight = amount(sum(counts[c] for c in rest))
        others = [say("and {} in {}", weight, count(len(rest), "other class", "other classes"))]
    # `5 0, 9 1` could not be read.
    form = "{} {}" if all(str(classes[c])[:1].isalpha() for c in shown) else "{} of class {}"
    return joined([*(say(form, amount(counts[c]), str(classes[c])) for c in shown), *others])


def outcome(clause: Clause) -> Text:
    """A condition without its column: `Sunny`, `≤ 54`, `{a, b} or missing`."""
    if clause.relation == "between":
        return say("> {}, ≤ {}", *clause.values)
    if clause.relation in ("=", "in"):
        return _operand(clause)
    return _predicate(clause) if clause.values or clause.unnamed else say(clause.relation[3:])


def condition(clause: Clause) -> Text:
    return say("{} {}", clause.column, _predicate(clause))


def path(clauses: Sequence[Clause], depth: int = 0) -> Text:
    """`depth` is the length of the whole path, if these are only its end."""
    written = joined(map(condition, clauses), " and ")
    return say("… and {}", written) if depth > len(clauses) else written


def _predicate(clause: Clause) -> Text:
    if not (clause.values or clause.unnamed):
        return say(clause.relation)
    return say("{} {}", _RELATIONS.get(clause.relation, clause.relation), _operand(clause))


def _operand(clause: Clause) -> Text:
    values = joined(clause.values)
    if clause.unnamed:
        others = Prose(clause.others)
        values = say("{} and {}", values, others) if values else (others,)
    if clause.relation.endswith("in") and clause.values:
        values = (Prose("{"), *values, Prose("}"))
    return say("{} or missing", values) if clause.or_missing else values
