"""A ranking as a table: for the terminal, documents and programs."""

import html as markup
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from gaintree.ranking.result import BLANKS, CHANCE, IDENTIFIER, LEAK, ColumnScore, Ranking
from gaintree.render import escape
from gaintree.render.spreadsheet import csv_text
from gaintree.render.terminal import plural, printable, table

Format = Literal["text", "csv", "json", "markdown", "latex", "html"]

DIGITS = 4
# Each measure's heading, which the terminal sets on two lines.
HEADINGS = {
    "adjusted_gain": ("adjusted", "gain"),
    "p_value": ("", "p"),
    "gain": ("", "gain"),
    "split_information": ("split", "info"),
    "gain_ratio": ("gain", "ratio"),
    "gini_gain": ("Gini", "gain"),
    "symmetrical_uncertainty": ("symm.", "uncert."),
}
_FIELDS = ColumnScore.__struct_fields__[: ColumnScore.__struct_fields__.index("note") + 1]
_BAR_CELLS = 8
_EIGHTHS = " ▏▎▍▌▋▊▉"
_WEAK = 0.05  # of the class's entropy
_VISIBLE = 10.0**-DIGITS
_LONG_NAME = 24


@dataclass(frozen=True)
class _Sheet:
    """What every format for people shows. The measure that gave the order follows the name."""

    title: str
    headings: list[tuple[str, str]]
    align: str  # < or > for each heading
    rows: list[list[str]]
    bars: list[float]  # each row's length, from 0 to 1
    remarks: list[str]

    @property
    def flat_headings(self) -> list[str]:
        return [" ".join(heading).strip() for heading in self.headings]


def heading(ranking: Ranking) -> str:
    return f"{ranking.target}: {plural(ranking.rows, 'row')}, entropy {ranking.entropy:.4f} bits"


def remarks(ranking: Ranking) -> list[str]:
    """What a reader should know beside the numbers."""
    if not ranking.entropy:
        return ["Every row has the same class, so there is nothing to gain."]
    tested = [column for column in ranking if column.note != IDENTIFIER]
    said = []
    if not any(column.beats_chance for column in tested):
        said.append(f"{plural(ranking.rows, 'row')} cannot rule out chance for any column.")
        if len(tested) > 1 and all(c.adjusted_gain < _WEAK * ranking.entropy for c in tested):
            said.append(
                "Scoring one column at a time can miss columns that predict only together. "
                "A tree can find them."
            )
    notes = {column.note for column in tested}
    if any(LEAK in note for note in notes):
        said.append("A possible leak predicts almost perfectly. Is it known before the class is?")
    if any(BLANKS in note for note in notes) and ranking.options.blanks != "separate":
        said.append("Only adjusted gain and p count a blank as a value.")
    if any(column.cuts and column.adjusted_gain > column.gain + _VISIBLE for column in tested):
        said.append("Adjusted gain uses several bins of a number, so it can be above the gain.")
    return said


def records(ranking: Ranking, top: int | None = None) -> list[dict[str, Any]]:
    """A dict for each column, as in the JSON."""
    fields = _fields(ranking)
    return [{field: getattr(column, field) for field in fields} for column in ranking[:top]]


def json(ranking: Ranking, top: int | None = None, digits: int = DIGITS) -> str:
    whole = {"target": ranking.target, "rows": ranking.rows, "entropy": ranking.entropy}
    content = msgspec.json.encode(whole | {"attributes": records(ranking, top)})
    return msgspec.json.format(content).decode()


def csv(ranking: Ranking, top: int | None = None, digits: int = DIGITS) -> str:
    fields, shown = _fields(ranking), ranking[:top]
    columns = [[_cuts(c) if f == "cuts" else getattr(c, f) for c in shown] for f in fields]
    return csv_text(fields, columns)


def text(ranking: Ranking, top: int | None = None, digits: int = DIGITS) -> str:
    sheet = _sheet(ranking, top, digits)
    lines = [*map(list, zip(*sheet.headings, strict=True)), *sheet.rows]
    for line, bar in zip(lines, [0, 0, *sheet.bars], strict=True):
        full, part = divmod(round(bar * _BAR_CELLS * 8), 8)
        line.insert(2, ("█" * full + _EIGHTHS[part]).rstrip())
    body = table(lines, f"{sheet.align[:2]}<{sheet.align[2:]}")
    return "\n\n".join(filter(None, [printable(sheet.title), body, "\n".join(sheet.remarks)]))


def markdown(ranking: Ranking, top: int | None = None, digits: int = DIGITS) -> str:
    sheet = _sheet(ranking, top, digits)
    rule = ["---:" if side == ">" else ":---" for side in sheet.align]
    rows = [[escape.markdown(name), *rest] for name, *rest in sheet.rows]
    body = "\n".join(f"| {' | '.join(row)} |" for row in [sheet.flat_headings, rule, *rows])
    return "\n\n".join([escape.markdown(sheet.title), body, *sheet.remarks])


