"""ID3, C4.5, CART, GainTree and the forest, as settings of the one grower."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from numbers import Integral
from typing import Any, NamedTuple

from gaintree.errors import DataError, UsageError, suggest
from gaintree.learn import bits, prune
from gaintree.learn.draft import Draft, Values
from gaintree.learn.kernels.criterion import ENTROPY, ERROR, GINI
from gaintree.learn.kernels.records import Rules
from gaintree.learn.options import COMMON, Options, expectation
from gaintree.learn.raising import collapse_is_sure, futile_errors, prune_with_raising
from gaintree.model import family
from gaintree.schema import Schema

NEAR_BEST = 0.9  # GainTree: tests with this share of the best net gain compete on gain ratio
_FEW_VALUES = 10
_NO_DEPTH_LIMIT = 1 << 40
_CRITERIA: dict[str | None, int] = {"gini": GINI, "error": ERROR}
_OF_ONE_TREE = {"root": None, "prune_on": None}
_AS_CART = (prune.drop_weak_splits, prune.keep_best_first, prune.prune_by_complexity)


class Choice(Enum):
    """How one column's test wins over the others'."""

    GAIN = "the highest gain, even if that is 0"
    ABOVE_AVERAGE = "the highest gain ratio, among tests with at least average gain"
    NEAR_BEST = "the highest gain ratio, among tests with nearly the best gain"


class Shortcut(NamedTuple):
    """Leaving out the splits that pruning would undo."""

    futile_errors: Callable[[Options, Rules], float]  # as in Rules
    is_sure: Callable[[prune.Pruning], bool]  # that the grown tree prunes as the full one would


@dataclass(frozen=True)
class Policy:
    family: family.Family
    defaults: Mapping[str, Any]  # its settings, beyond those that all algorithms have
    choice: Choice = Choice.GAIN
    criteria: tuple[str, ...] = ()  # that the `criterion` setting may name
    # Bits taken from a test's gain, for each bit that it takes to name its cut or its subset.
    cut_charge: float = 0.0
    subset_charge: float = 0.0
    spares_few_values: bool = False  # from the subset charge: up to 10, or the rows' cube root
    rare_weight: float = 0.0  # lighter values of a column with over 10 are pooled with its blanks
    charges_columns: bool = False  # a split must also pay for naming its column
    scaled_sides: bool = False  # the least weight beside a threshold grows with the node
    light_leaves: bool = True  # min_samples_leaf=1 allows any row, however light
    shrink: Callable[[prune.Pruning], None] | None = None  # sets the draft's shrinkage
    place_thresholds: Callable[[Draft, Values], None] | None = None  # or else, at midpoints
    plain_tests: bool = False  # round thresholds, and `= 1` on a column of 0 and 1
    pruning: tuple[Callable[[prune.Pruning], None], ...] = ()
    shortcut: Shortcut | None = None
    for_quantities: Mapping[str, Any] | None = None  # what differs for a numeric target, if it can
    for_estimators: tuple[str, ...] = ()  # more settings, which only its estimators offer
    tries_pairs: bool = False  # of columns, where none tells anything alone
    streams: bool = True  # its pruning reads counts alone
    cautious: bool = False  # a table the size of a textbook's is too small for it


# docs/algorithms.md describes each, and says how GainTree's constants were chosen.
GAINTREE = Policy(
    family.GAINTREE,
    {
        "min_samples_leaf": 2,
        "confidence": bits.CONFIDENCE,
        "prune": True,
        "max_leaf_nodes": None,
        "lookahead": False,
        **_OF_ONE_TREE,
    },
    Choice.NEAR_BEST,
    cut_charge=1.0,
    subset_charge=1.0,
    rare_weight=5.0,
    charges_columns=True,
    scaled_sides=True,
    shrink=bits.shrink,
    plain_tests=True,
    cautious=True,
    tries_pairs=True,
    for_quantities={"defaults": {"min_samples_leaf": 4}, "rare_weight": 3.0},
    pruning=(
        prune.drop_weak_splits,
        bits.prune_by_bits,
    ),
)
ID3 = Policy(family.ID3, {"min_samples_leaf": 1, **_OF_ONE_TREE}, pruning=(prune.drop_weak_splits,))
C45 = Policy(
    family.C45,
    {"min_samples_leaf": 2, "confidence": 0.25, "prune": True, **_OF_ONE_TREE},
    Choice.ABOVE_AVERAGE,
    cut_charge=1.0,
    scaled_sides=True,
    light_leaves=False,
    place_thresholds=Draft.lower_thresholds,
    pruning=(prune.drop_weak_splits, prune.collapse, prune_with_raising),
    shortcut=Shortcut(futile_errors, collapse_is_sure),
    streams=False,
)
CART = Policy(
    family.CART,
    {
        "min_samples_leaf": 1,
        "criterion": "gini",
        "ccp_alpha": 0.0,
        "max_leaf_nodes": None,
        **_OF_ONE_TREE,
    },
    criteria=("gini", "entropy", "error"),
    pruning=_AS_CART,
    for_estimators=("max_features",),
    for_quantities={"defaults": {"criterion": "squared_error"}, "criteria": ("squared_error",)},
)
FOREST = Policy(
    family.FOREST,
    {"min_samples_leaf": 1, "criterion": "entropy", "n_estimators": 100, "max_features": "sqrt"},
    criteria=("gini", "entropy", "gain_ratio"),
    subset_charge=2.0,  # the copies in a bootstrap sample double what chance can gain
    spares_few_values=True,
    pruning=_AS_CART,
    for_estimators=("max_leaf_nodes", "ccp_alpha", "bootstrap", "max_samples", "balanced_bags"),
    for_quantities={
        "defaults": {"criterion": "squared_error", "max_features": 0.5, "min_samples_leaf": 2},
        "criteria": ("squared_error",),
    },
)

POLICIES = {policy.family.name: policy for policy in (GAINTREE, ID3, C45, CART, FOREST)}


def policy_of(algorithm: str, of_quantity: bool | None = False) -> Policy:
    if not (isinstance(algorithm, str) and algorithm in POLICIES):
        raise UsageError(
            f"There is no algorithm {algorithm!r}: choose {', '.join(POLICIES)}."
            + suggest(str(algorithm), POLICIES)
        )
    policy = POLICIES[algorithm]
    if not of_quantity:
        return policy
    if policy.for_quantities is None:
        able = ", ".join(name for name, other in POLICIES.items() if other.for_quantities)
        raise UsageError(
            f"{policy.family.title} predicts classes, and the target is a quantity. Choose one of "
            f"{able}; or, if its values are classes, name it in --nominal."
        )
    defaults = {**policy.defaults, **policy.for_quantities["defaults"]}
    return replace(policy, **{**policy.for_quantities, "defaults": defaults})


def rules_for(options: Options, n_columns: int, total_weight: float) -> Rules:
    """`options` are settled."""
    policy = policy_of(options.algorithm, options.of_quantity)
    min_leaf = float(options.min_samples_leaf or 1)
    if min_leaf < 1:  # as in scikit-learn, a share of the rows
        min_leaf = float(math.ceil(min_leaf * total_weight))
    elif min_leaf == 1 and policy.light_leaves:
        min_leaf = 0.0
    depth = _NO_DEPTH_LIMIT if options.max_depth is None else int(options.max_depth)
    choice = Choice.ABOVE_AVERAGE if options.criterion == "gain_ratio" else policy.choice
    few_values = max(_FEW_VALUES, round(total_weight ** (1 / 3)))
    return Rules(
        criterion=GINI if options.of_quantity else _CRITERIA.get(options.criterion, ENTROPY),
        of_quantity=bool(options.of_quantity),
        multiway=policy.family.multiway,
        blanks=policy.family.blanks,
        min_leaf=min_leaf,
        max_depth=min(depth, int(options.max_leaf_nodes or _NO_DEPTH_LIMIT) - 1),
        tie=policy.family.tie,
        needs_gain=choice is not Choice.GAIN,
        by_ratio=choice is not Choice.GAIN,
        near_best=NEAR_BEST if choice is Choice.NEAR_BEST else 0.0,
        column_bits=math.log2(max(n_columns, 1)) if policy.charges_columns else 0.0,
        scaled_sides=policy.scaled_sides,
        cut_charge=policy.cut_charge,
        subset_charge=policy.subset_charge,
        free_values=few_values if policy.spares_few_values else 0,
        rare_weight=policy.rare_weight,
        n_drawn=n_drawn(options.max_features, n_columns),
        thorough=False,
        min_split=int(options.min_samples_split or 0),
        is_for_pruning=bool(
            options.prune
            or options.ccp_alpha
            or options.max_leaf_nodes
            or options.min_impurity_decrease
        ),
        # One tree is the same for a table that is sparse or dense. A forest saves that work.
        draws_zeros=options.max_features is not None and not policy.family.bagged,
    )


def rooted(rules: Rules, options: Options, schema: Schema) -> Rules:
    """With the column that `root` names."""
    if options.root is None:
        return rules
    names = schema.names
    if options.root == schema.target.name:
        raise DataError(f"{options.root!r} is the target. Give --root another column.")
    if options.root not in names:
        hint = suggest(options.root, names) or " If it was set aside, --keep brings it back."
        raise DataError(f"--root names {options.root!r}, which is no column to learn from.{hint}")
    return rules._replace(root=names.index(options.root))


def n_drawn(max_features: float | str | None, n_columns: int) -> int:
    if max_features is None:
        return 0
    if isinstance(max_features, str):
        count = math.sqrt(n_columns) if max_features == "sqrt" else math.log2(max(n_columns, 1))
    else:
        count = max_features if isinstance(max_features, Integral) else max_features * n_columns
    return max(int(count), 1)


def checked(options: Options) -> Options:
    """As they are, if they suit some target and are not for the estimators alone."""
    for name in policy_of(options.algorithm).for_estimators:
        if getattr(options, name) is not None:
            raise _not_a_setting(name, options.algorithm)
    settled(options, of_quantity=options.criterion == "squared_error")
    return options


def settled(options: Options, of_quantity: bool = False) -> Options:
    """Checked, and with the algorithm's defaults filled in."""
    policy = policy_of(options.algorithm, of_quantity)
    options = replace(options, of_quantity=of_quantity)
    given = {name: value for name, value in vars(options).items() if value is not None}
    for name, value in given.items():
        if name not in (*policy.defaults, *policy.for_estimators, *COMMON):
            raise _not_a_setting(name, options.algorithm)
        if expected := expectation(name, value, policy.criteria):
            raise UsageError(f"{name} must be {expected}, not {value!r}.")
    # As in J48, validation rows take the place of the learner's own pruning, unless that is set.
    if "prune_on" in given and "prune" in policy.defaults:
        given.setdefault("prune", "confidence" in given)
    return Options(**{**policy.defaults, **given})


def _not_a_setting(name: str, algorithm: str) -> UsageError:
    others = " and ".join(a for a, other in POLICIES.items() if name in other.defaults)
    return UsageError(f"{name} is a setting of {others}, not of {algorithm}.")
