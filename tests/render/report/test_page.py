import re
import shutil
import subprocess

import numpy as np
import pytest
from scipy import sparse

import gaintree as gt
from tests.browser import CONTRAST, picture_faults
from tests.command import gaintree
from tests.render.report.pages import LABELS, NAME, REPORTS, TARGET, report
from tests.support import TEXTBOOK, corpus_file, needs_corpus

# The outline of the ID3 tree for PlayTennis.
ROOT, OVERCAST, RAIN, SUNNY, STRONG, WEAK, HIGH, NORMAL = range(8)
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")


def shown(page):
    ids = page.eval_on_selector_all(".outline > li:not([hidden])", "all => all.map(li => li.id)")
    return [int(name.removeprefix("node-")) for name in ids]


def focused(page):
    return int(page.evaluate("document.activeElement.closest('li').id").removeprefix("node-"))


@pytest.mark.parametrize("name", REPORTS)
def test_the_page_is_clear_on_wide_and_narrow_screens(visit, name):
    page = visit(report(name).html)
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        if page.locator("#node-0 .panel[hidden]").count():
            page.click("#node-0 .name")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert picture_faults(page) == []
        picture = page.locator(".picture > svg")
        assert picture.bounding_box()["width"] > 0.84 * int(picture.get_attribute("width"))


def test_a_click_folds_and_unfolds(visit):
    page = visit(report("tennis").html)
    everything = [ROOT, OVERCAST, RAIN, STRONG, WEAK, SUNNY, HIGH, NORMAL]
    assert shown(page) == everything
    page.click(f"#node-{RAIN} .fold")
    assert shown(page) == [ROOT, OVERCAST, RAIN, SUNNY, HIGH, NORMAL]
    assert "+ 2 leaves" in page.inner_text(f"#node-{RAIN}")
    page.click(f"#node-{ROOT} .fold")
    assert shown(page) == [ROOT]
    page.click(f"#node-{ROOT} .fold")
    assert STRONG not in shown(page)
    page.click("#fold")
    assert shown(page) == [ROOT, OVERCAST, RAIN, SUNNY]
    page.click("#unfold")
    assert shown(page) == everything


def test_a_click_opens_the_working_of_that_node(visit):
    page = visit(report("tennis").html)
    working = page.locator(f"#node-{SUNNY} .panel")
    assert not working.is_visible()
    page.click(f"#node-{SUNNY} .name")
    assert "Humidity wins with the highest gain, 0.9710" in working.inner_text()
    assert working.locator("mfrac").first.bounding_box()["height"] > 20
    page.click(f"#node-{SUNNY} .name")
    assert not working.is_visible()


def test_the_default_learners_rule_and_pruning_are_told(visit):
    page = visit(report("penguins").html)
    assert all(words in page.inner_text("#tree") for words in ("0.9 of the best", "counts bits"))
    page.click("#node-0 .name")
    working = page.inner_text("#node-0")
    assert all(words in working for words in ("Price", "Gate", "by bits kept"))
    leaf = page.locator(".outline > li:has(.name b)").first
    leaf.locator(".name").click()
    assert "shrunk towards its parent's" in leaf.inner_text()


def test_a_box_in_the_picture_leads_to_its_working(visit):
    page = visit(report("tennis").html)
    page.click("#fold")
    page.locator(f".picture a[href='#node-{HIGH}'] rect").first.click(position={"x": 5, "y": 20})
    assert "A leaf that predicts No" in page.inner_text(f"#node-{HIGH}")
    assert focused(page) == HIGH
    assert 0 <= page.locator(f"#node-{HIGH}").bounding_box()["y"] < page.viewport_size["height"]


