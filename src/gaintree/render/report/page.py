"""The report as one HTML file that needs nothing else."""

import base64
import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from msgspec import structs

from gaintree.evaluation.scores import HeldOutScores
from gaintree.evaluation.segments import Segmentation
from gaintree.learn.fit import Growth
from gaintree.model.tree import Forest, Tree
from gaintree.ranking.result import LEAK, RankedColumns
from gaintree.ranking.selection.result import SelectedColumns
from gaintree.render import evaluation, ranking, segments, tree_text
from gaintree.render.document.html import STYLE, fragment
from gaintree.render.picture.colours import amount
from gaintree.render.picture.drawing import LEAST_SCALE, draw
from gaintree.render.picture.lettering import shortened, visible
from gaintree.render.report.columns import summaries
from gaintree.render.report.drivers import drivers
from gaintree.render.report.outline import BAR, anchor, outline
from gaintree.render.report.privacy import LEAST_ROWS, Discreet
from gaintree.render.report.workings import Workings, workings
from gaintree.render.terminal import plural

_FOLDER = Path(__file__).parent
_PICTURE_ROOM = (1250, 900)  # a wider one could not be read on paper
_MOST_RANKED = 40
_MOST_COLUMNS = 200
_WIDEST_MATRIX = 26


@dataclass(frozen=True)
class Contents:
    """All of it comes from `table.examples`, which lacks the values that are withheld."""

    source: str  # a file's name without its folder, or nothing
    table: Discreet
    left_out: list[str]  # sentences
    segments: Segmentation
    ranking: RankedColumns
    selected: SelectedColumns | None  # None where the table allows no search
    learned: Growth | Forest
    scores: HeldOutScores | None  # None for a table of one row


