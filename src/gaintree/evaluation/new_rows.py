"""The rows of a test table, read as a model's training rows were."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from gaintree.arrays import Floats
from gaintree.notices import Count, notice
from gaintree.read.raw import RawTable
from gaintree.schema import BLANK_CODE, UNSEEN_CODE, Schema
from gaintree.table.conform import conform, conform_labels
from gaintree.table.copies import column_amounts, stacked
from gaintree.table.examples import Examples
from gaintree.table.kinds import Typist
from gaintree.table.memory import ColumnsInMemory
from gaintree.table.roles import Roles
from gaintree.table.weights import are_whole, product

_UNSEEN_CLASS = "(not in training)"


def labelled_rows(raw: RawTable, schema: Schema, roles: Roles) -> Examples:
    """`roles.target` is the labels, or None for the target's column. Weights stay as given."""
    if roles.class_columns and set(roles.class_columns) <= set(raw.names):
        raw, roles = stacked(raw, replace(roles, target=schema.target.name))
    quantities = _quantities(raw, schema, roles.target) if schema.is_quantity else None
    if quantities is None:
        codes = conform_labels(raw, schema, roles.target)
    else:
        codes = np.where(np.isnan(quantities), BLANK_CODE, 0)
    if n_blank := int(np.count_nonzero(codes == BLANK_CODE)):
        name = schema.target.name
        notice("Left out ", Count(n_blank, "test row"), f" with no value for {name!r}.")
    copies, weights = (_numbers(raw, given) for given in (roles.copies, roles.weights))
    if copies is None and weights is None and raw.weights is not None:
        copies, weights = (raw.weights, None) if are_whole(raw.weights) else (None, raw.weights)
    target, codes, weights = schema.target, codes.astype(np.int64), product(copies, weights)
    if (codes == UNSEEN_CODE).any():
        codes[codes == UNSEEN_CODE] = len(target.values)
        target = structs.replace(target, values=(*target.values, _UNSEEN_CLASS))
    usable = codes >= 0 if weights is None else (codes >= 0) & (weights > 0)
    rows = Examples(
        conform(raw, schema), target, codes, weights, None, copies, quantities=quantities
    )
    return rows.take(np.flatnonzero(usable))


def _quantities(raw: RawTable, schema: Schema, given: object) -> Floats:
    name = schema.target.name
    if given is None and not raw.named and len(raw.names) == len(schema.attributes) + 1:
        name = raw.names[-1]
    roles = Roles(name if given is None else given, target_is="numeric")
    cells: Floats = (
        ColumnsInMemory(raw, roles).labels(raw.index(name) if given is None else None).cells
    )
    return cells


def _numbers(raw: RawTable, name: object) -> Floats | None:
    """A test table need not have the training table's column."""
    if not (isinstance(name, str) and name in raw.names):
        return None
    return column_amounts(Typist(raw), raw.index(name))
