"""A model as SQL: a SELECT over a table, or the expression for the class alone."""

import re
from functools import cache

from gaintree.errors import DataError, UsageError
from gaintree.export.categories import is_of_one_type
from gaintree.export.sql.dialects import TESTED, dialect_named
from gaintree.export.sql.dialects.base import Dialect, grouped, too_long
from gaintree.export.sql.predicates import Predicates
from gaintree.export.sql.trees import TreeWriter
from gaintree.limits import MAX_SQL_CHARACTERS, MAX_SQL_LEAVES, MAX_SQL_SUMS
from gaintree.model.tree import Forest, Tree, needs_classes
from gaintree.notices import listing, notice


def sql(
    model: Tree | Forest,
    *,
    dialect: str = "duckdb",
    table: str | None = None,
    probabilities: bool = False,
) -> str:
    """With `table`, a SELECT of its columns and the prediction. Without, just the expressions."""
    if model.n_leaves > MAX_SQL_LEAVES:
        raise DataError(
            f"SQL holds up to {MAX_SQL_LEAVES:,} leaves, and this model has {model.n_leaves:,}. "
            "Export it as python or onnx, or train fewer or smaller trees (--trees, --max-depth)."
        )
    writer = _Writer(model, dialect_named(dialect))
    outputs = {"prediction": writer.prediction()}
    if probabilities:
        needs_classes(model, "Probabilities")
        for code, label in enumerate(model.schema.target.values):
            outputs[f"probability_{label}"] = writer.probability(code)
    columns = writer.named(outputs) if probabilities or table else outputs["prediction"]
    text = writer.statement(columns, table)
    if len(text) > MAX_SQL_CHARACTERS:
        raise too_long()
    text = writer.dialect.finished(text)
    _say_what_sql_cannot_read(model)
    if (name := writer.dialect.name) not in TESTED:
        notice(f"SQL for {name} is not tested in its engine. Compare it with predict on your rows.")
    return text + "\n"


class _Writer:
    def __init__(self, model: Tree | Forest, dialect: Dialect) -> None:
        _check_names(model, dialect)
        self.model, self.dialect = model, dialect
        predicates = Predicates(model, dialect)
        self.trees = [TreeWriter(tree, predicates) for tree in model.members]
        self.shared = model.shares_blanks
        self.probability = cache(self._probability)
        labels = model.schema.target.values
        as_they_are = is_of_one_type(labels)
        self.labels = [dialect.label(label if as_they_are else str(label)) for label in labels]

    def prediction(self) -> str:
        if self.model.schema.is_quantity:
            return self.probability(0)
        if len(self.labels) == 1:
            return self.labels[0]
        if isinstance(self.model, Forest):
            return self._most_probable()
        case = self.trees[0].case(self.model.prediction, lambda code: self.labels[int(code)])
        if not self.shared:
            return case
        return f"COALESCE({case},\n/* A blank goes down every branch. */\n{self._most_probable()})"

    def _probability(self, code: int) -> str:
        if self.shared:
            terms = [t.blend(t.tree.value[:, code]) for t in self.trees]
        else:
            terms = [t.case(t.tree.value[:, code], self.dialect.real) for t in self.trees]
        return "(" + grouped(terms, " + ") + f") / {len(terms)}" if terms[1:] else terms[0]

    def _most_probable(self) -> str:
        labels, tie = self.labels, self.model.tie
        costs = self.model.schema.costs or (1.0,) * len(labels)
        if len(labels) == 2:
            wins = f"{self.probability(1)} > {self.dialect.real((costs[0] + tie) / sum(costs))}"
            return f"CASE WHEN {wins}\nTHEN {labels[1]} ELSE {labels[0]} END"
        if len(labels) > MAX_SQL_SUMS:
            raise DataError(
                f"SQL for a forest or a C4.5 tree holds up to {MAX_SQL_SUMS:,} classes, and this "
                f"model has {len(labels):,}. Export it as python, or train a gaintree or cart tree."
            )
        sums = [
            self.probability(code)
            if cost == 1
            else f"({self.probability(code)}) * {self.dialect.real(cost)}"
            for code, cost in enumerate(costs)
        ]
        return self.dialect.first_highest(sums, tie, labels)

    def named(self, outputs: dict[str, str]) -> str:
        if len(outputs) > MAX_SQL_SUMS + 1:
            raise DataError(
                f"SQL gives the probabilities of up to {MAX_SQL_SUMS:,} classes. "
                "Leave them out, or export the model as python."
            )
        taken = {self.dialect.identity(a.name) for a in self.model.schema.attributes}
        return ",\n".join(
            f"{expression} AS {self.dialect.identifier(self._free(name, taken))}"
            for name, expression in outputs.items()
        )

    def statement(self, columns: str, table: str | None) -> str:
        tested = [self.model.schema.attributes[column] for column in self.model.tested_columns]
        if not table:
            return self.dialect.expressions(columns, tested)
        if not all(parts := table.split(".")):
            raise UsageError(f"{table!r} is not a table's name. Write TABLE or SCHEMA.TABLE.")
        return self.dialect.select(columns, ".".join(map(self.dialect.identifier, parts)), tested)

    def _free(self, name: str, taken: set[bytes]) -> str:
        """The name as the engine allows it, numbered if it would be taken for another column."""
        name = re.sub(self.dialect.not_in_names, "_", name)
        free, number = self.dialect.shortened(name), 1
        while self.dialect.identity(free) in taken:
            number += 1
            free = f"{self.dialect.shortened(name, spare=6)}_{number}"
        taken.add(self.dialect.identity(free))
        return free


def _say_what_sql_cannot_read(model: Tree | Forest) -> None:
    attributes = [model.schema.attributes[column] for column in model.tested_columns]
    written = (
        a for a in attributes if a.decimal or a.percent or a.currency or a.suffix or a.date_order
    )
    if names := [attribute.name for attribute in written]:
        notice(
            f"The SQL does not read {listing(names)} as the training file wrote them. "
            "The table must hold plain numbers (0.4, not 40%; 5000, not $5K) "
            "and dates (2024-12-31)."
        )


def _check_names(model: Tree | Forest, dialect: Dialect) -> None:
    """An engine renames the second of two such columns, and would quietly read the first."""
    names = [attribute.name for attribute in model.schema.attributes]
    used = {dialect.identity(names[column]): names[column] for column in model.tested_columns}
    for name in [*names, model.schema.target.name]:
        if (twin := used.get(dialect.identity(name), name)) != name:
            raise DataError(
                f"The columns {name!r} and {twin!r} have one name in {dialect.name}. "
                "Rename one and train again, or export the model as python."
            )
