"""Row and class weights: whole numbers are copies, and all others average 1."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.errors import DataError, UsageError, suggest
from gaintree.notices import quoted
from gaintree.read.numbers import EXACT_WHOLE
from gaintree.schema import Attribute

ClassWeight = Mapping[Any, float] | Literal["balanced"] | None


def check_weights(weights: Floats, what: str, place: Callable[[int], str]) -> None:
    for fault, rows in (
        ("blank or NaN", np.isnan(weights)),
        ("negative", weights < 0),
        ("infinite", np.isinf(weights)),
    ):
        if rows.any():
            raise DataError(f"{what}: the weight in {place(int(rows.argmax()))} is {fault}.")
    if not weights.any():
        raise DataError(f"{what}: all weights are zero, so there is nothing to learn from.")


def are_copies(weights: Floats) -> bool:
    return bool(weights.max() <= EXACT_WHOLE and (weights == np.floor(weights)).all())


def scaled(weights: Floats) -> Floats | None:
    """Positive row weights as the learners take them."""
    if not are_copies(weights):
        weights = weights / weights.max()  # equal weights become exactly 1, and no sum overflows
        weights /= weights.mean()
    return None if (weights == 1).all() else weights


def with_class_weights(
    weights: Floats | None, labels: Ints, target: Attribute, class_weight: ClassWeight
) -> Floats | None:
    """Shift weight among the classes, and keep its total."""
    totals = np.bincount(labels, weights, len(target.values))
    if isinstance(class_weight, Mapping):
        factors = _factors(class_weight, target)
    elif class_weight == "balanced":
        factors = 1 / np.where(totals > 0, totals, 1)
    else:
        raise UsageError(f"class_weight is 'balanced' or a dict, not {quoted(class_weight)}.")
    present = factors[totals > 0]
    if not present.any():
        raise DataError("All class weights are zero, so there is nothing to learn from.")
    if (present == present[0]).all():
        return weights
    factors = factors / present.max()
    factors *= totals[factors > 0].sum() / (factors @ totals)
    weighted: Floats = factors[labels] if weights is None else factors[labels] * weights
    return weighted


def _factors(class_weight: Mapping[Any, float], target: Attribute) -> Floats:
    code_of: dict[Any, int] = {str(value): code for code, value in enumerate(target.values)}
    code_of |= {value: code for code, value in enumerate(target.values)}
    factors = np.ones(len(target.values))
    # A fold may lack a class. A key is surely wrong only when some class goes without one.
    all_given = len({code_of[key] for key in class_weight if key in code_of}) == len(factors)
    for key, factor in class_weight.items():
        if not isinstance(factor, int | float | np.number) or not 0 <= factor < np.inf:
            raise UsageError(f"The weight of class {quoted(key)} must be 0 or more, not {factor}.")
        if key in code_of:
            factors[code_of[key]] = factor
        elif not all_given:
            hint = suggest(str(key), map(str, target.values))
            raise DataError(f"class_weight names {quoted(key)}, which is not a class.{hint}")
    return factors
