"""Short names for array types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Record = Any  # one item of a structured array


def packed(array: Array, dtype: type | None = None) -> Array:
    """Contiguous and aligned, as a kernel needs. One from a pickle may be neither."""
    return np.require(array, dtype, ("C", "A"))


def dot(left: Array, right: Array) -> float:
    """Not by BLAS, whose threads ignore `n_jobs`, spin when idle and change the last digits."""
    return float(np.einsum("i,i->", left.ravel(), right.ravel()))
