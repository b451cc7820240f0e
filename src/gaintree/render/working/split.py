"""One column's split, written out: from its branches to its score."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from gaintree.explanation.working import Branch, Counts, Node, Offer, Split
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import (
    Block,
    Equations,
    Grid,
    Paragraph,
    Span,
    Text,
    joined,
    say,
)
from gaintree.render.document.maths import Maths, linear
from gaintree.render.terminal import width
from gaintree.render.working.formulas import (
    MINUS,
    ROOM_FOR_CLASSES,
    S_V,
    TIMES,
    TWO_LN_2,
    Equation,
    Formulas,
    S,
    bits_per_row,
    chain,
    equals,
    of_column,
    size,
)
from gaintree.render.working.impurity import Subset, entropy_terms, impurities, written
from gaintree.render.working.phrases import amount, outcome

_MOST_WRITTEN_OUT = 48  # terms, in the impurities of all branches together
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]{0,9}")
_K = m.variable("K")


def known_counts(split: Split) -> Counts:
    return tuple(np.sum([branch.counts for branch in split.branches], axis=0).tolist())


def worked_split(
    formulas: Formulas, node: Node, split: Split, *, brief: bool = False
) -> Iterator[Block]:
    """If `brief`, the branches' impurities are just stated."""
    names, known = _subsets(split.branches), known_counts(split)
    if split.blanks:
        yield Paragraph(
            say(
                "{} is blank in {}. As in C4.5, the gain is worked out on the other {}, called "
                "{}, and scaled by their share.",
                *(split.name, formulas.size(sum(split.blanks)), amount(sum(known)), _K),
            )
        )
    yield from _branch_table(formulas, node, split, names, known)
    sets = [Subset(_K, known, split.impurity, split.moments)] if split.blanks else []
    own = [
        Subset(name, b.counts, b.impurity, b.moments)
        for name, b in zip(names, split.branches, strict=True)
        if sum(b.counts) and not b.pooled and (b.moments is None or b.moments.values)
    ]
    if not brief and sum(len(written(one.counts)) for one in own) <= _MOST_WRITTEN_OUT:
        sets += own
    if sets:
        yield from impurities(formulas, sets)
    if any(branch.pooled for branch in split.branches):
        pooled = "Each of the other values is a branch too. Their line gives the weighted mean."
        yield from formulas.once("pooled", say(pooled))
    yield Equations(list(_gain(formulas, node, split, sum(known))))
    if split.blanks and formulas.working.by == "gain_ratio":
        yield from formulas.once("blanks", say("Split information counts the blanks as a subset."))


def _branch_table(
    formulas: Formulas, node: Node, split: Split, names: list[Maths], known: Counts
) -> Iterator[Block]:
    labels = formulas.working.classes
    classes = [c for c in range(len(labels)) if known[c] or len(known) <= 3]
    side_by_side = sum(max(width(str(labels[c])), 3) + 2 for c in classes) <= ROOM_FOR_CLASSES
    columns: list[tuple[Text, str, list[Text]]] = []

    def add(head: Text, side: str, cells: Iterator[Text | Span]) -> None:
        columns.append((head, side, [c if isinstance(c, tuple) else (c,) for c in cells]))

    branches = split.branches
    if split.name:
        add((split.name,), "<", (outcome(branch.clause) for branch in branches))
    if names[0].parts[1].tag == "number":
        add(say("Subset"), "<", iter(names))
    if any(branch.members for branch in branches):
        add(say("Rows"), "<", (joined(branch.members, " ") for branch in branches))
    if formulas.of_quantity:
        add(
            say("Mean"),
            ">",
            (formulas.figure(b.moments.mean) if b.moments else () for b in branches),
        )
    elif side_by_side:
        for c in classes:
            add((str(labels[c]),), ">", (formulas.written(b.counts[c]) for b in branches))
    else:
        add(say("Class counts"), "<", (formulas.class_counts(b.counts, node) for b in branches))
    share = m.row(size(S_V), m.symbol("/"), size(_K if split.blanks else S))
    add((share,), ">", (_weight(formulas, sum(b.counts), sum(known)) for b in branches))
    add((formulas.impurity_of(S_V),), ">", (formulas.figure(b.impurity) for b in branches))
    if branches[0].shuffled is not None:
        add(say("Shuffled"), ">", (formulas.figure(b.shuffled or 0) for b in branches))
    head, sides, cells = zip(*columns, strict=True)
    yield Grid(head, list(zip(*cells, strict=True)), "".join(sides))
    if not side_by_side:
        yield from formulas.order_of_classes(node)