def test_it_works_by_keyboard_alone(visit):
    page = visit(report("tennis").html)
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('.fold')"):
            break
    page.keyboard.press("Space")
    assert shown(page) == [ROOT]
    moves = [
        ("ArrowRight", ROOT),
        ("ArrowRight", OVERCAST),
        ("ArrowDown", RAIN),
        ("ArrowLeft", RAIN),
        ("ArrowDown", SUNNY),
        ("End", NORMAL),
        ("ArrowUp", HIGH),
        ("ArrowLeft", SUNNY),
        ("Home", ROOT),
    ]
    for key, node in moves:
        page.keyboard.press(key)
        assert focused(page) == node, key
    page.keyboard.press("Enter")
    assert "Outlook wins with the highest gain, 0.2467" in page.inner_text("#node-0")
    page.keyboard.press("Escape")
    assert "highest gain" not in page.inner_text("#node-0")


def test_awkward_labels_are_intact_and_only_text(visit):
    page = visit(report("awkward").html)
    assert page.title() == f"Predicting {TARGET}"
    assert page.locator("i, img").count() == 0
    assert page.locator("script").count() == 1
    lines = page.locator(".outline .label").all_text_contents()
    assert all(f"{NAME} = {label}" in lines and label in lines for label in LABELS)
    assert set(LABELS) == set(page.locator(".matrix tbody .label").all_text_contents())


def test_the_figures_are_those_of_rank_train_and_evaluate(visit):
    page = visit(report("penguins").html)
    result, ranking = gt.evaluate("example:penguins"), gt.rank("example:penguins")
    assert page.locator(".ranking tbody td:first-child").all_inner_texts() == ranking.names
    assert str(gt.train("example:penguins")).splitlines()[0] in page.inner_text("#tree")
    assert f"{result.accuracy:.1%}" in page.inner_text("#evaluation")
    cells = page.locator(".matrix tbody td:nth-child(-n+4)").all_inner_texts()
    assert list(map(float, cells)) == result.confusion.ravel().tolist()
    row = page.locator("#columns tr", has_text="sex").inner_text().split()
    assert row == ["sex", "categories", "2", "11", "male", "(168)", "female", "(165)"]


def test_a_forest_has_its_accuracy_importances_and_a_tree(visit):
    page = visit(report("forest").html)
    forest = gt.train("example:penguins", algorithm="forest", n_estimators=10)
    assert f"Out-of-bag accuracy: {forest.oob_accuracy:.1%}" in page.inner_text("#tree")
    assert "rise in out-of-bag log loss" in page.inner_text("#tree")
    by_importance = sorted(forest.importances, key=forest.importances.get, reverse=True)
    assert page.locator(".importances tbody th").all_inner_texts() == by_importance
    page.click("#unfold")
    assert len(shown(page)) == forest.fitted.trees[0].n_nodes
    page.click("#node-0 .name")
    assert shown(page) == [0]


def test_a_deep_tree_keeps_its_indents_on_a_phone(visit):
    page = visit(report("chain").html)
    page.set_viewport_size({"width": 360, "height": 800})
    page.click("#unfold")
    lefts = page.eval_on_selector_all(
        ".outline > li",
        "a => a.map(li => [+li.ariaLevel, li.querySelector('.name').getBoundingClientRect().x])",
    )
    assert len(lefts) == 1399
    assert np.diff([left for _, left in sorted(dict(lefts).items())]).min() >= 7


def test_a_tree_too_large_for_a_page_says_so(monkeypatch):
    monkeypatch.setattr("gaintree.render.report.outline.MAX_PICTURE_NODES", 5)
    assert "is listed to depth 1, of 2." in REPORTS["tennis"]().html


def test_search_shows_the_matches_and_the_way_to_them(visit):
    page = visit(report("tennis").html)
    page.click("#fold")
    page.fill("#search", "humidity = HIGH")
    assert (shown(page), page.inner_text("#found")) == ([ROOT, SUNNY, HIGH], "1 of 8 nodes")
    page.keyboard.press("Enter")
    assert focused(page) == HIGH
    page.fill("#search", "sunny")
    assert shown(page) == [ROOT, SUNNY, HIGH, NORMAL]
    page.fill("#search", "")
    assert shown(page) == [ROOT, OVERCAST, RAIN, SUNNY, HIGH, NORMAL]


