"""C4.5 leaves out splits that pruning would undo. A fit with its working leaves out none."""

import numpy as np
import pytest

from gaintree.learn import fit as fitting
from gaintree.learn.fit import fit, fit_with_working
from gaintree.learn.options import Options
from tests.learn.tables import assert_same_tree, examples_of


def with_blanks(seed):
    random = np.random.default_rng(seed)
    n, n_classes = int(random.integers(30, 900)), int(random.choice([2, 2, 3, 12]))
    codes = [random.integers(size, size=n) for size in random.choice([2, 3, 8, 25], 5)]
    numbers = random.normal(size=(2, n)).round(1)
    labels = np.where(codes[0] % 2 + numbers[0] > 1, 0, 1)
    labels = np.where(random.random(n) < 0.1, random.integers(n_classes, size=n), labels)
    blank = random.random((7, n)) < random.choice([0.05, 0.3])
    columns = [*np.where(blank[:5], -1, codes), *np.where(blank[5:], np.nan, numbers)]
    weights = random.lognormal(size=n) if seed % 3 == 0 else None
    options = Options(
        "c45",
        confidence=float(random.choice([0.5, 0.25, 0.25, 0.05, 0.01])),
        min_samples_leaf=int(random.choice([1, 2, 2, 5])),
    )
    return examples_of(columns, labels, weights, n_classes), options


@pytest.mark.parametrize("seed", range(60))
def test_the_tree_is_the_same(seed):
    examples, options = with_blanks(seed)
    assert_same_tree(fit(examples, options), fit_with_working(examples, options).tree, 1e-9)


def test_fewer_nodes_are_grown_unless_a_collapse_is_in_doubt(monkeypatch):
    sizes, grow = [], fitting.grow

    def counted(*arguments, **keywords):
        sizes.append(len((draft := grow(*arguments, **keywords)).nodes))
        return draft

    monkeypatch.setattr(fitting, "grow", counted)
    fit(*with_blanks(2))
    fit_with_working(*with_blanks(2))
    hasty, whole = sizes
    assert hasty < whole
    sizes.clear()
    assert_same_tree(fit(*with_blanks(2454)), fit_with_working(*with_blanks(2454)).tree, 1e-9)
    assert sizes[1] == sizes[2]
