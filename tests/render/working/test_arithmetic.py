"""A reader who redoes a printed line must get the printed result."""

import math
import re

import pytest

import gaintree as gt
from gaintree.render.document.blocks import WIDTH
from gaintree.render.terminal import width
from tests.support import TEXTBOOK, corpus_file, needs_corpus

_TO_PYTHON = [
    (r"(?<=\d),(?=\d)", ""),
    (r"log₂ (\d+)", r"log2(\1)"),
    (r"\) log₂", ") * log2"),
    ("−", "-"),
    ("×", "*"),
    ("²", "**2"),
]
OPTIONS = [
    *({"by": by} for by in ("gain", "gain_ratio", "gini", "adjusted_gain")),
    *({"algorithm": algorithm} for algorithm in ("gaintree", "id3", "c45", "cart")),
]
each_kind = pytest.mark.parametrize("options", OPTIONS, ids=lambda o: next(iter(o.values())))


def log2(x):
    return math.log2(x) if x else 0


def equations(text):
    """The name of each, and the values of its sides that hold only figures."""
    joined = re.sub(r"\n {3,}(?=[=+−] )", " ", text)
    for name, rest in re.findall(r"^  ([A-Z]\w*)(?:\(.*?\))? += (.*)$", joined, re.MULTILINE):
        sides = [s for s in rest.split(" = ") if re.fullmatch(r"([-−+×/()\d.,² ]|log₂)+", s)]
        for pattern, replacement in _TO_PYTHON:
            sides = [re.sub(pattern, replacement, side) for side in sides]
        if len(sides) > 1:
            yield name, [eval(side, {"log2": log2}) for side in sides]


def assert_it_adds_up(data, options):
    found = list(equations(str(gt.explain(data, digits=10, **options))))
    for name, values in found:
        assert max(values) - min(values) < 1e-7, name
    names = {name for name, _ in found}
    assert "Remainder" in names
    return names


@each_kind
@pytest.mark.parametrize("data", ["example:penguins", TEXTBOOK / "golf_missing.csv"], ids=str)
def test_each_equation_holds(data, options):
    assert_it_adds_up(data, options)


def test_gaintrees_own_formulas_are_among_them():
    names = assert_it_adds_up("example:penguins", {"algorithm": "gaintree"})
    assert {"Charge", "NetGain", "Price", "Gate", "GainRatio", "Probability"} <= names


@needs_corpus
@each_kind
@pytest.mark.parametrize("name", ["credit-a", "glass", "zoo"])
def test_real_tables_add_up_and_fit_a_terminal(name, options):
    assert_it_adds_up(corpus_file(name), options)
    steps = str(gt.explain(corpus_file(name), **options)).partition("\nThe tree: ")[0]
    assert [line for line in steps.split("\n") if width(line) > WIDTH] == []
