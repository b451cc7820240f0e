"""What exercises give and ask, beyond a plain table and its gains."""

import io
import math
import re
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import chi2_contingency

import gaintree as gt
from tests.command import gaintree
from tests.explanation.test_growth import assert_winners_are_the_grown_splits, words
from tests.explanation.test_node import split_of
from tests.learn.reference import entropy
from tests.support import TEXTBOOK

TENNIS = TEXTBOOK / "play_tennis.csv"
PATIENTS = {"patient_ID": range(1, 7), "fever": list("yynnyn"), "sick": list("YYYNNN")}


@pytest.mark.parametrize(
    ("counts", "shown"),
    [
        ("0.625,0.375", "−(0.625) log₂(0.625) − (0.375) log₂(0.375) = 0.4238 + 0.5306 = 0.9544"),
        ("0.999,0.001", "−(0.999) log₂(0.999) − (0.001) log₂(0.001) = 0.0014 + 0.0100 = 0.0114"),
        ("1/2,1/3,1/6", "− (1/6) log₂(1/6) = 0.5000 + 0.5283 + 0.4308 = 1.4591"),
        ("50%,25%,25%", "− (25%) log₂(25%) = 0.5000 + 0.5000 + 0.5000 = 1.5000"),
        ([Fraction(1, 4), "3/4"], "class shares 1/4, 3/4"),
        ("3/10,1/10 1/10,5/10", "Remainder = (4/10) × 0.8113 + (6/10) × 0.6500 = 0.7145"),
    ],
    ids=str,
)
def test_shares_are_shown_as_typed(counts, shown):
    text = words(gt.explain(counts=counts))
    assert shown in text
    assert "1 row" not in text


def test_the_measures_take_them_too():
    assert gt.entropy(counts="50%,25%,25%") == gt.entropy(counts=["1/2", "1/4", 0.25]) == 1.5
    assert round(gt.information_gain(counts="3/10,1/10 1/10,5/10"), 4) == 0.2564


def test_joint_probabilities_are_no_rows():
    table = io.StringIO("sky,late,early\nsnow,3/10,1/10\ndry,1/10,5/10\n")
    text = words(gt.explain(table, copies=["late", "early"], by="gain,chi_square"))
    assert "Gain(S, sky) = 0.9710 − 0.7145 = 0.2564" in text
    assert "no p-value" in text
    assert "1 row" not in text


def test_shares_within_each_branch_are_pointed_out():
    assert "of one size" in gaintree("explain", "--counts", "50%,50% 25%,75%").err


def test_error_before_and_after():
    assert "= 0.5000 − 0.2500 = 0.2500" in str(gt.explain(counts="6,2 2,6", by="error"))


@pytest.mark.parametrize("seed", range(15))
def test_error_is_the_plain_one_in_a_ranking_too(seed):
    random = np.random.default_rng(seed)
    x, code, y = (random.integers(0, k, 50) for k in (12, 4, 2 + seed))
    table, labels = {"x": x, "c": np.array(list("pqrs"))[code]}, [f"k{k}" for k in y]

    def fall(branch):
        right = sum(np.bincount(y[branch == b]).max() for b in set(branch.tolist()))
        return (right - np.bincount(y).max()) / 50

    plain = {"c": fall(code), "x": max(fall(x > t) for t in range(11))}
    splits = gt.explain(table, labels, by="error").nodes[0].splits
    assert {split.name: split.gain for split in splits} == pytest.approx(plain)
    ranking = gt.rank(table, labels, by="error")
    assert {column.name: column.error_reduction for column in ranking} == pytest.approx(plain)


@pytest.mark.parametrize("seed", range(15))
def test_chi_square_is_scipys(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(0, 9, (2 + seed, 2 + seed % 4)) * random.integers(0, 2, 2 + seed % 4)
    counts[:, :2] += 1
    test = split_of(counts=counts, by="chi_square").chi_square
    expected = chi2_contingency(counts[:, counts.any(axis=0)], correction=False)
    assert (test.statistic, test.p_value, test.freedom) == pytest.approx(expected[:3])


def test_chi_square_compares_columns_by_p_value():
    explanation = gt.explain(TENNIS, by="chi_square")
    assert "Humidity 2.8000 1 0.0943 best Outlook 3.5467 2 0.1698" in words(explanation)


def test_measures_stand_side_by_side():
    out = " ".join(gaintree("explain", TENNIS, "--by", "gain,gini,error").out.split())
    assert "Outlook 0.2467 0.1163 0.0714" in out
    out = gaintree("rank", TENNIS, "--by", "gain,error").out
    assert re.search(r"Outlook +0.2467 +█+ +0.0714", out)


def test_the_books_words_are_given():
    text = words(gt.explain(TENNIS, by="gain_ratio"))
    assert all(w in text for w in ("conditional entropy", "mutual information", "intrinsic"))


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("entropy=0.940", "right"),
        ("Sunny=0.971", "right"),
        ("E(S_Sunny) = 0.970", "rounded"),
        ("entropy of Outlook=overcast = 0", "right"),
        ("S1=0.971", "wrong"),
        ("conditional entropy=0.694", "right"),
        ("remainder=0.693", "rounded"),
        ("remainder=0.647", "wrong"),
        ("split_information=1.577", "right"),
        ("intrinsic information=1.578", "rounded"),
        ("mutual information=0.247", "right"),
        ("gini=0.459", "right"),
        ("error=35.7%", "right"),
        ("chi2=3.547", "right"),
        ("p=0.17", "right"),
    ],
)
def test_any_step_can_be_checked(answer, verdict):
    assert gt.explain(TENNIS, attribute="Outlook", check=answer).check.verdict == verdict


