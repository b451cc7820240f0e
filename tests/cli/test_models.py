"""train, predict, export and evaluate."""

import csv
import datetime as dt
import io
import json
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gaintree as gt
from gaintree.cli.app import COMMANDS
from tests.command import gaintree
from tests.support import AWKWARD_LABELS, TEXTBOOK

TENNIS = TEXTBOOK / "play_tennis.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A scratch folder that holds tennis.csv and its ID3 tree, model.json."""
    monkeypatch.chdir(tmp_path)
    Path("tennis.csv").write_bytes(TENNIS.read_bytes())
    gt.train(TENNIS, algorithm="id3").save("model.json")


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def write_csv(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    assert command in gaintree("--help").out
    assert f"Usage: gaintree {command}" in gaintree(command, "--help").out


def test_train_names_its_algorithm_and_points_to_id3_on_a_small_table():
    small, large = gaintree("train", "tennis.csv"), gaintree("train", "example:penguins")
    assert small.out.startswith("GainTree for PlayTennis")
    assert "--algorithm id3" in small.err
    assert "id3" not in large.err + gaintree("train", "tennis.csv", "-a", "c45").err
    assert "accuracy" not in (large.out + large.err).lower()


def test_train_passes_its_options_on():
    options = "--target Wind --ignore Outlook,Humidity --max-depth 1 -a cart -o new.json"
    gaintree("train", "-", *options.split(), stdin=TENNIS.read_bytes())
    model = gt.load("new.json")
    assert (model.target, model.columns) == ("Wind", ["Temperature", "PlayTennis"])
    assert (model.algorithm, model.n_leaves) == ("cart", 2)


def test_algorithms_may_be_named_as_books_do():
    assert gaintree("train", "example:play_tennis", "-a", "C4.5").out.startswith("C4.5 for")
    assert gaintree("evaluate", "example:play_tennis", "-a", "ID3").out.startswith("ID3 for")


def test_names_with_commas_can_be_given():
    write_csv("t.csv", [["a, b", "c,d", "e", "y"], [1, 2, 3, "P"], [4, 5, 6, "Q"]])
    gaintree("train", "t.csv", "--ignore", r"a, b,c\,d", "-o", "new.json")
    assert gt.load("new.json").columns == ["e"]


def test_a_root_with_very_many_branches_is_cut_too():
    write_csv("t.csv", [["x", "y"], *([f"v{i // 4}", "ab"[i // 4 % 2]] for i in range(1200))])
    command = ["train", "t.csv", "-a", "id3"]
    shown = gaintree(*command, terminal=True).out
    assert shown.count("x = ") == 250
    assert "And 50 more branches." in shown
    assert gaintree(*command).out.count("x = ") == 300


def test_a_large_tree_is_cut_only_on_a_terminal_or_when_it_is_saved():
    write_csv("t.csv", [["x", "y"], *([i + 0.5, "ab"[i % 2]] for i in range(200))])
    command = ["train", "t.csv", "-a", "cart"]
    assert "Shown to depth" in gaintree(*command, terminal=True).out
    assert "Shown to depth" in gaintree(*command, "-o", "new.json").out
    assert gaintree("export", "new.json").out in gaintree(*command).out


@pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart", "forest"])
def test_predict_adds_to_the_inputs_rows_what_python_predicts(algorithm):
    gaintree("train", "tennis.csv", "-a", algorithm, "-o", "new.json")
    header, *rows = rows_of(gaintree("predict", "new.json", "tennis.csv", "--probabilities").out)
    model = gt.train(TENNIS, algorithm=algorithm)
    assert [row[:-3] for row in [header, *rows]] == rows_of(TENNIS.read_text())
    assert header[-3:] == ["prediction", "probability_No", "probability_Yes"]
    assert [row[-3] for row in rows] == model.predict(TENNIS).tolist()
    assert [[*map(float, row[-2:])] for row in rows] == model.predict_proba(TENNIS).tolist()


def test_predict_keeps_cells_as_typed_and_a_column_named_prediction():
    table = "Wind,prediction,Humidity,Outlook,n\nweak,007,?,Rain,1.50\n"
    outcome = gaintree("predict", "model.json", "-", stdin=table)
    assert outcome.out == (
        "Wind,prediction,Humidity,Outlook,n,prediction_2\nweak,007,?,Rain,1.50,Yes\n"
    )
    assert "'prediction_2'" in outcome.err


def test_csv_guards_formulas_and_the_other_formats_are_verbatim():
    labels = [*AWKWARD_LABELS, "-", "\x1b[2J"]
    write_csv("t.csv", [['=a"b', "y"], *zip(labels * 2, labels * 2, strict=True)])
    gaintree("train", "t.csv", "-a", "id3", "-o", "new.json")
    assert "7 cells" in gaintree("predict", "new.json", "t.csv", "-o", "out.csv").err
    guarded = [["'=1+1" if label == "=1+1" else label] * 3 for label in labels * 2]
    header = ["'=a\"b", "y", "prediction"]
    assert rows_of(Path("out.csv").read_text(encoding="utf-8")) == [header, *guarded]

    records = [dict.fromkeys(['=a"b', "y", "prediction"], label) for label in labels * 2]
    for name in ("out.json", "out.jsonl", "out.parquet"):
        assert "formula" not in gaintree("predict", "new.json", "t.csv", "-o", name).err
    assert json.loads(Path("out.json").read_bytes()) == records
    assert [*map(json.loads, Path("out.jsonl").read_bytes().splitlines())] == records
    assert pq.read_table("out.parquet").to_pylist() == records


def test_parquet_keeps_its_types_and_its_infinities():
    table = pa.table(
        {
            "x": [1.0, float("inf"), None],
            "price": [Decimal("1.10"), None, Decimal("2.00")],
            "day": [dt.date(2024, 2, 29)] * 3,
            "tags": [["a"], [], None],
            "y": [0, 1, 1],
        }
    )
    pq.write_table(table, "t[1].parquet")
    gt.train(table.select(["x", "y"]), algorithm="id3").save("new.json")
    gaintree("predict", "new.json", "t[1].parquet", "--probabilities", "-o", "out.parquet")
    written = pq.read_table("out.parquet")
    assert written.select(table.column_names).to_pylist() == table.to_pylist()
    assert written["prediction"].to_pylist() == [0, 1, 1]
    assert written["probability_1"].to_pylist() == [0.0, 1.0, 1.0]
    pq.write_table(table.drop_columns("tags"), "flat.parquet")
    rows = json.loads(gaintree("predict", "new.json", "flat.parquet", "-f", "json").out)
    assert [(row["x"], row["y"]) for row in rows] == [(1.0, 0), ("inf", 1), (None, 1)]
    assert rows[0]["day"].startswith("2024-02-29")


@pytest.mark.parametrize("terminal", [True, False])
def test_control_characters_never_reach_a_terminal_or_a_pipe_to_one(terminal):
    labels = ["\x1b[2Ja", "\x9b1mb\x07", "c\rd"]
    write_csv("t.csv", [["x\x1b", "y\x1b"], *zip(labels * 4, labels * 4, strict=True)])
    for command in (
        "train t.csv -a id3 -o new.json",
        "train t.csv -a forest",
        "predict new.json t.csv",
        "export new.json",
        "export new.json -f j48",
        "export new.json -f rules",
        "evaluate t.csv",
        "train t.csv --target \x1b",
    ):
        outcome = gaintree(*command.split(), terminal=terminal, status=None)
        assert "\\x1b" in outcome.out + outcome.err
        assert not set("\x1b\x9b\x07") & set(outcome.out + outcome.err), command


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("-o t.txt --depth 1", "Outlook = Overcast: Yes (4 rows)\nOutlook = Rain: ..."),
        ("-o t.txt --format j48", "Outlook = Overcast: Yes (4.0)"),
        ("-o T.SVG", "<svg"),
        ("-o t.md", "| Rule |"),
        ("-o t.sql --dialect sqlite --table days --probabilities", "SELECT"),
    ],
)
def test_export_takes_its_format_from_the_name_and_passes_options_on(arguments, start):
    gaintree("export", "model.json", *arguments.split())
    assert Path(arguments.split()[1]).read_text(encoding="utf-8").startswith(start)


def test_bytes_are_not_written_to_a_terminal():
    assert "-o" in gaintree("export", "model.json", "-f", "png", terminal=True, status=2).error


def test_evaluate_reports_what_python_does():
    options = ["evaluate", "example:penguins", "--folds", "3", "--seed", "7"]
    results = gt.evaluate("example:penguins", algorithm=["c45", "cart"], folds=3, random_state=7)
    assert gaintree(*options, "-a", "c45").out == f"{results[0]}\n"
    assert gaintree(*options, "-a", "c45", "-a", "cart").out == f"{results}\n"
    gaintree(*options, "-a", "c45,cart", "-o", "scores.json")
    scores = json.loads(Path("scores.json").read_bytes())
    assert [r["confusion"] for r in scores["results"]] == [r.confusion.tolist() for r in results]


def test_evaluate_on_a_test_file_with_many_classes():
    write_csv("t.csv", [["x", "y"], *([f"v{i}", f"c{i}"] for i in [*range(15)] * 2)])
    write_csv("test.csv", [["y", "x"], ["c1", "v1"], ["c1", "v2"], ["c3", "v3"], ["c4", "v4"]])
    out = gaintree("evaluate", "t.csv", "--test", "test.csv", "-a", "id3").out
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert lines[0] == "ID3 for y: tested on 4 rows"
    assert lines[2].startswith("Accuracy 75.0%")
    assert "c1 2 100.0% 50.0% c2 (1)" in lines


@pytest.mark.parametrize(
    ("command", "status", "reason"),
    [
        ("train empty.csv", 1, "empty"),
        ("train ragged.csv", 1, "Line 3"),
        ("train nothing.csv", 1, "nothing.csv"),
        ("train tennis.csv --target PlayTenis", 1, "Did you mean 'PlayTennis'"),
        ("train tennis.csv -o nowhere/model.json", 1, "nowhere"),
        ("predict cut.json tennis.csv", 1, "damaged model"),
        ("predict tennis.csv model.json", 1, "not a gaintree model"),
        ("predict nothing.json tennis.csv", 1, "nothing.json"),
        ("predict model.json example:penguins", 1, "'Outlook'"),
        ("train https://example.org/t.csv", 1, "Download it first"),
        ("evaluate tennis.csv --test ragged.csv", 1, "test table cannot be used. Line 3"),
        ("train tennis.csv -a c50", 2, "c45"),
        ("train", 2, "FILE"),
        ("trian tennis.csv", 2, "train"),
        ("train tennis.csv --max-depth deep", 2, "deep"),
        ("train tennis.csv -a id3 --confidence 0.2", 2, "not of id3"),
        ("train tennis.csv -o tree.svg", 2, "gaintree export"),
        ("train tennis.csv -o tennis.csv", 2, "is an input"),
        ("predict model.json tennis.csv -o ./tennis.csv", 2, "is an input"),
        ("predict model.json tennis.csv -o model.json", 2, "is an input"),
        ("predict model.json tennis.csv -o out.ods", 2, "csv"),
        ("rank tennis.csv -o ranking.ods", 2, "cannot write .ods"),
        ("explain tennis.csv -o working.pdf", 2, "latex"),
        ("evaluate tennis.csv -o scores.csv", 2, "text, json"),
        ("columns tennis.csv -o columns.html", 2, "text, json"),
        ("report tennis.csv -o report.docx", 2, "html"),
        ("train tennis.csv -o tree.pdf", 2, "json"),
        ("rank tennis.csv PlayTennis", 2, "'PlayTennis' belongs to no option"),
        ("export model.json -o model.json", 2, "is an input"),
        ("evaluate example:play_tennis --test tennis.csv -o tennis.csv", 2, "is an input"),
        ("evaluate tennis.csv -a c45,c50", 2, "c50"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(command, status, reason):
    Path("empty.csv").touch()
    Path("ragged.csv").write_text("a,b,y\n1,2,P\n3,4,5,6,Q\n1,3,P\n")
    Path("cut.json").write_bytes(Path("model.json").read_bytes()[:-40])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = gaintree(*command.split(), status=status)
    assert reason in outcome.error
    assert not outcome.out
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_file_with_no_header_is_matched_to_the_training_files_columns(tmp_path):
    rows = [f"{n % 2} {1 + n % 3} {2 - n % 2} r{n}" for n in range(20)]
    (train := tmp_path / "train.txt").write_text("\n".join(["class a b ID", *rows]))
    (test := tmp_path / "test.txt").write_text("\n".join(rows))
    assert gaintree("evaluate", train, "--test", test).out.replace(str(test), str(train)) == (
        gaintree("evaluate", train, "--test", train).out
    )
    gaintree("train", train, "-o", model := tmp_path / "model.json")
    for text in (rows, [row[2:] for row in rows]):
        answers = gaintree("predict", model, "-", stdin="\n".join(text)).out.splitlines()[1:]
        assert [line[-1] for line in answers] == [row[0] for row in rows]


def test_predict_adds_leaves_and_contributions():
    added = "--leaf", "--contributions", "--probabilities"
    said = gaintree("predict", "model.json", "tennis.csv", *added, "-f", "json")
    rows, model = json.loads(said.out), gt.load("model.json")
    assert [row["leaf"] for row in rows] == model.apply("tennis.csv").tolist()
    for row, amounts in zip(rows, model.contributions("tennis.csv")[..., 1], strict=True):
        names = [*(f"contribution_{column}_Yes" for column in model.columns), "base_Yes"]
        assert [row[name] for name in names] == amounts.tolist()
        assert sum(amounts) == pytest.approx(row["probability_Yes"], abs=1e-12)


def test_parquet_to_parquet_keeps_durations_and_zones(tmp_path):
    columns = {
        "wait": pa.array([1, 2, 8, 9] * 5, pa.duration("s")).cast(pa.duration("ms")),
        "seen": pa.array(range(20), pa.timestamp("ns", "Asia/Tokyo")),
        "y": list("aabb") * 5,
    }
    source, model, out = (tmp_path / name for name in ("in.parquet", "m.json", "out.parquet"))
    pq.write_table(pa.table(columns), source)
    gaintree("train", source, "-a", "cart", "-o", model)
    gaintree("predict", model, source, "-o", out)
    assert pq.read_table(out).equals(pa.table(columns | {"prediction": columns["y"]}))


@pytest.mark.parametrize("memory", [[], ["--memory", "200KB"]])
@pytest.mark.parametrize("format", ["csv", "tsv", "json", "jsonl", "parquet"])
def test_answers_that_are_written_in_parts_read_back_exactly(format, memory):
    x = np.random.default_rng(0).normal(size=9_000)
    frame = pd.DataFrame({"x": x, "note": "a,b", "y": [f"c{n}" for n in (x * 9).astype(int)]})
    frame.to_csv("t.csv", index=False)
    (model := gt.train(frame, "y")).save("new.json")
    options = "--probabilities", "--leaf", "--why", "-o", f"out.{format}"
    gaintree("predict", "new.json", "t.csv", *options, *memory)
    written = {
        "csv": partial(pd.read_csv, engine="pyarrow"),
        "tsv": partial(pd.read_table, engine="pyarrow"),
        "json": partial(pd.read_json, precise_float=True),
        "jsonl": partial(pd.read_json, precise_float=True, lines=True),
        "parquet": pd.read_parquet,
    }[format](f"out.{format}")
    assert written.size > 1 << 19
    np.testing.assert_array_equal(written.filter(like="probability_"), model.predict_proba(frame))
    assert written["leaf"].dtype.kind == "i"
    assert written["leaf"].tolist() == model.apply(frame).tolist()
    assert written["why"].tolist() == model.why(frame)
    assert written[["note", "y"]].to_numpy().tolist() == frame[["note", "y"]].to_numpy().tolist()


def test_a_long_table_is_told_of_control_characters_and_formulas_once():
    rows = [["Rain", "", "", "=\x07"]] * 40_000
    write_csv("t.csv", [["Outlook", "Humidity", "Wind", "n"], *rows])
    said = gaintree("predict", "model.json", "t.csv", terminal=True).err
    assert (said.count("Control characters"), said.count("40,000 cells that")) == (1, 1)
