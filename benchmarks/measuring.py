"""Time and memory of a job."""

import ctypes
import gc
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa


def best_time(job, patience=10.0):
    times = []
    while len(times) < 3 and sum(times) < patience:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(job):
    status = Path("/proc/self/status")

    def megabytes(field):
        return int(status.read_text().split(f"{field}:")[1].split()[0]) / 1024

    if not status.exists():
        job()
        return np.nan
    gc.collect()
    # Or memory that was freed would hide what the job takes.
    pa.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    job()
    return megabytes("VmHWM") - before


def apart(job, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(job, *arguments).result()
