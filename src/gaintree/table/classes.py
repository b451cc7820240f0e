"""Classes as options name them."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from gaintree.arrays import Floats
from gaintree.errors import DataError, UsageError, suggest
from gaintree.notices import listing, quoted
from gaintree.read.spelling import folded
from gaintree.schema import Attribute
from gaintree.table.roles import Cost

_HIGHEST = 1e15


def value_code(attribute: Attribute, given: Any) -> int | None:
    """Of the value itself, or of the only one that is written so in some case."""
    if given in attribute.values:
        return attribute.values.index(given)
    texts = [str(value) for value in attribute.values]
    if str(given) in texts:
        return texts.index(str(given))
    plain = folded(str(given).strip())
    alike = [c for c, text in enumerate(texts) if plain in (folded(text), text.removesuffix(".0"))]
    return alike[0] if len(alike) == 1 else None


def class_code(target: Attribute, given: Any, option: str) -> int:
    code = value_code(target, given)
    if code is None:
        hint = suggest(str(given), map(str, target.values))
        hint = hint or f" The classes are {listing(target.values)}."
        raise DataError(f"{option} names {quoted(given)}, which is not a class.{hint}")
    return code


def by_class(target: Attribute, numbers: Mapping[Any, float], option: str) -> Floats:
    """(classes,) with 1 for a class that is not named."""
    found = np.ones(len(target.values))
    # A fold may lack a class. A key is surely wrong only when some class goes without one.
    all_given = len({value_code(target, key) for key in numbers} - {None}) == len(found)
    for key, number in numbers.items():
        if not isinstance(number, Real) or not 0 <= float(number) < np.inf:
            raise UsageError(f"{option} for {quoted(key)} must be 0 or more, not {number}.")
        if not all_given or value_code(target, key) is not None:
            found[class_code(target, key, option)] = number
    return found


def costs_of(target: Attribute, cost: Cost) -> tuple[float, ...]:
    """As a schema holds them."""
    if cost is None:
        return ()
    if not isinstance(cost, Mapping):
        raise UsageError(f"cost is a dict such as {{'bad': 5}}, not {quoted(cost)}.")
    costs = by_class(target, cost, "cost")
    if not (costs.min() > 0 and costs.max() <= _HIGHEST):
        raise UsageError(f"A cost must be above 0, and at most {_HIGHEST:g}.")
    return tuple(costs.tolist()) if cost else ()
