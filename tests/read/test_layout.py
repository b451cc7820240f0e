"""What stands above, below and among a table's rows in a report, and is not data."""

import pytest

from gaintree.errors import DataError
from gaintree.table.prepare import prepare
from gaintree.table.read import open_table
from tests.table.reading import file, read

HEADER = "Kunde;Datum;Umsatz;PLZ;Region;Gekündigt"
ROWS = [
    f"K-{100 + n};{n + 1:02}.03.2024;{n + 1}.000,50 €;0106{n % 3};{'NSW'[n % 3]};{'jn'[n % 2]}"
    for n in range(12)
]


def report(*lines, padded=True):
    """A spreadsheet pads every line to the table's width. Other programs do not."""
    return "".join(line + ";" * (5 - line.count(";")) * padded + "\n" for line in lines)


CLEAN = read(report(HEADER, *ROWS))
FOOTERS = {
    "a sentence": ["Alle Angaben ohne Gewähr"],
    "a count": ["Anzahl: 12"],
    "notes": ["", "Hinweise", "1) vorläufig", "Erstellt von:;Müller", "", "Acme"],
    "a note further right": ["", ";ohne MwSt."],
    "many notes": ["", *(f"({n}) Siehe Anhang {n}" for n in range(8))],
    "a legend": ["", "Legende", "j;gekündigt", "n;aktiv"],
    "a smaller table": ["", "Region;Anzahl", "N;4", "S;4", "W;4"],
    "another report": ["", "Tag;Datum", "1;13.03.2024", "2;14.03.2024"],
    "a total and notes": ["", "Summe;;78.006,00 €", "", "Stand: April"],
}


@pytest.mark.parametrize("padded", [True, False])
@pytest.mark.parametrize("footer", FOOTERS)
def test_what_stands_under_a_table_is_skipped_and_mentioned(footer, padded, caplog):
    assert read(report(HEADER, *ROWS, *FOOTERS[footer], padded=padded)) == CLEAN
    assert "below the table" in caplog.text


def test_statistics_under_a_table_are_skipped_but_max_may_be_a_customer():
    summary = ["Summe;;78.006,00 €", "Mittelwert;;6.500,50 €", "Max;;12.000,50 €"]
    assert read(report(HEADER, *ROWS, *summary)) == CLEAN
    table = read(report(HEADER, *ROWS, "Max;;4,00 €", "Summe;;78.010,00 €"))
    assert table["Kunde"] == [*CLEAN["Kunde"], "Max"]


@pytest.mark.parametrize(
    "last",
    [["K-200"], ["", "K-200;;;;N"], ["", "K-200;;5,00 €"], ["", "Nachtrag", ROWS[0]]],
)
def test_rows_with_few_cells_are_still_data(last):
    raw = open_table(file(report(HEADER, *ROWS, *last)))
    assert raw.n_rows == len(ROWS) + len(list(filter(None, last)))


def test_a_cut_row_is_refused_although_notes_follow():
    with pytest.raises(DataError, match="Line 14 has 3 cells"):
        read(report(HEADER, *ROWS, "K-200;13.03.2024;5,00 €", "", "Stand: April", padded=False))


GROUPS = ["A,10,1", "A,20,0", "A,30,1"], ["B,5,0", "B,7,1"]


@pytest.mark.parametrize(
    "rows",
    [
        [*GROUPS[0], "A total,60,2", *GROUPS[1], "B total,12,1", "Grand total,72,3"],
        [*GROUPS[0], "Subtotal,60,", *GROUPS[1], "Subtotal,12,"],
        ["Total,72,3", *GROUPS[0], *GROUPS[1]],
        [*GROUPS[0], *GROUPS[1], "Total sales,72,3"],
    ],
)
def test_totals_anywhere_are_skipped(rows):
    assert read("\n".join(["firm,size,y", *rows]))["size"] == [10, 20, 30, 5, 7]


def test_total_is_a_value_unless_every_such_row_adds_up():
    rows = [*GROUPS[0], "total,60,2", *GROUPS[1], "total,9,0"]
    assert len(read("\n".join(["loss,size,y", *rows]))["size"]) == 7


BODY = "".join(f"{'NS'[n % 2]},{20 + n},{3 * n},{5 * n},{'yn'[n % 3 > 0]}\n" for n in range(12))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Customer,,Sales,,Churn\nRegion,Age,Q1,Q2,", "Region,Age,Q1,Q2,Churn"),
        ("Customer,,Sales,,Churn\nRegion,Age,2023,2024,Churn", "Region,Age,2023,2024,Churn"),
        ("Site,Age,Before,After,Cured\n,years,kg,kg,", "Site,Age,Before,After,Cured"),
        ("Site,Left,,Right,\n,Age,Size,Size,Cured", "Site,Age,Left Size,Right Size,Cured"),
        ("Q1,Q2,Q3,Q4,Q5\nWhere?,How old?,How many?,How far?,Again?", "Q1,Q2,Q3,Q4,Q5"),
        ("a,b,c,d,e\nd,c,c,c,d\n,,,,class", "a,b,c,d,e"),
        ("a,b,c,d,e\n<chr>,<int>,<dbl>,<dbl>,<fct>", "a,b,c,d,e"),
        ("a b c d e", "a,b,c,d,e"),
        ("Sales, costs, returns, losses, and churn\na,b,c,d,e", "a,b,c,d,e"),
    ],
)
def test_a_header_of_several_lines(header, names):
    assert read(f"{header}\n{BODY}") == read(f"{names}\n{BODY}")


def test_a_remark_above_rows_with_no_names_is_not_their_header():
    assert read(f"|1x3 made for a test\n{BODY}") == read(BODY)


def test_notes_beside_a_table_are_not_the_target():
    lines = [f"{HEADER};", *(f"{row};{'prüfen' * (n == 3)}" for n, row in enumerate(ROWS))]
    examples = prepare(file("\n".join(lines)))
    assert (examples.target.name, examples.n_rows) == ("Gekündigt", 12)


def test_a_file_that_a_spreadsheet_saved_as_one_column():
    assert read('"x,y"\n"""a, b"",P"\n"c,Q"\n') == {"x": ["a, b", "c"], "y": ["P", "Q"]}
