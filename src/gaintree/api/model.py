"""Training, and the model that results."""

import os
from collections.abc import Iterable
from copy import copy
from dataclasses import fields
from functools import cached_property
from html import escape
from typing import Any

import numpy as np

from gaintree.api.batches import each_batch, with_answers
from gaintree.api.export import FORMATS, export
from gaintree.arrays import Array, Floats
from gaintree.count.budget import Memory
from gaintree.count.opening import C45, in_memory, is_spark, may_be_streamed, opened
from gaintree.count.source import Source
from gaintree.errors import UsageError, suggest
from gaintree.files import PathLike, check_output, write_file
from gaintree.learn.fit import fit
from gaintree.learn.options import Algorithm, Options
from gaintree.learn.policy import settled
from gaintree.model import file
from gaintree.model.importance import importances
from gaintree.model.predict import Predictor
from gaintree.model.tree import Forest, Tree, most_probable
from gaintree.notices import Told
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render import predictions
from gaintree.render.tree_text import heading, summary
from gaintree.schema import Label
from gaintree.table.conform import conform
from gaintree.table.prepare import prepare
from gaintree.table.table import Table
from gaintree.table.weights import ClassWeight
from gaintree.threads import thread_count

OPTION_NAMES = [field.name for field in fields(Options)]


class Model:
    """A trained tree or forest, from `train` or `load`.

    Rows to predict may come in any form that `train` takes, or as one dict. Their columns are
    matched by name, and read as they were in training.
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
        return [attribute.name for attribute in self.fitted.schema.attributes]

    @property
    def classes(self) -> list[Label]:
        """In the order of the columns of `predict_proba`."""
        return list(self.fitted.schema.target.values)

    @property
    def n_leaves(self) -> int:
        return self.fitted.n_leaves

    @property
    def importances(self) -> dict[str, float]:
        """For each column, how much the model relies on it."""
        return dict(zip(self.columns, importances(self.fitted).tolist(), strict=True))

    @property
    def oob_accuracy(self) -> float | None:
        """A forest's accuracy when each row is predicted by the trees that did not see it."""
        return self.fitted.oob_accuracy if isinstance(self.fitted, Forest) else None

    def predict(self, rows: Any, *, n_jobs: int | None = None) -> Any:
        """The class of each row: an array or, for a Spark DataFrame, a `prediction` column."""
        if is_spark(rows):
            return self._with_answers(rows, ["prediction"], shares=False)
        probabilities = self.predict_proba(rows, n_jobs=n_jobs)
        labels: Array = self._labels[most_probable(probabilities, self.fitted.tie)]
        return labels

    def predict_proba(self, rows: Any, *, n_jobs: int | None = None) -> Any:
        """(rows, classes): the probability of each of `classes`. On Spark, a column for each."""
        predictor = self._predictor
        if n_jobs is not None:
            predictor = copy(predictor)  # other threads may be using it
            predictor.n_threads = thread_count(n_jobs)
        plain = type(rows) is np.ndarray and rows.dtype == np.float64
        if plain and rows.shape[1:] == self._shape_of_numbers:
            return predictor.probabilities_of_numbers(np.ascontiguousarray(rows))
        if is_spark(rows):
            return self._with_answers(rows, [f"probability_{c}" for c in self.classes], shares=True)
        if not may_be_streamed(rows):
            return self._probabilities(predictor, rows)
        with opened(rows, expected=self.columns, n_jobs=n_jobs) as table:
            if not isinstance(table, Source):
                return self._probabilities(predictor, table)
            parts = [np.empty((0, len(self.classes)))]
            each_batch(
                table,
                "Predicting",
                lambda raw, _: parts.append(self._probabilities(predictor, raw)),
            )
            return np.concatenate(parts)

    def why(self, rows: Any) -> list[str]:
        """Each row's path in words, with the counts at its leaf; in a forest, the trees' vote."""
        from gaintree.render.why import reasons

        rows = in_memory("Giving reasons", rows)
        return reasons(self._predictor, self._conformed(rows))

    def _probabilities(self, predictor: Predictor, rows: Any) -> Floats:
        return predictor.probabilities(self._conformed(rows))

    def _conformed(self, rows: Any) -> Table:
        return conform(rows, self.fitted.schema, self._predictor.used, told=self._told)

    def _with_answers(self, frame: Any, names: list[str], shares: bool) -> Any:
        free = predictions.renamed(predictions.Cells(names, []), frame.columns).names
        return with_answers(frame, self._predictor, free, shares)

    def export(
        self, format: str | None = None, path: PathLike | None = None, **options: Any
    ) -> Any:
        """The model as text, j48, svg, png, dot, rules, sql, python or onnx.

        It is returned, as bytes for png and onnx, unless there is a `path` to write it to.
        A file's name alone, as in `export("tree.svg")`, gives both the format and the path.
        """
        if path is None and format is not None and format not in FORMATS and "." in str(format):
            format, path = None, format
        if path is None:
            return export(self.fitted, format, None, **options)
        check_output(path, self._source)
        return write_file(path, export(self.fitted, format, path, **options))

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
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.fitted.notes)
        picture = self.export("svg").replace("<svg ", '<svg style="max-width:100%;height:auto" ', 1)
        # Without these two classes, a notebook would set a label such as $x$ as maths.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}<p>{escape(heading(self.fitted))}</p>{picture}{notes}</div>"

    def __reduce__(self) -> tuple[type["Model"], tuple[Tree | Forest]]:
        return Model, (self.fitted,)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.fitted)

    @cached_property
    def _shape_of_numbers(self) -> tuple[int] | None:
        """The shape of a row that needs no conversion, if the model has such rows."""
        attributes = self.fitted.schema.attributes
        return (len(attributes),) if all(a.kind == "numeric" for a in attributes) else None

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


