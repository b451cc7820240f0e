"""One set of rows, worked as a textbook would: no least branch, no penalty, blanks as in C4.5."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gaintree.arrays import Array, Floats
from gaintree.count.counts import ClassCounts, ColumnCounts
from gaintree.errors import DataError, UsageError
from gaintree.explanation.rows import Sample, are_shares, check_size
from gaintree.explanation.splits import Workbench
from gaintree.explanation.where import Filter, comparable, known_name, read_cell
from gaintree.explanation.working import (
    Chance,
    ChiSquare,
    Detail,
    Node,
    Split,
    WorkedMeasure,
    Working,
    impurity_name,
)
from gaintree.measures.chance import beats_chance
from gaintree.measures.chi_square import chi_square_tail, pearson
from gaintree.measures.shuffling import Margins, shuffled_gain
from gaintree.measures.ties import TIE
from gaintree.model.clauses import Clause
from gaintree.notices import progress
from gaintree.ranking.cuts import blind_cuts
from gaintree.ranking.scoring import score
from gaintree.schema import BLANK_CODE, Attribute
from gaintree.table.examples import Examples
from gaintree.table.identifiers import is_identifier
from gaintree.table.table import SparseColumns, Table, is_blank

# Up to this many rows, each subset lists the names of its own.
_MOST_NAMED_ROWS = 20
_LONGEST_ROW_NAME = 4
_FEWEST_NUMBERED = 3
_LEAST_P = 1e-290


def explain_node(
    examples: Examples,
    measures: Sequence[WorkedMeasure],
    detail: Detail,
    where: Sequence[Filter] = (),
    attributes: Sequence[str] | None = None,
    threshold: str | None = None,
) -> Working:
    """The splits on `attributes`, or on every column, of the rows that meet the filters."""
    target, of_shares = examples.target, are_shares(examples.copies)
    if attributes is not None:
        examples = _with_columns(examples, attributes)
    examples, left_out = _filtered(examples, where)
    examples, path = _by_presence(examples), tuple(one.clause for one in where)
    workings, listed = [], set[str]()
    for by in measures:
        node = _scored(examples, by, detail, path, threshold)
        # A later measure keeps the columns that an earlier one lists, to stand beside them.
        splits = [s for i, s in enumerate(node.splits) if i < detail.columns or s.name in listed]
        listed.update(split.name for split in splits)
        node = replace(node, splits=tuple(splits), left_out=left_out)
        workings.append(
            Working(target.name, target.values, by, (node,), detail, of_shares=of_shares)
        )
    return replace(workings[0], beside=tuple(workings[1:]))


def _scored(
    examples: Examples,
    by: WorkedMeasure,
    detail: Detail,
    path: tuple[Clause, ...],
    threshold: str | None,
) -> Node:
    impurity = impurity_name(by, examples.schema.is_quantity)
    sample = Sample(examples, impurity, detail, for_chance=by in ("adjusted_gain", "chi_square"))
    node, splits, n_columns = sample.node(path), [], len(examples.features.attributes)
    for j in range(n_columns):
        split = _split(sample.bench(j), sample.counter.classes, by, threshold)
        splits.append(_with_members(split, examples, j))
        progress("Working it out", (j + 1) / n_columns)
    splits = _best_first(splits, (node.impurity or 1.0) if node.moments else 1.0)
    n_tied = sum(split.standing == "tied" for split in splits)
    return replace(node, splits=tuple(splits), n_columns=n_columns, n_tied=n_tied)


def with_identifiers_by_value(examples: Examples, numeric: Iterable[str]) -> Examples:
    """An ID names a row even where it is a number, so each of its values is a branch."""
    numeric = set(numeric)

    def converted(table: Table) -> Table:
        if isinstance(table.columns, SparseColumns):
            return table
        attributes, columns = list(table.attributes), list(table.columns)
        for j, (attribute, cells) in enumerate(zip(table.attributes, table.columns, strict=True)):
            is_number = not attribute.is_nominal and attribute.name not in numeric
            if is_number and is_identifier(attribute, cells, _FEWEST_NUMBERED):
                blank = is_blank(attribute, cells)
                values = np.unique(cells[~blank])
                columns[j] = np.where(blank, BLANK_CODE, np.searchsorted(values, cells))
                attributes[j] = Attribute(attribute.name, "nominal", tuple(map(int, values)))
        return Table(tuple(attributes), columns, table.n_rows)

    aside = examples.identifiers and converted(examples.identifiers)
    return replace(examples, features=converted(examples.features), identifiers=aside)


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
    return examples.take(np.flatnonzero(meets)), float(examples.row_weights[might & ~meets].sum())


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


def _split(
    bench: Workbench, classes: ClassCounts, by: WorkedMeasure, threshold: str | None
) -> Split:
    column, attribute = bench.column, bench.column.attribute
    if threshold is not None and attribute.is_nominal:
        raise UsageError(f"{bench.name} holds categories, so it has no threshold.")
    if not column.n_values:
        return Split(bench.name, bench.position, "none", "one value")
    if by == "adjusted_gain":
        split = _adjusted(bench, classes)
    elif attribute.is_nominal:
        candidates = bench.groupings() if by == "gini" else ()
        split = replace(bench.by_value(False), candidates=candidates, n_candidates=len(candidates))
    elif threshold is not None or column.n_values == 1:
        threshold = threshold or attribute.format(column.cells[0])
        above = comparable(attribute, column.cells) > read_cell(attribute, threshold)
        split = bench.by_groups("threshold", bench.sides(threshold), above.astype(np.int64))
    else:
        split = bench.at_best_cut()
    figure = split.gain_ratio if by == "gain_ratio" else split.gain
    if by == "chi_square":
        split = replace(split, chi_square=(test := _chi_square(column, split, classes)))
        figure = test.statistic
    divides = column.n_values > 1 or (by == "adjusted_gain" and column.blank.any())
    return replace(
        split,
        score=split.chance.adjusted_gain if split.chance else figure,
        standing="lower" if divides else "one value",
    )


def _chi_square(column: ColumnCounts, split: Split, classes: ClassCounts) -> ChiSquare:
    """Of the rows that are not blank, with no correction for continuity."""
    if not column.attribute.is_nominal:
        table = np.array([branch.counts for branch in split.branches])
        column = ColumnCounts.of_table(column.attribute, table, column.blank)
    statistic, freedom = pearson(column.value, column.label, column.weight)
    if not classes.whole or classes.rows is not None:
        return ChiSquare(statistic, freedom, None)
    tail = chi_square_tail(np.array([statistic]), np.array([freedom])).item() if freedom else 1.0
    return ChiSquare(statistic, freedom, tail)


def _adjusted(bench: Workbench, classes: ClassCounts) -> Split:
    """With the figures that `rank` gives."""
    column, name = bench.column, bench.name
    if not classes.whole:
        raise UsageError("Adjusted gain shuffles rows, so it needs whole counts.")
    if column.attribute.is_nominal:
        split = bench.by_value(True)
    else:
        cuts = blind_cuts(column)
        edges, clauses = list(map(bench.threshold, cuts.tolist())), [Clause(name, "is not missing")]
        if edges:
            between = (Clause(name, "between", ends) for ends in pairwise(edges))
            clauses = [bench.sides(edges[0])[0], *between, bench.sides(edges[-1])[1]]
        if column.blank.any():
            clauses.append(Clause(name, "is missing"))
        bins = column.binned(cuts).with_blank_as_value()
        split = bench.by_clauses("bins", clauses, bins.table(), bins.blank)
    scores = score(classes, [column])
    expected = scores.expected_gain.item()
    chance = Chance(expected, scores.adjusted_gain.item(), scores.p_value.item(), False)
    split = replace(split, chance=chance)
    # With uneven weights, a branch's size does not tell how many rows are shuffled into it.
    return split if classes.rows is not None else _with_shuffled(split, classes.weights, expected)


def _with_shuffled(split: Split, counts: Floats, expected_gain: float) -> Split:
    """The expected gain is a sum over branches, each part of which depends only on its size."""
    sizes = np.array([sum(branch.counts) for branch in split.branches])
    parts = shuffled_gain(Margins(np.arange(len(sizes)), sizes, np.ones(len(sizes))), counts)[0]
    pooled = np.array([branch.pooled for branch in split.branches])
    parts[pooled] = expected_gain - parts[~pooled].sum()
    means = np.maximum(split.impurity - parts * counts.sum() / sizes, 0).tolist()
    branches = (replace(b, shuffled=mean) for b, mean in zip(split.branches, means, strict=True))
    return replace(split, branches=tuple(branches))


def _with_members(split: Split, examples: Examples, column: int) -> Split:
    """Where rows have short names, such as D1 to D14."""
    aside = examples.identifiers
    if not aside or examples.n_rows > _MOST_NAMED_ROWS or split.test != "values":
        return split
    naming, cells = aside.attributes[0], aside.columns[0]
    if split.name in aside.names or not (cells >= 0).all():
        return split
    names = np.array([naming.format(cell) for cell in cells], object)
    if max(map(len, names)) > _LONGEST_ROW_NAME:
        return split
    attribute, codes = examples.features.attributes[column], examples.features.columns[column]
    values: Array = np.array([*map(str, attribute.values), ""], object)[codes.astype(np.intp)]
    members = (
        names[values == "".join(b.clause.values)] if not b.clause.unnamed else ()
        for b in split.branches
    )
    named = (replace(b, members=tuple(m)) for b, m in zip(split.branches, members, strict=True))
    return replace(split, branches=tuple(named))


def _merit(split: Split, scale: float) -> float:
    """Statistics with different degrees of freedom can be compared only by their p-values."""
    if split.chi_square is None or (p := split.chi_square.p_value) is None:
        return split.score / scale
    return -math.log(p) if p > _LEAST_P else split.score - math.log(_LEAST_P)


def _best_first(splits: list[Split], scale: float) -> list[Split]:
    """With the winner and its ties marked. Under adjusted gain, those that beat chance lead."""
    beats = beats_chance(np.array([s.chance.p_value if s.chance else 1.0 for s in splits]))
    for j in np.flatnonzero(beats).tolist():
        if chance := splits[j].chance:
            splits[j] = replace(splits[j], chance=replace(chance, beats_chance=True))
    rivals = [s for s in splits if s.standing == "lower" and beats[s.position] == beats.any()]
    best = max((_merit(split, scale) for split in rivals), default=0.0)
    for place, split in enumerate(s for s in rivals if _merit(s, scale) >= best - TIE):
        splits[split.position] = replace(split, standing="tied" if place else "winner")

    def order(split: Split) -> tuple[int, bool, float]:
        group = ("winner", "tied", "lower", "one value").index(split.standing)
        merit = round(_merit(split, scale), 9) if group == 2 else 0
        return group, not beats[split.position], -merit

    return sorted(splits, key=order)
