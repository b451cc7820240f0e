"""Rows that probe a model's every test, and the check that an export gives what it predicts."""

import math

import numpy as np
import pyarrow as pa
import pytest

from gaintree.errors import UsageError
from gaintree.model.tree import LEAF, MULTIWAY, SUBSET, THRESHOLD, Forest
from gaintree.read.dates import NANOSECONDS
from tests.export.engines import ENGINES, SQL_ENGINES

ALGORITHMS = ["gaintree", "id3", "c45", "cart", "forest"]
each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)
each_engine = pytest.mark.parametrize("engine", ENGINES)
each_sql_engine = pytest.mark.parametrize("engine", SQL_ENGINES)


def small(algorithm):
    return {"algorithm": algorithm} | ({"n_estimators": 3} if algorithm == "forest" else {})


def check(engine, model, rows, **options):
    """The export gives the model's classes and probabilities, unless it must be refused."""
    refused = {"onnx": "c45", "rules": "forest"}.get(engine) == model.algorithm
    if refused and (model.n_leaves > 1 or engine == "rules"):
        with pytest.raises(UsageError, match="python"):
            ENGINES[engine](model, rows)
        return
    if engine == "postgres":
        rows = to_the_microsecond(rows)
    if model.fitted.schema.is_quantity and engine in SQL_ENGINES:
        options["probabilities"] = False
    agree(model, rows, *ENGINES[engine](model, rows, **options))


def agree(model, rows, classes, probabilities):
    if model.fitted.schema.is_quantity:
        np.testing.assert_allclose(classes, model.predict(rows), rtol=1e-14)
        return
    assert classes == model.predict(rows).tolist()
    if probabilities is not None:
        np.testing.assert_allclose(probabilities, model.predict_proba(rows), rtol=0, atol=1e-9)


def to_the_microsecond(rows):
    for i, field in enumerate(rows.schema):
        if field.type == pa.timestamp("ns"):
            rows = rows.set_column(i, field.name, rows[i].cast(pa.timestamp("us"), safe=False))
    return rows


def probes(model, table=None, n_nodes=60, n_rows=60, seed=0):
    """Some of the table's rows, as they are and with gaps; and for each of some tests, rows that
    reach it with values on and next to its threshold, blanks and unseen categories.

    A row is a list of cells, with dates as counts of their column's finest unit.
    """
    random, fitted = np.random.default_rng(seed), model.fitted
    attributes = fitted.schema.attributes
    trees = fitted.trees if isinstance(fitted, Forest) else [fitted]
    picked = random.permutation(table.n_rows)[:n_rows] if table else []
    plain = [[_cell(a, table, i) for a in attributes] for i in picked] or [[None] * len(attributes)]
    rows = [*plain, [None] * len(attributes)]
    rows += [[None if random.random() < 0.3 else cell for cell in row] for row in plain]
    for tree in trees:
        reaching = _reaching(tree, plain[random.integers(len(plain))])
        tests = np.flatnonzero(tree.test != LEAF)
        for node in [*random.permutation(tests)[: n_nodes // len(trees)], *tests[-1:]]:
            row, column = reaching[node], tree.column[node]
            rows += [_with(row, column, cell) for cell in _edges(tree, node, random)]
    columns = zip(attributes, zip(*rows, strict=True), strict=True)
    return pa.table({attribute.name: _array(attribute, cells) for attribute, cells in columns})


def _finest(attribute):
    return "ns" if attribute.unit == "ns" else "us"


def _scale(attribute):
    is_date = attribute.kind == "date"
    return NANOSECONDS[attribute.unit] // NANOSECONDS[_finest(attribute)] if is_date else 1


def _cell(attribute, table, row):
    index = table.index(attribute.name)
    cell = table.columns[index][row].item()
    if attribute.is_nominal:
        return table.attributes[index].values[cell] if cell >= 0 else None
    return None if cell != cell or cell == -(2**63) else cell * _scale(attribute)


def _with(row, column, cell):
    return [*row[:column], cell, *row[column + 1 :]]


def _step(cut, direction):
    return math.nextafter(cut, direction * math.inf) if isinstance(cut, float) else cut + direction


def _reaching(tree, row):
    """For each node, the row as changed to get there."""
    rows = [row]
    for child in range(1, tree.n_nodes):
        node = tree.parent[child]
        branch, attribute = child - tree.first_child[node], tree.attribute(node)
        cell = rows[node][tree.column[node]]
        if tree.test[node] == THRESHOLD and branch < 2:
            cut = tree.cut(node) * _scale(attribute)
            if cell is None or (cell > cut) != branch:
                cell = _step(cut, 1) if branch else cut
        elif tree.test[node] == SUBSET:
            values = [attribute.values[code] for code in tree.subset(node, branch)]
            cell = cell if cell in values else next(iter(values), None)
        elif tree.test[node] == MULTIWAY and branch < len(attribute.values):
            cell = attribute.values[branch]
        elif branch:
            cell = None
        rows.append(_with(rows[node], tree.column[node], cell))
    return rows


def _edges(tree, node, random):
    attribute = tree.attribute(node)
    if attribute.is_nominal:
        values = [attribute.values[i] for i in random.permutation(len(attribute.values))[:4]]
        if isinstance(values[0], str):
            values += ["never seen", "", "?", *(text for text, _ in attribute.spellings[:3])]
            if len(attribute.values) > 2:
                values.append(values[0].swapcase())
        elif not isinstance(values[0], bool):
            values.append(max(attribute.values) + 1)
        return [None, *values]
    cells = [None, math.nan, math.inf, -math.inf] if attribute.kind == "numeric" else [None]
    if tree.test[node] == THRESHOLD:
        cut = tree.cut(node) * _scale(attribute)
        cells += [cut, _step(cut, 1), _step(cut, -1)]
    return cells


def _array(attribute, cells):
    if attribute.is_nominal:
        return pa.array(cells, pa.array(attribute.values or ["text"]).type)
    if attribute.kind == "date":
        unit = _finest(attribute)
        return pa.array(cells, pa.time64(unit) if attribute.clock else pa.timestamp(unit))
    return pa.array(cells, pa.float64() if attribute.kind == "numeric" else pa.int64())
