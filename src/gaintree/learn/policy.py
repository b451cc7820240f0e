"""ID3, C4.5, CART, GainTree and the forest, as settings of the one grower."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from gaintree.errors import UsageError, suggest
from gaintree.learn.kernels.criterion import ENTROPY, GINI
from gaintree.learn.kernels.records import OWN_BRANCH, ROUTED, SPREAD, Rules
from gaintree.learn.options import Options
from gaintree.measures.ties import C45_TIE, TIE

# Each algorithm's settings, beyond those that all have, and their defaults.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "gaintree": {"min_samples_leaf": 2, "confidence": 0.1, "prune": True, "max_leaf_nodes": None},
    "id3": {"min_samples_leaf": 1},
    "c45": {"min_samples_leaf": 2, "confidence": 0.25, "prune": True},
    "cart": {"min_samples_leaf": 1, "criterion": "gini", "ccp_alpha": 0.0, "max_leaf_nodes": None},
    "forest": {
        "min_samples_leaf": 1,
        "criterion": "entropy",
        "n_estimators": 100,
        "max_features": "sqrt",
    },
}
_COMMON = ("algorithm", "max_depth", "random_state", "n_jobs")
_LEAST_WHOLE = {"max_depth": 0, "max_leaf_nodes": 1, "n_estimators": 1, "random_state": 0}

# GainTree's constants; docs/algorithms.md says how they were chosen.
NEAR_BEST = 0.75  # tests with this share of the best net gain compete on gain ratio
COLUMN_RATE = 0.75  # pruning charges this share of the bits that name a split's column
CLASS_BITS = math.log2(3)  # and this for each class past two that goes both ways
SHRINKAGE = 2.0  # rows' worth of the parent's probabilities that are mixed into a node's

# In a forest, a column with many values pays for its subsets. It pays twice, since the copies in
# a bootstrap sample double what chance can gain.
FOREST_FREE_VALUES = 10  # or the cube root of the rows, if that is more
FOREST_CHARGE = 2.0

_NO_DEPTH_LIMIT = 1 << 40


def settled(options: Options) -> Options:
    """Checked, and with the algorithm's defaults filled in."""
    if options.algorithm not in _DEFAULTS:
        raise UsageError(
            f"There is no algorithm {options.algorithm!r}: choose {', '.join(_DEFAULTS)}."
            + suggest(str(options.algorithm), _DEFAULTS)
        )
    defaults = _DEFAULTS[options.algorithm]
    given = {name: value for name, value in vars(options).items() if value is not None}
    for name, value in given.items():
        if name not in defaults and name not in _COMMON:
            others = " and ".join(other for other in _DEFAULTS if name in _DEFAULTS[other])
            raise UsageError(f"{name} is a setting of {others}, not of {options.algorithm}.")
        if expected := _expectation(name, value, options.algorithm):
            raise UsageError(f"{name} must be {expected}, not {value!r}.")
    return replace(options, **(defaults | given))


def _expectation(name: str, value: object, algorithm: str) -> str | None:
    """What a setting should be, if it is not."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    criteria = ("gini", "entropy", "gain_ratio")[: 3 if algorithm == "forest" else 2]
    if name in _LEAST_WHOLE and not (whole and number >= _LEAST_WHOLE[name]):
        return f"a whole number from {_LEAST_WHOLE[name]}"
    if name == "n_jobs" and not whole:
        return "a whole number"
    if name == "prune" and value not in (True, False):
        return "True or False"
    if name == "min_samples_leaf" and not 0 < number < math.inf:
        return "a number above 0"
    if name == "confidence" and not 0 < number <= 0.5:
        return "above 0 and at most 0.5"
    if name == "ccp_alpha" and not number >= 0:
        return "a number from 0"
    if name == "criterion" and value not in criteria:
        return " or ".join(criteria)
    if name == "max_features" and not (
        value in ("sqrt", "log2") or 0 < number <= (math.inf if whole else 1)
    ):
        return "sqrt, log2, a number of columns or a share of them"
    return None


def rules_for(options: Options, n_columns: int, total_weight: float) -> Rules:
    """`options` are settled."""
    algorithm, min_leaf = options.algorithm, float(options.min_samples_leaf or 1)
    if min_leaf < 1:  # as in scikit-learn, a share of the rows
        min_leaf = float(math.ceil(min_leaf * total_weight))
    elif min_leaf == 1 and algorithm != "c45":  # any row is enough, however light
        min_leaf = 0.0
    depth = _NO_DEPTH_LIMIT if options.max_depth is None else int(options.max_depth)
    ours = algorithm == "gaintree"
    by_ratio = ours or algorithm == "c45" or options.criterion == "gain_ratio"
    return Rules(
        criterion=GINI if options.criterion == "gini" else ENTROPY,
        multiway=algorithm in ("id3", "c45"),
        blanks={"id3": OWN_BRANCH, "c45": SPREAD}.get(algorithm, ROUTED),
        min_leaf=min_leaf,
        max_depth=min(depth, int(options.max_leaf_nodes or _NO_DEPTH_LIMIT) - 1),
        tie=C45_TIE if algorithm == "c45" else TIE,
        needs_gain=by_ratio,
        by_ratio=by_ratio,
        near_best=NEAR_BEST * ours,
        column_bits=column_bits(n_columns) * ours,
        scaled_sides=ours or algorithm == "c45",
        cut_charge=float(ours or algorithm == "c45"),
        subset_charge=FOREST_CHARGE if algorithm == "forest" else float(ours),
        free_values=0 if ours else max(FOREST_FREE_VALUES, round(total_weight ** (1 / 3))),
        n_drawn=_n_drawn(options.max_features, n_columns),
        thorough=False,
    )


def column_bits(n_columns: int) -> float:
    return math.log2(max(n_columns, 1))


def _n_drawn(max_features: float | str | None, n_columns: int) -> int:
    if max_features is None:
        return 0
    if isinstance(max_features, str):
        count = math.sqrt(n_columns) if max_features == "sqrt" else math.log2(max(n_columns, 1))
    else:
        count = max_features if isinstance(max_features, Integral) else max_features * n_columns
    return max(int(count), 1)
