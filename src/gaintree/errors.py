"""Errors whose message is one line that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class GainTreeError(ValueError):
    """Base of the errors that gaintree raises on purpose."""


class DataError(GainTreeError):
    """A table or model file cannot be used. The command exits with 1."""


class UsageError(GainTreeError):
    """An option or argument makes no sense. The command exits with 2."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, with a leading space, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
