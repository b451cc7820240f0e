"""The figures of docs/scale.md, as Markdown tables: python benchmarks/scale.py

Each run is a process of its own. Its CPU time includes its children's, and for Spark that of the
executors. The files that it writes, 0.8 GB at most, go in the temporary folder.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import workloads

PART_ROWS = 500_000
TEST_SEED = 10**6
MEMORY = "1GB"
# Run in a child: its peak size, and what its passes wrote to disk.
MEASURED = """
import json, re, sys
import gaintree as gt
from gaintree.notices import watching
passes = []
with watching(lambda work, done: passes.append(work) if done == 1 else None):
    command, path, memory, output = sys.argv[1:]
    if command == "rank":
        gt.rank(path, "y", memory=memory)
    else:
        gt.train(path, "y", memory=memory, n_jobs=-1).save(output)
proc = open("/proc/self/status").read() + open("/proc/self/io").read()
peak, written = (int(re.search(rf"{name}:\\s*(\\d+)", proc)[1]) for name in ("VmHWM", "wchar"))
print(json.dumps([len(passes), peak * 1024, written]))
"""


def write_mixed(folder: Path, n_rows: int) -> Path:
    folder.mkdir()
    for seed, start in enumerate(range(0, n_rows, PART_ROWS)):
        frame, labels = workloads.mixed(min(PART_ROWS, n_rows - start), seed)
        table = pa.Table.from_pandas(frame.assign(y=labels), preserve_index=False)
        pq.write_table(table, folder / f"{seed:04}.parquet", store_schema=False)
    return folder


def accuracy(model) -> float:
    frame, labels = workloads.mixed(500_000, TEST_SEED)
    return 100 * float(np.mean(model.predict(frame) == labels))


def measured(command: str, data: Path, memory: str, model: Path) -> list[float]:
    """Wall and CPU seconds, passes, peak bytes and bytes written."""
    started, before = time.perf_counter(), sum(os.times()[2:4])
    arguments = [sys.executable, "-c", MEASURED, command, f"{data}/*.parquet", memory, str(model)]
    output = subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout
    return [time.perf_counter() - started, sum(os.times()[2:4]) - before, *json.loads(output)]


def one_machine(scratch: Path, n_rows: int) -> None:
    import gaintree as gt

    model = scratch / "model.json"
    warm = write_mixed(scratch / "warm", 200_000)
    for memory in ("10MB", "100GB"):  # warms the disk's cache
        measured("train", warm, memory, model)
    print("| Command | Rows | Wall | CPU | Passes | Peak size | Written | Leaves | Accuracy |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    small, large = (write_mixed(scratch / str(n), n) for n in (n_rows // 10, n_rows))
    ratios = []
    for command in ("rank", "train"):
        times = []
        runs = [(small, MEMORY), (large, MEMORY), *[(small, "100GB")] * (command == "train")]
        for data, memory in runs:
            wall, cpu, passes, peak, written = measured(command, data, memory, model)
            times.append(np.array([wall, cpu]))
            name, tree = f"`{command}`", " |"
            if memory != MEMORY:
                name, passes = f"{name} in memory", ""
            if command == "train":
                tree = f"{gt.load(model).n_leaves:,} | {accuracy(gt.load(model)):.2f}%"
            print(
                f"| {name} | {int(data.name):,} | {wall:.0f} s | {cpu:.0f} s | {passes} | "
                f"{peak / 1e9:.2f} GB | {written / 1e9:.2f} GB | {tree} |",
                flush=True,
            )
        wall, cpu = times[1] / times[0]
        ratios.append(f"`{command}` {wall:.1f} times as long ({cpu:.1f} times the CPU)")
    print(f"\nWith ten times the rows: {', and '.join(ratios)}.\n")


def family_cpu() -> Counter:
    """Seconds used by this process and by each that descends from it."""
    parents, ticks = {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        pid = int(path.parent.name)
        parents[pid], ticks[pid] = int(fields[1]), sum(map(int, fields[11:13]))
    family = {os.getpid()}
    while born := {pid for pid, parent in parents.items() if parent in family} - family:
        family |= born
    return Counter({pid: ticks[pid] / os.sysconf("SC_CLK_TCK") for pid in family})


def mllib_tree(frame, depth: int):
    """With MLlib's defaults, but for the bins that its 40 countries and their blank need."""
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import StringIndexer, VectorAssembler

    texts = [name for name, kind in frame.dtypes if kind == "string"]
    numbers = [name for name, kind in frame.dtypes if kind == "double"]
    codes = [f"{name}_code" for name in texts]
    indexer = StringIndexer(inputCols=texts, outputCols=codes, handleInvalid="keep")
    assembler = VectorAssembler(inputCols=numbers + codes, outputCol="features")
    tree = DecisionTreeClassifier(labelCol="y", maxDepth=depth, maxBins=41)
    return Pipeline(stages=[indexer, assembler, tree]).fit(frame.fillna(-1.0))


