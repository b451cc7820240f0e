"""The head of the page, the segments and the drivers."""

import re
from html import unescape
from pathlib import Path

import pandas as pd
import pytest

import gaintree as gt
from gaintree.ranking.selection.choose import select_examples
from tests.preparing import prepare
from tests.render.report.pages import report


def test_it_opens_with_the_segments_then_the_drivers_then_the_ranking_of_rows(visit):
    page = visit(report("sex").html)
    sections = page.eval_on_selector_all("section", "all => all.map(one => one.id)")
    assert sections[:3] == ["segments", "drivers", "evaluation"]
    found = gt.segments("example:penguins", "sex", ignore="year")
    assert page.locator(".segments tbody th").all_inner_texts() == [s.rule for s in found]
    rates = page.locator(".segments [data-name=rate]").all_inner_texts()
    assert rates == [f"{s.rate:.1%}" for s in found]
    assert "ccuracy" not in page.inner_text("header")
    result = gt.evaluate("example:penguins", "sex", ignore="year")
    assert page.locator("#evaluation dd").first.inner_text() == f"{result.auc:.3f}"
    assert page.locator(".lift b").all_inner_texts() == [f"{t.lift:.1f}" for t in result.tenths]
    assert page.inner_text("#left-out") == (
        "Left out 11 rows with no value for 'sex'. Left out the column 'year', as asked."
    )
    chosen = select_examples(prepare("example:penguins", "sex", ignore="year"))
    assert page.locator(".selected b").all_inner_texts() == [column.name for column in chosen]


@pytest.mark.parametrize(("name", "target"), [("sex", "sex"), ("mass", "body_mass_g")])
def test_each_line_of_a_driver_has_the_figures_of_the_rows_that_it_names(visit, name, target):
    page = visit(report(name).html)
    frame = pd.read_csv(Path(gt.__file__).parent / "read/data/penguins.csv").dropna(subset=target)
    y = frame[target] if name == "mass" else 100 * (frame[target] == "female")
    assert page.locator(".drivers > div").count() >= 4
    for driver in page.locator(".drivers > div").all():
        cells, n_rows = frame[driver.locator("h3 .label").inner_text()], 0
        for line in driver.locator("tbody tr").all():
            level, rows, rate, *_ = line.locator("th, td").all_inner_texts()
            held = cells.isna() if level == "(blank)" else cells.astype(str) == level
            if ends := re.fullmatch(r"(over )?([\d.]+)?(?:up)?(?: to ([\d.]+))?", level):
                low, high = (
                    float(ends[2] or "-inf"),
                    float(ends[3] or ("inf" if ends[1] else level)),
                )
                held = cells.between(low, high, "right" if ends[1] else "both")
            assert int(rows) == held.sum()
            assert float(re.sub("[,%]", "", rate)) == pytest.approx(y[held].mean(), 1e-3, 0.051)
            n_rows += int(rows)
        assert n_rows == len(frame)


def test_a_quantity_has_means_spreads_and_its_own_scores(visit):
    page, result = visit(report("mass").html), gt.evaluate("example:penguins", "body_mass_g")
    assert page.locator("#evaluation dt").all_inner_texts()[:3] == ["R²", "RMSE", "MAE"]
    assert f"{result.r2:.3f}" in page.inner_text("header")
    assert "mean\tsd" in page.inner_text(".segments")
    page.click("#node-0 .name")
    assert "Var" in page.inner_text("#node-0")
    assert "ccuracy" not in page.inner_text("body")


def test_it_says_what_was_left_out_without_quoting_it(tmp_path):
    rows = [f"K{i},{i % 3},{'ab'[i % 2]},{i % 5}" for i in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["Secret title", "", "key,x,y,n", *rows]))
    html = unescape(gt.report(tmp_path / "t.csv", "y", copies="n").html)
    assert "Secret" not in html
    assert re.search(
        "Left out 12 rows with no value for 'y', or a weight of 0. Skipped . lines? above the "
        "table. Left out the column 'key', since every value is different.</p>",
        html,
    )


def test_a_table_of_counts_by_class_gives_a_report():
    html = gt.report({"x": ["a", "b"], "yes": [80, 8], "no": [120, 792]}, copies=["yes", "no"]).html
    assert all(words in html for words in ("40.0%", "1.0%", "No row or column was left out."))


def test_the_columns_of_a_large_table_are_chosen_on_a_sample(monkeypatch):
    monkeypatch.setattr("gaintree.api.report._SEARCHED_CELLS", 2_500)
    html = gt.report({"x": [0, 1, 1] * 1000, "y": list("abb") * 1000}, folds=2).html
    assert "chosen on a sample of 2,500 rows" in html


def test_a_possible_leak_is_said_first():
    html = gt.report({"x": [0, 1] * 150, "y": list("ab") * 150}).html
    assert "Possible leak" in html.partition("</header>")[0]
