"""The words for a whole tree: a step for each node that was scored, the pruning and the result."""

from collections.abc import Iterator

from gaintree.explanation.working import Child, Learner, Node
from gaintree.render import tree_text
from gaintree.render.working.document import (
    Block,
    Heading,
    Listing,
    Paragraph,
    Table,
    Text,
    aside,
    say,
)
from gaintree.render.working.formulas import Formulas
from gaintree.render.working.learners import introduction
from gaintree.render.working.notation import notation
from gaintree.render.working.phrases import condition, count, path
from gaintree.render.working.pruning import pruning, verdict_in_words
from gaintree.render.working.step import step, why_stopped

_LISTED_NODES = 60


def growth(formulas: Formulas, learner: Learner) -> Iterator[Block]:
    working = formulas.working
    name = say(tree_text.ALGORITHM_NAMES[learner.options.algorithm])
    yield Heading(1, say("How {} grows the tree for {}", name, working.target or ""))
    yield Paragraph(introduction(learner))
    yield notation(formulas, shares=False)
    steps = {node.node: number for number, node in enumerate(working.nodes, 1)}
    for node in working.nodes:
        place = path(node.path, node.depth) or say("the root")
        yield Heading(2, say("Step {}: {}", str(steps[node.node]), place))
        yield from step(formulas, learner, node)
        if node.n_children:
            yield from _children(formulas, learner, node, steps)
    if learner.depth is not None:
        yield aside(
            "The working is cut at depth {}, with {} below. `--depth` goes deeper, and `--where` "
            "starts from another node.",
            str(working.nodes[0].depth + learner.depth),
            count(learner.n_unexplained, "more step"),
        )
    yield from pruning(formulas, learner, steps)
    yield from _tree(learner)


def final_node(formulas: Formulas, learner: Learner, node: Node) -> Iterator[Block]:
    """One node of the pruned tree, for a page that shows the tree itself."""
    if node.final_counts is not None:
        text = "Pruning raised a subtree, and this node now has {}. The working is from before."
        yield aside(text, formulas.rows(node.final_counts))
    yield from step(formulas, learner, node)
    # A later verdict on the node makes an earlier one stale, unless that one changed it.
    verdicts = [v for v in node.verdicts[:-1] if v.outcome == "raised"] + list(node.verdicts[-1:])
    yield from (Paragraph(verdict_in_words(verdict)) for verdict in verdicts)


def _children(
    formulas: Formulas, learner: Learner, node: Node, steps: dict[int, int]
) -> Iterator[Block]:
    def fate(child: Child) -> Text:
        if child.stop:
            return say(
                "leaf {} ({})", child.prediction, why_stopped(child.stop, learner, child.counts)
            )
        if child.node in steps:
            return say("step {}", str(steps[child.node]))
        return say("leaf {} (no test)", child.prediction) if child.is_leaf else say("splits again")

    rows = [[condition(c.clause), formulas.class_counts(c.counts), fate(c)] for c in node.children]
    yield Table([say("Branch"), say("Class counts"), say("Next")], rows, "<<<")
    if more := node.n_children - len(rows):
        lighter = count(more, "lighter branch", "lighter branches")
        yield aside("Not listed: {}. `--all` lists them.", lighter)


def _tree(learner: Learner) -> Iterator[Block]:
    tree = learner.tree
    yield Heading(2, say("The tree: {}", count(tree.n_leaves, "leaf", "leaves")))
    depth = sum(level.stop <= _LISTED_NODES for level in tree.levels) - 1
    if depth or tree.n_nodes == 1:
        yield Listing(tree_text.text(tree, depth=depth))
    if depth < tree.depth:
        text = "Shown to depth {} of {}. `gaintree train` prints more."
        yield aside(text, str(depth), str(tree.depth))
