"""What gaintree says beside its results. Notices are warnings of the `gaintree` logger."""

import logging
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

logger = logging.getLogger("gaintree")

# Called with the name of the work and the share of it that is done; 1.0 ends it.
Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_held: ContextVar["list[Notice] | None"] = ContextVar("held", default=None)

_MOST_TOLD = 1_000  # values of one column; past this, that it has new values is no news
Value = TypeVar("Value", bound=Hashable)


class Count(NamedTuple):
    """So many things. Merging adds them up."""

    number: float
    noun: str

    def __str__(self) -> str:
        return plural(self.number, self.noun)


class Listed(NamedTuple):
    """Values, of which a few are shown. Merging joins them."""

    values: Sequence[Hashable]

    def __str__(self) -> str:
        return listing(self.values)


class Example(NamedTuple):
    """A line, a cell or the like that stands for others. Merging keeps the first."""

    shown: object

    def __str__(self) -> str:
        return str(self.shown)


Part = str | Count | Listed | Example


class Notice(NamedTuple):
    """A message in parts. Notices of one kind differ only in the parts that are not words."""

    parts: tuple[Part, ...]

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    @property
    def kind(self) -> tuple[object, ...]:
        return tuple(
            part if isinstance(part, str) else part.noun if isinstance(part, Count) else type(part)
            for part in self.parts
        )


def notice(*parts: Part) -> None:
    """Say something, as in `notice("Skipped ", Count(2, "empty row"), ".")`."""
    if (held := _held.get()) is not None:
        held.append(Notice(parts))
    else:
        logger.warning("%s", Notice(parts))


@contextmanager
def hushed() -> Iterator[list[Notice]]:
    """Keep this thread's notices in a list, unsaid."""
    held: list[Notice] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


def say_once(notices: Iterable[Notice]) -> None:
    """One notice of each kind, for work that was done a batch at a time."""
    by_kind: dict[object, list[tuple[Part, ...]]] = {}
    for held in notices:
        by_kind.setdefault(held.kind, []).append(held.parts)
    for alike in by_kind.values():
        notice(*map(_merged, zip(*alike, strict=True)))


def _merged(parts: Sequence[Part]) -> Part:
    first = parts[0]
    if isinstance(first, Count):
        return Count(sum(part.number for part in parts if isinstance(part, Count)), first.noun)
    if isinstance(first, Listed):
        values = (value for part in parts if isinstance(part, Listed) for value in part.values)
        return Listed(list(dict.fromkeys(values)))
    return first


class Told:
    """The values of each column that a notice has named, so that a service hears of each once."""

    def __init__(self) -> None:
        self._hashes: dict[str, set[int]] = {}  # a value itself may be long
        self._lock = threading.Lock()

    def untold(self, column: str, values: Sequence[Value]) -> list[Value]:
        """Those of `values` that are news. From now on they are not."""
        with self._lock:
            told = self._hashes.setdefault(column, set())
            if len(told) >= _MOST_TOLD:
                return []
            news = [value for value in values if hash(repr(value)) not in told]
            told.update(hash(repr(value)) for value in news[: _MOST_TOLD - len(told)])
        return news


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    """`1 row`, `1,200 rows`, `5 leaves`."""
    number = f"{count:,.2f}".rstrip("0").rstrip(".")
    return f"{number} {noun if count == 1 else nouns or noun + 's'}"


def quoted(cell: object) -> str:
    """A cell for a message: on one line, and short."""
    text = repr(cell) if isinstance(cell, str) else str(cell)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"


def listing(cells: Sequence[object], most: int = 5) -> str:
    shown = ", ".join(quoted(cell) for cell in cells[:most])
    return shown if len(cells) <= most else f"{shown} and {len(cells) - most:,} more"


def progress(work: str, done: float) -> None:
    if listener := _listener.get():
        listener(work, done)


@contextmanager
def watching(listener: Listener | None) -> Iterator[None]:
    """Send this thread's progress to `listener`, or nowhere."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
