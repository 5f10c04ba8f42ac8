"""A prediction agrees with the experiments in the data, even where the learned graph does not."""

import numpy as np
import pandas as pd
import pytest

import crl_core as crl

CONFOUNDED = crl.World("_h = normal(); x = _h + normal(); y = -x + 3*_h + normal()")


def effect_on(name, graph, intervention):
    return graph.effects(intervention).set_index("variable").loc[name]


@pytest.mark.parametrize("targets", [None, ["x", "x"]])
@pytest.mark.parametrize("required", [None, "x -> y"])
def test_do_interventions_overrule_a_confounder(targets, required):
    data = CONFOUNDED.sample(2_000, ["x = 1", "x = -1"])[0]
    graph = crl.learn_graph(data, targets=targets, required=required)
    found = effect_on("y", graph, "x = 1")
    assert found["change"] == pytest.approx(-1, abs=0.2)
    assert found["low"] < -1 < found["high"] < -0.5
    assert "confounder" in found["note"]
    assert ("experiment on x" in found["note"]) == (not graph.adjacency[0, 1])
    if required:
        assert graph.edges()["sign"].tolist() == ["negative"]


def test_a_confounded_treatment_gets_the_effect_of_its_trial():
    world = crl.World("_h = normal(); x = _h + normal() > 0; y = -x + 3*_h + normal()")
    graph = crl.learn_graph(world.sample(4_000, ["x = 1", "x = 0"])[0])
    assert effect_on("y", graph, "x = 1")["change"] == pytest.approx(-0.5, abs=0.15)


def test_a_second_target_is_not_taken_for_an_effect():
    world = crl.World("x = normal(); y = normal()")
    found = effect_on("y", crl.learn_graph(world.sample(1_000, ["x = 1; y = y + 2"])[0]), "x = 1")
    assert found["change"] == 0
    assert found["high"] == pytest.approx(2, abs=0.3)
    assert "experiment on x" in found["note"]


@pytest.mark.parametrize("seed", range(4))
def test_an_arrow_that_may_point_the_wrong_way_widens_the_interval(seed):
    rng = np.random.default_rng(seed)

    def table(rows, price=None, extra=0):
        price = rng.normal(10, 1.8, rows) if price is None else np.full(rows, price)
        visits = rng.poisson(np.exp(3.2 - 0.2 * (price - 10))) + extra
        income = np.exp(0.08 * visits + rng.normal(0, 0.6, rows))
        return pd.DataFrame({"price": price, "visits": visits, "income": income})

    graph = crl.learn_graph(table(2_000), [table(400, price=8.0), table(300, extra=8)])
    found = effect_on("income", graph, "visits = visits + 8")
    assert found["high"] > 10  # income grows by a factor of exp(0.64), from about 15
    assert found["note"]


def test_a_refuted_requirement_is_noted_whichever_end_is_set():
    world = crl.World("a = normal(); b = a + normal(); e = normal()")
    graph = crl.learn_graph(world.sample(1_000, ["a = a + 2", "b = b + 2"])[0], required="b -> a")
    for intervention, noted in (("a = 1", [False, True, False]), ("b = 1", [True, False, False])):
        notes = graph.effects(intervention)["note"]
        assert notes.str.contains("required arrow").tolist() == noted


@pytest.mark.parametrize(
    ("settings", "slope"),
    [
        ({"equations": "x = 2*_u + normal(); y = x - 4*_u + normal(); _u = normal()"}, 1),
        ({"world": "hotel", "challenge": True, "experiments": "price", "revealed": True}, -0.9),
    ],
)
def test_randomising_the_cause_settles_its_effect(settings, slope):
    result = crl.run(crl.WhatIfConfig(**settings))
    assert result.numbers()["doing_slope"] == pytest.approx(slope, abs=0.1)
    assert result.verdict.finding == "disagree"


def test_a_longer_path_does_not_settle_an_undecided_arrow():
    world = crl.World(
        "a = normal(); b = a + a^2 + normal(); c = 2*a + 3*tanh(b) + normal(); e = normal()"
    )
    graph = crl.learn_graph(world.sample(2_000, ["e = 2"])[0])
    assert graph.structure.undecided.sum() == 3
    found = effect_on("a", graph, "c = c + 2")
    assert found["high"] > 0.1
    assert found["note"]
