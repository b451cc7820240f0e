"""How every command's time and memory grow with the rows, on tables of many shapes.

    python -m benchmarks.doors [SHAPE ...]

Each job runs from a frame by its function, and from a CSV file by its command, at 3,000 rows and at
30,000. A line is printed for each job with its worst shape. Times are CPU times, after a warm-up.
"""

import contextlib
import io
import logging
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import gaintree as gt
from benchmarks import real_tables
from benchmarks.measuring import apart, peak_megabytes
from gaintree.cli.app import run as command

ROWS = 3_000
LEAST_MEGABYTES = 20  # below this, a peak is mostly the allocator's own


def table(shape, rows):
    """A frame whose target is `y`, and the column of weights if it has one."""
    random = np.random.default_rng(0)
    if shape == "real":
        source = real_tables.Source("openintro", "nycflights", "origin")
        x, y = real_tables.load(source)
        return x.assign(y=y).head(rows), None
    x = random.normal(size=(rows, 60 if shape == "many columns" else 6)).round(4)
    frame, score = pd.DataFrame(x).add_prefix("x"), x[:, 0] * x[:, 1] + x[:, 2]
    codes = random.integers(rows // 5 if shape == "many values" else 12, size=rows)
    frame["kind"], score = (
        [f"k{code}" for code in codes],
        score + codes % 2 + random.normal(size=rows),
    )
    if shape == "dates":
        frame["x2"] = pd.Timestamp("2020-01-01") + pd.to_timedelta((x[:, 2] * 1e7).round(), "s")
    if shape == "weights":
        frame["w"] = random.lognormal(size=rows).round(3) + 0.01
    n_classes = 100 if shape == "many classes" else 2
    labels = [f"c{code}" for code in score.argsort().argsort() * n_classes // rows]
    frame["y"] = score.round(3) if shape == "quantity" else labels
    frame = frame.sort_values(["y", "x2"]) if shape == "sorted" else frame
    return frame, "w" if shape == "weights" else None


SHAPES = ["real", "many classes", "many values", "many columns", "dates", "weights", "sorted"]
SHAPES += ["quantity"]
JOBS = {
    "rank": {},
    "select": {},
    "train": {},
    "train --algorithm forest --trees 10": {"algorithm": "forest", "n_estimators": 10},
    "segments": {},
    "evaluate --folds 3": {"folds": 3},
    "explain": {},
    "explain --tree": {"tree": True},
    "report --folds 3": {"folds": 3},
    "predict": {},
}


def doors(job, frame, weights, folder):
    """The job as a call of its function, and as a run of its command."""
    path, saved, (name, *options) = Path(folder, "rows.csv"), Path(folder, "m.json"), job.split()
    frame.to_csv(path, index=False)
    if name == "predict":
        (model := gt.train(frame, "y", weights=weights)).save(saved)
        return partial(model.predict, frame), partial(run, name, saved, path)
    options += ["--weights", weights] if weights else []
    options += [] if name in ("rank", "explain") else ["--jobs", 1]
    options += ["-o", Path(folder, "page.html")] if name == "report" else []
    function = partial(getattr(gt, name), frame, "y", weights=weights, **JOBS[job])
    return lambda: str(function()), partial(run, name, path, "--target", "y", *options)


def run(*words):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        if command(list(map(str, words))):
            raise RuntimeError(words)


def costs(shape):
    """{job: (sizes, doors, seconds and megabytes)}"""
    logging.disable(logging.WARNING)
    found = {job: [] for job in JOBS}
    for rows in (ROWS // 10, ROWS, 10 * ROWS):
        frame, weights = table(shape, rows)
        for job, sizes in found.items():
            with tempfile.TemporaryDirectory() as folder:
                sizes.append([cost(door) for door in doors(job, frame, weights, folder)])
    return {job: np.array(sizes[1:]) for job, sizes in found.items()}


def cost(door):
    seconds = []

    def timed():
        start = time.process_time()
        door()
        seconds.append(time.process_time() - start)

    megabytes = peak_megabytes(timed)
    return seconds[0], max(megabytes, LEAST_MEGABYTES)


def main(shapes):
    found = {shape: apart(costs, shape) for shape in shapes or SHAPES}
    print("| Job | Slowest, 30,000 rows | Time, 10x rows | Memory, 10x rows |\n|---|---|---|---|")
    for job in JOBS:
        worst = [
            max((figure(*by_job[job]).max(), shape) for shape, by_job in found.items())
            for figure in (
                lambda _, large: large[:, 0],
                lambda small, large: (large / small)[:, 0],
                lambda small, large: (large / small)[:, 1],
            )
        ]
        cells = (
            f"{n:.1f}{unit}, {shape}"
            for (n, shape), unit in zip(worst, (" s", "x", "x"), strict=True)
        )
        print(f"| `{job}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(sys.argv[1:])
