"""Rows to predict or to test on, a batch at a time."""

from collections.abc import Callable, Sequence
from typing import Any

from gaintree.count.source import Batch, Source, heading_of
from gaintree.model.predict import Predictor
from gaintree.notices import hushed, progress, say_once
from gaintree.read.raw import RawTable, unique_names
from gaintree.table.conform import conform


def each_batch(source: Source, work: str, job: Callable[[RawTable, Batch], object]) -> None:
    """In order, and on this machine. Each kind of notice is said once, at the end."""
    from gaintree.count.duckdb import LocalSource

    assert isinstance(source, LocalSource)
    heading = source.heading
    try:
        with hushed() as said:
            for batch in source.scan(range(len(heading.names))):
                progress(work, (batch.first_row or 0) / source.n_rows)
                job(batch.raw(heading, heading.names), batch)
        progress(work, 1.0)
    finally:  # a reader such as `head` may have had enough
        say_once(said)


def with_answers(frame: Any, predictor: Predictor, names: Sequence[str], shares: bool) -> Any:
    """A Spark DataFrame with the predicted class, or with each class's share, under `names`."""
    import pyarrow as pa

    from gaintree.count.spark import with_columns

    model, heading = predictor.model, heading_of(unique_names(frame.columns))
    classes = arrow_labels(model.schema.target.values or [0.0])
    conform(heading, model.schema, predictor.used)  # a missing column shows now, not in a task

    def answers(batch: Batch) -> list[Any]:
        rows = conform(batch.raw(heading, heading.names), model.schema, predictor.used)
        found = predictor.probabilities(rows)
        return list(found.T) if shares else [classes.take(model.decide(found))]

    kind = pa.float64() if shares else classes.type
    return with_columns(frame, pa.schema([(name, kind) for name in names]), answers)


def arrow_labels(labels: Sequence[Any]) -> Any:
    """As text, unless one Arrow type holds them all."""
    import pyarrow as pa

    alike = len(set(map(type, labels))) == 1
    too_large = any(type(label) is int and abs(label) >= 2**63 for label in labels)
    return pa.array(labels if alike and not too_large else list(map(str, labels)))
