"""The learner's scorer, for one node at a time: explanations and counters outside memory use it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.counts import ColumnCounts
from gaintree.count.kernels.tallies import pack
from gaintree.learn.draft import as_classes
from gaintree.learn.encode import describe_columns
from gaintree.learn.kernels.choice import average_gain, gate, price, score_counts
from gaintree.learn.kernels.criterion import ENTROPY
from gaintree.learn.kernels.cuts import find_cut, list_remainders
from gaintree.learn.kernels.offers import reason_to_stop
from gaintree.learn.kernels.records import COLUMN, new_search
from gaintree.learn.options import Options
from gaintree.learn.policy import rooted, rules_for, settled
from gaintree.schema import Schema

Stop = Literal["pure", "too light", "too deep"]
_STOPS: tuple[Stop | None, ...] = (None, "pure", "too light", "too deep")


@dataclass(frozen=True)
class Decision:
    offers: Array  # OFFER records, one for each column that was counted; see `ranks_of`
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
        attributes, self.n_classes = schema.attributes, len(schema.target.values) or 2
        rules = rules_for(settled(options, schema.is_quantity), len(attributes), total_weight)
        self.rules = rooted(rules, options, schema)._replace(thorough=thorough)
        n_values = [len(attribute.values) for attribute in attributes]
        self.columns = describe_columns(attributes, n_values, self.n_classes, total_weight)

    def reason_to_stop(self, class_counts: Floats, depth: int) -> Stop | None:
        counts = as_classes(class_counts, self.rules)
        return _STOPS[reason_to_stop(counts[counts > 0], depth, self.rules)]

    def decide(
        self,
        counts: Mapping[int, ColumnCounts],
        class_counts: Floats,
        unit: float = 1.0,
        depth: int = 1,
    ) -> Decision:
        """`counts` are by column, and the first of them wins ties. `unit` is a quantity's."""
        ranks, labels, weights, sizes = [], [], [], []
        for column in counts.values():
            blank = np.flatnonzero(column.blank)
            ranks += [np.zeros(len(blank), np.int64), ranks_of(column)[column.value]]
            labels += [blank, column.label]
            weights += [column.blank[blank], column.weight]
            sizes.append(len(blank) + len(column.value))
        bounds, scored = np.cumsum([0, *sizes]), np.array(list(counts), np.int64)
        search = new_search(self.columns, self.n_classes, max(sizes, default=0))
        search.unit[0], rules = unit, self.rules.at_depth(depth)
        winner = score_counts(
            pack(np.concatenate(ranks), np.concatenate(labels), np.arange(bounds[-1])),
            np.concatenate(weights),
            bounds,
            scored,
            np.array(class_counts, np.float64),
            self.columns,
            rules,
            search,
        )
        offers = search.offers[: len(counts)]
        starts = self.columns["subset_start"][scored]
        subsets = (
            search.subsets[a : a + n] for a, n in zip(starts, offers["n_listed"], strict=True)
        )
        decision = Decision(offers, tuple(subsets), None if winner < 0 else int(winner))
        if not rules.by_ratio:
            return decision
        least = float(gate(offers, self.columns, class_counts, self.rules))
        if self.rules.near_best:
            return replace(decision, gate=least, price=float(price(class_counts, self.rules)))
        return replace(decision, gate=least, average_gain=float(average_gain(offers, self.columns)))


def ranks_of(column: ColumnCounts) -> Ints:
    """(values,) as offers have them: a category's code, or a number's place at the node, plus 1."""
    return (
        column.cells.astype(np.int64) + 1
        if column.attribute.is_nominal
        else np.arange(1, column.n_values + 1)
    )


def best_cut(value: Ints, label: Ints, weight: Floats, criterion: int = ENTROPY) -> int:
    """Of some tallies of a ColumnCounts: the value just below the lowest of the best cuts."""
    search = new_search(np.empty(0, COLUMN), int(label.max()) + 1, len(value))
    return find_cut(_packed(value + 1, label), weight, criterion, search) - 1


def remainders(column: ColumnCounts, criterion: int) -> Floats:
    """(values - 1,) for each row, after the cut above each value."""
    total, found = column.known(), np.empty(column.n_values - 1)
    tallies = _packed(column.value, column.label)
    list_remainders(tallies, column.weight, total, criterion, np.zeros(len(total)), found)
    return np.maximum(found, 0) / float(total.sum())


def _packed(value: Ints, label: Ints) -> Ints:
    return pack(value.astype(np.int64, copy=False), label.astype(np.int64), np.arange(len(value)))
