"""The words for a choice among columns, which one node and a whole tree share."""

from collections.abc import Iterator

from gaintree.explanation.working import Node, Split
from gaintree.render.working.document import Block, Paragraph, Text, joined, say
from gaintree.render.working.formulas import Formulas
from gaintree.render.working.phrases import MEASURES, condition, count

_LONGEST_GROUP = 24  # characters; a longer one is left to the table of its branches


def test_of(split: Split) -> Text:
    if split.test in ("values", "bins", "none"):
        return (split.name,)
    clause = min(
        (branch.clause for branch in split.branches[:2]),
        key=lambda c: len(c.values) + c.unnamed if split.test == "subset" else 0,
    )
    if split.test == "subset" and (
        clause.unnamed or len(", ".join(clause.values)) > _LONGEST_GROUP
    ):
        return say("{} in two groups", split.name)
    return condition(clause)


def tie_of_columns(formulas: Formulas, node: Node, winner: Split) -> Text:
    tied: list[str] = [split.name for split in node.splits if split.standing in ("winner", "tied")]
    if more := node.n_tied + 1 - len(tied):
        tied.append(count(more, "other column"))
    return say(
        "{} tie with the highest {}, {}. {} wins the {}-way tie because it comes first in the table.",
        joined(tied, ", ", " and "),
        MEASURES["gini_gain" if formulas.by_gini else formulas.working.by],
        formulas.figure(winner.score),
        winner.name,
        f"{node.n_tied + 1:,}",
    )


def tie_of_thresholds(split: Split) -> Iterator[Block]:
    if split.tied_thresholds and split.threshold:
        others = joined(split.tied_thresholds, ", ", " and ")
        yield Paragraph(
            say("The threshold {} ties with {}. The lowest wins.", split.threshold, others)
        )


def unlisted(node: Node) -> Iterator[Block]:
    if more := node.n_columns - len(node.splits):
        yield Paragraph(
            say("Not listed: {}, which did no better.", count(more, "other column")), "aside"
        )
