"""Seeded random tables with ties, weights and blanks, in the library's form and as plain rows."""

from dataclasses import fields

import numpy as np

from gaintree.model.tree import Tree
from gaintree.schema import Attribute
from gaintree.table.examples import Examples
from gaintree.table.table import Table


def examples_of(columns, labels, weights=None, n_classes=None):
    """A column of floats is numeric. One of integers is nominal codes, with -1 for a blank."""
    columns, labels = [np.asarray(column) for column in columns], np.asarray(labels)
    attributes = tuple(
        Attribute(f"x{j}", "numeric")
        if column.dtype.kind == "f"
        else Attribute(f"x{j}", "nominal", tuple(f"v{i}" for i in range(column.max() + 1)))
        for j, column in enumerate(columns)
    )
    target = Attribute("y", "nominal", tuple(range(n_classes or labels.max() + 1)))
    return Examples(Table(attributes, columns, len(labels)), target, labels, weights)


def random_examples(seed, rows=None, blanks=True):
    random = np.random.default_rng(seed)
    n, n_classes = rows or int(random.integers(5, 140)), int(random.integers(2, 5))
    columns, signal = [], np.zeros(n)
    for _ in range(random.integers(1, 6)):
        size = int(random.choice([2, 3, 6]))
        if numeric := random.random() < 0.55:
            size = int(random.choice([2, 5, 30, 1000]))
        codes = random.integers(0, size, n)
        signal += (codes / size if numeric else random.random(size)[codes]) * random.random()
        blank = random.random(n) < random.choice([0, 0, 0.1, 0.4]) * blanks
        blank[0] = False
        columns.append(
            np.where(blank, np.nan, codes / 4 - 1) if numeric else np.where(blank, -1, codes)
        )
    labels = np.argsort(np.argsort(signal + 0.01 * random.random(n))) * n_classes // n
    labels = np.where(random.random(n) < 0.2, random.integers(0, n_classes, n), labels)
    weights = [None, None, random.integers(1, 4, n) * 1.0, random.uniform(0.2, 1.8, n)]
    return examples_of(columns, labels, weights[random.integers(4)], n_classes)


def plain_rows(examples):
    """(values, label, weight) for each row, with None for a blank."""
    columns = [
        [None if cell < 0 else cell for cell in cells.tolist()]
        if attribute.is_nominal
        else [None if cell != cell else cell for cell in cells.tolist()]
        for attribute, cells in zip(
            examples.schema.attributes, examples.features.columns, strict=True
        )
    ]
    weights = [1.0] * examples.n_rows if examples.weights is None else examples.weights.tolist()
    return list(zip(zip(*columns, strict=True), examples.labels.tolist(), weights, strict=True))


def assert_same_tree(one, other, tolerance=0.0):
    for name in (*(field.name for field in fields(Tree)), "counts", "value"):
        mine, theirs = getattr(one, name), getattr(other, name)
        if name in ("weight", "counts", "shrinkage", "value"):
            np.testing.assert_allclose(mine, theirs, rtol=0, atol=tolerance)
        elif isinstance(mine, np.ndarray):
            np.testing.assert_array_equal(mine, theirs, err_msg=name)
