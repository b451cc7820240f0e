"""What gaintree says beside its results. Notices go to the `gaintree` logger."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("gaintree")

# Called with the name of the work and the share of it that is done; 1.0 ends it.
Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def notice(message: str) -> None:
    logger.warning("%s", message)


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    """`1 row`, `1,200 rows`, `5 leaves`."""
    number = f"{count:,.2f}".rstrip("0").rstrip(".")
    return f"{number} {noun if count == 1 else nouns or noun + 's'}"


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
