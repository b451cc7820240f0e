"""What the kernels are given, and what they write."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from gaintree.arrays import Array, Ints
from gaintree.engine import kernel
from gaintree.engine.intrinsics import narrowed
from gaintree.engine.types import (
    Float64s,
    Int32s,
    Int64s,
    Matrix,
    UInt8s,
    UInt32s,
)


class Rules(NamedTuple):
    """A policy, as the grower sees it."""

    criterion: int
    of_quantity: bool  # the two classes are the low and the high of a numeric target
    multiway: bool  # a branch per category, not two subsets
    blanks: int
    min_leaf: float
    max_depth: int
    tie: float
    needs_gain: bool  # a node with no gain on offer is a leaf
    by_ratio: bool  # gain ratio chooses, among the offers whose gain passes a gate
    near_best: float  # the gate, as a share of the best gain; with 0 it is the average gain
    column_bits: float  # what it takes to name a column; 0 if that is not charged for
    scaled_sides: bool  # the least weight beside a threshold grows with the node
    cut_charge: float  # bits taken from the gain, per bit that it takes to name the cut
    subset_charge: float
    free_values: int  # a column with no more values than this pays no subset charge
    rare_weight: float  # a lighter value of a column with many goes with the blanks, unlisted
    n_drawn: int  # columns drawn at each node; 0 is all of them
    thorough: bool  # also find the best test of a column that cannot win
    min_split: int = 0  # a node with fewer rows is a leaf, whatever their weight
    futile_errors: float = 0.0  # so is one with fewer errors, since pruning would undo any split
    is_for_pruning: bool = False  # so the tree may outgrow the limit on a model's counts
    draws_zeros: bool = False  # a sparse column with no cell stored at the node may be drawn
    whole: bool = False  # every count is whole; the grower's rows then carry their copies
    root: int = -1  # the only column that may be tested; see `at_depth`

    def at_depth(self, depth: int) -> "Rules":
        """A root that the user has fixed is split whatever it gains, and is charged nothing."""
        if depth or self.root < 0:
            return self._replace(root=-1)
        free = self._replace(cut_charge=0.0, subset_charge=0.0, near_best=0.0)
        return free._replace(needs_gain=False, by_ratio=False)


N_BINS = 64  # at most, with the blanks' own
KEYS_AT_ONCE = 8  # are compared, so Search.value_key has that many places to spare

COLUMN = np.dtype(
    [
        ("n_values", "i8"),
        ("subset_start", "i8"),  # in Search.subsets
        ("slot", "i8"),  # its place among the columns that are not counted
        ("code_slot", "i8"),  # among those with codes
        ("n_bins", "i8"),  # in the histogram, if it has codes
        ("first_bin", "i8"),
        ("first_rank", "i8"),  # where its ranks start in a sparse list
        ("zero_rank", "i8"),  # the rank of the tallies that a sparse column leaves out
        ("nominal", "?"),
        ("ordered", "?"),  # nominal, and cut into two runs of values
        ("many_valued", "?"),  # left out of C4.5's average gain
        ("counted", "?"),
    ],
    align=True,
)

_TEST = [
    ("column", "i4"),
    ("test", "i4"),  # as in Tree
    ("low", "i4"),  # the ranks on either side of a threshold
    ("high", "i4"),
    ("blank_branch", "i4"),
    ("n_children", "i4"),
    ("n_listed", "i4"),  # the size of a subset test's list
    ("saw_blanks", "i4"),
    ("bits", "f8"),  # charged for naming the test among those of its column
]

OFFER = np.dtype(
    [
        *_TEST,
        ("valid", "i8"),  # whether it may be chosen
        ("n_cuts", "i8"),
        ("n_rare", "i8"),  # values that a subset test leaves out of its list
        ("min_side", "f8"),
        ("plain_gain", "f8"),
        ("charge", "f8"),  # `bits` for each row
        ("gain", "f8"),  # after the charge
        ("split_information", "f8"),
        ("ratio", "f8"),
    ]
)

NODE = np.dtype(
    [*_TEST, ("first_listed", "i8"), ("first_held", "i8"), ("first_child", "i4"), ("n_held", "i4")]
)

# A node that waits to be split: its slice of the rows, its slice of the lists, its path's hash,
# and as bits, the columns that many-way tests above it have used up.
OPEN = np.dtype(
    [(name, "i8") for name in ("node", "start", "stop", "lo", "hi", "depth", "key", "spent")]
)
SPENT_BITS = 63  # later columns are counted again, and found to offer nothing

ColumnRecords = Annotated[Array, COLUMN]
NodeRecords = Annotated[Array, NODE]


class Search(NamedTuple):
    """Room to look for a node's best split."""

    n_classes: int  # of the target; the arrays may be narrowed to those that the node has
    offers: Annotated[Array, OFFER]  # (columns,)
    winner: Int64s  # (1,) among them, or -1
    subsets: Int32s  # each nominal column's best subset, as 2 * code + branch
    unit: Float64s  # (1,) what a fall in impurity is multiplied by, at this node
    blank: Float64s  # (classes,)
    known: Float64s
    left: Float64s
    block_start: Int64s  # (blocks + 1,)
    block_left: Matrix[Float64s]  # (blocks + 1, classes) counts before each block
    block_bound: Float64s  # no cut in the block has a lower remainder
    # One nominal column's table; see values.py.
    held_start: Int64s  # (values + 1,) each value's part of the next two arrays
    held_label: UInt32s
    held_count: Float64s
    value_weight: Float64s  # (values,)
    value_rank: Int64s
    value_key: Int64s
    value_order: Int64s
    value_side: Int64s
    head_weight: Float64s  # of the first i + 1 values in that order
    head_remainder: Float64s


