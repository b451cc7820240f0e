"""What stands above, below and among a table's rows in a report, and is not data."""

import pytest

from gaintree.errors import DataError, UsageError
from gaintree.table.read import open_table
from tests.preparing import prepare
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
def test_what_stands_under_a_table_is_mentioned_with_the_way_out(footer, padded, caplog):
    text = report(HEADER, *ROWS, *FOOTERS[footer], padded=padded)
    try:
        is_skipped, said = read(text) == CLEAN, caplog.text
    except DataError as error:
        is_skipped, said = False, str(error)
    assert ("below the table" if is_skipped else "--skip-footer") in said
    assert read(text, skip_footer=len(FOOTERS[footer])) == CLEAN


def test_a_refusal_counts_the_lines_to_skip():
    with pytest.raises(DataError, match=r"Line 15 has 2 cells.*--skip-footer 4"):
        read(report(HEADER, *ROWS, *FOOTERS["a smaller table"], padded=False))


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n1,1,0\n0,0,1\n1,0,0\n0,1,1\n0,0,0\n2,2,2\n",
        "firm,a,b\nAcme,1,2\nBorg,5,1\nCole,5,1\nTotal,4,NA\n",
        "firm,a,b\nAcme,1,2\nBorg,5,1\nJohn Smith and sons.,,\n",
        "id,a,b,y\nA,refused,refused,x\nB,1,2,y\nC,2,1,z\nD,1,1,y\nE,2,2,z\n",
        "id,a,b\n,refused,refused\nB,1,2\nC,2,1\nD,1,1\nE,2,2\n",
    ],
)
def test_a_line_that_could_be_a_row_is_a_row(text):
    assert open_table(file(text)).n_rows == text.count("\n") - 1


@pytest.mark.parametrize("first", ["1,2,3", "0,1,2", "Zed,5,3", "Zed,1,2"])
def test_a_first_row_of_numbers_is_no_header(first):
    rest = "0,0,0\n2,2,2\n1,3,3\n" if first[0] != "Z" else "a,0,0\nb,6,7\na,1,1\n"
    assert open_table(file(f"{first}\n{rest * 3}")).n_rows == 10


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
        ("Customer,,Sales,,\nRegion,Age,Q1,Q2,Churn", "Region,Age,Q1,Q2,Churn"),
        ("Sales,,,,\n\nRegion,Age,2023,2024,Churn", "Region,Age,2023,2024,Churn"),
        ("Site,Age,Before,After,Cured\n,years,kg,kg,", "Site,Age,Before,After,Cured"),
        ("a,b,c,d,e\n<chr>,<int>,<dbl>,<dbl>,<fct>", "a,b,c,d,e"),
        ("Sales, costs, returns, losses, and churn\na,b,c,d,e", "a,b,c,d,e"),
    ],
)
def test_a_header_of_several_lines(header, names):
    assert read(f"{header}\n{BODY}") == read(f"{names}\n{BODY}")


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        ("Q1,Q2,Q3,Q4,Q5\nWhere?,How old?,How many?,How far?,Again?", "2-2"),
        ("Q1,Q2,Q3,Q4,Q5\nd,c,c,c,d\n,,,,class", "2-3"),
        ("Who,Age,Sales,Costs,Left\nQ1,Q2,Q3,Q4,Q5", 1),
    ],
)
def test_other_lines_at_the_top_are_refused_until_they_are_skipped(header, lines):
    with pytest.raises(DataError, match="--skip-rows"):
        read(f"{header}\n{BODY}")
    assert read(f"{header}\n{BODY}", skip_rows=lines) == read(f"Q1,Q2,Q3,Q4,Q5\n{BODY}")


def test_lines_to_skip_that_make_no_sense():
    for options in ({"skip_rows": -1}, {"skip_rows": "0-2"}, {"skip_footer": -1}):
        with pytest.raises(UsageError, match="number of lines"):
            read(BODY, **options)
    for options in ({"skip_rows": 99}, {"skip_footer": 99}):
        with pytest.raises(DataError, match="No line is left"):
            read(BODY, **options)


def test_a_remark_above_rows_with_no_names_is_not_their_header():
    assert read(f"|1x3 made for a test\n{BODY}") == read(BODY)


def test_notes_beside_a_table_are_not_the_target():
    lines = [f"{HEADER};", *(f"{row};{'prüfen' * (n == 3)}" for n, row in enumerate(ROWS))]
    examples = prepare(file("\n".join(lines)))
    assert (examples.target.name, examples.n_rows) == ("Gekündigt", 12)


def test_a_file_that_a_spreadsheet_saved_as_one_column():
    assert read('"x,y"\n"""a, b"",P"\n"c,Q"\n') == {"x": ["a, b", "c"], "y": ["P", "Q"]}
