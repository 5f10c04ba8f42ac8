import numpy as np
import pytest

import crl_core as crl
from crl_ui.backend.upload_store import UploadStore
from crl_ui.uploads import current_table

NAME = "![x](http://a.invalid) <b>"
CHART = "Predicted change, with its 95% interval"


@pytest.fixture
def opened(visit, monkeypatch):
    store = UploadStore(10**7)
    monkeypatch.setattr(current_table, "shared_uploads", lambda: store)

    def open_with(frame, question):
        page = visit("data", unfolded=False, question="graph")
        page.app.file_uploader[0].set_value([("t.csv", frame.to_csv().encode(), "text/csv")])
        page.run()
        next(iter(store._visitors.values())).table.choices["question"] = question
        page.folds = ("what_if",)
        return page.run()

    return open_with


def menu(page, label):
    return next(each for each in page.app.selectbox if each.label == label)


def changes(page):
    labels = page.charts[CHART].layout.yaxis.ticktext
    pairs = (each.replace("\u200b", "").replace("−", "-").rsplit(": ", 1) for each in labels)
    return {name: float(change) for name, change in pairs}


@pytest.mark.slow
def test_holding_a_number_or_a_category_moves_its_effects(opened):
    world = crl.World(
        "a = normal(); k = bernoulli(0.5); b = 2*a + 3*k + normal(); c = b + normal()"
    )
    frame = world.sample(1_000, {"up": "a = normal(2, 1)"})[0].to_frame()
    frame["k"] = np.where(frame["k"], "wet", "dry")
    page = opened(frame.rename(columns={"k": NAME}), "graph")
    assert "What to intervene on next" in page.text
    menu(page, "Hold").set_value("a")
    page.run().app.select_slider[0].set_value("-1")
    assert changes(page.run())["b"] == pytest.approx(-2, abs=0.2)
    menu(page, "Hold").set_value(NAME)
    menu(page.run(), "At the value").set_value("wet")
    found = changes(page.run())
    assert (found["b"], found["a"]) == pytest.approx((1.5, 0), abs=0.2)
    markdown = [*page.app.markdown, *page.app.caption]
    assert not any("invalid" in each.value for each in markdown)


@pytest.mark.parametrize("held", [2, 3])
@pytest.mark.slow
def test_latents_get_a_graph_and_predict_only_if_all_are_identified(opened, held):
    equations = "a = uniform(-1, 1); b = a + uniform(-1, 1); c = b + uniform(-1, 1)"
    world = crl.World(equations, degree=2, observation_dim=12)
    data, _ = world.sample(500, ["a = 0.8", "b = -1", "c = 1"][:held])
    page = opened(data.to_frame().replace({"baseline": "control"}), "latents")
    assert "Learned graph" in page.charts
    assert ("ẑ₃ is not identified" in page.text) == (held == 2)
    if held == 3:
        assert set(changes(page)) == set(data.names)
    else:
        assert CHART not in page.charts


@pytest.mark.slow
def test_asking_does_not_learn_the_example_again(visit):
    page = visit("data", unfolded=False, question="graph")
    page.folds = ("what_if",)
    menu(page.run(), "Hold").set_value("water")
    found = changes(page.run())
    assert (found["harvest"], found["light"]) == pytest.approx((2 * found["water"], 0), rel=0.1)
    (table,) = page.app.session_state["what the app remembers"].examples.values()
    assert list(table.results) == ["answer"]