def new_search(columns: Array, n_classes: int, most_tallies: int) -> Search:
    sizes = columns["n_values"][columns["nominal"]] + 1
    values = min(int(sizes.max(initial=0)), most_tallies)
    blocks = 2 * math.isqrt(most_tallies) + 40
    blank, known, left = np.empty((3, n_classes))
    n_held = most_tallies + 2 * values + 1 if values else 0
    return Search(
        n_classes,
        np.zeros(len(columns), OFFER),
        np.empty(1, np.int64),
        np.empty(int(sizes.sum()), np.int32),
        np.ones(1),
        blank,
        known,
        left,
        np.empty(blocks, np.int64),
        np.empty((blocks, n_classes)),
        np.empty(blocks),
        held_start=np.empty(values + 1, np.int64),
        held_label=np.empty(n_held, np.uint32),
        held_count=np.empty(n_held),
        value_weight=np.empty(values),
        value_rank=np.empty(values, np.int64),
        value_key=np.empty(values + KEYS_AT_ONCE, np.int64),
        value_order=np.empty(values, np.int64),
        value_side=np.empty(values, np.int64),
        head_weight=np.empty(values),
        head_remainder=np.empty(values),
    )


@kernel
def for_classes(search: Search, n_classes: int) -> Search:
    """The same room, for fewer classes."""
    return Search(
        search.n_classes,
        search.offers,
        search.winner,
        search.subsets,
        search.unit,
        narrowed(search.blank, n_classes),
        narrowed(search.known, n_classes),
        narrowed(search.left, n_classes),
        search.block_start,
        narrowed(search.block_left, n_classes),
        search.block_bound,
        search.held_start,
        search.held_label,
        search.held_count,
        search.value_weight,
        search.value_rank,
        search.value_key,
        search.value_order,
        search.value_side,
        search.head_weight,
        search.head_remainder,
    )


class Encoded(NamedTuple):
    """The table, as every tree reads it.

    A column with few values is *counted*: each node tallies its codes in a histogram.
    Any other is *listed*: its tallies are sorted once, and each split keeps them in order.
    But in a large forest, or where a node draws few of the columns, each node sorts its own rows by
    their `ranks`. A large forest also gives those columns codes, which are bins.
    """

    columns: ColumnRecords
    codes: Matrix[UInt8s]  # (rows, columns with codes) ranks, or bins
    codes_by_column: Matrix[UInt8s]  # the same, transposed, for loops that read one column
    ranks: Matrix[Int32s]  # see `ranks_by_row`; empty if the other columns are listed
    first_ranks: Matrix[Int32s]  # (those columns, N_BINS + 1) of each bin, if they have bins
    # A sparse table lists its stored cells only, in one run of ranks through all columns.
    column_of_rank: Int32s  # empty for a dense table
    n_stored: Int64s  # (rows,) tallies listed for each row of a sparse table


@kernel
def ranks_by_row(column: Any, data: Encoded) -> tuple[Ints]:
    """With bins, few rows are sorted at a time, so each row's ranks lie together in memory."""
    return (data.ranks[:, column["slot"]] if len(data.first_ranks) else data.ranks[column["slot"]],)
