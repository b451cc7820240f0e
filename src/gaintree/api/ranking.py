"""`rank`, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from gaintree.api.inputs import (
    file_of,
    prepared,
    table_from,
)
from gaintree.api.parameters import Data, Names, PerRow, SparkFrame, Target, public
from gaintree.api.tabular import Tabular
from gaintree.count.budget import Memory
from gaintree.files import PathLike
from gaintree.ranking.options import Bins, Blanks, Measure, RankOptions
from gaintree.ranking.order import rank_examples
from gaintree.ranking.result import RankedColumns
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render import ranking as render
from gaintree.render.document.blocks import Block
from gaintree.table.roles import ClassWeight, Ordinal


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Tabular, RankedColumns):
    """Columns, best first. An index, a slice or a column's name picks from them."""

    source: PathLike | None = None

    def records(self) -> list[dict[str, Any]]:
        return render.records(self)

    def blocks(self, top: int | None = None, digits: int = render.DIGITS) -> list[Block]:
        return render.blocks(self, top, digits)

    def _as_json(self, records: list[dict[str, Any]]) -> dict[str, Any]:
        whole = {"target": self.target, "rows": self.rows, "entropy": self.entropy}
        return whole | {"attributes": records}


@public(
    by='The order. By "adjusted_gain", the columns that beat chance come first. The others are '
    '"gain", "gain_ratio", "gini_gain", "error", "symmetrical_uncertainty" and "p_value". '
    'Of several, as in "gain,error", the first gives the order.',
    bins='How the plain measures cut numbers: at the best "threshold", or in Weka\'s "mdl" bins.',
    blanks='How the plain measures count blanks: as "c45" does, "spread" over the values as Weka '
    'does, or as a "separate" value.',
)
def rank(
    data: Data | SparkFrame,
    target: Target = None,
    *,
    by: str | Sequence[str] = "adjusted_gain",
    bins: Bins = "threshold",
    blanks: Blanks = "c45",
    ignore: Names = (),
    keep: Names = (),
    nominal: Names = (),
    numeric: Names = (),
    ordinal: Ordinal = None,
    weights: PerRow = None,
    copies: PerRow = None,
    class_weight: ClassWeight = None,
    reading: ReadOptions = AS_FOUND,
    memory: Memory = None,
    query: str | None = None,
) -> Ranking:
    """Score each column by what it tells about the class.

    Examples
    --------
    >>> ranking = gt.rank("example:play_tennis", "PlayTennis", by="gain")
    >>> ranking[0].name, round(ranking[0].gain, 3)
    ('Outlook', 0.247)
    """
    arguments = dict(locals())
    options = RankOptions(cast(Measure, by), bins, blanks)
    with table_from(arguments) as table:
        ranking = rank_examples(prepared(table, arguments), options)
    return Ranking(**vars(ranking), source=file_of(data))
