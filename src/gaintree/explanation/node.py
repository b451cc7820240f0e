"""One set of rows, worked as a textbook would: no least branch, no penalty, blanks as in C4.5."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gaintree.arrays import Array, Floats
from gaintree.errors import DataError, UsageError
from gaintree.explanation.counting import RankedColumn, all_rows, check_size
from gaintree.explanation.splits import (
    Cuts,
    as_counts,
    by_clauses,
    by_value,
    groupings,
    impurity_for,
    sides,
    without_blanks,
)
from gaintree.explanation.where import Filter, comparable, known_name, read_cell
from gaintree.explanation.working import Chance, Clause, Detail, Measure, Node, Split, Working
from gaintree.measures.chance import beats_chance
from gaintree.measures.shuffling import Margins, shuffled_gain
from gaintree.measures.ties import TIE
from gaintree.notices import progress
from gaintree.ranking.working import adjusted_working
from gaintree.schema import BLANK_CODE, Attribute
from gaintree.table.table import Examples, SparseColumns, Table
from gaintree.table.weights import are_copies

# Up to this many rows, each subset lists the names of its own.
_MOST_NAMED_ROWS = 20
_LONGEST_ROW_NAME = 4


def explain_node(
    examples: Examples,
    by: Measure,
    detail: Detail,
    where: Sequence[Filter] = (),
    attributes: Sequence[str] | None = None,
    threshold: str | None = None,
) -> Working:
    """The splits on `attributes`, or on every column, of the rows that meet the filters."""
    if attributes is not None:
        examples = _with_columns(examples, attributes)
    examples, left_out = _filtered(examples, where)
    examples = _by_presence(examples)
    splits, n_columns = [], len(examples.features.attributes)
    for j in range(n_columns):
        splits.append(_split(examples, RankedColumn(examples, j, detail), by, threshold))
        progress("Working it out", (j + 1) / n_columns)
    splits = _best_first(splits)
    counts = examples.class_counts()
    node = Node(
        tuple(one.clause for one in where),
        as_counts(counts),
        float(impurity_for(by == "gini")(counts)),
        tuple(splits[: detail.columns]),
        n_columns,
        sum(split.standing == "tied" for split in splits),
        left_out,
    )
    return Working(examples.target.name, examples.target.values, by, (node,), detail)


def _with_columns(examples: Examples, names: Sequence[str]) -> Examples:
    features, aside = examples.features, examples.identifiers
    if examples.target.name in names:
        raise DataError(f"{examples.target.name!r} is the target. Name another column.")
    names = [known_name(name, features.names + (aside.names if aside else [])) for name in names]
    table = aside if aside and names and names[0] in aside.names else features
    return replace(examples, features=table.select([table.index(name) for name in names]))


def _filtered(examples: Examples, where: Sequence[Filter]) -> tuple[Examples, float]:
    """The rows that meet the filters, and the weight of those that only a blank keeps out."""
    if not where:
        return examples, 0.0
    meets = np.all([one.meets for one in where], axis=0)
    if not meets.any():
        raise DataError(
            f"No row meets {'that condition' if len(where) == 1 else 'all of those conditions'}."
        )
    might = np.all([one.meets | one.blank for one in where], axis=0)
    return examples.take(np.flatnonzero(meets)), float(
        all_rows(examples).weights[might & ~meets].sum()
    )


def _by_presence(examples: Examples) -> Examples:
    """A sparse table's columns have two values, as they do in a ranking."""
    table = examples.features
    if not isinstance(table.columns, SparseColumns):
        return examples
    check_size(examples)
    attributes = tuple(Attribute(name, "nominal", ("absent", "present")) for name in table.names)
    cells = (table.columns[j] for j in range(len(attributes)))
    codes = [np.where(np.isnan(c), BLANK_CODE, c != 0).astype(np.int8) for c in cells]
    return replace(examples, features=Table(attributes, codes, table.n_rows))


