"""One tree as the attributes of ONNX's TreeEnsemble, which has only two-way tests."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gaintree.model.conditions import Condition, exits
from gaintree.model.tree import LEAF, MULTIWAY, Tree
from gaintree.schema import BLANK_CODE, UNSEEN_CODE

_AT_MOST, _MEMBER = 0, 6  # the operator's BRANCH_LEQ and BRANCH_MEMBER


@dataclass
class Fork:
    column: int
    split: float = 0.0
    members: Sequence[int] = ()
    nan_passes: bool = False
    # Each is another test, or the node of the tree whose answer the row gets.
    passed: "Fork | int" = 0
    failed: "Fork | int" = 0
    index: int = field(default=0, compare=False)

    @property
    def mode(self) -> int:
        return _MEMBER if self.members else _AT_MOST


def tests_of(tree: Tree, split: Callable[[int, float], float]) -> list[Fork]:
    """The tree's tests, root first, on numbers with NaN for blanks and on categories' codes.

    `split` turns a column's threshold into the double that its cells are compared with.
    """
    entry: dict[int, Fork | int] = {}
    for node in reversed(range(tree.n_nodes)):
        if tree.test[node] == LEAF:
            entry[node] = node
            continue
        ways = [
            (condition, entry.pop(to) if to > 0 else node) for condition, to in exits(tree, node)
        ]
        if not tree.attribute(node).is_nominal:
            entry[node] = _on_numbers(ways, split)
        elif tree.test[node] == MULTIWAY:
            entry[node] = _by_search(ways, len(tree.attribute(node).values))
        else:
            entry[node] = _by_membership(ways)
    tests = [entry[0]] if isinstance(entry[0], Fork) else []
    for index, test in enumerate(tests):  # the list grows as it is read
        test.index = index
        tests.extend(child for child in (test.passed, test.failed) if isinstance(child, Fork))
    return tests


Way = tuple[Condition, Fork | int]


def _on_numbers(ways: list[Way], split: Callable[[int, float], float]) -> Fork | int:
    (low, then), (high, otherwise) = ways[:2]
    if low.up_to is not None:
        then = Fork(low.column, split(low.column, low.up_to), (), low.blank, then, otherwise)
        if low.blank or high.blank:
            return then
    # Blanks have the last way to themselves, and only NaN fails this test.
    return Fork(low.column, math.inf, passed=then, failed=ways[-1][1])


def _by_membership(ways: list[Way]) -> Fork | int:
    rest = next(then for condition, then in ways if not condition.listed)
    for condition, then in ways:
        if condition.listed and (
            members := sorted(condition.codes) + [BLANK_CODE] * condition.blank
        ):
            rest = Fork(condition.column, members=members, passed=then, failed=rest)
    return rest


def _by_search(ways: list[Way], n_values: int) -> Fork | int:
    """A binary search for the code, so that many branches add little depth."""
    rest = next(then for condition, then in ways if not condition.listed)
    blank = next(then for condition, then in ways if condition.blank)
    listed = {
        code: then for condition, then in ways if condition.listed for code in condition.codes
    }
    # Each run is its highest code and what follows for it.
    runs = [(UNSEEN_CODE, rest)] if blank is not rest else []
    runs += [(BLANK_CODE, blank), *((code, listed.get(code, rest)) for code in range(n_values))]
    column = ways[0][0].column
    while len(runs) > 1:
        pairs = [
            (top, Fork(column, middle, passed=low, failed=high))
            for (middle, low), (top, high) in zip(runs[::2], runs[1::2], strict=False)
        ]
        runs = [*pairs, *runs[2 * len(pairs) :]]
    return runs[0][1]
