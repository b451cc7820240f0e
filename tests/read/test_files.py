"""Encodings, packing, spreadsheets, JSON and the limits."""

import bz2
import datetime as dt
import gzip
import io
import lzma
import zipfile

import openpyxl
import pytest

from gaintree import limits
from gaintree.errors import DataError, UsageError
from gaintree.table.conform import conform
from gaintree.table.read import read_table
from tests.preparing import prepare
from tests.support import DATA
from tests.table.reading import cells, file, read

CSV = b"x,y\n1,a\n2,b\n"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *[
            (name, "Zürich 東京")
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")
        ],
        ("cp1252", "Zürich Köln Düsseldorf Gießen"),
        ("cp1251", "Москва Новгород Казань Самара"),
        ("cp932", "東京 おおさか なごや 札幌"),
    ],
)
def test_encodings(encoding, words, caplog):
    values = words.split() * 5
    text = "city;y\r\n" + "".join(f"{value};yes\r\n" for value in values)
    assert read(text.encode(encoding))["city"] == values
    assert ("--encoding" in caplog.text) == encoding.startswith("cp")


def test_a_late_accent_is_still_utf8():
    assert read("x,y\n" + "a,b\n" * 400_000 + "ü,b\n")["x"][-1] == "ü"


def test_a_price_is_never_read_as_a_letter():
    data = "price,y\n£5,a\n£6,b\n".encode("cp1252")
    try:
        outcome = read(data)["price"]
    except DataError as error:
        outcome = str(error)
    assert outcome == [5, 6] or "--encoding" in outcome
    assert read(data, encoding="cp1252")["price"] == [5, 6]


def test_the_encoding_can_be_named():
    assert read("x,y\nŁódź,a\n".encode("cp1250"), encoding="cp1250")["x"] == ["Łódź"]
    with pytest.raises(DataError, match="--encoding"):
        read(b"x,y\n\xff,a\n", encoding="utf-8")
    with pytest.raises(UsageError, match="no encoding"):
        read(CSV, encoding="utf-9")


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda data: zipped({"t.csv": data})]
)
def test_packed_files(pack, monkeypatch):
    assert read(pack(CSV)) == read(CSV)
    with pytest.raises(DataError, match="cannot be unpacked"):
        read(pack(CSV)[:-9])
    monkeypatch.setattr(limits, "SMALL_UNPACKED_BYTES", 10**6)
    with pytest.raises(DataError, match="limit for a file of its packed size"):
        read(pack(bytes(5 * 10**6)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *[(nothing, "is empty") for nothing in (b"", b" \r\n\n", b"\xef\xbb\xbf", b",,\n,,\n")],
        (gzip.compress(b""), "is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        (b"<!DOCTYPE html><html>", "HTML"),
        (b"{\\rtf1\\ansi x,y\\\n1,no}", "Rich Text"),
        (b"PAR1\x15 and no more", "Parquet"),
        (b"\xd0\xcf\x11\xe0 and no more", "workbook"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "must hold one table"),
        (b'{"a": 1}\n{"a": \n', "Line 3 is not valid JSON"),
        (b'{"a": 1}\n[2]\n', "Line 2 .* not a record"),
        (b'{"a": ' + b"[" * 100_000, "Line 1"),
        (b"x,y\n" + b"a" * (limits.MAX_CELL_CHARACTERS + 1) + b",b\n", "Line 2 has a cell of more"),
        (b"x," * limits.MAX_COLUMNS + b"y\n", "more than 200,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_gets_one_line(content, message):
    with pytest.raises(DataError, match=message) as caught:
        read(content)
    assert "\n" not in str(caught.value)


def test_paths(tmp_path):
    (tmp_path / "weather.csv").write_bytes(CSV)
    with pytest.raises(DataError, match=r"Did you mean 'weather\.csv'"):
        read_table(tmp_path / "wether.csv")
    with pytest.raises(DataError, match="Cannot read"):
        read_table(tmp_path)


def test_a_sheet_as_people_keep_it():
    rows = [
        [None, "Sales"],
        [],
        [None, "region", "day", "size", "paid", "grade"],
        [None, "North", dt.date(2024, 1, 2), 1.5, True, 1],
        [None, None, dt.datetime(2024, 1, 3), "2,000.5", False, 2],
        [None, "north ", "2024-01-04", "n/a", None, "3+"],
        [None, "South", None, 3, True, 2],
        [None, "Total", None, 2005],
    ]
    saved = workbook(lambda book: book["data"].merge_cells("B4:B5"), data=rows)
    assert read(saved) == {
        "region": ["North", "North", "North", "South"],
        "day": ["2024-01-02", "2024-01-03", "2024-01-04", None],
        "size": [1.5, 2000.5, None, 3],
        "paid": [True, False, None, True],
        "grade": ["1", "2", "3+", "2"],
    }


def test_choosing_a_sheet(caplog):
    saved = workbook(cover=[["Read me"]], train=[["a", "y"], [1, 2]], test=[["b", "y"], [3, 4]])
    assert list(read(saved)) == ["a", "y"]
    assert "--sheet picks another: 'cover', 'test'" in caplog.text
    assert read(saved, sheet="test") == read(saved, sheet=4) == {"b": [3], "y": [4]}
    with pytest.raises(DataError, match="Did you mean 'test'"):
        read(saved, sheet="tset")


def test_the_sheet_that_has_the_target_is_chosen():
    notes = [["Column", "Meaning"], ["x", "a size"], ["y", "the class"]]
    saved = workbook(notes=notes, data=[["x", "y"], [1, "a"], [2, "b"]])
    assert prepare(file(saved), "y").target.values == ("a", "b")


def test_lines_of_a_sheet_can_be_skipped():
    saved = workbook(data=[["a", "b"], ["x", "y"], [1, "a"], [2, "b"], ["By", "me"]])
    assert read(saved, skip_rows=1, skip_footer=1) == read(CSV)


@pytest.mark.parametrize("corner", [(1_000_000, 16_000), (1_048_576, 26)])
def test_a_cell_in_a_far_corner_is_refused(corner):
    saved = workbook(lambda book: book["data"].cell(*corner, "x"), data=[["a"]])
    with pytest.raises(DataError, match="limit"):
        read(saved)


def test_ods():
    def row(*texts):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, texts))}</table:table-row>"

    sheet = f'<table:table table:name="s">{row("x", "y")}{row(1, "a")}{row(2, "b")}</table:table>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content>{sheet}</office:document-content>",
    }
    assert read(zipped(parts)) == read(CSV)


