import os

import pytest
from playwright.sync_api import expect

from benchmarks.server import CHART, IDLE, chromium, find_chromium, running

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    if not find_chromium() and not os.environ.get("CI"):
        pytest.skip("install Chromium, or set CHROMIUM to its path")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server():
    with running() as server:
        yield server


@pytest.fixture
def tab(browser):
    """A tab that fails its test on a script error, or on a request to any other machine."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    context.route(lambda url: url.startswith("http") and "//127.0.0.1:" not in url, refuse)
    yield page
    assert page.locator("[data-testid=stException], .katex-error").count() == 0
    context.close()
    assert not faults


@pytest.fixture
def open_page(server, tab):
    def open_page(path, ready=CHART):
        tab.goto(f"{server.url}/{path}")
        tab.wait_for_selector(ready, timeout=60_000)
        tab.wait_for_selector(IDLE)
        return tab

    return open_page
