"""Rows that sum up other rows. A firm named Total, with figures of its own, is data."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gaintree.arrays import Bools, Floats, Ints
from gaintree.read.header import is_empty
from gaintree.read.numbers import decimal_shown, is_blank_word, is_number, read_numbers
from gaintree.read.raw import Spelled
from gaintree.table.categories import folded

_MIN_ROWS_UNLABELLED = 5  # in fewer, a row may be the sum of the others by chance
_LABEL_COLUMNS = 5  # a subtotal's label stands in one of the first columns
_SAMPLE = 200

_WORDS = (
    "total|totaal|totalt|sum|summe|gesamt|insgesamt|ergebnis|somme|suma|razem|итого|всего|"
    "合計|合计|小計|小计|总计|總計|総計|합계"
)
_TOTAL_WORD = re.compile(rf"\b(grand|sub|zwischen|gesamt|teil)?({_WORDS})[es]?\b", re.IGNORECASE)
_TOTAL = re.compile(
    rf"((grand|sub|overall) )?{_TOTAL_WORD.pattern}( général| general| geral| \(.*\))? ?:?"
)
_MEAN = re.compile(r"(average|avg|mean|all|overall|mittelwert|durchschnitt|moyenne|promedio) ?:?")
_STATISTIC = re.compile(r"(min|max|minimum|maximum|median|count|anzahl|n|sd|std|stdev) ?:?")


def is_total_label(cell: Any) -> bool:
    return isinstance(cell, str) and _TOTAL.fullmatch(folded(cell).strip("*")) is not None


def n_summaries(columns: Sequence[Spelled], rows: Sequence[int]) -> int:
    """How many of these last rows are totals, means and the like of all above them."""
    labels: list[str] = []
    for row in reversed(rows):
        label = _label(_cells(columns, row))
        is_summary = is_total_label(label) or _MEAN.fullmatch(label) or _STATISTIC.fullmatch(label)
        if not is_summary or label in labels:
            break
        labels.append(label)
    # Min and Max may be people, so a sum or a mean must show where the data ends.
    for n in range(1, len(labels) + 1) if len(labels) > 1 else ():
        if any(_agrees(columns, row, rows[-n]) for row in rows[-n:]):
            return n
    return int(bool(rows) and _is_total(columns, rows[-1]))


def subtotals(columns: Sequence[Spelled], kept: Bools) -> Ints:
    """Rows like `North total` anywhere in a table: all of them, if each sums a group, or none."""
    labelled = np.zeros(len(kept), bool)
    for column in columns[:_LABEL_COLUMNS]:
        if not all(is_number(cell) or is_blank_word(cell) for cell in column.spellings[:5]):
            labelled |= _says_total(column)
    rows = np.flatnonzero(labelled & kept)
    data, none = kept & ~labelled, rows[:0]
    if not len(rows) or 2 * len(rows) > np.count_nonzero(data) + 2:
        return none

    figures: dict[int, Floats] = {}
    edges = [-1, *rows.tolist(), len(kept)]
    for before, row, after in zip(edges, edges[1:], edges[2:], strict=False):
        cells = _cells(columns, row)
        numeric = [j for j, cell in enumerate(cells) if is_number(cell)]
        if not numeric or (len(numeric) < len(cells) - 1 and not any(map(is_empty, cells))):
            return none
        figures |= {j: _figures(columns[j]) for j in numeric if j not in figures}
        for group in (slice(before + 1, row), slice(row + 1, after), slice(None)):
            least = 1 if len(rows) > 2 else 2
            sums = (
                _is_sum(figures[j][row], figures[j][group][data[group]], least) for j in numeric
            )
            if 2 * sum(sums) >= len(numeric):
                break
        else:
            return none
    return rows


def _says_total(column: Spelled) -> Bools:
    texts = list(map(str, column.spellings))
    lowered = "\n".join(texts).lower()
    if not any(word in lowered for word in _WORDS.split("|")):
        return np.zeros(len(column.codes), bool)
    says = [len(text) < 80 and _TOTAL_WORD.search(text) is not None for text in texts]
    return column.spread(np.array(says), False)


def _is_total(columns: Sequence[Spelled], row: int) -> bool:
    cells = _cells(columns, row)
    texts = [j for j, cell in enumerate(cells) if _is_text(cell)]
    numeric = [j for j, cell in enumerate(cells) if is_number(cell)]
    label = _label(cells)
    says_total = is_total_label(label)
    if not texts:
        least = 1 if any(map(is_empty, cells)) else 2
        enough = row >= _MIN_ROWS_UNLABELLED and len(numeric) >= least
        return enough and all(_sums_up(columns[j], row) for j in numeric)
    if not (says_total or _MEAN.fullmatch(label)):
        return False
    column = columns[texts[0]]
    above = [column.spellings[code] for code in np.unique(column.codes[:row][-1000:])]
    if cells[texts[0]] in above:
        return False
    if len(texts) > 1:
        return says_total and bool(numeric) and all(_sums_up(columns[j], row) for j in numeric)
    if not any(map(_is_text, above)) or (says_total and any(map(is_blank_word, cells))):
        return True
    return _agrees(columns, row, row)


def _agrees(columns: Sequence[Spelled], row: int, n_above: int) -> bool:
    """Whether most of a row's figures are the sum or mean that its label says."""
    cells = _cells(columns, row)
    label, matches = _label(cells), []
    for column, cell in zip(columns, cells, strict=True):
        if is_number(cell) and not _STATISTIC.fullmatch(label):
            figures = _figures(column)
            figure, above = figures[row], figures[:n_above]
            is_mean = bool(_MEAN.fullmatch(label)) and _is_sum(
                figure * np.isfinite(above).sum(), above, tolerance=5e-3
            )
            matches.append(is_mean or _is_sum(figure, above))
    return any(matches) and 2 * sum(matches) >= len(matches)


def _sums_up(column: Spelled, row: int) -> bool:
    figures = _figures(column)
    return _is_sum(figures[row], figures[:row])


def _is_sum(figure: float, terms: Floats, least: int = 2, tolerance: float = 1e-4) -> bool:
    """Of at least so many terms that are not 0."""
    terms = terms[np.isfinite(terms)]
    with np.errstate(over="ignore", invalid="ignore"):
        close = np.isclose(figure, terms.sum(), rtol=tolerance, atol=0)
    return bool(close) and int(np.count_nonzero(terms)) >= least


def _figures(column: Spelled) -> Floats:
    numbers = read_numbers(column.spellings, decimal_shown(column.spellings[:_SAMPLE])[0] or ".")
    return column.spread(np.where(numbers.known, numbers.cells, np.nan), np.nan)


def _cells(columns: Sequence[Spelled], row: int) -> list[Any]:
    return [column.spellings[column.codes[row]] for column in columns]


def _label(cells: Sequence[Any]) -> str:
    return folded(str(next(filter(_is_text, cells), "")))


def _is_text(cell: Any) -> bool:
    return not is_blank_word(cell) and not is_number(cell)
