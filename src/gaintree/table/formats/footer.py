"""Rows at a table's foot that are not data: totals and notes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gaintree.table.categories import folded
from gaintree.table.formats.header import extent, is_empty
from gaintree.table.numbers import decimal_shown, is_blank_word, is_number, read_numbers
from gaintree.table.raw import Spelled

MOST_FOOTERS = 12
_MIN_ROWS_UNLABELLED = 5  # in fewer, a row may be the sum of the others by chance

_TOTAL = re.compile(
    r"((grand|sub|overall) ?)?(totals?|sum|totale?|totaal|totalt|summe|gesamt(summe|ergebnis)?"
    r"|somme|suma|razem|итого|всего|合計|合计|总计|總計|総計|합계)"
    r"( général| general| geral| \(.*\))? ?:?"
)
_SUMMARY = re.compile(r"(average|avg|mean|all|overall) ?:?")
_NOTE = re.compile(
    r"#\s|\*|©|\(?\d+ (rows?|records?)|\[\d+ rows|(sources?|notes?|quelle) ?:"
    r"|(generated|exported|printed|created|downloaded) (on|by|at|from)|end of ",
    re.IGNORECASE,
)


def is_total_label(cell: Any) -> bool:
    return isinstance(cell, str) and _TOTAL.fullmatch(folded(cell).strip("*")) is not None


def is_note(cells: Sequence[Any], after_gap: bool) -> bool:
    """Whether a last row is a remark: text in the first cell only, apart or worded as one."""
    if extent(cells) != 1 or not isinstance(cells[0], str) or is_number(cells[0]):
        return False
    return _NOTE.match(cells[0].strip()) is not None or (after_gap and " " in cells[0].strip())


def is_total(columns: Sequence[Spelled], row: int) -> bool:
    """Whether a row sums up those above it. A firm named Total, with its own figures, does not."""
    cells = [column.spellings[column.codes[row]] for column in columns]
    texts = [j for j, cell in enumerate(cells) if not is_blank_word(cell) and not is_number(cell)]
    figures = [j for j, cell in enumerate(cells) if is_number(cell)]
    has_gap = any(map(is_empty, cells))
    if not texts:
        enough = row >= _MIN_ROWS_UNLABELLED and len(figures) >= (1 if has_gap else 2)
        return enough and all(_sums_up(columns[j], row, or_mean=False) for j in figures)

    label, column = cells[texts[0]], columns[texts[0]]
    says_total = is_total_label(label)
    if not (says_total or _SUMMARY.fullmatch(folded(str(label)))):
        return False
    above = [column.spellings[code] for code in np.unique(column.codes[:row][-1000:])]
    if not row or label in above:
        return False
    if len(texts) > 1:
        return (
            says_total and bool(figures) and all(_sums_up(columns[j], row, False) for j in figures)
        )
    if all(is_number(cell) or is_blank_word(cell) for cell in above):
        return True
    if says_total and any(is_blank_word(cell) for cell in cells):
        return True
    matches = sum(_sums_up(columns[j], row, or_mean=not says_total) for j in figures)
    return matches > 0 and 2 * matches >= len(figures)


def _sums_up(column: Spelled, row: int, or_mean: bool) -> bool:
    numbers = read_numbers(column.spellings, decimal_shown(column.spellings[:200])[0] or ".")
    cells = np.where(numbers.known, numbers.cells, np.nan)[column.codes[: row + 1]]
    above = cells[:-1][np.isfinite(cells[:-1])]
    if np.count_nonzero(above) < 2:
        return False
    with np.errstate(over="ignore"):
        return bool(
            np.isclose(cells[-1], above.sum(), rtol=1e-4, atol=0)
            or (or_mean and np.isclose(cells[-1], above.mean(), rtol=5e-3, atol=0))
        )
