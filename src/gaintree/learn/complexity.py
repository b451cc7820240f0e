"""The alphas at which cost-complexity pruning changes a tree (Breiman et al., 1984)."""

import heapq

import numpy as np

from gaintree.arrays import Floats
from gaintree.model.tree import LEAF, Tree

# A subtree's turn to be pruned: minus its alpha, the cost that it adds, the leaves that it saves.
_Link = tuple[float, float, int]


def pruning_path(tree: Tree, costs: Floats) -> tuple[Floats, Floats]:
    """The alphas from 0 up, and the leaves' cost at each. `costs` are each node's as a leaf."""
    links: dict[int, list[_Link]] = {}  # for a subtree, a heap with the last to go on top
    for node in np.flatnonzero(tree.test != LEAF)[::-1].tolist():
        children = tree.children(node)
        *smaller, heap = sorted((links.pop(child, []) for child in children), key=len)
        for link in (link for other in smaller for link in other):
            heapq.heappush(heap, link)
        added, saved = max(costs[node] - costs[children].sum(), 0.0), len(children) - 1
        # What would outlast this node goes with it.
        while heap and -heap[0][0] >= added / saved:
            _, more_cost, more_leaves = heapq.heappop(heap)
            added, saved = added + more_cost, saved + more_leaves
        heapq.heappush(heap, (-added / saved, added, saved))
        links[node] = heap
    in_turn = sorted(links.get(0, []), reverse=True)
    alphas = np.array([0.0, *(-link[0] for link in in_turn)])
    return alphas, np.cumsum([costs[tree.test == LEAF].sum(), *(link[1] for link in in_turn)])
