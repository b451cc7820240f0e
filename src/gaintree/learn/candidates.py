"""The tests that lookahead tries at a node."""

from collections.abc import Iterator, Sequence

import numpy as np

from gaintree.arrays import Floats, Ints, Record
from gaintree.learn.draft import Draft
from gaintree.learn.grower import GivenTest, Grower
from gaintree.learn.kernels.grow import Subtree, list_values
from gaintree.learn.kernels.records import Rules
from gaintree.model.tree import LEAF, SUBSET, THRESHOLD

N_COLUMNS = 6  # whose own best tests are tried
N_CUT_COLUMNS = 3  # of them, that are also cut at these quantiles
QUANTILES = np.array([0.25, 0.5, 0.75])
N_BORROWED = 7  # tests of the greedy tree, the heaviest first


class Candidates:
    """For the top node of a subtree. The grower must not count another node meanwhile."""

    def __init__(self, grower: Grower, subtree: Subtree, rules: Rules) -> None:
        self._grower, self._subtree, self._rules = grower, subtree, rules
        search = grower.search
        search.offers["test"], search.offers["column"] = LEAF, -1
        thorough = rules._replace(thorough=True)
        winner = grower.offer_tests(subtree, thorough)
        self._offers = search.offers[search.offers["column"] >= 0]
        self._counted: dict[int, tuple[Ints, Floats]] = {}
        self.greedy = None if winner < 0 else self._own(winner)

    def among(self, greedy_tree: Draft, favoured: Sequence[int]) -> list[GivenTest]:
        """All but the greedy test, each once. `favoured` columns are tried whatever they gain."""
        offers = self._offers
        gains = np.where(offers["test"] == LEAF, -np.inf, offers["gain"].round(12))
        gains[np.isin(offers["column"], favoured)] = np.inf
        best = np.argsort(-gains, kind="stable")[:N_COLUMNS].tolist()
        tests = [self.greedy, *(self._own(i) for i in best if offers["test"][i] != LEAF)]
        for i in best[:N_CUT_COLUMNS]:
            tests += self._spread_over(offers[i])
        tests += self._borrowed(greedy_tree)
        distinct = {_key(test): test for test in reversed(tests) if test is not None}
        return [test for test in reversed(distinct.values()) if test is not self.greedy]

    def beside(self, test: GivenTest | None, share: float) -> list[GivenTest]:
        """A threshold, moved down and up by about this share of the rows."""
        if test is None or test.offer["test"] != THRESHOLD:
            return []
        ranks, sizes = self._values(int(test.offer["column"]))
        below = np.cumsum(sizes)
        own = np.searchsorted(ranks, test.offer["low"])
        wanted = below[own] + below[-1] * np.array([[-share], [share]])
        places = np.abs(below - wanted).argmin(axis=1)
        moved = (self._cut(test.offer, int(ranks[at])) for at in places if at != own)
        return [cut for cut in moved if cut]

    def _own(self, i: int) -> GivenTest:
        offer, grower = self._offers[i], self._grower
        start = grower.data.columns["subset_start"][offer["column"]]
        return GivenTest(offer, grower.search.subsets[start : start + offer["n_listed"]].copy())

    def _values(self, column: int) -> tuple[Ints, Floats]:
        """The ranks that the node has, without the blank, and their weights."""
        if column not in self._counted:
            grower = self._grower
            most = int(grower.data.columns["n_values"][column]) + 1
            ranks, sizes = np.empty(most, np.int64), np.empty(most)
            n = list_values(
                grower.data, grower.weights, self._subtree, column, grower.counter, ranks, sizes
            )
            known = slice(int(ranks[0] == 0), n)
            self._counted[column] = ranks[known], sizes[known]
        return self._counted[column]

    def _spread_over(self, offer: Record) -> Iterator[GivenTest | None]:
        """Tests that ignore the target, for a column that may tell nothing without a partner."""
        column = self._grower.data.columns[offer["column"]]
        ranks, sizes = self._values(int(offer["column"]))
        if len(ranks) < 2 or column["ordered"]:
            return
        if not column["nominal"]:
            below = np.cumsum(sizes)
            nearest = np.abs(below[:-1] - below[-1] * QUANTILES[:, None]).argmin(axis=1)
            yield from (self._cut(offer, int(ranks[at])) for at in nearest)
        else:
            for at in np.argsort(-sizes, kind="stable")[: len(QUANTILES)]:
                yield self._subsets(offer, ranks[at : at + 1] - 1)

    def _borrowed(self, tree: Draft) -> Iterator[GivenTest | None]:
        """A test that is best further down may be better first."""
        splits = tree.reachable()[1:]
        splits = splits[tree.nodes["n_children"][splits] > 0]
        weights = tree.weights_and_errors()[0][splits]
        for node in tree.nodes[splits[np.argsort(-weights, kind="stable")[:N_BORROWED]]]:
            offer = self._offers[np.searchsorted(self._offers["column"], node["column"])]
            if offer["column"] != node["column"]:
                continue
            if node["test"] == THRESHOLD:
                yield self._cut(offer, (int(node["low"]) + int(node["high"]) - 1) // 2)
            elif (
                node["test"] == SUBSET and not self._grower.data.columns["ordered"][node["column"]]
            ):
                listed = tree.subsets[node["first_listed"] :][: node["n_listed"]]
                yield self._subsets(offer, listed[listed & 1 != node["blank_branch"]] >> 1)

    def _cut(self, offer: Record, rank: int) -> GivenTest | None:
        """Above that rank, or the nearest below it."""
        ranks, sizes = self._values(int(offer["column"]))
        at, cut = int(np.searchsorted(ranks, rank, side="right")), offer.copy()
        left, right = sizes[:at].sum(), sizes[at:].sum()
        if not self._may_part(left, right):
            return None
        if not (offer["saw_blanks"] and offer["test"] == THRESHOLD):
            cut["blank_branch"] = right > left
        cut["test"], cut["n_children"] = THRESHOLD, 2
        cut["low"], cut["high"] = ranks[at - 1 : at + 1]
        return GivenTest(cut, np.empty(0, np.int32))

    def _subsets(self, offer: Record, codes: Ints) -> GivenTest | None:
        """These values against the others, which blanks and any rare values go with."""
        if offer["test"] != SUBSET:
            return None
        ranks, sizes = self._values(int(offer["column"]))
        if offer["n_rare"]:
            is_listed = sizes >= self._rules.rare_weight - self._rules.tie
            ranks, sizes = ranks[is_listed], sizes[is_listed]
        apart, test = np.isin(ranks - 1, codes), offer.copy()
        if not self._may_part(sizes[apart].sum(), sizes[~apart].sum()):
            return None
        branch = apart != apart[0]  # the first value takes the first branch
        has_blanks = offer["saw_blanks"] or offer["n_rare"]
        test["blank_branch"] = (
            apart[0] if has_blanks else sizes[branch].sum() > sizes[~branch].sum()
        )
        test["n_listed"] = len(ranks)
        return GivenTest(test, (2 * (ranks - 1) + branch).astype(np.int32))

    def _may_part(self, left: float, right: float) -> bool:
        return min(left, right) > max(self._rules.min_leaf - self._rules.tie, 0)


def _key(test: GivenTest) -> tuple[object, ...]:
    offer = test.offer
    return (
        offer["column"],
        offer["test"],
        offer["low"],
        offer["blank_branch"],
        test.subset.tobytes(),
    )
