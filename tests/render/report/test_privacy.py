import re

import numpy as np
import pytest

import gaintree as gt
from gaintree.learn.fit import fit
from gaintree.learn.options import Options
from gaintree.render.report.privacy import discreet
from tests.browser import chromium
from tests.command import gaintree
from tests.preparing import prepare
from tests.support import TEXTBOOK, corpus_file, each_corpus_set

each_algorithm = pytest.mark.parametrize("algorithm", ["gaintree", "id3", "c45", "cart", "forest"])


def page(table, algorithm="id3", **options):
    return gt.report(table, "y", algorithm=algorithm, folds=2, **options).html


def people(column, values, rows_each):
    """A table whose class follows the column alone, so that a tree must test it if it can."""
    who = np.arange(len(values)).repeat(rows_each)
    return {column: [values[i] for i in who], "flat": ["a"] * len(who), "y": (who % 2).tolist()}


def secrets(n, form="Secret {}"):
    return [form.format(i) for i in range(n)]


@each_algorithm
@pytest.mark.parametrize("keep", [(), ("who",)])
def test_an_identifier_has_no_value_named_even_if_it_is_kept(algorithm, keep):
    html = page(people("who", secrets(40), 1), algorithm, keep=keep)
    assert "Secret" not in html
    assert ">who<" in html


@each_algorithm
@pytest.mark.parametrize(
    ("column", "values", "rows_each"),
    [
        ("who", secrets(8), [2, 1, 1, 1, 1, 1, 1, 1]),
        ("who", secrets(100), [9] + [2] * 99),
        ("contact", secrets(6, "Secret{}@example.org"), 20),
        ("Last name", secrets(6), 20),
        ("customerID", secrets(30), 10),
    ],
)
def test_text_that_points_to_people_is_withheld(algorithm, column, values, rows_each):
    assert "Secret" not in page(people(column, values, rows_each), algorithm)


@each_algorithm
@pytest.mark.parametrize("rows_each", [1, 3])
def test_no_threshold_gives_a_numeric_identifier_away(algorithm, rows_each):
    numbers = np.arange(7_654_300, 7_654_340).repeat(rows_each)
    table = {"patient_id": numbers, "flat": ["a"] * len(numbers), "y": numbers > 7_654_319}
    html = page(table, algorithm, keep=["patient_id"])
    assert "76543" not in html
    assert "patient_id ≤ (withheld)" in html


@each_algorithm
def test_a_large_table_pools_its_rare_values(algorithm):
    table = people("town", ["Leeds", "York", *secrets(6)], [50, 50, 4, 4, 3, 2, 1, 1])
    html = page(table, algorithm)
    assert "Secret" not in html
    assert all(words in html for words in ("Leeds", "York", "6 withheld values"))


def test_pooled_branches_keep_their_rows():
    html = page(people("town", ["Leeds", "York", *secrets(3)], [50, 50, 4, 3, 1]))
    assert "3 withheld values\n3 branches\n0: 5, 1: 3</title>" in html


def test_copies_of_a_row_count_towards_naming_its_value():
    table = people("town", ["Leeds", "York", "Hull", "Secret"], [30, 30, 1, 1])
    html = page(table | {"n": [1] * 60 + [500, 1]}, copies="n")
    assert "Hull" in html
    assert "Secret" not in html


def test_a_target_that_names_people_is_numbered():
    html = page({"x": [1, 2] * 15, "y": secrets(6, "Secret{}@example.org") * 5})
    assert "Secret" not in html
    assert "class 6" in html


def test_the_extremes_of_a_number_column_are_not_shown():
    html = page({"pay": [10, 20, 30, 987_654_321] * 5, "y": list("aabb") * 5})
    assert "987654" not in html.replace(",", "")


def test_the_folder_of_the_file_is_not_shown(tmp_path):
    folder = tmp_path / "Secret folder"
    folder.mkdir()
    (folder / "t.csv").write_bytes((TEXTBOOK / "play_tennis.csv").read_bytes())
    html = gaintree("report", folder / "t.csv").out
    assert "t.csv" in html
    assert "Secret" not in html
    assert tmp_path.name not in html


@pytest.mark.parametrize("name", ["restaurant", "play_tennis", "buys_computer", "car_type"])
def test_a_textbook_table_withholds_only_its_identifier(name):
    examples = prepare(TEXTBOOK / f"{name}.csv")
    table = discreet(examples)
    assert table.examples.schema == examples.schema
    assert set(table.withheld) == set(examples.identifiers.names if examples.identifiers else ())


