"""The examples in the README and the manual run, and print what they show.

A page's blocks run in order, in one scratch folder. Its `python` blocks share a namespace. In
a `console` block, each `$ ` line is a command, and the lines under it must come in its output in
that order, next to each other unless a line `...` stands between them.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from gaintree import limits
from tests.command import gaintree

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run(command):
    """What a command line prints: its notices, then its result."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    if words[0] == "gaintree" and not any(set(word) <= set("|<>&;") for word in words):
        outcome = gaintree(*words[1:], status=None)
        return outcome.status, outcome.err + outcome.out
    if os.name != "posix":
        pytest.skip("the page uses a POSIX shell")
    program = f'gaintree() {{ {shlex.quote(sys.executable)} -m gaintree "$@"; }}\n{command}'
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-c", program],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PATH": path, "PYTHONIOENCODING": "utf-8"},
        timeout=300,
        check=False,
    )
    return done.returncode, done.stderr + done.stdout


def shows(output, shown):
    def lines(text):
        return "\n" + "".join(f"{line.rstrip()}\n" for line in text.splitlines() if line.strip())

    rest = lines(output)
    for part in re.split(r"^\s*\.\.\.$", shown, flags=re.MULTILINE):
        _, found, rest = rest.partition(lines(part))
        if not found:
            return False
        rest = "\n" + rest
    return True


@each_page
def test_examples_run_and_print_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for block in BLOCK.finditer(text):
        language, body = block.groups()
        if language == "python":
            above = "\n" * text.count("\n", 0, block.start(2))
            exec(compile(above + body, page, "exec"), namespace)
        elif language == "console":
            for step in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                command, _, shown = step.partition("\n")
                status, output = run(command)
                assert (status != 0) == ("Error: " in shown), f"$ {command}\n{output}"
                assert shows(output, shown), f"$ {command}\n{output}"


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    links = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_shown_lines_must_be_whole_adjacent_and_in_order():
    output = "one\ntwo  \n\nthree\nfour\n"
    assert shows(output, "two\nthree\n")
    assert shows(output, "one\n...\nfour\n")
    assert shows(output, "")
    assert not shows(output, "one\nthree\n")
    assert not shows(output, "four\n...\none\n")
    assert not shows(output, "tw\n")


@pytest.mark.parametrize("name", [name for name in vars(limits) if name.isupper()])
def test_every_limit_is_stated(name):
    page, value = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8"), getattr(limits, name)
    spellings = (f"{value:,}", f"{value / 1e6:g} MB", f"{value / 1e9:g} GB")
    assert any(f" {spelling} " in page for spelling in spellings)
