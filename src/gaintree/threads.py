"""Plain threads for kernels, which release the GIL, with Ctrl-C kept prompt.

The threads are daemons: an interrupted program ends without waiting for a kernel to return.
"""

import os
import threading
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import TypeVar

from gaintree.errors import UsageError

T = TypeVar("T")

_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


class Abandoned(Exception):
    """Ends a thread whose result nobody waits for any more."""


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 is every core, -2 all but one."""
    if n_jobs == 0:
        raise UsageError("n_jobs cannot be 0. Use 1 for one thread, or -1 for every core.")
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max((cores or 1) + 1 + n_jobs, 1)


def checkpoint() -> None:
    if any(event.is_set() for event in _abandoned.get()):
        raise Abandoned


def in_threads(work: Callable[[], None], n_threads: int) -> None:
    """Run `work` in that many new threads, and raise the first error of any."""
    abandoned, failures = threading.Event(), []

    def run() -> None:
        _abandoned.set((*_abandoned.get(), abandoned))
        try:
            work()
        except BaseException as failure:
            failures.append(failure)
            abandoned.set()

    threads = [
        threading.Thread(target=copy_context().run, args=(run,), daemon=True)
        for _ in range(n_threads)
    ]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(0.1)
    finally:
        abandoned.set()
    if failures:
        raise failures[0]


def in_background(job: Callable[[], T]) -> T:
    """Run `job` while this thread stays free to hear Ctrl-C."""
    results: list[T] = []
    in_threads(lambda: results.append(job()), 1)
    return results[0]


def thread_map(job: Callable[[int], T], n_jobs: int, n_threads: int) -> list[T]:
    """[job(0), job(1), ...]"""
    results: dict[int, T] = {}
    waiting = iter(range(n_jobs))

    def work() -> None:
        for i in waiting:
            checkpoint()
            results[i] = job(i)

    if min(n_jobs, n_threads) > 1:
        in_threads(work, min(n_jobs, n_threads))
    else:
        work()
    return [results[i] for i in range(n_jobs)]
