"""What holds for any table: no row is lost, no cells merge in silence, no row sways another."""

import csv
import datetime as dt
import io
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gaintree as gt
from gaintree.errors import DataError
from gaintree.notices import hushed
from gaintree.read import delimited
from gaintree.table.read import open_table
from tests.count.tables import assert_same_model
from tests.read.test_files import workbook
from tests.table.reading import cells, file

POOLS = [
    ["0", "1", "2"],
    ["1", "1-", "2", "2-"],
    ["(1)", "(2)", "1"],
    ["3.1", "3.10", "3.9"],
    ["1E3", "10E2", "7"],
    ["007", "07", "7"],
    ["None", "unknown", "1", "2"],
    ["1.234", "2.001", "0.5", "7.25"],
    ["1,2", "2,3", "1,3"],
    ["1,234", "2,5", "3"],
    ["Total", "Average", "Acme", "Source: a book"],
    ["kg", "refused", "m", "<int>"],
    ["a", "A", "a.", "b"],
    ["it's", '5" nail', "a, b", "c;d", "two\nlines", "# x", "'90s", "back\\"],
    ["192.168.100.101", "172.217.160.110", "10.0.0.1"],
    ["01/02/2024", "13/02/2024", "2024-02-01"],
    [str(2**53), str(2**53 + 1), "0.5"],
    [str(2**64), str(2**64 + 1)],
]


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def as_parquet(rows):
    names, *body = rows
    pq.write_table(pa.table(list(zip(*body, strict=True)), names), saved := io.BytesIO())
    return saved.getvalue()


WRITERS = {
    "csv": as_csv,
    "tsv": lambda rows: as_csv(rows, "\t"),
    "xlsx": lambda rows: workbook(data=rows),
    "parquet": as_parquet,
}


@pytest.mark.parametrize("format", WRITERS)
def test_a_random_table_keeps_its_rows_and_its_distinct_cells(format):
    draw, n_read = random.Random(0), 0
    for _ in range(150):
        pools = [*draw.choices(POOLS, k=draw.randint(1, 3)), draw.choice([["p", "q"], ["0", "1"]])]
        names = [f"v{j}" for j in range(len(pools))]
        rows = [[draw.choice(pool) for pool in pools] for _ in range(draw.randint(1, 14))]
        with hushed() as said:
            raw = open_table(file(WRITERS[format]([names, *rows])))
            assert raw.names == names
            assert [raw.verbatim(j) for j in range(len(names))] == list(
                map(list, zip(*rows, strict=True))
            )
            try:
                table = cells(gt.read_table(raw))
            except DataError:
                continue
        n_read += 1
        for name, typed in zip(names, zip(*rows, strict=True), strict=True):
            if len(set(table[name])) < len(set(typed)):
                assert any(str(notice).startswith(f"In column {name!r}") for notice in said)
    assert n_read > 100


STYLES = [
    [
        ["1.234", "2.001", "0.5", "7.25"],
        ["1,234", "2,001", "0,5", "7,25"],
        ["1,234", "1,500.5", "3"],
        ["1.234", "1.500,5", "3"],
    ],
    [
        ["01/02/2024", "02/01/2024", "13/01/2024"],
        ["01/02/2024", "02/01/2024", "01/13/2024"],
        ["01.02.2024", "02.01.2024", "01.13.2024"],
    ],
    [["1,2", "2,3", "none", "all"], ["1,2", "2,3"], ["39,1", "0,5"], ["39.1", "0.5"]],
    [["Gold plan", "Basic plan"], ["Total", "Gold plan", "basic plan"]],
]


def test_a_subset_of_the_rows_gets_the_same_predictions_or_a_refusal():
    draw, n_compared = random.Random(0), 0

    def drawn(kinds, n_rows):
        pools = [draw.choice(kind) for kind in kinds]
        return [[draw.choice(pool) for pool in pools] for _ in range(n_rows)]

    def predicted(model, rows, delimiter):
        try:
            return model.predict_proba(file(as_csv([["a", "b"], *rows], delimiter))).tolist()
        except DataError:
            return None

    for _ in range(120):
        kinds = draw.choices(STYLES, k=2)
        training = [[*row, draw.choice("pq")] for row in drawn(kinds, 40)]
        source = file(as_csv([["a", "b", "y"], *training], draw.choice(",;\t")))
        model = gt.train(source, "y", algorithm="cart")
        rows, delimiter = drawn(kinds, 6), draw.choice(",;\t")
        whole = predicted(model, rows, delimiter)
        for size in (1, 1, 2, 3) if whole else ():
            chosen = draw.sample(range(len(rows)), size)
            part = predicted(model, [rows[n] for n in chosen], delimiter)
            assert len(whole) == len(rows)
            assert part in (None, [whole[n] for n in chosen])
            n_compared += part is not None
    assert n_compared > 150


def typed_table(draw):
    ordered = pa.DictionaryArray.from_arrays(
        [0, 1, 2, 3], ["low", "mid", "high", "top"], ordered=True
    )
    pools = {
        "span": pa.array([dt.timedelta(seconds=s) for s in (0.5, 90, 10**5, 10**7)]),
        "day": pa.array([dt.date(2024, month, 1) for month in (1, 2, 3, 4)]),
        "moment": pa.array([dt.datetime(2024, 1, 1, hour) for hour in range(4)]),
        "money": pa.array([Decimal(text) for text in ("1.10", "1.11", "2.00", "-5.25")]),
        "large": pa.array([2**60 + n for n in range(4)]),
        "huge": pa.array([2**63 + n for n in range(4)], pa.uint64()),
        "truth": pa.array([True, False] * 2),
        "size": ordered,
        "text": pa.array(["a", "A", "1", "NA"]),
    }
    places = {name: draw.choices([0, 1, 2, 3, None], k=300) for name in draw.sample(list(pools), 4)}
    labels = ["pq"[sum(n or 0 for n in row) > 5] for row in zip(*places.values(), strict=True)]
    return pa.table({name: pools[name].take(rows) for name, rows in places.items()} | {"y": labels})


@pytest.mark.parametrize("seed", range(8))
def test_a_frame_its_parquet_file_and_the_stream_give_one_tree(seed, tmp_path):
    table = typed_table(random.Random(seed))
    pq.write_table(table, path := tmp_path / "table.parquet", row_group_size=70)
    expected = gt.train(table, "y", algorithm="cart")
    for memory in (None, 1000):
        model = gt.train(path, "y", algorithm="cart", memory=memory)
        assert_same_model(model, expected)
        assert (model.predict(path) == expected.predict(table)).all()


@pytest.mark.parametrize("block", [60, 500])
def test_text_is_the_same_in_blocks_of_any_size(block, monkeypatch):
    draw = random.Random(0)
    pool = ["a", "b, c", "two\nlines", 'say "hi"', ""]
    rows = [[str(n), draw.choice(pool), draw.choice("pq")] for n in range(300)]
    data = as_csv([["n", "text", "y"], *rows])
    whole = open_table(file(data))
    monkeypatch.setattr(delimited, "BLOCK", block)
    monkeypatch.setattr(delimited, "_BLOCK_ROWS", 1)
    raw = open_table(file(data))
    assert list(map(list, zip(*map(raw.verbatim, range(3)), strict=True))) == rows
    assert raw.lines.tolist() == whole.lines.tolist()
