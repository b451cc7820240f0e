"""Tables copied out of source code: a LaTeX tabular, or rows as Python lists."""

import ast
import re
import warnings

from gaintree.read.header import Row

_TABULAR = re.compile(r"\\begin\{(tabular|array)\}.*\}")
_LATEX_LAYOUT = re.compile(r"\\(\\|hline|(top|mid|bottom)rule|c(line|midrule)\S*)")
_LATEX_STYLE = re.compile(r"\\(?:text(?:bf|it|tt|sc|rm)?|emph|math(?:bf|rm))\{([^{}]*)\}")
_OPENING = r"\s*+(?:\w++ ?= ?)?"
_LISTED_ROW = re.compile(_OPENING + r"\[?\s*+(\[[^][,]*+,[^][]*+\]|\([^(),]*+,[^()]*+\)),?[]\s]*+")
_BRACKET = re.compile(_OPENING + r"[][\s]*+")
_HEAD_CHARACTERS = 20_000


def coded_rows(text: str) -> list[Row] | None:
    """None for any other text."""
    head = text[:_HEAD_CHARACTERS]
    if any(_TABULAR.match(line.lstrip()) for line in head.split("\n")):
        return _latex_rows(text)
    if not any(map(_LISTED_ROW.fullmatch, head.split("\n", 3)[:3])):
        return None
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if found := _LISTED_ROW.fullmatch(line):
            rows.append(Row(number, _listed_cells(found[1])))
        elif not _BRACKET.fullmatch(line):
            return None
    return rows


def _latex_rows(text: str) -> list[Row]:
    rows, inside = [], False
    for number, line in enumerate(text.split("\n"), 1):
        opening = _TABULAR.search(line)
        if inside and "\\end{" in line:
            break
        if inside:
            line = _LATEX_STYLE.sub(r"\1", re.sub(r"(?<!\\)(%.*|\$)", "", line))
            cells = re.split(r"(?<!\\)&", _LATEX_LAYOUT.sub("", line))
            rows.append(Row(number, [re.sub(r"\\([&%$#_])", r"\1", c).strip() for c in cells]))
        inside = inside or opening is not None
    return rows


def _listed_cells(listed: str) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ["" if cell is None else str(cell) for cell in ast.literal_eval(listed)]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):  # bare words
        return [cell.strip(" \"'") for cell in listed[1:-1].split(",")]
