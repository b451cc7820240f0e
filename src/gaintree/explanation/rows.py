"""The rows at a node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaintree.arrays import Bools, Floats, Ints
from gaintree.count.memory import Counter
from gaintree.errors import DataError
from gaintree.explanation.quantities import QuantityBench, QuantityRows, impurity_of
from gaintree.explanation.splits import IMPURITIES, Workbench, as_counts
from gaintree.explanation.working import Detail, ImpurityName, Node
from gaintree.learn.scorer import Decision, Scorer
from gaintree.limits import MAX_EXPLAINED_SPARSE_CELLS
from gaintree.model.clauses import Clause
from gaintree.table.examples import Examples
from gaintree.table.table import SparseColumns, is_blank
from gaintree.table.weights import are_whole

_ONE_WHOLE = 1.02


@dataclass(frozen=True)
class NodeRows:
    index: Ints
    weights: Floats  # of which C4.5 may have sent only a part here

    @classmethod
    def all_of(cls, examples: Examples) -> "NodeRows":
        return cls(np.arange(examples.n_rows), examples.row_weights)

    def take(self, chosen: Bools | Ints) -> "NodeRows":
        return NodeRows(self.index[chosen], self.weights[chosen])


class Sample:
    """Some rows, ready to be worked under one impurity."""

    def __init__(
        self,
        examples: Examples,
        impurity: ImpurityName,
        detail: Detail,
        rows: NodeRows | None = None,
        for_chance: bool = False,
    ) -> None:
        self.table, self.impurity, self.detail = examples.features, impurity, detail
        self.index = slice(None) if rows is None else rows.index
        if rows is not None:
            examples = replace(examples, labels=examples.labels[rows.index], weights=rows.weights)
        self.counter = Counter(examples, for_chance=for_chance)
        self.counts, self.target = self.counter.classes.weights, None
        if examples.quantities is not None:
            self.target = QuantityRows(examples.quantities[self.index], examples.row_weights)

    def node(self, path: tuple[Clause, ...]) -> Node:
        """With no column scored yet."""
        if self.target is None:
            return Node(path, as_counts(self.counts), float(IMPURITIES[self.impurity](self.counts)))
        moments = self.target.moments(self.detail.rows)
        impurity = float(impurity_of(moments.variance, self.impurity))
        return Node(path, as_counts(self.counts), impurity, moments=moments)

    def bench(self, column: int) -> Workbench:
        attribute, cells = self.table.attributes[column], self.table.columns[column][self.index]
        counts = self.counter.column(attribute, cells)
        if self.target is None:
            return Workbench(counts, column, self.impurity, self.detail)
        value = np.searchsorted(counts.cells, cells)
        value[is_blank(attribute, cells)] = counts.n_values
        return QuantityBench(counts, column, self.impurity, self.detail, self.target, value)

    def decision(self, scorer: Scorer, benches: Sequence[Workbench], depth: int) -> Decision:
        """The learner's, among these columns."""
        counted = {
            bench.position: bench.divided() if isinstance(bench, QuantityBench) else bench.column
            for bench in benches
        }
        if self.target is None:
            return scorer.decide(counted, self.counts, depth=depth)
        divided, unit = self.target.divided
        return scorer.decide(counted, divided.sum(axis=0), unit, depth)


def are_shares(copies: Floats | None) -> bool:
    """Whether they make up one whole, but for rounding."""
    return copies is not None and not are_whole(copies) and bool(copies.sum() <= _ONE_WHOLE)


def check_size(examples: Examples) -> None:
    """The working reads every column whole, zeros included."""
    columns = examples.features.columns
    if isinstance(columns, SparseColumns) and (
        len(columns) * examples.n_rows > MAX_EXPLAINED_SPARSE_CELLS
    ):
        raise DataError(
            f"The working of a sparse table can cover {MAX_EXPLAINED_SPARSE_CELLS:,} cells, "
            "zeros included. Rank its columns, and explain one with --attribute."
        )
