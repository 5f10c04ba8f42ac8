import re

from playwright.sync_api import expect

from benchmarks.server import CHART, IDLE
from tests.browser.steps import go, unfold


def test_a_point_opens_the_run_that_it_stands_for(open_page):
    tab = open_page(
        "compare?experiment=identify&scm=dense&latent_dim=3&vary=interventions&values=0,1&seeds=1&seed=7"
    )
    verdict = tab.get_by_text("latents goes from").inner_text()
    said = re.search(r"goes from ([\d.]+) to ([\d.]+)", verdict)
    point = tab.locator(".st-key-sweep .mark-symbol.role-mark path").last
    point.hover()
    tab.wait_for_timeout(300)
    with tab.context.expect_page() as opened:
        point.click()
    expect(opened.value).to_have_url(re.compile("/identify.*interventions=1"))
    expect(opened.value.locator(CHART).first).to_be_visible()
    expect(unfold(opened.value, "details").locator(".metrics").first).to_contain_text(said[2])


def test_a_long_sweep_fills_in_while_another_visitor_is_served_and_stops(tab, browser, server):
    tab.goto(f"{server.url}/compare?experiment=graph&kind=curved&vary=changes&seeds=20&seed=100")
    expect(tab.locator(CHART)).to_be_visible(timeout=60_000)
    with browser.new_context() as other:
        visitor = other.new_page()
        visitor.goto(f"{server.url}/identify?seed=4321")
        expect(visitor.get_by_text("4 of 4 latents recovered")).to_be_visible()
    tab.locator(".st-key-stop button").click()
    expect(tab.get_by_text("You stopped the runs")).to_be_visible()
    tab.wait_for_selector(IDLE)
    expect(tab.locator(".st-key-sweep")).to_contain_text("of 100 runs")
    tab.get_by_role("button", name="Continue").click()
    expect(tab.locator(".st-key-stop button")).to_be_visible()


def test_a_page_hands_over_its_settings_and_two_pinned_runs(open_page):
    tab = open_page("identify?scm=dense&latent_dim=3&interventions=1")
    menu = tab.get_by_role("button", name="Compare with other runs")
    menu.click()
    tab.get_by_role("button", name="Keep this run to compare").click()
    expect(tab.get_by_text("This run is kept")).to_be_visible()
    tab.keyboard.press("Escape")
    tab.locator("[class*=st-key-identify-interventions]").get_by_role("slider").press("End")
    expect(tab.get_by_text("3 of 3 latents recovered")).to_be_visible()
    tab.wait_for_selector(IDLE)
    menu.click()
    tab.get_by_role("link", name="Side by side").click()
    expect(tab.get_by_text("They differ in “Number of interventions”.")).to_be_visible()
    expect(tab.get_by_text("1 of 3 latents recovered")).to_be_visible()

    tab.go_back()
    menu.click()
    tab.get_by_role("link", name="Vary a setting").click()
    tab.locator(".st-key-details summary").click()
    expect(tab.get_by_text("All runs share these settings. Number of latents: 3;")).to_be_visible()
    values = tab.locator(".st-key-compare-values0 input")
    values.fill("0, 1, <b>")
    values.press("Enter")
    expect(tab.get_by_text("so it cannot be <b>")).to_be_visible()
    expect(values).to_have_value("0, 1, <b>")


def test_a_heatmap_saved_in_the_dark_keeps_its_text_and_its_colour_scale(open_page, tab):
    tab.emulate_media(color_scheme="dark")
    open_page(
        "compare?degree=1&vary=noise&values=0,0.1&vary2=rows&values2=200,300&chart=heatmap&seeds=2"
    )
    tab.get_by_role("button", name="Share").click()
    with tab.expect_download() as started:
        tab.get_by_role("button", name=re.compile("Save Match .* as SVG")).click()
    (file := tab.context.new_page()).set_content(started.value.path().read_text())
    fills = file.locator("text").evaluate_all("all => all.map(text => getComputedStyle(text).fill)")
    assert len(fills) > 5
    assert min(int(re.search(r"\d+", fill)[0]) for fill in fills) > 150
    gradient = file.locator("linearGradient").first.get_attribute("id")
    assert file.locator(f'[fill="url(#{gradient})"]').count() == 1


def test_the_sweep_and_new_pins_survive_the_bar_of_pages_a_reload_and_back(open_page):
    tab = open_page("compare?experiment=identify&degree=1&vary=noise&values=0,0.2&seeds=1")
    values = tab.locator(".st-key-compare-values0 input")
    tab.get_by_text("Two runs side by side").click()
    expect(tab.get_by_text("To choose your own")).to_be_visible()
    go(tab, "Find cause and effect", "Two variables")
    tab.get_by_role("button", name="Compare with other runs").click()
    tab.get_by_role("button", name="Keep this run to compare").click()
    expect(tab.get_by_text("This run is kept")).to_be_visible()
    tab.keyboard.press("Escape")
    go(tab, "Your turn", "Compare")
    expect(tab.get_by_text("Share of races that A→B wins:")).to_have_count(2)
    tab.reload()
    expect(tab.get_by_text("Share of races that A→B wins:")).to_have_count(2)
    tab.get_by_text("Vary a setting").click()
    expect(values).to_have_value("0, 0.2")
    tab.wait_for_selector(IDLE)
    tab.go_back()
    expect(tab.get_by_text("Share of races that A→B wins:")).to_have_count(2)
