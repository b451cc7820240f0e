"""The command line: one file a command."""

import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    """The `gaintree` program."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the shell closed it
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w"))
    sys.unraisablehook = _hear_ctrl_c
    try:
        from gaintree.cli.app import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        _end_interrupted()


def _hear_ctrl_c(event: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised in a finalizer or a callback, and the compiler runs many."""
    if isinstance(event.exc_value, KeyboardInterrupt):
        _end_interrupted()
    sys.__unraisablehook__(event)


def _end_interrupted() -> NoReturn:
    print("Interrupted.", file=sys.stderr, flush=True)
    # Dying of the signal waits for no thread in a kernel, and stops a shell's loop too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.raise_signal(signal.SIGINT)
    os._exit(128 + signal.SIGINT)
