"""Two columns that tell together what neither tells alone, as in an exclusive-or."""

import math

from gaintree.count.binned.pairs import PairScanner
from gaintree.count.binned.table import binned_table
from gaintree.measures.chance import LEVEL
from gaintree.table.examples import Examples
from gaintree.table.table import SparseColumns
from gaintree.table.weights import are_whole

MOST_COLUMNS = 1_000  # up to here, all pairs cost about as much as a tree
_LEAST_ROWS = 20  # fewer cannot pay for three tests


def best_partners(examples: Examples, n_threads: int) -> list[int]:
    """The best pair, if it beats chance among all pairs. Otherwise none."""
    table, copies = examples.features, examples.row_copies
    if isinstance(table.columns, SparseColumns) or not 2 <= len(table.attributes) <= MOST_COLUMNS:
        return []
    if copies.sum() < _LEAST_ROWS or not are_whole(copies):
        return []
    binned = binned_table(examples.in_quarters(), n_threads, finely=False)
    found = PairScanner(binned, n_threads).best(1)
    if not len(found.pairs) or found.surprises[0] < 2 * math.log(found.n_pairs / LEVEL):
        return []
    return [int(column) for column in found.pairs[0]]
