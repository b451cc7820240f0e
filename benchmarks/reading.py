"""Reading the `mixed` workload and a wide table of numbers from CSV, beside pandas.read_csv.

Each reading runs in a process of its own, after its imports. Times are the least CPU time of
the runs, and memory is the growth of the process's peak.

    python benchmarks/reading.py [--large]
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = 500_000
WIDE_ROWS, WIDE_COLUMNS = 200, 5_000


def measure(reader: str, path: str) -> None:
    if reader == "pandas":
        from pandas import read_csv as read
    else:
        from gaintree.table.read import read_table as read

        read("example:penguins")
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.process_time()
    read(path)
    seconds = time.process_time() - start
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(json.dumps([seconds, grown / (1e6 if sys.platform == "darwin" else 1e3)]))


def write(path: str, name: str, rows: str) -> None:
    import numpy as np
    import pandas as pd
    from workloads import mixed

    if name == "wide":
        draw = np.random.default_rng(0)
        frame = pd.DataFrame(draw.normal(size=(int(rows), WIDE_COLUMNS)).round(4)).add_prefix("x")
        labels = draw.integers(0, 2, len(frame))
    else:
        frame, labels = mixed(int(rows))
    quoting = csv.QUOTE_NONNUMERIC if name == "quoted" else csv.QUOTE_MINIMAL
    frame.assign(y=labels).to_csv(path, index=False, quoting=quoting)


def in_own_process(*arguments: object) -> str:
    """A child starts with its parent's peak memory, so the parent does no work itself."""
    command = [sys.executable, __file__, "--run", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="also read ten times the rows")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--run", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        {"measure": measure, "write": write}[options.run[0]](*options.run[1:])
        return

    files = [("plain", ROWS), ("quoted", ROWS), ("wide", WIDE_ROWS)]
    files += [("plain", 10 * ROWS)] * options.large
    print("file        rows     MB  gaintree s  pandas s  ratio  gaintree MB  pandas MB")
    for name, rows in files:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            in_own_process("write", path, name, rows)
            runs = [
                [json.loads(in_own_process("measure", who, path)) for who in ("gaintree", "pandas")]
                for _ in range(options.repeats)
            ]
            (ours, our_memory), (theirs, their_memory) = map(min, zip(*runs, strict=True))
            print(
                f"{name:6} {rows:9,} {path.stat().st_size / 1e6:6.0f} {ours:11.3f} {theirs:9.3f} "
                f"{ours / theirs:6.2f} {our_memory:12.0f} {their_memory:10.0f}"
            )


if __name__ == "__main__":
    main()
