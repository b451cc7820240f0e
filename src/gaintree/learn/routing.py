"""Which branch each of some ranks takes, by the grower's own rule."""

import numpy as np

from gaintree.arrays import Ints
from gaintree.learn.kernels.routing import to_branches


def branches_of(ranks: Ints, test: int, low: int, blank_branch: int, subset: Ints) -> Ints:
    """`low` is the highest rank under a threshold, and `subset` lists 2 * code + branch."""
    branches, listed = ranks.astype(np.int64), subset.astype(np.int32)
    n_ranks = max(branches.max(initial=0), listed.max(initial=0) // 2 + 1) + 1 if len(listed) else 0
    to_branches(branches, test, low, blank_branch, listed, np.full(n_ranks, blank_branch, np.int64))
    return branches
