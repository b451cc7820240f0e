"""The package works from outside the checkout, with only the dependencies that it declares."""

import csv
import io
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import corpus_file, needs_corpus

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.skipif(
    not os.environ.get("GAINTREE_TEST_INSTALL"), reason="downloads; set GAINTREE_TEST_INSTALL"
)


@needs_corpus
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_trains_and_predicts(way, tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "CC": "false"}
    environment["PIP_CACHE_DIR"] = os.environ.get("PIP_CACHE_DIR", str(Path.home() / ".cache/pip"))
    environment.pop("PYTHONPATH", None)

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, encoding="utf-8")

    source = f"git+{ROOT.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)  # by way of the sdist
        (source,) = tmp_path.glob("dist/*.whl")
        assert source.stem.endswith(
            f"abi3-{sysconfig.get_platform().replace('-', '_').replace('.', '_')}"
        )
    run(sys.executable, "-m", "venv", "venv")
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "python", "-m", "pip", "install", "--quiet", source)
    gaintree, table = programs / "gaintree", corpus_file("hypothyroid")

    assert "5 leaves" in run(gaintree, "train", "example:play_tennis", "--algorithm", "id3")
    run(gaintree, "train", table, "-o", "model.json")
    rows = list(csv.DictReader(io.StringIO(run(gaintree, "predict", "model.json", table))))
    assert len(rows) == 3772
    assert sum(row["Class"] == row["prediction"] for row in rows) > 0.99 * len(rows)

    # These read data files of the package, or would be tempted by pandas.
    run(gaintree, "predict", "model.json", table, "-o", "rows.parquet")
    assert "Accuracy" in run(gaintree, "evaluate", table, "--test", "rows.parquet")
    run(gaintree, "export", "model.json", "-o", "tree.png")
    run(gaintree, "report", "example:penguins", "-o", "report.html")

    for algorithm in ("c45", "forest"):
        run(gaintree, "train", table, "--algorithm", algorithm)
    run(gaintree, "explain", table, "--tree")
    run(gaintree, "train", "rows.parquet", "--target", "Class", "--memory", "1MB")
    run(gaintree, "rank", table, "-o", "ranking.xlsx")
    assert not (tmp_path / "cache" / "gaintree").exists(), "something was compiled on first use"