def bytes_moved(spark) -> np.ndarray:
    """The jobs' shuffled bytes so far, and those that went to the driver."""
    store, jvm = spark.sparkContext._jsc.sc().statusStore(), spark.sparkContext._jvm
    no_quantiles = spark.sparkContext._gateway.new_array(jvm.double, 0)
    stages = store.stageList(None, False, False, no_quantiles, jvm.java.util.ArrayList())
    each = [stages.apply(i) for i in range(stages.size())]
    return np.array([sum(s.shuffleWriteBytes() for s in each), sum(s.resultSize() for s in each)])


def cluster_costs(spark, frame, depth: int) -> None:
    """Of a tree that is not pruned, so that all the nodes that reached the driver can be seen."""
    import gaintree as gt
    from gaintree.notices import watching

    passes, moved = [], bytes_moved(spark)
    tracemalloc.start()
    with watching(lambda work, _: passes.append(work)):
        tree = gt.train(frame, "y", algorithm="cart", max_depth=depth).fitted
    peak, (shuffled, collected) = tracemalloc.get_traced_memory()[1], bytes_moved(spark) - moved
    print(
        f"\nCART to depth {depth}: {len(passes)} passes, {len(tree.column):,} nodes, "
        f"{shuffled / 1e6:.1f} MB shuffled, {collected / 1e6:.1f} MB to the driver, "
        f"and a peak of {peak / 1e6:.1f} MB in its Python objects."
    )


def cluster(scratch: Path, n_rows: int, depths: list[int]) -> None:
    import gaintree as gt

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.local.dir": str(scratch / "spark"),
    }
    spark = (
        SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    )
    frame = spark.read.parquet(str(write_mixed(scratch / "cluster", n_rows)))
    rows, labels = workloads.mixed(500_000, TEST_SEED)
    rows.assign(y=labels).to_parquet(scratch / "test.parquet")
    test = spark.read.parquet(str(scratch / "test.parquet"))

    def ours(algorithm):
        return lambda frame, depth: gt.train(frame, "y", algorithm=algorithm, max_depth=depth)

    learners = {"MLlib": mllib_tree, "GainTree": ours("gaintree"), "CART": ours("cart")}
    for learn in learners.values():  # warms the JVMs, the Python workers and the kernels
        learn(frame.sample(0.15, seed=0), 10)
    print("| Learner | Depth | Wall | CPU | Against MLlib | Accuracy |")
    print("|---|--:|--:|--:|--:|--:|")
    for depth in depths:
        walls = []
        for name, learn in learners.items():
            cpu, started = family_cpu(), time.perf_counter()
            model = learn(frame, depth)
            walls.append(time.perf_counter() - started)
            cpu = (family_cpu() - cpu).total()
            answers = model.transform(test.fillna(-1.0)) if name == "MLlib" else model.predict(test)
            right = 100 * answers.where("prediction = y").count() / len(labels)
            print(
                f"| {name} | {depth} | {walls[-1]:.1f} s | {cpu:.1f} s | "
                f"{walls[0] / walls[-1]:.1f}x | {right:.2f}% |",
                flush=True,
            )
    cluster_costs(spark, frame, max(depths))
    spark.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["machine", "cluster"])
    parser.add_argument("--rows", type=int, default=50_000_000, help="on one machine")
    parser.add_argument("--cluster-rows", type=int, default=2_000_000)
    parser.add_argument("--depths", type=int, nargs="+", default=[5, 10, 15])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "cluster":
            one_machine(Path(scratch), arguments.rows)
        if arguments.only != "machine":
            cluster(Path(scratch), arguments.cluster_rows, arguments.depths)


if __name__ == "__main__":
    main()