def page(contents: Contents) -> str:
    table, script = contents.table, _asset("page.js")
    examples = table.examples
    n_features = len(examples.features.attributes)
    n_columns = 1 + n_features + len(examples.identifiers.names if examples.identifiers else ())
    weight, rows = float(examples.class_counts().sum()), plural(examples.n_rows, "row")
    if round(weight) != examples.n_rows:
        rows += f" that count as {amount(weight)}"
    size = [rows, plural(n_columns, "column")]
    if not examples.schema.is_quantity:
        size.append(plural(len(np.unique(examples.labels)), "class", "classes"))
    return _template().render(
        {**_answer(contents), **_scores(contents.scores), **_model(contents)},
        source=contents.source,
        target=examples.target.name,
        is_quantity=examples.schema.is_quantity,
        is_weighted=examples.is_uneven,
        size=", ".join(size),
        left_out=contents.left_out,
        columns=list(islice(summaries(table), _MOST_COLUMNS)),
        n_features=n_features,
        n_columns=n_columns,
        withheld=list(map(table.called, table.withheld)),
        thinned=list(map(table.called, table.thinned)),
        n_aliases=len(table.aliases),
        least_rows=LEAST_ROWS,
        version=version("gaintree"),
        least_scale=LEAST_SCALE,
        style=STYLE + _asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _answer(contents: Contents) -> Mapping[str, Any]:
    """The template's variables for the segments and the drivers."""
    found, ranked, table = contents.segments, contents.ranking, contents.table
    listed, selected = list(drivers(table, ranked)), contents.selected
    levels = [level.figures.rate for driver in listed for level in driver.levels]
    return {
        "segments": found,
        "segment_figures": segments.figures(found),
        "segment_remarks": segments.remarks(found),
        "segment_scale": _Scale.of(segment.rate for segment in found),
        "is_confirmed": segments.is_confirmed(found, found[0]),
        "level": partial(segments.level, found),
        "drivers": listed,
        "driver_scale": _Scale.of(levels),
        "leaks": [column.name for column in ranked if LEAK in column.note],
        "unnamed_drivers": [c.name for c in ranked if c.beats_chance and c.name in table.unnamed],
        "selected": selected if selected is not None and len(selected) else None,
        "ranking": fragment(
            ranking.blocks(_without_thresholds(ranked, table.unnamed), _MOST_RANKED)
        ),
    }


@dataclass(frozen=True)
class _Scale:
    """For bars that start at 0, and go left if they are below it."""

    low: float
    high: float

    @classmethod
    def of(cls, values: Iterable[float]) -> "_Scale":
        every = [0.0, *values]
        return cls(min(every), max(every))

    def place(self, value: float) -> str:
        return f"{(value - self.low) / (self.high - self.low or 1):.1%}"

    def bar(self, value: float) -> str:
        return f"left:{self.place(min(value, 0))};width:{self.place(self.low + abs(value))}"


def _scores(scores: HeldOutScores | None) -> Mapping[str, Any]:
    if scores is None:
        return {"scores": None}
    figures = evaluation.scores_of(scores)
    # The page is about ranking, so that comes first even where no class is rare.
    figures.sort(key=lambda figure: figure[0] != "AUC" or math.isnan(scores.auc))
    tenths = scores.tenths if evaluation.shows_tenths(scores) else ()
    return {
        "scores": scores,
        "method": evaluation.method(scores),
        "score_figures": figures,
        "score_remarks": list(evaluation.remarks(scores, "gaintree evaluate --time")),
        "tenths": tenths,
        "lift_scale": _Scale.of(tenth.lift for tenth in tenths),
        "widest_matrix": _WIDEST_MATRIX,
    }


def _model(contents: Contents) -> Mapping[str, Any]:
    """The template's variables for the tree, or for a forest and its first tree."""
    learned = contents.learned
    model: Tree | Forest = learned.tree if isinstance(learned, Growth) else learned
    tree = model.members[0]
    lines, picture = outline(tree), draw(tree, room=_PICTURE_ROOM)
    boxes = [line.box for line in lines]
    worked = workings(contents.table, learned, boxes) if isinstance(learned, Growth) else Workings()
    remarks, depth = [worked.remark] if worked.remark else [], max(box.depth for box in boxes)
    if any(box.kind == "folded" for box in boxes):
        remarks.append(
            f"The tree is too large for a page, and is listed to depth {depth}, of {tree.depth:,}. "
            "gaintree export writes all of it."
        )
    forest = model if isinstance(model, Forest) else None
    return {
        "heading": tree_text.heading(model),
        "notes": tree_text.remarks(model),
        "forest": forest,
        "out_of_bag": forest and forest.oob_accuracy is not None and tree_text.out_of_bag(forest),
        "importances": _importances(forest) if forest else [],
        "importance_is": forest and tree_text.IMPORTANCE[forest.importance_by],
        "picture": picture.svg(lambda box: f"#{anchor(box)}"),
        "picture_width": picture.width,
        "fits_paper": picture.width <= _PICTURE_ROOM[0],
        "lines": lines,
        "depth": depth,
        "bar": BAR,
        "workings": worked.nodes,
        "rule": worked.rule,
        "remarks": remarks,
    }


def _importances(forest: Forest) -> list[tuple[str, str, float]]:
    """Each column's name, its figure, and the length of its bar."""
    if (losses := forest.importances) is None:
        return []
    lengths = losses.clip(0) / (losses.max(initial=0) or 1)
    return [
        (forest.schema.attributes[j].name, tree_text.importance(forest, j), lengths[j])
        for j in np.argsort(-losses, kind="stable")[:_MOST_RANKED]
    ]


def _without_thresholds(ranking: RankedColumns, withheld: frozenset[str]) -> RankedColumns:
    columns = (
        structs.replace(column, threshold=None, cuts=()) if column.name in withheld else column
        for column in ranking
    )
    return replace(ranking, attributes=tuple(columns))


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "amount": amount,
        "percent": lambda share: "–" if math.isnan(share) else f"{share:.1%}",
        "plural": plural,
        "shortened": shortened,
        "visible": lambda text: visible(str(text)),
    }
    return environment.get_template("page.html")


def _asset(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")
