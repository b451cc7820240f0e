"""Ranking pairs of columns by what they tell together beyond what they tell apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from gaintree.arrays import Array, Floats, Ints
from gaintree.count.binned.pairs import PairScanner, weight_effect
from gaintree.count.binned.table import BinnedTable, binned_table, quarters_of
from gaintree.count.memory import Counter
from gaintree.errors import DataError
from gaintree.measures.chance import LEVEL
from gaintree.measures.chi_square import chi_square_tail
from gaintree.measures.impurity import entropy
from gaintree.measures.ties import TIE
from gaintree.ranking.joint.strata import Strata
from gaintree.ranking.result import CHANCE, Scored
from gaintree.ranking.scoring import Scores, score
from gaintree.schema import Attribute
from gaintree.table.examples import Examples

MOST_PAIRS = 100
_LEAST_PAIRS = 10  # so that the best are seen where few beat chance


class PairScore(msgspec.Struct, frozen=True):
    """Gains are in bits, over the columns' coarse bins."""

    names: tuple[str, str]
    gain: float  # of the two together
    gains_apart: tuple[float, float]
    interaction: float  # the gain less both gains apart
    adjusted_interaction: float  # the same, of adjusted gains
    p_value: float  # times the number of pairs, up to 1
    note: str
    beats_chance: bool


@dataclass(frozen=True, eq=False)
class RankedPairs(Scored[PairScore]):
    """Pairs of columns, best first."""

    target: str
    rows: int
    entropy: float
    pairs: tuple[PairScore, ...]
    n_pairs: int  # that were scored
    n_leading: int | None  # as in ScannedPairs
    quarters: tuple[str, ...]

    @property
    def names(self) -> list[tuple[str, str]]:
        return [pair.names for pair in self.pairs]

    def _items(self) -> tuple[PairScore, ...]:
        return self.pairs


def rank_pairs(examples: Examples, n_threads: int = 1) -> RankedPairs:
    quarters, examples = quarters_of(examples)
    check_pairs(examples)
    table = binned_table(examples, n_threads, finely=False)
    scanned = PairScanner(table, n_threads).best(MOST_PAIRS)
    scored = score_of_pairs(table, scanned.pairs, scanned.n_pairs)
    kept = [pair for pair in scored if pair.interaction > TIE or pair.beats_chance]
    n_listed = max(sum(pair.beats_chance for pair in kept), _LEAST_PAIRS)
    return RankedPairs(
        examples.target.name,
        round(float(examples.row_copies.sum())),
        float(entropy(examples.class_counts())),
        tuple(kept[:n_listed]),
        scanned.n_pairs,
        scanned.n_leading,
        quarters,
    )


def check_pairs(examples: Examples) -> None:
    if len(examples.features.attributes) < 2:
        raise DataError("There is only one column beside the target, so there are no pairs.")


def score_of_pairs(table: BinnedTable, pairs: Ints, n_pairs: int) -> list[PairScore]:
    """Those that beat chance first, and each group by adjusted interaction.

    A pair's p-value is the highest of three: for its interaction, and for each member given the
    other. So noise cannot ride on a strong partner, whose own gain makes the first one unreliable.
    """
    examples, (columns, member) = table.examples, np.unique(pairs, return_inverse=True)
    member = member.reshape(pairs.shape)
    apart = _scores(examples, [table.coarse[j] for j in columns])
    joint = _scores(
        examples, [table.coarse[a] * int(table.widths[b]) + table.coarse[b] for a, b in pairs]
    )
    interaction = joint.gain - apart.gain[member].sum(axis=1)
    beyond_chance = joint.adjusted_gain - apart.adjusted_gain[member].sum(axis=1)
    to_g = 2 * math.log(2) * examples.row_weights.sum() / weight_effect(examples)
    freedom = np.maximum((interaction - beyond_chance) * to_g, 1)
    p_value = chi_square_tail(np.maximum(freedom + beyond_chance * to_g, 0), freedom)
    hopeful = p_value * n_pairs < 1
    p_value[hopeful] = np.maximum(p_value[hopeful], _p_of_members(table, pairs[hopeful]))
    p_value = np.minimum(p_value * n_pairs, 1)
    beats, names = p_value < LEVEL, examples.features.names
    order = np.lexsort((pairs[:, 1], pairs[:, 0], -beyond_chance.round(9), ~beats))
    return [
        PairScore(
            (names[pairs[i, 0]], names[pairs[i, 1]]),
            float(joint.gain[i]),
            (float(apart.gain[member[i, 0]]), float(apart.gain[member[i, 1]])),
            float(interaction[i]),
            float(beyond_chance[i]),
            float(p_value[i]),
            note="" if beats[i] else CHANCE,
            beats_chance=bool(beats[i]),
        )
        for i in order.tolist()
    ]


def _scores(examples: Examples, columns: Sequence[Array]) -> Scores:
    counter, attribute = Counter(examples), Attribute("", "nominal", tuple(range(256)))
    return score(counter.classes, (counter.column(attribute, codes) for codes in columns))


def _p_of_members(table: BinnedTable, pairs: Ints) -> Floats:
    """(pairs,) the higher p-value of one member given the other."""
    p_values = np.zeros(pairs.shape)
    for given in np.unique(pairs).tolist():
        pair, side = np.nonzero(pairs == given)
        strata = Strata(table.examples, table.coarse[given].astype(np.intp))
        p_values[pair, side] = strata.scores(list(table.coarse[pairs[pair, 1 - side]])).p_value
    highest: Floats = p_values.max(axis=1)
    return highest
