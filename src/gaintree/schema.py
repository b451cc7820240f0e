"""What a column is: its name, its kind and its values."""

from functools import cached_property
from typing import Literal

import msgspec
import numpy as np

Label = str | bool | int | float
Kind = Literal["nominal", "numeric", "integer", "date"]
DateUnit = Literal["D", "s", "ms", "us", "ns"]

BLANK_CODE = -1
UNSEEN_CODE = -2  # only in rows to predict: a category that training never saw
BLANK_INT = int(np.iinfo(np.int64).min)  # NumPy's NaT


class _Withheld(str):
    """A type of its own, so that no value in a table is taken for it."""


# Stands in an attribute for each value that must not be named. Such values are pooled.
WITHHELD = _Withheld("(withheld)")


class Attribute(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column's description. Its kind fixes how the cells are held:

    nominal  signed integer codes (of any width) into `values`, or BLANK_CODE
    numeric  float64, or NaN
    integer  int64, or BLANK_INT; only for whole numbers that float64 cannot hold
    date     int64 counts of `unit` since 1970, or BLANK_INT
    """

    name: str
    kind: Kind
    values: tuple[Label, ...] = ()
    # The values and their order were given, so they count even where no row has them.
    declared: bool = False
    # The categories have an order, which is that of `values`.
    ordered: bool = False
    # A numeric column that held only 0 and 1, so that a cut on it reads as `= 0` and `= 1`.
    zero_one: bool = False
    # The coarsest unit that holds every date of the column.
    unit: DateUnit = "us"
    # A date column of times of day, held as times on the first day of 1970.
    clock: bool = False

    # How the training file wrote the column, so that later files are read alike.
    # Other spellings of the values that it had, each with its code.
    spellings: tuple[tuple[str, int], ...] = ()
    keep_case: bool = False
    # The decimal mark, where the numbers held commas of either sort.
    decimal: Literal["", ".", ","] = ""
    percent: bool = False
    shares: bool = False  # a sheet's numbers of at most 1, which it may have shown as percentages
    currency: str = ""
    suffix: str = ""  # the unit after each number, as in `39.1 mm`
    # "d/m", "m/d", "d-m" and so on, where day and month were numbers before the year.
    date_order: str = ""

    @property
    def is_nominal(self) -> bool:
        return self.kind == "nominal"

    def format(self, cell: float) -> str:
        """A code, number or date of this column as text, in full."""
        if self.kind == "nominal":
            return str(self.values[int(cell)])
        if self.kind == "date" and self.clock:
            return str(np.datetime64(int(cell), self.unit)).partition("T")[2]
        if self.kind == "date":
            return str(np.datetime64(int(cell), self.unit)).replace("T", " ")
        if self.kind == "integer":
            return str(int(cell))
        return repr(float(cell) + 0.0).removesuffix(".0")


class Schema(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """The columns that a model learned from, and its target: classes, or a numeric one."""

    attributes: tuple[Attribute, ...]
    target: Attribute
    positive: int | None = None  # the code of the class of interest
    costs: tuple[float, ...] = ()  # of missing each class; empty where all cost the same
    # The training file's columns, where they were not just the attributes and then the target.
    file_columns: tuple[str, ...] = ()

    @property
    def is_quantity(self) -> bool:
        return not self.target.is_nominal

    @cached_property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @cached_property
    def is_all_numeric(self) -> bool:
        return all(attribute.kind == "numeric" for attribute in self.attributes)
