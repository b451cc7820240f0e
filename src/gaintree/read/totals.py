"""Rows that say they are totals, and add up. A firm named Total, with its own figures, is data."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from gaintree.arrays import Floats, Ints
from gaintree.read.arrow import TextColumn
from gaintree.read.numbers import decimal_shown, is_blank_word, is_number, read_numbers

_LABEL_COLUMNS = 3  # a total's label stands in one of the first columns
_ROUNDING = 1e-4
_WORDS = "total|totaal|sum|gesamt|ergebnis|somme|razem|итого|合計|合计|小計|小计|总计|합계"
LABEL = re.compile(rf"\b(grand|sub|zwischen|ins|gesamt)?({_WORDS})(me|[aest])?\b", re.IGNORECASE)


class Totals:
    """Finds them in a table's blocks of rows, in order."""

    def __init__(self, width: int, decimal: str) -> None:
        self.decimal = decimal  # where a column does not show its own
        # Over earlier blocks, each column's sum and its terms: since the last total, and in all.
        self._group, self._whole = np.zeros((2, width, 2))

    def find(self, columns: Sequence[TextColumn], last: bool) -> Ints:
        labelled = np.flatnonzero(np.any([c.matching(_WORDS) for c in columns[:_LABEL_COLUMNS]], 0))
        labels = zip(*(column.at(labelled) for column in columns[:_LABEL_COLUMNS]), strict=True)
        labelled = labelled[[any(map(LABEL.search, cells)) for cells in labels]]
        figures = cache(partial(self._figures, columns))
        found = labelled[:0]
        for rows in (labelled, labelled[-1:]) if len(labelled) else ():
            if all(self._adds_up(columns, figures, rows, n) for n in range(len(rows))):
                found = rows
                break
        if not last:
            self._group *= not len(found)
            for j in range(len(columns)):
                self._whole[j] += _sum(np.delete(figures(j), found))
                self._group[j] += _sum(figures(j)[found.max(initial=-1) + 1 :])
        return found

    def _adds_up(
        self, columns: Sequence[TextColumn], figures: Callable[[int], Floats], rows: Ints, n: int
    ) -> bool:
        """Whether each figure of the nth row sums the rows above it, those under it or all."""
        cells = [column.at(rows[n : n + 1])[0] for column in columns]
        label = next(j for j, cell in enumerate(cells) if LABEL.search(cell))
        summed = [j for j in range(label + 1, len(cells)) if not is_blank_word(cells[j])]
        if not summed or not all(is_number(cells[j]) for j in summed):
            return False
        row, (before, _, after) = rows[n], [-1, *rows, len(columns[0].texts)][n : n + 3]
        given = [figures(j)[row] for j in summed]
        groups: list[Callable[[int], Floats]] = [
            lambda j: _sum(figures(j)[before + 1 : row]) + (0 if n else self._group[j]),
            lambda j: _sum(figures(j)[row + 1 : after]),
            lambda j: _sum(np.delete(figures(j), rows)) + self._whole[j],
        ]
        for group in groups:
            sums, terms = np.array([group(j) for j in summed]).T
            # One row equals another by chance, unless other totals bear it out.
            if np.allclose(given, sums, _ROUNDING, 0) and terms.max() > (0 if len(rows) > 2 else 1):
                return True
        return False

    def _figures(self, columns: Sequence[TextColumn], j: int) -> Floats:
        column, sample = columns[j], columns[j].sample()
        if not any(map(is_number, sample)):
            return np.zeros(len(column.texts))
        decimal = decimal_shown(sample) or self.decimal
        if decimal == "." and (bare := column.bare_numbers()) is not None:
            return bare
        numbers = read_numbers(column.spellings, decimal)
        return column.spread(np.where(numbers.known, numbers.cells, np.nan), np.nan)


def _sum(figures: Floats) -> Floats:
    """With the number of terms that are not 0."""
    terms = figures[np.isfinite(figures)]
    with np.errstate(over="ignore"):
        return np.array([terms.sum(), np.count_nonzero(terms)])
