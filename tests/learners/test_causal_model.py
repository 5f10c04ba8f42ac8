import pickle

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.learners.code_errors import doubting_weak_arrows

EQUATIONS = "a = uniform(-1, 1); b = a + normal(0, 0.5); c = b^2 + normal(0, 0.5)"
WORLD = crl.World(EQUATIONS, degree=2, observation_dim=20, noise=0.01)
HELD = {"A": "a = 0.8", "B": "b = -1", "C": "c = 1.5"}
DATA = WORLD.sample(1_500, HELD)[0]


@pytest.fixture(scope="module")
def model():
    return crl.learn_causal_model(DATA)


def true_change(world, intervention):
    before, after = (
        world.draw(100_000, np.random.default_rng(0), each).observed.mean(axis=0)
        for each in ((), intervention)
    )
    return after - before


def error(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


def test_the_graph_is_the_true_one_and_knows_the_targets(model):
    edges = model.graph.edges()[["cause", "effect", "status"]].to_numpy().tolist()
    assert edges == [["z1", "z2", "confirmed"], ["z2", "z3", "confirmed"]]
    assert model.graph.changes()["variable"].tolist() == list(model.loadings) == ["z1", "z2", "z3"]


def test_an_unseen_pair_is_predicted_where_adding_fails(model):
    true, found = true_change(WORLD, "a = 0.8; b = -1"), model.effects(combine=["A", "B"])
    added = sum(DATA.conditions[name].mean() - DATA.baseline.mean() for name in "AB")
    assert error(found["change"], true) < 0.1 < 0.3 < error(added, true)
    assert np.mean((found["low"] <= true) & (true <= found["high"])) >= 0.8
    rows = model.predict(combine=["A", "B"], rows=5_000)
    assert error(rows.mean() - DATA.baseline.mean(), true) < 0.1


def test_an_equation_on_a_code_holds_its_latent(model):
    value = model.encode(WORLD.sample(50, {"B": "b = 0.7"})[0]).conditions["B"]["z2"].mean()
    assert error(model.effects({"z2": value})["change"], true_change(WORLD, "b = 0.7")) < 0.15


@pytest.mark.slow
def test_perfect_interventions_combine():
    world = crl.World("a = normal(); b = a + normal()", degree=2, observation_dim=20)
    changes = {"A": "a = normal(2, 1)", "B": "b = normal(-2, 1)"}
    model = crl.learn_causal_model(world.sample(2_000, changes)[0], align="perfect")
    true = true_change(world, "; ".join(changes.values()))
    assert error(model.effects(combine=["A", "B"])["change"], true) < 0.1


def test_a_dataset_of_codes_keeps_its_conditions_and_gaps(model):
    data = DATA.copy()
    data.baseline = data.baseline.copy()
    data.baseline.iloc[3, 0] = np.nan
    codes = model.encode(data)
    assert (codes.names, list(codes.conditions)) == (["z1", "z2", "z3"], list(HELD))
    assert np.flatnonzero(codes.baseline.isna().all(axis=1)).tolist() == [3]
    assert np.allclose(codes.conditions["B"], model.encode(DATA.conditions["B"]))


def test_untidy_rows_and_a_row_counter_do_no_harm():
    frame = DATA.to_frame().reset_index(names="row")
    frame.loc[[5, 1_600], "x1"], frame.loc[[9, 3_200], "x2"] = -999, np.nan
    data = crl.Dataset.from_frame(frame, condition="condition", baseline="baseline")
    found = crl.learn_causal_model(data).effects(combine=["A", "B"])
    assert found["note"][0] == "The learner left this column out."
    assert error(found["change"][1:], true_change(WORLD, "a = 0.8; b = -1")) < 0.1


def test_a_spare_code_is_not_in_the_graph(model):
    wide = crl.learn_causal_model(DATA, latent_dim=4)
    assert wide.graph.names == ["z1", "z2", "z3"]
    assert error(*(each.effects(combine="A")["change"] for each in (wide, model))) < 0.02


@pytest.mark.parametrize(("seen", "nodes"), [("AB", ["z1", "z2"]), ("A", None), ("", None)])
def test_mixed_codes_are_refused_and_left_out_of_the_graph(seen, nodes):
    model = crl.learn_causal_model(DATA.only(list(seen)), degree=2)
    assert (model.graph and model.graph.names) == nodes
    for ask in (model.predict, model.effects):
        with pytest.raises(ValueError, match=r"'z3' (is|are) not identified"):
            ask("z1 = 0")


def test_mistakes_are_named(model):
    with pytest.raises(ValueError, match="z9"):
        model.effects("z9 = 1")
    with pytest.raises(ValueError, match="names no condition 'D'"):
        model.predict(combine=["A", "D"])


def test_a_far_value_is_noted_and_no_intervention_changes_nothing(model):
    assert model.effects("z1 = 9")["note"].str.contains("far outside the data").all()
    assert not model.effects()[["change", "low", "high"]].any(axis=None)


def test_an_arrow_that_mixing_could_explain_is_not_confirmed():
    world = crl.World("a = normal(); b = 0.3*a + normal(); c = 2*b + normal()")
    graph = crl.learn_graph(world.sample(5_000, ["a = normal(3, 1)", "b = normal(3, 1)"])[0])
    assert graph.edges()["status"].tolist() == ["confirmed"] * 2
    doubted = doubting_weak_arrows(graph, 0.04)
    assert doubted.edges()["status"].tolist() == ["undecided", "confirmed"]
    assert "undecided arrow: a → b" in doubted.effects("a = 1")["note"][1]


def test_a_reloaded_model_predicts_the_same(model):
    reloaded = pickle.loads(pickle.dumps(model))
    pd.testing.assert_frame_equal(reloaded.effects("z1 = 1"), model.effects("z1 = 1"))


def test_a_causal_model_draws_its_graph_and_its_codes():
    world = crl.World("a = uniform(-1, 1); b = a + normal(0, 0.5)", degree=2)
    model = crl.learn_causal_model(world.sample(500, ["a = 0.8", "b = -1"])[0])
    assert crl.plot(model).to_json() == crl.plot(model.graph).to_json()
    assert crl.plot(model, "codes").to_json() == crl.plot(model.latents).to_json()


def test_a_curve_has_the_same_doubts_as_a_single_prediction():
    world = crl.World("_h = normal(); x = _h + normal(); y = 3*_h - x + normal()")
    graph = crl.learn_graph(world.sample(1_000, ["x = 1", "x = -1"])[0], targets=["x", "x"])
    curve = graph.response("x", [1]).set_index("variable")
    assert "confounder" in curve.loc["y", "note"]
    assert curve.loc["y", "mean"] == pytest.approx(-1, abs=0.4)
