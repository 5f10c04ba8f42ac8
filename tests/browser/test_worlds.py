"""The editor of a world, and painting a support."""

import re
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.server import IDLE
from crl_core.experiments.supports.drawn import drawn_gap, rival_ratio
from crl_core.worlds.drawn_support import SHAPES, painted, spelled
from tests.browser.steps import go, retype
from tests.worlds.test_typeset import EVERY_FORM

FARM = "rain = uniform(0, 1)\ncrop = rain^2 + uniform(0, 1)\nprice = normal(5, 1) - crop"


def in_url(tab, name):
    return parse_qs(urlsplit(tab.url).query)[name][0]


def test_a_world_is_typed_mended_intervened_on_and_carried_along(open_page):
    tab = open_page("identify")
    tab.get_by_role("button", name="Edit world").click()
    text = tab.locator(".st-key-world-equations textarea")
    expect(text).to_have_value(re.compile(r"^z1 = uniform\(-2, 2\)\nz2"))
    retype(tab, "world-equations", FARM)
    expect(tab.get_by_text("3 of 3 latents recovered")).to_be_visible()

    retype(tab, "world-equations", FARM.replace("normal", "<img src=x>"))
    expect(tab.locator(".notice.error")).to_contain_text("Line 3: price = <img src=x>")
    expect(text).to_have_value(re.compile("<img"))
    expect(tab.get_by_text("3 of 3 latents recovered")).to_be_visible()
    assert in_url(tab, "equations") == FARM
    retype(tab, "world-equations", FARM)
    expect(tab.locator(".notice.error")).to_have_count(0)

    for chosen, node in enumerate((0, 1), 1):
        tab.wait_for_selector(IDLE)
        tab.wait_for_timeout(500)
        box = tab.locator(".st-key-editor .trace:last-child .point").nth(node).bounding_box()
        tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)
        expect(tab.locator(".st-key-world-targets [aria-pressed=true]")).to_have_count(chosen)
    tab.locator(".st-key-add_do button").first.click()
    expect(tab.get_by_text("The interventions do not single out rain")).to_be_visible()
    assert re.fullmatch(r"rain = [\d.]+; crop = [\d.]+", in_url(tab, "conditions"))

    tab.locator("nav").get_by_role("link", name="Data shapes").click()
    expect(tab.get_by_text("holds rain and crop constant")).to_be_visible()
    go(tab, "Find cause and effect", "Many variables")
    expect(tab.locator(".st-key-true_graph")).to_contain_text("price")
    assert in_url(tab, "equations") == FARM


@pytest.mark.smoke
def test_an_edit_that_fails_only_when_it_runs_keeps_the_last_result(open_page):
    tab = open_page("identify?edit=1&rows=20000&observation_dim=20&latent_dim=2")
    rare = "a = normal(0, 1); b = sqrt(uniform(-0.0002, 1))"
    retype(tab, "world-equations", rare)
    expect(tab.locator(".notice.error")).to_contain_text("sqrt needs a value ≥ 0")
    expect(tab.locator(".st-key-world-equations textarea")).to_have_value(rare)
    expect(tab.get_by_text("2 of 2 latents recovered")).to_be_visible()
    tab.wait_for_selector(IDLE)
    expect(tab.locator(".st-key-editor .main-svg").first).to_be_visible()


@pytest.mark.parametrize(("name", "text"), [("equations", "a = nromal()"), ("conditions", "c = 1")])
def test_on_a_phone_an_error_is_in_view_right_below_its_text(open_page, tab, name, text):
    tab.set_viewport_size({"width": 390, "height": 800})
    open_page(f"supports?edit=1&{urlencode({'equations': FARM})}")
    typed, error = tab.locator(f".st-key-world-{name} textarea"), tab.locator(".notice.error")
    typed.evaluate("box => box.scrollIntoView({block: 'center'})")
    retype(tab, f"world-{name}", text)
    expect(error).to_contain_text(text)
    expect(error).to_be_in_viewport(ratio=1)
    box = typed.bounding_box()
    assert 0 <= error.bounding_box()["y"] - box["y"] - box["height"] < 40


def test_every_form_of_equation_is_typeset(open_page):
    tab = open_page(f"graph?edit=1&episodes=2&rows=100&{urlencode({'equations': EVERY_FORM})}")
    expect(tab.locator(".st-key-typeset .katex")).to_have_count(len(EVERY_FORM.splitlines()))


