"""The working from counts alone: a group of class counts for each branch."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.arrays import Floats
from gaintree.count.counts import notice_totals
from gaintree.errors import DataError, UsageError
from gaintree.explanation.node import explain_node
from gaintree.explanation.rows import are_shares
from gaintree.explanation.working import Detail, WorkedMeasure, Working
from gaintree.limits import MAX_CLASSES
from gaintree.notices import notice
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.table import Table

_FORM = 'Give each branch\'s class counts, as in "2,3 4,0 3,2", or one set\'s, as in "9,5".'
_LARGEST = 2.0**53
_NEARLY_ALL = 0.98
_WRITTEN = re.compile(r"[0-9]*\.?[0-9]+(%|/[0-9]+|e-[0-9]+)?")


def explain_counts(
    counts: Any, measures: Sequence[WorkedMeasure], detail: Detail, parent: Any = None
) -> Working:
    """`counts` is text, (classes,) or (branches, classes)."""
    table, typed = read_counts(counts)
    notice_totals(table)
    if parent is not None:
        _check_parent(table, read_counts(parent)[0])
    in_percent = any("%" in text for text in typed.values())
    if len(table) > 1 and all(map(are_shares, table)) and (table.sum(axis=1) > _NEARLY_ALL).all():
        notice(
            "Each group adds up to a whole, so the branches are taken to be of one size. If they "
            "are not, give counts, or shares of all the rows."
        )
    if "chi_square" in measures and len(table) == 1:
        raise UsageError(f"Chi-square compares branches. {_FORM}")
    branch, label = np.nonzero(table)
    column = Attribute("", "nominal", tuple(range(1, len(table) + 1)))
    classes = Attribute("class", "nominal", tuple(f"Class {c + 1}" for c in range(table.shape[1])))
    copies = table[branch, label]
    examples = Examples(
        Table((column,), [branch], len(branch)), classes, label, copies, None, copies
    )
    working = explain_node(examples, measures, detail, attributes=None if len(table) > 1 else ())
    first, *others = (
        replace(one, target=None, typed=typed, of_shares=one.of_shares or in_percent)
        for one in (working, *working.beside)
    )
    return replace(first, beside=tuple(others))


def _check_parent(table: Floats, parent: Floats) -> None:
    total = table.sum(axis=0)
    if parent.shape != (1, len(total)):
        raise UsageError(f"--parent is one group of {len(total)} counts, as each branch is.")
    if len(wrong := np.flatnonzero(~np.isclose(total, parent[0], rtol=1e-9, atol=0))):
        found, given = (",".join(f"{n:.12g}" for n in counts) for counts in (total, parent[0]))
        gap = total[wrong[0]] - parent[0, wrong[0]]
        raise DataError(
            f"The branches do not add up to the parent: they make {found}, and it has {given}. "
            f"Class {wrong[0] + 1} has {abs(gap):.9g} too {'many' if gap > 0 else 'few'} in them."
        )


def read_counts(counts: Any) -> tuple[Floats, dict[float, str]]:
    """(branches, classes), and the way that each number was written, unless all are whole."""
    try:
        table, typed = as_numbers(counts)
    except (TypeError, ValueError, ArithmeticError):
        raise UsageError(f"Counts are numbers, with as many in each group. {_FORM}") from None
    table = np.atleast_2d(table)
    if table.ndim != 2 or not 2 <= table.shape[1] <= MAX_CLASSES:
        raise UsageError(f"A group has a count for each of 2 to {MAX_CLASSES:,} classes. {_FORM}")
    if not ((table >= 0).all() and 0 < table.sum() <= _LARGEST):
        raise UsageError(
            "Counts cannot be negative, and their total must be above 0 and at most 2^53."
        )
    return table, typed


def as_numbers(counts: Any) -> tuple[Floats, dict[float, str]]:
    """Text, or numbers in any shape. Each may be a fraction or a percentage."""
    if isinstance(counts, str):
        groups = _groups(counts)
        counts = groups[0] if len(groups) == 1 else groups
    cells = np.asarray(list(counts.values()) if isinstance(counts, Mapping) else counts)
    if cells.dtype.kind in "biuf":
        return cells.astype(np.float64), {}
    texts = [str(cell).strip() for cell in cells.ravel().tolist()]
    numbers = list(map(read_number, texts))
    typed = {
        n: text
        for n, text in zip(numbers[::-1], texts[::-1], strict=True)
        if _WRITTEN.fullmatch(text)
    }
    is_plain = all(map(str.isdecimal, texts))
    return np.reshape(numbers, cells.shape), {} if is_plain else typed


def read_number(text: str) -> float:
    """0.25, 1/4 or 25%."""
    above, slash, below = text.partition("/")
    if slash:
        return float(above) / float(below)
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _groups(text: str) -> Sequence[Sequence[str]]:
    """Spaces part the groups, unless brackets or semicolons do. Books write [9+, 5-]."""
    text = re.sub(r" ?[/⁄] ?", "/", unicodedata.normalize("NFKC", text)).replace(" %", "%")
    text = re.sub(r"(?<=[\d%])[-+−](?![\d.])", "", text)
    if re.search(r"[;\])]", text):
        groups = re.split(r"[;\])]", re.sub(r"[\[(]", " ", text))
    elif re.search(r"[\d%],[\d.]", text):
        groups = text.split()
    else:
        groups = re.sub(r"\s*,\s*", ",", text).split() if "," in text else [text]
    return list(filter(None, (group.replace(",", " ").split() for group in groups)))
