"""On two executors, which are processes of their own. One session serves every test."""

import numpy as np
import pytest

import gaintree as gt
from gaintree.errors import DataError, UsageError
from tests.count.tables import (
    assert_same_forest,
    assert_same_model,
    assert_same_ranking,
    census,
    priced,
)
from tests.spark import spark_session

MEMORY = "500kB"  # two or three levels are counted


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    settings = {"spark.sql.session.timeZone": "UTC", "spark.sql.shuffle.partitions": "3"}
    folder = tmp_path_factory.mktemp("spark")
    with spark_session("local-cluster[2,1,1024]", folder, settings) as session:
        yield session


@pytest.fixture
def spread(spark, tmp_path):
    def read(frame):
        frame.to_parquet(tmp_path / "table.parquet")
        return spark.read.parquet(str(tmp_path / "table.parquet"))

    return read


@pytest.mark.parametrize(("algorithm", "n_parts"), [("gaintree", 7), ("id3", 1), ("cart", 2)])
def test_the_tree_is_that_of_memory(spark, spread, algorithm, n_parts):
    frame = census().rename(columns={"rate": "a.b `c`"})
    model = gt.train(spread(frame).repartition(n_parts), algorithm=algorithm, memory=MEMORY)
    assert model.n_leaves > 50
    assert_same_model(model, gt.train(frame, algorithm=algorithm))
    assert spark._jsparkSession.sharedState().cacheManager().isEmpty()


def test_a_quantity_is_learned_and_ranked_as_in_memory(spread):
    frame = priced()
    model, held = gt.train(spread(frame), memory=MEMORY), gt.train(frame)
    assert model.n_leaves == held.n_leaves > 8
    np.testing.assert_allclose(model.predict(frame), held.predict(frame), rtol=1e-14)
    assert_same_ranking(gt.rank(spread(frame)), gt.rank(frame))


def test_the_ranking_is_that_of_memory(spread):
    frame = census(5000).assign(w=np.arange(5000) % 4 / 3, name=[f"n{i}" for i in range(5000)])
    frame.loc[:9, "label"] = None
    # Most of these partitions are empty.
    ranking = gt.rank(spread(frame).repartition(5, "owner"), "label", weights="w")
    assert_same_ranking(ranking, gt.rank(frame, "label", weights="w"))


def test_quantiles_are_those_of_one_machine(spread, tmp_path):
    rows = spread(census(40_000, exact=False)).repartition(2)
    model = gt.train(rows, max_depth=6)
    assert "quantiles" in str(model)
    assert_same_model(model, gt.train(tmp_path / "table.parquet", max_depth=6, memory="2MB"))


def test_a_forest_draws_copies_apart_and_for_any_partitioning(spread):
    rows = spread(census()[["region", "owner", "label"]])
    options = {"algorithm": "forest", "n_estimators": 3}
    forest = gt.train(rows.repartition(3), **options)
    assert_same_forest(forest, gt.train(rows, **options))
    # Its 24 different rows, if each were drawn as one, would be far from this.
    assert all(abs(tree.weight[0] - 3000) < 200 for tree in forest.fitted.trees)


def test_a_task_that_fails_once_changes_no_count(spread, tmp_path, monkeypatch):
    from gaintree.count import spark as engine

    stage = engine._stage

    def failing_once(frame, function):
        """Every stage loses a task, once that task has handed over all its results."""

        def flaky(batches):
            from pyspark import TaskContext

            yield from batches
            task = TaskContext.get()
            if task.partitionId() == task.attemptNumber() == 0:
                (tmp_path / f"failed {task.stageId()}").touch()
                raise RuntimeError("lost")

        staged = stage(frame, function)
        return staged.mapInArrow(flaky, staged.schema)

    monkeypatch.setattr(engine, "_stage", failing_once)
    model = gt.train(spread(census()).repartition(2), memory="800kB")
    assert len(list(tmp_path.glob("failed *"))) >= 6
    assert_same_model(model, gt.train(census()))


def test_predictions_are_a_dataframe(spread):
    model, frame = gt.train(census(seed=1)), census().assign(row=range(3000), tags=[[1, 2]] * 3000)
    rows = spread(frame).repartition(2)
    answers = model.predict_proba(model.predict(rows))
    shares = [f"probability_{label}" for label in model.classes]
    assert answers.columns == [*frame.columns, "prediction", *shares]
    found = answers.toArrow().sort_by("row").to_pandas()
    assert list(found.prediction) == list(model.predict(frame))
    np.testing.assert_array_equal(found[shares], model.predict_proba(frame))
    with pytest.raises(DataError, match="needs the column 'age'"):
        model.predict(rows.drop("age"))


def test_refusals_are_one_line(spread):
    rows = spread(census().assign(w=-1.0))
    with pytest.raises(UsageError, match=r"C4\.5 needs the table in memory"):
        gt.train(rows, "label", algorithm="c45")
    for whole in (gt.explain, gt.report, gt.evaluate, gt.train(census()).why):
        with pytest.raises(UsageError, match="a Spark DataFrame is never collected"):
            whole(rows)
    with pytest.raises(DataError, match=r"^Column 'w': the weight in one of its rows is negative"):
        gt.rank(rows, "label", weights="w")
