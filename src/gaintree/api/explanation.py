"""`explain`, and its result."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace
from datetime import date
from numbers import Integral
from typing import Any, get_args

from gaintree.api.inputs import (
    examples_in_memory,
    file_of,
    with_validation,
)
from gaintree.api.parameters import Data, Names, PerRow, Target, documented, public
from gaintree.api.tabular import check_layout
from gaintree.count.budget import Memory
from gaintree.errors import UsageError, suggest
from gaintree.explanation.check import checked, step_named
from gaintree.explanation.counts import explain_counts
from gaintree.explanation.growth import explain_growth
from gaintree.explanation.node import explain_node, with_identifiers_by_value
from gaintree.explanation.steps import measure_showing
from gaintree.explanation.together import check_together, explain_together
from gaintree.explanation.where import Where, read_where
from gaintree.explanation.working import EVERYTHING, Detail, WorkedMeasure, Working
from gaintree.files import PathLike, check_output, write_file
from gaintree.learn.options import Algorithm, Criterion, MaxFeatures, Options
from gaintree.ranking.joint.given import column_list
from gaintree.ranking.options import measure_names
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render.working import DIGITS, WorkingFormat, notebook_html, render
from gaintree.schema import Label
from gaintree.table.examples import Examples
from gaintree.table.roles import ClassWeight, Cost, Ordinal, Roles

_SPELLINGS = {
    "gain": "information_gain entropy mutual_information",
    "gini": "gini_gain",
    "error": "error_reduction misclassification misclassification_error",
    "chi_square": "chi2 chi_squared chisquare",
    "variance": "variance_reduction squared_error mse",
    "sd": "sd_reduction sdr std standard_deviation standard_deviation_reduction",
}
_OTHER_NAMES = {other: name for name, others in _SPELLINGS.items() for other in others.split()}
_OF_QUANTITIES: tuple[WorkedMeasure, ...] = ("variance", "sd")


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Working):
    """Worked steps, which show themselves in a terminal and in a notebook."""

    digits: int = DIGITS
    source: PathLike | None = None  # the file of rows, which nothing may overwrite

    @property
    def winner(self) -> str | None:
        """The best column at the first node, if any can divide its rows."""
        split = self.nodes[0].winner
        return split.name if split else None

    @documented(format="text, markdown, latex, html or json.")
    def export(self, format: WorkingFormat = "text", path: PathLike | None = None) -> str:
        """The working as text, markdown, latex, html or json, also written to any `path`."""
        if format not in (formats := get_args(WorkingFormat)):
            hint = suggest(str(format), formats)
            raise UsageError(f"The formats are {', '.join(formats)}, not {format!r}.{hint}")
        content = render(self, format, self.digits)
        if path is not None:
            check_output(path, self.source)
            write_file(path, content.removesuffix("\n") + "\n")
        return content

    def __repr__(self) -> str:
        return self.export()

    def _repr_html_(self) -> str:
        return notebook_html(self, self.digits)


@public(
    counts="In place of a table, one set's class counts or each branch's, as in \"2,3 4,0 3,2\". "
    "They may be shares, fractions or percentages.",
    parent="The class counts that the branches of `counts` must add up to.",
    by='The measure, or several: "gain", "gain_ratio", "gini", "error", "adjusted_gain" or '
    '"chi_square"; for a quantity, "variance" or "sd".',
    attribute="Work out this column only.",
    threshold="Cut that column here, and not at its best threshold.",
    where='Only the rows that meet this: "Outlook=Sunny", a list of such, or a dict.',
    check="A hand-worked figure for the attribute or, without one, for the entropy. Any "
    'step may be named, as in "remainder=0.694" or "Sunny=0.971".',
    pairs="Work out what pairs of columns gain together beyond what they gain apart.",
    given="Work out what each column adds to these: its conditional gain.",
    tree="Show the whole growth of a tree, and its pruning. Naming an `algorithm` does so too.",
    depth="Explain the tree to this depth. None is as deep as 20 steps allow.",
    all="Cut no list of columns, values, thresholds or nodes short.",
)
def explain(
    data: Data | None = None,
    target: Target = None,
    *,
    counts: str | Sized | None = None,
    parent: str | Sized | None = None,
    by: str | Sequence[str] | None = None,
    attribute: str | None = None,
    threshold: str | float | date | None = None,
    where: Where = (),
    check: str | float | None = None,
    pairs: bool = False,
    given: Names = (),
    tree: bool = False,
    algorithm: Algorithm | None = None,
    depth: int | None = None,
    all: bool = False,
    digits: int = DIGITS,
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
) -> Explanation:
    """Show the working: the entropy, each column's gain, and the winner.

    Examples
    --------
    >>> gt.explain("example:play_tennis", "PlayTennis").winner
    'Outlook'
    >>> gt.explain(counts="2,3 4,0 3,2", check=0.247).check.correct
    True
    """
    arguments = dict(locals())
    check_layout(None, digits)
    settings = Options.among(arguments)
    options = {name: value for name, value in vars(settings).items() if name != "algorithm"}
    tree, asked = tree or algorithm is not None, _measures(by, check)
    of_node = {"by": by, "attribute": attribute, "threshold": threshold, "check": check}
    _check_mix(data, counts, tree, of_node, {"depth": depth, **options}, bool(where))
    if parent is not None and counts is None:
        raise UsageError("--parent is for --counts.")
    detail = Detail(EVERYTHING, EVERYTHING, EVERYTHING) if all else Detail()
    if pairs or column_list(given):
        check_together(arguments | {"tree": tree})
        examples = examples_in_memory("An explanation", arguments)
        working = explain_together(examples, column_list(given), detail, attribute)
    elif counts is not None:
        working = explain_counts(counts, _suited(asked, None), detail, parent)
    else:
        examples = examples_in_memory("An explanation", arguments)
        filters = read_where(examples, where)
        if tree:
            depth = EVERYTHING if all and depth is None else depth
            settings = with_validation(settings, examples.schema, arguments)
            working = explain_growth(examples, settings, detail, depth, filters)
        else:
            names = [str(attribute)] if attribute is not None else None if check is None else []
            cut = None if threshold is None else str(threshold)
            if cut is None:
                examples = with_identifiers_by_value(examples, Roles.among(arguments).numeric)
            working = explain_node(examples, _suited(asked, examples), detail, filters, names, cut)
            beside = (replace(other, compared_only=not asked) for other in working.beside)
            working = replace(working, beside=tuple(beside))
    if check is not None:
        working = checked(working, check)
    return Explanation(**vars(working), digits=int(digits), source=file_of(data))


def _measures(by: object, check: str | float | None = None) -> list[WorkedMeasure]:
    """Those that are named, or else one whose working has the step that is to be checked."""
    if by:
        return list(dict.fromkeys(map(_measure, measure_names(by))))
    showing = None if check is None else measure_showing(step_named(check))
    return [showing] if showing else []


def _suited(asked: list[WorkedMeasure], examples: Examples | None) -> Sequence[WorkedMeasure]:
    of_quantity = examples is not None and examples.schema.is_quantity
    for by in asked:
        if of_quantity and by not in _OF_QUANTITIES:
            raise UsageError(
                f"{by} is for classes, and the target is a quantity. Give --by variance or sd; "
                "or, if its values are classes, name it in --nominal."
            )
        if by in _OF_QUANTITIES and not of_quantity:
            raise UsageError(
                f"{by} is for a table whose target is a quantity. If this one is, name it in "
                "--numeric."
            )
    return asked or (_OF_QUANTITIES if of_quantity else ("gain",))


def _measure(name: str) -> WorkedMeasure:
    measures: tuple[WorkedMeasure, ...] = get_args(WorkedMeasure)
    for measure in measures:
        if measure == _OTHER_NAMES.get(name, name):
            return measure
    hint = suggest(name, measures)
    raise UsageError(f"'by' is one of {', '.join(measures)}, not {name!r}.{hint}")


def _check_mix(
    data: Any,
    counts: Any,
    tree: bool,
    of_node: dict[str, Any],
    of_tree: dict[str, Any],
    filtered: bool,
) -> None:
    """Refuse options that would otherwise be ignored."""
    given = [name for name, value in (of_node | of_tree).items() if value is not None]
    if (data is None) == (counts is None):
        raise UsageError('Give either a table or counts, as in --counts "2,3 4,0 3,2".')
    if counts is not None and (tree or filtered or {"attribute", "threshold"} & set(given)):
        raise UsageError("Counts have no columns: --tree, --where and --attribute need a table.")
    if tree and "by" in given:
        raise UsageError(
            "In a tree the algorithm sets the measure. In place of --by, give --algorithm id3 "
            "(gain), c45 (gain ratio) or cart (Gini, or another --criterion)."
        )
    for name in given:
        if name in (of_node if tree else of_tree) and name != "n_jobs":
            option = "--" + name.replace("_", "-")
            raise UsageError(
                f"{option} is for one node, not --tree." if tree else f"{option} needs --tree."
            )
    if "threshold" in given and (
        "attribute" not in given or "adjusted_gain" in _measures(of_node["by"])
    ):
        raise UsageError("--threshold needs --attribute, and does not apply to adjusted gain.")
    depth = of_tree["depth"]
    if depth is not None and not (isinstance(depth, Integral) and int(depth) >= 0):
        raise UsageError(f"depth is a whole number from 0, not {depth!r}.")
