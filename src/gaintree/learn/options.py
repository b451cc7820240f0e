"""What a user can set about learning."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal

Algorithm = Literal["gaintree", "id3", "c45", "cart", "forest"]
Criterion = Literal["gini", "entropy", "gain_ratio", "error", "squared_error"]
MaxFeatures = int | float | Literal["sqrt", "log2"] | None

COMMON = (
    "algorithm",
    "max_depth",
    "min_samples_split",
    "min_impurity_decrease",
    "random_state",
    "n_jobs",
    "of_quantity",
)  # every algorithm has these
_LEAST_WHOLE = {"max_depth": 0, "max_leaf_nodes": 1, "n_estimators": 1, "random_state": 0}
_LEAST_WHOLE |= {"min_samples_split": 2}


@dataclass(frozen=True)
class Options:
    """None leaves a setting to the algorithm. One that it does not have is a UsageError."""

    algorithm: Algorithm = "gaintree"
    max_depth: int | None = None
    # The least weight in a branch; C4.5 asks it of two branches.
    min_samples_leaf: float | None = None
    criterion: Criterion | None = None  # CART and the forest
    confidence: float | None = None  # GainTree and C4.5: lower prunes more
    prune: bool | None = None  # GainTree and C4.5
    max_leaf_nodes: int | None = None  # GainTree and CART
    lookahead: bool | None = None  # GainTree
    ccp_alpha: float | None = None  # CART
    root: str | None = None  # single trees: the column of the first test
    # Single trees: a table to prune against. The learner takes it as `Examples` of its own schema.
    prune_on: Any = None
    n_estimators: int | None = None  # the forest
    max_features: MaxFeatures = None  # the forest
    random_state: int | None = None  # None is 0, so that runs repeat
    n_jobs: int | None = None  # None is 1, and -1 every core
    # Only the estimators set the next five, and a policy's `for_estimators`. They never stream.
    min_samples_split: int | None = None
    min_impurity_decrease: float | None = None
    bootstrap: bool | None = None
    max_samples: float | None = None  # a number of draws or, as a float, a share of the weight
    balanced_bags: bool | None = None  # in each tree's sample, the classes weigh the same
    of_quantity: bool | None = None  # not the user's: `settled` sets it

    @property
    def limits_size(self) -> bool:
        return self.max_depth is not None or self.max_leaf_nodes is not None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        given = {f.name: arguments.get(f.name) for f in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value is not None})


def expectation(name: str, value: object, criteria: tuple[str, ...]) -> str | None:
    """What a setting should be, if it is not."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if name in _LEAST_WHOLE and not (whole and number >= _LEAST_WHOLE[name]):
        return f"a whole number from {_LEAST_WHOLE[name]}"
    if name == "root" and not isinstance(value, str):
        return "a column's name"
    if name == "n_jobs" and not whole:
        return "a whole number"
    if name in ("prune", "lookahead", "bootstrap") and value not in (True, False):
        return "True or False"
    if name == "min_samples_leaf" and not 0 < number < math.inf:
        return "a number above 0"
    if name == "confidence" and not 0 < number <= 0.5:
        return "above 0 and at most 0.5"
    if name == "max_samples" and not 0 < number < math.inf:
        return "a number of rows or a share of them, above 0"
    if name in ("ccp_alpha", "min_impurity_decrease") and not number >= 0:
        return "a number from 0"
    if name == "criterion" and value not in criteria:
        return " or ".join(criteria)
    if name == "max_features" and not (
        value in ("sqrt", "log2") or 0 < number <= (math.inf if whole else 1)
    ):
        return "sqrt, log2, a number of columns or a share of them"
    return None
