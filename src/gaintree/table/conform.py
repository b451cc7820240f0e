"""Rows to predict, read by a model's stored schema and not by guessing again."""

import dataclasses
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from gaintree.arrays import Array, Floats, Ints
from gaintree.errors import DataError, suggest
from gaintree.notices import Listed, Told, listing, notice, plural
from gaintree.read.dates import in_seconds, in_unit
from gaintree.read.frames import raw_column
from gaintree.read.numbers import (
    MULTIPLES,
    is_blank_word,
    is_number,
    suffixes,
    without_suffix,
)
from gaintree.read.options import AS_FOUND, ReadOptions
from gaintree.read.raw import Column, RawColumn, RawTable, Spelled, code_type
from gaintree.read.spelling import folded, trimmed
from gaintree.schema import BLANK_CODE, BLANK_INT, UNSEEN_CODE, Attribute, Label, Schema
from gaintree.table.categories import (
    BLANK_CELLS,
    as_label,
    meaning_of,
    truth_of,
)
from gaintree.table.kinds import Typist, as_spelled, from_array
from gaintree.table.read import open_table
from gaintree.table.table import SparseColumns, Table, is_blank

_LARGEST = 2**63 - 1
_SAME_CURRENCY = ({"$", "USD", "US$"}, {"€", "EUR"}, {"£", "GBP"}, {"¥", "JPY", "円"})


def open_rows(data: Any, schema: Schema, reading: ReadOptions = AS_FOUND) -> RawTable:
    """Open a source once, for `conform`, `conform_labels` and its own `verbatim` cells."""
    if isinstance(data, str | os.PathLike):
        reading = dataclasses.replace(reading, keep_index=True)
    return open_table(data, reading, schema.names)


def conform(
    data: Any,
    schema: Schema,
    needed: Iterable[int] | None = None,
    *,
    reading: ReadOptions = AS_FOUND,
    told: Told | None = None,
) -> Table:
    """The rows under exactly `schema.attributes`.

    `needed` are the indices of the attributes that the model tests; None is all. Any other
    column is all blank if it is absent or cannot be read. New categories in `told` get no notice.
    """
    attributes = schema.attributes
    if isinstance(data, Table) and data.attributes == attributes:
        return data
    raw = open_rows(data, schema, reading)
    is_in_order = raw.names == schema.names if raw.named else len(raw.names) == len(attributes)
    if raw.numbers is not None and schema.is_all_numeric and is_in_order and not raw.hand_typed:
        whole = raw.numbers if isinstance(raw.numbers, SparseColumns) else list(raw.numbers)
        widened = range(len(attributes) if raw.widened else 0)
        return Table(attributes, whole, raw.n_rows, raw.weights, widened)

    sources = match_columns(raw, schema)
    wanted = set(range(len(attributes)) if needed is None else map(int, needed))
    _require(raw, [attributes[j].name for j in sorted(wanted) if sources[j] is None], schema)
    float32 = set(range(len(attributes)) if raw.widened else ())
    if isinstance(raw.numbers, SparseColumns) and schema.is_all_numeric and None not in sources:
        chosen = SparseColumns(raw.numbers.matrix[:, sources])
        return Table(attributes, chosen, raw.n_rows, None, float32)

    stored = {j: a for j, a in zip(sources, attributes, strict=True) if j is not None}
    typist, columns = Typist(raw, stored=stored), []
    for position, (attribute, source) in enumerate(zip(attributes, sources, strict=True)):
        cells = None
        try:
            if source is not None and attribute.is_nominal:
                cells, unseen = _codes(attribute, as_spelled(typist.source(source)), raw)
                if unseen and position in wanted:
                    _say_new(
                        attribute.name, told.untold(attribute.name, unseen) if told else unseen
                    )
            elif source is not None:
                cells = _cells(typist, attribute, given := typist.source(source))
                if isinstance(given, np.ndarray) and given.dtype == np.float32:
                    float32.add(position)
        except DataError:
            if position in wanted:
                raise
        columns.append(_blanks(attribute, raw.n_rows) if cells is None else cells)
    return Table(attributes, columns, raw.n_rows, raw.weights, float32)


