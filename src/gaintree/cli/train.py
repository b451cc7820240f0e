"""`gaintree train`."""

import sys
from typing import Annotated

from cyclopts import Parameter

from gaintree.api import model as api
from gaintree.api.export import format_named
from gaintree.cli.options import (
    COLUMNS,
    LEARNING,
    READING,
    SCALE,
    AlgorithmOption,
    ColumnGroup,
    File,
    Learning,
    Reading,
    Scale,
    keywords,
)
from gaintree.cli.output import destination, emit, format_of, show
from gaintree.errors import UsageError
from gaintree.learn.policy import policy_of
from gaintree.model.file import encode
from gaintree.model.tree import Tree
from gaintree.notices import notice
from gaintree.render.tree_text import summary

_TEXTBOOK_ROWS = 30


def train(
    file: File,
    /,
    *,
    algorithm: AlgorithmOption = "gaintree",
    output: Annotated[
        str | None,
        Parameter(name=["--output", "-o"], metavar="MODEL", help="Save the model, as JSON."),
    ] = None,
    columns: ColumnGroup = COLUMNS,
    learning: Learning = LEARNING,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Grow a tree or a forest, and print it.

    The numbers at the leaves count training rows. For accuracy, use `gaintree evaluate`.
    """
    path = destination(output, file, learning.prune_on)
    if path and (format := format_named(path)) not in (None, "rules", "text"):
        raise UsageError(
            f"train -o saves the model, not {format}. Save it as model.json, "
            f"then run: gaintree export model.json -o {path}"
        )
    format_of(path, ["json"], "json")
    options = keywords(columns, learning, scale)
    model = api.train(file, algorithm=algorithm, reading=reading.options(), **options)
    if output == "-":
        emit(encode(model.fitted).decode())
        return
    if path:
        model.save(path)  # before printing, which a closed pipe would end
    # A tree that is not saved, and is sent to a file or a pager, is wanted whole.
    show(summary(model.fitted, whole=not (path or sys.stdout.isatty())))
    sys.stdout.flush()
    if isinstance(model.fitted, Tree):
        point_to_textbook_tree(model.fitted)
    if path:
        notice(f"Saved the model as {path}.")


def point_to_textbook_tree(tree: Tree) -> None:
    if policy_of(tree.algorithm).cautious and tree.weight[0] <= _TEXTBOOK_ROWS:
        other = "cart" if tree.schema.is_quantity else "id3"
        advice = f"For a textbook's tree, use --algorithm {other}."
        notice(f"GainTree is cautious with so few rows. {advice}")
