"""Predictions against what the world really does."""

import pickle

import numpy as np
import pandas as pd
import pytest

import crl_core as crl
from crl_core.learners.graphs.prediction.kept_rows import MOST_CELLS

CURVED = crl.World(
    "a = normal(); d = normal(); b = a^2 + normal(0, 0.5); c = 2*tanh(b - 1) - d + normal(0, 0.5)"
)
TRIALS = {"a": "a = normal(1, 1)", "b": "b = b + 1", "c": "c = normal(2, 1)", "d": "d = 1.5"}


@pytest.fixture(scope="module")
def graph():
    return crl.learn_graph(CURVED.sample(2_000, TRIALS)[0])


def really(world, intervention):
    """The rows without the intervention and with it."""
    data = world.sample(100_000, {"it": intervention}, seed=9)[0]
    return data.baseline, data.conditions["it"]


def assert_predicts(effects, world, intervention, within=0.08):
    before, after = really(world, intervention)
    errors = effects["change"].to_numpy() - (after.mean() - before.mean())
    assert (abs(errors) / before.std()).max() < within


def effects_of(graph, *arguments, **options):
    return graph.effects(*arguments, **options).set_index("variable")


@pytest.mark.parametrize(
    "intervention",
    [
        "a = 1.2",
        "do(b = 0.5)",
        "b = b + 1",
        "a = uniform(-1, 0); d = 2*d + 1",
        "b = 1 + 0.5*d + normal(0, 0.2)",
        "_coin = bernoulli(0.5); a = _coin; d = _coin",
        "a = 0.5*c; c = normal()",
    ],
)
def test_any_intervention_of_a_world_is_predicted(graph, intervention):
    effects = graph.effects(intervention)
    assert_predicts(effects, CURVED, intervention)
    assert effects["change"].between(effects["low"], effects["high"]).all()
    assert (effects["high"] - effects["low"]).max() < 0.25
    rows, true = graph.predict(intervention, rows=10_000), really(CURVED, intervention)[1]
    assert np.allclose(rows.std(), true.std(), atol=0.1)


def test_a_variable_that_is_no_descendant_does_not_change_at_all(graph):
    effects = effects_of(graph, "b = normal(3, 1)")
    assert effects.loc[["a", "d"]].to_numpy().tolist() == [[0, 0, 0, ""]] * 2
    assert graph.predict("b = 3")[["a", "d"]].equals(graph.predict()[["a", "d"]])


def test_an_interval_is_as_wide_as_the_standard_error_of_a_regression():
    world = crl.World("a = normal(); b = a + normal()")
    graph = crl.learn_graph(world.sample(1_000, ["a = normal(0, 2)"])[0], required="a -> b")
    found = effects_of(graph, "a = a + 3").loc["b"]
    error = 3 / np.sqrt(1_000 * 1 + 1_000 * 4)
    assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * error, rel=0.3)


def test_seen_conditions_combine(graph):
    assert_predicts(
        graph.effects(combine=["a", "b", "d"]), CURVED, "a = normal(1, 1); b = b + 1; d = 1.5"
    )
    assert_predicts(graph.effects("a = 1", combine="c"), CURVED, "a = 1; c = normal(2, 1)")
    assert np.allclose(graph.predict(combine=["d"])["d"], 1.5)


def test_two_changes_to_one_mechanism_do_not_combine():
    data = CURVED.sample(300, {"low": "a = -1", "high": "a = 1"})[0]
    with pytest.raises(ValueError, match="both changed the mechanism of 'a'"):
        crl.learn_graph(data).effects(combine=["low", "high"])


def test_a_response_follows_the_true_curve(graph):
    values = np.linspace(-2, 2, 7)
    curve = graph.response("a", values).query("variable == 'b'")
    assert curve["value"].tolist() == values.tolist()
    assert np.allclose(curve["mean"], values**2, atol=0.1)
    assert (curve["high"] - curve["low"]).between(0.02, 0.3).all()


def test_a_simulation_passes_through_any_function(graph):
    found = graph.simulate("d = 2").change(lambda rows: rows[:, [1]] ** 2)
    assert found.low[0] < found.value[0] < found.high[0]
    assert found.value[0] == pytest.approx(4 - 1, abs=0.1)


def test_a_seed_and_a_pickle_repeat_the_answer(graph):
    size, change = len(pickle.dumps(graph)), "a = normal(1, 1)"
    effects, rows = graph.effects(change, seed=3), graph.predict(change, seed=3)
    assert len(pickle.dumps(graph)) == size
    loaded = pickle.loads(pickle.dumps(graph))
    assert loaded.predict(change, seed=3).equals(rows)
    assert loaded.effects(change, seed=3).equals(effects)
    assert not graph.predict(change, seed=4).equals(rows)


