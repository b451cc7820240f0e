"""One tree as the attributes of ONNX's TreeEnsemble, which has only two-way tests."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gaintree.export.branches import Cells, exits
from gaintree.model.tree import LEAF, MULTIWAY, Tree
from gaintree.schema import BLANK_CODE, UNSEEN_CODE

_AT_MOST, _MEMBER = 0, 6  # the operator's BRANCH_LEQ and BRANCH_MEMBER


@dataclass
class Test:
    column: int
    split: float = 0.0
    members: Sequence[int] = ()
    nan_passes: bool = False
    # Each is another test, or the node of the tree whose answer the row gets.
    passed: "Test | int" = 0
    failed: "Test | int" = 0
    index: int = field(default=0, compare=False)

    @property
    def mode(self) -> int:
        return _MEMBER if self.members else _AT_MOST


def tests_of(tree: Tree, split: Callable[[int, float], float]) -> list[Test]:
    """The tree's tests, root first, on numbers with NaN for blanks and on categories' codes.

    `split` turns a column's threshold into the double that its cells are compared with.
    """
    entry: dict[int, Test | int] = {}
    for node in reversed(range(tree.n_nodes)):
        if tree.test[node] == LEAF:
            entry[node] = node
            continue
        ways = [(cells, entry.pop(to) if to > 0 else node) for cells, to in exits(tree, node)]
        if not tree.attribute(node).is_nominal:
            entry[node] = _on_numbers(ways, split)
        elif tree.test[node] == MULTIWAY:
            entry[node] = _by_search(ways, len(tree.attribute(node).values))
        else:
            entry[node] = _by_membership(ways)
    tests = [entry[0]] if isinstance(entry[0], Test) else []
    for index, test in enumerate(tests):  # the list grows as it is read
        test.index = index
        tests.extend(child for child in (test.passed, test.failed) if isinstance(child, Test))
    return tests


Way = tuple[Cells, Test | int]


def _on_numbers(ways: list[Way], split: Callable[[int, float], float]) -> Test | int:
    (low, then), (high, otherwise) = ways[:2]
    if low.up_to is not None:
        then = Test(low.column, split(low.column, low.up_to), (), low.blank, then, otherwise)
        if low.blank or high.blank:
            return then
    # Blanks have the last way to themselves, and only NaN fails this test.
    return Test(low.column, math.inf, passed=then, failed=ways[-1][1])


def _by_membership(ways: list[Way]) -> Test | int:
    rest = next(then for cells, then in ways if not cells.listed)
    for cells, then in ways:
        if cells.listed and (members := sorted(cells.codes) + [BLANK_CODE] * cells.blank):
            rest = Test(cells.column, members=members, passed=then, failed=rest)
    return rest


def _by_search(ways: list[Way], n_values: int) -> Test | int:
    """A binary search for the code, so that many branches add little depth."""
    rest = next(then for cells, then in ways if not cells.listed)
    blank = next(then for cells, then in ways if cells.blank)
    listed = {code: then for cells, then in ways if cells.listed for code in cells.codes}
    # Each run is its highest code and what follows for it.
    runs = [(UNSEEN_CODE, rest)] if blank is not rest else []
    runs += [(BLANK_CODE, blank), *((code, listed.get(code, rest)) for code in range(n_values))]
    column = ways[0][0].column
    while len(runs) > 1:
        pairs = [
            (top, Test(column, middle, passed=low, failed=high))
            for (middle, low), (top, high) in zip(runs[::2], runs[1::2], strict=False)
        ]
        runs = [*pairs, *runs[2 * len(pairs) :]]
    return runs[0][1]
