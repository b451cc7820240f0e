import pickle
from concurrent.futures import ThreadPoolExecutor

import gaintree as gt
from gaintree.notices import Count, Example, Listed, Told, hushed, notice, say_once


def test_notices_of_one_kind_are_merged_whatever_words_the_user_wrote(caplog):
    with hushed() as said:
        notice("Column '2 cells: x' lost ", Count(1, "row"), " from line ", Example(7), ".")
        notice("Column '3 cells: y' lost ", Count(5, "row"), " from line ", Example(8), ".")
        notice("Column '2 cells: x' lost ", Count(999, "row"), " from line ", Example(90), ".")
        notice("New: ", Listed(["a", "b"]), ".")
        notice("New: ", Listed(["b", "c"]), ".")
        notice("100% plain.")
        notice("100% plain.")
    assert caplog.messages == []
    say_once(said)
    assert caplog.messages == [
        "Column '2 cells: x' lost 1,000 rows from line 7.",
        "Column '3 cells: y' lost 5 rows from line 8.",
        "New: 'a', 'b', 'c'.",
        "100% plain.",
    ]
    assert {(record.name, record.levelname) for record in caplog.records} == {
        ("gaintree", "WARNING")
    }


def test_a_model_tells_of_each_new_category_once(caplog):
    model = gt.train({"sky": ["sun", "rain"] * 9, "y": ["a", "b"] * 9}, "y", algorithm="id3")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(model.predict, [{"sky": "fog"}] * 40))
    model.predict({"sky": ["fog", "hail"]})
    pickle.loads(pickle.dumps(model)).predict({"sky": "fog"})
    assert [message.split(": ")[1] for message in caplog.messages] == [
        "'fog'.",
        "'hail'.",
        "'fog'.",
    ]


def test_a_column_of_endless_new_values_falls_silent_but_no_other_does():
    told = Told()
    assert sum(len(told.untold("id", [n])) for n in range(5_000)) == 1_000
    assert told.untold("sky", ["fog"]) == ["fog"]
