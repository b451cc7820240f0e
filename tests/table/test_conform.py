"""Reading rows by a stored schema."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaintree.errors import DataError
from gaintree.read.options import ReadOptions
from gaintree.schema import BLANK_CODE, UNSEEN_CODE
from gaintree.table.conform import conform, conform_labels, open_rows
from gaintree.table.read import read_table
from tests.preparing import prepare
from tests.table.reading import cells, column_file, file

SCHEMA = prepare(file("sky,wind_speed,y\nSunny,1.5,P\nRain,2,Q\nRain,3,Q\n")).schema


def conformed(trained, given, **options):
    """Cells under the schema of others. A list of spellings stands for a file."""
    sources = [column_file(s) if isinstance(s, list) else s for s in (trained, given)]
    schema = prepare(sources[0], "y").schema
    return cells(conform(sources[1], schema, reading=ReadOptions(**options)))["x"]


@pytest.mark.parametrize(
    "source",
    [
        lambda: file("wind_speed,extra,sky\n2.5,1/2/2024,Rain\n"),
        lambda: file("Wind Speed;SKY\n2,5; rain\n"),
        lambda: file("wind.speed,sky\n2.5,Rain\n"),
        lambda: file("Rain,2.5\n"),
        lambda: file("Rain,2.5,Q\n"),
        lambda: pd.DataFrame({"y": ["?"], "wind_speed": ["2.5"], "sky": ["Rain"]}),
        lambda: {"sky": "Rain", "wind_speed": 2.5},
        lambda: [["Rain", 2.5]],
        lambda: read_table({"sky": ["Rain"], "wind_speed": [2.5]}),
    ],
)
def test_any_source_gives_the_schemas_columns(source):
    table = conform(source(), SCHEMA)
    assert table.attributes == SCHEMA.attributes
    assert cells(table) == {"sky": ["Rain"], "wind_speed": [2.5]}


def test_only_needed_columns_must_be_there_and_readable():
    with pytest.raises(DataError, match=r"needs the column 'wind_speed'.*'wind_sped'"):
        conform({"sky": ["Rain"], "wind_sped": [1]}, SCHEMA)
    for rows in ({"sky": ["Rain"]}, {"sky": ["Rain"], "wind_speed": ["calm"]}):
        assert cells(conform(rows, SCHEMA, [0])) == {"sky": ["Rain"], "wind_speed": [None]}
    with pytest.raises(DataError, match="3 columns and no names"):
        conform(np.zeros((1, 3)), SCHEMA)


def test_one_column_keeps_its_spaces_commas_and_blanks():
    assert conformed(["light rain", "dry spell"], file("x\nlight rain\n\ndry spell\n")) == [
        "light rain",
        None,
        "dry spell",
    ]
    assert conformed(["1", "2"], file("x\n1,5\n2,5\n")) == [1.5, 2.5]


def test_a_file_with_no_header_is_matched_with_or_without_its_class():
    schema = prepare(file("P,1,5\nQ,2,6\nP,3,7\nQ,4,9\n"), "column1").schema
    for text in ("Q,2,8\n", "2,8\n"):
        assert cells(conform(file(text), schema)) == {"column2": [2], "column3": [8]}


def test_new_categories_get_one_notice(caplog):
    table = conform(file("sky,wind_speed\nFog,1\n?,1\nHail,1\nFog,1\n"), SCHEMA)
    assert table.columns[0].tolist() == [UNSEEN_CODE, BLANK_CODE, UNSEEN_CODE, UNSEEN_CODE]
    assert len(caplog.records) == 1
    assert "'sky'" in caplog.text
    assert "'Fog', 'Hail'" in caplog.text


def test_kinds_are_not_guessed_again():
    assert conformed(["2", "3", "5more"], ["2", "3.0"]) == ["2", "3"]
    assert conformed(["2", "3", "5more"], {"x": [2.0, 3.0]}) == ["2", "3"]
    assert conformed(["1", "20"], ["007", "NA"]) == [7, None]
    assert conformed(["EU", "NA"], ["NA"]) == ["NA"]
    assert conformed(["true", "false"], {"x": [True, False]}) == ["true", "false"]
    assert conformed({"x": [True, False], "y": [0, 1]}, ["TRUE", "false"]) == [True, False]
    with pytest.raises(DataError, match=r"'12O' in row 2 \(line 3\).*numbers"):
        conformed(["1", "2"], ["1", "12O"])


def test_a_unit_that_the_name_gives_may_stand_in_the_cells():
    schema = prepare(file("length_mm,y\n1,P\n2,Q\n")).schema
    assert cells(conform(file("length_mm,z\n3 mm,1\n"), schema)) == {"length_mm": [3]}
    with pytest.raises(DataError, match="'3 cm'"):
        conform(file("length_mm,z\n3 cm,1\n"), schema)


def test_what_a_spreadsheet_changes_on_saving_is_known_again():
    assert conformed(["01067", "10115"], ["1067", "10115"]) == ["01067", "10115"]
    assert conformed(["007", "07", "x"], ["7", "07"]) == [None, "07"]
    assert conformed(["TRUE", "FALSE"], ["WAHR", "0"]) == ["TRUE", "FALSE"]
    assert conformed(["1", "0"], ["TRUE", "FAUX"]) == [1, 0]
    assert conformed(["5 €", "6 €"], ["EUR 7", "8"]) == [7, 8]


def test_case_matters_where_it_did_in_training():
    def codes(schema, rows):
        return conform(rows, schema).columns[0].tolist()

    genes = prepare(column_file(["AA", "Aa"])).schema
    assert codes(genes, column_file([" Aa", "aa"])) == [1, UNSEEN_CODE]
    merged = prepare(column_file(["no", "Yes", "Yes", "yes"])).schema
    assert codes(merged, {"x": ["yes", "YES"]}) == [0, UNSEEN_CODE]
    assert codes(merged, column_file(["yes", "YES", "no."])) == [0, 0, 1]


def test_numbers_in_another_style():
    german = ["1.234,5", "2,5"]
    assert conformed(column_file(german, ";"), ["1.234", "2.5"]) == [1.234, 2.5]
    assert conformed(column_file(german, ";"), column_file(["1.234"], ";")) == [1234]
    assert conformed(["1,234.5", "2"], column_file(["1,234"], "\t")) == [1234]
    assert conformed(["5%", "10%"], ["7%", "0.5"]) == [0.07, 0.5]
    assert conformed([f"{n}.5 mm" for n in range(6)], ["7 mm", "8"]) == [7, 8]


@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [
        (["1.5", "2"], lambda: column_file(["1.234"], ";"), "--decimal"),
        (["1,5", "2"], lambda: ["1,234"], "--decimal"),
        (["5%", "10%"], lambda: ["7"], "% signs"),
        (["5%", "10%"], lambda: {"x": [7.0]}, "% signs"),
        (["5 €", "10 €"], lambda: ["$7"], "was in € in training"),
        (["5", "10"], lambda: ["7%"], "% signs"),
        ([f"{n}.5 mm" for n in range(6)], lambda: ["7 cm"], "'7 cm'"),
        (["2024-01-13", "2024-02-01"], lambda: ["01/02/2024"], "--day-first"),
        (["13.01.2024", "01.02.2024"], lambda: ["01/02/2024"], "--day-first"),
        (["2024-01-13", "2024-02-01"], lambda: ["45437"], "learned from dates"),
        (["2024-01-13", "2024-02-01"], lambda: {"x": [45437]}, "learned from dates"),
    ],
)
def test_a_style_that_could_be_misread_is_refused(trained, given, message):
    with pytest.raises(DataError, match=message):
        conformed(trained, given())


def test_doubtful_dates_take_the_training_order_or_are_refused():
    trained = ["13/01/2024", "01/02/2024"]
    assert conformed(trained, ["03/04/2024"]) == ["2024-04-03"]
    assert conformed(trained, ["03/14/2024"]) == ["2024-03-14"]
    with pytest.raises(DataError, match="--month-first"):
        conformed(trained, ["03/04/2024", "03/14/2024"])
    assert conformed(trained, ["03/04/2024"], day_first=False) == ["2024-03-04"]


def test_finer_times_round_up_so_that_thresholds_hold():
    days = ["2024-01-01", "2024-01-05"]
    times = ["2024-01-03 00:00:00", "2024-01-03 00:00:01", "1969-12-31 12:00"]
    assert conformed(days, times) == ["2024-01-03", "2024-01-04", "1970-01-01"]


@settings(derandomize=True, deadline=None)
@given(st.integers(-(2**63) + 1, 2**63 - 1), st.floats(allow_nan=False))
def test_a_change_of_number_type_changes_no_comparison(whole, real):
    (as_real,) = conformed({"x": [0.5], "y": [0]}, {"x": np.array([whole])})
    assert np.nextafter(as_real, -np.inf).item() < whole <= as_real
    (as_whole,) = conformed({"x": [2**60], "y": [0]}, {"x": np.array([real])})
    if abs(whole) < 2**63 - 1:
        assert (as_whole <= whole) == (real <= whole)


def test_a_test_files_labels_and_own_cells():
    rows = open_rows(file("y,sky,wind_speed\nq, rain ,1.50\nR,Rain,?\n,Rain,3\n"), SCHEMA)
    assert conform_labels(rows, SCHEMA).tolist() == [1, UNSEEN_CODE, BLANK_CODE]
    assert conform_labels(rows, SCHEMA, ["P", "P", "Q"]).tolist() == [0, 0, 1]
    assert rows.verbatim(1)[0] == " rain "
    assert rows.verbatim(2) == ["1.50", "?", "3"]


def test_another_column_never_overrules_the_model():
    rows = '1.234,"1,2",01/02/2024,13/01/24\n2.001,"2,3",02/01/2024,14/01/24\n'
    training = f'{rows}0.5,"1,2",01/13/2024,15/01/24\n'.replace("\n", ",y\n")
    schema = prepare(file(f"w,picks,day,other,y\n{training}"), "y").schema
    table = cells(conform(file(f"w,picks,day,other\n{rows}"), schema))
    assert (table["w"], table["day"]) == ([1.234, 2.001], ["2024-01-02", "2024-02-01"])


def test_a_file_in_another_style_than_the_model_is_refused_where_that_matters():
    schema = prepare(file("a,b,y\n1.5,2.5,P\n3,4,Q\n")).schema
    assert cells(conform(file("a\tb\n1,5\t39,1\n"), schema)) == {"a": [1.5], "b": [39.1]}
    with pytest.raises(DataError, match="--decimal"):
        conform(file("a\tb\n3.750\t39,1\n"), schema)


def test_the_only_column_that_a_model_needs_is_not_split():
    schema = prepare(file("a,plan,y\n1,Gold plan,P\n1,Basic plan,Q\n")).schema
    rows = conform(file("plan\nGold plan\nBasic plan\n"), schema, [1])
    assert cells(rows)["plan"] == ["Gold plan", "Basic plan"]