def train(
    data: Any,
    target: Any = None,
    *,
    algorithm: Algorithm = "gaintree",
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
) -> Model:
    """Grow a tree or a forest.

    `data` is a path, a Table, a frame, a dict of lists or an array. `target` is a column's name
    or the labels, and `weights` a column's name or the weights.

    `algorithm` is "gaintree", "id3", "c45", "cart" or "forest". The `options` are max_depth,
    min_samples_leaf, max_leaf_nodes, confidence, prune, criterion, ccp_alpha, n_estimators,
    max_features, random_state and n_jobs, for the algorithms that have them.

    A file, a glob, a DuckDB relation or a `query` on a DuckDB file is streamed if it would not fit
    in `memory` ("4GB"). A Spark DataFrame is counted on its cluster.
    """
    settings = learning_options(algorithm, options)
    roles: dict[str, Any] = {"ignore": ignore, "keep": keep, "nominal": nominal, "numeric": numeric}
    roles |= {"weights": weights, "class_weight": class_weight}
    expected = [target] if isinstance(target, str) else []
    unstreamable = C45 if settled(settings).algorithm == "c45" else None
    with opened(data, memory, query, reading, expected, settings.n_jobs, unstreamable) as table:
        if isinstance(table, Source):
            from gaintree.count.examples import prepare_streamed
            from gaintree.learn.streamed import fit_streamed

            fitted = fit_streamed(prepare_streamed(table, target, **roles), settings)
        else:
            fitted = fit(prepare(table, target, reading=reading, **roles), settings)
    return Model(fitted, data if isinstance(data, str | os.PathLike) else None)


def load(path: PathLike) -> Model:
    """Read a saved model. The file is checked, and runs no code."""
    return Model(file.load(path))


def learning_options(algorithm: Algorithm, options: dict[str, Any]) -> Options:
    for name in options:
        if name in vars(AS_FOUND):
            raise UsageError(f"{name} is an option of gt.read_table. Pass the table that it gives.")
        if name not in OPTION_NAMES:
            raise UsageError(f"There is no option {name!r}.{suggest(name, OPTION_NAMES)}")
    return Options(algorithm, **options)
