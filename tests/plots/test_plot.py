import io
import subprocess
import sys

import altair as alt
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import plotly.io
import pytest

import crl_core as crl
from crl_core.plots.notebook_charts import all_charts

VIEWS = [
    *(crl.AdaptationConfig(view=view) for view in ("race", "fit", "gradients", "belief")),
    crl.AdaptationConfig(view="belief", pair="continuous", worlds=1, belief_episodes=100),
    *(crl.SupportsConfig(view=view, intervention="perfect") for view in ("unmix", "blocks")),
    *(crl.GraphConfig(view=view, variables=3) for view in ("learn", "estimator")),
    crl.IdentifyConfig(),
    crl.IdentifyConfig(method="pca"),
    crl.IdentifyConfig(view="approximation", latent_dim=2, observation_dim=20),
    crl.ImagesConfig(),
    crl.RotationConfig(encoder="hand"),
    crl.PipelineConfig(latent_dim=2),
]


def valid(chart):
    """plotly validates as it builds, and Altair as it converts."""
    assert isinstance(chart, go.Figure | alt.TopLevelMixin)
    return chart.to_dict()


@pytest.mark.parametrize("config", VIEWS, ids=lambda each: f"{each.page} {each.chosen()}")
@pytest.mark.slow
def test_all_that_a_run_gives_can_be_printed_tabled_and_drawn(config, monkeypatch):
    result = crl.run(config)
    for thing in (result, result.data, result.truth, result.truth.world, result.model):
        if thing is not None:
            assert len(repr(thing)) < 600
            assert valid(crl.plot(thing))
    assert all(valid(crl.plot(result, name)) for name in all_charts(result))
    tables = result.tables()
    assert dict(tables["summary"].to_numpy()) == pytest.approx(result.numbers())
    for table in tables.values():
        assert table.columns.is_unique
        assert table.index.equals(pd.RangeIndex(len(table)))
    monkeypatch.setattr(plotly.io.renderers, "default", "plotly_mimetype")
    bundle = result._repr_mimebundle_()
    assert bundle.pop("text/plain") == repr(result)
    assert str(result.verdict).split()[0] in str(bundle.popitem()[1])


def test_the_chart_the_table_and_the_number_come_from_the_same_rows():
    result = crl.run(crl.IdentifyConfig(latent_dim=2, scm="dense", interventions=0))
    points = result.tables()["points"].query("condition == 'held out'")
    latents, codes = points.filter(like="latent"), points.filter(like="code")
    assert crl.mcc(codes, latents) == pytest.approx(result.numbers()["mcc"])
    assert (
        crl.match(codes, latents)["code"].tolist() == result.tables()["matching"]["code"].tolist()
    )
    np.testing.assert_allclose(
        crl.plot(result, "true_latents").data[0].x, latents["latent_z1"][:300], rtol=1e-6
    )


def test_a_sweeps_chart_holds_its_means_and_ranges_and_owns_up_to_failures():
    runs = pd.DataFrame({"a.b": [1, 1, 1, 2, 2, 2], "seed": [0, 1, 2] * 2, "learner": "x"}).assign(
        mcc=[1, 3, 90, 5, 7, None], r2=0
    )
    spec = valid(crl.plot(pd.read_csv(io.StringIO(runs.to_csv()))))
    (points,) = spec["datasets"].values()
    assert [[point[key] for key in ("x", "y", "low", "high")] for point in points] == [
        [1, 2, 1, 3],
        [2, 6, 5, 7],
    ]
    assert "1 of 6 runs failed" in spec["title"]["subtitle"][1]
    assert "1 run left out, to compare the same seeds" in spec["title"]["subtitle"][2]
    with pytest.raises(ValueError, match="Did you mean 'mcc'"):
        crl.plot(runs, "MCC")


def test_a_columns_name_stays_text():
    rows = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=["<b>$a$", "x.y[0]"])
    data = crl.Dataset(rows, [rows])
    assert crl.plot(crl.learn_graph(data)).data[-1].text[0] == "&lt;b&gt;&#36;a&#36;"
    assert valid(crl.plot(data))["concat"][0]["encoding"]["y"]["title"] == "x.y[0]"


@pytest.mark.slow
def test_chart_libraries_and_scikit_learn_load_only_when_asked():
    code = (
        "import sys, crl_core as crl; crl.run(crl.IdentifyConfig()).tables(); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"plotly", "altair", "sklearn", "streamlit"} & set(loaded.stdout.split())


def test_a_sweeps_chart_compares_all_learners_and_draws_no_trend_from_rounding():
    runs = pd.DataFrame(
        {"k": [1, 2] * 2, "seed": 0, "learner": list("aabb"), "own": [1, 2, None, None]}
    )
    spec = valid(crl.plot(runs.assign(mcc=100 - 1e-13 * runs["k"])))
    up = spec["layer"][-1]["encoding"]["y"]
    assert up["title"].startswith("MCC")
    assert np.ptp(up["scale"]["domain"]) > 1
