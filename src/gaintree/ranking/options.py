"""How columns are scored and ordered."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from gaintree.errors import UsageError, suggest

Measure = Literal[
    "adjusted_gain",
    "gain",
    "gain_ratio",
    "gini_gain",
    "error_reduction",
    "symmetrical_uncertainty",
    "p_value",
]
Bins = Literal["threshold", "mdl"]
Blanks = Literal["c45", "spread", "separate"]

_OTHER_NAMES = {
    **dict.fromkeys(("information_gain", "mutual_information"), "gain"),
    **dict.fromkeys(("error", "misclassification", "misclassification_error"), "error_reduction"),
    "gini": "gini_gain",
}


def measure_names(by: object) -> list[str]:
    """From "gain,gini" or a list."""
    names = by if isinstance(by, list | tuple) and by else str(by).split(",")
    return [re.sub("[- ]", "_", str(name).strip().lower()) for name in names]


@dataclass(frozen=True)
class RankOptions:
    """`bins` and `blanks` govern the plain measures; adjusted gain and p-values have their own."""

    by: Measure = "adjusted_gain"
    bins: Bins = "threshold"
    blanks: Blanks = "c45"
    beside: tuple[Measure, ...] = ()  # `by` may list more measures, to be shown next to it

    def __post_init__(self) -> None:
        by, *beside = dict.fromkeys(_OTHER_NAMES.get(name, name) for name in measure_names(self.by))
        object.__setattr__(self, "by", by)
        object.__setattr__(self, "beside", (*beside, *self.beside))
        measures = (("by", Measure, name) for name in (by, *beside))
        choices = ("bins", Bins, self.bins), ("blanks", Blanks, self.blanks)
        for name, kind, given in (*measures, *choices):
            if given not in (known := get_args(kind)):
                raise UsageError(
                    f"{name!r} is one of {', '.join(known)}, not {given!r}."
                    + suggest(str(given), known)
                )


DEFAULTS = RankOptions()
