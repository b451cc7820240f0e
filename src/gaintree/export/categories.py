"""The cells that `predict` takes for each value of a nominal column."""

from collections import Counter
from collections.abc import Iterable

from gaintree.read.numbers import BLANK_WORDS
from gaintree.schema import Attribute, Label
from gaintree.table.categories import BLANK_CELLS, meaning_of


def is_of_one_type(labels: Iterable[Label]) -> bool:
    """Whether one typed column can hold them as they are. Otherwise they are held as text."""
    types = {type(label) for label in labels}
    return len(types) == 1 or types == {int, float}


def codes_by_text(attribute: Attribute) -> dict[str, int]:
    """Each value as text, and the other spellings that the training file had."""
    codes = {str(value): code for code, value in enumerate(attribute.values)}
    for code, value in enumerate(attribute.values):
        if not isinstance(value, str):
            for text in texts_of(value):
                codes.setdefault(text, code)
    return codes | dict(attribute.spellings)


def codes_by_meaning(attribute: Attribute) -> dict[Label, int]:
    """The numbers and truth values that stand for one value each: 2 for '2', True for 'TRUE'."""
    meanings = [meaning_of(value) for value in attribute.values]
    times = Counter(meanings)
    codes = {m: code for code, m in enumerate(meanings) if m is not None and times[m] == 1}
    return codes | {v: code for code, v in enumerate(attribute.values) if not isinstance(v, str)}


def texts_of(meaning: Label) -> list[str]:
    """How programs write a number or truth value."""
    if isinstance(meaning, bool):
        return [str(meaning), str(meaning).lower(), str(meaning).upper()]
    if isinstance(meaning, int) or float(meaning).is_integer():
        return [str(int(meaning)), f"{int(meaning)}.0"]
    return [str(meaning)]


def blank_texts(attribute: Attribute) -> list[str]:
    """Text that is a blank once trimmed and in lower case, unless it is one of the values."""
    if any(isinstance(value, str) for value in attribute.values):
        return list(BLANK_CELLS)
    return sorted(BLANK_WORDS)
