"""The working, as data.

Class counts are in the order of `Working.classes`. A quantity counts as one class, and has
`moments` beside that count.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from gaintree.learn.draft import Detour
from gaintree.learn.kernels.records import Rules
from gaintree.learn.options import Options
from gaintree.learn.prune import Verdict
from gaintree.learn.scorer import Stop
from gaintree.model.clauses import Clause
from gaintree.model.tree import Tree
from gaintree.schema import Label

Counts = tuple[float, ...]
WorkedMeasure = Literal[
    "gain", "gain_ratio", "gini", "error", "adjusted_gain", "chi_square", "variance", "sd"
]
ImpurityName = Literal["entropy", "gini", "error", "variance", "sd"]
Test = Literal["values", "threshold", "subset", "missing", "bins", "none"]
# How a column fared, from best to worst. The last four could not be chosen at all.
Standing = Literal[
    "winner",
    "tied",
    "lower",
    "below gate",
    "below price",
    "charged out",
    "too small",
    "no cut",
    "one value",
]

EVERYTHING = 1 << 62
_MOST_COUNTED_BITS = 30


def impurity_name(by: WorkedMeasure, of_quantity: bool) -> ImpurityName:
    """What a measure is a fall in."""
    if of_quantity:
        return "sd" if by == "sd" else "variance"
    return "gini" if by == "gini" else "error" if by == "error" else "entropy"


@dataclass(frozen=True)
class Detail:
    """How much of each long list is kept. What is left out is counted."""

    columns: int = 12  # at a node
    values: int = 12  # of a column; the lightest are pooled
    candidates: int = 20  # thresholds or groupings of a column
    rows: int = 20  # whose values of a quantity are written out


@dataclass(frozen=True)
class Moments:
    """Of a quantity in some rows. The variance divides by their number."""

    mean: float
    variance: float
    values: tuple[tuple[float, float], ...] = ()  # of a few rows, each with its weight


@dataclass(frozen=True)
class Branch:
    clause: Clause
    counts: Counts
    impurity: float
    # It stands for several branches, and `impurity` is the weighted mean of theirs.
    pooled: bool = False
    shuffled: float | None = None  # its mean impurity if the classes are shuffled
    members: tuple[str, ...] = ()  # in a small table, the names of its rows
    moments: Moments | None = None


@dataclass(frozen=True)
class Candidate:
    """One way to split a column in two."""

    clause: Clause
    left: Counts
    right: Counts
    remainder: float
    gain: float
    best: bool
    gain_ratio: float = 0.0
    means: tuple[float, ...] = ()  # of a quantity, on each side


@dataclass(frozen=True)
class Offer:
    """What a learner adds to the textbook's figures."""

    n_cuts: int
    n_values: int  # that a subset test groups, with blanks and rare values as one
    n_rare: int
    min_side: float
    bits: float  # to name the test among those that its column could make
    charge: float  # `bits` for each row
    net_gain: float
    plain_gain: float  # before the charge; in bits for a quantity too

    @property
    def n_tests(self) -> int | None:
        """Of those, unless they are too many to write out."""
        return round(2**self.bits) if self.bits <= _MOST_COUNTED_BITS else None


@dataclass(frozen=True)
class Chance:
    expected_gain: float  # with the classes shuffled
    adjusted_gain: float
    p_value: float
    beats_chance: bool


@dataclass(frozen=True)
class ChiSquare:
    statistic: float
    freedom: int
    p_value: float | None  # None for shares and weights, which do not count observations


@dataclass(frozen=True)
class Split:
    """One column's test at a node. `gain` is the fall in whichever impurity is used."""

    name: str
    position: int  # among the table's columns
    test: Test
    standing: Standing
    score: float = 0.0  # the figure that the choice goes by
    impurity: float = 0.0  # of the rows in `branches`
    remainder: float = 0.0
    gain: float = 0.0
    split_information: float = 0.0
    gain_ratio: float = 0.0
    branches: tuple[Branch, ...] = ()
    blanks: Counts = ()  # rows that are in no branch, as in C4.5
    threshold: str | None = None
    tied_thresholds: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    n_candidates: int = 0
    offer: Offer | None = None
    chance: Chance | None = None
    chi_square: ChiSquare | None = None
    moments: Moments | None = None  # of the rows in `branches`


