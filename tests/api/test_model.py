import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.api.export import FORMATS
from tests.support import AWKWARD_LABELS, TEXTBOOK

TENNIS = TEXTBOOK / "play_tennis.csv"


@pytest.fixture(scope="module")
def tennis():
    return gt.train(TENNIS, "PlayTennis", algorithm="id3")


def test_a_model_describes_itself(tennis):
    assert (tennis.algorithm, tennis.target, tennis.n_leaves) == ("id3", "PlayTennis", 5)
    assert tennis.classes == ["No", "Yes"]
    assert tennis.importances["Temperature"] == 0
    assert tennis.importances["Outlook"] == pytest.approx(0.2467 / 0.9403, abs=1e-4)


def test_rows_may_come_in_any_form(tennis):
    frame = pd.read_csv(TENNIS)
    for rows in (TENNIS, frame, frame.to_dict("list"), frame.to_dict("records")):
        assert tennis.predict(rows).tolist() == frame.PlayTennis.tolist()
    assert tennis.predict({"Outlook": "Rain", "Wind": "Weak", "Humidity": None}).tolist() == ["Yes"]
    assert tennis.predict_proba(frame[:0]).shape == (0, 2)


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_a_new_category_gets_the_nodes_mix_and_a_notice(algorithm, caplog):
    model = gt.train({"x": list("aaab") * 10}, list("YYYN") * 10, algorithm=algorithm)
    assert model.predict_proba({"x": ["c"]}).tolist() == [[0.25, 0.75]]
    assert "'c'" in caplog.text


@pytest.mark.parametrize("algorithm", ["gaintree", "c45", "forest"])
def test_plain_arrays_get_the_answers_that_other_tables_do(algorithm):
    random = np.random.default_rng(0)
    x = np.where(random.random((200, 4)) < 0.1, np.nan, random.normal(size=(200, 4)))
    model = gt.train(x, x[:, 1] > x[:, 3], algorithm=algorithm)
    right = model.predict_proba({f"x{j}": x[:, j] for j in range(4)})
    np.testing.assert_array_equal(model.predict_proba(np.asfortranarray(x), n_jobs=2), right)
    for wrong in (x[:, :3], x[0]):
        with pytest.raises(gt.DataError):
            model.predict(wrong)


def test_an_array_is_predicted_as_it_was_given_although_a_column_was_set_aside():
    rows = [[f"name {i}", "ab"[i % 2]] for i in range(10)]
    model = gt.train(rows, [0, 1] * 5, algorithm="id3")
    assert model.columns == ["x1"]
    assert model.predict(rows).tolist() == [0, 1] * 5


@pytest.mark.parametrize("format", FORMATS)
def test_a_files_name_gives_its_format(tennis, tmp_path, format):
    path = tmp_path / f"tree{FORMATS[format].suffixes[0]}"
    tennis.export(path)
    content = tennis.export(format)
    assert path.read_bytes() == (content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize(
    ("arguments", "options", "reason"),
    [
        (["sqll"], {}, "Did you mean 'sql'"),
        (["tree.pdf"], {}, "does not tell the format"),
        (["svg"], {"dialect": "sqlite"}, "no option dialect"),
        (["text"], {"depth": -1}, "0 or more"),
        (["rules"], {"style": "xml"}, "markdown"),
    ],
)
def test_an_export_that_makes_no_sense_is_refused(tennis, arguments, options, reason):
    with pytest.raises(gt.UsageError, match=reason):
        tennis.export(*arguments, **options)


def test_a_model_never_overwrites_its_training_file(tmp_path):
    (path := tmp_path / "table.csv").write_bytes(TENNIS.read_bytes())
    model = gt.train(path)
    for write in (model.save, model.export):
        with pytest.raises(gt.UsageError, match="is an input"):
            write(path)
    assert path.read_bytes() == TENNIS.read_bytes()


@pytest.mark.parametrize("algorithm", ["id3", "forest"])
def test_labels_stay_text_in_a_notebook(algorithm):
    table = {"<script>": AWKWARD_LABELS * 3, "<b>": AWKWARD_LABELS * 3}
    for result in (gt.train(table, algorithm=algorithm), gt.evaluate(table, algorithm="id3")):
        page = ElementTree.fromstring(f"<div>{result._repr_html_()}</div>")
        assert "<b>" in "".join(page.itertext())
        assert not [node for node in page.iter() if node.tag.endswith(("script", "}b"))]


def test_every_public_name_loads():
    assert all(getattr(gt, name).__name__ == name for name in gt.__all__)


def test_a_small_table_loads_no_heavy_library():
    program = (
        "import sys; from gaintree.cli.app import run\n"
        f"assert run(['train', {str(TENNIS)!r}]) == 0\n"
        "print({'sklearn', 'scipy', 'numba', 'pandas', 'sqlglot', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split()[-1] == b"set()"
