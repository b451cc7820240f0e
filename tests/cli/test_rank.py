import csv
import io
import json
import subprocess
import sys

import pytest

from tests.command import gaintree
from tests.support import TEXTBOOK

TENNIS = TEXTBOOK / "play_tennis.csv"
FIELDS = [
    *["name", "kind", "threshold", "gain", "split_information", "gain_ratio", "gini_gain"],
    *["adjusted_gain", "p_value", "note"],
]


def test_play_tennis_has_outlook_first_and_one_calm_line():
    lines = gaintree("rank", TENNIS).out.splitlines()
    assert lines[0] == "PlayTennis: 14 rows, entropy 0.9403 bits"
    assert lines[4].split()[:5] == ["Outlook", "0.1169", "████████", "0.149", "0.2467"]
    assert lines[8:] == ["", "14 rows cannot rule out chance for any column."]
    assert max(map(len, lines)) <= 80


def test_json_and_csv_have_the_same_fields_in_full():
    path = TEXTBOOK / "weather_numeric.csv"
    result = json.loads(gaintree("rank", path, "--format", "json", "--by", "gain_ratio").out)
    assert list(result) == ["target", "rows", "entropy", "attributes"]
    first = result["attributes"][0]
    assert list(first) == FIELDS
    assert (first["name"], first["kind"], first["threshold"]) == ("temperature", "numeric", 84)
    assert first["gain_ratio"] == pytest.approx(0.305471415184, abs=1e-9)
    rows = list(
        csv.DictReader(io.StringIO(gaintree("rank", path, "-f", "csv", "--by", "gain_ratio").out))
    )
    assert rows[0] == {field: str(value) for field, value in first.items()}


@pytest.mark.parametrize("copies", [1, 100])
def test_exclusive_or_is_pointed_out(copies):
    outcome = gaintree("rank", "-", stdin="a,b,y\n" + "0,0,0\n0,1,1\n1,0,1\n1,1,0\n" * copies)
    assert "one column at a time can miss" in outcome.out


def test_no_gain_prints_without_a_sign():
    out = gaintree(
        "rank", "-", "--digits", 1, stdin="x,z,y\n" + "1,a,0\n1,a,1\n1,b,0\n1,b,1\n" * 9
    ).out
    assert "0.0" in out
    assert "-0.0" not in out


def test_the_output_s_name_gives_the_format(tmp_path):
    gaintree("rank", TENNIS, "--top", 2, "-o", tmp_path / "ranking.md")
    text = (tmp_path / "ranking.md").read_text(encoding="utf-8")
    assert "| Humidity | 0.0922 |" in text
    assert "Wind" not in text
    assert "And 2 more columns." in text


def test_an_ascii_console_gets_ascii_bars():
    assert "########" in gaintree("rank", TENNIS, encoding="ascii").out


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--by=gainratio", "Did you mean 'gain_ratio'?"),
        ("--top=0", "top"),
        ("--digits=99", "digits"),
    ],
)
def test_bad_options_are_bad_usage(option, message):
    assert message in gaintree("rank", TENNIS, option, status=2).error


def test_ranking_loads_no_heavy_library():
    program = (
        "import sys; from gaintree.cli.app import run; run(['rank', 'example:play_tennis'])\n"
        "assert not {'scipy', 'sklearn', 'numba', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_an_adjusted_gain_above_the_gain_is_explained():
    assert "several bins" in gaintree("rank", "example:penguins").out
    assert "several bins" not in gaintree("rank", TEXTBOOK / "weather_numeric.csv").out