def no_rows(schema: Schema) -> Table:
    return Table(schema.attributes, [_blanks(attribute, 0) for attribute in schema.attributes], 0)


def conform_labels(
    data: Any, schema: Schema, labels: Any = None, *, reading: ReadOptions = AS_FOUND
) -> Ints:
    """Test rows' classes as codes of the model's target, with BLANK_CODE and UNSEEN_CODE.

    `labels` is a column's name or the labels; None is the column named as the target.
    """

    raw = open_rows(data, schema, reading)
    if labels is None or isinstance(labels, str):
        name = labels or schema.target.name
        index = _by_name(raw, [name])[0]
        layout = schema.file_columns or [
            column.name for column in (*schema.attributes, schema.target)
        ]
        if index is None and not raw.named and len(raw.names) == len(layout) and name in layout:
            index = layout.index(name)
        column = raw.column(raw.index(name) if index is None else index)
    else:
        column = raw_column(labels)
    codes, unseen = _codes(schema.target, as_spelled(column), raw)
    if len(codes) != raw.n_rows:
        raise DataError(
            f"The table has {plural(raw.n_rows, 'row')}, but {plural(len(codes), 'label')}."
        )
    if unseen:
        notice("The model never saw these classes, so it gets them wrong: ", Listed(unseen), ".")
    return codes


def match_columns(raw: RawTable, schema: Schema) -> list[int | None]:
    """For each attribute, the column that holds it."""
    names = schema.names
    if raw.named:
        return _by_name(raw, names)
    layouts = [
        schema.file_columns,
        [name for name in schema.file_columns if name != schema.target.name],
    ]
    for layout in layouts if raw.hand_typed else ():
        if len(raw.names) == len(layout):
            places = {name: j for j, name in enumerate(layout)}
            return [places.get(name) for name in names]
    if len(raw.names) == len(names):
        return list(range(len(names)))
    # Made-up names match where training had these very columns, and did not use them all.
    has_gaps = names != list(raw.names[: len(names)])
    beside_class = schema.target.name in (*raw.names, f"column{len(raw.names) + 1}")
    if set(names) <= set(raw.names) and (has_gaps or beside_class):
        return _by_name(raw, names)
    if raw.hand_typed and len(raw.names) == len(names) + 1:
        codes, unseen = _codes(schema.target, as_spelled(raw.column(len(names))), raw)
        if not unseen and codes.max(initial=BLANK_CODE) >= 0:  # the last column is the class
            return list(range(len(names)))
    raise DataError(
        f"The rows have {plural(len(raw.names), 'column')} and no names, "
        f"but the model takes {len(names):,}: {listing(names)}."
    )


def _by_name(raw: RawTable, names: Sequence[str]) -> list[int | None]:
    exact = {name: index for index, name in enumerate(raw.names)}
    found = [exact.get(name) for name in names]
    if raw.hand_typed and None in found:
        spare = defaultdict(list)
        for name in exact.keys() - set(names):
            spare[_name_key(name)].append(exact[name])
        for position, name in enumerate(names):
            if found[position] is None and len(spare[_name_key(name)]) == 1:
                found[position] = spare[_name_key(name)].pop()
    return found


def _name_key(name: str) -> str:
    """People retype bill_length as Bill Length, and R saves it as bill.length."""
    return re.sub(r"[\s_()]|(?<!\d)\.|(?<=[a-z])-(?=[a-z])", "", folded(name))


def _require(raw: RawTable, missing: list[str], schema: Schema) -> None:
    if missing:
        spare = set(raw.names) - {a.name for a in (*schema.attributes, schema.target)}
        what = "column" if len(missing) == 1 else "columns"
        raise DataError(
            f"The model needs the {what} {listing(missing)}, which the table does not have."
            + suggest(missing[0], sorted(spare))
        )


def _blanks(attribute: Attribute, n_rows: int) -> Array:
    if attribute.is_nominal:
        return np.full(n_rows, BLANK_CODE, np.int8)
    return np.full(n_rows, np.nan if attribute.kind == "numeric" else BLANK_INT)


def _say_new(name: str, values: list[Label]) -> None:
    if values:
        notice(f"Column {name!r} has values that are new to the model: ", Listed(values), ".")


