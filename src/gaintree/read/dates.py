"""Dates and times as people write them, and exact changes of their unit."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gaintree.arrays import Array, Bools, Ints
from gaintree.errors import DataError
from gaintree.read.numbers import is_blank_word
from gaintree.schema import BLANK_INT, DateUnit

_SECOND = 10**9
_DAY = 86_400 * _SECOND
NANOSECONDS: dict[DateUnit, int] = {"D": _DAY, "s": _SECOND, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH = dt.date(1970, 1, 1).toordinal()
_LATEST = 2**63 - 1

FIRST_YEAR = 1940  # of those written with two digits: births are commoner than far-off plans

# English, German, French, Spanish, Italian, Dutch and Portuguese.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, 10)
    if name[:length] != "jui"  # juin or juillet
}
# Hours ahead of UTC.
_ZONES = {"": 0, "z": 0, "utc": 0, "gmt": 0, "uhr": 0, "bst": 1, "cet": 1, "cest": 2, "jst": 9} | {
    f"{zone}{season}t": -hours + (season == "d")
    for zone, hours in zip("ecmp", (5, 6, 7, 8), strict=True)
    for season in "sd"
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |[^\W\d]{2,10}\.?, )?"
_DAY_OF_MONTH = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?"
_MONTH = r"(?P<m>[^\W\d]{3,10}?)\.?"
_YEAR = r"(?P<y>[12]\d{3}|\d\d)"
_FULL_YEAR = r"(?P<y>19\d\d|20\d\d)"
_YEAR_LAST = re.compile(rf"(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)(?P=mark) ?{_YEAR}\.?")
_YEAR_LAST_IN = re.compile(rf"\s*{_YEAR_LAST.pattern}")
_CALENDAR = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})(?P<mark>[-/.]) ?(?P<m>\d\d?)(?P=mark) ?(?P<d>\d\d?)\.?",
        r"(?P<y>\d{4})[年년] ?(?P<m>\d\d?)[月월] ?(?P<d>\d\d?)[日일]",
        rf"{_WEEKDAY}{_DAY_OF_MONTH}(?: de |[-/ ])?{_MONTH},?(?: de |[-/ ])?{_YEAR}",
        rf"{_WEEKDAY}{_MONTH}[-/ ]{_DAY_OF_MONTH},?[-/ ]{_YEAR}",
        rf"{_FULL_YEAR}[-/](?P<m>\d\d)",
        rf"(?P<m>\d\d?)/{_FULL_YEAR}",
        rf"{_MONTH}[- ]{_FULL_YEAR}",
        rf"{_MONTH}-(?P<y>\d\d)",
    )
]
_TIME = re.compile(
    r"(?:^|,? (?:at )?|t|(?<=[a-z]\d{4}):)(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)? ?"
    rf"(?:([ap])\.?m\.?)? ?({'|'.join(_ZONES)})(?:([-+])(\d\d):?(\d\d)?)?((?: \d{{4}})?)$"
)
_SHORT_YEAR = re.compile(r"\d\d?[-/. ]+\w+[-/. ]+[3-6]\d\b(?![-/.]\d)")
_DURATION = re.compile(r"(?:(-?\d{1,6}) days?,? \+?)?(\d{1,6}):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)")
_ISO = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?)?", re.ASCII)
_LONGEST = 64


@dataclass(frozen=True, eq=False)
class Dates:
    """What each of a column's spellings is as a date."""

    cells: Ints  # counts of `unit`; blank for all but dates
    unit: DateUnit
    known: Bools
    stray: Bools  # neither a date nor a blank
    clock: bool = False  # times of day


def is_date(spelling: Any) -> bool:
    return any(_moment(spelling, day_first) is not None for day_first in (True, False))


def is_duration(spelling: Any) -> bool:
    return _seconds(spelling) is not None


