"""`report`, and its result."""

from dataclasses import dataclass
from html import escape
from numbers import Integral
from pathlib import Path

from gaintree.api.inputs import (
    examples_in_memory,
    file_of,
    with_validation,
)
from gaintree.api.parameters import Data, Names, PerRow, Target, public
from gaintree.count.budget import Memory
from gaintree.errors import UsageError
from gaintree.evaluation.folds import stratified
from gaintree.evaluation.validation import cross_validate
from gaintree.files import PathLike, check_output, write_file
from gaintree.learn.fit import Growth, fit, fit_with_working
from gaintree.learn.options import Algorithm, Criterion, MaxFeatures, Options
from gaintree.learn.policy import checked, policy_of
from gaintree.model.tree import Forest
from gaintree.ranking.order import rank_examples
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render.report.page import Contents, page
from gaintree.render.report.privacy import discreet
from gaintree.schema import Label
from gaintree.table.examples import Examples
from gaintree.table.roles import ClassWeight, Cost, Ordinal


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


@public(folds="The number of folds for cross-validation (10).")
def report(
    data: Data,
    target: Target = None,
    *,
    algorithm: Algorithm = "gaintree",
    folds: int | None = None,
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
) -> Report:
    """The columns, their ranking, a model with its working, and its accuracy, on one page.

    Examples
    --------
    >>> gt.report("example:penguins", "species").save("report.html")
    """
    arguments = dict(locals()) | {"class_weight": None}
    if not (folds is None or isinstance(folds, Integral)):
        raise UsageError(f"folds is a whole number, not {folds!r}.")
    options = checked(Options.among(arguments))
    given = examples_in_memory("A report", arguments)
    table, options = discreet(given), with_validation(options, given.schema, arguments)
    examples, source, scores = table.examples, file_of(data), None
    if examples.n_rows > 1:
        rounds = stratified(examples, folds, random_state or 0)
        scores = cross_validate(examples, options, rounds, class_weight)
    name = "" if source in (None, "-") else Path(source or "").name.removeprefix("example:")
    learned = _learn(examples.with_class_weights(class_weight), options)
    return Report(page(Contents(name, table, rank_examples(examples), learned, scores)), source)


def _learn(examples: Examples, options: Options) -> Growth | Forest:
    if not policy_of(options.algorithm).family.bagged:
        return fit_with_working(examples, options)
    forest = fit(examples, options)
    assert isinstance(forest, Forest)
    return forest
