"""Training, and the model that results."""

from collections.abc import Callable, Sized
from copy import copy
from functools import cached_property
from html import escape
from typing import Any, overload

import numpy as np

from gaintree.api.evaluation import Evaluation, scores_on
from gaintree.api.export import FORMATS, export
from gaintree.api.inputs import (
    file_of,
    learn,
    needs_memory,
    prepared,
    table_from,
    with_validation,
)
from gaintree.api.parameters import Data, Names, PerRow, SparkFrame, Target, documented, public
from gaintree.arrays import Array, Floats, Ints
from gaintree.count.batches import each_batch, with_answers
from gaintree.count.budget import Memory
from gaintree.count.opening import in_memory, is_spark, may_be_streamed, opened
from gaintree.count.source import Source
from gaintree.files import PathLike, check_output, write_file
from gaintree.learn.options import Algorithm, Criterion, MaxFeatures, Options
from gaintree.learn.policy import checked
from gaintree.model import file
from gaintree.model.contributions import Contributions
from gaintree.model.importance import importances
from gaintree.model.predict import Predictor, Rows
from gaintree.model.tree import Forest, Tree, needs_classes
from gaintree.notices import Told
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render import predictions
from gaintree.render.rules import RuleStyle
from gaintree.render.tree_text import heading, remarks, summary
from gaintree.schema import Label
from gaintree.table.conform import conform, no_rows
from gaintree.table.roles import ClassWeight, Cost, Ordinal, Roles
from gaintree.table.table import Table
from gaintree.threads import thread_count


