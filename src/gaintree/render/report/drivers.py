"""The columns that tell most, each with the target's rate by value or by bin."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.evaluation.groups import GroupRate, classes_shown, group_rates
from gaintree.notices import plural
from gaintree.ranking.result import IDENTIFIER, RankedColumns
from gaintree.render.report.privacy import LEAST_ROWS, Discreet
from gaintree.schema import WITHHELD, Attribute
from gaintree.table.table import is_blank
from gaintree.table.thresholds import roundest

_MOST_DRIVERS = 6
_MOST_VALUES = 10
_SHARES = (
    0.05,
    0.2,
    0.4,
    0.6,
    0.8,
    0.95,
)  # of the rows, below each cut: a risk often lies in a tail
_BLANK = "(blank)"
_LEEWAY = 0.03
_SMALL_CODE = 1000  # a bin of one whole number below this is named by it


@dataclass(frozen=True)
class Level:
    name: str
    figures: GroupRate
    label: str  # the class whose rate it is


@dataclass(frozen=True)
class Driver:
    name: str
    note: str
    levels: list[Level]


def drivers(table: Discreet, ranking: RankedColumns) -> Iterator[Driver]:
    """Where no column beats chance, the best are shown all the same, with that mark."""
    examples = table.examples
    ranked = [column for column in ranking if IDENTIFIER not in column.note and not column.repeats]
    chosen = [column for column in ranked if column.beats_chance] or ranked
    for column in islice((c for c in chosen if c.name not in table.unnamed), _MOST_DRIVERS):
        j = examples.features.index(column.name)
        attribute, cells = examples.features.attributes[j], examples.features.columns[j]
        known, group = ~is_blank(attribute, cells), np.empty(len(cells), np.int64)
        grouped = _by_value if attribute.is_nominal else _by_bin
        names, group[known] = grouped(attribute, cells[known], examples.row_copies[known])
        group[~known] = len(names)
        classes = classes_shown(examples, group, len(names) + 1)
        rates = group_rates(examples, group, classes)
        levels = [
            Level(name, rate, "" if examples.schema.is_quantity else examples.target.format(code))
            for name, rate, code in zip([*names, _BLANK], rates, classes, strict=True)
            if rate
        ]
        if attribute.is_nominal and not attribute.ordered:
            levels.sort(key=lambda one: (one.name in (names[-1], _BLANK), -one.figures.rate))
        yield Driver(column.name, column.note, levels)


def _by_value(attribute: Attribute, cells: Array, copies: Floats) -> tuple[list[str], Ints]:
    """The commonest values, and one group for all others."""
    rows = np.bincount(cells, copies, len(attribute.values))
    order = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)].tolist()
    named = [code for code in order if attribute.values[code] is not WITHHELD]
    named = sorted(named if len(order) <= _MOST_VALUES else named[: _MOST_VALUES - 1])
    group = np.full(len(rows), len(named))
    group[named] = range(len(named))
    others = f"({plural(len(order) - len(named), 'other value')})"
    return [*map(attribute.format, named), others], group[cells]


def _by_bin(attribute: Attribute, cells: Array, copies: Floats) -> tuple[list[str], Ints]:
    values, value = np.unique(cells, return_inverse=True)
    cuts = _cuts(attribute, values, np.bincount(value, copies))
    is_whole = attribute.kind == "numeric" and bool((values == np.floor(values)).all())
    cuts = np.floor(cuts) if is_whole else cuts
    is_date = attribute.kind == "date"
    over, in_steps = "after" if is_date else "over", is_whole or (is_date and attribute.unit == "D")
    names, bins = [], np.searchsorted(cuts, values)
    for place, (low, high) in enumerate(pairwise([None, *cuts.tolist(), None])):
        own = values[bins == place]
        if is_whole and len(own) == 1 and abs(own[0]) < _SMALL_CODE:
            names.append(attribute.format(own[0]))
        elif low is None:
            names.append("any value" if high is None else f"up to {attribute.format(high)}")
        elif high is None:
            names.append(f"{over} {attribute.format(low)}")
        else:
            start = attribute.format(low + 1) if in_steps else f"{over} {attribute.format(low)}"
            names.append(f"{start} to {attribute.format(high)}")
    return names, bins[value]


def _cuts(attribute: Attribute, values: Array, rows: Array) -> Array:
    """Round numbers near the shares, or between all of a few values. No bin is tiny."""
    below, total = np.cumsum(rows)[:-1], rows.sum()
    if len(values) <= len(_SHARES) + 1:
        first = last = np.arange(len(below))
    else:
        first, last = (
            np.array([np.abs(below - total * (share + side)).argmin() for share in _SHARES])
            for side in (-_LEEWAY, _LEEWAY)
        )
    unit = attribute.unit if attribute.kind == "date" else None
    cuts = np.unique(roundest(values[first], values[last + 1], unit))
    least, taken, kept = min(max(LEAST_ROWS, total / 200), total / 4), 0.0, []
    for place, reached in enumerate(below[np.searchsorted(values, cuts, "right") - 1]):
        if reached - taken >= least <= total - reached:
            kept.append(place)
            taken = reached
    return cuts[kept]
