"""Selecting columns: whether the right ones are found, how well they predict, and the time taken.

    python benchmarks/selection.py planted [FIRST_SEED]
    python benchmarks/selection.py corpus CORPUS_FOLDER
    python benchmarks/selection.py speed [SHAPE ...]

Times are CPU time on one thread, from the frame, and the best of three runs. mdfs runs once.
"""

import logging
import os
import sys

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["POLARS_MAX_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"


import numpy as np
import pandas as pd
from accuracy import data_sets
from planted import PROBLEMS, planted
from ranking import seconds
from sklearn.ensemble import RandomForestClassifier

import gaintree as gt
from gaintree.count.binned.pairs import PairScanner
from gaintree.count.binned.table import binned_table
from gaintree.ranking.order import rank_examples
from gaintree.ranking.selection.choose import select_examples
from gaintree.table.memory import examples_of
from gaintree.table.roles import Roles

N_SEEDS = 20
LEAST_COLUMNS = 15
TOPS = 5, 10


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(*cells):
    line(*cells)
    print("|---" * len(cells) + "|")


def on_planted(first_seed="1000"):
    head("Problem", "Exact", "With a noise column", "`rank` exact")
    totals = []
    for name in PROBLEMS:
        runs = []
        for seed in range(int(first_seed), int(first_seed) + N_SEEDS):
            frame, labels, groups = planted(name, seed)
            frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
            joint = set(gt.select(frame, labels).names)
            alone = {column.name for column in gt.rank(frame, labels) if column.beats_chance}
            noise = joint.difference(*groups)
            runs.append((is_exact(joint, groups), bool(noise), is_exact(alone, groups)))
        totals.append(np.mean(runs, axis=0))
        line(f"`{name}`", *(f"{share:.0%}" for share in totals[-1]))
    line("All", *(f"{share:.1%}" for share in np.mean(totals, axis=0)))


def is_exact(names, groups):
    return len(names) == len(groups) and all(names.intersection(group) for group in groups)


def on_corpus(corpus):
    """With the corpus's own ten folds. Columns are chosen from the training rows alone."""
    head("Data set", *(f"`{way}`, top {top}" for top in TOPS for way in ("rank", "select")))
    totals = []
    for data in data_sets(corpus):
        examples = data.examples
        if len(examples.features.names) < LEAST_COLUMNS:
            continue
        right = np.zeros(2 * len(TOPS))
        for fold in np.unique(data.folds):
            trained = data.folds != fold
            training = examples.take(np.flatnonzero(trained))
            ranked = rank_examples(training).names
            choices = [
                names
                for top in TOPS
                for names in (ranked[:top], select_examples(training, top).names)
            ]
            right += [n_right(examples, names, trained) for names in choices]
        totals.append(100 * right / examples.n_rows)
        line(data.name, *(f"{share:.1f}" for share in totals[-1]))
    line(f"Mean of {len(totals)}", *(f"{share:.2f}" for share in np.mean(totals, axis=0)))


def n_right(examples, names, trained):
    """Of scikit-learn's forest, which is given a column for each category."""
    table, parts = examples.features, []
    for j in sorted(map(table.index, names)):
        cells = table.columns[j]
        parts.append(
            cells[:, None] == np.unique(cells) if table.attributes[j].is_nominal else cells
        )
    X, y = np.column_stack(parts).astype(np.float32), examples.labels
    forest = RandomForestClassifier(50, random_state=0).fit(X[trained], y[trained])
    return np.count_nonzero(forest.predict(X[~trained]) == y[~trained])


def shape(name):
    """Thirty columns add up to the log odds, so that 20 of them can be chosen on merit."""
    rng = np.random.default_rng(0)
    if name == "mixed":
        n = 100_000
        values = (2, 3, 5, 10, 50) * 20
        columns = [x for k in values for x in (rng.normal(size=n), rng.integers(k, size=n))]
    elif name == "numbers":
        columns = list(rng.normal(size=(5_000, 2_000)))
    else:
        columns = list(rng.integers(3, size=(1_000, 5_000)))
    parts = [(x - x.mean()) / x.std() for x in columns[:30]]
    labels = rng.logistic(size=len(parts[0])) < np.linspace(0.8, 0.2, 30) @ parts
    frame = pd.DataFrame({f"x{j}": x for j, x in enumerate(columns)})
    return frame.astype(dict.fromkeys(frame.select_dtypes("integer"), "category")), labels.astype(
        int
    )


# The bins that mdfs is to make of a column, and how many times as fast as it all pairs must be.
SHAPES = {"mixed": (4, 4), "numbers": (4, 10), "three_values": (3, 10)}


def on_speed(*names):
    import mdfs
    import mrmrs
    import polars as pl

    head(
        *("Table", "All pairs", "mdfs", "Times as fast", "Target"),
        *("Choosing 20", "Its scan of pairs", "`rank`", "The rest / `rank`", "mrmrs"),
    )
    for name in names or SHAPES:
        (frame, labels), (n_bins, target) = shape(name), SHAPES[name]
        pairs, choosing, scan, ranking = our_times(frame, labels)
        X, y = np.asfortranarray(frame.to_numpy(np.float64)), labels.astype(np.intc)
        options = {"dimensions": 2, "divisions": n_bins - 1, "range_": 0, "seed": 0}
        peer = seconds(lambda X=X, y=y, o=options: mdfs.compute_max_ig(X, y, **o), runs=1)
        X, y = pl.DataFrame(X), pl.Series("y", labels)
        other = seconds(lambda X=X, y=y: mrmrs.mrmr(X, y, 20, "classification"), runs=3)
        line(
            *(f"`{name}`", f"{pairs:.2f} s", f"{peer:.2f} s", f"{peer / pairs:.1f}", target),
            *(f"{time:.2f} s" for time in (choosing, scan, ranking)),
            *(f"{(choosing - scan) / ranking:.1f}", f"{other:.2f} s"),
        )


def our_times(frame, labels):
    table = binned_table(examples_of(frame, Roles(labels)))
    jobs = (
        lambda: gt.rank(frame, labels, pairs=True),
        lambda: gt.select(frame, labels, 20),
        lambda: PairScanner(table).best(200),
        lambda: gt.rank(frame, labels),
    )
    return [seconds(job, runs=3) for job in jobs]


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    {"planted": on_planted, "corpus": on_corpus, "speed": on_speed}[sys.argv[1]](*sys.argv[2:])