def _split(examples: Examples, column: RankedColumn, by: Measure, threshold: str | None) -> Split:
    if threshold is not None and column.attribute.is_nominal:
        raise UsageError(f"{column.name} holds categories, so it has no threshold.")
    counts, by_gini = column.count(all_rows(examples)), by == "gini"
    known, blanks = without_blanks(column, counts)
    if not len(known.ranks):
        return Split(column.name, column.position, "none", "one value")
    ranks = (counts if by == "adjusted_gain" else known).ranks
    if by == "adjusted_gain":
        split = _adjusted(examples, column)
    elif column.attribute.is_nominal:
        split = by_value(column, known, blanks, by_gini)
        split = replace(split, candidates=groupings(column, split, blanks) if by_gini else ())
        split = replace(split, n_candidates=len(split.candidates))
    elif threshold is not None or ranks[0] == ranks[-1]:
        threshold = threshold or column.attribute.format(column.values[0])
        above = comparable(column.attribute, column.values) > read_cell(column.attribute, threshold)
        table = column.table(known, above[known.ranks - 1].astype(np.int64), 2)
        split = by_clauses(column, "threshold", sides(column, threshold), table, blanks, by_gini)
    else:
        cuts = Cuts(column, known, by_gini)
        best = cuts.best()
        clauses = sides(column, cuts.threshold(best))
        split = replace(
            by_clauses(column, "threshold", clauses, cuts.table(best), blanks, by_gini),
            candidates=cuts.candidates(blanks),
            n_candidates=len(cuts.remainders),
            tied_thresholds=cuts.ties(best),
        )
    score = split.gain_ratio if by == "gain_ratio" else split.gain
    return replace(
        _with_members(split, examples, column),
        score=split.chance.adjusted_gain if split.chance else score,
        standing="one value" if ranks[0] == ranks[-1] else "lower",
    )


def _adjusted(examples: Examples, column: RankedColumn) -> Split:
    attribute, no_blanks = column.attribute, np.zeros(column.n_classes)
    working = adjusted_working(examples, attribute, examples.features.columns[column.position])
    if working.edges is None:
        split = by_value(column, column.count(all_rows(examples)), no_blanks, False)
    else:
        edges = [attribute.format(edge) for edge in working.edges]
        clauses = [Clause(column.name, "is not missing")]
        if edges:
            between = (Clause(column.name, "between", ends) for ends in pairwise(edges))
            clauses = [sides(column, edges[0])[0], *between, sides(column, edges[-1])[1]]
        clauses += [Clause(column.name, "is missing")] * working.has_blank
        split = by_clauses(column, "bins", clauses, working.counts, no_blanks, False)
    chance = Chance(working.expected_gain, working.adjusted_gain, working.p_value, False)
    split = replace(split, chance=chance)
    # With fractional weights, a branch's size does not tell how many rows are shuffled into it.
    if examples.weights is not None and not are_copies(examples.weights):
        return split
    return _with_shuffled(split, examples.class_counts(), working.expected_gain)


def _with_shuffled(split: Split, counts: Floats, expected_gain: float) -> Split:
    """The expected gain is a sum over branches, each part of which depends only on its size."""
    sizes = np.array([sum(branch.counts) for branch in split.branches])
    parts = shuffled_gain(Margins(np.arange(len(sizes)), sizes, np.ones(len(sizes))), counts)[0]
    pooled = np.array([branch.pooled for branch in split.branches])
    parts[pooled] = expected_gain - parts[~pooled].sum()
    means = np.maximum(split.impurity - parts * counts.sum() / sizes, 0).tolist()
    branches = (replace(b, shuffled=mean) for b, mean in zip(split.branches, means, strict=True))
    return replace(split, branches=tuple(branches))


def _with_members(split: Split, examples: Examples, column: RankedColumn) -> Split:
    """Where rows have short names, such as D1 to D14."""
    aside = examples.identifiers
    if not aside or examples.n_rows > _MOST_NAMED_ROWS or split.test != "values":
        return split
    naming, cells = aside.attributes[0], aside.columns[0]
    if naming.name == column.name or not (cells >= 0).all():
        return split
    names = np.array([naming.format(cell) for cell in cells], object)
    if max(map(len, names)) > _LONGEST_ROW_NAME:
        return split
    values: Array = np.array(["", *map(str, column.attribute.values)], object)[column.ranks]
    members = (
        names[values == "".join(b.clause.values)] if not b.clause.unnamed else ()
        for b in split.branches
    )
    named = (replace(b, members=tuple(m)) for b, m in zip(split.branches, members, strict=True))
    return replace(split, branches=tuple(named))


def _best_first(splits: list[Split]) -> list[Split]:
    """With the winner and its ties marked. Under adjusted gain, those that beat chance lead."""
    beats = beats_chance(np.array([s.chance.p_value if s.chance else 1.0 for s in splits]))
    for j in np.flatnonzero(beats).tolist():
        if chance := splits[j].chance:
            splits[j] = replace(splits[j], chance=replace(chance, beats_chance=True))
    rivals = [s for s in splits if s.standing == "lower" and beats[s.position] == beats.any()]
    best = max((split.score for split in rivals), default=0.0)
    for place, split in enumerate(s for s in rivals if s.score >= best - TIE):
        splits[split.position] = replace(split, standing="tied" if place else "winner")

    def order(split: Split) -> tuple[int, bool, float]:
        group = ("winner", "tied", "lower", "one value").index(split.standing)
        return group, not beats[split.position], -round(split.score, 9) if group == 2 else 0

    return sorted(splits, key=order)
