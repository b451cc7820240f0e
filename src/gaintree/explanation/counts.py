"""The working from counts alone: a group of class counts for each branch."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.arrays import Floats
from gaintree.count.counts import notice_totals
from gaintree.errors import UsageError
from gaintree.explanation.node import explain_node
from gaintree.explanation.working import Detail, WorkedMeasure, Working
from gaintree.limits import MAX_CLASSES
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.table import Table

_FORM = 'Give each branch\'s class counts, as in "2,3 4,0 3,2", or one set\'s, as in "9,5".'
_LARGEST = 2.0**53


def explain_counts(counts: Any, by: WorkedMeasure, detail: Detail) -> Working:
    """`counts` is text, (classes,) or (branches, classes)."""
    table = read_counts(counts)
    notice_totals(table)
    branch, label = np.nonzero(table)
    column = Attribute("", "nominal", tuple(range(1, len(table) + 1)))
    classes = Attribute("class", "nominal", tuple(f"Class {c + 1}" for c in range(table.shape[1])))
    copies = table[branch, label]
    examples = Examples(
        Table((column,), [branch], len(branch)), classes, label, copies, None, copies
    )
    working = explain_node(examples, by, detail, attributes=None if len(table) > 1 else ())
    return replace(working, target=None)


def read_counts(counts: Any) -> Floats:
    try:
        table = np.atleast_2d(
            np.array(_groups(counts) if isinstance(counts, str) else counts, float)
        )
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"Counts are numbers, with as many in each group. {_FORM}") from None
    if table.ndim != 2 or not 2 <= table.shape[1] <= MAX_CLASSES:
        raise UsageError(f"A group has a count for each of 2 to {MAX_CLASSES:,} classes. {_FORM}")
    if not ((table >= 0).all() and 0 < table.sum() <= _LARGEST):
        raise UsageError(
            "Counts cannot be negative, and their total must be above 0 and at most 2^53."
        )
    return table


def _groups(text: str) -> Sequence[Sequence[str]]:
    """Spaces part the groups, unless brackets or semicolons do. Books write [9+, 5-]."""
    text = re.sub(r"(?<=\d)[-+−](?![\d.])", "", text)
    if re.search(r"[;\])]", text):
        groups = re.split(r"[;\])]", re.sub(r"[\[(]", " ", text))
    elif re.search(r"\d,\d", text):
        groups = text.split()
    else:
        groups = re.sub(r"\s*,\s*", ",", text).split() if "," in text else [text]
    return list(filter(None, (group.replace(",", " ").split() for group in groups)))
