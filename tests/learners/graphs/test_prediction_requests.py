"""Requests that a prediction must refuse, or answer with a note."""

import numpy as np
import pandas as pd
import pytest

import crl_core as crl


@pytest.fixture(scope="module")
def shop():
    rng = np.random.default_rng(0)

    def table(price):
        rows = len(price)
        colour, ok = rng.choice(["red", "blue"], rows), rng.random(rows) < 0.5
        sales = 50 - 3 * price + rng.normal(size=rows)
        return pd.DataFrame({"colour": colour, "price": price, "sales": sales, "ok": ok})

    return crl.learn_graph(table(rng.normal(10, 2, 1_000)), {"cheap": table(np.full(300, 7.0))})


@pytest.mark.parametrize(
    "intervention",
    ["price = 'red'", "colour = red; do(`price` = red)", {"price": "choice('red', 'blue')"}],
)
def test_a_category_is_no_number(shop, intervention):
    with pytest.raises(ValueError, match="'price' must be a number"):
        shop.effects(intervention)


def test_an_equation_may_build_on_a_condition_but_not_override_it(shop):
    with pytest.raises(ValueError, match="both change the mechanism of 'price'"):
        shop.effects("price = 12", combine="cheap")
    assert np.allclose(shop.predict("price = price + 1", combine="cheap")["price"], 8)


def test_a_boolean_column_stays_boolean(shop):
    assert shop.predict("price = 9")["ok"].dtype == bool
    assert shop.predict("ok = True")["ok"].all()


def test_a_response_notes_a_far_value_where_it_matters(shop):
    curve = shop.response("price", [10, 1_000])
    usual = shop.effects("price = 10").set_index("variable")["note"]
    at_ten = curve.query("value == 10").set_index("variable")["note"]
    assert at_ten[["price", "sales", "ok"]].tolist() == usual[["price", "sales", "ok"]].tolist()
    noted = curve[curve["note"].str.contains("far outside the data")]
    assert noted[["value", "variable"]].to_numpy().tolist() == [[1_000, "price"], [1_000, "sales"]]


def test_values_that_never_occur_together_are_noted():
    world = crl.World("a = normal(); b = a + normal(0, 0.2); c = a + b + normal()")
    graph = crl.learn_graph(world.sample(1_000, ["a = a + 1", "c = c + 2"])[0], required="a -> b")
    assert graph.effects("a = 1.5; b = -1.5")["note"].str.contains("combination of a, b").all()
    assert not graph.effects("a = 1.5; b = 1.5")["note"].str.contains("combination").any()


def test_no_experiment_is_listed_that_settles_nothing():
    world = crl.World("a = normal(); b = a + normal()")
    graph = crl.learn_graph(world.sample(1_000, ["b = b + 2"])[0], forbidden="b -> a")
    assert graph.next_experiments()["variable"].tolist() == ["a"]


def test_a_causal_model_says_that_equations_act_on_the_codes():
    world = crl.World("a = uniform(-1, 1); b = a + normal(0, 0.5)", degree=2)
    model = crl.learn_causal_model(world.sample(1_000, ["a = 0.8", "b = -1"])[0])
    column = model.latents.columns.labels[0]
    for intervention in (f"{column} = 1", {column: 1}):
        with pytest.raises(ValueError, match="equations act on the codes: 'z1', 'z2'"):
            model.predict(intervention)
