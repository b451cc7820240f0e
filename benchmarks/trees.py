"""Trees and forests beside other libraries': time, memory, accuracy and leaves.

    python -m benchmarks.trees [numeric] [nominal] [mixed] [wide] [text] [forests]

Each learner runs in a process of its own, after a warm-up on a few rows. Times are by the clock,
the best of up to four runs. Ours start from the pandas frame; a peer's start from the form that
suits it best. Memory is the peak beyond the input, and is measured on Linux only.
"""

import sys
import time
from dataclasses import dataclass, replace
from importlib.util import find_spec

import numpy as np

from benchmarks import workloads
from benchmarks.learners import LEARNERS
from benchmarks.measuring import apart, best_time, peak_megabytes

FRESH_ROWS = {"wide": 10_000}
TREES = ["GainTree", "C4.5", "CART", "scikit-learn", "LightGBM", "XGBoost", "ydf"]
FORESTS = ["forest", "scikit-learn forest", "oneDAL forest", "ydf forest"]
# A forest's time drifts with the machine's load, so the two quickest take further turns.
CLOSE, ROUNDS = ["forest", "oneDAL forest"], 2
# For each name on the command line: workload, rows (None for its own number) and learners.
WORK = {
    "numeric": [("numeric", None, TREES)],
    "nominal": [("nominal", None, TREES)],
    "mixed": [("mixed", None, TREES)],
    "wide": [("wide", None, [name for name in TREES if name != "XGBoost"])],
    # ydf takes no sparse matrix, and C4.5 is not meant for one.
    "text": [("text", None, ["GainTree", "CART", "scikit-learn", "LightGBM"])],
    "forests": [("numeric", 50_000, FORESTS), ("mixed", 100_000, FORESTS)],
}


@dataclass(frozen=True)
class Result:
    fit: float
    predict: float
    megabytes: float
    accuracy: float
    leaves: int


def table(workload, rows=None, seed=0):
    return getattr(workloads, workload)(*([rows] if rows else []), seed=seed)


def measure(name, workload, rows):
    learner = LEARNERS[name](workload)
    few, few_labels = table(workload, 200 if workload == "wide" else 5_000)
    learner.fit(learner.convert(few), few_labels)
    learner.predict(learner.convert(few))

    features, labels = table(workload, rows)
    features, start = learner.convert(features), time.perf_counter()
    megabytes = peak_megabytes(lambda: learner.fit(features, labels))
    fit = time.perf_counter() - start
    if fit < 10:
        fit = min(fit, best_time(lambda: learner.fit(features, labels)))

    fresh, truth = table(workload, FRESH_ROWS.get(workload, 100_000), seed=1)
    fresh = learner.convert(fresh)
    accuracy = float(np.mean(learner.predict(fresh) == truth))
    predict = best_time(lambda: learner.predict(fresh))
    return Result(fit, predict, megabytes, accuracy, learner.leaves())


def main(names):
    print("| Workload | Learner | Fit (s) | Predict (s) | Memory (MB) | Accuracy | Leaves |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for workload, rows, learners in (work for name in names or WORK for work in WORK[name]):
        title = f"`{workload}`" + (f", {rows:,} rows" if rows else "")
        present = [name for name in learners if find_spec(LEARNERS[name].package)]
        results = {name: apart(measure, name, workload, rows) for name in present}
        for name in (name for name in CLOSE * ROUNDS if name in results):
            first, again = results[name], apart(measure, name, workload, rows)
            fit, predict = min(first.fit, again.fit), min(first.predict, again.predict)
            results[name] = replace(first, fit=fit, predict=predict)
        for name, result in results.items():
            print(
                f"| {title} | {name} | {result.fit:.2f} | {result.predict:.3f} "
                f"| {result.megabytes:,.0f} | {result.accuracy:.2%} | {result.leaves:,} |",
                flush=True,
            )
            title = ""


if __name__ == "__main__":
    main(sys.argv[1:])
