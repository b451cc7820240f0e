"""Text, globs, databases and relations, through the commands."""

import gzip
import json
import os
import signal
import subprocess
import sys
import tempfile

import duckdb
import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.count import source
from gaintree.count.budget import parse_memory
from gaintree.errors import DataError, UsageError
from gaintree.read import delimited
from tests.command import PROGRAM, gaintree
from tests.count.tables import TINY, assert_same_model, assert_same_ranking, census

SMALL = ("--memory", TINY)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Reads in small pieces, and must leave nothing in the temporary folder."""
    monkeypatch.setattr(source, "_LARGEST_BATCH", 1024)
    monkeypatch.setattr(delimited, "BLOCK", 2_000)
    monkeypatch.chdir(tmp_path)
    (private := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(private))
    yield tmp_path
    assert not list(private.iterdir())


def messy():
    """With a title, spellings of one value, cells of several lines, an empty row and a total."""
    frame = census()
    frame["region"] = frame.region.mask(frame.index % 9 == 0, " eu").fillna("?")
    frame["job"] = frame.job.replace({"job 3": 'Zoë;\n"head"', "job 4": "Müller"})
    header, body = frame.to_csv(index=False, sep=";", decimal=",").split("\n", 1)
    return f"Staff of the café\n\n{header}\n{body};;;;;;;\n{header}\n{body}\nSource: payroll\n"


@pytest.mark.parametrize(
    "written",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_messy_file_is_read_as_in_memory(folder, written):
    (folder / "staff.csv").write_bytes(written(messy()))
    streamed, whole = (gaintree("train", "staff.csv", "-o", "-", *more) for more in (SMALL, ()))
    assert streamed.out == whole.out
    assert streamed.err.count("Streaming 6,000 rows") == 1
    assert set(whole.err.splitlines()) < set(streamed.err.splitlines())


def test_a_ragged_row_is_found_by_its_line(folder):
    lines = census().to_csv(index=False).splitlines()
    lines[2000] += ",extra"
    (folder / "table.csv").write_text("\n".join(lines))
    assert "Line 2001 has 9 cells" in gaintree("rank", "table.csv", *SMALL, status=1).error


def test_a_slip_outside_the_sample_is_refused_or_made_a_blank(monkeypatch):
    monkeypatch.setattr("gaintree.count.survey._LARGEST_SAMPLE", 50)
    frame = census(6000, exact=False).astype({"rate": object})
    frame.loc[5000, "rate"] = "12O"
    frame.to_csv("slip.csv", index=False)
    assert "'12O' in row 5001" in gaintree("train", "slip.csv", *SMALL, status=1).error
    frame.replace({"12O": None}).to_csv("blank.csv", index=False)
    forced = gt.train("slip.csv", memory=TINY, numeric=["rate"], max_depth=4)
    assert_same_model(forced, gt.train("blank.csv", memory=TINY, max_depth=4))


@pytest.mark.parametrize("memory", [TINY, None])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_glob_is_one_table(suffix, memory):
    frame = census()
    write = pd.DataFrame.to_csv if suffix == "csv" else pd.DataFrame.to_parquet
    write(frame, f"all.{suffix}", index=False)
    write(frame[:1000], f"part [1].{suffix}", index=False)
    write(frame[1000:][frame.columns[::-1]], f"part [2].{suffix}", index=False)
    assert_same_model(gt.train(f"part*.{suffix}", memory=memory), gt.train(f"all.{suffix}"))


def test_files_of_a_glob_must_agree(folder):
    census().to_csv("a.csv", index=False)
    census().drop(columns="job").to_csv("b.csv", index=False)
    with pytest.raises(DataError, match=r"b\.csv: It differs from 'a\.csv' in 'job'"):
        gt.rank("?.csv")
    census().to_parquet("b.parquet")
    with pytest.raises(UsageError, match="all CSV or all Parquet"):
        gt.rank("b.*")
    with pytest.raises(DataError, match="There is no file"):
        gt.rank("none*.csv")


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        ("w,y\n1.250,a\n2.500,b\n", "w;y\n1,25;a\n2,5;b\n", "1.25 to 2.5"),
        ("w,y\n1.234,a\n2.5,b\n", "w;y\n1.234;a\n2,5;b\n", "1.234 to 1234"),
        (
            "w,y\n02/01/2024,a\n13/01/2024,b\n",
            "w,y\n02/01/2024,a\n01/14/2024,b\n",
            "2024-01-02 to 2024-02-01",
        ),
    ],
)
def test_each_file_of_a_glob_has_its_own_style(folder, first, second, values):
    (folder / "a.csv").write_text(first)
    (folder / "b.csv").write_text(second)
    assert values in gaintree("columns", "?.csv").out


def test_a_guessed_encoding_is_mentioned_once_for_a_glob(folder):
    for name in ("a.csv", "b.csv"):
        (folder / name).write_text("city,y\nZürich,a\nKöln,b\n", "cp1252")
    assert gaintree("columns", "?.csv").err.count("--encoding") == 1


def test_totals_and_lines_to_skip_are_the_same_when_streamed(folder):
    lines = ["Who,What,Why", "firm,size,y"]
    for group in "AB":
        lines += [f"{group},{n % 50},{'pq'[n % 50 > 20]}" for n in range(5000)]
        lines.append(f"{group} total,122500,")
    (folder / "t.csv").write_text("\n".join([*lines, "Total,245000,", "By,me,today"]))
    command = ("train", "t.csv", "--skip-rows", 1, "--skip-footer", 1)
    streamed = gaintree(*command, *SMALL)
    assert streamed.out == gaintree(*command).out
    assert "Skipped 3 totals" in streamed.err


def test_a_folder_is_read_as_arrow_reads_it(folder):
    frame = pd.DataFrame({"x": 1, "year": [2024] * 20 + [2025] * 20, "y": ["a"] * 20 + ["b"] * 20})
    frame.to_parquet("sales", partition_cols=["year"])
    (folder / "sales/_temporary").mkdir()
    frame.to_parquet("sales/_temporary/part.parquet")
    (folder / "sales/_SUCCESS").touch()
    model = gt.train("sales", "y")
    assert_same_model(model, gt.train(pd.read_parquet("sales").astype({"year": int}), "y"))
    for rows in ("sales/year=2025/*.parquet", "sales/year=2025", *folder.glob("sales/*5/*")):
        assert model.predict(rows).tolist() == ["b"] * 20


def test_sigterm_leaves_no_copy_of_the_table(folder):
    pd.concat([census()] * 100).to_csv("table.csv", index=False)
    command = [*PROGRAM, "train", "table.csv", "-a", "forest", "--memory", TINY]
    settings = os.environ | {"TMPDIR": tempfile.gettempdir()}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=settings) as process:
        try:
            assert "Streaming" in process.stderr.readline()
            assert list(folder.glob("temporary/*/*"))
            process.terminate()
            assert process.wait(20) == -signal.SIGTERM
        finally:
            process.kill()
    assert not list(folder.glob("temporary/*"))


def test_a_folder_of_partitions_has_their_column():
    census().to_parquet("staff", partition_cols=["label"])
    assert_same_ranking(gt.rank("staff", memory=TINY), gt.rank(census()))


@pytest.mark.parametrize("name", ["staff", "staff/*.parquet"])
def test_no_file_of_a_table_is_overwritten(folder, name):
    (folder / "staff").mkdir()
    census(50).to_parquet("staff/a.parquet")
    gaintree("train", name, "-o", "model.json")
    refused = gaintree("predict", "model.json", name, "-o", "staff/a.parquet", status=2)
    assert "is an input" in refused.error


def test_a_pattern_that_the_shell_expanded():
    for name in ("a.csv", "b.csv"):
        census(50).to_csv(name, index=False)
    assert "quote a pattern" in gaintree("rank", "a.csv", "b.csv", status=2).error


@pytest.mark.parametrize("memory", [TINY, None])
def test_a_query_and_a_relation(memory):
    frame = census().astype({"job": "category"})
    expected = gt.train(frame[frame.age > 30])
    with duckdb.connect("it's.duckdb") as database:
        database.from_df(frame).create("staff")
        rows = database.table("staff").filter("age > 30")
        assert_same_model(gt.train(rows, memory=memory), expected)
        assert (expected.predict(rows) == expected.predict(frame[frame.age > 30])).all()
    query = "SELECT * FROM staff WHERE age > 30;"
    assert_same_model(gt.train("it's.duckdb", query=query, memory=memory), expected)
    assert_same_ranking(gt.rank("it's.duckdb", memory=memory), gt.rank(frame))


def test_queries_that_cannot_run():
    with duckdb.connect("shop.db") as database:
        database.execute("CREATE TABLE a AS SELECT 1 x, 2 y; CREATE TABLE b AS FROM a")

    def error(*arguments):
        return gaintree("rank", *arguments, status=None).error

    assert "'a', 'b'" in error("shop.db")
    assert "one SELECT" in error("shop.db", "--query", "DROP TABLE a")
    assert "Table with name c does not exist" in error("shop.db", "--query", "FROM c")
    assert "no rows" in error("shop.db", "--query", "FROM a WHERE x > 1")
    assert "DuckDB database" in error("example:penguins", "--query", "FROM a")


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
@pytest.mark.parametrize("format", ["csv", "tsv", "json", "jsonl"])
def test_predictions_are_written_as_from_memory(folder, name, format):
    gt.train(census(seed=1), max_depth=4).save("model.json")
    frame = census().replace({"region": {"NA": "=NA"}})
    frame.to_csv("table.csv", index=False)
    frame.to_parquet("table.parquet")
    command = ("predict", "model.json", name, "--probabilities", "--format", format)
    whole, streamed = gaintree(*command), gaintree(*command, *SMALL)
    assert streamed.out.splitlines() == whole.out.splitlines()
    assert streamed.err.splitlines()[1:] == whole.err.splitlines()
    gaintree(*command, *SMALL, "-o", "out")
    assert (folder / "out").read_text() == whole.out


def test_parquet_predictions_keep_their_types():
    frame, model = census(), gt.train(census(seed=1), max_depth=4)
    model.save("model.json")
    frame.to_parquet("table.parquet")
    gaintree("predict", "model.json", "table.parquet", *SMALL, "-o", "out.parquet")
    expected = frame.assign(prediction=list(model.predict(frame)))
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), expected)


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_a_late_failure_leaves_the_output_as_it_was(folder, output):
    gt.train(census()).save("model.json")
    frame = census().astype({"rate": object})
    frame.loc[2900, "rate"] = "high"
    frame.to_csv("table.csv", index=False)
    (folder / output).write_text("earlier")
    failed = gaintree("predict", "model.json", "table.csv", *SMALL, "-o", output, status=1)
    assert "'high' in row 2901" in failed.error
    assert (folder / output).read_text() == "earlier"
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize("weights", [(), ("--weights", "w")])
def test_evaluation_on_a_streamed_test_file(weights):
    test = census(seed=1)
    test.loc[:5, "label"], test.loc[1000:1100, "label"] = "new", None
    for name, frame in (("train.parquet", census()), ("test.parquet", test)):
        frame.insert(0, "w", np.linspace(0.5, 9, len(frame)).round(1))
        frame.to_parquet(name)
    command = ("evaluate", "train.parquet", "--test", "test.parquet", "-f", "json", *weights)
    whole, streamed = gaintree(*command), gaintree(*command, *SMALL)

    def rounded(outcome):
        return json.loads(outcome.out, parse_float=lambda number: round(float(number), 7))

    assert rounded(streamed) == rounded(whole)
    assert "Left out 101 test rows" in streamed.err
    assert "Give --test" in gaintree("evaluate", "train.parquet", *SMALL, status=2).error


@pytest.mark.parametrize("command", ["explain", "report", "columns", "evaluate"])
def test_commands_that_do_not_stream_read_what_fits_and_refuse_the_rest(command):
    frame = census(200)[["age", "region", "label"]]
    frame.to_csv("all.csv", index=False)
    frame[:50].to_parquet("part 1.parquet")
    frame[50:].to_parquet("part 2.parquet")
    with duckdb.connect("staff.db") as database:
        database.from_df(frame).create("staff")
    frame.to_parquet("all.parquet")
    expected = gaintree(command, "all.parquet").out
    for name, *more in (["part*.parquet"], ["staff.db", "--query", "FROM staff"]):
        assert gaintree(command, name, *more).out.replace(name, "all.parquet") == expected
    for name in ("all.csv", "part*.parquet", "staff.db"):
        refused = gaintree(command, name, "--memory", "1kB", status=2)
        assert "needs the table in memory" in refused.error
        assert "raise --memory from 1 kB" in refused.error
        assert "Streaming" not in refused.err


def test_other_formats_are_read_whole(folder):
    census().to_json("table.jsonl", orient="records", lines=True, date_format="iso")
    streamed = gaintree("rank", "table.jsonl", *SMALL)
    assert "only CSV and Parquet are streamed" in streamed.err
    assert streamed.out == gaintree("rank", "table.jsonl").out


def test_sizes():
    sizes = {"1GB": 10**9, "1.5 gb": 15 * 10**8, "2GiB": 2**31, "512M": 512 * 10**6, 4096: 4096}
    assert {given: parse_memory(given) for given in sizes} == sizes
    for wrong in ("4", "lots", "0GB", "-1GB", 0, True):
        with pytest.raises(UsageError, match="such as 500MB"):
            parse_memory(wrong)


def test_a_small_file_loads_no_engine():
    census(50).to_csv("small.csv", index=False)
    code = "import sys, gaintree as gt; gt.train('small.csv'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"duckdb", "pandas", "pyspark"} & set(loaded.stdout.split())
