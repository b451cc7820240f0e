"""The working for people: it is put into words once, as a document, which each format writes."""

from collections.abc import Iterator
from typing import Literal

from gaintree.explanation.working import Node, Working
from gaintree.render import document
from gaintree.render.document import html
from gaintree.render.document.blocks import Block, Heading, plain
from gaintree.render.working import json
from gaintree.render.working.beside import side_by_side
from gaintree.render.working.check import verdict
from gaintree.render.working.formulas import Formulas
from gaintree.render.working.growth import final_node, growth
from gaintree.render.working.learners import rule
from gaintree.render.working.node import one_node
from gaintree.render.working.pruning import pruning_rules
from gaintree.render.working.together import together

WorkingFormat = Literal["text", "markdown", "latex", "html", "json"]
DIGITS = 4


def render(working: Working, format: WorkingFormat = "text", digits: int = DIGITS) -> str:
    """LaTeX and HTML are whole documents. JSON is not rounded."""
    if format == "json":
        return json.json(working)
    blocks = list(_document(working, digits))
    title = next(plain(block.text) for block in blocks if isinstance(block, Heading))
    return document.write(blocks, format, title)


def notebook_html(working: Working, digits: int = DIGITS) -> str:
    return document.for_notebook(list(_document(working, digits)))


def rule_html(working: Working) -> str:
    """How its learner grows and prunes. The page must hold STYLE."""
    assert working.learner is not None
    growing = rule(Formulas(working, DIGITS), working.learner)
    return html.fragment([*growing, *pruning_rules(working.learner)])


def node_html(working: Working, node: Node, place: int) -> str:
    """What `explain_final_nodes` gave for `place`, with no heading. The page must hold STYLE."""
    assert working.learner is not None
    return html.fragment(final_node(Formulas(working, DIGITS), working.learner, node, place))


def _document(working: Working, digits: int) -> Iterator[Block]:
    formulas = Formulas(working, digits)
    if working.check:
        yield from verdict(formulas, working.check)
    if working.learner:
        yield from growth(formulas, working.learner)
    elif working.together:
        yield from together(formulas, working.together)
    else:
        each = [formulas, *(Formulas(other, digits) for other in working.beside)]
        for one in each:
            yield from () if one.working.compared_only else one_node(one)
        yield from side_by_side(each) if working.beside else ()
