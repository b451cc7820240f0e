"""Which branch a rank takes. `model.kernels.routes.step` is the same rule on values."""

import numpy as np

from gaintree.arrays import Ints
from gaintree.engine import entry, kernel
from gaintree.engine.types import Int32s, Int64s, Writable
from gaintree.model.tree import MULTIWAY, SUBSET, THRESHOLD


@kernel
def branch_of(rank: int, test: int, low: int, blank_branch: int, branch_of_rank: Ints) -> int:
    if test == THRESHOLD:
        branch = int(rank > low)
    elif test == SUBSET:
        branch = int(branch_of_rank[np.uint32(rank)])
    else:
        branch = rank - 1 if test == MULTIWAY else 0
    return branch ^ ((branch ^ int(blank_branch)) & -int(rank == 0))  # with no jump to mispredict


@kernel
def list_branches(subset: Ints, branch_of_rank: Ints) -> None:
    """From a subset test's list of 2 * code + branch."""
    for listed in subset:
        branch_of_rank[(listed >> 1) + 1] = listed & 1


@entry
def to_branches(
    ranks: Writable[Int64s],
    test: int,
    low: int,
    blank_branch: int,
    subset: Int32s,
    branch_of_rank: Writable[Int64s],
) -> None:
    """Replace each rank by its branch. `branch_of_rank` is room for a subset test."""
    list_branches(subset, branch_of_rank)
    for i in range(len(ranks)):
        ranks[i] = branch_of(ranks[i], test, low, blank_branch, branch_of_rank)
