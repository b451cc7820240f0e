"""Machine code runs only if it is whole, current and given what it was compiled for."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gaintree
from gaintree.count.kernels.ranks import mark
from gaintree.engine import objects
from gaintree.engine.build import all_entries
from gaintree.learn.kernels.held import hold_rows, new_held
from gaintree.learn.kernels.records import NODE

KERNELS = """
from gaintree.engine import entry, kernel
from gaintree.engine.types import Float64s

@kernel
def scaled(x: float) -> float:
    return x * {factor}

@entry
def first(numbers: Float64s) -> float:
    return scaled(numbers[0])
"""
# The package's own entries are left out, or each empty cache would take a minute to fill.
PROGRAM = """
import subprocess, sys, numpy, mine
from gaintree.engine import objects
run = subprocess.run
alone = "import sys, pathlib, mine; from gaintree.engine import build, objects;"
alone += "build.build(pathlib.Path(sys.argv[1]), [mine.first], [objects.best_processor()])"
objects.subprocess.run = lambda words, **how: run([sys.executable, "-c", alone, words[3]], **how)
print(mine.first(numpy.ones(1)), "numba" in sys.modules)
"""


@pytest.mark.parametrize(
    "counts",
    [
        np.ones((2, 2), np.float32),
        np.ones((2, 2), ">f8"),
        np.ones((2, 4))[:, ::2],
        np.ones(4),
        np.frombuffer(bytes(33), offset=1).reshape(2, 2),
        [[1.0, 1.0]] * 2,
        None,
    ],
)
def test_an_array_of_another_type_or_layout_is_refused(counts):
    with pytest.raises(TypeError, match=r"takes .*contiguous float64 in 2 dimensions"):
        hold_rows(counts, np.empty(2, NODE), new_held(5))


def test_other_wrong_arguments_are_refused():
    tallies, frozen = np.zeros(2, np.int64), np.empty(2, np.int64)
    frozen.flags.writeable = False
    mark(tallies, tallies, 0, 0, np.empty(2, np.int64))
    for arguments in ((0, 0, frozen), (0, "0", np.empty(2, np.int64)), (0,)):
        with pytest.raises(TypeError):
            mark(tallies, tallies, *arguments)


def test_every_entry_is_where_the_build_looks():
    sources = Path(gaintree.__file__).parent.rglob("*.py")
    marks = sum(path.read_text(encoding="utf-8").count("\n@entry\n") for path in sources)
    assert marks == len(all_entries())


@pytest.mark.skipif(sys.platform != "linux", reason="the cache is moved by XDG_CACHE_HOME")
def test_what_is_missing_damaged_or_stale_is_built_again(tmp_path):
    def run(factor, cache="cache"):
        (tmp_path / "mine.py").write_text(KERNELS.format(factor=factor))
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / cache)}
        how = {"cwd": tmp_path, "env": environment, "text": True, "capture_output": True}
        done = subprocess.run([sys.executable, "-B", "-c", PROGRAM], check=True, **how)
        return done.stdout.split(), "Compiling" in done.stderr

    assert run(2) == (["2.0", "False"], True)
    assert run(2) == (["2.0", "False"], False)
    (built,) = (tmp_path / "cache").rglob("*.o")
    built.write_bytes(built.read_bytes()[:-9] + b"x" * 9)
    assert run(2) == (["2.0", "False"], True)
    assert run(30) == (["30.0", "False"], True)
    assert run(30, cache="mine.py") == (["30.0", "False"], True)  # no folder can be made there


@pytest.mark.skipif(
    len(objects.PROCESSORS) < 2 or not objects.SHIPPED.is_dir(), reason="needs a wheel for x86-64"
)
def test_the_oldest_processor_grows_the_same_forest():
    program = "import gaintree as gt; print(gt.train('example:penguins', 'sex', algorithm='forest')"
    program += ".predict_proba('example:penguins').tolist())"
    oldest = "from gaintree.engine import objects; objects.best_processor = lambda: 'x86-64';"
    outputs = {
        subprocess.check_output([sys.executable, "-c", first + program]) for first in ("", oldest)
    }
    assert len(outputs) == 1