def latex(ranking: Ranking, top: int | None = None, digits: int = DIGITS) -> str:
    """A whole document. Its table can be pasted into one that has booktabs and longtable."""
    sheet = _sheet(ranking, top, digits)
    layout = [
        r">{\raggedright\arraybackslash}p{3.6cm}"
        if any(len(row[j]) > _LONG_NAME for row in sheet.rows)
        else "lr"[side == ">"]
        for j, side in enumerate(sheet.align)
    ]

    def line(cells: list[str] | tuple[str, ...]) -> str:
        signed = (cell.replace("-", "−", 1) if cell[:3] == "-0." else cell for cell in cells[1:])
        # A long name may break after an underscore.
        name = escape.latex(cells[0]).replace(r"\_", r"\_\allowbreak{}")
        return " & ".join([name, *map(escape.latex, signed)]) + r" \\"

    lines = [
        rf"\noindent {escape.latex(sheet.title)}",
        r"{\small\setlength{\tabcolsep}{4pt}",
        rf"\begin{{longtable}}[l]{{{''.join(layout)}}}",
        r"\toprule",
        *map(line, zip(*sheet.headings, strict=True)),
        r"\midrule\endhead",
        *map(line, sheet.rows),
        r"\bottomrule",
        r"\end{longtable}}",
        *(rf"\par\noindent {escape.latex(remark)}" for remark in sheet.remarks),
    ]
    return escape.latex_document("\n".join(lines), "array,booktabs,longtable")


def html_table(ranking: Ranking, top: int | None = None, digits: int = DIGITS) -> str:
    """A part of a page. Its styles are inline, which is all that notebooks keep."""
    sheet = _sheet(ranking, top, digits)

    def line(tag: str, cells: list[str], bar: str = "") -> str:
        sides = ("right" if side == ">" else "left" for side in sheet.align)
        written = [
            f'<{tag} style="text-align:{side};padding:.2em .6em">{_html(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        ]
        written.insert(2, f'<td style="min-width:6em">{bar}</td>')
        return f"<tr>{''.join(written)}</tr>"

    bars = (
        f'<div style="width:{bar:.1%};height:.8em;background:#0072b2;print-color-adjust:exact">'
        "</div>"
        for bar in sheet.bars
    )
    # Without these two classes, a notebook would set a name such as $x$ as maths.
    lines = [
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{_html(sheet.title)}</p>',
        '<table style="border-collapse:collapse;font-variant-numeric:tabular-nums">',
        f"<thead>{line('th', sheet.flat_headings)}</thead><tbody>",
        *(line("td", row, bar) for row, bar in zip(sheet.rows, bars, strict=True)),
        "</tbody></table>",
        *(f"<p>{_html(remark)}</p>" for remark in sheet.remarks),
    ]
    return "\n".join([*lines, "</div>"])


def html(ranking: Ranking, top: int | None = None, digits: int = DIGITS) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        f"<title>Columns that tell about {_html(ranking.target)}</title>\n"
        '<body style="font-family:system-ui,sans-serif;margin:2em">\n'
        f"{html_table(ranking, top, digits)}\n</body>\n</html>"
    )


RENDERERS: dict[Format, Callable[[Ranking, int | None, int], str]] = {
    "text": text,
    "csv": csv,
    "json": json,
    "markdown": markdown,
    "latex": latex,
    "html": html,
}


def p_value(p: float) -> str:
    return f"{p:.3f}" if p >= 0.001 else f"{p:.0e}" if p >= 1e-99 else "<1e-99"


def _fields(ranking: Ranking) -> tuple[str, ...]:
    mdl, by = ranking.options.bins == "mdl", ranking.options.by
    if mdl or by == "symmetrical_uncertainty":
        return (*_FIELDS, "symmetrical_uncertainty", *["cuts"] * mdl)
    return _FIELDS


def _sheet(ranking: Ranking, top: int | None, digits: int) -> _Sheet:
    shown, by, fields = ranking[:top], ranking.options.by, _fields(ranking)
    measures = [by, *(name for name in HEADINGS if name != by and name in fields)]
    columns = [(("", "column"), "<", [column.name for column in shown])]
    for name in measures:
        values = [getattr(column, name) for column in shown]
        cells = [p_value(v) if name == "p_value" else f"{v:z.{digits}f}" for v in values]
        columns.append((HEADINGS[name], ">", cells))
    if any(cuts := [_cuts(column) for column in shown]):
        mdl = ranking.options.bins == "mdl"
        columns.append((("", "cuts"), "<", cuts) if mdl else (("", "threshold"), ">", cuts))
    # Where nothing beats chance, one remark says so for all.
    alike = "" if any(column.beats_chance for column in ranking) else CHANCE
    if any(notes := [column.note.removesuffix(alike).removesuffix("; ") for column in shown]):
        columns.append((("", "note"), "<", notes))

    lengths = [_bar_length(column, by) for column in shown]
    longest = max(lengths) or 1
    more = len(ranking) - len(shown)
    headings, sides, table_cells = zip(*columns, strict=True)
    return _Sheet(
        heading(ranking),
        list(headings),
        "".join(sides),
        [list(row) for row in zip(*table_cells, strict=True)],
        [length / longest for length in lengths],
        [f"And {plural(more, 'more column')}."] * (more > 0) + remarks(ranking),
    )


def _bar_length(column: ColumnScore, by: str) -> float:
    if column.note == IDENTIFIER:
        return 0
    value: float = getattr(column, by)
    return -math.log10(max(value, 1e-99)) if by == "p_value" else max(value, 0)


def _cuts(column: ColumnScore) -> str:
    return ", ".join(str(cut).removesuffix(".0") for cut in column.cuts)


def _html(text: str) -> str:
    return markup.escape(printable(text))
