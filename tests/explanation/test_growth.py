from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gaintree as gt
from gaintree.explanation import growth
from gaintree.explanation.growth import explain_final_nodes, explain_growth
from gaintree.explanation.working import EVERYTHING, Detail
from gaintree.learn.fit import fit_with_working
from gaintree.learn.options import Options
from gaintree.model.clauses import branch_clause
from gaintree.render.report.privacy import discreet
from gaintree.render.working import node_html, render
from tests.preparing import prepare
from tests.support import TEXTBOOK, corpus_file, each_corpus_set, needs_corpus

TENNIS = TEXTBOOK / "play_tennis.csv"
each_algorithm = pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "gaintree"])


def words(explanation):
    return " ".join(str(explanation).split())


def assert_winners_are_the_grown_splits(working):
    tree = working.learner.grown
    assert set(np.flatnonzero(tree.n_children)) <= {node.node for node in working.nodes}
    for node in working.nodes:
        assert node.agrees
        np.testing.assert_allclose(node.counts, tree.counts[node.node], atol=1e-7)
        assert (node.winner is None) == (tree.n_children[node.node] == 0)
        if split := node.winner:
            assert split.name == tree.attribute(node.node).name
            # The scorer's gain, against the sum that is written out beside it.
            known = 1 - sum(split.blanks) / sum(node.counts)
            assert abs(split.gain - known * (split.impurity - split.remainder)) < 1e-4
            if not split.blanks:
                children = tree.counts[tree.children(node.node)]
                table = [branch.counts for branch in split.branches]
                np.testing.assert_allclose(table, children[children.any(axis=1)], atol=1e-7)


@each_algorithm
@each_corpus_set
def test_each_explained_winner_is_the_split_that_was_grown(name, algorithm):
    detail = Detail(columns=1, values=EVERYTHING)
    examples = prepare(corpus_file(name))
    assert_winners_are_the_grown_splits(
        explain_growth(examples, Options(algorithm), detail, EVERYTHING)
    )


cell = st.none() | st.integers(0, 4)
rows = st.lists(st.tuples(cell, cell, cell, st.sampled_from("PQR"), st.floats(0.1, 3)), min_size=6)


@each_algorithm
@settings(derandomize=True, deadline=None, max_examples=30)
@given(rows=rows, weighted=st.booleans())
def test_so_it_is_with_ties_blanks_and_weights(algorithm, rows, weighted):
    x, z, codes, labels, weights = zip((0, 0, 0, "P", 1), (1, 1, 1, "Q", 1), *rows * 3, strict=True)
    table = {"x": list(x), "c": [None if c is None else "abcde"[c] for c in codes], "z": list(z)}
    explanation = gt.explain(
        table, labels, weights=weights if weighted else None, algorithm=algorithm, all=True
    )
    assert_winners_are_the_grown_splits(explanation)
    assert "differed" not in str(explanation)


def test_a_grower_that_differs_is_shown_to_differ(monkeypatch):
    examples = prepare(TENNIS)
    fitted = fit_with_working(examples, Options("id3", max_depth=1))
    # Temperature has three values too.
    other = replace(fitted.grown, column=np.where(fitted.grown.column == 0, 1, -1))
    monkeypatch.setattr(growth, "fit_with_working", lambda *_: replace(fitted, grown=other))
    working = explain_growth(examples, Options("id3"), Detail())
    assert (working.nodes[0].winner.name, working.nodes[0].agrees) == ("Outlook", False)
    assert "The grower differed here, and made Temperature = Cool." in render(working)


def test_id3_on_play_tennis():
    explanation = gt.explain(TENNIS, tree=True, algorithm="id3")
    assert [node.winner.name for node in explanation.nodes] == ["Outlook", "Wind", "Humidity"]
    assert "Outlook = Overcast 0 No, 4 Yes leaf Yes (all one class)" in words(explanation)
    assert "The tree: 5 leaves" in words(explanation)


def test_ties_and_empty_branches_are_named():
    text = words(gt.explain(TEXTBOOK / "restaurant.csv", algorithm="id3"))
    assert "Hun, Price, Res, Type and Est tie" in text
    assert "Type = French leaf No (no rows, so the parent's class)" in text


def test_c45_shows_its_penalty_gate_shares_and_estimates():
    text = words(gt.explain(TEXTBOOK / "golf_missing.csv", algorithm="c45", digits=3))
    assert "outlook 0.199 0.000 0.199 1.809 0.110 best" in text
    assert "is 0.124. The gate is just under it, at 0.123." in text
    assert "overcast, rain and sunny, in the proportions 3/13, 5/13, 5/13" in text
    assert "Penalty = (log₂ 2) / 5.3846 = 0.186" in text
    assert "The threshold 77.5 moves down to 75" in text
    assert "(fewer than 4 rows)" in text
    assert "1 the root 14 5 6.761 6.129 7.737 keep" in text


def test_the_gate_can_keep_out_the_highest_ratio():
    table = {"even": list("aaaaaaabbbaaabbbbbbb"), "thin": list("ccdddddddddddddddddd")}
    explanation = gt.explain(table, list("Y" * 10 + "N" * 10), algorithm="c45", depth=0)
    best, other = explanation.nodes[0].splits
    assert (best.name, other.standing) == ("even", "below gate")
    assert other.gain_ratio > best.gain_ratio
    assert "highest gain ratio of those that pass the gate" in words(explanation)


