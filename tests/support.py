"""Where the tests find their tables."""

import json
import os
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
TEXTBOOK = DATA / "textbook"
PASTED = DATA / "pasted"

# Public data sets with Weka's results. Tests that need them skip when the variable is unset.
CORPUS = Path(os.environ["GAINTREE_CORPUS"]) if os.environ.get("GAINTREE_CORPUS") else None
CORPUS_NAMES = sorted(path.stem for path in CORPUS.glob("data/*.arff")) if CORPUS else []

needs_corpus = pytest.mark.skipif(CORPUS is None, reason="GAINTREE_CORPUS is not set")
each_corpus_set = pytest.mark.parametrize("name", CORPUS_NAMES)


def corpus_file(name):
    return CORPUS / "data" / f"{name}.arff"


def expected(name):
    return json.loads((CORPUS / "expected" / f"{name}.json").read_text(encoding="utf-8"))


AWKWARD_LABELS = [
    "<=30",
    "O'Brien",
    'a"b',
    "[bold]",
    "</svg>",
    "50%_x",
    "=1+1",
    "東京",
    "two\nlines",
]