def spot(sheet, column, row):
    box = sheet.bounding_box()
    x, y = ((14 + 272 * place / 24) / 300 for place in (column, row))
    return box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"]


def test_strokes_and_drags_answer_in_the_browser_and_end_in_the_link(open_page):
    tab = open_page("supports?view=draw&drawing=square", ".paint canvas")
    sheet, observed = tab.locator(".paint canvas").all()[:2]
    expect(tab.locator(".paint .answer")).to_have_text("Yes")
    tab.get_by_role("button", name="Erase").click()
    tab.mouse.move(*spot(sheet, 8, 8))
    tab.mouse.down()
    tab.mouse.move(*spot(sheet, 8, 12), steps=3)
    expect(tab.locator(".paint .gap")).to_have_text("0.05")  # with the button still down
    assert in_url(tab, "drawing") == "square"
    tab.mouse.up()
    expect(tab.get_by_text("that was not guaranteed")).to_be_visible()
    expected = SHAPES["square"].copy()
    expected[7:9, 7:13] = False
    assert (painted(in_url(tab, "drawing")) == expected).all()

    before = observed.evaluate("canvas => canvas.toDataURL()")
    tab.mouse.move(*spot(sheet, 16.4, 24))
    tab.mouse.down()
    tab.mouse.move(*spot(sheet, 4, 20), steps=3)
    assert observed.evaluate("canvas => canvas.toDataURL()") != before
    tab.mouse.up()
    expect(tab).to_have_url(re.compile("cut_at=-2(&|$)"))

    sheet.press("ArrowUp")
    sheet.press("Space")
    expected[12, 13] = False
    expect(tab).to_have_url(re.compile(spelled(expected)))
    tab.wait_for_selector(IDLE)
    for _ in range(3):
        tab.go_back()
    expect(tab.locator(".paint .answer")).to_have_text("Yes")


@pytest.mark.parametrize("seed", range(3))
def test_the_browser_measures_a_drawing_as_the_library_does(open_page, seed):
    rng, cells = np.random.default_rng(seed), np.zeros((24, 24), bool)
    for x, y, across, up in rng.integers(2, 17, (3, 4)):
        cells[x : x + across // 2, y : y + up // 2] = True
    tab = open_page(f"supports?view=draw&drawing={spelled(cells)}", ".paint canvas")
    for name, each in [("", cells), *SHAPES.items()]:
        if name:
            tab.locator(".paint").get_by_role("button", name=name.capitalize(), exact=True).click()
        expect(tab.locator(".paint .gap")).to_have_text(f"{drawn_gap(each):.2f}")
        ratio = float(tab.locator(".paint .answer").get_attribute("data-ratio"))
        assert ratio == pytest.approx(rival_ratio(each))


def test_a_finger_paints(browser, server):
    size = {"width": 390, "height": 800}
    with browser.new_context(viewport=size, has_touch=True, is_mobile=True) as context:
        phone = context.new_page()
        phone.goto(f"{server.url}/supports?view=draw&drawing=square")
        sheet = phone.locator(".paint canvas").first
        expect(phone.locator(".paint .answer")).to_have_text("Yes", timeout=60_000)
        sheet.scroll_into_view_if_needed()
        phone.touchscreen.tap(*spot(sheet, 1, 8))
        expected = SHAPES["square"].copy()
        expected[0:2, 7:9] = True
        expect(phone).to_have_url(re.compile(spelled(expected)))


@pytest.mark.parametrize("press", [0, 30, 150])
def test_text_that_was_never_applied_goes_along_to_the_next_page(open_page, press):
    tab = open_page("identify?edit=1")
    tab.locator(".st-key-world-equations textarea").fill(FARM)
    tab.locator("nav").get_by_role("link", name="Data shapes").click(delay=press)
    expect(tab.get_by_text("crop is held constant")).to_be_visible()
    expect(tab.locator(".st-key-notes [data-testid=stAlert]")).to_have_count(0)
    expect(tab).to_have_url(re.compile("view=shape"))
    tab.go_back()
    expect(tab.locator(".st-key-world-equations textarea")).to_have_value(FARM)


def test_a_link_does_not_wait_for_typing_that_was_undone(open_page, tab):
    open_page("identify?edit=1")
    tab.evaluate("performance.now = () => 0")  # so that a wait would never run out
    tab.locator(".st-key-world-equations textarea").press("x")
    tab.keyboard.press("Backspace")
    tab.locator("nav").get_by_role("link", name="Data shapes").click()
    expect(tab).to_have_url(re.compile("/supports"))
