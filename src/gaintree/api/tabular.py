"""What the results that are tables share: their formats."""

from abc import ABC, abstractmethod
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, get_args, overload

import msgspec

from gaintree.api.parameters import documented
from gaintree.errors import UsageError, suggest
from gaintree.files import PathLike, check_output, write_file
from gaintree.render import document
from gaintree.render.document import DocumentFormat
from gaintree.render.document.blocks import Block, Paragraph, plain
from gaintree.render.ranking import DIGITS
from gaintree.render.spreadsheet import workbook

TextFormat = Literal[DocumentFormat, "csv", "json"]
TableFormat = Literal[TextFormat, "xlsx"]

FORMAT_OF_SUFFIX = {"txt": "text", "md": "markdown", "tex": "latex", "htm": "html"}
_SHOWN_UNASKED = 60
_MOST_DIGITS = 15


class Tabular(ABC):
    source: PathLike | None  # the file of rows, which nothing may overwrite
    _digits = DIGITS  # unless others are asked for

    @abstractmethod
    def records(self) -> list[dict[str, Any]]:
        """A dict for each line, from which pandas and polars can make a frame."""

    @abstractmethod
    def blocks(self, top: int | None = None, digits: int = DIGITS) -> list[Block]:
        """The document, which starts with a line that says what it is."""

    @abstractmethod
    def _as_json(self, records: list[dict[str, Any]]) -> dict[str, Any]: ...

    def _fields(self) -> list[str]:
        return list(self.records()[0])

    @overload
    def export(
        self,
        format: Literal["xlsx"],
        path: PathLike | None = ...,
        *,
        top: int | None = ...,
        digits: int | None = ...,
    ) -> bytes: ...
    @overload
    def export(
        self,
        format: str = ...,
        path: PathLike | None = ...,
        *,
        top: int | None = ...,
        digits: int | None = ...,
    ) -> Any: ...
    @documented(
        format="text, csv, json, markdown, latex, html or xlsx; or the name of such a file."
    )
    def export(
        self,
        format: str = "text",
        path: PathLike | None = None,
        *,
        top: int | None = None,
        digits: int | None = None,
    ) -> str | bytes:
        """The table in a format, also written to any `path`."""
        formats, suffix = get_args(TableFormat), Path(format).suffix[1:].lower()
        if path is None and suffix:
            format, path = FORMAT_OF_SUFFIX.get(suffix, suffix), format
        if format not in formats:
            hint = suggest(str(format), formats)
            raise UsageError(f"The formats are {', '.join(formats)}, not {format!r}.{hint}")
        digits = self._digits if digits is None else digits
        check_layout(top, digits)
        content = self._written(format, top, digits)
        if path is not None:
            check_output(path, self.source)
            write_file(path, content.rstrip("\n") + "\n" if isinstance(content, str) else content)
        return content

    def _written(self, format: Any, top: int | None, digits: int) -> str | bytes:
        if format in get_args(DocumentFormat):
            blocks = self.blocks(top, digits)
            title = next(plain(block.text) for block in blocks if isinstance(block, Paragraph))
            return document.write(blocks, format, title)
        records, names = self.records()[:top], self._fields()
        if format == "json":
            return msgspec.json.format(msgspec.json.encode(self._as_json(records))).decode()
        columns = [[_flat(record[name]) for record in records] for name in names]
        if format == "csv":
            from gaintree.render.csv import csv_text

            return csv_text(names, columns)
        return workbook({type(self).__name__.lower(): (names, columns)})

    def __repr__(self) -> str:
        return document.write(self.blocks(_SHOWN_UNASKED), "text")

    def _repr_html_(self) -> str:
        return document.for_notebook(self.blocks(_SHOWN_UNASKED))


def check_layout(top: int | None, digits: int) -> None:
    if top is not None and not (isinstance(top, Integral) and top >= 1):
        raise UsageError(f"top is a whole number from 1 up, not {top!r}.")
    if not (isinstance(digits, Integral) and 0 <= digits <= _MOST_DIGITS):
        raise UsageError(f"digits is a whole number from 0 to {_MOST_DIGITS}, not {digits!r}.")


def _flat(field: object) -> object:
    if isinstance(field, tuple):
        return ", ".join(
            str(x).removesuffix(".0") if isinstance(x, float) else str(x) for x in field
        )
    return field if field == field else None
