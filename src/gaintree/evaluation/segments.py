"""A few groups that hold every row: the leaves of the best small tree, by their rate.

The tree is chosen on two thirds of the rows. A search favours groups that were lucky, so only the
other third can say what rate to expect of new rows.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import NamedTuple, overload

import numpy as np
from msgspec import structs

from gaintree.arrays import Array, Floats, Ints
from gaintree.errors import DataError, UsageError
from gaintree.evaluation.folds import Folds
from gaintree.evaluation.groups import GroupRate, class_weights, classes_shown, group_rates
from gaintree.evaluation.validation import part_of
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.learn.policy import checked
from gaintree.model.clauses import Clause, clause_of
from gaintree.model.conditions import Condition
from gaintree.model.predict import Predictor
from gaintree.model.rules import Rule, rules_of
from gaintree.model.tree import Tree
from gaintree.schema import Attribute, Label
from gaintree.table.examples import Examples
from gaintree.table.roles import ClassWeight
from gaintree.table.table import Table, is_blank
from gaintree.table.weights import are_whole

MAX_SEGMENTS = 8
EVERY_ROW = "every row"
_PARTS = 3  # of which one is held out
_LEAST_ROWS, _LEAST_SHARE = 30, 0.02  # in a segment: smaller ones too often lead by luck


class Segment(NamedTuple):
    """For a quantity, each rate is a mean, and the share is of its total."""

    rule: str
    rows: int
    rate: float
    held_out_rate: float | None  # None if none of its rows was held out
    interval: tuple[float, float] | None  # at 95%, around the held-out rate
    # The next two are None for a quantity that has values below 0.
    lift: float | None  # its rate over that of all rows
    cumulative_share: float | None  # of its class's rows, in this segment and those above it
    held_out_rows: int
    label: Label | None  # the class whose rate it is
    sd: float | None  # of a quantity


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Segments, the highest rate first."""

    target: str
    rows: int
    positive: Label | None
    rate: float | None  # among all rows; None where each segment has a class of its own
    sd: float | None  # of a quantity
    segments: tuple[Segment, ...]
    tree: Tree
    place_of_node: Ints  # (nodes,) each leaf's place among the segments

    def __len__(self) -> int:
        return len(self.segments)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    @overload
    def __getitem__(self, key: int) -> Segment: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[Segment, ...]: ...
    def __getitem__(self, key: int | slice) -> Segment | tuple[Segment, ...]:
        return self.segments[key]


@dataclass(frozen=True)
class SegmentOptions:
    max_segments: int = MAX_SEGMENTS
    min_size: float | None = None
    random_state: int | None = None
    n_jobs: int | None = None
    class_weight: ClassWeight = None  # steers the tree, and plays no part in the rates

    def __post_init__(self) -> None:
        most, size = self.max_segments, self.min_size
        if isinstance(most, bool) or not (isinstance(most, Integral) and most >= 1):
            raise UsageError(f"The most segments is a whole number from 1 up, not {most!r}.")
        is_number = isinstance(size, Real) and not isinstance(size, bool)
        if size is not None and not (is_number and 0 < size < math.inf):
            raise UsageError(
                f"The least size is a number of rows or, below 1, a share of them, not {size!r}."
            )
        checked(self.of_tree())

    def of_tree(self, min_leaf: float | None = None) -> Options:
        return Options(
            lookahead=True,
            max_leaf_nodes=self.max_segments,
            min_samples_leaf=min_leaf,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )

    def least_rows(self, n_rows: int) -> int:
        size = self.min_size
        if size is None:
            size = max(_LEAST_SHARE * n_rows, min(_LEAST_ROWS, n_rows / 10), 1)
        if size > n_rows:
            raise DataError(f"No segment can have {size:,.0f} rows: the table has {n_rows:,}.")
        return math.ceil(round(size * n_rows if size < 1 else size, 6))


def find_segments(examples: Examples, options: SegmentOptions) -> Segmentation:
    held = _held_out(examples, options.random_state or 0)
    choosing = examples.row_copies - held
    tree, ends = _small_tree(examples, choosing, options)
    rules = rules_of(tree).rules
    place = np.zeros(tree.n_nodes, np.int64)
    place[[rule.node for rule in rules]] = range(len(rules))
    group = place[ends]

    classes = classes_shown(part_of(examples, choosing), group[choosing > 0], len(rules))
    of_all = [rate for rate in group_rates(examples, group, classes) if rate]
    of_held = group_rates(part_of(examples, held), group[held > 0], classes)
    order = sorted(range(len(rules)), key=lambda g: (-of_all[g].rate, -of_all[g].rows))
    sums = _sums(examples, group, of_all)
    running = None if sums is None else np.cumsum(sums[order], axis=0)
    whole = group_rates(examples, np.zeros_like(group), classes[:1])[0]
    assert whole is not None

    segments = []
    for i, g in enumerate(order):
        rule = _in_words(rules[g], tree, examples.features, np.flatnonzero(group == g))
        label = None if examples.schema.is_quantity else examples.target.values[classes[g]]
        segment = _segment(rule, label, of_all[g], of_held[g])
        if running is not None and (total := float(running[-1, classes[g]])):
            lift, share = segment.rate * whole.weight / total, float(running[i, classes[g]]) / total
            segment = segment._replace(lift=lift, cumulative_share=share)
        segments.append(segment)
    positive = None if examples.positive is None else examples.target.values[examples.positive]
    return Segmentation(
        examples.target.name,
        round(whole.rows),
        positive,
        whole.rate if examples.schema.is_quantity or positive is not None else None,
        whole.sd if examples.schema.is_quantity else None,
        tuple(segments),
        tree,
        np.argsort(order)[place],
    )