@dataclass(frozen=True)
class Child:
    """Where a branch of the grown tree leads."""

    node: int
    clause: Clause
    counts: Counts
    prediction: str
    stop: Stop | Literal["empty"] | None  # why it is a leaf before any column is scored
    is_leaf: bool
    moments: Moments | None = None


@dataclass(frozen=True)
class Node:
    """One set of rows, and the choice of a test for it."""

    path: tuple[Clause, ...]  # of a deep node, the end of it
    counts: Counts
    impurity: float
    splits: tuple[Split, ...] = ()  # best first
    n_columns: int = 0  # that were scored
    n_tied: int = 0  # columns that tie with the winner
    left_out: float = 0.0  # rows that a blank kept from meeting `path`
    moments: Moments | None = None

    # In a tree:
    node: int = 0  # in the grown tree
    depth: int = 0
    prediction: str | None = None
    stop: Stop | Literal["empty"] | None = None
    fixed: bool = False  # the user named its column
    best_gain: float = 0.0  # net, of the tests that could be chosen
    gate: float | None = None  # the net gain that a test needs, to compete on gain ratio
    price: float | None = None  # GainTree: the net gain that the best test needs
    average_gain: float | None = None  # C4.5: what sets the gate
    n_unaveraged: int = 0  # offers on many-valued columns, which the average leaves out
    grown: Clause | None = None  # the first branch of the test that the grower made
    agrees: bool = True  # whether that test is the winner here
    detour: Detour | None = None  # where lookahead passed over the winner
    children: tuple[Child, ...] = ()
    n_children: int = 0
    verdicts: tuple[Verdict, ...] = ()
    # The rows that reach it in the final tree, if raising a subtree changed them.
    final_counts: Counts | None = None

    @property
    def winner(self) -> Split | None:
        return next((split for split in self.splits if split.standing == "winner"), None)


@dataclass(frozen=True)
class Slip:
    """A mistake that leads to about the number that was given."""

    name: str
    value: float
    sign_too: bool = False
    candidate: Clause | None = None  # another split of the column, or a subset, whose figure it is


@dataclass(frozen=True)
class Check:
    quantity: str  # the measure or the step, such as gini_gain, entropy or remainder
    given: str
    exact: float
    # "rounded" is right but for rounded steps; "rough" has too few decimals to tell.
    verdict: Literal["right", "rounded", "rough", "wrong"]
    decimals: int
    steps_rounded_to: int | None = None  # if rounding them so gives this very number
    slips: tuple[Slip, ...] = ()
    subset: Clause | None = None  # whose impurity it is

    @property
    def correct(self) -> bool:
        return self.verdict in ("right", "rounded")


@dataclass(frozen=True)
class Learner:
    """How a tree was grown, and what came of it."""

    options: Options  # settled
    rules: Rules
    grown: Tree
    tree: Tree
    verdicts: tuple[Verdict, ...]  # all of them, in the order they were made
    depth: int | None = None  # of the deepest node explained, if there are deeper ones
    n_unexplained: int = 0
    looks_ahead: bool = False


@dataclass(frozen=True)
class JointGain:
    """What a column adds to the given ones, or what a pair gains beyond its members."""

    names: tuple[str, ...]
    joint: Split  # by all of the columns at once
    apart: tuple[Split, ...]
    beyond: float  # the joint gain less those apart
    adjusted: float
    p_value: float
    beats_chance: bool


@dataclass(frozen=True)
class Together:
    given: tuple[str, ...]  # none, for pairs
    steps: tuple[JointGain, ...]  # best first
    n_scored: int


@dataclass(frozen=True)
class Working:
    target: str | None  # None where only counts were given
    classes: tuple[Label, ...]
    by: WorkedMeasure
    nodes: tuple[Node, ...]
    detail: Detail
    learner: Learner | None = None
    check: Check | None = None
    together: Together | None = None
    of_shares: bool = False  # the counts are shares of a whole, and not rows
    typed: Mapping[float, str] = field(default_factory=dict)  # counts that were given as text
    beside: tuple["Working", ...] = ()  # the same rows under other measures
    compared_only: bool = False  # it stands beside another, without its steps

    @property
    def impurity(self) -> ImpurityName:
        return impurity_name(self.by, of_quantity=not self.classes)