def _cells(typist: Typist, attribute: Attribute, column: RawColumn) -> Array:
    if isinstance(column, Column) and column.attribute.is_nominal:
        column = as_spelled(column)
    if (
        not isinstance(column, Column | Spelled)
        and attribute.kind == "integer"
        and column.dtype.kind == "u"
    ):
        column = as_spelled(column)
    if isinstance(column, Spelled):
        read = _dates if attribute.kind == "date" else _numbers
        column = read(typist, attribute, column)
    given, cells = column if isinstance(column, Column) else from_array(attribute.name, column)

    if given.percent != attribute.percent and "date" not in (given.kind, attribute.kind):
        _check_percent(attribute, given, cells)
    if given.kind == attribute.kind != "date":
        return cells
    if _holding(given) != _holding(attribute):
        if is_blank(given, cells).all():
            return _blanks(attribute, len(cells))
        raise DataError(
            f"Column {attribute.name!r} holds {_holding(given)}, "
            f"but the model learned from {_holding(attribute)}."
        )
    if attribute.kind == "date":
        return in_unit(cells, given.unit, attribute.unit)
    return _as_floats(cells) if attribute.kind == "numeric" else _as_integers(cells)


def _holding(attribute: Attribute) -> str:
    if attribute.kind == "date":
        return "times of day" if attribute.clock else "dates"
    return "numbers"


def _numbers(typist: Typist, attribute: Attribute, column: Spelled) -> Column:
    name = attribute.name
    has_points = typist.styles.has_points and attribute.decimal != ","
    if has_points and (cells := column.bare_numbers()) is not None:
        return Column(Attribute(name, "numeric"), cells)
    if any(truth_of(cell) is not None for cell in column.spellings[:3]):
        truths = zip(column.spellings, map(truth_of, column.spellings), strict=True)
        column = Spelled(column.codes, [cell if t is None else int(t) for cell, t in truths])
    bare = Spelled(column.codes, in_seconds(column.spellings))
    # A name like length_mm gives the unit too.
    named = suffixes(column.spellings[:20]).keys() & re.split(r"[\s_()\[\]]+", name)[1:]
    if suffix := attribute.suffix or min(named - MULTIPLES.keys(), default=""):
        bare = Spelled(column.codes, without_suffix(bare.spellings, suffix))
    numbers, _ = typist.numbers(name, bare, attribute)
    if numbers.rounded and attribute.kind == "integer":
        raise DataError(f"Column {name!r} has numbers that 64 bits cannot hold side by side.")
    _refuse_strays(typist, attribute, column, numbers.stray)
    if numbers.units >= {"", "%"} and np.abs(numbers.cells[numbers.known]).max() > 1:
        raise DataError(f"Column {name!r} has % signs on only some numbers. Write them alike.")
    for unit in sorted(numbers.units - {"", "%", attribute.currency}):
        pair = {unit, attribute.currency}
        if attribute.currency and not any(pair <= same for same in _SAME_CURRENCY):
            raise DataError(
                f"Column {name!r} is in {unit}, but was in {attribute.currency} in training."
            )
    given, cells = numbers.column(name, column)
    return Column(replace(given, percent="%" in numbers.units), cells)


def _check_percent(attribute: Attribute, given: Attribute, cells: Array) -> None:
    """40 for 40% may be the same share, or a hundred times it."""
    if given.percent and attribute.shares:
        return
    if given.percent:
        raise DataError(
            f"Column {given.name!r} has % signs, but had none in training. "
            "Write 40% as 0.4 or as 40, whichever training did."
        )
    known = cells[~is_blank(given, cells)]
    if 2 * np.count_nonzero(np.abs(known) > 1) > np.count_nonzero(known):
        raise DataError(
            f"Column {attribute.name!r} had % signs in training. Write 40% or 0.4, not 40."
        )


def _dates(typist: Typist, attribute: Attribute, column: Spelled) -> Column:
    dates, _ = typist.dates(attribute.name, column, attribute)
    _refuse_strays(typist, attribute, column, dates.stray)
    given = Attribute(attribute.name, "date", unit=dates.unit, clock=dates.clock)
    return Column(given, column.spread(dates.cells, BLANK_INT))


