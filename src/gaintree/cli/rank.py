"""`gaintree rank`."""

from typing import Annotated, get_args

from cyclopts import Parameter

from gaintree.api import ranking as api
from gaintree.api.tabular import TableFormat, check_layout
from gaintree.cli.options import (
    COLUMNS,
    READING,
    SCALE,
    ColumnGroup,
    File,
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
    top: int | None = None,
    digits: int = render.DIGITS,
    bins: Bins = "threshold",
    blanks: Blanks = "c45",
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
    ranking = api.rank(file, reading=reading.options(), **settings)
    deliver(ranking, format, path, top, digits)
