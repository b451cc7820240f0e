"""Where a table ends: totals, notes, legends and questions under it are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import Any

from gaintree.arrays import Ints
from gaintree.read.header import Row, is_empty, is_measure
from gaintree.read.numbers import is_blank_word
from gaintree.read.raw import Spelled
from gaintree.read.totals import is_total_label, n_summaries

MOST_FOOTERS = 60
_COLUMNS = 40  # the first ones, which are looked at

_NOTE = re.compile(
    r"#\s|\*|©|[(\[]?\d+ (rows?|records?)|[^\W\d][\w ]{0,30}: +\S|(sources?|notes?|quelle) ?:"
    r"|(generated|exported|printed|created|downloaded) (on|by|at|from)|end of ",
    re.IGNORECASE,
)


def find_footer(
    columns: Sequence[Spelled], lines: Ints, rows: Ints, misfits: Sequence[Row]
) -> list[Row]:
    """The rows at the foot that are not data, from among `rows` and those of a wrong width."""
    if not len(rows):
        return []
    row_at = {int(lines[row]): row for row in rows[-2 * MOST_FOOTERS :].tolist()}
    fitting = [
        Row(line, [column.spellings[column.codes[row]] for column in columns[:_COLUMNS]])
        for line, row in row_at.items()
    ]
    tail = sorted([*fitting, *(row for row in misfits if row.line > fitting[0].line)])
    body = _Body(fitting, {row.line for row in misfits})
    steps = [below.line - above.line for above, below in pairwise(tail)]
    usual = median_low(steps[: len(steps) // 2 + 1] or [1])
    after_gaps = [position for position, step in enumerate(steps, 1) if step > usual]

    end = len(tail)
    while end > 1:
        last, gap = tail[end - 1], max((n for n in after_gaps if n < end), default=0)
        ours = [row_at[row.line] for row in tail[1:end] if row.line in row_at]
        if body.is_remark(last):
            end -= 1
        elif last.line in row_at and (n := n_summaries(columns, ours)):
            end = next(i for i, row in enumerate(tail) if row_at.get(row.line) == ours[-n])
        elif gap and body.is_aside(tail[gap:end]):
            end = gap
        else:
            break
    return tail[end:]


class _Body:
    """What a table's last rows are like. Their upper half is surely data."""

    def __init__(self, rows: Sequence[Row], misfit_lines: set[int]) -> None:
        self.misfit_lines = misfit_lines
        upper = rows[: (len(rows) + 1) // 2]
        self.filled = median_low(len(_filled(row)) for row in upper)
        self.values = [Counter(cells) for cells in zip(*(row.cells for row in rows), strict=True)]
        self.measured, self.most_words = [], []
        for cells in zip(*(row.cells for row in upper), strict=True):
            known = [cell for cell in cells if not is_blank_word(cell)][:10]
            self.measured.append(2 * sum(map(is_measure, known)) > len(known))
            self.most_words.append(max(len(str(cell).split()) for cell in cells))
        # Where every cell is text of its own, no row is like another.
        self.can_tell = not any(map(self._is_foreign, upper[:3]))

    def is_remark(self, row: Row) -> bool:
        """Whether a row is plainly not data, even right under it."""
        filled, is_misfit = _filled(row), row.line in self.misfit_lines
        if is_misfit and is_total_label(row.cells[0]):
            return True
        if not filled or not self._is_foreign(row):
            return False
        text = " ".join(str(cell).strip() for cell in filled.values())
        n_words, is_worded = len(text.split()), _NOTE.match(text) is not None
        if len(filled) == 1:
            longest = self.most_words[min(*filled, len(self.most_words) - 1)]
            return (is_misfit or self.filled > 1) and (is_worded or n_words > max(2, 2 * longest))
        # A sentence under a table of spaces is cut into words, and may have the table's width.
        is_cut = is_misfit or n_words == len(filled)
        return self.can_tell and is_cut and (is_worded or (n_words > 3 and text[-1] in ".?!:"))

    def is_aside(self, block: Sequence[Row]) -> bool:
        """Whether rows after a gap are notes, a legend or a smaller table."""
        if not self._is_foreign(block[0]):
            return False
        widths = {len(row.cells) for row in block}
        if self.can_tell and len(block) > 1 == len(widths) and max(widths) < len(self.values):
            return True
        return all(
            self._is_slight(row)
            or self.is_remark(row)
            or (row.line in self.misfit_lines and self.can_tell and self._is_foreign(row))
            for row in block
        )

    def _is_slight(self, row: Row) -> bool:
        filled = list(_filled(row).values())
        is_detail = len(filled) == 2 < self.filled and str(filled[0]).rstrip().endswith(":")
        return is_detail or 2 * len(filled) <= self.filled

    def _is_foreign(self, row: Row) -> bool:
        """Whether no cell is like the rest of its column."""
        own = row.line not in self.misfit_lines
        alike = [
            is_measure(cell) if measured else values[cell] > own
            for cell, measured, values in zip(row.cells, self.measured, self.values, strict=False)
            if not is_empty(cell)
        ]
        is_numbered = re.fullmatch(r"\d\d?\.", str(row.cells[0])) is not None and not own
        return not any(alike[is_numbered:])


def _filled(row: Row) -> dict[int, Any]:
    return {j: cell for j, cell in enumerate(row.cells) if not is_empty(cell)}
