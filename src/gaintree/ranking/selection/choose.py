"""From labelled rows to a selection: the search, and what is said of each column that it chose."""

import math
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral

import numpy as np

from gaintree.arrays import Floats
from gaintree.count.binned.pairs import PairScanner
from gaintree.count.binned.table import BinnedTable, binned_table, quarters_of
from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_SELECTION_RESIDUALS
from gaintree.measures.impurity import entropy
from gaintree.ranking.selection.effects import Effect, Form
from gaintree.ranking.selection.result import MOST_SEARCHED, ChosenColumn, SelectedColumns
from gaintree.ranking.selection.search import Stepwise
from gaintree.ranking.selection.standing import Originals, stood_for
from gaintree.table.examples import Examples
from gaintree.threads import thread_count

_PAIRS_KEPT = 200
_LOOK_PAST = 3  # columns past the k, which may show an early choice to be needless


def select_examples(
    examples: Examples, k: int | None = None, n_jobs: int | None = None
) -> SelectedColumns:
    """Exactly `k` columns if the table has so many, or without `k` those that beat chance."""
    check_count(k)
    quarters, examples = quarters_of(examples)
    n_threads, n_residuals = thread_count(n_jobs), examples.n_rows * examples.n_classes
    if examples.n_classes > 2 and n_residuals > MAX_SELECTION_RESIDUALS:
        raise DataError(
            f"Selecting takes at most {MAX_SELECTION_RESIDUALS:,} rows times classes, and this "
            f"table has {n_residuals:,}. Use a sample of the rows, or merge rare classes."
        )
    if np.count_nonzero(examples.class_counts()) < 2:
        raise DataError("The target has only one class or value, so no column can tell anything.")
    table = binned_table(examples, n_threads)
    scanner = PairScanner(table, n_threads)
    return replace(_selected(table, scanner, k, n_threads), quarters=quarters)


def check_count(k: object) -> None:
    if k is not None and (isinstance(k, bool) or not isinstance(k, Integral) or int(k) < 1):
        raise UsageError(f"The number of columns to choose is a whole number from 1, not {k!r}.")


def _selected(
    table: BinnedTable, scanner: PairScanner, k: int | None, n_threads: int
) -> SelectedColumns:
    scanned = scanner.best(_PAIRS_KEPT)
    examples, search = table.examples, Stepwise(table, scanned, n_threads)
    is_complete = search.run(MOST_SEARCHED if k is None else min(k + _LOOK_PAST, MOST_SEARCHED))
    found, originals = search.fit.columns, Originals(table)
    chosen = found[:k]
    if k is not None and len(found) < k:
        chosen += _fillers(search, scanner, originals, min(k, len(table.columns)) - len(found))
    names, left_out = examples.features.names, stood_for(table, search, originals, chosen)
    columns = (
        ChosenColumn(
            names[j],
            bits,
            tuple(names[other] for other in _partners(search, j)),
            tuple(names[other] for other in left_out[j]),
            j in found,
        )
        for j, bits in zip(chosen, _bits_added(search, chosen), strict=True)
    )
    return SelectedColumns(
        examples.target.name,
        round(float(examples.row_copies.sum())),
        float(entropy(examples.class_counts())),
        tuple(columns),
        len(names),
        is_complete and len(chosen) >= len(found),
        scanned.n_leading,
    )


def _fillers(search: Stepwise, scanner: PairScanner, originals: Originals, count: int) -> list[int]:
    """By adjusted joint mutual information: the sum of a column's gains with each chosen one.

    Columns that repeat a chosen one come after the others, and those with one bin last.
    """
    chosen = list(search.fit.columns)
    total: Floats = search.alone.excess.max(axis=0)
    standing = np.where(search.tests.offered.any(axis=0), 0, 2)
    n_counted, n_wanted = 0, len(chosen) + count
    while len(chosen) < n_wanted:
        for j in chosen[n_counted:MOST_SEARCHED]:
            total = total + scanner.gains_with(j)
            repeating = originals.repeats_of(j)
            standing[repeating] = np.maximum(standing[repeating], 1)
        n_counted = len(chosen)
        standing[chosen] = 3
        order = np.lexsort((-total.round(6), standing))
        chosen += order[: 1 if n_counted < MOST_SEARCHED else n_wanted - n_counted].tolist()
    return chosen[len(chosen) - count :]


def _bits_added(search: Stepwise, chosen: list[int]) -> Iterator[float]:
    """From a model of each column and those before it, which the search may have fitted."""
    model, found = search.model, search.fit.columns
    to_bits = 1 / (math.log(2) * float(model.weights.sum()))
    fit, before = model.empty, list[Effect]()
    for place, j in enumerate(chosen):
        if j in found:
            parts = (effect.within(chosen[: place + 1]) for effect in search.fit.effects)
            effects = list(dict.fromkeys(effect for effect in parts if effect.columns))
        elif place < MOST_SEARCHED:
            form = max(reversed(Form), key=lambda form: search.alone.deviate[form, j])
            effects = [*before, Effect((j,), form)]
        else:
            yield math.nan
            continue
        if {frozenset(before), frozenset(effects)} <= search.losses.keys():
            fall = search.losses[frozenset(before)] - search.losses[frozenset(effects)]
        else:
            if fit.effects != before:
                fit = model.fit(before, search.fit, roughly=False)
            smaller, fit = fit, model.fit(effects, fit)
            fall = smaller.loss - fit.loss - model.freedom_between(smaller, fit) / 2
        yield max(fall, 0) * to_bits
        before = effects


def _partners(search: Stepwise, column: int) -> list[int]:
    """The others in each group that brought more than the column's own effects did."""
    effects = [effect for effect in search.fit.effects if column in effect.columns]
    worth = {e: search.arrivals[e].worth if e in search.arrivals else math.inf for e in effects}
    own = sum(worth[effect] for effect in effects if len(effect.columns) == 1)
    needed = (j for effect in effects if worth[effect] > own for j in effect.columns)
    return [j for j in dict.fromkeys(needed) if j != column]
