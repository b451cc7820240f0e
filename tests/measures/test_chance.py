import itertools

import numpy as np
import pytest
from scipy import stats

from gaintree.measures.chance import beats_chance, shuffle_tests, stirling_rest
from gaintree.measures.chi_square import chi_square_tail
from gaintree.measures.gain import information_gain
from gaintree.measures.shuffling import Margins, shuffled_gain
from gaintree.measures.uneven import uneven_expected_gain


def shuffle_test(counts):
    """The test of one table of whole counts, (branches, classes)."""
    sizes, repeats = np.unique(counts.sum(axis=1)[counts.any(axis=1)], return_counts=True)
    margins = Margins(np.zeros(len(sizes), np.intp), sizes, repeats.astype(np.float64))
    rest = stirling_rest(counts).sum()[None]
    return shuffle_tests(information_gain(counts[None]), rest, margins, counts.sum(axis=0))


def margins_of(*tables):
    parts = [np.unique(sizes, return_counts=True) for sizes in tables]
    table = np.repeat(np.arange(len(parts)), [len(size) for size, _ in parts])
    return Margins(table, *(np.concatenate(part) * 1.0 for part in zip(*parts, strict=True)))


def shuffles(sizes, classes, count):
    return stats.random_table(sizes, classes, seed=0).rvs(count) * 1.0


@pytest.mark.parametrize(
    ("sizes", "classes"),
    [([3, 2, 3], [5, 3]), ([7, 1], [4, 3, 1]), ([2, 2, 2, 1, 1], [3, 3, 2]), ([4, 4], [6, 2])],
)
def test_mean_and_variance_are_those_of_every_shuffle(sizes, classes):
    values, labels = (np.repeat(np.arange(len(n)), n) for n in (sizes, classes))
    orders = np.array(list(set(itertools.permutations(labels))))
    gains = information_gain(np.eye(len(sizes))[values].T @ np.eye(len(classes))[orders])
    mean, variance = shuffled_gain(margins_of(sizes), np.array(classes, float))
    assert mean == pytest.approx([gains.mean()], abs=1e-12)
    assert variance == pytest.approx([gains.var()], rel=1e-6)


@pytest.mark.parametrize(
    ("sizes", "classes"),
    [
        ([75] * 8, [300, 300]),
        ([1, 9_999], [9_000, 990, 10]),
        ([40, 700, 9_260], [500] * 20),
        ([73, 2, 5], [40, 40]),
        ([30_000, 20_000], [49_900, 100]),
    ],
)
def test_the_mean_is_the_hypergeometric_one_for_small_and_large_counts(sizes, classes):
    n, nats = sum(sizes), 0
    for a, b in itertools.product(sizes, classes):
        count = np.arange(1, min(a, b) + 1)
        chance = np.exp(stats.hypergeom.logpmf(count, n, a, b))
        nats += chance @ (count * np.log(count * n / a / b) - count + a * b / n)
        nats += stats.hypergeom.pmf(0, n, a, b) * a * b / n
    mean, _ = shuffled_gain(margins_of(sizes), np.array(classes, float))
    assert mean == pytest.approx([nats / n / np.log(2)], abs=1e-9)


def test_tables_give_together_what_they_give_alone():
    tables, classes = [[5, 95], [50, 50], [100], [95, 5], [1] * 100, [20, 30, 50]], [60.0, 0, 40]
    alone = [shuffled_gain(margins_of(sizes), np.array(classes)) for sizes in tables]
    together = shuffled_gain(margins_of(*tables), np.array(classes))
    np.testing.assert_allclose(together, np.hstack(alone), atol=1e-12)


HARD_MARGINS = {
    "a third as many values as rows": ([1, 2, 3, 4, 5] * 8, [60, 60]),
    "and a rare class": ([1, 2, 3, 4, 5] * 8, [116, 4]),
    "nearly unique": ([1] * 56 + [2, 2], [58, 2]),
    "a word in two rows": ([2, 9_998], [1_000] * 10),
    "a word in three rows": ([3, 9_997], [500] * 20),
    "a rare word and a rare class": ([10, 9_990], [9_900, 100]),
    "many classes": ([25] * 4, [5] * 20),
    "large counts": ([3_000, 5_000, 2_000], [4_000, 6_000]),
}


@pytest.mark.parametrize(("sizes", "classes"), HARD_MARGINS.values(), ids=HARD_MARGINS)
def test_false_alarms_keep_to_their_level_far_into_the_tail(sizes, classes):
    counts = shuffles(sizes, classes, 20_000)
    gains, rest = information_gain(counts), stirling_rest(counts).sum(axis=(1, 2))
    one = margins_of(sizes)
    table = np.arange(len(counts)).repeat(len(one.size))
    margins = Margins(table, np.tile(one.size, len(counts)), np.tile(one.repeats, len(counts)))
    test = shuffle_tests(gains, rest, margins, np.array(classes, float))
    assert test.deviation[0] == pytest.approx(gains.std(), rel=0.05)
    for level in (0.05, 0.01, 0.001):
        assert (test.p_value < level).mean() <= 1.4 * level


def test_large_counts_get_the_plain_g_test():
    counts = np.array([[5_200.0, 4_800], [4_900, 5_100], [5_050, 4_950]])
    plain = stats.chi2_contingency(counts, lambda_="log-likelihood")
    assert shuffle_test(counts).p_value == pytest.approx([plain.pvalue], rel=0.01)
    assert shuffle_test(counts * 1e9).freedom == pytest.approx([2])


@pytest.mark.parametrize("counts", [[[3, 4]], [[3, 0], [4, 0]], [[1, 0], [0, 1]] * 40, [[1]]])
def test_a_gain_that_shuffling_cannot_change_has_p_1(counts):
    assert shuffle_test(np.array(counts, float)).p_value == pytest.approx([1])


def test_chi_square_tail_is_scipy_s():
    rng = np.random.default_rng(0)
    freedom = np.exp(rng.uniform(-12, 14, 2_000))
    statistic = np.maximum(freedom + np.sqrt(2 * freedom) * rng.uniform(-3, 6, 2_000), 0)
    statistic += rng.uniform(0, 20, 2_000)
    error = np.abs(chi_square_tail(statistic, freedom) / stats.chi2.sf(statistic, freedom) - 1)
    assert error[freedom < 4_000].max() < 1e-7
    assert error.max() < 0.01


def test_holm_stops_at_the_first_p_value_that_fails():
    assert beats_chance(np.array([0.02, 0.001, 0.6])).tolist() == [True, True, False]
    assert beats_chance(np.array([0.03, 0.001, 0.04])).tolist() == [False, True, False]


@pytest.mark.parametrize("size", [1, 3, 20, 300])
@pytest.mark.parametrize("kind", ["by class", "survey"])
def test_uneven_weights_expect_what_shuffling_the_column_gives(size, kind):
    rng = np.random.default_rng(0)
    labels, values = np.repeat([0, 1], [570, 30]), np.arange(600) // size
    weights = np.array([0.5, 9.5])[labels] if kind == "by class" else rng.lognormal(0, 0.7, 600)
    cells = [rng.permutation(values) * 2 + labels for _ in range(2_000)]
    counts = np.array([np.bincount(c, weights, 1_200 // size) for c in cells])
    gains = information_gain(counts.reshape(len(cells), -1, 2))
    by_class = (np.bincount(labels, weights**power) for power in range(3))
    expected = uneven_expected_gain(margins_of(np.bincount(values)), *by_class)
    assert abs(expected[0] - gains.mean()) <= 0.4 * gains.std() + 1e-12
