"""Columns that name rows. Each has the highest possible gain, and predicts nothing."""

import re
from collections.abc import Callable

import numpy as np

from gaintree.arrays import Array
from gaintree.schema import Attribute
from gaintree.table.table import is_blank

MIN_ROWS = 5
# Without a header, all names are made up, and a few different numbers prove little.
_MIN_ROWS_UNNAMED = 30

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#|№")
_ANYWHERE = {"id", "uid", "uuid", "identifier"}
_LAST = {"index", "idx", "no", "nr", "instance", "#", "№"}
_WHOLE = re.compile(
    r"(row|record|case|serial|example|instance|sample|obs|observation)(number|num|names?)?"
    r"|unnamed|number|num|key|sno|rid|tid|pid"
    r"|(row|user|customer|client|member|patient|passenger|student|employee|order|item|record|case"
    r"|account|invoice|transaction|ticket|policy|loan|roll)(id|number|num|key)|[a-z]*nummer"
)
# Textbooks number their rows under these names, which elsewhere may head a measurement.
_COUNTED = "day|patient|customer|student|person|subject|item|ex"
_MAY_SAY_SO = re.compile(
    r"id|index|no|nr|num|instance|row|record|case|serial|ample|obs|unnamed|key|day|column1$|#|№"
    rf"|^(?:{_COUNTED})\b",
    re.IGNORECASE,
)
# An index of something is a measurement: body_mass_index, PriceIndex.
_ROW_WORDS = {"row", "record", "case", "sample", "instance", "example", "level"}


def may_be_identifier(attribute: Attribute) -> bool:
    """What the name and kind allow, without a look at the cells."""
    if attribute.kind == "nominal":
        return len(attribute.values) >= MIN_ROWS
    return attribute.kind != "date" and _MAY_SAY_SO.search(attribute.name) is not None


def is_identifier(attribute: Attribute, cells: Array, min_rows: int = MIN_ROWS) -> bool:
    n_rows = len(cells)
    if n_rows < min_rows or not may_be_identifier(attribute):
        return False
    if attribute.is_nominal and not _nearly_all(len(attribute.values), n_rows):
        return False
    known = cells[~is_blank(attribute, cells)]
    if not _nearly_all(len(known), n_rows):
        return False
    if attribute.is_nominal:
        if any(isinstance(value, str) for value in attribute.values):
            return bool(np.bincount(known).max() == 1)
        known = np.array(attribute.values)[known]
    if not named_as_identifier(attribute.name, n_rows, lambda: _runs_from_one(known)):
        return False
    whole = np.isfinite(known).all() and (known == np.floor(known)).all()
    return bool(whole) and len(np.unique(known)) == len(known)


def named_as_identifier(name: str, n_rows: int, runs_from_one: Callable[[], bool]) -> bool:
    """Whether whole numbers that all differ are identifiers under this name."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not words:
        return False
    if name == "column1":
        return n_rows >= _MIN_ROWS_UNNAMED or runs_from_one()
    index_of = words[-1] == "index" and words[:-1] and words[-2] not in _ROW_WORDS
    if index_of or re.fullmatch(_COUNTED, " ".join(words)):
        return runs_from_one()
    return bool(
        _ANYWHERE.intersection(words) or words[-1] in _LAST or _WHOLE.fullmatch("".join(words))
    )


def _nearly_all(count: int, n_rows: int) -> bool:
    """A few blanks do not stop a column from naming rows."""
    return 10 * count >= 9 * n_rows


def _runs_from_one(numbers: Array) -> bool:
    return bool(numbers.min() == 1 and numbers.max() == len(numbers))
