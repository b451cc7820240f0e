"""What exercises ask of a tree: a fixed root, splits by error, and reduced-error pruning."""

from dataclasses import replace

import numpy as np
import pytest

import gaintree as gt
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.model.predict import Predictor
from gaintree.model.tree import SHARED, STOPS, Tree, most_probable
from tests.command import gaintree
from tests.learn import reference
from tests.learn.tables import assert_same_tree, examples_of, plain_rows, random_examples
from tests.learn.test_reference import branch_of

TENNIS = "example:play_tennis"
UNPRUNED = {"id3": {}, "cart": {}, "c45": {"prune": False}, "gaintree": {"prune": False}}
each_algorithm = pytest.mark.parametrize("algorithm", UNPRUNED)


def answer(tree, leaves, values, node=0):
    """A row's probabilities, with these nodes taken as leaves."""
    if node in leaves or not tree.n_children[node]:
        return tree.value[node]
    value, children = values[tree.column[node]], tree.children(node)
    by_value = value is not None and tree.family.multiway and tree.attribute(node).is_nominal
    is_listed = not tree.attribute(node).is_nominal or value in (
        *tree.subset(node, 0),
        *tree.subset(node, 1),
    )
    branch = value if by_value else branch_of(tree, node, value if is_listed else None)
    if branch == SHARED:
        return sum(tree.share[c] * answer(tree, leaves, values, c) for c in children)
    return tree.value[node] if branch == STOPS else answer(tree, leaves, values, children[branch])


def errors(tree, leaves, rows):
    answers = np.array([answer(tree, leaves, values) for values, _, _ in rows])
    said = most_probable(answers, tree.tie)
    return sum(w for (_, label, w), guess in zip(rows, said, strict=True) if guess != label)


def plainly_pruned(tree, rows, leaves, node=0):
    """Each try is judged by predicting every row afresh."""
    for child in tree.children(node):
        plainly_pruned(tree, rows, leaves, child)
    if tree.n_children[node] and (
        errors(tree, leaves | {node}, rows) <= errors(tree, leaves, rows) + 1e-9
    ):
        leaves.add(node)
    return leaves


def shape(tree, leaves=(), node=0):
    children = () if node in leaves else tree.children(node)
    return round(tree.weight[node], 6), [shape(tree, leaves, child) for child in children]


@each_algorithm
@pytest.mark.parametrize("seed", range(25))
def test_reduced_error_pruning_is_the_plain_one_and_never_errs_more(algorithm, seed):
    examples = random_examples(seed, rows=90)
    learned, held = examples.take(np.arange(55)), examples.take(np.arange(55, 90))
    grown, rows = fit(learned, Options(algorithm, **UNPRUNED[algorithm])), plain_rows(held)
    pruned = fit(learned, Options(algorithm, prune_on=held))
    assert shape(pruned) == shape(grown, plainly_pruned(grown, rows, set()))
    before, after = (
        held.row_weights @ (Predictor(tree).classes(held.features) != held.labels)
        for tree in (grown, pruned)
    )
    assert after <= before + 1e-9


@each_algorithm
def test_a_tie_prunes_to_the_first_class(algorithm, tmp_path):
    (tmp_path / "v.csv").write_text("x,y\na,N\nb,N\n")
    options = "-a", algorithm, "--prune-on", tmp_path / "v.csv"
    out = gaintree("train", "-", *options, stdin="x,y\na,Y\na,Y\nb,N\nb,N\n").out
    assert "Every row: N" in out


def test_a_quantity_is_pruned_by_squared_error():
    random = np.random.default_rng(0)
    x = random.random((400, 2))
    y = 3.0 * (x[:, 0] > 0.5) + random.normal(size=400)
    models = [
        gt.train(x[:200], y[:200], algorithm="cart", prune_on=held)
        for held in (None, (x[200:], y[200:]))
    ]
    before, after = (((model.predict(x[200:]) - y[200:]) ** 2).mean() for model in models)
    assert after < 0.7 * before
    assert models[1].n_leaves < models[0].n_leaves / 3


def test_a_bad_table_to_prune_on_is_named():
    with pytest.raises(gt.DataError, match="table to prune on"):
        gt.train(TENNIS, prune_on={"Wind": ["Weak"]})
    with pytest.raises(gt.UsageError, match="not of forest"):
        gt.train(TENNIS, algorithm="forest", prune_on=TENNIS)


@pytest.mark.parametrize(
    "options",
    [
        *({"algorithm": algorithm} for algorithm in UNPRUNED),
        {"algorithm": "cart", "ccp_alpha": 1},
        {"max_leaf_nodes": 2},
        {"algorithm": "id3", "prune_on": {"Temperature": ["Hot"], "Outlook": ["Rain"]}},
    ],
    ids=str,
)
def test_no_pruning_takes_a_fixed_root_away(options):
    if "prune_on" in options:
        rest = {"Humidity": ["High"], "Wind": ["Weak"], "PlayTennis": ["Yes"]}
        options = options | {"prune_on": options["prune_on"] | rest}
    tree = gt.train(TENNIS, root="Temperature", **options).fitted
    assert tree.attribute(0).name == "Temperature"


@pytest.mark.parametrize("seed", range(20))
def test_fixing_the_root_that_would_win_changes_nothing(seed):
    examples = random_examples(seed)
    for options in (Options("id3"), Options("cart")):
        if (tree := fit(examples, options)).n_nodes > 1:
            assert_same_tree(tree, fit(examples, replace(options, root=tree.attribute(0).name)))


def test_a_streamed_table_gets_the_same_root(tmp_path):
    x = np.random.default_rng(0).integers(0, 4, (30_000, 2))
    (path := tmp_path / "t.csv").write_text("a,b,y\n" + "".join(f"{a},{b},{a % 2}\n" for a, b in x))
    whole, streamed = (gt.train(path, root="b", memory=memory) for memory in (None, "100KB"))
    assert whole.fitted.attribute(0).name == "b"
    assert whole.export("text") == streamed.export("text")


@pytest.mark.parametrize(
    ("root", "said"), [("y", "is the target"), ("xx", "no column"), ("k", "cannot be the root")]
)
def test_a_root_that_cannot_be_one_is_refused(root, said):
    with pytest.raises(gt.DataError, match=said):
        gt.train({"x": list("aabb"), "k": list("cccc"), "y": list("NNYY")}, root=root)


def error_rate(counts):
    return 1 - max(counts) / sum(counts)


@pytest.mark.parametrize("seed", range(60))
def test_cart_by_error_takes_a_split_with_the_fewest_errors(seed):
    examples = random_examples(seed, rows=200 if seed % 5 == 0 else None)
    if seed % 10 == 0:  # many classes have a scan of their own
        columns = examples.features.columns
        examples = examples_of(columns, (examples.labels * 7 + np.arange(200) // 20) % 15)
    tree, rows = (
        fit(examples, Options("cart", criterion="error", max_depth=1)),
        plain_rows(examples),
    )
    assert isinstance(tree, Tree)
    gains = [
        reference.gain(parts, examples.n_classes, error_rate)
        for j, attribute in enumerate(examples.schema.attributes)
        for parts in reference.binary_splits(rows, j, len(attribute.values), 0)
    ]
    saved = tree.counts[1:].max(axis=1).sum() - tree.counts[0].max()
    assert saved / tree.weight[0] == pytest.approx(max(gains), abs=1e-9)
