"""Tables as they are pasted: Markdown and other ruled ones, spaced, or aligned with spaces."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import takewhile

import numpy as np

from gaintree.errors import DataError
from gaintree.read.grid import NOTE, SENTENCE
from gaintree.read.header import Row
from gaintree.read.numbers import is_number

_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[\w-]*[ \t]*$", re.MULTILINE)
_BAR = re.compile(r"(?<!\\)[|│┃┆]")
_MARKED = re.compile(r"(\*\*|__|`)(\S(?:.*\S)?)\1")
_RULE = re.compile(r"[-=+:|\s\u2500-\u257f]+")
_STROKE = re.compile(r"---|===|[─━═]{2}")
_MARKDOWN_RULE = re.compile(r"\s*+\|?(?:\s*+:?-++:?\s*+\|)+(?:\s*+:?-++:?)?\s*+")
_WIDE_GAP = re.compile(r"[ \xa0]{2,}|[ \xa0]*\t\s*")
_WORD = re.compile(r'"[^"]*"(?!\S)|\S+')
_HEAD_CHARACTERS = 20_000
_MOST_PROSE = 100  # lines at each end that are looked at

NumberedLine = tuple[int, str]


def without_fences(text: str) -> str:
    """A table copied with its Markdown code fence or quote marks. The lines keep their numbers."""
    if text.startswith("> |"):
        text = re.sub("(?m)^> ?", "", text)
    if not _FENCE.search(text, 0, _HEAD_CHARACTERS):
        return text
    fences = list(_FENCE.finditer(text))
    quoted = text.count('"', 0, fences[0].start()) % 2
    return text if quoted or len(fences) > 2 else _FENCE.sub("", text)


def is_ruled(text: str) -> bool:
    """Whether bars part the cells, and a rule stands under the first row that has any."""
    lines = text[:_HEAD_CHARACTERS].split("\n")
    first = next((n for n, line in enumerate(lines[:-1]) if _BAR.search(line)), None)
    if first is None:
        return False
    below = lines[first + 1]
    if first and lines[first - 1].lstrip().startswith(("┌", "╭", "┏")):
        return True
    framed = all(line.strip()[:1] == "|" == line.strip()[-1:] for line in (lines[first], below))
    return (
        _is_rule(below)
        or _MARKDOWN_RULE.fullmatch(below) is not None
        or (framed and " | " in below)
    )


def ruled_rows(text: str) -> list[Row]:
    rows: list[Row] = []
    n_barred, framed, skipped = 0, False, 0
    for number, line in enumerate(text.split("\n"), 1):
        under_header = n_barred == 1 and _MARKDOWN_RULE.fullmatch(line) and not skipped
        if under_header or _is_rule(line):
            skipped += n_barred > 0
            continue
        cells = [_unmarked(cell.strip()).replace("\\|", "|") for cell in _BAR.split(line)]
        if len(cells) > 1:
            framed = framed or (not n_barred and not cells[0] and not cells[-1])
            n_barred += 1
            if framed:
                cells = cells[not cells[0] : len(cells) - (not cells[-1])]
        rows.append(Row(number, cells))
    return _whole(rows)


def is_tab_aligned(text: str) -> bool:
    """Whether tabs were typed until the columns lined up, so that two in a row are no blank."""
    if "\t\t" not in text[:_HEAD_CHARACTERS]:
        return False
    lines = [line.strip() for line in text[:_HEAD_CHARACTERS].split("\n")[:-1] if "\t" in line]
    strict = {line.count("\t") for line in text[:_HEAD_CHARACTERS].split("\n")[:-1] if "\t" in line}
    is_even = len({len(_by_gaps(line)) for line in lines}) == 1
    return len(strict) > 1 and is_even and sum("\t\t" in line for line in lines) > 1


def spaced_rows(text: str, may_turn: bool = True) -> list[Row]:
    """Cells between wide gaps, else between any spaces, else in columns that line up."""
    numbered = list(enumerate(text.split("\n"), 1))
    rule = next((line for _, line in numbered[:10] if _is_rule(line)), "")
    lines = [(number, line) for number, line in numbered if line.strip() and not _is_rule(line)]
    start, stop = _between_prose(lines, {number for number, line in numbered if not line.strip()})
    # One word, right above cells of a word or a few, is the name of the only column.
    n_words = [len(line.split()) for _, line in lines]
    if not start and n_words[:1] == [1] and not _fit(_split(lines, _by_gaps)):
        is_uneven = max(n_words) < 3 or 2 * _fit(_split(lines, _by_words)) < len(lines)
        if is_uneven and len(lines) > 1 and lines[1][0] == lines[0][0] + 1:
            return [Row(number, [_unquoted(line)]) for number, line in numbered[: lines[-1][0]]]
    above, below = ([Row(n, [line]) for n, line in part] for part in (lines[:start], lines[stop:]))
    return above + _spaced(lines[start:stop], rule, may_turn) + below


def _between_prose(lines: list[NumberedLine], empty: set[int]) -> tuple[int, int]:
    """Where the table starts and stops, among sentences that share nothing with its columns."""
    if len(lines) < 4:
        return 0, len(lines)
    edge = lines[:_MOST_PROSE] + lines[_MOST_PROSE:][-_MOST_PROSE:]
    words = {number: line.lower().rstrip(".?! ").split() for number, line in edge}
    width = Counter(map(len, words.values())).most_common(1)[0][0]
    times = Counter(
        placed for row in words.values() if len(row) == width for placed in enumerate(row)
    )
    figures = Counter(place for (place, word) in times.elements() if is_number(word))

    def is_foreign(line: NumberedLine) -> bool:
        row = words.get(line[0])
        if row is not None and 2 * len(row) <= width:
            return all(times[placed] < 2 or is_number(placed[1]) for placed in enumerate(row))
        return row is not None and not any(
            times[j, word] > 1 or (is_number(word) and word[-1] not in ".):" and figures[j] > 1)
            for j, word in enumerate(row)
        )

    def is_break(n: int, prose: int, other: int) -> bool:
        """Whether the table can end between line n and the one above it, of which one is prose."""
        (number, text), is_apart = lines[prose], lines[n][0] - 1 in empty
        if NOTE.match(text) or SENTENCE.fullmatch(text):
            return True
        is_odd = len(words[number]) != len(lines[other][1].split()) and len(_by_gaps(text)) == 1
        if prose > other:
            return is_apart and is_odd
        return is_apart or (is_odd and len(words[lines[other][0]]) == width and text[0] != " ")

    n_above = len(list(takewhile(is_foreign, lines)))  # with the header
    n_below = len(list(takewhile(is_foreign, reversed(lines))))
    if n_above == len(lines):  # no column has anything to compare with
        return 0, len(lines)
    starts = (n for n in range(n_above - 1, 0, -1) if is_break(n, n - 1, n))
    stops = (n for n in range(len(lines) - n_below, len(lines)) if is_break(n, n, n - 1))
    return next(starts, 0), next(stops, len(lines))


def _spaced(lines: list[NumberedLine], rule: str, may_turn: bool) -> list[Row]:
    tries = [_split(lines, _by_gaps), _split(lines, _by_words)]
    fits = [_fit(rows) for rows in tries]
    if (
        max(fits) < len(lines)
        and (aligned := _by_position(lines, rule))
        and _fit(aligned) > max(fits)
    ):
        return _whole(aligned)
    rows = tries[fits[1] > fits[0]]
    # `Temperature: 40 48 60` is a column, written across.
    if may_turn and 1 < max(fits) == len(rows) and all(row.cells[0].endswith(":") for row in rows):
        names, *data = map(list, zip(*(row.cells for row in rows), strict=True))
        if len(data) >= len(names):
            return [Row(*row) for row in enumerate([[name[:-1] for name in names], *data], 1)]
    return _whole(rows)


def _whole(rows: list[Row]) -> list[Row]:
    for line, cells in rows:
        if sum(cell in ("..", "...", "…", "⋮", "·") for cell in cells) == len(cells) > 1:
            raise DataError(f"Line {line} stands for rows that were left out. Give them all.")
    return rows


def _unmarked(cell: str) -> str:
    found = _MARKED.fullmatch(cell)
    return found[2] if found and found[1] not in found[2] else cell


def _is_rule(line: str) -> bool:
    return _RULE.fullmatch(line) is not None and _STROKE.search(line) is not None


def _by_gaps(line: str) -> list[str]:
    return _WIDE_GAP.split(line.strip())


def _by_words(line: str) -> list[str]:
    words: list[str] = _WORD.findall(line) if '"' in line else line.split()
    is_list = len(words) > 2 and all(word.endswith(",") for word in words[:-1])
    return [word.removesuffix(",") for word in words] if is_list else words


def _split(lines: list[NumberedLine], cells_of: Callable[[str], list[str]]) -> list[Row]:
    return [Row(number, [_unquoted(cell) for cell in cells_of(line)]) for number, line in lines]


def _unquoted(cell: str) -> str:
    return cell[1:-1] if cell.count('"') == 2 and cell[0] == '"' == cell[-1] else cell


def _fit(rows: list[Row]) -> int:
    """How many rows have the commonest number of cells, above one."""
    return max(Counter(len(row.cells) for row in rows if len(row.cells) > 1).values(), default=0)


def _by_position(lines: list[NumberedLine], rule: str) -> list[Row] | None:
    """Cut where every line has a space. Only this finds a cell that is left empty."""
    texts = [line.expandtabs() for _, line in lines]
    gapped = next((n for n, line in enumerate(texts) if len(_by_gaps(line)) > 1), len(texts))
    if len(texts) - gapped < 2:
        return None
    # The line above the first wide gap is the header, or a title that would bridge columns.
    top = max(range(max(0, gapped - 1), gapped + 1), key=lambda n: len(_column_starts(texts[n:])))
    starts = [stroke.start() for stroke in re.finditer(r"\S+", rule)]
    is_clear = all(not line[n - 1 : n].strip() for line in texts[top:] for n in starts[1:])
    starts = [0, *starts[1:]] if len(starts) > 1 and is_clear else _column_starts(texts[top:])
    spans = list(zip(starts, [*starts[1:], None], strict=True))
    cells = [[line[start:stop].strip() for start, stop in spans] for line in texts[top:]]
    if len(spans) < 2 or any("  " in cell for row in cells for cell in row):
        return None
    rows = [[line] for line in texts[:top]] + cells
    return [Row(number, row) for (number, _), row in zip(lines, rows, strict=True)]


def _column_starts(table: list[str]) -> list[int]:
    header, *body = table
    inked = np.zeros(max(map(len, table)) + 1, bool)
    for line in table:
        inked[: len(line)] |= np.frombuffer(line.encode("utf-32-le", "replace"), np.uint32) != 32
    edges = np.flatnonzero(inked != np.roll(inked, 1)).tolist()
    starts: list[int] = []
    goes_on = False
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        filled = [line for line in body if line[start:stop].strip()]
        is_index = not starts and len(filled) == len(body)
        is_whole = is_index or (bool(filled) and bool(header[start:stop].strip()))
        # A stretch that lacks a name or cells is further words of the one that it touches.
        lines = filled or [header]
        left = not is_whole and bool(starts) and all(line[start - 2] != " " for line in lines)
        right = not is_whole and all(line[stop + 1 : stop + 2].strip() for line in lines)
        if not (goes_on or left):
            starts.append(start)
        goes_on = right and not left
    return starts
