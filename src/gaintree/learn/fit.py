"""From labelled rows to a model: encode, grow, prune."""

from dataclasses import dataclass
from functools import lru_cache, partial

from gaintree.errors import DataError
from gaintree.learn import prune
from gaintree.learn.draft import Draft, Values
from gaintree.learn.encode import distinct_values, encode
from gaintree.learn.forest import grow_forest
from gaintree.learn.grower import grow
from gaintree.learn.options import Options
from gaintree.learn.policy import COLUMN_RATE, SHRINKAGE, column_bits, rules_for, settled
from gaintree.limits import MAX_CLASSES, MAX_ROWS_IN_MEMORY
from gaintree.model.tree import Forest, Tree
from gaintree.notices import progress
from gaintree.schema import Schema
from gaintree.table.table import Examples
from gaintree.threads import in_background, thread_count

# From this many cells, one call to a kernel or to NumPy could keep Ctrl-C waiting.
_LARGE = 5_000


@dataclass(frozen=True)
class Growth:
    """A fit with its working."""

    options: Options  # settled
    grown: Tree  # before any pruning
    verdicts: tuple[prune.Verdict, ...]  # in the order they were made
    tree: Tree


def fit(examples: Examples, options: Options) -> Tree | Forest:
    options = settled(options)
    _check_size(examples)

    def job() -> Tree | Forest:
        if options.algorithm == "forest":
            return grow_forest(examples, options)
        return _fit_tree(examples, options, None)[-1]

    return (
        in_background(job) if examples.n_rows * len(examples.schema.attributes) > _LARGE else job()
    )


def fit_with_working(examples: Examples, options: Options) -> Growth:
    """For any algorithm but the forest."""
    options = settled(options)
    verdicts: list[prune.Verdict] = []
    _check_size(examples)
    grown, tree = in_background(lambda: _fit_tree(examples, options, verdicts))
    return Growth(options, grown, tuple(verdicts), tree)


def _check_size(examples: Examples) -> None:
    if examples.n_rows > MAX_ROWS_IN_MEMORY:
        raise DataError(
            f"A table in memory can have up to {MAX_ROWS_IN_MEMORY:,} rows. "
            "Save it as Parquet and pass the file, which is streamed."
        )
    if examples.n_classes > MAX_CLASSES:
        raise DataError(
            f"The target has {examples.n_classes:,} classes; the limit is {MAX_CLASSES:,}."
        )


def _fit_tree(examples: Examples, options: Options, log: prune.Log) -> list[Tree]:
    """The pruned tree, after the grown one if there is a log."""
    schema, counts = examples.schema, examples.class_counts()
    n_threads = thread_count(options.n_jobs)
    rules = rules_for(options, len(schema.attributes), counts.sum())
    values = lru_cache(4)(partial(distinct_values, examples.features))
    encoding = encode(examples, counts.sum(), n_threads)
    raising = prune.row_ranks(encoding) if options.algorithm == "c45" and options.prune else None

    report = partial(progress, "Growing the tree")
    draft = grow(encoding, examples.weights, counts, rules, n_threads=n_threads, report=report)
    data = encoding.data
    del encoding
    if options.algorithm == "c45":
        draft.lower_thresholds(values)
    trees = []
    if log is not None:
        draft = draft.ordered()
        trees.append(draft.tree(schema, options.algorithm, values))
    if raising:
        prune.collapse(draft, log)
        confidence = options.confidence or 0.0
        if log is None:  # a shortcut, which would put the verdicts out of their order
            draft = prune.without_twigs(draft, confidence)
        draft = prune.prune_with_raising(draft, data, raising, examples, confidence, log)
        trees.append(draft.tree(schema, options.algorithm, values))
    else:
        trees.append(finish(draft, schema, options, values, log))
    report(1.0)
    return trees


def finish(
    draft: Draft, schema: Schema, options: Options, values: Values, log: prune.Log = None
) -> Tree:
    """All pruning that needs no rows, which is all but C4.5's by estimates."""
    algorithm, criterion = options.algorithm, int(options.criterion == "gini")
    if algorithm == "gaintree":
        return _finish_gaintree(draft, schema, options, values, log)
    if algorithm == "c45":
        prune.collapse(draft, log)
    if options.max_leaf_nodes:
        prune.keep_best_first(draft, options.max_leaf_nodes, criterion, log)
    if options.ccp_alpha:
        prune.prune_by_complexity(draft, criterion, float(options.ccp_alpha), log)
    return draft.tree(schema, algorithm, values)


def _finish_gaintree(
    draft: Draft, schema: Schema, options: Options, values: Values, log: prune.Log
) -> Tree:
    confidence = options.confidence or 0.0
    if options.prune:
        prune.prune_by_bits(draft, COLUMN_RATE * column_bits(len(schema.attributes)), log)
        prune.prune_by_estimates(draft, confidence, log)
    if options.max_leaf_nodes:
        costs = prune.error_estimates(draft.counts, confidence)
        prune.keep_cheapest(draft, options.max_leaf_nodes, costs, log)
    if options.prune:
        prune.merge_agreeing_leaves(draft, draft.tree(schema, "gaintree", None, SHRINKAGE), log)
    return draft.tree(schema, "gaintree", values, SHRINKAGE)
