"""`rank`, and its result."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from gaintree.count.budget import Memory
from gaintree.count.opening import opened
from gaintree.count.source import Source
from gaintree.errors import UsageError, suggest
from gaintree.files import PathLike, check_output, write_file
from gaintree.ranking import result
from gaintree.ranking.options import Bins, Blanks, Measure, RankOptions
from gaintree.ranking.order import rank_examples
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render import ranking as render
from gaintree.table.prepare import prepare
from gaintree.table.weights import ClassWeight

_SHOWN_UNASKED = 60
_MOST_DIGITS = 15


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(result.Ranking):
    """Columns, best first. An index, a slice or a column's name picks from them."""

    source: PathLike | None = None  # the file of rows, which nothing may overwrite

    def records(self) -> list[dict[str, Any]]:
        """A dict for each column, from which pandas and polars can make a frame."""
        return render.records(self)

    def export(
        self,
        format: render.Format = "text",
        path: PathLike | None = None,
        *,
        top: int | None = None,
        digits: int = render.DIGITS,
    ) -> str:
        """The table as text, csv, json, markdown, latex or html, also written to any `path`."""
        if format not in render.RENDERERS:
            hint = suggest(str(format), render.RENDERERS)
            raise UsageError(
                f"The formats are {', '.join(render.RENDERERS)}, not {format!r}.{hint}"
            )
        check_layout(top, digits)
        content = render.RENDERERS[format](self, top, digits)
        if path is not None:
            check_output(path, self.source)
            write_file(path, content.removesuffix("\n") + "\n")
        return content

    def __repr__(self) -> str:
        return render.text(self, _SHOWN_UNASKED)

    def _repr_html_(self) -> str:
        return render.html_table(self, _SHOWN_UNASKED)


def check_layout(top: int | None, digits: int) -> None:
    if top is not None and not (isinstance(top, Integral) and top >= 1):
        raise UsageError(f"top is a whole number from 1 up, not {top!r}.")
    if not (isinstance(digits, Integral) and 0 <= digits <= _MOST_DIGITS):
        raise UsageError(f"digits is a whole number from 0 to {_MOST_DIGITS}, not {digits!r}.")


def rank(
    data: Any,
    target: Any = None,
    *,
    by: Measure = "adjusted_gain",
    bins: Bins = "threshold",
    blanks: Blanks = "c45",
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    nominal: Iterable[str] = (),
    numeric: Iterable[str] = (),
    weights: Any = None,
    class_weight: ClassWeight = None,
    reading: ReadOptions = AS_FOUND,
    memory: Memory = None,
    query: str | None = None,
) -> Ranking:
    """Score each column by what it tells about the class.

    `data` is a path, a Table, a frame, a dict of lists, an array or a sparse matrix. `target` is
    a column's name or the labels, and `weights` a column's name or the weights.

    The columns that beat chance come first, then the rest, each group by adjusted gain. `by` may
    instead be "gain", "gain_ratio", "gini_gain", "symmetrical_uncertainty" or "p_value".

    The plain measures cut numbers at the best threshold and treat blanks as C4.5 does. With
    `bins="mdl"` and `blanks="spread"` or `"separate"`, they are Weka's.

    `memory` and `query` are as for `train`, which streams the same tables.
    """
    options = RankOptions(by, bins, blanks)
    roles: dict[str, Any] = {"ignore": ignore, "keep": keep, "nominal": nominal, "numeric": numeric}
    roles |= {"weights": weights, "class_weight": class_weight}
    expected = [target] if isinstance(target, str) else []
    with opened(data, memory, query, reading, expected, n_jobs=-1) as table:
        if isinstance(table, Source):
            from gaintree.count.examples import prepare_streamed
            from gaintree.ranking.streamed import rank_streamed

            ranking = rank_streamed(prepare_streamed(table, target, **roles), options)
        else:
            ranking = rank_examples(prepare(table, target, reading=reading, **roles), options)
    source = data if isinstance(data, str | os.PathLike) else None
    return Ranking(**vars(ranking), source=source)
