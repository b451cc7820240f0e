"""`report`, and its result."""

from dataclasses import dataclass, replace
from html import escape
from numbers import Integral
from pathlib import Path

import numpy as np

from gaintree.api.inputs import (
    Arguments,
    file_of,
    table_from,
    with_validation,
)
from gaintree.api.parameters import Data, Names, PerRow, Target, public
from gaintree.count.budget import Memory
from gaintree.count.opening import Unstreamable
from gaintree.errors import DataError, UsageError
from gaintree.evaluation.folds import stratified
from gaintree.evaluation.segments import SegmentOptions, find_segments
from gaintree.evaluation.validation import cross_validate
from gaintree.files import PathLike, check_output, write_file
from gaintree.learn.fit import Growth, fit, fit_with_working
from gaintree.learn.options import Algorithm, Criterion, MaxFeatures, Options
from gaintree.learn.policy import checked, policy_of
from gaintree.model.tree import Forest
from gaintree.notices import Notice, hushed, notice
from gaintree.ranking.order import rank_examples
from gaintree.ranking.selection.choose import select_examples
from gaintree.ranking.selection.result import SelectedColumns
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render.report.omissions import omissions
from gaintree.render.report.page import Contents, page
from gaintree.render.report.personal import is_personal_file
from gaintree.render.report.privacy import Discreet, discreet
from gaintree.schema import Label, Schema
from gaintree.table.examples import Examples
from gaintree.table.memory import ColumnsInMemory
from gaintree.table.prepare import prepare
from gaintree.table.roles import ClassWeight, Cost, Ordinal, Roles

# Choosing columns would take longer than all the rest, so past so many rows times classes it is
# done on a sample.
_SEARCHED_CELLS, _LEAST_SEARCHED = 50_000, 2_000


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


@public(
    folds="The number of folds for cross-validation (10).",
    show="Columns to name in full, although they look personal or have rare values.",
    withhold="Columns to learn from without naming any of their values.",
)
def report(
    data: Data,
    target: Target = None,
    *,
    algorithm: Algorithm = "gaintree",
    folds: int | None = None,
    show: Names = (),
    withhold: Names = (),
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
    """The segments, the drivers, held-out scores and a model with its working, on one page.

    Values that may point to people are withheld. A notice lists them, and what text is shown.

    Examples
    --------
    >>> gt.report("example:penguins", "species").save("report.html")
    """
    arguments = dict(locals()) | {"class_weight": None}
    if not (folds is None or isinstance(folds, Integral)):
        raise UsageError(f"folds is a whole number, not {folds!r}.")
    options = checked(Options.among(arguments))
    segmenting = SegmentOptions(random_state=random_state, n_jobs=n_jobs, class_weight=class_weight)
    schema, table, left_out = _read(arguments)
    options = replace(with_validation(options, schema, arguments), root=root and table.called(root))
    source = file_of(data)
    html = page(_contents(table, left_out, _title(source), options, segmenting, folds))
    for sentence in table.told():
        notice(sentence)
    return Report(html, source)


def _read(arguments: Arguments) -> tuple[Schema, Discreet, list[str]]:
    """The schema with nothing withheld, the rows, and what was left out, in sentences."""
    said: list[Notice] = []
    try:
        with hushed() as said, table_from(arguments, Unstreamable("A report")) as opened:
            columns = ColumnsInMemory(opened, Roles.among(arguments), arguments["reading"])
    finally:
        for one in said:
            notice(*one.parts)
    raw, examples = columns.heading, prepare(columns, columns.roles)
    show, withhold = (
        [names] if isinstance(names, str) else [] if names is None else list(map(str, names))
        for names in (arguments["show"], arguments["withhold"])
    )
    raw.indices([name for name in show + withhold if name != examples.target.name])
    table = discreet(examples, raw.names, show, withhold)
    return examples.schema, table, list(omissions(raw, columns.roles, table, said))


def _title(source: PathLike | None) -> str:
    name = Path("" if source in (None, "-") else source or "").name.removeprefix("example:")
    return "" if is_personal_file(name) else name


def _contents(
    table: Discreet,
    left_out: list[str],
    title: str,
    options: Options,
    segmenting: SegmentOptions,
    folds: int | None,
) -> Contents:
    examples, class_weight, scores = table.examples, segmenting.class_weight, None
    learned = _learn(examples.with_class_weights(class_weight), options)
    found = find_segments(examples, segmenting)
    if examples.n_rows > 1:
        rounds = stratified(examples, folds, options.random_state or 0)
        scores = cross_validate(examples, options, rounds, class_weight)
    ranking, selected = rank_examples(examples), _sufficient(examples, options.n_jobs)
    return Contents(title, table, left_out, found, ranking, selected, learned, scores)


def _sufficient(examples: Examples, n_jobs: int | None) -> SelectedColumns | None:
    """The rest of the report does not need it, so a table that the search refuses goes without."""
    n_rows = max(_SEARCHED_CELLS // max(examples.n_classes - 1, 1), _LEAST_SEARCHED)
    if examples.n_rows > n_rows:
        drawn = np.random.default_rng(0).choice(examples.n_rows, n_rows, replace=False)
        examples = examples.take(np.sort(drawn))
    try:
        with hushed():
            return select_examples(examples, None, n_jobs)
    except DataError as error:
        notice(f"The report does not name the columns that suffice. {error}")
        return None


def _learn(examples: Examples, options: Options) -> Growth | Forest:
    if not policy_of(options.algorithm).family.bagged:
        return fit_with_working(examples, options)
    forest = fit(examples, options)
    assert isinstance(forest, Forest)
    return forest