def test_a_model_keeps_few_rows_and_a_page_keeps_none():
    world = crl.World("a = normal(); b = a + normal()")
    graph = crl.learn_graph(world.sample(60_000, ["a = a + 2"])[0])
    assert len(pickle.dumps(graph)) < MOST_CELLS / 2
    assert effects_of(graph, "a = a + 1").loc["b", "change"] == pytest.approx(1, abs=0.03)
    result = crl.run(crl.GraphConfig())
    stored = pickle.loads(pickle.dumps(result.without_model())).found
    assert stored.edges().equals(result.model.edges())
    with pytest.raises(ValueError, match="without its rows"):
        stored.predict()


def test_an_undecided_arrow_widens_the_interval():
    world = crl.World("a = normal(); b = a + normal(); c = b + normal(); e = normal()")
    unsure = crl.learn_graph(world.sample(1_000, ["e = 2"])[0])
    for cause, effect, true in (("a", "c", 1), ("c", "a", 0)):
        found = effects_of(unsure, f"{cause} = {cause} + 1").loc[effect]
        assert found["low"] == 0
        assert found["high"] > max(0.9 * true, 0.25)
        assert "undecided" in found["note"] or "plausible" in found["note"]
    sure = crl.learn_graph(world.sample(1_000, ["a = a + 2", "b = b + 2"])[0])
    assert effects_of(sure, "a = a + 1").loc["c", "low"] > 0.9


def test_a_value_outside_the_data_is_noted_where_it_matters(graph):
    assert effects_of(graph, "a = 1")["note"].tolist() == [""] * 4
    notes = effects_of(graph, "d = 30")["note"]
    assert notes.str.contains("of d that lie far outside").tolist() == [False, True, False, True]
    notes = effects_of(graph, "a = 4.3; b = b + 9")["note"]
    assert "b that lie far outside" in notes["c"]


def test_a_confounder_is_noted_where_it_matters():
    world = crl.World("_u = normal(); a = _u + normal(); b = _u + normal(); e = normal()")
    data = world.sample(2_000, ["a = normal(3, 1)", "b = b + 2"])[0]
    effects = effects_of(crl.learn_graph(data), "a = 1")
    assert effects.loc["b", "change"] == 0
    assert effects["note"].str.contains("confounder of a and b").tolist() == [False, True, False]


@pytest.mark.parametrize("trial", ["a = normal(3, 1)", "a = a + 2"])
def test_an_experiment_corrects_an_arrow_that_has_a_confounder_beside_it(trial):
    world = crl.World("_u = normal(); a = _u + normal(); b = a - 4*_u + normal()")
    graph = crl.learn_graph(world.sample(3_000, [trial])[0], required="a -> b")
    found = effects_of(graph, "a = a + 1").loc["b"]
    assert found["change"] == pytest.approx(1, abs=0.15)
    assert "confounder" in found["note"]
    assert graph.predict().cov().loc["a", "b"] == pytest.approx(-2, abs=0.3)


def test_arrows_have_the_sign_and_size_of_a_standardised_slope(graph):
    edges = graph.edges().set_index(["cause", "effect"])
    assert edges["sign"].to_dict() == {
        ("a", "b"): "mixed",
        ("b", "c"): "positive",
        ("d", "c"): "negative",
    }
    spread = really(CURVED, "d = 0")[0]["c"].std()
    assert edges.loc[("d", "c"), "strength"] == pytest.approx(1 / spread, abs=0.04)


@pytest.mark.parametrize(
    ("intervention", "message"),
    [
        ("aa = 1", "no variable 'aa'. Did you mean 'a'"),
        ({"z": 1}, "no variable 'z'"),
        ("`z z` = 1", "no variable 'z z'"),
        ("a = c", "cycle"),
        ("a = log(d)", "a logarithm needs"),
        ({"a": None}, "must be a finite number"),
        (3, "Give equations as one text"),
    ],
)
def test_a_bad_intervention_is_refused(graph, intervention, message):
    for ask in (graph.predict, graph.effects):
        with pytest.raises(ValueError, match=message):
            ask(intervention)


