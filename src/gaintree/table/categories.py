"""Nominal columns: which spellings are one value, and the order of the values."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np
from msgspec.structs import replace

from gaintree.arrays import Ints
from gaintree.notices import listing, notice, quoted
from gaintree.read.numbers import exact_number, is_null, take_apart
from gaintree.read.raw import Column, Spelled, code_type
from gaintree.read.spelling import folded, trimmed
from gaintree.schema import BLANK_CODE, Attribute, Label

BLANK_CELLS = ("", "?")
# As spreadsheets in several languages save a truth value; keys are `folded`.
TRUTH_WORDS = dict.fromkeys(
    ["true", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro"], True
)
TRUTH_WORDS |= dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], False)
# Numbers as programs write them. 1E3 may be a well, and 007 or 50- a name.
_BARE_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\d(?:\.\d+)?[eE][-+]\d\d+)", re.ASCII)
# Blanks as programs write them. None and unknown may be classes.
_NULLS = frozenset({"na", "n/a", "nan", "null", "<na>", "#n/a", "\\n"})


def truth_of(spelling: Any) -> bool | None:
    return TRUTH_WORDS.get(folded(str(spelling)))


def as_label(spelling: Any) -> Label | None:
    """A value that a model file can hold, of the same Python type where possible."""
    if type(spelling) is str:
        return spelling
    if is_null(spelling):
        return None
    if isinstance(spelling, np.number | np.bool_ | np.str_):
        spelling = spelling.item()
    if isinstance(spelling, Decimal):
        spelling = exact_number(spelling)
    if isinstance(spelling, bytes):
        return spelling.decode(errors="backslashreplace")
    if isinstance(spelling, str):
        return "".join(spelling)  # str() of an enum's member is its name
    for plain in (bool, int, float):
        if isinstance(spelling, plain) and abs(spelling) != np.inf:
            label: Label = plain(spelling)
            return label
    return str(spelling)


def meaning_of(label: Label) -> Label | None:
    """The number or truth value that a label is, or spells."""
    if not isinstance(label, str):
        return label
    written = take_apart(label)
    return written.value(".") if written and written.fits(".") else truth_of(label)


def number_labels(spellings: Sequence[Any], as_typed: bool) -> list[Any] | None:
    """Bare numbers as numbers, so that they sort as such. None if that would change a cell.

    Unless they are to stay `as_typed`, 1.0 is 1 and NA is a blank.
    """
    labels: list[Any] = []
    for spelling in spellings:
        text = "" if is_null(spelling) else trimmed(str(spelling))
        if text in BLANK_CELLS or (not as_typed and text.lower() in _NULLS):
            labels.append(None)
            continue
        if len(text) > 100 or not _BARE_NUMBER.fullmatch(text):
            return None
        label = int(text) if text.lstrip("-+").isdigit() else float(text)
        if abs(label) >= 2**63 or (as_typed and str(label) != text):
            return None
        labels.append(label)
    known = [
        (label, str(s).strip())
        for label, s in zip(labels, spellings, strict=True)
        if label is not None
    ]
    values = {label for label, _ in known}
    is_whole = all(value == int(value) for value in values)
    if not known or (len(values) < len({text for _, text in known}) and (as_typed or not is_whole)):
        return None
    kind = int if is_whole else float
    return [None if label is None else kind(label) for label in labels]


def exact_categories(name: str, column: Spelled) -> Column:
    """Each different spelling is a value. They are sorted, unless their order is declared."""
    labels = [as_label(spelling) for spelling in column.spellings]
    if column.declared:
        values = list(dict.fromkeys(label for label in labels if label is not None))
    else:
        used = zip(labels, column.used().tolist(), strict=True)
        values = _sorted({label for label, is_used in used if is_used and label is not None})
    attribute = Attribute(name, "nominal", tuple(values), column.declared, column.ordered)
    return Column(attribute, _recoded(column, labels, values))


def typed_categories(name: str, column: Spelled, keep_case: bool) -> Column:
    """Values as people type them: spellings that differ by case or padding are one."""
    if all(
        spelling is None or spelling == "" or type(spelling) is bool
        for spelling in column.spellings
    ):
        truths = [None if spelling == "" else spelling for spelling in column.spellings]
        return exact_categories(name, Spelled(column.codes, truths))
    texts = [None if is_null(spelling) else str(spelling) for spelling in column.spellings]
    shown = {text: trimmed(text) for text in texts if text is not None}
    used = (shown[text] for text in compress(texts, column.used().tolist()) if text is not None)
    value_of = {text: text for text in used if text not in BLANK_CELLS}
    groups = defaultdict(list)
    for text in value_of:
        groups[folded(text)].append(text)
    # AA, Aa and aa are genotypes: a column is never merged into a single value.
    keep_case = keep_case or len(groups) == 1 < len(value_of)
    if not keep_case and len(groups) < len(value_of):
        rows: Counter[str | None] = Counter()
        for spelling, count in zip(texts, column.counts().tolist(), strict=True):
            rows[spelling and shown[spelling]] += count
        for group in groups.values():
            value_of |= dict.fromkeys(group, min(group, key=lambda text: (-rows[text], text)))
    labels = [None if text is None else value_of.get(shown[text]) for text in texts]

    values = sorted(set(value_of.values()))
    code_of = {value: code for code, value in enumerate(values)}
    pairs = {(t, v) for t, v in zip(texts, labels, strict=True) if t is not None and v is not None}
    others = sorted((text, value) for text, value in pairs if text != value)
    if len(pairs) > len(values):
        _say_merged(name, others, any(shown[text] != value for text, value in others))
    spellings = tuple((text, code_of[value]) for text, value in others)
    attribute = Attribute(name, "nominal", tuple(values), spellings=spellings, keep_case=keep_case)
    return Column(attribute, _recoded(column, labels, values))


def without_unused(column: Column) -> Column:
    """Drop the values that no row has, unless they are declared."""
    attribute, cells = column
    if not attribute.is_nominal or attribute.declared:
        return column
    spelled = Spelled(np.maximum(cells, BLANK_CODE), attribute.values)
    used = spelled.used()
    if used.all():
        return column
    codes = (np.cumsum(used) - 1).astype(cells.dtype)
    values = tuple(value for value, kept in zip(attribute.values, used, strict=True) if kept)
    spellings = tuple((text, int(codes[code])) for text, code in attribute.spellings if used[code])
    attribute = replace(attribute, values=values, spellings=spellings)
    return Column(attribute, spelled.spread(codes, BLANK_CODE))


def _sorted(labels: set[Label]) -> list[Label]:
    """Numbers, then text."""
    texts = [label for label in labels if isinstance(label, str)]
    return [*sorted(labels.difference(texts)), *sorted(texts)]


def _recoded(column: Spelled, labels: Sequence[Label | None], values: Sequence[Label]) -> Ints:
    if labels == values:
        return column.codes
    code_of: dict[Label | None, int] = {value: code for code, value in enumerate(values)}
    codes = [code_of.get(label, BLANK_CODE) for label in labels]
    return column.spread(np.array(codes, code_type(len(values))), BLANK_CODE)


def _say_merged(name: str, others: list[tuple[str, str]], by_case: bool) -> None:
    if len(others) == 1:
        what = f"{quoted(others[0][0])} is read as {quoted(others[0][1])}"
    else:
        what = f"{listing([text for text, _ in others], 3)} are read as the usual spellings"
    notice(f"In column {name!r}, {what}." + " --keep-case keeps them apart." * by_case)
