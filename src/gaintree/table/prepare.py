"""From a source to labelled rows: the target, the weights and the columns to learn from."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.arrays import Floats
from gaintree.errors import DataError
from gaintree.notices import listing, notice, plural, quoted
from gaintree.read.frames import is_reordered, length, raw_column
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.raw import Column, RawColumn, RawTable
from gaintree.table.categories import without_unused
from gaintree.table.identifiers import find_identifiers
from gaintree.table.kinds import Typist
from gaintree.table.read import open_table, typed_table
from gaintree.table.table import Examples, SparseColumns, Table, is_blank
from gaintree.table.target import check_classes, choose_target
from gaintree.table.weights import (
    ClassWeight,
    are_copies,
    check_weights,
    scaled,
    with_class_weights,
)


def prepare(
    data: Any,
    target: Any = None,
    *,
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    nominal: Iterable[str] = (),
    numeric: Iterable[str] = (),
    weights: Any = None,
    class_weight: ClassWeight = None,
    reading: ReadOptions = AS_FOUND,
) -> Examples:
    """`target` is a column's name, the labels or None; `weights` is a name or the weights."""
    raw = open_table(data, reading, [target] if isinstance(target, str) else ())
    if not raw.n_rows:
        raise DataError("The table has no rows.")
    typist = Typist(raw, nominal, numeric)
    left_out = raw.indices(ignore)
    kept = {raw.names[index] for index in raw.indices(keep)}
    if isinstance(weights, str):
        left_out.add(raw.index(weights))
    labels, target_index = _labels(typist, target, left_out)
    indices = [j for j in range(len(raw.names)) if j not in left_out and j != target_index]
    if not indices:
        need = "there must be a class and a column to learn it from."
        if len(raw.names) > 1:
            raise DataError(f"No column is left: {need}")
        hint = " If its name holds several, pass --delimiter." * raw.hand_typed
        raise DataError(f"The only column is {quoted(raw.names[0])}: {need}{hint}")

    features = typed_table(typist, indices)
    if features.weights is not None:
        features = replace(features, weights=None)
    examples = Examples(features, labels.attribute, labels.cells, _weights(typist, weights))
    examples = _weighted(_usable_rows(examples), class_weight)
    return _without_identifiers(examples, kept)


def _labels(typist: Typist, target: Any, left_out: set[int]) -> tuple[Column, int | None]:
    raw = typist.raw
    if target is None or isinstance(target, str | int):
        index = choose_target(typist, left_out) if target is None else raw.index(str(target))
        labels = typist.nominal(raw.names[index], typist.source(index))
        check_classes(labels, raw.n_rows, insisted=typist.wishes.get(index) == "nominal")
        return labels, index
    own_name = getattr(target, "name", None)
    name = own_name if own_name and isinstance(own_name, str) else "class"
    # Labels that come from Python are taken as they are, even beside a text file.
    exact = Typist(replace(raw, hand_typed=False)) if raw.hand_typed else typist
    labels = exact.nominal(name, _beside(raw, target, "label"))
    whole = not any(isinstance(value, float) and value % 1 for value in labels.attribute.values)
    check_classes(labels, raw.n_rows, insisted=whole)
    if name != own_name or name not in raw.names or raw.index(name) in left_out:
        return labels, None
    # In train(frame, frame.y), the frame still holds the answers.
    index = raw.index(name)
    twin = typist.nominal(name, typist.source(index))
    if twin.attribute.values == labels.attribute.values and (twin.cells == labels.cells).all():
        return labels, index
    notice(f"The labels have the name of column {name!r}. If they come from it, ignore it.")
    return labels, None


def _beside(raw: RawTable, cells: Any, what: str) -> RawColumn:
    column = raw_column(cells)
    if length(column) != raw.n_rows:
        raise DataError(
            f"The table has {plural(raw.n_rows, 'row')}, but {plural(length(column), what)}."
        )
    if is_reordered(cells, raw):
        notice(
            f"The {what}s' index is in another order than the table's. They are matched by "
            "position; to match by index, pass series.loc[frame.index]."
        )
    return column


def _weights(typist: Typist, weights: Any) -> Floats | None:
    raw = typist.raw
    if weights is None:
        if raw.weights is not None:
            check_weights(raw.weights, "The file's weights", raw.place)
        return raw.weights
    if isinstance(weights, str):
        name, what, source = weights, f"Column {weights!r}", typist.source(raw.index(weights))
    else:
        name, what, source = "weights", "The weights", _beside(raw, weights, "weight")
    attribute, cells = typist.typed(name, source)
    if attribute.is_nominal:
        attribute, cells = typist.typed(name, source, "numeric")
    if attribute.kind == "date":
        raise DataError(f"{what}: weights are numbers, not dates.")
    given: Floats = np.where(is_blank(attribute, cells), np.nan, cells)
    check_weights(given, what, raw.place)
    return given


def _usable_rows(examples: Examples) -> Examples:
    """Without the rows that have no class or no weight, as if they had never been there."""
    usable = examples.labels >= 0
    if n_blank := examples.n_rows - int(np.count_nonzero(usable)):
        notice(f"Left out {plural(n_blank, 'row')} with no value for {examples.target.name!r}.")
    if examples.weights is not None:
        usable &= examples.weights > 0
    if usable.all():
        return examples
    if not usable.any():
        raise DataError("Every row that has a class has a weight of zero.")
    examples = examples.take(np.flatnonzero(usable))
    target, labels = without_unused(Column(examples.target, examples.labels))
    return Examples(_without_unused(examples.features), target, labels, examples.weights)


def _without_unused(table: Table) -> Table:
    if isinstance(table.columns, SparseColumns):
        return table
    columns = list(map(without_unused, map(Column, table.attributes, table.columns)))
    return Table(tuple(c.attribute for c in columns), [c.cells for c in columns], table.n_rows)


def _weighted(examples: Examples, class_weight: ClassWeight) -> Examples:
    weights = examples.weights
    if weights is None and class_weight is None:
        return examples
    if weights is not None:
        if are_copies(weights) and weights.max() > 1:
            rows = plural(examples.n_rows, "row")
            notice(f"Whole-number weights are copies: {rows} count as {weights.sum():,.0f}.")
        weights = scaled(weights)
    if class_weight is not None:
        weights = with_class_weights(weights, examples.labels, examples.target, class_weight)
    examples = replace(examples, weights=weights)
    return examples if weights is None or weights.all() else examples.take(np.flatnonzero(weights))


def _without_identifiers(examples: Examples, keep: set[str]) -> Examples:
    features = examples.features
    found = find_identifiers(features, keep)
    if not found:
        return examples
    identifiers = features.select(found)
    what = "an identifier" if len(found) == 1 else "identifiers"
    notice(
        f"Set aside {listing(identifiers.names)} as {what}: every value is different. "
        "--keep brings a column back."
    )
    others = sorted(set(range(len(features.attributes))).difference(found))
    return replace(examples, features=features.select(others), identifiers=identifiers)
