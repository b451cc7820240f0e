"""The working for a numeric target."""

import json
import math
import re
from statistics import pvariance

import numpy as np
import pytest

import gaintree as gt
from gaintree.explanation.growth import explain_final_nodes
from gaintree.learn.fit import fit_with_working
from gaintree.learn.options import Options
from gaintree.render.working import node_html, rule_html
from tests.command import gaintree
from tests.explanation.test_growth import assert_winners_are_the_grown_splits, words
from tests.preparing import prepare
from tests.support import DATA

HOURS = DATA / "hours_played.csv"


def test_hours_played_gives_the_textbooks_figures():
    (node,) = gt.explain(HOURS, by="sd").nodes
    assert round(node.impurity, 2) == 9.32
    reductions = {split.name: round(split.gain, 2) for split in node.splits}
    assert reductions == {"Outlook": 1.66, "Temp": 0.48, "Humidity": 0.27, "Windy": 0.28}
    assert [round(b.impurity, 2) for b in node.winner.branches] == [3.49, 7.78, 10.87]
    assert gt.explain(HOURS, by="sd", where="Outlook=Sunny").winner == "Windy"


def test_with_no_measure_named_both_are_given():
    explanation = gt.explain(HOURS)
    assert "Outlook 19.5719 1.6622" in words(explanation)
    assert json.loads(explanation.export("json"))["beside"][0]["by"] == "sd"


@pytest.mark.parametrize(
    ("answer", "verdict", "slip"),
    [
        ("1.66", "right", None),
        ("19.6", "right", None),
        ("sd=9.32", "right", None),
        ("mean=39.8", "right", None),
        ("Overcast=3.49", "right", None),
        ("67.31", "wrong", "remainder"),
        ("variance=93.57", "wrong", "sample"),
    ],
)
def test_an_answer_is_checked_under_the_measure_that_it_fits(answer, verdict, slip):
    check = gt.explain(HOURS, attribute="Outlook", check=answer).check
    assert (check.verdict, next((s.name for s in check.slips), None)) == (verdict, slip)


def random_table(seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(8, 90))
    x, code = random.integers(0, 9, n).astype(float), random.integers(0, 4, n)
    y = (x > 4) * 5 + code + random.integers(0, 4, n) + 1e9 * (seed % 3 == 0)
    x[random.random(n) < 0.15 * (seed % 2)] = np.nan
    table = {"x": x, "c": [None if c == 3 and seed % 2 else "pqrs"[c] for c in code]}
    return table | {"y": y}, random.integers(1, 4, n)


def plain_fall(parts, n_rows, by):
    def impurity(values):
        return pvariance(values) ** (0.5 if by == "sd" else 1)

    known = [value for part in parts for value in part]
    after = sum(len(part) * impurity(part) for part in parts) / len(known)
    return (impurity(known) - after) * len(known) / n_rows


@pytest.mark.parametrize("by", ["variance", "sd"])
@pytest.mark.parametrize("seed", range(15))
def test_reductions_are_the_plain_ones(seed, by):
    table, copies = random_table(seed)
    rows = [row for *row, n in zip(*table.values(), copies, strict=True) for _ in range(n)]
    rows = [(x, c, int(y)) for x, c, y in rows]
    splits = gt.explain(table, "y", numeric=["y"], copies=copies, by=by).nodes[0].splits
    found = {split.name: split for split in splits}
    parts = [[y for _, c, y in rows if c == value] for value in {c for _, c, _ in rows} - {None}]
    assert found["c"].gain == pytest.approx(plain_fall(parts, len(rows), by), abs=1e-6)
    cuts = sorted({x for x, _, _ in rows if x == x})[:-1]
    sides = [([y for x, _, y in rows if x <= t], [y for x, _, y in rows if x > t]) for t in cuts]
    falls = [plain_fall(parts, len(rows), by) for parts in sides]
    assert [c.gain for c in found["x"].candidates] == pytest.approx(falls, abs=1e-6)
    assert found["x"].gain == pytest.approx(max(falls), abs=1e-6)


@pytest.mark.parametrize("algorithm", ["cart", "gaintree"])
@pytest.mark.parametrize("seed", range(20))
def test_each_explained_winner_is_the_split_that_was_grown(seed, algorithm):
    table, copies = random_table(seed)
    weights = copies / 3 if seed % 4 > 1 else None
    explanation = gt.explain(
        table, "y", numeric=["y"], weights=weights, algorithm=algorithm, all=True
    )
    assert_winners_are_the_grown_splits(explanation)
    for verdict in explanation.learner.verdicts:
        assert verdict.weight == pytest.approx(explanation.learner.grown.weight[verdict.node])


def test_the_bits_that_a_test_saves_are_as_the_working_says():
    explanation = gt.explain("example:concrete", tree=True, depth=0)
    (root,), text = explanation.nodes, words(explanation)
    floor = float(re.search(r"after ([\d.]+) times", text)[1]) * root.impurity
    (a, u, v), (b, w, z) = (
        (side.counts[0], side.moments.mean, side.impurity + floor) for side in root.winner.branches
    )
    pooled, welch = (a * v + b * z) / (a + b) * (1 / a + 1 / b), v / a + z / b
    saved = (a + b) / 2 * math.log2(1 + (u - w) ** 2 / max(pooled, welch) / (a + b))
    assert f"1 the root 1,030 {saved:.4f}" in text


@pytest.mark.parametrize("algorithm", ["cart", "gaintree"])
def test_a_page_gets_the_working_of_each_node_without_any_row(algorithm):
    examples = prepare(HOURS)
    growth = fit_with_working(examples, Options(algorithm))
    working = explain_final_nodes(examples, growth, range(growth.tree.n_nodes))
    html = [node_html(working, node, place) for place, node in enumerate(working.nodes)]
    assert "Var" in html[0]
    assert "Squares" not in rule_html(working) + "".join(html)


def test_where_may_test_the_target_and_rows_may_all_be_alike():
    assert gt.explain(HOURS, where="Hours>45").nodes[0].counts == (5,)
    assert "have one value" in words(gt.explain(HOURS, where="Hours=46"))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([HOURS, "--by", "gini"], "--nominal"),
        (["example:play_tennis", "--by", "sd"], "--numeric"),
        ([HOURS, "-a", "id3"], "cart"),
    ],
)
def test_a_measure_of_the_other_kind_is_refused(arguments, said):
    assert said in gaintree("explain", *arguments, status=2).error
