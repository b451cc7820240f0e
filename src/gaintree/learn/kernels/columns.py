"""Going through a node's columns: each one's tallies, and from those its offer."""

from gaintree.arrays import Floats, Ints
from gaintree.count.kernels.tallies import total_of
from gaintree.engine import kernel
from gaintree.engine.intrinsics import narrowed
from gaintree.learn.kernels.bins import is_cut_on_bins
from gaintree.learn.kernels.choice import price
from gaintree.learn.kernels.count import (
    CountRoom,
    hold_classes,
    list_of,
    most_gained,
    renumber_classes,
    tallies_with_zeros,
)
from gaintree.learn.kernels.criterion import greatest_surprise, impurity, quickest
from gaintree.learn.kernels.histogram import needs_histogram, tallies_of_histogram
from gaintree.learn.kernels.offers import make_offer
from gaintree.learn.kernels.records import Encoded, Rules, Search, for_classes, ranks_by_row
from gaintree.learn.kernels.sorting import sort_few, sort_rows


@kernel
def tallies_of(
    j: int,
    rows: Ints,
    listed: Ints,
    weights: Floats,
    total: Floats,
    data: Encoded,
    counter: CountRoom,
) -> tuple[Ints, Floats]:
    """A column's tallies at the node that was last counted, and the weights that they point to."""
    column = data.columns[j]
    is_counted = column["counted"] and needs_histogram(column, len(rows), len(total))
    if is_counted or is_cut_on_bins(column, len(rows), total, data, counter):
        return tallies_of_histogram(column, len(total), counter)
    if column["counted"]:
        sort_few(rows, data.codes[:, column["code_slot"]], counter.sorter.keys, counter.tallies)
        return counter.tallies[: len(rows)], weights
    if len(data.ranks):
        [ranks] = ranks_by_row(column, data)
        sort_rows(rows, ranks, column["n_values"], counter.sorter, counter.tallies)
        return counter.tallies[: len(rows)], weights
    [tallies] = list_of(j, listed, len(rows), data, counter)
    if len(data.n_stored):
        has_zeros = len(tallies) < len(rows)
        n_tallies = tallies_with_zeros(tallies, has_zeros, weights, column, total, counter)
        return counter.tallies[:n_tallies], counter.weights
    return tallies, weights


@kernel
def make_offers(
    wanted: Ints,
    rows: Ints,
    listed: Ints,
    weights: Floats,
    total: Floats,
    data: Encoded,
    rules: Rules,
    counter: CountRoom,
    search: Search,
) -> int:
    """For the `wanted` columns, until none could win any more. Returns how many were made."""
    held = counter.held[: hold_classes(total, counter)]
    weight, rival = total_of(held), rules.near_best * price(held, rules)
    is_bounded = len(data.n_stored) and not (rules.of_quantity or rules.thorough)
    surprise = greatest_surprise(held) if is_bounded else 0.0
    criterion = quickest(rules.criterion, rules.whole, weight)
    perfect = impurity(held, criterion) * search.unit[0] / weight - rules.tie / 2
    for i, j in enumerate(wanted):
        column, offer = data.columns[j], search.offers[i]
        offer["column"], offer["valid"] = j, False
        if is_bounded:
            [stored] = list_of(j, listed, len(rows), data, counter)
            if most_gained(stored, weights, surprise) < (rival - rules.tie) * weight:
                continue
        if len(total) == 2:  # compiled apart, with no loops over classes
            tallies, own = tallies_of(j, rows, listed, weights, narrowed(total, 2), data, counter)
        else:
            tallies, own = tallies_of(j, rows, listed, weights, total, data, counter)
        if len(held) < len(total):
            renumber_classes(tallies, counter)
            tallies = counter.tallies[: len(tallies)]
        if len(held) == 2:
            two = for_classes(search, 2)
            make_offer(tallies, own, narrowed(held, 2), column, rival, rules, two, offer)
        else:
            make_offer(
                tallies, own, held, column, rival, rules, for_classes(search, len(held)), offer
            )
        if offer["valid"]:
            rival = max(rival, offer["gain"] * (rules.near_best if rules.by_ratio else 1.0))
            if rival >= perfect and not (rules.by_ratio or rules.thorough):
                return i + 1
    return len(wanted)
