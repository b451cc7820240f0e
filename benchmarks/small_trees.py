"""Small trees by lookahead, beside the greedy tree and the optimal ones of ConTree and STreeD.

    python -m benchmarks.small_trees CORPUS_FOLDER

The tables are the corpus sets of 500 rows or more, and `real_tables.CLASSES`. A third of each is
held out. The peers get categories as one-hot columns, blanks as the median, and 60 s each.
"""

import logging
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import gaintree as gt
from benchmarks import accuracy, baselines, real_tables

SECONDS = 60


def tables(corpus):
    for data in accuracy.data_sets(corpus):
        if data.examples.n_rows >= 500:
            table = data.examples.features
            columns = {
                a.name: pd.Categorical.from_codes(cells, list(map(str, a.values)))
                if a.is_nominal
                else cells
                for a, cells in zip(table.attributes, table.columns, strict=True)
            }
            order = np.random.default_rng(0).permutation(table.n_rows)
            yield data.name, pd.DataFrame(columns).iloc[order], data.examples.labels[order]
    for name, source in real_tables.CLASSES.items():
        x, y = real_tables.load(source)
        yield name, x, np.unique(y, return_inverse=True)[1]


def ours(x, y, learned, tested, **settings):
    """Accuracy, AUC and seconds."""
    model, start = gt.GainTreeClassifier(keep=list(x), **settings), time.perf_counter()
    model.fit(x[learned], y[learned])
    seconds, shares = time.perf_counter() - start, model.predict_proba(x[tested])
    known = np.isin(model.classes_, y[tested])
    auc = baselines.auc(y[tested], shares[:, known], model.classes_[known])
    return 100 * np.mean(model.predict(x[tested]) == y[tested]), auc, seconds


def optimal(new, x, y, learned, tested):
    numbers = make_pipeline(baselines.one_hot(), SimpleImputer(strategy="median")).fit(x[learned])
    known, model, start = numbers.transform(x[learned]), new(), time.perf_counter()
    model.fit(known, y[learned])
    seconds = time.perf_counter() - start
    return 100 * np.mean(model.predict(numbers.transform(x[tested])) == y[tested]), np.nan, seconds


def contree():
    from pycontree import ConTree

    return ConTree(max_depth=3, time_limit=SECONDS)


def streed():
    from pystreed import STreeDClassifier

    return STreeDClassifier(max_depth=3, time_limit=SECONDS)


LEARNERS = {
    "Greedy, depth 3": partial(ours, max_depth=3),
    "Lookahead, depth 3": partial(ours, max_depth=3, lookahead=True),
    "Greedy, 8 leaves": partial(ours, max_leaf_nodes=8),
    "Lookahead, 8 leaves": partial(ours, max_leaf_nodes=8, lookahead=True),
    "ConTree, depth 3": partial(optimal, contree),
    "STreeD, depth 3": partial(optimal, streed),
}


def main(corpus):
    logging.disable(logging.WARNING)
    cases = [(x, y, *next(real_tables.splits(len(y)))) for _, x, y in tables(corpus)]
    print(f"{len(cases)} tables\n\n| Learner | Accuracy | AUC | Seconds (geometric mean) |")
    print("|---|--:|--:|--:|")
    for name, learner in LEARNERS.items():
        right, auc, seconds = np.array([learner(*case) for case in cases]).T
        typical = np.exp(np.log(seconds).mean())
        print(f"| {name} | {right.mean():.2f} | {auc.mean():.2f} | {typical:.3f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
