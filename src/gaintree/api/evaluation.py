"""`evaluate`, and its results."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from numbers import Integral
from typing import Any, NamedTuple, overload

import numpy as np
from msgspec import structs

from gaintree.api.batches import each_batch
from gaintree.api.model import learning_options
from gaintree.arrays import Array, Bools, Floats
from gaintree.count.budget import Memory
from gaintree.count.opening import C45, CROSS_VALIDATION, is_spark, opened
from gaintree.count.source import Excerpt, Source
from gaintree.errors import DataError, UsageError
from gaintree.evaluation import held_out as evaluation
from gaintree.learn.options import Algorithm, Options
from gaintree.learn.policy import settled
from gaintree.model.predict import Predictor
from gaintree.model.tree import Forest, Tree
from gaintree.notices import Count, notice
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.raw import RawTable
from gaintree.render import evaluation as render
from gaintree.schema import BLANK_CODE, UNSEEN_CODE, Attribute, Schema
from gaintree.table.conform import conform, conform_labels, open_rows
from gaintree.table.prepare import prepare
from gaintree.table.read import open_table
from gaintree.table.table import Examples
from gaintree.table.weights import ClassWeight, are_copies, check_weights, scaled

_UNSEEN_CLASS = "(not in training)"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(evaluation.Evaluation):
    """How one learner did on rows that it did not see."""

    def __repr__(self) -> str:
        return render.text(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


class Comparison(tuple[Evaluation, ...]):
    """The evaluations of several learners on the same rows, in the order asked for."""

    def __repr__(self) -> str:
        return render.comparison(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


@overload
def evaluate(
    data: Any, target: Any = None, *, algorithm: Algorithm = "gaintree", **options: Any
) -> Evaluation: ...
@overload
def evaluate(
    data: Any, target: Any = None, *, algorithm: Sequence[Algorithm], **options: Any
) -> Comparison: ...
def evaluate(
    data: Any,
    target: Any = None,
    *,
    algorithm: Algorithm | Sequence[Algorithm] = "gaintree",
    folds: Any = None,
    test: Any = None,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    nominal: Iterable[str] = (),
    numeric: Iterable[str] = (),
    weights: Any = None,
    class_weight: ClassWeight = None,
    reading: ReadOptions = AS_FOUND,
    memory: Memory = None,
    query: str | None = None,
    **options: Any,
) -> Evaluation | Comparison:
    """Measure a learner, or a list of them, by stratified cross-validation or on a `test` table.

    `folds` is their number (10), or the name of each row's fold. `test` is a table with the
    target's column, or a pair (rows, labels). The rest is as for `train`, and `random_state`
    also seeds the folds.
    """
    if test is not None and folds is not None:
        raise UsageError("Give folds or a test table, not both.")
    learners = _learners([algorithm] if isinstance(algorithm, str) else algorithm, options)
    roles: dict[str, Any] = {"ignore": ignore, "keep": keep, "nominal": nominal, "numeric": numeric}
    expected, n_jobs = [target] if isinstance(target, str) else [], learners[0].n_jobs
    if is_spark(test):
        raise UsageError("To test on a Spark DataFrame, compare its classes with model.predict's.")
    has_c45 = any(learner.algorithm == "c45" for learner in learners)
    unstreamable = CROSS_VALIDATION if test is None else C45 if has_c45 else None
    with opened(data, memory, query, reading, expected, n_jobs, unstreamable) as table:
        if isinstance(table, Source):
            learned = _learn_streamed(
                table, target, learners, class_weight, weights=weights, **roles
            )
        else:
            raw = open_table(table, reading, expected)
            examples = prepare(raw, target, weights=weights, **roles)
            learned = _Learned(
                examples.schema,
                examples.class_counts(),
                (evaluation.fit_weighted(examples, o, class_weight) for o in learners),
            )
        if test is not None:
            results = _hold_out(learned, test, weights, reading, memory, n_jobs)
        else:
            if not (folds is None or isinstance(folds, Integral)):
                folds = _own_folds(folds, raw, examples, target, weights)
            results = [
                evaluation.cross_validate(examples, o, folds, class_weight) for o in learners
            ]
    shown = [Evaluation(**vars(result)) for result in results]
    return shown[0] if isinstance(algorithm, str) else Comparison(shown)


def _learners(algorithms: Sequence[Algorithm], options: dict[str, Any]) -> list[Options]:
    """Each setting goes to the algorithms that take it."""
    if not algorithms:
        raise UsageError("Name at least one algorithm.")
    learners = {name: Options(name) for name in algorithms}
    for plain in learners.values():
        settled(plain)
    for name, value in options.items():
        takers = []
        for algorithm, learner in learners.items():
            with suppress(UsageError):
                settled(learning_options(algorithm, {name: value}))
                learners[algorithm] = replace(learner, **{name: value})
                takers.append(algorithm)
        if not takers:
            settled(learning_options(algorithms[0], {name: value}))
        if len(takers) < len(learners):
            notice(f"{name}={value} applies to {' and '.join(takers)} only.")
    return list(learners.values())


def _own_folds(folds: Any, raw: RawTable, examples: Examples, target: Any, weights: Any) -> Array:
    """The folds of the rows that `prepare` kept."""
    names = np.asarray(folds if hasattr(folds, "__len__") else [])
    if names.shape != (raw.n_rows,):
        raise UsageError(f"folds is a number, or a fold for each of the {raw.n_rows:,} rows.")
    if examples.n_rows == raw.n_rows:
        return names
    labels = None if isinstance(target, int | str) else target
    codes = conform_labels(raw, examples.schema, labels)
    return names[_usable(codes, _row_weights(raw, examples.schema, weights))]


class _Learned(NamedTuple):
    schema: Schema
    class_counts: Floats
    models: Iterable[Tree | Forest]  # grown once the test rows have been found sound


def _learn_streamed(
    source: Source, target: Any, learners: list[Options], class_weight: ClassWeight, **roles: Any
) -> _Learned:
    from gaintree.count.examples import prepare_streamed
    from gaintree.learn.streamed import fit_streamed

    examples = prepare_streamed(source, target, **roles)
    models = (fit_streamed(examples.with_class_weights(class_weight), o) for o in learners)
    return _Learned(examples.schema, examples.class_counts, models)


def _hold_out(
    learned: _Learned, test: Any, weights: Any, reading: ReadOptions, memory: Memory, n_jobs: Any
) -> list[evaluation.Evaluation]:
    data, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    schema, names = learned.schema, [attribute.name for attribute in learned.schema.attributes]
    with ExitStack() as stack:
        with _blamed_on_test_table():
            table = stack.enter_context(opened(data, memory, None, reading, names, n_jobs))
        if isinstance(table, Source):
            if labels is not None:
                raise UsageError("A streamed test table has its classes in one of its columns.")
            with _blamed_on_test_table():
                conform(table.heading, schema)
            test_on = partial(_test_on_stream, table, weights)
        else:
            with _blamed_on_test_table():
                rows = _test_rows(open_rows(table, schema, reading), labels, schema, weights)
            if not rows.n_rows:
                raise DataError("The test table has no row with a class.")
            if rows.weights is not None:
                rows = replace(rows, weights=scaled(rows.weights))
            test_on = partial(evaluation.hold_out, rows)
        return [test_on(Predictor(model, n_jobs), learned.class_counts) for model in learned.models]


@contextmanager
def _blamed_on_test_table() -> Iterator[None]:
    """With two tables, a line or a column alone does not say where to look."""
    try:
        yield
    except DataError as error:
        raise DataError(f"The test table cannot be used. {error}") from None


def _test_on_stream(
    source: Source, weights: Any, predictor: Predictor, counts: Floats
) -> evaluation.Evaluation:
    tally, model = evaluation.Tally(), predictor.model
    target, n_rows, copies = model.schema.target, 0, True

    def add(raw: RawTable, _: object) -> None:
        nonlocal target, n_rows, copies
        rows = _test_rows(raw, None, model.schema, weights)
        if rows.n_rows:
            target = max(target, rows.target, key=lambda classes: len(classes.values))
            tally.add(model, predictor.probabilities(rows.features), replace(rows, target=target))
            n_rows += rows.n_rows
            copies &= rows.weights is None or are_copies(rows.weights)

    each_batch(source, "Testing", add)
    result = tally.result(model, counts, model.n_leaves)
    # Weights that are not copies average 1, which only the last batch can settle.
    return result if copies else replace(result, confusion=result.confusion * n_rows / result.rows)


def _test_rows(raw: RawTable, labels: Any, schema: Schema, weights: Any) -> Examples:
    """With the weights as they are given."""
    codes = conform_labels(raw, schema, labels)
    if n_blank := int(np.count_nonzero(codes == BLANK_CODE)):
        name = schema.target.name
        notice("Left out ", Count(n_blank, "test row"), f" with no value for {name!r}.")
    given = _row_weights(raw, schema, weights if _is_column(weights, raw) else None)
    usable = np.flatnonzero(_usable(codes, given))
    target, codes = schema.target, codes[usable].astype(np.int64)
    if (codes == UNSEEN_CODE).any():
        codes[codes == UNSEEN_CODE] = len(target.values)
        target = structs.replace(target, values=(*target.values, _UNSEEN_CLASS))
    features = conform(raw, schema).take(usable)
    return Examples(features, target, codes, None if given is None else given[usable])


def _is_column(weights: Any, raw: RawTable) -> bool:
    return isinstance(weights, str) and weights in raw.names


def _row_weights(raw: RawTable, schema: Schema, weights: Any) -> Floats | None:
    if isinstance(weights, str):
        column = Schema((Attribute(weights, "numeric"),), schema.target)
        weights = conform(replace(raw, named=True), column).columns[0]
    given = raw.weights if weights is None else np.asarray(weights, np.float64)
    if given is not None and (given.any() or not isinstance(raw, Excerpt)):
        check_weights(given, "The weights", raw.place)
    return given


def _usable(codes: Array, weights: Floats | None) -> Bools:
    usable: Bools = codes != BLANK_CODE
    return usable if weights is None else usable & (weights > 0)
