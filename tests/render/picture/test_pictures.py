import re
import shutil
import struct
import subprocess
from functools import cache, partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py

import gaintree as gt
from gaintree.render.picture import drawing
from tests.browser import chromium, picture_faults
from tests.command import gaintree
from tests.support import AWKWARD_LABELS, corpus_file, needs_corpus

SVG = "{http://www.w3.org/2000/svg}"
README_PICTURE = Path(__file__).parents[3] / "docs/images/play_tennis.svg"
LONG = [
    "東京都千代田区丸の内一丁目の非常に長い住所の表記について",
    "A very long answer to a survey question, which goes on and on for quite a while",
    "Ünïcödé_Ελληνικά_Кириллица_" + "W" * 40,
    "서울특별시 종로구 세종대로, مرحبا بالعالم",
]


def one_split(values, labels=None, name="x"):
    return gt.train({name: values * 2, "y": (labels or values) * 2}, "y", algorithm="id3")


def chain(n):
    return gt.train({"x": list(range(n)), "y": ["a", "b"] * (n // 2)}, "y", algorithm="cart")


ZIPS = [f"Z{i:03}" for i in range(300)]
MODELS = {
    "play_tennis": lambda: gt.train("example:play_tennis", algorithm="id3"),
    "penguins": lambda: gt.train("example:penguins"),
    "long": lambda: one_split(LONG, name=" / ".join(LONG)),
    "awkward": lambda: one_split(AWKWARD_LABELS),
    "leaf": lambda: gt.train({"x": [1] * 6, "y": list("aabbbb")}, "y"),
    "chain": lambda: chain(40),
    "branches": lambda: one_split(ZIPS, list("ab") * 150),
    "classes": lambda: one_split(ZIPS[:40]),
    "sets": lambda: gt.train({"x": ZIPS * 20, "y": list("ab") * 3000}, "y", algorithm="cart"),
}


@cache
def model(name):
    return MODELS[name]()


def texts(svg):
    return [text.text or "" for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def size(svg):
    root = ElementTree.fromstring(svg)
    return int(root.get("width")), int(root.get("height"))


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page()


def faults(page, svg):
    page.set_content(svg)
    return picture_faults(page)


def unsqueezed(svg):
    return re.sub(' textLength="[^"]*"', "", svg)


@pytest.mark.parametrize("name", MODELS)
def test_no_label_overlaps_or_is_clipped(page, name):
    svg = model(name).export("svg")
    assert faults(page, svg) == []
    assert faults(page, svg.replace(drawing.FAMILIES, "DejaVu Sans")) == []


@needs_corpus
@pytest.mark.parametrize("algorithm", ["gaintree", "c45"])
@pytest.mark.parametrize("name", ["soybean", "credit-g"])
def test_large_trees_are_clear_both_folded_and_whole(page, name, algorithm):
    large = gt.train(corpus_file(name), algorithm=algorithm)
    assert faults(page, large.export("svg")) == []
    assert faults(page, large.export("svg", depth=99)) == []
    assert np.all(np.array(size(large.export("svg"))) <= drawing.SLIDE)


def test_our_widths_are_those_that_the_browser_finds(page):
    page.set_content(unsqueezed(model("penguins").export("svg")))
    real = page.eval_on_selector_all("text", "all => all.map(t => t.getComputedTextLength())")
    elements = ElementTree.fromstring(model("penguins").export("svg")).iter(f"{SVG}text")
    pairs = [(float(e.get("textLength", w)), w) for e, w in zip(elements, real, strict=True)]
    assert np.allclose(*zip(*pairs, strict=True), atol=2.5)


def test_the_check_itself_sees_faults(page):
    svg = unsqueezed(model("play_tennis").export("svg")).replace('size="14"', 'size="64"')
    found = " ".join(faults(page, svg))
    assert all(fault in found for fault in ("is clipped", "meets a line", "leaves a box"))


def test_the_picture_in_the_readme_is_current():
    """To renew it: gt.train("example:play_tennis", algorithm="id3").export(that path)."""
    assert README_PICTURE.read_text(encoding="utf-8") == model("play_tennis").export("svg")


def test_play_tennis_shows_its_tests_counts_and_legend():
    shown = texts(model("play_tennis").export("svg"))
    assert shown[:5] == ["Outlook", "14 rows", "35.7% No", "5", "9"]
    assert shown[5:9] == ["Overcast", "Yes", "4 rows", "4"]
    assert shown[-3:] == ["PlayTennis", "No", "Yes"]


def test_a_bar_is_divided_as_the_classes_are():
    root = ElementTree.fromstring(model("play_tennis").export("svg")).find(f"{SVG}g")
    _, no, yes = (float(part.get("width")) for part in root.iter(f"{SVG}rect"))
    assert no / (no + yes) == pytest.approx(5 / 14, abs=0.002)


def test_awkward_labels_are_intact_and_only_text():
    svg = model("awkward").export("svg")
    tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(svg).iter()}
    assert tags == {"svg", "g", "title", "rect", "path", "text"}
    for label in AWKWARD_LABELS:
        # As a branch, as a leaf and in the legend.
        assert "\n".join(texts(svg)).count(label) == 3


def test_characters_that_xml_cannot_hold_are_spelled_out():
    odd = one_split(["a\x00b", "c\x1b[0m", "d\uffff", "e\u202ef"])
    assert {r"a\x00b", r"c\x1b[0m", r"d\uffff", r"e\u202ef"} <= set(texts(odd.export("svg")))
    assert odd.export("png").startswith(b"\x89PNG")


def test_long_labels_wrap_and_lose_nothing():
    shown = "".join(texts(model("long").export("svg"))).replace(" ", "")
    assert all(label.replace(" ", "") in shown for label in LONG)


def test_an_enormous_label_is_shortened():
    svg = one_split(["a" * 100_000, "b\n" * 10_000 + "c"]).export("svg")
    assert len(svg) < 30_000
    assert max(size(svg)) < 1500


def test_a_folded_box_says_what_it_hides():
    shown = texts(model("play_tennis").export("svg", depth=1))
    assert shown.count("+ 2 leaves") == 2
    assert "Strong" not in shown
    assert "+ 5 leaves" in texts(model("play_tennis").export("svg", depth=0))


def test_many_branches_are_pooled_unless_a_depth_is_given():
    pooled = texts(model("branches").export("svg"))
    assert {"285 other values", "570 rows"} <= set(pooled)
    assert set(ZIPS) <= set(texts(model("branches").export("svg", depth=1)))


def test_a_very_long_set_is_abridged_only_to_fit_a_slide():
    assert "90 other values}" in " ".join(texts(model("sets").export("svg")))
    for whole in (model("sets").export("svg", depth=1), model("sets").export("dot")):
        drawn = re.sub("<title>.*?</title>", "", whole, flags=re.DOTALL)
        assert all(value in drawn for value in ZIPS)


def test_a_deep_chain_is_drawn_without_recursion():
    deep = chain(1200)
    assert size(deep.export("svg"))[1] <= drawing.SLIDE[1]
    assert texts(deep.export("svg", depth=1200)).count("1 row") == 1200
    assert deep.export("dot").count("->") == 2398
    with pytest.raises(gt.UsageError, match="too large for PNG"):
        deep.export("png", depth=300)


def test_too_many_nodes_are_refused_with_a_depth_that_fits(monkeypatch):
    monkeypatch.setattr(drawing, "MAX_PICTURE_NODES", 5)
    with pytest.raises(gt.UsageError, match="depth of 1 or less"):
        model("play_tennis").export("svg", depth=2)


def test_png_is_the_same_on_a_machine_without_fonts(monkeypatch):
    usual = model("penguins").export("png")
    bare = partial(resvg_py.svg_to_bytes, skip_system_fonts=True)
    monkeypatch.setattr(resvg_py, "svg_to_bytes", bare)
    assert model("penguins").export("png") == usual
    monkeypatch.setattr(resvg_py, "svg_to_bytes", lambda svg, font_files, **rest: bare(svg, **rest))
    assert model("penguins").export("png") != usual


def test_the_command_writes_each_format(tmp_path):
    model("play_tennis").save(tmp_path / "model.json")
    for name in ("tree.svg", "tree.png", "tree.dot"):
        gaintree("export", tmp_path / "model.json", "-o", tmp_path / name)
    width, height = size((tmp_path / "tree.svg").read_text(encoding="utf-8"))
    assert struct.unpack(">II", (tmp_path / "tree.png").read_bytes()[16:24]) == (
        3 * width,
        3 * height,
    )
    assert (tmp_path / "tree.dot").read_text(encoding="utf-8").startswith("digraph")


def test_a_notebook_shows_the_picture_within_its_cell_and_scrolls_it(page):
    cell = f'<div style="width:600px;color:#fff">{model("penguins")._repr_html_()}</div>'
    assert faults(page, cell) == []
    picture = page.locator("svg")
    assert picture.bounding_box()["width"] > 0.84 * int(picture.get_attribute("width")) > 600
    assert page.locator("div:has(> svg)").bounding_box()["width"] == 600


def drawn_by_graphviz(tree, **options):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    source = tree.export("dot", **options).encode()
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    assert not done.stderr
    return texts(done.stdout)


@pytest.mark.parametrize("name", MODELS)
def test_graphviz_reads_the_dot(name):
    assert model(name).target in drawn_by_graphviz(model(name), depth=3)


def test_graphviz_shows_awkward_labels_as_they_are():
    labels = [*AWKWARD_LABELS, r"C:\New\G\l", "&amp;", "]", "<b>x</b>"]
    shown = "\n".join(["", *drawn_by_graphviz(one_split(labels)), ""]).replace("\n", "\n\n")
    for label in labels:
        assert shown.count("\n" + label.replace("\n", "\n\n") + "\n") == 3, label