class Model:
    """A trained tree or forest, from `train` or `load`.

    Examples
    --------
    >>> model = gt.train("example:play_tennis", "PlayTennis", algorithm="id3")
    >>> model.predict({"Outlook": "Sunny", "Humidity": "High", "Wind": "Weak"}).tolist()
    ['No']
    """

    def __init__(self, fitted: Tree | Forest, source: PathLike | None = None) -> None:
        self.fitted = fitted
        self._source = source  # the file of training rows, which nothing may overwrite
        self._told = Told()

    @property
    def algorithm(self) -> str:
        return self.fitted.algorithm

    @property
    def target(self) -> str:
        return self.fitted.schema.target.name

    @property
    def columns(self) -> list[str]:
        """The columns that it learned from."""
        return list(self.fitted.schema.names)

    @property
    def classes(self) -> list[Label]:
        """In the order of the columns of `predict_proba`. A quantity has none."""
        return list(self.fitted.schema.target.values)

    @property
    def positive(self) -> Label | None:
        """The class whose rate it shows."""
        return None if self.fitted.positive is None else self.classes[self.fitted.positive]

    @property
    def n_leaves(self) -> int:
        return self.fitted.n_leaves

    @property
    def importances(self) -> dict[str, float]:
        """For each column, how much the model relies on it."""
        return dict(zip(self.columns, importances(self.fitted).tolist(), strict=True))

    @property
    def oob_accuracy(self) -> float | None:
        """A forest's accuracy, or R², when each row is predicted by trees that did not see it."""
        return self.fitted.oob_accuracy if isinstance(self.fitted, Forest) else None

    @overload
    def predict(self, rows: Data, *, n_jobs: int | None = ...) -> Array: ...
    @overload
    def predict(self, rows: SparkFrame, *, n_jobs: int | None = ...) -> Any: ...
    @documented()
    def predict(self, rows: Data | SparkFrame, *, n_jobs: int | None = None) -> Array | SparkFrame:
        """Each row's class or number: an array or, on Spark, a `prediction` column."""
        if is_spark(rows):
            return self._with_answers(rows, ["prediction"], self.fitted.schema.is_quantity)
        decided = self.decisions(rows, n_jobs=n_jobs)
        return decided if self.fitted.schema.is_quantity else self._labels.take(decided)

    @overload
    def predict_proba(self, rows: Data, *, n_jobs: int | None = ...) -> Floats: ...
    @overload
    def predict_proba(self, rows: SparkFrame, *, n_jobs: int | None = ...) -> Any: ...
    @documented()
    def predict_proba(
        self, rows: Data | SparkFrame, *, n_jobs: int | None = None
    ) -> Floats | SparkFrame:
        """(rows, classes): the probability of each of `classes`. On Spark, a column for each."""
        needs_classes(self.fitted, "Probabilities")
        if is_spark(rows):
            return self._with_answers(rows, [f"probability_{c}" for c in self.classes], shares=True)
        return self.answers(rows, n_jobs=n_jobs)

    def answers(self, rows: object, *, n_jobs: int | None = None) -> Floats:
        """What the model gives each row: (rows, classes) probabilities, or (rows, 1) numbers."""
        return self._run(Predictor.probabilities, rows, n_jobs)

    def decisions(self, rows: object, *, n_jobs: int | None = None) -> Array:
        """Each row's class, as its place in `classes`, or its number."""
        return self._run(Predictor.decisions, rows, n_jobs)

    def _run(
        self, job: Callable[[Predictor, Rows], Array], rows: object, n_jobs: int | None
    ) -> Array:
        predictor = self._predictor
        if n_jobs is not None:
            predictor = copy(predictor)  # other threads may be using it
            predictor.n_threads = thread_count(n_jobs)
        if type(rows) is np.ndarray and (rows.dtype, rows.shape[1:]) == self._plain_rows:
            return job(predictor, np.ascontiguousarray(rows))
        if not may_be_streamed(rows):
            return job(predictor, self.conformed(rows))
        with opened(rows, expected=self.columns, n_jobs=n_jobs) as table:
            if not isinstance(table, Source):
                return job(predictor, self.conformed(table))
            parts: list[Array] = []
            each_batch(
                table,
                "Predicting",
                lambda raw, _: parts.append(job(predictor, self.conformed(raw))),
            )
            return np.concatenate(parts) if parts else job(predictor, no_rows(self.fitted.schema))

    @documented()
    def apply(self, rows: Data) -> Ints:
        """The number of the node where each row ends: (rows,), or (rows, trees) for a forest.

        Nodes are numbered level by level, from 0 at the root. A row ends at a leaf, or at a test
        that has no branch for it: a blank or a new category, in ID3 and C4.5.
        """
        return self._predictor.leaves(self.conformed(in_memory("Finding leaves", rows)))

    @documented()
    def contributions(self, rows: Data, *, n_jobs: int | None = None) -> Floats:
        """(rows, columns + 1, classes): what each of `columns` adds to each probability.

        They are exact TreeSHAP values. The last is the base value, and with it they add up to
        `predict_proba`. For a quantity the last axis has one place, and they add up to `predict`.

        Examples
        --------
        >>> model = gt.train("example:penguins", "species")
        >>> model.contributions("example:penguins").shape
        (344, 8, 3)
        """
        table = self.conformed(in_memory("Computing contributions", rows))
        return self._contributions.of(table, thread_count(n_jobs))

    @documented()
    def why(self, rows: Data, *, n_jobs: int | None = None) -> list[str]:
        """Each row's path in words; in a forest, the vote and the columns that count most."""
        from gaintree.render.why import reasons

        rows = in_memory("Giving reasons", rows)
        return reasons(self._predictor, self.conformed(rows), thread_count(n_jobs))

    @public(
        rows="With the target's column, unless the `labels` are given.",
        weights="The column that says how much each row matters.",
        copies="The column that says how many rows each line stands for.",
    )
    def evaluate(
        self,
        rows: Data,
        labels: Sized | None = None,
        *,
        weights: str | None = None,
        copies: str | None = None,
        n_jobs: int | None = None,
        reading: ReadOptions = AS_FOUND,
        memory: Memory = None,
        query: str | None = None,
    ) -> Evaluation:
        """Score the model on new rows. For a tree, `leaves` has each one's old and new rate."""
        roles, counts = Roles(labels, weights=weights, copies=copies), self.fitted.class_counts
        with opened(rows, memory, query, reading, self.columns, n_jobs) as table:
            test = scores_on(table, self.fitted.schema, roles, reading, by_leaf=True)
            return Evaluation(**vars(test(Predictor(self.fitted, n_jobs), counts)))

    def conformed(self, rows: Any) -> Table:
        return conform(rows, self.fitted.schema, self._predictor.used, told=self._told)

    def _with_answers(self, frame: Any, names: list[str], shares: bool) -> SparkFrame:
        free = predictions.renamed(predictions.Sheet(names, []), frame.columns).names
        answered: SparkFrame = with_answers(frame, self._predictor, free, shares)
        return answered

    @public(
        format="text, j48, svg, png, dot, rules, sql, python or onnx. A file's name alone, as in "
        '`export("tree.svg")`, gives both the format and the path.',
        depth="Fold the tree below this depth (text, svg, png and dot).",
        style="How rules are written: as text, markdown, csv or json.",
        dialect="The SQL dialect: duckdb, sqlite, postgres and others.",
        table="Write a whole SELECT from this table, not just the expression (sql).",
        probabilities="Add each class's probability (sql).",
    )
    def export(
        self,
        format: str | None = None,
        path: PathLike | None = None,
        *,
        depth: int | None = None,
        style: RuleStyle | None = None,
        dialect: str | None = None,
        table: str | None = None,
        probabilities: bool | None = None,
    ) -> str | bytes | None:
        """The model as text, or as bytes for png and onnx, unless there is a `path` to write to."""
        options = {"depth": depth, "style": style, "dialect": dialect, "table": table}
        options |= {"probabilities": probabilities}
        if path is None and format is not None and format not in FORMATS and "." in str(format):
            format, path = None, format
        if path is None:
            return export(self.fitted, format, None, **options)
        check_output(path, self._source)
        write_file(path, export(self.fitted, format, path, **options))
        return None

    @documented()
    def save(self, path: PathLike) -> None:
        """Write the model as JSON, which `load` reads in this and every later release."""
        check_output(path, self._source)
        file.save(self.fitted, path)

    def __str__(self) -> str:
        return summary(self.fitted)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        if isinstance(self.fitted, Forest):
            return f"<pre>{escape(str(self))}</pre>"
        from gaintree.render.picture import for_notebook

        notes = "".join(f"<p>{escape(note)}</p>" for note in remarks(self.fitted))
        picture = for_notebook(self.fitted)
        # Without these two classes, a notebook would set a label such as $x$ as maths.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}<p>{escape(heading(self.fitted))}</p>{picture}{notes}</div>"

    def __reduce__(self) -> tuple[type["Model"], tuple[Tree | Forest]]:
        return Model, (self.fitted,)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.fitted)

    @cached_property
    def _contributions(self) -> Contributions:
        return Contributions(self._predictor)

    @cached_property
    def _plain_rows(self) -> tuple[type, tuple[int]] | None:
        """The type and shape of a row that needs no conversion, if the model has such rows."""
        schema = self.fitted.schema
        return (np.float64, (len(schema.attributes),)) if schema.is_all_numeric else None

    @cached_property
    def _labels(self) -> Array:
        return label_array(self.classes)


