"""Each column as it was read, in counts alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaintree.arrays import Array
from gaintree.render.picture.lettering import shortened
from gaintree.render.report.privacy import Discreet
from gaintree.render.terminal import plural
from gaintree.schema import WITHHELD, Attribute
from gaintree.table.description import written_style
from gaintree.table.table import is_blank

_KINDS = {"nominal": "categories", "numeric": "numbers", "integer": "numbers", "date": "dates"}
_COMMONEST = 6
_LONGEST_VALUE = 120


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    read_as: str
    n_values: int
    n_blank: int
    commonest: list[tuple[str, int]]  # each value with its rows
    rest: str


def summaries(table: Discreet) -> Iterator[ColumnSummary]:
    """The target, the identifiers, and then the columns that are learned from."""
    examples = table.examples
    cells = examples.labels if examples.quantities is None else examples.quantities
    yield _summary(examples.target, cells, "the target", table)
    if aside := examples.identifiers:
        for j, attribute in enumerate(aside.attributes):
            yield _summary(attribute, aside.columns[j], "identifier, set aside", table)
    for j, attribute in enumerate(examples.features.attributes):
        kind = "times" if attribute.clock else _KINDS[attribute.kind]
        style = "" if attribute.is_nominal else written_style(attribute)
        read_as = f"{kind} ({style})" if style else kind
        yield _summary(attribute, examples.features.columns[j], read_as, table)


def _summary(attribute: Attribute, cells: Array, read_as: str, table: Discreet) -> ColumnSummary:
    values, rows = np.unique(cells[~is_blank(attribute, cells)], return_counts=True)
    commonest, rest = [], "withheld" if attribute.name in table.unnamed else ""
    if attribute.is_nominal and not rest:
        named = np.flatnonzero([attribute.values[code] is not WITHHELD for code in values])
        shown = named[np.argsort(-rows[named], kind="stable")[:_COMMONEST]]
        commonest = [
            (shortened(attribute.format(values[i]), _LONGEST_VALUE), int(rows[i])) for i in shown
        ]
        if n_more := len(values) - len(shown):
            rest = plural(n_more, "withheld value" if len(shown) == len(named) else "other value")
    n_blank = len(cells) - int(rows.sum())
    return ColumnSummary(attribute.name, read_as, len(values), n_blank, commonest, rest)
