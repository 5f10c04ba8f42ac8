import io
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import crl_core as crl
from benchmarks.server import IDLE, running
from tests.browser.steps import go

NAMES = ["=cmd|'/c calc'!A1", "<img src=x onerror=alert(1)>", "![a](//a.invalid/b) :red[$x$]"]


def table(rows=400):
    world = crl.World("a = normal(0, 1); b = a + normal(0, 0.5); c = b + normal(0, 0.5)")
    frame = world.sample(rows, {"www.a.invalid": "a = normal(2, 1)", "@b": "b = normal(2, 1)"})[
        0
    ].to_frame()
    return (
        frame.set_axis(["Treatment", *NAMES], axis=1).to_csv(sep=";", decimal=",").encode("utf-16")
    )


def upload(tab, content, name="secret trial.csv"):
    tab.wait_for_selector(IDLE)
    tab.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def open_details(tab):
    tab.wait_for_selector(IDLE)
    if not tab.locator(".st-key-details details[open]").count():
        tab.locator(".st-key-details summary").first.click()
    expect(tab.get_by_text("How the table was read")).to_be_visible()


def downloaded(tab, label):
    tab.wait_for_selector(IDLE)
    with tab.expect_download() as download:
        tab.get_by_role("button", name=label).click()
    return Path(download.value.path()).read_bytes()


def test_an_upload_is_answered_stays_text_and_belongs_to_its_visitor(
    open_page, browser, tmp_path, monkeypatch
):
    tab = open_page("data")
    upload(tab, table())
    expect(tab.get_by_text("The interventions confirm 2 of 2 arrows.")).to_be_visible()
    open_details(tab)
    expect(tab.locator(".plain-table").first).to_contain_text(NAMES[2])
    assert tab.locator("[data-testid=stMain] :is(img, a[href*=invalid])").count() == 0

    with browser.new_context() as other:
        visitor = other.new_page()
        visitor.goto(tab.url)
        expect(visitor.get_by_text("The learner identified all 3")).to_be_visible()
        upload(visitor, b"a,b\n1,2,3\n", "theirs.csv")
        expect(visitor.get_by_text("could not be read")).to_be_visible()
        assert "secret" not in visitor.content() + tab.url

    edges = pd.read_csv(io.BytesIO(downloaded(tab, "Download the arrows")))
    assert edges[["cause", "effect"]].to_numpy().tolist() == [[f"'{NAMES[0]}", NAMES[1]], NAMES[1:]]
    assert edges["condition"].tolist()[0] == "www.a.invalid"
    (tmp_path / "secret trial.csv").write_bytes(table())
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(downloaded(tab, "Download the Python"), names)
    assert names["model"].edges()["effect"].tolist() == edges["effect"].tolist()

    go(tab, "Do both", "Data to graph")
    go(tab, "Your turn", "Your data")
    expect(tab.get_by_text("secret trial.csv has 1,200 rows")).to_be_visible()
    tab.get_by_role("button", name="Remove my table").click()
    expect(tab.get_by_text("Simulated data")).to_be_visible()


def test_the_template_comes_back_as_the_example_with_linked_brushing(open_page):
    tab = open_page("data")
    upload(tab, downloaded(tab, "Download as a template"), "mine.csv")
    expect(tab.get_by_text("mine.csv has 3,900 rows")).to_be_visible()
    expect(tab.get_by_text("The learner identified all 3")).to_be_visible()
    open_details(tab)
    codes = pd.read_csv(io.BytesIO(downloaded(tab, "Download the codes")))
    assert (codes["line"] - codes["sample_id"]).eq(1).all()
    assert codes.groupby("condition")["code2"].std()["stress 40%"] < 0.15
    loadings = pd.read_csv(io.BytesIO(downloaded(tab, "Download the loadings")))
    assert loadings["column"][loadings["code2"].abs().idxmax()].startswith("stress")

    tab.locator(".st-key-codes").scroll_into_view_if_needed()
    panels = tab.locator(".st-key-codes .mark-symbol.role-mark")
    expect(panels).to_have_count(3)
    first, _, last = panels.all()
    box = first.bounding_box()
    tab.mouse.move(box["x"] + 100, box["y"] + 60)
    tab.mouse.down()
    tab.mouse.move(box["x"] + 160, box["y"] + 160, steps=4)
    tab.mouse.up()
    assert 0 < last.locator("path[opacity='0.65']").count() < 600


def test_one_budget_serves_all_visitors(tab, browser):
    content = table(7_000)
    assert 2 < len(content) / 2**20 < 4
    with running(CRL_LAB_UPLOAD_MB="4") as server, browser.new_context() as other:
        visitor = other.new_page()
        for page in (tab, visitor):
            page.goto(f"{server.url}/data")
            expect(page.get_by_text("The learner identified all 3")).to_be_visible(timeout=60_000)
        upload(tab, content)
        expect(tab.get_by_text("has 21,000 rows")).to_be_visible()
        with visitor.expect_response(lambda response: "upload_file" in response.url) as answer:
            upload(visitor, content)
        assert answer.value.status == 503
        expect(visitor.get_by_text("holds as many uploads as it can")).to_be_visible()
        expect(visitor.locator("[data-testid=stFileChip]")).to_have_count(0)

        tab.get_by_role("button", name="Remove my table").click()
        expect(tab.get_by_text("Simulated data")).to_be_visible()
        visitor.reload()
        expect(visitor.get_by_text("Simulated data")).to_be_visible()
        upload(visitor, content)
        expect(visitor.get_by_text("has 21,000 rows")).to_be_visible()


@pytest.mark.parametrize("button", ["What are the latents?", "Remove my table"])
def test_a_click_during_the_first_analysis_is_answered(open_page, button):
    tab = open_page("data")
    upload(tab, table(30_000))
    expect(tab.get_by_text("has 90,000 rows")).to_be_visible()
    tab.get_by_text(button).first.click()
    outcome = "Simulated data" if "Remove" in button else "latent"
    expect(tab.locator(".notice, .st-key-example").filter(has_text=outcome).first).to_be_visible()


def test_labels_that_javascript_objects_have_are_drawn(open_page):
    world = crl.World("a = uniform(0, 1); b = a + uniform(0, 1)", degree=2, observation_dim=12)
    data, _ = world.sample(200, {"constructor": "a = 0.5", "__proto__": "b = 1"})
    tab = open_page("data")
    upload(tab, data.to_frame().to_csv(index=False).encode())
    expect(tab.locator(".st-key-first_codes .legendtext", has_text="constructor")).to_be_visible()
    open_details(tab)
    expect(tab.locator(".st-key-codes .role-legend-label", has_text="constructor")).to_be_visible()
    expect(tab.locator(".st-key-codes .mark-symbol.role-mark path")).to_have_count(600)
    tab.locator(".st-key-shifts").scroll_into_view_if_needed()
    expect(tab.locator(".st-key-shifts .ytick", has_text="constructor")).to_be_visible()
