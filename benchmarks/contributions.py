"""Contributions beside shap's TreeExplainer, on one thread.

    python benchmarks/contributions.py

shap explains scikit-learn's models, grown on the same rows to about the same size. Times are CPU
time, the best of three runs, without the time to set either explainer up.
"""

import time

import numpy as np
import shap
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

import gaintree as gt

N_ROWS, N_COLUMNS = 10_000, 20
FOREST = {"n_estimators": 30, "min_samples_leaf": 1, "random_state": 0}
GINI = {**FOREST, "criterion": "gini"}
# Name, classes (0 for a quantity), rows to explain, our model and the peer's.
CASES = [
    ("tree of depth 5", 2, 10_000, gt.CARTClassifier, DecisionTreeClassifier, {"max_depth": 5}),
    ("tree", 2, 2_000, gt.CARTClassifier, DecisionTreeClassifier, {}),
    ("tree, 10 classes", 10, 500, gt.CARTClassifier, DecisionTreeClassifier, {}),
    ("forest", 2, 100, gt.GainForestClassifier, RandomForestClassifier, GINI),
    ("forest, 3 classes", 3, 100, gt.GainForestClassifier, RandomForestClassifier, GINI),
    ("forest, a quantity", 0, 20, gt.GainForestRegressor, RandomForestRegressor, FOREST),
]


def best_time(job, rows):
    times = []
    for _ in range(3):
        start = time.process_time()
        job(rows)
        times.append(time.process_time() - start)
    return min(times)


def table(n_classes):
    if not n_classes:
        return make_regression(N_ROWS, N_COLUMNS, noise=10, random_state=0)
    return make_classification(
        N_ROWS, N_COLUMNS, n_informative=10, n_classes=n_classes, random_state=0
    )


def main():
    print("| Model | Leaves | shap's leaves | ms a row | shap's | Times as fast |")
    print("|---|---|---|---|---|---|")
    for name, n_classes, n_rows, ours, theirs, settings in CASES:
        x, y = table(n_classes)
        model, peer = ours(**settings).fit(x, y).model_, theirs(**settings).fit(x, y)
        leaves = np.sum([tree.get_n_leaves() for tree in getattr(peer, "estimators_", [peer])])
        jobs = model.contributions, shap.TreeExplainer(peer).shap_values
        own, other = (1000 * best_time(job, x[:n_rows]) / n_rows for job in jobs)
        figures = f"{model.n_leaves:,} | {leaves:,} | {own:.3g} | {other:.3g} | {other / own:.1f}"
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
