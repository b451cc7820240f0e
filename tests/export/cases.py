"""Models that the tests of several engines share."""

import datetime as dt

import numpy as np
import pyarrow as pa

import gaintree as gt
from gaintree.model.family import FAMILIES
from gaintree.model.tree import LEAF, SHARED, STOPS, SUBSET, THRESHOLD, Tree, held_of
from gaintree.model.validation import check_tree
from gaintree.schema import Attribute, Schema
from tests.export.harness import small
from tests.support import AWKWARD_LABELS

NAMES = [*AWKWARD_LABELS, "select", "CASE", "a b", "a_b", "a-b", "a.b", "a`b", "a]b", "back\\"]
NAMES += ["p", "p0", "sums", "least_best", "row", "label", "probabilities", "constant0", "*"]
NAMES += ["prediction", "--", "/*", "%s", "?", "$1", ":x", "{0}", "'''", '"""', "x" * 70]


def split_between(low, high, **options):
    return gt.train({"x": [low, high] * 10}, list("LH" * 10), **{"algorithm": "cart"} | options)


def random_table(seed, n_classes=None, first_day=-200_000):
    """Columns of every kind, each of which tells something about the class."""
    random, n = np.random.default_rng(seed), 240
    start = 1_700_000_000
    pools = {
        "decimal": pa.array(random.normal(size=12).round(2)),
        "precise": pa.array(random.normal(size=9) * 10.0 ** random.integers(-300, 300, 9)),
        "adjacent": pa.array(1 + np.arange(6) * 2.0**-52),
        "extreme": pa.array([-np.inf, -1.7976931348623157e308, 0, 5e-324, 2.0**60, np.inf]),
        "large": pa.array([-(2**63) + 2, -(2**53) - 1, 2**53, 2**53 + 1, 2**53 + 2, 2**63 - 2]),
        "day": pa.array([first_day, -1, 0, 19_000, 19_001, 19_004], pa.date32()),
        "second": pa.array(start + 30 * np.arange(6), pa.timestamp("s")),
        "micro": pa.array(start * 10**6 + np.arange(-3, 3), pa.timestamp("us")),
        "nano": pa.array(start * 10**9 + 499 * np.arange(-3, 3), pa.timestamp("ns")),
        "clock": pa.array([dt.time(hour, 30, hour) for hour in (1, 9, 10, 23)]),
        "text": pa.array([*AWKWARD_LABELS, "a", "A", "a ", "back\\slash", "NULL", "cr\r\n"]),
        "gaps": pa.array(["", "?", " ", "None", "x"][seed % 3 :]),
        "truth": pa.array([False, True]),
        "code": pa.array([-1, 2, 10, 2**53 + 1]),
        "grade": pa.array([0.1, 1.0, 2.5]),
    }
    names = list(np.roll(list(pools), -3 * seed)[:3])
    columns, signal = {}, random.random(n) / 2
    for name in names:
        picks = random.integers(len(pools[name]), size=n)
        gaps = random.random(n) < random.choice([0, 0.2])
        signal += random.random(len(pools[name]) + 1)[np.where(gaps, -1, picks)]
        columns[str(name)] = pools[name].take(pa.array(picks, mask=gaps))
    classes = [[False, True], [-5, 0, 2**60], AWKWARD_LABELS, [0.1, 2.5, 7.0]][seed % 4]
    if n_classes:
        classes = (AWKWARD_LABELS if len(classes) < n_classes else classes)[:n_classes]
    labels = [classes[rank * len(classes) // n] for rank in signal.argsort().argsort()]
    return gt.read_table(pa.table(columns), nominal={"code", "grade"} & set(columns)), labels


def tied(classes, algorithm):
    # The leaf for c is a tie, and so is C4.5's blend of all three.
    first, second = classes[-2:]
    x = list("a" * 20 + "b" * 20 + "c" * 20 + "d" * 6 * (len(classes) - 2))
    y = list(second * 20 + first * 20 + (second + first) * 10 + "P" * 6)[: len(x)]
    model = gt.train({"x": x}, y, **small(algorithm))
    return model, pa.table({"x": ["a", "b", "c", "d", None]})


def model_of_names(names, algorithm):
    # Each column alone marks one class, so that a model must test nearly all of them.
    marks = np.eye(len(names)).repeat(6, axis=0).T
    columns = {
        name: column if i % 2 else [name if cell else "other" for cell in column]
        for i, (name, column) in enumerate(zip(names, marks, strict=True))
    }
    table = gt.read_table(columns)
    model = gt.train(table, np.repeat(names, 6), **small(algorithm))
    assert model.n_leaves >= len(names) // 2
    return model, table


def built(algorithm, n_leaves, first_leaves, kind="numeric", n_classes=3, n_columns=1):
    """A binary tree whose nodes each give `first_leaves(n)` of their n leaves to one branch.

    Leaf i holds the value i. Columns take turns by depth.
    """
    random = np.random.default_rng(0)
    spans, cuts, columns = [(0, n_leaves, 0)], [], []
    for start, stop, depth in spans:
        middle = start + first_leaves(stop - start) if stop - start > 1 else start
        cuts.append(middle)
        columns.append(depth % n_columns if middle > start else -1)
        if middle > start:
            spans += [(start, middle, depth + 1), (middle, stop, depth + 1)]
    leaves = np.eye(n_classes)[np.arange(n_leaves) % n_classes] * random.integers(
        2, 9, (n_leaves, 1)
    )
    below = np.vstack([np.zeros(n_classes), leaves.cumsum(axis=0)])
    starts, stops, _ = np.array(spans).T
    splits, cuts, nominal = np.array(columns) >= 0, np.array(cuts), kind == "nominal"
    listed = [np.arange(*span[:2]) for span in spans if nominal and span[1] - span[0] > 1]
    sizes = np.where(splits & nominal, stops - starts, 0)
    codes = np.concatenate([np.zeros(0, int), *listed])
    blank = {"c45": SHARED, "id3": STOPS}.get(algorithm, random.integers(2, size=len(spans)))
    values = tuple(f"v{i}" for i in range(n_leaves * nominal))
    attributes = tuple(Attribute(f"x{j}", kind, values) for j in range(n_columns))
    counts = below[stops] - below[starts]
    held, weight = held_of(counts), counts.sum(axis=1)
    tree = Tree(
        Schema(attributes, Attribute("y", "nominal", tuple(range(n_classes)))),
        FAMILIES[algorithm],
        test=np.where(splits, SUBSET if nominal else THRESHOLD, LEAF),
        column=np.array(columns),
        n_children=2 * splits,
        blank_branch=np.where(splits, blank, STOPS),
        saw_blanks=splits,
        threshold=(cuts - 0.5) * splits,
        whole_threshold=(cuts - 1) * splits,
        subset_start=np.append(0, sizes.cumsum()),
        subset_code=codes,
        subset_branch=(codes >= cuts.repeat(sizes)).astype(int),
        weight=weight,
        held=held,
        shrinkage=np.zeros_like(weight),
    )
    check_tree(tree, np.full(n_columns, len(values) or -1))
    return tree
