"""`gaintree rank`."""

from typing import Annotated, get_args

from cyclopts import Parameter

from gaintree.api import ranking as api
from gaintree.api.tabular import TableFormat, check_layout
from gaintree.cli.options import (
    COLUMNS,
    EVERY_CORE,
    READING,
    SCALE,
    ColumnGroup,
    File,
    Jobs,
    NameList,
    Output,
    Reading,
    Scale,
    keywords,
)
from gaintree.cli.output import deliver, destination, format_of
from gaintree.ranking.options import Bins, Blanks
from gaintree.render import ranking as render


def rank(
    file: File,
    /,
    *,
    by: Annotated[str, Parameter(metavar="MEASURE")] = "adjusted_gain",
    pairs: Annotated[bool, Parameter(show_default=False)] = False,
    given: NameList = (),
    top: int | None = None,
    digits: int = render.DIGITS,
    bins: Bins = "threshold",
    blanks: Blanks = "c45",
    n_jobs: Jobs = EVERY_CORE,
    format: Annotated[TableFormat | None, Parameter(alias="-f")] = None,
    output: Output = None,
    columns: ColumnGroup = COLUMNS,
    reading: Reading = READING,
    scale: Scale = SCALE,
) -> None:
    """Score each column by what it tells about the class.

    Adjusted gain is the gain less what shuffled classes would give, so a column cannot win by
    having many values. The columns that beat chance come first.

    Parameters
    ----------
    by
        The order: adjusted_gain, gain, gain_ratio, gini_gain, error, symmetrical_uncertainty or
        p_value. Of several, as in gain,error, the first gives the order.
    pairs
        List the pairs of columns that tell more together than apart.
    given
        Score what each column adds to these, as a,b.
    top
        Show only this many columns.
    digits
        Decimals to show. CSV and JSON always have all of them.
    bins
        How the plain measures cut numbers: at the best threshold, or in Weka's MDL bins.
    blanks
        How the plain measures count blanks: as C4.5 does, spread over the values as Weka does,
        or as a separate value.
    format
        Without it, the one that the name given to -o asks for, or text.
    """
    path = destination(output, file)
    check_layout(top, digits)
    format = format or format_of(path, get_args(TableFormat), "text")
    settings = {"by": by, "bins": bins, "blanks": blanks, **keywords(columns, scale)}
    ranking = api.rank(
        file, pairs=pairs, given=given, n_jobs=n_jobs, reading=reading.options(), **settings
    )
    deliver(ranking, format, path, top, digits)
