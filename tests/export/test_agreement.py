"""Every export of every learner gives what `predict` gives, in its real engine."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pytest

import gaintree as gt
from tests.export.cases import NAMES, model_of_names, random_table, tied
from tests.export.engines import ENGINES
from tests.export.harness import check, each_algorithm, each_engine, probes, small
from tests.support import corpus_file, each_corpus_set, needs_corpus

MOST_TRAINING_ROWS = 1500


@lru_cache(maxsize=1)
def corpus_case(name, algorithm):
    table = gt.read_table(corpus_file(name))
    rows = np.random.default_rng(0).permutation(table.n_rows)[:MOST_TRAINING_ROWS]
    model = gt.train(table.take(rows), table.names[-1], **small(algorithm))
    return model, probes(model, table)


@needs_corpus
@each_engine
@each_algorithm
@each_corpus_set
def test_on_the_corpus(name, algorithm, engine):
    check(engine, *corpus_case(name, algorithm))


@lru_cache(maxsize=1)
def random_case(seed, algorithm):
    table, labels = random_table(seed)
    model = gt.train(table, labels, **small(algorithm))
    return model, probes(model, table, seed=seed)


@each_engine
@each_algorithm
@pytest.mark.parametrize("seed", range(10))
def test_on_random_tables_with_columns_of_every_kind(seed, algorithm, engine):
    check(engine, *random_case(seed, algorithm))


@each_engine
@each_algorithm
@pytest.mark.parametrize("classes", ["PQ", "PQR"])
def test_ties_go_to_the_first_class(classes, algorithm, engine):
    check(engine, *tied(classes, algorithm))


@each_engine
@each_algorithm
@pytest.mark.parametrize("labels", ["YYYY", "YNYN", "ABCC"])
def test_a_tree_that_is_one_leaf(labels, algorithm, engine):
    model = gt.train({"x": [1.0] * 4}, list(labels), **small(algorithm))
    check(engine, model, pa.table({"x": [1.0, None]}))


@each_engine
@each_algorithm
def test_spellings_that_the_training_file_had_are_one_value(algorithm, engine, tmp_path):
    cells = ["Red", "Red", "red", " RED", "Blue", "Blue", "blue ", "Green", "?"]
    lines = [f'"{cell}",{cell.strip().upper()[0].replace("?", "G")}' for cell in cells] * 10
    (tmp_path / "colours.csv").write_text("\n".join(["colour,y", *lines]))
    model = gt.train(tmp_path / "colours.csv", **small(algorithm))
    assert len(set(model.predict({"colour": cells[:4]}))) == 1
    check(engine, model, pa.table({"colour": [*cells, "bLUE", "", None]}))


@each_engine
@each_algorithm
def test_names_stay_data(algorithm, engine):
    model, table = model_of_names(NAMES, algorithm)
    check(engine, model, probes(model, table, n_nodes=9, n_rows=100))


def test_the_check_notices_one_wrong_threshold(monkeypatch):
    model = gt.train({"x": [1.0, 2.0] * 10}, list("NY" * 10), algorithm="cart")
    other = gt.train({"x": [1.0, 2.0 + 1e-12] * 10}, list("NY" * 10), algorithm="cart")
    run = ENGINES["python"]
    monkeypatch.setitem(ENGINES, "python", lambda _, rows: run(other, rows))
    with pytest.raises(AssertionError):
        check("python", model, probes(model))


@each_engine
@each_algorithm
@pytest.mark.parametrize("target", ["sex", "island"])
def test_costs_move_every_exports_answers(target, algorithm, engine):
    table, cost = (
        gt.read_table("example:penguins"),
        {"sex": {"male": 30}, "island": {"Torgersen": 7}}[target],
    )
    plain, model = (
        gt.train(table, target, min_samples_leaf=25, cost=c, **small(algorithm))
        for c in (None, cost)
    )
    assert (model.predict(table) != plain.predict(table)).any()
    check(engine, model, probes(model, table))


@each_engine
def test_rare_values_orders_and_flags(engine):
    random = np.random.default_rng(0)
    has_cabin, size, flag = (
        random.random(900) < 0.3,
        random.integers(4, size=900),
        random.integers(2, size=900),
    )
    columns = {
        "cabin": [f"C{i}" if has else None for i, has in enumerate(has_cabin)],
        "size": np.array(list("SMLX"))[size],
        "flag": flag,
    }
    model = gt.train(columns, has_cabin + (size > 1) * 1 + flag, ordinal={"size": list("SMLX")})
    assert all(test in str(model) for test in ("cabin is missing", "in {S, M}", "flag = 1"))
    check(engine, model, probes(model, gt.read_table(columns)))
