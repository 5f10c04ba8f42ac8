"""Point clouds are painted on a canvas. They must look as they do when plotly draws every point."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from benchmarks.server import IDLE
from tests.browser.test_supports import loop, marked

IN_FULL = "chart => Plotly.restyle(chart, { 'marker.maxdisplayed': 0 }).then(() => null)"
VISIBLE = 60  # of 255; smoothing the edge of a point in another way changes a pixel by less
INK_ON_THE_LEFT = """chart => {
    const canvas = chart.querySelector(".clouds");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width / 2, canvas.height);
    return data.reduce((sum, value, at) => sum + (at % 4 === 3 && value), 0);
}"""


def picture(chart):
    return np.asarray(Image.open(BytesIO(chart.screenshot())).convert("RGB"), int)


def differing(one, other):
    return (abs(one - other).max(axis=2) > VISIBLE).sum()


def assert_looks_like_plotly(tab, key):
    chart = tab.locator(f".st-key-{key} .js-plotly-plot")
    points = chart.locator(".cartesianlayer .point")
    before = points.count()
    painted = picture(chart)
    chart.locator(".clouds").evaluate("canvas => canvas.remove()")
    empty = picture(chart)
    chart.evaluate(IN_FULL)
    assert points.count() > before + 300
    drawn = picture(chart)
    assert differing(painted, drawn) < 0.05 * differing(empty, drawn)


def test_a_cloud_after_a_new_result_and_a_new_size(open_page, tab):
    tab.emulate_media(color_scheme="dark")
    open_page("identify")
    tab.locator(".st-key-identify-latent_dim").get_by_role("slider").press("ArrowRight")
    tab.get_by_text("3 latents recovered").wait_for()
    tab.set_viewport_size({"width": 1200, "height": 768})
    tab.wait_for_timeout(500)
    tab.wait_for_selector(IDLE)
    assert_looks_like_plotly(tab, "aligned")


def test_a_cloud_that_follows_a_player(open_page):
    tab = open_page("rotation", ".player")
    tab.locator(".player input").press("Home")
    tab.wait_for_timeout(500)
    assert_looks_like_plotly(tab, "turning")


def test_clouds_in_front_of_their_regions(open_page):
    assert_looks_like_plotly(open_page("supports", "[data-linked]"), "learned_code")


def test_points_outside_a_selection_fade_until_another_replaces_it(open_page):
    tab = open_page("supports?scm=uniform&intervention=none", "[data-linked]")
    chart = tab.locator(".st-key-latent_space .js-plotly-plot")
    full = chart.evaluate(INK_ON_THE_LEFT)
    loop(tab, "latent_space", 0.55, 0.95)
    marked(tab, "learned_code")
    assert chart.evaluate(INK_ON_THE_LEFT) / full == pytest.approx(0.2, abs=0.03)
    loop(tab, "learned_code", 0.05, 0.45)
    marked(tab, "latent_space", "x => x?.[0] < 0")
    assert chart.evaluate(INK_ON_THE_LEFT) / full == pytest.approx(1, abs=0.03)


def test_a_saved_figure_holds_every_point(open_page):
    tab = open_page("identify")
    rows = tab.locator(".st-key-aligned .js-plotly-plot").evaluate(
        "chart => chart._fullData.reduce((sum, trace) => sum + trace.x.length, 0)"
    )
    tab.get_by_role("button", name="Share").click()
    with tab.expect_download() as saving:
        tab.get_by_role("button", name="Save The codes it learns as SVG").click()
    assert saving.value.path().read_text().count('class="point"') == rows
