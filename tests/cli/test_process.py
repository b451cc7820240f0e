"""The program in a hard place: each of these must end cleanly."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import gaintree as gt
from gaintree.cli import console
from gaintree.notices import notice, progress
from tests.command import PROGRAM, gaintree_process
from tests.support import TEXTBOOK

TENNIS = TEXTBOOK / "play_tennis.csv"
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, signals and limits")


@pytest.fixture
def model(tmp_path):
    gt.train(TENNIS, algorithm="id3").save(tmp_path / "model.json")
    return tmp_path / "model.json"


def on_a_small_disk(*arguments, **options):
    import resource

    small_files = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100, 100))
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
    return gaintree_process(*arguments, preexec_fn=small_files, env=environment, **options)


def test_a_model_can_go_through_a_pipe():
    saved = gaintree_process("train", TENNIS, "-a", "id3", "-o", "-").out
    assert gaintree_process("export", "-", input=saved).out.startswith("Outlook = Overcast")


def test_a_closed_pipe_ends_quietly_and_the_model_is_still_saved(tmp_path, model):
    for command in (["predict", model, TENNIS], ["train", TENNIS, "-o", tmp_path / "new.json"]):
        reading, writing = os.pipe()
        os.close(reading)
        outcome = gaintree_process(*command, stdout=writing)
        os.close(writing)
        assert outcome.status == 141
        assert "rror" not in outcome.err
    assert gt.load(tmp_path / "new.json").target == "PlayTennis"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_standard_output_is_one_line(model):
    with Path("/dev/full").open("w") as full:
        outcome = gaintree_process("predict", model, TENNIS, stdout=full)
    assert (outcome.status, outcome.err) == (1, "Error: No space left on device.\n")


def test_a_write_that_stops_short_is_an_error(tmp_path, model):
    with (tmp_path / "out.csv").open("w") as out:
        outcome = on_a_small_disk("predict", model, TENNIS, stdout=out)
    assert "too large" in outcome.error


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_disk_that_fills_leaves_the_old_file(tmp_path, model, name):
    (path := tmp_path / name).write_text("old")
    outcome = on_a_small_disk("predict", model, TENNIS, "-o", path)
    assert outcome.status == 1
    assert "too large" in outcome.error
    assert path.read_text() == "old"
    assert {file.name for file in tmp_path.iterdir()} == {"model.json", name}


def test_redirected_input_is_not_overwritten(tmp_path, model):
    (path := tmp_path / "rows.csv").write_bytes(TENNIS.read_bytes())
    with path.open() as rows:
        assert (
            "is an input" in gaintree_process("predict", model, "-", "-o", path, stdin=rows).error
        )


def test_an_ascii_console_spells_labels_out_and_data_stays_utf8(tmp_path):
    (table := tmp_path / "t.csv").write_text("x,y\n東京,é\nParis,e\n", encoding="utf-8")
    options = {"env": os.environ | {"PYTHONIOENCODING": "ascii"}, "encoding": "utf-8"}
    trained = gaintree_process("train", table, "-a", "id3", "-o", tmp_path / "m.json", **options)
    assert r"x = \u6771\u4eac: \xe9" in trained.out
    assert "東京,é,é" in gaintree_process("predict", tmp_path / "m.json", table, **options).out
    assert "--target" in gaintree_process("train", "--help", **options).out


def test_ctrl_c_stops_a_long_fit_and_writes_nothing(tmp_path):
    numbers = np.random.default_rng(0).integers(10, size=(20_000, 10))
    np.savetxt(
        table := tmp_path / "t.csv", numbers, "%d", ",", header=",".join("abcdefghij"), comments=""
    )
    command = [
        *PROGRAM,
        "train",
        table,
        "-a",
        "forest",
        "--trees",
        "5000",
        "-o",
        tmp_path / "m.json",
    ]
    # A shell's background job inherits an ignored SIGINT.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        try:
            assert "target" in process.stderr.readline()
            time.sleep(2)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == -signal.SIGINT
        finally:
            process.kill()
        said = process.stderr.read()
    assert said.endswith("Interrupted.\n")
    assert "Traceback" not in said
    assert [file.name for file in tmp_path.iterdir()] == ["t.csv"]


def test_ctrl_c_is_heard_inside_a_finalizer():
    program = """
import gaintree.cli.app

class Module:
    def __del__(self):
        raise KeyboardInterrupt

gaintree.cli.app.run = lambda arguments: not Module()
gaintree.cli.main()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, "Interrupted.\n")


@pytest.mark.parametrize("terminal", [True, False])
def test_only_slow_work_on_a_terminal_shows_progress(terminal, capsys, monkeypatch):
    clock = iter([0, 0.1, 0.2, 1, 2, 3])
    monkeypatch.setattr(console, "monotonic", lambda: next(clock))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with console.console():
        for done in (0.1, 0.5, 1):
            progress("Quick", done)
        progress("Slow", 0)
        progress("Slow", 0.5)
        notice("A notice.")
        progress("Slow", 1)
    bar = "Slow [############............] 50%"
    drawn = f"\r{bar}\r{' ' * len(bar)}\r" if terminal else ""
    assert capsys.readouterr().err == f"{drawn}A notice.\n"


def test_a_stream_that_is_cut_short_still_tells_of_guarded_cells(tmp_path, model):
    table = tmp_path / "t.csv"
    table.write_text("Outlook,Humidity,Wind,note\n" + "Rain,High,Weak,=1\n" * 20_000)
    reading, writing = os.pipe()
    os.close(reading)
    outcome = gaintree_process("predict", model, table, "--memory", "100KB", stdout=writing)
    os.close(writing)
    assert outcome.status == 141
    assert "Streaming" in outcome.err
    assert "Put ' before" in outcome.err
