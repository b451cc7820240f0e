import numpy as np
import pytest

import gaintree as gt
from tests.support import TEXTBOOK

SUNNY = {"Outlook": "Sunny", "Temperature": "Hot", "Humidity": "High", "Wind": "Weak"}


def why(algorithm, **changes):
    return gt.train("example:play_tennis", algorithm=algorithm).why(SUNNY | changes)[0]


def test_the_path_and_the_counts_at_its_leaf():
    assert why("id3") == (
        "Outlook is Sunny and Humidity is High, so No (3 training rows: 3 No, 0 Yes)."
    )


def test_a_new_value_stops_in_id3():
    assert why("id3", Outlook="Snow") == (
        "Outlook has a value that training never saw, which has no branch, "
        "so Yes (14 training rows: 5 No, 9 Yes; 35.7% No)."
    )


def test_a_blank_is_shared_in_c45():
    assert why("c45", Humidity=None) == (
        "Outlook is Sunny and Humidity is missing, so it goes down every branch: "
        "60% as High and 40% as Normal. Together they give No, with probability 0.60."
    )


def test_a_routed_blank_is_not_said_to_have_a_value():
    model = gt.train({"x": [1, 2, 3, 4, 5]}, list("NNYYY"), algorithm="cart")
    known, blank = model.why({"x": [1, None]})
    assert known.startswith("x is at most 2.5, so N")
    assert blank.startswith("x is missing (taken as above 2.5), so Y")


def test_an_empty_leaf_gives_its_parents_counts():
    table = gt.read_table(TEXTBOOK / "restaurant.csv")
    model = gt.train(table, algorithm="id3")
    row = {"Pat": "Full", "Hun": "Yes", "Type": "French", "Fri": "No"}
    assert model.why(row)[0].endswith("one test earlier, 4 training rows: 2 No, 2 Yes; 50% Yes).")


def test_a_forest_gives_its_vote():
    model = gt.train({"x": [1, 2] * 20}, list("NY") * 20, algorithm="forest", n_estimators=7)
    added = 1 - np.mean([tree.value[0, 1] for tree in model.fitted.trees])
    assert model.why({"x": 2}) == [
        "A forest has no one path. It predicts Y, with a mean probability of 1.00; "
        f"that is the answer of 7 of its 7 trees. What counts most is x (+{added:.2f})."
    ]


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "gaintree"])
def test_the_class_that_is_given_is_the_one_predicted(algorithm):
    model = gt.train("example:penguins", algorithm=algorithm)
    reasons, predicted = model.why("example:penguins"), model.predict("example:penguins")
    for reason, label in zip(reasons, predicted, strict=True):
        assert f"so {label} (" in reason or f"give {label}," in reason


def test_a_very_long_path_is_shortened():
    model = gt.train(np.arange(100.0)[:, None], [0, 1] * 50, algorithm="cart")
    assert "79 more conditions hold" in model.why(np.array([[99.0]]))[0]
