"""Tables as exercises print them: with counts, with a count for each class, or on their side."""

import io
import math

import numpy as np
import pytest

import gaintree as gt
from tests.command import gaintree
from tests.support import TEXTBOOK

COUNTED = "sky,play,count\nsun,yes,30\nsun,no,2\nrain,yes,3\nrain,no,25\n"
CROSSED = "sky,yes,no\nsun,6,1\ncloud,3,3\nrain,1,6\n"
TWO_KEYS = "P,Q,C1,C2\n0,0,5,40\n0,1,30,5\n1,0,10,5\n1,1,5,20\n"
JOINT = "sky,late,early\nsnow,3/10,1/10\ndry,1/10,5/10\n"
SIDEWAYS = "hours 1 2 3 5 6 8\npassed no no no yes yes yes\n"


def rank(text, **options):
    return gt.rank(io.StringIO(text), **options)


@pytest.mark.parametrize(
    ("text", "copies", "rows", "gains"),
    [
        (COUNTED, "count", 60, {"sky": 0.5836}),
        (CROSSED, ["yes", "no"], 20, {"sky": 0.2858}),
        (TWO_KEYS, ["C1", "C2"], 120, {"Q": 0.0843, "P": 0.0026}),
        (JOINT, ["late", "early"], 1, {"sky": 0.2564}),
        ("sky,late,early\nsnow,30%,10%\ndry,10%,50%\n", ["late", "early"], 1, {"sky": 0.2564}),
        ("a,y,p\ns,l,3/10\ns,e,0.1\nd,l,1/10\nd,e,1/2\nd,x,0/2\n", "p", 1, {"a": 0.2564}),
        (
            "sky,yes,no,Total\nsun,6,1,7\ncloud,3,3,6\nrain,1,6,7\nTotal,10,10,20\n",
            ["yes", "no"],
            20,
            {"sky": 0.2858},
        ),
    ],
)
def test_counts_are_rows(text, copies, rows, gains):
    ranking = rank(text, copies=copies)
    assert (ranking.rows, {c.name: round(c.gain, 4) for c in ranking}) == (rows, gains)
    assert math.isnan(ranking[0].p_value) == (rows == 1)


@pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart"])
@pytest.mark.parametrize("seed", range(5))
def test_a_count_for_each_class_gives_the_tree_of_the_rows(algorithm, seed):
    counts = np.random.default_rng(seed).integers(0, 6, (12, 3)) ** 2
    keys = {"a": list("pqr" * 4), "x": np.arange(12) // 3}
    line, label = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), 3)
    rows = {name: np.array(cells)[line] for name, cells in keys.items()}
    crossed = keys | dict(zip("ZAM", counts.T, strict=True))
    expected = gt.train(rows, np.array(list("ZAM"))[label], algorithm=algorithm)
    assert str(gt.train(crossed, copies=list("ZAM"), algorithm=algorithm)) == str(expected)


@pytest.mark.parametrize("command", ["rank", "train", "explain", "evaluate", "columns", "report"])
def test_every_command_takes_them(command, tmp_path):
    output = ["-o", tmp_path / "report.html"] * (command == "report")
    gaintree(command, "-", "--copies", "C1,C2", "-t", "kind", *output, stdin=TWO_KEYS)
    gaintree(command, "-", "--transpose", *output, stdin=SIDEWAYS)


def test_a_test_table_may_have_a_count_for_each_class():
    learned, test = io.StringIO(CROSSED), io.StringIO(CROSSED)
    assert gt.evaluate(learned, algorithm="id3", copies=["yes", "no"], test=test).accuracy == 0.75


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (COUNTED, "--copies count. If not, name the column to predict with --target"),
        ("Freq,a,y\n4,p,Y\n9,q,N\n2,q,Y\n", "--copies Freq"),
        ("a,y,p\ns,l,.3\ns,e,.1\nd,l,.1\nd,e,.5\n", "--copies p"),
        (CROSSED, "--copies yes,no"),
        (TWO_KEYS, "--copies C1,C2"),
        (JOINT, "--copies late,early"),
        ("size,cat,dog,fox\nbig,1,7,2\nsmall,8,2,3\n", "--copies cat,dog,fox"),
        ("a,b,+,-\nT,T,5,0\nT,F,0,20\nF,T,20,0\n", '--copies "+,-"'),
        (SIDEWAYS, "--transpose"),
        ("x 1 2 3 4 5\ny 5.56 5.70 5.91 6.40 6.80\n", "--transpose"),
        (
            "a,b,c,cat,dog\n"
            + "".join(f"{i // 4},{i // 2 % 2},{i % 2},3,{i * i}\n" for i in range(8)),
            "cat,dog",
        ),
        ("x,1,2,3,4\ny,0,0,1,1\n", "--transpose"),
        ("sky,sun,sun,rain,rain\nplay,no,no,yes,no\n", "--transpose"),
        ("Day,D1,D2,D3,D4\nheat,30,25,12,9\nplay,no,no,yes,no\n", "--transpose"),
        ("Day,D1,D2,D3,D4\nsky,sun,sun,rain,rain\nplay,no,no,yes,no\n", "--transpose"),
    ],
)
def test_without_its_option_a_table_is_named(text, said):
    assert said in gaintree("rank", "-", stdin=text, status=2).error


def test_with_a_target_a_count_column_gets_a_notice_and_may_be_the_target():
    assert "--copies count" in gaintree("rank", "-", "-t", "play", stdin=COUNTED).err
    assert "--copies" not in gaintree("rank", "-", "-t", "count", stdin=COUNTED).err


@pytest.mark.parametrize("path", sorted(TEXTBOOK.glob("*_*.csv")), ids=lambda path: path.stem)
def test_plain_tables_and_their_first_rows_are_left_alone(path):
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    for n_lines in range(3, len(lines) + 1):
        said = gaintree("columns", "-", stdin="".join(lines[:n_lines])).err
        assert "--copies" not in said


@pytest.mark.parametrize(
    "text",
    [
        SIDEWAYS,
        "hours: 1 2 3 5 6 8\npassed: no no no yes yes yes\n",
        "Results\n\nhours;1,0;2;3;5;6;8\npassed;no;no;no;yes;yes;yes\n",
        "| hours | 1 | 2 | 3 | 5 | 6 | 8 |\n|-|-|-|-|-|-|-|\n| passed | n | n | n | y | y | y |\n",
    ],
)
def test_a_table_on_its_side_is_turned(text):
    (hours,) = gt.rank(gt.read_table(io.StringIO(text), transpose=True), "passed")
    assert (hours.name, hours.threshold, hours.gain) == ("hours", 4, 1)


def test_so_are_rows_in_memory():
    table = gt.read_table([["x", 1, 2.5, None], ["y", "a", "b", "b"]], transpose=True)
    assert (table.names, table.n_rows, table.attributes[0].kind) == (["x", "y"], 3, "numeric")


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("x,1,2,3\ny,a,b\n", ["--transpose"], "Line 2 has 3 cells"),
        (CROSSED, ["--copies", "yes,no", "-t", "sky"], "no other can be the target"),
        (CROSSED, ["--copies", "yes,yes"], "twice"),
        (CROSSED, ["--copies", "yes,on"], "no column 'on'"),
        (CROSSED.replace("3,3", "3,-3"), ["--copies", "yes,no"], "(line 3) is negative"),
        (CROSSED * 20, ["--copies", "yes,no", "--memory", "1KB"], "a line of its own"),
    ],
)
def test_mistakes_get_one_line(text, options, said, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    assert said in gaintree("rank", tmp_path / "t.csv", *options, status=None).error
