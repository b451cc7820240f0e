import dataclasses
import json
import logging
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gaintree as gt
from gaintree import limits
from gaintree.model.file import VERSION, decode, encode
from gaintree.model.tree import Forest
from tests.support import AWKWARD_LABELS, DATA, corpus_file, each_corpus_set

ALGORITHMS = ["gaintree", "id3", "c45", "cart", "forest"]
each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def train(data, target, algorithm, **options):
    few = {"n_estimators": 3} if algorithm == "forest" else {}
    return gt.train(data, target, algorithm=algorithm, **few, **options)


def mixed_table(seed, n=120):
    """Every kind of column, with blanks, infinities and integers that float64 cannot hold."""
    draw = np.random.default_rng(seed)
    picks = draw.integers(4, size=(4, n))
    table = {
        "word": np.array([*AWKWARD_LABELS[-3:], None], object)[picks[0]],
        "number": np.array([-np.inf, 0.1 + 0.2, np.inf, np.nan])[picks[1]],
        "big": 2**53 + picks[2],
        "day": np.array(["2020-01-01", "2020-01-02", "2020-01-05", "NaT"], "M8[D]")[picks[3]],
    }
    score = (picks % 3).sum(axis=0) + (draw.random(n) < 0.1)
    return table, np.array(["low", "=mid", "high"])[np.digitize(score, [2, 4])]


def assert_same(one, other):
    for field in dataclasses.fields(one):
        a, b = getattr(one, field.name), getattr(other, field.name)
        if field.name == "trees":
            for pair in zip(a, b, strict=True):
                assert_same(*pair)
        elif field.name == "held":
            np.testing.assert_equal(a, b)
        elif isinstance(a, np.ndarray):
            np.testing.assert_array_equal(a, b, err_msg=field.name)
        else:
            assert a == b


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from(ALGORITHMS), st.integers(1, 150), st.booleans())
def test_a_saved_and_loaded_model_predicts_the_same_bits(seed, algorithm, n, weighted):
    weights = np.random.default_rng(seed).random(n) + 0.01 if weighted else None
    model = train(*mixed_table(seed, n), algorithm, weights=weights)
    loaded = gt.Model(decode(encode(model.fitted)))
    assert_same(model.fitted, loaded.fitted)
    rows, _ = mixed_table(seed + 1)
    assert loaded.predict_proba(rows).tobytes() == model.predict_proba(rows).tobytes()
    assert encode(loaded.fitted) == encode(model.fitted)


@each_corpus_set
def test_every_learner_passes_validation_on_the_corpus(name):
    table = gt.read_table(corpus_file(name))
    for algorithm in ALGORITHMS:
        fitted = train(table, table.names[-1], algorithm).fitted
        assert_same(fitted, decode(encode(fitted)))


def test_an_infinite_threshold_survives_in_strict_json():
    model = gt.train({"x": [-np.inf, 1.0] * 10}, [0, 1] * 10, algorithm="c45")
    content = encode(model.fitted)
    assert json.loads(content, parse_constant=pytest.fail)["trees"][0]["threshold"] == ["-inf"]
    assert decode(content).cut(0) == -np.inf


@pytest.mark.parametrize("labels", [[0, 1], [False, True], [0.5, 1.0], ["0", "1"], [1, "a"]])
def test_labels_keep_their_type(labels):
    model = gt.train({"x": ["a", "b"]}, labels, algorithm="id3")
    predicted = gt.Model(decode(encode(model.fitted))).predict({"x": ["a", "b"]}).tolist()
    assert [(type(x), x) for x in predicted] == [(type(x), x) for x in labels]


@each_algorithm
def test_files_of_version_1_keep_opening(algorithm):
    """These files are never made again: a later format gets files of its own."""
    folder = DATA / "models" / "1"
    model = gt.load(folder / f"{algorithm}.json")
    expected = json.loads((folder / "probabilities.json").read_text())[algorithm]
    assert model.algorithm == algorithm
    np.testing.assert_allclose(model.predict_proba(folder / "rows.csv"), expected, atol=1e-12)


@pytest.mark.parametrize("name", ["costs", "c45", "forest", "quantity", "quantity_forest"])
def test_files_of_version_2_keep_opening(name):
    """They were learned from the bundled penguins, with an ordered column and one of 0 and 1."""
    folder = DATA / "models" / "2"
    model, rows = gt.load(folder / f"{name}.json"), folder / "rows.csv"
    expected = json.loads((folder / "answers.json").read_text())[name]
    assert [model.predict(rows).tolist(), model.answers(rows).tolist()] == expected


