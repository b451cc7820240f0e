"""The threshold between two neighbouring values."""

from collections.abc import Iterator

import numpy as np

from gaintree.arrays import Array, Floats
from gaintree.schema import DateUnit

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


def roundest(low: Array, high: Array, unit: DateUnit | None = None) -> Array:
    """As `midpoints`, but the roundest numbers in the middle half of each gap.

    Dates of this `unit` are round at the start of a year, a month, a day, an hour and so on.
    """
    found = midpoints(low, high)
    with np.errstate(all="ignore"):
        gap = np.maximum(high - low, 0)  # 0 where integers overflow
        quarter = gap / 4 if low.dtype.kind == "f" else gap // 4
        middle, is_open = found.copy(), np.isfinite(gap)
        for near in _round_dates(middle, unit) if unit else _round_numbers(middle, gap):
            fits = is_open & (low + quarter <= near) & (near <= high - quarter) & (near < high)
            fits &= low <= near
            found[fits], is_open = near[fits] + 0, is_open & ~fits
    return found


def _round_numbers(middle: Array, gap: Array) -> Iterator[Array]:
    """The nearest multiples of 10, 5, 1, 0.5 and 0.1 times the gap's power of ten."""
    power = np.floor(np.log10(gap))
    for shift, multiple in ((1, 1), (0, 5), (0, 1), (-1, 5), (-1, 1)):
        if middle.dtype.kind == "i":
            step = multiple * 10 ** np.clip(power + shift, 0, 17).astype(np.int64)
            yield (middle + step // 2) // step * step
        else:
            # Powers of ten past 1e22 are not exact, and would leave dust.
            scale = np.where(np.abs(power + shift) <= 22, 10.0 ** np.abs(power + shift), np.nan)
            large = np.rint(middle / scale / multiple) * multiple * scale
            small = np.rint(middle * scale / multiple) * multiple / scale
            yield np.where(power + shift >= 0, large, small)


def _round_dates(middle: Array, unit: DateUnit) -> Iterator[Array]:
    """The ends of the periods on either side, for days; for times, their starts."""
    for period in ("Y", "M", "D", "h", "m", "s", "ms", "us"):
        start = middle.view(f"M8[{unit}]").astype(f"M8[{period}]")
        for edge in (start, start + 1):
            yield edge.astype(f"M8[{unit}]").view(np.int64) - (unit == "D" and period != "D")
        if period == unit:
            return


def _without_dust(middle: Floats, size: Floats) -> Floats:
    """Round to the short decimal, where only the rounding of the two ends hides it."""
    places = _DIGITS - 1 - np.floor(np.log10(size))
    scale = 10.0 ** np.abs(places)
    short = np.where(places > 0, np.rint(middle * scale) / scale, np.rint(middle / scale) * scale)
    # Powers of ten past 1e22 are not exact, so these rare ones go through text.
    for i in np.flatnonzero(np.isfinite(places) & (np.abs(places) > 22) & (size < 1e308)):
        short[i] = round(float(middle[i]), int(places[i]))
    return np.where(np.abs(short - middle) <= np.spacing(size), short, middle)
