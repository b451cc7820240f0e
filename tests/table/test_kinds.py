"""Column typing, on files and on frames."""

import datetime as dt
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaintree.errors import DataError, UsageError
from gaintree.table.read import read_table
from tests.preparing import prepare
from tests.support import TEXTBOOK
from tests.table.reading import cells, column_file, file, read, read_column


@pytest.mark.parametrize(
    ("spellings", "numbers"),
    [
        (["1", "?", "NA", "n/a", "null", "", "#DIV/0!", "-", "2.5"], [1, *[None] * 7, 2.5]),
        ([".5", "+2", "3.", "1E3", "-1e-2"], [0.5, 2, 3, 1000, -0.01]),
        (["1", "inf", "-Infinity", "1e999"], [1, math.inf, -math.inf, math.inf]),
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "0,25", "1.000"], [1234.5, 0.25, 1000]),
        (["1 234,5", "1\u202f000", "2\xa0000"], [1234.5, 1000, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,200.50", "-$3", "($4.25)", "$ (5)", "$-6"], [1200.5, -3, -4.25, -5, -6]),
        (["120", "(45)", "300", "7-"], [120, -45, 300, -7]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["1.1%", "40 %", "0", "-5%"], [0.011, 0.4, 0, -0.05]),
        (["−3", "4.5-", "１２"], [-3, -4.5, 12]),
        (["1.5 kg", "2 kg", "", "3.25 kg", "4 kg", "7 kg"], [1.5, 2, None, 3.25, 4, 7]),
        (["1,5", "#NV", "#WERT!", "k.A.", "unknown"], [1.5, *[None] * 4]),
        (["12,-", "3,50", "1.200,- "], [12, 3.5, 1200]),
        ([" $ 4.00 ", " $ -   "], [4, 0]),
        (["Rs. 5", "Rs. 70"], [5, 70]),
        (["125K", "950", "70K", "1.2M", "$95K"], [125e3, 950, 70e3, 1.2e6, 95e3]),
        (["1 year", "2 years", "4 years", "9 years", "7 years"], [1, 2, 4, 9, 7]),
        (["0:01:30", "36:00:00", "1 days 00:00:01"], [90, 129_600, 86_401]),
        (["1", "1.000000001"], [1, 1 + 1e-9]),
        ([str(2**53), str(2**53 + 1), ""], [2**53, 2**53 + 1, None]),
    ],
)
def test_numbers_in_their_usual_spellings(spellings, numbers):
    assert read_column(spellings) == numbers


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=8), st.sampled_from(".,"))
def test_every_float_is_read_back_exactly(numbers, mark):
    spellings = [f"{number:.17e}".replace(".", mark) for number in numbers]
    assert read_column(spellings, ";") == numbers


