import numpy as np
import pytest

from gaintree.count.kernels.tallies import MAX_RANK, pack
from gaintree.learn.kernels.sorting import new_sorter, sort_rows


@pytest.mark.parametrize("highest", [0, 3, 255, 256, 70_000, MAX_RANK - 1])
@pytest.mark.parametrize("n_rows", [1, 31, 32, 33, 64, 65, 600])
def test_rows_come_in_order_of_rank_and_then_as_they_were(n_rows, highest):
    random = np.random.default_rng(n_rows)
    ranks = random.integers(0, highest + 1, 1_000, np.int32)
    chosen, labels = random.permutation(1_000)[:n_rows], random.integers(0, 2_000, n_rows)
    ranks[chosen[0]] = highest
    tallies = np.empty(n_rows, np.int64)
    sort_rows(pack(0, labels, chosen), ranks, highest, new_sorter(n_rows), tallies)
    expected = pack(ranks[chosen].astype(np.int64), labels, chosen)
    np.testing.assert_array_equal(tallies, expected[np.argsort(ranks[chosen], kind="stable")])
