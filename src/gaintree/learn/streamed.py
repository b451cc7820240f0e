"""From streamed rows to the ordinary model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gaintree.arrays import Array, Ints
from gaintree.count.bags import Bag
from gaintree.count.blocks import Block
from gaintree.count.examples import StreamedExamples
from gaintree.count.source import Parts
from gaintree.learn.draft import Values
from gaintree.learn.fit import finish
from gaintree.learn.forest import Keep, grow_forest
from gaintree.learn.levels import LevelGrower
from gaintree.learn.options import Options
from gaintree.learn.policy import policy_of, settled
from gaintree.learn.prune import Pruning
from gaintree.model.tree import Forest, Tree
from gaintree.schema import BLANK_INT
from gaintree.table.examples import Examples
from gaintree.table.table import Table

# Trees that share their passes. The last pass writes the rows of each of them to disk.
_TREES_AT_ONCE = 8
_OUT_OF_BAG_ROWS, _OUT_OF_BAG_CELLS = 100_000, 1 << 22


def fit_streamed(examples: StreamedExamples, options: Options) -> Tree | Forest:
    """For a policy that streams."""
    options, notes = settled(options, examples.schema.is_quantity), examples.notes
    bagged = policy_of(options.algorithm).family.bagged
    grower = LevelGrower(examples, examples.blocks(keyed=bagged), options)
    columns = list(examples.columns.values())

    def values(column: int) -> Array:
        return columns[column].values

    model: Tree | Forest
    if bagged:
        bags = _StreamedBags(grower, values)
        model, _ = grow_forest(bags, options)
        if (n_tested := bags.tested.n_rows) < examples.n_rows:
            notes += (f"The out-of-bag figures come from a sample of {n_tested:,} rows.",)
    else:
        (draft,) = grower.grow([None], "Growing the tree")
        rules = grower.plan.scorer.rules
        (model,) = finish(Pruning(draft, examples.schema, options, rules), values)
    return replace(model, notes=(*model.notes, *notes))


class _StreamedBags:
    def __init__(self, grower: LevelGrower, values: Values) -> None:
        self.grower, self.values, schema = grower, values, grower.examples.schema
        n_cells = len(schema.attributes) + len(schema.target.values)
        self.sample = _sample(grower.blocks, min(_OUT_OF_BAG_ROWS, _OUT_OF_BAG_CELLS // n_cells))
        columns = [
            codes if attribute.is_nominal else _numbers(values(j), codes)
            for j, (attribute, codes) in enumerate(
                zip(schema.attributes, self.sample.codes, strict=True)
            )
        ]
        features = Table(schema.attributes, columns, len(self.sample))
        self.tested = Examples(
            features,
            schema.target,
            self.sample.labels,
            self.sample.weights,
            costs=schema.costs,
            quantities=self.sample.quantities,
        )
        self.schema, self.rules = schema, grower.plan.scorer.rules

    def grow(self, randoms: Sequence[np.random.Generator], keep: Keep) -> None:
        for start in range(0, len(randoms), _TREES_AT_ONCE):
            together = randoms[start : start + _TREES_AT_ONCE]
            bags = [Bag(int(random.integers(1 << 64, dtype=np.uint64))) for random in together]
            name = f"Growing trees {start + 1} to {start + len(bags)} of {len(randoms)}"
            for i, draft in enumerate(self.grower.grow(bags, name)):
                keep(start + i, draft, np.flatnonzero(bags[i].drawn(self.sample).weights == 0))


def _numbers(values: Array, codes: Ints) -> Array:
    numbers: Array = np.append(values, np.nan if values.dtype.kind == "f" else BLANK_INT)[codes]
    return numbers


def _sample(blocks: Parts[Block], size: int) -> Block:
    """The rows with the lowest keys, in that order."""
    lowest = partial(_lowest, size)
    found = blocks.map_reduce("Sampling rows", lowest, lambda _, parts: next(lowest(parts))[1], 1)
    return found[0]


def _lowest(size: int, blocks: Iterator[Block]) -> Iterator[tuple[int, Block]]:
    kept = None
    for block in blocks:
        if kept is not None:
            assert kept.keys is not None
            if len(kept) == size:
                block = block.take(np.flatnonzero(block.keys < kept.keys[-1]))
            block = Block.joined([kept, block])
        assert block.keys is not None
        kept = block.take(np.argsort(block.keys, kind="stable")[:size])
    if kept is not None:
        yield 0, kept