@each_corpus_set
def test_withholding_leaves_the_tree_and_ordinary_columns_alone(name):
    examples = prepare(corpus_file(name))
    table, options = discreet(examples), Options("c45", max_depth=3)
    names = {"splice": {"Instance_name"}, "zoo": {"animal"}}  # a few of them repeat
    assert set(table.withheld) == names.get(name, set())
    assert np.array_equal(fit(table.examples, options).counts, fit(examples, options).counts)


# Few of these names are in the product's lists, so that their shape has to give them away.
PERSONAL = {
    "names": "Thandiwe Mbeki|Oisín Devlin|Marguerite Fauré|Tobias Lindqvist|Wanjiru Kamau|Ulla Aho",
    "sorted": "Mbeki, T.|Devlin, O.|Fauré, M.|Lindqvist, T.|Kamau, W.|van der Aho, U.",
    "capitals": "THANDIWE MBEKI|OISIN DEVLIN|MARGIT FAURE|TOBIAS LINDQVIST|WANJIRU KAMAU|ULLA AHO",
    "small": "thandiwe.mbeki|oisin.devlin|margit.faure|tobias_lindqvist|wanjiru kamau|ulla aho",
    "given": "Alice|Thandiwe|Carlos|Priya|Oisín|Wanjiru",
    "one common": "Alice|Thandiwe|Oisín|Wanjiru|Ingeborg",
    "surnames": "Mbeki|Devlin|Fauré|Lindqvist|Kamau|Ahola|Quist|Varga|Ozturk|Pillay",
    "japanese": "田中太郎|佐藤花子|鈴木一郎|五十嵐健|高橋美咲|東海林翔",
    "korean": "김민준|이서연|박지호|최수아|정예준|남궁민",
    "russian": "Глеб Жуков|Вера Орлова|Фёдор Лапин|Зоя Белова|Лев Гусев|Инна Котова",
    "arabic": "ليلى حداد|سمير خوري|نور صالح|رامي عيسى|هدى منصور|زياد ناصر",
    "streets": "12 Larch Road|7 Quarry Lane|301 W Alder St|Lindenstraße 4|9 rue Cler|88 Fen Gate",
    "phones": "+44 7700 900123|(202) 555-0143|202-555-0178|030 901820|555-0199|06.12.34.56.78",
    "numbers": "2025550143|2025550178|3125550111|4155550132|6175550190|7185550164",
    "ssn": "078-05-1120|219-09-9999|457-55-5462|123-45-6789|987-65-4321|111-22-3333",
}
HEADINGS = [
    *("Patient", "Customer", "contact_name", "氏名", "Assigned To", "Bearbeiter", "x", "col_7"),
    *("notes", "value", "Tel.", "Responsable", "Кто", "ref"),
]


def pieces(kind):
    """Any long run of letters or digits would give a value away. A threshold may round one."""
    found = re.findall(r"[^\W\d_]{4,}|[^\x00-\u2fff]{3,}|\d{6}|\d+-\d{4}", PERSONAL[kind])
    return set(found) - {"Road", "Lane", "Gate"}


@pytest.mark.parametrize("kind", PERSONAL)
def test_a_browser_finds_nobody_under_any_heading(kind):
    table = people("c", PERSONAL[kind].split("|"), 20)
    table |= dict.fromkeys(HEADINGS, table.pop("c"))
    with chromium() as browser:
        tab = browser.new_page()
        for algorithm in ("gaintree", "id3", "c45"):
            tab.set_content(page(table, algorithm))
            everything = tab.evaluate("document.body.outerHTML")
            assert [piece for piece in pieces(kind) if piece in everything] == []
        assert all(heading in tab.inner_text("footer") for heading in ("Patient", "氏名", "ref"))


@pytest.mark.parametrize("kind", PERSONAL)
def test_a_target_made_of_people_is_withheld(kind):
    values = PERSONAL[kind].split("|")
    html = page({"x": list(range(len(values))) * 12, "y": values * 12}, nominal=["y"])
    assert [piece for piece in pieces(kind) if piece in html] == []


