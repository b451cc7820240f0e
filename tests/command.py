"""Running the command line from a test."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

from gaintree.cli.app import run

PROGRAM = [sys.executable, "-m", "gaintree"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The one line that a failed command ends with."""
        *notices, last = self.err.splitlines()
        assert self.status != 0
        assert last.startswith("Error: ")
        assert not any(line.startswith(("Error", "Traceback")) for line in notices)
        return last


class _Stream(io.TextIOWrapper):
    def __init__(self, content=b"", encoding="utf-8", terminal=False):
        super().__init__(io.BytesIO(content), encoding, newline="\n")
        self.isatty = lambda: terminal

    def text(self):
        self.flush()
        return self.buffer.getvalue().decode(errors="replace")


def gaintree(*arguments, stdin="", status=0, encoding="utf-8", terminal=False):
    """Run a command in this process, and check its exit status unless that is None."""
    out, err = _Stream(b"", encoding, terminal), _Stream(b"", encoding, terminal)
    given = _Stream(stdin.encode() if isinstance(stdin, str) else stdin)
    with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", given):
        outcome = Outcome(run([str(argument) for argument in arguments]), out.text(), err.text())
    assert status in (None, outcome.status), outcome.err
    return outcome


def gaintree_process(*arguments, **options):
    """Run a command as a program of its own; `options` go to `subprocess.run`."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300} | options
    done = subprocess.run([*PROGRAM, *map(str, arguments)], text=True, check=False, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)
