"""`evaluate`, and its results."""

from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from html import escape
from numbers import Integral
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from gaintree.api.inputs import (
    Arguments,
    learn,
    needs_memory,
    prepared,
    table_from,
    with_validation,
)
from gaintree.api.parameters import Data, Names, PerRow, Target, public
from gaintree.arrays import Array, Floats
from gaintree.count.batches import each_batch
from gaintree.count.budget import Memory
from gaintree.count.opening import CROSS_VALIDATION, is_spark, opened
from gaintree.count.source import Source
from gaintree.errors import DataError, UsageError
from gaintree.evaluation import folds as folding
from gaintree.evaluation.new_rows import labelled_rows
from gaintree.evaluation.scorecard import Scorecard
from gaintree.evaluation.scores import HeldOutScores
from gaintree.evaluation.validation import cross_validate
from gaintree.learn.options import Algorithm, Criterion, MaxFeatures, Options
from gaintree.learn.policy import checked
from gaintree.model.predict import Predictor
from gaintree.notices import notice, plural
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.raw import RawTable
from gaintree.render import evaluation as render
from gaintree.schema import Label, Schema
from gaintree.table.conform import conform, open_rows
from gaintree.table.examples import Examples
from gaintree.table.memory import ColumnsInMemory
from gaintree.table.ordinal import in_order
from gaintree.table.prepare import prepare
from gaintree.table.roles import ClassWeight, Cost, Ordinal, Roles
from gaintree.table.table import is_blank


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(HeldOutScores):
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


class _Keywords(TypedDict, total=False):
    """Those of `evaluate`, whose result goes by its `algorithm`."""

    folds: int | Sized | None
    group: str | None
    time: str | None
    test: Data | None
    ignore: Names
    keep: Names
    nominal: Names
    numeric: Names
    ordinal: Ordinal
    weights: PerRow
    copies: PerRow
    class_weight: ClassWeight
    positive: Label | None
    cost: Cost
    max_depth: int | None
    min_samples_leaf: float | None
    max_leaf_nodes: int | None
    lookahead: bool | None
    confidence: float | None
    prune: bool | None
    criterion: Criterion | None
    ccp_alpha: float | None
    root: str | None
    prune_on: Data | None
    n_estimators: int | None
    max_features: MaxFeatures
    random_state: int | None
    n_jobs: int | None
    reading: ReadOptions
    memory: Memory
    query: str | None


@overload
def evaluate(  # type: ignore[overload-overlap]  # a str is a sequence too
    data: Data, target: Target = ..., *, algorithm: Algorithm = ..., **keywords: Unpack[_Keywords]
) -> Evaluation: ...
@overload
def evaluate(
    data: Data,
    target: Target = ...,
    *,
    algorithm: Sequence[Algorithm],
    **keywords: Unpack[_Keywords],
) -> Comparison: ...
@public(
    algorithm="A learner, or a list of them to compare on the same rows.",
    folds="Their number (10, or 5 with `time`), or the name of each row's fold.",
    group="A column whose equal values, such as one customer's, stay in one fold.",
    time="A column of dates or numbers. Each fold is tested after learning from earlier rows.",
    test="Learn from all of `data`, and test on this table, or on a pair (rows, labels).",
    class_weight="As for `train`. It steers the learner, and plays no part in the scores.",
)
def evaluate(
    data: Data,
    target: Target = None,
    *,
    algorithm: Algorithm | Sequence[Algorithm] = "gaintree",
    folds: int | Sized | None = None,
    group: str | None = None,
    time: str | None = None,
    test: Data | None = None,
    ignore: Names = (),
    keep: Names = (),
    nominal: Names = (),
    numeric: Names = (),
    ordinal: Ordinal = None,
    weights: PerRow = None,
    copies: PerRow = None,
    class_weight: ClassWeight = None,
    positive: Label | None = None,
    cost: Cost = None,
    max_depth: int | None = None,
    min_samples_leaf: float | None = None,
    max_leaf_nodes: int | None = None,
    lookahead: bool | None = None,
    confidence: float | None = None,
    prune: bool | None = None,
    criterion: Criterion | None = None,
    ccp_alpha: float | None = None,
    root: str | None = None,
    prune_on: Data | None = None,
    n_estimators: int | None = None,
    max_features: MaxFeatures = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
    reading: ReadOptions = AS_FOUND,
    memory: Memory = None,
    query: str | None = None,
) -> Evaluation | Comparison:
    """Measure a learner on rows that it did not see, by stratified cross-validation.

    Examples
    --------
    >>> result = gt.evaluate("example:penguins", "species")
    >>> result.accuracy > 0.9 and result.auc > 0.9
    True
    """
    arguments = dict(locals()) | {"class_weight": None}
    ways = [name for name in ("test", "group", "time") if arguments[name] is not None]
    if folds is not None and (test is not None or not isinstance(folds, Integral)):
        ways.insert(0, "folds")
    if len(ways) > 1:
        raise UsageError(f"Give {ways[0]} or {ways[1]}, not both.")
    learners = _learners([algorithm] if isinstance(algorithm, str) else algorithm, arguments)
    if test is not None:
        results = _hold_out(arguments, learners, class_weight)
    else:
        with table_from(arguments, CROSS_VALIDATION) as table:
            columns = ColumnsInMemory(table, Roles.among(arguments), reading)
        examples, rounds = _with_folds(prepare(columns, columns.roles), columns, arguments)
        learners = [with_validation(one, examples.schema, arguments) for one in learners]
        results = [cross_validate(examples, one, rounds, class_weight) for one in learners]
    shown = [Evaluation(**vars(result)) for result in results]
    return shown[0] if isinstance(algorithm, str) else Comparison(shown)


