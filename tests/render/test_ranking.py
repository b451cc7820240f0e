import json
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt

import gaintree as gt
from gaintree.render.terminal import printable
from tests.support import AWKWARD_LABELS

NAMES = [*AWKWARD_LABELS, "a|b *c* $d$ `e` <b>", r"\input{f} ~^&#--", "größe", "\x1b[31m", "1. x"]


@pytest.fixture(scope="module")
def ranking():
    return gt.rank({name: [1, 2, 3] for name in NAMES} | {"# <i>_y": list("NNY")})


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text_in_markdown_and_html(ranking):
    rendered = MarkdownIt().enable("table").render(ranking.export("markdown"))
    for page in (Page(rendered), Page(ranking._repr_html_())):
        assert page.tags <= {
            "div",
            "p",
            "table",
            "thead",
            "tbody",
            "tr",
            "th",
            "td",
            "span",
            "style",
        }
        assert set(map(printable, NAMES)) <= set(page.texts)
        assert any(text.startswith("# <i>_y: 3 rows") for text in page.texts)


def test_names_stay_text_in_the_terminal_and_for_programs(ranking):
    assert all(printable(name) in str(ranking) for name in NAMES)
    assert "\x1b" not in str(ranking)
    assert [column["name"] for column in json.loads(ranking.export("json"))["attributes"]] == NAMES
    assert "\n'=1+1," in ranking.export("csv")


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_latex_compiles_and_shows_the_names(ranking, engine, tmp_path):
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"needs {engine} and pdftotext")
    ranking.export("latex", tmp_path / "r.tex")
    options = {"cwd": tmp_path, "check": True, "capture_output": True, "encoding": "utf-8"}
    log = subprocess.run([engine, "-interaction=nonstopmode", "r.tex"], **options).stdout
    assert "Overfull" not in log
    shown = subprocess.run(["pdftotext", "-layout", "r.pdf", "-"], **options).stdout
    assert [name for name in NAMES if printable(name) not in shown] in ([], ["東京"])
    assert "東京" in shown or "[U+6771][U+4EAC]" in shown


def test_a_long_ranking_shows_its_head_unless_asked():
    ranking = gt.rank(np.eye(4, 500), list("NNYY"))
    assert "And 440 more columns." in repr(ranking)
    assert ranking.export().count("\nx") == 500


def test_export_never_writes_over_the_input(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\na,Y\nb,N\n")
    with pytest.raises(gt.GainTreeError):
        gt.rank(path).export("csv", path)
    assert path.read_text() == "x,y\na,Y\nb,N\n"
