"""A selection as a document."""

import math
from collections.abc import Sequence

from gaintree.ranking.order import LEAK_ROWS, LEAK_SHARE
from gaintree.ranking.result import CHANCE
from gaintree.ranking.selection.result import MOST_SEARCHED, SelectedColumns
from gaintree.render.document.blocks import Block, Grid, Paragraph, Prose, Span, Text, say
from gaintree.render.pairs import screen_remark
from gaintree.render.ranking import DIGITS, bars, heading, quarters_remark
from gaintree.render.terminal import plural

_MOST_NAMED = 3  # in a cell


def blocks(selection: SelectedColumns, top: int | None = None, digits: int = DIGITS) -> list[Block]:
    shown, said = selection[:top], remarks(selection, digits)
    if more := len(selection) - len(shown):
        said.insert(0, say("And {}.", plural(more, "more column")))
    bits = [column.bits_added for column in shown]
    columns: list[tuple[str, str, Sequence[Span]]] = [
        ("column", "<", [column.name for column in shown]),
        ("bits added", ">", [Prose("" if math.isnan(b) else f"{b:.{digits}f}") for b in bits]),
        ("", "<", bars([0 if math.isnan(b) else b for b in bits])),
    ]
    words = {
        "partners": [_names(column.partners) for column in shown],
        "stands for": [_names(column.stands_for) for column in shown],
        "note": ["" if column.beats_chance else CHANCE for column in shown],
    }
    columns += [(head, "<", cells) for head, cells in words.items() if any(cells)]
    grid = [Grid.of_columns(columns)] if shown else []
    return [Paragraph((heading(selection),)), *grid, *map(Paragraph, said)]


def remarks(selection: SelectedColumns, digits: int = DIGITS) -> list[Text]:
    found = [column for column in selection if column.beats_chance]
    said, rows = quarters_remark(selection), plural(selection.rows, "row")
    if found:
        bits = sum(column.bits_added for column in found)
        text = "{} of {} {} {} bits, which is {} of the entropy."
        counts = f"{len(found):,}", plural(selection.n_columns, "column")
        verb, share = Prose("tells" if len(found) == 1 else "tell"), bits / selection.entropy
        said.append(say(text, *counts, verb, f"{bits:.{digits}f}", f"{min(share, 1):.0%}"))
    if not found:
        said.append(say("{} cannot rule out chance for any column, alone or with others.", rows))
    elif len(found) == selection.n_columns:
        pass
    elif selection.is_complete:
        said[-1] += say(" In {}, no other adds more than chance would.", rows)
    elif len(found) >= MOST_SEARCHED:
        said[-1] += say(
            " The search stops at about {}, and others may add more.", str(MOST_SEARCHED)
        )
    else:
        said[-1] += say(" Others may add more.")
    if (
        found
        and selection.rows >= LEAK_ROWS
        and found[0].bits_added >= LEAK_SHARE * selection.entropy
    ):
        text = "{} all but gives the target away. Is it known before the target is?"
        said.append(say(text, found[0].name))
    if len(found) < len(selection):
        said.append(say("The places left over go to the columns that tell most beside those."))
    return said + screen_remark(selection.n_leading)


def _names(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMED + 1:
        return ", ".join(names)
    return f"{', '.join(names[:_MOST_NAMED])} and {len(names) - _MOST_NAMED:,} more"
