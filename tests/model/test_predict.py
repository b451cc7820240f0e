"""The predictor against a walk that follows the tree's own description."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array

import gaintree as gt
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
    """Subsets of up to 62 values are masks, and longer ones are lists."""
    codes = [random.permutation(np.arange(n) % (size + 1) - 1) for size in (3, 62, 63, 200)]
    numbers = np.where(random.random((2, n)) < 0.1, np.nan, random.normal(0, 60, (2, n)).round())
    return [*codes, *numbers]


@pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart", "forest"])
@pytest.mark.parametrize(("seed", "n_classes"), [(0, 3), (1, 3), (2, 3), (0, 12)])
def test_every_row_gets_the_answer_of_a_plain_walk(algorithm, seed, n_classes):
    random = np.random.default_rng(seed)
    cells = columns(random, 4_000)
    score = sum(np.sin(7.0 * np.nan_to_num(c)) for c in cells[seed:4]) + (cells[4] > 0)
    labels = np.digitize(score + np.isnan(cells[5]), np.linspace(0, 1, n_classes - 1))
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


@pytest.mark.parametrize("learner", [gt.CARTClassifier, gt.GainForestClassifier])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8])
@pytest.mark.parametrize("values", [[1, 2, 3], [-2, 0, 1, 2], [-1, 3, np.nan, np.inf]])
def test_a_sparse_matrix_gets_the_answers_of_its_dense_form(learner, dtype, values):
    """Some of its cells are stored twice, and add up."""
    random = np.random.default_rng(0)
    numbers = random.choice(values[:2] if dtype == np.int8 else values, 40_000).astype(dtype)
    x = csr_array((numbers, random.integers(0, 30, 40_000), np.arange(5_001) * 8), (5_000, 30))
    dense = x.toarray()
    model = learner(max_depth=8).fit(dense[:800], (dense[:800, :6] > 0).sum(axis=1) % 3)
    assert not x.has_canonical_format
    np.testing.assert_array_equal(model.predict_proba(x), model.predict_proba(dense))
    np.testing.assert_array_equal(model.predict(x), model.predict(dense))


@pytest.mark.parametrize("blank_class", [0, 1])
@pytest.mark.parametrize(
    "pair", [(-np.inf, -1e308), (-5e-324, 0.0), (-0.0, 5e-324), (1.0, 1 + 2**-52), (1e308, np.inf)]
)
def test_neighbours_part_at_any_size_with_blanks_on_either_side(pair, blank_class):
    x, y = np.array([*pair, np.nan] * 2)[:, None], [0, 1, blank_class] * 2
    assert gt.CARTClassifier(max_depth=1).fit(x, y).predict(x).tolist() == y


def test_deciding_among_many_classes_needs_no_number_for_each_row_and_class():
    x = np.arange(100_000.0)[:, None] % 1_000
    model = gt.CARTClassifier(criterion="entropy").fit(x[:1_000], np.arange(1_000))
    tracemalloc.start()
    predicted = model.predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(predicted, x[:, 0])
    assert peak < 80e6


def unaligned(model):
    buffers = []
    pickled = pickle.dumps(model, 5, buffer_callback=buffers.append)
    shifted = [memoryview(b"\0" + bytes(buffer.raw()))[1:] for buffer in buffers]
    return pickle.loads(pickled, buffers=shifted)


def test_a_forest_whose_arrays_are_not_aligned_grows_more_trees():
    x = np.random.default_rng(0).normal(size=(200, 3))
    y, new = x[:, 0] > x[:, 1] ** 2, gt.GainForestClassifier
    forest = unaligned(new(n_estimators=3, random_state=0, warm_start=True).fit(x, y))
    forest.set_params(n_estimators=6).fit(x, y)
    at_once = new(n_estimators=6, random_state=0).fit(x, y)
    np.testing.assert_array_equal(forest.predict_proba(x), at_once.predict_proba(x))


def test_a_model_whose_arrays_are_not_aligned_predicts():
    model = gt.train("example:penguins", "species")
    loaded = unaligned(model)
    assert not loaded.fitted.held.amount.flags.aligned
    rows = "example:penguins"
    np.testing.assert_array_equal(loaded.predict_proba(rows), model.predict_proba(rows))
