import math

import pandas as pd
import pytest

import crl_core as crl
from crl_core.plots.sweeps import sweep_chart
from crl_ui.comparing.examples import DEFAULT
from crl_ui.comparing.sweep_request import SweepRequest

QUERY = {"degree": "1", "vary": "noise", "values": "0,0.1", "learners": "pca", "seeds": "3"}


def runs(seeds):
    """Seed k scores k × step. So n seeds have the standard error step × √((n + 1) / 12)."""
    rows = [(step, seed, "a", float(step * seed)) for step in (1, 3) for seed in range(seeds)]
    return pd.DataFrame(rows, columns=["step", "seed", "learner", "score"])


def points(chart):
    (rows,) = chart.to_dict()["datasets"].values()
    return pd.DataFrame(rows).query("not run").set_index("x")


@pytest.mark.parametrize("seeds", [2, 5, 11])
def test_the_band_is_one_standard_error_on_each_side(seeds):
    chart = crl.plot(runs(seeds), band="se")
    for step, point in points(chart).iterrows():
        mean, error = step * (seeds - 1) / 2, step * math.sqrt((seeds + 1) / 12)
        assert [point.low, point.y, point.high] == pytest.approx([mean - error, mean, mean + error])
    assert chart.title["subtitle"] == [f"The mean of {seeds} seeds, ± 1 standard error."]


def test_the_default_band_is_the_range():
    assert points(crl.plot(runs(5))).loc[3, ["low", "high"]].tolist() == [0, 12]


def test_a_seed_that_failed_anywhere_counts_in_no_standard_error():
    table = runs(6)
    table.loc[5, "score"] = None
    point = points(crl.plot(table, band="se")).loc[3]
    assert point.high - point.y == pytest.approx(3 * math.sqrt(6 / 12))


def test_one_seed_has_no_band():
    chart = crl.plot(runs(1), band="se")
    assert points(chart)["low"].tolist() == points(chart)["high"].tolist() == [0, 0]
    assert chart.title["subtitle"] == ["One seed."]


def test_the_axis_reaches_a_seed_outside_the_band():
    table = runs(20).assign(score=lambda table: 99.0 + (table["seed"] == 0))
    chart = sweep_chart(table, band="se", links=("identify?", [""] * len(table)))
    assert chart.spec(14)["layer"][-1]["encoding"]["y"]["scale"]["domain"] == [98, 100]


def test_a_band_that_cannot_be_drawn_is_refused():
    with pytest.raises(ValueError, match=r'band must be "range" or "se"'):
        crl.plot(runs(2), band="sd")
    with pytest.raises(ValueError, match=r"only to a table from crl\.sweep"):
        crl.plot(crl.World("a = normal()"), band="se")
    request, (note,) = SweepRequest.from_query(QUERY | {"band": "sd"})
    assert "must be `range` or `se`" in note
    assert request == SweepRequest.from_query(QUERY)[0]


@pytest.mark.slow
def test_the_switch_changes_the_url_the_chart_and_the_code(visit):
    page = visit("compare", **QUERY)
    assert "band" not in page.app.query_params
    page.app.toggle(key="compare-standard_errors").set_value(True)
    page.run()
    assert page.app.query_params["band"] in ("se", ["se"])
    assert "1 standard error" in page.app.get("vega_lite_chart")[0].proto.spec
    assert "crl.plot(runs, 'mcc', band='se')" in page.app.code[1].value


@pytest.mark.slow
def test_an_example_keeps_its_explanation_with_standard_errors(visit):
    page = visit("compare", **DEFAULT.request.to_query(), band="se")
    assert DEFAULT.explain[:25] in page.text
