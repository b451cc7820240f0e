import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gaintree.count.kernels.tallies import class_of, pack, rank_of, row_of
from gaintree.count.ranks import few_ranks, list_tallies, sort_keys
from gaintree.schema import BLANK_INT

close = st.integers(0, 40).map(lambda n: 1 + n * 2.0**-52)
doubles = st.lists(st.floats() | close | st.sampled_from([0.0, -0.0]), min_size=1, max_size=60)
whole = st.lists(st.integers(BLANK_INT, 2**63 - 1) | st.integers(-9, 9), min_size=1, max_size=60)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(doubles | whole)
def test_a_rank_is_a_values_place_among_the_distinct_ones(values):
    distinct = sorted({value for value in values if value == value})
    if isinstance(values[0], int):
        distinct = [value for value in distinct if value != BLANK_INT]
    ranks = [distinct.index(value) + 1 if value in distinct else 0 for value in values]
    keys, cells = sort_keys(np.array(values)), np.empty(len(values), np.int64)

    rows = np.arange(len(values))
    assert list_tallies(keys, pack(0, rows % 3, rows), 3, cells) == len(distinct)
    np.testing.assert_array_equal(class_of(cells), row_of(cells) % 3)
    assert list(zip(rank_of(cells), row_of(cells), strict=True)) == sorted(
        (rank, row) for row, rank in enumerate(ranks)
    )
    few = few_ranks(keys, 20)
    assert (few and (few[0], few[1].tolist())) == (
        (len(distinct), ranks) if len(distinct) <= 20 else None
    )
