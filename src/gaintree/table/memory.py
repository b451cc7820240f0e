"""A table in memory, as `prepare` asks about it."""

from collections.abc import Sized
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.arrays import Array, Floats
from gaintree.errors import DataError
from gaintree.notices import hushed, listing, notice, plural
from gaintree.read.frames import is_reordered, length, raw_column
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.raw import Column, RawColumn
from gaintree.schema import Attribute
from gaintree.table.categories import without_unused
from gaintree.table.copies import amounts, stacked
from gaintree.table.examples import Examples
from gaintree.table.identifiers import is_identifier
from gaintree.table.kinds import Typist, Wish, as_spelled
from gaintree.table.layouts import check_shape
from gaintree.table.ordinal import in_order
from gaintree.table.prepare import Cast, prepare
from gaintree.table.read import open_table, typed_table
from gaintree.table.roles import NO_ROLES, Roles
from gaintree.table.table import SparseColumns, Table, is_blank
from gaintree.table.target import as_quantities, check_classes, is_quantity
from gaintree.table.weights import Census, are_whole, check_weights, product

_MANY_VALUES = 30
_GLANCE = 8  # rows that show most columns to be unlike the labels


def examples_of(data: Any, roles: Roles = NO_ROLES, reading: ReadOptions = AS_FOUND) -> Examples:
    """`data` is anything that `open_table` takes."""
    columns = ColumnsInMemory(data, roles, reading)
    return prepare(columns, columns.roles)


