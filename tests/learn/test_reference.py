"""The kernels against the plain learners, on random tables."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.model.tree import LEAF, MISSING, SUBSET, THRESHOLD
from tests.learn import reference
from tests.learn.reference_gaintree import gaintree
from tests.learn.tables import examples_of, plain_rows, random_examples

SEEDS = range(150)


def problem(seed, **shape):
    examples = random_examples(seed, **shape)
    sizes = [len(attribute.values) or None for attribute in examples.schema.attributes]
    return examples, (plain_rows(examples), sizes, examples.n_classes)


def assert_same(tree, node, expected):
    np.testing.assert_allclose(tree.counts[node], expected.counts, atol=1e-9)
    assert tree.column[node] == (-1 if expected.column is None else expected.column)
    assert (tree.cut(node) if tree.test[node] == THRESHOLD else None) == expected.threshold
    for child, expected_child in zip(tree.children(node), expected.children, strict=True):
        assert_same(tree, child, expected_child)


@pytest.mark.parametrize("seed", SEEDS)
def test_id3_is_the_plain_id3(seed):
    examples, plain = problem(seed)
    assert_same(fit(examples, Options("id3")), 0, reference.id3(*plain))


@pytest.mark.parametrize("seed", SEEDS)
def test_c45_is_the_plain_c45(seed):
    examples, plain = problem(seed, rows=400 if seed % 10 == 0 else None)
    min_leaf, prune = 1 + seed % 3, seed % 4 > 0
    tree = fit(examples, Options("c45", min_samples_leaf=min_leaf, prune=prune))
    assert_same(tree, 0, reference.C45(*plain, min_leaf).tree(prune))


@pytest.mark.parametrize("seed", range(20))
def test_nodes_that_hold_few_of_many_classes_are_split_as_any_other(seed):
    few, random = random_examples(seed, rows=250), np.random.default_rng(seed)
    labels = few.labels * 8 + random.integers(0, 8, 250)
    examples = examples_of(few.features.columns, labels, few.weights, 40)
    sizes = [len(attribute.values) or None for attribute in examples.schema.attributes]
    plain = plain_rows(examples), sizes, 40
    assert_same(fit(examples, Options("id3")), 0, reference.id3(*plain))
    assert_same(fit(examples, Options("c45")), 0, reference.C45(*plain, 2).tree(True))


@pytest.mark.parametrize("seed", range(100))
def test_gaintree_is_the_plain_gaintree(seed):
    examples, plain = problem(seed, rows=300 if seed % 4 == 0 else None)
    # With these weights no two tests tie, so none is chosen by the order in which they are tried.
    examples = replace(
        examples, weights=np.random.default_rng(seed).uniform(0.5, 2, examples.n_rows)
    )
    tree, expected = fit(examples, Options()), gaintree(plain_rows(examples), *plain[1:])
    ours = np.hstack([tree.counts, tree.value])[tree.test == LEAF]
    theirs = [leaf.counts + leaf.value for leaf in reference.leaves(expected)]
    np.testing.assert_allclose(
        *(sorted(np.round(each, 9).tolist()) for each in (ours, theirs)), atol=1e-7
    )


def branch_of(tree, node, value):
    if value is None:
        return tree.blank_branch[node]
    if tree.test[node] == SUBSET:
        return int(value in tree.subset(node, 1))
    return 0 if tree.test[node] == MISSING else int(value > tree.cut(node))


@pytest.mark.parametrize("seed", SEEDS)
def test_each_cart_split_is_a_best_one_on_the_first_best_column(seed):
    examples, (rows, sizes, n_classes) = problem(seed)
    criterion, min_leaf = ("gini", "entropy")[seed % 2], (1, 1, 2, 7)[seed // 2 % 4]
    tree = fit(examples, Options("cart", criterion=criterion, min_samples_leaf=min_leaf))

    def gain(parts):
        return reference.gain(parts, n_classes, getattr(reference, criterion))

    stack = [(0, rows)]
    while stack:
        node, rows = stack.pop()
        np.testing.assert_allclose(tree.counts[node], reference.class_counts(rows, n_classes))
        splits = [
            (j, gain(parts))
            for j, size in enumerate(sizes)
            for parts in reference.binary_splits(rows, j, size, min_leaf if min_leaf > 1 else 0)
        ]
        if tree.test[node] == LEAF:
            assert not splits or np.count_nonzero(tree.counts[node]) == 1
            continue
        j, best = reference.first_best(splits, lambda split: split[1])
        parts = [[r for r in rows if branch_of(tree, node, r[0][j]) == b] for b in (0, 1)]
        assert tree.column[node] == j
        assert gain(parts) == pytest.approx(best, abs=1e-9)
        stack.extend(zip(tree.children(node), parts, strict=True))


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("seed", range(4))
def test_a_thin_table_of_many_classes_gives_the_best_head_of_any_order(criterion, seed):
    random = np.random.default_rng(seed)
    codes, weights = random.integers(40, size=300), random.uniform(0.2, 1.8, 300)
    labels = np.where(random.random(300) < 0.8, codes % 25, random.integers(25, size=300))
    examples = examples_of([codes], labels, weights)
    rows, impurity = plain_rows(examples), getattr(reference, criterion)
    groups = [group for code in range(40) if (group := [r for r in rows if r[0][0] == code])]

    def gain(left, right):
        return reference.gain([list(chain(*left)), list(chain(*right))], 25, impurity)

    best = 0
    for label in set(labels.tolist()):
        shares = [reference.class_counts(g, 25)[label] / reference.weight(g) for g in groups]
        order = [groups[i] for i in np.argsort(shares, kind="stable")]
        best = max(best, *(gain(order[:n], order[n:]) for n in range(1, len(order))))
    tree = fit(examples, Options("cart", criterion=criterion, max_depth=1))
    sides = ([g for g in groups if g[0][0][0] in tree.subset(0, b)] for b in (0, 1))
    assert gain(*sides) == pytest.approx(best, abs=1e-9)