def test_a_large_set_is_listed_whole(visit):
    codes = [f"code-{i}" for i in range(200)]
    page = visit(gt.report({"x": codes * 10, "y": [0, 1] * 1000}, algorithm="cart", folds=2).html)
    for part in (".outline", ".segments"):
        assert set(re.findall(r"code-\d+", page.inner_text(part))) == set(codes)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_from_its_ground(visit, scheme):
    page = visit(report("sex").html)
    page.emulate_media(color_scheme=scheme)
    page.click("#node-0 .name")
    page.fill("#search", "mass")
    least, ground = page.evaluate(CONTRAST)
    assert least >= 4.5
    assert (ground < 0.05) == (scheme == "dark")


def printed(page):
    done = subprocess.run(
        ["pdftotext", "-", "-"], input=page.pdf(), capture_output=True, check=True
    )
    return done.stdout.decode()


@needs_poppler
def test_a_print_has_every_leaf_however_it_is_folded(visit):
    rng = np.random.default_rng(0)
    table = {"a": rng.random(400), "b": rng.random(400), "y": rng.choice(["up", "down"], 400)}
    page = visit(gt.report(table, algorithm="cart", folds=2).html)
    page.click("#fold")
    tree = printed(page).partition("Node by node")[2]
    assert (
        len(re.findall(r"→\s+(up|down)", tree)) == gt.train(table, algorithm="cart").n_leaves > 80
    )


@needs_corpus
def test_the_last_leaf_of_letter_is_reached_by_keyboard(visit):
    page = visit(gt.report(corpus_file("letter"), folds=2).html)
    tree = gt.train(corpus_file("letter")).fitted
    while page.evaluate("document.activeElement.id") != "unfold":
        page.keyboard.press("Tab")
    for key in ("Enter", "Tab", "End"):
        page.keyboard.press(key)
    assert shown(page) == [node for node, _ in tree.walk()]
    assert focused(page) == shown(page)[-1]
    assert tree.n_leaves > 500


def test_it_works_in_a_notebook(visit):
    frame = visit(report("tennis")._repr_html_()).frame_locator("iframe")
    frame.locator("nav a[href='#tree']").click()
    frame.locator("#node-0 .name").click()
    assert "highest gain" in frame.locator("#node-0").inner_text()


@needs_poppler
def test_it_prints_the_open_working_without_the_controls(visit):
    page = visit(report("tennis").html)
    page.click("#node-0 .name")
    text = printed(page)
    assert all(
        part in text for part in ("Outlook wins with the highest", "Wind = Weak", "Log loss")
    )
    assert not any(part in text for part in ("Unfold all", "Humidity wins with the highest"))


@needs_corpus
@pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart", "forest"])
def test_credit_g_is_under_two_megabytes(visit, algorithm):
    html = gt.report(corpus_file("credit-g"), algorithm=algorithm, folds=2).html
    assert len(html.encode()) < 2_000_000
    assert picture_faults(visit(html)) == []


def test_a_wide_sparse_table_is_cut_short():
    words = sparse.random(60, 500, density=0.05, random_state=0, format="csr")
    html = gt.report(words, ["ham", "spam"] * 30, folds=2).html
    assert "the first 200 of 501 columns" in html


def test_a_single_row_has_no_evaluation():
    assert 'id="evaluation"' not in gt.report({"x": ["a"], "y": ["b"]}).html


def test_the_command_writes_the_same_page_every_time(tmp_path):
    gaintree("report", "example:play_tennis", "-a", "id3", "-o", tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text(encoding="utf-8") == report("tennis").html
    assert not re.search(r"https?://(?!www.w3.org/2000/svg)", report("tennis").html)


def test_the_command_refuses_what_makes_no_sense(tmp_path):
    data = shutil.copy(TEXTBOOK / "play_tennis.csv", tmp_path)
    assert "-o report.html" in gaintree("report", data, terminal=True, status=2).error
    assert "is an input" in gaintree("report", data, "-o", data, status=2).error
    assert "print it" in gaintree("report", data, "-o", tmp_path / "r.pdf", status=2).error
    with pytest.raises(gt.UsageError, match="is an input"):
        gt.report(data).save(data)