@pytest.mark.parametrize(
    "spellings",
    [
        ["EU", "NA", "APAC"],
        ["007", "012", "120"],
        ["T", "F"],
        ["+", "-"],
        ["true", "false"],
        ["2", "3", "4", "5more"] * 100,
        [*"0123456789" * 30, "10+"],
        [*map(str, range(2, 11)), *"JQKA"],
        ["36 months", "60 months"],
        ["0-10", "10-30", ">60"],
        ["1.2.10", "1.2.11"],
        ["12A", "13A", "14A", "15A", "16A", "17A"],
        ["10²", "10³"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["May", "June"],
        ["NA", "null"],
        ["50-", "55-", "60-"],
        ["1", "1-", "2", "2-"],
        ["(1)", "(2)"],
        ["192.168.100.101", "172.217.160.110"],
    ],
)
def test_values_are_kept_as_typed(spellings):
    assert read_column(spellings) == spellings


def test_none_is_a_value_in_the_restaurant_table():
    assert set(cells(read_table(TEXTBOOK / "restaurant.csv"))["Pat"]) == {"None", "Some", "Full"}


@pytest.mark.parametrize("n_rows", [14, 500])
def test_a_slip_among_numbers_is_named_with_the_way_out(n_rows):
    spellings = [str(n * 7 % 400) for n in range(n_rows)]
    spellings[9] = "12O"
    with pytest.raises(
        DataError, match=r"'x' has '12O' in row 10 \(line 11\).*--numeric.*--nominal"
    ):
        read_column(spellings)
    with pytest.raises(DataError, match="'12O' in row 10"):
        read_table({"x": spellings})
    assert read_column(spellings, numeric=["x"])[8:11] == [56, None, 70]
    assert read_column(spellings, nominal=["x"]) == spellings


def test_a_rare_slip_among_grades_is_refused():
    with pytest.raises(DataError, match="'2x'"):
        read_column([*"123" * 100, "2x"])


@pytest.mark.parametrize(
    "spellings",
    [["$5", "€6"], ["5%", "6"], [*(f"{n}.5 kg" for n in range(9)), "300 g"]],
)
def test_numbers_in_different_units_are_refused(spellings):
    with pytest.raises(DataError, match="--numeric"):
        read_column(spellings)


def test_a_doubtful_mark_is_settled_by_the_file_or_refused():
    assert read_column(["1,234", "950"]) == [1234, 950]
    assert read_column(["1.234", "950"]) == [1.234, 950]
    assert read_column(["1,234", "950"], ";") == [1.234, 950]
    assert read("a;b\n1.234;0,5\n950;2\n")["a"] == [1234, 950]
    assert read("a;b\n1.234;0.5\n950;2\n")["a"] == [1.234, 950]
    with pytest.raises(DataError, match=r"'1\.234' in row 1 .*--decimal"):
        read_column(["1.234", "950"], ";")
    assert read_column(["1.234", "950"], ";", decimal=",") == [1234, 950]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-25",
        "2024/3/25",
        "25/03/2024",
        "3/25/24",
        "25.03.2024",
        "25-Mar-24",
        "25 March 2024",
        "Mar 25th, 2024",
        "Monday, March 25, 2024",
        "2024年3月25日",
        "2024-03-25T00:00:00Z",
        "2024-03-25 02:00+02:00",
        "3/25/2024 12:00 AM",
        "Montag, 25. März 2024",
        "25-Mrz-24",
        "25 de marzo de 2024",
        "2024. 03. 25.",
        "25.3.2024 0:00 Uhr",
        "25MAR2024:00:00:00",
        "Sun Mar 24 20:00:00 EDT 2024",
        "March 25, 2024 at 12:00 AM",
    ],
)
def test_dates_in_their_usual_spellings(spelling):
    assert read_column([spelling, "NA", spelling]) == ["2024-03-25", None, "2024-03-25"]


@pytest.mark.parametrize("spelling", ["2024-03", "2024/03", "03/2024", "Mar-24", "mars 2024"])
def test_a_month_is_its_first_day(spelling):
    assert read_column([spelling] * 2) == ["2024-03-01"] * 2


def test_births_with_short_years_stay_in_order(caplog):
    assert read_column(["25/03/52", "25/03/75", "25/03/04"]) == [
        f"{year}-03-25" for year in (1952, 1975, 2004)
    ]
    assert "1940 to 2039" in caplog.text


def test_close_times_stay_apart():
    times = ["2024-03-25 10:00:00", "2024-03-25 10:00:30"]
    assert read_column(times) == times
    fine = ["2024-03-25 10:00:00.000000001", "2024-03-25 10:00:00.000000002"]
    assert read_column(fine) == fine


def test_times_of_day():
    assert read_column(["8:30", "1:05:09 pm", ""]) == ["08:30:00", "13:05:09", None]


def test_day_or_month_first_is_settled_by_the_column_or_refused():
    assert read_column(["01/02/2024", "13/02/2024"]) == ["2024-02-01", "2024-02-13"]
    assert read_column(["01/02/2024", "02/13/2024"]) == ["2024-01-02", "2024-02-13"]
    with pytest.raises(DataError, match=r"'01/02/2024'.*--day-first"):
        read_column(["01/02/2024", "03/04/2024"])
    assert read_column(["01/02/2024"] * 2, day_first=False) == ["2024-01-02"] * 2


@pytest.mark.parametrize("last", [["02/13/2024"], ["31/02/2024"], ["02/13/2024", "02/14/2024"]])
def test_an_impossible_date_is_refused(last):
    with pytest.raises(DataError, match=last[0]):
        read_column([*(f"{day}/01/2024" for day in range(13, 19)), *last])


def test_spellings_merge_into_the_commonest(caplog):
    table = read_table(column_file(["Sunny", "sunny", " Sunny ", "Rain", "Sunny", "RAIN", "Rain."]))
    assert cells(table)["x"] == ["Sunny", "Sunny", "Sunny", "RAIN", "Sunny", "RAIN", "RAIN"]
    assert dict(table.attributes[0].spellings) == {"sunny": 1, " Sunny ": 1, "Rain": 0, "Rain.": 0}
    assert "--keep-case" in caplog.text


