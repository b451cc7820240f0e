"""From streamed rows to the ordinary model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from gaintree.count.bags import Bag
from gaintree.count.blocks import Block
from gaintree.count.examples import StreamedExamples
from gaintree.count.source import Parts
from gaintree.learn.fit import finish
from gaintree.learn.levels import LevelGrower
from gaintree.learn.options import Options
from gaintree.learn.out_of_bag import OutOfBag
from gaintree.learn.policy import settled
from gaintree.model.tree import Forest, Tree
from gaintree.table.table import Examples

# Trees that share their passes. The last pass writes the rows of each of them to disk.
_TREES_AT_ONCE = 8
_OUT_OF_BAG_ROWS, _OUT_OF_BAG_CELLS = 100_000, 1 << 22


def fit_streamed(examples: StreamedExamples, options: Options) -> Tree | Forest:
    """For any algorithm but C4.5."""
    options = settled(options)
    blocks = examples.blocks(keyed=options.algorithm == "forest")
    grower = LevelGrower(examples, blocks, options)
    if options.algorithm == "forest":
        return _forest(grower, options)
    (draft,) = grower.grow([None], "Growing the tree")
    columns = list(examples.columns.values())
    tree = finish(draft, examples.schema, options, lambda j: columns[j].values)
    return replace(tree, notes=(*tree.notes, *examples.notes))


def _forest(grower: LevelGrower, options: Options) -> Forest:
    examples, layout, n_trees = grower.examples, grower.learner.layout, options.n_estimators or 1
    columns, schema = list(examples.columns.values()), examples.schema
    size = min(_OUT_OF_BAG_ROWS, _OUT_OF_BAG_CELLS // (len(columns) + layout.n_classes))
    sample = _sample(grower.blocks, size)
    out_of_bag = OutOfBag(
        Examples(layout.table(sample.codes), schema.target, sample.labels, sample.weights), n_trees
    )
    trees: list[Tree] = []
    for start in range(0, n_trees, _TREES_AT_ONCE):
        indices = range(start, min(start + _TREES_AT_ONCE, n_trees))
        randoms = [np.random.default_rng([options.random_state or 0, i]) for i in indices]
        bags = [Bag(int(random.integers(1 << 64, dtype=np.uint64))) for random in randoms]
        drafts = grower.grow(bags, f"Growing trees {start + 1} to {indices.stop} of {n_trees}")
        for bag, random, draft in zip(bags, randoms, drafts, strict=True):
            of_codes = draft.tree(layout.schema, "forest", layout.values)
            left_out = np.flatnonzero(bag.drawn(sample).weights == 0)
            out_of_bag.add(len(trees), of_codes, left_out, random)
            trees.append(draft.tree(schema, "forest", lambda j: columns[j].values))
    notes = examples.notes
    if len(sample) < examples.n_rows:
        notes += (f"The out-of-bag figures come from a sample of {len(sample):,} rows.",)
    return Forest(tuple(trees), out_of_bag.accuracy(), out_of_bag.importances(), notes)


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
