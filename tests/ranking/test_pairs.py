import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import gaintree as gt
from gaintree.count.binned import pairs as scan
from gaintree.count.binned.table import binned_column, binned_table
from gaintree.schema import Attribute
from tests.preparing import prepare
from tests.ranking.tables import awkward, drawn, gain_of, letters, numbers


@pytest.mark.parametrize("n_classes", [2, 3, 70])
@pytest.mark.parametrize("copies", [False, True])
def test_the_scan_gives_every_pair_its_adjusted_gain(n_classes, copies, monkeypatch):
    monkeypatch.setattr(scan, "_TILE", 3)
    rng = np.random.default_rng(n_classes)
    frame = pd.DataFrame({j: letters(rng, 700, k) for j, k in enumerate((3, 1, 2, 3, 7, 3, 3, 2))})
    y = np.char.add("c", rng.integers(n_classes, size=700).astype(str))
    copies = rng.integers(1, 3, 700) if copies else np.ones(700, int)
    scanner = scan.PairScanner(binned_table(prepare(frame, y, copies=copies)))
    to_g = 2 * math.log(2) * copies.sum()
    for a in (0, 1, 4):
        joint = [(frame[a] + frame[b]).repeat(copies) for b in frame]
        exact = [to_g * gt.adjusted_gain(values.tolist(), y.repeat(copies)) for values in joint]
        assert scanner.gains_with(a) == pytest.approx(exact, abs=0.05 * n_classes)
    found = scanner.best(100)
    assert sorted(map(tuple, found.pairs.tolist())) == list(combinations(range(8), 2))


@pytest.mark.parametrize("n_rows", [1, 5, 9, 100, 5001])
def test_a_number_s_bins_rise_with_it_and_the_blank_is_last(n_rows):
    cells = np.random.default_rng(n_rows).normal(size=n_rows).round(2)
    cells[3::7] = np.nan
    column = binned_column(Attribute("x", "numeric"), cells, None)
    assert np.bincount(column.codes).tolist() == column.sizes.tolist()
    assert (np.diff(column.codes[np.argsort(cells)]) >= 0).all()
    assert ((column.codes == column.n_ordered) == np.isnan(cells)).all()
    if n_rows >= 100:
        assert np.bincount(column.coarse, column.sizes)[:4] == pytest.approx(
            np.full(4, n_rows * 6 / 7 / 4), rel=0.1
        )


def test_play_tennis_s_pairs_have_the_gains_of_the_definition():
    table = gt.read_table("example:play_tennis")
    cells = dict(zip(table.names, table.columns, strict=True))
    ranking, y = gt.rank(table, pairs=True), cells["PlayTennis"]
    assert (len(ranking), ranking[0].names) == (6, ("Outlook", "Wind"))
    for pair in ranking:
        both = [cells[name] for name in pair.names]
        assert pair.gain == pytest.approx(gain_of(y, *both))
        assert pair.gains_apart == pytest.approx([gain_of(y, one) for one in both])
        assert pair.interaction == pytest.approx(pair.gain - sum(pair.gains_apart))


@pytest.mark.parametrize("weighted", [False, True])
def test_only_the_planted_pair_beats_chance_beside_a_strong_column(weighted):
    rng = np.random.default_rng(0)
    frame = numbers(rng, 3000, 200)
    y = drawn(rng, 1.5 * np.sign(frame["x7"] * frame["x170"]) + 2 * frame["x0"])
    weights = rng.lognormal(0, 0.8, 3000) if weighted else None
    ranking = gt.rank(frame, y, pairs=True, weights=weights, n_jobs=1)
    assert [pair.names for pair in ranking if pair.beats_chance] == [("x7", "x170")]
    assert ranking.n_pairs == 19_900
    assert ranking.pairs == gt.rank(frame, y, pairs=True, weights=weights, n_jobs=3).pairs


def test_noise_seldom_gives_a_pair_that_beats_chance():
    def finds_one(seed):
        rng = np.random.default_rng(seed)
        table = {f"c{j}": letters(rng, 150, k) for j, k in enumerate((2, 3, 6, 20) * 5)}
        y = drawn(rng, 3.0 * (table["c0"] == "a") - 3)
        return gt.rank(table, y, pairs=True)[0].beats_chance

    assert sum(map(finds_one, range(80))) <= 6


def test_a_table_too_wide_for_all_pairs_is_screened_and_says_so(monkeypatch):
    monkeypatch.setattr(scan, "MOST_WORK", 500_000)
    rng = np.random.default_rng(0)
    frame = numbers(rng, 2000, 40)
    y = drawn(rng, frame["x30"] + 2 * frame["x30"] * frame["x9"])
    ranking = gt.rank(frame, y, pairs=True)
    assert (ranking[0].names, ranking.n_pairs) == (("x9", "x30"), 39 + 38 + 37)
    assert len(set(ranking.names)) == len(ranking)
    for result in (ranking, gt.select(frame, y)):
        assert "among the best 3 columns" in " ".join(result.export().split())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(45))
def test_any_table_has_pairs_that_gain_at_least_what_their_members_do(seed):
    frame, y, weighted = awkward(seed)
    ranking = gt.rank(frame, y, pairs=True, **weighted)
    assert "entropy" in ranking.export()
    for pair in ranking:
        assert max(pair.gains_apart) - 1e-9 <= pair.gain <= ranking.entropy + 1e-9
        assert 0 <= pair.p_value <= 1


def test_a_column_that_only_repeats_a_better_one_is_noted():
    rng = np.random.default_rng(0)
    minutes, city = rng.gamma(9, 20, 3000), rng.integers(20, size=3000)
    table = {
        "minutes": minutes,
        "left": (900 - minutes).round(-1),
        "similar": minutes + rng.normal(0, 25, 3000),
        "city": np.char.add("c", city.astype(str)),
        "region": np.char.add("r", (city // 5).astype(str)),
    }
    ranking = gt.rank(table, drawn(rng, minutes / 40 - 5 + city / 8 + city % 2))
    found = {frozenset((c.name, c.repeats)) for c in ranking if c.repeats}
    assert found == {frozenset(("minutes", "left")), frozenset(("city", "region"))}
    assert ranking["region"].note == "repeats city"
