"""The functions that a Python export copies. They use only the standard library."""

from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from math import nan
from numbers import Integral
from re import fullmatch
from typing import Any

# Each export has its own values for these.
CLASSES: list[Any] = []
COSTS: list[float] = []
TIE = 0.0
TREES: list[Callable[[dict[str, Any]], Any]] = []
COLUMNS: dict[str, Callable[[Any], Any]] = {}
BLANK_WORDS: set[str] = set()


def predict(row: Mapping[str, Any]) -> Any:
    """The class of one row: the highest in probability times the cost of missing it."""
    probabilities = predict_proba(row)
    stakes = {label: probabilities[label] * COSTS[i] for i, label in enumerate(CLASSES)}
    highest = max(stakes.values())
    return next(label for label in CLASSES if stakes[label] >= highest - TIE)


def predict_proba(row: Mapping[str, Any]) -> dict[Any, float]:
    """The probability of each class for one row."""
    cells = read_row(row)
    total = dict.fromkeys(CLASSES, 0.0)
    # A step is a function to ask, a leaf's probabilities, or a list of steps with their shares.
    steps: list[tuple[float, Any]] = [(1.0, tree) for tree in TREES]
    while steps:
        weight, step = steps.pop()
        if callable(step):
            steps.append((weight, step(cells)))
        elif isinstance(step, list):
            steps.extend((weight * share, branch) for share, branch in step)
        else:
            for label, probability in step.items():
                total[label] += weight * probability
    return {label: weight / len(TREES) for label, weight in total.items()}


def predict_quantity(row: Mapping[str, Any]) -> float:
    """The number for one row."""
    cells = read_row(row)
    return float(sum(tree(cells) for tree in TREES) / len(TREES))


def read_row(row: Mapping[str, Any]) -> dict[str, Any]:
    cells = {}
    for name, read in COLUMNS.items():
        try:
            cells[name] = read(row[name])
        except (TypeError, ValueError):
            wanted = "Write numbers as 1234.5, and dates as 2024-12-31."
            raise ValueError(f"Column {name!r} cannot hold {row[name]!r}. {wanted}") from None
    return cells


def is_null(cell: Any) -> bool:
    """None, NaN, NaT or pandas' NA."""
    return cell is None or type(cell).__name__ == "NAType" or cell != cell


def number(cell: Any) -> float:
    """An int, which Python compares with any threshold exactly, a float, or NaN for a blank."""
    if is_null(cell) or (isinstance(cell, str) and cell.strip().lower() in BLANK_WORDS):
        return nan
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, Integral) or (isinstance(cell, str) and cell.strip(" +-").isdigit()):
        return int(cell)
    return float(cell)


def moment(cell: Any) -> float:
    """Nanoseconds since 1970 in UTC, or since midnight for a time of day, or NaN for a blank."""
    if is_null(cell) or (text := str(cell).strip()).lower() in BLANK_WORDS:
        return nan
    if text[2:3] == ":":
        when = datetime.combine(date(1970, 1, 1), time.fromisoformat(text))
    else:
        when = datetime.fromisoformat(text)
    since = when.replace(tzinfo=when.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    # datetime stops at microseconds.
    decimals = text.replace(",", ".").partition(".")[2]
    decimals = decimals[: len(decimals) - len(decimals.lstrip("0123456789"))]
    return since // timedelta(seconds=1) * 10**9 + int(decimals[:9].ljust(9, "0"))


def written_number(decimal: str, currency: str, powers: dict[str, int]) -> Callable[[Any], float]:
    """Also reads text as the training file had it, such as 1.234,5, $12, 40% or 125K.

    `powers` has the power of ten for each suffix.
    """
    group = "." if decimal == "," else ","
    digits = rf"[-+]?(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{decimal}]\d+)?"

    def read(cell: Any) -> float:
        if isinstance(cell, str):
            bare = cell.replace(currency, "").strip()
            suffix = next(suffix for suffix in [*powers, ""] if bare.endswith(suffix))
            if fullmatch(digits, bare := bare.removesuffix(suffix).strip()):
                cell = bare.replace(group, "").replace(decimal, ".")
                cell += f"e{powers[suffix]}" if powers.get(suffix) else ""
        return number(cell)

    return read


def written_date(day_first: bool) -> Callable[[Any], float]:
    """Also reads text as the training file had it, such as 31/12/2024."""

    def read(cell: Any) -> float:
        if found := fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})( .*)?", str(cell).strip()):
            first, second, year, rest = found.groups("")
            day, month = (first, second) if day_first else (second, first)
            cell = f"{year}-{month:0>2}-{day:0>2}{rest}"
        return moment(cell)

    return read


def category(values: dict[Any, Any], blanks: set[str]) -> Callable[[Any], Any]:
    """Reads a cell as its value, or None for a blank. A new category matches no value."""

    def read(cell: Any) -> Any:
        if is_null(cell):
            return None
        if cell in values or (cell := str(cell)) in values:
            return values[cell]
        return None if cell.strip().lower() in blanks else object()

    return read
