"""Any table that `train` takes gives a report."""

import datetime
import re

import numpy as np
import pandas as pd
import pytest

import gaintree as gt


def odd_table(rng, n):
    ticks = rng.integers(0, 1000, n)
    columns = {
        "whole": ticks - 500,
        "vast": 2**62 + ticks * 10**9,
        "tiny": ticks * 1e-300,
        "endless": np.where(ticks > 800, np.inf, np.where(ticks < 100, -np.inf, ticks)),
        "skewed": np.where(ticks > 990, ticks, 0),
        "constant": np.ones(n),
        "empty": np.full(n, np.nan),
        "day": np.datetime64("2024-01-01") + ticks,
        "moment": pd.to_datetime(ticks * 10**15 + 7),
        "clock": [datetime.time(tick % 24, tick % 60) for tick in ticks],
        "truth": ticks > 400,
        "size": pd.Categorical.from_codes(ticks // 340, ["S", "M", "L"], ordered=True),
        "code": [f"k{tick // 30}" for tick in ticks],
        "gappy": np.where(ticks % 3, ticks / 7, np.nan),
    }
    names = rng.choice(list(columns), rng.integers(1, 5), replace=False).tolist()
    noisy = ticks + rng.normal(0, 100, n)
    targets = noisy > 600, noisy // 400, noisy - 500, noisy * 1e-3 + 1e9, np.zeros(n), noisy // 25
    kind = rng.integers(len(targets))
    options = {"numeric" if kind in (2, 3) or (kind == 4 and n % 2) else "nominal": ["y"]}
    for role in rng.choice(["weights", "copies", ""], 1):
        options |= {str(role): rng.integers(1, 9, n)} if role else {}
    return pd.DataFrame({name: columns[name] for name in names} | {"y": targets[kind]}), options


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_odd_table_gives_a_page_with_no_gap_in_its_figures(seed):
    rng = np.random.default_rng(seed)
    table, options = odd_table(rng, rng.choice([1, 2, 3, 8, 41, 300, 301]))
    algorithm = ["gaintree", "cart", "forest"][seed % 3]
    options |= {"n_estimators": 3} if algorithm == "forest" else {}
    html = gt.report(
        table, "y", algorithm=algorithm, folds=2 if len(table) > 1 else None, **options
    ).html
    assert not re.findall(r"\b(?:nan|None)\b", html.partition("<body>")[2].partition("<script>")[0])
