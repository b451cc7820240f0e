"""How columns are scored and ordered."""

from dataclasses import dataclass
from typing import Literal, get_args

from gaintree.errors import UsageError, suggest

Measure = Literal[
    "adjusted_gain", "gain", "gain_ratio", "gini_gain", "symmetrical_uncertainty", "p_value"
]
Bins = Literal["threshold", "mdl"]
Blanks = Literal["c45", "spread", "separate"]

_OTHER_NAMES = {"information_gain": "gain", "gini": "gini_gain"}


@dataclass(frozen=True)
class RankOptions:
    """`bins` and `blanks` govern the plain measures; adjusted gain and p-values have their own."""

    by: Measure = "adjusted_gain"
    bins: Bins = "threshold"
    blanks: Blanks = "c45"

    def __post_init__(self) -> None:
        by = str(self.by).replace("-", "_")
        object.__setattr__(self, "by", _OTHER_NAMES.get(by, by))
        for name, kind in (("by", Measure), ("bins", Bins), ("blanks", Blanks)):
            if (given := getattr(self, name)) not in (known := get_args(kind)):
                raise UsageError(
                    f"{name!r} is one of {', '.join(known)}, not {given!r}."
                    + suggest(str(given), known)
                )


DEFAULTS = RankOptions()
