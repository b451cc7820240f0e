"""From labelled rows to a model: encode, grow, prune."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

from gaintree.errors import DataError
from gaintree.learn import prune
from gaintree.learn.bits import root_pays
from gaintree.learn.draft import Detour, Values, as_classes, within_limits
from gaintree.learn.encode import distinct_values, encode, row_ranks
from gaintree.learn.forest import BagsInMemory, grow_forest
from gaintree.learn.grower import grow
from gaintree.learn.kernels.offers import SPLITS, reason_to_stop
from gaintree.learn.lookahead import Lookahead
from gaintree.learn.options import Options
from gaintree.learn.out_of_bag import OutOfBag
from gaintree.learn.partners import best_partners
from gaintree.learn.policy import Shortcut, policy_of, rooted, rules_for, settled
from gaintree.learn.reduced_error import prune_on_rows
from gaintree.limits import MAX_CLASSES, MAX_ROWS_IN_MEMORY
from gaintree.model.tree import Forest, Tree
from gaintree.notices import progress
from gaintree.table.examples import Examples
from gaintree.threads import in_background, thread_count

T = TypeVar("T")

# From this many cells, one call to a kernel or to NumPy could keep Ctrl-C waiting.
_LARGE = 5_000
_GROWING = "Growing the tree"


@dataclass(frozen=True)
class Growth:
    """A fit with its working."""

    options: Options  # settled
    grown: Tree  # before any pruning
    verdicts: tuple[prune.Verdict, ...]  # in the order they were made
    tree: Tree
    detours: Mapping[int, Detour]  # by node of the grown tree


def fit(examples: Examples, options: Options) -> Tree | Forest:
    if policy_of(options.algorithm).family.bagged:
        return fit_forest(examples, options)[0]
    options = settled(options, examples.schema.is_quantity)
    return _run(examples, lambda: _fit_tree(examples, options, None).tree)


def fit_forest(
    examples: Examples, options: Options, earlier: Sequence[Tree] = ()
) -> tuple[Forest, OutOfBag]:
    """The `earlier` trees, grown with the same seed, are its first."""
    options = settled(options, examples.schema.is_quantity)
    return _run(examples, lambda: grow_forest(BagsInMemory(examples, options, earlier), options))


def _run(examples: Examples, job: Callable[[], T]) -> T:
    _check_size(examples)
    is_large = examples.n_rows * len(examples.schema.attributes) > _LARGE
    return in_background(job) if is_large else job()


def fit_with_working(examples: Examples, options: Options) -> Growth:
    """For any algorithm but the forest."""
    options = settled(options, examples.schema.is_quantity)
    _check_size(examples)
    return in_background(lambda: _fit_tree(examples, options, []))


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


def _fit_tree(examples: Examples, options: Options, log: prune.Log) -> Growth:
    """Without a log, only the tree is kept."""
    policy = policy_of(options.algorithm)
    shortcut = policy.shortcut if log is None and options.prune else None
    pruning = _grown(examples, options, shortcut=shortcut)
    if shortcut and pruning.rules.futile_errors and not shortcut.is_sure(pruning):
        pruning = _grown(examples, options)
    may_pair = policy.tries_pairs and pruning.rules.max_depth > 1
    if may_pair and options.root is None and not root_pays(pruning):
        partners = best_partners(examples, thread_count(options.n_jobs))
        draft = pruning.draft
        has_found_them = 0 in draft.detours and draft.nodes["column"][0] in partners
        if partners and not has_found_them:
            pruning = _grown(examples, options, partners)
    pruning.log = log
    values: Values = partial(distinct_values, examples.features)
    trees = finish(pruning, cache(values) if policy.place_thresholds else values)
    progress(_GROWING, 1.0)
    return Growth(options, trees[0], tuple(log or ()), trees[-1], pruning.draft.detours)


def _grown(
    examples: Examples,
    options: Options,
    partners: Sequence[int] = (),
    shortcut: Shortcut | None = None,
) -> prune.Pruning:
    schema, counts, weights = examples.schema, examples.class_counts(), examples.weights
    n_threads = thread_count(options.n_jobs)
    rules = rooted(rules_for(options, len(schema.attributes), counts.sum()), options, schema)
    encoding = encode(examples, counts.sum(), n_threads, rules.n_drawn)
    needs_rows = options.prune and not policy_of(options.algorithm).streams
    rows = row_ranks(examples, encoding) if needs_rows else None
    # Futile errors are less than one, so they need fractions of rows.
    if shortcut and (encoding.has_blanks or weights is not None):
        rules = rules._replace(futile_errors=shortcut.futile_errors(options, rules))
    report, key = partial(progress, _GROWING), int(options.random_state or 0) % 2**32
    if options.lookahead or partners:
        draft = Lookahead(encoding, weights, counts, schema, options, rules).grow(report, partners)
    else:
        draft = grow(encoding, weights, counts, rules, key=key, n_threads=n_threads, report=report)
    return prune.Pruning(draft, schema, options, rules, None, rows)


def finish(pruning: prune.Pruning, values: Values) -> list[Tree]:
    """The pruned tree, after the grown one if there is a log."""
    policy, trees = policy_of(pruning.options.algorithm), []

    def tree() -> Tree:
        return pruning.draft.tree(pruning.schema, policy.family, values, policy.plain_tests)

    if policy.place_thresholds:
        policy.place_thresholds(pruning.draft, values)
    if pruning.log is not None:
        pruning.draft = pruning.draft.ordered()
    if pruning.rules.root >= 0:
        _fix_root(pruning)
    if policy.shrink:
        policy.shrink(pruning)
    if pruning.log is not None:
        trees.append(tree())
    for step in policy.pruning:
        step(pruning)
    if pruning.options.prune_on is not None:
        prune_on_rows(pruning, within_limits(tree()), pruning.options.prune_on)
    return [*trees, within_limits(tree())]


def _fix_root(pruning: prune.Pruning) -> None:
    draft, rules = pruning.draft, pruning.rules
    may_split = reason_to_stop(as_classes(draft.counts_of(0), rules), 0, rules) == SPLITS
    if may_split and not draft.nodes["n_children"][0]:
        raise DataError(
            f"{pruning.options.root!r} cannot be the root: it has one value, or each of its tests "
            "would leave too few rows in a branch."
        )
    draft.fixed_root = True
