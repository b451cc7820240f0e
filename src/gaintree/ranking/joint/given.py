"""Ranking columns by what they add to some given ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from gaintree.arrays import Array, Floats
from gaintree.count.binned.cuts import bin_count
from gaintree.count.binned.table import (
    binned_column,
    check_joint,
    column_of,
    joint_codes,
    quarters_of,
)
from gaintree.errors import DataError, UsageError, suggest
from gaintree.measures.impurity import entropy
from gaintree.notices import progress
from gaintree.ranking.joint.strata import ConditionalScores, Strata
from gaintree.ranking.options import DEFAULTS, RankOptions
from gaintree.ranking.order import ranked, with_repeats
from gaintree.ranking.result import RankedColumns
from gaintree.ranking.scoring import Plain, Scores
from gaintree.table.examples import Examples
from gaintree.table.table import SparseColumns, Table
from gaintree.threads import thread_map

_CELLS_AT_ONCE = 1 << 22


class GivenColumns:
    """The given columns, the others, and the one way in which all of them are binned."""

    def __init__(self, examples: Examples, names: Sequence[str]) -> None:
        check_joint(examples)
        self._copies, self.names = examples.copies, tuple(dict.fromkeys(map(str, names)))
        if examples.target.name in set(self.names).difference(examples.features.names):
            raise DataError(f"{examples.target.name!r} is the target. Give another column.")
        tables = [examples.features, *([examples.identifiers] if examples.identifiers else [])]
        every = [(table, j) for table in tables for j in range(len(table.attributes))]
        by_name = {table.attributes[j].name: (table, j) for table, j in every}
        for name in self.names:
            if name not in by_name:
                raise DataError(f"There is no column {name!r}.{suggest(name, by_name)}")
        self.given = [by_name.pop(name) for name in self.names]
        self.others = list(by_name.values())
        if not any(table is examples.features for table, _ in self.others):
            raise UsageError("Every column is given, so none is left to score.")
        # Each given number multiplies the strata, so with several all get fewer bins.
        n_numbers = sum(not column_of(*place)[0].is_nominal for place in self.given)
        self._n_bins = bin_count(examples.row_copies.sum() ** (3 / max(n_numbers + 2, 3)))
        self.stratum = joint_codes([self.codes(*place) for place in self.given])

    def codes(self, table: Table, j: int) -> Array:
        """(rows,) from 0. Every category has its own, and the blank's is last."""
        attribute, cells = column_of(table, j)
        if attribute.is_nominal:
            return np.where(cells < 0, len(attribute.values), cells.astype(np.intp))
        return binned_column(attribute, cells, self._copies, self._n_bins).codes


def column_list(given: object) -> list[str]:
    """From one name, several, or None."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [] if given is None else [str(given)]
    return list(map(str, given))


def rank_given(
    examples: Examples, names: Sequence[str], options: RankOptions = DEFAULTS, n_threads: int = 1
) -> RankedColumns:
    if (options.bins, options.blanks) != (DEFAULTS.bins, DEFAULTS.blanks):
        raise UsageError(
            "With --given, numbers and blanks are binned one way: leave out --bins and --blanks."
        )
    quarters, examples = quarters_of(examples)
    columns = GivenColumns(examples, names)
    strata, others = Strata(examples, columns.stratum), columns.others
    step = max(_CELLS_AT_ONCE // examples.n_rows, 1)

    def some(i: int) -> ConditionalScores:
        progress("Ranking", i * step / len(others))
        return strata.scores([columns.codes(*place) for place in others[i * step : (i + 1) * step]])

    parts = thread_map(some, -(-len(others) // step), n_threads)
    progress("Ranking", 1)
    found = ConditionalScores(
        *map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True))
    )
    attributes = [table.attributes[j] for table, j in others]
    kinds = [attribute.kind.replace("integer", "numeric") for attribute in attributes]
    if isinstance(examples.features.columns, SparseColumns):
        kinds = ["presence"] * len(kinds)
    plain = _plain([attribute.name for attribute in attributes], kinds, found)
    scores = Scores(plain, strata.entropy, found.expected_gain, found.p_value)
    aside = np.array([table is not examples.features for table, _ in others])
    rows, whole = round(float(examples.row_copies.sum())), float(entropy(examples.class_counts()))
    ranking = RankedColumns(
        examples.target.name, rows, whole, ranked(scores, rows, aside, options), options, quarters
    )
    return with_repeats(
        replace(ranking, given=columns.names, entropy_left=strata.entropy), examples
    )


def _plain(names: list[str], kinds: list[str], found: ConditionalScores) -> Plain:
    """With nothing in the fields that only a column alone has."""
    nothing: Floats = np.zeros(len(names))
    return Plain(
        names,
        kinds,
        [()] * len(names),
        found.gain,
        found.split_information,
        found.gini_gain,
        error_reduction=found.error_reduction,
        binned_gain=found.gain,
        blank_gain=nothing,
        fine_gain=nothing,
        given_away=nothing,
        tallies_rest=nothing,
        even_gain=found.gain,
        lopsidedness=nothing + 1,
    )