def in_seconds(spellings: Sequence[Any]) -> Sequence[Any]:
    """The spellings, with durations such as 36:15:00 as numbers."""
    if not any(map(is_duration, spellings[:50])):
        return spellings
    return [cell if (length := _seconds(cell)) is None else length for cell in spellings]


def order_shown(spellings: Iterable[Any]) -> tuple[str, str]:
    """Of dates like 1/2/2024: their mark, and "d" or "m" for what most of them prove is first."""
    mark, votes = "", {"d": 0, "m": 0}
    for found in _years_last(spellings):
        first, second = int(found["a"]), int(found["b"])
        if (not mark or max(first, second) > 12) and is_date(found.string):
            mark = found["mark"]
            votes["d" if first > 12 else "m"] += max(first, second) > 12
            if abs(votes["d"] - votes["m"]) >= 20:
                break
    return mark, "m" if votes["m"] > votes["d"] else "d" if votes["d"] else ""


def doubtful_dates(spellings: Sequence[Any]) -> dict[str, str]:
    """For each mark, a spelling like 3/4/2024 in which day or month may be first."""
    doubts: dict[str, str] = {}
    for found in _years_last(spellings):
        low, high = sorted((int(found["a"]), int(found["b"])))
        if found["mark"] not in doubts and low < high <= 12 and is_date(found.string):
            doubts[found["mark"]] = found.string
    return doubts


def _years_last(spellings: Iterable[Any]) -> Iterator[re.Match[str]]:
    return filter(None, (_YEAR_LAST_IN.match(s) for s in spellings if isinstance(s, str)))


def has_doubtful_century(spelling: Any) -> bool:
    return isinstance(spelling, str) and _SHORT_YEAR.match(spelling.strip()) is not None


def are_half_converted(spellings: Sequence[Any]) -> bool:
    """A spreadsheet that expects the other order takes 03/04 for a date, and leaves 13/04 text."""
    dates = [spelling for spelling in spellings if isinstance(spelling, dt.date)]
    if len(dates) < 3 or any(date.day > 12 for date in dates):
        return False
    late = [max(int(found["a"]), int(found["b"])) > 12 for found in _years_last(spellings)]
    return len(late) >= 3 and all(late)


