"""A reader who redoes a printed line must get the printed result."""

import math
import re

import numpy as np
import pytest

import gaintree as gt
from gaintree.render.document.blocks import WIDTH
from gaintree.render.terminal import width
from tests.support import DATA, TEXTBOOK, corpus_file, needs_corpus

_TO_PYTHON = [
    (r"(?<=\d),(?=\d)", ""),
    (r"([\d.]+)%", r"(\1/100)"),
    (r"log₂ (\d+)", r"log2(\1)"),
    (r"\) log₂", ") * log2"),
    ("2 ln 2", "log(4)"),
    ("√", "sqrt"),
    ("−", "-"),
    ("×", "*"),
    ("²", "**2"),
]
OPTIONS = [
    *({"by": by} for by in ("gain", "gain_ratio", "gini", "error", "adjusted_gain")),
    *({"algorithm": algorithm} for algorithm in ("gaintree", "id3", "c45", "cart")),
]
each_kind = pytest.mark.parametrize("options", OPTIONS, ids=lambda o: next(iter(o.values())))


def log2(x):
    return math.log2(x) if x else 0


def equations(text):
    """The name of each, and the values of its sides that hold only figures."""
    joined = re.sub(r"\n {3,}(?=[=+−] )", " ", text)
    for name, rest in re.findall(r"^  ([A-Zχ]\w*)(?:\(.*?\))? += (.*)$", joined, re.MULTILINE):
        sides = [s for s in rest.split(" = ") if re.fullmatch(r"([-−+×/()\d.,²%√ ]|log₂|ln)+", s)]
        for pattern, replacement in _TO_PYTHON:
            sides = [re.sub(pattern, replacement, side) for side in sides]
        if len(sides) > 1:
            yield name, [eval(side, vars(math) | {"log2": log2}) for side in sides]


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


def assert_true_to_its_digits(explanation):
    """Within the one last digit that the working warns of."""
    found = list(equations(text := str(explanation)))
    assert found
    for name, values in found:
        assert max(values) - min(values) < 1.51 * 10.0**-explanation.digits, (name, text)


@pytest.mark.parametrize("by", ["gain_ratio", "gini", "error", "chi_square"])
@pytest.mark.parametrize(
    "counts",
    [
        "0.999,0.001 0.0004,0.0001",
        "1/7,1/3,1/21 2/7,0,4/21",
        "12.5%,0.5% 37%,50%",
        "1/3,0.25 1/6,25%",
        "33%,33% 33%,0",
        "2.5,3.125 1000000,0.001",
        [[1 / 3, 1 / 7], [1 / 9, 2 / 11]],
    ],
    ids=str,
)
def test_shares_are_true_as_printed(counts, by):
    assert_true_to_its_digits(gt.explain(counts=counts, by=by))


def weighted_table(seed):
    random = np.random.default_rng(seed)
    n = int(random.choice([12, 60, 400]))
    x, code = random.normal(size=n).round(2), random.integers(0, 3, n)
    y = 3 * (x > 0.3) + code + random.normal(size=n)
    x[random.random(n) < 0.1] = np.nan
    weights = random.lognormal(size=n) if seed % 2 else None
    return {"x": x, "c": np.array(list("pqr"))[code]}, y, weights


@pytest.mark.parametrize("seed", range(8))
def test_weights_are_true_as_printed(seed):
    table, y, weights = weighted_table(seed)
    labels = np.digitize(y, [1, 3]).astype(str)
    for options in [*OPTIONS, {"by": "chi_square"}]:
        assert_true_to_its_digits(gt.explain(table, labels, weights=weights, **options))


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize("seed", range(6))
def test_a_quantity_is_true_as_printed(seed, scale):
    table, y, weights = weighted_table(seed)
    for options in ({"by": "variance,sd"}, {"algorithm": "cart"}, {"algorithm": "gaintree"}):
        assert_true_to_its_digits(gt.explain(table, (y - 2) * scale, weights=weights, **options))


def test_the_formulas_of_a_quantity_are_among_them():
    names = assert_it_adds_up("example:concrete", {"tree": True, "depth": 1})
    assert {"Var", "Reduction", "Gain", "Price", "Answer"} <= names
    assert {"Sum", "Squares", "SD"} <= assert_it_adds_up(DATA / "hours_played.csv", {"by": "sd"})
