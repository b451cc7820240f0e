"""Reading a table back as plain cells."""

import io

from gaintree.table.read import read_table
from gaintree.table.table import is_blank


def file(text, encoding="utf-8"):
    return io.BytesIO(text.encode(encoding) if isinstance(text, str) else text)


def column_cells(attribute, cells):
    def plain(cell):
        if attribute.is_nominal:
            return attribute.values[cell]
        return attribute.format(cell) if attribute.kind == "date" else cell

    blanks = is_blank(attribute, cells)
    return [None if blank else plain(c) for c, blank in zip(cells.tolist(), blanks, strict=True)]


def cells(table):
    return {a.name: column_cells(a, table.columns[j]) for j, a in enumerate(table.attributes)}


def read(text, **options):
    """A file's text or bytes as a dict of lists."""
    return cells(read_table(file(text), **options))


def column_file(spellings, delimiter=","):
    rows = "".join(f'"{cell}"{delimiter}{"ab"[n % 2]}\n' for n, cell in enumerate(spellings))
    return file(f"x{delimiter}y\n{rows}")


def read_column(spellings, delimiter=",", **options):
    return cells(read_table(column_file(spellings, delimiter), **options))["x"]
