"""`select`, and its result."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from gaintree.api.inputs import examples_in_memory, file_of
from gaintree.api.parameters import Data, Names, PerRow, Target, public
from gaintree.api.tabular import Tabular
from gaintree.count.budget import Memory
from gaintree.files import PathLike
from gaintree.ranking.selection.choose import check_count, select_examples
from gaintree.ranking.selection.result import ChosenColumn, SelectedColumns
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.render import selection as render
from gaintree.render.document.blocks import Block
from gaintree.render.ranking import DIGITS
from gaintree.table.roles import ClassWeight, Ordinal


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Tabular, SelectedColumns):
    """Columns in the order chosen. An index, a slice or a column's name picks from them."""

    source: PathLike | None = None

    def records(self) -> list[dict[str, Any]]:
        return list(map(asdict, self))

    def blocks(self, top: int | None = None, digits: int = DIGITS) -> list[Block]:
        return render.blocks(self, top, digits)

    def _fields(self) -> list[str]:
        return list(ChosenColumn.__struct_fields__)

    def _as_json(self, records: list[dict[str, Any]]) -> dict[str, Any]:
        whole = {"target": self.target, "rows": self.rows, "entropy": self.entropy}
        return whole | {"columns": records}


@public(k="How many columns to choose. None stops when no other adds more than chance would.")
def select(
    data: Data,
    target: Target = None,
    k: int | None = None,
    *,
    ignore: Names = (),
    keep: Names = (),
    nominal: Names = (),
    numeric: Names = (),
    ordinal: Ordinal = None,
    weights: PerRow = None,
    copies: PerRow = None,
    class_weight: ClassWeight = None,
    n_jobs: int | None = None,
    reading: ReadOptions = AS_FOUND,
    memory: Memory = None,
    query: str | None = None,
) -> Selection:
    """Choose columns that each add information: no copies, and pairs that predict only together.

    Each item has `name`, `bits_added`, `partners`, `stands_for` and `beats_chance`.

    Examples
    --------
    >>> table = {"a": [0, 0, 1, 1] * 25, "b": [0, 1, 0, 1] * 25, "c": [0, 1, 2, 3, 4] * 20}
    >>> [(one.name, one.partners) for one in gt.select(table, ["no", "yes", "yes", "no"] * 25)]
    [('a', ('b',)), ('b', ('a',))]
    """
    arguments = dict(locals())
    check_count(k)
    selected = select_examples(examples_in_memory("Selecting", arguments), k, n_jobs)
    return Selection(**vars(selected), source=file_of(data))
