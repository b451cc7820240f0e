"""Seeded tables, and gains by brute force."""

import math
from collections import Counter

import numpy as np
import pandas as pd


def entropy_of(*columns, weights=None):
    """Of the columns' joint values."""
    totals = Counter()
    for row, key in enumerate(zip(*columns, strict=True)):
        totals[key] += 1 if weights is None else weights[row]
    return -sum(n / totals.total() * math.log2(n / totals.total()) for n in totals.values())


def gain_of(y, *columns, weights=None):
    apart = entropy_of(y, weights=weights) + entropy_of(*columns, weights=weights)
    return apart - entropy_of(y, *columns, weights=weights)


def letters(rng, n_rows, n_values):
    return np.array(list("abcdefghijklmnopqrstuvwxyz"))[rng.integers(n_values, size=n_rows)]


def numbers(rng, n_rows, n_columns):
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")


def drawn(rng, log_odds):
    return np.where(rng.logistic(size=len(log_odds)) < log_odds, "yes", "no")


def awkward(seed):
    """A small table with columns of every kind, and keywords for its weights."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([2, 3, 7, 30, 300]))
    y = np.append(["a", "b"], letters(rng, n - 2, rng.choice([2, 3, 20])))
    signal = (y == "a") + rng.normal(0, rng.choice([0, 1]), n)
    columns = {
        "signal": signal,
        "gappy": np.where(rng.random(n) < 0.5, np.nan, signal),
        "empty": np.full(n, np.nan),
        "constant": np.full(n, "k"),
        "infinite": rng.choice([-np.inf, np.inf, 0, 1e308], n),
        "huge": 2**62 + rng.integers(20, size=n),
        "date": np.datetime64("2020-01-01") + rng.integers(400, size=n),
        "text": np.where(rng.random(n) < 0.2, None, letters(rng, n, 20)),
        "size": pd.Categorical(letters(rng, n, 15), ordered=True),
        "name": [f"row {i}" for i in range(n)],
        "flag": y == "b",
    }
    kept = rng.choice(list(columns), rng.integers(3, len(columns)), replace=False).tolist()
    weighted = [{}, {"weights": rng.lognormal(size=n)}, {"copies": rng.integers(1, 50, n)}]
    return pd.DataFrame({name: columns[name] for name in kept}), y, weighted[seed % 3]
