"""The words for a whole tree: a step for each node that was scored, the pruning and the result."""

from collections.abc import Iterator

from gaintree.explanation.working import Child, Learner, Node
from gaintree.model.clauses import branch_clause
from gaintree.model.tree import LEAF, Tree
from gaintree.render import tree_text
from gaintree.render.document.blocks import (
    Block,
    Grid,
    Heading,
    Listing,
    Paragraph,
    Text,
    aside,
    plain,
    say,
)
from gaintree.render.picture.lettering import shortened
from gaintree.render.terminal import width
from gaintree.render.working.formulas import Formulas
from gaintree.render.working.learners import rule
from gaintree.render.working.leaves import answer, shrinking, why_stopped, with_class
from gaintree.render.working.notation import notation, other_words
from gaintree.render.working.phrases import condition, count, path
from gaintree.render.working.pruning import pruning, verdicts_in_words
from gaintree.render.working.step import step

_LISTED_NODES = 60
_LONGEST_PLACE = 68  # characters


def growth(formulas: Formulas, learner: Learner) -> Iterator[Block]:
    working = formulas.working
    name = say(learner.tree.family.title)
    yield Heading(1, say("How {} grows the tree for {}", name, working.target or ""))
    yield from rule(formulas, learner)
    yield notation(formulas, shares=False)
    yield from other_words(formulas)
    steps = {node.node: number for number, node in enumerate(working.nodes, 1)}
    for node in working.nodes:
        yield Heading(2, say("Step {}: {}", str(steps[node.node]), _place(node)))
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
    yield from _tree(formulas, learner.tree)


def final_node(formulas: Formulas, learner: Learner, node: Node, place: int) -> Iterator[Block]:
    """The node at `place` in the pruned tree, for a page that shows the tree itself."""
    if node.final_counts is not None:
        text = "Pruning raised a subtree, and this node now has {}. The working is from before."
        yield aside(text, formulas.rows(node.final_counts))
    is_leaf = learner.tree.test[place] == LEAF
    if is_leaf and node.winner:
        yield aside("This node was split as the tree grew, and pruning took the split away.")
    yield from step(formulas, learner, node)
    yield from verdicts_in_words(node.verdicts)
    if is_leaf:
        yield from shrinking(formulas, learner.tree, place, say("this leaf"))


def _place(node: Node) -> Text:
    """As much of the end of its path as makes a heading."""
    clauses = node.path
    while len(clauses) > 1 and width(plain(path(clauses, node.depth))) > _LONGEST_PLACE:
        clauses = clauses[1:]
    return path(clauses, node.depth) or say("the root")


def _children(
    formulas: Formulas, learner: Learner, node: Node, steps: dict[int, int]
) -> Iterator[Block]:
    def fate(child: Child) -> Text:
        if child.node in steps:
            return say("step {}", str(steps[child.node]))
        if not child.is_leaf:
            return say("splits again")
        reason = why_stopped(learner, child) if child.stop else say("no test is worth making")
        return say("leaf {} ({})", answer(learner, child), with_class(learner, child, reason))

    def held(child: Child) -> Text:
        if child.moments:
            return formulas.summary(child.counts, child.moments.mean)
        return formulas.class_counts(child.counts, node)

    children = node.children
    rows = [[condition(child.clause), held(child), fate(child)] for child in children]
    heading = "Rows" if formulas.of_quantity else "Class counts"
    yield Grid([say("Branch"), say(heading), say("Next")], rows, "<<<")
    yield from formulas.order_of_classes(node)
    if any(child.clause.relation in ("!=", "not in") for child in children):
        text = "A branch with ≠ or “not in” also takes the blanks, and values that no row here has."
        yield from formulas.once("others", say(text))
    if more := node.n_children - len(rows):
        lighter = count(more, "lighter branch", "lighter branches")
        yield aside("Not listed: {}. `--all` lists them.", lighter)


def _tree(formulas: Formulas, tree: Tree) -> Iterator[Block]:
    yield Heading(2, say("The tree: {}", count(tree.n_leaves, "leaf", "leaves")))
    depth = sum(level.stop <= _LISTED_NODES for level in tree.levels) - 1
    if depth or tree.n_nodes == 1:
        yield Listing(tree_text.text(tree, depth=depth))
    yield from (Paragraph((note,)) for note in tree_text.remarks(tree))
    if depth < tree.depth:
        text = "Shown to depth {} of {}. `gaintree train` prints more."
        yield aside(text, str(depth), str(tree.depth))
    if first_leaf := int((tree.test == LEAF).argmax()):
        example = say(
            "the leaf “{}”", shortened(str(branch_clause(tree, first_leaf)), _LONGEST_PLACE)
        )
        yield from shrinking(formulas, tree, first_leaf, example)