@pytest.mark.parametrize(
    ("answer", "said"),
    [("0.811", "entropy of the subset Wind = Weak"), ("0.892", "conditional entropy")],
)
def test_a_bare_figure_of_another_step_is_recognised(answer, said):
    text = words(gt.explain(TENNIS, attribute="Wind", check=answer))
    assert said in text.partition("====")[0]


def test_the_ratio_at_another_threshold_is_recognised_and_listed():
    options = {"by": "gain_ratio", "attribute": "x", "check": "0.540"}
    text = words(gt.explain({"x": range(1, 9)}, list("YYYYNYYN"), **options))
    assert "it is the ratio at x ≤ 7.5, but the gain picks" in text
    assert "0.5177 0.2936 0.5401" in text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--counts", "6,2 3,2", "--parent", "9,5"], "they make 9,4, and it has 9,5"),
        (["--counts", "6,2 3,3", "--parent", "9,5,1"], "one group of 2"),
        ([TENNIS, "--parent", "9,5"], "is for --counts"),
        ([TENNIS, "--check", "remainder=0.5"], "need --attribute"),
        ([TENNIS, "--attribute", "Wind", "--check", "Sunny=1"], "no step 'Sunny'"),
        (["--counts", "1/0,2"], "Counts are numbers"),
        (["--counts", "9,5", "--by", "chi_square"], "compares branches"),
    ],
)
def test_mistakes_get_one_line(arguments, said):
    assert said in gaintree("explain", *arguments, status=None).error


def test_branches_that_add_up_to_their_parent_pass():
    assert split_of(counts="0.1,0.2 0.2,0.5", parent="3/10,70%").gain > 0


@pytest.mark.parametrize("options", [{}, {"keep": ["patient_ID"]}])
def test_an_id_has_a_branch_for_each_number(options):
    split = split_of(PATIENTS, attribute="patient_ID", by="gain_ratio", **options)
    figures = split.gain, split.split_information, split.gain_ratio
    assert figures == pytest.approx((1, math.log2(6), 0.38685), abs=1e-5)


@pytest.mark.parametrize("options", [{"numeric": ["patient_ID"]}, {"threshold": 3.5}])
def test_unless_it_is_to_be_cut(options):
    assert split_of(PATIENTS, attribute="patient_ID", **options).threshold == "3.5"


def test_each_decision_of_reduced_error_pruning_is_shown():
    held = {"x": ["a", "b"], "y": ["N", "N"]}
    text = words(gt.explain({"x": list("aabb"), "y": list("YYNN")}, algorithm="id3", prune_on=held))
    assert "Reduced-error pruning" in text
    assert "1 the root 2 0 1 prune" in text


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "gaintree"])
def test_a_fixed_root_is_worked_out(algorithm):
    explanation = gt.explain("example:penguins", algorithm=algorithm, root="year", all=True)
    assert_winners_are_the_grown_splits(explanation)
    assert "The first test is on year, as --root asks" in words(explanation)


def test_cart_by_error_is_worked_out():
    explanation = gt.explain("example:penguins", algorithm="cart", criterion="error", all=True)
    assert_winners_are_the_grown_splits(explanation)
    assert "Error(S) = 1 − 152/344 = 0.5581" in words(explanation)


@pytest.mark.parametrize("confidence", [None, 0.02, 0.4])
@pytest.mark.parametrize("seed", range(4))
def test_gaintrees_pruning_follows_its_printed_rule(seed, confidence):
    random = np.random.default_rng(seed)
    x = random.random((300, 3))
    labels = (x[:, 0] + x[:, 1] + random.normal(0, 0.1 + seed / 4, 300) > 1).astype(str)
    explanation = gt.explain(x, labels, tree=True, all=True, confidence=confidence)
    rule = re.search(
        r"each test, ([\d.]+) times its charge .*? plus (.*?) From", words(explanation)
    )
    added = sum(float(n.replace("−", "-")) for n in re.findall(r"−?\d+\.\d{4}", rule[2]))
    nodes, tree = {node.node: node for node in explanation.nodes}, explanation.learner.grown
    costs = [
        weight * entropy(counts) for weight, counts in zip(tree.weight, tree.counts, strict=True)
    ]
    for verdict in explanation.learner.verdicts:
        node = nodes[verdict.node]
        own = float(rule[1]) * node.winner.offer.charge * sum(node.counts) + added
        as_subtree = own + sum(costs[child] for child in tree.children(node.node))
        assert (verdict.as_leaf, verdict.as_subtree) == pytest.approx(
            (costs[node.node], as_subtree), abs=2e-3
        )
        assert (verdict.outcome == "pruned") == (verdict.as_leaf <= verdict.as_subtree)
        costs[node.node] = min(costs[node.node], as_subtree)
