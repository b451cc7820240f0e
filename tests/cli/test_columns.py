"""`gaintree columns`."""

import json

from tests.command import gaintree
from tests.support import PASTED


def described(*arguments, **options):
    columns = json.loads(gaintree("columns", *arguments, "-f", "json", **options).out)["columns"]
    return {column.pop("name"): column for column in columns}


def test_kinds_values_and_blanks():
    lines = [
        " ".join(line.split()) for line in gaintree("columns", "example:penguins").out.splitlines()
    ]
    assert lines[0] == "344 rows, 8 columns"
    assert "body_mass_g numeric 94 2 2700 to 6300" in lines
    assert "sex nominal 2 11 female, male" in lines
    assert "species nominal 3 0 Adelie, Chinstrap, Gentoo the target" in lines


def test_what_is_set_aside_and_why():
    columns = described(PASTED / "aligned.txt", "--ignore", "Temp")
    roles = [columns[name]["role"] for name in ("Day", "Outlook", "Temp", "Play")]
    assert roles == ["identifier", "attribute", "ignored", "target"]
    assert described(PASTED / "aligned.txt", "--keep", "Day")["Day"]["role"] == "attribute"
    assert "every value is different" in gaintree("columns", PASTED / "aligned.txt").out


def test_a_column_that_cannot_be_read_does_not_hide_the_others():
    text = "day;size;y\n01/02/2024;1,5;a\n03/04/2024;2;b\n"
    columns = described("-", stdin=text)
    assert (columns["day"]["role"], columns["size"]["note"]) == ("unreadable", "decimal comma")
    assert "--day-first" in gaintree("columns", "-", stdin=text).out
    assert described("-", "--day-first", stdin=text)["day"]["values"] == [
        "2024-02-01",
        "2024-04-03",
    ]


def test_control_characters_do_not_reach_the_terminal():
    assert (
        "\x1b"
        not in gaintree("columns", "-", stdin="\x1b[1mx,y\n\x1b[31m,a\nb,c\n" + "b,c\n" * 500).out
    )
