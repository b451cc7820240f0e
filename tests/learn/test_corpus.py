"""Against Weka's trees on public data sets."""

import re

import numpy as np
import pytest

from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.model.predict import Predictor
from gaintree.render.tree_text import j48
from gaintree.table.read import read_table
from tests.preparing import prepare
from tests.support import CORPUS_NAMES, corpus_file, expected

# Its first column moves in steps of 1e-5, which J48 cannot cut between and we can.
SAME_AS_J48 = [name for name in CORPUS_NAMES if name != "glass"]
WEIGHTS = re.compile(r"\(([\d.]+)(?:/([\d.]+))?\)$", re.MULTILINE)


def corpus_examples(name):
    """With ID columns left in, as Weka has them."""
    table = read_table(corpus_file(name))
    return prepare(table, table.names[-1], keep=table.names[:-1])


def assert_same_text(ours, theirs):
    """The order of additions can tip a printed weight by 0.01."""
    assert WEIGHTS.sub("", ours.strip()) == WEIGHTS.sub("", theirs.strip())
    mine, other = ([[float(x or 0) for x in m] for m in WEIGHTS.findall(t)] for t in (ours, theirs))
    np.testing.assert_allclose(mine, other, rtol=0, atol=0.0101)


@pytest.mark.parametrize("name", SAME_AS_J48)
def test_c45_gives_the_pruned_tree_and_probabilities_of_j48(name):
    examples, weka = corpus_examples(name), expected(name)["j48"]
    tree = fit(examples, Options("c45"))
    assert_same_text(j48(tree), weka["tree"])
    predictor = Predictor(tree)
    probabilities = predictor.probabilities(examples.features)
    np.testing.assert_allclose(probabilities[:20], weka["probabilities"], rtol=0, atol=1e-9)
    assert (predictor.classes(examples.features) != examples.labels).sum() == weka[
        "training_errors"
    ]


@pytest.mark.parametrize("name", SAME_AS_J48)
def test_c45_gives_the_unpruned_tree_of_j48(name):
    weka = expected(name)["j48_unpruned"]
    tree = fit(corpus_examples(name), Options("c45", prune=False))
    assert (tree.n_nodes, tree.n_leaves) == (weka["size"], weka["leaves"])
    if "tree" in weka:
        assert_same_text(j48(tree), weka["tree"])


@pytest.mark.parametrize("name", [name for name in CORPUS_NAMES if name == "glass"])
def test_c45_cuts_between_values_that_j48_cannot(name):
    assert fit(corpus_examples(name), Options("c45")).n_nodes == 51


@pytest.mark.parametrize("name", [name for name in CORPUS_NAMES if expected(name).get("id3")])
def test_id3_makes_the_splits_of_wekas_id3(name):
    tree = fit(corpus_examples(name), Options("id3"))
    ours = [line.partition(": ")[0].replace("|   ", "|  ") for line in j48(tree).splitlines()]
    assert ours == [line.partition(": ")[0] for line in expected(name)["id3"]["tree"].splitlines()]
