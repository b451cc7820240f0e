"""What a split tells about the class.

`counts` is (..., branches, classes), over the rows whose value is known. `blank` is the weight
of the other rows, which count as in C4.5: a gain is scaled by the share of known rows, and the
blanks are one more branch in split information. To treat a blank as a value, give it a branch.
"""

from collections.abc import Callable

import numpy as np

from gaintree.arrays import Array, Floats
from gaintree.measures.impurity import entropy, gini, ratio, shares

Impurity = Callable[[Array], Floats]

# A difference of two impurities below this is rounding error, and the gain is exactly 0.
_DUST = 1e-14


def remainder(counts: Array, impurity: Impurity = entropy) -> Floats:
    """The branches' impurities, weighted by their sizes."""
    left: Floats = (shares(counts.sum(axis=-1)) * impurity(counts)).sum(axis=-1)
    return left


def known_share(counts: Array, blank: Array | float) -> Floats:
    known = counts.sum(axis=(-2, -1))
    return ratio(known, known + blank)


def information_gain(counts: Array, blank: Array | float = 0.0) -> Floats:
    """The fall in entropy, in bits."""
    return gain(entropy, counts, blank)


def gini_gain(counts: Array, blank: Array | float = 0.0) -> Floats:
    """The fall in Gini impurity."""
    return gain(gini, counts, blank)


def split_information(counts: Array, blank: Array | float = 0.0) -> Floats:
    """The entropy of the branches' sizes, in bits."""
    sizes = counts.sum(axis=-1)
    blanks = np.broadcast_to(blank, sizes.shape[:-1])[..., None]
    return entropy(np.concatenate([sizes, blanks], axis=-1))


def gain_ratio(counts: Array, blank: Array | float = 0.0) -> Floats:
    """Gain per bit of split information; 0 for a split that divides nothing."""
    return ratio(information_gain(counts, blank), split_information(counts, blank))


def fall(before: Floats, after: Floats) -> Floats:
    """The difference of two impurities: never below 0, and exactly 0 where they are equal."""
    return np.where(before - after > _DUST, before - after, 0.0)


def gain(impurity: Impurity, counts: Array, blank: Array | float) -> Floats:
    """The fall in any impurity."""
    before, after = impurity(counts.sum(axis=-2)), remainder(counts, impurity)
    return fall(before, after) * known_share(counts, blank)
