"""The words for lookahead: its rule, and a node where it passed over the greedy test."""

from collections.abc import Iterator

from gaintree.explanation.working import Learner, Node
from gaintree.learn.bits import error_price
from gaintree.learn.draft import Detour
from gaintree.learn.lookahead import margin_rate
from gaintree.render.document.blocks import Block, Grid, Paragraph, Text, result, say
from gaintree.render.working.choice import test_of
from gaintree.render.working.phrases import count


def looking_ahead(learner: Learner) -> Paragraph:
    price = error_price(learner.options, learner.grown.class_counts)
    errors = say(", and {} for each error that it avoids", count(round(price, 2), "bit"))
    text = (
        "That is the greedy test. {}, other tests are tried too: a trial tree is grown under each "
        "and pruned. A trial counts the bits that it saves{}, less the bits that name its tests. "
        "The best of n trials must beat the greedy test's by {} × log₂ n bits."
    )
    when = "With lookahead" if learner.options.lookahead else "Since no column tells anything alone"
    return Paragraph(
        say(text, say(when), errors if price else say(""), str(margin_rate(learner.options)))
    )


def passed_over(node: Node, detour: Detour, chosen: Text) -> Iterator[Block]:
    greedy, saved, n_tried, margin = detour
    rows = [
        [chosen, (f"{saved:,.2f}",), say("best of {}", str(n_tried))],
        [
            test_of(node.winner) if node.winner else say("No test"),
            (f"{greedy:,.2f}",),
            say("greedy"),
        ],
    ]
    yield Grid([say("Trial under"), say("Bits saved"), ()], rows, "<><", 0)
    text = "{} wins by looking ahead: its trial leads by more than the {} bits that it must."
    yield result(text, chosen, f"{margin:.2f}")
