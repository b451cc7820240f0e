"""The target, identifiers and weights."""

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.errors import DataError, UsageError
from gaintree.limits import MAX_CLASSES
from tests.preparing import prepare
from tests.support import TEXTBOOK
from tests.table.reading import cells, file

X, Y = list("aabbab"), list("PQPQPP")


def test_the_bundled_examples():
    tennis, penguins = prepare("example:play_tennis"), prepare("example:penguins")
    assert cells(tennis.features) == cells(prepare(TEXTBOOK / "play_tennis.csv").features)
    assert penguins.target.values == ("Adelie", "Chinstrap", "Gentoo")
    assert penguins.class_counts().tolist() == [152, 68, 124]
    assert cells(penguins.features)["sex"].count(None) == 11
    with pytest.raises(DataError, match="example:penguins"):
        prepare("example:pengiuns")


@pytest.mark.parametrize(
    ("names", "target"),
    [("a b c", "c"), ("Class b c", "Class"), ("id LABEL c", "LABEL"), ("class b target", "target")],
)
def test_the_default_target_is_said(names, target, caplog):
    table = dict(zip(names.split(), [[3, 1, 4, 5, 9, 2], X, Y], strict=True))
    assert prepare(table).target.name == target
    assert f"The target is {target!r}" in caplog.text


def test_a_class_in_the_middle_is_asked_about():
    with pytest.raises(UsageError, match=r"'class'.*'c'.*--target"):
        prepare({"a": X, "class": Y, "c": X})


def test_weights_and_ignored_columns_are_not_the_default_target():
    table = {"x": X, "y": Y, "n": [1] * 6, "note": X}
    assert prepare(table, weights="n", ignore=["note"]).target.name == "y"


@pytest.mark.parametrize("option", ["target", "ignore", "keep", "nominal", "numeric", "weights"])
def test_a_wrong_name_gets_the_nearest(option):
    with pytest.raises(DataError, match=r"no column 'Outlok'\. Did you mean 'Outlook'\?"):
        prepare("example:play_tennis", **{option: "Outlok"})


def test_an_ignored_column_cannot_fail():
    assert prepare(file("x,d,y\na,1/2/2024,P\nb,3/4/2024,Q\n"), ignore="d").features.names == ["x"]


@pytest.mark.parametrize(
    "labels", [[0, 1], [-5, 700], [False, True], [0.0, 1.0], ["0", "1"], ["A", "a"], [0, 2**60]]
)
@pytest.mark.parametrize("holder", [list, np.array, pd.Series])
def test_labels_keep_their_type(labels, holder):
    examples = prepare(file("x\na\nb\nb\n"), holder([labels[1], labels[0], labels[1]]))
    assert [(type(v), v) for v in examples.target.values] == [(type(v), v) for v in labels]
    assert examples.labels.tolist() == [1, 0, 1]


def test_classes_in_a_file():
    assert prepare(file("x,y\na,10\nb,9\n")).target.values == (9, 10)
    assert prepare(file("x,y\na,01\nb,02\n")).target.values == ("01", "02")
    assert prepare(file("x,y\na,$5\nb,$10\n")).target.values == ("$10", "$5")


def test_rows_without_a_class_are_left_out_with_their_values(caplog):
    examples = prepare(file("x,y\na,P\nb,?\nc,Q\nb,\na,Q\n"))
    assert examples.features.attributes[0].values == ("a", "c")
    assert cells(examples.features) == {"x": ["a", "c", "a"]}
    assert "Left out 2 rows" in caplog.text


def test_a_continuous_target_is_a_quantity():
    decimals = np.random.default_rng(0).random(200)
    text = "x,y\n" + "".join(f"a,{number}\n" for number in decimals)
    for data, target in [(file(text), None), (np.zeros((200, 1)), decimals)]:
        assert prepare(data, target).quantities.tolist() == decimals.tolist()
    assert prepare(file(text), nominal=["y"]).n_classes == 200
    assert prepare({"x": [0] * 200, "stars": np.arange(200) % 10 / 2}).n_classes == 10


def test_too_many_classes_are_refused():
    with pytest.raises(DataError, match=f"limit is {MAX_CLASSES:,}"):
        prepare(np.zeros((MAX_CLASSES + 1, 1)), [f"c{code}" for code in range(MAX_CLASSES + 1)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n", "no rows"),
        ("y\nP\nQ\n", "only column is 'y'"),
        ("x,y\n1,\n2,\n", "blank in every"),
    ],
)
def test_tables_with_nothing_to_learn(text, message):
    with pytest.raises(DataError, match=message):
        prepare(file(text))


def test_labels_of_another_length_are_refused():
    with pytest.raises(DataError, match="6 rows, but 5 labels"):
        prepare({"x": X}, Y[:5])


SCATTERED, RUNNING = [7, 3, 40, 12, 9, 21], [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("name", "column", "is_identifier"),
    [
        ("name", list("uvwxyz"), True),
        ("name", list("uvwxyy"), False),
        *[
            (name, SCATTERED, True)
            for name in ("patient_ID", "PassengerId", "index", "No.", "Instance", "", "Unnamed: 0")
        ],
        *[
            (name, SCATTERED, False)
            for name in ("age", "humid", "day", "no_of_rooms", "price index", "atomic_number")
        ],
        ("account_number", SCATTERED, True),
        ("Day", RUNNING, True),
        ("x0", RUNNING, False),
        ("id", [1, 2, 3, 4, 5, 5], False),
        ("id", [1, 2, 3, 4, 5, 5.5], False),
    ],
)
def test_identifiers(name, column, is_identifier, caplog):
    examples = prepare({name: column, "x": X}, Y)
    assert (examples.features.names == ["x"]) == is_identifier
    assert (examples.identifiers is not None) == is_identifier == ("Set aside" in caplog.text)


