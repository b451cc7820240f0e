"""How every command's and function's time and memory grow with the rows, on tables of many shapes.

    python -m benchmarks.doors [SHAPE ...]

Each job runs from a frame by its function, and from a CSV file by its command, at 10,000 rows and
at 100,000 (the real table at 3,000 and 30,000). A line is printed for each job with its worst
shape. Times are CPU times, after a warm-up, and a short job's is the best of up to three.
A job that applies a model takes the larger table's at both sizes, so that only the rows differ.
"""

import contextlib
import io
import logging
import os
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

ROWS, REAL_ROWS, WARM_UP_ROWS = 10_000, 3_000, 300
PATIENCE = 2.5  # seconds
LEAST_MEGABYTES = 20  # below this, a peak is mostly the allocator's own


def table(shape, rows):
    """A frame whose target is `y`, with any weights in `w`."""
    random = np.random.default_rng(0)
    if shape == "real":
        source = real_tables.Source("openintro", "nycflights", "origin")
        x, y = real_tables.load(source)
        return x.assign(y=y).head(rows)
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
    return frame.sort_values(["y", "x2"]) if shape == "sorted" else frame


SHAPES = ["real", "many classes", "many values", "many columns", "dates", "weights", "sorted"]
SHAPES += ["quantity"]
# Each command's words, and its function's keywords. FIRST is the first column's name, and TENTH
# is every tenth row.
COMMANDS = {
    "rank": {},
    "rank --pairs": {"pairs": True},
    "rank --given FIRST": {"given": "FIRST"},
    "select": {},
    "train": {},
    "train --lookahead": {"lookahead": True},
    "train -a id3": {"algorithm": "id3"},
    "train -a c45": {"algorithm": "c45"},
    "train -a cart": {"algorithm": "cart"},
    "train -a cart --prune-on TENTH": {"algorithm": "cart", "prune_on": "TENTH"},
    "train -a forest --trees 10": {"algorithm": "forest", "n_estimators": 10},
    "segments": {},
    "evaluate --folds 3": {"folds": 3},
    "explain": {},
    "explain --tree": {"tree": True},
    "report --folds 3": {"folds": 3},
}
FOR_CLASSES = {"train -a id3", "train -a c45", "predict --probabilities", "measures"}
FOR_CLASSES |= {"transformers"}
IMPURITIES = (gt.entropy, gt.gini)
GAINS = (gt.information_gain, gt.gain_ratio, gt.gini_gain, gt.adjusted_gain)
CLASSIFIERS = (gt.GainTreeClassifier, gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier)
CLASSIFIERS += (partial(gt.GainForestClassifier, n_estimators=3),)
REGRESSORS = (
    gt.GainTreeRegressor,
    gt.CARTRegressor,
    partial(gt.GainForestRegressor, n_estimators=3),
)
SCORERS = (gt.gain_classif, gt.gain_ratio_classif, gt.adjusted_gain_classif)
EXPORTS = ("text", "svg", "rules", "sql", "python", "onnx")


