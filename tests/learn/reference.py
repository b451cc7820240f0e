"""Slow, plain learners that share no code with the library.

A row is (values, label, weight), with None for a blank. `sizes` gives each column's number of
categories, or None for a numeric one.
"""

from dataclasses import dataclass, field
from itertools import combinations, pairwise
from math import log2, sqrt


@dataclass
class Node:
    counts: list
    column: int | None = None
    threshold: float | None = None
    children: list = field(default_factory=list)


def weight(rows):
    return sum(w for _, _, w in rows)


def class_counts(rows, n_classes):
    return [sum(w for _, label, w in rows if label == c) for c in range(n_classes)]


def entropy(counts):
    return -sum(c / sum(counts) * log2(c / sum(counts)) for c in counts if c > 0)


def gini(counts):
    return 1 - sum((c / sum(counts)) ** 2 for c in counts if c > 0)


def gain(parts, n_classes, impurity=entropy):
    rows = [row for part in parts for row in part]
    after = sum(weight(part) * impurity(class_counts(part, n_classes)) for part in parts)
    return impurity(class_counts(rows, n_classes)) - after / weight(rows)


def first_best(candidates, score, tolerance=1e-9, start=float("-inf")):
    best = None
    for candidate in candidates:
        if score(candidate) > start + tolerance:
            best, start = candidate, score(candidate)
    return best


def known_and_blank(rows, j):
    return [r for r in rows if r[0][j] is not None], [r for r in rows if r[0][j] is None]


def cuts(known, j):
    for a, b in pairwise(sorted({r[0][j] for r in known})):
        yield (a + b) / 2, [r for r in known if r[0][j] <= a], [r for r in known if r[0][j] > a]


def id3(rows, sizes, n_classes):
    """Mitchell (1997), table 3.1, with thresholds, and a blank as one more value."""
    node = Node(class_counts(rows, n_classes))
    if len({label for _, label, _ in rows}) < 2:
        return node
    offers = []
    for j, size in enumerate(sizes):
        known, blank = known_and_blank(rows, j)
        last = [blank] if blank else []
        if len({r[0][j] for r in rows}) < 2:
            continue
        if size:
            tests = [(None, [[r for r in known if r[0][j] == v] for v in range(size)] + last)]
        else:
            tests = [(None, [known, blank])] if blank else []
            tests += [(t, [left, right, *last]) for t, left, right in cuts(known, j)]
        offers.append((j, *first_best(tests, lambda test: gain(test[1], n_classes))))
    if offers:
        node.column, node.threshold, parts = first_best(offers, lambda o: gain(o[2], n_classes))
        node.children = [id3(part, sizes, n_classes) for part in parts]
    return node


def binary_splits(rows, j, size, min_leaf):
    """Every way that CART can part the rows on one column."""
    known, blank = known_and_blank(rows, j)
    if size:
        values = list({r[0][j] for r in rows})
        groups = [g for k in range(1, len(values)) for g in combinations(values[1:], k)]
        splits = [
            ([r for r in rows if r[0][j] in g], [r for r in rows if r[0][j] not in g])
            for g in groups
        ]
    else:
        splits = [(left, right + blank) for _, left, right in cuts(known, j)]
        splits += [(left + blank, right) for _, left, right in cuts(known, j)] + [(known, blank)]
    return [s for s in splits if all(s) and min(map(weight, s)) > min_leaf - 1e-9]


