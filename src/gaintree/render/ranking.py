"""A ranking as a document, and as records."""

import math
from collections.abc import Sequence
from typing import Any

from gaintree.ranking.result import BLANKS, CHANCE, IDENTIFIER, LEAK, ColumnScore, RankedColumns
from gaintree.render.document.blocks import Bar, Block, Grid, Paragraph, Prose, Span, say
from gaintree.render.terminal import plural

DIGITS = 4
HEADINGS = {
    "adjusted_gain": "adjusted gain",
    "p_value": "p",
    "gain": "gain",
    "split_information": "split info",
    "gain_ratio": "gain ratio",
    "gini_gain": "Gini gain",
    "error_reduction": "error reduction",
    "symmetrical_uncertainty": "symm. uncert.",
}
_FIELDS = ColumnScore.__struct_fields__[: ColumnScore.__struct_fields__.index("note") + 1]
_WEAK = 0.05  # of the class's entropy
_VISIBLE = 10.0**-DIGITS


def heading(ranking: RankedColumns) -> str:
    size = "shares" if ranking.rows <= 1 and ranking.entropy else plural(ranking.rows, "row")
    return f"{ranking.target}: {size}, entropy {ranking.entropy:.4f} bits"


def remarks(ranking: RankedColumns) -> list[str]:
    """What a reader should know beside the numbers."""
    if not ranking.entropy:
        return ["Every row has the same target, so there is nothing to gain."]
    tested = [column for column in ranking if column.note != IDENTIFIER]
    said = []
    if ranking.quarters:
        quarters = "; ".join(ranking.quarters)
        said.append(f"Gains tell which quarter {ranking.target} falls in: {quarters}.")
    if math.isnan(tested[0].p_value):
        said.append("Shares do not say how many rows there were, so chance cannot be judged.")
    elif not any(column.beats_chance for column in tested):
        said.append(f"{plural(ranking.rows, 'row')} cannot rule out chance for any column.")
        if len(tested) > 1 and all(c.adjusted_gain < _WEAK * ranking.entropy for c in tested):
            said.append(
                "Scoring one column at a time can miss columns that predict only together. "
                "A tree can find them."
            )
    notes = {column.note for column in tested}
    if any(LEAK in note for note in notes):
        said.append("A possible leak all but gives a class away. Is it known before the class is?")
    if any(BLANKS in note for note in notes) and ranking.options.blanks != "separate":
        said.append("Only adjusted gain and p count a blank as a value.")
    if any(column.cuts and column.adjusted_gain > column.gain + _VISIBLE for column in tested):
        said.append("Adjusted gain uses several bins of a number, so it can be above the gain.")
    return said


def records(ranking: RankedColumns, top: int | None = None) -> list[dict[str, Any]]:
    """A dict for each column, as in the JSON."""
    fields = _fields(ranking)
    return [{field: getattr(column, field) for field in fields} for column in ranking[:top]]


def blocks(ranking: RankedColumns, top: int | None = None, digits: int = DIGITS) -> list[Block]:
    """The measure that gave the order follows the name."""
    shown, by, fields = ranking[:top], ranking.options.by, _fields(ranking)
    columns: list[tuple[str, str, Sequence[Span]]] = [("column", "<", [c.name for c in shown])]
    for name in dict.fromkeys([by, *ranking.options.beside, *(n for n in HEADINGS if n in fields)]):
        values = [getattr(column, name) for column in shown]
        cells = [p_value(v) if name == "p_value" else f"{v:z.{digits}f}" for v in values]
        columns.append((HEADINGS[name], ">", list(map(Prose, cells))))
    columns.insert(2, ("", "<", bars([_bar_length(column, by) for column in shown])))
    if any(cuts := [_cuts(column) for column in shown]):
        columns.append(("cuts", "<", cuts) if "cuts" in fields else ("threshold", ">", cuts))
    # Where nothing beats chance, one remark says so for all.
    alike = "" if any(column.beats_chance for column in ranking) else CHANCE
    if any(notes := [column.note.removesuffix(alike).removesuffix("; ") for column in shown]):
        columns.append(("note", "<", notes))
    said = remarks(ranking)
    if more := len(ranking) - len(shown):
        said.insert(0, f"And {plural(more, 'more column')}.")
    title = Paragraph((heading(ranking),))
    return [title, Grid.of_columns(columns), *(Paragraph(say(remark)) for remark in said)]


def bars(lengths: Sequence[float]) -> list[Bar]:
    longest = max(lengths, default=0) or 1
    return [Bar(max(length, 0) / longest) for length in lengths]


def p_value(p: float) -> str:
    if math.isnan(p):
        return ""
    return f"{p:.3f}" if p >= 0.001 else f"{p:.0e}" if p >= 1e-99 else "<1e-99"


def _fields(ranking: RankedColumns) -> tuple[str, ...]:
    options = ranking.options
    of_bins = ("symmetrical_uncertainty", "cuts") if options.bins == "mdl" else ()
    return tuple(dict.fromkeys((*_FIELDS, *of_bins, options.by, *options.beside)))


def _bar_length(column: ColumnScore, by: str) -> float:
    value: float = getattr(column, by)
    if column.note == IDENTIFIER or math.isnan(value):
        return 0
    return -math.log10(max(value, 1e-99)) if by == "p_value" else max(value, 0)


def _cuts(column: ColumnScore) -> str:
    return ", ".join(str(cut).removesuffix(".0") for cut in column.cuts)
