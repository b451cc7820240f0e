"""The words for one node: its impurity, each column's split, and the winner."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from gaintree.explanation.working import Candidate, Node, Split
from gaintree.render.document.blocks import (
    Block,
    Grid,
    Heading,
    Paragraph,
    Text,
    aside,
    joined,
    result,
    say,
)
from gaintree.render.working.chi_square import p_value, worked_test
from gaintree.render.working.choice import choice, test_of, tie_of_thresholds, unlisted
from gaintree.render.working.formulas import Formulas, S
from gaintree.render.working.impurity import whole_set
from gaintree.render.working.notation import definitions, notation
from gaintree.render.working.phrases import count, outcome, path
from gaintree.render.working.split import worked_split

_WORKED_OF_MANY = 3
_SIDE_ROOM = 22  # characters, for the class counts on one side of a threshold
_LEAST_P = 0.001
_NOTES = {"winner": "best", "tied": "tie"}


def one_node(formulas: Formulas) -> Iterator[Block]:
    (node,) = formulas.working.nodes
    yield Heading(1, _title(formulas, node))
    yield Paragraph(say("The set {} has {}.", S, formulas.rows(node.counts)))
    if node.left_out:
        yield aside("Left out: {} with a blank in the condition.", formulas.size(node.left_out))
    if formulas.working.by != "chi_square" or not node.n_columns:
        yield from whole_set(formulas, node)
        yield notation(formulas)
    if node.n_columns == 1 and node.splits[0].branches:
        yield from definitions(formulas)
        yield from _column(formulas, node, node.splits[0])
    elif node.n_columns == 1:
        yield result("{} is blank in every row, so it gains nothing.", node.splits[0].name)
    elif node.n_columns and node.impurity == 0:
        alike = "have one value" if formulas.of_quantity else "are all of one class"
        yield result(f"The rows {alike}, so no column can gain anything.")
    elif node.winner:
        yield from definitions(formulas)
        yield from _contest(formulas, node, node.winner)
    elif node.n_columns:
        yield result("No column has two values here, so none can divide the rows.")


def _title(formulas: Formulas, node: Node) -> Text:
    name = formulas.measure_name if node.n_columns else formulas.impurity_name
    title = say("Information gain" if name == "gain" else name.capitalize())
    if formulas.working.target is not None:
        title = say("{} for {}", title, formulas.working.target)
    return say("{}, where {}", title, path(node.path)) if node.path else title


def _contest(formulas: Formulas, node: Node, winner: Split) -> Iterator[Block]:
    splits = [split for split in node.splits if split.standing != "one value"]
    worked = sorted(splits, key=attrgetter("position"))
    if len(node.splits) < node.n_columns:
        worked = splits[:_WORKED_OF_MANY]
        text = "This is the working for the best {} of {}. `--attribute` or `--all` shows others."
        yield aside(text, str(len(worked)), count(node.n_columns, "column"))
    for split in worked:
        yield from _column(formulas, node, split)

    yield Heading(2, say("Result"))
    yield _comparison(formulas, splits)
    if constant := [split.name for split in node.splits if split.standing == "one value"]:
        yield aside("With no two values here, and so nothing to gain: {}.", joined(constant))
    yield from unlisted(node)
    outscored = any(s.standing == "lower" and s.chance and s.score > winner.score for s in splits)
    yield choice(formulas, node, winner, " of the columns that beat chance" * outscored)
    if winner.chance and not winner.chance.beats_chance:
        yield Paragraph(say("{} cannot rule out chance for any column.", count(sum(node.counts))))
    if max(split.gain for split in splits) == 0 and formulas.impurity == "error":
        yield Paragraph(say("No split changes the commonest class, so none lowers the error."))
    elif max(split.gain for split in splits) == 0:
        yield Paragraph(say("No column gains anything alone, but two may still do so together."))


def _column(formulas: Formulas, node: Node, split: Split) -> Iterator[Block]:
    if split.name:
        yield Heading(2, (split.name,))
    if split.test == "threshold" and split.candidates:
        yield from _thresholds(formulas, node, split)
    if split.chi_square:
        yield from worked_test(formulas, split, split.chi_square)
    else:
        yield from worked_split(formulas, node, split)
    if split.chance:
        text = "Shuffled classes would gain as much or more with probability {}."
        yield Paragraph(say(text, _p(split.chance.p_value, "about ", "below ")))
    if split.test == "values" and split.candidates:
        yield Paragraph(say("Split in two, as CART would do it:"))
        yield from _candidates(formulas, node, split, ("Group", "In it", "Not in it"))


def _thresholds(formulas: Formulas, node: Node, split: Split) -> Iterator[Block]:
    text = say("The candidate thresholds lie midway between neighbouring values.")
    if len(split.candidates) < split.n_candidates:
        best = f"{len(split.candidates)} of {split.n_candidates:,}"
        text = say("{} These are the best {}, and `--all` lists the rest.", text, best)
    yield Paragraph(text)
    yield from _candidates(formulas, node, split, ("Threshold", "Up to it", "Above it"))
    said = "The best threshold by {} is {}."
    if formulas.working.by == "gain_ratio":
        said += " As in C4.5, the gain picks the threshold, and the ratio compares the columns."
    yield Paragraph(say(said, say(formulas.fall_name), split.threshold or ""))
    yield from tie_of_thresholds(split)


def _candidates(
    formulas: Formulas, node: Node, split: Split, head: Sequence[str]
) -> Iterator[Block]:
    def sides(c: Candidate) -> Iterator[Text]:
        if c.means:
            return map(formulas.summary, (c.left, c.right), c.means)
        return (formulas.class_counts(side, node, _SIDE_ROOM) for side in (c.left, c.right))

    figures = {"Remainder": "remainder", formulas.names.heading: "gain"}
    if formulas.working.by == "gain_ratio":
        figures["Ratio"] = "gain_ratio"
    rows = [
        [
            joined(c.clause.values) if split.test == "threshold" else outcome(c.clause),
            *sides(c),
            *((formulas.figure(getattr(c, name)),) for name in figures.values()),
            say("best" if c.best else ""),
        ]
        for c in split.candidates
    ]
    best = next(i for i, candidate in enumerate(split.candidates) if candidate.best)
    yield Grid([*map(say, (*head, *figures, ""))], rows, f"<<<{'>' * len(figures)}<", best)
    yield from formulas.order_of_classes(node, _SIDE_ROOM)


def _comparison(formulas: Formulas, splits: Sequence[Split]) -> Grid:
    figures = [_figures(formulas, split) for split in splits]
    rows = [
        [test_of(split), *((cell,) for cell in own.values()), say(_NOTES.get(split.standing, ""))]
        for split, own in zip(splits, figures, strict=True)
    ]
    return Grid([say("Column"), *map(say, figures[0]), ()], rows, f"<{'>' * len(figures[0])}<", 0)


def _figures(formulas: Formulas, split: Split) -> dict[str, str]:
    """A column's line of the comparison, by heading."""
    if test := split.chi_square:
        figures = {"Chi-square": formulas.figure(test.statistic), "Freedom": str(test.freedom)}
        return figures | (
            {} if test.p_value is None else {"p-value": p_value(formulas, test.p_value)}
        )
    values = {formulas.names.heading: split.gain}
    if chance := split.chance:
        values |= {"Expected": chance.expected_gain, "Adjusted": chance.adjusted_gain}
    elif formulas.working.by == "gain_ratio":
        values |= {"Split info": split.split_information, "Gain ratio": split.gain_ratio}
    else:
        values = {"Remainder": split.remainder} | values
    figures = {name: formulas.figure(value) for name, value in values.items()}
    return figures | {"p-value": _p(chance.p_value, "", "< ")} if chance else figures


def _p(probability: float, about: str, below: str) -> str:
    return f"{about}{probability:.3f}" if probability >= _LEAST_P else f"{below}{_LEAST_P}"