class C45:
    """Quinlan (1993), with the choices that J48 makes and our five mends."""

    def __init__(self, rows, sizes, n_classes, min_leaf=2):
        self.rows, self.sizes, self.n_classes, self.min_leaf = rows, sizes, n_classes, min_leaf

    def tree(self, prune):
        root = self.grow(self.rows)
        self.collapse(root)
        return self.prune(root, self.rows) if prune else root

    def grow(self, rows):
        node = Node(class_counts(rows, self.n_classes))
        if weight(rows) < 2 * self.min_leaf - 1e-6 or errors(node.counts) < 1e-6:
            return node
        offers = [o for j in range(len(self.sizes)) if (o := self.offer(rows, j))]
        few = [o for o in offers if (self.sizes[o[0]] or 0) < 0.3 * weight(self.rows) - 1e-6]
        gains = [o[2] for o in few or offers]
        good = [o for o in offers if o[2] >= sum(gains) / len(gains) - 1e-3]
        if best := first_best(good, lambda o: o[3], 1e-6, 0):
            j, cut = node.column, node.threshold = best[:2]
            if cut is not None:
                values = [r[0][j] for r in known_and_blank(self.rows, j)[0]]
                node.threshold = max(value for value in values if value <= cut)
            node.children = [self.grow(part) for part in self.parts(node, rows)]
        return node

    def offer(self, rows, j):
        known, blank = known_and_blank(rows, j)
        scale, cut, penalty = weight(known) / weight(rows), None, 0
        if self.sizes[j]:
            parts = [[r for r in known if r[0][j] == v] for v in range(self.sizes[j])]
            if sum(weight(part) > self.min_leaf - 1e-6 for part in parts) < 2:
                return None
        else:
            side = max(self.min_leaf, min(25, 0.1 * weight(known) / self.n_classes))
            options = [c for c in cuts(known, j) if min(map(weight, c[1:])) > side - 1e-6]
            best = first_best(options, lambda c: scale * gain(c[1:], self.n_classes), 1e-6, 0)
            if not best:
                return None
            (cut, *parts), penalty = best, log2(len(options)) / weight(rows)
        gained = scale * gain(parts, self.n_classes) - penalty
        if cut is not None and gained < 1e-6:
            return None
        return j, cut, gained, gained / entropy([*map(weight, parts), weight(blank)])

    def parts(self, node, rows):
        j, t = node.column, node.threshold
        known, blank = known_and_blank(rows, j)
        parts = [[] for _ in range(self.sizes[j] or 2)]
        for row in known:
            parts[row[0][j] if t is None else row[0][j] > t].append(row)
        for part in parts:
            share = weight(part) / weight(known) if known else 1 / len(parts)
            part += [(x, label, w * share) for x, label, w in blank if share > 1e-6]
        return parts

    def collapse(self, node):
        if sum(errors(leaf.counts) for leaf in leaves(node)) >= errors(node.counts) - 1e-3:
            node.column, node.threshold, node.children = None, None, []
        for child in node.children:
            self.collapse(child)

    def sent_down(self, node, rows):
        made = Node(class_counts(rows, self.n_classes), node.column, node.threshold)
        if node.children:
            made.children = list(map(self.sent_down, node.children, self.parts(node, rows)))
        return made

    def prune(self, node, rows):
        if not node.children:
            return node
        node.children = list(map(self.prune, node.children, self.parts(node, rows)))
        most = max(sum(child.counts) for child in node.children)
        largest = [child for child in node.children if sum(child.counts) > most - 1e-6][-1]
        leaf, raised = Node(node.counts), self.sent_down(largest, rows)
        if estimate(leaf) < min(estimate(node), estimate(raised)) + 0.1 + 1e-6:
            return leaf
        return self.prune(raised, rows) if estimate(raised) < estimate(node) + 0.1 + 1e-6 else node


def errors(counts):
    return sum(counts) - max(counts)


def leaves(node):
    return [leaf for child in node.children for leaf in leaves(child)] or [node]


def estimate(node):
    counts = [leaf.counts for leaf in leaves(node) if sum(leaf.counts) > 1e-6]
    return sum(errors(c) + extra_errors(sum(c), errors(c)) for c in counts)


def extra_errors(n, e, z=0.6744897501960817):
    if e < 1:
        base = n * (1 - 0.25 ** (1 / n))
        return base + e * (extra_errors(n, 1) - base)
    if e + 0.5 >= n:
        return max(n - e, 0)
    p = (e + 0.5) / n
    upper = p + z * z / (2 * n) + z * sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    return n * upper / (1 + z * z / n) - e
