"""The words for a choice among columns, which one node and a whole tree share."""

from collections.abc import Iterator

from gaintree.explanation.working import Node, Split
from gaintree.render.document.blocks import Block, Paragraph, Text, aside, joined, result, say
from gaintree.render.working.chi_square import p_value
from gaintree.render.working.formulas import Formulas
from gaintree.render.working.phrases import condition, count

_LONGEST_GROUP = 24  # characters; a longer one is left to the table of its branches
_WAYS = dict(enumerate(("three", "four", "five", "six", "seven", "eight", "nine"), start=3))


def test_of(split: Split) -> Text:
    if split.test in ("values", "bins", "none"):
        return (split.name,)
    if split.test != "subset":
        return condition(split.branches[0].clause)
    clause = min((b.clause for b in split.branches), key=lambda c: len(c.values) + c.unnamed)
    if clause.unnamed or len(", ".join(clause.values)) > _LONGEST_GROUP:
        return say("{} in two groups", split.name)
    return condition(clause)


def choice(formulas: Formulas, node: Node, winner: Split, among: str = "") -> Paragraph:
    """`among` says which columns could win, if one that could not has a higher score."""
    measure, score = say(f"highest {formulas.measure_name}{among}"), formulas.figure(winner.score)
    if winner.chi_square and winner.chi_square.p_value is not None:
        measure, score = say("lowest p-value"), p_value(formulas, winner.chi_square.p_value)
    if not node.n_tied:
        return result("{} wins with the {}, {}.", winner.name, measure, score)
    tied: list[str] = [split.name for split in node.splits if split.standing in ("winner", "tied")]
    if more := node.n_tied + 1 - len(tied):
        tied.append(count(more, "other column"))
    return result(
        "{} tie with the {}, {}. {} wins the {}tie because it comes first in the table.",
        joined(tied, ", ", " and "),
        measure,
        score,
        winner.name,
        say(f"{_WAYS.get(node.n_tied + 1, node.n_tied + 1)}-way " if node.n_tied > 1 else ""),
    )


def tie_of_thresholds(split: Split) -> Iterator[Block]:
    if split.tied_thresholds and split.threshold:
        others = joined(split.tied_thresholds, ", ", " and ")
        text = "The threshold {} ties with {}, and wins because it is lower."
        yield Paragraph(say(text, split.threshold, others))


def unlisted(node: Node) -> Iterator[Block]:
    if more := node.n_columns - len(node.splits):
        yield aside("Not listed: {}, which did no better.", count(more, "other column"))