def label_array(labels: list[Label]) -> Array:
    """Numbers and truth values in NumPy's types; text, which those would trim, as objects."""
    types = set(map(type, labels))
    plain = types in ({bool}, {float}) or (
        types == {int} and all(abs(int(n)) < 2**63 for n in labels)
    )
    return np.array(labels, None if plain else object)


@public()
def train(
    data: Data | SparkFrame,
    target: Target = None,
    *,
    algorithm: Algorithm = "gaintree",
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
) -> Model:
    """Grow a tree or a forest. A setting that is None is left to the algorithm.

    A file, a glob or a DuckDB relation is streamed if it would not fit in `memory`. A Spark
    DataFrame is counted on its cluster.

    Examples
    --------
    >>> gt.train("example:penguins", "species", max_leaf_nodes=3).n_leaves
    3
    """
    arguments = dict(locals())
    options = checked(Options.among(arguments))
    with table_from(arguments, needs_memory(options)) as table:
        examples = prepared(table, arguments)
        options = with_validation(options, examples.schema, arguments)
        return Model(learn(examples, options), file_of(data))


@documented(path="A file that `Model.save` or `gaintree train -o` wrote.")
def load(path: PathLike) -> Model:
    """Read a saved model. The file is checked, and runs no code.

    Examples
    --------
    >>> gt.train("example:penguins", "species").save("model.json")
    >>> gt.load("model.json").classes
    ['Adelie', 'Chinstrap', 'Gentoo']
    """
    return Model(file.load(path))
