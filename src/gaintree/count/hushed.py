"""Notices from work that is done a batch at a time."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gaintree.notices import logger, notice
from gaintree.read.raw import plural

_COUNT = re.compile(r"(\d[\d,]*) (test row|empty row|cell|comment)s?\b")
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


def _hold(record: logging.LogRecord) -> bool:
    held = _held.get()
    if held is not None:
        held.append(record.getMessage())
    return held is None


logger.addFilter(_hold)


@contextmanager
def hushed() -> Iterator[list[str]]:
    """Keep this thread's notices in a list, unsaid."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)


def say_once(messages: Iterable[str]) -> None:
    """One notice for those that differ only in a count, a line or the values that they list."""
    alike: dict[str, list[str]] = {}
    for message in messages:
        kind = re.sub(r"line \d+|: .*", "", _COUNT.sub(r"\2", message))
        alike.setdefault(kind, []).append(message)
    for first, *others in alike.values():
        if counts := [found for m in (first, *others) if (found := _COUNT.search(m))]:
            total = sum(int(found[1].replace(",", "")) for found in counts)
            notice(_COUNT.sub(plural(total, counts[0][2]), first, count=1))
        else:
            notice(first + " Later rows have others." * bool(set(others) - {first}))
