"""How a table's columns were read, as text."""

from gaintree.render.terminal import plural, printable, table
from gaintree.table.description import ColumnDescription, Description

_VALUES_WIDTH = 36
_ROLES = {
    "target": "the target",
    "weights": "the weights",
    "copies": "the copies",
    "identifier": "set aside: an identifier (every value is different)",
    "ignored": "set aside: ignored",
    "unreadable": "cannot be read",
}


def description_text(description: Description) -> str:
    columns = description.columns
    rows = [["Column", "Kind", "Distinct", "Blanks", "Values", "Note"], *map(_row, columns)]
    size = f"{plural(description.rows, 'row')}, {plural(len(columns), 'column')}"
    faults = [printable(column.note) for column in columns if _is_fault(column.note)]
    return "\n\n".join([size, table(rows, "<<>><"), *faults])


def _is_fault(note: str) -> bool:
    """A fault is a sentence, and stands under the table."""
    return note.endswith(".")


def _row(column: ColumnDescription) -> list[str]:
    notes = [_ROLES.get(column.role), "see below" if _is_fault(column.note) else column.note]
    counts = ["" if n is None else f"{n:,}" for n in (column.distinct, column.blanks)]
    return [
        column.name,
        column.kind or "",
        *counts,
        _values(column),
        "; ".join(filter(None, notes)),
    ]


def _values(column: ColumnDescription) -> str:
    if column.kind != "nominal":
        return " to ".join(column.values)
    text = ", ".join(column.values)
    if len(text) <= _VALUES_WIDTH and len(column.values) == column.distinct:
        return text
    start = text[: _VALUES_WIDTH - 3]
    return start.rpartition(", ")[0] + ", ..." if ", " in start else start + "..."
