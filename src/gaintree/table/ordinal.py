"""Categories in an order that the user gives."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from gaintree.errors import DataError, UsageError
from gaintree.notices import listing
from gaintree.read.raw import Column
from gaintree.schema import BLANK_CODE, Label
from gaintree.table.classes import value_code
from gaintree.table.roles import Ordinal


def in_order(column: Column, ordinal: Ordinal) -> Column:
    """The column with its values in the order that `ordinal` gives it, if any."""
    attribute, name = column.attribute, column.attribute.name
    if not ordinal or name not in ordinal:
        return column
    order: Sequence[Label] = ordinal[name]
    if isinstance(order, str):
        raise UsageError(f"The order of {name!r} is a list of its values, lowest first.")
    codes = [value_code(attribute, value) for value in order]
    values = [v if c is None else attribute.values[c] for v, c in zip(order, codes, strict=True)]
    if len(set(values)) < len(values):
        raise UsageError(f"The order of {name!r} has a value twice.")
    if unplaced := [value for code, value in enumerate(attribute.values) if code not in codes]:
        raise DataError(f"The order of {name!r} leaves out {listing(unplaced)}.")
    # A value that no row has keeps its place only as text: nothing shows what else it would be.
    as_text = all(isinstance(value, str) for value in attribute.values)
    held = [(c, v) for c, v in zip(codes, values, strict=True) if c is not None or as_text]
    place = {code: i for i, (code, _) in enumerate(held)}
    recoded = np.array([*(place[code] for code in range(len(attribute.values))), BLANK_CODE])
    attribute = structs.replace(
        attribute,
        values=tuple(str(value) if code is None else value for code, value in held),
        spellings=tuple((text, place[code]) for text, code in attribute.spellings),
        declared=True,
        ordered=True,
    )
    return Column(attribute, recoded.astype(np.int32)[column.cells])
