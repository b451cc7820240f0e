"""One tree's answer as an SQL expression."""

from collections.abc import Callable, Iterator

import numpy as np
from msgspec import structs

from gaintree.arrays import Array, Floats
from gaintree.export.chains import Chain, Chains, End
from gaintree.export.sql.dialects.base import grouped
from gaintree.export.sql.predicates import Predicates
from gaintree.model.conditions import Condition, Premise, extended
from gaintree.model.tree import LEAF, Tree

# SQLite's parser holds about 15 nested CASEs and T-SQL's 10. Some room is left for the user.
_NESTED_CASES = 6
_NESTED_SUMS = 5


class TreeWriter:
    def __init__(self, tree: Tree, predicates: Predicates) -> None:
        self.tree, self.predicates, self.chains = tree, predicates, Chains(tree)
        self.real = predicates.dialect.real

    def case(self, answers: Array, literal: Callable[[float], str]) -> str:
        """The answer of the node where a row ends, or NULL if it meets a shared blank."""
        chain = self.chains.giving(answers)

        def at(end: End) -> str:
            answer = "NULL" if end.shared else literal(chain.answers[end.node].item())
            return self.predicates.counted(answer)

        if chain.ends[0]:
            return at(End(0))
        return "\n".join(["CASE", *self._whens(chain, at, 1, ()), "END"])

    def _whens(
        self, chain: Chain, at: Callable[[End], str], level: int, guards: tuple[Condition, ...]
    ) -> Iterator[str]:
        """At the deepest level, a chain joins its parent's CASE under the tests that lead to it."""
        indent = "  " * level
        for condition, then in chain:
            tests = guards if condition is None else (*guards, condition)
            if isinstance(then, End):
                yield f"{indent}{self._when(tests)} {at(then)}"
            elif level == _NESTED_CASES:
                yield from self._whens(then, at, level, tests)
            else:
                yield f"{indent}{self._when(tests)} CASE"
                yield from self._whens(then, at, level + 1, ())
                yield f"{indent}END"

    def _when(self, tests: tuple[Condition, ...]) -> str:
        holds = [self.predicates.holds(condition) for condition in tests]
        if len(holds) > 1:
            holds = [f"({test})" if " OR " in test else test for test in holds]
        return f"WHEN {' AND '.join(holds)} THEN" if holds else "ELSE"

    def blend(self, answers: Floats) -> str:
        """The sum, over leaves, of the part of the row that gets there times the leaf's answer."""
        tree = self.tree
        counted = ((tree.test == LEAF) & (answers > 0)).astype(np.int64)
        for level in reversed(tree.levels[1:]):
            np.add.at(counted, tree.parent[level], counted[level])
        if not counted[0]:
            return self.real(0.0)
        return self._sum(0, answers, counted, max(2, counted[0] ** (1 / _NESTED_SUMS)))

    def _sum(self, top: int, answers: Floats, counted: Array, ratio: float) -> str:
        """Subtrees `ratio` times smaller are factored out, which bounds the recursion."""
        terms = []
        stack: list[tuple[int, Premise]] = [(top, {})]
        while stack:
            node, premise = stack.pop()
            if counted[node] > 2 and counted[node] * ratio <= counted[top]:
                terms.append(self._product(premise, self._sum(node, answers, counted, ratio)))
                continue
            ways = [way for way in self.chains.exits(node) if way.to > 0 and counted[way.to]]
            leaves = [
                (condition, answers[to]) for condition, to in ways if self.tree.test[to] == LEAF
            ]
            if leaves:
                terms.append(self._product(premise, self._shared(leaves)))
            inner = [way for way in reversed(ways) if self.tree.test[way.to] != LEAF]
            stack.extend((to, extended(premise, condition)) for condition, to in inner)
        return "(" + grouped(terms, "\n  + ") + ")" if terms[1:] else terms[0]

    def _product(self, premise: Premise, last: str) -> str:
        factors = [self._shared([(condition, 1.0)]) for condition in premise.values()]
        return grouped([*factors, last], "\n    * ")

    def _shared(self, answers: list[tuple[Condition, float]]) -> str:
        """The answer for the condition that a row meets, or their blend for a blank, or 0."""
        column = answers[0][0].column
        attribute, holds = self.tree.schema.attributes[column], self.predicates.holds
        known = frozenset(range(len(attribute.values)))
        missing = Condition(column, codes=known, listed=not attribute.is_nominal, blank=True)
        blended = sum(condition.share * answer for condition, answer in answers)
        whens = [(holds(missing), blended)]
        whens += [(holds(structs.replace(c, share=0.0), past_blanks=True), a) for c, a in answers]
        text = " ".join(f"WHEN {test} THEN {self.real(float(a))}" for test, a in whens)
        return f"CASE {text} ELSE 0 END"
