"""Column typing: the one place that decides between numbers, dates and categories."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from gaintree.arrays import Array, Bools
from gaintree.errors import DataError, UsageError
from gaintree.notices import listing, notice, plural, quoted
from gaintree.read.dates import (
    FIRST_YEAR,
    Dates,
    are_half_converted,
    coarsest,
    has_doubtful_century,
    in_seconds,
    is_date,
    is_duration,
    order_shown,
    read_dates,
)
from gaintree.read.numbers import (
    EXACT_WHOLE,
    Mark,
    Numbers,
    decimal_shown,
    is_blank_word,
    is_number,
    read_numbers,
    suffixes,
    without_suffix,
)
from gaintree.read.raw import Column, RawColumn, RawTable, Spelled
from gaintree.schema import BLANK_CODE, BLANK_INT, Attribute
from gaintree.table.categories import exact_categories, typed_categories
from gaintree.table.table import is_blank

Wish = Literal["nominal", "numeric"] | None

_SAMPLE = 200  # spellings that show whether a column is worth parsing
_MANY_VALUES = 30  # more different numbers than this are measurements, not grades or codes
_FEW_VALUES = 5
_FEW_UNITS = 3
_WAY_OUT = (
    "Correct it, or name the column in --numeric (such cells become blanks), "
    "--nominal (every value is a category) or --ignore."
)
_ZERO_PADDED = re.compile(r"^ *0[0-9]+ *$", re.MULTILINE)
_OPEN_ENDED = re.compile(r"[<>≤≥]=? ?[0-9]+|[0-9]+ ?(\+|plus|(or )?(more|less))", re.IGNORECASE)


class Typist:
    """Types the columns of one table. A column in doubt may be settled by the others."""

    def __init__(
        self, raw: RawTable, nominal: Iterable[str] = (), numeric: Iterable[str] = ()
    ) -> None:
        self.raw = raw
        self.wishes: dict[int, Wish] = dict.fromkeys(raw.indices(nominal), "nominal")
        for index in raw.indices(numeric):
            if self.wishes.setdefault(index, "numeric") != "numeric":
                raise UsageError(f"Column {raw.names[index]!r} cannot be nominal and numeric.")

    def column(self, index: int) -> Column:
        return self.typed(self.raw.names[index], self.source(index), self.wishes.get(index))

    def source(self, index: int) -> RawColumn:
        try:
            return self.raw.column(index)
        except DataError as error:
            raise DataError(f"Column {self.raw.names[index]!r} cannot be read. {error}") from None

    def typed(self, name: str, column: RawColumn, wish: Wish = None) -> Column:
        if wish == "nominal":
            return self.nominal(name, column)
        if isinstance(column, Column):
            if not (wish and column.attribute.is_nominal):
                return column
            column = as_spelled(column)
        if not isinstance(column, Spelled):
            if column.dtype.kind == "b" and not wish:
                return self.nominal(name, column)
            return from_array(name, column)
        if column.categorical and not wish:
            return self._categories(name, column)
        return self._measured(name, column, forced=bool(wish)) or self._categories(name, column)

    def nominal(self, name: str, column: RawColumn) -> Column:
        """A column as categories, whatever it holds. Bare numbers in a file are numbers still."""
        if isinstance(column, Column) and column.attribute.is_nominal:
            return column
        column = as_spelled(column)
        may_be_numbers = self.raw.hand_typed and not column.categorical
        if may_be_numbers and (labels := _number_labels(column.spellings)):
            return exact_categories(name, Spelled(column.codes, labels))
        return self._categories(name, column)

    def numbers(self, name: str, column: Spelled, trained: Mark = "") -> tuple[Numbers, Mark]:
        """The spellings as numbers, and their decimal mark. `trained` is a model's own."""
        decimal, doubtful = decimal_shown(column.spellings)
        decimal = self.raw.options.decimal or decimal
        if doubtful and not decimal:
            decimal = self._settle_decimal("," if "," in doubtful else ".", trained)
            if not decimal and "," in doubtful and doubtful.lstrip("-( ").startswith(("$", "£")):
                decimal = "."  # $1,200 is no price with three decimals
        numbers = read_numbers(column.spellings, decimal or ".")
        if doubtful and not decimal and numbers.known.sum() > numbers.stray.sum():
            raise DataError(
                f"{self.cell(name, column, [column.spellings.index(doubtful)])}, where the mark "
                "may set off decimals or thousands. Pass --decimal . or --decimal , to say which."
            )
        return numbers, decimal or "."

    def dates(self, name: str, column: Spelled, trained: str = "") -> tuple[Dates, str]:
        """The spellings as dates, and their order. `trained` is a model's own."""
        mark, day_first, doubtful = order_shown(column.spellings)
        if mark and self.raw.hand_typed and are_half_converted(column.spellings):
            raise DataError(
                f"Column {name!r} has dates up to the 12th as dates and later ones as text, so the "
                "spreadsheet has swapped days and months. Import it again with the right order."
            )
        if self.raw.options.day_first is not None:
            day_first = self.raw.options.day_first
        if doubtful and day_first is None:
            orders = self._date_orders or {trained}
            if len(orders) == 1 and mark in (order := next(iter(orders))):
                day_first = order[0] == "d"
        dates = read_dates(column.spellings, day_first is not False)
        if doubtful and day_first is None and dates.known.sum() > dates.stray.sum():
            raise DataError(
                f"{self.cell(name, column, [column.spellings.index(doubtful)])}, and no date "
                "shows whether the day or the month is first. Pass --day-first or --month-first."
            )
        return dates, _order(mark, day_first)

    def cell(self, name: str, column: Spelled, among: Sequence[int] | Array) -> str:
        """The start of a message about the first row that has one of these spellings."""
        row = column.first_row(among)
        spelling = column.spellings[column.codes[row]]
        return f"Column {name!r} has {quoted(spelling)} in {self.raw.place(row)}"

    def _categories(self, name: str, column: Spelled) -> Column:
        if self.raw.hand_typed and not column.categorical:
            return typed_categories(name, column, self.raw.options.keep_case)
        return exact_categories(name, column)

    def _measured(self, name: str, column: Spelled, forced: bool) -> Column | None:
        """The column as numbers or dates, if that is what it holds."""
        step = max(1, len(column.spellings) // _SAMPLE)
        sample = [cell for cell in column.spellings[::step] if not is_blank_word(cell)]
        if not sample and all(map(is_blank_word, column.spellings)):
            if not forced and self._categories(name, column).attribute.values:
                return None
            return Column(Attribute(name, "numeric"), np.full(len(column.codes), np.nan))
        if sample and all(map(is_duration, sample)) and not all(map(is_date, sample)):
            seconds = Spelled(column.codes, in_seconds(column.spellings))
            return self._number_column(name, seconds, forced)
        n_numbers = sum(map(is_number, sample))
        if n_numbers < len(sample):
            if 2 * sum(map(is_date, sample)) >= len(sample):
                return self._date_column(name, column, forced)
            units = suffixes(sample)
            if 2 * units.total() > len(sample) and len(units) <= _FEW_UNITS:
                suffix = units.most_common(1)[0][0]
                return self._suffixed_column(name, column, suffix, forced)
        if forced or 2 * n_numbers >= len(sample):
            return self._number_column(name, column, forced)
        return None

    def _suffixed_column(
        self, name: str, column: Spelled, suffix: str, forced: bool
    ) -> Column | None:
        """Measurements with their unit. A few, like 36 months and 60 months, are categories."""
        if not forced and len(set(column.spellings)) < _FEW_VALUES:
            return None
        bare = Spelled(column.codes, without_suffix(column.spellings, suffix))
        numbers, _ = self.numbers(name, bare)
        if not (forced or _are_measurements(numbers.cells[numbers.known], len(column.codes))):
            return None
        if not forced and numbers.stray.any():
            cell = self.cell(name, column, np.flatnonzero(numbers.stray))
            raise DataError(f"{cell}, among numbers in {suffix}. {_WAY_OUT}")
        measured = self._number_column(name, bare, forced)
        return measured and Column(replace(measured.attribute, suffix=suffix), measured.cells)

    def _number_column(self, name: str, column: Spelled, forced: bool) -> Column | None:
        numbers, decimal = self.numbers(name, column)
        if forced and not numbers.known.any():
            raise DataError(f"Column {name!r} holds no numbers: {listing(column.spellings, 3)}.")
        if not forced and _are_codes(column.spellings, numbers):
            if len(column.spellings) > _MANY_VALUES:
                notice(
                    f"Column {name!r} is read as codes, digit for digit, as in "
                    f"{quoted(min(str(c) for c in column.spellings if is_number(c)))}. "
                    "--numeric reads it as numbers."
                )
            return None
        if not self._strays_allow(name, column, "numbers", numbers, forced):
            return None
        units = numbers.units
        if not forced and (len(units - {""}) > 1 or units >= {"", "%"}):
            mixed = listing([unit or "no unit" for unit in sorted(units)])
            raise DataError(
                f"Column {name!r} mixes numbers in {mixed}. Write them alike, or name it in "
                "--numeric to read them as they are."
            )
        attribute, cells = number_column(name, column, numbers)
        decimal = decimal if numbers.commas or decimal == "," else ""
        # A spreadsheet shows 0.4 as 40%, and saves it so in a CSV file.
        in_sheet = self.raw.hand_typed and not self.raw.delimiter and not units
        shares = in_sheet and bool((np.abs(numbers.cells[numbers.known]) <= 1).all())
        style = {"decimal": decimal, "percent": "%" in units, "currency": numbers.currency}
        return Column(replace(attribute, shares=shares, **style), cells)

    def _date_column(self, name: str, column: Spelled, forced: bool) -> Column | None:
        dates, order = self.dates(name, column)
        if not self._strays_allow(name, column, "dates", dates, forced):
            return None
        if short := next(filter(has_doubtful_century, column.spellings[:_SAMPLE]), None):
            notice(
                f"Column {name!r} has years of two digits, as in {quoted(short)}. "
                f"They are read as {FIRST_YEAR} to {FIRST_YEAR + 99}."
            )
        attribute = Attribute(name, "date", unit=dates.unit, clock=dates.clock, date_order=order)
        return Column(attribute, column.spread(dates.cells, BLANK_INT))

    def _strays_allow(
        self, name: str, column: Spelled, what: str, read: Numbers | Dates, forced: bool
    ) -> bool:
        """False if the cells that do not parse make the column nominal. Slips are refused."""
        if not read.stray.any():
            return True
        cell = self.cell(name, column, np.flatnonzero(read.stray))
        if forced:
            rows = int(column.counts()[read.stray].sum())
            notice(f"{cell}. Read as blank: {plural(rows, 'cell')} that are not {what}.")
        elif _are_slips(column, read.cells[read.known], read.known, read.stray):
            raise DataError(f"{cell}, among {what}. {_WAY_OUT}")
        return forced

    def _settle_decimal(self, mark: str, trained: Mark) -> Mark:
        """The decimal mark of a column whose numbers all look like 1,234 or like 1.234."""
        # Semicolons part the cells where the comma is the decimal mark.
        usual: Mark = "," if self.raw.delimiter == ";" else "."
        if mark == "." == usual and trained != "," and self.raw.delimiter == ",":
            return "," if self._decimals == {","} else "."
        if len(self._decimals) == 1:
            return next(iter(self._decimals))
        if mark == usual or self.raw.delimiter == ",":
            return usual if trained in ("", usual) else ""
        return trained

    @cached_property
    def _samples(self) -> list[Sequence[Any]]:
        """Some spellings of each column. A frame's columns need not share a style."""
        columns = map(self.raw.column, range(len(self.raw.names))) if self.raw.hand_typed else ()
        return [column.spellings[:_SAMPLE] for column in columns if isinstance(column, Spelled)]

    @cached_property
    def _decimals(self) -> set[Mark]:
        marks: set[Mark] = set()
        for sample in self._samples:
            mark = decimal_shown(sample)[0]
            if mark and not read_numbers(sample, mark).stray.any():
                marks.add(mark)
        return marks

    @cached_property
    def _date_orders(self) -> set[str]:
        return {_order(*order_shown(sample)[:2]) for sample in self._samples} - {""}


def from_array(name: str, array: Array) -> Column:
    """Numbers or dates, exactly. A float64 array is not copied."""
    if array.dtype.kind == "f":
        return Column(Attribute(name, "numeric"), array.astype(np.float64, copy=False))
    if array.dtype.kind == "M":
        cells, unit = coarsest(array)
        return Column(Attribute(name, "date", unit=unit), cells)
    if array.dtype.kind == "m":
        return Column(Attribute(name, "numeric"), array / np.timedelta64(1, "s"))
    is_wide = array.dtype.itemsize == 8 and np.ma.count(array) > 0
    if is_wide and EXACT_WHOLE < max(int(array.max()), -int(array.min())) < 2**63:
        whole = np.ma.filled(array.astype(np.int64, copy=False), BLANK_INT)
        return Column(Attribute(name, "integer"), whole)
    return Column(Attribute(name, "numeric"), np.ma.filled(array.astype(np.float64), np.nan))


def number_column(name: str, column: Spelled, numbers: Numbers) -> Column:
    if numbers.cells.dtype.kind == "i":
        return Column(Attribute(name, "integer"), column.spread(numbers.cells, BLANK_INT))
    return Column(Attribute(name, "numeric"), column.spread(numbers.cells, np.nan))


def as_spelled(column: RawColumn) -> Spelled:
    """Any column as codes into its different values."""
    if isinstance(column, Spelled):
        return column
    if not isinstance(column, Column):
        return (
            as_spelled(from_array("", column)) if column.dtype.kind in "Mm" else _distinct(column)
        )
    attribute, cells = column
    if attribute.is_nominal:
        return Spelled(np.maximum(cells, BLANK_CODE), attribute.values, True, attribute.declared)
    distinct = _distinct(np.ma.array(cells, mask=is_blank(attribute, cells)))
    if attribute.kind == "date":
        return Spelled(distinct.codes, [attribute.format(c) for c in distinct.spellings], True)
    return Spelled(distinct.codes, _whole_if_all(list(distinct.spellings)), True)


def _distinct(array: Array) -> Spelled:
    if isinstance(array, np.ma.MaskedArray):
        known = _distinct(array.compressed())
        codes = np.full(len(array), BLANK_CODE, np.int32)
        codes[~np.ma.getmaskarray(array)] = known.codes
        return Spelled(codes, known.spellings, True)
    if array.dtype.kind == "b":
        return Spelled(array.view(np.int8), [False, True], True)
    # Class numbers are their own codes, with no sort.
    if array.dtype.kind == "i" and len(array) and array.min() >= 0 and (top := array.max()) < 100:
        return Spelled(array, list(range(top + 1)), True)
    values, inverse = np.unique(array, return_inverse=True)
    return Spelled(inverse, values.tolist(), True)


def _order(mark: str, day_first: bool | None) -> str:
    if not mark or day_first is None:
        return ""
    return f"d{mark}m" if day_first else f"m{mark}d"


def _whole_if_all(numbers: list[Any]) -> list[Any]:
    if all(n is None or (abs(n) < 2**63 and n == int(n)) for n in numbers):
        return [None if number is None else int(number) for number in numbers]
    return numbers


def _number_labels(spellings: Sequence[Any]) -> list[Any] | None:
    """The spellings as numbers, where that loses nothing: not 007, $5, or 1.1 beside 1.10."""
    if not all(is_blank_word(cell) or is_number(cell) for cell in spellings[:_SAMPLE]):
        return None
    numbers = read_numbers(spellings)
    if numbers.stray.any() or not numbers.known.any() or numbers.commas or numbers.units - {""}:
        return None
    if _are_codes(spellings, numbers) or np.isinf(numbers.cells).any():
        return None
    labels = _whole_if_all(np.ma.array(numbers.cells, mask=~numbers.known).tolist())
    texts = {
        str(cell).strip() for cell, known in zip(spellings, numbers.known, strict=True) if known
    }
    values = set(labels) - {None}
    return labels if len(values) == len(texts) or isinstance(min(values), int) else None


def _are_codes(spellings: Sequence[Any], numbers: Numbers) -> bool:
    """Whole numbers whose digits matter: 007, a postcode, a 20-digit account."""
    known = numbers.cells[numbers.known]
    if not len(known) or (known != np.floor(known)).any():
        return False
    texts = [cell for cell in spellings if isinstance(cell, str)]
    if np.abs(known).max() >= 2.0**63 and numbers.cells.dtype.kind == "f":
        return len(texts) > 0 and all(t.strip().isdigit() or is_blank_word(t) for t in texts)
    padded = len(_ZERO_PADDED.findall("\n".join(texts)))
    if not padded:
        return False
    return 20 * padded >= len(known) or len({len(t) for t in texts if not is_blank_word(t)}) == 1


def _are_measurements(values: Array, n_rows: int) -> bool:
    n_values = len(np.unique(values))
    varied = 2 * n_values > n_rows or bool((values != np.floor(values)).any())
    return n_values > _MANY_VALUES or (n_values >= _FEW_VALUES and varied)


def _are_slips(column: Spelled, values: Array, known: Bools, stray: Bools) -> bool:
    """Whether stray cells spoil measurements (12O), or are values among grades (5more)."""
    rows = column.counts()
    strays = {column.spellings[position] for position in np.flatnonzero(stray).tolist()}
    if all(is_number(cell) for cell in strays) or all(is_date(cell) for cell in strays):
        return True  # another style of the same thing
    n_values, known_rows = len(np.unique(values)), int(rows[known].sum())
    if n_values <= _MANY_VALUES and all(_OPEN_ENDED.fullmatch(str(s).strip()) for s in strays):
        return bool((values != np.floor(values)).any())
    if _are_measurements(values, known_rows):
        return 5 * len(strays) <= n_values
    return bool(100 * rows[stray].sum() <= known_rows)
