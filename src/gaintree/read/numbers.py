"""Numbers as people write them: 1,234.5 and 1.234,5, $12, 40%, (3) and 1e-5."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from gaintree.arrays import Array, Bools
from gaintree.read.raw import Column, Spelled
from gaintree.schema import BLANK_INT, Attribute

Mark = Literal["", ".", ","]

# Blanks in number and date columns only: in a column of regions, NA is North America.
BLANK_WORDS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "null", "(null)", "none", "nil"}
    | {"missing", "<na>", "\\n", "-", "--", "---", "–", "—", ".", "..", "...", "…", ":"}
    | {"unknown", "not available", "not applicable", "k.a.", "k. a.", "n.d.", "n/d"}
    | {"0000-00-00", "0000-00-00 00:00:00", "00.00.0000", "00/00/0000"}
    # A spreadsheet's errors, in English, German, French, Spanish, Italian and Dutch.
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#nom?", "#nombre!", "#n/d", "#¡div/0!"}
    | {"#¡valor!", "#valor!", "#¡ref!", "#valore!", "#rif!", "#n/b", "#waarde!", "#deel/0!"}
)
EXACT_WHOLE = 2**53  # float64 holds every whole number up to here

_SIGNS = "$€£¥₹₩₽₺₪₫฿₴₦₱¢"
_CODES = (
    "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|HKD|SGD|KRW|INR|IDR|BRL|MXN|ZAR|TRY|AED|RUB|SEK|NOK|"
    r"DKK|PLN|CZK|HUF|RON|zł|Kč|円|元|원|(?:kr|Rs|Rp|S?Fr|руб)\.?"
)
_CURRENCY = f"(?:[A-Z]{{1,2}}\\$|[{_SIGNS}]|{_CODES})"
_WRITTEN = re.compile(
    rf"(?P<sign>[-+])? ?(?P<before>%|{_CURRENCY})? ?(?P<inner_sign>[-+(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{1,4})?"
    rf"(?P<close>\))? ?(?P<after>%|{_CURRENCY})?"
)
# The middle groups have two digits in India.
_DIGITS = {
    decimal: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}([{group}' ])"
        rf"(?:(?:[0-9]{{3}}\1)*|(?:[0-9]{{2}},)+)[0-9]{{3}})"
        rf"(?:[{decimal}][0-9]*)?"
    )
    for decimal, group in (".,", ",.")
}
UNIT = r"[kcmµ]?[mg]|[ck]?m[2²]|m[ls]|lbs?|ft|mph|km/h|k?Hz|[KMGT]B|kWh?|°[CF]?|℃|‰|min|yrs?|[hs]"
# With no space, only a known unit will do: 12A is a seat.
_SUFFIXED = re.compile(
    r"(.{0,30}?[0-9])(\s(?:sq\.? )?(?:[^\W\d_]|°)(?:[^\W\d_]|[/²³]){0,11}[23.]?"
    rf"|{UNIT}|[kKM]|bn)"
)
# Not units but sizes, so that 950, 125K and 1.2M can share a column.
MULTIPLES = {"k": "e3", "K": "e3", "M": "e6", "B": "e9", "bn": "e9"}
_MULTIPLE = re.compile(rf"(?<=[0-9]) ?({'|'.join(MULTIPLES)})$")
_NO_CENTS = re.compile(r"(?<=[0-9])[.,]--?")  # 12,-
_ZERO = re.compile(rf"({_CURRENCY})? *- *({_CURRENCY})?")  # as Excel's accounting format has it
_INFINITY = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}")  # 192.168.100.101
_DOUBTFUL = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![\d.,])")
_LOOKALIKES = str.maketrans("−–’", "--'")
_JSON_NUMBERS = msgspec.json.Decoder(list[float | None])
_JSON_BLANKS: dict[Any, Any] = dict.fromkeys([None, "", "?", " ?", "NA", "NaN", "nan"], "null")
_LONGEST = 400
_BATCH = 8_192  # spellings whose text and numbers stay in the processor's cache


class Written(NamedTuple):
    """A number's text, taken apart."""

    sign: str
    digits: str  # with their marks
    exponent: str
    unit: str  # a currency, "%" or nothing

    def fits(self, decimal: str) -> bool:
        return _DIGITS[decimal].fullmatch(self.digits) is not None

    def value(self, decimal: str) -> int | float:
        whole, mark, fraction = self.digits.partition(decimal)
        whole = re.sub("[^0-9]", "", whole)
        if not (mark or self.exponent or self.unit == "%"):
            return int(self.sign + whole)
        # Moving the exponent keeps 1.1% exactly 0.011, which dividing would not.
        power = int(self.exponent[1:] or 0) - 2 * (self.unit == "%")
        return float(f"{self.sign}{whole}.{fraction}e{power}")


