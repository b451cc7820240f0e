"""A tidy tree: subtrees as close as their outlines allow, and each parent over its children."""

from collections.abc import Sequence

import numpy as np

from gaintree.arrays import Floats


def centres(parents: Sequence[int], widths: Sequence[float], gap: float) -> Floats:
    """Each box's centre, with the leftmost edge at 0. A parent stands before its children."""
    children: list[list[int]] = [[] for _ in parents]
    for child, parent in enumerate(parents[1:], 1):
        children[parent].append(child)
    x = np.zeros(len(parents))  # at first, from the parent's centre
    # (2, depths): how far a subtree reaches to the left and to the right of its root's centre.
    outlines: dict[int, Floats] = {}
    for box in reversed(range(len(parents))):
        below = [outlines.pop(child) for child in children[box]]
        outline = np.full((2, 1 + max((o.shape[1] for o in below), default=0)), -np.inf)
        outline[:, 0] = widths[box] / 2
        if below:
            # The mean of the packings from either side spaces small subtrees between large ones.
            places = (_packed(below, gap) - _packed([o[::-1] for o in below[::-1]], gap)[::-1]) / 2
            x[children[box]] = places = places - (places[0] + places[-1]) / 2
            for place, reach in zip(places, below, strict=True):
                levels = outline[:, 1 : 1 + reach.shape[1]]
                np.maximum(levels, reach + np.array([[-place], [place]]), out=levels)
        outlines[box] = outline
    x[0] = outlines[0][0].max()
    for child, parent in enumerate(parents[1:], 1):
        x[child] += x[parent]
    return x


def _packed(outlines: list[Floats], gap: float) -> Floats:
    """Each subtree as far left as those before it allow."""
    edge = np.full(max(outline.shape[1] for outline in outlines), -np.inf)
    places = np.zeros(len(outlines))
    for i, (left, right) in enumerate(outlines):
        if i:
            places[i] = (edge[: len(left)] + left).max() + gap
        edge[: len(right)] = places[i] + right
    return places
