"""Trees and forests for numeric targets on real tables, beside scikit-learn's.

    python -m benchmarks.quantities [accuracy] [speed]

Accuracy is R² in points, as the mean over the three folds of `real_tables.splits`. Speed is on one
thread, on 200,000 rows of 20 numbers.
"""

import logging
import sys
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import mutual_info_regression
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import gaintree as gt
from benchmarks import baselines, real_tables
from benchmarks.measuring import best_time


def fold(x, y, learned, tested):
    known = x[learned], y[learned]
    tree, tuned = gt.GainTreeRegressor().fit(*known), baselines.tuned_regressor(*known)
    forests = (
        gt.GainForestRegressor(),
        make_pipeline(baselines.one_hot(), RandomForestRegressor(random_state=0)),
    )
    models = [tree, tuned, *(forest.fit(*known) for forest in forests)]
    r2 = [100 * r2_score(y[tested], model.predict(x[tested])) for model in models]
    return *r2, tree.get_n_leaves(), baselines.n_leaves(tuned)


def line(name, figures):
    return f"| {name} | {' | '.join(f'{figure:.1f}' for figure in figures)} |"


def accuracy():
    print("| Table | GainTree | Tuned tree | Forest | scikit-learn's | Leaves | Tuned |")
    print("|---" + "|--:" * 6 + "|")
    every = []
    for name, source in real_tables.NUMBERS.items():
        x, y = real_tables.load(source)
        every.append(np.mean([fold(x, y, *rows) for rows in real_tables.splits(len(y))], axis=0))
        print(line(name, every[-1]), flush=True)
    means = np.mean(every, axis=0)
    means[4:] = np.exp(np.log(np.array(every)[:, 4:]).mean(axis=0))
    print(line("Mean (of leaves, geometric)", means))


def speed():
    from lightgbm import LGBMRegressor

    random = np.random.default_rng(0)
    x = random.standard_normal((200_000, 20))
    y = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + np.abs(x[:, 3]) + random.standard_normal(len(x))
    boosted = LGBMRegressor(n_estimators=1, num_leaves=1_000, n_jobs=1, verbose=-1)
    rivals = {
        "CART | scikit-learn's tree": (gt.CARTRegressor().fit, DecisionTreeRegressor().fit),
        "GainTree | One LightGBM tree": (gt.GainTreeRegressor().fit, boosted.fit),
        "`rank` | `mutual_info_regression`": (partial(gt.rank, n_jobs=1), mutual_info_regression),
    }
    print("| Ours | Peer | Ours (s) | Peer's (s) | Times as fast |\n|---|---|--:|--:|--:|")
    for names, jobs in rivals.items():
        ours, theirs = (best_time(partial(job, x, y)) for job in jobs)
        print(f"| {names} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for part in (accuracy, speed):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
