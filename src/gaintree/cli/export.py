"""`gaintree export`."""

from typing import Annotated

from cyclopts import Parameter

from gaintree.api import export as api
from gaintree.cli.options import ModelFile, Output
from gaintree.cli.output import destination, emit
from gaintree.model.file import load
from gaintree.render.rules import RuleStyle


def export(
    model: ModelFile,
    /,
    *,
    format: Annotated[api.FormatName | None, Parameter(alias="-f")] = None,
    output: Output = None,
    depth: int | None = None,
    style: RuleStyle | None = None,
    dialect: Annotated[str | None, Parameter(metavar="NAME")] = None,
    table: Annotated[str | None, Parameter(metavar="NAME")] = None,
    probabilities: bool | None = None,
) -> None:
    """Write a model as text, a picture, rules, SQL, Python or ONNX.

    Parameters
    ----------
    format
        Without it, the one that the name given to -o asks for, or text.
    depth
        Fold the tree below this depth (text, svg, png, dot).
    style
        How rules are written. Without it, as the name given to -o asks, or as text.
    dialect
        The SQL dialect: duckdb (the default), sqlite, postgres and others.
    table
        Write a whole SELECT from this table, not just the expression (sql).
    probabilities
        Add each class's probability (sql).
    """
    path = destination(output, model)
    content = api.export(
        load(model),
        format,
        path,
        depth=depth,
        style=style,
        dialect=dialect,
        table=table,
        probabilities=probabilities,
    )
    emit(content, path)
