from gaintree.render.terminal import plural, printable, table, width


def test_control_characters_are_spelled_out_and_nothing_else_is():
    assert printable("a\x1b[2J\n\x9b\u202e") == r"a\x1b[2J\n\x9b\u202e"
    assert printable("a\nb\tc", keep="\n") == "a\nb\\tc"
    assert printable("[bold] 東京 é \\n") == "[bold] 東京 é \\n"


def test_columns_line_up_past_wide_and_combining_characters():
    lines = table([("Name", "n"), ("東京", 1), ("e\u0301\n", 200)], "<>").splitlines()
    assert lines == ["Name    n", "東京    1", "e\u0301\\n   200"]
    assert {width(line) for line in lines} == {9}


def test_plural():
    counts = [plural(n, "leaf", "leaves") for n in (0, 1, 1200, 2.5)]
    assert counts == ["0 leaves", "1 leaf", "1,200 leaves", "2.5 leaves"]
