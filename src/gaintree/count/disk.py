"""Map and reduce on one machine: threads are the partitions, and files hold what they emit."""

from __future__ import annotations

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gaintree.count.source import Item, Parts, Result, Value
from gaintree.notices import progress
from gaintree.threads import checkpoint, in_background, thread_map


@dataclass(frozen=True)
class DiskParts(Parts[Item]):
    # Starts a pass. Each item comes as a function that loads it, with the share then done.
    start: Callable[[], Iterator[tuple[Callable[[], Item], float]]]
    folder: Path  # private to this process, so its pickles are our own
    n_threads: int

    def map_reduce(
        self,
        work: str,
        emit: Callable[[Iterator[Item]], Iterable[tuple[int, Value]]],
        reduce: Callable[[int, Iterator[Value]], Result],
        n_keys: int,
    ) -> dict[int, Result]:
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as folder:
            keys: set[int] = set()

            def run_map(thread: int, items: Iterator[tuple[int, Item]]) -> None:
                for key, value in emit(item for _, item in items):
                    keys.add(key)
                    _append(Path(folder, f"{key}.{thread}"), value)

            def run_reduce(place: int) -> Result:
                paths = [Path(folder, f"{ordered[place]}.{t}") for t in range(self.n_threads)]
                result = reduce(ordered[place], _loaded(filter(Path.exists, paths)))
                progress(work, 0.5 + 0.5 * place / len(ordered))
                return result

            self._each(run_map, lambda done: progress(work, 0.5 * done))
            ordered = sorted(keys)
            results = in_background(lambda: thread_map(run_reduce, len(ordered), self.n_threads))
        progress(work, 1.0)
        return dict(zip(ordered, results, strict=True))

    def stored(self, work: str, convert: Callable[[Item], Value]) -> DiskParts[Value]:
        folder, indices = Path(tempfile.mkdtemp(dir=self.folder)), []

        def store(thread: int, items: Iterator[tuple[int, Item]]) -> None:
            for index, item in items:
                _append(folder / str(index), convert(item))
                indices.append(index)

        def start() -> Iterator[tuple[Callable[[], Value], float]]:
            for index in range(len(indices)):
                yield _loaded([folder / str(index)]).__next__, index / len(indices)

        self._each(store, lambda done: progress(work, min(done, 0.99)))
        progress(work, 1.0)
        return DiskParts(start, self.folder, self.n_threads)

    def _each(
        self,
        job: Callable[[int, Iterator[tuple[int, Item]]], None],
        report: Callable[[float], None],
    ) -> None:
        """Threads take the items in turn, so that each sums the same ones on every run."""
        items, turn = enumerate(self.start()), threading.Condition()
        n_taken, ended = 0, False

        def own_items(thread: int) -> Iterator[tuple[int, Item]]:
            nonlocal n_taken, ended
            while True:
                with turn:
                    while not ended and n_taken % self.n_threads != thread:
                        turn.wait(0.1)
                        checkpoint()
                    checkpoint()
                    taken = next(items, None)
                    n_taken, ended = n_taken + 1, taken is None
                    turn.notify_all()
                    if taken is None:
                        return
                    index, (load, done) = taken
                    report(done)
                yield index, load()

        in_background(
            lambda: thread_map(lambda t: job(t, own_items(t)), self.n_threads, self.n_threads)
        )


def _append(path: Path, value: object) -> None:
    with path.open("ab") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def _loaded(paths: Iterable[Path]) -> Iterator[Any]:
    for path in paths:
        with path.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)
