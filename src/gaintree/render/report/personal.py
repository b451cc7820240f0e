"""Whether a heading or a column's values may point to people. In doubt, they do.

No rule can tell every name from every other word, so the report lists what it shows.
"""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from gaintree.arrays import Array
from gaintree.table.identifiers import MIN_ROWS

MANY = 20  # values
_MANY_WORDS = 10  # lone capitalised words, which may then be surnames
_SAMPLE = 2_000  # values of one column that are enough to judge it by

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LABELS = {"id", "uid", "uuid", "no", "nr", "num", "number", "code", "key", "ref", "line", "of"}
_PARTICLES = {"de", "del", "da", "di", "dos", "van", "von", "der", "den", "la", "le", "al", "bin"}
_OWN = {"first", "last", "full", "given", "family", "middle", "maiden"}  # before "name"

_EMAIL = re.compile(r"[^\s@]@[^\s@]+\.\w|(?<!\S)@\w{3}")
_DIGITS = re.compile(r"(?<![\d.,])\d(?:[ ()./-]{0,2}\d){6,}")
_NO_NUMBER = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d+\.\d+")
_DAY = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")
_CODE = re.compile(r"(?<=[A-Za-z])\d+")
_RANGE = re.compile(r"(\d+) ?[-/] ?(\d+)")
_HOUSE = re.compile(r"(?:^|, ?)\d{1,5}[A-Za-z]?,? +\S|[^\W\d]\.?,? \d{1,4}[a-z]?(?:$|,)")
_STREET_ENDING = re.compile(r"(strasse|str|straat|weg|gasse|platz|allee|gatan|vej|laan)$")
_POSTAL = re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\b[A-Z]{2} \d{5}\b|[市区町村路街].*\d")
_TITLE = re.compile(r"(Mr|Mrs|Ms|Miss|Dr|Prof|Herr|Frau|Mme|Sr|Sra)\.? +[^\W\d]")


@cache
def _known(kind: str) -> frozenset[str]:
    lists = tomllib.loads((Path(__file__).parent / "words.toml").read_text(encoding="utf-8"))
    return frozenset(_plain(lists[kind]).split())


def _plain(text: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", text) if not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFC", "".join(letters)).casefold().replace("’", "'")


def _words(text: str) -> list[str]:
    return _WORD.findall(_plain(_HUMP.sub(" ", text)))


def _subject(heading: str) -> str:
    """What a heading says that its column lists: "people", "things", "keys" or nothing."""
    words = _words(heading)
    if _plain(heading).strip() in _known("particulars"):
        return "people"
    if words and words[-1] not in _known("things") and words[-1][-2:] == "id":
        stem = words[-1][:-2]
        words[-1:] = [stem, "id"] if stem in _known("people") else words[-1:]
    is_key = words[-1:] in (["id"], ["uid"], ["uuid"])
    while words and words[-1] in _LABELS:
        words.pop()
    if words[-1:] == ["name"] and words[:-1] and words[-2] in _known("things") - _OWN:
        return "things"
    last = words[-1] if words else ""
    is_name = last.endswith("name") or words[:1] == ["name"]
    if is_name or last in _known("people") | _known("particulars"):
        return "people"
    return "keys" if is_key else "things" if last in _known("things") else ""


def is_personal(text: str) -> bool:
    """Whether one value is plainly somebody's, whatever stands beside it."""
    if _EMAIL.search(text) or _TITLE.match(text) or _is_number(text) or _is_address(text):
        return True
    words = _words(text)
    named = [word in _known("names") for word in words]
    return sum(named) >= 2 or (any(named) and _n_name_words(text) >= 2)


def _is_number(text: str) -> bool:
    """Seven digits or more, as in a telephone's, that are no date, decimal or range."""
    for found in _DIGITS.findall(text):
        if ends := _RANGE.fullmatch(found):
            low, high = ends.groups()
            is_round = low[-2:] in ("00", "01") or high[-2:] in ("00", "99")
            if 0 <= len(high) - len(low) <= 1 and (is_round or low[:-2] == high[:-2]):
                continue
        is_other = _DAY.fullmatch(found) or (_NO_NUMBER.match(found) and len(found) <= 13)
        if not (is_other or found.endswith("000")):
            return True
    return False


def _is_address(text: str) -> bool:
    if _POSTAL.search(text):
        return True
    streets = (word in _known("streets") or _STREET_ENDING.search(word) for word in _words(text))
    return bool(_HOUSE.search(text)) and len(text) > 8 and any(streets)


