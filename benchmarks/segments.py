"""What segments promise, against what fresh rows show.

    python -m benchmarks.segments

Lift: segments are found on the training rows of each of `real_tables.splits`, and applied to its
test rows. Coverage: a table stands for a population, whose rates are then known. Samples are drawn
from it with replacement, and each interval is checked against the population's rate.
"""

import logging
import time

import numpy as np

import gaintree as gt
from benchmarks import real_tables

TABLES = ("telco", "lending", "mortgage", "default", "ames", "wages", "visits")
SAMPLES = 100
SAMPLE_ROWS = 5_000


def outcome(found, y):
    return y if found.positive is None else y == found.positive


def fresh_lifts(x, y):
    """The top segment's, with the seconds that finding it took."""
    for learned, tested in real_tables.splits(len(y)):
        start = time.process_time()
        found = gt.segments(x[learned], y[learned])
        seconds, fresh = time.process_time() - start, outcome(found, y[tested])
        yield fresh[found.apply(x[tested]) == 0].mean() / fresh.mean(), seconds


def coverage(x, y):
    """The share of intervals that hold the population's rate: of all, and of top segments."""
    held = []
    for seed in range(SAMPLES):
        rows = np.random.default_rng(seed).integers(len(y), size=SAMPLE_ROWS)
        found = gt.segments(x.iloc[rows], y[rows])
        place, values = found.apply(x), outcome(found, y)
        ends = (segment.interval for segment in found)
        held.append(
            [low <= values[place == i].mean() <= high for i, (low, high) in enumerate(ends)]
        )
    return np.concatenate(held).mean(), np.mean([own[0] for own in held])


def main():
    logging.disable(logging.WARNING)
    print("| Table | Top lift | Least of three | Intervals that hold | Of top segments | Seconds |")
    print("|---" + "|--:" * 5 + "|")
    for name in TABLES:
        x, y = real_tables.load((real_tables.CLASSES | real_tables.NUMBERS)[name])
        lifts, seconds = np.transpose(list(fresh_lifts(x, y)))
        every, top = coverage(x, y)
        figures = f"{lifts.mean():.2f} | {lifts.min():.2f} | {every:.1%} | {top:.0%}"
        print(f"| {name} | {figures} | {np.median(seconds):.2f} |", flush=True)


if __name__ == "__main__":
    main()
