"""What a user can say about how a file is written."""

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

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise UsageError(f"The delimiter is one character or 'tab', not {self.delimiter!r}.")


AS_FOUND = ReadOptions()
