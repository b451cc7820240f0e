"""Column typing: the one place that decides between numbers, dates and categories."""

import re
from collections.abc import Iterable, Mapping, Sequence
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
    seconds,
)
from gaintree.read.numbers import (
    EXACT_WHOLE,
    Mark,
    Numbers,
    is_blank_word,
    is_number,
    read_numbers,
    suffixes,
    without_suffix,
)
from gaintree.read.raw import SAMPLE, Column, RawColumn, RawTable, Spelled, distinct
from gaintree.schema import BLANK_CODE, BLANK_INT, Attribute
from gaintree.table.categories import BLANK_CELLS, exact_categories, number_labels, typed_categories
from gaintree.table.styles import Styles
from gaintree.table.table import is_blank

Wish = Literal["nominal", "numeric"] | None

_MANY_VALUES = 30  # more different numbers than this are measurements, not grades or codes
_FEW_VALUES = 5
_FEW_UNITS = 3
_TOP_GRADE = 20
_WAY_OUT = (
    "Correct it, or name the column in --numeric (such cells become blanks), "
    "--nominal (every value is a category) or --ignore."
)
_ZERO_PADDED = re.compile(r"^ *0[0-9]+ *$", re.MULTILINE)
_LEDGER = re.compile(r"^ *(?:\([0-9]+\)|[0-9]+-) *$", re.MULTILINE)
_OPEN_ENDED = re.compile(r"[<>≤≥]=? ?[0-9]+|[0-9]+ ?(\+|plus|(or )?(more|less))", re.IGNORECASE)


