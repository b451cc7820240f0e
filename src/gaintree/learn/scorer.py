"""The learner's scorer, for one node at a time: explanations and counters outside memory use it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.learn.encode import describe_columns
from gaintree.learn.kernels.cells import pack
from gaintree.learn.kernels.offers import average_gain, gate, price, reason_to_stop, score_counts
from gaintree.learn.kernels.records import new_search
from gaintree.learn.options import Options
from gaintree.learn.policy import rules_for, settled
from gaintree.schema import Schema

Stop = Literal["pure", "too light", "too deep"]
_STOPS: tuple[Stop | None, ...] = (None, "pure", "too light", "too deep")


@dataclass(frozen=True)
class ColumnCounts:
    """One column's weights at a node, by rank and class. A pair may come more than once.

    A rank is 0 for a blank, a category's code + 1, or a value's place among the column's
    distinct values, from 1. The three arrays are in order of rank, and weights are above 0.
    """

    column: int
    ranks: Ints
    labels: Ints
    weights: Floats


@dataclass(frozen=True)
class Decision:
    offers: Array  # OFFER records, one for each column that was counted
    subsets: tuple[Ints, ...]  # for each offer, its list of 2 * code + branch
    winner: int | None  # a position in `offers`
    gate: float | None = None  # the gain that an offer needs, to compete on gain ratio
    average_gain: float | None = None  # where that sets the gate
    price: float | None = None  # GainTree: the gain that the best offer needs


class Scorer:
    def __init__(
        self, schema: Schema, options: Options, total_weight: float, *, thorough: bool = True
    ) -> None:
        """Unless `thorough`, an offer that cannot win may be left unfinished."""
        attributes, self.n_classes = schema.attributes, len(schema.target.values)
        rules = rules_for(settled(options), len(attributes), total_weight)
        self.rules = rules._replace(thorough=thorough)
        n_values = [len(attribute.values) for attribute in attributes]
        self.columns = describe_columns(attributes, n_values, self.n_classes, total_weight)

    def reason_to_stop(self, class_counts: Floats, depth: int) -> Stop | None:
        return _STOPS[reason_to_stop(class_counts, depth, self.rules)]

    def decide(self, counts: Sequence[ColumnCounts], class_counts: Floats) -> Decision:
        """The first of `counts` wins ties."""
        sizes = [len(column.ranks) for column in counts]
        bounds = np.cumsum([0, *sizes])
        ranks = np.concatenate([[], *(c.ranks for c in counts)], dtype=np.int64, casting="unsafe")
        labels = np.concatenate([[], *(c.labels for c in counts)], dtype=np.int64, casting="unsafe")
        weights = np.concatenate([[], *(c.weights for c in counts)], dtype=np.float64)
        scored = np.array([column.column for column in counts], np.int64)
        search = new_search(self.columns, self.n_classes, max(sizes, default=0))
        winner = score_counts(
            pack(ranks, labels, np.arange(len(ranks))),
            weights,
            bounds,
            scored,
            np.array(class_counts, np.float64),
            self.columns,
            self.rules,
            search,
        )
        offers = search.offers[: len(counts)]
        starts = self.columns["subset_start"][scored]
        subsets = (
            search.subsets[a : a + n] for a, n in zip(starts, offers["n_listed"], strict=True)
        )
        decision = Decision(offers, tuple(subsets), None if winner < 0 else int(winner))
        if not self.rules.by_ratio:
            return decision
        least = float(gate(offers, self.columns, class_counts, self.rules))
        if self.rules.near_best:
            return replace(decision, gate=least, price=float(price(class_counts, self.rules)))
        return replace(decision, gate=least, average_gain=float(average_gain(offers, self.columns)))
