import csv
import io
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import gaintree as gt
from gaintree.evaluation import segments as finding
from tests.command import gaintree
from tests.preparing import prepare
from tests.support import AWKWARD_LABELS

PENGUINS = "example:penguins"


def rows_of(rule, frame):
    """The rule read as a person would read it."""
    held = pd.Series(True, frame.index)
    for clause in [] if rule == "every row" else rule.split(" and "):
        test, or_missing, _ = clause.strip("()").partition(" or missing")
        cells = frame[name := re.search(r"\b[a-z]+\b", test)[0]]
        if test.endswith("missing"):
            met = cells.notna() if " not " in test else cells.isna()
        elif cells.dtype.kind in "fi":
            met = frame.eval(test.replace(" = ", " == "))
        else:
            met = cells.isin(re.findall(r"[A-Z]\d*", test))
            met = ~met & cells.notna() if re.match(f"{name} (!=|not)", test) else met
        held &= (met | cells.isna()) if or_missing else met
    return held


def messy(seed):
    """With blanks and values so rare that only the held-out rows may have them."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(150, 900))
    x, flag, code = rng.normal(size=n).round(2), rng.integers(2, size=n), rng.geometric(0.3, n)
    risk = 2 * (x > 0.3) + 2 * flag + 2 * (code % 2) - 3 + rng.logistic(size=n)
    frame = pd.DataFrame({"x": x, "flag": flag * 1.0, "kind": [f"K{c}" for c in code]})
    frame.loc[rng.integers(n), "flag"] = rng.choice([1, 2])
    for name in frame:
        frame.loc[rng.choice(n, rng.choice([0, 1, n // 5])), name] = None
    return frame.assign(w=rng.lognormal(size=n)), risk


@pytest.mark.parametrize("seed", range(30))
def test_the_rules_part_the_rows_and_the_figures_are_theirs(seed):
    frame, risk = messy(seed)
    is_quantity, weights = seed % 3 == 0, frame.pop("w") ** (seed % 2)
    y = np.exp(risk / 4) if is_quantity else (risk > 0) * 1
    most, least = 2 + seed % 7, (5, 25, 40, 60)[seed % 4]
    options = {"max_segments": most, "min_size": least, "positive": None if is_quantity else 1}
    found = gt.segments(frame, y, weights=weights, **options)
    masks = [rows_of(segment.rule, frame) for segment in found]
    assert (sum(masks) == 1).all()
    assert len(found) <= most
    assert (found.apply(frame) == np.argmax(masks, axis=0)).all()
    assert [s.rate for s in found] == sorted((s.rate for s in found), reverse=True)
    so_far = 0
    for segment, rows in zip(found, masks, strict=True):
        so_far += (y * weights)[rows].sum()
        assert segment.rows == rows.sum() >= least
        assert segment.rate == pytest.approx(np.average(y[rows], weights=weights[rows]))
        assert segment.lift == pytest.approx(segment.rate / np.average(y, weights=weights))
        assert segment.cumulative_share == pytest.approx(so_far / (y * weights).sum())


def test_planted_groups_are_found():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(20, 70, 9000), "plan": rng.choice([*"ABC"], 9000)})
    risky = (frame.age < 30) & (frame.plan == "B")
    top = gt.segments(frame, rng.random(9000) < np.where(risky, 0.4, 0.02))[0]
    assert rows_of(top.rule, frame).equals(risky)
    assert top.interval[0] < 0.4 < top.interval[1]


def test_the_held_out_rows_play_no_part_and_give_the_interval():
    frame, risk = messy(1)
    examples, options = prepare(frame, risk), finding.SegmentOptions()
    held = finding._held_out(examples, 0) > 0
    found = finding.find_segments(examples, options)
    changed = replace(examples, quantities=np.where(held, -5 * risk, risk))
    assert len(found) > 2
    assert {s.rule for s in finding.find_segments(changed, options)} == {s.rule for s in found}
    for segment in found:
        rows = rows_of(segment.rule, frame)
        own = risk[rows & held]
        sd = max(own.std(), risk[rows].std())
        expected = stats.t.interval(0.95, len(own) - 1, own.mean(), sd / (len(own) - 1) ** 0.5)
        assert (segment.held_out_rate, *segment.interval) == pytest.approx((own.mean(), *expected))
        assert (segment.sd, segment.lift) == (pytest.approx(risk[rows].std()), None)


def test_the_interval_of_a_rate_is_wilsons():
    for segment in gt.segments(PENGUINS):
        hits = round(segment.held_out_rate * segment.held_out_rows)
        expected = stats.binomtest(hits, segment.held_out_rows).proportion_ci(method="wilson")
        assert segment.interval == pytest.approx(tuple(expected))


@pytest.mark.parametrize("kind", ["rows", "weights", "copies"])
def test_intervals_hold_the_true_rate_95_times_in_100(kind):
    """And miss it about 5 times: lines of copies that were split evenly would hardly ever."""
    truth, hits = pd.DataFrame({"x": range(12), "rate": np.linspace(0.1, 0.8, 12)}), []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        table = truth.loc[truth.index.repeat(100)].reset_index(drop=True)
        table["y"] = rng.random(len(table)) < table.pop("rate")
        if kind == "weights":
            table[kind] = rng.lognormal(sigma=0.8, size=len(table))
        elif kind == "copies":
            table = table.value_counts().reset_index(name=kind)
        role = {} if kind == "rows" else {kind: kind}
        for s in gt.segments(table, "y", positive=True, random_state=seed, **role):
            hits.append(s.interval[0] <= truth.rate[rows_of(s.rule, truth)].mean() <= s.interval[1])
    assert 0.925 < np.mean(hits) < 0.985


def test_noise_gives_one_segment_and_says_so():
    rng = np.random.default_rng(0)
    found = gt.segments(rng.normal(size=(600, 8)), rng.random(600) < 0.3)
    assert [(s.rule, s.rows, s.lift) for s in found] == [("every row", 600, pytest.approx(1))]
    assert "more than chance would" in str(found)


@pytest.mark.parametrize("y", ["a", "ab", "aab", "aaaa", "abcab", [0.5, 0.7, 1.1]])
def test_a_tiny_table_is_one_segment(y):
    found = gt.segments({"x": [1] * len(y), "y": list(y)})
    assert [s.rows for s in found] == [len(y)]
    assert all(found.export(format) for format in ("text", "json", "csv", "xlsx"))


def test_of_several_classes_each_segment_has_its_own_unless_one_is_named():
    assert {s.label for s in gt.segments(PENGUINS)} == {"Adelie", "Chinstrap", "Gentoo"}
    found = gt.segments(PENGUINS, positive="Chinstrap")
    assert {s.label for s in found} == {"Chinstrap"}
    assert found.rate == pytest.approx(68 / 344)
    assert found[0].lift > 4


def test_class_weights_leave_the_rates_as_they_are():
    found = gt.segments(PENGUINS, positive="Gentoo", class_weight={"Gentoo": 9})
    assert sum(s.rows * s.rate for s in found) == pytest.approx(124)


def test_a_sparse_table_gives_what_a_dense_one_does():
    words = sparse.random(900, 30, density=0.2, random_state=0, format="csr").ceil()
    y = words[:, [7, 9]].toarray().any(axis=1)
    assert gt.segments(words, y).records() == gt.segments(words.toarray(), y).records()


def test_every_format_has_the_same_segments(tmp_path):
    table = {"x": AWKWARD_LABELS * 60, "y": [i % 9 in (0, 4, 5, 6) for i in range(540)]}
    found = gt.segments(table)
    rules = [segment.rule for segment in found]
    assert [row["rule"] for row in csv.DictReader(io.StringIO(found.export("csv")))] == rules
    assert json.loads(found.export("json"))["segments"] == found.records()
    assert all(label in rules[0] for label in ("</svg>", "50%"))
    assert "</svg>" not in found.export("html")
    assert "50%" not in found.export("latex")
    gaintree("segments", PENGUINS, "--max", 3, "--min-size", 0.15, "-o", tmp_path / "s.md")
    expected = gt.segments(PENGUINS, max_segments=3, min_size=52).export("markdown")
    assert (tmp_path / "s.md").read_text(encoding="utf-8").strip() == expected.strip()


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--max", 0], 2, "from 1 up"),
        (["--min-size", 0], 2, "number of rows"),
        (["--min-size", "nan"], 2, "number of rows"),
        (["--seed", -1], 2, "from 0"),
        (["--min-size", 345], 1, "the table has 344"),
        (["--positive", "Emperor"], 1, "not a class"),
        (["-t", "body_mass_g", "--positive", 1], 2, "is a quantity"),
    ],
)
def test_bad_options_get_a_reason(options, status, words):
    assert words in gaintree("segments", PENGUINS, *options, status=status).error


def test_a_table_too_large_to_read_whole_is_refused_with_the_way_out(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "1,a\n2,b\n" * 4_000_000)
    error = gaintree("segments", tmp_path / "t.csv", "--memory", "64MB", status=2).error
    assert "Use a sample of the rows, or raise --memory" in error
