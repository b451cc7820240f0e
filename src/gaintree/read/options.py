"""What a user can say about how a file is written."""

import re
from dataclasses import dataclass
from typing import Literal

from gaintree.errors import UsageError


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a question to the file."""

    sheet: str | int | None = None  # a name, or a position from 1
    header: bool | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    keep_case: bool = False
    skip_rows: int | str | None = None  # so many lines at the top, or lines such as "2-3"
    skip_footer: int = 0
    transpose: bool = False  # the table has a line for each column
    keep_index: bool = False  # the named index of a frame in Parquet is a column

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise UsageError(f"The delimiter is one character or 'tab', not {self.delimiter!r}.")
        if not re.fullmatch(r"([1-9]\d{0,8}-)?\d{1,9}", str(self.skip_rows or 0)):
            raise UsageError(
                f"--skip-rows is a number of lines, or lines such as 2-3, not {self.skip_rows!r}."
            )
        if not isinstance(self.skip_footer, int) or self.skip_footer < 0:
            raise UsageError(f"--skip-footer is a number of lines, not {self.skip_footer!r}.")

    @property
    def skipped_lines(self) -> range:
        first, _, last = str(self.skip_rows or 0).rpartition("-")
        return range(int(first or 1), int(last) + 1)


AS_FOUND = ReadOptions()