def _refuse_strays(typist: Typist, attribute: Attribute, column: Spelled, stray: Array) -> None:
    if stray.any() and (stray := stray & column.used()).any():
        fault = f"but the model learned from {_holding(attribute)}. Correct it or empty it."
        raise typist.refusal(attribute.name, column, stray, fault)


def _as_floats(whole: Ints) -> Floats:
    """Rounded up, so that `value <= threshold` keeps its answer."""
    near = whole.astype(np.float64)
    below = np.minimum(near, 2.0**63 - 1024).astype(np.int64) < whole
    near = np.where(below & (near < 2.0**63), np.nextafter(near, np.inf), near)
    return np.where(whole == BLANK_INT, np.nan, near)


def _as_integers(numbers: Floats) -> Ints:
    """Rounded up, likewise."""
    fits = np.abs(numbers) < 2.0**63
    whole = np.ceil(np.where(fits, numbers, 0)).astype(np.int64)
    whole = np.where(fits, whole, np.where(numbers > 0, _LARGEST, -_LARGEST))
    return np.where(np.isnan(numbers), BLANK_INT, whole)


def _codes(attribute: Attribute, column: Spelled, raw: RawTable) -> tuple[Ints, list[Label]]:
    """Each row's code, and the values that training never saw."""
    known: dict[Label | None, int] = {None: BLANK_CODE, **dict(attribute.spellings)}
    known |= {value: code for code, value in enumerate(attribute.values)}
    labels = [as_label(spelling) for spelling in column.spellings]
    codes = np.array([known.get(label, UNSEEN_CODE) for label in labels], code_type(len(known)))
    unseen = []
    if (codes == UNSEEN_CODE).any():
        lookup = _Lookalikes(attribute, raw.hand_typed, raw.options.keep_case)
        for position in np.flatnonzero((codes == UNSEEN_CODE) & column.used()):
            label = labels[position]
            assert label is not None
            codes[position] = lookup.code(label)
            if codes[position] == UNSEEN_CODE:
                unseen.append(label)
    if np.array_equal(codes, np.arange(len(codes))):
        return column.codes, []
    return column.spread(codes, BLANK_CODE), sorted(set(unseen), key=str)


class _Lookalikes:
    """Finds a value that another source spells differently: 2 and '2', True and 'TRUE'."""

    def __init__(self, attribute: Attribute, hand_typed: bool, keep_case: bool) -> None:
        self.tidy = trimmed if keep_case or attribute.keep_case else folded
        self.hand_typed = hand_typed
        self.all_numbers = not any(isinstance(value, str) for value in attribute.values)
        self.by_text: defaultdict[str, list[int]] = defaultdict(list)
        self.by_meaning: defaultdict[Label | None, list[int]] = defaultdict(list)
        for code, value in enumerate(attribute.values):
            self.by_text[self.tidy(str(value))].append(code)
            self.by_meaning[meaning_of(value)].append(code)
        self.values = attribute.values
        # A spreadsheet drops leading zeros. Codes that all have one length can get them back.
        lengths = {len(str(value)) for value in attribute.values if str(value).isdecimal()}
        self.code_length = min(lengths) if len(lengths) == 1 else 0

    def code(self, label: Label) -> int:
        found: list[int] = []
        if isinstance(label, str):
            if trimmed(label) in BLANK_CELLS or (self.all_numbers and is_blank_word(label)):
                return BLANK_CODE
            if self.hand_typed:
                found = self.by_text.get(self.tidy(label), [])
        if len(found) > 1:
            found = [code for code in found if self.values[code] == trimmed(str(label))]
        elif not found and (meaning := meaning_of(label)) is not None:
            # Two texts are the same number only if the digits are: 2.0 is 2, but 007 is not 7.
            found = [c for c in self.by_meaning.get(meaning, []) if self._alike(label, c)]
        return found[0] if len(found) == 1 else UNSEEN_CODE

    def _alike(self, label: Label, code: int) -> bool:
        value = self.values[code]
        if not (isinstance(label, str) and isinstance(value, str)):
            return True
        if not (is_number(label) and is_number(value)):  # one is a truth value
            return self.hand_typed
        digits = label.strip().removesuffix(".0").zfill(self.code_length)
        return self.hand_typed and digits == value.removesuffix(".0")