@dataclass(frozen=True, eq=False)
class Numbers:
    """What each of a column's spellings is as a number."""

    cells: Array  # float64, or int64 where float64 would round; blank for all but numbers
    known: Bools
    stray: Bools  # neither a number nor a blank
    units: frozenset[str] = frozenset()  # "" stands for numbers other than 0 that have none
    commas: bool = False
    rounded: bool = False  # a whole number has lost digits

    @property
    def currency(self) -> str:
        """The one that all the numbers are in, if there is one."""
        named = self.units - {"", "%"}
        return min(named) if len(named) == 1 else ""

    def column(self, name: str, spelled: Spelled) -> Column:
        if self.cells.dtype.kind == "i":
            return Column(Attribute(name, "integer"), spelled.spread(self.cells, BLANK_INT))
        return Column(Attribute(name, "numeric"), spelled.spread(self.cells, np.nan))


def is_null(spelling: Any) -> bool:
    """None, NaN, NaT or pandas' NA."""
    return spelling is None or type(spelling).__name__ == "NAType" or bool(spelling != spelling)


def is_blank_word(spelling: Any) -> bool:
    if isinstance(spelling, str):
        return spelling.strip().lower() in BLANK_WORDS
    return is_null(spelling)


def take_apart(text: str) -> Written | None:
    """None if the text is no number under either decimal mark."""
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        # Full-width digits and narrow spaces are plain ones, but 10² is not 102.
        if any(unicodedata.category(character) == "No" for character in text):
            return None
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    text = " ".join(text.split())
    if "-" in text[1:] or text[1:2] == " ":
        if zero := _ZERO.fullmatch(text):
            return Written("", "0", "", zero[1] or zero[2])
        text = _NO_CENTS.sub("", text)
    if text[:1] == "(" and text[-1:] == ")":  # an accountant's minus
        text = "-" + text[1:-1]
    elif text[-1:] == "-" and text[-2:-1].isdigit():  # and a ledger's
        text = "-" + text[:-1]
    found = _WRITTEN.fullmatch(text)
    if not found or _ADDRESS.fullmatch(text):
        return None
    sign, before, inner_sign, digits, exponent, close, after = found.groups("")
    if (sign and inner_sign) or (before and after) or (inner_sign == "(") != bool(close):
        return None
    negative = (sign or inner_sign) in ("-", "(")
    written = Written("-" * negative, digits, exponent, before or after)
    return written if written.fits(".") or written.fits(",") else None


def is_number(spelling: Any) -> bool:
    if isinstance(spelling, str):
        return bool(take_apart(spelling) or _INFINITY.fullmatch(spelling.strip()))
    real = isinstance(spelling, Real | Decimal) and not isinstance(spelling, bool)
    return real and not is_null(spelling)


def without_suffix(spellings: Sequence[Any], suffix: str) -> list[Any]:
    """The unit may be singular or plural. Its case matters: mW is not MW."""
    unit = re.compile(rf"(?<=[0-9])\s?{re.escape(_singular(suffix))}s?$")

    def bare(text: str) -> str:
        if suffix in MULTIPLES:
            return _MULTIPLE.sub(lambda found: MULTIPLES[found[1]], text)
        return unit.sub("", text)

    return [bare(cell.strip()) if isinstance(cell, str) else cell for cell in spellings]


def _singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 else unit


