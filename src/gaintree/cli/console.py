"""What a command says beside its result: notices and progress, on standard error."""

import codecs
import io
import logging
import shutil
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from gaintree.notices import logger, watching
from gaintree.render.terminal import printable

_QUIET_SECONDS = 0.5  # work that ends sooner shows no progress
_REDRAW_SECONDS = 0.1
_BAR_CELLS = 24

# Our own symbols, for a console that lacks them.
_IN_ASCII = {
    **dict(zip("·×−–—─│├└█▉▊▋▌▍▎▏░±’“”", '**----||`#####   .~\'""', strict=True)),
    **{"±": "+/-", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "→": "->", "…": "...", "Σ": "sum"},
    **{"χ": "chi", "✓": "ok", "√": "sqrt"},
    **{digit: str(unicodedata.digit(digit)) for digit in "₀₁₂₃₄₅₆₇₈₉"},
    "²": "^2",
}


@contextmanager
def console() -> Iterator[None]:
    """Set the standard streams up for one command."""
    codecs.register_error("gaintree", _spell_in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="gaintree")
    status = _Status()
    logger.addHandler(status)
    try:
        with watching(status.show_progress if sys.stderr.isatty() else None):
            yield
    finally:
        logger.removeHandler(status)
        status.clear()


class _Status(logging.Handler):
    """Prints each notice once, above a line of progress that is redrawn in place."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()
        self._drawn = 0
        self._next_draw: float | None = None

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self._said:
            self._said.add(message)
            self.clear()
            print(printable(message), file=sys.stderr, flush=True)

    def show_progress(self, work: str, done: float) -> None:
        now = monotonic()
        if done >= 1:
            self.clear()
            self._next_draw = None
        elif self._next_draw is None:
            self._next_draw = now + _QUIET_SECONDS
        elif now >= self._next_draw:
            self._next_draw = now + _REDRAW_SECONDS
            bar = ("#" * int(done * _BAR_CELLS)).ljust(_BAR_CELLS, ".")
            line = f"{printable(work)} [{bar}] {int(done * 100)}%"
            line = line[: shutil.get_terminal_size().columns - 1].ljust(self._drawn)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            self._drawn = len(line)

    def clear(self) -> None:
        if self._drawn:
            print(f"\r{' ' * self._drawn}\r", end="", file=sys.stderr, flush=True)
            self._drawn = 0


def _spell_in_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(symbol, ascii(symbol)[1:-1]) for symbol in lacking), error.end
