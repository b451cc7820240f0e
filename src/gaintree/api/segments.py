"""`segments`, and its result."""

from dataclasses import dataclass
from typing import Any

from gaintree.api.inputs import examples_in_memory, file_of
from gaintree.api.model import Model
from gaintree.api.parameters import Data, Names, PerRow, Target, documented, public
from gaintree.api.tabular import Tabular
from gaintree.arrays import Ints
from gaintree.count.budget import Memory
from gaintree.evaluation.segments import MAX_SEGMENTS, Segmentation, SegmentOptions, find_segments
from gaintree.files import PathLike
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render import segments as render
from gaintree.render.document.blocks import Block
from gaintree.schema import Label
from gaintree.table.roles import ClassWeight, Ordinal


@dataclass(frozen=True, eq=False, repr=False)
class Segments(Tabular, Segmentation):
    """Groups that together hold every row, the highest rate first. An index picks one."""

    source: PathLike | None = None
    _digits = render.DIGITS

    @documented()
    def apply(self, rows: Data) -> Ints:
        """For each of any rows, the index of its segment."""
        places: Ints = self.place_of_node[Model(self.tree).apply(rows)]
        return places

    def records(self) -> list[dict[str, Any]]:
        return render.records(self)

    def blocks(self, top: int | None = None, digits: int = render.DIGITS) -> list[Block]:
        return render.blocks(self, top, digits)

    def _as_json(self, records: list[dict[str, Any]]) -> dict[str, Any]:
        whole: dict[str, Any] = {"positive": self.positive, "rate": self.rate}
        if self.sd is not None:
            whole = {"mean": self.rate, "sd": self.sd}
        return {"target": self.target, "rows": self.rows, **whole, "segments": records}


@public(
    max_segments="The most groups.",
    min_size="The fewest rows in a group or, below 1, the least share. None is 2% and at least 30 "
    "rows, or a tenth of a table of under 300.",
    positive="The class whose rate is shown. None is the rarer of two or, with more classes, each "
    "group's commonest.",
    class_weight="As for `train`. It steers the choice of groups, and plays no part in the rates.",
    random_state="The seed that picks the held-out rows. None is 0, so that runs repeat.",
    memory='The most that the table may take, as in "4GB". It must be read whole.',
)
def segments(
    data: Data,
    target: Target = None,
    *,
    max_segments: int = MAX_SEGMENTS,
    min_size: float | None = None,
    positive: Label | None = None,
    ignore: Names = (),
    keep: Names = (),
    nominal: Names = (),
    numeric: Names = (),
    ordinal: Ordinal = None,
    weights: PerRow = None,
    copies: PerRow = None,
    class_weight: ClassWeight = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
    reading: ReadOptions = AS_FOUND,
    memory: Memory = None,
    query: str | None = None,
) -> Segments:
    """Part the rows into a few groups, by a class's rate or a quantity's mean.

    Each has a `rule`, `rows`, `rate`, `lift` and `cumulative_share`. Its `held_out_rate` and that
    rate's 95% `interval` come from rows that played no part in choosing the rules.

    Examples
    --------
    >>> found = gt.segments("example:penguins", "species", positive="Gentoo")
    >>> found[0].rate > 0.9 and sum(segment.rows for segment in found)
    344
    """
    arguments = dict(locals()) | {"class_weight": None}
    options = SegmentOptions(max_segments, min_size, random_state, n_jobs, class_weight)
    found = find_segments(examples_in_memory("Finding segments", arguments), options)
    return Segments(**vars(found), source=file_of(data))
