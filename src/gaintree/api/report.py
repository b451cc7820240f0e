"""`report`, and its result."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from numbers import Integral
from pathlib import Path
from typing import Any

from gaintree.api.model import learning_options
from gaintree.count.budget import Memory
from gaintree.count.opening import in_memory
from gaintree.errors import UsageError
from gaintree.evaluation.held_out import cross_validate
from gaintree.files import PathLike, check_output, write_file
from gaintree.learn.fit import Growth, fit, fit_with_working
from gaintree.learn.options import Algorithm, Options
from gaintree.learn.policy import settled
from gaintree.model.tree import Forest
from gaintree.ranking.order import rank_examples
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render.report.page import Findings, page
from gaintree.render.report.privacy import discreet
from gaintree.table.prepare import prepare
from gaintree.table.table import Examples


@dataclass(frozen=True, repr=False)
class Report:
    """One HTML page that works offline."""

    html: str
    _source: PathLike | None = None  # the file of rows, which nothing may overwrite

    def save(self, path: PathLike) -> None:
        check_output(path, self._source)
        write_file(path, self.html)

    def __repr__(self) -> str:
        return "<Report: write it with .save('report.html')>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        frame = 'title="Report" sandbox="allow-scripts" style="width:100%;height:44em;border:0"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'


def report(
    data: Any,
    target: Any = None,
    *,
    algorithm: Algorithm = "gaintree",
    folds: int | None = None,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    nominal: Iterable[str] = (),
    numeric: Iterable[str] = (),
    weights: Any = None,
    reading: ReadOptions = AS_FOUND,
    memory: Memory = None,
    query: str | None = None,
    **options: Any,
) -> Report:
    """The columns, their ranking, a model with its working, and its accuracy, on one page.

    `folds` is the number of folds for cross-validation (10). The rest is as for `train`.
    The page holds counts: it names no identifier's values, nor a large table's rare ones.
    """
    if not (folds is None or isinstance(folds, Integral)):
        raise UsageError(f"folds is a whole number, not {folds!r}.")
    settings = learning_options(algorithm, options)
    settled(settings)
    table = discreet(
        prepare(
            in_memory("A report", data, memory, query, reading, target),
            target,
            ignore=ignore,
            keep=keep,
            nominal=nominal,
            numeric=numeric,
            weights=weights,
            reading=reading,
        )
    )
    examples, source = table.examples, data if isinstance(data, str | os.PathLike) else None
    evaluation = cross_validate(examples, settings, folds) if examples.n_rows > 1 else None
    name = "" if source in (None, "-") else Path(source or "").name.removeprefix("example:")
    findings = Findings(
        name, table, rank_examples(examples), _learn(examples, settings), evaluation
    )
    return Report(page(findings), source)


def _learn(examples: Examples, options: Options) -> Growth | Forest:
    if options.algorithm != "forest":
        return fit_with_working(examples, options)
    forest = fit(examples, options)
    assert isinstance(forest, Forest)
    return forest
