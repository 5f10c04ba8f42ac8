"""A seeded random walk with a real mouse and keyboard, which also keeps a browser's stale state."""

import random
from contextlib import suppress

import pytest
from playwright.sync_api import TimeoutError as NotClickable
from playwright.sync_api import expect

from benchmarks.server import IDLE
from tests import walk
from tests.browser.steps import retype

ACTIONS_PER_VISIT = 25
VERDICTS = ".st-key-main :is([data-testid=stAlertContentSuccess], [data-testid=stMetricValue])"
BROKEN = "[data-testid=stException], .st-key-failure, [role=dialog]:has-text('Connection error')"
CLICKED = [
    "[data-testid=stPageLink-NavLink]:not([disabled])",
    "[data-testid=stButton] button:enabled:not(.st-key-run *, :has-text('Download'))",
    "[data-testid=stButtonGroup] [role=radiogroup] button",
    "[data-testid=stPopoverButton]",
    ".st-key-edit_world button, .st-key-controls summary, .st-key-pin button",
]


def one_of(tab, selector, rng):
    found = tab.locator(selector).filter(visible=True)
    return found.nth(rng.randrange(count)) if (count := found.count()) else None


def act(tab, rng):
    kind = rng.choice(["click"] * 5 + ["type", "type", "node", "slide", "menu", "back"])
    if kind == "click" and (target := one_of(tab, rng.choice(CLICKED), rng)):
        print("click", target.inner_text())
        target.click()
        if link := one_of(tab, "[data-testid=stPopoverBody] :is(a, .st-key-pin button)", rng):
            link.click()
        tab.keyboard.press("Escape")
    elif kind == "type" and tab.locator(".st-key-editor").count():
        box, texts = rng.choice([("equations", walk.WORLDS), ("conditions", walk.INTERVENTIONS)])
        retype(tab, f"world-{box}", text := rng.choice(texts))
        print("type", repr(text))
    elif kind == "node" and (node := one_of(tab, ".st-key-world_graph .textpoint", rng)):
        node.click(force=True)
    elif kind == "slide" and (slider := one_of(tab, "[data-testid=stSlider] input", rng)):
        for key in rng.choices(["ArrowLeft", "ArrowRight"], k=3):
            slider.press(key)
    elif kind == "menu" and (menu := one_of(tab, "[data-testid=stSelectbox] input", rng)):
        menu.click()
        tab.get_by_role("option").first.wait_for()
        print("choose", (option := one_of(tab, "[role=option]", rng)).inner_text())
        option.click()
    elif kind == "back" and tab.evaluate("navigation.canGoBack"):
        tab.evaluate("history.back()")
    else:
        return act(tab, rng)
    return kind


@pytest.mark.parametrize("seed", range(max(1, walk.length(25) // ACTIONS_PER_VISIT)))
def test_no_sequence_breaks_the_page(open_page, profile, seed):
    rng = random.Random(seed)
    tab = open_page(f"{rng.choice(['identify', 'supports', 'graph', 'pipeline'])}?edit=1")
    tab.set_default_timeout(3_000)
    done = 0
    for _ in range(ACTIONS_PER_VISIT):
        with suppress(NotClickable):  # the page changed under the pointer
            print(act(tab, rng))
            done += 1
            tab.wait_for_timeout(150)
            tab.wait_for_selector(IDLE)  # but a slow job is interrupted, as by an impatient visitor
        expect(tab.locator(BROKEN)).to_have_count(0, timeout=1)
        expect(tab.locator(".st-key-nav").first).to_be_attached()
    assert done > ACTIONS_PER_VISIT / 2

    tab.wait_for_timeout(1_000)
    tab.wait_for_selector(IDLE, timeout=120_000)
    if "/data" not in tab.url and not tab.locator(".st-key-run").count():
        shown = tab.locator(VERDICTS).all_inner_texts()
        (fresh := profile.new_page()).goto(tab.url)
        fresh.wait_for_selector(".st-key-heading")
        expect(fresh.locator(VERDICTS)).to_have_text(shown, use_inner_text=True)
