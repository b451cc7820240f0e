"""What the default learner promises."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gaintree as gt
from benchmarks import accuracy
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.measures.impurity import entropy
from gaintree.model.predict import Predictor
from gaintree.table.thresholds import roundest
from tests.learn.tables import examples_of, random_examples
from tests.support import CORPUS, needs_corpus


@pytest.fixture(scope="module")
def sets():
    return list(accuracy.data_sets(CORPUS))


@pytest.fixture(scope="module")
def scores(sets):
    return accuracy.means(sets, Options())


@needs_corpus
def test_it_beats_j48_with_fewer_leaves_and_better_probabilities(sets, scores):
    assert scores[0] >= accuracy.wekas_accuracy(sets, "j48") + 0.007
    assert accuracy.leaves_beside_j48(sets, Options()) <= 0.75
    assert scores[1] < 0.399


@needs_corpus
def test_an_id_a_code_and_a_date_of_noise_cost_it_little(sets, scores):
    noisy = [accuracy.with_noise(data) for data in sets]
    assert accuracy.means(noisy, Options())[0] > scores[0] - 0.005


def rare_positives(seed, rows):
    random = np.random.default_rng(seed)
    x = random.random((6, rows))
    signal = (x[0] > 0.85) & (x[1] < 0.15)
    return examples_of(x, (random.random(rows) < np.where(signal, 0.8, 0.002)) * 1), signal


@pytest.mark.parametrize("rows", [1_000, 20_000])
@pytest.mark.parametrize("seed", range(5))
def test_it_finds_a_clear_signal_for_one_row_in_fifty(seed, rows):
    tree = fit(rare_positives(seed, rows)[0], Options())
    fresh, signal = rare_positives(100 + seed, 20_000)
    predicted = Predictor(tree).classes(fresh.features) == 1
    assert predicted[signal].mean() > 0.6
    assert signal[predicted].mean() > 0.6


@pytest.mark.parametrize("n_classes", [2, 3, 5, 10, 40])
def test_it_grows_next_to_nothing_on_noise(n_classes):
    random = np.random.default_rng(n_classes)
    columns = [*random.random((5, 2_000)), *random.integers(0, [[2], [10], [700]], (3, 2_000))]
    labels = random.integers(0, n_classes, 2_000)
    assert fit(examples_of(columns, labels), Options()).n_leaves <= 4


def test_many_classes_are_peeled_off_one_by_one():
    labels = np.repeat(np.arange(100), 10)
    assert fit(examples_of(np.eye(100)[:, labels], labels), Options()).n_leaves == 100


def test_a_small_leaf_leans_towards_its_parent():
    model = gt.train({"x": list("aaaaaabbbbbb"), "y": list("NNNNNNYYYYYY")}, "y")
    # The split saves 12 bits, of which chance could give 0.55 * 1.
    rows = round(2 + 3 * 0.55 / (12 - 0.55), 2)
    assert model.predict_proba({"x": ["a"]})[0, 1] == pytest.approx(rows / 2 / (6 + rows))


def bits(tree):
    return entropy(tree.counts) * tree.weight


def prunings(tree, node):
    """Every way to cut a subtree, as lists of leaves."""
    yield [node]
    if tree.n_children[node]:
        for left, right in itertools.product(*(prunings(tree, c) for c in tree.children(node))):
            yield left + right


@pytest.mark.parametrize("seed", range(20))
def test_a_limit_on_leaves_gives_the_best_part_of_the_tree(seed):
    examples, limit = random_examples(seed, rows=600), 2 + seed % 4
    whole = fit(examples, Options(max_depth=4, prune=False))
    small = fit(examples, Options(max_depth=4, prune=False, max_leaf_nodes=limit))
    best = min(bits(whole)[cut].sum() for cut in prunings(whole, 0) if len(cut) <= limit)
    assert small.n_leaves <= limit
    assert bits(small)[small.n_children == 0].sum() == pytest.approx(best)


def test_two_groups_of_one_answer_stay_apart_if_their_rates_differ():
    y = ["bad"] * 8 + ["ok"] * 792 + ["bad"] * 80 + ["ok"] * 120
    model = gt.train({"segment": ["A"] * 800 + ["B"] * 200}, y)
    assert model.predict_proba({"segment": ["A", "B"]})[:, 0] == pytest.approx(
        [0.01, 0.4], abs=0.01
    )
    assert "segment = B: ok (200 rows, 40% bad)" in str(model)


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "share"), [(100, 5, 0.5), (1_000, 20, 0.5), (3_000, 10, 0.05)]
)
def test_noise_gives_one_leaf_with_its_reason(n_rows, n_columns, share):
    models = []
    for random in map(np.random.default_rng, range(60)):
        table = {f"x{j}": random.normal(size=n_rows) for j in range(n_columns)}
        table |= {f"c{k}": random.integers(k, size=n_rows).astype(str) for k in (2, 5, 30)}
        models.append(gt.train(table, random.random(n_rows) < share))
    single = [model for model in models if model.n_leaves == 1]
    assert len(single) >= 54
    assert all("The tree is one leaf: " in str(model) for model in single)


def test_codes_that_a_few_rows_share_are_not_memorised():
    random = np.random.default_rng(0)
    party = np.arange(600).repeat(random.integers(1, 5, 600))
    first = (random.random(600) < 0.3)[party]
    y = (random.random(600)[party] < np.where(first, 0.7, 0.35)) ^ (
        random.random(len(party)) < 0.05
    )
    table = {"ticket": [f"T{code}" for code in party], "first": first}
    assert gt.evaluate(table, y).log_loss < np.log(2) * gt.entropy(y)
    assert "ticket" not in gt.train(table, y).export("text")


def test_having_any_rare_value_can_tell_although_none_does():
    cabin = [f"C{i}" if i < 150 else None for i in range(600)]
    model = gt.train({"cabin": cabin}, [i < 120 or i % 9 == 0 for i in range(600)])
    assert "cabin is not missing: True" in str(model)
    assert model.predict({"cabin": ["new", None]}).tolist() == [True, False]


@pytest.mark.parametrize("algorithm", ["gaintree", "cart", "forest"])
@pytest.mark.parametrize("by_type", [True, False])
def test_ordered_categories_split_into_runs(algorithm, by_type):
    order = ["Low", "Medium", "High", "Top"]
    size = pd.Categorical(order * 50, order, ordered=True) if by_type else order * 50
    ordinal = None if by_type else {"size": order}
    model = gt.train(
        pd.DataFrame({"size": size}), list("YNYN") * 50, algorithm=algorithm, ordinal=ordinal
    )
    assert model.predict({"size": order}).tolist() == list("YNYN")
    for tree in model.fitted.members:
        for node in np.flatnonzero(tree.n_children):
            assert tree.subset(node, 0) + tree.subset(node, 1) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("low", "high", "shown"),
    [
        (1472.4831, 1473.4999, "x <= 1473:"),
        (1.9, 3.0, "x <= 2.5:"),
        (3, 4, "x <= 3.5:"),
        (0, 1, "x = 0:"),
        (-3, 7, "x <= 0:"),
    ],
)
def test_a_threshold_is_a_round_number(low, high, shown):
    assert gt.train({"x": [low, high] * 20}, list("ab") * 20).export("text").startswith(shown)


def test_a_date_is_cut_at_a_round_date():
    days = np.array(["2020-11-03", "2021-02-20"] * 20, "M8[D]")
    assert "x <= 2020-12-31:" in str(gt.train({"x": days}, list("ab") * 20))


@settings(derandomize=True, deadline=None)
@given(
    st.sets(st.floats(allow_nan=False), min_size=2, max_size=2)
    | st.sets(st.integers(1 - 2**63, 2**63 - 1), min_size=2, max_size=2)
)
def test_a_round_threshold_parts_its_two_values(ends):
    low, high = np.array(sorted(ends))[:, None]
    assert low <= roundest(low, high) < high


def test_why_does_not_call_another_number_0_or_1():
    model = gt.train({"x": [0, 1] * 20}, list("ab") * 20)
    usual, other = model.why({"x": [1, 7]})
    assert usual.startswith("x is 1, so b")
    assert other.startswith("x is not 0 or 1 (taken as 1), so b")
