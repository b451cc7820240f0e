"""The words for columns worked out together: in pairs, or given others."""

from collections.abc import Iterator

from gaintree.explanation.working import EVERYTHING, JointGain, Node, Together
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import (
    Block,
    Equations,
    Grid,
    Heading,
    Paragraph,
    aside,
    joined,
    result,
    say,
)
from gaintree.render.ranking import p_value
from gaintree.render.working.formulas import MINUS, A, Formulas, S, equals
from gaintree.render.working.impurity import whole_set
from gaintree.render.working.notation import definitions, notation
from gaintree.render.working.phrases import count
from gaintree.render.working.split import worked_split

_MOST_WORKED, _WORKED_OF_MANY = 6, 3
_B, _G = m.variable("B"), m.variable("G")
_BINS = (
    "A blank counts as a value, and a column with many numbers goes into bins that are made "
    "without a look at the class."
)


def together(formulas: Formulas, joint: Together) -> Iterator[Block]:
    (node,), target = formulas.working.nodes, formulas.working.target or ""
    if joint.given:
        yield Heading(1, say("Information gain for {}, given {}", target, joined(joint.given)))
    else:
        yield Heading(1, say("Pairs of columns for {}", target))
    yield Paragraph(say("The set {} has {}.", S, formulas.rows(node.counts)))
    yield from whole_set(formulas, node)
    yield notation(formulas)
    yield from definitions(formulas)
    yield from _definition(bool(joint.given))
    worked, noun = joint.steps, "column" if joint.given else "pair"
    if len(worked) > _MOST_WORKED and formulas.working.detail.columns != EVERYTHING:
        worked = worked[:_WORKED_OF_MANY]
    if len(worked) < joint.n_scored:
        text = "This is the working for the best {} of {}. `--all` shows more."
        yield aside(text, str(len(worked)), count(joint.n_scored, noun))
    for split in {part.name: part for step in worked for part in step.apart}.values():
        yield Heading(2, (split.name,))
        yield from worked_split(formulas, node, split, brief=True)
    for step in worked:
        yield from _step(formulas, node, step, bool(joint.given))
    yield Heading(2, say("Result"))
    yield from _result(formulas, node, joint, noun)


def _definition(is_given: bool) -> Iterator[Block]:
    def gain(*columns: m.Maths) -> m.Maths:
        return m.call(m.name("Gain"), S, m.row(*columns))

    both = m.operator("&")
    if is_given:
        text = (
            "The given columns {} divide the rows first, and {} divides each subset again. Its "
            "conditional gain is what that second division adds. " + _BINS
        )
        yield Paragraph(say(text, _G, A))
        left, right = gain(A, m.operator("|"), _G), m.row(gain(_G, both, A), MINUS, gain(_G))
    else:
        text = (
            "Two columns {} and {} together make a subset for each mix of their values. Their "
            "interaction is what they gain together beyond what they gain apart. " + _BINS
        )
        yield Paragraph(say(text, A, _B))
        left = m.name("Interaction")
        right = m.row(gain(A, both, _B), MINUS, gain(A), MINUS, gain(_B))
    yield Equations([(left, equals(right))])
    where = "within each subset of the given columns" if is_given else "among the rows"
    text = (
        "Smaller subsets are purer by chance. The expected figure is the mean over every way to "
        f"shuffle the classes {where}, and the adjusted figure is what is left without it."
    )
    yield Paragraph(say(text))


def _step(formulas: Formulas, node: Node, step: JointGain, is_given: bool) -> Iterator[Block]:
    yield Heading(2, (step.joint.name,))
    yield from worked_split(formulas, node, step.joint, brief=True)
    parts = (piece for part in step.apart for piece in (MINUS, formulas.value(part.gain)))
    difference = m.row(formulas.value(step.joint.gain), *parts)
    beyond, expected = formulas.value(step.beyond), formulas.value(step.beyond - step.adjusted)
    if step.beyond < step.adjusted:
        expected = m.brackets(expected)
    name = m.name("Conditional gain" if is_given else "Interaction")
    adjusted = equals(m.row(beyond, MINUS, expected), formulas.value(step.adjusted))
    yield Equations([(name, equals(difference, beyond)), (m.name("Adjusted"), adjusted)])


def _result(formulas: Formulas, node: Node, joint: Together, noun: str) -> Iterator[Block]:
    head = [noun.capitalize(), "Conditional gain" if joint.given else "Interaction"]
    rows = [
        [
            joined(step.names, " & "),
            *(
                (formulas.figure(x),)
                for x in (step.beyond, step.beyond - step.adjusted, step.adjusted)
            ),
            (p_value(step.p_value),),
        ]
        for step in joint.steps
    ]
    yield Grid([say(cell) for cell in (*head, "Expected", "Adjusted", "p-value")], rows, "<>>>>", 0)
    best = joint.steps[0]
    if best.adjusted <= 0:
        yield result(f"No {noun} here adds more than chance would.")
        return
    if len(joint.steps) > 1:
        text = "{} adds most: {} bits beyond chance."
        yield result(text, joined(best.names, " & "), formulas.figure(best.adjusted))
    if not best.beats_chance:
        yield Paragraph(say("{} cannot rule out chance for it.", count(sum(node.counts))))
