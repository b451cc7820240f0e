"""GainTree as docs/algorithms.md tells it, slowly, for columns of up to ten categories."""

from math import factorial, log2

from tests.learn.reference import (
    Node,
    binary_splits,
    class_counts,
    cuts,
    entropy,
    first_best,
    gain,
    known_and_blank,
    leaves,
    weight,
)


def gaintree(rows, sizes, n_classes):
    root, column_bits = grow(rows, sizes, n_classes), log2(len(sizes))
    tree = pruned(root, 1, column_bits + 3)[0]
    if tree.children:
        whole, left = bits(root), sum(map(bits, leaves(pruned(root, 0.8, 0.8 * column_bits)[0])))
        detail = min(log2(1 + (whole - left) * left / whole / 200), 4)
        tree = pruned(root, 0.8, 0.8 * column_bits + detail)[0]
    shrink(tree, [c / sum(tree.counts) for c in tree.counts], column_bits)
    return tree


def grow(rows, sizes, n_classes):
    node, n = Node(class_counts(rows, n_classes)), weight(rows)
    offers = [o for j, size in enumerate(sizes) if (o := offer(rows, j, size, n_classes))]
    second, first = sorted(node.counts)[-2:]
    best = max((net for _, net, _, _ in offers), default=0)
    if n < 4 - 1e-9 or best < max(log2(len(sizes)) * (first - second) / n**2 - 1e-9, 1e-9):
        return node
    near = [o for o in offers if o[1] >= 0.9 * best - 1e-9]
    node.column, _, node.charge, parts = first_best(
        near, lambda o: o[1] / entropy([*map(weight, o[3])])
    )
    node.children = [grow(part, sizes, n_classes) for part in parts]
    return node


def offer(rows, j, size, n_classes):
    """The column, its net gain, the bits that name its best test, and that test's branches."""
    known, blank = known_and_blank(rows, j)
    if size:
        splits, n_tests = (
            binary_splits(rows, j, size, 2),
            2 ** (len({r[0][j] for r in rows}) - 1) - 1,
        )
    else:
        side = max(2, min(25, 0.1 * weight(rows) / n_classes))
        splits = binary_splits(rows, j, size, side)
        n_tests = sum(min(map(weight, cut[1:])) > side - 1e-9 for cut in cuts(known, j))
        n_tests = 2 * n_tests + 1 if blank else max(n_tests, 1)
    if not splits:
        return None
    parts = first_best(splits, lambda split: gain(split, n_classes))
    return j, gain(parts, n_classes) - log2(n_tests) / weight(rows), log2(n_tests), parts


def bits(node):
    return sum(node.counts) * entropy(node.counts)


def pruned(node, rate, common):
    """A pruned copy, and its cost."""
    if node.children:
        children, costs = zip(
            *(pruned(child, rate, common) for child in node.children), strict=True
        )
        cost = sum(costs) + rate * node.charge + common + class_bits(*children)
        if cost < bits(node) - 1e-9:
            kept = Node(node.counts, node.column, None, list(children))
            kept.charge = node.charge
            return kept, cost
    return Node(node.counts), bits(node)


def class_bits(left, right):
    ways = [(a > 0, b > 0) for a, b in zip(left.counts, right.counts, strict=True) if a or b]
    if len(ways) <= 2:
        return 0
    both, *one = (ways.count(way) for way in ((True, True), (True, False), (False, True)))
    sortings = factorial(len(ways)) / factorial(both) / factorial(one[0]) / factorial(one[1])
    return log2(sortings) + log2(3) * max(both - 2, 0)


def shrink(node, value, column_bits):
    node.value = value
    if node.children:
        low, high = (sum(child.counts) for child in node.children)
        saved = bits(node) - sum(map(bits, node.children))
        freedom = sum(c > 0 for c in node.counts) - 1
        doubt = min(0.55 * (node.charge + column_bits + freedom) / saved, 0.8)
        rows = round(2 + low * high / (low + high) * doubt / (1 - doubt), 2)
        for child in node.children:
            mixed = zip(child.counts, value, strict=True)
            shrink(
                child, [(c + rows * p) / (sum(child.counts) + rows) for c, p in mixed], column_bits
            )