def test_many_classes_do_not_swell_the_file():
    draw = np.random.default_rng(0)
    model = train(draw.random((600, 3)), draw.integers(100, size=600), "forest")
    assert len(encode(model.fitted)) < 60 * sum(tree.n_nodes for tree in model.fitted.trees)


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_a_chain_5000_deep_saves_pickles_and_prints(algorithm, tmp_path):
    x, y = np.arange(5001.0)[:, None], np.arange(5001) % 2
    model = gt.train(x, y, algorithm=algorithm)
    assert model.fitted.depth == 5000
    model.save(tmp_path / "chain.json")
    for copy in (gt.load(tmp_path / "chain.json"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict(x), y)
    assert "Shown to depth" in str(model)
    text = model.export("text")
    assert text.count("\n") + 1 == 10_000
    assert "[5000] " in text
    assert len(text) < 250 * 10_000


def document(algorithm="cart"):
    return json.loads(encode(train(*mixed_table(0), algorithm).fitted))


def refusal(content):
    with pytest.raises(gt.DataError) as caught:
        decode(content if isinstance(content, bytes) else json.dumps(content).encode())
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2", b"[]", b"{}", b"\x80\x04K", b"[" * 10**5])
def test_other_files_are_not_models(content):
    assert "not a gaintree model" in refusal(content)


def test_a_newer_version_asks_for_an_upgrade_whatever_else_it_holds():
    assert "Upgrade" in refusal({"format": "gaintree model", "version": VERSION + 1, "new": 1})


def test_a_cycle_is_refused():
    saved = json.loads(encode(gt.train({"x": [0, 1]}, [0, 1], algorithm="cart").fitted))
    saved["trees"][0]["test"] = [0, 1, 0]  # node 1 would be its own child
    assert "back up the tree" in refusal(saved)


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("column", 4, "names no column"),
        ("column", -1, "names no column"),
        ("column", 2**70, "damaged"),
        ("test", 9, "damaged"),
        ("n_children", 3, "do not fit"),
        ("blank_branch", 2, "do not suit"),
        ("blank_branch", -1, "do not suit"),
        ("subset_code", 99, "names no value"),
        ("subset_branch", 2, "names no branch"),
        ("subset_size", 0, "wrong size"),
        ("counts", -0.5, "negative"),
        ("counts", 1e308, "too large"),
        ("counts", -1e12, "negative"),
        ("threshold", None, "damaged"),
    ],
)
def test_a_bad_entry_is_refused(field, value, reason):
    saved = document()
    saved["trees"][0][field][0] = value
    assert reason in refusal(saved)


@pytest.mark.parametrize("limit", ["MAX_MODEL_BYTES", "MAX_MODEL_COUNTS"])
def test_what_is_past_a_limit_is_neither_read_nor_written(limit, tmp_path, monkeypatch):
    model = train(*mixed_table(0), "cart")
    model.save(tmp_path / "model.json")
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(gt.DataError, match="limit"):
        gt.load(tmp_path / "model.json")
    with pytest.raises(gt.DataError, match="limit"):
        model.save(tmp_path / "other.json")


def damaged(saved, draw):
    """The file with an entry changed, dropped or swapped, or with its bytes spoiled."""
    saved, places, stack = json.loads(saved), [], []
    stack.append(saved)
    while stack:
        holder = stack.pop()
        keys = list(holder) if isinstance(holder, dict) else list(range(len(holder)))
        places += [(holder, key) for key in draw.sample(keys, min(len(keys), 12))]
        stack += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    holder, key = draw.choice(places)
    odd = [-1, -2, 0, 1, 2, 3, 4, 0.5, 1e-320, 1e99, 2**31, 2**63 - 1, -(2**63), None, "", [], {}]
    words = ["nominal", "numeric", "integer", "date", "ns", "id3", "c45", "cart", "forest", "inf"]
    way = draw.randrange(10)
    if way < 6:
        holder[key] = draw.choice(words if isinstance(holder[key], str) else odd)
    elif way == 6:
        del holder[key]
    elif way == 7 and isinstance(holder, list):
        holder[key], holder[0] = holder[0], holder[key]
    content = bytearray(json.dumps(saved).encode())
    if way > 7:
        at = draw.randrange(len(content))
        content[at : at + draw.choice([1, 5, len(content)])] = draw.randbytes(1)
    return bytes(content)


@each_algorithm
@pytest.mark.filterwarnings("error")
def test_a_damaged_file_is_refused_or_is_a_sound_model(algorithm, caplog):
    caplog.set_level(logging.ERROR, "gaintree")
    saved, draw, n_refused = json.dumps(document(algorithm)), random.Random(algorithm), 0
    rows, _ = mixed_table(1, 20)
    for _ in range(400):
        try:
            model = gt.Model(decode(damaged(saved, draw)))
            trees = model.fitted.trees if isinstance(model.fitted, Forest) else [model.fitted]
            for tree in trees:
                assert sorted(node for node, _ in tree.walk()) == list(range(tree.n_nodes))
            assert str(model)
            assert model.export("text")
            np.testing.assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
        except gt.DataError:
            n_refused += 1
    assert 150 < n_refused < 400
