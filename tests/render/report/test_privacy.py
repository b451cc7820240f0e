import numpy as np
import pytest

import gaintree as gt
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.render.report.privacy import discreet
from tests.command import gaintree
from tests.preparing import prepare
from tests.support import TEXTBOOK, corpus_file, each_corpus_set

each_algorithm = pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart", "forest"])


def page(table, algorithm="id3", **options):
    return gt.report(table, "y", algorithm=algorithm, folds=2, **options).html


def people(column, values, rows_each):
    """A table whose class follows the column alone, so that a tree must test it if it can."""
    who = np.arange(len(values)).repeat(rows_each)
    return {column: [values[i] for i in who], "flat": ["a"] * len(who), "y": (who % 2).tolist()}


def secrets(n, form="Secret {}"):
    return [form.format(i) for i in range(n)]


@each_algorithm
@pytest.mark.parametrize("keep", [(), ("who",)])
def test_an_identifier_has_no_value_named_even_if_it_is_kept(algorithm, keep):
    html = page(people("who", secrets(40), 1), algorithm, keep=keep)
    assert "Secret" not in html
    assert ">who<" in html


@each_algorithm
@pytest.mark.parametrize(
    ("column", "values", "rows_each"),
    [
        ("who", secrets(8), [2, 1, 1, 1, 1, 1, 1, 1]),
        ("who", secrets(100), [9] + [2] * 99),
        ("contact", secrets(6, "Secret{}@example.org"), 20),
        ("Last name", secrets(6), 20),
        ("customerID", secrets(30), 10),
    ],
)
def test_text_that_points_to_people_is_withheld(algorithm, column, values, rows_each):
    assert "Secret" not in page(people(column, values, rows_each), algorithm)


@each_algorithm
@pytest.mark.parametrize("rows_each", [1, 3])
def test_no_threshold_gives_a_numeric_identifier_away(algorithm, rows_each):
    numbers = np.arange(7_654_300, 7_654_340).repeat(rows_each)
    table = {"patient_id": numbers, "flat": ["a"] * len(numbers), "y": numbers > 7_654_319}
    html = page(table, algorithm, keep=["patient_id"])
    assert "76543" not in html
    assert "patient_id ≤ (withheld)" in html


@each_algorithm
def test_a_large_table_pools_its_rare_values(algorithm):
    table = people("town", ["Leeds", "York", *secrets(6)], [50, 50, 4, 4, 3, 2, 1, 1])
    html = page(table, algorithm)
    assert "Secret" not in html
    assert all(words in html for words in ("Leeds", "York", "6 rare values"))


def test_pooled_branches_keep_their_rows():
    html = page(people("town", ["Leeds", "York", *secrets(3)], [50, 50, 4, 3, 1]))
    assert "3 withheld values\n3 branches\n0: 5, 1: 3</title>" in html


def test_copies_of_a_row_count_towards_naming_its_value():
    table = people("town", ["Leeds", "York", "Hull", "Secret"], [30, 30, 1, 1])
    html = page(table | {"n": [1] * 60 + [500, 1]}, copies="n")
    assert "Hull" in html
    assert "Secret" not in html


def test_a_target_that_names_people_is_numbered():
    html = page({"x": [1, 2] * 15, "y": secrets(6, "Secret{}@example.org") * 5})
    assert "Secret" not in html
    assert "class 6" in html


def test_the_extremes_of_a_number_column_are_not_shown():
    html = page({"pay": [10, 20, 30, 987_654_321] * 5, "y": list("aabb") * 5})
    assert "987654" not in html.replace(",", "")


def test_the_folder_of_the_file_is_not_shown(tmp_path):
    folder = tmp_path / "Secret folder"
    folder.mkdir()
    (folder / "t.csv").write_bytes((TEXTBOOK / "play_tennis.csv").read_bytes())
    html = gaintree("report", folder / "t.csv").out
    assert "t.csv" in html
    assert "Secret" not in html
    assert tmp_path.name not in html


@pytest.mark.parametrize("name", ["restaurant", "play_tennis", "buys_computer", "car_type"])
def test_a_textbook_table_withholds_only_its_identifier(name):
    examples = prepare(TEXTBOOK / f"{name}.csv")
    table = discreet(examples)
    assert table.examples.schema == examples.schema
    assert table.withheld == set(examples.identifiers.names if examples.identifiers else ())


@each_corpus_set
def test_withholding_leaves_the_tree_and_ordinary_columns_alone(name):
    examples = prepare(corpus_file(name))
    table, options = discreet(examples), Options("c45", max_depth=3)
    names = {"splice": {"Instance_name"}, "zoo": {"animal"}}  # a few of them repeat
    assert table.withheld == names.get(name, set())
    assert np.array_equal(fit(table.examples, options).counts, fit(examples, options).counts)