def _weight(formulas: Formulas, part: float, whole: float) -> str:
    if formulas.working.of_shares or formulas.working.typed:
        return linear(formulas.share(part, whole))
    return f"{amount(part)}/{amount(whole)}"


def _gain(formulas: Formulas, node: Node, split: Split, known: float) -> Iterator[Equation]:
    value = formulas.value

    def weighted(values: Iterator[float]) -> list[Maths]:
        weights = (m.factor(formulas.share(sum(b.counts), known)) for b in split.branches)
        return [m.row(w, TIMES, value(x)) for w, x in zip(weights, values, strict=True)]

    terms = chain("+", weighted(branch.impurity for branch in split.branches))
    yield m.name("Remainder"), terms + equals(value(split.remainder))
    fall = m.row(value(split.impurity), MINUS, value(split.remainder))
    if split.blanks:
        fall = m.row(m.factor(formulas.share(known, sum(node.counts))), TIMES, m.brackets(fall))
    yield of_column(formulas.names.fall, split), equals(fall, value(split.gain))
    by_ratio = formulas.working.by == "gain_ratio" and not node.fixed
    if split.offer and by_ratio:
        yield from _net_gain(formulas, node, split, split.offer)
    if by_ratio:
        yield from _ratio(formulas, node, split)
    if split.chance:
        expected, terms = value(split.chance.expected_gain), []
        if split.branches[0].shuffled is not None:
            means = weighted(branch.shuffled or 0 for branch in split.branches)
            terms = chain("−", [value(split.impurity), *means])
        yield m.name("Expected"), terms + equals(expected)
        fall = m.row(value(split.gain), MINUS, expected)
        yield of_column("Adjusted", split), equals(fall, value(split.chance.adjusted_gain))


def _net_gain(formulas: Formulas, node: Node, split: Split, offer: Offer) -> Iterator[Equation]:
    value, rows = formulas.value, sum(node.counts)
    if formulas.of_quantity:
        part = formulas.operands(lambda a, b: a / b / math.log(4), split.gain, node.impurity)
        bits = m.quotient(m.factor(m.quotient(*part)), TWO_LN_2)
        yield of_column("Gain", split), equals(bits, value(offer.plain_gain))
    if offer.charge:
        charge = m.quotient(value(offer.bits), formulas.amount(rows))
        if n_tests := offer.n_tests:
            charge = bits_per_row(m.number(amount(n_tests)), formulas.amount(rows))
        yield m.name(formulas.charge_name), equals(charge, value(offer.charge))
        fall = m.row(value(offer.plain_gain), MINUS, value(offer.charge))
        yield of_column("NetGain", split), equals(fall, value(offer.net_gain))


def _ratio(formulas: Formulas, node: Node, split: Split) -> Iterator[Equation]:
    sizes = [sum(b.counts) for b in split.branches if not b.pooled and any(b.counts)]
    sizes += [sum(split.blanks)] if split.blanks else []
    terms = entropy_terms(formulas, sizes, sum(node.counts)) if sizes else []
    if terms and any(branch.pooled for branch in split.branches):
        terms.append(("−", m.symbol("…")))
    yield of_column("SplitInfo", split), terms + equals(formulas.value(split.split_information))
    gain, steps = split.offer.net_gain if split.offer else split.gain, []
    if split.split_information:
        steps = [m.quotient(*formulas.operands(np.divide, gain, split.split_information))]
    yield of_column("GainRatio", split), equals(*steps, formulas.value(split.gain_ratio))


def _subsets(branches: Sequence[Branch]) -> list[Maths]:
    """Each named after its value if all of those are short words, and otherwise numbered."""
    numbers = [m.number(str(i + 1)) for i in range(len(branches))]
    clauses = (branch.clause for branch in branches)
    words = [c.values[0] if c.relation == "=" and not c.or_missing else "" for c in clauses]
    if all(map(_WORD.fullmatch, words)):
        numbers = list(map(m.label, words, numbers))
    return [m.subscript(S, index) for index in numbers]