def suffixes(spellings: Iterable[Any]) -> Counter[str]:
    """The units that stand after numbers, as in `39.1 mm`, with the spellings that have each."""
    found = (_SUFFIXED.fullmatch(cell.strip()) for cell in spellings if isinstance(cell, str))
    return Counter(match[2].strip() for match in found if match and is_number(match[1]))


def decimal_shown(spellings: Iterable[Any]) -> Mark:
    """The decimal mark that most of the spellings prove, if any does."""
    votes = {".": 0, ",": 0}
    for spelling in spellings:
        if isinstance(spelling, str) and ("," in spelling or "." in spelling):
            written = take_apart(spelling)
            if written and written.fits(".") != written.fits(","):
                votes["." if written.fits(".") else ","] += 1
                if abs(votes["."] - votes[","]) >= 20:
                    break
    return "," if votes[","] > votes["."] else "." if votes["."] else ""


def doubtful_numbers(spellings: Iterable[Any]) -> dict[str, str]:
    """For each mark, a spelling like 1,234 in which it may set off decimals or thousands."""
    found: dict[str, str] = {}
    for spelling in spellings:
        mark = _DOUBTFUL.search(spelling) if isinstance(spelling, str) else None
        written = take_apart(spelling) if mark and mark[1] not in found else None
        if mark and written and written.fits(".") and written.fits(","):
            found[mark[1]] = spelling
    return found


def read_numbers(spellings: Sequence[Any], decimal: str = ".") -> Numbers:
    if decimal == "." and (plain := _read_plain(spellings)):
        return plain
    values: list[int | float] = []
    stray = np.zeros(len(spellings), bool)
    units, commas = set(), False
    for position, spelling in enumerate(spellings):
        value: int | float = math.nan
        if is_blank_word(spelling):
            pass
        elif not isinstance(spelling, str):
            stray[position] = not is_number(spelling)
            if not stray[position]:
                value = exact_number(spelling)
        elif (written := take_apart(spelling)) and written.fits(decimal):
            value = written.value(decimal)
            commas = commas or "," in written.digits
            if value or written.unit:
                units.add(written.unit)
        elif infinity := _INFINITY.fullmatch(spelling.strip()):
            value = float(f"{infinity[1]}inf")
        else:
            stray[position] = True
        values.append(value)
    known = np.array([value == value for value in values], bool)
    cells, rounded = _exact_array(values)
    return Numbers(cells, known, stray, frozenset(units), commas, rounded)


def exact_number(number: Any) -> int | float:
    """An int for an integer or a whole Decimal, and otherwise the nearest float."""
    is_whole = isinstance(number, Decimal) and abs(number) < 10**99 and number == int(number)
    return int(number) if is_whole or isinstance(number, Integral) else float(number)


def _read_plain(spellings: Sequence[Any]) -> Numbers | None:
    """The usual column: bare numbers and empty cells. It is parsed as JSON, many cells a call."""
    cells = np.empty(len(spellings))
    for start in range(0, len(spellings), _BATCH):
        batch = spellings[start : start + _BATCH]
        try:
            texts: Iterable[Any] = map(_JSON_BLANKS.get, batch, batch)
            numbers = _JSON_NUMBERS.decode(f"[{','.join(texts)}]")
        except (TypeError, ValueError, msgspec.MsgspecError):
            return None
        if len(numbers) != len(batch):  # one held a comma
            return None
        cells[start : start + _BATCH] = numbers
    if (np.abs(cells) >= EXACT_WHOLE).any():
        return None
    known = ~np.isnan(cells)
    units = frozenset([""] if cells[known].any() else [])
    return Numbers(cells, known, np.zeros(len(cells), bool), units)


def _exact_array(values: list[int | float]) -> tuple[Array, bool]:
    """The values, and whether a whole number had to be rounded."""
    known = [value for value in values if value == value]
    if not any(isinstance(value, int) and abs(value) > EXACT_WHOLE for value in known):
        return np.array(values, np.float64), False
    if all(abs(value) < 2**63 and value == int(value) for value in known):
        return np.array([int(v) if v == v else BLANK_INT for v in values], np.int64), False
    # Through text, a number past float64's range is infinite, not an error.
    return np.array([float(str(value)) for value in values]), True