@pytest.mark.parametrize(
    "names",
    [
        ["Maria Garcia", "Tobias Lindqvist", "Wanjiru Kamau", "John Devlin"],
        ["Maria Devlin", "Tobias Lindqvist", "Wanjiru Kamau", "Ulla Aho"],
        ["Alice", "Thandiwe", "Carlos", "Wanjiru"],
        ["rep_Maria Garcia", "rep_John Devlin"],
        ["ulla@example.org", "202-555-0178"],
        ["田中太郎", "佐藤花子"],
    ],
)
def test_a_header_made_of_people_is_withheld(names):
    table = {name: [0, 1, 1] * 20 for name in [*names, "Monthly Total", "y"]}
    html = page(table, ignore=names[-1:], root=names[0])
    assert [name for name in names if name in html] == []
    assert all(words in html for words in ("(column 1)", "Monthly Total"))
    assert names[0] in page(table, show=names[:1])


def test_headings_that_only_hold_a_name_are_shown():
    names = ["ann_income", "ann_rate", "Blood Pressure", "Skin Thickness", "Age", "y"]
    assert discreet(prepare(dict.fromkeys(names, (0, 1, 1) * 20))).aliases == {}


def test_a_name_above_names_is_taken_for_one_more():
    assert "Quist" not in page(people("Ingeborg Quist", PERSONAL["names"].split("|"), 20))


def test_one_person_among_ordinary_values_is_withheld():
    html = page(people("source", ["radio", "search", "mail", "shop", "tv", "Maria Devlin"], 20))
    assert "Devlin" not in html
    assert "radio" in html


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("plan_id", ["P1", "P2", "P3", "P4", "P5", "P6"]),
        ("plan_id", [101, 102, 103, 104, 105, 106]),
        ("Customer", ["new", "returning"]),
        ("customer_type", ["Wholesaler", "Hobbyist"]),
        ("product_name", ["Trail Runner", "Desk Lamp"]),
        ("payment", ["Credit Card", "Bank Transfer", "Mailed Check"]),
        ("city", ["San Diego", "Los Angeles", "Las Vegas", "Boston", "Salt Lake"]),
        ("income", ["10000-19999", "20000-29999", "1000000+"]),
        ("season", ["2018-2019", "2019-2020"]),
        ("revenue", [912_345, 1_234_567, 23_456_789, 345_678_912]),
        ("price", [1_250_000, 1_400_000, 2_100_000]),
        ("day", [20240101, 20240615, 20241231]),
        ("ENSG00000141510", [1.5, 2.5]),
        ("child", [0, 1, 2, 3, 4, 5]),
        ("Bill Length", [1.5, 2.5]),
    ],
)
def test_harmless_columns_are_shown(heading, values):
    examples = prepare(people(heading, values, 20), "y")
    assert discreet(examples).examples.schema == examples.schema


def test_the_terminal_and_the_footer_say_what_is_withheld_and_options_overrule_it(tmp_path):
    names, towns = PERSONAL["names"].split("|") * 20, ["Leeds", "York"] * 59 + ["Hull", "Ely"]
    rows = [
        f"{name},{town},{i % 2}" for i, (name, town) in enumerate(zip(names, towns, strict=True))
    ]
    (path := tmp_path / "Maria Devlin.csv").write_text("\n".join(["who,town,y", *rows]), "utf-8")
    plain = gaintree("report", path)
    assert "Withheld the values of 'who'." in plain.err
    assert "shows text from 1 column: 'town'" in plain.err
    assert not any(word in plain.out for word in ("Devlin", "Hull"))
    other = gaintree("report", path, "--show", "who", "--withhold", "town")
    assert "Mbeki" in other.out
    assert "Leeds" not in other.out
    assert re.search("withholds the values of <[^>]+>town</span>\\.", other.out)
    both = gaintree("report", path, "--show", "who,town").out
    assert all(words in both for words in ("Hull", "No value is withheld"))
    assert "'town'" in gaintree("report", path, "--show", "twon", status=1).error
    assert "both" in gaintree("report", path, "--show", "y", "--withhold", "y", status=2).error


def test_a_quantity_cannot_be_withheld():
    phones = list(range(2_025_550_101, 2_025_550_161))
    with pytest.raises(gt.UsageError, match="--show"):
        page({"x": [1, 2] * 30, "y": phones}, "cart")


@pytest.mark.parametrize("algorithm", ["gaintree", "cart", "forest"])
def test_nobody_is_named_beside_a_quantity(algorithm):
    for kind in ("names", "numbers"):
        table = people("c", PERSONAL[kind].split("|"), 20)
        html = page(table | {"y": np.arange(120) * 1.5}, algorithm)
        assert [piece for piece in pieces(kind) if piece in html] == []


def test_nobody_is_named_from_the_rows_to_prune_on():
    table = people("c", PERSONAL["names"].split("|"), 20)
    assert "Mbeki" not in page(table, prune_on=table)
