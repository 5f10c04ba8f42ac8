"""The verdict, the table of arrows and the player on /graph tell one story."""

import re

import numpy as np
import pytest

import crl_core as crl
from crl_core.evaluation.graph_recovery import confirmations
from crl_core.plots.dag import Drawing
from crl_core.plots.notebook_charts import all_charts
from crl_ui.page_list import PAGES


@pytest.mark.parametrize("seed", range(3))
def test_the_table_dates_each_arrow_to_the_step_where_the_player_first_confirms_it(seed):
    result = crl.run(PAGES["graph"].opening.changed(seed=seed))
    places = Drawing(result.names, result.true_graph).positions
    first = {}
    for seen, traces in all_charts(result)["learned_graph"].frames.changes.items():
        for trace in (each for each in traces if each["name"] == "confirmed"):
            points = np.column_stack([trace["x"], trace["y"]])
            gaps = np.flatnonzero(np.isnan(trace["x"]))
            for ends in zip(np.r_[0, gaps[:-1] + 1], gaps - 1, strict=True):
                nodes = (np.linalg.norm(places - points[end], axis=1).argmin() for end in ends)
                first.setdefault(" → ".join(result.names[node] for node in nodes), seen)
    dated = {
        pair: re.match(r"first confirmed by episode (\d+)", status)[1]
        for pair, status, _ in result.claims.shown().to_numpy()
        if status != "undecided"
    }
    assert dated
    assert dated.items() <= first.items()


def test_pages_say_confounder_and_python_keeps_its_status():
    result = crl.run(crl.GraphConfig(graph="fork", variables=4, kind="gaussian", hidden=True))
    assert "likely hidden cause" in result.model.edges()["status"].tolist()
    table, legend = result.claims.shown(), all_charts(result)["learned_graph"].data
    assert table["Status"].str.startswith("likely confounder").sum() == 1
    assert "likely confounder" in [trace.get("name") for trace in legend]
    assert "found the confounder" in result.verdict.text


def test_too_many_changes_are_named_by_the_verdict_and_by_the_theorem():
    config = crl.GraphConfig(graph="full", kind="gaussian", changes=5, episodes=1, episode_rows=5)
    result = crl.run(config)
    (failed,) = (each for each in result.findings.theorems["graph"] if not each.held)
    assert failed.failure in result.verdict.text
    assert "lower “Variables changed per episode”" in result.verdict.text


def test_a_trailing_semicolon_is_not_a_second_change():
    equations = "a = normal(); b = a + normal(); c = b + normal()"
    result = crl.run(crl.GraphConfig(equations=equations, conditions="a = 2;\nb = 2;", rows=200))
    assert all(each.held for each in result.findings.theorems["graph"])


@pytest.mark.parametrize(
    ("confirmed", "learned", "words"),
    [
        (0, 0, "no arrows"),
        (0, 1, "do not confirm the one arrow"),
        (2, 2, "both arrows"),
        (0, 3, "none of the 3 arrows"),
        (2, 3, "2 of the 3 arrows"),
        (3, 3, "all 3 arrows"),
    ],
)
def test_zeros_and_singulars_read_well(confirmed, learned, words):
    assert words in confirmations(np.ones(confirmed, bool), np.ones(learned, bool))
