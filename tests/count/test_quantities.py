"""A streamed table with a numeric target gives what it would in memory."""

import numpy as np
import pytest

import gaintree as gt
from gaintree.count import source
from tests.count.tables import TINY, assert_same_ranking, priced


@pytest.fixture(params=["table.parquet", "table.csv"])
def path(request, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_LARGEST_BATCH", 1024)
    path, frame = tmp_path / request.param, priced()
    frame.to_csv(path, index=False) if path.suffix == ".csv" else frame.to_parquet(path)
    return path


@pytest.mark.parametrize(
    "options",
    [{}, {"algorithm": "cart", "max_depth": 5}, {"weights": "serial", "max_leaf_nodes": 9}],
    ids=str,
)
def test_the_tree_is_that_of_memory(path, options):
    streamed, held = (gt.train(path, memory=memory, **options) for memory in (TINY, None))
    assert streamed.n_leaves == held.n_leaves > 8
    np.testing.assert_allclose(streamed.predict(path), held.predict(path), rtol=1e-14)


def test_the_ranking_is_that_of_memory(path):
    assert_same_ranking(gt.rank(path, memory=TINY), gt.rank(path))


def test_a_forest_is_as_good_as_in_memory(path):
    options = {"algorithm": "forest", "n_estimators": 5, "min_samples_leaf": 20}
    streamed, held = (gt.train(path, memory=memory, **options) for memory in (TINY, None))
    assert streamed.evaluate(path).r2 == pytest.approx(held.evaluate(path).r2, abs=0.03)
