"""The words for a leaf: why it is one, and how it comes by its answer."""

from collections.abc import Iterator

from gaintree.explanation.working import Child, Learner, Node
from gaintree.model.tree import Tree
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import Block, Equations, Paragraph, Text, result, say
from gaintree.render.tree_text import answer_of
from gaintree.render.working.formulas import TIMES, Formulas, equals, signed
from gaintree.render.working.phrases import count


def leaf(formulas: Formulas, learner: Learner, node: Node) -> Paragraph:
    reason = why_stopped(learner, node) if node.stop else _why_no_test(formulas, node)
    reason = with_class(learner, node, reason)
    return result("A leaf that predicts {}: {}.", answer(learner, node), reason)


def answer(learner: Learner, node: Node | Child) -> str:
    """A number is written as the tree writes it."""
    return answer_of(learner.grown, node.node) if node.moments else node.prediction or ""


def why_stopped(learner: Learner, node: Node | Child) -> Text:
    """Before any column was scored."""
    if node.stop == "too light":
        return say("fewer than {}", count(2 * learner.rules.min_leaf))
    if node.stop == "too deep" and learner.rules.max_depth != learner.options.max_depth:
        return say("as deep as {} can go", count(learner.rules.max_depth + 1, "leaf", "leaves"))
    reasons = {
        "pure": "all one value" if node.moments else "all one class",
        "empty": "no rows, so the parent's class",
        "too deep": "at the depth limit",
    }
    return say(reasons[str(node.stop)])


def with_class(learner: Learner, node: Node | Child, reason: Text) -> Text:
    """Adds how the class was settled, unless it is plainly the commonest."""
    if node.moments:
        return reason
    most, tree = max(node.counts), learner.grown
    value = tree.values_of([node.node])
    label = int(tree.decide(value)[0])
    if most and tree.schema.costs and node.counts[label] < most:
        return say("{}; missing that class costs more", reason)
    if not most or (node.counts.count(most) == 1 and node.counts[label] == most):
        return reason
    second, first = sorted(value[0])[-2:]
    how = (
        "the parent tips the balance" if first - second > tree.tie else "a tie, so the first class"
    )
    return say("{}; {}", reason, say(how))


def _why_no_test(formulas: Formulas, node: Node) -> Text:
    standings = {split.standing for split in node.splits} - {"one value"}
    if not standings:
        return say("no column has two values here")
    if standings == {"too small"}:
        return say("every test would leave too few rows in a branch")
    if "below price" in standings:
        return say("the best net gain, {}, is under the price", formulas.figure(node.best_gain))
    if "charged out" in standings:
        return say(f"no test gains more than its {formulas.charge_name.lower()}")
    return say("no test gains anything")


def shrinking(formulas: Formulas, tree: Tree, node: int, leaf: Text) -> Iterator[Block]:
    """How a leaf of the final tree gets its number, or the probability of its class."""
    if not (tree.shrinkage[node] and node):
        return
    label, rows = int(tree.prediction[node]), formulas.amount(tree.shrinkage[node])
    above, answer = tree.values_of([tree.parent[node], node])[:, label]
    weight = formulas.amount(tree.weight[node])
    if tree.moments is None:
        name, own = "Probability", formulas.amount(tree.counts_of(node)[label])
        text = (
            "A node's probabilities are shrunk towards its parent's, and the more so the fewer "
            "bits the parent's split saves. Here they weigh as much as {}: the parent of {} gives "
            "{} a probability of {}."
        )
        fillings = tree.schema.target.format(label), formulas.figure(above)
    else:
        name, own = "Answer", m.row(weight, TIMES, signed(formulas.value(tree.moments[node, 0])))
        text = (
            "A node's mean is shrunk towards its parent's answer, and the more so the fewer bits "
            "the parent's split saves. Here that weighs as much as {}: {} has a mean of {}, and "
            "its parent answers {}."
        )
        fillings = formulas.figure(tree.moments[node, 0]), formulas.figure(above)
    yield Paragraph(say(text, count(tree.shrinkage[node]), leaf, *fillings))
    plus = m.operator("+")
    mixed = m.quotient(
        m.factor(m.row(own, plus, rows, TIMES, signed(formulas.value(above)))),
        m.factor(m.row(weight, plus, rows)),
    )
    yield Equations([(m.name(name), equals(mixed, formulas.value(answer)))])