class ColumnsInMemory:
    def __init__(self, data: Any, roles: Roles, reading: ReadOptions = AS_FOUND) -> None:
        self.heading, self.roles = open_table(data, reading, roles.expected), roles
        if not self.heading.n_rows:
            raise DataError("The table has no rows.")
        if roles.class_columns:
            self.heading, roles = stacked(self.heading, roles)
            self.roles = roles
        elif isinstance(roles.target, str | None) and roles.target_is is None:
            check_shape(self.heading, roles)
        # Labels that come beside the table may be named in `nominal` and `numeric` too.
        name = getattr(roles.target, "name", None)
        self._name = name if name and isinstance(name, str) else "class"
        own = {self._name} - set(self.heading.names) if isinstance(roles.target, Sized) else set()
        nominal, numeric = (
            [n for n in names if n not in own] for names in (roles.categories, roles.numeric)
        )
        self.typist = Typist(self.heading, nominal, numeric)

    def names_rows(self, column: int) -> bool:
        with hushed():
            return is_identifier(*self.typist.column(column))

    def is_mostly_blank(self, column: int) -> bool:
        with hushed():
            codes = self.typist.nominal("", self.typist.source(column)).cells
        return bool(2 * np.count_nonzero(codes < 0) > len(codes))

    def labelled(self, cast: Cast) -> tuple[Examples, Census]:
        target, labels = given = self.labels(cast.target)
        features = self.features(list(cast.features))
        if cast.target is None:
            features = self._without_labels(features, given)
        copies, weights = self._copies_and_weights(cast)
        examples = Examples(features, target, labels, product(copies, weights), None, copies)
        if not target.is_nominal:
            quantities, labels = labels, -np.isnan(labels).astype(np.int8)
            examples = replace(examples, labels=labels, quantities=quantities)
        usable = labels >= 0
        n_blank = len(labels) - int(np.count_nonzero(usable))
        if examples.weights is not None:
            usable &= examples.weights > 0
        if not usable.all():
            examples = _without_unused(examples.take(np.flatnonzero(usable)))
            weights = None if weights is None else weights[usable]
        census = Census.of(examples.labels, examples.n_classes, examples.copies, weights)
        return examples, census._replace(n_blank=n_blank)

    def features(self, columns: list[int]) -> Table:
        table = typed_table(self.typist, columns)
        if self.roles.ordinal:
            typed = (Column(a, table.columns[j]) for j, a in enumerate(table.attributes))
            return _table([in_order(column, self.roles.ordinal) for column in typed], table.n_rows)
        return table if table.weights is None else replace(table, weights=None)

    def labels(self, column: int | None) -> Column:
        """Classes, or a quantity as float64."""
        raw, roles, typist = self.heading, self.roles, self.typist
        if column is None:
            name, source = self._name, self._beside(roles.target, "label")
            # Labels that come from Python are taken as they are, even beside a text file.
            typist = Typist(replace(raw, hand_typed=False)) if raw.hand_typed else typist
        else:
            name, source = raw.names[column], typist.source(column)
        said: Wish = (
            "nominal" if name in roles.categories else "numeric" if name in roles.numeric else None
        )
        wish = roles.target_is or said
        if wish == "numeric" or (wish is None and _holds_quantity(typist, name, source)):
            quantities = as_quantities(typist.typed(name, source, wish))
            return Column(Attribute(name, "numeric"), quantities)
        labels = typist.nominal(name, source)
        check_classes(labels, raw.n_rows, insisted=wish is not None)
        return in_order(labels, roles.ordinal)

    def _without_labels(self, features: Table, labels: Column) -> Table:
        """In train(frame, frame.y), the frame still holds the answers."""
        if isinstance(features.columns, SparseColumns):
            return features
        first = _values(labels, _GLANCE)
        twins = [
            j
            for j, column in enumerate(map(Column, features.attributes, features.columns))
            if _values(column, _GLANCE) == first
            and column.attribute.name not in self.roles.keep
            and _values(column) == _values(labels)
        ]
        names = listing([features.attributes[j].name for j in twins])
        if not twins:
            name = getattr(self.roles.target, "name", None)
            if isinstance(name, str) and name in features.names:
                notice(
                    f"The labels have the name of column {name!r}. If they come from it, ignore it."
                )
        elif self.roles.as_estimator or len(twins) == len(features.attributes):
            notice(f"The labels are also in {names}, so the model will only copy them from there.")
        else:
            notice(f"Set aside {names}, which holds the labels. --keep brings a column back.")
            return features.select(sorted(set(range(len(features.attributes))).difference(twins)))
        return features

    def _copies_and_weights(self, cast: Cast) -> tuple[Floats | None, Floats | None]:
        raw, roles = self.heading, self.roles
        copies = self._numbers(roles.copies, cast.copies)
        weights = self._numbers(roles.weights, cast.weights)
        as_in_weka = weights is None and copies is None and raw.weights is not None
        if as_in_weka and raw.weights is not None:
            weights = raw.weights
            check_weights(weights, "The file's weights", raw.place)
        if weights is not None and (as_in_weka or roles.as_estimator) and are_whole(weights):
            copies, weights = weights, None
        elif weights is not None and not are_whole(weights):
            weights = weights / weights.max()  # so that no sum overflows
        copies, weights = (None if n is None or (n == 1).all() else n for n in (copies, weights))
        return copies, weights

    def _numbers(self, given: Any, column: int | None) -> Floats | None:
        if given is None:
            return None
        if column is None:
            name, what, source = "weights", "The weights", self._beside(given, "weight")
        else:
            name, what, source = given, f"Column {given!r}", self.typist.source(column)
        numbers = amounts(self.typist, name, source, what)
        check_weights(numbers, what, self.heading.place)
        return numbers

    def _beside(self, cells: Any, what: str) -> RawColumn:
        raw, column = self.heading, raw_column(cells)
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


def _holds_quantity(typist: Typist, name: str, source: RawColumn) -> bool:
    try:
        with hushed():
            attribute, cells = typist.typed(name, source)
    except DataError:  # a slip among measurements, or else classes of which some are numbers
        if len(as_spelled(source).spellings) > _MANY_VALUES:
            raise
        return False
    if attribute.kind not in ("numeric", "integer"):
        return False
    return is_quantity(name, *np.unique(cells[~is_blank(attribute, cells)], return_counts=True))


def _values(column: Column, n_rows: int | None = None) -> list[Any]:
    """The first cells as Python's values, with None for a blank."""
    attribute, cells = column.attribute, column.cells[:n_rows].tolist()
    if attribute.is_nominal:
        return [None if code < 0 else attribute.values[code] for code in cells]
    return [cell if cell == cell else None for cell in cells]


def _without_unused(examples: Examples) -> Examples:
    """As if the rows that were left out had never been there."""
    table = examples.features
    target, labels = without_unused(Column(examples.target, examples.labels))
    if not isinstance(table.columns, SparseColumns):
        columns = map(without_unused, map(Column, table.attributes, table.columns))
        table = _table(list(columns), table.n_rows)
    return replace(examples, features=table, target=target, labels=labels)


def _table(columns: list[Column], n_rows: int) -> Table:
    cells: list[Array] = [column.cells for column in columns]
    return Table(tuple(column.attribute for column in columns), cells, n_rows)