class Typist:
    """Types the columns of one table. `stored` is for rows to predict; see Styles."""

    def __init__(
        self,
        raw: RawTable,
        nominal: Iterable[str] = (),
        numeric: Iterable[str] = (),
        stored: Mapping[int, Attribute] | None = None,
    ) -> None:
        self.raw = raw
        self.wishes: dict[int, Wish] = dict.fromkeys(raw.indices(nominal), "nominal")
        self._as_typed = {raw.names[index] for index in self.wishes}
        self.styles = Styles(raw, set(self.wishes), stored)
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
            if _is_huge(column):
                return self._number_column(name, distinct(column), bool(wish)) or exact_categories(
                    name, distinct(column)
                )
            return from_array(name, column)
        if column.categorical and not wish:
            return self._categories(name, column)
        if (bare := column.bare_numbers()) is not None and self.styles.has_points:
            return Column(Attribute(name, "numeric"), bare)
        return self._measured(name, column, forced=bool(wish)) or self._categories(name, column)

    def nominal(self, name: str, column: RawColumn) -> Column:
        """A column as categories, whatever it holds. Bare numbers in a file are numbers still."""
        if isinstance(column, Column) and column.attribute.is_nominal:
            return column
        column = as_spelled(column)
        may_be_numbers = self.raw.hand_typed and not column.categorical
        labels = number_labels(column.spellings, name in self._as_typed) if may_be_numbers else None
        if labels:
            _say_merged(name, column, labels, "class")
            return exact_categories(name, Spelled(column.codes, labels))
        return self._categories(name, column)

    def numbers(
        self, name: str, column: Spelled, stored: Attribute | None = None
    ) -> tuple[Numbers, Mark]:
        """The spellings as numbers, and their decimal mark if later files will need it."""
        decimal, doubtful = self.styles.decimal(column.spellings, stored)
        numbers = read_numbers(column.spellings, decimal or ".")
        if doubtful and not decimal and (stored or numbers.known.sum() > numbers.stray.sum()):
            raise DataError(
                f"{self.cell(name, column, [column.spellings.index(doubtful)])}, where the mark "
                "may set off decimals or thousands. Pass --decimal . or --decimal , to say which."
            )
        if decimal == ",":
            return numbers, ","
        return numbers, "." if numbers.commas or (doubtful and self.raw.delimiter == ";") else ""

    def dates(
        self, name: str, column: Spelled, stored: Attribute | None = None
    ) -> tuple[Dates, str]:
        """The spellings as dates, and their order."""
        mark = order_shown(column.spellings)[0]
        if mark and self.raw.hand_typed and are_half_converted(column.spellings):
            raise DataError(
                f"Column {name!r} has dates up to the 12th as dates and later ones as text, so the "
                "spreadsheet has swapped days and months. Import it again with the right order."
            )
        first, doubtful = self.styles.order(column.spellings, stored) if mark else ("", "")
        dates = read_dates(column.spellings, first != "m")
        if doubtful and not first and (stored or dates.known.sum() > dates.stray.sum()):
            raise DataError(
                f"{self.cell(name, column, [column.spellings.index(doubtful)])}, where the day or "
                "the month may be first. Pass --day-first or --month-first."
            )
        return dates, {"d": f"d{mark}m", "m": f"m{mark}d"}.get(first, "")

    def cell(self, name: str, column: Spelled, among: Sequence[int] | Array) -> str:
        """The start of a message about the first row that has one of these spellings."""
        row = column.first_row(among)
        spelling = column.spellings[column.codes[row]]
        return f"Column {name!r} has {quoted(spelling)} in {self.raw.place(row)}"

    def refusal(self, name: str, column: Spelled, stray: Bools, fault: str) -> DataError:
        """For the first row that has one of the stray spellings."""
        among = np.flatnonzero(stray)
        way_out = self.raw.way_out(column.first_row(among))
        return DataError(f"{self.cell(name, column, among)}, {fault}{way_out}")

    def _categories(self, name: str, column: Spelled) -> Column:
        if self.raw.hand_typed and not column.categorical:
            keep_case = self.raw.options.keep_case or name in self._as_typed
            return typed_categories(name, column, keep_case)
        return exact_categories(name, column)

    def _measured(self, name: str, column: Spelled, forced: bool) -> Column | None:
        """The column as numbers or dates, if that is what it holds."""
        sample = [cell for cell in Spelled.sample(column) if not is_blank_word(cell)]
        if not sample and all(map(is_blank_word, column.spellings)):
            if not forced and self._categories(name, column).attribute.values:
                return None
            return Column(Attribute(name, "numeric"), np.full(len(column.codes), np.nan))
        if sample and all(map(is_duration, sample)) and not all(map(is_date, sample)):
            lengths = Spelled(column.codes, in_seconds(column.spellings))
            return self._number_column(name, lengths, forced, column)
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
            raise self.refusal(
                name, column, numbers.stray, f"among numbers in {suffix}. {_WAY_OUT}"
            )
        measured = self._number_column(name, bare, forced, column)
        return measured and Column(replace(measured.attribute, suffix=suffix), measured.cells)

    def _number_column(
        self, name: str, column: Spelled, forced: bool, typed: Spelled | None = None
    ) -> Column | None:
        """`typed` is the column as it was typed, if its units have been taken off."""
        numbers, decimal = self.numbers(name, column)
        if forced and not numbers.known.any():
            raise DataError(f"Column {name!r} holds no numbers: {listing(column.spellings, 3)}.")
        if not forced and _are_codes(column.spellings, numbers):
            if (
                len(column.spellings) > _MANY_VALUES
                or numbers.rounded
                or (numbers.cells[numbers.known] < 0).any()
            ):
                codes = [str(cell) for cell in column.spellings if is_number(cell)]
                notice(
                    f"Column {name!r} is read as codes, as they are typed, such as "
                    f"{quoted(min(codes, key=lambda code: (code.isdigit(), code)))}. "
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
        _say_merged(
            name, typed or column, np.ma.array(numbers.cells, mask=~numbers.known), "number"
        )
        attribute, cells = numbers.column(name, column)
        # A spreadsheet shows 0.4 as 40%, and saves it so in a CSV file.
        in_sheet = self.raw.hand_typed and not self.raw.delimiter and not units
        shares = in_sheet and bool((np.abs(numbers.cells[numbers.known]) <= 1).all())
        style = {"decimal": decimal, "percent": "%" in units, "currency": numbers.currency}
        return Column(replace(attribute, shares=shares, **style), cells)

    def _date_column(self, name: str, column: Spelled, forced: bool) -> Column | None:
        dates, order = self.dates(name, column)
        if not self._strays_allow(name, column, "dates", dates, forced):
            return None
        if short := next(filter(has_doubtful_century, column.spellings[:SAMPLE]), None):
            notice(
                f"Column {name!r} has years of two digits, as in {quoted(short)}. "
                f"They are read as {FIRST_YEAR} to {FIRST_YEAR + 99}."
            )
        _say_merged(name, column, np.ma.array(dates.cells, mask=~dates.known), "date")
        attribute = Attribute(name, "date", unit=dates.unit, clock=dates.clock, date_order=order)
        return Column(attribute, column.spread(dates.cells, BLANK_INT))

    def _strays_allow(
        self, name: str, column: Spelled, what: str, read: Numbers | Dates, forced: bool
    ) -> bool:
        """False if the cells that do not parse make the column nominal. Slips are refused."""
        if not read.stray.any():
            return True
        if forced:
            cell = self.cell(name, column, np.flatnonzero(read.stray))
            rows = int(column.counts()[read.stray].sum())
            notice(f"{cell}. Read as blank: {plural(rows, 'cell')} that are not {what}.")
        elif _are_slips(column, read.cells[read.known], read.known, read.stray):
            raise self.refusal(name, column, read.stray, f"among {what}. {_WAY_OUT}")
        return forced


def from_array(name: str, array: Array) -> Column:
    """Numbers or dates, exactly. A float64 array is not copied."""
    if array.dtype.kind == "f":
        return Column(Attribute(name, "numeric"), array.astype(np.float64, copy=False))
    if array.dtype.kind == "M":
        cells, unit = coarsest(array)
        return Column(Attribute(name, "date", unit=unit), cells)
    if array.dtype.kind == "m":
        return Column(Attribute(name, "numeric"), seconds(array))
    is_wide = array.dtype.itemsize == 8 and np.ma.count(array) > 0
    if is_wide and EXACT_WHOLE < max(int(array.max()), -int(array.min())) < 2**63:
        whole = np.ma.filled(array.astype(np.int64, copy=False), BLANK_INT)
        return Column(Attribute(name, "integer"), whole)
    return Column(Attribute(name, "numeric"), np.ma.filled(array.astype(np.float64), np.nan))


def as_spelled(column: RawColumn) -> Spelled:
    """Any column as codes into its different values."""
    if isinstance(column, Spelled):
        return column
    if not isinstance(column, Column):
        return as_spelled(from_array("", column)) if column.dtype.kind in "Mm" else distinct(column)
    attribute, cells = column
    if attribute.is_nominal:
        codes = np.maximum(cells, BLANK_CODE)
        return Spelled(codes, attribute.values, True, attribute.declared, attribute.ordered)
    known = distinct(np.ma.array(cells, mask=is_blank(attribute, cells)))
    if attribute.kind == "date":
        return Spelled(known.codes, [attribute.format(cell) for cell in known.spellings], True)
    is_whole = all(abs(number) < 2**63 and number == int(number) for number in known.spellings)
    return Spelled(known.codes, list(map(int, known.spellings)), True) if is_whole else known


def _is_huge(array: Array) -> bool:
    """Whether neither int64 nor float64 holds every cell."""
    return bool(array.dtype == np.uint64 and np.ma.count(array) and array.max() >= 2**63)


def _say_merged(name: str, column: Spelled, values: Any, what: str) -> None:
    """Tell of cells that are typed differently and read alike. `values` are the spellings'."""
    if isinstance(values, np.ma.MaskedArray):
        known = values.compressed()
        if len(values) - len(known) < 2 and len(np.unique(known)) == len(known):
            return
        values = values.tolist()
    first: dict[Any, Any] = {}
    said = set()
    for spelling, value in zip(column.spellings, values, strict=True):
        text = spelling.strip() if isinstance(spelling, str) else spelling
        is_word = isinstance(text, str) and text not in BLANK_CELLS and is_blank_word(text)
        if (value is None and not is_word) or (value == 0 and str(text)[0] == "-"):
            continue
        other, kind = first.setdefault(value, text), "blanks" if value is None else f"one {what}"
        if other != text and str(other) != str(text) and kind not in said:
            said.add(kind)
            notice(
                f"In column {name!r}, {quoted(other)} and {quoted(text)} are read as {kind}. "
                "--nominal keeps them apart."
            )


def _are_codes(spellings: Sequence[Any], numbers: Numbers) -> bool:
    """Whole numbers whose spelling matters: 007, a 20-digit account, a grade 2- or a band 50-."""
    known = numbers.cells[numbers.known]
    if not len(known) or (known != np.floor(known)).any():
        return False
    if numbers.rounded and np.abs(known).max() >= 2.0**63:
        return True
    texts = [cell for cell in spellings if isinstance(cell, str)]
    lines = "\n".join(texts)
    # Only among larger amounts, most of them unmarked, are (3) and 3- an accountant's minus.
    marked = len(_LEDGER.findall(lines)) if (known <= 0).any() else 0
    if marked and (2 * marked > len(known) or np.abs(known).max() <= _TOP_GRADE):
        return True
    if not (padded := len(_ZERO_PADDED.findall(lines))):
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
