"""The command line: one file a command."""

import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn


def main() -> NoReturn:
    """The `gaintree` program."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the shell closed it
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w"))
    heard: list[int] = []

    def unwind(number: int, _: object) -> None:
        """Leaves every `with` block, so that temporary files are removed."""
        heard.append(number)
        raise KeyboardInterrupt

    def hear_in_finalizer(event: "sys.UnraisableHookArgs") -> None:
        """Python drops what is raised in a finalizer or a callback, and the compiler runs many."""
        if isinstance(event.exc_value, KeyboardInterrupt):
            _end_interrupted(heard)
        sys.__unraisablehook__(event)

    sys.unraisablehook = hear_in_finalizer
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, unwind)
    try:
        from gaintree.cli.app import run

        sys.exit(run(sys.argv[1:]))
    except BaseException as error:
        if heard or isinstance(error, KeyboardInterrupt):  # DuckDB raises an error of its own
            _end_interrupted(heard)
        raise


def _end_interrupted(heard: list[int]) -> NoReturn:
    number = heard[0] if heard else signal.SIGINT
    with suppress(OSError):  # the terminal may be gone
        print("Interrupted.", file=sys.stderr, flush=True)
    # Dying of the signal waits for no thread in a kernel, and stops a shell's loop too.
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)
