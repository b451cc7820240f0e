"""From a public function's arguments to labelled rows, and from those to a model."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gaintree.count.opening import Unstreamable, in_memory, opened
from gaintree.count.source import Source
from gaintree.errors import DataError
from gaintree.evaluation.new_rows import labelled_rows
from gaintree.files import PathLike
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.learn.policy import policy_of
from gaintree.model.tree import Forest, Tree
from gaintree.schema import Schema
from gaintree.table.conform import open_rows
from gaintree.table.examples import Examples
from gaintree.table.memory import examples_of
from gaintree.table.roles import Roles

if TYPE_CHECKING:
    from gaintree.count.examples import StreamedExamples

Arguments = Mapping[str, Any]  # a public function's, by name


@contextmanager
def table_from(arguments: Arguments, unstreamable: Unstreamable | None = None) -> Iterator[Any]:
    """A Source if the table is streamed, and otherwise something that `open_table` takes."""
    how = (arguments[name] for name in ("data", "memory", "query", "reading"))
    expected, n_jobs = Roles.among(arguments).expected, arguments.get("n_jobs", -1)
    data, memory, query, reading = how
    if Roles.among(arguments).class_columns:
        unstreamable = Unstreamable("A count for each class", "Give each count a line of its own")
    with opened(data, memory, query, reading, expected, n_jobs, unstreamable) as table:
        yield table


def prepared(table: Any, arguments: Arguments) -> "Examples | StreamedExamples":
    if not isinstance(table, Source):
        return examples_of(table, Roles.among(arguments), arguments["reading"])
    from gaintree.count.examples import streamed_examples

    return streamed_examples(table, Roles.among(arguments))


def examples_in_memory(work: str, arguments: Arguments) -> Examples:
    with table_from(arguments, Unstreamable(work)) as table:
        return examples_of(table, Roles.among(arguments), arguments["reading"])


def needs_memory(options: Options) -> Unstreamable | None:
    if options.lookahead:
        return Unstreamable("Lookahead", "Leave --lookahead out")
    policy = policy_of(options.algorithm)
    return None if policy.streams else Unstreamable(policy.family.title, "Use another --algorithm")


def with_validation(options: Options, schema: Schema, arguments: Arguments) -> Options:
    """With any table to prune against read as the training rows were."""
    if (given := options.prune_on) is None:
        return options
    data, labels = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    roles, reading = replace(Roles.among(arguments), target=labels), arguments["reading"]
    try:
        table = in_memory("Pruning against a table", data, arguments["memory"], None, reading)
        rows = labelled_rows(open_rows(table, schema, reading), schema, roles)
        if not rows.n_rows:
            raise DataError("No row of it has a target.")
    except DataError as error:
        raise DataError(f"The table to prune on cannot be used. {error}") from None
    return replace(options, prune_on=rows)


def learn(examples: "Examples | StreamedExamples", options: Options) -> Tree | Forest:
    if isinstance(examples, Examples):
        return fit(examples, options)
    from gaintree.learn.streamed import fit_streamed

    return fit_streamed(examples, options)


def file_of(data: object) -> PathLike | None:
    """The file of rows, which nothing may overwrite."""
    return data if isinstance(data, str | os.PathLike) else None
