"""Columns worked out together. Their mixes of values are the values of one joint column."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.arrays import Array
from gaintree.count.binned.pairs import PairScanner
from gaintree.count.binned.table import binned_table, column_of, joint_codes
from gaintree.errors import UsageError
from gaintree.explanation.node import explain_node
from gaintree.explanation.where import known_name
from gaintree.explanation.working import Detail, JointGain, Split, Together, Working
from gaintree.ranking.joint.given import GivenColumns, rank_given
from gaintree.ranking.joint.pairs import MOST_PAIRS, check_pairs, score_of_pairs
from gaintree.ranking.result import IDENTIFIER
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.table import Table, is_blank

_LEAST_VALUES = 20  # of a joint column, before the lightest are pooled
_MOST_NAMED = 3  # categories of one bin

Binned = tuple[Attribute, Array, Array]  # a column, its cells, and their bins


def check_together(arguments: Mapping[str, Any]) -> None:
    """Refuse the arguments of `explain` that `pairs` or `given` would ignore."""
    option, others = "--given", ["counts", "by", "threshold", "where", "check", "tree"]
    if arguments["pairs"]:
        option, others = "--pairs", [*others, "given", "attribute"]
    for name in others:
        value = arguments[name]
        if not (value is None or value is False or (isinstance(value, tuple | list) and not value)):
            raise UsageError(f"{option} does not go with --{name}.")


def explain_together(
    examples: Examples, given: Sequence[str], detail: Detail, attribute: str | None = None
) -> Working:
    """Each column given these, or without any, the pairs."""
    examples = examples.in_quarters()
    together = _given(examples, given, detail, attribute) if given else _pairs(examples, detail)
    working, best = explain_node(examples, ["gain"], detail, attributes=[]), together.steps[0]
    winner = replace(best.joint, name=" & ".join(best.names), standing="winner")
    return replace(working, nodes=(replace(working.nodes[0], splits=(winner,)),), together=together)


def _given(
    examples: Examples, given: Sequence[str], detail: Detail, attribute: str | None
) -> Together:
    """With the figures of `rank_given`."""
    names = [*examples.features.names, examples.target.name]
    names += examples.identifiers.names if examples.identifiers else []
    given = [known_name(str(name), names) for name in given]
    columns, scores = GivenColumns(examples, given), list(rank_given(examples, given))
    if attribute is None:
        scores = [score for score in scores if score.note != IDENTIFIER]
    elif not (scores := [s for s in scores if s.name == known_name(attribute, names)]):
        raise UsageError(f"{attribute!r} is given, or is the target. Name another --attribute.")
    places = {table.attributes[j].name: (table, j) for table, j in columns.others}
    known = [(*column_of(*place), columns.codes(*place)) for place in columns.given]
    base, steps = _split(examples, known, detail), []
    for score in scores[: detail.columns]:
        own = (*column_of(*places[score.name]), columns.codes(*places[score.name]))
        figures = score.gain, score.adjusted_gain, score.p_value, score.beats_chance
        steps.append(
            JointGain((score.name,), _split(examples, [*known, own], detail), (base,), *figures)
        )
    return Together(columns.names, tuple(steps), len(scores))


def _pairs(examples: Examples, detail: Detail) -> Together:
    """With the figures of `rank_pairs`."""
    check_pairs(examples)
    features = examples.features
    table = binned_table(examples, finely=False)
    scanned, steps = PairScanner(table).best(MOST_PAIRS), []
    for pair in score_of_pairs(table, scanned.pairs, scanned.n_pairs)[: detail.columns]:
        both = [(*column_of(features, j), table.coarse[j]) for j in map(features.index, pair.names)]
        apart = tuple(_split(examples, [one], detail) for one in both)
        figures = pair.interaction, pair.adjusted_interaction, pair.p_value, pair.beats_chance
        steps.append(JointGain(pair.names, _split(examples, both, detail), apart, *figures))
    return Together((), tuple(steps), scanned.n_pairs)


def _split(examples: Examples, columns: Sequence[Binned], detail: Detail) -> Split:
    joint = joint_codes([bins for _, _, bins in columns])
    rows = np.unique(joint, return_index=True)[1]
    parts = (_bin_names(*column)[column[2][rows]] for column in columns)
    values = tuple(map(" & ".join, zip(*parts, strict=True)))
    attribute = Attribute(" & ".join(column[0].name for column in columns), "nominal", values)
    alone = replace(examples, features=Table((attribute,), [joint], len(joint)))
    detail = replace(detail, values=max(detail.values, _LEAST_VALUES))
    return explain_node(alone, ["gain"], detail).nodes[0].splits[0]


def _bin_names(attribute: Attribute, cells: Array, bins: Array) -> Array:
    """By the cells that each bin holds."""
    names = np.full(int(bins.max()) + 1, "missing", object)
    known = ~is_blank(attribute, cells)
    values, first = np.unique(cells[known], return_index=True)
    owner = bins[known][first]
    order = np.argsort(owner, kind="stable")
    held, starts = np.unique(owner[order], return_index=True)
    with_blanks = set(bins[~known][:1].tolist())
    for code, own in zip(held.tolist(), np.split(values[order], starts)[1:], strict=True):
        if not attribute.is_nominal and len(own) > 1:
            name = f"{attribute.format(own[0])} to {attribute.format(own[-1])}"
        elif len(own) > _MOST_NAMED:
            name = f"{len(own):,} others"
        else:
            name = " or ".join(map(attribute.format, own))
        names[code] = name + " or missing" * (code in with_blanks)
    return names
