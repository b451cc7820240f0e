"""ARFF and C4.5 files."""

import json
import random

import pytest

from gaintree.errors import DataError
from gaintree.read import c45
from gaintree.read.arff import read_arff
from gaintree.table.read import read_table
from tests.preparing import prepare
from tests.support import CORPUS, corpus_file, each_corpus_set, expected, needs_corpus
from tests.table.reading import cells, file, read

ARFF = r"""% A comment, with 'a quote
@RELATION 'a test'
@attribute 'the sky' {sunny, 'light rain',
    "O'Brien", '?'}
@attribute	heat	REAL [0, 100]
@attribute note string
@attribute day date "dd MMM yyyy 'at' HH:mm"
@attribute y{No,no}
@data
sunny, 1.5, 'a\tb', '02 Jan 2024 at 10:30', no, {2.5}  % heavy
'?'	?	007	?	No
{1 3, 2 '50%', 4 no}
"O'Brien",4,x,?,No
"""
NAMES = r"""| A comment
yes, no.   | the classes
sky: sunny, light rain,
     a\,b.
heat:	continuous
id: ignore.
note: discrete 20.
"""
CASES = "sunny, 1.5, 1, a, no.\n| skipped\nlight  rain,?,2,007,yes\na\\,b,.5,3,?,yes. | last\n"


def test_arff():
    table = read_table(file(ARFF))
    assert cells(table) == {
        "the sky": ["sunny", "?", "sunny", "O'Brien"],
        "heat": [1.5, None, 3, 4],
        "note": ["a\tb", "007", "50%", "x"],
        "day": ["2024-01-02 10:30:00", None, "1970-01-01 00:00:00", None],
        "y": ["no", "No", "no", "No"],
    }
    assert table.attributes[0].values == ("sunny", "light rain", "O'Brien", "?")
    assert table.weights.tolist() == [2.5, 1, 1, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sunny, 1.5", "suny, 1.5", "Line 10 has 'suny'.*Did you mean 'sunny'"),
        ("sunny, 1.5", "sunny, hot", "Line 10 has 'hot', which is not a number"),
        ("4,x,", "4,", "Line 13 has 4 values, but there are 5"),
        ("4,x,", "4,'x,", "Line 13 opens a quote"),
        ("02 Jan", "32 Jan", "not a date"),
        ("{1 3", "{9 3", "index '9'"),
        ("string", "text", "'text' is not an ARFF type"),
        ("string", "relational", "'note' is relational"),
        ("{No,no}", "{no,no}", "twice"),
    ],
)
def test_arff_faults_are_named(old, new, message):
    with pytest.raises(DataError, match=message):
        read(ARFF.replace(old, new))


@each_corpus_set
def test_the_corpus_is_read_as_weka_reads_it(name):
    facts, columns = expected(name), cells(table := read_table(corpus_file(name)))
    assert table.n_rows == facts["rows"]
    assert list(table.attributes[-1].values) == facts["classes"]
    assert [(a.name, a.kind, columns[a.name].count(None)) for a in table.attributes[:-1]] == [
        (a["name"], a["type"], a["missing"]) for a in facts["attributes"]
    ]


@needs_corpus
def test_every_arff_form_is_read_as_weka_reads_it():
    forms = json.loads((CORPUS / "arff-forms/parsed.json").read_text(encoding="utf-8"))
    for name, facts in forms.items():
        if name == "relational.arff":
            with pytest.raises(DataError, match="'time series' is relational"):
                read_table(CORPUS / "arff-forms" / name)
            continue
        table = read_table(CORPUS / "arff-forms" / name)
        assert table.names == [attribute["name"] for attribute in facts["attributes"]]
        assert list(map(list, zip(*cells(table).values(), strict=True))) == facts["rows"]
        assert facts.get("weights") == (None if table.weights is None else table.weights.tolist())


@pytest.mark.parametrize("suffix", ["names", "data", "test"])
def test_c45(tmp_path, suffix):
    for name, text in [("t.names", NAMES), ("t.data", CASES), ("t.test", CASES)]:
        (tmp_path / name).write_text(text)
    table = read_table(tmp_path / f"t.{suffix}")
    assert cells(table) == {
        "sky": ["sunny", "light rain", "a,b"],
        "heat": [1.5, None, 0.5],
        "note": ["a", "007", None],
        "class": ["no", "yes", "yes"],
    }
    assert table.attributes[-1].values == ("yes", "no")


@pytest.mark.parametrize(
    "prose",
    ["1. Title: Iris Plants\n\n2. Sources:\n  (a) Creator: R.A. Fisher\n", "Iris\nBy: R.A.F.\n"],
)
def test_a_names_file_in_prose_is_passed_over(tmp_path, prose):
    (tmp_path / "iris.names").write_text(prose)
    (tmp_path / "iris.data").write_text("5.1,3,a\n4.9,2,a\n6.3,2,b\n")
    assert cells(read_table(tmp_path / "iris.data"))["column1"] == [5.1, 4.9, 6.3]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "rows", "columns"),
    [
        ("golf", [14], 4),
        ("vote", [300, 135], 16),
        ("labor-neg", [40, 17], 16),
        ("crx", [490, 200], 15),
    ],
)
def test_the_c45_samples(name, rows, columns):
    for suffix, n_rows in zip(["data", "test"], rows, strict=False):
        examples = prepare(CORPUS / "c45" / f"{name}.{suffix}")
        assert (examples.n_rows, len(examples.features.names), examples.n_classes) == (
            n_rows,
            columns,
            2,
        )


def mutations(text, seed):
    draw = random.Random(seed)
    pieces = [
        *"{}'\",:.|%\\? \t\n\0-9é",
        "@data",
        "@attribute ",
        "1e999",
        "9" * 5000,
        "\\u12",
        "date",
    ]
    for _ in range(1500):
        changed = text
        for _ in range(draw.randint(1, 3)):
            at, other = draw.randrange(len(changed)), draw.randrange(len(text))
            added = draw.choice(["", draw.choice(pieces), text[other : other + 12]])
            changed = changed[:at] + added + changed[at + draw.choice([0, 1, 6]) :]
        yield changed


@pytest.mark.parametrize(
    ("text", "reader"),
    [
        (ARFF, read_arff),
        (NAMES, lambda text: c45.read_cases(CASES, c45.read_names(text))),
        (CASES, lambda text: c45.read_cases(text, c45.read_names(NAMES))),
    ],
    ids=["arff", "names", "cases"],
)
def test_damaged_files_end_only_in_clear_errors(text, reader):
    messages = []
    for changed in mutations(text, seed=0):
        try:
            prepare(reader(changed))
        except DataError as error:
            messages.append(str(error))
    assert 100 < len(messages) < 1500
    assert all("\n" not in message and len(message) < 400 for message in messages)