KINDS = crl.World(
    """
    x = normal()
    income = exp(0.5*x + normal(0, 1))
    spend = bernoulli(sigmoid(x)) * (5 + x + normal(0, 0.5))
    visits = floor(exp(1.5 + 0.4*x) * uniform(0, 2))
    dose = 5 * ((x + normal() > 0) + (x + normal() > 1))
    y = (dose == 5) + normal()
    """
)


def test_every_kind_of_number_keeps_its_kind():
    trials = ["x = normal(1, 1)", "dose = choice(0, 5, 10)", "spend = 0"]
    graph = crl.learn_graph(KINDS.sample(3_000, trials)[0])
    for intervention in ("x = 1", "dose = 5", "income = 2*income"):
        assert_predicts(graph.effects(intervention), KINDS, intervention)
    assert_predicts(graph.effects(combine=trials), KINDS, "; ".join(trials))
    rows = graph.predict("x = 1")
    assert (rows["spend"] == 0).mean() == pytest.approx(1 / (1 + np.e), abs=0.04)
    assert rows["visits"].dtype.kind == "i"
    assert rows[["visits", "income"]].min().min() >= 0
    assert set(rows["dose"]) == {0, 5, 10}
    with pytest.raises(ValueError, match=r"'dose' never had the value 7"):
        graph.effects("dose = 7")


@pytest.fixture(scope="module", params=[str, "category"])
def shop(request):
    world = crl.World(
        "c = choice(0, 1, 2); p = 2*c + normal(); q = -p + normal(); s = q + normal() > -2"
    )
    data = world.sample(1_500, ["c = 2", "p = normal(4, 1)", "q = q + 2"])[0]

    def written(rows):
        colour = rows["c"].map({0: "Red", 1: "dark blue", 2: "green"}).astype(request.param)
        sold = rows["s"].map({0: "no", 1: "yes"})
        return pd.DataFrame({"colour": colour, "unit price": rows.p, "p44/42": rows.q, "if": sold})

    return crl.learn_graph(written(data.baseline), [*map(written, data.conditions.values())])


@pytest.mark.parametrize(
    ("intervention", "price"),
    [
        ("unit price = 3", 3),
        ("`unit price` = `unit price` + 1", 3),
        ('"unit price" = unit price + 1', 3),
        ({"unit price": 3}, 3),
        ({"unit price": "normal(3, sd=1)"}, 3),
        ("colour = green", 4),
        ("colour = 'RED'", 0),
        ({"colour": "dark blue"}, 2),
        ('colour = choice("Red", "dark blue")', 1),
        ('unit price = where(colour == "green", 3, 0); if = yes', 1),
    ],
)
def test_names_and_categories_are_written_as_in_the_table(shop, intervention, price):
    rows = shop.predict(intervention)
    assert rows[["unit price", "p44/42"]].mean().tolist() == pytest.approx(
        [price, -price], abs=0.15
    )
    assert set(rows["colour"]) <= {"Red", "dark blue", "green"}


def test_a_mistyped_name_is_corrected_to_the_name_in_the_table(shop):
    with pytest.raises(ValueError, match="Did you mean 'unit price'"):
        shop.predict("unit_prise = 1")


def test_a_text_column_reports_a_share(shop):
    found = effects_of(shop, "p44/42 = 1").loc["if"]
    assert found["change"] == pytest.approx(0.5, abs=0.04)
    assert "share of 'yes'" in found["note"]
    curve = shop.response("colour", ["Red", "green"]).set_index(["variable", "value"])["mean"]
    assert curve["colour = Red"].tolist() == [1, 0]
    assert shop.edges()["sign"].isna().tolist() == [True, False, True]


@pytest.mark.parametrize(
    "intervention",
    ["colour = pink", "colour = 'pink'", {"colour": "pink"}, "colour = 1", "colour = yes"],
)
def test_a_category_that_never_occurred_is_refused(shop, intervention):
    with pytest.raises(ValueError, match=r"'colour' never had .*'green'"):
        shop.effects(intervention)


def test_subjects_stay_out_of_a_prediction_but_are_allowed_for():
    rng, subject = np.random.default_rng(0), np.tile(np.arange(20), 50)
    level = rng.normal(size=20)[subject]

    def table(shift):
        a = level + shift + rng.normal(size=1_000)
        b = a + 2 * level + rng.normal(size=1_000)
        return pd.DataFrame({"a": a, "b": b}, pd.Index(subject, name="subject_id"))

    effects = effects_of(crl.learn_graph(table(0), [table(2)]), "a = a + 1")
    assert effects["change"].to_dict() == pytest.approx({"a": 1, "b": 1}, abs=0.06)
