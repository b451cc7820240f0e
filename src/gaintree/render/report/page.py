"""The report as one HTML file that needs nothing else."""

import base64
import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined, Template
from msgspec import structs

from gaintree.evaluation.scores import HeldOutScores
from gaintree.learn.fit import Growth
from gaintree.model.tree import Forest, Tree
from gaintree.ranking.result import RankedColumns
from gaintree.render import ranking
from gaintree.render.document.html import STYLE, fragment
from gaintree.render.evaluation import method
from gaintree.render.picture.colours import amount
from gaintree.render.picture.drawing import draw
from gaintree.render.picture.lettering import shortened, visible
from gaintree.render.report.columns import summaries
from gaintree.render.report.outline import BAR, anchor, outline
from gaintree.render.report.privacy import LEAST_ROWS, Discreet
from gaintree.render.report.workings import Workings, workings
from gaintree.render.terminal import plural
from gaintree.render.tree_text import heading, importance

_FOLDER = Path(__file__).parent
_PICTURE_ROOM = (1550, 900)
_MOST_RANKED = 40
_MOST_COLUMNS = 200
_WIDEST_MATRIX = 26


@dataclass(frozen=True)
class Contents:
    """All of it comes from `table.examples`, which lacks the values that are withheld."""

    source: str  # a file's name without its folder, or nothing
    table: Discreet
    ranking: RankedColumns
    learned: Growth | Forest
    evaluation: HeldOutScores | None  # None for a table of one row


def page(contents: Contents) -> str:
    table, evaluation, script = contents.table, contents.evaluation, _asset("page.js")
    examples = table.examples
    n_features = len(examples.features.attributes)
    n_columns = 1 + n_features + len(examples.identifiers.names if examples.identifiers else ())
    weight, rows = float(examples.class_counts().sum()), plural(examples.n_rows, "row")
    if round(weight) != examples.n_rows:
        rows += f" that count as {amount(weight)}"
    classes = plural(len(np.unique(examples.labels)), "class", "classes")
    return _template().render(
        _model(contents),
        source=contents.source,
        target=examples.target.name,
        size=f"{rows}, {plural(n_columns, 'column')}, {classes}",
        ranking=fragment(
            ranking.blocks(_without_thresholds(contents.ranking, table.withheld), _MOST_RANKED)
        ),
        evaluation=evaluation,
        method=evaluation and method(evaluation),
        widest_matrix=_WIDEST_MATRIX,
        columns=list(islice(summaries(table), _MOST_COLUMNS)),
        n_features=n_features,
        n_columns=n_columns,
        least_rows=LEAST_ROWS if table.pools_rare else None,
        version=version("gaintree"),
        style=_asset("page.css") + STYLE,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _model(contents: Contents) -> Mapping[str, Any]:
    """The template's variables for the tree, or for a forest and its first tree."""
    learned = contents.learned
    model: Tree | Forest = learned.tree if isinstance(learned, Growth) else learned
    tree = model.trees[0] if isinstance(model, Forest) else model
    lines, picture = outline(tree), draw(tree, room=_PICTURE_ROOM)
    boxes = [line.box for line in lines]
    worked = workings(contents.table, learned, boxes) if isinstance(learned, Growth) else Workings()
    remarks = [worked.remark] if worked.remark else []
    if any(box.kind == "folded" for box in boxes):
        depth = max(box.depth for box in boxes)
        remarks.append(f"The tree is listed to depth {depth}, of {tree.depth:,}.")
    forest = model if isinstance(model, Forest) else None
    leaves = plural(tree.n_leaves, "leaf", "leaves")
    return {
        "algorithm": model.family.title,
        "heading": heading(model),
        "extent": plural(len(forest.trees), "tree") if forest else leaves,
        "notes": model.notes,
        "forest": forest,
        "importances": _importances(forest) if forest else [],
        "picture": picture.svg(lambda box: f"#{anchor(box)}"),
        "picture_width": picture.width,
        "lines": lines,
        "bar": BAR,
        "workings": worked.nodes,
        "rule": worked.rule,
        "remarks": remarks,
    }


def _importances(forest: Forest) -> list[tuple[str, str, float]]:
    """Each column's name, its points, and the length of its bar."""
    if (losses := forest.importances) is None:
        return []
    lengths = losses.clip(0) / (losses.max(initial=0) or 1)
    return [
        (forest.schema.attributes[j].name, importance(forest, j), lengths[j])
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
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "amount": amount,
        "percent": lambda share: "–" if math.isnan(share) else f"{share:.1%}",
        "shortened": shortened,
        "visible": lambda text: visible(str(text)),
    }
    return environment.from_string(_asset("page.html"))


def _asset(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")
