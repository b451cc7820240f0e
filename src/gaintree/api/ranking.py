"""`rank`, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack, cast, overload

from gaintree.api.inputs import (
    examples_in_memory,
    file_of,
    prepared,
    table_from,
)
from gaintree.api.parameters import Data, Names, PerRow, SparkFrame, Target, public
from gaintree.api.tabular import Tabular
from gaintree.count.budget import Memory
from gaintree.errors import UsageError
from gaintree.files import PathLike
from gaintree.ranking.joint.given import column_list, rank_given
from gaintree.ranking.joint.pairs import PairScore, RankedPairs, rank_pairs
from gaintree.ranking.options import DEFAULTS, Bins, Blanks, Measure, RankOptions
from gaintree.ranking.order import rank_examples
from gaintree.ranking.result import RankedColumns
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render import pairs as render_pairs
from gaintree.render import ranking as render
from gaintree.render.document.blocks import Block
from gaintree.table.roles import ClassWeight, Ordinal
from gaintree.threads import thread_count


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Tabular, RankedColumns):
    """Columns, best first. An index, a slice or a column's name picks from them."""

    source: PathLike | None = None

    def records(self) -> list[dict[str, Any]]:
        return render.records(self)

    def blocks(self, top: int | None = None, digits: int = render.DIGITS) -> list[Block]:
        return render.blocks(self, top, digits)

    def _as_json(self, records: list[dict[str, Any]]) -> dict[str, Any]:
        whole: dict[str, Any] = {"target": self.target, "rows": self.rows, "entropy": self.entropy}
        if self.given:
            whole |= {"given": self.given, "entropy_left": self.entropy_left}
        return whole | {"attributes": records}


@dataclass(frozen=True, eq=False, repr=False)
class PairRanking(Tabular, RankedPairs):
    """Pairs of columns, best first. An index or a slice picks from them."""

    source: PathLike | None = None

    def records(self) -> list[dict[str, Any]]:
        return [{field: getattr(pair, field) for field in self._fields()} for pair in self]

    def blocks(self, top: int | None = None, digits: int = render.DIGITS) -> list[Block]:
        return render_pairs.blocks(self, top, digits)

    def _fields(self) -> list[str]:
        return [field for field in PairScore.__struct_fields__ if field != "beats_chance"]

    def _as_json(self, records: list[dict[str, Any]]) -> dict[str, Any]:
        whole = {"target": self.target, "rows": self.rows, "entropy": self.entropy}
        return whole | {"pairs_tried": self.n_pairs, "pairs": records}


class _RankKeywords(TypedDict, total=False):
    """Those of `rank`, whose result goes by its `pairs`."""

    by: str | Sequence[str]
    given: Names
    bins: Bins
    blanks: Blanks
    ignore: Names
    keep: Names
    nominal: Names
    numeric: Names
    ordinal: Ordinal
    weights: PerRow
    copies: PerRow
    class_weight: ClassWeight
    n_jobs: int | None
    reading: ReadOptions
    memory: Memory
    query: str | None


@overload
def rank(
    data: Data | SparkFrame,
    target: Target = ...,
    *,
    pairs: Literal[False] = ...,
    **keywords: Unpack[_RankKeywords],
) -> Ranking: ...
@overload
def rank(
    data: Data, target: Target = ..., *, pairs: Literal[True], **keywords: Unpack[_RankKeywords]
) -> PairRanking: ...
@overload
def rank(
    data: Data, target: Target = ..., *, pairs: bool, **keywords: Unpack[_RankKeywords]
) -> Ranking | PairRanking: ...
@public(
    pairs="List the pairs of columns that tell more together than apart.",
    given="Score what each column adds to these: its conditional gain.",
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
    pairs: bool = False,
    given: Names = (),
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
    n_jobs: int | None = -1,
    reading: ReadOptions = AS_FOUND,
    memory: Memory = None,
    query: str | None = None,
) -> Ranking | PairRanking:
    """Score each column by what it tells about the class.

    Examples
    --------
    >>> ranking = gt.rank("example:play_tennis", "PlayTennis", by="gain")
    >>> ranking[0].name, round(ranking[0].gain, 3)
    ('Outlook', 0.247)
    """
    arguments = dict(locals())
    options = RankOptions(cast(Measure, by), bins, blanks)
    names, n_threads = column_list(given), thread_count(n_jobs)
    if pairs:
        if names or options != DEFAULTS:
            raise UsageError("--pairs does not go with --given, --by, --bins or --blanks.")
        found = rank_pairs(examples_in_memory("Ranking pairs", arguments), n_threads)
        return PairRanking(**vars(found), source=file_of(data))
    if names:
        examples = examples_in_memory("A conditional gain", arguments)
        ranking = rank_given(examples, names, options, n_threads)
    else:
        with table_from(arguments) as table:
            ranking = rank_examples(prepared(table, arguments), options)
    return Ranking(**vars(ranking), source=file_of(data))