def test_gaintree_shows_its_charge_price_gate_and_pruning():
    text = words(gt.explain(TENNIS, tree=True, digits=3))
    assert "average" not in text
    assert "Outlook = Overcast 0.226 0.113 0.113 0.863 0.131 below gate" in text
    assert "Gate = 0.9 × 0.152 = 0.137" in text
    assert "Outlook has 3 values, which can be put in two groups in 3 ways." in text
    assert "Price = (log₂ 4) × (6 − 1) / 7² = 0.204" in text
    assert "the best net gain, 0.198, is under the price" in text
    # 4 × H(1/4) bits as a leaf; 2 × H(1/2) + log2(4) + 3 with its test.
    assert "3 Outlook in {Overcast, Rain} 4 3.245 7.000 prune" in text
    assert "3.0000 to rule out chance" in text


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"algorithm": "id3", "max_depth": 1}, "(at the depth limit)"),
        ({"algorithm": "cart", "ccp_alpha": 0.1}, "plus 0.1."),
        ({"algorithm": "cart", "max_leaf_nodes": 3}, "(as deep as 3 leaves can go)"),
        ({"algorithm": "cart", "max_leaf_nodes": 4}, "its limit of leaves"),
        ({"algorithm": "c45", "min_samples_leaf": 8}, "fewer than 16 rows"),
    ],
)
def test_limits_and_other_pruning_are_given_as_reasons(options, said):
    assert said in words(gt.explain("example:play_tennis", **options))


def test_long_output_is_cut_by_depth_and_says_so():
    random = np.random.default_rng(0)
    table, labels = random.random((300, 2)), random.integers(0, 2, 300)
    cut, whole = (gt.explain(table, labels, algorithm="cart", all=a) for a in (False, True))
    depth = max(node.depth for node in cut.nodes)
    assert len(cut.nodes) == sum(node.depth <= depth for node in whole.nodes) <= growth.MOST_NODES
    assert f"cut at depth {depth}, with {len(whole.nodes) - len(cut.nodes)} more" in words(cut)
    assert "cut at depth" not in words(whole)
    assert len(gt.explain(table, labels, algorithm="cart", depth=0).nodes) == 1


@each_algorithm
def test_where_reaches_each_node_by_its_printed_conditions(algorithm):
    whole = gt.explain("example:penguins", algorithm=algorithm, depth=2)
    for node in whole.nodes:
        tree, at, where = whole.learner.grown, node.node, []
        while at:
            where.append(str(branch_clause(tree, at)))
            at = tree.parent[at]
        below = gt.explain("example:penguins", algorithm=algorithm, where=where[::-1], depth=0)
        assert below.nodes == (node,)


def test_where_that_leaves_the_tree_lists_the_branches():
    with pytest.raises(gt.DataError, match="next branches are: Outlook = Overcast; Outlook = Rain"):
        gt.explain(TENNIS, algorithm="id3", where="Wind=Weak")


def test_a_chain_deeper_than_the_stack_is_explained():
    examples = prepare({"x": range(1_200)}, [0, 1] * 600)
    fitted = fit_with_working(examples, Options("cart"))
    deepest = int(np.flatnonzero(fitted.tree.n_children)[-1])
    (node,) = explain_final_nodes(examples, fitted, [deepest]).nodes
    assert (node.depth, node.agrees, node.counts) == (1_198, True, (1, 1))


@needs_corpus
@pytest.mark.parametrize("name", ["credit-a", "soybean", "anneal"])
def test_final_nodes_get_the_working_of_their_own_test_after_raising(name):
    examples = prepare(corpus_file(name))
    fitted = fit_with_working(examples, Options("c45"))
    tree = fitted.tree
    working = explain_final_nodes(examples, fitted, range(tree.n_nodes))
    assert any(node.final_counts for node in working.nodes)
    for final, node in enumerate(working.nodes):
        np.testing.assert_allclose(node.final_counts or node.counts, tree.counts[final], atol=1e-4)
        html = node_html(working, node, final)
        if tree.n_children[final]:
            assert node.winner.name == tree.attribute(final).name
            assert fitted.grown.threshold[node.node] == tree.threshold[final]
        elif node.winner:
            assert "made it a leaf" in html


@each_algorithm
def test_rare_values_and_identifiers_are_never_named(algorithm):
    town = ["Big"] * 40 + ["Large"] * 40 + [f"Hamlet{i // 2}" for i in range(20)]
    table = {"town": town, "who": [f"Person{i}" for i in range(100)]}
    examples = discreet(
        prepare(table, [0] * 40 + [1] * 40 + [0, 0, 1, 1] * 5, keep=["who"])
    ).examples
    fitted = fit_with_working(examples, Options(algorithm))
    nodes = range(fitted.tree.n_nodes)
    working = explain_final_nodes(examples, fitted, nodes)
    html = "".join(node_html(working, node, i) for i, node in enumerate(working.nodes))
    assert "Big" in html
    assert "Hamlet" not in html + repr(working.nodes)
    assert "Person" not in html + repr(working.nodes)
