import gc
import weakref

import pytest

import crl_core as crl
from crl_ui.backend.upload_store import UploadStore
from crl_ui.uploads import current_table

DATA, _ = crl.World("a = normal(); b = a + normal(0, 0.5)").sample(300, {"up": "a = normal(2, 1)"})


@pytest.fixture
def store(monkeypatch):
    store = UploadStore(10**7)
    monkeypatch.setattr(current_table, "shared_uploads", lambda: store)
    return store


def upload(page, **files):
    chosen = [(f"{name}.csv", text.encode(), "text/csv") for name, text in files.items()]
    page.app.file_uploader[0].set_value(chosen)
    return page.run()


def control(page, label):
    return next(each for each in page.app.selectbox if each.label == label)


@pytest.mark.slow
def test_files_are_conditions_and_what_was_left_out_is_listed(visit, store):
    control_rows, up = (rows.to_csv(index=False) for rows in (DATA.baseline, DATA.conditions["up"]))
    page = upload(visit("data"), control=control_rows, up=f"Day two\n{up}Mean,2\n")
    assert "The interventions confirm 1 of 1 arrow." in page.text
    assert "ascii text, separated by commas, with decimal points" in page.text
    assert "up: Left out line 303: a summary of other rows." in page.text


def test_a_refusal_names_the_control_that_settles_it(visit, store):
    frame = DATA.to_frame()
    for name in "ab":
        frame[name] = [f"{1_000 + 100 * value:,.0f}" for value in frame[name]]
    page = upload(visit("data"), trial=frame.to_csv(index=False, sep="\t"))
    assert "Set “Decimal mark” to say which." in page.text
    control(page, "Decimal mark").set_value(".")
    assert "The interventions confirm 1 of 1 arrow." in page.run().text


@pytest.mark.parametrize(("question", "charts"), [("latents", 3), ("graph", 2)])
@pytest.mark.slow
def test_the_first_screen_has_one_row_of_charts_and_folds_the_rest(visit, question, charts):
    folded = visit("data", unfolded=False, question=question)
    assert len(folded.charts) == charts
    for words in ("Read as ascii text", "Conditions:"):
        assert words not in folded.text
        assert words in visit("data", question=question).text


def test_only_notes_on_lost_values_stand_beside_the_verdict(visit, store):
    frame = DATA.to_frame().rename(columns={"b": "Left out"}).assign(comment="none")
    frame["Left out"] = [f"{value:.4f} kg" for value in frame["Left out"]]
    text = frame.to_csv(index=False).replace("\n", "\n\n", 1)
    page = upload(visit("data", unfolded=False), trial=text)
    assert "Left out the column 'comment'" in page.text
    page.folds = ("details",)
    first, everything = page.text, page.run().text
    for note in ("Column 'Left out' was read as numbers", "Left out line 2: empty."):
        assert (note in first, note in everything) == (False, True)


def test_a_single_latent_is_drawn(visit, store):
    world = crl.World("a = uniform(0, 1)", degree=2, observation_dim=12)
    data, _ = world.sample(300, {"held": "a = 0.5"})
    page = upload(visit("data"), trial=data.to_frame().to_csv(index=False))
    assert [trace.name.strip("\u200b") for trace in page.charts["Learned: the code"].data] == [
        "baseline",
        "held",
    ]


@pytest.mark.parametrize("leaves", [False, True], ids=["removed", "tab closed"])
@pytest.mark.slow
def test_nothing_holds_an_upload_once_it_has_gone(visit, store, leaves):
    page = upload(visit("data"), trial=DATA.to_frame().to_csv(index=False))
    (visitor,) = store._visitors.values()
    table = weakref.ref(visitor.table)
    del visitor
    gc.disable()  # the server cannot count on a collection either
    try:
        if leaves:
            store.clear_departed(lambda _: False, grace=0)
        else:
            page.app.button(key="remove").click()
            page.run()
        assert table() is None or table().size == 0
        store.collect_garbage()
        assert table() is None
    finally:
        gc.enable()
