"""What a user can set about learning."""

from dataclasses import dataclass
from typing import Literal

Algorithm = Literal["gaintree", "id3", "c45", "cart", "forest"]
Criterion = Literal["gini", "entropy", "gain_ratio"]


@dataclass(frozen=True)
class Options:
    """None leaves a setting to the algorithm. One that it does not have is a UsageError."""

    algorithm: Algorithm = "gaintree"
    max_depth: int | None = None
    # The least weight in a branch; C4.5 asks it of two branches.
    min_samples_leaf: float | None = None
    criterion: Criterion | None = None  # CART (gini, entropy) and the forest (all three)
    confidence: float | None = None  # GainTree and C4.5: lower prunes more
    prune: bool | None = None  # GainTree and C4.5
    max_leaf_nodes: int | None = None  # GainTree and CART
    ccp_alpha: float | None = None  # CART
    n_estimators: int | None = None  # the forest
    max_features: int | float | Literal["sqrt", "log2"] | None = None  # the forest
    random_state: int | None = None  # the forest; None is 0, so that runs repeat
    n_jobs: int | None = None  # None is 1, and -1 every core
