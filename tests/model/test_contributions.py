"""Contributions against the definition of a Shapley value, and the leaves that rows reach."""

import math
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

import gaintree as gt
from gaintree.model.tree import LEAF
from gaintree.model.walker import Walker
from gaintree.table.conform import conform
from tests.export.cases import built

ALGORITHMS = ["gaintree", "id3", "c45", "cart", "forest"]


def mixed(seed, algorithm, n_classes):
    """A model of categories, numbers and dates, and rows with blanks and a new category."""
    random, n = np.random.default_rng(seed), 400
    codes = random.integers(4, size=(4, n))

    def columns(blank_share, letters):
        cells = [np.array(list(letters))[codes[0]], codes[1] / 4, codes[2].astype("M8[D]")]
        cells.append(np.array(list("pqrs"))[codes[3]])
        blanks = random.random((4, n)) < np.array(blank_share)[:, None]
        arrays = [pa.array(c, mask=mask) for c, mask in zip(cells, blanks, strict=True)]
        return pa.table(arrays, names=["letter", "number", "day", "other"])

    signal = codes[0] % 2 * codes[1] + codes[2] + (codes[3] == 1) * 2 + random.random(n)
    labels = 1000 + signal if n_classes == 0 else (signal * n_classes / 9).astype(int)
    options = {"n_estimators": 3} if algorithm == "forest" else {}
    table = columns([0.1, 0.1, 0, 0], "abcd")
    model = gt.train(table, labels, algorithm=algorithm, max_depth=5, **options)
    return model, columns([0.25] * 4, "abcZ").slice(0, 12)


def expected_answer(tree, onward, known, node=0):
    """For one row, when only the `known` columns are. `onward` has its next node from each."""
    if tree.test[node] == LEAF:
        return tree.value[node]
    if tree.column[node] in known and onward[node] != node:
        return expected_answer(tree, onward, known, onward[node])
    if tree.column[node] in known and tree.algorithm != "c45":
        return tree.value[node]
    children = tree.children(node)
    answers = [expected_answer(tree, onward, known, child) for child in children]
    return np.average(answers, axis=0, weights=tree.weight[children])


def by_definition(tree, table, row):
    n, walker = len(table.attributes), Walker([tree])
    tests = np.flatnonzero(tree.test != LEAF).tolist()
    onward = {node: walker.onward(node, table, np.array([row]))[0] for node in tests}
    subsets = [frozenset(c) for size in range(n + 1) for c in combinations(range(n), size)]
    worth = {known: expected_answer(tree, onward, known) for known in subsets}
    values = [
        sum(
            (worth[known | {j}] - worth[known]) / (n * math.comb(n - 1, len(known)))
            for known in subsets
            if j not in known
        )
        for j in range(n)
    ]
    return [*values, worth[frozenset()]]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("algorithm", "n_classes"),
    [(a, n) for a in ALGORITHMS for n in (0, 2, 3) if n or a not in ("id3", "c45")],
)
def test_they_are_shapley_values_that_add_up_to_the_answer(algorithm, n_classes, seed):
    model, rows = mixed(seed, algorithm, n_classes)
    assert len(model.fitted.tested_columns) > 2
    found, table = model.contributions(rows), conform(rows, model.fitted.schema)
    trees = model.fitted.members
    expected = [[by_definition(tree, table, row) for row in range(len(rows))] for tree in trees]
    np.testing.assert_allclose(found, np.mean(expected, axis=0), rtol=0, atol=1e-10)
    np.testing.assert_allclose(found.sum(axis=1), model.answers(rows), rtol=0, atol=1e-10)


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
@pytest.mark.parametrize("n_columns", [1, 300])
def test_they_add_up_in_a_tree_600_deep(algorithm, n_columns):
    model = gt.Model(built(algorithm, 601, lambda n: 1, n_columns=n_columns))
    rows = np.repeat([[0.0], [299], [600], [np.nan]], n_columns, axis=1)
    found = model.contributions(rows)
    np.testing.assert_allclose(found.sum(axis=1), model.predict_proba(rows), rtol=0, atol=1e-9)


def test_blocks_and_threads_change_nothing():
    table = gt.read_table("example:penguins")
    model = gt.train(table, "species", algorithm="forest", n_estimators=5)
    found = model.contributions(table, n_jobs=2)
    np.testing.assert_array_equal(found[[200]], model.contributions(table.take(np.array([200]))))
    assert model.contributions(table.take(np.array([], int))).shape == (0, 8, 3)


@pytest.mark.parametrize("labels", ["YYYY", "YNYY"])
def test_a_tree_that_is_one_leaf_has_only_a_base_value(labels):
    model = gt.train({"x": [1.0] * 4}, list(labels), algorithm="cart")
    ((column, base),) = model.contributions({"x": 1.0})
    assert (column.any(), base.tolist()) == (False, model.predict_proba({"x": 1.0})[0].tolist())


@pytest.mark.parametrize("algorithm", ["gaintree", "id3", "cart", "forest"])
def test_a_row_gets_the_answer_of_the_node_that_apply_names(algorithm):
    model, rows = mixed(0, algorithm, 3)
    nodes = model.apply(rows)
    assert nodes.shape == ((12, 3) if algorithm == "forest" else (12,))
    ends = zip(model.fitted.members, nodes.reshape(12, -1).T, strict=True)
    answers = np.mean([tree.value[at] for tree, at in ends], axis=0)
    np.testing.assert_allclose(answers, model.predict_proba(rows))
