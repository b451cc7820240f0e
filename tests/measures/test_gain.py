import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn.metrics import mutual_info_score

from gaintree.measures import gain
from gaintree.measures.impurity import entropy
from gaintree.measures.splits import Splits

tables = arrays(
    np.int64, st.tuples(st.integers(2, 6), st.integers(1, 4)), elements=st.integers(0, 9)
)
seeded = settings(derandomize=True, deadline=None, max_examples=60)


@seeded
@given(tables.filter(np.any))
def test_measures_agree_with_scipy_and_scikit_learn(counts):
    assert entropy(counts.sum(0)) == pytest.approx(stats.entropy(counts.sum(0), base=2))
    nats = mutual_info_score(None, None, contingency=counts)
    assert gain.information_gain(counts) == pytest.approx(nats / np.log(2), abs=1e-12)


@seeded
@given(tables.filter(np.any))
def test_a_list_of_tallies_scores_as_the_array_does(table):
    counts, blank, classes = table[1:] * 1.0, table[:1] * 1.0, table.sum(0) * 1.0
    branch, label = np.nonzero(counts)
    split, repeats = np.zeros(len(counts), int), np.ones(len(counts))
    listed = Splits(classes, blank, split, repeats, branch, counts[branch, label], label)
    for splits in (listed, Splits.of_array(counts.T[..., None], blank, classes)):
        for name in ("information_gain", "gini_gain", "split_information"):
            expected = getattr(gain, name)(counts, blank.sum())
            assert getattr(splits, name) == pytest.approx([expected], abs=1e-12)


def test_branches_in_proportion_gain_exactly_nothing():
    rng = np.random.default_rng(0)
    counts = rng.random((500, 7, 1)) * rng.random((500, 1, 5))
    for measure in (gain.information_gain, gain.gini_gain, gain.gain_ratio):
        assert not measure(counts).any()
        assert not np.signbit(measure(counts)).any()
