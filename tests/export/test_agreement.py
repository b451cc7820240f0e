"""Every export of every learner gives what `predict` gives, in its real engine."""

import datetime as dt
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pytest

import gaintree as gt
from tests.export.engines import ENGINES
from tests.export.harness import check, each_algorithm, each_engine, probes, small
from tests.support import AWKWARD_LABELS, corpus_file, each_corpus_set, needs_corpus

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


def random_table(seed):
    """Columns of every kind, each of which tells something about the class."""
    random, n = np.random.default_rng(seed), 240
    start = 1_700_000_000
    pools = {
        "decimal": pa.array(random.normal(size=12).round(2)),
        "precise": pa.array(random.normal(size=9) * 10.0 ** random.integers(-300, 300, 9)),
        "adjacent": pa.array(1 + np.arange(6) * 2.0**-52),
        "extreme": pa.array([-np.inf, -1.7976931348623157e308, 0, 5e-324, 2.0**60, np.inf]),
        "large": pa.array([-(2**63) + 2, -(2**53) - 1, 2**53, 2**53 + 1, 2**53 + 2, 2**63 - 2]),
        "day": pa.array([-200_000, -1, 0, 19_000, 19_001, 19_004], pa.date32()),
        "second": pa.array(start + 30 * np.arange(6), pa.timestamp("s")),
        "micro": pa.array(start * 10**6 + np.arange(-3, 3), pa.timestamp("us")),
        "nano": pa.array(start * 10**9 + 499 * np.arange(-3, 3), pa.timestamp("ns")),
        "clock": pa.array([dt.time(hour, 30, hour) for hour in (1, 9, 10, 23)]),
        "text": pa.array([*AWKWARD_LABELS, "a", "A", "a ", "back\\slash", "NULL", "cr\r\n"]),
        "gaps": pa.array(["", "?", " ", "None", "x"][seed % 3 :]),
        "truth": pa.array([False, True]),
        "code": pa.array([-1, 2, 10, 2**53 + 1]),
        "grade": pa.array([0.1, 1.0, 2.5]),
    }
    names = list(np.roll(list(pools), -3 * seed)[:3])
    columns, signal = {}, random.random(n) / 2
    for name in names:
        picks = random.integers(len(pools[name]), size=n)
        gaps = random.random(n) < random.choice([0, 0.2])
        signal += random.random(len(pools[name]) + 1)[np.where(gaps, -1, picks)]
        columns[str(name)] = pools[name].take(pa.array(picks, mask=gaps))
    classes = [[False, True], [-5, 0, 2**60], AWKWARD_LABELS, [0.1, 2.5, 7.0]][seed % 4]
    labels = [classes[rank * len(classes) // n] for rank in signal.argsort().argsort()]
    return gt.read_table(pa.table(columns), nominal={"code", "grade"} & set(columns)), labels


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
    # The leaf for c is a tie, and so is C4.5's blend of all three.
    first, second = classes[-2:]
    x = list("a" * 20 + "b" * 20 + "c" * 20 + "d" * 6 * (len(classes) - 2))
    y = list(second * 20 + first * 20 + (second + first) * 10 + "P" * 6)[: len(x)]
    model = gt.train({"x": x}, y, **small(algorithm))
    check(engine, model, pa.table({"x": ["a", "b", "c", "d", None]}))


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


NAMES = [*AWKWARD_LABELS, "select", "CASE", "a b", "a_b", "a-b", "a.b", "a`b", "a]b", "back\\"]
NAMES += ["p", "p0", "sums", "least_best", "row", "label", "probabilities", "constant0", "*"]
NAMES += ["prediction", "--", "/*", "%s", "?", "$1", ":x", "{0}", "'''", '"""', "x" * 70]


@each_engine
@each_algorithm
def test_names_stay_data(algorithm, engine):
    # Each column alone marks one class, so that a model must test nearly all of them.
    marks = np.eye(len(NAMES)).repeat(6, axis=0).T
    columns = {
        name: column if i % 2 else [name if cell else "other" for cell in column]
        for i, (name, column) in enumerate(zip(NAMES, marks, strict=True))
    }
    table = gt.read_table(columns)
    model = gt.train(table, np.repeat(NAMES, 6), **small(algorithm))
    assert model.n_leaves >= len(NAMES) // 2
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