def _learners(algorithms: Sequence[Algorithm], arguments: Arguments) -> list[Options]:
    """Each setting goes to the algorithms that take it."""
    if not algorithms:
        raise UsageError("Name at least one algorithm.")
    learners = {name: Options(name) for name in algorithms}
    for plain in learners.values():
        checked(plain)
    given = vars(Options.among(arguments)).items()
    for name, value in [(n, v) for n, v in given if v is not None and n != "algorithm"]:
        takers = []
        for algorithm, learner in learners.items():
            with suppress(UsageError):
                checked(Options(algorithm, **{name: value}))
                learners[algorithm] = replace(learner, **{name: value})
                takers.append(algorithm)
        if not takers:
            checked(Options(algorithms[0], **{name: value}))
        if len(takers) < len(learners):
            setting = name if name == "prune_on" else f"{name}={value}"
            notice(f"{setting} applies to {' and '.join(takers)} only.")
    return list(learners.values())


def _with_folds(
    examples: Examples, columns: ColumnsInMemory, arguments: Arguments
) -> tuple[Examples, folding.Folds]:
    raw, typist, folds = columns.heading, columns.typist, arguments["folds"]
    seed, rows = arguments["random_state"] or 0, examples.source_rows

    def of_examples(cells: Array) -> Array:
        return cells if rows is None else cells[rows]

    if not (folds is None or isinstance(folds, Integral)):
        names = np.asarray(folds if hasattr(folds, "__len__") else [])
        if names.shape != (raw.n_rows,):
            raise UsageError(f"folds is a number, or a fold for each of the {raw.n_rows:,} rows.")
        return examples, folding.named(of_examples(names))
    asked = None if folds is None else int(folds)
    if (name := arguments["group"]) is not None:
        codes = typist.nominal(name, typist.source(raw.index(name))).cells
        return examples, folding.by_group(examples, name, of_examples(codes), asked, seed)
    if (name := arguments["time"]) is None:
        return examples, folding.stratified(examples, asked, seed)
    attribute, times = in_order(typist.column(raw.index(name)), columns.roles.ordinal)
    if attribute.is_nominal and not attribute.ordered:
        raise DataError(
            f"Column {name!r} holds categories. Give dates, numbers or an --ordinal one."
        )
    dated = np.flatnonzero(~is_blank(attribute, of_examples(times)))
    if n_undated := examples.n_rows - len(dated):
        notice(f"Left out {plural(n_undated, 'row')} with no value for {name!r}.")
    examples, times = examples.take(dated), of_examples(times)[dated]
    return examples, folding.by_time(examples, name, times, asked)


def _hold_out(
    arguments: Arguments, learners: list[Options], class_weight: ClassWeight
) -> list[HeldOutScores]:
    test, reading, n_jobs = arguments["test"], arguments["reading"], arguments["n_jobs"]
    if is_spark(test):
        raise UsageError("To test on a Spark DataFrame, compare its classes with model.predict's.")
    rows, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    with ExitStack() as stack:
        unstreamable = next(filter(None, map(needs_memory, learners)), None)
        examples = prepared(stack.enter_context(table_from(arguments, unstreamable)), arguments)
        names = [attribute.name for attribute in examples.schema.attributes]
        with _blamed_on_test_table():
            table = stack.enter_context(
                opened(rows, arguments["memory"], None, reading, names, n_jobs)
            )
            roles = replace(Roles.among(arguments), target=labels)
            scores = scores_on(table, examples.schema, roles, reading)
        learners = [with_validation(one, examples.schema, arguments) for one in learners]
        models = (learn(examples.with_class_weights(class_weight), one) for one in learners)
        return [scores(Predictor(model, n_jobs), examples.class_counts()) for model in models]


def scores_on(
    table: Any, schema: Schema, roles: Roles, reading: ReadOptions, by_leaf: bool = False
) -> Callable[[Predictor, Floats], HeldOutScores]:
    """Checks a test table now, and then scores any model, given its training class counts."""
    rows = None
    if not isinstance(table, Source):
        rows = labelled_rows(open_rows(table, schema, reading), schema, roles)
        if not rows.n_rows:
            raise DataError("No row of the table to test on has a target.")
    elif roles.target is not None:
        raise UsageError("A streamed test table has its classes in one of its columns.")
    else:
        conform(table.heading, schema)

    def scores(predictor: Predictor, class_counts: Floats) -> HeldOutScores:
        card, target = Scorecard(by_leaf), schema.target

        def add(raw: RawTable, _: object) -> None:
            nonlocal target
            if (batch := labelled_rows(raw, schema, roles)).n_rows:
                target = max(target, batch.target, key=lambda classes: len(classes.values))
                card.add(predictor, replace(batch, target=target))

        if rows is None:
            each_batch(table, "Testing", add)
        else:
            card.add(predictor, rows)
        return card.result(class_counts)

    return scores


@contextmanager
def _blamed_on_test_table() -> Iterator[None]:
    """With two tables, a line or a column alone does not say where to look."""
    try:
        yield
    except DataError as error:
        raise DataError(f"The test table cannot be used. {error}") from None
