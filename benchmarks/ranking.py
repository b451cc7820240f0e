"""Ranking, p-values included, beside its peers: CPU time on one thread, the best of a few runs.

Our time is that of `gt.rank`, from the frame or matrix to the finished ranking.

    python benchmarks/ranking.py [nominal] [numeric] [wide] [text]
"""

import os
import sys
import time

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import duckdb
import numpy as np
import workloads
from scipy.sparse import csr_matrix
from sklearn.feature_selection import mutual_info_classif

import gaintree as gt


def seconds(work, runs=5):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(runs))


def group_by(frame, labels):
    """Counts alone, by the quicker of a query for each column and one with grouping sets."""
    database = duckdb.connect(config={"threads": 1})
    database.register("rows", frame.assign(label=labels))
    each = [f"SELECT {name}, label, count(*) FROM rows GROUP BY ALL" for name in frame]
    sets = ", ".join(f"({name}, label)" for name in frame)
    one = [f"SELECT {', '.join(frame)}, label, count(*) FROM rows GROUP BY GROUPING SETS ({sets})"]
    return min(
        seconds(lambda queries=queries: [database.sql(query).fetchall() for query in queries])
        for queries in (each, one)
    )


def mutual_information(frame, labels):
    return seconds(lambda: mutual_info_classif(frame, labels, random_state=0), runs=1)


def own_tree(frame, labels):
    return seconds(lambda: gt.GainTreeClassifier().fit(frame, labels))


def sparse_product(matrix, labels):
    """Counts and their logs, by the quicker of dense and sparse one-hot classes."""
    rows = np.arange(len(labels))

    def product(dense):
        one_hot = csr_matrix((np.ones(len(labels), matrix.dtype), (rows, labels)))
        present = matrix.T @ one_hot.toarray() if dense else (one_hot.T @ matrix).toarray().T
        counts = np.stack([present, np.bincount(labels) - present])
        return (counts * np.log2(np.maximum(counts, 1))).sum(axis=(0, 2))

    return min(seconds(lambda dense=dense: product(dense)) for dense in (True, False))


# Each workload's peer, and the most that our time may be as a multiple of the peer's.
PEERS = {
    "nominal": ("DuckDB group-by", group_by, 1),
    "numeric": ("mutual_info_classif", mutual_information, 1 / 20),
    "wide": ("Our own GainTree's fit", own_tree, 1),
    "text": ("sparse product and logs", sparse_product, 5),
}


def main(names):
    print(
        "| Workload | gt.rank | Peer | Peer's time | Ours / peer's | Target |\n" + "|---" * 6 + "|"
    )
    for name in names or PEERS:
        peer, timed, target = PEERS[name]
        table, labels = getattr(workloads, name)()
        ours = seconds(lambda table=table, labels=labels: gt.rank(table, labels))
        theirs = timed(table, labels)
        print(
            f"| `{name}` | {ours:.2f} s | {peer} | {theirs:.2f} s | {ours / theirs:.3f} "
            f"| {target:g} or less |"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
