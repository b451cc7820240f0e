"""The calculations, written out: a set's impurity, and one column's split."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gaintree.explanation.working import Branch, Counts, Node, Split, Working
from gaintree.measures.impurity import n_log_n, shares
from gaintree.render.document import maths as m
from gaintree.render.document.blocks import (
    Block,
    Equations,
    Grid,
    Paragraph,
    Term,
    Text,
    joined,
    plain,
    say,
)
from gaintree.render.document.maths import APPLIED, THIN, Maths
from gaintree.render.terminal import width
from gaintree.render.working.phrases import (
    MEASURES,
    MOST_CLASSES,
    amount,
    count,
    mix,
    outcome,
    rounded,
)

S, A, V, C = map(m.variable, "SAvc")
S_V = m.subscript(S, V)
LOG2 = m.subscript(m.name("log"), m.number("2"))
TIMES = m.operator("×")
ZERO_LOG_ZERO = m.row(
    m.number("0"), m.operator("·"), LOG2, THIN, m.number("0"), m.operator("="), m.number("0")
)

_MOST_TERMS = 20
_MOST_NAMED_CLASSES = 3  # in a cell
_ROOM_FOR_CLASSES = 36  # characters of a table's line
_MOST_WRITTEN_OUT = 48  # terms, in the impurities of all branches together
_LONGEST_NAME = 20
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]{0,9}")

Equation = tuple[Maths, list[Term]]


def size(subset: Maths) -> Maths:
    return m.row(m.symbol("|"), subset, m.symbol("|"))


def bits_per_row(choices: Maths, rows: Maths) -> Maths:
    """What it takes to name one of so many choices, spread over the rows."""
    return m.quotient(m.factor(m.row(LOG2, THIN, choices)), rows)


def price(columns: Maths, lead: Maths, rows: Maths) -> Maths:
    return m.quotient(m.row(m.brackets(LOG2, THIN, columns), TIMES, lead), m.square(rows))


def equals(*values: Maths) -> list[Term]:
    return [("=", value) for value in values]


def of_column(function: str, split: Split) -> Maths:
    short = 0 < width(split.name) <= _LONGEST_NAME
    return m.call(m.name(function), S, m.label(split.name, A) if short else A)


class Formulas:
    """Writes one document's formulas, and makes each remark only the first time it applies."""

    def __init__(self, working: Working, digits: int) -> None:
        self.working, self.digits = working, digits
        self.by_gini = working.by == "gini"
        self.impurity_name = "Gini impurity" if self.by_gini else "entropy"
        self.measure_name = MEASURES["gini_gain" if self.by_gini else working.by]
        self.gain_heading = "Gini gain" if self.by_gini else "Gain"
        self.gain_name = "GiniGain" if self.by_gini else "Gain"
        subsets_pay = working.learner and working.learner.rules.subset_charge
        self.charge_name = "Charge" if subsets_pay else "Penalty"
        self._said: set[str] = set()

    def figure(self, value: float) -> str:
        return rounded(value, self.digits)

    def value(self, value: float) -> Maths:
        return m.number(self.figure(value))

    def amount(self, weight: float) -> Maths:
        """With enough figures for an equation to be true to its digits."""
        return m.number(amount(weight, self.digits + 2))

    def share(self, part: float, whole: float) -> Maths:
        return m.fraction(self.amount(part), self.amount(whole))

    def _entropy_terms(self, parts: Sequence[float], whole: float) -> list[Term]:
        fractions = [m.factor(self.share(part, whole)) for part in parts[: _MOST_TERMS + 1]]
        first, *others = (m.row(p, THIN, LOG2, APPLIED, p) for p in fractions)
        return _sum("−", [m.row(m.symbol("−"), first), *others])

    def impurity_of(self, subset: Maths) -> Maths:
        return m.call(m.name("Gini") if self.by_gini else m.variable("E"), subset)

    def once(self, key: str, text: Text) -> Iterator[Block]:
        if key not in self._said:
            self._said.add(key)
            yield Paragraph(text, "aside")

    def rows(self, counts: Counts) -> Text:
        if self.working.target is None:
            return say("{}, with class counts {}", count(sum(counts)), joined(map(amount, counts)))
        return say("{}: {}", count(sum(counts)), mix(self.working.classes, counts))

    def class_counts(self, counts: Counts, node: Node, room: int = _ROOM_FOR_CLASSES) -> Text:
        """Of some of a node's rows, for a cell. The classes are named if there is room."""
        if not sum(counts):
            return ()
        if order := self._order(node, room):
            return joined((amount(counts[c]) for c in order), " : ")
        return mix(self.working.classes, counts, _MOST_NAMED_CLASSES)

    def order_of_classes(self, node: Node, room: int = _ROOM_FOR_CLASSES) -> Iterator[Block]:
        """To follow a table of `class_counts`."""
        if order := self._order(node, room):
            names = joined((str(self.working.classes[c]) for c in order), " : ")
            yield from self.once(f"order {node.node}", say("The counts are {}.", names))

    def _order(self, node: Node, room: int) -> list[int]:
        """The classes that get a bare count each: none if they can be named, or are too many."""
        present: list[int] = np.flatnonzero(node.counts).tolist()
        named = plain(mix(self.working.classes, node.counts))
        fits = len(present) <= _MOST_NAMED_CLASSES and width(named) <= room
        return [] if fits or len(present) > MOST_CLASSES else present

    def impurities(self, sets: Sequence[tuple[Maths, Counts, float]]) -> Iterator[Block]:
        yield Equations([self._impurity(*one) for one in sets])
        yield from self._remark_on_zero([counts for _, counts, _ in sets])

    def whole_set(self, node: Node) -> Iterator[Block]:
        """The node's impurity, from its definition, with the value of each term."""
        left, (*terms, result) = self._impurity(S, node.counts, node.impurity)
        p, total = m.subscript(m.variable("p"), C), m.subscript(m.symbol("Σ"), C)
        parts = shares(np.array(_written(node.counts)))
        if self.by_gini:
            rule = m.row(m.number("1"), m.operator("−"), total, THIN, m.square(p))
            values = _sum("−", [m.number("1"), *map(self.value, parts**2)])
        else:
            rule = m.row(m.symbol("−"), total, THIN, p, THIN, LOG2, THIN, p)
            values = _sum("+", [self.value(-term) for term in n_log_n(parts)])
        last = [*values, result] if len(values) > 1 else [result]
        yield Equations([(left, equals(rule)), (None, terms), (None, last)])
        yield from self._remark_on_zero([node.counts])

    def _remark_on_zero(self, sets: Sequence[Counts]) -> Iterator[Block]:
        if not self.by_gini and any(0 in _written(counts) for counts in sets):
            text = say("A class with no rows adds nothing: {} by convention.", ZERO_LOG_ZERO)
            yield from self.once("zero", text)

    def _impurity(self, subset: Maths, counts: Counts, value: float) -> Equation:
        parts = _written(counts)
        if self.by_gini:
            squares = (m.square(m.brackets(self.share(part, sum(counts)))) for part in parts)
            terms = _sum("−", [m.number("1"), *squares])
        else:
            terms = self._entropy_terms(parts, sum(counts))
        return self.impurity_of(subset), [*terms, *equals(self.value(value))]

    def split(self, node: Node, split: Split, *, brief: bool = False) -> Iterator[Block]:
        """From the branches' counts to the gain. If `brief`, their impurities are just stated."""
        names = _subsets(split.branches)
        known: Counts = tuple(np.sum([b.counts for b in split.branches], axis=0).tolist())
        if split.blanks:
            yield Paragraph(
                say(
                    "{} is blank in {}. As in C4.5, the gain is worked out on the other {}, called "
                    "{}, and scaled by their share.",
                    *(split.name, count(sum(split.blanks)), amount(sum(known)), m.variable("K")),
                )
            )
        yield from self._branch_table(node, split, names, known)
        sets = [(m.variable("K"), known, split.impurity)] if split.blanks else []
        own = [
            (n, b.counts, b.impurity)
            for n, b in zip(names, split.branches, strict=True)
            if sum(b.counts) and not b.pooled
        ]
        if not brief and sum(len(_written(counts)) for _, counts, _ in own) <= _MOST_WRITTEN_OUT:
            sets += own
        if sets:
            yield from self.impurities(sets)
        if any(branch.pooled for branch in split.branches):
            pooled = "Each of the other values is a branch too. Their line gives the weighted mean."
            yield from self.once("pooled", say(pooled))
        yield Equations(list(self._gain(node, split, sum(known))))
        if split.blanks and self.working.by == "gain_ratio":
            yield from self.once("blanks", say("Split information counts the blanks as a subset."))

    def _branch_table(
        self, node: Node, split: Split, names: list[Maths], known: Counts
    ) -> Iterator[Block]:
        classes = [c for c, weight in enumerate(known) if weight or len(known) <= 3]
        room = sum(max(width(str(self.working.classes[c])), 3) + 2 for c in classes)
        side_by_side = room <= _ROOM_FOR_CLASSES
        whole = m.variable("K") if split.blanks else S
        columns: list[tuple[Text, str, list[Text]]] = []

        def add(head: Text, side: str, cells: Iterator[Text]) -> None:
            columns.append((head, side, list(cells)))

        branches = split.branches
        if split.name:
            add((split.name,), "<", (outcome(branch.clause) for branch in branches))
        if names[0].parts[1].tag == "number":
            add(say("Subset"), "<", ((name,) for name in names))
        if any(branch.members for branch in branches):
            add(say("Rows"), "<", (joined(branch.members, " ") for branch in branches))
        if side_by_side:
            for c in classes:
                add(
                    (str(self.working.classes[c]),), ">", ((amount(b.counts[c]),) for b in branches)
                )
        else:
            add(say("Class counts"), "<", (self.class_counts(b.counts, node) for b in branches))
        weights = ((f"{amount(sum(b.counts))}/{amount(sum(known))}",) for b in branches)
        add((m.row(size(S_V), m.symbol("/"), size(whole)),), ">", weights)
        add((self.impurity_of(S_V),), ">", ((self.figure(b.impurity),) for b in branches))
        if branches[0].shuffled is not None:
            add(say("Shuffled"), ">", ((self.figure(b.shuffled or 0),) for b in branches))
        head, sides, cells = zip(*columns, strict=True)
        yield Grid(head, list(zip(*cells, strict=True)), "".join(sides))
        if not side_by_side:
            yield from self.order_of_classes(node)

    def _gain(self, node: Node, split: Split, known: float) -> Iterator[Equation]:
        def weighted(values: Iterator[float]) -> list[Maths]:
            weights = (m.factor(self.share(sum(branch.counts), known)) for branch in split.branches)
            return [m.row(w, TIMES, self.value(x)) for w, x in zip(weights, values, strict=True)]

        terms = _sum("+", weighted(branch.impurity for branch in split.branches))
        yield m.name("Remainder"), terms + equals(self.value(split.remainder))
        fall = m.row(self.value(split.impurity), m.operator("−"), self.value(split.remainder))
        if split.blanks:
            fall = m.row(m.factor(self.share(known, sum(node.counts))), TIMES, m.brackets(fall))
        yield of_column(self.gain_name, split), equals(fall, self.value(split.gain))
        gain = split.gain
        if split.offer and split.offer.charge:
            gain, rows = split.offer.net_gain, self.amount(sum(node.counts))
            charge = m.quotient(self.value(split.offer.bits), rows)
            if n_tests := split.offer.n_tests:
                charge = bits_per_row(m.number(amount(n_tests)), rows)
            yield m.name(self.charge_name), equals(charge, self.value(split.offer.charge))
            fall = m.row(self.value(split.gain), m.operator("−"), self.value(split.offer.charge))
            yield of_column("NetGain", split), equals(fall, self.value(gain))
        if self.working.by == "gain_ratio":
            yield from self._ratio(node, split, gain)
        if split.chance:
            expected, terms = self.value(split.chance.expected_gain), []
            if split.branches[0].shuffled is not None:
                means = weighted(branch.shuffled or 0 for branch in split.branches)
                terms = _sum("−", [self.value(split.impurity), *means])
            yield m.name("Expected"), terms + equals(expected)
            fall = m.row(self.value(gain), m.operator("−"), expected)
            yield of_column("Adjusted", split), equals(fall, self.value(split.chance.adjusted_gain))

    def _ratio(self, node: Node, split: Split, gain: float) -> Iterator[Equation]:
        sizes = [sum(b.counts) for b in split.branches if not b.pooled and any(b.counts)]
        sizes += [sum(split.blanks)] if split.blanks else []
        terms = self._entropy_terms(sizes, sum(node.counts)) if sizes else []
        if terms and any(branch.pooled for branch in split.branches):
            terms.append(("−", m.symbol("…")))
        yield of_column("SplitInfo", split), terms + equals(self.value(split.split_information))
        quotient = [m.quotient(self.value(gain), self.value(split.split_information))]
        steps = quotient if split.split_information else []
        yield of_column("GainRatio", split), equals(*steps, self.value(split.gain_ratio))


def _written(counts: Counts) -> list[float]:
    """The classes that get a term: among many, the absent ones would only hide the others."""
    return [weight for weight in counts if weight or len(counts) <= 3]


def _sum(sign: str, terms: Sequence[Maths]) -> list[Term]:
    shown = terms if len(terms) <= _MOST_TERMS else [*terms[:_MOST_TERMS], m.symbol("…")]
    return [(sign if i else "=", term) for i, term in enumerate(shown)]


def _subsets(branches: Sequence[Branch]) -> list[Maths]:
    """Each named after its value if all of those are short words, and otherwise numbered."""
    numbers = [m.number(str(i + 1)) for i in range(len(branches))]
    clauses = (branch.clause for branch in branches)
    words = [c.values[0] if c.relation == "=" and not c.or_missing else "" for c in clauses]
    if all(map(_WORD.fullmatch, words)):
        numbers = list(map(m.label, words, numbers))
    return [m.subscript(S, index) for index in numbers]
