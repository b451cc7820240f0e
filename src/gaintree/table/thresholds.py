"""The threshold between two neighbouring values."""

import numpy as np

from gaintree.arrays import Array, Floats

_DIGITS = 15  # every decimal of this many digits survives a trip through float64
_LARGEST = np.finfo(np.float64).max


def midpoints(low: Array, high: Array) -> Array:
    """Thresholds t with low <= t < high: the midpoints, or `low` where there is none.

    Both arrays are float64 or both int64, and so is the result. Thresholds are finite
    wherever a finite one exists.
    """
    if low.dtype.kind == "i":
        whole: Array = (low >> 1) + (high >> 1) + (low & high & 1)
        return whole
    with np.errstate(all="ignore"):
        middle = _without_dust(low / 2 + high / 2, np.maximum(np.abs(low), np.abs(high)))
        middle = np.where((low <= middle) & (middle < high), middle, low)
    return np.where((middle == -np.inf) & (high > -_LARGEST), -_LARGEST, middle) + 0.0


def _without_dust(middle: Floats, size: Floats) -> Floats:
    """Round to the short decimal, where only the rounding of the two ends hides it."""
    places = _DIGITS - 1 - np.floor(np.log10(size))
    scale = 10.0 ** np.abs(places)
    short = np.where(places > 0, np.rint(middle * scale) / scale, np.rint(middle / scale) * scale)
    # Powers of ten past 1e22 are not exact, so these rare ones go through text.
    for i in np.flatnonzero(np.isfinite(places) & (np.abs(places) > 22) & (size < 1e308)):
        short[i] = round(float(middle[i]), int(places[i]))
    return np.where(np.abs(short - middle) <= np.spacing(size), short, middle)
