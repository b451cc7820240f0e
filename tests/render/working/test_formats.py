import json
import re
import shutil
import subprocess
import unicodedata
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import gaintree as gt
from gaintree.render.terminal import printable
from tests.browser import chromium
from tests.support import AWKWARD_LABELS, DATA, TEXTBOOK

LABELS = [*AWKWARD_LABELS, "$$$", "a|b", "```", "{}", "\\end{x}", "<script>x</script>"]
TAGS = {
    *("html", "meta", "title", "link", "style", "div", "h2", "h3", "p", "pre", "code", "strong"),
    *("table", "thead", "tbody", "tr", "th", "td", "wbr"),
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msub", "msup"),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def awkward(label, **options):
    """The label as a column's name, a value, a class and the target's name."""
    table = {label: [label, label, "other", "other"] * 3, f"{label}?": [label, label, "z", "z"] * 3}
    return gt.explain(table | {"n": [1, 2, 3, 4] * 3}, f"{label}?", **options)


@pytest.mark.parametrize(
    "options",
    [{"by": "gain_ratio"}, {"by": "chi_square,error"}, {"algorithm": "id3"}, {"tree": True}],
)
@pytest.mark.parametrize("label", LABELS)
def test_awkward_labels_stay_text_and_intact(label, options):
    explanation, shown = awkward(label, **options), printable(label)
    said = [f"{shown} wins", f"6 {shown}" if label[0].isalpha() else f"6 of class {shown}"]
    markdown = MarkdownIt("commonmark").enable("table").render(explanation.export("markdown"))
    pages = [
        Page(html) for html in (explanation.export("html"), explanation._repr_html_(), markdown)
    ]
    assert all(page.tags <= TAGS for page in pages)
    for text in (" ".join(str(explanation).split()), *(page.text for page in pages)):
        assert all(words in text for words in said)
    content = json.loads(explanation.export("json"))
    assert label in content["classes"]
    assert content["nodes"][0]["winner"] == label


def test_markdown_keeps_labels_that_need_escapes_out_of_maths():
    assert r"\mathrm{Gain}(S,A) &= 1.0000" in awkward("50%_x").export("markdown")
    assert r"\mathrm{Gain}(S,\text{plain})" in awkward("plain").export("markdown")


def test_control_characters_are_spelled_out():
    assert "\x1b" not in str(awkward("\x1b[2J", algorithm="id3"))


def samples():
    golf = TEXTBOOK / "golf_missing.csv"
    yield gt.explain(golf, by="gain_ratio")
    yield gt.explain(golf, algorithm="c45")
    yield gt.explain(golf, by="gini", attribute="outlook", check="0.3")
    yield gt.explain("example:penguins", by="adjusted_gain", attribute="body_mass_g")
    yield gt.explain("example:penguins", attribute="bill_depth_mm", all=True)
    yield gt.explain("example:penguins", tree=True, depth=1)
    yield gt.explain(counts=[range(1, 31), range(30, 0, -1)])
    yield gt.explain(golf, by="chi_square,error,gini", attribute="outlook")
    yield gt.explain(counts="12.5%,25% 50%,12.5%")
    yield gt.explain(counts="1/2,1/3 0,1/6", by="gain_ratio,chi_square")
    yield gt.explain(DATA / "hours_played.csv", by="sd", attribute="Outlook")
    yield gt.explain("example:concrete", tree=True, depth=0)
    for label in LABELS:
        yield awkward(label, algorithm="id3")


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_latex_compiles_within_the_margins(engine, tmp_path):
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"{engine} is not installed")
    parts = [re.split(r"\\(?:begin|end)\{document\}", e.export("latex")) for e in samples()]
    body = "\\newpage".join(part[1] for part in parts)
    source = f"{parts[0][0]}\\begin{{document}}{body}\\end{{document}}"
    (tmp_path / "all.tex").write_text(source, encoding="utf-8")
    options = {"cwd": tmp_path, "capture_output": True, "timeout": 200, "check": False}
    log = subprocess.run([engine, "-halt-on-error", "all.tex"], input=b"", **options)
    assert log.returncode == 0, log.stdout[-1500:]
    assert b"Overfull \\hbox" not in log.stdout
    text = subprocess.run(["pdftotext", "all.pdf", "-"], **options).stdout.decode()
    squeezed = unicodedata.normalize("NFC", "".join(text.split()))
    for label in LABELS:
        # pdfLaTeX has no fonts for other scripts, and shows their code points.
        coded = "".join(c if ord(c) < 0x180 else f"[U+{ord(c):04X}]" for c in printable(label))
        assert any(f"for{way}?".replace(" ", "") in squeezed for way in (printable(label), coded))


def test_a_browser_sets_the_maths_with_nothing_to_fetch():
    with chromium() as browser:
        page, heard = browser.new_page(viewport={"width": 420, "height": 800}), []
        page.on("request", lambda request: heard.append(request.url))
        page.on("console", lambda message: heard.append(message.text))
        page.set_content(gt.explain("example:play_tennis", by="gain_ratio").export("html"))
        above, below = (page.locator("mfrac > mn").nth(i).bounding_box() for i in (0, 1))
        assert above["y"] + above["height"] <= below["y"]
        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        assert heard == []


def test_json_has_the_figures_in_full():
    content = json.loads(gt.explain(TEXTBOOK / "golf_missing.csv", algorithm="c45").export("json"))
    root = content["nodes"][0]
    assert root["splits"][0]["gain"] == pytest.approx(0.199040708346, abs=1e-11)
    assert root["splits"][0]["split_information"] == pytest.approx(1.809200032698, abs=1e-11)
    assert [verdict["outcome"] for verdict in content["pruning"]] == ["kept"] * 3
