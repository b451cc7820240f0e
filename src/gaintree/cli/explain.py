"""`gaintree explain`."""

from typing import Annotated, get_args

from cyclopts import Parameter

from gaintree.api import explanation as api
from gaintree.cli.options import (
    COLUMNS,
    LEARNING,
    READING,
    SCALE,
    ColumnGroup,
    Learning,
    NameList,
    Output,
    Reading,
    Scale,
    keywords,
    one_algorithm,
)
from gaintree.cli.output import destination, emit, format_of, show
from gaintree.cli.train import point_to_textbook_tree
from gaintree.learn.options import Algorithm
from gaintree.render.working import DIGITS, WorkingFormat


def explain(
    file: str | None = None,
    /,
    *,
    counts: Annotated[str | None, Parameter(metavar="COUNTS")] = None,
    parent: Annotated[str | None, Parameter(metavar="COUNTS")] = None,
    by: Annotated[str | None, Parameter(metavar="MEASURE")] = None,
    attribute: Annotated[str | None, Parameter(metavar="NAME")] = None,
    threshold: Annotated[str | None, Parameter(metavar="NUMBER")] = None,
    where: Annotated[tuple[str, ...], Parameter(metavar="CONDITION", show_default=False)] = (),
    check: Annotated[str | None, Parameter(metavar="NUMBER")] = None,
    pairs: Annotated[bool, Parameter(show_default=False)] = False,
    given: NameList = (),
    tree: Annotated[bool, Parameter(show_default=False)] = False,
    algorithm: Annotated[
        Algorithm | None,
        Parameter(alias="-a", converter=one_algorithm, show_choices=False, metavar="NAME"),
    ] = None,
    depth: int | None = None,
    all: Annotated[bool, Parameter(show_default=False)] = False,
    digits: int = DIGITS,
    format: Annotated[WorkingFormat | None, Parameter(alias="-f")] = None,
    output: Output = None,
    columns: ColumnGroup = COLUMNS,
    learning: Learning = LEARNING,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Show the working: the entropy, each column's gain, and the winner.

    Parameters
    ----------
    file
        A table: a file, - for standard input, example:penguins or example:play_tennis.
    counts
        In place of a table, each branch's class counts, "2,3 4,0 3,2", or one set's, "9,5".
        They may be shares: 0.25, 1/4 or 25%.
    parent
        The class counts that those branches must add up to.
    by
        The measure: gain (the default), gain_ratio, gini, error, adjusted_gain or chi_square; for
        a quantity, variance or sd. Several stand side by side: gain,gini.
    attribute
        Work out this column only.
    threshold
        Cut that column here, and not at its best threshold.
    where
        Only the rows that meet this: Outlook=Sunny or "age<=30". It may be repeated.
    check
        Check your own figure for the attribute or, without one, for the entropy. Any step may be
        named: remainder=0.694, Sunny=0.971.
    pairs
        Work out what pairs of columns gain together beyond what they gain apart.
    given
        Work out what each column adds to these, as a,b.
    tree
        Show the whole growth of a tree, and its pruning.
    algorithm
        The tree's learner: gaintree (the default), id3, c45 or cart.
    depth
        Explain the tree to this depth. Without it, as deep as 20 steps allow.
    all
        Cut no list of columns, values, thresholds or nodes short.
    digits
        Decimals to show. JSON always has all of them.
    format
        Without it, the one that the name given to -o asks for, or text.
    """
    path = destination(output, file, learning.prune_on)
    format = format or format_of(path, get_args(WorkingFormat), "text")
    explanation = api.explain(
        file,
        counts=counts,
        parent=parent,
        by=by,
        attribute=attribute,
        threshold=threshold,
        where=where,
        check=check,
        pairs=pairs,
        given=given,
        tree=tree,
        algorithm=algorithm,
        depth=depth,
        all=all,
        digits=digits,
        reading=reading.options(),
        **keywords(columns, learning, scale),
    )
    if explanation.learner:
        point_to_textbook_tree(explanation.learner.tree)
    (show if format == "text" else emit)(explanation.export(format), path)
