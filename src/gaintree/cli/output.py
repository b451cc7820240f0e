"""Where a command's result goes: a file given by `-o`, or standard output."""

import os
import stat
import sys
from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

from gaintree.api.tabular import FORMAT_OF_SUFFIX, TableFormat, Tabular
from gaintree.errors import UsageError
from gaintree.files import check_output, write_file
from gaintree.notices import notice
from gaintree.render.document.blocks import Paragraph, plain
from gaintree.render.terminal import printable

Named = TypeVar("Named", bound=str)

# Another program would open a file with such a name, and find it broken.
_TELLING = {"csv", "tsv", "json", "jsonl", "parquet", "arff", "xlsx", "xls", "ods", "gz", "zip"}
_TELLING |= {"html", "latex", "pdf", "docx", "pptx", "svg", "png", "jpg", "jpeg"}


def destination(output: str | None, *inputs: str | None) -> str | None:
    """The file that `-o` names, or None for standard output. Call it before any long work."""
    if output is None or output in ("-", "/dev/stdout"):
        return None
    check_output(output, *inputs)
    return output


def format_of(output: str | None, formats: Collection[Named], default: Named) -> Named:
    """The format that the output's name asks for, or the default if it asks for none."""
    suffix = Path(output or "").suffix.lower().removeprefix(".")
    named = FORMAT_OF_SUFFIX.get(suffix, suffix)
    if named in _TELLING and named not in formats:
        raise UsageError(f"This command cannot write .{suffix}. It writes {', '.join(formats)}.")
    return next((format for format in formats if format == named), default)


def deliver(
    result: Tabular, format: TableFormat, path: str | None, top: int | None, digits: int
) -> None:
    """Where the format has no room for the remarks under the table, they are notices."""
    if format in ("csv", "json", "xlsx"):
        for block in result.blocks(None, digits)[1:]:
            if isinstance(block, Paragraph):
                notice(plain(block.text))
    (show if format == "text" else emit)(result.export(format, top=top, digits=digits), path)


def show(text: object, output: str | None = None) -> None:
    """Write text for people, in the console's encoding."""
    if output is None:
        print(printable(text, keep="\n"))
    else:
        emit(str(text), output)


def emit(content: str | bytes, output: str | None = None) -> None:
    """Write a result for programs: verbatim and in UTF-8, unless it goes to a terminal."""
    if isinstance(content, str) and not content.endswith("\n"):
        content += "\n"
    if output is not None:
        write_file(output, content)
    elif not sys.stdout.isatty():
        sys.stdout.flush()
        rest = memoryview(content.encode() if isinstance(content, str) else content)
        while rest:  # under PYTHONUNBUFFERED, a write may stop short without an error
            rest = rest[sys.stdout.buffer.write(rest) :]
    elif isinstance(content, str):
        sys.stdout.write(printable(content.replace("\r\n", "\n"), keep="\n\t"))
    else:
        raise UsageError("This format is not text. Name a file with -o.")


def may_reach_terminal() -> bool:
    """Whether standard output is anything but a file: a pipe often ends in `head`."""
    try:
        return not stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:
        return True


def abandon_standard_output() -> None:
    """Drop what cannot be written, or Python would try again at exit and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
