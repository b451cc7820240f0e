"""SQL gives what `predict` gives in MySQL or MariaDB, ClickHouse and Spark."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pytest

import gaintree as gt
from tests.export.cases import NAMES, built, model_of_names, random_table, split_between, tied
from tests.export.databases import DATABASES
from tests.export.engines import query
from tests.export.harness import agree, each_algorithm, probes, small, to_the_microsecond


@pytest.fixture(scope="module", params=DATABASES)
def database(request, tmp_path_factory):
    with DATABASES[request.param](tmp_path_factory.mktemp(request.param)) as opened:
        yield opened


def check(database, model, rows, **options):
    rows = database.holdable(rows if database.name == "clickhouse" else to_the_microsecond(rows))
    agree(model, rows, *database.run(model, rows, **options))


def classes_in(database, model, column_types, literals):
    """`column_types` has one for each database, in their order."""
    column_type = dict(zip(DATABASES, column_types, strict=True))[database.name]
    database.fill(column_type, literals)
    return "".join(query(database, model, database.name, probabilities=False)[0])


@each_algorithm
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(5))  # between them, they have every kind of column
def test_on_columns_of_every_kind(database, seed, n_classes, algorithm):
    table, labels = random_table(seed, n_classes, first_day=-20_000)
    model = gt.train(table, labels, **small(algorithm))
    check(database, model, probes(model, table, seed=seed), zoned=seed == 2 and n_classes == 3)


@each_algorithm
@pytest.mark.parametrize("classes", ["PQ", "PQR"])
def test_ties_go_to_the_first_class(database, classes, algorithm):
    check(database, *tied(classes, algorithm))


@pytest.mark.parametrize("algorithm", ["gaintree", "cart", "forest"])
def test_a_quantity(database, algorithm):
    table = gt.read_table("example:penguins")
    model = gt.train(table, "body_mass_g", max_depth=4, **small(algorithm))
    assert model.fitted.schema.is_quantity
    check(database, model, probes(model, table), probabilities=False)


@pytest.mark.parametrize("algorithm", ["c45", "forest"])
def test_costs_move_the_answers(database, algorithm):
    table = gt.read_table("example:penguins")
    model = gt.train(table, "island", max_depth=3, cost={"Torgersen": 7}, **small(algorithm))
    check(database, model, probes(model, table))


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_names_stay_data(database, algorithm):
    model, table = model_of_names([name for name in NAMES if len(name) < 64], algorithm)
    check(database, model, probes(model, table, n_nodes=9, n_rows=100), probabilities=False)


def test_categories_and_classes_stay_text(database):
    texts = ["${x}", "${spark.app.name}", "$${env:HOME}", "a\\", "\\n", "'", "\x1b[0m", "\x85", "é"]
    texts += ["e", "😀", "😁", "{x:String}", ":x", "%s"]
    model = gt.train({"x": texts * 3}, texts * 3, algorithm="id3")
    check(database, model, pa.table({"x": texts}))


@pytest.mark.parametrize("words", [("false", "true"), ("no", "yes"), ("F", "T"), (False, True)])
@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_words_of_truth_in_a_boolean_column(database, words, algorithm):
    model = split_between(*words, algorithm=algorithm)
    assert classes_in(database, model, ["BOOLEAN", "Bool", "BOOLEAN"], ["FALSE", "TRUE"]) == "LH"
    if database.name == "mysql":
        assert classes_in(database, model, ["BIT(1)", None, None], [0, 1]) == "LH"
        texts = [f"'{word}'" for word in words]
        assert classes_in(database, model, ["TEXT", None, None], texts) == "LH"


@pytest.mark.parametrize("values", [("yes", "no"), ("true", "false"), ("a", "b"), ("01", "02")])
def test_text_is_exact_whatever_the_collation(database, values):
    model = gt.train({"x": [values[0]] * 20 + [values[1]] * 10}, list("L" * 20 + "H" * 10))
    cells = [*values, values[1].upper(), values[1] + " ", "0", "FALSE"]
    types = [
        "VARCHAR(9) CHARACTER SET latin1",
        "LowCardinality(String)",
        "STRING COLLATE UTF8_LCASE",
    ]
    found = classes_in(database, model, types, [f"'{cell}'" for cell in cells])
    assert found == "".join(model.predict(pa.table({"x": cells})))


@pytest.mark.parametrize("types", [("INT", "Int32", "INT"), ("DOUBLE", "Float64", "DOUBLE")])
def test_categories_of_digits_in_a_number_column(database, types):
    model = gt.train(pa.table({"x": ["1", "02", "10"] * 9}), list("LMH" * 9), algorithm="id3")
    assert classes_in(database, model, types, [1, 2, 10]) == "LMH"


@pytest.mark.parametrize(
    ("types", "literals", "expected"),
    [
        (["DECIMAL(9, 3)"] * 3, ["2.45", "2.451"], "LH"),
        (["FLOAT"] * 3, ["2.46", "2.4"], "HL"),
        (["TINYINT"] * 3, ["2", "3"], "LH"),
    ],
)
def test_each_type_of_number(database, types, literals, expected):
    assert classes_in(database, split_between(1.9, 3.0), types, literals) == expected


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
@pytest.mark.parametrize("zoned", [False, True])
def test_hours_and_fractions_of_a_second_in_any_zone(database, zoned, algorithm):
    times = np.datetime64("2024-05-01T00:00:00.25", "us") + np.arange(48) * 3_600_000_000
    model = gt.train({"x": times}, np.arange(48) // 16, algorithm=algorithm)
    check(database, model, probes(model, gt.read_table({"x": times})), zoned=zoned)


@pytest.mark.parametrize("year", [1950, 2024])
@pytest.mark.parametrize("hours", [(11, 13), (22, 23), (1, 2)])
def test_a_date_column_against_a_time(database, year, hours):
    model = split_between(*(dt.datetime(year, 5, 1, hour) for hour in hours))
    literals = [f"'{year}-05-01'", f"'{year}-05-02'"]
    assert classes_in(database, model, ["DATE", "Date32", "DATE"], literals) == "LH"


def test_the_expression_fits_into_a_query(database):
    model = gt.train({"x": [1.0, 2.0, 3.0] * 20}, list("ABC") * 20, algorithm="c45")
    expression = model.export("sql", dialect=database.name)
    database.fill("DOUBLE", [1, 2, 3, 3])
    counted = f"SELECT {expression}, count(*) FROM cases WHERE {expression} <> 'A' GROUP BY 1"
    assert sorted(map(tuple, database.execute(counted).fetchall())) == [("B", 1), ("C", 2)]


def test_a_query_longer_than_the_defaults_allow(database):
    model = gt.Model(built("cart", 5000, lambda n: n // 2, n_columns=3))
    assert len(model.export("sql", dialect=database.name)) > 256 * 1024
    check(database, model, probes(model, n_nodes=12), probabilities=False)


@pytest.mark.parametrize(("column_type", "expected"), [("FLOAT", "LLH"), ("DOUBLE", "LHH")])
def test_c45_meets_its_threshold_in_a_column_of_float32(database, column_type, expected):
    model, literals = split_between(0.6, 1.0, algorithm="c45"), [0.6, float(np.float32(0.6)), 0.61]
    assert classes_in(database, model, [column_type] * 3, literals) == expected
