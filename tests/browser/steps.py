"""What several browser tests do."""

from benchmarks.server import IDLE


def go(tab, group, page):
    tab.wait_for_selector(IDLE)
    tab.locator(".st-key-nav").get_by_role("button", name=group).click()
    tab.get_by_role("link", name=f"{page}.").click()


def retype(tab, key, text):
    box = tab.locator(f".st-key-{key} textarea")
    box.fill(text)
    box.press("Control+Enter")
