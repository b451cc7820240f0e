"""`help()` is enough to work from, and a type checker knows every argument."""

import doctest
import inspect
import subprocess
import sys

import pytest

import gaintree as gt
from gaintree.api.evaluation import _Keywords

PUBLIC = [getattr(gt, name) for name in gt.__all__]
MAKERS = [one for one in PUBLIC if inspect.isfunction(one) or hasattr(one, "fit")]
METHODS = [getattr(gt.Model, name) for name in ("predict", "evaluate", "export", "why", "save")]
METHODS += [gt.Model.apply, gt.Model.contributions]


@pytest.mark.parametrize("subject", MAKERS + METHODS, ids=lambda subject: subject.__name__)
def test_every_parameter_is_named_typed_and_described(subject):
    signature = inspect.signature(subject)
    assert signature.return_annotation is not signature.empty
    for name, parameter in signature.parameters.items():
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        if name != "self":
            assert parameter.annotation is not parameter.empty
            assert f"\n{name}\n" in inspect.getdoc(subject)


@pytest.mark.parametrize("subject", [*MAKERS, gt.Model], ids=lambda subject: subject.__name__)
def test_its_example_runs(subject, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(subject.__doc__, {"gt": gt}, "", None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried
    assert not failed


def test_the_overloads_of_evaluate_take_its_keywords():
    names = set(inspect.signature(gt.evaluate).parameters)
    assert set(_Keywords.__annotations__) == names - {"data", "target", "algorithm"}


def test_a_type_checker_finds_a_misspelt_argument(tmp_path):
    pytest.importorskip("mypy")
    program = """import gaintree as gt
gt.train("t.csv", "y", max_depth=3).predict({"x": [1]}).tolist()
gt.evaluate("t.csv", folds=3).auc + gt.evaluate("t.csv", algorithm=["c45"])[0].auc
gt.train("t.csv", max_dept=3)
gt.evaluate("t.csv", max_depth="3")
"""
    (tmp_path / "use.py").write_text(program)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "use.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    assert {line.split(":")[1] for line in said.splitlines() if ": error:" in line} == {"4", "5"}
