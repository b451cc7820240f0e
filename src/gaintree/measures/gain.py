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
    return _fall(entropy, counts, blank)


def gini_gain(counts: Array, blank: Array | float = 0.0) -> Floats:
    """The fall in Gini impurity."""
    return _fall(gini, counts, blank)


def split_information(counts: Array, blank: Array | float = 0.0) -> Floats:
    """The entropy of the branches' sizes, in bits."""
    sizes = counts.sum(axis=-1)
    blanks = np.broadcast_to(blank, sizes.shape[:-1])[..., None]
    return entropy(np.concatenate([sizes, blanks], axis=-1))


def gain_ratio(counts: Array, blank: Array | float = 0.0) -> Floats:
    """Gain per bit of split information; 0 for a split that divides nothing."""
    return ratio(information_gain(counts, blank), split_information(counts, blank))


def symmetrical_uncertainty(counts: Array) -> Floats:
    """Gain as a share of the mean of the class's entropy and the split's."""
    both = entropy(counts.sum(axis=-2)) + split_information(counts)
    return ratio(2 * information_gain(counts), both)


def _fall(impurity: Impurity, counts: Array, blank: Array | float) -> Floats:
    fall = impurity(counts.sum(axis=-2)) - remainder(counts, impurity)
    gain: Floats = (np.abs(fall) * (fall > _DUST)) * known_share(counts, blank)
    return gain
