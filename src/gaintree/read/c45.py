"""C4.5's files: a .names file declares the columns of a .data or .test file."""

import re
from dataclasses import dataclass

import numpy as np

from gaintree.errors import DataError
from gaintree.notices import quoted
from gaintree.read.declared import Fields, declared_nominal, declared_numeric, declared_text
from gaintree.read.raw import RawColumn, RawTable, spell, unique_names
from gaintree.read.text import check_cell, check_width, numbered_lines

# A backslash makes the next character plain. A full stop ends something only before a space.
_TOKEN = re.compile(r"\|.*|[,:]|\.(?=\s|\||$)|(?:\\.|[^\\|,:.]|\.(?!\s|\||$))++")
_ESCAPE = re.compile(r"\\(.)")
_KEYWORDS = re.compile(r"continuous|ignore|label|date|time|timestamp|discrete( \d+)?")
_DECLARATION = re.compile(r"^[^|\n]*:\s*continuous\s*\.?\s*(\|.*)?$", re.MULTILINE)
_FREE_TEXT = re.compile(r"\s*(\d\.\s*)?title\b", re.IGNORECASE)


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: str  # a keyword, or "nominal"
    values: tuple[str, ...] = ()
    is_class: bool = False


def means_to_declare(names_text: str) -> bool:
    """Many .names files only describe their data set in prose."""
    return not _FREE_TEXT.match(names_text) and _DECLARATION.search(names_text) is not None


def read_names(text: str) -> list[Declaration]:
    """The columns, in the order of a row's cells."""
    entries = _entries(text)
    if len(entries) < 2 or ":" in entries[0][1]:
        raise DataError("The .names file must list the classes, and then declare the attributes.")
    classes = _listed(*entries[0])
    declarations = [_declaration(*entry) for entry in entries[1:]]
    check_width(len(declarations))
    for position, one in enumerate(declarations):
        if classes == (one.name,):  # C5.0 names the attribute that is the class
            declarations[position] = Declaration(one.name, one.kind, one.values, is_class=True)
            return declarations
    if len(classes) < 2:
        raise DataError("The .names file must start with the classes, as in `yes, no.`")
    return [*declarations, Declaration("class", "nominal", classes, is_class=True)]


def read_cases(text: str, declarations: list[Declaration]) -> RawTable:
    rows, lines = [], []
    for number, line in numbered_lines(text):
        if row := _cells(line, number):
            if len(row) != len(declarations):
                raise DataError(
                    f"Line {number} has {len(row)} values, but the .names file declares "
                    f"{len(declarations)}, with the class."
                )
            rows.append(row)
            lines.append(number)
    cells = list(zip(*rows, strict=True)) or [()] * len(declarations)
    used = [j for j, one in enumerate(declarations) if one.kind not in ("ignore", "label")]
    used.sort(key=lambda j: declarations[j].is_class)
    columns = [_column(declarations[j], cells[j], lines) for j in used]
    names = unique_names(declarations[j].name for j in used)
    return RawTable(names, columns.__getitem__, len(rows), lines=np.array(lines, np.int64))


def _tokens(line: str, number: int) -> list[str]:
    """Marks and names. A name's escapes are still in it, so it never equals a mark."""
    tokens = [" ".join(token.split()) for token in _TOKEN.findall(line) if token[0] != "|"]
    check_cell(max(map(len, tokens), default=0), number)
    return [token for token in tokens if token]


def _plain(token: str) -> str:
    return _ESCAPE.sub(r"\1", token) if "\\" in token else token


def _entries(text: str) -> list[tuple[int, list[str]]]:
    """An entry ends at a full stop, or at a line's end unless a comma or colon carries it on."""
    entries: list[tuple[int, list[str]]] = []
    is_open = False
    for number, line in numbered_lines(text):
        for token in _tokens(line, number):
            if token != ".":
                if not is_open:
                    entries.append((number, []))
                entries[-1][1].append(token)
            is_open = token != "."
        is_open = is_open and entries[-1][1][-1] in (",", ":")
    return entries


def _listed(number: int, tokens: list[str]) -> tuple[str, ...]:
    values = tokens[::2]
    if not values or set(tokens[1::2]) - {","} or {",", ":"} & set(values):
        raise DataError(f"Line {number} of the .names file should list values between commas.")
    return tuple(map(_plain, values))


def _declaration(number: int, tokens: list[str]) -> Declaration:
    if len(tokens) < 3 or tokens[1] != ":" or tokens[0] in (",", ":"):
        raise DataError(
            f"Line {number} of the .names file should be like `name: continuous.` or "
            f"`name: a, b.`, but starts with {quoted(tokens[0])}."
        )
    name = _plain(tokens[0])
    if tokens[2].startswith("="):
        raise DataError(
            f"The .names file defines {quoted(name)} by a formula, which is not supported."
        )
    if len(tokens) == 3 and _KEYWORDS.fullmatch(tokens[2]):
        return Declaration(name, tokens[2].split()[0])
    first = tokens[2].removeprefix("[ordered]").strip()
    return Declaration(name, "nominal", _listed(number, [first, *tokens[3:]]))


def _cells(line: str, number: int) -> Fields:
    if "\\" in line or "|" in line:
        cells = [""]
        for token in _tokens(line, number):
            if token == ",":
                cells.append("")
            elif token != ".":
                cells[-1] += token
    else:
        cells = [" ".join(cell.split()) for cell in line.strip().removesuffix(".").split(",")]
        check_cell(max(map(len, cells)), number)
    return [] if cells == [""] else [None if cell in ("?", "") else _plain(cell) for cell in cells]


def _column(declaration: Declaration, cells: Fields, lines: list[int]) -> RawColumn:
    if declaration.kind == "nominal":
        if "N/A" not in declaration.values:
            cells = [None if cell == "N/A" else cell for cell in cells]
        return declared_nominal(declaration.name, declaration.values, cells, lines)
    if declaration.kind == "continuous":
        return declared_numeric(declaration.name, cells, lines)
    return declared_text(cells) if declaration.kind == "discrete" else spell(cells)