def test_an_identifier_stays_when_kept_alone_or_in_few_rows():
    assert prepare({"id": RUNNING, "x": X}, Y, keep=["id"]).features.names == ["id", "x"]
    assert prepare({"id": RUNNING}, Y).features.names == ["id"]
    assert prepare({"id": RUNNING[:4], "x": X[:4]}, Y[:4]).features.names == ["id", "x"]


@pytest.mark.parametrize("weight", [1 / 6, 812.5, 1e-320, 1e308, 1])
def test_equal_weights_are_no_weights(weight):
    assert prepare({"x": X}, Y, weights=[weight] * 6).weights is None


def test_copies_stay_as_they_are_and_weights_average_one(caplog):
    examples = prepare({"x": list("abcabc"), "y": Y, "n": [2, 1, 0, 1, 3, 0]}, "y", copies="n")
    assert examples.weights.tolist() == examples.copies.tolist() == [2, 1, 1, 3]
    assert examples.features.attributes[0].values == ("a", "b")
    assert not caplog.text
    assert (
        prepare({"x": X}, Y, weights=[1, 1, 1, 3, 3, 3]).weights.tolist() == [0.5] * 3 + [1.5] * 3
    )
    assert "--copies" in caplog.text
    halves = prepare({"x": X}, Y, weights=[0.5, 1.5] * 2 + [2, 6])
    assert halves.weights == pytest.approx([0.25, 0.75] * 2 + [1, 3])


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, -1, 1, 1, 1, 1], "row 2 is negative"),
        ([1, 1, np.nan, 1, 1, 1], "row 3 is blank or NaN"),
        ([np.inf] * 6, "infinite"),
        ([0] * 6, "all weights are zero"),
        (list("uvwxyz"), "no numbers"),
        ([1, 2, "3x", 4, 5, 6], "'3x' in row 3"),
    ],
)
def test_bad_weights_are_named(weights, cause):
    with pytest.raises(DataError, match=cause):
        prepare({"x": X, "y": Y, "w": weights}, "y", weights="w")


def test_class_weights_keep_the_total():
    def counts(class_weight, copies=None):
        return prepare({"x": X}, Y, class_weight=class_weight, copies=copies).class_counts()

    assert counts("balanced") == pytest.approx([3, 3])
    assert counts({"P": 100, "Q": 400}) == pytest.approx([2, 4])
    assert counts("balanced", [2] * 6) == pytest.approx([6, 6])
    assert counts({"Q": 0}) == pytest.approx([4, 0])
    with pytest.raises(DataError, match="'R', which is not a class"):
        counts({"R": 2})


def test_labels_taken_from_the_frame_are_not_learned_from(caplog):
    frame = pd.DataFrame({"y": Y, "x": X})
    assert prepare(frame, frame.y).features.names == ["x"]
    assert "Set aside 'y', which holds the labels" in caplog.text
    assert prepare(frame, frame.y.shift(-1)).features.names == ["y", "x"]
    assert "name of column 'y'" in caplog.text


def test_labels_go_by_position_and_another_order_of_the_index_is_pointed_out(caplog):
    frame, labels = pd.DataFrame({"x": X}), pd.Series(Y)
    prepare(frame, labels)
    prepare(frame, labels.set_axis(range(10, 16)))
    assert not caplog.text
    assert prepare(frame[::-1], labels).labels.tolist() == [0, 1, 0, 1, 0, 0]
    assert "another order" in caplog.text


def test_a_target_that_names_its_rows_is_pointed_out(caplog):
    prepare({"x": X, "name": list("uvwxyz")})
    assert "Each row has its own 'name'" in caplog.text


@pytest.mark.parametrize("name", ["Patient", "Customer", "Ex."])
def test_rows_numbered_from_one_under_a_textbook_s_heading_are_set_aside(name):
    assert prepare({name: range(1, 7), "x": X}, Y).features.names == ["x"]
    assert prepare({name: range(10, 70, 10), "x": X}, Y).features.names == [name, "x"]


def test_a_comma_in_dollars_or_pounds_sets_off_thousands():
    table = prepare(file("x\tz\ty\n$1,200\t£3,000\ta\n$300\t£4,500\tb\n")).features
    assert cells(table) == {"x": [1200, 300], "z": [3000, 4500]}


def test_a_table_prints_its_size_and_kinds():
    assert repr(prepare({"x": X}, Y).features) == "Table(6 rows, 1 column: 'x' nominal)"


@pytest.mark.parametrize("form", [lambda d: d.y.values, lambda d: list(d.y), lambda d: d[["y"]]])
@pytest.mark.parametrize("classes", [["a", "b"], [0, 1], [True, False]])
def test_a_column_equal_to_the_labels_is_set_aside(form, classes, caplog):
    frame = pd.DataFrame({"x": [0] * 40, "y": classes * 20})
    assert gt.evaluate(frame, form(frame)).accuracy == 0.5
    assert gt.train(frame, form(frame), keep="y").columns == ["x", "y"]
    assert gt.GainTreeClassifier().fit(frame, frame.y.values).model_.columns == ["x", "y"]
    assert "The labels are also in 'y'" in caplog.text


@pytest.mark.parametrize("memory", [None, "1kB"])
def test_notes_beside_a_table_are_not_its_target(memory, tmp_path):
    lines = [f"{i % 7},{'ab'[i % 2]},{'see me' * (i % 50 == 3)}" for i in range(300)]
    (tmp_path / "t.csv").write_text("\n".join(["x,y,", *lines]))
    assert gt.rank(tmp_path / "t.csv", memory=memory).target == "y"
