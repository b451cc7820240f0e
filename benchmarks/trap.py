"""How often noise wins a ranking: the figures of docs/trap.md.

python benchmarks/trap.py [RUNS]
"""

import sys
from dataclasses import dataclass

import numpy as np

import gaintree as gt
from gaintree.measures.chi_square import chi_square_tail

NOISE = ["2 values", "4 values", "10 values", "20 values", "n/3 values", "continuous"]
MEASURES = ["gain", "gain_ratio", "gini_gain"]


def noise(rng, rows):
    sizes = [2, 4, 10, 20, rows // 3]
    columns = [rng.integers(0, size, rows) for size in sizes] + [rng.standard_normal(rows)]
    return dict(zip(NOISE, columns, strict=True))


@dataclass
class FalseAlarms:
    """Shares of runs."""

    p_value: np.ndarray  # for each of NOISE, with p < 0.05
    g_test: np.ndarray  # the same by the plain G-test, with a number taken at its best threshold
    beats_chance: float  # in which any column is said to


def false_alarms(rows, runs):
    """Rank columns that have nothing to do with two even classes."""
    ours, plain, beats = [], [], []
    for run in range(runs):
        rng = np.random.default_rng([rows, run])
        table = noise(rng, rows)
        ranking = gt.rank(table, rng.integers(0, 2, rows), nominal=NOISE[:-1])
        statistic = np.array([2 * np.log(2) * rows * ranking[name].gain for name in NOISE])
        freedom = np.array([len(np.unique(table[name])) - 1.0 for name in NOISE[:-1]] + [1])
        ours.append([ranking[name].p_value < 0.05 for name in NOISE])
        plain.append(chi_square_tail(statistic, freedom) < 0.05)
        beats.append(any(column.beats_chance for column in ranking))
    return FalseAlarms(np.mean(ours, axis=0), np.mean(plain, axis=0), np.mean(beats))


def signal_first(rows, runs):
    """For each order, the share of runs led by a column that gives the class 60% of the time."""
    wins = dict.fromkeys([*MEASURES, "default"], 0)
    for run in range(runs):
        rng = np.random.default_rng([rows, run, 1])
        labels = rng.integers(0, 2, rows)
        table = noise(rng, rows) | {"signal": labels ^ (rng.random(rows) < 0.4)}
        ranking = gt.rank(table, labels, nominal=[*NOISE[:-1], "signal"])
        wins["default"] += ranking[0].name == "signal"
        for measure in MEASURES:
            values = [getattr(column, measure) for column in ranking]
            wins[measure] += ranking[int(np.argmax(values))].name == "signal"
    return {order: count / runs for order, count in wins.items()}


def main(runs=2_000):
    def row(*cells):
        print(f"| {' | '.join(c if isinstance(c, str) else f'{c:.1%}' for c in cells)} |")

    row("Order", "The real column comes first")
    print("|---|---:|")
    for order, share in signal_first(1_000, runs).items():
        row(order, share)
    print()
    row("Rows", "Test", *NOISE, "any beats chance")
    print("|---:|---|" + "---:|" * (len(NOISE) + 1))
    for rows in (120, 1_000):
        alarms = false_alarms(rows, runs)
        row(f"{rows:,}", "plain G-test", *alarms.g_test, "")
        row(f"{rows:,}", "`p_value`", *alarms.p_value, alarms.beats_chance)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