def test_typeset_signs_merge_with_typed_ones():
    assert read_column(["-", "-", "−", "+"]) == ["-", "-", "-", "+"]
    assert len(set(read_column(["31…40", "31...40", "1–5", "1-5"]))) == 2


def test_accents_merge_however_they_are_stored():
    assert read_column(["caf\xe9", "cafe\u0301", "b"]) == ["caf\xe9", "caf\xe9", "b"]


def test_spellings_stay_apart_where_case_may_matter():
    assert read_column(["AA", "Aa", "aa"]) == ["AA", "Aa", "aa"]
    assert read_column(["a", "A", " b"], keep_case=True) == ["a", "A", "b"]
    spellings = ["a", "A", " a", "?", "b"]
    assert cells(read_table({"x": spellings}))["x"] == spellings


def test_object_columns():
    table = {
        "numbers": [1, "2.5", None, "?"],
        "mixed": [1, "a", None, "b"],
        "truths": [True, False, None, math.nan],
        "days": [dt.date(2024, 1, 1), None, dt.datetime(2024, 1, 2), "2024-01-03"],
        "spans": [dt.timedelta(minutes=1), None, dt.timedelta(0), dt.timedelta(days=1)],
    }
    assert cells(read_table(table)) == {
        "numbers": [1, 2.5, None, None],
        "mixed": [1, "a", None, "b"],
        "truths": [True, False, None, None],
        "days": ["2024-01-01", None, "2024-01-02", "2024-01-03"],
        "spans": [60, None, 0, 86_400],
    }


def test_nominal_numbers_sort_as_numbers_unless_that_would_merge_them():
    def values(spellings):
        return read_table(column_file(spellings), nominal="x").attributes[0].values

    assert values(["10", "9"]) == (9, 10)
    assert values(["10", "9", "9.0"]) == ("10", "9", "9.0")
    assert values(["1.1", "1.10"]) == ("1.1", "1.10")
    assert read_table(np.array([[2.5], [1.0]]), nominal=["x0"]).attributes[0].values == (1, 2.5)


def test_wishes_that_cannot_be_met():
    with pytest.raises(DataError, match="'y' holds no numbers"):
        read_table(file("x,y\n1,a\n2,b\n"), numeric=["y"])
    with pytest.raises(UsageError, match="nominal and numeric"):
        read_table(file("x,y\n1,a\n2,b\n"), numeric=["x"], nominal=["x"])


@pytest.mark.parametrize(
    "spellings", [["50-", "55-"], ["1E3", "10E2"], ["(1)", "(2)"], ["a", "A", "b"], ["1", "NA"]]
)
def test_a_column_named_as_nominal_stays_as_typed(spellings):
    assert read_column(spellings, nominal=["x"]) == spellings


@pytest.mark.parametrize(
    ("typed", "classes"),
    [
        (["1", "1-", "2", "2-"], ("1", "1-", "2", "2-")),
        (["None", "1", "2"], ("1", "2", "None")),
        (["1E3", "10E2"], ("10E2", "1E3")),
        (["NA", "1", "2"], (1, 2)),
        (["1.0e+00", "0.0e+00"], (0, 1)),
    ],
)
def test_classes_are_numbers_only_as_programs_write_them(typed, classes):
    assert prepare(column_file(typed * 5), "x").target.values == classes


@pytest.mark.parametrize("n_copies", [1, 1000])
@pytest.mark.parametrize("source", [column_file, lambda spellings: {"x": spellings}])
def test_spellings_of_one_number_are_mentioned(source, n_copies, caplog):
    read_table(source(["3.1", "3.9", "0.0", "-0.0"] * n_copies))
    assert not caplog.text
    read_table(source(["3.1", "3.10", "3.9"] * n_copies))
    assert "'3.1' and '3.10' are read as one number" in caplog.text


def test_only_a_plain_measurement_or_date_settles_another_column():
    assert read("ip,x\n192.168.100.101,1.234\n172.217.160.110,2.345\n")["x"] == [1.234, 2.345]
    assert read("picks\tx\n1,2\t1.234\n2,3\t2.345\n")["x"] == [1.234, 2.345]
    assert read("size\tx\n39,1\t1.234\n0,5\t2.345\n")["x"] == [1234, 2345]
    assert read("a,x\n13/01/2024,01/02/2024\n")["x"] == ["2024-02-01"]
    with pytest.raises(DataError, match="--day-first"):
        read("a,x\n13/01/2024,01/02/2024\nsee note,01/02/2024\n")
