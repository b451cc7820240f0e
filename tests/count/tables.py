"""Tables to stream, and what it means for two results to be the same."""

import msgspec
import numpy as np
import pandas as pd
import pytest

from tests.learn.tables import assert_same_tree

TINY = "100kB"  # nodes of a few hundred rows are counted, and the rest finished in memory


def census(n_rows=3000, seed=0, exact=True):
    """Numbers, dates, large integers, text and truth values, with blanks and three classes."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, n_rows).astype(float),
            "rate": random.normal(size=n_rows).round(1 if exact else 9),
            "serial": 2**60 + random.integers(0, 50, n_rows),
            "joined": np.datetime64("2020-01-01", "us") + random.integers(0, 90, n_rows) * _DAY,
            "job": random.choice([f"job {i}" for i in range(70)], n_rows),
            "region": random.choice(["EU", "NA", "APAC"], n_rows),
            "owner": random.random(n_rows) < 0.3,
        }
    )
    score = (frame.age - 45) / 20 + frame.rate + (frame.region == "EU") + frame.owner
    score += (frame.serial - 2**60) / 40 + frame.joined.dt.day / 30 + frame.job.str.len() % 2
    frame["label"] = np.array(["low", "mid", "top"])[
        np.digitize(score + random.normal(0, 0.5, n_rows), [2, 3.5])
    ]
    for name in ("age", "joined", "region"):
        frame[name] = frame[name].mask(random.random(n_rows) < 0.07)
    return frame


def priced(n_rows=3000):
    """The census with a numeric target, which has a large offset and some blanks."""
    frame, random = census(n_rows), np.random.default_rng(1)
    level = frame.pop("label").map({"low": 0, "mid": 40, "top": 90}).astype(float)
    price = 1e9 + level + random.integers(60, size=n_rows) + (frame.rate * 10).round()
    return frame.assign(price=price.mask(random.random(n_rows) < 0.02))


_DAY = np.timedelta64(1, "D")


def assert_same_model(one, other, tolerance=0.0):
    assert one.fitted.schema == other.fitted.schema
    assert one.fitted.notes == other.fitted.notes
    assert_same_tree(one.fitted, other.fitted, tolerance)


def assert_same_forest(one, other):
    for mine, theirs in zip(one.fitted.trees, other.fitted.trees, strict=True):
        assert_same_tree(mine, theirs)
    assert one.oob_accuracy == other.oob_accuracy
    assert one.importances == other.importances


def assert_same_ranking(one, other):
    assert (one.target, one.rows, one.names) == (other.target, other.rows, other.names)
    assert one.entropy == pytest.approx(other.entropy, abs=1e-12)
    for mine, theirs in zip(one, other, strict=True):
        for name, value in msgspec.structs.asdict(mine).items():
            close = isinstance(value, float) and name != "threshold"
            assert getattr(theirs, name) == (pytest.approx(value, abs=1e-9) if close else value)
