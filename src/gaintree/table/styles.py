"""What settles a doubtful cell: the decimal mark of 1,234, and the order of 03/04/2025.

To learn from, a column is read by its own cells, then by the table's plain measurements or
dates, then by custom. To predict, the model and custom come first, and cells that show otherwise
are refused, so that no row changes how another is read.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from gaintree.read.dates import doubtful_dates, order_shown, read_dates
from gaintree.read.numbers import decimal_shown, doubtful_numbers, read_numbers
from gaintree.read.raw import RawTable, Spelled
from gaintree.schema import Attribute

_MOST_WITNESSES = 100  # columns
# As likely two ticked boxes or a version as a measurement.
_PAIR = re.compile(r"\s*(?:1[0-2]|[1-9])[.,](?:1[0-2]|[1-9])\s*")
_DOLLARS = re.compile(r"[-( ]*[$£]")


class Convention(NamedTuple):
    """A decimal mark, or "d" or "m" for what comes first in a date. It is "" if nothing says."""

    choice: str
    doubtful: str = ""  # a spelling that it had to settle


class Styles:
    """Of one table. `stored` has the model's attribute for each column, in rows to predict."""

    def __init__(
        self,
        raw: RawTable,
        nominal: Collection[int] = (),
        stored: Mapping[int, Attribute] | None = None,
    ) -> None:
        self.raw, self.nominal, self.stored = raw, nominal, stored
        self._witnesses = cache(self._find_witnesses)

    @cached_property
    def has_points(self) -> bool:
        """Whether a column of bare numbers has decimal points, whatever its digits are."""
        if given := self.raw.options.decimal:
            return given == "."
        return self.raw.delimiter != ";" and not self._witnesses(_measurement, ",")

    def decimal(self, spellings: Sequence[Any], stored: Attribute | None = None) -> Convention:
        if given := self.raw.options.decimal:
            return Convention(given)
        own: str = decimal_shown(spellings)
        if own and not stored and (own, self.raw.delimiter) != (".", ";"):
            return Convention(own)
        doubts, choices = doubtful_numbers(spellings), set()
        if not doubts:
            return Convention(own)
        others = self._witnesses(_measurement, ".") + self._witnesses(_measurement, ",")
        shown = {mark for mark, _ in others}
        for mark, spelling in doubts.items():
            usual = self._usual_decimal(mark, spelling)
            if stored:
                changed = {mark for mark, was in others if was and mark != (was.decimal or ".")}
                choices.add(_for_model(own, stored.decimal, usual, shown, changed))
            elif own or len(shown) != 1:
                choices.add(own or usual)
            else:  # between commas, a decimal comma is too rare to be taken from another column
                choices.add("" if self.raw.delimiter == "," and usual not in shown else min(shown))
        return Convention(choices.pop() if len(choices) == 1 else "", min(doubts.values()))

    def order(self, spellings: Sequence[Any], stored: Attribute | None = None) -> Convention:
        if (day_first := self.raw.options.day_first) is not None:
            return Convention("d" if day_first else "m")
        own, choices = order_shown(spellings)[1], set()
        doubts = doubtful_dates(spellings) if stored or not own else {}
        for mark in doubts:
            usual = "d" if mark == "." else ""  # no country writes the month first between dots
            others = self._witnesses(_date, mark)
            shown = {first for first, _ in others}
            if stored:
                changed = {first for first, was in others if was and first != was.date_order[:1]}
                learned = stored.date_order[0] if mark in stored.date_order else ""
                choices.add(_for_model(own, learned, usual, shown, changed))
            else:
                choices.add(min(shown) if len(shown) == 1 else usual)
        if not doubts:
            return Convention(own)
        return Convention(choices.pop() if len(choices) == 1 else "", min(doubts.values()))

    def _usual_decimal(self, mark: str, spelling: str) -> str:
        if self.raw.delimiter == "," or (mark == "," and _DOLLARS.match(spelling)):
            return "."
        # Semicolons part the cells where the comma is the decimal mark.
        return mark if mark == ("," if self.raw.delimiter == ";" else ".") else ""

    def _find_witnesses(
        self, shows: Callable[[Sequence[Any], str], str], mark: str
    ) -> list[tuple[str, Attribute | None]]:
        """What each column that is written with this mark proves, and how the model has it."""
        found = []
        for j, sample in self._samples.items():
            if mark in "".join(map(str, sample)) and (choice := shows(sample, mark)):
                found.append((choice, self.stored[j] if self.stored else None))
        return found

    @cached_property
    def _samples(self) -> dict[int, Sequence[Any]]:
        """A frame's columns need not share a style, and categories have none."""
        places = range(len(self.raw.names) if self.raw.hand_typed else 0)
        if self.stored is None:
            measured = [j for j in places if j not in self.nominal]
        else:
            measured = [j for j in places if j in self.stored and not self.stored[j].is_nominal]
        columns = {j: self.raw.column(j) for j in measured[:_MOST_WITNESSES]}
        return {j: c.sample() for j, c in columns.items() if isinstance(c, Spelled)}


def _for_model(own: str, stored: str, usual: str, shown: set[str], changed: set[str]) -> str:
    """Other columns have `shown` their styles, and `changed` some of them since training."""
    if len(given := {stored, usual} - {""}) == 1:
        return min(given) if {own, *changed} <= {*given, ""} else ""
    evidence = {own, *shown} - {""}
    return min(evidence) if len(evidence) == 1 and (own or stored in {*evidence, ""}) else ""


def _measurement(sample: Sequence[Any], mark: str) -> str:
    """The mark, if the column is plainly of numbers with such decimals."""
    texts = [cell for cell in sample if isinstance(cell, str) and mark in cell]
    if all(map(_PAIR.fullmatch, texts)) or decimal_shown(texts) != mark:
        return ""
    return "" if read_numbers(sample, mark).stray.any() else mark


def _date(sample: Sequence[Any], mark: str) -> str:
    """What comes first, if the column is plainly of dates with this mark."""
    own_mark, first = order_shown(sample)
    is_plain = own_mark == mark and first and not read_dates(sample, first == "d").stray.any()
    return first if is_plain else ""