def test_xls():
    assert cells(read_table(DATA / "days.xls")) == {
        "day": ["2024-03-01", "2024-03-02"],
        "sky": ["sun", "rain"],
        "heat": [21.5, 12],
        "play": [True, False],
    }


def test_a_csv_file_that_was_opened_into_one_column():
    assert read(workbook(data=[[line] for line in CSV.splitlines()])) == read(CSV)


def test_formulas_with_no_result_are_mentioned(caplog):
    read(workbook(data=[["x", "y"], ["=1+1", "a"], [3, "b"]]))
    assert "A2 were saved with no result" in caplog.text


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    swapped = [dt.date(2024, day, 3) if day <= 12 else f"{day}/03/2024" for day in range(5, 20)]
    with pytest.raises(DataError, match="swapped days and months"):
        read(workbook(data=[["day", "y"], *([day, "a"] for day in swapped)]))


def test_a_sheets_percentages_are_known_again_in_a_csv_file():
    schema = prepare(file(workbook(data=[["x", "y"], [0.05, "a"], [0.4, "b"]]))).schema
    assert cells(conform(file("x,z\n5%,1\n"), schema)) == {"x": [0.05]}


@pytest.mark.parametrize(
    "text",
    [
        '{"x": [1, 2], "y": ["a", "b"]}',
        '{"x": {"0": 1, "1": 2}, "y": {"0": "a", "1": "b"}}',
        '{"0": {"x": 1, "y": "a"}, "1": {"x": 2, "y": "b"}}',
        '{"columns": ["x", "y"], "index": [0, 1], "data": [[1, "a"], [2, "b"]]}',
        '{"count": 2, "results": [{"x": 1, "y": "a"}, {"x": 2, "y": "b"}]}',
        '[["x", "y"], [1, "a"], [2, "b"]]',
    ],
)
def test_json_in_other_layouts(text):
    assert read(text) == read(CSV)


def test_json_records():
    records = ['{"a": 1, "b": {"c": "x"}, "y": true}', '{"y": false, "a": null}']
    table = {"a": [1, None], "b.c": ["x", None], "y": [True, False]}
    assert read("// saved today\n" + "\n\n".join(records)) == table
    assert cells(read_table(io.StringIO(f"[{','.join(records)}]"))) == table


def test_a_small_file_may_be_full_of_control_characters():
    labels = ["\x1b[31mrot\x1b[0m", "\x07grün"]
    assert read(f"x,y\n{labels[0]},a\n{labels[1]},b\n".encode())["x"] == labels
