"""How a tree's fit grows with rows, threads and classes, and what the smallest jobs cost.

python -m benchmarks.scaling [growth] [classes] [small] [start]
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.learners import LEARNERS
from benchmarks.measuring import apart, best_time, peak_megabytes
from benchmarks.trees import table

SIZES = {"numeric": 200_000, "nominal": 1_000_000, "mixed": 500_000}


def fit_cost(name, workload, rows):
    """Seconds on one thread and on two, and the peak memory on one as a multiple of the table."""
    model = LEARNERS[name](workload).new()
    features, labels = table(workload, 20_000)
    model.fit(features, labels).fit(features, labels)
    features, labels = table(workload, rows)
    megabytes = peak_megabytes(lambda: model.fit(features, labels))
    one = best_time(lambda: model.fit(features, labels), patience=2)
    two = best_time(lambda: model.set_params(n_jobs=2).fit(features, labels), patience=2)
    return one, two, megabytes, features.size * 8 / 2**20


def growth():
    print("| Workload | Learner | 2 threads | Time, 10x rows | Memory, 10x rows | Memory / table |")
    print("|---|---|--:|--:|--:|--:|")
    for workload, rows in SIZES.items():
        for name in ("GainTree", "C4.5", "CART"):
            one, _, megabytes, as_float64 = apart(fit_cost, name, workload, rows)
            large, two, more_megabytes, _ = apart(fit_cost, name, workload, 10 * rows)
            print(
                f"| `{workload}` | {name} | {large / two:.2f}x | {large / one:.1f}x "
                f"| {more_megabytes / megabytes:.1f}x | {megabytes / as_float64:.2f} |",
                flush=True,
            )


def many_classes(rows, n_classes, n_values):
    """Each class has its own centre in four numbers. A column of text is noise."""
    random = np.random.default_rng(0)
    labels = random.integers(n_classes, size=rows)
    x = random.normal(size=(n_classes, 4))[labels] + random.normal(size=(rows, 4)) / 2
    texts = {"text": random.integers(n_values, size=rows), "label": labels}
    texts = {name: np.char.add(name[0], codes.astype(str)) for name, codes in texts.items()}
    return pd.DataFrame(x.round(3)).add_prefix("x").assign(**texts)


def classes():
    """Whole commands, each in a new process."""

    def cost(command, path):
        words, start = [sys.executable, "-m", "gaintree", *command.split(), path], time.time()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        refused = ", refused" if status else ""
        return f"{time.time() - start:.1f} s, {usage.ru_maxrss / 2**20:.1f} GB{refused}"

    commands = ["rank", "explain", "train", "explain --tree", "train -a id3"]
    print("| Rows, classes, values |", *(f"`{command}` |" for command in commands))
    print("|---|" + "--:|" * len(commands))
    for shape in ((2_000, 50, 20), (20_000, 500, 20), (100_000, 2_000, 50_000)):
        with tempfile.TemporaryDirectory() as folder:
            many_classes(*shape).to_csv(path := f"{folder}/rows.csv", index=False)
            costs = (f"{cost(command, path)} |" for command in commands)
            print(f"| {'; '.join(f'{n:,}' for n in shape)} |", *costs, flush=True)


def small():
    from sklearn.datasets import load_iris

    def microseconds(job):
        return min(timeit.repeat(job, number=50, repeat=20)) / 50 * 1e6

    features, labels = load_iris(return_X_y=True)
    print("| Learner | Fit on iris (µs) | Predict one row (µs) |\n|---|--:|--:|")
    for name in ("GainTree", "C4.5", "CART", "scikit-learn"):
        model = LEARNERS[name]("iris").new()
        fit = microseconds(lambda model=model: model.fit(features, labels))
        predict = microseconds(lambda model=model: model.predict(features[:1]))
        print(f"| {name} | {fit:.0f} | {predict:.0f} |", flush=True)


SCRIPT = """
import pandas as pd
from sklearn.tree import DecisionTreeClassifier
frame = pd.read_csv("mixed.csv")
labels = frame.pop("label")
DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2).fit(pd.get_dummies(frame), labels)
"""


def start():
    """Each command in a new process with an empty cache folder, beside a script."""
    commands = ["rank example:play_tennis", "train example:play_tennis", "train mixed.csv"]
    commands += [f"{command} mixed.csv" for command in ("rank", "explain")]
    commands += [f"train mixed.csv {more}" for more in ("-a c45", "-a forest", "--memory 1MB")]
    programs = {f"`{command}`": ["-m", "gaintree", *command.split()] for command in commands}
    programs["pandas and scikit-learn's tree on `mixed.csv`"] = ["-c", SCRIPT]
    print("| Command | Seconds |\n|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        features, labels = table("mixed", 20_000)
        features.assign(label=labels).to_csv(f"{folder}/mixed.csv", index=False)
        environment = os.environ | {"XDG_CACHE_HOME": f"{folder}/cache"}
        run = partial(subprocess.run, env=environment, cwd=folder, capture_output=True, check=True)
        for name, words in programs.items():
            print(
                f"| {name} | {best_time(partial(run, [sys.executable, *words])):.2f} |", flush=True
            )


if __name__ == "__main__":
    for part in (growth, classes, small, start):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
            print()