def _held_out(examples: Examples, seed: int) -> Floats:
    """(rows,) the copies of each that play no part in choosing."""
    copies = examples.row_copies
    if not are_whole(copies):
        raise DataError(
            "Rows can be held out only if the copies are whole numbers. If they say how much each "
            "row matters, give them as --weights."
        )
    if copies.sum() < _PARTS:
        return np.zeros(len(copies))
    if examples.copies is None:
        return next(Folds(_PARTS, seed=seed).rounds(examples))[1]
    # An even third of every line would repeat the other two thirds, luck and all.
    held = np.random.default_rng(seed).binomial(copies.astype(np.int64), 1 / _PARTS).astype(float)
    return held if (held < copies).any() else np.zeros(len(copies))


def _small_tree(examples: Examples, choosing: Floats, options: SegmentOptions) -> tuple[Tree, Ints]:
    """With each row's leaf. The held-out rows count towards a leaf's size, but not their target."""
    least = options.least_rows(round(examples.row_copies.sum()))
    part = _one_against_rest(part_of(examples, choosing).with_class_weights(options.class_weight))
    min_leaf = max(least * (1 - 1 / _PARTS), 2)
    while True:
        tree = fit(part, options.of_tree(min_leaf))
        assert isinstance(tree, Tree)
        ends = Predictor(tree, options.n_jobs).ends(examples.features)
        sizes = np.bincount(ends, examples.copies)
        if (smallest := sizes[sizes > 0].min()) >= least:
            return _with_whole_cuts(tree, examples.features), ends
        min_leaf *= min(max(least / smallest, 1.1), 2)


def _with_whole_cuts(tree: Tree, features: Table) -> Tree:
    """Of whole numbers, `<= 15` says what `<= 15.5` does."""
    cuts = tree.threshold.copy()
    for column in tree.tested_columns:
        cells, at = features.columns[column], tree.column == column
        if not (np.floor(cells) < cells).any():
            cuts[at] = np.floor(cuts[at])
    return replace(tree, threshold=cuts)


def _one_against_rest(examples: Examples) -> Examples:
    """No segment is spent on telling the other classes apart."""
    if examples.positive is None or examples.n_classes <= 2:
        return examples
    labels = (examples.labels == examples.positive).astype(np.int64)
    target = Attribute(examples.target.name, "nominal", (False, True))
    return replace(examples, target=target, labels=labels, positive=1, costs=())


def _sums(examples: Examples, group: Ints, rates: list[GroupRate]) -> Floats | None:
    """(segments, classes) what the shares are of. A total of mixed signs has none."""
    if examples.quantities is None:
        return class_weights(examples, group, len(rates))
    if examples.quantities.min() < 0:
        return None
    return np.array([[own.rate * own.weight] for own in rates])


def _segment(rule: str, label: Label | None, own: GroupRate, held: GroupRate | None) -> Segment:
    sd = own.sd if label is None else None
    segment = Segment(rule, round(own.rows), own.rate, None, None, None, None, 0, label, sd)
    if held is None:
        return segment
    interval = held.interval() if sd is None else held.mean_interval(sd)
    return segment._replace(
        held_out_rate=held.rate, interval=interval, held_out_rows=round(held.rows)
    )


def _in_words(rule: Rule, tree: Tree, features: Table, rows: Ints) -> str:
    clauses = tuple(
        _clause(c, tree.schema.attributes[c.column], features.columns[c.column], rows)
        for c in rule.conditions
    )
    if len(clauses) == 1:
        return str(clauses[0])
    return replace(rule, clauses=clauses).premise or EVERY_ROW


def _clause(condition: Condition, attribute: Attribute, cells: Array, rows: Ints) -> Clause:
    """As short as it can be, and true of the held-out rows, which the tree never saw."""
    blank, n_values = is_blank(attribute, cells), len(attribute.values)
    known, condition = cells[~blank], structs.replace(condition, blank=bool(blank[rows].any()))
    if attribute.kind == "numeric":
        attribute = structs.replace(attribute, zero_one=bool(np.isin(known, (0, 1)).all()))
    if condition.listed and 0 < 3 * (n_values - len(condition.codes)) < n_values - 2:
        others = frozenset(range(n_values)) - condition.codes
        condition = structs.replace(condition, codes=others, listed=False)
    return clause_of(attribute, condition.plainer(n_values))
