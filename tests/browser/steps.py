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


def unfold(tab, key):
    """Opens a folded section, and waits until the server has filled it."""
    tab.wait_for_selector(IDLE)
    tab.locator(f".st-key-{key} summary").first.click()
    tab.locator(f".st-key-{key} [data-testid=stElementContainer]").first.wait_for()
    tab.wait_for_selector(IDLE)
    return tab
