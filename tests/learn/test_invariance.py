"""What must not change a tree: threads, the compiler, storage, the order of rows, units."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array, csc_array

import gaintree as gt
from gaintree.engine.entries import Entry
from gaintree.learn import grower
from gaintree.learn.fit import fit, fit_with_working
from gaintree.learn.options import Options
from gaintree.model.predict import Predictor
from gaintree.table.table import SparseColumns
from tests.learn.tables import assert_same_tree, examples_of, random_examples

ALGORITHMS = pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart"])
seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 1_000_000)


def predictions(examples, algorithm):
    return Predictor(fit(examples, Options(algorithm))).classes(examples.features)


def with_columns(examples, columns):
    return replace(examples, features=replace(examples.features, columns=columns))


@ALGORITHMS
@pytest.mark.parametrize("seed", range(6))
def test_any_number_of_threads_grows_the_same_tree(algorithm, seed, monkeypatch):
    # So that even these small trees are handed over many times.
    monkeypatch.setattr(grower, "_WORTH_A_THREAD", 100)
    monkeypatch.setattr(grower, "_TURN", 500)
    examples = random_examples(seed, rows=6_000)
    alone = fit(examples, Options(algorithm))
    for n_jobs in (2, 5):
        assert_same_tree(fit(examples, Options(algorithm, n_jobs=n_jobs)), alone)


@ALGORITHMS
@pytest.mark.parametrize("seed", range(8))
def test_kernels_give_the_same_compiled_or_not(algorithm, seed, monkeypatch):
    examples, results = random_examples(seed), []
    for call in (lambda entry, *arguments: entry.plain(*arguments), Entry.__call__):
        monkeypatch.setattr(Entry, "__call__", call)
        tree = fit(examples, Options(algorithm))
        results.append((tree, Predictor(tree).probabilities(examples.features)))
    assert_same_tree(results[0][0], results[1][0], 1e-12)
    np.testing.assert_allclose(results[0][1], results[1][1], rtol=0, atol=1e-12)


@ALGORITHMS
@pytest.mark.parametrize("seed", range(12))
def test_a_sparse_matrix_gives_the_tree_of_the_dense_one(algorithm, seed):
    random = np.random.default_rng(seed)
    values = [[1.0], [-2.0, 1.0, 3.0], [1.0, 2.0, np.nan], random.standard_normal(50)][seed % 4]
    x = random.choice(values, (500, 40)) * (random.random((500, 40)) < random.random(40) ** 3)
    x = np.where(np.isnan(x) & (random.random(x.shape) < 0.9), 0, x) + 0.0
    score = np.nan_to_num(x[:, :12]).sum(axis=1) + random.standard_normal(500) / 2
    labels = np.argsort(np.argsort(score)) * (2 + seed % 3) // 500
    dense = examples_of(x.T, labels, random.uniform(0.2, 1.8, 500) if seed > 7 else None)
    sparse = with_columns(dense, SparseColumns(csc_array(x)))
    tree = fit(sparse, Options(algorithm))
    assert_same_tree(tree, fit(dense, Options(algorithm)), 1e-9)
    answers = (Predictor(tree).probabilities(rows.features) for rows in (sparse, dense))
    np.testing.assert_array_equal(*answers)


@ALGORITHMS
@seeded
@given(seed=seeds)
def test_shuffling_rows_changes_no_prediction(algorithm, seed):
    examples = random_examples(seed)
    order = np.random.default_rng(seed).permutation(examples.n_rows)
    shuffled = predictions(examples.take(order), algorithm)
    np.testing.assert_array_equal(shuffled, predictions(examples, algorithm)[order])


@ALGORITHMS
@seeded
@given(seed=seeds, power=st.integers(-900, 900))
def test_scaling_by_a_power_of_two_changes_no_prediction(algorithm, seed, power):
    examples = random_examples(seed)
    columns = [c * 2.0**power if c.dtype.kind == "f" else c for c in examples.features.columns]
    scaled = predictions(with_columns(examples, columns), algorithm)
    np.testing.assert_array_equal(scaled, predictions(examples, algorithm))


@ALGORITHMS
@seeded
@given(seed=seeds)
def test_whole_weights_are_copies(algorithm, seed):
    examples = replace(random_examples(seed), weights=None)
    copies = np.random.default_rng(seed).integers(1, 6, examples.n_rows)
    weighted = fit(replace(examples, weights=copies * 1.0), Options(algorithm))
    repeated = examples.take(np.repeat(np.arange(examples.n_rows), copies))
    assert_same_tree(weighted, fit(repeated, Options(algorithm)), 1e-9)


def test_c45_takes_no_threshold_from_a_zero_that_a_full_sparse_column_lacks():
    x = np.repeat([[-1.0], [3.0]], 5, axis=0)
    examples = with_columns(examples_of(x.T, np.repeat([0, 1], 5)), SparseColumns(csc_array(x)))
    assert fit(examples, Options("c45")).cut(0) == -1


def test_ties_in_best_first_growth_do_not_depend_on_how_nodes_are_numbered():
    """Threads number nodes as they come, and the working numbers them breadth first."""
    examples, options = random_examples(15, rows=300), Options("cart", max_leaf_nodes=40)
    assert_same_tree(fit(examples, options), fit_with_working(examples, options).tree)


@pytest.mark.parametrize("algorithm", ["gaintree", "cart", "c45", "forest"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
def test_a_sparse_matrix_of_any_form_is_its_dense_one(form, algorithm, monkeypatch):
    monkeypatch.setattr("gaintree.learn.encode._SPARSE_PIECE", 500)
    monkeypatch.setattr("gaintree.model.predict._SPARSE_PART", 300)
    random = np.random.default_rng(0)
    rows, columns = random.integers(900, size=4000), random.integers(12, size=4000)
    # Some cells have two entries, which may cancel.
    matrix = coo_array((random.integers(-2, 3, 4000).astype(np.float32), (rows, columns)))
    dense = matrix.toarray()
    y = (dense[:, :3].sum(axis=1) + random.normal(size=900) / 3 > 0) + (dense[:, 5] < 0) * 1
    model, twin = (gt.train(x, y, algorithm=algorithm) for x in (matrix.asformat(form), dense))
    assert model.n_leaves > 5
    assert (model.predict_proba(matrix.asformat(form)) == model.predict_proba(dense)).all()
    assert algorithm == "forest" or str(model) == str(twin)