def jobs(frame, largest, folder):
    """Each job's doors: a call of its function and, if it has a command, a run of that."""
    names = "rows.csv", "tenth.csv", "m.json", "own.json", "page.html"
    path, tenth_path, saved, own, page = (Path(folder, name) for name in names)
    frame.to_csv(path, index=False)
    (tenth := frame[::10]).to_csv(tenth_path, index=False)
    weights, first = "w" if "w" in frame else None, frame.columns[0]

    def of_table(job, keywords):
        name, *options = job.replace("FIRST", first).split()
        options += ["--weights", weights] if weights else []
        options += ["-o", page] if name == "report" else []
        options = [tenth_path if word == "TENTH" else word for word in options]
        meanings = {"FIRST": first, "TENTH": tenth}
        keywords = {key: meanings.get(value, value) for key, value in keywords.items()}
        if name != "explain":
            options, keywords = [*options, "--jobs", 1], keywords | {"n_jobs": 1}
        function = partial(getattr(gt, name), frame, "y", weights=weights, **keywords)
        return lambda: str(function()), partial(run, name, path, "--target", "y", *options)

    found = {job: of_table(job, keywords) for job, keywords in COMMANDS.items()}
    (model := gt.train(largest, "y", weights=weights)).save(saved)
    gt.train(frame, "y", weights=weights).save(own)
    x, y, predict = frame.drop(columns="y"), frame["y"], partial(run, "predict", saved, path)
    found |= {
        "columns": (partial(gt.read_table, frame), partial(run, "columns", path)),
        "predict": (partial(model.predict, frame), predict),
        "predict --probabilities": (
            partial(model.predict_proba, frame),
            partial(predict, "--probabilities"),
        ),
        "predict --leaf --why": (
            lambda: (model.apply(frame), model.why(frame)),
            partial(predict, "--leaf", "--why"),
        ),
        "evaluate --model": (
            partial(model.evaluate, frame),
            partial(run, "evaluate", path, "--model", saved),
        ),
        "export": (
            lambda: [gt.load(own).export(format) for format in EXPORTS],
            lambda: [run("export", own, "-f", format, "-o", page) for format in EXPORTS],
        ),
        "predict TENTH --contributions": (
            partial(model.contributions, tenth),
            partial(run, "predict", saved, tenth_path, "--contributions"),
        ),
        "measures": (
            lambda: (
                [impurity(y) for impurity in IMPURITIES]
                + [gain(x.iloc[:, -2], y) for gain in GAINS]
                + [gt.split_information(x.iloc[:, -2])]
            ),
        ),
        "estimators": (
            lambda: [use(new(), x, y) for new in (CLASSIFIERS if model.classes else REGRESSORS)],
        ),
        "transformers": (
            lambda: (
                [gt.GainSelector(3).fit_transform(x, y), gt.MDLDiscretizer().fit_transform(x, y)]
                + [scorer(x, y) for scorer in SCORERS]
            ),
        ),
    }
    return {job: doors for job, doors in found.items() if model.classes or job not in FOR_CLASSES}


def use(estimator, x, y):
    estimator.fit(x, y).decision_path(x[::10])
    return estimator.score(x, y), estimator.feature_importances_


def run(*words):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        if command(list(map(str, words))):
            raise RuntimeError(words)


def costs(shape):
    """{job: (sizes, doors, seconds and megabytes)}"""
    logging.disable(logging.WARNING)
    usual = REAL_ROWS if shape == "real" else ROWS
    frames = [table(shape, rows) for rows in (WARM_UP_ROWS, usual, 10 * usual)]
    with tempfile.TemporaryDirectory() as folder:
        sizes = [jobs(frame, frames[-1], tempfile.mkdtemp(dir=folder)) for frame in frames]
        # One size straight after the other, since the machine's speed drifts.
        return {
            job: np.array([[cost(door) for door in size[job]] for size in sizes])[1:]
            for job in sizes[0]
        }


def cost(door):
    seconds = []

    def timed():
        start = time.process_time()
        door()
        seconds.append(time.process_time() - start)

    megabytes = peak_megabytes(timed)
    while len(seconds) < 3 and sum(seconds) < PATIENCE:
        timed()
    return min(seconds), max(megabytes, LEAST_MEGABYTES)


def main(shapes):
    os.environ["MALLOC_ARENA_MAX"] = "1"  # a thread's own arena keeps memory, which hides a peak
    found = {shape: apart(costs, shape) for shape in shapes or SHAPES}
    print("| Job | Slowest | Time, 10x rows | Memory, 10x rows |\n|---|---|---|---|")
    for job in dict.fromkeys(job for by_job in found.values() for job in by_job):
        worst = [
            max(
                (figure(*by_job[job]).max(), shape)
                for shape, by_job in found.items()
                if job in by_job
            )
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
