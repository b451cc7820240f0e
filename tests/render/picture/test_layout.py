import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaintree.render.picture.layout import centres


@st.composite
def trees(draw):
    """Parents and widths, in breadth-first order."""
    parents = [-1]
    for box, n_children in enumerate(draw(st.lists(st.integers(0, 4), max_size=30))):
        parents += [box] * n_children * (box < len(parents))
    return parents, [draw(st.integers(1, 200)) for _ in parents]


@given(trees())
@settings(derandomize=True, deadline=None)
def test_boxes_keep_their_order_and_distance_and_parents_are_centred(tree):
    parents, widths = tree
    x, half, depth = centres(parents, widths, 10), np.array(widths) / 2, [0]
    for box, parent in enumerate(parents[1:], 1):
        depth.append(depth[parent] + 1)
        if depth[box] == depth[box - 1]:
            assert x[box] - half[box] >= x[box - 1] + half[box - 1] + 10 - 1e-9
        siblings = x[np.array(parents) == parent]
        assert x[parent] == pytest.approx((siblings[0] + siblings[-1]) / 2)
    assert (x - half).min() == pytest.approx(0, abs=1e-9)


def test_a_small_subtree_stands_midway_between_large_ones():
    x = centres([-1, 0, 0, 0, 1, 3], [10, 10, 10, 10, 200, 200], 10)
    assert x[2] == (x[1] + x[3]) / 2
