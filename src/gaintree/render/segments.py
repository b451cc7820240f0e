"""Segments as a document, and as records."""

from collections.abc import Sequence
from typing import Any

from gaintree.evaluation.segments import Segment, Segmentation
from gaintree.render.document.blocks import Block, Grid, Paragraph, Prose, Span, say
from gaintree.render.terminal import figure, plural, rate_of

DIGITS = 1


def heading(found: Segmentation) -> str:
    parts = [f"{plural(len(found), 'segment')} of {plural(found.rows, 'row')}"]
    if found.sd is not None:
        parts.append(f"mean {level(found, found.rate)}, sd {level(found, found.sd)}")
    elif found.rate is not None:
        parts.append(rate_of(found.positive, found.rate))
    return f"{found.target}: {', '.join(parts)}"


def level(found: Segmentation, rate: float | None, digits: int = DIGITS) -> str:
    """A rate, or a quantity's mean or spread."""
    if rate is None:
        return "-"
    return f"{rate:.{digits}%}" if found.sd is None else figure(rate, found.sd)


def is_confirmed(found: Segmentation, segment: Segment) -> bool:
    """Whether the held-out rows set it apart from the table as a whole."""
    overall = segment.rate / segment.lift if segment.lift else found.rate
    if segment.interval is None or overall is None or len(found) == 1:
        return False
    return not segment.interval[0] <= overall <= segment.interval[1]


def remarks(found: Segmentation) -> list[str]:
    if len(found) == 1:
        return ["No group that is large enough differs from the rest by more than chance would."]
    what = "rate" if found.sd is None else "mean"
    held = plural(sum(segment.held_out_rows for segment in found), "row")
    said = [
        f"Held out is the {what} among {held} that played no part in choosing the rules. Expect "
        f"that of new rows: the interval is for it."
    ]
    if not any(is_confirmed(found, segment) for segment in found):
        said.append("The held-out rows do not confirm that any segment differs from the whole.")
    if found.rate is None:
        said.append(
            "Each rate is that of the segment's own class. --positive finds segments for one class."
        )
    return said


def figures(found: Segmentation, digits: int = DIGITS) -> dict[str, list[str]]:
    """The columns of numbers, under their headings."""

    def shown(rate: float | None) -> str:
        return level(found, rate, digits)

    columns = {"rows": [f"{s.rows:,}" for s in found]}
    columns["rate" if found.sd is None else "mean"] = [shown(s.rate) for s in found]
    if found.sd is not None:
        columns["sd"] = [shown(s.sd) for s in found]
    if found[0].lift is not None:
        columns["lift"] = [f"{s.lift:.2f}" for s in found]
    if found[0].lift is not None and found.rate is not None:
        name = "found so far" if found.sd is None else "total so far"
        columns[name] = [f"{s.cumulative_share:.{digits}%}" for s in found]
    columns["held out"] = [shown(s.held_out_rate) for s in found]
    columns["95% interval"] = [" to ".join(map(shown, s.interval or [None])) for s in found]
    return columns


def blocks(found: Segmentation, top: int | None = None, digits: int = DIGITS) -> list[Block]:
    shown = found[:top]
    columns: list[tuple[str, str, Sequence[Span]]] = [
        (name, ">", list(map(Prose, cells[:top]))) for name, cells in figures(found, digits).items()
    ]
    if found.rate is None:
        columns.insert(0, ("class", "<", [str(segment.label) for segment in shown]))
    columns.append(("rule", "<", [segment.rule for segment in shown]))
    said = remarks(found)
    if more := len(found) - len(shown):
        said.insert(0, f"And {plural(more, 'more segment')}.")
    title = Paragraph((heading(found),))
    return [title, Grid.of_columns(columns), *(Paragraph(say(remark)) for remark in said)]


def records(found: Segmentation) -> list[dict[str, Any]]:
    """Flat, so that a sheet has a number in each cell."""
    listed = []
    for number, s in enumerate(found, 1):
        low, high = s.interval or (None, None)
        if found.sd is None:
            what, own = "rate", {"class": s.label, "rate": s.rate}
        else:
            what, own = "mean", {"mean": s.rate, "sd": s.sd}
        listed.append(
            {"segment": number, "rule": s.rule, "rows": s.rows}
            | own
            | {"lift": s.lift, "cumulative_share": s.cumulative_share}
            | {"held_out_rows": s.held_out_rows, f"held_out_{what}": s.held_out_rate}
            | {"interval_low": low, "interval_high": high}
        )
    return listed
