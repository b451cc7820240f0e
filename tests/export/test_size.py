"""Deep and wide models run in each engine, or are refused with a way out."""

from functools import cache

import pytest

import gaintree as gt
from gaintree import limits
from gaintree.api.model import Model
from gaintree.model.family import FOREST
from gaintree.model.tree import MULTIWAY, Forest
from tests.export.cases import built
from tests.export.engines import SQL_ENGINES
from tests.export.harness import check, each_engine, each_sql_engine, probes


def left(n):
    return n - 1


def right(n):
    return 1


def balanced(n):
    return n // 2


def checked(engine, fitted, **options):
    model = Model(fitted)
    check(engine, model, probes(model, n_nodes=12), **options)


@each_engine
@pytest.mark.parametrize(
    ("algorithm", "shape", "kind"),
    [
        ("cart", left, "numeric"),
        ("cart", right, "nominal"),
        ("id3", right, "integer"),
        ("c45", right, "numeric"),
    ],
)
def test_a_tree_1000_deep(algorithm, shape, kind, engine):
    tree = built(algorithm, 1001, shape, kind, n_classes=2 if kind == "nominal" else 3)
    assert tree.depth == 1000
    if kind == "nominal" and engine in SQL_ENGINES:
        checked(engine, tree, probabilities=False)
    else:
        checked(engine, tree)


@each_engine
@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_a_tree_with_5000_leaves(algorithm, engine):
    options = {"probabilities": False} if algorithm == "c45" and engine in SQL_ENGINES else {}
    checked(engine, built(algorithm, 5000, balanced, n_classes=2, n_columns=3), **options)


@cache
def one_wide_split():
    values = [f"v{i}" for i in range(5000)]
    return gt.train({"x": values * 2}, [i % 3 for i in range(5000)] * 2, algorithm="id3")


@each_engine
def test_a_split_with_5000_branches(engine):
    tree = one_wide_split().fitted
    assert (tree.test[0], tree.n_leaves) == (MULTIWAY, 5000)
    checked(engine, tree)


@each_sql_engine
@pytest.mark.parametrize("algorithm", ["forest", "c45"])
def test_the_most_nested_sql_fits_each_parser(algorithm, engine):
    tree = built(algorithm, 600, balanced, "date", n_columns=2)
    stumps = [built(algorithm, 2, balanced, "date", n_columns=2)] * 300
    checked(
        engine,
        Forest(tree.schema, FOREST, (*stumps, tree)) if algorithm == "forest" else tree,
        probabilities=False,
    )


@each_sql_engine
def test_sql_chooses_among_more_classes_than_a_function_takes_arguments(engine):
    tree = built("c45", 150, balanced, n_classes=150)
    checked(engine, tree, probabilities=False)


def test_a_chain_5000_deep_exports_without_recursion():
    model = Model(built("cart", 5001, left))
    for engine in ("python", "sqlite"):
        check(engine, model, probes(model, n_nodes=5))
    assert len(model.export("rules").splitlines()) == 5001
    with pytest.raises(gt.DataError, match=r"2,000 deep.*python or sql"):
        model.export("onnx")


def test_onnx_runs_at_its_depth_limit():
    checked("onnx", built("id3", limits.MAX_ONNX_DEPTH + 1, left))


def test_sql_refuses_a_forest_past_its_size():
    tree = built("forest", 2000, balanced)
    forest = Model(Forest(tree.schema, FOREST, (tree,) * 500))
    with pytest.raises(gt.DataError, match=r"50,000 leaves.*python or onnx.*--trees"):
        forest.export("sql")


def test_sql_refuses_text_past_its_length():
    tree = built("c45", 2000, left, n_columns=2000)
    with pytest.raises(gt.DataError, match=r"10,000,000 characters.*python"):
        Model(tree).export("sql")


def test_sql_refuses_more_sums_than_an_engine_has_columns():
    n = limits.MAX_SQL_SUMS + 1
    with pytest.raises(gt.DataError, match="1,000 classes"):
        Model(built("c45", n, balanced, n_classes=n)).export("sql")
    with pytest.raises(gt.DataError, match="1,000 classes"):
        Model(built("cart", 2, balanced, n_classes=n)).export("sql", probabilities=True)