def read_dates(spellings: Sequence[Any], day_first: bool = True) -> Dates:
    if iso := _read_iso(spellings):
        return iso
    moments = [None if is_blank_word(s) else _moment(s, day_first) for s in spellings]
    clocks = [moment[1] for moment in moments if moment]
    clock = 2 * sum(clocks) > len(clocks)
    times = [moment[0] if moment and moment[1] == clock else None for moment in moments]
    unit = next(
        unit
        for unit, step in NANOSECONDS.items()
        if not (clock and unit == "D") and not any(time % step for time in times if time)
    )
    try:
        step = NANOSECONDS[unit]
        cells = np.array([BLANK_INT if t is None else t // step for t in times], np.int64)
    except OverflowError:
        raise DataError("Times to the nanosecond must lie between 1678 and 2261.") from None
    known = cells != BLANK_INT
    blank = np.array([is_blank_word(spelling) for spelling in spellings], bool)
    return Dates(cells, unit, known, ~known & ~blank, clock)


def coarsest(dates: Array) -> tuple[Ints, DateUnit]:
    """A datetime64 array as counts of the coarsest unit that holds it."""
    if np.datetime_data(dates.dtype) not in [(unit, 1) for unit in NANOSECONDS]:
        dates = dates.astype("M8[ns]" if dates.dtype > np.dtype("M8[ns]") else "M8[s]")
    given = next(unit for unit in NANOSECONDS if unit == np.datetime_data(dates.dtype)[0])
    cells = dates.view(np.int64)
    known = cells[cells != BLANK_INT]
    unit = next(
        u for u, step in NANOSECONDS.items() if not (known % (step // NANOSECONDS[given])).any()
    )
    return in_unit(cells, given, unit), unit


def seconds(durations: Array) -> Array:
    """A timedelta64 array, with the same result for any unit that holds it."""
    if np.datetime_data(durations.dtype)[0] in ("Y", "M"):
        raise DataError("Months and years have no fixed length. Give the durations in days.")
    micro = durations.astype("m8[us]")
    counted: Array = micro / np.timedelta64(1, "s") + (durations - micro) / np.timedelta64(1, "s")
    return counted


def in_unit(cells: Ints, given: DateUnit, wanted: DateUnit) -> Ints:
    """Change the unit so that `cell <= threshold` keeps its answer: round up, and clip."""
    if given == wanted:
        return cells
    if NANOSECONDS[wanted] > NANOSECONDS[given]:
        changed = -(-cells // (NANOSECONDS[wanted] // NANOSECONDS[given]))
    else:
        factor = NANOSECONDS[given] // NANOSECONDS[wanted]
        fits = np.abs(cells) <= _LATEST // factor
        changed = np.where(fits, cells * factor, np.sign(cells) * _LATEST)
    return np.where(cells == BLANK_INT, BLANK_INT, changed)


def _seconds(spelling: Any) -> float | None:
    if isinstance(spelling, dt.timedelta):
        return spelling.total_seconds()
    if isinstance(spelling, np.timedelta64):
        return float(seconds(np.array(spelling)))
    if not (isinstance(spelling, str) and (found := _DURATION.fullmatch(spelling.strip()))):
        return None
    days, hours, minutes, rest = map(float, found.groups("0"))
    return dt.timedelta(days, rest, hours=hours, minutes=minutes).total_seconds()


def _read_iso(spellings: Sequence[Any]) -> Dates | None:
    """The usual column, at NumPy's speed."""
    try:
        if not all(map(_ISO.fullmatch, spellings)):
            return None
        cells, unit = coarsest(np.array(spellings, "M8[us]"))
    except (TypeError, ValueError):
        return None
    return Dates(cells, unit, cells != BLANK_INT, np.zeros(len(cells), bool))


def _moment(spelling: Any, day_first: bool) -> tuple[int, bool] | None:
    """Nanoseconds since 1970 in UTC, and whether this is only a time of day."""
    if isinstance(spelling, dt.date | dt.time | np.datetime64):
        spelling = str(spelling)
    if not isinstance(spelling, str) or len(spelling) > _LONGEST:
        return None
    text, time = " ".join(spelling.lower().split()), 0
    if found := _TIME.search(text):
        hour, minute, second, fraction, half, zone, sign, *offset, year = found.groups("")
        if int(hour) > (12 if half else 23):
            return None
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        ahead = 60 * _ZONES[zone] + int(f"{sign}1") * (
            60 * int(offset[0] or 0) + int(offset[1] or 0)
        )
        seconds = 60 * (60 * hours + int(minute) - ahead) + int(second or 0)
        text, time = text[: found.start()] + year, seconds * _SECOND + int(fraction.ljust(9, "0"))
        if not text:
            return None if sign or ahead else (time, True)
    day = _day(text, day_first)
    return None if day is None else (day * _DAY + time, False)


@lru_cache(maxsize=4096)
def _day(text: str, day_first: bool) -> int | None:
    if found := _YEAR_LAST.fullmatch(text):
        day, month = (found["a"], found["b"]) if day_first else (found["b"], found["a"])
        if found["mark"] == "." and len(found["y"]) == 2 and len(day + month) < 4:
            return None  # a version, like 1.2.10
    elif found := next(filter(None, (form.fullmatch(text) for form in _CALENDAR)), None):
        day, month = found.groupdict().get("d", "1"), found["m"]
    else:
        return None
    year = int(found["y"])
    if len(found["y"]) == 2:
        year = FIRST_YEAR + (year - FIRST_YEAR) % 100
    try:
        return dt.date(year, _MONTHS.get(month) or int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None
