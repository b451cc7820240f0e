"""A ranking as a document, and as records."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from gaintree.ranking.result import (
    BLANKS,
    CHANCE,
    IDENTIFIER,
    LEAK,
    REPEATS,
    ColumnScore,
    RankedColumns,
    Scored,
)
from gaintree.render.document.blocks import (
    Bar,
    Block,
    Grid,
    Paragraph,
    Prose,
    Span,
    Text,
    joined,
    say,
)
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


def heading(ranking: Scored[Any]) -> str:
    size = "shares" if ranking.rows <= 1 and ranking.entropy else plural(ranking.rows, "row")
    return f"{ranking.target}: {size}, entropy {ranking.entropy:.4f} bits"


def quarters_remark(ranking: Scored[Any]) -> list[Text]:
    text = "Gains tell which quarter {} falls in: {}."
    return [say(text, ranking.target, "; ".join(ranking.quarters))] if ranking.quarters else []


def remarks(ranking: RankedColumns) -> list[Text]:
    """What a reader should know beside the numbers."""
    if not ranking.entropy:
        return [say("Every row has the same target, so there is nothing to gain.")]
    tested = [column for column in ranking if column.note != IDENTIFIER]
    said = quarters_remark(ranking)
    if ranking.given:
        text = "Each gain is what a column adds to {}, after which {} bits are left."
        said.append(say(text, joined(ranking.given, last=" and "), f"{ranking.entropy_left:.4f}"))
    if math.isnan(tested[0].p_value):
        said.append(say("Shares do not say how many rows there were, so chance cannot be judged."))
    elif not any(column.beats_chance for column in tested):
        said.append(say("{} cannot rule out chance for any column.", plural(ranking.rows, "row")))
        weak = all(column.adjusted_gain < _WEAK * ranking.entropy for column in tested)
        if len(tested) > 1 and weak and not ranking.given:
            text = (
                "Scoring one column at a time can miss columns that predict only together. "
                "--pairs and the select command can find them."
            )
            said.append(say(text))
    return said + list(map(say, _about_notes(ranking, tested)))


def _about_notes(ranking: RankedColumns, tested: Sequence[ColumnScore]) -> Iterator[str]:
    marks = {column.note.partition(f"{REPEATS} ")[0] for column in tested}
    if any(LEAK in note for note in marks):
        yield "A possible leak all but gives a class away. Is it known before the class is?"
    if any(BLANKS in note for note in marks) and ranking.options.blanks != "separate":
        yield "Only adjusted gain and p count a blank as a value."
    if any(column.repeats is not None for column in tested):
        yield "A repeat all but follows from the other column. Use select to skip needless ones."
    if any(column.cuts and column.adjusted_gain > column.gain + _VISIBLE for column in tested):
        yield "Adjusted gain uses several bins of a number, so it can be above the gain."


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
        said.insert(0, say("And {}.", plural(more, "more column")))
    title = Paragraph((heading(ranking),))
    return [title, Grid.of_columns(columns), *map(Paragraph, said)]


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
