"""A ranking of pairs as a document."""

from collections.abc import Sequence

from gaintree.ranking.joint.pairs import MOST_PAIRS, RankedPairs
from gaintree.render.document.blocks import Block, Grid, Paragraph, Prose, Span, Text, say
from gaintree.render.ranking import DIGITS, bars, heading, p_value, quarters_remark
from gaintree.render.terminal import plural


def blocks(ranking: RankedPairs, top: int | None = None, digits: int = DIGITS) -> list[Block]:
    shown, said = ranking[:top], remarks(ranking)
    if more := len(ranking) - len(shown):
        said.insert(0, say("And {}.", plural(more, "more pair")))

    def figures(values: Sequence[float]) -> list[Prose]:
        return [Prose(f"{value:z.{digits}f}") for value in values]

    adjusted = [pair.adjusted_interaction for pair in shown]
    columns: list[tuple[str, str, Sequence[Span]]] = [
        ("column", "<", [pair.names[0] for pair in shown]),
        ("with", "<", [pair.names[1] for pair in shown]),
        ("adjusted interaction", ">", figures(adjusted)),
        ("", "<", bars(adjusted)),
        ("p", ">", [Prose(p_value(pair.p_value)) for pair in shown]),
        ("gain together", ">", figures([pair.gain for pair in shown])),
        ("gain apart", ">", figures([sum(pair.gains_apart) for pair in shown])),
    ]
    if any(pair.beats_chance for pair in shown) and any(notes := [pair.note for pair in shown]):
        columns.append(("note", "<", notes))
    grid = [Grid.of_columns(columns)] if shown else []
    return [Paragraph((heading(ranking),)), *grid, *map(Paragraph, said)]


def remarks(ranking: RankedPairs) -> list[Text]:
    said, pairs = quarters_remark(ranking), plural(ranking.n_pairs, "pair")
    n_beating = sum(pair.beats_chance for pair in ranking)
    if not len(ranking):
        said.append(say("No pair tells more together than apart, of {} tried.", pairs))
    elif not n_beating:
        text = "{} cannot rule out chance for any pair, of {} tried."
        said.append(say(text, plural(ranking.rows, "row"), f"{ranking.n_pairs:,}"))
    else:
        said.append(say("Each p allows for the {} tried.", pairs))
    if n_beating == MOST_PAIRS:
        said.append(say("No more than {} pairs are listed.", str(MOST_PAIRS)))
    return said + screen_remark(ranking.n_leading)


def screen_remark(n_leading: int | None) -> list[Text]:
    text = (
        "The table is too large for all of its pairs. Those were tried that have a member among "
        "the best {} alone."
    )
    return [say(text, plural(n_leading, "column"))] if n_leading else []
