"""The predictor against a walk that follows the tree's own description."""

import numpy as np
import pytest

from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.model.predict import Predictor
from gaintree.model.tree import LEAF, MISSING, MULTIWAY, SHARED, STOPS, SUBSET, most_probable
from gaintree.schema import UNSEEN_CODE
from gaintree.table.table import Table
from tests.learn.tables import examples_of


def walk(tree, node, row):
    test = tree.test[node]
    if test == LEAF:
        return tree.value[node]
    value, children = row[tree.column[node]], tree.children(node)
    branch = tree.blank_branch[node]
    if test in (SUBSET, MULTIWAY):
        if value == UNSEEN_CODE and tree.algorithm == "id3":
            branch = STOPS
        elif test == SUBSET:
            branch = next((b for b in (0, 1) if value in tree.subset(node, b)), branch)
        elif value >= 0:
            branch = value
    elif not np.isnan(value):
        branch = 0 if test == MISSING else int(value > tree.cut(node))
    if branch == SHARED:
        return sum(tree.share[child] * walk(tree, child, row) for child in children)
    return tree.value[node] if branch == STOPS else walk(tree, children[branch], row)


def columns(random, n):
    """Subsets of up to 63 values are masks, and longer ones are lists."""
    codes = [random.permutation(np.arange(n) % (size + 1) - 1) for size in (3, 63, 64, 200)]
    numbers = np.where(random.random((2, n)) < 0.1, np.nan, random.normal(0, 60, (2, n)).round())
    return [*codes, *numbers]


@pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart", "forest"])
@pytest.mark.parametrize("seed", range(3))
def test_every_row_gets_the_answer_of_a_plain_walk(algorithm, seed):
    random = np.random.default_rng(seed)
    cells = columns(random, 4_000)
    score = sum(np.sin(7.0 * np.nan_to_num(c)) for c in cells[seed:4]) + (cells[4] > 0)
    labels = np.digitize(score + np.isnan(cells[5]), [0, 1])
    trees = {"n_estimators": 3} if algorithm == "forest" else {}
    model = fit(examples_of(cells, labels), Options(algorithm, **trees))

    fresh = columns(random, 700)
    for codes in fresh[:4]:
        codes[random.random(700) < 0.05] = UNSEEN_CODE
    fresh[4][:4] = np.inf, -np.inf, 1e300, -0.0
    rows = list(zip(*(column.tolist() for column in fresh), strict=True))
    walked = [[walk(tree, 0, row) for row in rows] for tree in getattr(model, "trees", [model])]
    table = Table(model.schema.attributes, fresh, 700)
    for predictor in (Predictor(model), Predictor(model, n_jobs=3)):
        answers = predictor.probabilities(table)
        np.testing.assert_allclose(answers, np.mean(walked, axis=0), rtol=0, atol=1e-12)
        np.testing.assert_array_equal(predictor.classes(table), most_probable(answers, model.tie))


@pytest.mark.parametrize("copies", [1, 500])
def test_the_first_class_wins_a_tie(copies):
    shares = np.tile([[0.4, 0.4 + 1e-9, 0.2], [0.2, 0.4, 0.4], [0.1, 0.2, 0.7]], (copies, 1))
    assert most_probable(shares, 1e-6).tolist() == [0, 1, 2] * copies