def _n_name_words(text: str) -> int:
    """How many words it has, if it is written as a name is. Otherwise 0."""
    words = [word for word in re.split(r"[\s,_]+|(?<=\.)", text) if word and word not in _PARTICLES]

    def fits(word: str) -> bool:
        marks = (unicodedata.category(c)[0] in "LM" or c in "'’-." for c in word)
        return word[0].isalpha() and not word[0].islower() and all(marks)

    is_name = len(words) <= 4 and all(map(fits, words)) and not _is_ordinary(text)
    return len(words) if is_name else 0


def _is_ordinary(text: str) -> bool:
    return any(word in _known("ordinary") or word in _known("things") for word in _words(text))


def _has_name(text: str) -> bool:
    if not text.isascii() and 2 <= len(joined := "".join(_plain(text).split())) <= 6:
        length = (3, 3) if "가" <= joined[0] <= "힣" else (2, 6 if joined[1] > "\u3000" else 0)
        surnames = tuple(_known("eastern_surnames"))
        if length[0] <= len(joined) <= length[1] and joined.startswith(surnames):
            return True
    return not _known("names").isdisjoint(_words(text))


def _may_be_address(text: str) -> bool:
    """A house's number before or after capitalised words."""
    rest = re.sub(r"^\d+[A-Za-z]?,? | \d+[a-z]?$", "", text)
    return rest != text and _n_name_words(rest) >= 2


def texts_are_personal(heading: str, values: Sequence[str]) -> bool:
    """`values` are a column's different ones."""
    if any("@" in value and _EMAIL.search(value) for value in values):
        return True
    subject, sample = _subject(heading), values[:: len(values) // _SAMPLE + 1]

    def share(holds: Callable[[str], object]) -> float:
        return sum(bool(holds(value)) for value in sample) / max(len(sample), 1)

    if share(lambda value: is_personal(value) or _has_name(value)) >= 0.25:
        return True
    if subject == "things":
        return False
    if subject == "people":  # but not `Customer`: new, returning
        is_few = len(values) < MIN_ROWS and share(lambda value: len(value) > 2) == 0
        return not is_few and share(_is_ordinary) < 0.5
    if subject == "keys" and len(values) >= MANY:
        return True
    if share(lambda value: _n_name_words(value) >= 2 or _may_be_address(value)) >= 0.6:
        return True
    if len(values) >= MIN_ROWS and share(lambda value: _n_name_words(value.title()) >= 2) >= 0.9:
        return True
    may_be_names = len(values) >= _MANY_WORDS or share(_has_name) > 0
    return may_be_names and share(lambda value: len(value) > 3 and _n_name_words(value)) >= 0.7


def numbers_are_personal(heading: str, values: Array, least_digits: int = 7) -> bool:
    """`values` are a column's different ones, in order. Amounts differ in length, or are round."""
    if not len(values) or (values != np.floor(values)).any() or not np.isfinite(values).all():
        return False
    subject = _subject(heading)
    if (
        len(values) >= {"people": MIN_ROWS, "keys": MANY}.get(subject, np.inf)
        and values[-1] >= MANY
    ):
        return True
    if _DAY.fullmatch(str(int(values[0]))) and _DAY.fullmatch(str(int(values[-1]))):
        return dates_are_personal(heading)
    long = values[values >= 10 ** (least_digits - 1)]
    if len(long) < 0.6 * len(values) or np.mean(long % 1000 == 0) >= 0.5:
        return False
    digits = np.log10(long).astype(np.intp) + 1
    return bool(max(np.bincount(digits).max() / len(long), np.mean(digits >= 9)) >= 0.8)


def dates_are_personal(heading: str) -> bool:
    return any(re.search("birth|^dob$|^born$|geburt|naissance|生年", w) for w in _words(heading))


def personal_headings(headings: Sequence[str]) -> set[str]:
    """Those that are themselves somebody's, as in a table with a column for each person."""
    # Digits that follow letters are a catalogue's, as in the gene ENSG00000141510.
    found = {heading for heading in headings if is_personal(_CODE.sub("", heading))}
    alike = [h for h in headings if h in found or (_n_name_words(h) and not _subject(h))]
    named = set(filter(_has_name, headings))
    if 2 * len(named) < len(headings):  # or else ann_income would count
        named = {h for h in named if _n_name_words(h.title() if h.isalpha() else h)}
    mostly_full_names = 2 * sum(_n_name_words(h) >= 2 for h in alike) > len(headings)
    if len(named | found) >= max(1 if mostly_full_names else 2, len(alike) / 8, len(headings) / 20):
        return {*named, *alike}
    return found


def may_be_a_value(heading: str) -> bool:
    """Above people's names, whether it may be one more, as in a file with no header."""
    return not _subject(heading) and (_has_name(heading) or _n_name_words(heading) >= 2)


def is_personal_file(name: str) -> bool:
    stem = name.rpartition(".")[0] or name
    return bool(_EMAIL.search(name)) or any(map(_has_name, re.split(r"[-_ .]", stem)))
